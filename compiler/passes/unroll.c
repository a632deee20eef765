/* Unrolls loops that are sure to end within a few trips, including those that never repeat.
 *
 * The trips are counted by running the exit conditions on constants, so any induction will do. A
 * break that stays undecided becomes an `if` around all that would have followed it. */
#include "passes/rebuild.h"

/* Counted in full trips, and in the instructions that they add up to. */
enum { MOST_TRIPS = 32, MOST_COST = 26 * MOST_TRIPS, MOST_COST_WITH_ARRAYS = 4 * MOST_COST };
enum { MOST_NESTING = IR_MAX_NESTING / 2, LARGEST_SHADER = IR_MAX_INSTRUCTIONS / 8 };

struct plan {
    uint32_t trips; /* The last of them ends at `last_exit`. 0 if the loop stays. */
    ir_ref last_exit;
    uint32_t levels; /* Of nesting: one for each undecided break on the way. */
};

struct value {
    bool known;
    uint32_t bits;
};

struct counter {
    const struct ir_shader *shader;
    const struct analysis *analysis;
    struct value *values;
    bool *relevant, *folds;
    LIST(ir_ref) steps;
    ir_ref loop;
};

static struct value value_of(const struct counter *counter, ir_ref value)
{
    const struct ir_inst *inst = &counter->shader->insts[value];
    if (inst->op <= IR_CONST)
        return (struct value){true, inst->index};
    return value > counter->loop ? counter->values[value] : (struct value){0};
}

/* Whether `value` is a minimum with a constant that is at most `bits`. */
static bool at_most(const struct counter *counter, ir_ref value, unsigned minimum, uint32_t bits)
{
    const struct ir_inst *inst = &counter->shader->insts[value];
    if (inst->op != minimum || !ir_is_const(counter->shader, inst->src[1]))
        return false;
    uint32_t bound = counter->shader->insts[inst->src[1]].index;
    return ir_evaluate(minimum, bound, bits, 0) == bound;
}

static struct value evaluate(const struct counter *counter, const struct ir_inst *inst)
{
    struct value a = value_of(counter, inst->src[0]), b = value_of(counter, inst->src[1]);
    struct value c = value_of(counter, inst->src[2]);
    if (a.known && b.known && c.known)
        return (struct value){true, ir_evaluate(inst->op, a.bits, b.bits, c.bits)};
    struct value either = a.known ? a : b;
    switch (inst->op) {
    case IR_BCSEL: return !a.known ? a : a.bits ? b : c;
    case IR_IOR: return (struct value){either.known && either.bits == IR_TRUE, IR_TRUE};
    case IR_IAND: return (struct value){either.known && !either.bits, 0};
    case IR_IGE:
    case IR_ILT:
        return (struct value){a.known && at_most(counter, inst->src[1], IR_IMIN, a.bits),
                              inst->op == IR_IGE ? IR_TRUE : 0};
    case IR_UGE:
    case IR_ULT:
        return (struct value){a.known && at_most(counter, inst->src[1], IR_UMIN, a.bits),
                              inst->op == IR_UGE ? IR_TRUE : 0};
    default: return (struct value){0};
    }
}

/* Lists, last first, the breaks directly in the body and the arithmetic that they may need. */
static void find_steps(struct arena *arena, struct counter *counter)
{
    const struct ir_shader *shader = counter->shader;
    const struct analysis *analysis = counter->analysis;
    counter->steps.count = 0;
    FOR_PHIS(phi, shader, analysis->uses, counter->loop)
    {
        counter->values[phi] = value_of(counter, shader->insts[phi].src[0]);
        counter->relevant[shader->insts[phi].src[1]] |= counter->values[phi].known;
    }
    for (ir_ref at = analysis->structure[counter->loop].end - 1; at > counter->loop; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_END_IF || inst->op == IR_END_LOOP) {
            at = analysis->structure[at].opening;
        } else if (inst->op == IR_BREAK_IF ||
                   (counter->relevant[at] && ir_op_is(inst->op, IR_ARITHMETIC))) {
            *APPEND(arena, counter->steps) = at;
            for (unsigned which = 0; which < inst->count; which++)
                counter->relevant[inst->src[which]] = true;
        }
    }
}

static struct plan count_trips(struct arena *arena, struct counter *counter)
{
    const struct ir_shader *shader = counter->shader;
    const uint32_t *uses = counter->analysis->uses;
    LIST(struct value) next = {0};
    uint32_t breaks = counter->analysis->structure[counter->loop].breaks, decided = 0;
    find_steps(arena, counter);
    for (uint32_t trip = 1; trip <= MOST_TRIPS + 1; trip++) {
        for (uint32_t step = counter->steps.count; step--;) {
            ir_ref at = counter->steps.items[step];
            const struct ir_inst *inst = &shader->insts[at];
            if (inst->op != IR_BREAK_IF) {
                counter->values[at] = evaluate(counter, inst);
                continue;
            }
            struct value condition = value_of(counter, inst->src[0]);
            decided += condition.known;
            if (condition.known && condition.bits)
                return (struct plan){trip, at, trip * breaks - decided};
        }
        next.count = 0;
        FOR_PHIS(phi, shader, uses, counter->loop)
        *APPEND(arena, next) = value_of(counter, shader->insts[phi].src[1]);
        next.count = 0;
        FOR_PHIS(phi, shader, uses, counter->loop)
        counter->values[phi] = next.items[next.count++];
    }
    return (struct plan){0};
}

static bool folds(const struct counter *counter, ir_ref value)
{
    return counter->shader->insts[value].op <= IR_CONST ||
           (value > counter->loop && counter->folds[value]);
}

/* What is left of an instruction once the loop's counters are constants. */
static unsigned unrolled_cost(const struct counter *counter, ir_ref at)
{
    const struct ir_inst *inst = &counter->shader->insts[at];
    if (inst->op == IR_PHI) {
        counter->folds[at] = counter->values[at].known;
        return 0;
    }
    if (!ir_op_is(inst->op, IR_ARITHMETIC))
        return instruction_cost(inst->op);
    bool first = folds(counter, inst->src[0]);
    counter->folds[at] = first && folds(counter, inst->src[1]) && folds(counter, inst->src[2]);
    return counter->folds[at] || (inst->op == IR_BCSEL && first) ? 0 : instruction_cost(inst->op);
}

/* The size of the unrolled loop, or 0 if it is not worth unrolling. Only an innermost loop is, or
 * one that copies nothing. */
static uint32_t unrolled_size(const struct counter *counter, struct plan plan)
{
    const struct ir_shader *shader = counter->shader;
    const struct structure *loop = &counter->analysis->structure[counter->loop];
    if (plan.levels > MOST_NESTING / 2)
        return 0;
    if (plan.trips == 1)
        return 1;
    /* Of a single full trip, only what precedes the exit is copied. */
    ir_ref end = plan.trips == 2 ? plan.last_exit : loop->end;
    uint32_t cost = 0, limit = MOST_COST;
    for (ir_ref at = counter->loop + 1; at < end; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!counter->analysis->uses[at])
            continue;
        if (inst->op == IR_LOOP)
            return 0;
        if ((inst->op == IR_LOAD_VARIABLE || inst->op == IR_STORE_VARIABLE) &&
            !ir_is_const(shader, inst->src[0]) &&
            shader->variables.items[inst->index].lengths[inst->detail] == plan.trips - 1)
            limit = MOST_COST_WITH_ARRAYS;
        cost += unrolled_cost(counter, at);
    }
    return cost * (plan.trips - 1) <= limit ? (end - counter->loop) * plan.trips : 0;
}

struct unrolling {
    struct rebuild *rebuild;
    ir_ref loop, end;
    struct plan plan;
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

static struct outcome join_outcomes(struct unrolling *unrolling, struct branch *branch,
                                    const struct outcome arms[2], uint32_t result_count)
{
    struct rebuild *rebuild = unrolling->rebuild;
    if (!branch->needs_phis)
        return arms[branch->reaches[1]];
    struct outcome joined = arms[0];
    joined.taken = join_values(rebuild, branch, arms[0].taken, arms[1].taken);
    for (uint32_t at = 0; at < unrolling->exit_count; at++)
        joined.exits[at] = join_values(rebuild, branch, arms[0].exits[at], arms[1].exits[at]);
    for (uint32_t at = 0; at < result_count; at++)
        joined.results[at] = join_values(rebuild, branch, arms[0].results[at], arms[1].results[at]);
    return joined;
}

static bool breaks_inside(const struct unrolling *unrolling, ir_ref at)
{
    const struct structure *structure = unrolling->rebuild->structure;
    ir_ref exit = structure[unrolling->loop].last_break;
    while (exit > structure[at].end)
        exit = structure[exit].last_break;
    return exit > at;
}

static struct outcome unroll_if(struct unrolling *unrolling, ir_ref at)
{
    struct rebuild *rebuild = unrolling->rebuild;
    const struct structure *structure = &rebuild->structure[at];
    uint32_t count = count_phis(rebuild, structure->end);
    struct outcome arms[2] = {0};
    struct branch branch;
    if (open_branch(rebuild, &branch, rebuilt_source(rebuild, at, 0)))
        arms[0] = unroll_stretch(unrolling, &(struct stretch){at, structure->first_end, 0, count},
                                 at + 1);
    if (open_second_arm(rebuild, &branch))
        arms[1] = unroll_stretch(unrolling, &(struct stretch){at, structure->end, 1, count},
                                 MIN(structure->first_end + 1, structure->end));
    close_branch(rebuild, &branch);
    struct outcome outcome = join_outcomes(unrolling, &branch, arms, count);
    define_phis(rebuild, structure->end, outcome.results);
    return outcome;
}

static struct outcome unroll_break(struct unrolling *unrolling, ir_ref at)
{
    struct rebuild *rebuild = unrolling->rebuild;
    bool last = unrolling->trip == unrolling->plan.trips && at == unrolling->plan.last_exit;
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
    struct branch branch;
    if (open_branch(rebuild, &branch, build_not(rebuild, exit.taken)))
        arms[0] = unroll_stretch(unrolling, stretch, from);
    open_second_arm(rebuild, &branch);
    close_branch(rebuild, &branch);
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
    const struct plan *plans = rebuild->state;
    if (rebuild->old.insts[at].op != IR_LOOP || !plans[at].trips)
        return IR_NONE;
    ir_ref end = rebuild->structure[at].end;
    struct unrolling unrolling = {rebuild, at, end, plans[at], 1, count_phis(rebuild, end)};
    define_phis(rebuild, at, phi_sources(rebuild, at, 0));
    define_phis(rebuild, end,
                unroll_stretch(&unrolling, &(struct stretch){.end = end}, at + 1).exits);
    return end + 1;
}

/* Each undecided break adds a level to all that follows it in its loop. */
static bool plan_loops(struct pass *pass, struct plan *plans)
{
    const struct ir_shader *shader = pass->shader;
    struct counter counter = {.shader = shader,
                              .analysis = &pass->analysis,
                              .values = NEW_ARRAY(pass->arena, struct value, shader->count),
                              .folds = NEW_ARRAY(pass->arena, bool, shader->count),
                              .relevant = NEW_ARRAY(pass->arena, bool, shader->count)};
    uint32_t size = shader->count, added_depth = 0, depth = 0, deepest = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        deepest = MAX(deepest, depth);
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_END_LOOP)
            added_depth -= plans[pass->analysis.structure[at].opening].levels;
        if (shader->insts[at].op != IR_LOOP)
            continue;
        plans[at] = (struct plan){0};
        if (!pass->analysis.uses[at])
            continue;
        counter.loop = at;
        struct plan plan = count_trips(pass->arena, &counter);
        uint32_t growth = plan.trips ? unrolled_size(&counter, plan) : 0;
        if (!growth || size + growth > LARGEST_SHADER ||
            (plan.levels && deepest + added_depth + plan.levels > MOST_NESTING))
            continue;
        plans[at] = plan;
        size += growth;
        added_depth += plan.levels;
    }
    return size > shader->count;
}

bool unroll_loops(struct pass *pass)
{
    if (!analysis_of(pass)->has[IR_LOOP])
        return false;
    struct plan *plans = NEW_UNSET(pass->arena, struct plan, pass->shader->count);
    if (!plan_loops(pass, plans))
        return false;
    rebuild_shader(pass, visit, plans);
    return true;
}
