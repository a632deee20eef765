/* From values to registers. docs/back-end.md tells how the steps fit together. */
#ifndef INTEL_REGALLOC_REGALLOC_H
#define INTEL_REGALLOC_REGALLOC_H

#include "intel/mir/liveness.h"

/* Which copies into payloads may go. A value that lies in a payload cannot be spilled. */
enum coalescing { COALESCE_ALL, COALESCE_NEARBY, COALESCE_PHIS };

/* Gives values that can share registers one name, and removes the copies between them. */
void coalesce(struct mir_shader *machine, enum coalescing extent);

/* The first register of each value, or NULL if they do not fit. */
const uint8_t *assign_registers(const struct mir_shader *machine, const uint32_t *order,
                                const struct liveness *liveness);

/* Keeps values in scratch memory until the rest need at most `target` registers. With `linger`,
 * a value that was just in a register is taken from there. Returns how many registers all the
 * values needed before. */
uint32_t spill(struct mir_shader *machine, unsigned target, bool linger);

/* Refuses the program if some instruction would not find its values in their registers. */
void verify_assignment(const struct mir_shader *machine, const uint32_t *order,
                       const uint8_t *registers);

#endif
