/* How much the trials have shown about each result. A trial that finds no fault shows nothing if
 * its error bounds would have allowed any value, so this looks at the values themselves. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_EVIDENCE_H
#define CHECK_DIFFERENTIAL_TRIAL_EVIDENCE_H

#include "check/differential/trial/trial.h"

/* Counts of values, by how the two runs compared. */
struct check_evidence {
    uint32_t close;       /* Equal, or nearly so for the range of this result. */
    uint32_t unexplained; /* Far apart, though rounding might be the cause. */
    uint32_t vague; /* Those of `close` whose error bound would have allowed a far value too. */
    /* `close` and `unexplained`, where the language leaves the value open. NaN and infinity are
     * never close. */
    uint32_t open_close, open_apart;
    uint32_t not_finite; /* In both runs. */
    float range;         /* The greatest magnitude expected. */
    bool is_written;     /* Of memory: some trial has stored to it. */
    bool lost_nan_test;  /* See check_gather_nan_tests. */
};

/* A stage has an entry for each output, and then these. */
enum { EVIDENCE_OF_MEMORY, EVIDENCE_OF_OUTCOMES, EVIDENCE_EXTRAS };

static inline uint32_t evidence_count(const struct check_stage_pair *paired)
{
    return paired->outputs.indices.count + EVIDENCE_EXTRAS;
}

/* Adds two runs in one batch. Returns whether narrower error bounds are needed: a value is
 * unexplained, or a result's values are often vague. */
bool check_gather_evidence(const struct check_run *expected, const struct check_run *actual,
                           struct check_evidence *evidence);

/* For a source that tested for a NaN which undefined behaviour made, as in `isnan(sqrt(x))`. No
 * answer is wrong by the language, but the shader relies on one, so a result that differs there
 * cannot be called right. */
void check_gather_nan_tests(const struct check_run *expected, const struct check_run *actual,
                            struct check_evidence *evidence);

/* Why the stage cannot be called right, to follow a result's name; or NULL. Sets `entry`. */
const char *check_find_lacking_evidence(const struct check_stage_pair *paired,
                                        const struct check_evidence *evidence, uint32_t *entry);

#endif
