/* Repeats on lavapipe a trial that the interpreter has run. */
#ifndef TESTS_CHECK_LAVAPIPE_TRIAL_H
#define TESTS_CHECK_LAVAPIPE_TRIAL_H

#include "check/differential/trial/trial.h"
#include "tests/check/lavapipe/device.h"

struct repetition {
    bool has_run;           /* Otherwise lavapipe cannot have the trial's memory. */
    const char *difference; /* NULL if the results agree. */
};

struct repetition repeat_on_lavapipe(struct lavapipe *lavapipe, struct lavapipe_limits limits,
                                     const struct check_run *expected);

#endif
