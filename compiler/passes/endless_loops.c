/* Removes what follows a loop that has no exit, up to the end of its arm or body. Such loops are
 * common where a step is computed from specialisation constants that keep their defaults. */
#include "passes/rebuild.h"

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

bool opt_endless_loops(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    const struct ir_shader *shader = pass->shader;
    if (!analysis->has[IR_LOOP])
        return false;
    bool *unreached = NULL, any = false;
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
