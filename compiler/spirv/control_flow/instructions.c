/* Hands each instruction of a block to the file that knows it. */
#include "spirv/arithmetic/arithmetic.h"
#include "spirv/control_flow/control_flow.h"
#include "spirv/memory/memory.h"
#include "spirv/module/ssa.h"

/* What the memory operands at word `*next` say, as decoration flags. Moves `*next` past them. */
static uint32_t memory_operands(struct spirv_translator *translator, spirv_instruction words,
                                uint32_t *next)
{
    const uint32_t scoped =
        SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask;
    if (*next >= length_of(words))
        return 0;
    uint32_t mask = spirv_require_feature(translator, FEATURE_MEMORY_OPERANDS, words, *next);
    *next += 1 + __builtin_popcount(mask & (scoped | SpvMemoryAccessAlignedMask));
    /* Vulkan's memory model says on each access what GLSL's says on the variable. */
    return (mask & SpvMemoryAccessVolatileMask ? DECORATED_VOLATILE : 0) |
           (mask & (scoped | SpvMemoryAccessNonPrivatePointerMask) ? DECORATED_COHERENT : 0);
}

static void translate_load(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type = result_type(translator, words);
    uint32_t flags = memory_operands(translator, words, &(uint32_t){4});
    const struct spirv_pointer *pointer =
        spirv_qualified_pointer(translator, word(translator, words, 3), flags);
    require(translator, pointer->type->scalars == type->scalars && !pointer->texel,
            "a load has the wrong type");
    ir_ref *scalars = spirv_new_scalars(translator, type->scalars);
    spirv_load(translator, pointer, scalars);
    define_value(translator, words[2], (struct spirv_value){type, scalars});
}

static void translate_store(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t flags = memory_operands(translator, words, &(uint32_t){3});
    const struct spirv_pointer *pointer = spirv_qualified_pointer(translator, words[1], flags);
    /* glslang stores a constant array anew wherever it is indexed, however long it is. */
    if (pointer->variable->space != SPACE_CONSTANT)
        spirv_store(translator, pointer, value_of(translator, words[2]));
}

/* One set of memory operands is for both sides. Of two, the first is the target's. */
static void copy_memory(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t next = 3, target_flags = memory_operands(translator, words, &next);
    uint32_t source_flags =
        next < length_of(words) ? memory_operands(translator, words, &next) : target_flags;
    const struct spirv_pointer *from =
        spirv_qualified_pointer(translator, word(translator, words, 2), source_flags);
    if (from->type->unsupported)
        spirv_unsupported(translator, from->type->unsupported);
    ir_ref *scalars = spirv_new_scalars(translator, from->type->scalars);
    spirv_load(translator, from, scalars);
    spirv_store(translator, spirv_qualified_pointer(translator, words[1], target_flags),
                (struct spirv_value){from->type, scalars});
}

/* The predecessors have written the phi's SSA variables. Clearing them afterwards keeps the
 * enclosing constructs from making further phis for them. */
static void take_phi(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t count = result_type(translator, words)->scalars;
    uint32_t first = translator->ids[words[2]].first_var;
    ir_ref *scalars = spirv_define_result(translator, words);
    for (uint32_t at = 0; at < count; at++) {
        scalars[at] = read_ssa_var(translator, first + at);
        write_ssa_var(translator, first + at, IR_NONE);
    }
}

static void point_at_texel(struct spirv_translator *translator, spirv_instruction words)
{
    struct spirv_pointer *pointer = NEW(translator->arena, struct spirv_pointer);
    *pointer = *spirv_pointer_of(translator, word(translator, words, 3));
    pointer->texel = words;
    spirv_define_pointer(translator, words[2], pointer);
}

static void translate_by_range(struct spirv_translator *translator, spirv_instruction words)
{
    SpvOp opcode = opcode_of(words);
    if (spirv_translate_arithmetic(translator, words) ||
        spirv_translate_composite(translator, words))
        return;
    if (opcode >= SpvOpVectorTimesMatrix && opcode <= SpvOpOuterProduct)
        spirv_translate_product(translator, words);
    else if (opcode >= SpvOpImageSampleImplicitLod && opcode <= SpvOpImageDrefGather)
        spirv_translate_texture(translator, words);
    else if (opcode >= SpvOpImageQuerySizeLod && opcode <= SpvOpImageQuerySamples)
        spirv_translate_query(translator, words);
    else if (opcode >= SpvOpEmitVertex && opcode <= SpvOpEndStreamPrimitive)
        spirv_translate_geometry(translator, words);
    else if (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor)
        spirv_translate_atomic(translator, words);
    else
        spirv_unsupported_instruction(translator, words);
}

static void translate_operation(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t result = length_of(words) > 2 ? words[2] : 0;
    bool exact = result < translator->id_count && translator->ids[result].exact;
    translator->builder.flags = exact || translator->all_exact ? IR_EXACT : 0;
    if (opcode_of(words) == SpvOpExtInst)
        spirv_translate_extended(translator, words);
    else
        translate_by_range(translator, words);
    translator->builder.flags = 0;
}

void spirv_translate_instruction(struct spirv_translator *translator, spirv_instruction words)
{
    switch (opcode_of(words)) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpUndef: break;
    case SpvOpLoad: translate_load(translator, words); break;
    case SpvOpStore: translate_store(translator, words); break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: spirv_translate_access_chain(translator, words); break;
    case SpvOpVariable: spirv_declare_local(translator, words); break;
    case SpvOpCopyMemory: copy_memory(translator, words); break;
    case SpvOpPhi: take_phi(translator, words); break;
    case SpvOpFunctionCall:
        spirv_inline_function(translator, word(translator, words, 3), words);
        break;
    case SpvOpTranspose: spirv_translate_transpose(translator, words); break;
    case SpvOpArrayLength: spirv_translate_array_length(translator, words); break;
    case SpvOpImageTexelPointer: point_at_texel(translator, words); break;
    case SpvOpImageRead:
    case SpvOpImageWrite: spirv_translate_image_access(translator, words); break;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: spirv_translate_barrier(translator, words); break;
    case SpvOpDemoteToHelperInvocation:
        spirv_discard_if(translator, ir_const(&translator->builder, IR_TRUE));
        break;
    case SpvOpIsHelperInvocationEXT:
        require(translator, result_type(translator, words)->scalars == 1, "a test is no scalar");
        *spirv_define_result(translator, words) =
            spirv_load_built_in(translator, SpvBuiltInHelperInvocation, 0);
        break;
    case SpvOpCopyObject:
        if (spirv_type_of(translator, words[1])->kind == TYPE_POINTER)
            spirv_define_pointer(translator, words[2], spirv_pointer_of(translator, words[3]));
        else
            spirv_translate_composite(translator, words);
        break;
    default: translate_operation(translator, words);
    }
}
