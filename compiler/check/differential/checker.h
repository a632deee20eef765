/* The state of one program's check, shared by the files that plan, run and judge its trials. */
#ifndef CHECK_DIFFERENTIAL_CHECKER_H
#define CHECK_DIFFERENTIAL_CHECKER_H

#include "check/differential/check.h"
#include "check/differential/steer/search.h"
#include "check/differential/steer/steering.h"
#include "check/differential/trial/compare.h"
#include "check/differential/trial/evidence.h"
#include "intel/simulator/simulator.h"

/* What the trials have shown about one comparison: source against optimised IR, or that against
 * one binary. */
struct check_finding {
    const char *wrong;
    const struct check_trial_spec *wrong_spec;
    uint32_t compared; /* Trials that were not singular. */
    struct check_evidence *evidence;
};

struct check_binary {
    const struct gen_binary *binary;
    struct simulator *simulator; /* NULL if the code is not legal. */
    struct check_finding finding;
    bool has_run;
};

struct check_stage {
    const struct check_stage_pair *paired;
    struct check_finding finding;
    struct check_exploration explorations[FORM_COUNT];
    struct check_binary *binaries;
    uint32_t binary_count;
    unsigned subgroup_sizes; /* The sum of those to try, if its results depend on them; or 0. */
    uint32_t ended, cut_off, barriers_broken; /* Drawn trials of the source. */
    bool has_grown;                           /* The last trial met a case that none had. */
    bool repeats_growth;     /* The current one is such a trial again, at another subgroup size. */
    uint32_t last_growth;    /* The seed of the last drawn trial that did. */
    uint64_t steps, longest; /* Of all runs of the source, and of one that ended. */
    bool has_endless_runs;
    const struct check_search *search; /* Of a compute shader, if it has found a trial. */
    bool has_long_loops;               /* So it gets few invocations and many steps. */
    uint32_t long_loops_since;         /* A seed. */
};

struct check_state {
    struct arena *arena;
    const struct check_subject *subject;
    const struct check_use_analysis *analysis;
    const struct check_program_pair *pair;
    struct check_stage stages[STAGE_COUNT];
    struct check_binary binaries[INTEL_MAX_BINARIES];
    const struct check_stage
        *steered; /* The stage that the current trial is steered for, or NULL. */
    uint32_t trial_count, next_seed;
    bool keeps_memory; /* The current trial has allocated something that lasts. */
};

/* schedule.c */
void check_run_trials(struct check_state *checker);

/* runs.c */

/* NULL if the binary runs as the optimised IR did, or if that shows nothing. */
const char *check_binary_run(struct check_binary *check, const struct check_run *expected);

/* Loads a binary; `producer` is that of the stage before, or NULL. */
void check_start_binary(struct arena *arena, struct check_binary *check,
                        const struct check_stage_pair *paired, const struct gen_binary *binary,
                        const struct gen_binary *producer);

/* One trial of one stage's two forms. Leaves NULL in `runs` for a form that gave no result. */
const char *check_stage_run(struct check_stage *check, const struct check_batch *batch,
                            const struct check_run *runs[FORM_COUNT]);

void check_start_stage(struct arena *arena, struct check_stage *check,
                       const struct check_stage_pair *paired);

/* Sets the batch of a stage in a trial that has been run before, by running the stages that feed
 * it. */
const struct check_batch *check_replay_batch(const struct check_program_pair *pair,
                                             const struct check_trial_spec *spec, uint32_t index);

/* bisect.c: names the first step of optimisation after which stage `wrong` fails its trial. */
const char *check_bisect_passes(const struct check_state *checker, uint32_t wrong);

#endif
