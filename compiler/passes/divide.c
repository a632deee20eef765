/* Makes integer divisions cheaper. A constant divisor becomes a multiplication by its scaled
 * reciprocal, rounded up; the shift is the least for which the error of that rounding cannot reach
 * the quotient. A remainder is taken from a quotient that is computed anyway. Each is done at the
 * size that its operands' ranges need. */
#include "ir/formulas.h"
#include "passes/rebuild.h"

typedef unsigned __int128 wide;

struct reciprocal {
    wide multiplier; /* Up to one bit more than the size. */
    unsigned shift;  /* Of the whole product. */
};

/* For dividends of at most 2 ** `bits` in magnitude, and a divisor that is no power of two. */
static struct reciprocal find_reciprocal(uint64_t divisor, unsigned bits, unsigned least_shift)
{
    for (unsigned shift = least_shift;; shift++) {
        wide below_power = ~(wide)0 >> (128 - shift);
        if (divisor - 1 - below_power % divisor <= (wide)1 << (shift - bits))
            return (struct reciprocal){below_power / divisor + 1, shift};
    }
}

static unsigned bits_of(struct ir_builder *builder, ir_ref value)
{
    return ir_bits(ir_bit_size_of(builder->shader, value));
}

static ir_ref shifted(struct ir_builder *builder, unsigned op, ir_ref value, unsigned count)
{
    return count ? ir_binary_imm(builder, op, value, count) : value;
}

static ir_ref subtract(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    return ir_binary(builder, IR_IADD, a, ir_unary(builder, IR_INEG, b));
}

/* `value` is at most `most`. */
static ir_ref unsigned_quotient(struct ir_builder *builder, ir_ref value, uint64_t most,
                                uint64_t divisor)
{
    unsigned twos = (unsigned)__builtin_ctzll(divisor), width = bits_of(builder, value);
    if (divisor >> twos == 1)
        return shifted(builder, IR_USHR, value, twos);
    if (most < divisor)
        return ir_sized_const(builder, ir_bit_size_with(width), 0);
    unsigned bits = 64 - (unsigned)__builtin_clzll(most);
    struct reciprocal reciprocal = find_reciprocal(divisor, bits, bits);
    if (bits <= width / 2 && !(reciprocal.multiplier * most >> width)) {
        ir_ref product = ir_binary_imm(builder, IR_IMUL, value, (uint64_t)reciprocal.multiplier);
        return shifted(builder, IR_USHR, product, reciprocal.shift);
    }
    reciprocal = find_reciprocal(divisor, bits, width);
    if (reciprocal.multiplier >> width && twos) {
        value = shifted(builder, IR_USHR, value, twos);
        reciprocal = find_reciprocal(divisor >> twos, bits - twos, width);
    }
    ir_ref high = ir_binary_imm(builder, IR_UMUL_HIGH, value, (uint64_t)reciprocal.multiplier);
    if (!(reciprocal.multiplier >> width))
        return shifted(builder, IR_USHR, high, reciprocal.shift - width);
    /* The multiplier's top bit adds the value once more; halving first keeps the sum in range. */
    ir_ref half = shifted(builder, IR_USHR, subtract(builder, value, high), 1);
    return shifted(builder, IR_USHR, ir_binary(builder, IR_IADD, half, high),
                   reciprocal.shift - width - 1);
}

static ir_ref signed_quotient(struct ir_builder *builder, ir_ref value, uint64_t magnitude)
{
    unsigned twos = (unsigned)__builtin_ctzll(magnitude), width = bits_of(builder, value);
    if (magnitude == 1)
        return value;
    if (magnitude >> twos == 1) {
        ir_ref sign = twos == 1 ? value : shifted(builder, IR_ISHR, value, width - 1);
        ir_ref bias = shifted(builder, IR_USHR, sign, width - twos);
        return shifted(builder, IR_ISHR, ir_binary(builder, IR_IADD, value, bias), twos);
    }
    struct reciprocal reciprocal = find_reciprocal(magnitude, width - 1, width);
    ir_ref high = ir_binary_imm(builder, IR_IMUL_HIGH, value, (uint64_t)reciprocal.multiplier);
    if (reciprocal.multiplier >> (width - 1))
        high = ir_binary(builder, IR_IADD, high, value);
    ir_ref rounded_down = shifted(builder, IR_ISHR, high, reciprocal.shift - width);
    return ir_binary(builder, IR_IADD, rounded_down, shifted(builder, IR_USHR, value, width - 1));
}

static bool is_signed(unsigned op)
{
    return op == IR_IDIV || op == IR_IREM;
}

static bool is_remainder(unsigned op)
{
    return op == IR_IREM || op == IR_UMOD;
}

static ir_ref divide_by_constant(struct ir_builder *builder, unsigned op, ir_ref value,
                                 uint64_t divisor)
{
    struct range range = rule_matcher_range(builder, value);
    bool negative = is_signed(op) && divisor & ir_sign_bit(range.size);
    bool has_sign = is_signed(op) && range.least < 0;
    divisor = negative ? -divisor & ir_all_ones(range.size) : divisor;
    if (is_remainder(op) && !has_sign && !(divisor & (divisor - 1)))
        return ir_binary_imm(builder, IR_IAND, value, divisor - 1);
    ir_ref quotient = has_sign
                          ? signed_quotient(builder, value, divisor)
                          : unsigned_quotient(builder, value, range_unsigned_most(&range), divisor);
    if (is_remainder(op))
        return subtract(builder, value, ir_binary_imm(builder, IR_IMUL, quotient, divisor));
    return negative ? ir_unary(builder, IR_INEG, quotient) : quotient;
}

/* The least 32-bit integer is left out, since its quotient by -1 needs another bit. */
static bool fits_word(struct ir_builder *builder, unsigned op, ir_ref value)
{
    struct range range = rule_matcher_range(builder, value);
    return is_signed(op) ? range.least > INT32_MIN && range.most <= INT32_MAX
                         : range_unsigned_most(&range) <= UINT32_MAX;
}

static bool has_constant_divisor(const struct ir_shader *shader, ir_ref divisor)
{
    return ir_is_const(shader, divisor) && !ir_is_bits(shader, divisor, 0);
}

/* The result of a division by zero, which no language defines, may change. */
static ir_ref divide(struct ir_builder *builder, unsigned op, ir_ref a, ir_ref b, bool has_quotient)
{
    enum ir_bit_size size = ir_bit_size_of(builder->shader, a);
    if (size != IR_32_BIT && fits_word(builder, op, a) && fits_word(builder, op, b)) {
        a = ir_resize(builder, a, IR_32_BIT, is_signed(op));
        b = ir_resize(builder, b, IR_32_BIT, is_signed(op));
        return ir_resize(builder, divide(builder, op, a, b, has_quotient), size, is_signed(op));
    }
    if (has_constant_divisor(builder->shader, b))
        return divide_by_constant(builder, op, a, ir_constant(&builder->shader->insts[b]));
    if (!has_quotient)
        return ir_binary(builder, op, a, b);
    ir_ref quotient = ir_binary(builder, is_signed(op) ? IR_IDIV : IR_UDIV, a, b);
    return subtract(builder, a, ir_binary(builder, IR_IMUL, quotient, b));
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const bool *has_quotient = rebuild->state;
    unsigned op = rebuild->old.insts[at].op;
    if (!ir_op_is(op, IR_DIVISION))
        return IR_NONE;
    ir_ref a = rebuilt_source(rebuild, at, 0), b = rebuilt_source(rebuild, at, 1);
    rebuild_define(rebuild, at, divide(&rebuild->builder, op, a, b, has_quotient[at]));
    return at + 1;
}

/* How many earlier divisions of the same dividend one division is compared with. */
enum { MOST_COMPARED = 8 };

/* Marks the remainder, if `at` and an earlier division in scope are a remainder and its quotient.
 */
static bool find_partner(const struct pass *pass, const ir_ref *earlier, ir_ref at,
                         bool *has_quotient)
{
    const struct ir_inst *insts = pass->shader->insts;
    unsigned op = insts[at].op, compared = 0;
    for (ir_ref other = earlier[at]; other && compared++ < MOST_COMPARED; other = earlier[other]) {
        if (insts[other].src[1] == insts[at].src[1] && insts[other].op != op &&
            is_signed(insts[other].op) == is_signed(op) &&
            at < scope_end(pass->shader, &pass->analysis, pass->analysis.scope[other]))
            return has_quotient[is_remainder(op) ? at : other] = true;
    }
    return false;
}

bool opt_divide(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    const struct ir_shader *shader = pass->shader;
    const bool *has = analysis->has;
    if (!has[IR_IDIV] && !has[IR_IREM] && !has[IR_UDIV] && !has[IR_UMOD])
        return false;
    bool *has_quotient = NEW_ARRAY(pass->arena, bool, shader->count), any = false;
    ir_ref *latest = NEW_ARRAY(pass->arena, ir_ref, shader->count); /* By dividend. */
    ir_ref *earlier = NEW_UNSET(pass->arena, ir_ref, shader->count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!analysis->uses[at] || !ir_op_is(inst->op, IR_DIVISION))
            continue;
        earlier[at] = latest[inst->src[0]];
        latest[inst->src[0]] = at;
        any |= has_constant_divisor(shader, inst->src[1]) ||
               find_partner(pass, earlier, at, has_quotient) || inst->bit_size != IR_32_BIT;
    }
    if (any)
        rebuild_shader(pass, visit, has_quotient);
    return any;
}
