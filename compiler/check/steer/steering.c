/* Chooses the cases to solve for, and keeps account of those that have been met or tried. */
#include "check/steer/steering.h"

#include "check/steer/solver.h"

enum {
    LONGEST_TRACE = 16384,
    MOST_WORK = 300000, /* For one trial. */
    /* One zero can hide what another would show, so few guards share a trial at the boundary. */
    GUARDS_FOR_EACH_BOUNDARY_GOAL = 4,
};

struct exploration start_exploration(struct arena *arena, const struct ir_shader *shader)
{
    return (struct exploration){
        shader, start_coverage(arena, shader), NEW_ARRAY(arena, uint16_t, shader->count),
        NEW_ARRAY(arena, struct witness, shader->count), NEW_ARRAY(arena, uint16_t, shader->count)};
}

/* Steering starts best from quarters, which keep a solution exact, and from no singular values,
 * which would hide its effect. */
static unsigned merit(const struct recipe *recipe)
{
    return !recipe ? 0 : recipe->singular ? 1 : trial_style(recipe->seed) == STYLE_ROUND ? 3 : 2;
}

static unsigned boundary_cases(struct guard guard)
{
    return guard.type == IR_FLOAT ? CASE_EQUAL | CASE_ONE | CASE_NAN : 0;
}

/* Where much is zero, a guard may well be met and have no effect on any result. */
static unsigned trusted_cases(const struct recipe *recipe, struct guard guard)
{
    if (!recipe->singular)
        return guard.cases;
    return CASE_EXECUTED | (recipe->shape == SHAPE_DRAWN ? boundary_cases(guard) : 0);
}

bool note_coverage(struct exploration *exploration, const struct coverage *coverage,
                   const struct recipe *recipe)
{
    bool grown = false;
    for (ir_ref at = 1; at < exploration->shader->count; at++) {
        grown |= coverage[at].met & ~exploration->ever_met[at];
        exploration->ever_met[at] |= coverage[at].met;
        unsigned trusted = coverage[at].met & trusted_cases(recipe, coverage[at].guard);
        grown |= trusted & ~exploration->coverage[at].met;
        exploration->coverage[at].met |= trusted;
        struct witness *witness = &exploration->witnesses[at];
        if (coverage[at].executor && merit(recipe) > merit(witness->recipe))
            *witness = (struct witness){recipe, coverage[at].executor - 1};
    }
    return grown;
}

bool is_all_executed(const struct exploration *exploration)
{
    for (ir_ref at = 1; at < exploration->shader->count; at++) {
        if (exploration->coverage[at].guard.cases && !exploration->coverage[at].met)
            return false;
    }
    return true;
}

static unsigned open_cases(const struct exploration *exploration, ir_ref at, bool at_boundary)
{
    const struct coverage *coverage = &exploration->coverage[at];
    unsigned boundary = boundary_cases(coverage->guard);
    unsigned open = coverage->guard.cases & ~coverage->met & ~exploration->tried[at];
    return coverage->met ? open & (at_boundary ? boundary : ~boundary) : 0;
}

ir_ref find_open_guard(const struct exploration *exploration, bool at_boundary)
{
    for (ir_ref at = 1; at < exploration->shader->count; at++) {
        if (open_cases(exploration, at, at_boundary))
            return at;
    }
    return IR_NONE;
}

static uint32_t most_goals(const struct exploration *exploration, bool at_boundary)
{
    uint32_t open = 0;
    for (ir_ref at = 1; at < exploration->shader->count; at++)
        open += open_cases(exploration, at, at_boundary) != 0;
    return at_boundary ? 1 + open / GUARDS_FOR_EACH_BOUNDARY_GOAL : open;
}

/* Tries a guard's open cases until one is accepted. Meeting one often meets another. */
static void solve_guard(struct exploration *exploration, struct solver *solver, uint32_t step,
                        bool at_boundary)
{
    ir_ref at = solver->trace->steps[step].at;
    for (unsigned open = open_cases(exploration, at, at_boundary); open; open &= open - 1) {
        struct goal goal = {step, exploration->coverage[at].guard, open & -open};
        enum outcome outcome = solve_goal(solver, goal);
        if (outcome != GOAL_CONFLICTS)
            exploration->tried[at] |= goal.wanted;
        if (outcome != GOAL_FAILED)
            return;
    }
}

bool steer(struct exploration *exploration, const struct scene *scene, enum form form, ir_ref guard,
           bool at_boundary, struct recipe *recipe, uint64_t *work)
{
    struct arena *arena = scene->trial->pairing->arena;
    struct trace trace = {.invocation = exploration->witnesses[guard].invocation,
                          .steps = NEW_UNSET(arena, struct trace_step, LONGEST_TRACE),
                          .capacity = LONGEST_TRACE};
    *work += 16 * trace_form(scene, form, 4 * LONGEST_TRACE, &trace);
    struct solver solver;
    start_solver(&solver, scene, exploration->shader, &trace, mix(guard, *work));
    uint32_t goals = most_goals(exploration, at_boundary);
    /* In a loop, a guard is solved for in the first iteration in which an input reaches it. */
    enum {
        ABSENT,
        CONSTANT,
        STEERABLE
    } *seen = arena_zeroed(arena, exploration->shader->count, sizeof *seen);
    for (uint32_t step = 1; step < trace.count; step++) {
        ir_ref at = trace.steps[step].at;
        if (seen[at] == STEERABLE)
            continue;
        seen[at] = solver.steerable[step] ? STEERABLE : CONSTANT;
        if (solver.steerable[step] &&
            ((solver.work < MOST_WORK && solver.goals.count < goals) || at == guard))
            solve_guard(exploration, &solver, step, at_boundary);
    }
    for (ir_ref at = 1; at < exploration->shader->count; at++) {
        if (seen[at] == CONSTANT || (seen[at] == ABSENT && at == guard))
            exploration->tried[at] |= open_cases(exploration, at, at_boundary);
    }
    *work += solver.work;
    *recipe = *scene->trial->recipe;
    recipe->singular |= at_boundary;
    fix_inputs(&solver, recipe);
    return solver.goals.count;
}
