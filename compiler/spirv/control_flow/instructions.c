/* Hands each instruction of a block to the file that knows it. */
#include "spirv/arithmetic/arithmetic.h"
#include "spirv/control_flow/control_flow.h"
#include "spirv/memory/memory.h"
#include "spirv/module/ssa.h"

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
        spirv_translate_composite(translator, words) ||
        spirv_translate_subgroup(translator, words) ||
        spirv_translate_integer_function(translator, words))
        return;
    if (opcode >= SpvOpVectorTimesMatrix && opcode <= SpvOpOuterProduct)
        spirv_translate_product(translator, words);
    else if ((opcode >= SpvOpImageSampleImplicitLod && opcode <= SpvOpImageDrefGather) ||
             (opcode >= SpvOpImageSparseSampleImplicitLod && opcode <= SpvOpImageSparseDrefGather))
        spirv_translate_texture(translator, words);
    else if (opcode >= SpvOpImageQuerySizeLod && opcode <= SpvOpImageQuerySamples)
        spirv_translate_query(translator, words);
    else if (opcode >= SpvOpEmitVertex && opcode <= SpvOpEndStreamPrimitive)
        spirv_translate_geometry(translator, words);
    else if ((opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) ||
             opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT)
        spirv_translate_atomic(translator, words);
    else
        spirv_unsupported_instruction(translator, words);
}

static bool has_exact_floats(const struct spirv_translator *translator, uint32_t id)
{
    const struct spirv_id *entry = id < translator->id_count ? &translator->ids[id] : NULL;
    const struct spirv_type *type = !entry                    ? NULL
                                    : entry->kind == ID_TYPE  ? entry->type
                                    : entry->kind == ID_VALUE ? entry->value.type
                                                              : NULL;
    return type && type->scalar == IR_FLOAT && translator->exact_sizes >> type->bit_size & 1;
}

/* Whether the float controls make it exact, by the type of its result or of its first operands. */
static bool is_exact_by_mode(struct spirv_translator *translator, spirv_instruction words)
{
    if (!translator->exact_sizes || length_of(words) < 4)
        return false;
    if (translator->exact_sizes & 1 << IR_32_BIT)
        return true;
    if (words[1] < translator->id_count && opcode_of(words) != SpvOpAtomicStore)
        spirv_type_of(translator, words[1]);
    uint32_t first = opcode_of(words) == SpvOpExtInst ? 5 : 3;
    bool exact = has_exact_floats(translator, words[1]);
    for (uint32_t at = first; at < MIN(first + 2, length_of(words)); at++)
        exact |= has_exact_floats(translator, words[at]);
    return exact;
}

static void translate_operation(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t result = length_of(words) > 2 ? words[2] : 0;
    bool exact = result < translator->id_count && translator->ids[result].exact;
    translator->builder.flags = exact || is_exact_by_mode(translator, words) ? IR_EXACT : 0;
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
    case SpvOpAssumeTrueKHR:
    case SpvOpUndef: break;
    case SpvOpLoad: spirv_translate_load(translator, words); break;
    case SpvOpStore: spirv_translate_store(translator, words); break;
    case SpvOpAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case OP_UNTYPED_ACCESS_CHAIN:
    case OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN:
    case OP_UNTYPED_PTR_ACCESS_CHAIN:
    case OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN:
    case SpvOpInBoundsAccessChain: spirv_translate_access_chain(translator, words); break;
    case SpvOpVariable: spirv_declare_local(translator, words); break;
    case SpvOpCopyMemorySized:
    case SpvOpCopyMemory: spirv_translate_copy(translator, words); break;
    case SpvOpPhi: take_phi(translator, words); break;
    case SpvOpFunctionCall:
        spirv_inline_function(translator, word(translator, words, 3), words);
        break;
    case SpvOpTranspose: spirv_translate_transpose(translator, words); break;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: spirv_translate_pointer_comparison(translator, words); break;
    case OP_UNTYPED_ARRAY_LENGTH:
    case SpvOpArrayLength: spirv_translate_array_length(translator, words); break;
    case SpvOpImageTexelPointer: point_at_texel(translator, words); break;
    case SpvOpImageSparseTexelsResident: spirv_translate_residency(translator, words); break;
    case SpvOpImageSparseRead:
    case SpvOpImageRead:
    case SpvOpImageWrite: spirv_translate_image_access(translator, words); break;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: spirv_translate_barrier(translator, words); break;
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: spirv_translate_interlock(translator, words); break;
    case SpvOpReadClockKHR: spirv_translate_clock(translator, words); break;
    case SpvOpDemoteToHelperInvocation:
        spirv_discard_if(translator, ir_const(&translator->builder, IR_TRUE), false);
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
