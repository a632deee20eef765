/* Finds inputs under which a guard of a trace meets a chosen case.
 *
 * This is a search, not a decision procedure. A wanted value is carried back through the inverse of
 * each operation until it reaches an input, as in test pattern generation for circuits; the trace
 * is then evaluated again to see whether it worked. Choices are seeded, and a few are tried. */
#ifndef CHECK_DIFFERENTIAL_STEER_SOLVER_H
#define CHECK_DIFFERENTIAL_STEER_SOLVER_H

#include "check/differential/steer/masking.h"
#include "check/differential/trial/trial.h"

/* A value from outside that steering may set. */
struct check_solver_input {
    struct interpreter_origin origin;
    unsigned uses;  /* enum check_use */
    uint32_t first; /* Its first step. */
    uint32_t reads; /* How many steps it has. */
    bool is_set;    /* In the current solution, to `bits`. */
    uint64_t bits;
};

/* The inputs that have been given values. */
struct check_solution {
    uint32_t count;
    struct {
        uint32_t input;
        uint64_t bits;
    } set[MOST_FIXED_INPUTS];
};

/* Steps are evaluated on demand, and again only if an input behind them may have changed. */
struct check_solver_step {
    /* Bit n % 64 for each input n that it depends on. 0 if it cannot be steered. */
    uint64_t behind;
    uint64_t bits;
    uint16_t input;   /* Plus 1. */
    uint8_t size;     /* enum ir_bit_size */
    bool is_sized;    /* Not all its values have 32 bits. */
    uint32_t version; /* The solver's, when `bits` was worked out. */
};

struct check_goal {
    uint32_t step;
    struct interpreter_guard guard;
    unsigned wanted;        /* One enum interpreter_guard_case. */
    enum check_masks masks; /* Those that the step's value must get through. */
};

struct check_solver {
    const struct check_batch *batch;
    enum check_form form;
    const struct ir_shader *shader;
    const struct interpreter_trace *trace;
    const struct check_path_edge *passages;
    LIST(uint32_t) discards; /* The steps of their conditions. */
    LIST(struct check_solver_input) inputs;
    struct check_solver_step *steps;
    uint32_t version;    /* Counts the changes of inputs. */
    uint64_t recent[64]; /* Entry n has the bits of the inputs of the last n + 1 changes. */
    uint64_t ever_changed;
    struct check_solution current, accepted;
    LIST(struct check_goal) goals; /* Those accepted. */
    uint64_t random;
    bool allows_special; /* The goal asks for NaN or infinity. */
    float greatest;      /* The magnitude that the goal lets an input have, if more than usual. */
    uint32_t fuel;       /* Of one attempt. */
    uint64_t work;       /* Steps evaluated. */
};

void check_start_solver(struct check_solver *solver, const struct check_batch *batch,
                        enum check_form form, const struct interpreter_trace *trace, uint64_t seed);

enum check_goal_result {
    GOAL_ACCEPTED,
    GOAL_CONFLICTS, /* It can be met, but was not together with those accepted. */
    GOAL_FAILED,
};

enum check_goal_result check_solve_goal(struct check_solver *solver, struct check_goal goal);

/* Accepts inputs under which a loop goes on where the step `exit` left it, until its counter has
 * moved by `distance` more. Returns false if it finds none. */
bool check_solve_longer_loop(struct check_solver *solver, uint32_t exit, float distance);

/* The cases that an accepted goal's guard meets, which may be more than it wanted. */
unsigned check_accepted_cases(struct check_solver *solver, struct check_goal goal);

/* Adds the inputs that meet the accepted goals. */
void check_fix_inputs(struct check_solver *solver, struct check_trial_spec *spec);

/* Between solver.c and inverse.c. Those that change inputs return false if they had to give up;
 * true is no promise. */
uint64_t check_solver_step_bits(struct check_solver *solver, uint32_t at);
bool check_solver_set_input(struct check_solver *solver, uint32_t step, uint64_t bits);
bool check_solver_want_value(struct check_solver *solver, uint32_t at, uint64_t bits);
bool check_solver_want_case(struct check_solver *solver, enum ir_type type, uint32_t left,
                            uint32_t right, unsigned wanted);
bool check_solver_want_steered_case(struct check_solver *solver, struct check_goal goal,
                                    uint32_t left, uint32_t right);
bool check_solver_redraw(struct check_solver *solver,
                         uint32_t step); /* Draws an input behind it afresh. */

static inline uint32_t solver_choice(struct check_solver *solver, uint32_t count)
{
    solver->random = mix(solver->random, 1);
    return (solver->random >> 32) % count;
}

static inline enum ir_bit_size step_size(const struct check_solver *solver, uint32_t step)
{
    return solver->steps[step].size;
}

/* The value that a step had in the trace. */
static inline float traced_number(const struct check_solver *solver, enum ir_type type,
                                  uint32_t step)
{
    enum ir_bit_size size = step_size(solver, step);
    uint64_t bits = solver->trace->steps[step].bits;
    return type == IR_FLOAT ? (float)float_value(size, bits) : (float)ir_sign_extend(size, bits);
}

static inline bool is_steerable(const struct check_solver *solver, uint32_t step)
{
    return solver->steps[step].behind;
}

static inline unsigned step_op(const struct check_solver *solver, uint32_t step)
{
    return solver->shader->insts[solver->trace->steps[step].at].op;
}

#endif
