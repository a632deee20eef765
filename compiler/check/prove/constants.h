/* The claim that every constant which an inexact rule computes is safe to fold. */
#ifndef CHECK_PROVE_CONSTANTS_H
#define CHECK_PROVE_CONSTANTS_H

#include "check/prove/claim.h"

/* True just where `fold_loss_of` gives a loss that is safe. Sources that `op` does not have are
 * NULL. */
Z3_ast prove_fold_is_safe(struct prove_formula *formula, unsigned op, Z3_ast a, Z3_ast b, Z3_ast c);

/* The rule to the bit, with finite constants. It fails where one of the operations that
 * `prove_computes_constant` names is not safe. */
struct prove_claim *prove_state_constants_claim(struct arena *arena, Z3_context z3,
                                                const struct rule *rule);

#endif
