/* The dependence graph that both schedulers work from. They order the instructions within each
 * block; branches stay where they are. */
#ifndef INTEL_SCHEDULE_SCHEDULE_H
#define INTEL_SCHEDULE_SCHEDULE_H

#include "intel/mir/liveness.h"

/* `to` may start `latency` cycles after `from`. */
struct schedule_edge {
    uint32_t from, to;
    uint32_t next; /* With the same `from`. */
    uint32_t latency;
};

/* One for each instruction, and one more that ends the last one's edges. */
struct schedule_node {
    uint32_t first_in, first_out; /* The edges into a node are consecutive. */
    uint32_t priority;            /* The critical path: cycles to the last result of its block. */
    uint16_t busy;                /* These three are as in struct gen_timing. */
    uint8_t unit, issue;
    bool feeds_message; /* It is a message with a response, or such a message depends on it. */
};

struct schedule_graph {
    struct schedule_node *nodes;
    LIST(struct schedule_edge) edges;
};

/* Kept with the other analyses of mir/liveness.h. */
const struct schedule_graph *schedule_get_graph(struct mir_shader *machine);

#endif
