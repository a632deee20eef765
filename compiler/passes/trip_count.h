/* How often a loop goes round. The unroller needs an exact answer for short loops, and the
 * `weighted cycles` measure a bound for loops of any length. */
#ifndef PASSES_TRIP_COUNT_H
#define PASSES_TRIP_COUNT_H

#include "passes/analysis.h"

struct known_value {
    bool known;
    uint32_t bits;
};

/* Runs a loop's counters and exit conditions on constants, so any induction will do. */
struct trip_counter {
    struct arena *arena;
    const struct ir_shader *shader;
    const struct analysis *analysis;
    struct known_value *values; /* By instruction, as they were in the last trip. */
    bool *relevant;
    uint32_t *bounds; /* For find_trip_counts: the counts so far, by their loops' positions. */
    LIST(ir_ref) steps;
    LIST(struct known_value) next;
    ir_ref loop;
};

struct loop_exit {
    uint32_t trips;     /* The last of them ends at `exit`. 0 if no exit is sure to be taken. */
    ir_ref exit;        /* A `break_if`. */
    uint32_t undecided; /* Breaks on the way that may or may not be taken. */
};

struct trip_counter trip_counter_create(struct arena *arena, const struct ir_shader *shader,
                                        const struct analysis *analysis);

/* The first exit that is sure to be taken within `most_trips`. */
struct loop_exit trip_counter_run(struct trip_counter *counter, ir_ref loop, uint32_t most_trips);

/* For each loop, in the order in which they begin: how often its body runs at most, or 0 if that
 * is not known. A count that depends on an outer loop's counter is that of its middle trip.
 * NULL if there are no loops. */
const uint32_t *find_trip_counts(struct arena *arena, const struct ir_shader *shader);

#endif
