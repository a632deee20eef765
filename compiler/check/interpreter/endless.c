/* Tells a loop that will never end from one that is merely long. */
#include "check/interpreter/state.h"

struct slice {
    const struct ir_shader *shader;
    const ir_ref *partners;
    ir_ref loop;
    bool *needed; /* By instruction, from the loop's marker on. */
    bool has_grown;
};

static void need(struct slice *slice, ir_ref at)
{
    if (at > slice->loop && !slice->needed[at - slice->loop])
        slice->has_grown = slice->needed[at - slice->loop] = true;
}

/* The marker that a phi follows. */
static ir_ref marker_of(const struct ir_shader *shader, ir_ref phi)
{
    while (!ir_op_is(shader->insts[phi].op, IR_MARKER))
        phi--;
    return phi;
}

/* Marks the loop's breaks, and the branches around them. */
static void need_exits(struct slice *slice)
{
    const struct ir_inst *insts = slice->shader->insts;
    ir_ref end = slice->partners[slice->loop], last_exit = slice->loop;
    for (ir_ref at = slice->loop + 1; at < end; at++) {
        if (insts[at].op == IR_BREAK_IF && slice->partners[at] == slice->loop) {
            need(slice, at);
            last_exit = at;
        } else if (insts[at].op == IR_END_IF && slice->partners[at] < last_exit) {
            need(slice, slice->partners[at]);
        }
    }
}

/* False if more than arithmetic on the loop's own phis decides whether it is left. */
static bool find_slice(struct slice *slice)
{
    const struct ir_shader *shader = slice->shader;
    for (need_exits(slice); slice->has_grown;) {
        slice->has_grown = false;
        for (ir_ref at = slice->partners[slice->loop] - 1; at > slice->loop; at--) {
            const struct ir_inst *inst = &shader->insts[at];
            if (!slice->needed[at - slice->loop])
                continue;
            ir_ref marker = inst->op == IR_PHI ? marker_of(shader, at) : slice->loop;
            if (shader->insts[marker].op == IR_END_IF)
                need(slice, slice->partners[marker]);
            else if (marker != slice->loop ||
                     !(inst->op == IR_PHI || ir_op_is(inst->op, IR_PURE | IR_MARKER)) ||
                     ir_op_is(inst->op, IR_QUAD))
                return false;
            for (unsigned which = 0; which < inst->count; which++)
                need(slice, ir_source(shader, inst, which));
        }
    }
    return true;
}

bool interpreter_is_endless(struct interpreter_state *state, const ir_ref *partners, ir_ref loop)
{
    const struct ir_shader *shader = state->shader;
    size_t mark = state->arena->used;
    struct slice slice = {shader, partners, loop,
                          NEW_ARRAY(state->arena, bool, partners[loop] - loop), false};
    bool is_endless = false, is_simple = find_slice(&slice);
    FOR_RUNNING(state, channel) {
        bool repeats = is_simple;
        for (ir_ref phi = loop; repeats && (phi = ir_next_phi(shader, phi));) {
            repeats = !slice.needed[phi - loop] ||
                      value_bits(state, phi, channel) ==
                          value_bits(state, shader->insts[phi].src[1], channel);
        }
        is_endless |= repeats;
    }
    arena_release(state->arena, mark);
    return is_endless;
}

bool interpreter_loop_stalls(struct arena *arena, const struct ir_shader *shader,
                             const ir_ref *partners, ir_ref loop)
{
    struct slice slice = {shader, partners, loop, NEW_ARRAY(arena, bool, partners[loop] - loop),
                          false};
    bool stalls = find_slice(&slice);
    for (ir_ref at = loop; stalls && at < partners[loop]; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!slice.needed[at - loop])
            continue;
        if (inst->op == IR_BREAK_IF)
            stalls = !ir_is_const(shader, inst->src[0]);
        else if (inst->op == IR_PHI && marker_of(shader, at) == loop)
            stalls = inst->src[1] == at || inst->src[1] < loop || ir_is_const(shader, inst->src[1]);
    }
    return stalls;
}
