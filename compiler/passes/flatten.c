/* Replaces an `if` with cheap arms by selects. A break or a discard inside takes on the condition.
 * Where the `if` stays, a phi between two values from before it still becomes a select, which is
 * one instruction in place of two moves. */
#include "passes/rebuild.h"

/* Limits on the instructions in both arms. A branch on a uniform condition runs only one arm, so
 * flattening it adds more work, and its limit is lower. */
enum { MOST_WORK = 32, MOST_UNIFORM_WORK = 16, NEVER = 1 << 20 };
enum decision { KEEP, KEEP_WITH_SELECTS, FLATTEN };

struct flattening {
    uint8_t *decisions;
    ir_ref guard; /* The conjunction of the conditions of the flattened arms around, or IR_NONE. */
};

static bool chooses_between_outer_values(const struct ir_shader *shader,
                                         const struct pass_structure *structure, ir_ref at,
                                         ir_ref phi)
{
    const ir_ref *sources = shader->insts[phi].src;
    return !computed_between(shader, sources[0], at, structure[at].end) &&
           !computed_between(shader, sources[1], at, structure[at].end);
}

/* Whether `inner` is a choice that only this phi uses, with the phi's other source on one side.
 * The two then make one select. */
static bool shares_default(const struct ir_shader *shader, const uint32_t *uses, ir_ref inner,
                           ir_ref other)
{
    const struct ir_inst *inst = &shader->insts[inner];
    const ir_ref *choices = &inst->src[inst->op == IR_BCSEL];
    return (inst->op == IR_BCSEL || (inst->op == IR_PHI && inst->count == 2)) && uses[inner] == 1 &&
           (choices[0] == other || choices[1] == other);
}

/* `work` is the cost of both arms. Returns the cost of the whole, if it is flattened. */
static uint32_t decide(const struct pass *pass, ir_ref at, uint32_t work, uint32_t limit,
                       uint8_t *decision)
{
    const struct ir_shader *shader = pass->shader;
    const struct pass_structure *structure = pass->analysis.structure;
    const uint32_t *uses = pass->analysis.uses;
    uint32_t selects = 0, saved = 0;
    bool needs_else = arm_is_filled(structure, at, 0) && arm_is_filled(structure, at, 1);
    *decision = KEEP;
    FOR_PHIS(phi, shader, uses, structure[at].end)
    {
        const ir_ref *sources = shader->insts[phi].src;
        if (shader->insts[sources[0]].op == IR_UNDEF || shader->insts[sources[1]].op == IR_UNDEF)
            continue;
        bool inner[2];
        for (unsigned arm = 0; arm < 2; arm++)
            inner[arm] = computed_between(shader, sources[arm], at, structure[at].end);
        if (!inner[0] && !inner[1])
            *decision = KEEP_WITH_SELECTS;
        else if (shares_default(shader, uses, sources[inner[1]], sources[!inner[1]]))
            continue;
        selects++;
        ir_ref outer = sources[inner[0]];
        /* A value from before the `if` needs a move, unless the phi can take over its register. */
        saved += (!inner[0] || !inner[1]) &&
                 (uses[outer] > 1 || ir_op_is(shader->insts[outer].op, IR_FLOATING));
    }
    saved += 2 + needs_else;
    if (work > limit || selects > saved)
        return NEVER;
    *decision = FLATTEN;
    return work + selects;
}

static bool is_uniform(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (!ir_op_is(inst->op, IR_ARITHMETIC) || depth == 4)
        return ir_op_is(inst->op, IR_THREAD_WIDE);
    return is_uniform(shader, inst->src[0], depth + 1) &&
           is_uniform(shader, inst->src[1], depth + 1) &&
           is_uniform(shader, inst->src[2], depth + 1);
}

/* Where the GPU pushes inputs, one at a fixed place nearly always arrives in a register. */
static bool is_pushed_input(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return inst->op == IR_LOAD_INPUT && shader->stage != STAGE_TESS_CONTROL &&
           inst->count <= IR_ENTRY_SLOT &&
           ir_op_is(shader->insts[inst->src[IR_ENTRY_VERTEX]].op, IR_LITERAL);
}

static bool decide_all(struct pass *pass, uint8_t *decisions)
{
    const struct ir_shader *shader = pass->shader;
    const struct pass_analysis *analysis = &pass->analysis;
    uint32_t *outer_work = NEW_UNSET(pass->arena, uint32_t, shader->count), work = 0;
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        if (op == IR_IF) {
            outer_work[at] = work;
            work = 0;
        } else if (op == IR_END_IF) {
            ir_ref opening = analysis->structure[at].opening;
            bool live = analysis->uses[opening];
            uint32_t limit = is_uniform(shader, shader->insts[opening].src[0], 0)
                                 ? MOST_UNIFORM_WORK
                                 : MOST_WORK;
            work = live ? decide(pass, opening, work, limit, &decisions[opening]) : 0;
            work = MIN(work + outer_work[opening], NEVER);
            any |= live && decisions[opening] != KEEP;
        } else if (analysis->uses[at] && op != IR_PHI) {
            bool movable =
                pass_can_speculate(op) || op == IR_BREAK_IF || op == IR_DISCARD_IF ||
                (is_pushed_input(shader, &shader->insts[at]) && PASS_GPU_HAS(pass, pushes_inputs));
            work = movable ? work + pass_instruction_cost(op) : NEVER;
        }
    }
    return any;
}

static ir_ref both(struct rebuild *rebuild, ir_ref a, ir_ref b)
{
    const struct ir_shader *shader = rebuild->builder.shader;
    if (new_inst(rebuild, b)->op == IR_UNDEF || ir_is_bits(shader, b, 0))
        return ir_const(&rebuild->builder, 0);
    if (!a || ir_is_bits(shader, a, IR_TRUE))
        return b;
    return ir_is_bits(shader, b, IR_TRUE) ? a : ir_binary(&rebuild->builder, IR_IAND, a, b);
}

static ir_ref select_for_phi(struct rebuild *rebuild, ir_ref condition, ir_ref phi)
{
    const ir_ref *old = rebuild->old.insts[phi].src;
    ir_ref values[2];
    rebuild_locate(rebuild, phi);
    values[0] = rebuilt(rebuild, old[0]);
    values[1] = rebuilt(rebuild, old[1]);
    for (unsigned arm = 0; arm < 2; arm++) {
        struct ir_inst inner = *new_inst(rebuild, values[arm]);
        if (inner.op != IR_BCSEL ||
            !shares_default(&rebuild->old, rebuild->uses, old[arm], old[!arm]))
            continue;
        bool turned = inner.src[1] == values[!arm];
        if (!turned && inner.src[2] != values[!arm])
            continue;
        ir_ref outer = arm ? rebuild_not(rebuild, condition) : condition;
        ir_ref chosen =
            both(rebuild, outer, turned ? rebuild_not(rebuild, inner.src[0]) : inner.src[0]);
        return rebuild_select(rebuild, chosen, inner.src[1 + turned], values[!arm]);
    }
    return rebuild_select(rebuild, condition, values[0], values[1]);
}

static bool has_exits(const struct rebuild *rebuild, ir_ref at)
{
    for (ir_ref inner = at + 1; inner < rebuild->structure[at].end; inner++) {
        unsigned op = rebuild->old.insts[inner].op;
        if (op == IR_BREAK_IF || op == IR_DISCARD_IF)
            return true;
    }
    return false;
}

static void flatten(struct rebuild *rebuild, ir_ref at, ir_ref condition)
{
    struct flattening *flattening = rebuild->state;
    ir_ref outer = flattening->guard;
    bool guarded = has_exits(rebuild, at);
    for (unsigned arm = 0; arm < 2; arm++) {
        if (guarded)
            flattening->guard =
                both(rebuild, outer, arm ? rebuild_not(rebuild, condition) : condition);
        rebuild_arm(rebuild, at, arm);
    }
    flattening->guard = outer;
    if (rebuild->unreachable)
        return;
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, rebuild->structure[at].end)
    rebuild_define(rebuild, phi, select_for_phi(rebuild, condition, phi));
}

static void keep_with_selects(struct rebuild *rebuild, ir_ref at, ir_ref condition)
{
    const struct ir_shader *old = &rebuild->old;
    struct rebuild_branch branch;
    unsigned first = rebuild_arms(rebuild, &branch, at);
    FOR_PHIS(phi, old, rebuild->uses, rebuild->structure[at].end)
    {
        const ir_ref *sources = old->insts[phi].src;
        if (!chooses_between_outer_values(old, rebuild->structure, at, phi))
            rebuild_define(rebuild, phi,
                           rebuild_join_old(rebuild, &branch, sources[first], sources[!first]));
    }
    FOR_PHIS(phi, old, rebuild->uses, rebuild->structure[at].end)
    {
        if (chooses_between_outer_values(old, rebuild->structure, at, phi))
            rebuild_define(rebuild, phi, select_for_phi(rebuild, condition, phi));
    }
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct flattening *flattening = rebuild->state;
    unsigned op = rebuild->old.insts[at].op;
    if (op == IR_IF && flattening->decisions[at] != KEEP) {
        ir_ref condition = rebuilt_source(rebuild, at, 0);
        (flattening->decisions[at] == FLATTEN ? flatten : keep_with_selects)(rebuild, at,
                                                                             condition);
        return rebuild->structure[at].end + 1;
    }
    if (!flattening->guard || (op != IR_BREAK_IF && op != IR_DISCARD_IF))
        return IR_NONE;
    ir_ref condition = both(rebuild, flattening->guard, rebuilt_source(rebuild, at, 0));
    if (op == IR_BREAK_IF)
        rebuild_break(rebuild, at, condition);
    else
        ir_unary(&rebuild->builder, IR_DISCARD_IF, condition);
    return at + 1;
}

bool opt_flatten(struct pass *pass)
{
    if (!pass_analysis_of(pass)->has[IR_IF])
        return false;
    struct flattening flattening = {NEW_UNSET(pass->arena, uint8_t, pass->shader->count), IR_NONE};
    if (!decide_all(pass, flattening.decisions))
        return false;
    rebuild_shader(pass, visit, &flattening);
    return true;
}
