/* Adds the terms of an integer sum that a loop does not change before those that it does, so that
 * `hoist` can take their sum out of it. In a loop over i, `(a + i) + b` becomes `(a + b) + i`. */
#include "passes/reassociate.h"
#include "passes/rebuild.h"

enum { MOST_TERMS = 8 };

struct sum {
    ir_ref terms[MOST_TERMS];
    uint32_t count;
};

struct sums {
    const struct ir_shader *shader;
    const struct pass_analysis *analysis;
    uint16_t *depths; /* By value: how many of the loops around it may change it. */
    bool *inner;
    struct sum **regrouped; /* By root. */
};

static bool find_depths(struct sums *sums)
{
    unsigned depth = 0;
    bool any = false;
    for (ir_ref at = 1; at < sums->shader->count; at++) {
        const struct ir_inst *inst = &sums->shader->insts[at];
        depth += (inst->op == IR_LOOP) - (inst->op == IR_END_LOOP);
        bool follows_sources = ir_op_is(inst->op, IR_ARITHMETIC | IR_FLOATING);
        sums->depths[at] = follows_sources ? 0 : depth;
        for (unsigned which = 0; follows_sources && which < inst->count; which++)
            sums->depths[at] = MAX(sums->depths[at], sums->depths[inst->src[which]]);
        any |= inst->op == IR_IADD && sums->depths[at];
    }
    return any;
}

/* `waiting` is how many terms the callers have yet to add. */
static void gather(struct sums *sums, struct sum *sum, ir_ref at, unsigned waiting)
{
    for (unsigned which = 0; which < 2; which++) {
        ir_ref term = sums->shader->insts[at].src[which];
        if (sums->shader->insts[term].op == IR_IADD && sums->analysis->uses[term] == 1 &&
            sums->depths[term] == sums->depths[at] &&
            sum->count + waiting + !which + 2 <= MOST_TERMS) {
            sums->inner[term] = true;
            gather(sums, sum, term, waiting + !which);
            continue;
        }
        unsigned to = sum->count++;
        for (; to && sums->depths[sum->terms[to - 1]] > sums->depths[term]; to--)
            sum->terms[to] = sum->terms[to - 1];
        sum->terms[to] = term;
    }
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct sum *sum = ((const struct sums *)rebuild->state)->regrouped[at];
    if (!sum)
        return IR_NONE;
    ir_ref result = rebuilt(rebuild, sum->terms[0]);
    for (unsigned term = 1; term < sum->count; term++)
        result = ir_binary(&rebuild->builder, IR_IADD, result, rebuilt(rebuild, sum->terms[term]));
    rebuild_define(rebuild, at, result);
    return at + 1;
}

bool reassociate_invariants(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    struct sums sums = {.shader = shader,
                        .analysis = pass_analysis_of(pass),
                        .depths = NEW_ARRAY(pass->arena, uint16_t, shader->count)};
    if (!find_depths(&sums))
        return false;
    sums.inner = NEW_ARRAY(pass->arena, bool, shader->count);
    sums.regrouped = NEW_ARRAY(pass->arena, struct sum *, shader->count);
    bool any = false;
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        if (shader->insts[at].op != IR_IADD || !sums.analysis->uses[at] || sums.inner[at])
            continue;
        struct sum sum = {0};
        gather(&sums, &sum, at, 0);
        if (sums.depths[sum.terms[1]] < sums.depths[at]) {
            sums.regrouped[at] = arena_copy(pass->arena, &sum, 1, sizeof sum);
            any = true;
        }
    }
    if (any)
        rebuild_shader(pass, visit, &sums);
    return any;
}
