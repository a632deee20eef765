/* Which constants an inexact rewrite may compute at compile time.
 *
 * Over the reals, `1.0 - a < 1e-8` is `a > 1.0 - 1e-8`. In floats that bound is 1.0, and the guard
 * no longer holds for a = 1. Regrouping may change how a result is rounded, but it may not lose a
 * constant that the author wrote. */
#ifndef RULES_FOLDING_H
#define RULES_FOLDING_H

#include "ir/evaluate.h"

#include <math.h>

/* From the least to the worst. */
enum fold_loss {
    FOLD_EXACT,
    FOLD_ROUNDS,
    FOLD_SWALLOWS, /* A sum keeps too little of its smaller term. */
    FOLD_UNDERFLOWS,
    FOLD_NOT_FINITE,
};

static inline bool fold_loss_is_safe(enum fold_loss loss)
{
    return loss <= FOLD_ROUNDS;
}

/* How much of its smaller term a sum may lose to rounding. Terms within a factor of 128 of each
 * other always pass, or of 8 in a half, and so does any sum that is exact. */
static inline double fold_tolerance(enum ir_bit_size size)
{
    return size == IR_16_BIT ? 0x1p-7 : size == IR_32_BIT ? 0x1p-16 : 0x1p-45;
}

/* A term of a sum that is further from 1 than this factor is an epsilon or a bound. One within it
 * keeps over half of its bits beside terms near 1, wherever it is added. */
static inline double fold_widest_term(enum ir_bit_size size)
{
    return size == IR_16_BIT ? 0x1p4 : 0x1p10;
}

/* The number that an opcode reads from these bits in the default mode. No float has 8 bits. */
static inline double fold_value(enum ir_bit_size size, uint64_t bits)
{
    return size == IR_32_BIT  ? ir_as_float(ir_flush((uint32_t)bits))
           : size == IR_8_BIT ? NAN
                              : ir_float_value(size, bits);
}

static inline bool fold_resizes_float(unsigned op)
{
    return ir_ops[op].result_bits && ir_ops[op].result == IR_FLOAT &&
           ir_source_type(op, 0) == IR_FLOAT;
}

/* What is lost by evaluating an arithmetic opcode on these constants, at this operating size.
 * check/prove/constants.c tells the solver which cases are safe. */
enum fold_loss fold_loss_of(unsigned op, enum ir_bit_size size, uint64_t a, uint64_t b, uint64_t c);

/* The bits of enum ir_float_mode that bear on an arithmetic opcode at this operating size. Rules,
 * ranges and the losses above hold only where none of them is set. */
unsigned fold_modes_affecting(unsigned op, enum ir_bit_size size);

#endif
