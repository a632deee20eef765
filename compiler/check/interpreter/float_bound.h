/* The error bounds of operations on floats and of conversions to them, for error_bound.c. */
#ifndef CHECK_INTERPRETER_FLOAT_BOUND_H
#define CHECK_INTERPRETER_FLOAT_BOUND_H

#include "check/interpreter/error_bound.h"

/* From a float of one size to one of another. */
static inline bool converts_float(unsigned op)
{
    return ir_ops[op].result == IR_FLOAT && ir_ops[op].result_bits &&
           ir_source_type(op, 0) == IR_FLOAT;
}

static inline float worst_of_whole(const float bounds[3])
{
    float worst = MAX(bounds[0], MAX(bounds[1], bounds[2]));
    for (unsigned which = 0; error_bound_allows_any(worst) && which < 3; which++) {
        float whole = error_bound_of_whole(bounds[which]);
        worst = which ? MAX(worst, whole) : MAX(whole, ERROR_BOUND_UNKNOWN);
    }
    return worst;
}

/* The sources are floats whose errors are bounded. */
float float_bound_of_result(const struct error_bound_operation *operation, uint64_t result,
                            const uint64_t bits[3], const float bounds[3]);

/* As `error_bound_propagate`, for a primitive operation on floats that packs none. */
bool float_bound_propagate(unsigned op, bool inexact, struct interpreter_row result,
                           const struct interpreter_row sources[3], const uint8_t *mask,
                           unsigned count);

/* Of a float that is made from bits with no error. */
float float_bound_of_integer(const struct error_bound_operation *operation, uint64_t result);

/* Of a float that every correct compilation computes by the same operation from the same bits. */
float float_bound_of_exact(enum ir_bit_size size, unsigned float_modes, uint64_t result);

/* Whether all the 32-bit floats within the bound round to the same bits as halves. */
bool float_bound_fixes_half(uint32_t bits, float bound);

#endif
