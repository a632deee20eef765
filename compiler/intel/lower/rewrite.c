/* Rebuilds a shader through the builder, so that new instructions are folded and numbered. */
#include "intel/lower/passes.h"

void intel_rewrite_shader(struct arena *arena, const struct intel_device *device,
                          struct ir_shader *shader, intel_rewrite_inst *rewrite)
{
    ir_ref *map = NEW_ARRAY(arena, ir_ref, shader->count), sources[IR_MAX_SOURCES];
    struct intel_rewriter rewriter = {.device = device, .old = *shader, .map = map};
    const struct ir_shader *old = &rewriter.old;
    ir_start(&rewriter.builder, arena, shader, old->count);
    for (ir_ref at = 1; at < old->count; at++) {
        const struct ir_inst *inst = &old->insts[at];
        if (inst->op == IR_NOP)
            continue;
        memset(sources, 0, IR_TEXTURE_SOURCE_COUNT * sizeof *sources);
        for (unsigned which = 0; which < inst->count; which++)
            sources[which] = map[ir_source(old, inst, which)];
        rewriter.builder.flags = inst->flags & IR_EXACT;
        rewriter.builder.location = inst->location;
        map[at] = rewrite(&rewriter, inst, sources);
    }
    /* The second source of a loop's phi comes after the phi, so it had no new value yet. */
    for (ir_ref at = 1; at < old->count; at++) {
        if (old->insts[at].op == IR_PHI && old->insts[at].count == 2)
            shader->insts[map[at]].src[1] = map[old->insts[at].src[1]];
    }
}
