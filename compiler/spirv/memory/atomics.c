/* Atomics, and what orders memory: fences, barriers and the fragment shader's interlock. */
#include "ir/formulas.h"
#include "spirv/memory/memory.h"

static void fence_if(struct spirv_translator *translator, uint32_t semantics, uint32_t orders)
{
    const uint32_t memories =
        SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
        SpvMemorySemanticsAtomicCounterMemoryMask | SpvMemorySemanticsImageMemoryMask;
    orders |= SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask;
    if (semantics & memories && semantics & orders)
        ir_marker(&translator->builder, IR_MEMORY_BARRIER);
}

/* Before version 3 of its generator, glslang gave barrier() no memory semantics, although in a
 * compute shader it orders shared memory. */
static bool has_bare_barriers(const struct spirv_translator *translator)
{
    enum { GENERATOR_WORD = 2, GLSLANG = 8 };
    uint32_t generator = translator->words[GENERATOR_WORD];
    return translator->stage == STAGE_COMPUTE && generator >> 16 == GLSLANG &&
           (generator & 0xffff) < 3;
}

void spirv_translate_barrier(struct spirv_translator *translator, spirv_instruction words)
{
    bool waits = opcode_of(words) == SpvOpControlBarrier;
    uint32_t semantics =
        spirv_require_feature(translator, FEATURE_MEMORY_SEMANTICS, words, waits ? 3 : 2);
    if (waits && !semantics && has_bare_barriers(translator))
        semantics = SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsAcquireReleaseMask;
    /* An invocation sees its own accesses in order. Old versions of glslang name the memory but no
     * order. */
    uint32_t scope = spirv_constant_of(translator, words[waits ? 2 : 1]);
    if (scope != SpvScopeInvocation)
        fence_if(translator, semantics, ABSENT);
    if (waits && spirv_constant_of(translator, words[1]) != SpvScopeSubgroup) {
        require(translator,
                translator->stage == STAGE_COMPUTE || translator->stage == STAGE_TESS_CONTROL,
                "this stage has no barrier");
        ir_marker(&translator->builder, IR_BARRIER);
    }
}

void spirv_translate_interlock(struct spirv_translator *translator, spirv_instruction words)
{
    require(translator, translator->stage == STAGE_FRAGMENT, "this stage has no interlock");
    bool begins = opcode_of(words) == SpvOpBeginInvocationInterlockEXT;
    ir_marker(&translator->builder, begins ? IR_BEGIN_INTERLOCK : IR_END_INTERLOCK);
}

static enum ir_atomic atomic_operands(struct spirv_translator *translator, spirv_instruction words,
                                      enum ir_bit_size size, ir_ref data[2])
{
    struct ir_builder *builder = &translator->builder;
    switch (opcode_of(words)) {
    case SpvOpAtomicLoad: data[0] = ir_sized_const(builder, size, 0); return IR_ATOMIC_OR;
    case SpvOpAtomicStore: data[0] = scalar_of(translator, words, 4); return IR_ATOMIC_EXCHANGE;
    case SpvOpAtomicIIncrement: data[0] = ir_sized_const(builder, size, 1); return IR_ATOMIC_ADD;
    case SpvOpAtomicIDecrement:
        data[0] = ir_sized_const(builder, size, UINT64_MAX);
        return IR_ATOMIC_ADD;
    case SpvOpAtomicCompareExchange:
    case SpvOpAtomicCompareExchangeWeak:
        data[0] = scalar_of(translator, words, 8);
        data[1] = scalar_of(translator, words, 7);
        return IR_ATOMIC_COMPARE_EXCHANGE;
    default: data[0] = scalar_of(translator, words, 6);
    }
    switch (opcode_of(words)) {
    case SpvOpAtomicISub: data[0] = ir_unary(builder, IR_INEG, data[0]); return IR_ATOMIC_ADD;
    case SpvOpAtomicIAdd: return IR_ATOMIC_ADD;
    case SpvOpAtomicSMin: return IR_ATOMIC_IMIN;
    case SpvOpAtomicUMin: return IR_ATOMIC_UMIN;
    case SpvOpAtomicSMax: return IR_ATOMIC_IMAX;
    case SpvOpAtomicUMax: return IR_ATOMIC_UMAX;
    case SpvOpAtomicAnd: return IR_ATOMIC_AND;
    case SpvOpAtomicOr: return IR_ATOMIC_OR;
    case SpvOpAtomicXor: return IR_ATOMIC_XOR;
    case SpvOpAtomicFMinEXT: return IR_ATOMIC_FMIN;
    case SpvOpAtomicFMaxEXT: return IR_ATOMIC_FMAX;
    default: return IR_ATOMIC_EXCHANGE;
    }
}

static ir_ref buffer_atomic(struct spirv_translator *translator, struct spirv_pointer pointer,
                            const struct spirv_type *type, spirv_instruction words)
{
    ir_ref data[2] = {0}, results[2];
    require(translator, pointer.variable->space >= SPACE_MEMORY,
            "an atomic operation is on no scalar in memory");
    if (type->bit_size == IR_64_BIT && pointer.variable->storage == SpvStorageClassWorkgroup)
        spirv_unsupported(translator, "64-bit atomics in shared memory");
    if (opcode_of(words) == SpvOpAtomicLoad) {
        struct ir_inst load = {
            .op = IR_LOAD_MEMORY, .flags = IR_VOLATILE, .width = words_in(type->bit_size)};
        spirv_emit_at(translator, &pointer, pointer.offset.constant, load, NULL, 0, results);
        return spirv_from_words(&translator->builder, results, IR_UINT, type->bit_size);
    }
    struct ir_inst inst = {.op = IR_ATOMIC,
                           .width = 1,
                           .bit_size = type->bit_size,
                           .detail = atomic_operands(translator, words, type->bit_size, data)};
    spirv_emit_at(translator, &pointer, pointer.offset.constant, inst, data, 2, results);
    return results[0];
}

static ir_ref image_atomic(struct spirv_translator *translator, spirv_instruction texel,
                           enum ir_bit_size size, spirv_instruction words)
{
    ir_ref data[2] = {0};
    enum ir_atomic operation = atomic_operands(translator, words, size, data);
    if (operation == IR_ATOMIC_FMIN || operation == IR_ATOMIC_FMAX)
        spirv_unsupported(translator, "atomic minima and maxima of floats in images");
    return spirv_image_atomic(translator, texel, operation, size, data);
}

void spirv_translate_atomic(struct spirv_translator *translator, spirv_instruction words)
{
    bool has_result = opcode_of(words) != SpvOpAtomicStore;
    uint32_t first = has_result ? 3 : 1;
    uint32_t semantics =
        spirv_require_feature(translator, FEATURE_MEMORY_SEMANTICS, words, first + 2);
    const struct spirv_pointer *pointer = spirv_pointer_of(translator, words[first]);
    const struct spirv_type *type =
        has_result ? result_type(translator, words) : operand(translator, words, 4).type;
    require(translator, type->kind == TYPE_SCALAR, "an atomic is no scalar");
    if (type->has_sizes && (type->scalar == IR_FLOAT || type->bit_size != IR_64_BIT))
        refuse(translator->arena, "atomics on %u-bit %s are not supported", ir_bits(type->bit_size),
               type->scalar == IR_FLOAT ? "floats" : "integers");
    fence_if(translator, semantics, SpvMemorySemanticsReleaseMask);
    ir_ref result = pointer->texel ? image_atomic(translator, pointer->texel, type->bit_size, words)
                                   : buffer_atomic(translator, *pointer, type, words);
    fence_if(translator, semantics, SpvMemorySemanticsAcquireMask);
    if (has_result)
        *spirv_define_result(translator, words) = result;
}
