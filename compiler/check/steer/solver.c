/* Evaluates a trace under other inputs, and keeps the inputs that meet a growing set of goals. */
#include "check/steer/solver.h"

enum { ATTEMPTS = 10, REFINEMENTS = 3, FUEL = 96 };

static uint32_t number_input(struct solver *solver, uint32_t step)
{
    struct origin origin = solver->trace->steps[step].origin;
    unsigned uses;
    if (!can_fix_input(solver->scene, origin, &uses))
        return 0;
    for (uint32_t at = 0; at < solver->inputs.count; at++) {
        if (same_origin(solver->inputs.items[at].origin, origin)) {
            solver->inputs.items[at].reads++;
            return at + 1;
        }
    }
    *APPEND(solver->scene->trial->pairing->arena, solver->inputs) =
        (struct solver_input){origin, uses, step, 1};
    return solver->inputs.count;
}

static void find_steerable(struct solver *solver)
{
    struct arena *arena = solver->scene->trial->pairing->arena;
    const struct trace *trace = solver->trace;
    bool *needed = NEW_ARRAY(arena, bool, trace->count);
    for (uint32_t at = trace->count - 1; at > 0; at--) {
        const struct trace_step *step = &trace->steps[at];
        needed[at] |=
            guard_of(solver->shader, &solver->shader->insts[step->at]).cases > CASE_EXECUTED;
        for (unsigned which = 0; needed[at] && which < IR_INLINE_SOURCES; which++)
            needed[step->src[which]] = true;
    }
    bool *steerable = solver->steerable;
    for (uint32_t at = 1; at < trace->count; at++) {
        const uint32_t *src = trace->steps[at].src;
        if (!needed[at])
            continue;
        solver->input_of[at] = number_input(solver, at);
        steerable[at] =
            solver->input_of[at] || steerable[src[0]] || steerable[src[1]] || steerable[src[2]];
        if (steerable[at])
            *APPEND(arena, solver->order) = at;
    }
}

static void copy_solution(struct solver *solver, struct solution *to, const struct solution *from)
{
    uint32_t *values = memcpy(to->values, from->values, solver->trace->count * sizeof *values);
    *to = *from;
    to->values = values;
    solver->work += solver->trace->count / 16;
}

void start_solver(struct solver *solver, const struct scene *scene, const struct ir_shader *shader,
                  const struct trace *trace, uint64_t seed)
{
    struct arena *arena = scene->trial->pairing->arena;
    *solver = (struct solver){.scene = scene,
                              .shader = shader,
                              .trace = trace,
                              .input_of = NEW_ARRAY(arena, uint32_t, trace->count),
                              .steerable = NEW_ARRAY(arena, bool, trace->count),
                              .changed = NEW_ARRAY(arena, bool, trace->count),
                              .current.values = NEW_UNSET(arena, uint32_t, trace->count),
                              .original.values = NEW_UNSET(arena, uint32_t, trace->count),
                              .accepted.values = NEW_UNSET(arena, uint32_t, trace->count),
                              .random = seed};
    find_steerable(solver);
    for (uint32_t at = 0; at < trace->count; at++)
        solver->original.values[at] = trace->steps[at].bits;
    copy_solution(solver, &solver->accepted, &solver->original);
}

static void evaluate_with(struct solver *solver, uint32_t input, uint32_t bits)
{
    uint32_t *values = solver->current.values;
    bool *changed = solver->changed;
    for (uint32_t index = 0; index < solver->order.count; index++) {
        uint32_t at = solver->order.items[index], value = values[at];
        const uint32_t *src = solver->trace->steps[at].src;
        if (solver->input_of[at] == input + 1)
            value = bits;
        else if ((changed[src[0]] | changed[src[1]] | changed[src[2]]) &&
                 ir_op_is(step_op(solver, at), IR_ARITHMETIC))
            value =
                ir_evaluate(step_op(solver, at), values[src[0]], values[src[1]], values[src[2]]);
        changed[at] = value != values[at];
        values[at] = value;
    }
    solver->work += solver->order.count;
}

/* Whether an application could give the input this value, and the trial would still end. */
static bool is_admissible(const struct solver *solver, const struct solver_input *input,
                          uint32_t bits)
{
    if (input->origin.kind == ORIGIN_SYSTEM)
        return is_possible_system(input->origin.detail, solver->trace->steps[input->first].bits,
                                  bits);
    if (input->uses & (USED_AS_SWITCH | USED_AS_BOOLEAN))
        return bits == 0 || bits == IR_TRUE;
    float limit = input->uses & USED_IN_LOOP ? 128 : input->uses & USED_IN_INDEX ? 1024 : 0;
    if (!is_drawn_as_float(input->uses))
        return limit == 0 || fabsf((float)(int32_t)bits) <= limit;
    float size = fabsf(ir_as_float(bits));
    if (!isfinite(size))
        return solver->allows_special && limit == 0;
    return bits << 1 == 0 || (size >= 1e-9f && size <= (limit > 0 ? limit : 1e9f));
}

static bool note_set(struct solver *solver, uint32_t input)
{
    struct solution *current = &solver->current;
    for (uint32_t at = 0; at < current->set_count; at++) {
        if (current->set[at] == input)
            return true;
    }
    if (current->set_count + solver->scene->trial->recipe->fixed_count >= MOST_FIXED_INPUTS)
        return false;
    current->set[current->set_count++] = input;
    return true;
}

bool set_input(struct solver *solver, uint32_t step, uint32_t bits)
{
    uint32_t input = solver->input_of[step] - 1;
    if (!is_admissible(solver, &solver->inputs.items[input], bits) || !note_set(solver, input))
        return false;
    evaluate_with(solver, input, bits);
    return true;
}

static uint32_t operand(const struct solver *solver, struct goal goal, unsigned which)
{
    return which == GUARD_ZERO ? 0 : solver->trace->steps[goal.step].src[which];
}

static bool meets_case(const struct solver *solver, struct goal goal)
{
    const uint32_t *values = solver->current.values;
    return guard_cases_met(goal.guard.type, values[operand(solver, goal, goal.guard.left)],
                           values[operand(solver, goal, goal.guard.right)]) &
           goal.wanted;
}

/* The condition of a branch that would take the invocation away from the goal, or 0. */
static uint32_t find_detour(const struct solver *solver, struct goal goal)
{
    const struct trace_step *steps = solver->trace->steps;
    for (uint32_t at = steps[goal.step].branch; at; at = steps[at].branch) {
        uint32_t condition = steps[at].src[0];
        if (!solver->current.values[condition] != !steps[condition].bits)
            return condition;
    }
    return 0;
}

static bool is_met(const struct solver *solver, struct goal goal)
{
    return meets_case(solver, goal) && !find_detour(solver, goal);
}

/* An input that is read more than once makes the inverse inexact, so it is applied repeatedly. */
static bool pursue(struct solver *solver, struct goal goal)
{
    for (unsigned round = 0; round < REFINEMENTS && !is_met(solver, goal); round++) {
        if (!meets_case(solver, goal) &&
            !want_case(solver, goal.guard.type, operand(solver, goal, goal.guard.left),
                       operand(solver, goal, goal.guard.right), goal.wanted))
            return false;
        uint32_t detour = find_detour(solver, goal);
        if (detour && !want_value(solver, detour, solver->trace->steps[detour].bits))
            return false;
    }
    return is_met(solver, goal);
}

static bool meets_accepted(const struct solver *solver)
{
    for (uint32_t at = 0; at < solver->goals.count; at++) {
        if (!is_met(solver, solver->goals.items[at]))
            return false;
    }
    return true;
}

/* Leaves what it finds in `current`. */
static bool search(struct solver *solver, struct goal goal, const struct solution *start,
                   unsigned attempts)
{
    for (unsigned attempt = 0; attempt < attempts; attempt++) {
        copy_solution(solver, &solver->current, start);
        solver->fuel = FUEL;
        if (attempt >= ATTEMPTS / 2)
            disturb(solver, goal.step);
        if (pursue(solver, goal) && (start != &solver->accepted || meets_accepted(solver)))
            return true;
    }
    return false;
}

enum outcome solve_goal(struct solver *solver, struct goal goal)
{
    uint32_t right = solver->original.values[operand(solver, goal, goal.guard.right)];
    uint32_t left = solver->original.values[operand(solver, goal, goal.guard.left)];
    solver->allows_special =
        goal.wanted == CASE_NAN ||
        (goal.guard.cases & CASE_NAN && !(is_finite_bits(left) && is_finite_bits(right)));
    if (search(solver, goal, &solver->accepted, solver->goals.count ? ATTEMPTS / 2 : ATTEMPTS)) {
        copy_solution(solver, &solver->accepted, &solver->current);
        *APPEND(solver->scene->trial->pairing->arena, solver->goals) = goal;
        return GOAL_ACCEPTED;
    }
    return solver->goals.count && search(solver, goal, &solver->original, ATTEMPTS) ? GOAL_CONFLICTS
                                                                                    : GOAL_FAILED;
}

static void fix_input(const struct solver *solver, const struct solver_input *input,
                      struct recipe *recipe)
{
    const struct fixed_input *known = find_fixed_input(recipe, input->origin);
    uint32_t bits = solver->accepted.values[input->first];
    if (input->origin.kind == ORIGIN_SYSTEM && is_shifted_system(input->origin.detail))
        bits += (known ? known->bits : 0) - solver->original.values[input->first];
    if (known)
        recipe->fixed[known - recipe->fixed].bits = bits;
    else if (recipe->fixed_count < MOST_FIXED_INPUTS)
        recipe->fixed[recipe->fixed_count++] = (struct fixed_input){input->origin, bits};
}

/* A texel moves with its coordinates, which the trace does not know. So the texels behind the goals
 * are held at the values that the solution assumed. */
static void hold_texels(const struct solver *solver, struct recipe *recipe)
{
    const struct trace *trace = solver->trace;
    bool *behind = memset(solver->changed, 0, trace->count);
    for (uint32_t at = 0; at < solver->goals.count; at++)
        behind[solver->goals.items[at].step] = true;
    for (uint32_t at = trace->count - 1; at > 0; at--) {
        if (!behind[at])
            continue;
        behind[trace->steps[at].branch] = true;
        for (unsigned which = 0; which < IR_INLINE_SOURCES; which++)
            behind[trace->steps[at].src[which]] = true;
        if (!solver->input_of[at])
            continue;
        const struct solver_input *input = &solver->inputs.items[solver->input_of[at] - 1];
        if (input->origin.kind == ORIGIN_TEXEL && input->reads == 1)
            fix_input(solver, input, recipe);
    }
}

void fix_inputs(const struct solver *solver, struct recipe *recipe)
{
    for (uint32_t at = 0; at < solver->accepted.set_count; at++)
        fix_input(solver, &solver->inputs.items[solver->accepted.set[at]], recipe);
    hold_texels(solver, recipe);
}
