/* 64-bit integer arithmetic from operations on its 32-bit halves. */
#include "passes/lower_sizes.h"

struct halves sized_split(const struct size_lowering *lowering, ir_ref value)
{
    const struct ir_inst *inst = &lowering->builder->shader->insts[value];
    if (inst->op == IR_PACK_64)
        return (struct halves){inst->src[0], inst->src[1]};
    ir_ref low = UNARY(U2U32, value);
    return (struct halves){low, UNARY(UNPACK_64_Y, value)};
}

static ir_ref subtract(const struct size_lowering *lowering, ir_ref a, ir_ref b)
{
    return BINARY(IADD, a, UNARY(INEG, b));
}

/* A boolean is -1 where it holds, so adding one borrows and subtracting one carries. */
static ir_ref add(const struct size_lowering *lowering, struct halves a, struct halves b)
{
    ir_ref low = BINARY(IADD, a.low, b.low), high = BINARY(IADD, a.high, b.high);
    return sized_join(lowering, low, subtract(lowering, high, BINARY(ULT, low, a.low)));
}

static ir_ref negate(const struct size_lowering *lowering, struct halves a)
{
    ir_ref low = UNARY(INEG, a.low), high = UNARY(INEG, a.high);
    return sized_join(lowering, low, BINARY(IADD, high, IMM(INE, a.low, 0)));
}

/* -value where `sign` is all ones, and value where it is 0. */
static ir_ref apply_sign(const struct size_lowering *lowering, ir_ref value, ir_ref sign)
{
    return subtract(lowering, BINARY(IXOR, value, sign), sign);
}

static ir_ref less(const struct size_lowering *lowering, bool is_signed, struct halves a,
                   struct halves b)
{
    ir_ref tie = BINARY(IEQ, a.high, b.high);
    ir_ref by_low = BINARY(IAND, tie, BINARY(ULT, a.low, b.low));
    return BINARY(IOR, by_low, sized_binary(lowering, is_signed ? IR_ILT : IR_ULT, a.high, b.high));
}

static ir_ref shift(const struct size_lowering *lowering, unsigned op, struct halves a,
                    ir_ref count)
{
    bool left = op == IR_ISHL;
    unsigned along = left ? IR_ISHL : IR_USHR, back = left ? IR_USHR : IR_ISHL;
    ir_ref from = left ? a.low : a.high, to = left ? a.high : a.low;
    ir_ref moved = sized_binary(lowering, op, from, count);
    /* In two steps, since a shift by 32 would be one by 0. */
    ir_ref crossing = sized_imm(lowering, back, from, 1);
    crossing = sized_binary(lowering, back, crossing, UNARY(INOT, count));
    ir_ref merged = BINARY(IOR, crossing, sized_binary(lowering, along, to, count));
    ir_ref fill = op == IR_ISHR ? IMM(ISHR, from, 31) : ir_const(lowering->builder, 0);
    ir_ref is_far = IMM(INE, IMM(IAND, count, 32), 0);
    from = SELECT(is_far, fill, moved);
    to = SELECT(is_far, moved, merged);
    return sized_join(lowering, left ? from : to, left ? to : from);
}

static ir_ref multiply(const struct size_lowering *lowering, struct halves a, struct halves b)
{
    struct halves product = sized_split(lowering, BINARY(UMUL_2X32_64, a.low, b.low));
    ir_ref high = BINARY(IADD, product.high, BINARY(IMUL, a.low, b.high));
    return sized_join(lowering, product.low, BINARY(IADD, high, BINARY(IMUL, a.high, b.low)));
}

/* a * b + c, from 32 bits each. It cannot overflow. */
static struct halves multiply_add(const struct size_lowering *lowering, ir_ref a, ir_ref b,
                                  ir_ref c)
{
    ir_ref product = BINARY(UMUL_2X32_64, a, b);
    return sized_split(lowering, BINARY(IADD, product, UNARY(U2U64, c)));
}

static ir_ref multiply_high(const struct size_lowering *lowering, struct halves a, struct halves b)
{
    struct halves first = multiply_add(lowering, a.high, b.low, BINARY(UMUL_HIGH, a.low, b.low));
    struct halves second = multiply_add(lowering, a.low, b.high, first.low);
    struct halves top = multiply_add(lowering, a.high, b.high, first.high);
    ir_ref sum = sized_join(lowering, top.low, top.high);
    return BINARY(IADD, sum, UNARY(U2U64, second.high));
}

static ir_ref signed_multiply_high(const struct size_lowering *lowering, ir_ref a, ir_ref b)
{
    ir_ref high = BINARY(UMUL_HIGH, a, b);
    high = subtract(lowering, high, BINARY(IAND, b, IMM(ISHR, a, 63)));
    return subtract(lowering, high, BINARY(IAND, a, IMM(ISHR, b, 63)));
}

static ir_ref leading_zeros(const struct size_lowering *lowering, ir_ref word)
{
    return IMM(IXOR, UNARY(UFIND_MSB, word), 31);
}

/* One step of Knuth's long division, in base 2^16. The divisor's top bit is set, so the estimate
 * from its upper digit is at most 2 too large. */
static ir_ref next_digit(const struct size_lowering *lowering, ir_ref *remainder, ir_ref digit,
                         ir_ref divisor)
{
    ir_ref quotient = IMM(UMIN, BINARY(UDIV, *remainder, IMM(USHR, divisor, 16)), 0xffff);
    ir_ref low = BINARY(IOR, digit, IMM(ISHL, *remainder, 16));
    ir_ref rest = sized_join(lowering, low, IMM(USHR, *remainder, 16));
    rest = subtract(lowering, rest, BINARY(UMUL_2X32_64, quotient, divisor));
    for (unsigned correction = 0; correction < 2; correction++) {
        ir_ref is_over = IMM(ISHR, sized_split(lowering, rest).high, 31);
        quotient = BINARY(IADD, quotient, is_over);
        rest = BINARY(IADD, rest, UNARY(U2U64, BINARY(IAND, divisor, is_over)));
    }
    *remainder = sized_split(lowering, rest).low;
    return quotient;
}

/* Of 64 bits by 32 whose top bit is set. The quotient must fit in 32. */
static ir_ref divide_by_word(const struct size_lowering *lowering, ir_ref dividend, ir_ref divisor)
{
    struct halves parts = sized_split(lowering, dividend);
    ir_ref upper = next_digit(lowering, &parts.high, IMM(USHR, parts.low, 16), divisor);
    ir_ref lower = next_digit(lowering, &parts.high, IMM(IAND, parts.low, 0xffff), divisor);
    return BINARY(IOR, lower, IMM(ISHL, upper, 16));
}

/* A divisor below 2^32 takes two steps of 32 bits. A larger one is cut to its top 32 bits, which
 * gives a quotient that is at most 1 too large. Both cases share one `divide_by_word`. */
static ir_ref divide(const struct size_lowering *lowering, ir_ref a, ir_ref b)
{
    struct halves u = sized_split(lowering, a), v = sized_split(lowering, b);
    ir_ref is_small = IMM(IEQ, v.high, 0);
    ir_ref top_word = SELECT(is_small, v.low, v.high);
    ir_ref zeros = leading_zeros(lowering, top_word);
    struct halves shifted = sized_split(lowering, BINARY(ISHL, b, zeros));

    ir_ref upper = BINARY(UDIV, u.high, top_word);
    ir_ref carried = subtract(lowering, u.high, BINARY(IMUL, upper, top_word));
    ir_ref rest = BINARY(ISHL, sized_join(lowering, u.low, carried), zeros);
    ir_ref dividend = SELECT(is_small, rest, IMM(USHR, a, 1));
    ir_ref word = divide_by_word(lowering, dividend, SELECT(is_small, shifted.low, shifted.high));

    ir_ref estimate = BINARY(USHR, word, IMM(IXOR, zeros, 31));
    estimate = IMM(IADD, IMM(UMAX, estimate, 1), UINT32_MAX);
    ir_ref left = subtract(lowering, a, BINARY(IMUL, b, UNARY(U2U64, estimate)));
    estimate = subtract(lowering, estimate, BINARY(UGE, left, b));
    ir_ref low = SELECT(is_small, word, estimate);
    return sized_join(lowering, low, BINARY(IAND, upper, is_small));
}

static ir_ref signed_divide(const struct size_lowering *lowering, ir_ref a, ir_ref b)
{
    ir_ref sign = IMM(ISHR, BINARY(IXOR, a, b), 63), magnitude = UNARY(IABS, a);
    return apply_sign(lowering, BINARY(UDIV, magnitude, UNARY(IABS, b)), sign);
}

static ir_ref lower_on_values(const struct size_lowering *lowering, unsigned op, ir_ref a, ir_ref b)
{
    switch (op) {
    case IR_IABS: return apply_sign(lowering, a, IMM(ISHR, a, 63));
    case IR_IMIN: return SELECT(BINARY(ILT, a, b), a, b);
    case IR_IMAX: return SELECT(BINARY(ILT, a, b), b, a);
    case IR_UMIN: return SELECT(BINARY(ULT, a, b), a, b);
    case IR_UMAX: return SELECT(BINARY(ULT, a, b), b, a);
    case IR_IGE: return UNARY(INOT, BINARY(ILT, a, b));
    case IR_UGE: return UNARY(INOT, BINARY(ULT, a, b));
    case IR_IMUL_HIGH: return signed_multiply_high(lowering, a, b);
    case IR_UDIV: return divide(lowering, a, b);
    case IR_IDIV: return signed_divide(lowering, a, b);
    case IR_UMOD: return subtract(lowering, a, BINARY(IMUL, b, BINARY(UDIV, a, b)));
    case IR_IREM: return subtract(lowering, a, BINARY(IMUL, b, BINARY(IDIV, a, b)));
    default: return IR_NONE;
    }
}

static ir_ref lower_on_halves(const struct size_lowering *lowering, unsigned op, ir_ref a, ir_ref b)
{
    struct halves x = sized_split(lowering, a), y = {0};
    if (ir_op_is(op, IR_SHIFT))
        return shift(lowering, op, x, b);
    if (b)
        y = sized_split(lowering, b);
    if (ir_op_is(op, IR_LOGIC) || op == IR_IEQ || op == IR_INE) {
        ir_ref low = sized_binary(lowering, op, x.low, y.low);
        ir_ref high = sized_binary(lowering, op, x.high, y.high);
        return sized_binary(lowering,
                            op == IR_IEQ   ? IR_IAND
                            : op == IR_INE ? IR_IOR
                                           : IR_PACK_64,
                            low, high);
    }
    switch (op) {
    case IR_IADD: return add(lowering, x, y);
    case IR_INEG: return negate(lowering, x);
    case IR_IMUL: return multiply(lowering, x, y);
    case IR_UMUL_HIGH: return multiply_high(lowering, x, y);
    case IR_ILT:
    case IR_ULT: return less(lowering, op == IR_ILT, x, y);
    default: return IR_NONE;
    }
}

ir_ref lower_int64(const struct size_lowering *lowering, unsigned op, ir_ref a, ir_ref b, ir_ref c)
{
    if (op == IR_IMUL_2X32_64 || op == IR_UMUL_2X32_64) {
        ir_ref low = BINARY(IMUL, a, b);
        return sized_join(lowering, low,
                          op == IR_IMUL_2X32_64 ? BINARY(IMUL_HIGH, a, b)
                                                : BINARY(UMUL_HIGH, a, b));
    }
    if (ir_ops[op].result_bits || ir_bit_size_of(lowering->builder->shader, c ? c : a) != IR_64_BIT)
        return IR_NONE;
    if (op == IR_BCSEL) {
        struct halves yes = sized_split(lowering, b), no = sized_split(lowering, c);
        ir_ref low = SELECT(a, yes.low, no.low);
        return sized_join(lowering, low, SELECT(a, yes.high, no.high));
    }
    return lower_on_values(lowering, op, a, b) ?: lower_on_halves(lowering, op, a, b);
}
