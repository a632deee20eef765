/* .spv files, in which each entry point is a program. */
#include "input/spirv_words.h"

#include <ctype.h>
#include <xxhash.h>

enum { ENTRY_POINT_NAME = 3 }; /* The word of OpEntryPoint at which the name begins. */

/* NULL unless the instruction is a well-formed OpEntryPoint. */
static const char *entry_point_name(const uint32_t *instruction)
{
    return instruction_opcode(instruction) == SpvOpEntryPoint
               ? instruction_string(instruction, ENTRY_POINT_NAME)
               : NULL;
}

_Static_assert((int)SpvExecutionModelGLCompute == STAGE_COMPUTE &&
                   (int)SpvExecutionModelGeometry == STAGE_GEOMETRY,
               "the first execution models are numbered as the stages are");

bool input_has_entry_point(const struct input_stage *module, enum stage stage)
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
        uint32_t opcode = instruction_opcode(at);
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
    struct input_stage module = contents->module;
    input_accept_module(arena, file->path, &module, &contents->validated, options->cache_folder);
    if (!contents->entry_points.count)
        refuse(arena, "%s: the module has no entry point", file->path);
    const uint32_t *entry_point = contents->entry_points.items[index];
    uint32_t model = entry_point[1];
    if (model >= STAGE_COUNT)
        refuse(arena, "%s: %s are not supported", file->path, unsupported_model(model));
    program->stages[model] = module;
    program->stages[model].entry_point = entry_point_name(entry_point);
    program->separate = true;
    program->vulkan = !is_for_opengl(&module);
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

void input_open_spirv(struct arena *arena, struct input_file *file, struct input_bytes bytes)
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
