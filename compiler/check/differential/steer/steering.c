/* Chooses the cases to solve for, and keeps account of those that have been met or tried. */
#include "check/differential/steer/steering.h"

#include "check/differential/steer/solver.h"

enum {
    LONGEST_TRACE = 8192,
    LONG_TRACE = 400, /* Past this, a steered trial has few invocations, which is much faster. */
    MOST_REPLACEMENTS = 3, /* Of a spent witness. */
    MOST_WORK = 50000,     /* For one trial. */
    /* One zero can hide what another would show, so few guards share a trial at the boundary. */
    GUARDS_FOR_EACH_BOUNDARY_GOAL = 4,
    DEEPEST_COUNTER = 4, /* Operations between a comparison and a loop's counter. */
};

struct check_exploration check_start_exploration(struct arena *arena,
                                                 const struct ir_shader *shader)
{
    return (struct check_exploration){.shader = shader,
                                      .coverage = interpreter_start_coverage(arena, shader),
                                      .ever_met = NEW_ARRAY(arena, uint16_t, shader->count),
                                      .witnesses =
                                          NEW_ARRAY(arena, struct check_witness, shader->count),
                                      .exposed = check_find_exposed(arena, shader),
                                      .tried_unused = NEW_ARRAY(arena, uint16_t, shader->count),
                                      .tried = NEW_ARRAY(arena, uint16_t, shader->count)};
}

/* Steering starts best from no singular values, which would hide its effect, and from quarters,
 * which keep a solution exact. Among those, the more code runs, the more values are used. */
static uint32_t merit_of(const struct check_exploration *exploration,
                         const struct interpreter_coverage *coverage,
                         const struct check_trial_spec *spec)
{
    uint32_t count = exploration->shader->count;
    uint32_t tier = spec->singular ? 0 : 1 + (trial_style(spec->seed) == STYLE_ROUND);
    uint32_t merit = tier * count;
    for (ir_ref at = 1; at < count; at++)
        merit += coverage[at].executor != 0;
    return merit;
}

static unsigned boundary_cases(struct interpreter_guard guard)
{
    return guard.type == IR_FLOAT ? CASE_EQUAL | CASE_ONE | CASE_NAN | CASES_ALWAYS_STEERED : 0;
}

/* Where much is zero, a guard may well be met and have no effect on any result. */
static unsigned trusted_cases(const struct check_trial_spec *spec, struct interpreter_guard guard)
{
    if (!spec->singular)
        return guard.cases;
    return CASE_EXECUTED | (spec->shape == SHAPE_DRAWN ? boundary_cases(guard) : 0);
}

/* The `loop` whose phi a value is computed from, or IR_NONE. */
static ir_ref find_counted_loop(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (inst->op == IR_PHI) {
        while (!ir_op_is(shader->insts[value].op, IR_MARKER))
            value--;
        return shader->insts[value].op == IR_LOOP ? value : IR_NONE;
    }
    ir_ref loop = IR_NONE;
    if (depth < DEEPEST_COUNTER && ir_op_is(inst->op, IR_ARITHMETIC)) {
        for (unsigned which = 0; !loop && which < inst->count; which++)
            loop = find_counted_loop(shader, inst->src[which], depth + 1);
    }
    return loop;
}

/* After a trial in which a loop has counted further than before, the values that only its later
 * iterations use get another chance, with that trial as their witness. Comparisons do not, or they
 * would lengthen the loop again. */
static void reopen_guards(struct check_exploration *exploration,
                          const struct interpreter_coverage *coverage)
{
    const struct ir_shader *shader = exploration->shader;
    for (ir_ref test = 1; test < shader->count; test++) {
        if (!is_comparison(shader->insts[test].op) ||
            !(coverage[test].met & ~exploration->ever_met[test] & (CASE_BELOW | CASE_ABOVE)))
            continue;
        ir_ref at = find_counted_loop(shader, test, 0);
        for (unsigned depth = at != IR_NONE; depth;) {
            unsigned op = shader->insts[++at].op;
            depth += (op == IR_LOOP) - (op == IR_END_LOOP);
            if (!exploration->exposed[at] && !is_comparison(op))
                exploration->tried[at] = exploration->witnesses[at].merit = 0;
        }
    }
}

bool check_note_coverage(struct check_exploration *exploration,
                         const struct interpreter_coverage *coverage,
                         const struct check_trial_spec *spec)
{
    if (spec->has_longer_loop)
        reopen_guards(exploration, coverage);
    bool grown = false;
    uint32_t merit = merit_of(exploration, coverage, spec);
    for (ir_ref at = 1; at < exploration->shader->count; at++) {
        grown |= coverage[at].met & ~exploration->ever_met[at];
        exploration->ever_met[at] |= coverage[at].met;
        unsigned trusted = coverage[at].met & trusted_cases(spec, coverage[at].guard);
        grown |= trusted & ~exploration->coverage[at].met;
        exploration->coverage[at].met |= trusted;
        struct check_witness *witness = &exploration->witnesses[at];
        if (coverage[at].executor &&
            (merit > witness->merit ||
             (witness->is_spent && witness->replacements < MOST_REPLACEMENTS))) {
            *witness = (struct check_witness){spec, coverage[at].executor - 1, merit, false,
                                              witness->replacements + witness->is_spent};
        }
    }
    return grown;
}

bool check_is_all_executed(const struct check_exploration *exploration)
{
    for (ir_ref at = 1; at < exploration->shader->count; at++) {
        if (exploration->coverage[at].guard.cases && !exploration->coverage[at].met)
            return false;
    }
    return true;
}

static unsigned open_cases(const struct check_exploration *exploration, ir_ref at, bool at_boundary)
{
    const struct interpreter_coverage *coverage = &exploration->coverage[at];
    unsigned boundary = boundary_cases(coverage->guard);
    unsigned shown = exploration->exposed[at] ? coverage->met : CASE_EXECUTED;
    /* A zero under a root is rare, and a clamp after it may have hidden the one that was drawn. */
    if (!is_comparison(exploration->shader->insts[at].op))
        shown &= ~boundary;
    unsigned open = coverage->guard.cases & ~shown & ~exploration->tried[at];
    return coverage->met ? open & (at_boundary ? boundary : ~boundary) : 0;
}

ir_ref check_find_open_guard(const struct check_exploration *exploration, bool at_boundary)
{
    /* Each round starts elsewhere, lest the budget always end before the same guards. */
    uint32_t count = exploration->shader->count, first = mix(exploration->rounds, 0) % count;
    for (uint32_t index = 0; index < count; index++) {
        ir_ref at = (first + index) % count;
        if (open_cases(exploration, at, at_boundary) && !exploration->witnesses[at].is_spent)
            return at;
    }
    return IR_NONE;
}

static uint32_t most_goals(const struct check_exploration *exploration, bool at_boundary)
{
    uint32_t open = 0;
    for (ir_ref at = 1; at < exploration->shader->count; at++)
        open += open_cases(exploration, at, at_boundary) != 0;
    return at_boundary ? 1 + open / GUARDS_FOR_EACH_BOUNDARY_GOAL : open;
}

/* Tries a guard's open cases until one is accepted. Meeting one often meets another. */
static void solve_guard(struct check_exploration *exploration, struct check_solver *solver,
                        uint32_t step, bool at_boundary)
{
    ir_ref at = solver->trace->steps[step].at;
    const struct interpreter_coverage *coverage = &exploration->coverage[at];
    bool is_used = solver->passages[step].cost;
    for (unsigned open = open_cases(exploration, at, at_boundary); open; open &= open - 1) {
        struct check_goal goal = {step, coverage->guard, open & -open,
                                  is_used ? MASKS_ALL : MASKS_NONE};
        bool is_new = !((coverage->met | exploration->tried_unused[at]) & goal.wanted);
        if (!is_used && !is_new)
            continue;
        enum check_goal_result outcome = check_solve_goal(solver, goal);
        /* Even masked, a new case may lead on to other guards. */
        while (outcome == GOAL_FAILED && goal.masks > (is_new ? MASKS_NONE : MASKS_LOGICAL)) {
            goal.masks--;
            outcome = check_solve_goal(solver, goal);
        }
        if (outcome == GOAL_CONFLICTS)
            return;
        (is_used ? exploration->tried : exploration->tried_unused)[at] |=
            outcome == GOAL_ACCEPTED ? check_accepted_cases(solver, goal) : goal.wanted;
        if (outcome == GOAL_ACCEPTED)
            return;
    }
}

/* Lower is better. */
static uint32_t rank(const struct check_solver *solver, uint32_t step)
{
    return !is_steerable(solver, step) ? UINT32_MAX : solver->passages[step].cost ?: UINT32_MAX - 1;
}

/* By instruction, its step or 0. In a loop, that is the first whose value is most easily shown. */
static const uint32_t *choose_steps(struct arena *arena, const struct check_solver *solver)
{
    uint32_t *chosen = NEW_ARRAY(arena, uint32_t, solver->shader->count);
    for (uint32_t step = 1; step < solver->trace->count; step++) {
        uint32_t *best = &chosen[solver->trace->steps[step].at];
        if (!*best || rank(solver, step) < rank(solver, *best))
            *best = step;
    }
    return chosen;
}

/* Whether the guard compares a loop's counter with a value that no trial has counted past. No
 * input decides `i >= 20`, but the one that ends the loop decides whether it is ever true. */
static bool awaits_longer_loop(const struct check_exploration *exploration, ir_ref at)
{
    const struct ir_shader *shader = exploration->shader;
    return is_comparison(shader->insts[at].op) &&
           open_cases(exploration, at, false) & ~exploration->ever_met[at] &
               (CASE_BELOW | CASE_ABOVE) &&
           find_counted_loop(shader, at, 0);
}

static bool lengthen_loop(struct arena *arena, struct check_solver *solver, ir_ref guard)
{
    const struct ir_shader *shader = solver->shader;
    const struct interpreter_trace_step *steps = solver->trace->steps;
    const struct ir_inst *inst = &shader->insts[guard];
    uint32_t last = solver->trace->count - 1;
    while (steps[last].at != guard)
        last--;
    unsigned counter = !find_counted_loop(shader, inst->src[0], 0);
    enum ir_type type = ir_source_type(inst->op, 0);
    float distance = traced_number(solver, type, steps[last].src[!counter]) -
                     traced_number(solver, type, steps[last].src[counter]);
    ir_ref loop = find_counted_loop(shader, guard, 0);
    const ir_ref *partners = ir_match_markers(arena, shader);
    for (uint32_t step = last; step < solver->trace->count; step++) {
        if (step_op(solver, step) == IR_BREAK_IF && partners[steps[step].at] == loop &&
            steps[steps[step].src[0]].bits)
            return check_solve_longer_loop(solver, step, distance + copysignf(2, distance));
    }
    return false;
}

/* Such a guard may have no effect in this trial's few iterations, so it waits for its own. */
static bool has_longer_witness(const struct check_exploration *exploration, ir_ref at,
                               const struct check_trial_spec *spec)
{
    const struct check_trial_spec *own = exploration->witnesses[at].spec;
    return own && own->has_longer_loop && !spec->has_longer_loop;
}

/* Solves for the open cases of `guard`, and for as many others as can share its trial. */
static void solve_guards(struct check_exploration *exploration, struct check_solver *solver,
                         const uint32_t *steps, ir_ref guard, bool at_boundary)
{
    uint32_t goals = most_goals(exploration, at_boundary);
    if (!steps[guard])
        exploration->tried[guard] |= open_cases(exploration, guard, at_boundary);
    for (uint32_t index = 0; index < exploration->shader->count; index++) {
        ir_ref at = (guard + index) % exploration->shader->count;
        if (!steps[at] || has_longer_witness(exploration, at, solver->batch->trial->spec))
            continue;
        if (!is_steerable(solver, steps[at])) {
            if (!at_boundary && awaits_longer_loop(exploration, at))
                continue;
            exploration->tried[at] |= open_cases(exploration, at, at_boundary);
        } else if ((solver->work < MOST_WORK && solver->goals.count < goals) || at == guard) {
            solve_guard(exploration, solver, steps[at], at_boundary);
        }
        if (!solver->passages[steps[at]].cost &&
            exploration->witnesses[at].spec == solver->batch->trial->spec)
            exploration->witnesses[at].is_spent = true;
    }
}

bool check_steer(struct check_exploration *exploration, const struct check_batch *batch,
                 enum check_form form, ir_ref guard, bool at_boundary,
                 struct check_trial_spec *spec, uint64_t *work)
{
    struct arena *arena = batch->trial->pair->arena;
    struct interpreter_trace trace = {
        .invocation = exploration->witnesses[guard].invocation,
        .steps = NEW_UNSET(arena, struct interpreter_trace_step, LONGEST_TRACE),
        .capacity = LONGEST_TRACE};
    /* A step of the interpreter costs about four of the solver's. */
    *work += 4 * check_trace_form(batch, form, 4 * LONGEST_TRACE, &trace);
    struct check_solver solver;
    check_start_solver(&solver, batch, form, &trace, mix(guard, *work));
    const uint32_t *steps = choose_steps(arena, &solver);
    bool lengthens = !at_boundary && steps[guard] && !is_steerable(&solver, steps[guard]) &&
                     awaits_longer_loop(exploration, guard);
    if (lengthens) {
        exploration->tried[guard] |= open_cases(exploration, guard, false);
        lengthens = lengthen_loop(arena, &solver, guard);
    }
    if (!lengthens)
        solve_guards(exploration, &solver, steps, guard, at_boundary);
    exploration->rounds++;
    *work += solver.work;
    *spec = *batch->trial->spec;
    spec->is_known_to_end = false;
    spec->singular |= at_boundary;
    spec->has_longer_loop |= lengthens;
    if (trace.count > LONG_TRACE || lengthens)
        spec->most_invocations[batch->paired->stage] =
            MIN((trace.invocation | 3) + 1, batch->invocation_count);
    check_fix_inputs(&solver, spec);
    /* With no input changed, the witness has met the goals itself. */
    return solver.accepted.count;
}
