/* How far a correct compilation of a shader may move a value that the interpreter computed.
 *
 * An error bound is one float beside each value. It says what a correct compilation may give:
 *
 *     ERROR_BOUND_NONE       the same bits
 *     ERROR_BOUND_FLOAT      the same float, where all NaNs are alike and a denormal is a zero
 *     less than that         the same number, with a zero of either sign. Nothing has rounded yet,
 *                            but an operation that rounds may be reassociated with those before
 *                            it, and then inherits the bound's magnitude as error. On a NaN or an
 *                            infinity: it came from an input, so a test for it must find it
 *     more than zero         a number within this distance, which is called the radius
 *     ERROR_BOUND_UNKNOWN    anything, because rounding decides
 *     ERROR_BOUND_OPEN       anything, because the language leaves it open: after a NaN, an
 *                            overflow, a race or undefined behaviour
 *     ERROR_BOUND_UNDEFINED  anything, because the shader gave it no value
 *
 * The last three are the unbounded errors. They rise in that order, so MAX picks the worst.
 *
 * A bound is about a float of the value's own size. A word that holds two halves or a part of a
 * double has a packed bound (packed_bound.h), which lies between UNKNOWN and OPEN. Only a copy of
 * the value may keep it; for any other use, `error_bound_of_whole` makes it a plain one. */
#ifndef CHECK_INTERPRETER_ERROR_BOUND_H
#define CHECK_INTERPRETER_ERROR_BOUND_H

#include "ir/evaluate.h"
#include "ir/ir.h"

#include <float.h>
#include <math.h>

#define ERROR_BOUND_NONE 0.0f
#define ERROR_BOUND_FLOAT (-0x1p-120f)
#define ERROR_BOUND_LEAST_RADIUS 0x1p-100f /* Covers what flushing a denormal loses. */
#define ERROR_BOUND_NUMBER (-ERROR_BOUND_LEAST_RADIUS)
#define ERROR_BOUND_UNKNOWN 0x1p127f
#define ERROR_BOUND_OPEN FLT_MAX
#define ERROR_BOUND_UNDEFINED INFINITY

/* What one operation may add, relative to its operands: eight times a rounding's worst error,
 * since both sides round and a rewrite may turn one operation into several. */
#define ERROR_BOUND_ROUNDING 0x1p-21

/* One value in every channel. The high words of a 64-bit value follow all its low words. */
struct interpreter_row {
    uint32_t *bits;
    float *bounds;
};

static inline bool error_bound_allows_any(float bound)
{
    return bound >= ERROR_BOUND_UNKNOWN;
}

static inline bool error_bound_is_packed(float bound)
{
    return bound > ERROR_BOUND_UNKNOWN && bound < ERROR_BOUND_OPEN;
}

/* The unbounded error of the worst part. */
float error_bound_worst_part(float packed);

/* As `error_bound_of_bits`. */
float error_bound_of_packed_bits(uint32_t bits, float packed);

static inline float error_bound_of_whole(float bound)
{
    return error_bound_is_packed(bound) ? error_bound_worst_part(bound) : bound;
}

/* With a 32-bit denormal as zero. */
static inline double float_value(enum ir_bit_size size, uint64_t bits)
{
    return size == IR_32_BIT ? ir_as_float(ir_flush((uint32_t)bits)) : ir_float_value(size, bits);
}

/* A 32-bit float that is a zero, a denormal, an infinity or a NaN just if this one is. */
static inline uint32_t single_of_same_class(enum ir_bit_size size, uint64_t bits)
{
    if (size == IR_32_BIT)
        return (uint32_t)bits;
    uint64_t magnitude = bits & ~ir_sign_bit(size);
    uint64_t infinity = size == IR_64_BIT ? (uint64_t)0x7ff << 52 : 0x7c00;
    if (magnitude >= infinity)
        return ir_as_bits(magnitude == infinity ? INFINITY : NAN);
    return magnitude & infinity ? IR_FLOAT_ONE : magnitude != 0;
}

static inline bool is_nan_bits(uint32_t bits)
{
    return (bits & ~IR_SIGN_BIT) > 0x7f800000u;
}

static inline bool is_finite_bits(uint32_t bits)
{
    return (bits & ~IR_SIGN_BIT) < 0x7f800000u;
}

/* Whether the bits are fixed, but for those of a NaN or a denormal. */
static inline bool error_bound_fixes_bits(float bound)
{
    return bound == ERROR_BOUND_NONE || bound == ERROR_BOUND_FLOAT;
}

/* For a use that is no test for NaN or infinity: a rewrite may turn either into a number. */
static inline float error_bound_of_number(uint32_t bits, float bound)
{
    return bound < ERROR_BOUND_FLOAT && !is_finite_bits(bits) ? ERROR_BOUND_OPEN : bound;
}

/* An error bound that covers both. */
static inline float error_bound_merge(float a, float b)
{
    if (a <= 0 && b <= 0)
        return MIN(a, b);
    return MAX(fabsf(error_bound_of_whole(a)), fabsf(error_bound_of_whole(b)));
}

/* For a use that looks at every bit: ERROR_BOUND_NONE, or an unbounded error. */
static inline float error_bound_of_bits(uint32_t bits, float bound)
{
    if (bound == ERROR_BOUND_NONE)
        return bound;
    if (error_bound_allows_any(bound))
        return error_bound_is_packed(bound) ? error_bound_of_packed_bits(bits, bound) : bound;
    if (is_nan_bits(bits) || error_bound_of_number(bits, bound) == ERROR_BOUND_OPEN)
        return ERROR_BOUND_OPEN;
    if (bound > 0)
        return ERROR_BOUND_UNKNOWN;
    bool tiny = !(bits & 0x7f800000u);
    return tiny && (bound != ERROR_BOUND_FLOAT || bits << 1) ? ERROR_BOUND_UNKNOWN
                                                             : ERROR_BOUND_NONE;
}

static inline float error_bound_of_sized_bits(enum ir_bit_size size, uint64_t bits, float bound)
{
    if (bound == ERROR_BOUND_NONE)
        return bound;
    return error_bound_of_bits(single_of_same_class(size, bits), bound);
}

/* Whether `actual` is among the values that `expected` and its error bound stand for. */
bool error_bound_allows(enum ir_bit_size size, uint64_t expected, float bound, uint64_t actual);

/* An arithmetic instruction, as the bounds see it. */
struct error_bound_operation {
    unsigned op;
    enum ir_bit_size size; /* The operating size. */
    unsigned float_modes;
    bool inexact; /* It may be rewritten by any identity of the real numbers. */
};

/* Absent sources are zeros with ERROR_BOUND_NONE. */
float error_bound_of_result(const struct error_bound_operation *operation, uint64_t result,
                            const uint64_t bits[3], const float bounds[3]);

/* The same where all values have 32 bits and there is no float mode, for the channels of `mask`.
 * The result's bits are there already. Returns whether a source was undefined. */
bool error_bound_propagate(unsigned op, bool inexact, struct interpreter_row result,
                           const struct interpreter_row sources[3], const uint8_t *mask,
                           unsigned count);

#endif
