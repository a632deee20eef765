/* Which constants an inexact rewrite may compute at compile time.
 *
 * Over the reals, `1.0 - a < 1e-8` is `a > 1.0 - 1e-8`. In floats that bound is 1.0, and the guard
 * no longer holds for a = 1. Regrouping may change how a result is rounded, but it may not lose a
 * constant that the author wrote. */
#ifndef RULES_FOLDING_H
#define RULES_FOLDING_H

#include <stdbool.h>
#include <stdint.h>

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
 * other always pass, and so does any sum that is exact. */
#define FOLD_TOLERANCE 0x1p-16f

/* A term of a sum that is further from 1 than this factor is an epsilon or a bound. One within it
 * keeps 14 bits beside terms near 1, wherever it is added. */
#define FOLD_WIDEST_TERM 0x1p10f

/* What is lost by evaluating an arithmetic opcode on these constants. check/prove/constants.c
 * tells the solver which cases are safe. */
enum fold_loss fold_loss_of(unsigned op, uint32_t a, uint32_t b, uint32_t c);

#endif
