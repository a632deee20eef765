/* Divides by a constant with a multiplication by its scaled reciprocal, rounded up. The shift is
 * the least for which the error of that rounding cannot reach the quotient. */
#include "passes/rebuild.h"

struct reciprocal {
    uint64_t multiplier; /* Up to 33 bits. */
    unsigned shift;      /* After taking the product's high word. */
};

/* For dividends of at most 2 ** `bits` in magnitude, and a divisor that is no power of two. */
static struct reciprocal find_reciprocal(uint32_t divisor, unsigned bits)
{
    for (unsigned shift = 0;; shift++) {
        uint64_t below_power = UINT64_MAX >> (32 - shift);
        uint64_t error = divisor - 1 - below_power % divisor;
        if (error <= (uint64_t)1 << (32 + shift - bits))
            return (struct reciprocal){below_power / divisor + 1, shift};
    }
}

static ir_ref with_constant(struct ir_builder *builder, unsigned op, ir_ref value, uint32_t bits)
{
    bool idle = (op == IR_USHR || op == IR_ISHR) && !bits;
    return idle ? value : ir_binary(builder, op, value, ir_const(builder, bits));
}

static ir_ref subtract(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_IADD, a, ir_unary(builder, IR_INEG, b));
}

static ir_ref unsigned_quotient(struct ir_builder *builder, ir_ref value, uint32_t divisor)
{
    unsigned twos = (unsigned)__builtin_ctz(divisor);
    if (divisor >> twos == 1)
        return with_constant(builder, IR_USHR, value, twos);
    struct reciprocal reciprocal = find_reciprocal(divisor, 32);
    if (reciprocal.multiplier > UINT32_MAX && twos) {
        value = with_constant(builder, IR_USHR, value, twos);
        reciprocal = find_reciprocal(divisor >> twos, 32 - twos);
    }
    ir_ref high = with_constant(builder, IR_UMUL_HIGH, value, (uint32_t)reciprocal.multiplier);
    if (reciprocal.multiplier <= UINT32_MAX)
        return with_constant(builder, IR_USHR, high, reciprocal.shift);
    /* The multiplier's top bit adds the value once more; halving first keeps the sum in range. */
    ir_ref half = with_constant(builder, IR_USHR, subtract(builder, value, high), 1);
    return with_constant(builder, IR_USHR, ir_binary(builder, IR_IADD, half, high),
                         reciprocal.shift - 1);
}

static ir_ref signed_quotient(struct ir_builder *builder, ir_ref value, uint32_t magnitude)
{
    unsigned twos = (unsigned)__builtin_ctz(magnitude);
    if (magnitude == 1)
        return value;
    if (magnitude >> twos == 1) {
        ir_ref sign = twos == 1 ? value : with_constant(builder, IR_ISHR, value, 31);
        ir_ref bias = with_constant(builder, IR_USHR, sign, 32 - twos);
        return with_constant(builder, IR_ISHR, ir_binary(builder, IR_IADD, value, bias), twos);
    }
    struct reciprocal reciprocal = find_reciprocal(magnitude, 31);
    ir_ref high = with_constant(builder, IR_IMUL_HIGH, value, (uint32_t)reciprocal.multiplier);
    if (reciprocal.multiplier > INT32_MAX)
        high = ir_binary(builder, IR_IADD, high, value);
    ir_ref rounded_down = with_constant(builder, IR_ISHR, high, reciprocal.shift);
    return ir_binary(builder, IR_IADD, rounded_down, with_constant(builder, IR_USHR, value, 31));
}

static bool divides_by_constant(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return ir_op_is(inst->op, IR_DIVISION) && !inst->bit_size &&
           ir_is_const(shader, inst->src[1]) &&
           shader->insts[inst->src[1]].index;
}

static ir_ref divide(struct ir_builder *builder, unsigned op, ir_ref value, uint32_t divisor)
{
    bool is_signed = op == IR_IDIV || op == IR_IREM, negative = is_signed && divisor > INT32_MAX;
    divisor = negative ? -divisor : divisor;
    if (op == IR_UMOD && !(divisor & (divisor - 1)))
        return with_constant(builder, IR_IAND, value, divisor - 1);
    ir_ref quotient = (is_signed ? signed_quotient : unsigned_quotient)(builder, value, divisor);
    if (op == IR_IREM || op == IR_UMOD)
        return subtract(builder, value, with_constant(builder, IR_IMUL, quotient, divisor));
    return negative ? ir_unary(builder, IR_INEG, quotient) : quotient;
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct ir_inst *inst = &rebuild->old.insts[at];
    if (!divides_by_constant(&rebuild->old, inst))
        return IR_NONE;
    rebuild_define(rebuild, at,
                   divide(&rebuild->builder, inst->op, rebuilt(rebuild, inst->src[0]),
                          rebuild->old.insts[inst->src[1]].index));
    return at + 1;
}

bool opt_divide(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    const bool *has = analysis->has;
    if (!has[IR_IDIV] && !has[IR_IREM] && !has[IR_UDIV] && !has[IR_UMOD])
        return false;
    for (ir_ref at = 1; at < pass->shader->count; at++) {
        if (analysis->uses[at] && divides_by_constant(pass->shader, &pass->shader->insts[at])) {
            rebuild_shader(pass, visit, NULL);
            return true;
        }
    }
    return false;
}
