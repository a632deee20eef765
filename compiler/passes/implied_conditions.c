/* Decides comparisons of integers from the conditions of the branches around them:
 *
 *     if %n < %i + 1                     if %n < %i + 1
 *         if %i < %n          ->         end_if
 *             ...
 *
 * A rebuild only knows that the very same condition holds again. */
#include "passes/rebuild.h"

enum { MOST_FACTS_TRIED = 16, DEEPEST_CONDITION = 3 };
enum verdict { OPEN, HOLDS, FAILS };

/* low < high, or low <= high. */
struct order {
    ir_ref low, high;
    bool is_strict, is_signed;
};

struct facts {
    struct pass *pass;
    LIST(struct order) known;
};

/* What `condition` says when it is `value`. False if it is no ordering of integers. */
static bool order_of(const struct ir_shader *shader, ir_ref condition, bool value,
                     struct order *order)
{
    const struct ir_inst *inst = &shader->insts[condition];
    if (inst->op == IR_INOT)
        return order_of(shader, inst->src[0], !value, order);
    if (inst->op != IR_ILT && inst->op != IR_IGE && inst->op != IR_ULT && inst->op != IR_UGE)
        return false;
    bool is_less = (inst->op == IR_ILT || inst->op == IR_ULT) == value;
    *order = (struct order){inst->src[!is_less], inst->src[is_less], is_less,
                            inst->op == IR_ILT || inst->op == IR_IGE};
    return true;
}

static bool is_successor(const struct ir_shader *shader, ir_ref next, ir_ref value)
{
    const struct ir_inst *inst = &shader->insts[next];
    return inst->op == IR_IADD && inst->src[0] == value && ir_is_bits(shader, inst->src[1], 1);
}

/* How far `high` is known to lie above `low`: they are one value, or both are constants. Otherwise
 * far below 0. */
static __int128 distance(const struct ir_shader *shader, ir_ref low, ir_ref high, bool is_signed)
{
    if (low == high)
        return 0;
    const struct ir_inst *a = &shader->insts[low], *b = &shader->insts[high];
    if (a->op != IR_CONST || b->op != IR_CONST || a->bit_size != b->bit_size)
        return -((__int128)1 << 80);
    uint64_t bias = is_signed ? ir_sign_bit(a->bit_size) : 0;
    return (__int128)(ir_constant(b) ^ bias) - (ir_constant(a) ^ bias);
}

static bool implies(const struct ir_shader *shader, struct order fact, struct order claim)
{
    if (fact.is_signed != claim.is_signed)
        return false;
    /* Nothing is below the value that a sum of 1 wraps to, nor above the one that it wraps from. */
    if (fact.is_strict && is_successor(shader, fact.high, claim.high))
        fact = (struct order){fact.low, claim.high, false, fact.is_signed};
    else if (fact.is_strict && is_successor(shader, claim.low, fact.low))
        fact = (struct order){claim.low, fact.high, false, fact.is_signed};
    return distance(shader, claim.low, fact.low, fact.is_signed) + fact.is_strict +
               distance(shader, fact.high, claim.high, fact.is_signed) >=
           claim.is_strict;
}

static enum verdict decide(const struct facts *facts, ir_ref condition)
{
    const struct ir_shader *shader = facts->pass->shader;
    struct order holds, fails;
    if (!order_of(shader, condition, true, &holds) || !order_of(shader, condition, false, &fails))
        return OPEN;
    for (uint32_t age = 0; age < MIN(facts->known.count, MOST_FACTS_TRIED); age++) {
        struct order fact = facts->known.items[facts->known.count - 1 - age];
        if (implies(shader, fact, holds))
            return HOLDS;
        if (implies(shader, fact, fails))
            return FAILS;
    }
    return OPEN;
}

static void learn(struct facts *facts, ir_ref condition, bool value, unsigned depth)
{
    const struct ir_inst *inst = &facts->pass->shader->insts[condition];
    struct order order;
    if (order_of(facts->pass->shader, condition, value, &order)) {
        *APPEND(facts->pass->arena, facts->known) = order;
    } else if (depth && inst->op == (value ? IR_IAND : IR_IOR)) {
        learn(facts, inst->src[0], value, depth - 1);
        learn(facts, inst->src[1], value, depth - 1);
    }
}

/* Sets the verdicts of comparisons, and of each `if` whose comparison is made further out. */
static bool find_verdicts(struct pass *pass, uint8_t *verdicts)
{
    const struct ir_shader *shader = pass->shader;
    struct facts facts = {.pass = pass};
    uint32_t *known_before = NEW_UNSET(pass->arena, uint32_t, shader->count);
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (facts.known.count && pass->analysis.uses[at] &&
            (inst->op == IR_IF || ir_op_compares(inst->op))) {
            verdicts[at] = decide(&facts, inst->op == IR_IF ? inst->src[0] : at);
            any |= verdicts[at];
        }
        if (!ir_op_is(inst->op, IR_MARKER) || inst->op == IR_END)
            continue;
        ir_ref opening = pass->analysis.structure[at].opening;
        if (opening == at)
            known_before[at] = facts.known.count;
        else if (inst->op != IR_BREAK_IF)
            facts.known.count = known_before[opening];
        if (inst->op == IR_IF || inst->op == IR_BREAK_IF || inst->op == IR_ELSE)
            learn(&facts, shader->insts[inst->op == IR_ELSE ? opening : at].src[0],
                  inst->op == IR_IF, DEEPEST_CONDITION);
    }
    return any;
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const uint8_t *verdicts = rebuild->state;
    if (!verdicts[at])
        return IR_NONE;
    ir_ref truth = ir_const(&rebuild->builder, verdicts[at] == HOLDS ? IR_TRUE : 0);
    if (rebuild->old.insts[at].op != IR_IF) {
        rebuild_define(rebuild, at, truth);
        return at + 1;
    }
    ir_ref condition = rebuild->old.insts[at].src[0], elsewhere = rebuild->map[condition];
    rebuild->map[condition] = truth;
    ir_ref next = rebuild_one(rebuild, at);
    rebuild->map[condition] = elsewhere;
    return next;
}

bool opt_implied_conditions(struct pass *pass)
{
    const bool *has = pass_analysis_of(pass)->has;
    if (!(has[IR_IF] || has[IR_LOOP]) ||
        !(has[IR_ILT] || has[IR_IGE] || has[IR_ULT] || has[IR_UGE]))
        return false;
    uint8_t *verdicts = NEW_ARRAY(pass->arena, uint8_t, pass->shader->count);
    if (!find_verdicts(pass, verdicts))
        return false;
    rebuild_shader(pass, visit, verdicts);
    return true;
}
