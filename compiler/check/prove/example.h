/* A rule on one set of values, worked out by `ir_evaluate_sized`. No solver is involved. */
#ifndef CHECK_PROVE_EXAMPLE_H
#define CHECK_PROVE_EXAMPLE_H

#include "rules/rule.h"

enum prove_example_outcome {
    EXAMPLE_IDLE, /* The rule does not apply to these values. */
    EXAMPLE_HOLDS,
    EXAMPLE_DIFFERS,
    EXAMPLE_NO_BOOLEAN, /* The replacement gives something else to an operand that takes one. */
    /* The hazards of an inexact rule; see hazard.h. */
    EXAMPLE_LOSES_CONSTANT,
    EXAMPLE_NOT_FINITE,
    EXAMPLE_LEAVES_RANGE,
    EXAMPLE_DROPS_NAN_TEST,
    EXAMPLE_DROPS_INFINITY_TEST,
    EXAMPLE_DROPS_UNDERFLOW_TEST,
    EXAMPLE_LOSES_TERM,
    EXAMPLE_ROUNDS_INTEGERS,
};

struct prove_example {
    uint64_t variables[RULE_MAX_VARIABLES];
    bool unknown[RULE_MAX_NODES]; /* The questions that get a no, even if they are true. */
    uint64_t values[RULE_MAX_NODES];
    enum prove_example_outcome outcome;
    uint8_t culprit; /* The node that is no boolean, or that loses a constant. */
};

/* Fills in the values and the outcome, and returns whether they refute the rule. An inexact rule
 * is refuted only by a difference that rounding cannot explain. */
bool prove_example_refutes(const struct rule *rule, struct prove_example *example);

/* Tries plain, edge and random values, in that order. `applies` tells whether any met the
 * condition. */
bool prove_find_counter_example(const struct rule *rule, struct prove_example *example,
                                bool *applies);

/* The type in which the two sides are compared. */
enum ir_type prove_result_type(const struct rule *rule);

/* The cases outside an opcode's domain in which the hardware gives an ordinary number. */
bool prove_is_undefined(unsigned op, double x, double y);

/* The first source of the nodes from `first` to `last` that should be a boolean, or -1. */
int prove_find_non_boolean(const struct rule *rule, const uint64_t *values, unsigned first,
                           unsigned last);

static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 32;
}

#endif
