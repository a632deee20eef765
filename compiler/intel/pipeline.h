/* Finds an order and registers for a shader at one width. */
#ifndef INTEL_PIPELINE_H
#define INTEL_PIPELINE_H

#include "intel/regalloc/regalloc.h"
#include "intel/select/select.h"

struct fit {
    const uint32_t *order; /* NULL for the order in which the instructions lie. */
    const uint8_t *registers;
    uint32_t peak;
    uint32_t demand;      /* The peak before spilling; 0 if nothing was spilled. */
    uint32_t least_peak;  /* Before scheduling for latency. */
    uint64_t cycle_limit; /* Given. If not 0, code that takes as many is of no use. */
};

/* `machine` is as `select_instructions` wants it. Returns false if the shader would have to spill,
 * or be over the limit.
 */
bool fit_in_registers(struct mir_shader *machine, const struct shader_plan *plan, struct fit *fit);

/* The same, spilling what it must. */
void fit_with_spills(struct mir_shader *machine, const struct shader_plan *plan, struct fit *fit);

#endif
