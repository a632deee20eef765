/* The state of one program's check, shared by the files that run trials and judge them. */
#ifndef CHECK_CHECKER_H
#define CHECK_CHECKER_H

#include "check/check.h"
#include "check/simulator/simulator.h"
#include "check/trial/compare.h"

/* What the trials have shown about one comparison: source against optimised IR, or that against
 * one binary. */
struct finding {
    const char *wrong;
    uint32_t wrong_trial;
    uint32_t compared; /* Trials. */
    uint8_t *evidence; /* For `compare_runs`. */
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
    uint8_t *reached[FORM_COUNT];
    uint32_t reached_counts[FORM_COUNT], totals[FORM_COUNT];
    struct binary_check *binaries;
    uint32_t binary_count;
    uint32_t ended, cut_off, barriers_broken; /* Trials of the source. */
    uint32_t last_growth;                     /* The trial that last reached something new. */
    uint64_t steps;
    bool patient; /* Its loops are long: few invocations, many steps. */
    uint32_t patient_since;
};

/* NULL if the binary runs as the optimised IR did, or if that shows nothing. */
const char *check_binary_run(struct binary_check *check, const struct run *expected);

/* Loads a binary; `producer` is that of the stage before, or NULL. */
void start_binary_check(struct arena *arena, struct binary_check *check,
                        const struct gen_binary *binary, const struct gen_binary *producer);

/* One trial of one stage's two forms. Leaves NULL in `runs` for a form that gave no result. */
const char *check_stage_run(struct stage_check *check, const struct scene *scene,
                            const struct run *runs[FORM_COUNT]);

void start_stage_check(struct arena *arena, struct stage_check *check,
                       const struct paired_stage *paired);

/* Names the first step of optimisation after which stage `wrong` fails its trial. */
const char *find_culprit(struct arena *arena, const struct check_subject *subject,
                         const struct usage *usage, const struct stage_check *checks,
                         uint32_t wrong);

#endif
