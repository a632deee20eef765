/* The order of the instructions within each block. Branches stay where they are. */
#ifndef INTEL_SCHEDULE_SCHEDULE_H
#define INTEL_SCHEDULE_SCHEDULE_H

#include "intel/mir/liveness.h"

/* `to` may start `latency` cycles after `from`. */
struct edge {
    uint32_t from, to;
    uint32_t next; /* With the same `from`. */
    uint32_t latency;
};

/* One for each instruction, and one more that ends the last one's edges. */
struct node {
    uint32_t first_in, first_out; /* The edges into a node are consecutive. */
    uint32_t priority;            /* Cycles from here to the last result of its block. */
    uint16_t busy;
    uint8_t unit, issue;
    bool feeds_message; /* It is, or leads to, one whose response is worth waiting less for. */
};

struct graph {
    struct node *nodes;
    LIST(struct edge) edges;
};

struct graph find_dependencies(const struct mir_shader *machine);

struct schedule {
    const uint32_t *order; /* The instruction for each position. */
    uint64_t cycles;       /* As they will be estimated, unless the registers add stalls. */
};

/* An order in which few instructions wait. No more registers are live than `budget`, or than were
 * before. */
struct schedule schedule_for_latency(const struct mir_shader *machine, const struct graph *graph,
                                     const struct liveness *liveness, unsigned budget);

/* Moves the instructions of blocks that need more than `budget` registers so that they need fewer.
 */
void reorder_for_pressure(struct mir_shader *machine, const struct loop_nest *nest,
                          unsigned budget);

#endif
