/* Running error analysis: works out each arithmetic result's bound from those of its sources.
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
 * must be exactly 1.5. */
#include "check/interpreter/error_bound.h"

#define ROUNDING ERROR_BOUND_ROUNDING
#define LARGEST 0x1p100 /* Past this, another order of operations could overflow. */

/* A float as the bounds see it. If `exact`, every legal order of operations gives `value`. */
struct number {
    double value, radius;
    bool exact;
};

static inline struct number number_of(uint32_t bits, float bound)
{
    bool denormal = ir_flush(bits) != bits;
    return (struct number){ir_as_float(ir_flush(bits)), fabsf(bound), bound <= 0 && !denormal};
}

static inline float bound_of(struct number number)
{
    if (!(fabs(number.value) < LARGEST))
        return ERROR_BOUND_OPEN;
    if (!(number.radius < LARGEST))
        return ERROR_BOUND_UNKNOWN;
    float radius = (float)MAX(number.radius, ERROR_BOUND_LEAST_RADIUS);
    return number.exact ? -radius : radius;
}

static inline double effective_radius(struct number number)
{
    return number.exact ? 0 : number.radius + ERROR_BOUND_LEAST_RADIUS;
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
static inline double lowest_bit(struct number number)
{
    if (number.value == 0)
        return is_plain_zero(number) ? LARGEST : number.radius * 0x1p12;
    uint32_t bits = ir_as_bits((float)number.value), significand = (bits & 0x7fffff) | 0x800000;
    return (double)ir_as_float(bits & 0x7f800000u) * 0x1p-23 * (significand & -significand);
}

static inline struct number sum(struct number a, struct number b)
{
    double rounding = ROUNDING * (fabs(a.value) + fabs(b.value));
    if (a.exact && b.exact) {
        double radius = MAX(rounding, MAX(a.radius, b.radius));
        if (lowest_bit(a) >= radius && lowest_bit(b) >= radius)
            return (struct number){a.value + b.value, radius, true};
    }
    return (struct number){a.value + b.value, a.radius + b.radius + rounding, false};
}

static inline struct number product(struct number a, struct number b)
{
    double value = a.value * b.value;
    if (is_plain_zero(a) || is_plain_zero(b))
        return (struct number){value, 0, true};
    double carried = fabs(a.value) * b.radius + fabs(b.value) * a.radius + a.radius * b.radius;
    double rounding = ROUNDING * fabs(value);
    if (a.exact && b.exact) {
        double radius = MAX(MAX(carried, rounding), ERROR_BOUND_LEAST_RADIUS);
        if (lowest_bit(a) * lowest_bit(b) >= radius)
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
static struct number lerp(struct number a, struct number b, struct number t)
{
    struct number weighted = sum(product(a, sum(constant(1), negated(t))), product(b, t));
    struct number stepped = sum(a, product(t, sum(b, negated(a))));
    struct number result = {weighted.value, MAX(weighted.radius, stepped.radius),
                            weighted.exact && stepped.exact};
    if (!result.exact && t.value == 1 && b.value != 0 && is_plain(t) && is_plain(a) && is_plain(b))
        result.radius = MIN(result.radius, 0.75 * fabs(b.value));
    return result;
}

static inline bool surely_ordered(struct number a, struct number b)
{
    if (a.exact && b.exact)
        return true;
    if (isinf(a.value) || isinf(b.value))
        return true;
    double slack = ROUNDING * (fabs(a.value) + fabs(b.value)) + ERROR_BOUND_LEAST_RADIUS;
    return fabs(a.value - b.value) > a.radius + b.radius + slack;
}

static inline struct number greater(struct number a, struct number b)
{
    if (a.value != b.value && surely_ordered(a, b))
        return a.value > b.value ? a : b;
    return (struct number){MAX(a.value, b.value), MAX(a.radius, b.radius), a.exact && b.exact};
}

static inline struct number lesser(struct number a, struct number b)
{
    return negated(greater(negated(a), negated(b)));
}

/* Whether a monotonic operation gives one result over the whole interval. */
static bool is_constant_over(unsigned op, struct number a)
{
    if (a.exact)
        return true;
    double radius = effective_radius(a) + ROUNDING * fabs(a.value);
    uint32_t low = ir_evaluate(op, ir_as_bits((float)(a.value - radius)), 0, 0);
    uint32_t high = ir_evaluate(op, ir_as_bits((float)(a.value + radius)), 0, 0);
    return low == high || (ir_ops[op].result == IR_FLOAT && !((low | high) << 1));
}

static bool packs_surely(uint32_t bits, float bound)
{
    if (error_bound_fixes_bits(bound))
        return true;
    return ir_flush(bits) << 1 && is_constant_over(IR_PACK_HALF, number_of(bits, bound));
}

/* x to the power -1, -1/2 or 1/2, whose slope is no steeper than that of the first. */
static float root_bound(struct number a, double result)
{
    if (a.exact && a.value == 0)
        return bound_of(constant(result));
    if (fabs(a.value) <= 2 * a.radius)
        return ERROR_BOUND_UNKNOWN;
    double relative = a.radius / (fabs(a.value) - a.radius) + 2 * ROUNDING;
    bool exact = a.exact && !(ir_as_bits((float)a.value) << 9) && !(ir_as_bits((float)result) << 9);
    return bound_of((struct number){result, relative * fabs(result), exact});
}

static struct number logarithm(struct number a, double result)
{
    if (a.value <= 2 * a.radius)
        return (struct number){NAN, NAN, false};
    double carried = M_LOG2E * a.radius / (a.value - a.radius);
    return (struct number){result, carried + ROUNDING * (fabs(result) + 4), false};
}

static float exponential_bound(struct number a, double result)
{
    double radius = a.radius + ROUNDING * (fabs(a.value) + 2);
    if (a.value + radius < -130)
        return ERROR_BOUND_LEAST_RADIUS;
    /* Up to 1, 2^r - 1 is at most r. */
    return radius < 1 ? bound_of((struct number){result, result * radius, false})
                      : ERROR_BOUND_UNKNOWN;
}

static float power_bound(struct number a, struct number b, double result)
{
    if (a.exact && a.value == 0 && b.value > effective_radius(b))
        return ERROR_BOUND_NUMBER;
    struct number exponent = logarithm(a, log2f((float)a.value));
    return isnan(exponent.value) ? ERROR_BOUND_UNKNOWN
                                 : exponential_bound(product(exponent, b), result);
}

static inline float certain_if(bool certain, float bound)
{
    return certain ? bound : ERROR_BOUND_UNKNOWN;
}

/* Where an interval straddles a step, the result is still a number, within `radius`. */
static inline float step_bound(bool is_constant, float bound, double radius)
{
    return is_constant ? bound : bound_of((struct number){0, radius, false});
}

/* An operation on floats that are not NaN and whose errors are bounded. */
static inline float operation_bound(unsigned op, double result, struct number a, struct number b,
                                    struct number c)
{
    switch (op) {
    case IR_FADD: return bound_of(sum(a, b));
    case IR_FMUL: return bound_of(product(a, b));
    case IR_FFMA: return bound_of(sum(product(a, b), c));
    case IR_FLRP: return bound_of(lerp(a, b, c));
    case IR_FNEG:
    case IR_FABS: return isinf(a.value) && a.exact ? ERROR_BOUND_NUMBER : bound_of(a);
    case IR_FSAT: return bound_of(lesser(greater(a, constant(0)), constant(1)));
    case IR_FMIN: return bound_of(lesser(a, b));
    case IR_FMAX: return bound_of(greater(a, b));
    case IR_FSIGN: return step_bound(is_constant_over(op, a), ERROR_BOUND_NUMBER, 2);
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN:
        return step_bound(is_constant_over(op, a), bound_of(constant(result)),
                          a.radius + ROUNDING * fabs(a.value) + 1);
    case IR_FFRACT:
        return step_bound(is_constant_over(IR_FFLOOR, a),
                          bound_of(sum(a, constant(-floor(a.value)))),
                          a.radius + ROUNDING * fabs(a.value) + 1);
    case IR_FRCP:
    case IR_FRSQ:
    case IR_FSQRT: return root_bound(a, result);
    case IR_FEXP2: return exponential_bound(a, result);
    case IR_FLOG2: return bound_of(logarithm(a, result));
    case IR_FPOW: return power_bound(a, b, result);
    case IR_FSIN:
    case IR_FCOS:
        return bound_of((struct number){result, a.radius + ROUNDING * (fabs(a.value) + 1), false});
    case IR_F2I:
    case IR_F2U: return certain_if(is_constant_over(op, a), ERROR_BOUND_NONE);
    default: assert(ir_op_compares(op)); return certain_if(surely_ordered(a, b), ERROR_BOUND_NONE);
    }
}

/* Whether the result is NaN however it is rewritten: it depends on just one NaN, which therefore
 * cannot cancel, and no factor that might be zero hides it. */
static bool inherits_nan(unsigned op, const uint32_t bits[3], const float bounds[3])
{
    if (op != IR_FADD && op != IR_FMUL && op != IR_FFMA && op != IR_FNEG && op != IR_FABS &&
        op != IR_FRCP && op != IR_FRSQ && op != IR_FSQRT)
        return false;
    unsigned nans = 0;
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        bool is_factor = (op == IR_FMUL || op == IR_FFMA) && which < 2;
        float size = fabsf(ir_as_float(ir_flush(bits[which])));
        if (isinf(size) || (is_factor && size <= 2 * fabsf(bounds[which])))
            return false;
        nans += isnan(size) != 0;
    }
    return nans == 1;
}

/* An exact product is never regrouped, so it may be as large as a float can. `atan` scales by 2^127
 * on purpose. */
static float exact_product_bound(struct number a, struct number b)
{
    struct number result = product(a, b);
    if (fabs(result.value) < LARGEST || !isfinite(result.value))
        return bound_of(result);
    if (fabs(result.value) - result.radius > FLT_MAX)
        return ERROR_BOUND_FLOAT;
    bool is_finite =
        fabs(result.value) + result.radius < FLT_MAX && result.radius < ERROR_BOUND_UNKNOWN / 2;
    return certain_if(is_finite, (float)result.radius);
}

static inline float float_bound(unsigned op, bool inexact, uint32_t result, const uint32_t bits[3],
                                const float bounds[3])
{
    bool has_nan = is_nan_bits(bits[0]) || is_nan_bits(bits[1]) || is_nan_bits(bits[2]);
    if (has_nan && (op == IR_PACK_HALF || op == IR_FSIGN))
        return ERROR_BOUND_OPEN;
    if (op == IR_PACK_HALF) {
        return certain_if(packs_surely(bits[0], bounds[0]) && packs_surely(bits[1], bounds[1]),
                          ERROR_BOUND_NONE);
    }
    if (!inexact && error_bound_fixes_bits(bounds[0]) && error_bound_fixes_bits(bounds[1]) &&
        error_bound_fixes_bits(bounds[2]))
        return ir_ops[op].result == IR_FLOAT ? ERROR_BOUND_FLOAT : ERROR_BOUND_NONE;
    if (has_nan)
        return inherits_nan(op, bits, bounds) ? ERROR_BOUND_NUMBER : ERROR_BOUND_OPEN;
    if (!inexact && op == IR_FMUL)
        return exact_product_bound(number_of(bits[0], bounds[0]), number_of(bits[1], bounds[1]));
    return operation_bound(op, ir_as_float(result), number_of(bits[0], bounds[0]),
                           number_of(bits[1], bounds[1]), number_of(bits[2], bounds[2]));
}

static inline float integer_bound(unsigned op, bool inexact, uint32_t result,
                                  const uint32_t bits[3], const float bounds[3])
{
    float of_bits[3] = {error_bound_of_bits(bits[0], bounds[0]),
                        error_bound_of_bits(bits[1], bounds[1]),
                        error_bound_of_bits(bits[2], bounds[2])};
    /* A boolean used as a mask either hides the other source or lets it through. */
    if (op == IR_IAND || op == IR_IOR) {
        uint32_t hides = op == IR_IAND ? 0 : IR_TRUE;
        for (unsigned which = 0; which < 2; which++) {
            if (of_bits[which] == ERROR_BOUND_NONE && bits[which] == hides)
                return ERROR_BOUND_NONE;
        }
        for (unsigned which = 0; which < 2; which++) {
            if (of_bits[which] == ERROR_BOUND_NONE && bits[which] == ~hides)
                return bounds[!which];
        }
    }
    float worst = MAX(of_bits[0], MAX(of_bits[1], of_bits[2]));
    if (op == IR_B2F && worst == ERROR_BOUND_UNKNOWN)
        return 1;
    if (worst != ERROR_BOUND_NONE || ir_ops[op].result != IR_FLOAT)
        return worst;
    if (!inexact)
        return ERROR_BOUND_FLOAT;
    double value = ir_as_float(result);
    bool exact = fabs(value) < 0x1p24;
    return bound_of((struct number){value, exact ? 0 : ROUNDING * fabs(value), exact});
}

static inline float select_bound(const uint32_t bits[3], const float bounds[3])
{
    float condition = error_bound_of_bits(bits[0], bounds[0]);
    if (condition == ERROR_BOUND_NONE)
        return bounds[bits[0] ? 1 : 2];
    if (condition != ERROR_BOUND_UNDEFINED && bits[1] == bits[2]) {
        return error_bound_merge(error_bound_of_number(bits[1], bounds[1]),
                                 error_bound_of_number(bits[2], bounds[2]));
    }
    return bounds[bits[0] ? 1 : 2] == ERROR_BOUND_OPEN ? MAX(condition, ERROR_BOUND_OPEN)
                                                       : condition;
}

/* Whether every bound is ERROR_BOUND_NONE or, unless `strictly`, ERROR_BOUND_FLOAT. */
static bool all_bits_fixed(const struct interpreter_row sources[3], unsigned count, bool strictly)
{
    uint32_t allowed = strictly ? 0 : ir_as_bits(ERROR_BOUND_FLOAT), others = 0;
    for (unsigned which = 0; which < 3; which++) {
        for (unsigned at = 0; at < count; at++) {
            uint32_t bits = ir_as_bits(sources[which].bounds[at]);
            others |= bits == allowed ? 0 : bits;
        }
    }
    return !others;
}

/* One channel of a term of an opcode's definition. */
static void propagate_term(const struct ir_term *term, bool inexact, struct interpreter_row result,
                           const struct interpreter_row sources[3], unsigned channel)
{
    if (ir_op_is(term->op, IR_LITERAL)) {
        *result.bits = term->op == IR_CONST ? term->value : sources[term->value].bits[channel];
        *result.bounds =
            term->op == IR_CONST ? ERROR_BOUND_NONE : sources[term->value].bounds[channel];
        return;
    }
    uint32_t bits[3] = {0};
    float bounds[3] = {ERROR_BOUND_NONE, ERROR_BOUND_NONE, ERROR_BOUND_NONE};
    const struct interpreter_row operands[3] = {
        {bits, bounds}, {bits + 1, bounds + 1}, {bits + 2, bounds + 2}};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++)
        propagate_term(term->operands[which], inexact, operands[which], sources, channel);
    *result.bits = ir_evaluate(term->op, bits[0], bits[1], bits[2]);
    error_bound_propagate(term->op, inexact, result, operands, &(uint8_t){1}, 1);
}

static bool propagate_definition(unsigned op, bool inexact, struct interpreter_row result,
                                 const struct interpreter_row sources[3], const uint8_t *mask,
                                 unsigned count)
{
    bool met_undefined = false;
    for (unsigned at = 0; at < count; at++) {
        if (!mask[at])
            continue;
        for (unsigned which = 0; which < ir_ops[op].source_count; which++)
            met_undefined |= sources[which].bounds[at] == ERROR_BOUND_UNDEFINED;
        propagate_term(ir_ops[op].definition, inexact,
                       (struct interpreter_row){&(uint32_t){0}, &result.bounds[at]}, sources, at);
    }
    return met_undefined;
}

bool error_bound_propagate(unsigned op, bool inexact, struct interpreter_row result,
                           const struct interpreter_row sources[3], const uint8_t *mask,
                           unsigned count)
{
    if (ir_ops[op].definition)
        return propagate_definition(op, inexact, result, sources, mask, count);
    bool on_floats = ir_source_type(op, 0) == IR_FLOAT, met_undefined = false;
    bool gives_float = ir_ops[op].result == IR_FLOAT;
    /* The fast path: nothing here can add an error, and no source brings one. */
    if ((!inexact || !(on_floats || gives_float)) && op != IR_FSIGN && op != IR_PACK_HALF &&
        all_bits_fixed(sources, count, !on_floats)) {
        for (unsigned at = 0; at < count; at++)
            result.bounds[at] = gives_float ? ERROR_BOUND_FLOAT : ERROR_BOUND_NONE;
        return false;
    }
    for (unsigned at = 0; at < count; at++) {
        if (!mask[at])
            continue;
        uint32_t bits[3] = {sources[0].bits[at], sources[1].bits[at], sources[2].bits[at]};
        float bounds[3] = {sources[0].bounds[at], sources[1].bounds[at], sources[2].bounds[at]};
        float worst = MAX(bounds[0], MAX(bounds[1], bounds[2]));
        met_undefined |= worst == ERROR_BOUND_UNDEFINED;
        if (op == IR_BCSEL)
            result.bounds[at] = select_bound(bits, bounds);
        else if (!on_floats)
            result.bounds[at] = integer_bound(op, inexact, result.bits[at], bits, bounds);
        else if (error_bound_allows_any(worst))
            result.bounds[at] = worst;
        else
            result.bounds[at] = float_bound(op, inexact, result.bits[at], bits, bounds);
    }
    return met_undefined;
}

bool error_bound_allows(uint32_t expected, float bound, uint32_t actual)
{
    if (expected == actual || error_bound_allows_any(error_bound_of_number(expected, bound)))
        return true;
    if (bound == ERROR_BOUND_NONE)
        return false;
    if (is_nan_bits(expected) || is_nan_bits(actual))
        return is_nan_bits(expected) && is_nan_bits(actual);
    if (bound == ERROR_BOUND_FLOAT)
        return ir_flush(expected) == ir_flush(actual);
    double distance = (double)ir_as_float(ir_flush(expected)) - ir_as_float(ir_flush(actual));
    return fabs(distance) <= fabsf(bound);
}
