/* Splits a loop that the source wants unrolled, but whose number of trips is not known, at the end
 * of the local array that it walks:
 *
 *     for (i = 0; i < n; i++)            for (i = 0; i < n && i < 4; i++)
 *         a[i] += f(i);             ->       a[i] += f(i);
 *                                        for (; i < n; i++)
 *                                            f(i);
 *
 * `unroll` then takes the first loop, which leaves the array with constant indices. In the second,
 * every access to the array is past its end, which is undefined; unless it does something else
 * too, it is dead. */
#include "ir/formulas.h"
#include "passes/rebuild.h"
#include "passes/variables.h"

enum { LONGEST_ARRAY = 32 };

struct split {
    ir_ref counter;
    uint32_t limit; /* From this value of the counter on, the accesses are past the end. */
};

struct splitting {
    struct split *splits;     /* By loop. */
    const struct split *rest; /* While the second loop is being built. */
};

static bool is_small_constant(const struct ir_shader *shader, ir_ref value)
{
    return ir_is_const(shader, value) && shader->insts[value].index < LONGEST_ARRAY;
}

/* The value of `counter` from which `inst` reaches past the end of an array; otherwise 0. */
static uint32_t limit_of(const struct ir_shader *shader, const struct ir_inst *inst, ir_ref counter)
{
    if (!accesses_variable(inst) || accessed_length(shader, inst) > LONGEST_ARRAY)
        return 0;
    uint32_t length = accessed_length(shader, inst);
    if (inst->src[0] == counter)
        return length;
    const struct ir_inst *index = &shader->insts[inst->src[0]];
    bool follows = index->op == IR_IADD && index->src[0] == counter &&
                   is_small_constant(shader, index->src[1]);
    return follows ? length - MIN(shader->insts[index->src[1]].index, length) : 0;
}

/* The phi of a loop that counts up by 1 from a small constant and has one exit, which compares it
 * with a bound; otherwise IR_NONE. The second loop tests that exit once more than the source does,
 * so nothing but arithmetic may come before it. */
static ir_ref find_counter(const struct pass *pass, ir_ref loop)
{
    const struct ir_shader *shader = pass->shader;
    const struct pass_structure *structure = pass->analysis.structure;
    ir_ref exit = structure[loop].last_break;
    if (structure[loop].breaks != 1)
        return IR_NONE;
    for (ir_ref at = loop + 1; at < exit; at++) {
        if (!ir_op_is(shader->insts[at].op, IR_ARITHMETIC | IR_LEAF) &&
            shader->insts[at].op != IR_PHI)
            return IR_NONE;
    }
    const struct ir_inst *test = &shader->insts[shader->insts[exit].src[0]];
    ir_ref counter = test->src[0];
    if ((test->op != IR_UGE && test->op != IR_IGE) || counter < loop ||
        shader->insts[counter].op != IR_PHI || ir_is_const(shader, test->src[1]))
        return IR_NONE;
    const struct ir_inst *phi = &shader->insts[counter], *next = &shader->insts[phi->src[1]];
    bool counts = is_small_constant(shader, phi->src[0]) && next->op == IR_IADD &&
                  next->src[0] == counter && ir_is_bits(shader, next->src[1], 1);
    return counts ? counter : IR_NONE;
}

static struct split plan_split(const struct pass *pass, ir_ref loop)
{
    const struct ir_shader *shader = pass->shader;
    struct split split = {find_counter(pass, loop), 0};
    for (ir_ref at = loop + 1; split.counter && at < pass->analysis.structure[loop].end; at++) {
        if (!pass->analysis.uses[at])
            continue;
        if (shader->insts[at].op == IR_LOOP)
            return (struct split){0};
        split.limit = MAX(split.limit, limit_of(shader, &shader->insts[at], split.counter));
    }
    return split;
}

/* Copies the loop, with `entries` as the first values of its phis, by position. With a `split`, it
 * also ends at that limit. */
static void copy_loop(struct rebuild *rebuild, ir_ref loop, const ir_ref *entries,
                      const struct split *split)
{
    struct ir_builder *builder = &rebuild->builder;
    ir_ref exit = rebuild->structure[loop].last_break;
    ir_loop(builder, split, false);
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, loop)
    rebuild_define(rebuild, phi, ir_phi(builder, entries[phi - loop], IR_NONE));
    rebuild_range(rebuild, loop + 1, exit);
    ir_ref leaves = rebuilt_source(rebuild, exit, 0);
    if (split)
        leaves =
            ir_binary(builder, IR_IOR, leaves,
                      ir_binary_imm(builder, IR_UGE, rebuild->map[split->counter], split->limit));
    ir_unary(builder, IR_BREAK_IF, leaves);
    rebuild_range(rebuild, exit + 1, rebuild->structure[loop].end);
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, loop)
    {
        ir_ref next = rebuilt_source(rebuild, phi, 1);
        builder->shader->insts[rebuild->map[phi]].src[1] = next;
    }
    ir_marker(builder, IR_END_LOOP);
}

static ir_ref leave_loop(struct rebuild *rebuild, ir_ref value)
{
    return ir_emit(&rebuild->builder, (struct ir_inst){.op = IR_PHI, .count = 1}, &value);
}

static void split_loop(struct rebuild *rebuild, ir_ref loop)
{
    struct splitting *splitting = rebuild->state;
    const struct pass_structure *structure = &rebuild->structure[loop];
    ir_ref *entries = NEW_UNSET(rebuild->pass->arena, ir_ref, structure->last_break - loop);
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, loop)
    entries[phi - loop] = rebuilt_source(rebuild, phi, 0);
    copy_loop(rebuild, loop, entries, &splitting->splits[loop]);
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, loop)
    entries[phi - loop] = leave_loop(rebuild, rebuild->map[phi]);
    splitting->rest = &splitting->splits[loop];
    copy_loop(rebuild, loop, entries, NULL);
    splitting->rest = NULL;
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, structure->end)
    rebuild_define(rebuild, phi, leave_loop(rebuild, rebuilt_source(rebuild, phi, 0)));
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct splitting *splitting = rebuild->state;
    struct ir_inst inst = rebuild->old.insts[at];
    if (inst.op == IR_LOOP && splitting->splits[at].limit) {
        split_loop(rebuild, at);
        return rebuild->structure[at].end + 1;
    }
    if (!splitting->rest || !limit_of(&rebuild->old, &inst, splitting->rest->counter))
        return IR_NONE;
    if (inst.op == IR_LOAD_VARIABLE)
        rebuild_define(rebuild, at, ir_undef(&rebuild->builder));
    return at + 1;
}

bool opt_split_loops(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    if (!has_variables(pass) || !pass->analysis.has[IR_LOOP])
        return false;
    struct splitting splitting = {NEW_UNSET(pass->arena, struct split, shader->count), NULL};
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op != IR_LOOP || !pass->analysis.uses[at])
            continue;
        splitting.splits[at] = shader->insts[at].index ? plan_split(pass, at) : (struct split){0};
        any |= splitting.splits[at].limit;
    }
    if (any)
        rebuild_shader(pass, visit, &splitting);
    return any;
}
