/* SPIR-V from outside: the validator that it must pass, and .spv files, in which each entry
 * point is a program. */
#include "input/cache.h"
#include "input/source.h"

/* libspirv.h defines this variable, so in C each file that includes it needs its own name. */
#define kDefaultMaxIdBound validator_id_bound

#include <ctype.h>
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.h>
#include <xxhash.h>

enum { ENTRY_POINT_NAME = 3 }; /* The word of OpEntryPoint at which the name begins. */

/* Why the module is invalid, in `reason`. Layout rules depend on the features that an application
 * has enabled, which we cannot know, so the loosest apply. */
static bool is_valid(const uint32_t *words, uint32_t word_count, char *reason, size_t size)
{
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetSkipBlockLayout(options, true);
    spvValidatorOptionsSetAllowLocalSizeId(options, true);
    /* Finding names for the messages takes a second pass over a module that is nearly always
     * valid. */
    spvValidatorOptionsSetFriendlyNames(options, false);
    spv_const_binary_t binary = {words, word_count};
    spv_diagnostic diagnostic = NULL;
    bool valid = spvValidateWithOptions(context, options, &binary, &diagnostic) == SPV_SUCCESS;
    const char *text = diagnostic ? diagnostic->error : "no reason given";
    *(char *)mempcpy(reason, text, MIN(strcspn(text, "\n"), size - 1)) = '\0';
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return valid;
}

void validate_module(struct arena *arena, const char *what, const uint32_t *words,
                     uint32_t word_count, const char *cache_folder)
{
    const char *version = spvSoftwareVersionDetailsString();
    XXH128_hash_t hash = XXH3_128bits_withSeed(words, word_count * sizeof *words,
                                               XXH3_64bits(version, strlen(version)));
    struct cache_key key = {hash.high64, hash.low64};
    if (cache_folder && cache_find(arena, cache_folder, key).data)
        return;
    char reason[512];
    if (!is_valid(words, word_count, reason, sizeof reason))
        refuse(arena, "%s: invalid SPIR-V: %s", what, reason);
    if (cache_folder)
        cache_store(arena, cache_folder, key, (struct bytes){"valid", strlen("valid")});
}

/* The next instruction, or NULL at the end or where the module is malformed. */
static const uint32_t *next_instruction(const struct input_stage *module, const uint32_t *previous)
{
    size_t at = previous ? (size_t)(previous - module->words) + (*previous >> SpvWordCountShift)
                         : SPIRV_HEADER_WORDS;
    if (at >= module->word_count)
        return NULL;
    uint32_t count = module->words[at] >> SpvWordCountShift;
    return count && count <= module->word_count - at ? module->words + at : NULL;
}

/* NULL unless the instruction is a well-formed OpEntryPoint. */
static const char *entry_point_name(const uint32_t *instruction)
{
    uint32_t count = *instruction >> SpvWordCountShift;
    if ((*instruction & SpvOpCodeMask) != SpvOpEntryPoint || count <= ENTRY_POINT_NAME)
        return NULL;
    const char *name = (const char *)(instruction + ENTRY_POINT_NAME);
    return memchr(name, '\0', (count - ENTRY_POINT_NAME) * sizeof *instruction) ? name : NULL;
}

_Static_assert((int)SpvExecutionModelGLCompute == STAGE_COMPUTE &&
                   (int)SpvExecutionModelGeometry == STAGE_GEOMETRY,
               "the first execution models are numbered as the stages are");

bool has_entry_point(const struct input_stage *module, enum stage stage)
{
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));) {
        const char *name = entry_point_name(at);
        if (name && at[1] == stage && !strcmp(name, module->entry_point))
            return true;
    }
    return false;
}

/* A module does not say which API it is for, but Vulkan forbids these. */
static bool is_for_opengl(const struct input_stage *module)
{
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));) {
        uint32_t opcode = *at & SpvOpCodeMask;
        if ((opcode == SpvOpCapability && at[1] == SpvCapabilityAtomicStorage) ||
            (opcode == SpvOpExecutionMode && at[2] == SpvExecutionModeOriginLowerLeft) ||
            (opcode == SpvOpDecorate && at[2] == SpvDecorationBuiltIn &&
             (at[3] == SpvBuiltInVertexId || at[3] == SpvBuiltInInstanceId)))
            return true;
    }
    return false;
}

struct module_file {
    struct input_stage module;
    LIST(const uint32_t *) entry_points;
    uint64_t hash;
    bool validated;
};

static const char *unsupported_model(uint32_t model)
{
    if (model == SpvExecutionModelKernel)
        return "OpenCL kernels";
    if (model >= SpvExecutionModelRayGenerationKHR && model <= SpvExecutionModelCallableKHR)
        return "ray tracing shaders";
    return "mesh shaders";
}

static void load_entry_point(struct arena *arena, const struct input_file *file, uint32_t index,
                             const struct input_options *options, struct input_program *program)
{
    struct module_file *contents = file->source->format;
    program->source_hash = contents->hash + index;
    if (!contents->validated)
        validate_module(arena, file->path, contents->module.words, contents->module.word_count,
                        options->cache_folder);
    contents->validated = true;
    if (!contents->entry_points.count)
        refuse(arena, "%s: the module has no entry point", file->path);
    const uint32_t *entry_point = contents->entry_points.items[index];
    uint32_t model = entry_point[1];
    if (model >= STAGE_COUNT)
        refuse(arena, "%s: %s are not supported", file->path, unsupported_model(model));
    program->stages[model] = contents->module;
    program->stages[model].entry_point = entry_point_name(entry_point);
    program->separate = true;
    program->vulkan = !is_for_opengl(&contents->module);
}

/* Two stages may share a name, so the stage is part of the suffix. */
static const char *entry_point_suffix(struct arena *arena, const uint32_t *entry_point)
{
    const char *name = entry_point_name(entry_point);
    char *suffix = entry_point[1] < STAGE_COUNT
                       ? arena_format(arena, ":%s:%s", name, stage_name(entry_point[1]))
                       : arena_format(arena, ":%s:%u", name, entry_point[1]);
    for (char *character = suffix; *character; character++)
        if (iscntrl((unsigned char)*character))
            *character = '?';
    return suffix;
}

void open_spirv_file(struct arena *arena, struct input_file *file, struct bytes bytes)
{
    uint32_t count = (uint32_t)(bytes.size / sizeof(uint32_t));
    uint32_t *words = arena_copy(arena, bytes.data, count, sizeof *words);
    if (count && words[0] == __builtin_bswap32(SpvMagicNumber))
        for (uint32_t i = 0; i < count; i++)
            words[i] = __builtin_bswap32(words[i]);
    if (!count || words[0] != SpvMagicNumber)
        refuse(arena, "%s: not a binary SPIR-V module", file->path);
    if (count < SPIRV_HEADER_WORDS || bytes.size % sizeof *words)
        refuse(arena, "%s: the module is cut short", file->path);

    struct module_file *contents = NEW(arena, struct module_file);
    contents->module = (struct input_stage){.words = words, .word_count = count};
    contents->hash = XXH3_64bits(words, bytes.size);
    for (const uint32_t *at = NULL; (at = next_instruction(&contents->module, at));)
        if (entry_point_name(at))
            *APPEND(arena, contents->entry_points) = at;
    if (contents->entry_points.count > 1) {
        file->program_count = contents->entry_points.count;
        file->source->suffixes = NEW_ARRAY(arena, const char *, file->program_count);
        for (uint32_t i = 0; i < file->program_count; i++)
            file->source->suffixes[i] = entry_point_suffix(arena, contents->entry_points.items[i]);
    }
    file->source->format = contents;
    file->source->load = load_entry_point;
}
