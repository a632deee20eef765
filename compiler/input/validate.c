/* SPIR-V from outside must pass SPIRV-Tools' validator before it is translated. That refuses any
 * enumerant or opcode newer than itself, even one that only says which language a module came
 * from. So whatever cannot change a module's meaning is taken out first. The translator gets that
 * same copy. The validator sees stand-ins for the few newer things that do have a meaning. */
#include "input/cache.h"
#include "input/newer_spirv.h"
#include "input/spirv_words.h"

/* libspirv.h defines this variable, so in C each file that includes it needs its own name. */
#define kDefaultMaxIdBound validator_id_bound

#include <spirv-tools/libspirv.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <stdio.h>
#include <xxhash.h>

#define DECLARES_CAPABILITY (2 << SpvWordCountShift | SpvOpCapability)

enum {
    LARGEST_BOUND = 0x3fffff, /* The specification's, which the validator enforces. */
    REASON_SIZE = 512,
};

/* The ids of non-semantic instruction sets, and of their instructions' results. The specification
 * lets no instruction with a meaning use one. */
struct removed_ids {
    bool *flags;
    uint32_t bound;
};

static bool is_removed(const struct removed_ids *removed, const uint32_t *instruction, uint32_t at)
{
    return at < instruction_length(instruction) && instruction[at] < removed->bound &&
           removed->flags[instruction[at]];
}

static const char *imported_set(const uint32_t *instruction)
{
    return instruction_opcode(instruction) == SpvOpExtInstImport
               ? instruction_string(instruction, 2)
               : NULL;
}

static bool imports_non_semantic_set(const uint32_t *instruction)
{
    const char *name = imported_set(instruction);
    return name && (!strncmp(name, "NonSemantic.", strlen("NonSemantic.")) ||
                    !strcmp(name, "DebugInfo") || !strcmp(name, "OpenCL.DebugInfo.100"));
}

static bool is_of_removed_set(const struct removed_ids *removed, const uint32_t *instruction)
{
    uint32_t opcode = instruction_opcode(instruction);
    return (opcode == SpvOpExtInst || opcode == OP_EXT_INST_WITH_FORWARD_REFS) &&
           is_removed(removed, instruction, 3);
}

static struct removed_ids find_removed_ids(struct arena *arena, const struct input_stage *module)
{
    struct removed_ids removed = {0};
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));) {
        bool is_set = imports_non_semantic_set(at);
        if (is_set && !removed.flags) {
            removed.bound = MIN(module->words[SPIRV_BOUND_WORD], LARGEST_BOUND);
            removed.flags = NEW_ARRAY(arena, bool, removed.bound);
        }
        if (!is_set && !is_of_removed_set(&removed, at))
            continue;
        uint32_t id = at[is_set ? 1 : 2];
        if (id < removed.bound)
            removed.flags[id] = true;
    }
    return removed;
}

static bool is_for_reflection(const uint32_t *instruction, uint32_t at)
{
    return at < instruction_length(instruction) && (instruction[at] == SpvDecorationCounterBuffer ||
                                                    instruction[at] == SpvDecorationUserSemantic ||
                                                    instruction[at] == SpvDecorationUserTypeGOOGLE);
}

static bool has_meaning(const struct removed_ids *removed, const uint32_t *instruction)
{
    switch (instruction_opcode(instruction)) {
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpModuleProcessed: return false;
    case SpvOpExtInstImport:
    case SpvOpName: return !is_removed(removed, instruction, 1);
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
        return !is_removed(removed, instruction, 1) && !is_for_reflection(instruction, 2);
    case SpvOpMemberDecorateString: return !is_for_reflection(instruction, 3);
    default: return !is_of_removed_set(removed, instruction);
    }
}

/* A copy of a module, made instruction by instruction. */
struct copy {
    const struct input_stage *from;
    uint32_t *words, count;
    size_t done; /* The words of the original that have been copied or left out. */
};

static void copy_up_to(struct copy *copy, size_t end)
{
    memcpy(copy->words + copy->count, copy->from->words + copy->done,
           (end - copy->done) * sizeof *copy->words);
    copy->count += (uint32_t)(end - copy->done);
    copy->done = end;
}

static void leave_out(struct copy *copy, const uint32_t *instruction)
{
    copy_up_to(copy, (size_t)(instruction - copy->from->words));
    copy->done += instruction_length(instruction);
}

/* Whatever follows a malformed instruction is kept, for the validator to report. */
static void strip(struct arena *arena, struct input_stage *module)
{
    struct removed_ids removed = find_removed_ids(arena, module);
    struct copy copy = {module, .words = NEW_UNSET(arena, uint32_t, module->word_count)};
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));)
        if (!has_meaning(&removed, at))
            leave_out(&copy, at);
    copy_up_to(&copy, module->word_count);
    module->original_words = module->words;
    module->original_word_count = module->word_count;
    module->words = copy.words;
    module->word_count = copy.count;
}

/* The validator would call a module with a newer capability invalid, which it need not be. */
static bool is_known_capability(uint32_t capability)
{
    const uint32_t words[] = {SpvMagicNumber, 0x10000, 0, 1, 0, DECLARES_CAPABILITY, capability};
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_result_t result =
        spvBinaryParse(context, NULL, words, ARRAY_LENGTH(words), NULL, NULL, NULL);
    spvContextDestroy(context);
    return result == SPV_SUCCESS;
}

/* Those of the table are refused in the same words whether or not the validator knows them. */
static void check_capability(struct arena *arena, const char *what, uint32_t capability)
{
    static const struct {
        uint32_t first, last;
        const char *feature;
    } names[] = {
        {4166, 4168, "tile images"},
        {4174, 4176, "tensors"},
        {4191, 4191, "data graphs"},
        {4212, 4213, "8-bit floats"},
        {5116, 5118, "bfloat16 types"},
        {5128, 5128, "descriptor heaps"},
        {5336, 5336, "ray tracing operations"},
        {5391, 5391, "ray tracing operations"},
        {5394, 5394, "cooperative vectors"},
        {5430, 5434, "cooperative matrices"},
        {6022, 6022, "cooperative matrices"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (capability >= names[i].first && capability <= names[i].last)
            refuse(arena, "%s: %s are not supported (capability %u)", what, names[i].feature,
                   capability);
    if (!is_newer_capability(capability) && !is_known_capability(capability))
        refuse(arena, "%s: the capability %u is not supported; SPIRV-Tools %s does not know it",
               what, capability, spvSoftwareVersionString());
}

/* Extensions that have taken a new name, with the same numbers and the same meaning. A validator
 * that knows only the old name refuses their capabilities unless that is declared. */
static const struct renamed_extension {
    const char *name;
    char old_name[48]; /* Padded to whole words. */
} renamed_extensions[] = {
    {"SPV_KHR_compute_shader_derivatives", "SPV_NV_compute_shader_derivatives"},
    {"SPV_EXT_optnone", "SPV_INTEL_optnone"},
};

static void declare_old_name(struct copy *copy, const struct renamed_extension *extension)
{
    for (const uint32_t *at = NULL; (at = next_instruction(copy->from, at));) {
        const char *name =
            instruction_opcode(at) == SpvOpExtension ? instruction_string(at, 1) : NULL;
        if (!name || strcmp(name, extension->name) != 0)
            continue;
        uint32_t length = (uint32_t)strlen(extension->old_name) / sizeof(uint32_t) + 1;
        copy->words[copy->count++] = (1 + length) << SpvWordCountShift | SpvOpExtension;
        memcpy(copy->words + copy->count, extension->old_name, length * sizeof(uint32_t));
        copy->count += length;
        return;
    }
}

/* Whether the validator lacks the declaration, or knows it only for OpenCL. */
static bool is_newer_declaration(const uint32_t *instruction)
{
    uint32_t opcode = instruction_opcode(instruction), length = instruction_length(instruction);
    if (opcode == SpvOpExecutionMode || opcode == SpvOpExecutionModeId)
        return length > 2 && is_newer_mode(instruction[2]);
    if (opcode == SpvOpDecorate)
        return length > 2 && instruction[2] == SpvDecorationFPFastMathMode;
    return *instruction == DECLARES_CAPABILITY && is_newer_capability(instruction[1]);
}

/* An older opcode that defines a result of the same type from nothing, or OpNop. */
static SpvOp stand_in_for(const uint32_t *instruction, uint32_t glsl_set)
{
    switch (instruction_opcode(instruction)) {
    /* glslang writes these for integers of any size, and drivers take them. The validator wants 32
     * bits. */
    case SpvOpExtInst:
        return instruction_length(instruction) == 6 && instruction[3] == glsl_set &&
                       (instruction[4] == GLSLstd450FindSMsb ||
                        instruction[4] == GLSLstd450FindUMsb)
                   ? SpvOpUndef
                   : SpvOpNop;
    case OP_CONSTANT_COMPOSITE_REPLICATE:
    case OP_SPEC_CONSTANT_COMPOSITE_REPLICATE: return SpvOpConstantNull;
    case OP_COMPOSITE_CONSTRUCT_REPLICATE:
    case OP_FMA:
    case OP_QUAD_ALL:
    case OP_QUAD_ANY: return SpvOpUndef;
    default: return SpvOpNop;
    }
}

/* What holds a device address need not say whether it aliases. Older
 * validators insist on it, so they see these decorations on whatever has neither choice. */
enum { IS_POINTER_TYPE = 1, SAYS_OF_ITSELF = 2, SAYS_OF_ITS_CONTENT = 4, DECORATION_WORDS = 3 };

static void decorate(struct copy *copy, uint32_t id, SpvDecoration decoration)
{
    copy->words[copy->count++] = DECORATION_WORDS << SpvWordCountShift | SpvOpDecorate;
    copy->words[copy->count++] = id;
    copy->words[copy->count++] = decoration;
}

static unsigned aliasing_said_by(SpvDecoration decoration)
{
    switch (decoration) {
    case SpvDecorationAliased:
    case SpvDecorationRestrict: return SAYS_OF_ITSELF;
    case SpvDecorationAliasedPointer:
    case SpvDecorationRestrictPointer: return SAYS_OF_ITS_CONTENT;
    default: return 0;
    }
}

static void declare_aliasing(struct arena *arena, struct copy *copy)
{
    uint32_t bound = MIN(copy->from->words[SPIRV_BOUND_WORD], LARGEST_BOUND);
    uint8_t *facts = NEW_ARRAY(arena, uint8_t, bound);
    for (const uint32_t *at = NULL; (at = next_instruction(copy->from, at));) {
        uint32_t opcode = instruction_opcode(at);
        if (instruction_length(at) < 3 || at[1] >= bound)
            continue;
        if (opcode == SpvOpDecorate)
            facts[at[1]] |= aliasing_said_by(at[2]);
        else if (opcode == SpvOpTypePointer)
            facts[at[1]] |= IS_POINTER_TYPE;
        if ((opcode != SpvOpVariable && opcode != SpvOpFunctionParameter) || at[2] >= bound ||
            !(facts[at[1]] & IS_POINTER_TYPE))
            continue;
        if (!(facts[at[2]] & SAYS_OF_ITS_CONTENT))
            decorate(copy, at[2], SpvDecorationAliasedPointer);
        if (opcode == SpvOpFunctionParameter && !(facts[at[2]] & SAYS_OF_ITSELF))
            decorate(copy, at[2], SpvDecorationAliased);
    }
}

static void copy_for_validator(struct arena *arena, struct copy *copy)
{
    bool in_capabilities = true, has_scope = false, needs_aliasing = false;
    uint32_t glsl_set = 0;
    for (const uint32_t *at = NULL; (at = next_instruction(copy->from, at));) {
        /* Extensions are declared straight after the capabilities. */
        if (in_capabilities && *at != DECLARES_CAPABILITY) {
            in_capabilities = false;
            copy_up_to(copy, (size_t)(at - copy->from->words));
            for (size_t i = 0; i < ARRAY_LENGTH(renamed_extensions); i++)
                declare_old_name(copy, &renamed_extensions[i]);
        }
        /* Mesa's own shaders use the device's scope without declaring it, and drivers allow it. */
        if (*at == DECLARES_CAPABILITY && at[1] == SpvCapabilityVulkanMemoryModel && !has_scope) {
            has_scope = true;
            copy_up_to(copy, (size_t)(at - copy->from->words));
            copy->words[copy->count++] = DECLARES_CAPABILITY;
            copy->words[copy->count++] = SpvCapabilityVulkanMemoryModelDeviceScope;
        }
        needs_aliasing |= in_capabilities && at[1] == SpvCapabilityPhysicalStorageBufferAddresses;
        /* Decorations end at the first type. */
        if (needs_aliasing && instruction_opcode(at) >= SpvOpTypeVoid &&
            instruction_opcode(at) <= SpvOpTypeForwardPointer) {
            needs_aliasing = false;
            copy_up_to(copy, (size_t)(at - copy->from->words));
            declare_aliasing(arena, copy);
        }
        const char *set = imported_set(at);
        if (set && !strcmp(set, "GLSL.std.450"))
            glsl_set = at[1];
        SpvOp stand_in = instruction_length(at) > 3 ? stand_in_for(at, glsl_set) : SpvOpNop;
        if (stand_in || is_newer_declaration(at))
            leave_out(copy, at);
        if (stand_in) {
            copy->words[copy->count++] = 3 << SpvWordCountShift | stand_in;
            copy->words[copy->count++] = at[1];
            copy->words[copy->count++] = at[2];
        }
    }
    copy_up_to(copy, copy->from->word_count);
}

/* Layout rules depend on the features that an application has enabled, which we cannot know, so the
 * loosest apply. */
static void validate(struct arena *arena, const char *what, const struct input_stage *module)
{
    /* A parameter, of three words, may get two decorations. */
    size_t room =
        3 * (size_t)module->word_count + sizeof renamed_extensions / (sizeof(uint32_t)) + 2;
    struct copy copy = {module, .words = NEW_UNSET(arena, uint32_t, room)};
    bool has_untyped_pointers = false;
    for (const uint32_t *at = NULL;
         (at = next_instruction(module, at)) && *at == DECLARES_CAPABILITY;) {
        has_untyped_pointers |= at[1] == CAPABILITY_UNTYPED_POINTERS;
        check_capability(arena, what, at[1]);
    }
    /* Nothing older can stand in for them. The translator validates its own result instead. */
    if (has_untyped_pointers)
        return;
    copy_for_validator(arena, &copy);

    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetSkipBlockLayout(options, true);
    spvValidatorOptionsSetAllowLocalSizeId(options, true);
    /* Finding names for the messages takes a second pass over a module that is nearly always
     * valid. */
    spvValidatorOptionsSetFriendlyNames(options, false);
    spv_const_binary_t binary = {copy.words, copy.count};
    spv_diagnostic diagnostic = NULL;
    bool valid = spvValidateWithOptions(context, options, &binary, &diagnostic) == SPV_SUCCESS;
    const char *text = diagnostic ? diagnostic->error : "no reason given";
    char reason[REASON_SIZE];
    snprintf(reason, sizeof reason, "%.*s", (int)strcspn(text, "\n"), text);
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);

    if (!valid)
        refuse(arena, "%s: invalid SPIR-V: %s", what, reason);
}

void input_accept_module(struct arena *arena, const char *what, struct input_stage *module,
                         bool *validated, const char *cache_folder)
{
    strip(arena, module);
    if (*validated)
        return;
    const char *version = spvSoftwareVersionDetailsString();
    XXH128_hash_t hash = XXH3_128bits_withSeed(module->words, module->word_count * sizeof(uint32_t),
                                               XXH3_64bits(version, strlen(version)));
    struct cache_key key = {hash.high64, hash.low64};
    if (!cache_folder || !cache_find(arena, cache_folder, key).data) {
        validate(arena, what, module);
        if (cache_folder)
            cache_store(arena, cache_folder, key, (struct input_bytes){"valid", strlen("valid")});
    }
    *validated = true;
}
