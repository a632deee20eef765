/* The lowering passes, and the rewriter that they share. Each returns whether it changed anything.
 */
#ifndef INTEL_LOWER_PASSES_H
#define INTEL_LOWER_PASSES_H

#include "intel/device.h"
#include "ir/formulas.h"

bool intel_lower_textures(struct arena *arena, const struct intel_device *device,
                          struct ir_program *program);
bool intel_lower_image_atomics(struct arena *arena, const struct intel_device *device,
                               struct ir_program *program);
bool intel_lower_non_uniform(struct arena *arena, const struct intel_device *device,
                             struct ir_program *program);
bool intel_lower_multiview(struct arena *arena, const struct intel_device *device,
                           struct ir_program *program);
bool intel_lower_blend(struct arena *arena, const struct intel_device *device,
                       struct ir_program *program);
bool intel_lower_image_formats(struct arena *arena, const struct intel_device *device,
                               struct ir_program *program);

struct intel_rewriter {
    struct ir_builder builder; /* Its flags are the old instruction's IR_EXACT. */
    const struct intel_device *device;
    struct ir_shader old;
    ir_ref *map;        /* The new value for each old one so far. */
    LIST(ir_ref) saved; /* For the pass's own use. */
};

/* Emits what replaces `inst`, and returns its value. `sources` are the new values of its sources,
 * then IR_NONE up to IR_TEXTURE_SOURCE_COUNT. They may be overwritten. */
typedef ir_ref intel_rewrite_inst(struct intel_rewriter *rewriter, const struct ir_inst *inst,
                                  ir_ref *sources);

/* Builds the shader anew, one instruction at a time and in the same order. */
void intel_rewrite_shader(struct arena *arena, const struct intel_device *device,
                          struct ir_shader *shader, intel_rewrite_inst *rewrite);

#endif
