/* Proves a rule for all values, or refutes it with some. docs/user/proofs.md has the method. */
#ifndef CHECK_PROVE_PROVE_H
#define CHECK_PROVE_PROVE_H

#include "check/prove/example.h"

#include <stdio.h>

enum proof_verdict {
    PROOF_EXACT,
    PROOF_OVER_REALS,
    PROOF_REFUTED,
    PROOF_TIMED_OUT,
    PROOF_UNDECIDED, /* The solver lacks the knowledge, and no failure of its was a real one. */
};

struct proof {
    enum proof_verdict verdict;
    const struct rule *instance; /* The one that is refuted or unproved. */
    bool vacuous;                /* Proved only because the rule never applies. */
    bool confirmed;              /* Refuted, and `example` shows it in bits. */
    struct prove_example example;
    /* Refuted, but not confirmed: the real numbers for which it fails, where they are floats. The
     * replacement's is NULL if it is not defined. */
    const char *reals[RULE_MAX_VARIABLES], *real_pattern, *real_replacement;
};

struct proof_options {
    unsigned milliseconds; /* For one instance of a rule. */
    bool solver_only;      /* Do not try values first. */
};

struct prover;

/* The prover lives in `arena`, and so do the texts of its proofs. */
struct prover *prover_create(struct arena *arena, struct proof_options options);
void prover_destroy(struct prover *prover);

/* Proves each instance. One that is refuted is reported before one that is unproved. */
struct proof prove_rule(struct prover *prover, const struct rule *rule);

/* A line with the verdict and the rule, then any values or advice, indented. */
void proof_print(FILE *file, const struct rule *rule, const struct proof *proof);

/* An indented line with the sizes of all its instances, if it has a choice of them. */
void proof_print_sizes(FILE *file, const struct rule *rule);

#endif
