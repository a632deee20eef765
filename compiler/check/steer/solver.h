/* Finds inputs under which a guard of a trace meets a chosen case.
 *
 * This is a search, not a decision procedure. A wanted value is carried back through the inverse of
 * each operation until it reaches an input, as in test pattern generation for circuits; the trace
 * is then evaluated forwards to see whether it worked. Choices are seeded, and a few are tried. */
#ifndef CHECK_STEER_SOLVER_H
#define CHECK_STEER_SOLVER_H

#include "check/trial/trial.h"

/* A value from outside that steering may set. */
struct solver_input {
    struct origin origin;
    unsigned uses;  /* enum use */
    uint32_t first; /* Its first step. */
    uint32_t reads; /* How many steps it has. */
};

/* What an attempt changes. */
struct solution {
    uint32_t *values; /* By step. */
    uint32_t set_count;
    uint32_t set[MOST_FIXED_INPUTS]; /* The inputs that have been given values. */
};

struct goal {
    uint32_t step;
    struct guard guard;
    unsigned wanted; /* One enum guard_case. */
};

struct solver {
    const struct scene *scene;
    const struct ir_shader *shader;
    const struct trace *trace;
    LIST(struct solver_input) inputs;
    uint32_t *input_of; /* By step, plus 1. */
    bool *steerable;    /* By step: it depends on an input, and a guard depends on it. */
    bool *changed;
    LIST(uint32_t) order; /* The steerable steps. */
    struct solution current, original, accepted;
    LIST(struct goal) goals; /* Those accepted. */
    uint64_t random;
    bool allows_special; /* The goal asks for NaN or infinity. */
    uint32_t fuel;       /* Of one attempt. */
    uint64_t work;       /* Steps evaluated. */
};

void start_solver(struct solver *solver, const struct scene *scene, const struct ir_shader *shader,
                  const struct trace *trace, uint64_t seed);

enum outcome {
    GOAL_ACCEPTED,
    GOAL_CONFLICTS, /* It can be met, but was not together with those accepted. */
    GOAL_FAILED,
};

enum outcome solve_goal(struct solver *solver, struct goal goal);

/* Adds the inputs that meet the accepted goals. */
void fix_inputs(const struct solver *solver, struct recipe *recipe);

/* Between solver.c and inverse.c. Each returns false if it had to give up; true is no promise. */
bool set_input(struct solver *solver, uint32_t step, uint32_t bits);
bool want_value(struct solver *solver, uint32_t step, uint32_t bits);
bool want_case(struct solver *solver, enum ir_type type, uint32_t left, uint32_t right,
               unsigned wanted);
bool disturb(struct solver *solver, uint32_t step); /* Draws an input behind it afresh. */

static inline uint32_t solver_choice(struct solver *solver, uint32_t count)
{
    solver->random = mix(solver->random, 1);
    return (solver->random >> 32) % count;
}

static inline unsigned step_op(const struct solver *solver, uint32_t step)
{
    return solver->shader->insts[solver->trace->steps[step].at].op;
}

#endif
