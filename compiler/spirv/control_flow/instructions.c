/* Hands each instruction of a block to the file that knows it. */
#include "spirv/cells.h"

/* What the memory operands at word `*next` say, as decoration flags. Moves `*next` past them. */
static uint32_t memory_operands(struct translator *translator, instruction words, uint32_t *next)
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

static void translate_load(struct translator *translator, instruction words)
{
    const struct type *type = result_type(translator, words);
    uint32_t flags = memory_operands(translator, words, &(uint32_t){4});
    const struct pointer *pointer =
        qualified_pointer(translator, word(translator, words, 3), flags);
    require(translator, pointer->type->scalars == type->scalars && !pointer->texel,
            "a load has the wrong type");
    ir_ref *scalars = new_scalars(translator, type->scalars);
    load(translator, pointer, scalars);
    define_value(translator, words[2], (struct value){type, scalars});
}

static void translate_store(struct translator *translator, instruction words)
{
    uint32_t flags = memory_operands(translator, words, &(uint32_t){3});
    const struct pointer *pointer = qualified_pointer(translator, words[1], flags);
    /* glslang stores a constant array anew wherever it is indexed, however long it is. */
    if (pointer->variable->space != SPACE_CONSTANT)
        store(translator, pointer, value_of(translator, words[2]));
}

/* One set of memory operands is for both sides. Of two, the first is the target's. */
static void copy_memory(struct translator *translator, instruction words)
{
    uint32_t next = 3, target_flags = memory_operands(translator, words, &next);
    uint32_t source_flags =
        next < length_of(words) ? memory_operands(translator, words, &next) : target_flags;
    const struct pointer *from =
        qualified_pointer(translator, word(translator, words, 2), source_flags);
    if (from->type->unsupported)
        unsupported(translator, from->type->unsupported);
    ir_ref *scalars = new_scalars(translator, from->type->scalars);
    load(translator, from, scalars);
    store(translator, qualified_pointer(translator, words[1], target_flags),
          (struct value){from->type, scalars});
}

/* Emptying the cells keeps the constructs around from making phis for them. */
static void take_phi(struct translator *translator, instruction words)
{
    uint32_t count = result_type(translator, words)->scalars;
    uint32_t first = translator->ids[words[2]].first_cell;
    ir_ref *scalars = define_result(translator, words);
    for (uint32_t at = 0; at < count; at++) {
        scalars[at] = read_cell(translator, first + at);
        set_cell(translator, first + at, IR_NONE);
    }
}

static void point_at_texel(struct translator *translator, instruction words)
{
    struct pointer *pointer = NEW(translator->arena, struct pointer);
    *pointer = *pointer_of(translator, word(translator, words, 3));
    pointer->texel = words;
    define_pointer(translator, words[2], pointer);
}

static void translate_by_range(struct translator *translator, instruction words)
{
    SpvOp opcode = opcode_of(words);
    if (translate_arithmetic(translator, words) || translate_composite(translator, words))
        return;
    if (opcode >= SpvOpVectorTimesMatrix && opcode <= SpvOpOuterProduct)
        translate_product(translator, words);
    else if (opcode >= SpvOpImageSampleImplicitLod && opcode <= SpvOpImageDrefGather)
        translate_texture(translator, words);
    else if (opcode >= SpvOpImageQuerySizeLod && opcode <= SpvOpImageQuerySamples)
        translate_query(translator, words);
    else if (opcode >= SpvOpEmitVertex && opcode <= SpvOpEndStreamPrimitive)
        translate_geometry(translator, words);
    else if (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor)
        translate_atomic(translator, words);
    else
        unsupported_instruction(translator, words);
}

static void translate_operation(struct translator *translator, instruction words)
{
    uint32_t result = length_of(words) > 2 ? words[2] : 0;
    bool exact = result < translator->id_count && translator->ids[result].exact;
    translator->builder.flags = exact || translator->all_exact ? IR_EXACT : 0;
    if (opcode_of(words) == SpvOpExtInst)
        translate_extended(translator, words);
    else
        translate_by_range(translator, words);
    translator->builder.flags = 0;
}

void translate_instruction(struct translator *translator, instruction words)
{
    switch (opcode_of(words)) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpUndef: break;
    case SpvOpLoad: translate_load(translator, words); break;
    case SpvOpStore: translate_store(translator, words); break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: translate_access_chain(translator, words); break;
    case SpvOpVariable: declare_local(translator, words); break;
    case SpvOpCopyMemory: copy_memory(translator, words); break;
    case SpvOpPhi: take_phi(translator, words); break;
    case SpvOpFunctionCall: run_function(translator, word(translator, words, 3), words); break;
    case SpvOpTranspose: translate_transpose(translator, words); break;
    case SpvOpArrayLength: translate_array_length(translator, words); break;
    case SpvOpImageTexelPointer: point_at_texel(translator, words); break;
    case SpvOpImageRead:
    case SpvOpImageWrite: translate_image_access(translator, words); break;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: translate_barrier(translator, words); break;
    case SpvOpDemoteToHelperInvocation:
        discard_if(translator, ir_const(&translator->builder, IR_TRUE));
        break;
    case SpvOpIsHelperInvocationEXT:
        require(translator, result_type(translator, words)->scalars == 1, "a test is no scalar");
        *define_result(translator, words) =
            load_built_in(translator, SpvBuiltInHelperInvocation, 0);
        break;
    case SpvOpCopyObject:
        if (type_of(translator, words[1])->kind == TYPE_POINTER)
            define_pointer(translator, words[2], pointer_of(translator, words[3]));
        else
            translate_composite(translator, words);
        break;
    default: translate_operation(translator, words);
    }
}
