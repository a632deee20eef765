/* Sets two runs in one batch side by side. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_COMPARE_H
#define CHECK_DIFFERENTIAL_TRIAL_COMPARE_H

#include "check/differential/trial/trial.h"

enum { DIFFERENCE_NO_IO_INDEX = IO_INDEX_COUNT };

struct check_difference {
    const char *text; /* NULL if the runs agree. */
    uint32_t invocation, io_index;
};

/* The first result that is outside the error bound of the expected one. */
struct check_difference check_compare_runs(const struct check_run *expected,
                                           const struct check_run *actual);

/* The values from outside that the differing result depends on, a line for each kind. */
const char *check_describe_inputs(const struct check_run *expected,
                                  struct check_difference difference);

/* "0.5 (0x3f000000)" or "7 (0x00000007)". */
const char *check_describe_bits(struct arena *arena, enum ir_bit_size size, uint64_t bits);

#endif
