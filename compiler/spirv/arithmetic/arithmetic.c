/* SPIR-V's own arithmetic, one component at a time. */
#include "spirv/arithmetic/arithmetic.h"
#include "ir/formulas.h"
#include "spirv/interface/interface.h"

#include <math.h>

enum { OP_MASK = 0xff, SWAPPED = 1 << 8, INVERTED = 1 << 9 };

/* Instructions that are one of the IR's. Unordered comparisons are the opposite ordered ones. */
static const uint16_t direct[SpvOpNot + 1] = {
    [SpvOpSNegate] = IR_INEG,
    [SpvOpFNegate] = IR_FNEG,
    [SpvOpIAdd] = IR_IADD,
    [SpvOpFAdd] = IR_FADD,
    [SpvOpIMul] = IR_IMUL,
    [SpvOpFMul] = IR_FMUL,
    [SpvOpUDiv] = IR_UDIV,
    [SpvOpSDiv] = IR_IDIV,
    [SpvOpUMod] = IR_UMOD,
    [SpvOpSRem] = IR_IREM,
    [SpvOpVectorTimesScalar] = IR_FMUL,
    [SpvOpMatrixTimesScalar] = IR_FMUL,
    [SpvOpLogicalEqual] = IR_IEQ,
    [SpvOpLogicalNotEqual] = IR_IXOR,
    [SpvOpLogicalOr] = IR_IOR,
    [SpvOpLogicalAnd] = IR_IAND,
    [SpvOpLogicalNot] = IR_INOT,
    [SpvOpIEqual] = IR_IEQ,
    [SpvOpINotEqual] = IR_INE,
    [SpvOpUGreaterThan] = IR_ULT | SWAPPED,
    [SpvOpSGreaterThan] = IR_ILT | SWAPPED,
    [SpvOpUGreaterThanEqual] = IR_UGE,
    [SpvOpSGreaterThanEqual] = IR_IGE,
    [SpvOpULessThan] = IR_ULT,
    [SpvOpSLessThan] = IR_ILT,
    [SpvOpULessThanEqual] = IR_UGE | SWAPPED,
    [SpvOpSLessThanEqual] = IR_IGE | SWAPPED,
    [SpvOpFOrdEqual] = IR_FEQ,
    [SpvOpFUnordNotEqual] = IR_FNEU,
    [SpvOpFOrdLessThan] = IR_FLT,
    [SpvOpFUnordLessThan] = IR_FGE | INVERTED,
    [SpvOpFOrdGreaterThan] = IR_FLT | SWAPPED,
    [SpvOpFUnordGreaterThan] = IR_FGE | SWAPPED | INVERTED,
    [SpvOpFOrdLessThanEqual] = IR_FGE | SWAPPED,
    [SpvOpFUnordLessThanEqual] = IR_FLT | SWAPPED | INVERTED,
    [SpvOpFOrdGreaterThanEqual] = IR_FGE,
    [SpvOpFUnordGreaterThanEqual] = IR_FLT | INVERTED,
    [SpvOpShiftRightLogical] = IR_USHR,
    [SpvOpShiftRightArithmetic] = IR_ISHR,
    [SpvOpShiftLeftLogical] = IR_ISHL,
    [SpvOpBitwiseOr] = IR_IOR,
    [SpvOpBitwiseXor] = IR_IXOR,
    [SpvOpBitwiseAnd] = IR_IAND,
    [SpvOpNot] = IR_INOT,
};

enum { FINITE_TEST_DEPTH = 5 };

/* Each mention of a buffer or an array is a load of its own, until the passes merge them. */
static bool same_expression(const struct ir_shader *shader, ir_ref a, ir_ref b, unsigned depth)
{
    const struct ir_inst *first = &shader->insts[a], *second = &shader->insts[b];
    if (a == b || !depth || first->op == IR_PHI || first->op != second->op ||
        first->index != second->index || first->detail != second->detail ||
        first->count != second->count || first->bit_size != second->bit_size)
        return a == b;
    for (unsigned which = 0; which < first->count; which++) {
        if (!same_expression(shader, ir_sources(shader, first)[which],
                             ir_sources(shader, second)[which], depth - 1))
            return false;
    }
    return true;
}

static bool cancels_if_finite(const struct ir_shader *shader, const struct ir_inst *inst)
{
    if (inst->op != IR_FADD && inst->op != IR_FMUL)
        return false;
    const struct ir_inst *second = &shader->insts[inst->src[1]];
    if (inst->op == IR_FMUL)
        return second->op == IR_CONST && !(ir_constant(second) & ~ir_sign_bit(second->bit_size));
    return second->op == IR_FNEG &&
           same_expression(shader, second->src[0], inst->src[0], FINITE_TEST_DEPTH);
}

/* x - x and x * 0 are zero only if x is finite, which is how shaders test for that by hand. A sum
 * of them, such as dot(v, vec4(0)), tests several values. */
static bool tests_for_finite(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (cancels_if_finite(shader, inst))
        return true;
    if (!depth || (inst->op != IR_FADD && inst->op != IR_FABS && inst->op != IR_FNEG))
        return false;
    return tests_for_finite(shader, inst->src[0], depth - 1) &&
           (inst->op != IR_FADD || tests_for_finite(shader, inst->src[1], depth - 1));
}

static void keep_test(struct ir_shader *shader, ir_ref value)
{
    struct ir_inst *inst = &shader->insts[value];
    inst->flags |= IR_EXACT;
    for (unsigned which = 0; which < inst->count && !cancels_if_finite(shader, inst); which++)
        keep_test(shader, inst->src[which]);
}

/* Marks such an operand of a comparison as exact, and returns whether it is one. */
static bool keep_if_test_for_finite(struct ir_shader *shader, ir_ref value)
{
    bool tests = tests_for_finite(shader, value, FINITE_TEST_DEPTH);
    if (tests)
        keep_test(shader, value);
    return tests;
}

/* `exact` says that the shader asks what happens to a NaN or an infinity. A plain `x != x` needs
 * no mark: the prover lets no rule remove it, and --check reports one that does. */
static ir_ref compare_floats(struct ir_builder *builder, unsigned op, ir_ref a, ir_ref b,
                             bool exact)
{
    exact |= keep_if_test_for_finite(builder->shader, a);
    exact |= keep_if_test_for_finite(builder->shader, b);
    return exact ? ir_binary_exact(builder, op, a, b) : ir_binary(builder, op, a, b);
}

static ir_ref less_or_greater(struct ir_builder *builder, ir_ref a, ir_ref b, bool exact)
{
    ir_ref less = compare_floats(builder, IR_FLT, a, b, exact);
    return ir_binary(builder, IR_IOR, less, compare_floats(builder, IR_FLT, b, a, exact));
}

static ir_ref float_remainder(struct ir_builder *builder, unsigned rounding, ir_ref a, ir_ref b)
{
    ir_ref quotient = ir_unary(builder, rounding, ir_fdiv(builder, a, b));
    return ir_fsub(builder, a, ir_fmul(builder, b, quotient));
}

/* With the divisor's sign. GLSL leaves negative operands open, so there the remainder will do. */
static ir_ref signed_modulo(struct spirv_translator *translator, ir_ref a, ir_ref b)
{
    struct ir_builder *builder = &translator->builder;
    /* The result has the divisor's sign, so that by a power of two is just the low bits. */
    const struct ir_inst *divisor = &builder->shader->insts[b];
    if (divisor->op == IR_CONST && ir_constant(divisor) < ir_sign_bit(divisor->bit_size) &&
        __builtin_popcountll(ir_constant(divisor)) == 1)
        return ir_binary_imm(builder, IR_IAND, a, ir_constant(divisor) - 1);
    ir_ref remainder = ir_binary(builder, IR_IREM, a, b);
    if (!translator->program->vulkan)
        return remainder;
    ir_ref differs = ir_binary_imm(builder, IR_ILT, ir_binary(builder, IR_IXOR, remainder, b), 0);
    ir_ref wrong =
        ir_binary(builder, IR_IAND, differs, ir_binary_imm(builder, IR_INE, remainder, 0));
    return ir_bcsel(builder, wrong, ir_binary(builder, IR_IADD, remainder, b), remainder);
}

static ir_ref quantize(struct ir_builder *builder, ir_ref a)
{
    ir_ref packed = ir_binary_exact(builder, IR_PACK_HALF, a, ir_const(builder, 0));
    return ir_flush_half(builder, a, ir_binary_exact(builder, IR_UNPACK_HALF_X, packed, IR_NONE));
}

static ir_ref derivative(struct spirv_translator *translator, unsigned op, ir_ref a)
{
    require(translator, translator->stage >= STAGE_FRAGMENT, "this stage has no derivatives");
    struct ir_builder *builder = &translator->builder;
    enum ir_bit_size size = size_of(builder, a);
    if (!translator->has_quads)
        return ir_sized_const(builder, size, 0);
    return ir_resize_float(builder, ir_unary(builder, op, ir_resize_float(builder, a, IR_32_BIT)),
                           size);
}

static ir_ref width_of(struct spirv_translator *translator, unsigned across, unsigned down,
                       ir_ref a)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref first = ir_fabs(builder, derivative(translator, across, a));
    return ir_fadd(builder, first, ir_fabs(builder, derivative(translator, down, a)));
}

/* 0 for an instruction that `expand` does not know. */
static unsigned expansion_operands(uint32_t opcode)
{
    switch (opcode) {
    case SpvOpBitFieldInsert: return 4;
    case OP_FMA:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: return 3;
    case SpvOpISub:
    case SpvOpFSub:
    case SpvOpFDiv:
    case SpvOpSMod:
    case SpvOpFRem:
    case SpvOpFMod:
    case SpvOpFOrdNotEqual:
    case SpvOpFUnordEqual: return 2;
    case SpvOpIsNan:
    case SpvOpIsInf:
    case SpvOpBitReverse:
    case SpvOpBitCount:
    case SpvOpQuantizeToF16: return 1;
    default: return opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse;
    }
}

static ir_ref as_word(struct ir_builder *builder, ir_ref count)
{
    return ir_resize(builder, count, IR_32_BIT, false);
}

static ir_ref expand(struct spirv_translator *translator, uint32_t opcode, const ir_ref *x,
                     enum ir_bit_size result_size)
{
    struct ir_builder *builder = &translator->builder;
    switch (opcode) {
    case SpvOpISub: return ir_binary(builder, IR_IADD, x[0], ir_unary(builder, IR_INEG, x[1]));
    case SpvOpFSub: return ir_fsub(builder, x[0], x[1]);
    case SpvOpFDiv: return ir_fdiv(builder, x[0], x[1]);
    case SpvOpSMod: return signed_modulo(translator, x[0], x[1]);
    case SpvOpFRem: return float_remainder(builder, IR_FTRUNC, x[0], x[1]);
    case SpvOpFMod: return float_remainder(builder, IR_FFLOOR, x[0], x[1]);
    case SpvOpFOrdNotEqual: return less_or_greater(builder, x[0], x[1], false);
    case SpvOpFUnordEqual: return ir_inot(builder, less_or_greater(builder, x[0], x[1], true));
    case SpvOpIsNan: return compare_floats(builder, IR_FNEU, x[0], x[0], true);
    case SpvOpIsInf: {
        ir_ref size = ir_fabs(builder, x[0]);
        return ir_binary_exact(builder, IR_FEQ, size,
                               ir_sized_float(builder, size_of(builder, size), INFINITY));
    }
    case SpvOpQuantizeToF16: return quantize(builder, x[0]);
    case OP_FMA: {
        /* This one must round only once. */
        builder->flags |= IR_EXACT;
        return ir_build(builder, IR_FFMA, x[0], x[1], x[2]);
    }
    case SpvOpBitReverse: return spirv_reverse_bits(builder, x[0]);
    case SpvOpBitCount:
        return ir_resize(builder, spirv_count_bits(builder, IR_BIT_COUNT, x[0]), result_size,
                         false);
    case SpvOpBitFieldInsert: {
        ir_ref offset = as_word(builder, x[2]);
        return spirv_insert_bits(builder, x[0], x[1], offset, as_word(builder, x[3]));
    }
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: {
        ir_ref offset = as_word(builder, x[1]);
        return spirv_extract_bits(builder, x[0], offset, as_word(builder, x[2]),
                                  opcode == SpvOpBitFieldSExtract);
    }
    case SpvOpDPdx:
    case SpvOpDPdxCoarse: return derivative(translator, IR_FDDX, x[0]);
    case SpvOpDPdxFine: return derivative(translator, IR_FDDX_FINE, x[0]);
    case SpvOpDPdy:
    case SpvOpDPdyCoarse:
        return spirv_flip_vertically(translator, derivative(translator, IR_FDDY, x[0]));
    case SpvOpDPdyFine:
        return spirv_flip_vertically(translator, derivative(translator, IR_FDDY_FINE, x[0]));
    case SpvOpFwidth:
    case SpvOpFwidthCoarse: return width_of(translator, IR_FDDX, IR_FDDY, x[0]);
    default: return width_of(translator, IR_FDDX_FINE, IR_FDDY_FINE, x[0]);
    }
}

void spirv_read_operands(struct spirv_translator *translator, spirv_instruction words,
                         uint32_t first, uint32_t count, uint32_t components,
                         struct spirv_operands *operands)
{
    operands->count = count;
    for (uint32_t at = 0; at < count; at++) {
        struct spirv_value value = operand(translator, words, first + at);
        operands->scalars[at] = value.scalars;
        operands->steps[at] = value.type->scalars != 1;
        require(translator, !operands->steps[at] || value.type->scalars >= components,
                "an operand has too few components");
    }
}

static ir_ref build_direct(struct ir_builder *builder, SpvOp opcode, const ir_ref *x)
{
    unsigned op = direct[opcode] & OP_MASK, variations = direct[opcode] & ~OP_MASK;
    bool swapped = variations & SWAPPED, inverted = variations & INVERTED;
    if (ir_op_is(op, IR_SHIFT))
        return ir_binary(builder, op, x[0], as_word(builder, x[1]));
    if (!ir_op_compares(op) || ir_source_type(op, 0) != IR_FLOAT)
        return ir_binary(builder, op, x[swapped], x[!swapped]);
    ir_ref result = compare_floats(builder, op, x[swapped], x[!swapped], inverted);
    return inverted ? ir_inot(builder, result) : result;
}

static void translate_reduction(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_value first = operand(translator, words, 3);
    uint32_t count = first.type->scalars;
    require(translator, count && result_type(translator, words)->scalars == 1,
            "a reduction has the wrong type");
    ir_ref result = first.scalars[0];
    if (opcode_of(words) == SpvOpDot) {
        result = ir_fdot(builder, first.scalars, scalars_of(translator, words, 4, count), count);
    } else {
        for (uint32_t at = 1; at < count; at++)
            result = ir_binary(builder, opcode_of(words) == SpvOpAny ? IR_IOR : IR_IAND, result,
                               first.scalars[at]);
    }
    *spirv_define_result(translator, words) = result;
}

static ir_ref one_if_less(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    ir_ref one = ir_unary(builder, IR_B2I, ir_binary(builder, IR_ULT, a, b));
    return ir_resize(builder, one, size_of(builder, a), false);
}

/* Results that are a struct of the low words and the high ones. */
static void translate_wide(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    uint32_t both = result_type(translator, words)->scalars, count = both / 2;
    require(translator, both % 2 == 0, "an extended result has the wrong type");
    const ir_ref *a = scalars_of(translator, words, 3, count);
    const ir_ref *b = scalars_of(translator, words, 4, count);
    ir_ref *low = spirv_define_result(translator, words), *high = low + count;
    SpvOp opcode = opcode_of(words);
    for (uint32_t at = 0; at < count; at++) {
        if (opcode == SpvOpIAddCarry) {
            low[at] = ir_binary(builder, IR_IADD, a[at], b[at]);
            high[at] = one_if_less(builder, low[at], a[at]);
        } else if (opcode == SpvOpISubBorrow) {
            low[at] = ir_binary(builder, IR_IADD, a[at], ir_unary(builder, IR_INEG, b[at]));
            high[at] = one_if_less(builder, a[at], b[at]);
        } else {
            low[at] = ir_binary(builder, IR_IMUL, a[at], b[at]);
            high[at] = ir_binary(builder, opcode == SpvOpUMulExtended ? IR_UMUL_HIGH : IR_IMUL_HIGH,
                                 a[at], b[at]);
        }
    }
}

bool spirv_translate_arithmetic(struct spirv_translator *translator, spirv_instruction words)
{
    SpvOp opcode = opcode_of(words);
    if (opcode == SpvOpDot || opcode == SpvOpAny || opcode == SpvOpAll) {
        translate_reduction(translator, words);
        return true;
    }
    if (opcode >= SpvOpIAddCarry && opcode <= SpvOpSMulExtended) {
        translate_wide(translator, words);
        return true;
    }
    bool is_direct = opcode < ARRAY_LENGTH(direct) && direct[opcode];
    unsigned count =
        is_direct ? ir_ops[direct[opcode] & OP_MASK].source_count : expansion_operands(opcode);
    if (!count)
        return spirv_translate_conversion(translator, words);
    const struct spirv_type *type = result_type(translator, words);
    struct spirv_operands operands;
    spirv_read_operands(translator, words, 3, count, type->scalars, &operands);
    ir_ref *results = spirv_new_scalars(translator, type->scalars), x[4] = {0};
    for (uint32_t at = 0; at < type->scalars; at++) {
        take_component(&operands, at, x);
        results[at] = is_direct ? build_direct(&translator->builder, opcode, x)
                                : expand(translator, opcode, x, type->bit_size);
    }
    define_value(translator, words[2], (struct spirv_value){type, results});
    return true;
}
