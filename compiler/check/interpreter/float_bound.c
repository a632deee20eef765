/* Running error analysis: works out each float operation's bound from those of its sources.
 *
 * The invariant: if each source of a correct compilation lies within its bound, so does the result,
 * however the compiler has fused, reassociated or distributed the operations. So an operation
 * carries its sources' radii through by its slope, and adds ERROR_BOUND_ROUNDING times the size of
 * its terms. The size of a sum's result would not do, since it depends on the order of summing.
 *
 * For (x * y + 1000) - 1000, with the inputs x = 0.1 and y = 0.3:
 *
 *     x * y       0.03    +- 1.4e-8    2^-21 * 0.03
 *     + 1000      1000.03 +- 4.8e-4    adds 2^-21 * (0.03 + 1000)
 *     - 1000      0.03    +- 1.4e-3    adds 2^-21 * (1000.03 + 1000)
 *
 * Code that cancels the constants passes, and code that gives 0 does not. With x = 0.75 and y = 2,
 * every term's lowest set bit is above the radius, so no order of operations rounds, and the result
 * must be exactly 1.5. Halves and doubles go the same way, with their own rounding. */
#include "check/interpreter/float_bound.h"

#define LARGEST 0x1p100 /* A radius must fit in a float. */

struct format {
    enum ir_bit_size size;
    double rounding; /* As ERROR_BOUND_ROUNDING. */
    double least;    /* Covers what an underflow loses. */
    double largest;  /* Past this, another order of operations could overflow. */
    double denormal; /* Anything smaller may count as zero. */
};

static inline const struct format *format_of(enum ir_bit_size size, unsigned modes)
{
    static const struct format
        singles = {IR_32_BIT, ERROR_BOUND_ROUNDING, ERROR_BOUND_LEAST_RADIUS, LARGEST, FLT_MIN},
        doubles = {IR_64_BIT, 0x1p-50, ERROR_BOUND_LEAST_RADIUS, LARGEST, DBL_MIN},
        /* Halves have few digits to spare, so they get four roundings and not eight. */
        halves[2][2] = {{{IR_16_BIT, 0x1p-9, 0x1p-22, 0x1p15, 0},
                         {IR_16_BIT, 0x1p-9, 0x1p-13, 0x1p15, 0x1p-14}},
                        {{IR_16_BIT, 0x1p-8, 0x1p-22, 0x1p15, 0},
                         {IR_16_BIT, 0x1p-8, 0x1p-13, 0x1p15, 0x1p-14}}};
    if (size == IR_16_BIT)
        return &halves[(modes & IR_TOWARD_ZERO_16) != 0][(modes & IR_FLUSH_DENORMALS_16) != 0];
    return size == IR_64_BIT ? &doubles : &singles;
}

/* A float as the bounds see it. If `exact`, every legal order of operations gives `value`. */
struct number {
    double value, radius;
    bool exact;
};

static inline struct number number_of(const struct format *format, uint64_t bits, float bound)
{
    double value = format->size == IR_32_BIT ? ir_as_float((uint32_t)bits)
                                             : ir_float_value(format->size, bits);
    bool is_denormal = format->size == IR_32_BIT ? ir_flush((uint32_t)bits) != bits
                                                 : fabs(value) < format->denormal && value != 0;
    if (is_denormal)
        return (struct number){0, fabsf(bound) + format->least, false};
    return (struct number){value, fabsf(bound), bound <= 0};
}

static inline float bound_of(const struct format *format, struct number number)
{
    if (!(fabs(number.value) < format->largest))
        return ERROR_BOUND_OPEN;
    if (!(number.radius < format->largest))
        return ERROR_BOUND_UNKNOWN;
    return number.exact ? -(float)MAX(number.radius, ERROR_BOUND_LEAST_RADIUS)
                        : (float)((number.radius + format->least) *
                                  (format->size == IR_64_BIT ? 1 + FLT_EPSILON : 1));
}

static inline double effective_radius(const struct format *format, struct number number)
{
    return number.exact ? 0 : number.radius + format->least;
}

/* A constant or an input, rather than the result of an operation. */
static inline bool is_plain(struct number number)
{
    return number.exact && number.radius <= 0x1p-80;
}

static inline bool is_plain_zero(struct number number)
{
    return is_plain(number) && number.value == 0;
}

/* The weight of the lowest set bit. A zero left by cancellation has none, so the terms that
 * cancelled are taken to have had 9 significant bits. */
static inline double lowest_bit(const struct format *format, struct number number)
{
    if (number.value == 0)
        return is_plain_zero(number) ? LARGEST : number.radius / format->rounding * 0x1p-9;
    const uint64_t hidden = (uint64_t)1 << 52;
    uint64_t bits;
    double power;
    memcpy(&bits, &number.value, sizeof bits);
    int64_t significand = (int64_t)((bits & (hidden - 1)) | hidden);
    bits &= 0x7ff * hidden;
    memcpy(&power, &bits, sizeof power);
    return power * 0x1p-52 * (double)(significand & -significand);
}

static inline struct number sum(const struct format *format, struct number a, struct number b)
{
    double rounding = format->rounding * (fabs(a.value) + fabs(b.value));
    if (a.exact && b.exact) {
        double radius = MAX(MAX(rounding, format->denormal), MAX(a.radius, b.radius));
        if (lowest_bit(format, a) >= radius && lowest_bit(format, b) >= radius)
            return (struct number){a.value + b.value, radius, true};
    }
    return (struct number){a.value + b.value, a.radius + b.radius + rounding, false};
}

static inline struct number product(const struct format *format, struct number a, struct number b)
{
    double value = a.value * b.value;
    if (is_plain_zero(a) || is_plain_zero(b))
        return (struct number){value, 0, true};
    double carried = fabs(a.value) * b.radius + fabs(b.value) * a.radius + a.radius * b.radius;
    double rounding = format->rounding * fabs(value);
    if (a.exact && b.exact) {
        double radius = MAX(MAX(carried, rounding), format->least);
        if (lowest_bit(format, a) * lowest_bit(format, b) >= radius)
            return (struct number){value, radius, true};
    }
    return (struct number){value, carried + rounding, false};
}

static inline struct number negated(struct number number)
{
    number.value = -number.value;
    return number;
}

static inline struct number constant(double value)
{
    return (struct number){value, 0, true};
}

/* Both `a * (1 - t) + b * t` and `a + t * (b - a)` must lie within the bound, unless `b - a`
 * swallows b: at its far end, `mix(1e9, 1.0, t)` may round, but it may not be 0. */
static struct number lerp(const struct format *format, struct number a, struct number b,
                          struct number t)
{
    struct number weighted = sum(format, product(format, a, sum(format, constant(1), negated(t))),
                                 product(format, b, t));
    struct number stepped = sum(format, a, product(format, t, sum(format, b, negated(a))));
    struct number result = {weighted.value, MAX(weighted.radius, stepped.radius),
                            weighted.exact && stepped.exact};
    if (!result.exact && t.value == 1 && b.value != 0 && is_plain(t) && is_plain(a) && is_plain(b))
        result.radius = MIN(result.radius, 0.75 * fabs(b.value));
    return result;
}

static inline bool surely_ordered(const struct format *format, struct number a, struct number b)
{
    if (a.exact && b.exact)
        return true;
    if (isinf(a.value) || isinf(b.value))
        return true;
    double slack = format->rounding * (fabs(a.value) + fabs(b.value)) + format->least;
    return fabs(a.value - b.value) > a.radius + b.radius + slack;
}

static inline struct number greater(const struct format *format, struct number a, struct number b)
{
    if (a.value != b.value && surely_ordered(format, a, b))
        return a.value > b.value ? a : b;
    return (struct number){MAX(a.value, b.value), MAX(a.radius, b.radius), a.exact && b.exact};
}

static inline struct number lesser(const struct format *format, struct number a, struct number b)
{
    return negated(greater(format, negated(a), negated(b)));
}

/* Whether a monotonic operation gives one result over the whole interval. */
static bool is_constant_over(const struct format *format, unsigned op, struct number a)
{
    if (a.exact)
        return true;
    double radius = effective_radius(format, a) + format->rounding * fabs(a.value);
    uint64_t ends[2];
    for (unsigned end = 0; end < 2; end++) {
        uint64_t bits = ir_float_bits(format->size, a.value + (end ? radius : -radius));
        ends[end] = ir_evaluate_sized(op, format->size, 0, bits, 0, 0);
    }
    uint64_t sign = ir_sign_bit(ir_result_size(op, format->size));
    return ends[0] == ends[1] || (ir_ops[op].result == IR_FLOAT && !((ends[0] | ends[1]) & ~sign));
}

static bool is_power_of_two(double value)
{
    return fabs(frexp(value, &(int){0})) == 0.5;
}

/* x to the power -1, -1/2 or 1/2, whose slope is no steeper than that of the first. */
static float root_bound(const struct format *format, struct number a, double result)
{
    if (a.exact && a.value == 0)
        return bound_of(format, constant(result));
    if (fabs(a.value) <= 2 * a.radius)
        return ERROR_BOUND_UNKNOWN;
    double relative = a.radius / (fabs(a.value) - a.radius) + 2 * format->rounding;
    bool exact = a.exact && is_power_of_two(a.value) && is_power_of_two(result) &&
                 fabs(result) > format->least;
    return bound_of(format, (struct number){result, relative * fabs(result), exact});
}

static struct number logarithm(const struct format *format, struct number a, double result)
{
    if (a.value <= 2 * a.radius)
        return (struct number){NAN, NAN, false};
    double carried = M_LOG2E * a.radius / (a.value - a.radius);
    return (struct number){result, carried + format->rounding * (fabs(result) + 4), false};
}

static float exponential_bound(const struct format *format, struct number a, double result)
{
    double radius = a.radius + format->rounding * (fabs(a.value) + 2);
    if (a.value + radius < -130)
        return format->least;
    /* Up to 1, 2^r - 1 is at most r. */
    return radius < 1 ? bound_of(format, (struct number){result, result * radius, false})
                      : ERROR_BOUND_UNKNOWN;
}

static float power_bound(const struct format *format, struct number a, struct number b,
                         double result)
{
    if (a.exact && a.value == 0 && b.value > effective_radius(format, b))
        return ERROR_BOUND_NUMBER;
    struct number exponent = logarithm(format, a, log2f((float)a.value));
    return isnan(exponent.value) ? ERROR_BOUND_UNKNOWN
                                 : exponential_bound(format, product(format, exponent, b), result);
}

static inline float certain_if(bool certain, float bound)
{
    return certain ? bound : ERROR_BOUND_UNKNOWN;
}

/* Where an interval straddles a step, the result is still a number, within `radius`. */
static inline float step_bound(const struct format *format, bool is_constant, float bound,
                               double radius)
{
    return is_constant ? bound : bound_of(format, (struct number){0, radius, false});
}

/* An operation on floats that are not NaN and whose errors are bounded. */
static inline float operation_bound(const struct format *format, unsigned op, double result,
                                    struct number a, struct number b, struct number c)
{
    switch (op) {
    case IR_FADD: return bound_of(format, sum(format, a, b));
    case IR_FMUL: return bound_of(format, product(format, a, b));
    case IR_FFMA: return bound_of(format, sum(format, product(format, a, b), c));
    case IR_FLRP: return bound_of(format, lerp(format, a, b, c));
    case IR_FNEG:
    case IR_FABS: return isinf(a.value) && a.exact ? ERROR_BOUND_NUMBER : bound_of(format, a);
    case IR_FSAT:
        return bound_of(format, lesser(format, greater(format, a, constant(0)), constant(1)));
    case IR_FMIN: return bound_of(format, lesser(format, a, b));
    case IR_FMAX: return bound_of(format, greater(format, a, b));
    case IR_FSIGN:
        return step_bound(format, is_constant_over(format, op, a), ERROR_BOUND_NUMBER, 2);
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN:
        return step_bound(format, is_constant_over(format, op, a),
                          bound_of(format, constant(result)),
                          a.radius + format->rounding * fabs(a.value) + 1);
    case IR_FFRACT:
        return step_bound(format, is_constant_over(format, IR_FFLOOR, a),
                          bound_of(format, sum(format, a, constant(-floor(a.value)))),
                          a.radius + format->rounding * fabs(a.value) + 1);
    case IR_FRCP:
    case IR_FRSQ:
    case IR_FSQRT: return root_bound(format, a, result);
    case IR_FEXP2: return exponential_bound(format, a, result);
    case IR_FLOG2: return bound_of(format, logarithm(format, a, result));
    case IR_FPOW: return power_bound(format, a, b, result);
    case IR_FSIN:
    case IR_FCOS:
        return bound_of(
            format,
            (struct number){result, a.radius + format->rounding * (fabs(a.value) + 1), false});
    case IR_F2I:
    case IR_F2U:
    case IR_F2I64:
    case IR_F2U64: return certain_if(is_constant_over(format, op, a), ERROR_BOUND_NONE);
    default:
        assert(ir_op_compares(op));
        return certain_if(surely_ordered(format, a, b), ERROR_BOUND_NONE);
    }
}

/* Whether the result is NaN however it is rewritten: it depends on just one NaN, which therefore
 * cannot cancel, and no factor that might be zero hides it. */
static bool inherits_nan(unsigned op, const struct number numbers[3])
{
    if (op != IR_FADD && op != IR_FMUL && op != IR_FFMA && op != IR_FNEG && op != IR_FABS &&
        op != IR_FRCP && op != IR_FRSQ && op != IR_FSQRT && !converts_float(op))
        return false;
    unsigned nans = 0;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        bool is_factor = (op == IR_FMUL || op == IR_FFMA) && which < 2;
        double size = fabs(numbers[which].value);
        if (isinf(size) || (is_factor && size <= 2 * numbers[which].radius))
            return false;
        nans += isnan(size) != 0;
    }
    return nans == 1;
}

/* An exact product is never regrouped, so it may be as large as a float can. `atan` scales by 2^127
 * on purpose. */
static float exact_product_bound(const struct format *format, struct number a, struct number b)
{
    struct number result = product(format, a, b);
    if (fabs(result.value) < LARGEST || !isfinite(result.value) || format->size != IR_32_BIT)
        return bound_of(format, result);
    if (fabs(result.value) - result.radius > FLT_MAX)
        return ERROR_BOUND_FLOAT;
    bool is_finite =
        fabs(result.value) + result.radius < FLT_MAX && result.radius < ERROR_BOUND_UNKNOWN / 2;
    return certain_if(is_finite, (float)result.radius);
}

/* A conversion is one rounding, which no rewrite regroups. */
static float conversion_bound(const struct error_bound_operation *operation, double result,
                              struct number a)
{
    const struct format *from = format_of(operation->size, operation->float_modes);
    const struct format *to =
        format_of(ir_result_size(operation->op, operation->size), operation->float_modes);
    if (a.exact && isinf(a.value))
        return ERROR_BOUND_NUMBER;
    if (to->rounding < from->rounding)
        return bound_of(to, a);
    if (a.exact && fabs(result) >= to->denormal)
        return isfinite(result) ? ERROR_BOUND_NUMBER : ERROR_BOUND_OPEN;
    return bound_of(to, (struct number){result, a.radius + to->rounding * fabs(result), false});
}

float float_bound_of_exact(enum ir_bit_size size, unsigned float_modes, uint64_t result)
{
    if (size == IR_32_BIT && !(float_modes & IR_KEEP_DENORMALS_32))
        return ERROR_BOUND_FLOAT;
    bool flushes = (size == IR_16_BIT && float_modes & IR_FLUSH_DENORMALS_16) ||
                   (size == IR_64_BIT && float_modes & IR_FLUSH_DENORMALS_64);
    uint32_t single = single_of_same_class(size, result);
    return is_nan_bits(single) || (flushes && !(ir_flush(single) << 1)) ? ERROR_BOUND_FLOAT
                                                                        : ERROR_BOUND_NONE;
}

float float_bound_of_integer(const struct error_bound_operation *operation, uint64_t result)
{
    enum ir_bit_size size = ir_result_size(operation->op, operation->size);
    if (!operation->inexact)
        return float_bound_of_exact(size, operation->float_modes, result);
    const struct format *format = format_of(size, operation->float_modes);
    double value = float_value(size, result);
    bool exact = fabs(value) * format->rounding < (size == IR_16_BIT ? 4 : 8);
    return bound_of(format,
                    (struct number){value, exact ? 0 : format->rounding * fabs(value), exact});
}

static inline float result_bound(const struct error_bound_operation *operation, uint64_t result,
                                 const uint64_t bits[3], const float bounds[3])
{
    unsigned op = operation->op;
    bool is_sum_or_product = op == IR_FADD || op == IR_FMUL;
    bool gives_float = is_sum_or_product || ir_ops[op].result == IR_FLOAT;
    bool converts = !is_sum_or_product && converts_float(op);
    enum ir_bit_size result_size = converts ? ir_result_size(op, operation->size) : operation->size;
    if (op == IR_FSIGN && isnan(float_value(operation->size, bits[0])))
        return ERROR_BOUND_OPEN;
    if (!operation->inexact && error_bound_fixes_bits(bounds[0]) &&
        error_bound_fixes_bits(bounds[1]) && error_bound_fixes_bits(bounds[2])) {
        return gives_float ? float_bound_of_exact(result_size, operation->float_modes, result)
                           : ERROR_BOUND_NONE;
    }
    const struct format *format = format_of(operation->size, operation->float_modes);
    const struct number numbers[3] = {
        number_of(format, bits[0], bounds[0]), number_of(format, bits[1], bounds[1]),
        is_sum_or_product ? constant(0) : number_of(format, bits[2], bounds[2])};
    if (isnan(numbers[0].value) || isnan(numbers[1].value) || isnan(numbers[2].value))
        return inherits_nan(op, numbers) ? ERROR_BOUND_NUMBER : ERROR_BOUND_OPEN;
    double value = gives_float ? float_value(result_size, result) : 0;
    if (converts)
        return conversion_bound(operation, value, numbers[0]);
    if (!operation->inexact && op == IR_FMUL)
        return exact_product_bound(format, numbers[0], numbers[1]);
    return operation_bound(format, op, value, numbers[0], numbers[1], numbers[2]);
}

float float_bound_of_result(const struct error_bound_operation *operation, uint64_t result,
                            const uint64_t bits[3], const float bounds[3])
{
    return result_bound(operation, result, bits, bounds);
}

static inline bool propagate(unsigned op, bool inexact, struct interpreter_row result,
                             const struct interpreter_row sources[3], const uint8_t *mask,
                             unsigned count)
{
    const struct error_bound_operation operation = {op, IR_32_BIT, 0, inexact};
    bool met_undefined = false;
    for (unsigned at = 0; at < count; at++) {
        if (!mask[at])
            continue;
        uint64_t bits[3] = {sources[0].bits[at], sources[1].bits[at], sources[2].bits[at]};
        float bounds[3] = {sources[0].bounds[at], sources[1].bounds[at], sources[2].bounds[at]};
        float worst = worst_of_whole(bounds);
        met_undefined |= worst == ERROR_BOUND_UNDEFINED;
        result.bounds[at] = error_bound_allows_any(worst)
                                ? worst
                                : result_bound(&operation, result.bits[at], bits, bounds);
    }
    return met_undefined;
}

/* Most of a check's time goes here, so the analysis is compiled again with the format known, and
 * with the commonest opcodes. */
__attribute__((flatten)) bool float_bound_propagate(unsigned op, bool inexact,
                                                    struct interpreter_row result,
                                                    const struct interpreter_row sources[3],
                                                    const uint8_t *mask, unsigned count)
{
    switch (inexact ? op : IR_NOP) {
    case IR_FADD: return propagate(IR_FADD, true, result, sources, mask, count);
    case IR_FMUL: return propagate(IR_FMUL, true, result, sources, mask, count);
    default: return propagate(op, inexact, result, sources, mask, count);
    }
}

bool float_bound_fixes_half(uint32_t bits, float bound)
{
    const struct format *format = format_of(IR_32_BIT, 0);
    if (error_bound_fixes_bits(bound))
        return true;
    return ir_flush(bits) << 1 &&
           is_constant_over(format, IR_PACK_HALF, number_of(format, bits, bound));
}
