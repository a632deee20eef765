/* How far a correct compilation of a shader may stray from a value that the interpreter computed.
 *
 * A doubt is one float beside each value:
 *
 *     DOUBT_NONE       these very bits
 *     DOUBT_FLOAT      this float, though NaNs are all alike and a denormal is a zero
 *     less than that   this number, and a zero of either sign. No operation has rounded yet, but
 *                      one that does may bring an error of the doubt's magnitude to light, since
 *                      it may be reassociated with those before it. With a NaN or an infinity:
 *                      one that came from an input, which a test for it must find
 *     more than zero   a number within this distance
 *     DOUBT_UNKNOWN    anything: rounding decides
 *     DOUBT_OPEN       anything: the language leaves it open, after a NaN, an overflow, a race or
 *                      undefined behaviour
 *     DOUBT_UNDEFINED  anything: the shader gave it no value */
#ifndef CHECK_INTERPRETER_ERROR_BOUND_H
#define CHECK_INTERPRETER_ERROR_BOUND_H

#include "ir/evaluate.h"
#include "ir/ir.h"

#include <float.h>
#include <math.h>

#define DOUBT_NONE 0.0f
#define DOUBT_FLOAT (-0x1p-120f)
#define DOUBT_LEAST_RADIUS 0x1p-100f /* Covers what flushing a denormal loses. */
#define DOUBT_NUMBER (-DOUBT_LEAST_RADIUS)
#define DOUBT_UNKNOWN 0x1p127f
#define DOUBT_OPEN FLT_MAX
#define DOUBT_UNDEFINED INFINITY

/* What one operation may add, relative to its operands: eight times a rounding's worst error,
 * since both sides round and a rewrite may turn one operation into several. */
#define DOUBT_ROUNDING 0x1p-21

/* One value in every channel. */
struct row {
    uint32_t *bits;
    float *doubts;
};

static inline bool doubt_is_total(float doubt)
{
    return doubt >= DOUBT_UNKNOWN;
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
static inline bool doubt_is_firm(float doubt)
{
    return doubt == DOUBT_NONE || doubt == DOUBT_FLOAT;
}

/* For a use that is no test for NaN or infinity: a rewrite may turn either into a number. */
static inline float doubt_of_number(uint32_t bits, float doubt)
{
    return doubt < DOUBT_FLOAT && !is_finite_bits(bits) ? DOUBT_OPEN : doubt;
}

/* A doubt that covers both. */
static inline float doubt_merge(float a, float b)
{
    if (a <= 0 && b <= 0)
        return MIN(a, b);
    return MAX(fabsf(a), fabsf(b));
}

/* For a use that looks at every bit: DOUBT_NONE, or a total doubt. */
static inline float doubt_of_bits(uint32_t bits, float doubt)
{
    if (doubt == DOUBT_NONE || doubt_is_total(doubt))
        return doubt;
    if (is_nan_bits(bits) || doubt_of_number(bits, doubt) == DOUBT_OPEN)
        return DOUBT_OPEN;
    if (doubt > 0)
        return DOUBT_UNKNOWN;
    bool tiny = !(bits & 0x7f800000u);
    return tiny && (doubt != DOUBT_FLOAT || bits << 1) ? DOUBT_UNKNOWN : DOUBT_NONE;
}

/* Whether `actual` is among the values that `expected` and its doubt stand for. */
bool doubt_allows(uint32_t expected, float doubt, uint32_t actual);

/* Sets the doubts of an arithmetic result, whose bits are there already, in the channels of
 * `mask`. With `inexact`, the operation may be rewritten by any identity of the real numbers.
 * Returns whether a source was undefined. */
bool doubt_propagate(unsigned op, bool inexact, struct row result, const struct row sources[3],
                     const uint8_t *mask, unsigned count);

#endif
