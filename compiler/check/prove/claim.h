/* A rule as a question for the solver. */
#ifndef CHECK_PROVE_CLAIM_H
#define CHECK_PROVE_CLAIM_H

#include "check/prove/meaning.h"
#include "rules/rule.h"

enum prove_claim_form {
    CLAIM_BITS,
    CLAIM_PRODUCTS, /* The same, with shifts as products, for rules that algebra settles. */
    CLAIM_FACTORS,  /* The same, with products as unknowns that obey a few laws. */
    CLAIM_REALS,
};

/* The values that a variable is replaced by, one after the other. */
enum prove_split {
    SPLIT_NONE,
    SPLIT_COUNT,  /* Each value of the low bits that a shift reads. */
    SPLIT_POWERS, /* The powers of two. The caller must drop this unless the premise implies it. */
    SPLIT_BOOLEAN,
};

/* The rule is right if `premise`, `failure` and the formula's truths cannot all hold. */
struct prove_claim {
    struct prove_formula formula;
    Z3_ast premise; /* The rule applies. */
    Z3_ast failure; /* The sides differ, or the replacement is not well formed. */
    struct prove_value variables[RULE_MAX_VARIABLES];
    enum prove_split splits[RULE_MAX_VARIABLES];
    uint8_t cases[RULE_MAX_VARIABLES]; /* Of each split. */
    struct prove_value
        values[RULE_MAX_NODES]; /* Only over the reals is there more than a `word`. */
};

struct prove_claim *prove_state_claim(struct arena *arena, Z3_context z3, const struct rule *rule,
                                      enum prove_claim_form form);

/* Satisfiable just where the rule fails. Shifters, multipliers and selects vanish once an operand
 * is known, so it is written as a choice between up to `max_cases` such cases. */
Z3_ast prove_claim_question(struct prove_claim *claim, bool with_definitions, unsigned max_cases);

Z3_ast prove_is_power_of_two(struct prove_formula *formula, Z3_ast word);

#endif
