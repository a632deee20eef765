/* Evaluates the arithmetic opcodes as opcodes.h defines them, for the constant folder and the
 * interpreter.
 *
 * Floats are IEEE's, rounded to nearest even. As on most GPUs, denormal sources and results of 32
 * bits count as zero; only fneg, fabs and bcsel pass them through. A shader's enum ir_float_mode
 * changes both. Which NaN comes out is not specified. */
#ifndef IR_EVALUATE_H
#define IR_EVALUATE_H

#include "ir/opcodes.h"
#include "ir/operands.h"

#include <string.h>

#define IR_SIGN_BIT 0x80000000u
#define IR_FLOAT_ONE 0x3f800000u

static inline float ir_as_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t ir_as_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint32_t ir_flush(uint32_t bits)
{
    return bits & 0x7f800000u ? bits : bits & IR_SIGN_BIT;
}

/* The value of a float of 16, 32 or 64 bits, and the bits of the nearest one. Both keep denormals.
 */
double ir_float_value(enum ir_bit_size size, uint64_t bits);
uint64_t ir_float_bits(enum ir_bit_size size, double value);

/* `op` must be IR_ARITHMETIC, and `size` one of its operating sizes. Sources that it does not have
 * are ignored. Sources and result have zeros above their size. */
uint64_t ir_evaluate_sized(unsigned op, enum ir_bit_size size, unsigned float_modes, uint64_t a,
                           uint64_t b, uint64_t c);

/* The same, faster, where all values have 32 bits and there is no float mode. */
uint32_t ir_evaluate(unsigned op, uint32_t a, uint32_t b, uint32_t c);

/* The same for `count` channels at once. All three arrays must be readable. */
void ir_evaluate_many(unsigned op, uint32_t *results, const uint32_t *a, const uint32_t *b,
                      const uint32_t *c, unsigned count);

/* plane[0] * u + plane[1] * v + plane[2] */
uint32_t ir_interpolate(const uint32_t plane[3], uint32_t u, uint32_t v);

/* What an atomic leaves in memory that held `old`. */
uint64_t ir_evaluate_atomic(enum ir_atomic operation, enum ir_bit_size size, uint64_t old,
                            uint64_t first, uint64_t second);

unsigned ir_reduction_op(enum ir_reduction reduction);

/* What an exclusive scan gives to the first running channel. */
uint64_t ir_reduction_identity(enum ir_reduction reduction, enum ir_bit_size size);

uint16_t ir_float_to_half(uint32_t bits);
uint32_t ir_half_to_float(uint16_t half);

#endif
