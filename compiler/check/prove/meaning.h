/* What each arithmetic opcode means to the solver. Sources that it does not have are NULL. */
#ifndef CHECK_PROVE_MEANING_H
#define CHECK_PROVE_MEANING_H

#include "check/prove/terms.h"

/* To the bit, as `ir_evaluate` has it. All terms are words. */
Z3_ast word_meaning(struct formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c);

/* The part of that for opcodes that read or give floats. */
Z3_ast float_meaning(struct formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c);

/* Whether two words are the same float: all NaNs are alike, and a denormal is a zero. */
Z3_ast same_float(struct formula *formula, Z3_ast a, Z3_ast b);

/* A value over the reals. Opcodes read `real` where they take a float, and otherwise `word`. */
struct value {
    Z3_ast word, real;
    Z3_ast defined; /* No operation that it depends on has left its domain. */
    /* Whether that form is determined by the value. If not, it is an unconstrained unknown. */
    bool word_is_true, real_is_true;
};

/* A value that nothing is known of, in the form that suits `type`. */
struct value real_unknown(struct formula *formula, enum ir_type type);

struct value real_literal(struct formula *formula, uint32_t bits);

struct value real_meaning(struct formula *formula, unsigned op, const struct value sources[3]);

/* Relates the formula's powers and logarithms. Call it once, after the last `real_meaning`.
 * `factor` is each float literal of the rule, since x^k is worth knowing about for just those. */
void add_power_laws(struct formula *formula, const float *factors, unsigned factor_count);

#endif
