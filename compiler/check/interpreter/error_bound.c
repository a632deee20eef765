/* Works out the error bound of any arithmetic result. float_bound.c has the analysis of floats. */
#include "check/interpreter/float_bound.h"
#include "check/interpreter/packed_bound.h"

static float converted_half(const struct error_bound_operation *operation, unsigned op,
                            enum ir_bit_size size, uint32_t bits, float bound)
{
    struct error_bound_operation conversion = {op, size, operation->float_modes,
                                               operation->inexact};
    return error_bound_of_result(&conversion, ir_evaluate_sized(op, size, 0, bits, 0, 0),
                                 (uint64_t[3]){bits}, (float[3]){bound});
}

static float packed_halves_bound(const struct error_bound_operation *operation, uint32_t result,
                                 const uint64_t bits[3], const float bounds[3])
{
    if (is_nan_bits((uint32_t)bits[0]) || is_nan_bits((uint32_t)bits[1]))
        return ERROR_BOUND_OPEN;
    struct bounded_word word = {result, ERROR_BOUND_NONE};
    for (unsigned which = 0; which < 2; which++) {
        if (float_bound_fixes_half((uint32_t)bits[which], bounds[which]))
            continue;
        struct word_part part = {2 * which, IR_16_BIT};
        float bound = converted_half(operation, IR_F2F16_RTNE, IR_32_BIT, (uint32_t)bits[which],
                                     bounds[which]);
        word = packed_bound_insert(word, part,
                                   (struct bounded_word){word_part_bits(result, part), bound});
    }
    return word.bound;
}

static float unpacked_half_bound(const struct error_bound_operation *operation, uint32_t bits,
                                 float bound)
{
    struct word_part part = {operation->op == IR_UNPACK_HALF_X ? 0 : 2, IR_16_BIT};
    struct bounded_word half = packed_bound_extract((struct bounded_word){bits, bound}, part);
    return converted_half(operation, IR_F2F32, IR_16_BIT, half.bits, half.bound);
}

static inline enum ir_bit_size source_size(const struct error_bound_operation *operation,
                                           unsigned which)
{
    return operation->size != IR_32_BIT && which < ir_ops[operation->op].source_count &&
                   ir_source_is_sized(operation->op, which)
               ? operation->size
               : IR_32_BIT;
}

static inline float integer_bound(const struct error_bound_operation *operation, uint64_t result,
                                  const uint64_t bits[3], const float bounds[3])
{
    unsigned op = operation->op;
    float of_bits[3], moved;
    for (unsigned which = 0; which < 3; which++)
        of_bits[which] =
            error_bound_of_sized_bits(source_size(operation, which), bits[which], bounds[which]);
    /* A boolean used as a mask either hides the other source or lets it through. */
    if (op == IR_IAND || op == IR_IOR) {
        uint64_t ones = ir_all_ones(operation->size), hides = op == IR_IAND ? 0 : ones;
        for (unsigned which = 0; which < 2; which++) {
            if (of_bits[which] == ERROR_BOUND_NONE && bits[which] == hides)
                return ERROR_BOUND_NONE;
        }
        for (unsigned which = 0; which < 2; which++) {
            if (of_bits[which] == ERROR_BOUND_NONE && bits[which] == (hides ^ ones))
                return bounds[!which];
        }
    }
    float worst = MAX(of_bits[0], MAX(of_bits[1], of_bits[2]));
    if (worst == ERROR_BOUND_NONE && ir_ops[op].result == IR_FLOAT)
        return float_bound_of_integer(operation, result);
    if (bounds[0] == ERROR_BOUND_NONE && bounds[1] == ERROR_BOUND_NONE)
        return worst;
    if (op == IR_B2F && worst == ERROR_BOUND_UNKNOWN)
        return 1;
    if (op == IR_UNPACK_HALF_X || op == IR_UNPACK_HALF_Y)
        return unpacked_half_bound(operation, (uint32_t)bits[0], bounds[0]);
    return packed_bound_of_result(operation, result, bits, bounds, &moved) ? moved : worst;
}

static inline float select_bound(enum ir_bit_size size, const uint64_t bits[3],
                                 const float bounds[3])
{
    float condition = error_bound_of_bits((uint32_t)bits[0], bounds[0]);
    if (condition == ERROR_BOUND_NONE)
        return bounds[bits[0] ? 1 : 2];
    if (condition != ERROR_BOUND_UNDEFINED && bits[1] == bits[2]) {
        uint32_t single = single_of_same_class(size, bits[1]);
        return error_bound_merge(error_bound_of_number(single, bounds[1]),
                                 error_bound_of_number(single, bounds[2]));
    }
    return bounds[bits[0] ? 1 : 2] == ERROR_BOUND_OPEN ? MAX(condition, ERROR_BOUND_OPEN)
                                                       : condition;
}

/* A term of the definition of the operation's opcode. */
static struct bounded_word evaluate_term(const struct error_bound_operation *operation,
                                         const struct ir_term *term, const uint64_t sources[3],
                                         const float source_bounds[3])
{
    if (term->op == IR_CONST)
        return (struct bounded_word){term->value, ERROR_BOUND_NONE};
    if (term->op == IR_NOP)
        return (struct bounded_word){(uint32_t)sources[term->value], source_bounds[term->value]};
    uint64_t bits[3] = {0};
    float bounds[3] = {0};
    for (unsigned which = 0; which < ir_ops[term->op].source_count; which++) {
        struct bounded_word operand =
            evaluate_term(operation, term->operands[which], sources, source_bounds);
        bits[which] = operand.bits;
        bounds[which] = operand.bound;
    }
    struct error_bound_operation inner = *operation;
    inner.op = term->op;
    uint64_t result =
        ir_evaluate_sized(inner.op, IR_32_BIT, inner.float_modes, bits[0], bits[1], bits[2]);
    return (struct bounded_word){(uint32_t)result,
                                 error_bound_of_result(&inner, result, bits, bounds)};
}

static inline float result_bound(const struct error_bound_operation *operation, bool on_floats,
                                 uint64_t result, const uint64_t bits[3], const float bounds[3])
{
    if (operation->op == IR_BCSEL)
        return select_bound(operation->size, bits, bounds);
    if (ir_ops[operation->op].definition)
        return evaluate_term(operation, ir_ops[operation->op].definition, bits, bounds).bound;
    if (!on_floats)
        return integer_bound(operation, result, bits, bounds);
    float worst = worst_of_whole(bounds);
    if (error_bound_allows_any(worst))
        return worst;
    if (operation->op == IR_PACK_HALF)
        return packed_halves_bound(operation, (uint32_t)result, bits, bounds);
    return float_bound_of_result(operation, result, bits, bounds);
}

float error_bound_of_result(const struct error_bound_operation *operation, uint64_t result,
                            const uint64_t bits[3], const float bounds[3])
{
    return result_bound(operation, ir_source_type(operation->op, 0) == IR_FLOAT, result, bits,
                        bounds);
}

/* Whether every bound is ERROR_BOUND_NONE or, unless `strictly`, ERROR_BOUND_FLOAT. */
static bool all_bits_fixed(unsigned op, const struct interpreter_row sources[3], unsigned count,
                           bool strictly)
{
    uint32_t allowed = strictly ? 0 : ir_as_bits(ERROR_BOUND_FLOAT);
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        const float *bounds = sources[which].bounds;
        uint32_t first = ir_as_bits(bounds[0]);
        if (first && first != allowed)
            return false;
        /* Most often they are all alike. */
        if (!memcmp(bounds, bounds + 1, (count - 1) * sizeof *bounds))
            continue;
        for (unsigned at = 1; at < count; at++) {
            if (ir_as_bits(bounds[at]) && ir_as_bits(bounds[at]) != allowed)
                return false;
        }
    }
    return true;
}

bool error_bound_propagate(unsigned op, bool inexact, struct interpreter_row result,
                           const struct interpreter_row sources[3], const uint8_t *mask,
                           unsigned count)
{
    bool on_floats = ir_source_type(op, 0) == IR_FLOAT, met_undefined = false;
    bool gives_float = ir_ops[op].result == IR_FLOAT;
    /* The fast path: nothing here can add an error, and no source brings one. */
    if ((!inexact || !(on_floats || gives_float)) && op != IR_FSIGN && op != IR_PACK_HALF &&
        all_bits_fixed(op, sources, count, !on_floats)) {
        for (unsigned at = 0; at < count; at++)
            result.bounds[at] = gives_float ? ERROR_BOUND_FLOAT : ERROR_BOUND_NONE;
        return false;
    }
    if (on_floats && op != IR_PACK_HALF && !ir_ops[op].definition)
        return float_bound_propagate(op, inexact, result, sources, mask, count);
    const struct error_bound_operation operation = {op, IR_32_BIT, 0, inexact};
    for (unsigned at = 0; at < count; at++) {
        if (!mask[at])
            continue;
        uint64_t bits[3] = {sources[0].bits[at], sources[1].bits[at], sources[2].bits[at]};
        float bounds[3] = {sources[0].bounds[at], sources[1].bounds[at], sources[2].bounds[at]};
        met_undefined |= MAX(bounds[0], MAX(bounds[1], bounds[2])) == ERROR_BOUND_UNDEFINED;
        result.bounds[at] = result_bound(&operation, on_floats, result.bits[at], bits, bounds);
    }
    return met_undefined;
}

bool error_bound_allows(enum ir_bit_size size, uint64_t expected, float bound, uint64_t actual)
{
    if (expected == actual)
        return true;
    uint32_t wanted = single_of_same_class(size, expected),
             got = single_of_same_class(size, actual);
    if (error_bound_allows_any(error_bound_of_number(wanted, bound)))
        return true;
    if (bound == ERROR_BOUND_NONE)
        return false;
    if (is_nan_bits(wanted) || is_nan_bits(got))
        return is_nan_bits(wanted) && is_nan_bits(got);
    if (bound == ERROR_BOUND_FLOAT)
        return !((ir_flush(wanted) | ir_flush(got)) << 1) &&
               !((expected ^ actual) & ir_sign_bit(size));
    return fabs(float_value(size, expected) - float_value(size, actual)) <= fabsf(bound);
}
