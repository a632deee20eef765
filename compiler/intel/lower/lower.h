/* Rewrites what the API has and the device lacks into IR that the device can run. It comes between
 * translation and the optimiser. docs/contributor/translation.md lists the passes. */
#ifndef INTEL_LOWER_LOWER_H
#define INTEL_LOWER_LOWER_H

#include "intel/device.h"
#include "ir/ir.h"

/* A pass leaves its own result alone, so IR that was dumped at any point may be lowered again. */
struct intel_lowering {
    const char *name;
    bool (*run)(struct arena *arena, const struct intel_device *device, struct ir_program *program);
};

/* NULL if no lowering pass has this name. */
const struct intel_lowering *intel_find_lowering(const char *name);

/* Runs every pass for `options->device`, and dumps and validates as the options ask. */
void intel_lower(struct arena *arena, const struct options *options, struct ir_program *program);

#endif
