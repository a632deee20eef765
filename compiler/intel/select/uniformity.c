/* Finds the values that one channel can compute for all, and those that are known for each channel
 * once the width is.
 *
 * Being the same in all running channels is not enough for the first: a value that arrives in a
 * vector would have to be fetched from a channel that is running. A scalar is written whatever the
 * execution mask, which is safe because a block is skipped when no channel runs it. */
#include "intel/select/analysis.h"

#include "intel/select/patterns.h"
#include "intel/select/uniform_loads.h"
#include "ir/divergence.h"
#include "ir/evaluate.h"

enum {
    MOST_SWEEPS = 4, /* After these, the phis of loops are given up, which keeps the time linear. */
    MOST_LANE_DEPTH = 6,
};

static inline bool sources_can_run_once(const struct ir_shader *shader,
                                        const struct select_value_info *values,
                                        const struct ir_inst *inst)
{
    const ir_ref *sources = ir_sources(shader, inst);
    for (unsigned which = 0; which < inst->count; which++) {
        if (sources[which] && !values[sources[which]].can_run_once)
            return false;
    }
    return true;
}

/* When the last channels halt in a loop, the code after it runs with none, and its device addresses
 * may be those that the discard was there to avoid. */
static bool may_fault_with_no_channel(const struct ir_shader *shader,
                                      const struct select_analysis *analysis, ir_ref load)
{
    return analysis->first_discard && load > analysis->first_discard &&
           shader->program->resources.items[shader->insts[load].index].kind == IR_RESOURCE_GLOBAL;
}

static bool can_run_once(const struct ir_shader *shader, const struct select_analysis *analysis,
                         ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    const struct select_value_info *values = analysis->values;
    switch (inst->op) {
    case IR_CONST:
    case IR_UNDEF:
    case IR_UNIFORM: return true;
    case IR_INPUT: return shader->stage == STAGE_FRAGMENT; /* A thread has one primitive. */
    case IR_SYSTEM: return !analysis->divergent[at] && inst->index != IR_LOCAL_INDEX;
    case IR_PHI: return !analysis->divergent[at] && sources_can_run_once(shader, values, inst);
    case IR_COMPONENT: return values[inst->src[0]].can_run_once;
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
        return !analysis->divergent[at] && select_can_load_once(shader, inst) &&
               !may_fault_with_no_channel(shader, analysis, at) &&
               values[ir_source(shader, inst, IR_MEMORY_OFFSET)].can_run_once;
    case IR_SHUFFLE: return values[inst->src[1]].can_run_once;
    default:
        if (ir_op_is(inst->op, IR_SUBGROUP))
            return !analysis->divergent[at];
        /* A three-source instruction cannot read a double as a scalar. */
        return has_trait(inst->op, RUNS_ONCE) &&
               !(inst->op == IR_FFMA && inst->bit_size == IR_64_BIT) &&
               sources_can_run_once(shader, values, inst);
    }
}

/* A loop's phi is taken to be a scalar until the value that it gets back proves not to be. Returns
 * whether one did. */
static bool sweep(const struct ir_shader *shader, struct select_analysis *analysis, unsigned number)
{
    bool pays = shader->stage == STAGE_COMPUTE; /* Elsewhere, only if there are scalar loads. */
    struct select_value_info *values = analysis->values;
    bool assumed = false, refuted = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!is_loop_phi(inst, at)) {
            values[at].can_run_once = can_run_once(shader, analysis, at);
            pays |= values[at].can_run_once && ir_op_is(inst->op, IR_LOAD);
            continue;
        }
        values[at].can_run_once =
            (number == 1 ? !analysis->divergent[at] : values[at].can_run_once) &&
            values[inst->src[0]].can_run_once && number < MOST_SWEEPS;
        assumed |= values[at].can_run_once;
    }
    for (ir_ref at = 1; assumed && at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (is_loop_phi(inst, at) && values[at].can_run_once &&
            (!pays || !values[inst->src[1]].can_run_once)) {
            values[at].can_run_once = false;
            refuted = true;
        }
    }
    return refuted;
}

static void note_lane_function(const struct ir_shader *shader, struct select_value_info *values,
                               ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    if (inst->op == IR_SYSTEM) {
        values[at].varies_by_lane = inst->index == IR_SUBGROUP_INVOCATION;
        values[at].lane_depth = values[at].varies_by_lane || inst->index == IR_SUBGROUP_SIZE;
        return;
    }
    unsigned type = ir_ops[inst->op].result, depth = 0;
    if (!ir_op_is(inst->op, IR_ARITHMETIC) || (type != IR_INT && type != IR_UINT) ||
        inst->bit_size != IR_32_BIT || has_trait(inst->op, CONVERTS))
        return;
    bool varies = false;
    for (unsigned which = 0; which < inst->count; which++) {
        const struct select_value_info *source = &values[inst->src[which]];
        if (!source->lane_depth && !ir_is_const(shader, inst->src[which]))
            return;
        depth = MAX(depth, (unsigned)source->lane_depth);
        varies |= source->varies_by_lane;
    }
    values[at].lane_depth = depth && depth < MOST_LANE_DEPTH ? depth + 1 : 0;
    values[at].varies_by_lane = varies;
}

uint32_t select_evaluate_for_lane(const struct ir_shader *shader, ir_ref value, unsigned width,
                                  unsigned lane)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (inst->op == IR_CONST)
        return inst->index;
    if (inst->op == IR_SYSTEM)
        return inst->index == IR_SUBGROUP_SIZE ? width : lane;
    uint32_t sources[3] = {0};
    for (unsigned which = 0; which < inst->count; which++)
        sources[which] = select_evaluate_for_lane(shader, inst->src[which], width, lane);
    return ir_evaluate(inst->op, sources[0], sources[1], sources[2]);
}

static const bool *find_divergence(struct arena *arena, const struct ir_shader *shader,
                                   const struct select_analysis *analysis)
{
    if (analysis->has_branches || analysis->has_loads || analysis->has_subgroup_operations ||
        shader->stage == STAGE_COMPUTE || analysis->systems & 1u << IR_SUBGROUP_SIZE)
        return ir_find_divergence(arena, shader);
    return memset(NEW_UNSET(arena, bool, shader->count), true, shader->count);
}

void select_find_uniform_values(struct arena *arena, const struct ir_shader *shader,
                                struct select_analysis *analysis)
{
    analysis->divergent = find_divergence(arena, shader, analysis);
    for (unsigned number = 1; sweep(shader, analysis, number); number++)
        continue;
    if (!(analysis->systems & (1u << IR_SUBGROUP_INVOCATION | 1u << IR_SUBGROUP_SIZE)))
        return;
    for (ir_ref at = 1; at < shader->count; at++)
        note_lane_function(shader, analysis->values, at);
}
