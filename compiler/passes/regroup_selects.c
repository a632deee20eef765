/* Turns `c ? x : d ? y : op` into `c || d ? (c ? x : y) : op`, where x and y are uniforms or
 * constants. The operation can then be predicated to write over the first select, which saves the
 * second. Joining the conditions costs an instruction, so several selects must have the same. */
#include "passes/rebuild.h"

/* The source of a select that is opposite a floating one and has no other use, or 0. */
static unsigned computed_arm(const struct ir_shader *shader, const uint32_t *uses, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    for (unsigned arm = 1; inst->op == IR_BCSEL && arm <= 2; arm++) {
        if (uses[inst->src[arm]] == 1 &&
            ir_op_is(shader->insts[inst->src[3 - arm]].op, IR_THREAD_WIDE))
            return arm;
    }
    return 0;
}

/* The inner select, or IR_NONE. */
static ir_ref match(const struct ir_shader *shader, const uint32_t *uses, ir_ref at)
{
    unsigned outer_arm = computed_arm(shader, uses, at);
    ir_ref inner = outer_arm ? shader->insts[at].src[outer_arm] : IR_NONE;
    unsigned inner_arm = computed_arm(shader, uses, inner);
    if (!inner_arm)
        return IR_NONE;
    unsigned op = shader->insts[shader->insts[inner].src[inner_arm]].op;
    return ir_op_is(op, IR_POLYNOMIAL) ? inner : IR_NONE;
}

static ir_ref leads_to(struct rebuild *rebuild, ir_ref select, unsigned arm)
{
    ir_ref condition = rebuilt_source(rebuild, select, 0);
    return arm == 1 ? condition : rebuild_not(rebuild, condition);
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const uint32_t *groups = rebuild->state;
    ir_ref inner = match(&rebuild->old, rebuild->uses, at);
    if (!inner || groups[rebuild->old.insts[at].src[0]] < 2)
        return IR_NONE;
    unsigned outer_arm = computed_arm(&rebuild->old, rebuild->uses, at);
    unsigned inner_arm = computed_arm(&rebuild->old, rebuild->uses, inner);
    ir_ref choices[2];
    choices[outer_arm - 1] = rebuilt_source(rebuild, inner, 3 - inner_arm);
    choices[2 - outer_arm] = rebuilt_source(rebuild, at, 3 - outer_arm);
    ir_ref otherwise =
        rebuild_select(rebuild, rebuilt_source(rebuild, at, 0), choices[0], choices[1]);
    ir_ref passes_outer = leads_to(rebuild, at, outer_arm);
    ir_ref computes =
        ir_binary(&rebuild->builder, IR_IAND, passes_outer, leads_to(rebuild, inner, inner_arm));
    rebuild_define(
        rebuild, at,
        rebuild_select(rebuild, computes, rebuilt_source(rebuild, inner, inner_arm), otherwise));
    return at + 1;
}

bool opt_regroup_selects(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass_analysis_of(pass)->uses;
    if (!pass->analysis.has[IR_BCSEL] || !PASS_GPU_HAS(pass, predicates_arithmetic))
        return false;
    uint32_t *groups = NEW_ARRAY(pass->arena, uint32_t, shader->count); /* By outer condition. */
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_BCSEL && uses[at] && match(shader, uses, at))
            any |= ++groups[shader->insts[at].src[0]] > 1;
    }
    if (any)
        rebuild_shader(pass, visit, groups);
    return any;
}
