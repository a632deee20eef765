/* From values to registers. docs/back-end.md tells how the steps fit together. */
#ifndef GEN_ALLOCATE_ALLOCATE_H
#define GEN_ALLOCATE_ALLOCATE_H

#include "gen/machine.h"

/* Which copies into payloads may go. A value that lies in a payload cannot be spilled. */
enum coalescing { COALESCE_ALL, COALESCE_NEARBY, COALESCE_PHIS };

/* Gives values that can share registers one name, and removes the copies between them. */
void coalesce(struct machine *machine, enum coalescing extent);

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
struct liveness find_liveness(const struct machine *machine, const struct loop_nest *nest,
                              const uint32_t *order);

/* How many registers the shader may use. */
unsigned register_budget(const struct machine *machine);

/* The first register of each value, or NULL if they do not fit. */
const uint8_t *assign_registers(const struct machine *machine, const uint32_t *order,
                                const struct liveness *liveness);

/* Keeps values in scratch memory until the rest need at most `target` registers. With `linger`,
 * a value that was just in a register is taken from there. Returns how many registers all the
 * values needed before. */
uint32_t spill(struct machine *machine, unsigned target, bool linger);

/* Refuses the program if some instruction would not find its values in their registers. */
void verify_assignment(const struct machine *machine, const uint32_t *order,
                       const uint8_t *registers);

#endif
