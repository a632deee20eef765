/* The ways in which a rule that is right over the reals may still not change a float program.
 * docs/user/proofs.md gives the standard. No solver is involved. */
#ifndef CHECK_PROVE_HAZARD_H
#define CHECK_PROVE_HAZARD_H

#include "check/prove/example.h"

/* Whether the rule, where it applies, relies on this node's float arithmetic on constants. */
bool prove_computes_constant(const struct rule *rule, unsigned at);

/* Each of these fills in the example's values and outcome, and returns whether they refute. */
typedef bool prove_hazard_test(const struct rule *rule, struct prove_example *example);

/* A computed constant overflows, underflows or swallows a smaller one. */
prove_hazard_test prove_example_loses_constant;

/* The replacement gives a NaN or an infinity where the pattern gives a number, decides a test
 * by overflow or underflow, answers differently for a NaN, an infinity or an underflow, loses a
 * term beside an epsilon, or rounds integers. */
prove_hazard_test prove_example_changes_class;

#endif
