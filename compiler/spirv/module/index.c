/* Indexes a module in one walk: where each id is defined, its names and decorations, and which
 * variable each pointer leads to. */
#define SPV_ENABLE_UTILITY_CODE
#include "spirv/module/module.h"

#include <spirv-tools/libspirv.h>

enum { HEADER_WORDS = 5, BOUND_WORD = 3 };

/* The header only defines it inline. NOLINTNEXTLINE(readability-redundant-declaration) */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

void spirv_malformed(struct spirv_translator *translator, const char *what)
{
    refuse(translator->arena, "the SPIR-V of the %s is malformed: %s",
           stage_name(translator->stage), what);
}

void spirv_unsupported(struct spirv_translator *translator, const char *what)
{
    refuse(translator->arena, "%s are not supported", what);
}

void spirv_unsupported_instruction(struct spirv_translator *translator, spirv_instruction words)
{
    const char *name = spvOpcodeString(opcode_of(words));
    const char *family = strstr(name, "Ray")           ? "ray tracing operations"
                         : strstr(name, "AtomicFAdd")  ? "atomic additions of floats"
                         : strstr(name, "Cooperative") ? "cooperative matrices"
                                                       : NULL;
    if (family)
        refuse(translator->arena, "%s are not supported (Op%s)", family, name);
    refuse(translator->arena, "the instruction Op%s is not supported", name);
}

void spirv_refuse_size(struct spirv_translator *translator)
{
    refuse(translator->arena, "the %s is over the limit of %d operations with its calls inlined",
           stage_name(translator->stage), LIMIT_INLINED_WORK);
}

void spirv_enter_nesting(struct spirv_translator *translator)
{
    if (++translator->depth > LIMIT_DEPTH)
        refuse(translator->arena,
               "control flow, calls or constants in the %s are nested over the limit of %d levels",
               stage_name(translator->stage), LIMIT_DEPTH);
}

const char *spirv_string_at(struct spirv_translator *translator, spirv_instruction words,
                            uint32_t first)
{
    require(translator,
            first < length_of(words) &&
                memchr(words + first, 0, (length_of(words) - first) * sizeof *words),
            "a string has no end");
    return (const char *)(words + first);
}

static uint32_t decoration_flag(SpvDecoration decoration)
{
    switch (decoration) {
    case SpvDecorationBlock: return DECORATED_BLOCK;
    case SpvDecorationBufferBlock: return DECORATED_BUFFER_BLOCK;
    case SpvDecorationRowMajor: return DECORATED_ROW_MAJOR;
    case SpvDecorationFlat: return DECORATED_FLAT;
    case SpvDecorationNoPerspective: return DECORATED_LINEAR;
    case SpvDecorationCentroid: return DECORATED_CENTROID;
    case SpvDecorationSample: return DECORATED_SAMPLE;
    case SpvDecorationPatch: return DECORATED_PATCH;
    case SpvDecorationNoContraction: return DECORATED_PRECISE;
    case SpvDecorationInvariant: return DECORATED_INVARIANT;
    case SpvDecorationRestrict: return DECORATED_RESTRICT;
    case SpvDecorationAliased: return DECORATED_ALIASED;
    case SpvDecorationVolatile: return DECORATED_VOLATILE | DECORATED_COHERENT;
    case SpvDecorationCoherent: return DECORATED_COHERENT;
    case SpvDecorationNonWritable: return DECORATED_READ_ONLY;
    case SpvDecorationPerVertexKHR:
    case SpvDecorationExplicitInterpAMD: return DECORATED_PER_VERTEX;
    default: return 0;
    }
}

static uint32_t *decoration_number(struct spirv_decorations *decorations, SpvDecoration decoration)
{
    switch (decoration) {
    case SpvDecorationLocation: return &decorations->location;
    case SpvDecorationBuiltIn: return &decorations->built_in;
    case SpvDecorationSpecId: return &decorations->specialization;
    case SpvDecorationFPRoundingMode: return &decorations->rounding;
    case SpvDecorationComponent: return &decorations->component;
    case SpvDecorationIndex: return &decorations->index;
    case SpvDecorationDescriptorSet: return &decorations->set;
    case SpvDecorationBinding: return &decorations->binding;
    case SpvDecorationOffset: return &decorations->offset;
    case SpvDecorationArrayStride: return &decorations->array_stride;
    case SpvDecorationMatrixStride: return &decorations->matrix_stride;
    default: return NULL;
    }
}

static void decorate(struct spirv_translator *translator, struct spirv_decorations *decorations,
                     spirv_instruction words, uint32_t first)
{
    SpvDecoration decoration = spirv_require_feature(translator, FEATURE_DECORATION, words, first);
    uint32_t *number = decoration_number(decorations, decoration);
    if (number)
        *number = word(translator, words, first + 1);
    else
        decorations->flags |= decoration_flag(decoration);
}

static bool decorates_whole(SpvOp opcode)
{
    return opcode == SpvOpDecorate || opcode == SpvOpDecorateId || opcode == SpvOpDecorateString;
}

static void decorate_as_group(struct spirv_translator *translator,
                              struct spirv_decorations *decorations, uint32_t group)
{
    for (uint32_t at = id_at(translator, group)->annotations; at;) {
        struct spirv_annotation annotation = translator->annotations.items[at - 1];
        count_work(translator, 1);
        if (decorates_whole(opcode_of(translator->words + annotation.at)))
            decorate(translator, decorations, translator->words + annotation.at, 2);
        at = annotation.next;
    }
}

static void decorate_fields(struct spirv_translator *translator, uint32_t id,
                            spirv_instruction words, struct spirv_field *fields,
                            uint32_t field_count)
{
    if (opcode_of(words) == SpvOpGroupMemberDecorate) {
        count_work(translator, length_of(words));
        for (uint32_t at = 2; at + 1 < length_of(words); at += 2) {
            if (words[at] == id && words[at + 1] < field_count)
                decorate_as_group(translator, &fields[words[at + 1]].decorations, words[1]);
        }
    } else if (word(translator, words, 2) < field_count) {
        struct spirv_decorations *decorations = &fields[words[2]].decorations;
        if (opcode_of(words) == SpvOpMemberName)
            decorations->name = spirv_string_at(translator, words, 3);
        else
            decorate(translator, decorations, words, 3);
    }
}

struct spirv_decorations spirv_decorations_of(struct spirv_translator *translator, uint32_t id,
                                              struct spirv_field *fields, uint32_t field_count)
{
    struct spirv_decorations own = {"", .location = ABSENT, .built_in = ABSENT,
                                    .specialization = ABSENT, .rounding = ABSENT};
    for (uint32_t at = 0; at < field_count; at++)
        fields[at].decorations = own;
    for (uint32_t at = id_at(translator, id)->annotations; at;) {
        struct spirv_annotation annotation = translator->annotations.items[at - 1];
        spirv_instruction words = translator->words + annotation.at;
        switch (opcode_of(words)) {
        case SpvOpName: own.name = spirv_string_at(translator, words, 2); break;
        case SpvOpDecorate:
        case SpvOpDecorateId:
        case SpvOpDecorateString: decorate(translator, &own, words, 2); break;
        case SpvOpGroupDecorate: decorate_as_group(translator, &own, words[1]); break;
        default: decorate_fields(translator, id, words, fields, field_count);
        }
        at = annotation.next;
    }
    return own;
}

static void annotate(struct spirv_translator *translator, spirv_instruction words, uint32_t target)
{
    struct spirv_id *id = id_at(translator, word(translator, words, target));
    *APPEND(translator->arena, translator->annotations) =
        (struct spirv_annotation){(uint32_t)(words - translator->words), id->annotations};
    id->annotations = translator->annotations.count;
}

bool spirv_allows_fast_math(uint32_t mask)
{
    enum { CONTRACT_REASSOCIATE_TRANSFORM = 0x70000 };
    const uint32_t all = SpvFPFastMathModeNotNaNMask | SpvFPFastMathModeNotInfMask |
                         SpvFPFastMathModeNSZMask | SpvFPFastMathModeAllowRecipMask |
                         CONTRACT_REASSOCIATE_TRANSFORM;
    return mask & SpvFPFastMathModeFastMask || (mask & all) == all;
}

static void index_decoration(struct spirv_translator *translator, spirv_instruction words)
{
    switch (word(translator, words, 2)) {
    case SpvDecorationRelaxedPrecision: break;
    case SpvDecorationFPFastMathMode:
        if (spirv_allows_fast_math(word(translator, words, 3)))
            break;
        /* Falls through. */
    case SpvDecorationNoContraction:
        id_at(translator, words[1])->exact = translator->has_invariants = true;
        break;
    case SpvDecorationNonUniform:
        *APPEND(translator->arena, translator->non_uniform_ids) = words[1];
        break;
    case SpvDecorationBuiltIn:
        if (word(translator, words, 3) == SpvBuiltInWorkgroupSize)
            translator->workgroup_size = words[1];
        /* Falls through. */
    default: annotate(translator, words, 1);
    }
}

static void index_group(struct spirv_translator *translator, spirv_instruction words)
{
    bool whole = opcode_of(words) == SpvOpGroupDecorate;
    for (uint32_t at = 2; at < length_of(words); at += whole ? 1 : 2) {
        annotate(translator, words, at);
        id_at(translator, words[at])->exact |= id_at(translator, words[1])->exact;
    }
}

static void index_entry_point(struct spirv_translator *translator, spirv_instruction words)
{
    static const SpvExecutionModel models[STAGE_COUNT] = {
        SpvExecutionModelVertex,
        SpvExecutionModelTessellationControl,
        SpvExecutionModelTessellationEvaluation,
        SpvExecutionModelGeometry,
        SpvExecutionModelFragment,
        SpvExecutionModelGLCompute,
    };
    if (word(translator, words, 1) == models[translator->stage] &&
        !strcmp(spirv_string_at(translator, words, 3), translator->input->entry_point))
        translator->entry_point = words;
}

static void index_import(struct spirv_translator *translator, spirv_instruction words)
{
    const char *name = spirv_string_at(translator, words, 2);
    if (!strcmp(name, "GLSL.std.450"))
        translator->glsl_set = words[1];
    else if (!strcmp(name, "SPV_AMD_shader_trinary_minmax"))
        translator->trinary_set = words[1];
}

/* `value` is ABSENT unless it replaces all that the pointer leads to. */
static void note_write(struct spirv_translator *translator, uint32_t pointer, uint32_t value)
{
    uint32_t root = id_at(translator, pointer)->root;
    struct spirv_id *variable = &translator->ids[root];
    variable->stored =
        root == pointer && (!variable->stored || variable->stored == value) ? value : ABSENT;
}

static void index_instruction(struct spirv_translator *translator, spirv_instruction words)
{
    struct spirv_id *ids = translator->ids;
    switch (opcode_of(words)) {
    case SpvOpName:
    case SpvOpMemberName: annotate(translator, words, 1); break;
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
        translator->has_invariants |= word(translator, words, 3) == SpvDecorationNoContraction;
        annotate(translator, words, 1);
        break;
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString: index_decoration(translator, words); break;
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate: index_group(translator, words); break;
    case SpvOpEntryPoint: index_entry_point(translator, words); break;
    case SpvOpExtInstImport: index_import(translator, words); break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId: *APPEND(translator->arena, translator->modes) = words; break;
    case SpvOpCapability:
        spirv_require_feature(translator, FEATURE_CAPABILITY, words, 1);
        translator->clips |= words[1] == SpvCapabilityClipDistance;
        translator->culls |= words[1] == SpvCapabilityCullDistance;
        translator->is_unvalidated |= words[1] == CAPABILITY_UNTYPED_POINTERS;
        break;
    case SpvOpMemoryModel:
        spirv_require_feature(translator, FEATURE_ADDRESSING_MODEL, words, 1);
        spirv_require_feature(translator, FEATURE_MEMORY_MODEL, words, 2);
        break;
    case SpvOpFunction:
        if (!translator->first_function)
            translator->first_function = ids[words[2]].at;
        break;
    case SpvOpVariable:
    case OP_UNTYPED_VARIABLE:
        if (!translator->first_function)
            *APPEND(translator->arena, translator->globals) = words[2];
        ids[words[2]].stored = initializer_of(words);
        /* Falls through. */
    case SpvOpFunctionParameter: ids[words[2]].root = words[2]; break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpCopyObject:
        ids[words[2]].root = id_at(translator, word(translator, words, 3))->root;
        /* Falls through. */
    case SpvOpLoad: id_at(translator, word(translator, words, 3))->is_read = true; break;
    case OP_UNTYPED_ACCESS_CHAIN:
    case OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN:
    case OP_UNTYPED_PTR_ACCESS_CHAIN:
    case OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN:
        ids[words[2]].root = id_at(translator, word(translator, words, 4))->root;
        break;
    case SpvOpStore:
        word(translator, words, 2);
        note_write(translator, words[1], words[2]);
        break;
    case SpvOpCopyMemory:
        id_at(translator, word(translator, words, 2))->is_read = true;
        note_write(translator, words[1], ABSENT);
        break;
    case SpvOpFunctionCall:
        for (uint32_t at = 4; at < length_of(words); at++)
            note_write(translator, words[at], ABSENT);
        break;
    case SpvOpExtInst:
        /* The second operand of Modf and Frexp. No other is a pointer. */
        if (length_of(words) == 7 && words[3] == translator->glsl_set)
            note_write(translator, words[6], ABSENT);
        /* The first operand of the InterpolateAt functions is an input. */
        if (length_of(words) > 5 && words[3] == translator->glsl_set)
            id_at(translator, words[5])->is_read = true;
        break;
    case SpvOpKill:
    case SpvOpTerminateInvocation: translator->terminates = true; break;
    case SpvOpDemoteToHelperInvocation: translator->demotes = true; break;
    case SpvOpEmitStreamVertex: translator->has_streams = true; break;
    case SpvOpEndPrimitive:
    case SpvOpEndStreamPrimitive: translator->ends_primitives = true; break;
    default: break;
    }
}

/* Whether the decorations of the instruction's result are read at its first use. The others' are
 * read at once, only so that an unknown one is refused. */
static bool is_declaration(spirv_instruction words)
{
    if (is_variable(words))
        return length_of(words) > 3 && words[3] != SpvStorageClassFunction &&
               words[3] != SpvStorageClassPrivate;
    return opcode_of(words) == SpvOpTypeStruct || opcode_of(words) == SpvOpDecorationGroup;
}

/* The word that holds the instruction's result, or 0. */
static uint32_t result_word(uint32_t opcode)
{
    switch (opcode) {
    /* The commonest are here too, since the header's function is slow. */
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
    case SpvOpStore:
    case SpvOpBranch: return 0;
    case SpvOpLabel:
    case SpvOpTypePointer:
    case OP_TYPE_UNTYPED_POINTER: return 1;
    case SpvOpConstant:
    case SpvOpVariable:
    case SpvOpLoad:
    case SpvOpAccessChain:
    case SpvOpVectorShuffle ... SpvOpCompositeInsert:
    case SpvOpSNegate ... SpvOpDot:
    case OP_UNTYPED_VARIABLE ... OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN:
    case OP_UNTYPED_PTR_ACCESS_CHAIN ... OP_UNTYPED_ARRAY_LENGTH:
    case OP_FMA:
    case OP_CONSTANT_COMPOSITE_REPLICATE ... OP_COMPOSITE_CONSTRUCT_REPLICATE:
    case OP_QUAD_ALL:
    case OP_QUAD_ANY: return 2;
    default: break;
    }
    bool has_result, has_type;
    SpvHasResultAndType(opcode, &has_result, &has_type);
    return has_result ? 1 + has_type : 0;
}

void spirv_index_module(struct spirv_translator *translator)
{
    const uint32_t *words = translator->words = translator->input->words;
    uint32_t count = translator->input->word_count;
    require(translator, count > HEADER_WORDS && words[0] == SpvMagicNumber && words[BOUND_WORD],
            "it has no header");
    if (words[BOUND_WORD] > (uint64_t)count / 2 + LIMIT_UNUSED_IDS)
        refuse(translator->arena, "the %s is over the limit of %d unused ids",
               stage_name(translator->stage), LIMIT_UNUSED_IDS);
    translator->id_count = words[BOUND_WORD];
    translator->ids = NEW_ARRAY(translator->arena, struct spirv_id, translator->id_count);

    SpvOp opcode = SpvOpNop, last = SpvOpNop;
    for (uint32_t at = HEADER_WORDS; at < count; at += length_of(words + at)) {
        require(translator, length_of(words + at) && length_of(words + at) <= count - at,
                "an instruction runs past the end");
        opcode = opcode_of(words + at);
        uint32_t result = result_word(opcode);
        if (result) {
            uint32_t id = word(translator, words + at, result);
            require(translator, id && !id_at(translator, id)->at, "an id is defined twice");
            translator->ids[id].at = at;
            if (translator->ids[id].annotations && !is_declaration(words + at))
                spirv_decorations_of(translator, id, NULL, 0);
        }
        if (opcode == SpvOpFunction || opcode == SpvOpFunctionEnd)
            last = opcode;
        index_instruction(translator, words + at);
    }
    /* So a walk through a function always meets its end. */
    require(translator, last == SpvOpFunctionEnd, "a function has no end");
    if (!translator->entry_point)
        refuse(translator->arena, "the module has no %s entry point named \"%s\"",
               stage_name(translator->stage), translator->input->entry_point);
}
