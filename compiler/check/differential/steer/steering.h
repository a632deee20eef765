/* Makes up trials for the cases of guards that drawn inputs have not met.
 *
 * An earlier trial that executed the guard is run again with a trace of one invocation, the solver
 * finds inputs for as many open cases as it can meet at once, and those are fixed in a copy of that
 * trial's recipe. The new trial may execute guards that none had, and so the search goes deeper. */
#ifndef CHECK_DIFFERENTIAL_STEER_STEERING_H
#define CHECK_DIFFERENTIAL_STEER_STEERING_H

#include "check/differential/trial/trial.h"

/* An invocation of an earlier trial. */
struct witness {
    const struct recipe *recipe;
    uint32_t invocation, merit;
    /* The guard's value was never used in it. The next trial to execute the guard takes its place,
     * a few times over. */
    bool is_spent;
    uint8_t replacements;
};

/* What the trials have done with one form of a stage. The arrays are by instruction. */
struct exploration {
    const struct ir_shader *shader;
    struct coverage *coverage; /* Without the cases that singular values may have hidden. */
    uint16_t *ever_met;        /* With them. */
    struct witness *witnesses;
    const bool *exposed; /* The cases of any other guard count only once steering has tried them. */
    uint16_t *tried;     /* enum guard_case: those that steering need not try again. */
    uint16_t *tried_unused; /* Those that it has tried where the value was never used. */
    uint32_t rounds;        /* Of steering. */
};

struct exploration start_exploration(struct arena *arena, const struct ir_shader *shader);

/* Takes over the coverage of a trial that could be compared. Returns whether any of it is new. */
bool note_coverage(struct exploration *exploration, const struct coverage *coverage,
                   const struct recipe *recipe);

/* Whether every instruction has been executed. */
bool is_all_executed(const struct exploration *exploration);

/* A guard with a case that is neither met nor tried, or IR_NONE. The cases at a boundary
 * get trials of their own, where they cannot hide what the others would show. */
ir_ref find_open_guard(const struct exploration *exploration, bool at_boundary);

/* `scene` is that of the guard's witness. Returns false if no open case could be solved for, and
 * otherwise fills `recipe`. Adds the effort to `work`. */
bool steer(struct exploration *exploration, const struct scene *scene, enum form form, ir_ref guard,
           bool at_boundary, struct recipe *recipe, uint64_t *work);

#endif
