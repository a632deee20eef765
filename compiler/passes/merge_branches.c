/* Makes one `if` of several in a row that have the same condition or its opposite. Arithmetic
 * between them goes before the first, so it must not depend on any of them. */
#include "passes/rebuild.h"

static ir_ref plain_condition(const struct ir_shader *shader, ir_ref at, bool *inverted)
{
    ir_ref condition = shader->insts[at].src[0];
    *inverted = shader->insts[condition].op == IR_INOT;
    return *inverted ? shader->insts[condition].src[0] : condition;
}

/* The `if` after `last` that can join the series which starts at `first`, or IR_NONE. */
static ir_ref find_next(const struct pass *pass, ir_ref first, ir_ref last)
{
    const struct ir_shader *shader = pass->shader;
    bool inverted;
    for (ir_ref at = after_construct(shader, &pass->analysis, last);; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_IF && pass->analysis.uses[at] &&
            plain_condition(shader, at, &inverted) == plain_condition(shader, first, &inverted))
            return at;
        if (ir_op_is(inst->op, IR_MARKER) ||
            (pass->analysis.uses[at] && !pass_can_speculate(inst->op)))
            return IR_NONE;
        for (unsigned which = 0; pass->analysis.uses[at] && which < inst->count; which++) {
            if (inst->src[which] > first && shader->insts[inst->src[which]].op == IR_PHI)
                return IR_NONE;
        }
    }
}

/* Copies what the series does where its plain condition is true (side 0) or false (side 1). */
static void rebuild_side(struct rebuild *rebuild, ir_ref first, unsigned side, ir_ref *values)
{
    const ir_ref *nexts = rebuild->state;
    for (ir_ref at = first; at && !rebuild->unreachable; at = nexts[at]) {
        bool inverted;
        plain_condition(&rebuild->old, at, &inverted);
        rebuild_arm(rebuild, at, side ^ inverted);
        FOR_PHIS(phi, &rebuild->old, rebuild->uses, rebuild->structure[at].end)
        {
            if (rebuild->unreachable)
                break;
            rebuild_define(rebuild, phi, rebuilt_source(rebuild, phi, side ^ inverted));
            values[2 * phi + side] = rebuild->map[phi];
        }
    }
}

static ir_ref visit(struct rebuild *rebuild, ir_ref first)
{
    ir_ref *nexts = rebuild->state, *values = nexts + rebuild->old.count, last = first;
    if (!nexts[first])
        return IR_NONE;
    for (; nexts[last]; last = nexts[last])
        rebuild_range(rebuild, rebuild->structure[last].end + 1, nexts[last]);
    bool inverted;
    struct rebuild_branch branch;
    if (rebuild_open_branch(rebuild, &branch,
                            rebuilt(rebuild, plain_condition(&rebuild->old, first, &inverted))))
        rebuild_side(rebuild, first, 0, values);
    if (rebuild_open_else(rebuild, &branch))
        rebuild_side(rebuild, first, 1, values);
    rebuild_close_branch(rebuild, &branch);
    for (ir_ref at = first; at; at = nexts[at]) {
        FOR_PHIS(phi, &rebuild->old, rebuild->uses, rebuild->structure[at].end)
        rebuild_define(rebuild, phi,
                       rebuild_join(rebuild, &branch, values[2 * phi], values[2 * phi + 1]));
    }
    return rebuild->structure[last].end + 1;
}

bool opt_merge_branches(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    if (!pass_analysis_of(pass)->has[IR_IF])
        return false;
    /* The next `if` of each, and then two values for each phi. */
    ir_ref *nexts = NEW_ARRAY(pass->arena, ir_ref, 3 * (size_t)shader->count);
    bool *follows = NEW_ARRAY(pass->arena, bool, shader->count), any = false;
    for (ir_ref first = 1; first < shader->count; first++) {
        if (shader->insts[first].op != IR_IF || !pass->analysis.uses[first] || follows[first])
            continue;
        for (ir_ref at = first; (nexts[at] = find_next(pass, first, at)); at = nexts[at])
            any = follows[nexts[at]] = true;
    }
    if (any)
        rebuild_shader(pass, visit, nexts);
    return any;
}
