/* Value range analysis: interval arithmetic and known-zero bits over the IR's opcodes.
 *
 * Invariant: whatever the shader's inputs, a value lies within its range, read as a float, as a
 * signed integer and as bits alike. So `anything` is always a right answer, and is the answer for
 * an opcode that has no case here and no definition. Rounding is monotonic, so the bounds of a
 * float come from evaluating the opcode itself at the ends of its sources' ranges.
 *
 * For `ishl(f2i32(fmul(fsat(x), 7.0)), 4)`: fsat gives a number in [0, 1] whatever x is, the
 * product lies in [0, 7], the conversion is an integer from 0 to 7, and the shift one from 0 to 112
 * with no bits set outside 0x70. A rule can then decide that it is less than 128. */
#include "rules/range.h"

#include "rules/folding.h"

/* Holds any sum or product of two bounds. */
typedef __int128 wide;

struct range range_of_anything(enum ir_bit_size size)
{
    int64_t most = (int64_t)(ir_sign_bit(size) - 1);
    return (struct range){-INFINITY, INFINITY, -most - 1, most, ir_all_ones(size), .size = size};
}

struct range range_of_constant(enum ir_bit_size size, uint64_t bits)
{
    double value = fold_value(size, bits);
    bool number = !isnan(value);
    bool integral = !(fabs(value) < 0x1p52) || value == (double)(int64_t)value;
    int64_t whole = ir_sign_extend(size, bits);
    return (struct range){number ? value : -INFINITY,
                          number ? value : INFINITY,
                          whole,
                          whole,
                          bits,
                          number,
                          integral,
                          size};
}

static double rounded(enum ir_bit_size size, double value)
{
    return fold_value(size,
                      size == IR_32_BIT ? ir_as_bits((float)value) : ir_float_bits(size, value));
}

/* The bounds are rounded as a result of that size is. */
static struct range floats(enum ir_bit_size size, double low, double high, bool number,
                           bool integral)
{
    struct range range = range_of_anything(size);
    range.low = isnan(low) ? -INFINITY : rounded(size, low);
    range.high = isnan(high) ? INFINITY : rounded(size, high);
    range.number = number;
    range.integral = integral;
    return range;
}

static uint64_t bits_up_to(uint64_t most)
{
    return most ? UINT64_MAX >> __builtin_clzll(most) : 0;
}

/* Bounds that leave the size have wrapped, and say nothing. */
static struct range integers(enum ir_bit_size size, wide least, wide most, uint64_t possible)
{
    struct range range = range_of_anything(size);
    if (least >= range.least && most <= range.most) {
        range.least = (int64_t)least;
        range.most = (int64_t)most;
    }
    range.possible &= range.least >= 0 ? possible & bits_up_to(range.most) : possible;
    if (!(range.possible & ir_sign_bit(size))) {
        range.least = MAX(range.least, 0);
        range.most = MIN(range.most, (int64_t)range.possible);
    }
    return range;
}

static struct range between(enum ir_bit_size size, wide least, wide most)
{
    return integers(size, least, most, UINT64_MAX);
}

static struct range within_mask(enum ir_bit_size size, uint64_t possible)
{
    return integers(size, -(wide)ir_sign_bit(size), ir_sign_bit(size) - 1, possible);
}

struct range range_of_integers(int32_t least, int32_t most)
{
    return between(IR_32_BIT, least, most);
}

static struct range truth(bool always, bool never)
{
    return between(IR_32_BIT, never ? 0 : -1, always && !never ? -1 : 0);
}

struct range range_of_either(const struct range *a, const struct range *b)
{
    return (struct range){MIN(a->low, b->low),        MAX(a->high, b->high),
                          MIN(a->least, b->least),    MAX(a->most, b->most),
                          a->possible | b->possible,  a->number && b->number,
                          a->integral && b->integral, a->size};
}

static uint64_t apply_to_bound(unsigned op, const struct range *a, double bound)
{
    return ir_evaluate_sized(op, a->size, 0, ir_float_bits(a->size, bound), 0, 0);
}

static double apply(unsigned op, const struct range *a, double bound)
{
    return ir_float_value(ir_result_size(op, a->size), apply_to_bound(op, a, bound));
}

static bool is_finite(const struct range *a)
{
    return a->number && a->low > -INFINITY && a->high < INFINITY;
}

static struct range sum(const struct range *a, const struct range *b)
{
    return floats(a->size, a->low + b->low, a->high + b->high,
                  a->number && b->number && (is_finite(a) || is_finite(b)),
                  a->integral && b->integral);
}

/* Zero times an infinity is a NaN, which the bounds do not cover. */
static double times(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static struct range product(const struct range *a, const struct range *b)
{
    double corners[] = {times(a->low, b->low), times(a->low, b->high), times(a->high, b->low),
                        times(a->high, b->high)};
    double low = MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3]));
    double high = MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3]));
    return floats(a->size, a == b ? MAX(low, 0) : low, high,
                  a == b ? a->number : is_finite(a) && is_finite(b), a->integral && b->integral);
}

/* Widens bounds by the error of a function that is not rounded correctly, here or on the GPU. That
 * error never changes a sign. */
static struct range widened(enum ir_bit_size size, double low, double high, bool number)
{
    double slack = size == IR_16_BIT ? 0x1p-8 : 0x1p-16;
    return floats(size, low * (low > 0 ? 1 - slack : 1 + slack),
                  high * (high > 0 ? 1 + slack : 1 - slack), number, false);
}

/* For a result that is rounded fewer times than its parts: only its sign is certain. */
static struct range sign_only(enum ir_bit_size size, bool not_negative, bool integral)
{
    return floats(size, not_negative ? 0 : -INFINITY, INFINITY, false, integral);
}

/* A NaN loses against a number, so where one source may be a NaN the other comes through whole. */
static struct range extreme(const struct range *a, const struct range *b, bool greatest)
{
    struct range range = floats(a->size, MIN(a->low, b->low), MAX(a->high, b->high),
                                a->number || b->number, a->integral && b->integral);
    for (const struct range *source = a; source; source = source == b ? NULL : b) {
        if (source->number && greatest)
            range.low = MAX(range.low, source->low);
        else if (source->number)
            range.high = MIN(range.high, source->high);
    }
    return range;
}

static struct range reciprocal(const struct range *a)
{
    /* A zero at the end of a range may have either sign. */
    if (a->low > 0 || a->high < 0)
        return widened(a->size, 1 / a->high, 1 / a->low, a->number);
    return floats(a->size, -INFINITY, INFINITY, a->number, false);
}

static struct range float_function(unsigned op, const struct range *a)
{
    double from_zero = MAX(a->low, 0), to_zero = MAX(a->high, 0);
    bool defined = a->number && a->low >= 0;
    switch (op) {
    case IR_FRCP: return reciprocal(a);
    case IR_FSQRT: return widened(a->size, sqrt(from_zero), sqrt(to_zero), defined);
    case IR_FRSQ: /* That of -0 is minus infinity. */
        return a->low > 0 ? widened(a->size, 1 / sqrt(a->high), 1 / sqrt(a->low), a->number)
                          : floats(a->size, -INFINITY, INFINITY, defined, false);
    case IR_FEXP2: {
        struct range range = widened(a->size, exp2(a->low), exp2(a->high), a->number);
        range.high = a->high <= 0 ? 1 : range.high;
        return range;
    }
    case IR_FLOG2:
        return floats(a->size, a->low >= 1 ? 0 : -INFINITY, a->high <= 1 ? 0 : INFINITY, defined,
                      false);
    case IR_FSIN:
    case IR_FCOS: return floats(a->size, -1, 1, is_finite(a), false);
    default: return range_of_anything(a->size);
    }
}

static struct range converted_to_float(unsigned op, const struct range *a)
{
    enum ir_bit_size size = ir_result_size(op, a->size);
    if (ir_source_type(op, 0) == IR_FLOAT)
        return floats(size, apply(op, a, a->low), apply(op, a, a->high), a->number, a->integral);
    bool is_signed = ir_source_type(op, 0) == IR_INT;
    uint64_t ends[] = {is_signed ? (uint64_t)a->least : range_unsigned_least(a),
                       is_signed ? (uint64_t)a->most : range_unsigned_most(a)};
    for (unsigned end = 0; end < 2; end++)
        ends[end] = ir_evaluate_sized(op, a->size, 0, ends[end] & ir_all_ones(a->size), 0, 0);
    return floats(size, fold_value(size, ends[0]), fold_value(size, ends[1]), true, true);
}

static struct range float_operation(unsigned op, const struct range *a, const struct range *b,
                                    const struct range *c)
{
    switch (op) {
    case IR_FADD: return sum(a, b);
    case IR_FMUL: return product(a, b);
    case IR_FFMA:
        return sign_only(a->size, (a == b || (a->low >= 0 && b->low >= 0)) && c->low >= 0,
                         a->integral && b->integral && c->integral);
    case IR_FLRP:
        return sign_only(a->size, a->low >= 0 && b->low >= 0 && c->low >= 0 && c->high <= 1, false);
    case IR_FNEG: return floats(a->size, -a->high, -a->low, a->number, a->integral);
    case IR_FABS:
        return floats(a->size, MAX(0, MAX(a->low, -a->high)), MAX(a->high, -a->low), a->number,
                      a->integral);
    case IR_FSAT:
        return floats(a->size, a->number ? MIN(MAX(a->low, 0), 1) : 0, MIN(MAX(a->high, 0), 1),
                      true, a->integral);
    case IR_FSIGN: return floats(a->size, a->number && a->low >= 0 ? 0 : -1, 1, true, true);
    case IR_FMIN:
    case IR_FMAX: return extreme(a, b, op == IR_FMAX);
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN:
        return floats(a->size, apply(op, a, a->low), apply(op, a, a->high), a->number, true);
    case IR_FFRACT: return floats(a->size, 0, 1, is_finite(a), false);
    case IR_FPOW:
        return floats(a->size, 0, a->high <= 1 && b->low >= 0 ? 1 : INFINITY,
                      a->number && a->low >= 0 && b->number, false);
    case IR_B2F: {
        struct range zero = range_of_constant(IR_32_BIT, 0),
                     one = range_of_constant(IR_32_BIT, IR_FLOAT_ONE);
        return range_of_either(&zero, &one);
    }
    default: return ir_ops[op].result_bits ? converted_to_float(op, a) : float_function(op, a);
    }
}

static struct range comparison(unsigned op, const struct range *a, const struct range *b)
{
    bool numbers = ir_op_compares_floats(op) && a->number && b->number;
    switch (op) {
    case IR_FLT: return truth(numbers && a->high < b->low, a->low >= b->high);
    case IR_FGE: return truth(numbers && a->low >= b->high, a->high < b->low);
    case IR_FEQ:
    case IR_FNEU: {
        bool equal = numbers && a->low == b->high && a->high == b->low;
        bool apart = a->high < b->low || b->high < a->low;
        return op == IR_FEQ ? truth(equal, apart) : truth(apart, equal);
    }
    case IR_ILT: return truth(a->most < b->least, a->least >= b->most);
    case IR_IGE: return truth(a->least >= b->most, a->most < b->least);
    case IR_IEQ:
    case IR_INE: {
        bool equal = a->least == b->most && a->most == b->least;
        bool apart = a->most < b->least || b->most < a->least ||
                     (b->least == b->most && b->possible & (uint64_t)b->least & ~a->possible);
        return op == IR_IEQ ? truth(equal, apart) : truth(apart, equal);
    }
    case IR_ULT:
    case IR_UGE: {
        bool below = range_unsigned_most(a) < range_unsigned_least(b);
        bool not_below = range_unsigned_least(a) >= range_unsigned_most(b);
        return op == IR_ULT ? truth(below, not_below) : truth(not_below, below);
    }
    default: return truth(false, false);
    }
}

static unsigned trailing_zeros(const struct range *a)
{
    return a->possible ? __builtin_ctzll(a->possible) : 64;
}

static uint64_t bits_from(unsigned lowest)
{
    return lowest < 64 ? UINT64_MAX << lowest : 0;
}

static struct range integer_product(const struct range *a, const struct range *b)
{
    wide corners[] = {(wide)a->least * b->least, (wide)a->least * b->most, (wide)a->most * b->least,
                      (wide)a->most * b->most};
    return integers(a->size, MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3])),
                    MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3])),
                    bits_from(trailing_zeros(a) + trailing_zeros(b)));
}

static struct range shifted(unsigned op, const struct range *a, const struct range *count)
{
    if (count->least != count->most) {
        bool small = count->least >= 0 && count->most < ir_bits(a->size);
        if (op == IR_ISHL && small && a->least >= 0)
            return integers(a->size, a->least, (wide)a->most << count->most,
                            bits_from(trailing_zeros(a) + count->least));
        if (op == IR_ISHL)
            return within_mask(a->size, bits_from(trailing_zeros(a)));
        return op == IR_ISHR ? between(a->size, MIN(a->least, 0), MAX(a->most, 0))
                             : within_mask(a->size, bits_up_to(a->possible));
    }
    unsigned by = count->least & (ir_bits(a->size) - 1);
    if (op == IR_ISHL)
        return integers(a->size, a->least * ((wide)1 << by), a->most * ((wide)1 << by),
                        a->possible << by);
    if (op == IR_ISHR)
        return integers(a->size, a->least >> by, a->most >> by,
                        ir_sign_extend(a->size, a->possible) >> by);
    return integers(a->size, range_unsigned_least(a) >> by, range_unsigned_most(a) >> by,
                    a->possible >> by);
}

static struct range resized(const struct range *a, enum ir_bit_size size, bool is_signed)
{
    if (is_signed || ir_bits(size) < ir_bits(a->size))
        return integers(size, a->least, a->most, ir_sign_extend(a->size, a->possible));
    return integers(size, range_unsigned_least(a), range_unsigned_most(a), a->possible);
}

static struct range bitwise(unsigned op, const struct range *a, const struct range *b)
{
    if (range_is_boolean(a) && range_is_boolean(b)) {
        if (op == IR_IAND)
            return between(a->size, a->least & b->least, a->most & b->most);
        return op == IR_IOR ? between(a->size, a->least | b->least, a->most | b->most)
                            : between(a->size, -1, 0);
    }
    return within_mask(a->size,
                       op == IR_IAND ? a->possible & b->possible : a->possible | b->possible);
}

static struct range converted_to_integer(unsigned op, const struct range *a)
{
    enum ir_bit_size size = ir_result_size(op, a->size);
    uint64_t low = apply_to_bound(op, a, a->low), high = apply_to_bound(op, a, a->high);
    bool is_signed = ir_ops[op].result == IR_INT;
    wide least = is_signed ? (wide)ir_sign_extend(size, low) : low;
    wide most = is_signed ? (wide)ir_sign_extend(size, high) : high;
    return a->number ? between(size, least, most) : between(size, MIN(least, 0), MAX(most, 0));
}

/* Of an opcode that names the size of its result. */
static struct range integer_conversion(unsigned op, const struct range *a, const struct range *b)
{
    enum ir_bit_size size = ir_result_size(op, a->size);
    bool is_signed = ir_ops[op].result == IR_INT;
    if (ir_source_type(op, 0) == IR_FLOAT)
        return converted_to_integer(op, a);
    if (op == IR_PACK_32 || op == IR_PACK_64)
        return within_mask(size, a->possible | b->possible << ir_bits(a->size));
    if (op == IR_UNPACK_64_Y)
        return integers(size, a->least >> 32, a->most >> 32, a->possible >> 32);
    struct range first = resized(a, size, is_signed);
    if (!ir_op_is(op, IR_PRODUCT))
        return first;
    struct range second = resized(b, size, is_signed);
    return integer_product(&first, &second);
}

static struct range integer_operation(unsigned op, const struct range *a, const struct range *b,
                                      const struct range *c)
{
    switch (op) {
    case IR_IADD:
        return integers(a->size, (wide)a->least + b->least, (wide)a->most + b->most,
                        bits_from(MIN(trailing_zeros(a), trailing_zeros(b))));
    case IR_IMUL: return integer_product(a, b);
    case IR_UMUL_HIGH:
        return between(a->size, 0,
                       (wide)((unsigned __int128)range_unsigned_most(a) * range_unsigned_most(b) >>
                              ir_bits(a->size)));
    case IR_INEG:
        return integers(a->size, -(wide)a->most, -(wide)a->least, bits_from(trailing_zeros(a)));
    case IR_IABS: return between(a->size, 0, MAX(a->most, -(wide)a->least));
    case IR_IMIN: return between(a->size, MIN(a->least, b->least), MIN(a->most, b->most));
    case IR_IMAX: return between(a->size, MAX(a->least, b->least), MAX(a->most, b->most));
    case IR_UMIN: return between(a->size, 0, MIN(range_unsigned_most(a), range_unsigned_most(b)));
    case IR_UMAX: return between(a->size, 0, MAX(range_unsigned_most(a), range_unsigned_most(b)));
    case IR_UDIV:
        return range_unsigned_least(b)
                   ? between(a->size, 0, range_unsigned_most(a) / range_unsigned_least(b))
                   : range_of_anything(a->size);
    case IR_UMOD:
        return range_unsigned_least(b) ? between(a->size, 0, range_unsigned_most(b) - 1)
                                       : range_of_anything(a->size);
    case IR_IDIV:
        return b->least > 0
                   ? between(a->size, MIN(a->least / b->least, 0), MAX(a->most / b->least, 0))
                   : range_of_anything(a->size);
    case IR_IREM:
        return b->least > 0 ? between(a->size, a->least < 0 ? 1 - b->most : 0, b->most - 1)
                            : range_of_anything(a->size);
    case IR_IAND:
    case IR_IOR:
    case IR_IXOR: return bitwise(op, a, b);
    case IR_INOT: return between(a->size, ~a->most, ~a->least);
    case IR_ISHL:
    case IR_ISHR:
    case IR_USHR: return shifted(op, a, b);
    case IR_BIT_COUNT: return between(a->size, 0, 32);
    case IR_UFIND_MSB:
    case IR_IFIND_MSB:
    case IR_FIND_LSB: return between(a->size, -1, 31);
    case IR_UBFE:
        return c->least == c->most ? within_mask(a->size, ~bits_from(c->least & 31))
                                   : range_of_anything(a->size);
    case IR_BFI: return within_mask(a->size, a->possible | c->possible);
    case IR_EXTRACT_U8: return between(a->size, 0, UINT8_MAX);
    case IR_EXTRACT_I8: return between(a->size, INT8_MIN, INT8_MAX);
    case IR_EXTRACT_U16: return between(a->size, 0, UINT16_MAX);
    case IR_EXTRACT_I16: return between(a->size, INT16_MIN, INT16_MAX);
    case IR_B2I: return between(a->size, 0, 1);
    default:
        return ir_ops[op].result_bits ? integer_conversion(op, a, b) : range_of_anything(a->size);
    }
}

/* Returns one of `sources`, or `storage`. A source stays the same pointer, so that `x * x` within a
 * definition is seen to be a square. */
static const struct range *range_of_term(const struct ir_term *term,
                                         const struct range *const sources[3],
                                         struct range *storage)
{
    if (term->op == IR_NOP)
        return sources[term->value];
    struct range ranges[3];
    const struct range *operands[3] = {sources[0], sources[0], sources[0]};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        operands[which] = range_of_term(term->operands[which], sources, &ranges[which]);
    *storage = term->op == IR_CONST ? range_of_constant(IR_32_BIT, term->value)
                                    : range_of_operation(term->op, operands);
    return storage;
}

struct range range_of_operation(unsigned op, const struct range *const sources[3])
{
    if (ir_ops[op].definition)
        return *range_of_term(ir_ops[op].definition, sources, &(struct range){0});
    const struct range *a = sources[0], *b = sources[1], *c = sources[2];
    switch (ir_ops[op].result) {
    case IR_FLOAT: return float_operation(op, a, b, c);
    case IR_BOOL: return comparison(op, a, b);
    case IR_ANY: return range_of_either(b, c);
    default: return integer_operation(op, a, b, c);
    }
}
