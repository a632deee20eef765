/* How often a loop goes round. The unroller needs an exact answer for short loops, and the
 * `weighted cycles` measure a bound for loops of any length. */
#ifndef PASSES_TRIP_COUNT_H
#define PASSES_TRIP_COUNT_H

#include "passes/analysis.h"

struct trip_value {
    bool known;
    uint64_t bits;
};

/* Runs a loop's counters and exit conditions on constants, so any induction will do. */
struct trip_counter {
    struct arena *arena;
    const struct ir_shader *shader;
    const struct pass_analysis *analysis;
    struct trip_value *values; /* By instruction, as they were in the last trip. */
    bool *relevant;
    uint32_t *bounds; /* For trip_count_loops: the counts so far, by their loops' positions. */
    LIST(ir_ref) steps;
    LIST(struct trip_value) next;
    ir_ref loop;
};

struct trip_exit {
    uint32_t trips;     /* The last of them ends at `exit`. 0 if no exit is sure to be taken. */
    ir_ref exit;        /* A `break_if`. */
    uint32_t undecided; /* Breaks on the way that may or may not be taken. */
};

struct trip_counter trip_counter_create(struct arena *arena, const struct ir_shader *shader,
                                        const struct pass_analysis *analysis);

/* The first exit that is sure to be taken within `most_trips`. */
struct trip_exit trip_counter_run(struct trip_counter *counter, ir_ref loop, uint32_t most_trips);

/* For each loop, in the order in which they begin: how often its body runs at most, or 0 if that
 * is not known. A count that depends on an outer loop's counter is that of its middle trip.
 * NULL if there are no loops. */
const uint32_t *trip_count_loops(struct arena *arena, const struct ir_shader *shader);

#endif
