/* When each value needs its registers. */
#ifndef INTEL_MIR_LIVENESS_H
#define INTEL_MIR_LIVENESS_H

#include "intel/mir/mir.h"

/* A value holds its registers in rows `start` to `end` - 1, where row N is the moment after the
 * instruction at position N. Both arms of a branch may run, so a lifetime has no holes. */
struct lifetime {
    uint32_t start, end;
};

struct liveness {
    struct lifetime *values; /* `end` is 0 for a value that no instruction names. */
    int32_t *pressure;       /* The registers in use, by row. */
    uint32_t peak;
};

/* `order` gives the instruction at each position; NULL is the order in which they lie. */
struct liveness find_liveness(const struct mir_shader *machine, const struct loop_nest *nest,
                              const uint32_t *order);

/* How many registers the shader may use. */
unsigned register_budget(const struct mir_shader *machine);

#endif
