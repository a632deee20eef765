/* A message names one resource, one sampler and one set of texel offsets for all its channels. So
 * an access in which these may differ between channels becomes a loop that serves one on each trip:
 *
 *     loop
 *         element = read_first index
 *         if element == index
 *             the access, with `element` as its index
 *         break_if element == index
 *
 * `element` is the same in all channels, and each channel runs the access exactly once. */
#include "intel/lower/passes.h"
#include "ir/divergence.h"

/* `indices` has a bit for each source that may differ between channels. */
static void emit_loop(struct ir_builder *builder, struct ir_inst inst, ir_ref *sources,
                      ir_ref *results, uint32_t indices)
{
    if (!indices) {
        ir_emit_vector(builder, inst, sources, results);
        return;
    }
    ir_ref undefined = ir_sized_undef(builder, inst.bit_size), is_chosen = IR_NONE;
    ir_marker(builder, IR_LOOP);
    while (indices) {
        ir_ref wanted = sources[__builtin_ctz(indices)];
        ir_ref element = ir_unary(builder, IR_READ_FIRST, wanted);
        ir_ref agrees = ir_binary(builder, IR_IEQ, element, wanted);
        is_chosen = is_chosen ? ir_binary(builder, IR_IAND, is_chosen, agrees) : agrees;
        for (unsigned which = 0; which < inst.count; which++) {
            if (indices >> which & 1 && sources[which] == wanted) {
                sources[which] = element;
                indices &= ~(1u << which);
            }
        }
    }
    ir_unary(builder, IR_IF, is_chosen);
    ir_emit_vector(builder, inst, sources, results);
    ir_marker(builder, IR_END_IF);
    for (unsigned at = 0; at < inst.width; at++)
        results[at] = ir_phi(builder, results[at], undefined);
    ir_unary(builder, IR_BREAK_IF, is_chosen);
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
    emit_loop(builder, access, sources, results,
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

/* The translator marks every indexed access of a module that has the decoration anywhere. */
static void unmark_uniform_accesses(struct arena *arena, struct ir_shader *shader)
{
    const bool *divergent = ir_find_divergence(arena, shader);
    for (ir_ref at = 1; at < shader->count; at++) {
        struct ir_inst *inst = &shader->insts[at];
        if (!(inst->flags & IR_NON_UNIFORM))
            continue;
        const ir_ref *sources = ir_sources(shader, inst);
        uint32_t indices = ir_varying_indices(shader, inst, sources);
        while (indices && !divergent[sources[__builtin_ctz(indices)]])
            indices &= indices - 1;
        if (!indices)
            inst->flags &= ~IR_NON_UNIFORM;
    }
}

bool intel_lower_non_uniform(struct arena *arena, const struct intel_device *device,
                             struct ir_program *program)
{
    bool changed = false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct ir_shader *shader = program->shaders[stage];
        if (shader && device->generation->lowers.non_uniform && has_non_uniform(shader)) {
            unmark_uniform_accesses(arena, shader);
            intel_rewrite_shader(arena, device, shader, lower_instruction);
            changed = true;
        }
    }
    return changed;
}
