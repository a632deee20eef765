/* The state of one program's check, shared by the files that plan, run and judge its trials. */
#ifndef CHECK_DIFFERENTIAL_CHECKER_H
#define CHECK_DIFFERENTIAL_CHECKER_H

#include "check/differential/check.h"
#include "check/differential/steer/steering.h"
#include "check/differential/trial/compare.h"
#include "check/differential/trial/evidence.h"
#include "intel/simulator/simulator.h"

/* What the trials have shown about one comparison: source against optimised IR, or that against
 * one binary. */
struct finding {
    const char *wrong;
    const struct recipe *wrong_recipe;
    uint32_t compared; /* Trials that were not singular. */
    struct evidence *evidence;
};

struct binary_check {
    const struct gen_binary *binary;
    struct simulator *simulator; /* NULL if the code is not legal. */
    struct finding finding;
    bool has_run;
};

struct stage_check {
    const struct paired_stage *paired;
    struct finding finding;
    struct exploration explorations[FORM_COUNT];
    struct binary_check *binaries;
    uint32_t binary_count;
    uint32_t ended, cut_off, barriers_broken; /* Drawn trials of the source. */
    bool has_grown;                           /* The last trial met a case that none had. */
    uint32_t last_growth;                     /* The seed of the last drawn trial that did. */
    uint64_t steps, longest; /* Of all runs of the source, and of one that ended. */
    bool patient;            /* Its loops are long: few invocations, many steps. */
    uint32_t patient_since;  /* A seed. */
};

struct checker {
    struct arena *arena;
    const struct check_subject *subject;
    const struct usage *usage;
    const struct pairing *pairing;
    struct stage_check stages[STAGE_COUNT];
    struct binary_check binaries[GEN_MAX_BINARIES];
    const struct stage_check
        *steered; /* The stage that the current trial is steered for, or NULL. */
    uint32_t trial_count, next_seed;
    bool keeps_memory; /* The current trial has allocated something that lasts. */
};

/* schedule.c */
void run_all_trials(struct checker *checker);

/* runs.c */

/* NULL if the binary runs as the optimised IR did, or if that shows nothing. */
const char *check_binary_run(struct binary_check *check, const struct run *expected);

/* Loads a binary; `producer` is that of the stage before, or NULL. */
void start_binary_check(struct arena *arena, struct binary_check *check,
                        const struct paired_stage *paired, const struct gen_binary *binary,
                        const struct gen_binary *producer);

/* One trial of one stage's two forms. Leaves NULL in `runs` for a form that gave no result. */
const char *check_stage_run(struct stage_check *check, const struct scene *scene,
                            const struct run *runs[FORM_COUNT]);

void start_stage_check(struct arena *arena, struct stage_check *check,
                       const struct paired_stage *paired);

/* Sets the scene of a stage in a trial that has been run before, by running the stages that feed
 * it. */
const struct scene *replay_scene(const struct pairing *pairing, const struct recipe *recipe,
                                 uint32_t index);

/* culprit.c: names the first step of optimisation after which stage `wrong` fails its trial. */
const char *find_culprit(const struct checker *checker, uint32_t wrong);

#endif
