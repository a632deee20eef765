/* A message names one resource and one sampler for all its channels. So an access whose index may
 * differ between channels becomes a loop that tries each element of the array in turn:
 *
 *     loop
 *         element = phi 0, element + 1
 *         if element >= index
 *             the access, with `element` as its index
 *         break_if element >= index
 *
 * `element` is the same in all channels, and each channel runs the access exactly once. */
#include "intel/lower/passes.h"

/* `indices` has a bit for each source that may yet differ between channels. */
static void emit_loops(struct intel_rewriter *rewriter, struct ir_inst inst, ir_ref *sources,
                       ir_ref *results, uint32_t indices)
{
    struct ir_builder *builder = &rewriter->builder;
    if (!indices) {
        ir_emit_vector(builder, inst, sources, results);
        return;
    }
    ir_ref wanted = sources[__builtin_ctz(indices)];
    /* The bound makes the loop end even for an index that is out of range. */
    const struct ir_features *features = &rewriter->device->features;
    uint32_t last = MAX(features->max_samplers, features->max_resources) - 1;
    ir_ref bounded = ir_binary_imm(builder, IR_UMIN, wanted, last);
    ir_ref zero = ir_const(builder, 0), undefined = ir_undef(builder);
    ir_marker(builder, IR_LOOP);
    ir_ref element = ir_phi(builder, zero, IR_NONE);
    ir_ref is_chosen = ir_binary(builder, IR_UGE, element, bounded);
    ir_unary(builder, IR_IF, is_chosen);
    for (unsigned which = 0; which < inst.count; which++) {
        if (indices >> which & 1 && sources[which] == wanted) {
            sources[which] = element;
            indices &= ~(1u << which);
        }
    }
    emit_loops(rewriter, inst, sources, results, indices);
    ir_marker(builder, IR_END_IF);
    for (unsigned at = 0; at < inst.width; at++)
        results[at] = ir_phi(builder, results[at], undefined);
    ir_unary(builder, IR_BREAK_IF, is_chosen);
    ir_ref next = ir_binary_imm(builder, IR_IADD, element, 1);
    builder->shader->insts[element].src[1] = next;
    ir_marker(builder, IR_END_LOOP);
    for (unsigned at = 0; at < inst.width; at++)
        results[at] = ir_emit(builder, (struct ir_inst){.op = IR_PHI, .count = 1}, &results[at]);
}

/* A vector cannot leave a loop, but its components can. So the "value" of a lowered access is the
 * place in `rewriter->saved` of its components. */
static ir_ref lower_instruction(struct intel_rewriter *rewriter, const struct ir_inst *inst,
                                ir_ref *sources)
{
    struct ir_builder *builder = &rewriter->builder;
    if (inst->op == IR_COMPONENT && rewriter->old.insts[inst->src[0]].flags & IR_NON_UNIFORM)
        return rewriter->saved.items[sources[0] + inst->index];
    if (!(inst->flags & IR_NON_UNIFORM))
        return ir_emit(builder, *inst, sources);
    struct ir_inst access = *inst;
    access.flags &= ~IR_NON_UNIFORM;
    ir_ref results[IR_MAX_WIDTH], first = rewriter->saved.count;
    emit_loops(rewriter, access, sources, results,
               ir_varying_indices(builder->shader, inst, sources));
    for (unsigned at = 0; at < access.width; at++)
        *APPEND(builder->arena, rewriter->saved) = results[at];
    return first;
}

static bool has_non_uniform(const struct ir_shader *shader)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].flags & IR_NON_UNIFORM)
            return true;
    }
    return false;
}

bool intel_lower_non_uniform(struct arena *arena, const struct intel_device *device,
                             struct ir_program *program)
{
    bool changed = false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct ir_shader *shader = program->shaders[stage];
        if (shader && device->generation->lowers.non_uniform && has_non_uniform(shader)) {
            intel_rewrite_shader(arena, device, shader, lower_instruction);
            changed = true;
        }
    }
    return changed;
}
