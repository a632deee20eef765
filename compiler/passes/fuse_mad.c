/* Fuses a multiply into the additions that use it, through negations and absolute values. It is
 * the last rewrite, because a mad hides its multiply from the rules. */
#include "passes/rebuild.h"

/* The multiply that `value` is, but for its sign; or IR_NONE. */
static ir_ref product_of(const struct ir_shader *shader, ir_ref value)
{
    for (unsigned depth = 0; depth < 3; depth++) {
        const struct ir_inst *inst = &shader->insts[value];
        if (inst->op != IR_FNEG && inst->op != IR_FABS)
            return inst->op == IR_FMUL && !(inst->flags & IR_EXACT) ? value : IR_NONE;
        value = inst->src[0];
    }
    return IR_NONE;
}

static bool is_inexact_sum(const struct ir_inst *inst)
{
    return inst->op == IR_FADD && !(inst->flags & IR_EXACT) && inst->src[0] != inst->src[1];
}

/* For each multiply, the number of additions that could take it; 0 if anything else needs it. */
static uint32_t *count_fusable_uses(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass->analysis.uses;
    uint32_t *fusable_uses = NEW_ARRAY(pass->arena, uint32_t, shader->count);
    uint32_t *covered_uses = NEW_ARRAY(pass->arena, uint32_t, shader->count);
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!uses[at])
            continue;
        if (covered_uses[at] != uses[at])
            fusable_uses[at] = 0;
        if (is_inexact_sum(inst)) {
            for (unsigned which = 0; which < 2; which++) {
                fusable_uses[inst->src[which]]++;
                covered_uses[inst->src[which]]++;
            }
        } else if ((inst->op == IR_FNEG || inst->op == IR_FABS) && fusable_uses[at]) {
            fusable_uses[inst->src[0]] += fusable_uses[at];
            covered_uses[inst->src[0]]++;
        }
    }
    return fusable_uses;
}

/* Sets, for each addition, 1 + the source that it takes. Of two multiplies it takes the one that
 * is likelier to disappear, and else the later one, whose result would be waited for. */
static bool choose_products(struct pass *pass, uint8_t *choices)
{
    const struct ir_shader *shader = pass->shader;
    uint32_t *fusable_uses = count_fusable_uses(pass);
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!pass->analysis.uses[at] || !is_inexact_sum(inst))
            continue;
        ir_ref a = product_of(shader, inst->src[0]), b = product_of(shader, inst->src[1]);
        if (!fusable_uses[a] && !fusable_uses[b])
            continue;
        bool second = fusable_uses[b] && (!fusable_uses[a] || fusable_uses[b] <= fusable_uses[a]);
        choices[at] = 1 + second;
        fusable_uses[second ? b : a]--;
        fusable_uses[second ? a : b] = 0;
        any = true;
    }
    return any;
}

static void find_factors(struct rebuild *rebuild, ir_ref value, ir_ref factors[2])
{
    const struct ir_inst *inst = &rebuild->old.insts[value];
    if (inst->op == IR_FMUL) {
        factors[0] = rebuilt(rebuild, inst->src[0]);
        factors[1] = rebuilt(rebuild, inst->src[1]);
        return;
    }
    find_factors(rebuild, inst->src[0], factors);
    const struct ir_inst *first = new_inst(rebuild, factors[0]);
    if (inst->op == IR_FNEG && first->op == IR_FNEG)
        factors[0] = first->src[0];
    else
        factors[0] = ir_unary(&rebuild->builder, inst->op, factors[0]);
    if (inst->op == IR_FABS)
        factors[1] = ir_unary(&rebuild->builder, IR_FABS, factors[1]);
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const uint8_t *choices = rebuild->state;
    if (!choices[at])
        return IR_NONE;
    const ir_ref *sources = rebuild->old.insts[at].src;
    ir_ref factors[2], addend = rebuilt(rebuild, sources[2 - choices[at]]);
    find_factors(rebuild, sources[choices[at] - 1], factors);
    rebuild_define(rebuild, at,
                   ir_build(&rebuild->builder, IR_FFMA, factors[0], factors[1], addend));
    return at + 1;
}

bool opt_fuse_mad(struct pass *pass)
{
    if (!pass_analysis_of(pass)->has[IR_FMUL] || !pass_analysis_of(pass)->has[IR_FADD])
        return false;
    uint8_t *choices = NEW_ARRAY(pass->arena, uint8_t, pass->shader->count);
    if (!choose_products(pass, choices))
        return false;
    rebuild_shader(pass, visit, choices);
    return true;
}
