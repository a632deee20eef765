/* Roundings, reciprocals and roots of doubles, from their sums and products. Every step is exact:
 * a rule that held only over the reals would undo it. */
#include "passes/lower_sizes.h"

#include <math.h>

#define FMA(a, b, c) sized_build(lowering, IR_FFMA, a, b, c)
#define DOUBLE(value) ir_sized_float(lowering->builder, IR_64_BIT, value)

/* In the high word. */
enum { EXPONENT = 0x7ff00000, EXPONENT_STEP = 1 << 20, ONE = 1023 * EXPONENT_STEP };

static ir_ref with_sign_of(const struct size_lowering *lowering, ir_ref magnitude,
                           ir_ref signed_value)
{
    struct halves parts = sized_split(lowering, magnitude);
    ir_ref sign = IMM(IAND, sized_split(lowering, signed_value).high, IR_SIGN_BIT);
    return sized_join(lowering, parts.low, BINARY(IOR, parts.high, sign));
}

static ir_ref step_if(const struct size_lowering *lowering, ir_ref condition, ir_ref value,
                      double step)
{
    return SELECT(condition, BINARY(FADD, value, DOUBLE(step)), value);
}

/* A whole number next to `size`, which is not negative: the nearest, or under IR_TOWARD_ZERO_64 the
 * one below. From 2^52 on, every double is whole. */
static ir_ref whole_neighbour(const struct size_lowering *lowering, ir_ref size)
{
    ir_ref big = DOUBLE(0x1p52), lifted = BINARY(FADD, size, big);
    ir_ref whole = BINARY(FADD, lifted, DOUBLE(-0x1p52));
    return SELECT(BINARY(FLT, size, big), whole, size);
}

static ir_ref nearest_from_below(const struct size_lowering *lowering, ir_ref size, ir_ref whole)
{
    ir_ref half = DOUBLE(0.5), rest = BINARY(FADD, size, UNARY(FNEG, whole));
    ir_ref halved = BINARY(FMUL, whole, half);
    ir_ref is_odd = BINARY(FNEU, halved, whole_neighbour(lowering, halved));
    ir_ref ties_up = BINARY(IAND, is_odd, BINARY(FEQ, rest, half));
    return step_if(lowering, BINARY(IOR, ties_up, BINARY(FLT, half, rest)), whole, 1);
}

static ir_ref round_double(const struct size_lowering *lowering, unsigned op, ir_ref x)
{
    ir_ref size = UNARY(FABS, x), whole = whole_neighbour(lowering, size);
    if (op == IR_FROUND_EVEN && ir_float_modes(lowering->builder->shader) & IR_TOWARD_ZERO_64)
        whole = nearest_from_below(lowering, size, whole);
    if (op == IR_FTRUNC)
        whole = step_if(lowering, BINARY(FLT, size, whole), whole, -1);
    whole = with_sign_of(lowering, whole, x);
    if (op == IR_FFLOOR)
        return step_if(lowering, BINARY(FLT, x, whole), whole, -1);
    /* -1 + 1 is +0, where -0 is wanted. */
    return op == IR_FCEIL
               ? with_sign_of(lowering, step_if(lowering, BINARY(FLT, whole, x), whole, 1), x)
               : whole;
}

static ir_ref power_of_two(const struct size_lowering *lowering, ir_ref exponent_field)
{
    return sized_join(lowering, ir_const(lowering->builder, 0), exponent_field);
}

static ir_ref with_exponent(const struct size_lowering *lowering, struct halves x, ir_ref field)
{
    return sized_join(lowering, x.low, BINARY(IOR, field, IMM(IAND, x.high, ~(uint32_t)EXPONENT)));
}

static ir_ref as_single(const struct size_lowering *lowering, unsigned op, ir_ref x)
{
    return UNARY(F2F64, sized_unary(lowering, op, UNARY(F2F32, x)));
}

/* Two of Newton's steps from the 32-bit result. The mantissa is taken to lie in [2, 4), so that the
 * factor that puts the exponent back is never a denormal. */
static ir_ref reciprocal(const struct size_lowering *lowering, struct halves x)
{
    ir_ref mantissa = with_exponent(lowering, x, ir_const(lowering->builder, ONE + EXPONENT_STEP));
    ir_ref y = as_single(lowering, IR_FRCP, mantissa), negated = UNARY(FNEG, mantissa);
    for (unsigned step = 0; step < 2; step++)
        y = FMA(y, FMA(negated, y, DOUBLE(1)), y);
    return BINARY(FMUL, y, power_of_two(lowering, IMM(IAND, UNARY(INOT, x.high), EXPONENT)));
}

/* Goldschmidt's step brings `root` towards the square root and `half` towards half its reciprocal.
 * One of Newton's follows. */
static ir_ref square_root(const struct size_lowering *lowering, struct halves x, bool inverts)
{
    ir_ref exponent = IMM(IADD, IMM(IAND, x.high, EXPONENT), (uint32_t)-ONE);
    ir_ref mantissa =
        with_exponent(lowering, x, IMM(IADD, IMM(IAND, exponent, EXPONENT_STEP), ONE));
    ir_ref y = as_single(lowering, IR_FRSQ, mantissa), one_half = DOUBLE(0.5);
    ir_ref root = BINARY(FMUL, mantissa, y), half = BINARY(FMUL, y, one_half);
    ir_ref error = FMA(UNARY(FNEG, half), root, one_half);
    half = FMA(half, error, half);
    ir_ref halved = IMM(IAND, IMM(ISHR, exponent, 1), (uint32_t)-EXPONENT_STEP);
    if (inverts) {
        y = BINARY(FADD, half, half);
        y = FMA(y, FMA(UNARY(FNEG, BINARY(FMUL, y, mantissa)), half, one_half), y);
        halved = UNARY(INEG, halved);
    } else {
        root = FMA(root, error, root);
        y = FMA(FMA(UNARY(FNEG, root), root, mantissa), half, root);
    }
    return BINARY(FMUL, y, power_of_two(lowering, IMM(IADD, halved, ONE)));
}

/* A denormal is scaled up first. A zero, an infinity or a NaN gives what it gives at 32 bits. */
static ir_ref function(const struct size_lowering *lowering, unsigned op, ir_ref x)
{
    ir_ref size = UNARY(FABS, x), one = ir_const(lowering->builder, ONE);
    ir_ref is_tiny = BINARY(FLT, size, DOUBLE(0x1p-1022));
    int32_t up = 64, back = op == IR_FRCP ? up : op == IR_FRSQ ? up / 2 : -up / 2;
    ir_ref scale = SELECT(is_tiny, ir_const(lowering->builder, ONE + up * EXPONENT_STEP), one);
    struct halves parts = sized_split(lowering, BINARY(FMUL, x, power_of_two(lowering, scale)));
    ir_ref result =
        op == IR_FRCP ? reciprocal(lowering, parts) : square_root(lowering, parts, op == IR_FRSQ);
    scale = SELECT(is_tiny, ir_const(lowering->builder, ONE + back * EXPONENT_STEP), one);
    result = BINARY(FMUL, result, power_of_two(lowering, scale));
    ir_ref is_finite = BINARY(FLT, size, DOUBLE(INFINITY));
    ir_ref is_ordinary = BINARY(IAND, is_finite, BINARY(FNEU, x, DOUBLE(0)));
    return SELECT(is_ordinary, result, as_single(lowering, op, x));
}

static ir_ref expand(const struct size_lowering *lowering, unsigned op, ir_ref a)
{
    switch (op) {
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN: return round_double(lowering, op, a);
    case IR_FFRACT: return BINARY(FADD, a, UNARY(FNEG, UNARY(FFLOOR, a)));
    case IR_FSIGN:
        return with_sign_of(lowering,
                            power_of_two(lowering, IMM(IAND, BINARY(FNEU, a, DOUBLE(0)), ONE)), a);
    case IR_FRCP:
    case IR_FRSQ:
    case IR_FSQRT: return function(lowering, op, a);
    default: return IR_NONE;
    }
}

ir_ref lower_double(const struct size_lowering *lowering, unsigned op, ir_ref a)
{
    uint8_t flags = lowering->builder->flags;
    lowering->builder->flags |= IR_EXACT;
    ir_ref result = expand(lowering, op, a);
    lowering->builder->flags = flags;
    return result;
}
