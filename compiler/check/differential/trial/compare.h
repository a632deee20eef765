/* Sets two runs in one scene side by side. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_COMPARE_H
#define CHECK_DIFFERENTIAL_TRIAL_COMPARE_H

#include "check/differential/trial/trial.h"

enum { DIFFERENCE_NO_PORT = PORT_COUNT };

struct difference {
    const char *text; /* NULL if the runs agree. */
    uint32_t invocation, port;
};

/* The first result that is outside the doubt of the expected one. */
struct difference compare_runs(const struct run *expected, const struct run *actual);

/* The values from outside that the differing result depends on, a line for each kind. */
const char *describe_inputs(const struct run *expected, struct difference difference);

/* "0.5 (0x3f000000)" or "7 (0x00000007)". */
const char *describe_bits(struct arena *arena, uint32_t bits);

#endif
