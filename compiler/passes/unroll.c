/* Unrolls loops that are sure to end within a few trips, including those that never repeat.
 *
 * A break that stays undecided becomes an `if` around all that would have followed it, and so adds
 * a level of nesting. */
#include "passes/rebuild.h"
#include "passes/trip_count.h"

/* Counted in full trips, and in the instructions that they add up to. */
enum { MOST_TRIPS = 32, MOST_COST = 26 * MOST_TRIPS, MOST_COST_WITH_ARRAYS = 4 * MOST_COST };
enum { MOST_REQUESTED_TRIPS = 1024, MOST_STRIDED_TRIPS = 4 };
enum { MOST_NESTING = IR_MAX_NESTING / 2, LARGEST_SHADER = IR_MAX_INSTRUCTIONS / 8 };

struct counter {
    struct trip_counter trips;
    bool *folds;
};

static bool folds(const struct counter *counter, ir_ref value)
{
    return ir_op_is(counter->trips.shader->insts[value].op, IR_LITERAL) ||
           (value > counter->trips.loop && counter->folds[value]);
}

/* What is left of an instruction once the loop's counters are constants. */
static unsigned unrolled_cost(const struct counter *counter, ir_ref at)
{
    const struct ir_inst *inst = &counter->trips.shader->insts[at];
    if (inst->op == IR_PHI) {
        counter->folds[at] = counter->trips.values[at].known;
        return 0;
    }
    if (!ir_op_is(inst->op, IR_ARITHMETIC))
        return pass_instruction_cost(inst->op);
    bool first = folds(counter, inst->src[0]);
    counter->folds[at] = first && folds(counter, inst->src[1]) && folds(counter, inst->src[2]);
    return counter->folds[at] || (inst->op == IR_BCSEL && first) ? 0
                                                                 : pass_instruction_cost(inst->op);
}

/* The size of the unrolled loop, or 0 if it is not worth unrolling. Only an innermost loop is, or
 * one that copies nothing. */
static uint32_t unrolled_size(const struct counter *counter, struct trip_exit plan)
{
    const struct ir_shader *shader = counter->trips.shader;
    const struct pass_structure *loop = &counter->trips.analysis->structure[counter->trips.loop];
    if (plan.undecided > MOST_NESTING / 2)
        return 0;
    if (plan.trips == 1)
        return 1;
    if (shader->insts[counter->trips.loop].detail)
        return 0;
    /* Of a single full trip, only what precedes the exit is copied. */
    ir_ref end = plan.trips == 2 ? plan.exit : loop->end;
    uint32_t cost = 0, limit = MOST_COST;
    for (ir_ref at = counter->trips.loop + 1; at < end; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!counter->trips.analysis->uses[at])
            continue;
        if (inst->op == IR_LOOP)
            return 0;
        if (ir_op_is(inst->op, IR_VARIABLE) && !ir_is_const(shader, inst->src[0]) &&
            shader->variables.items[inst->index].lengths[inst->detail] == plan.trips - 1)
            limit = MOST_COST_WITH_ARRAYS;
        cost += unrolled_cost(counter, at);
    }
    return shader->insts[counter->trips.loop].index || cost * (plan.trips - 1) <= limit
               ? (end - counter->trips.loop) * plan.trips
               : 0;
}

struct unrolling {
    struct rebuild *rebuild;
    ir_ref loop, end;
    struct trip_exit plan;
    uint32_t trip;
    uint32_t exit_count; /* Of the live phis after the loop. */
};

/* What a stretch of the body leads to: whether a break was taken, the values that it gave to the
 * phis after the loop, and otherwise the values that the arm gives to its own phis. */
struct outcome {
    ir_ref taken;
    ir_ref *exits, *results;
};

/* Arm `arm` of the old `if` at `at`, which has `result_count` live phis; or the body, at 0. */
struct stretch {
    ir_ref at, end;
    unsigned arm;
    uint32_t result_count;
};

static struct outcome unroll_stretch(struct unrolling *unrolling, const struct stretch *stretch,
                                     ir_ref from);

static ir_ref *undefined_values(struct rebuild *rebuild, uint32_t count)
{
    ir_ref *values = NEW_UNSET(rebuild->pass->arena, ir_ref, count);
    for (uint32_t at = 0; at < count; at++)
        values[at] = ir_undef(&rebuild->builder);
    return values;
}

static uint32_t count_phis(const struct rebuild *rebuild, ir_ref marker)
{
    uint32_t count = 0;
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, marker)
    count++;
    return count;
}

static ir_ref *phi_sources(struct rebuild *rebuild, ir_ref marker, unsigned which)
{
    ir_ref *values = NEW_UNSET(rebuild->pass->arena, ir_ref, count_phis(rebuild, marker));
    uint32_t count = 0;
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, marker)
    values[count++] = rebuilt_source(rebuild, phi, which);
    return values;
}

static void define_phis(struct rebuild *rebuild, ir_ref marker, const ir_ref *values)
{
    FOR_PHIS(phi, &rebuild->old, rebuild->uses, marker)
    rebuild_define(rebuild, phi, *values++);
}

static struct outcome join_outcomes(struct unrolling *unrolling, struct rebuild_branch *branch,
                                    const struct outcome arms[2], uint32_t result_count)
{
    struct rebuild *rebuild = unrolling->rebuild;
    if (!branch->needs_phis)
        return arms[branch->reaches[1]];
    struct outcome joined = arms[0];
    joined.taken = rebuild_join(rebuild, branch, arms[0].taken, arms[1].taken);
    for (uint32_t at = 0; at < unrolling->exit_count; at++)
        joined.exits[at] = rebuild_join(rebuild, branch, arms[0].exits[at], arms[1].exits[at]);
    for (uint32_t at = 0; at < result_count; at++)
        joined.results[at] =
            rebuild_join(rebuild, branch, arms[0].results[at], arms[1].results[at]);
    return joined;
}

static bool breaks_inside(const struct unrolling *unrolling, ir_ref at)
{
    const struct pass_structure *structure = unrolling->rebuild->structure;
    ir_ref exit = structure[unrolling->loop].last_break;
    while (exit > structure[at].end)
        exit = structure[exit].last_break;
    return exit > at;
}

static struct outcome unroll_if(struct unrolling *unrolling, ir_ref at)
{
    struct rebuild *rebuild = unrolling->rebuild;
    const struct pass_structure *structure = &rebuild->structure[at];
    uint32_t count = count_phis(rebuild, structure->end);
    struct outcome arms[2] = {0};
    struct rebuild_branch branch;
    if (rebuild_open_branch(rebuild, &branch, rebuilt_source(rebuild, at, 0)))
        arms[0] = unroll_stretch(unrolling, &(struct stretch){at, structure->first_end, 0, count},
                                 at + 1);
    if (rebuild_open_else(rebuild, &branch))
        arms[1] = unroll_stretch(unrolling, &(struct stretch){at, structure->end, 1, count},
                                 MIN(structure->first_end + 1, structure->end));
    rebuild_close_branch(rebuild, &branch);
    struct outcome outcome = join_outcomes(unrolling, &branch, arms, count);
    define_phis(rebuild, structure->end, outcome.results);
    return outcome;
}

static struct outcome unroll_break(struct unrolling *unrolling, ir_ref at)
{
    struct rebuild *rebuild = unrolling->rebuild;
    bool last = unrolling->trip == unrolling->plan.trips && at == unrolling->plan.exit;
    ir_ref taken = last ? ir_const(&rebuild->builder, IR_TRUE) : rebuilt_source(rebuild, at, 0);
    if (new_inst(rebuild, taken)->op == IR_UNDEF)
        taken = ir_const(&rebuild->builder, 0);
    return (struct outcome){
        .taken = taken,
        .exits = phi_sources(rebuild, unrolling->end, rebuild->structure[at].breaks)};
}

/* Builds what follows a break that may have been taken. */
static struct outcome unroll_rest(struct unrolling *unrolling, const struct stretch *stretch,
                                  ir_ref from, struct outcome exit)
{
    struct rebuild *rebuild = unrolling->rebuild;
    struct outcome arms[2] = {[1] = {ir_const(&rebuild->builder, IR_TRUE), exit.exits,
                                     undefined_values(rebuild, stretch->result_count)}};
    struct rebuild_branch branch;
    if (rebuild_open_branch(rebuild, &branch, rebuild_not(rebuild, exit.taken)))
        arms[0] = unroll_stretch(unrolling, stretch, from);
    rebuild_open_else(rebuild, &branch);
    rebuild_close_branch(rebuild, &branch);
    return join_outcomes(unrolling, &branch, arms, stretch->result_count);
}

static struct outcome unroll_stretch(struct unrolling *unrolling, const struct stretch *stretch,
                                     ir_ref from)
{
    struct rebuild *rebuild = unrolling->rebuild;
    for (ir_ref at = from; at < stretch->end || !stretch->at;) {
        if (at == stretch->end) {
            define_phis(rebuild, unrolling->loop, phi_sources(rebuild, unrolling->loop, 1));
            unrolling->trip++;
            at = unrolling->loop + 1;
        }
        unsigned op = rebuild->old.insts[at].op;
        ir_ref next = (op == IR_IF || op == IR_LOOP ? rebuild->structure[at].end : at) + 1;
        if (op == IR_BREAK_IF || (op == IR_IF && breaks_inside(unrolling, at))) {
            rebuild_locate(rebuild, at);
            struct outcome exit = (op == IR_IF ? unroll_if : unroll_break)(unrolling, at);
            if (!ir_is_bits(rebuild->builder.shader, exit.taken, 0))
                return unroll_rest(unrolling, stretch, next, exit);
        } else {
            rebuild_range(rebuild, at, next);
        }
        at = next;
    }
    struct outcome outcome = {.taken = ir_const(&rebuild->builder, 0)};
    outcome.exits = undefined_values(rebuild, unrolling->exit_count);
    outcome.results = phi_sources(rebuild, rebuild->structure[stretch->at].end, stretch->arm);
    return outcome;
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct trip_exit *plans = rebuild->state;
    if (rebuild->old.insts[at].op != IR_LOOP || !plans[at].trips)
        return IR_NONE;
    ir_ref end = rebuild->structure[at].end;
    struct unrolling unrolling = {rebuild, at, end, plans[at], 1, count_phis(rebuild, end)};
    define_phis(rebuild, at, phi_sources(rebuild, at, 0));
    define_phis(rebuild, end,
                unroll_stretch(&unrolling, &(struct stretch){.end = end}, at + 1).exits);
    return end + 1;
}

/* For `for (i = start; i < 16; i += 8)`, as a workgroup shares out an array: from any unsigned
 * start, it makes no more trips than from 0. */
static struct trip_exit plan_strided(const struct pass *pass, ir_ref loop)
{
    const struct ir_inst *insts = pass->shader->insts;
    const struct pass_structure *structure = &pass->analysis.structure[loop];
    ir_ref exit = structure->last_break;
    if (structure->breaks != 1 || pass->analysis.scope[exit] != loop)
        return (struct trip_exit){0};
    const struct ir_inst *test = &insts[insts[exit].src[0]], *phi = &insts[test->src[0]];
    if (test->op != IR_UGE || phi->op != IR_PHI || phi->bit_size != IR_32_BIT ||
        pass->analysis.structure[test->src[0]].opening != loop ||
        insts[test->src[1]].op != IR_CONST)
        return (struct trip_exit){0};
    const struct ir_inst *next = &insts[phi->src[1]];
    if (next->op != IR_IADD || next->src[0] != test->src[0] || insts[next->src[1]].op != IR_CONST)
        return (struct trip_exit){0};
    uint64_t bound = insts[test->src[1]].index, step = insts[next->src[1]].index;
    if (!step || bound + step > UINT32_MAX || bound > MOST_STRIDED_TRIPS * step)
        return (struct trip_exit){0};
    uint32_t trips = (bound + step - 1) / step;
    return (struct trip_exit){trips + 1, exit, trips};
}

/* Each undecided break adds a level to all that follows it in its loop. */
static bool plan_loops(struct pass *pass, struct trip_exit *plans)
{
    const struct ir_shader *shader = pass->shader;
    struct counter counter = {trip_counter_create(pass->arena, shader, &pass->analysis),
                              NEW_ARRAY(pass->arena, bool, shader->count)};
    uint32_t size = shader->count, added_depth = 0, depth = 0, deepest = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        deepest = MAX(deepest, depth);
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_END_LOOP)
            added_depth -= plans[pass->analysis.structure[at].opening].undecided;
        if (shader->insts[at].op != IR_LOOP)
            continue;
        plans[at] = (struct trip_exit){0};
        if (!pass->analysis.uses[at])
            continue;
        uint32_t most_trips = shader->insts[at].index ? MOST_REQUESTED_TRIPS : MOST_TRIPS;
        struct trip_exit plan = trip_counter_run(&counter.trips, at, most_trips + 1);
        if (!plan.trips)
            plan = plan_strided(pass, at);
        uint32_t growth = plan.trips ? unrolled_size(&counter, plan) : 0;
        if (!growth || size + growth > LARGEST_SHADER ||
            (plan.undecided && deepest + added_depth + plan.undecided > MOST_NESTING))
            continue;
        plans[at] = plan;
        size += growth;
        added_depth += plan.undecided;
    }
    return size > shader->count;
}

bool opt_unroll(struct pass *pass)
{
    if (!pass_analysis_of(pass)->has[IR_LOOP])
        return false;
    struct trip_exit *plans = NEW_UNSET(pass->arena, struct trip_exit, pass->shader->count);
    if (!plan_loops(pass, plans))
        return false;
    rebuild_shader(pass, visit, plans);
    return true;
}
