/* Lets a run of the source round as a run of the optimised IR did.
 *
 * A hash such as `fract(sin(x) * 43758.5)` magnifies the last bit of x, so its error bound spans
 * its range and allows any result. But if the optimised IR computed a value within the narrow bound
 * of x, the source might have rounded to that very value. The source takes it and goes on with no
 * error, and a right compilation then gives the same hash. */
#ifndef CHECK_INTERPRETER_ROUNDINGS_H
#define CHECK_INTERPRETER_ROUNDINGS_H

#include "support/arena.h"

#include <stdbool.h>

/* The magnitudes of the floats that each invocation computed, as bits. */
struct interpreter_roundings {
    uint32_t *magnitudes; /* By invocation, `capacity` each. */
    uint32_t *counts;
    uint32_t invocations, capacity;
    bool complete; /* A run records them until they are, and then follows them. */
};

/* With room for a run of `steps` steps, within reason. */
struct interpreter_roundings *interpreter_start_roundings(struct arena *arena, uint32_t invocations,
                                                          uint64_t steps);

void interpreter_complete_roundings(struct interpreter_roundings *roundings);

#endif
