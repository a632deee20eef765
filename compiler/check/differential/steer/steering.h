/* Coverage-guided input generation: makes trials for the cases of guards that random inputs missed.
 *
 * An earlier trial that executed the guard, its witness, is run again with a trace of one
 * invocation. The solver finds inputs for as many open cases as it can meet at once, and those are
 * fixed in a copy of the witness's spec. The new trial may execute further guards, and so on.
 *
 * The invariant: steering only chooses inputs, and only ones that an application could supply. The
 * trial is run and judged like any other, so a mistake of the solver can lose coverage but cannot
 * make right code look wrong.
 *
 * In `color = on && 2.0 * u + 1.0 == 8.0 ? a : b`, no random u meets the comparison's CASE_EQUAL.
 * The solver wants 8 of the sum, so 7 of the product, so 3.5 of u. The `&&` would mask the result
 * if `on` were false, so it wants `on` true as well. The new trial is the witness with those inputs
 * fixed, and a fault in the comparison then shows in `color`. */
#ifndef CHECK_DIFFERENTIAL_STEER_STEERING_H
#define CHECK_DIFFERENTIAL_STEER_STEERING_H

#include "check/differential/trial/trial.h"

/* An invocation of an earlier trial. */
struct check_witness {
    const struct check_trial_spec *spec;
    uint32_t invocation, merit;
    /* The guard's value was never used in it. The next trial to execute the guard takes its place,
     * a few times over. */
    bool is_spent;
    uint8_t replacements;
};

/* What the trials have done with one form of a stage. The arrays are by instruction. */
struct check_exploration {
    const struct ir_shader *shader;
    struct interpreter_coverage
        *coverage;      /* Without the cases that singular values may have hidden. */
    uint16_t *ever_met; /* With them. */
    struct check_witness *witnesses;
    const bool *exposed; /* The cases of any other guard count only once steering has tried them. */
    uint16_t *tried;     /* enum interpreter_guard_case: those that steering need not try again. */
    uint16_t *tried_unused; /* Those that it has tried where the value was never used. */
    uint32_t rounds;        /* Of steering. */
};

struct check_exploration check_start_exploration(struct arena *arena,
                                                 const struct ir_shader *shader);

/* Takes over the coverage of a trial that could be compared. Returns whether any of it is new. */
bool check_note_coverage(struct check_exploration *exploration,
                         const struct interpreter_coverage *coverage,
                         const struct check_trial_spec *spec);

/* Whether every instruction has been executed. */
bool check_is_all_executed(const struct check_exploration *exploration);

/* A guard with a case that is neither met nor tried, or IR_NONE. The cases at a boundary
 * get trials of their own, where they cannot hide what the others would show. */
ir_ref check_find_open_guard(const struct check_exploration *exploration, bool at_boundary);

/* `batch` is that of the guard's witness. Returns false if no open case could be solved for, and
 * otherwise fills `spec`. Adds the effort to `work`. */
bool check_steer(struct check_exploration *exploration, const struct check_batch *batch,
                 enum check_form form, ir_ref guard, bool at_boundary,
                 struct check_trial_spec *spec, uint64_t *work);

#endif
