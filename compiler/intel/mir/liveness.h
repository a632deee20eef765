/* When each value needs its registers. */
#ifndef INTEL_MIR_LIVENESS_H
#define INTEL_MIR_LIVENESS_H

#include "intel/mir/mir.h"

/* A value holds its registers in rows `start` to `end` - 1, where row N is the moment after the
 * instruction at position N. Both arms of a branch may run, so a lifetime has no holes. */
struct mir_lifetime {
    uint32_t start, end;
};

struct mir_liveness {
    struct mir_lifetime *values; /* `end` is 0 for a value that no instruction names. */
    int32_t *pressure;           /* The registers in use, by row. */
    uint32_t peak;
};

/* What is known of the instructions as they stand, each part worked out when it is first asked for.
 * The pipeline forgets it after a pass that changes them. */
struct mir_analyses {
    struct mir_loop_nest nest;
    struct mir_liveness liveness;
    const struct schedule_graph *dependences; /* The schedulers fill this in. */
};

const struct mir_loop_nest *mir_get_loops(struct mir_shader *machine);
const struct mir_liveness *mir_get_liveness(struct mir_shader *machine);
void mir_forget_analyses(struct mir_shader *machine, bool keep_loops);

/* The liveness that the shader would have in another order, which gives the instruction for each
 * position. NULL is the order in which they lie. */
struct mir_liveness mir_find_liveness(const struct mir_shader *machine,
                                      const struct mir_loop_nest *nest, const uint32_t *order);

/* Whether the instruction is a move that takes some channels' values from the places of others. */
bool mir_crosses_channels(const struct gen_inst *inst, const struct mir_value *source);

/* How many registers the shader may use. */
unsigned mir_register_budget(const struct mir_shader *machine);

#endif
