/* A guard's case shows a fault only if the result is used, and a select, a phi or a boolean `and`
 * may throw it away. This finds such guards, and the conditions that let a result through. */
#ifndef CHECK_DIFFERENTIAL_STEER_MASKING_H
#define CHECK_DIFFERENTIAL_STEER_MASKING_H

#include "check/interpreter/guards.h"
#include "check/interpreter/trace.h"

/* By instruction: some path leads from it to an effect or a branch with no mask on the way. */
const bool *check_find_exposed(struct arena *arena, const struct ir_shader *shader);

/* How much of what can hide a value is heeded. */
enum check_masks {
    MASKS_NONE,
    MASKS_LOGICAL, /* Selects, boolean operations and discards. */
    MASKS_ALL,     /* Also factors of zero, minima, maxima and saturation. */
};

/* Holds if two steps meet one of the `wanted` cases and none of the `unwanted`. */
struct check_condition {
    uint32_t left, right;
    uint16_t wanted, unwanted; /* enum interpreter_guard_case */
    uint8_t type;              /* enum ir_type */
};

static inline struct check_condition truth_condition(uint32_t step, bool truth)
{
    return (struct check_condition){step, 0, truth ? CASE_ABOVE : CASE_EQUAL, 0, IR_BOOL};
}

static inline bool condition_holds(struct check_condition condition, enum ir_bit_size size,
                                   uint64_t left, uint64_t right)
{
    unsigned cases = interpreter_guard_cases_met(condition.type, size, left, right);
    return cases & condition.wanted && !(cases & condition.unwanted);
}

/* One edge of a step's path to an effect or a branch. */
struct check_path_edge {
    uint32_t cost; /* 0 if the value is never used; otherwise more, the more there is to change. */
    uint32_t user; /* 0 where the path ends. */
    struct check_condition condition; /* For the value to get through. None if `left` is 0. */
};

/* By step. Each path is one with the fewest conditions that the trace does not meet already. */
const struct check_path_edge *check_find_passages(struct arena *arena,
                                                  const struct ir_shader *shader,
                                                  const struct interpreter_trace *trace);

#endif
