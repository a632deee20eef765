/* Everything starts as uniform, and sweeps mark what is not. Only a loop's phis look ahead, so a
 * sweep is repeated only if one of those was missed. */
#include "ir/divergence.h"

/* A loop's phis are given up after this many sweeps, which keeps the time linear. */
enum { MOST_SWEEPS = 8 };

struct sweep {
    const struct ir_shader *shader;
    const ir_ref *partner;
    bool *divergent;
    bool gives_up;
    ir_ref phi_marker;
    uint32_t divergent_arms; /* That are open here, inside the innermost loop. */
    uint32_t *outer_arms;    /* By `loop`: that count outside it. */
};

static bool system_diverges(const struct ir_shader *shader, enum ir_system value)
{
    switch (value) {
    case IR_WORKGROUP_X:
    case IR_WORKGROUP_Y:
    case IR_WORKGROUP_Z:
    case IR_SUBGROUP_ID:
    case IR_SUBGROUP_SIZE: return false;
    case IR_LOCAL_INDEX: {
        const uint32_t *size = shader->program->local_size;
        return size[0] != 1 || size[1] != 1 || size[2] != 1;
    }
    default: return true;
    }
}

static bool any_source_diverges(const struct sweep *sweep, const struct ir_inst *inst)
{
    const ir_ref *sources = ir_sources(sweep->shader, inst);
    bool diverges = false;
    for (unsigned which = 0; which < inst->count; which++)
        diverges |= sweep->divergent[sources[which]];
    return diverges;
}

static bool phi_diverges(const struct sweep *sweep, const struct ir_inst *phi)
{
    ir_ref marker = sweep->phi_marker;
    bool paths_part = sweep->shader->insts[marker].op == IR_LOOP
                          ? sweep->gives_up
                          : sweep->divergent[sweep->partner[marker]];
    return paths_part || any_source_diverges(sweep, phi);
}

static bool value_diverges(const struct sweep *sweep, const struct ir_inst *inst)
{
    switch (inst->op) {
    case IR_PHI: return phi_diverges(sweep, inst);
    case IR_SYSTEM: return system_diverges(sweep->shader, inst->index);
    case IR_VOTE_ANY:
    case IR_VOTE_ALL:
    case IR_BALLOT:
    case IR_READ_FIRST:
    case IR_READ_INVOCATION: return false;
    case IR_REDUCE: return inst->detail;
    case IR_SHUFFLE: return sweep->divergent[inst->src[1]];
    case IR_LOAD_MEMORY: return inst->flags & IR_VOLATILE || any_source_diverges(sweep, inst);
    case IR_COMPONENT:
    case IR_LOAD_UBO:
    case IR_BUFFER_SIZE: return any_source_diverges(sweep, inst);
    default:
        return ir_op_is(inst->op, IR_ARITHMETIC) ? any_source_diverges(sweep, inst)
                                                 : !ir_op_is(inst->op, IR_THREAD_WIDE);
    }
}

static void visit_marker(struct sweep *sweep, ir_ref at)
{
    const struct ir_inst *inst = &sweep->shader->insts[at];
    bool *divergent = sweep->divergent;
    switch (inst->op) {
    case IR_IF:
        divergent[at] = divergent[inst->src[0]];
        sweep->divergent_arms += divergent[at];
        break;
    case IR_END_IF: sweep->divergent_arms -= divergent[sweep->partner[at]]; break;
    case IR_LOOP:
        sweep->outer_arms[at] = sweep->divergent_arms;
        sweep->divergent_arms = 0;
        break;
    case IR_BREAK_IF:
        divergent[at] = divergent[inst->src[0]] || sweep->divergent_arms;
        divergent[sweep->partner[at]] |= divergent[at];
        break;
    case IR_END_LOOP: sweep->divergent_arms = sweep->outer_arms[sweep->partner[at]]; break;
    default: break;
    }
    sweep->phi_marker = at;
}

/* Whether a phi of this loop is still uniform although the value that it gets back is not. */
static bool missed_a_phi(const struct sweep *sweep, ir_ref loop)
{
    const struct ir_shader *shader = sweep->shader;
    for (ir_ref phi = ir_next_phi(shader, loop); phi; phi = ir_next_phi(shader, phi)) {
        if (!sweep->divergent[phi] && sweep->divergent[shader->insts[phi].src[1]])
            return true;
    }
    return false;
}

bool *ir_find_divergence(struct arena *arena, const struct ir_shader *shader)
{
    struct sweep sweep = {shader, ir_match_markers(arena, shader),
                          NEW_ARRAY(arena, bool, shader->count),
                          .outer_arms = NEW_UNSET(arena, uint32_t, shader->count)};
    bool again = true;
    for (unsigned sweeps = 1; again; sweeps++) {
        again = false;
        sweep.gives_up = sweeps == MOST_SWEEPS;
        for (ir_ref at = 1; at < shader->count; at++) {
            const struct ir_inst *inst = &shader->insts[at];
            if (ir_op_is(inst->op, IR_MARKER))
                visit_marker(&sweep, at);
            else if (!sweep.divergent[at])
                sweep.divergent[at] = value_diverges(&sweep, inst);
            if (inst->op == IR_END_LOOP)
                again |= missed_a_phi(&sweep, sweep.partner[at]);
        }
    }
    return sweep.divergent;
}
