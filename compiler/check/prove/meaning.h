/* What each arithmetic opcode means to the solver. Sources that it does not have are NULL. */
#ifndef CHECK_PROVE_MEANING_H
#define CHECK_PROVE_MEANING_H

#include "check/prove/terms.h"

/* To the bit, as `ir_evaluate_sized` has it. All terms are words: vectors of a value's bits.
 * Their widths give the operating size. */
Z3_ast prove_word_meaning(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c);

/* The part of that for opcodes that read or give floats. */
Z3_ast prove_float_meaning(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b,
                           Z3_ast c);

/* Whether two words are the same float: all NaNs are alike, and a 32-bit denormal is a zero. */
Z3_ast prove_same_float(struct prove_formula *formula, Z3_ast a, Z3_ast b);

/* A value over the reals. Opcodes read `real` where they take a float, and otherwise `word`. */
struct prove_value {
    Z3_ast word, real;
    Z3_ast defined; /* No operation that it depends on has left its domain. */
    /* Whether that form is determined by the value. If not, it is an unconstrained unknown. */
    bool word_is_determined, real_is_determined;
};

/* A value that nothing is known of, in the form that suits `type`. */
struct prove_value prove_real_unknown(struct prove_formula *formula, enum ir_type type,
                                      enum ir_bit_size size);

struct prove_value prove_real_literal(struct prove_formula *formula, enum ir_bit_size size,
                                      uint64_t bits);

struct prove_value prove_real_meaning(struct prove_formula *formula, unsigned op,
                                      const struct prove_value sources[3]);

/* Relates the formula's powers and logarithms. Call it once, after the last `prove_real_meaning`.
 * `factor` is each float literal of the rule, since x^k is worth knowing about for just those. */
void prove_add_power_laws(struct prove_formula *formula, const float *factors,
                          unsigned factor_count);

#endif
