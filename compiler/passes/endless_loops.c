/* Removes what follows a loop that has no exit, up to the end of its arm or body. Such loops are
 * common where a step is computed from specialisation constants that keep their defaults.
 *
 * A loop whose only exit has the same condition on every trip is left on its first trip or never,
 * so what it hands on are the values that it was entered with. */
#include "passes/rebuild.h"

enum { DEEPEST_CONDITION = 4 };

static bool is_invariant(const struct ir_shader *shader, ir_ref loop, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (value < loop || ir_op_is(inst->op, IR_FLOATING))
        return true;
    bool invariant = depth && ir_op_is(inst->op, IR_ARITHMETIC);
    for (unsigned which = 0; invariant && which < inst->count; which++)
        invariant = is_invariant(shader, loop, inst->src[which], depth - 1);
    return invariant;
}

/* Outputs stay, since a stage's interface must not depend on them being reached. */
static bool can_go(unsigned op)
{
    return !ir_op_is(op, IR_LEAF) && op != IR_OUTPUT && op != IR_EMIT_VERTEX &&
           op != IR_END_VERTICES;
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const bool *unreached = rebuild->state;
    const struct ir_inst *insts = rebuild->old.insts;
    if (!unreached[at] || !can_go(insts[at].op))
        return IR_NONE;
    if (insts[at].op != IR_IF && insts[at].op != IR_LOOP) {
        if (ir_ops[insts[at].op].result != IR_VOID)
            rebuild_define(rebuild, at, ir_undef(&rebuild->builder));
        return at + 1;
    }
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, rebuild->structure[at].end)
    rebuild_define(rebuild, phi, ir_undef(&rebuild->builder));
    return rebuild->structure[at].end + 1;
}

static bool hand_on_first_values(struct pass *pass, ir_ref loop)
{
    struct ir_shader *shader = pass->shader;
    const struct pass_structure *structure = pass->analysis.structure;
    ir_ref exit = structure[loop].last_break;
    if (structure[loop].breaks != 1 || pass->analysis.scope[exit] != loop ||
        !is_invariant(shader, loop, shader->insts[exit].src[0], DEEPEST_CONDITION))
        return false;
    bool changed = false;
    FOR_PHIS(phi, shader, pass->analysis.uses, structure[loop].end)
    {
        ir_ref *value = &shader->insts[phi].src[0];
        if (shader->insts[*value].op == IR_PHI && structure[*value].opening == loop) {
            *value = shader->insts[*value].src[0];
            changed = true;
        }
    }
    return changed;
}

bool opt_endless_loops(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    const struct ir_shader *shader = pass->shader;
    if (!analysis->has[IR_LOOP])
        return false;
    bool *unreached = NULL, any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_LOOP && analysis->uses[at])
            any |= hand_on_first_values(pass, at);
    }
    if (any)
        return pass_edited(pass, true);
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op != IR_LOOP || !analysis->uses[at] ||
            analysis->structure[at].breaks)
            continue;
        unreached = unreached ? unreached : NEW_ARRAY(pass->arena, bool, shader->count);
        ir_ref end = scope_end(shader, analysis, analysis->scope[at]);
        for (ir_ref after = analysis->structure[at].end + 1; after < end && !unreached[after];
             after++) {
            unreached[after] = true;
            any |= analysis->uses[after] && can_go(shader->insts[after].op);
        }
    }
    if (any)
        rebuild_shader(pass, visit, unreached);
    return any;
}
