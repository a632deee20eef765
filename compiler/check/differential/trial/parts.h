/* Splits a word of two runs into the values that its error bound is about: bytes, halves, the word
 * itself, or a double together with the next word. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_PARTS_H
#define CHECK_DIFFERENTIAL_TRIAL_PARTS_H

#include "check/differential/trial/trial.h"

struct check_part {
    enum ir_bit_size size;
    unsigned offset; /* In the word, in bytes. */
    uint64_t expected, actual;
    float bound, actual_bound;
    bool present; /* The actual value. */
};

struct check_parts {
    struct check_part items[4];
    unsigned count; /* 0 for the high word of a double, which goes with the low one. */
};

/* There are none if the expected run has no such value. */
void check_output_parts(const struct check_run *expected, const struct check_run *actual,
                        uint32_t output, uint32_t row, struct check_parts *parts);

/* `word` is one of the trial's lines. */
void check_memory_parts(const struct check_run *expected, const struct check_run *actual,
                        uint32_t word, struct check_parts *parts);

/* Stands for the part in the tests of error_bound.h for NaN and infinity. */
static inline uint32_t expected_single(const struct check_part *part)
{
    return part->size == IR_8_BIT ? 0 : single_of_same_class(part->size, part->expected);
}

#endif
