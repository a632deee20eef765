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
static uint32_t *count_takers(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass->analysis.uses;
    uint32_t *takers = NEW_ARRAY(pass->arena, uint32_t, shader->count);
    uint32_t *taken_uses = NEW_ARRAY(pass->arena, uint32_t, shader->count);
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!uses[at])
            continue;
        if (taken_uses[at] != uses[at])
            takers[at] = 0;
        if (is_inexact_sum(inst)) {
            for (unsigned which = 0; which < 2; which++) {
                takers[inst->src[which]]++;
                taken_uses[inst->src[which]]++;
            }
        } else if ((inst->op == IR_FNEG || inst->op == IR_FABS) && takers[at]) {
            takers[inst->src[0]] += takers[at];
            taken_uses[inst->src[0]]++;
        }
    }
    return takers;
}

/* Sets, for each addition, 1 + the source that it takes. Of two multiplies it takes the one that
 * is likelier to disappear, and else the later one, whose result would be waited for. */
static bool choose_products(struct pass *pass, uint8_t *choices)
{
    const struct ir_shader *shader = pass->shader;
    uint32_t *takers = count_takers(pass);
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!pass->analysis.uses[at] || !is_inexact_sum(inst))
            continue;
        ir_ref a = product_of(shader, inst->src[0]), b = product_of(shader, inst->src[1]);
        if (!takers[a] && !takers[b])
            continue;
        bool second = takers[b] && (!takers[a] || takers[b] <= takers[a]);
        choices[at] = 1 + second;
        takers[second ? b : a]--;
        takers[second ? a : b] = 0;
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

bool fuse_mad(struct pass *pass)
{
    if (!analysis_of(pass)->has[IR_FMUL] || !analysis_of(pass)->has[IR_FADD])
        return false;
    uint8_t *choices = NEW_ARRAY(pass->arena, uint8_t, pass->shader->count);
    if (!choose_products(pass, choices))
        return false;
    rebuild_shader(pass, visit, choices);
    return true;
}
