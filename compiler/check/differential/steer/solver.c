/* Evaluates a trace under other inputs, and keeps the inputs that meet a growing set of goals. */
#include "check/differential/steer/solver.h"

enum { ATTEMPTS = 10, MOST_CONFLICTS = 2, REFINEMENTS = 3, MOST_OBSTACLES = 8, FUEL = 96 };
enum { MOST_ITERATIONS = 1024 }; /* Of a loop that is made longer on purpose. */

static uint32_t number_input(struct check_solver *solver, uint32_t step)
{
    struct interpreter_origin origin = solver->trace->steps[step].origin;
    unsigned uses;
    if (!check_can_fix_input(solver->batch, solver->form, &solver->trace->steps[step], &uses))
        return 0;
    for (uint32_t at = 0; at < solver->inputs.count; at++) {
        if (same_origin(solver->inputs.items[at].origin, origin)) {
            solver->inputs.items[at].reads++;
            return at + 1;
        }
    }
    *APPEND(solver->batch->trial->pair->arena, solver->inputs) =
        (struct check_solver_input){.origin = origin, .uses = uses, .first = step, .reads = 1};
    return solver->inputs.count;
}

static uint64_t input_bit(uint32_t input)
{
    return (uint64_t)1 << input % 64;
}

static bool is_branch(unsigned op)
{
    return op == IR_IF || op == IR_BREAK_IF || op == IR_DISCARD_IF;
}

void check_start_solver(struct check_solver *solver, const struct check_batch *batch,
                        enum check_form form, const struct interpreter_trace *trace, uint64_t seed)
{
    const struct ir_shader *shader = batch->paired->shaders[form];
    struct arena *arena = batch->trial->pair->arena;
    struct check_solver_step *steps = NEW_ARRAY(arena, struct check_solver_step, trace->count);
    *solver = (struct check_solver){.batch = batch,
                                    .form = form,
                                    .shader = shader,
                                    .trace = trace,
                                    .passages = check_find_passages(arena, shader, trace),
                                    .steps = steps,
                                    .random = seed};
    for (uint32_t at = 1; at < trace->count; at++) {
        const uint32_t *src = trace->steps[at].src;
        steps[at].bits = trace->steps[at].bits;
        steps[at].size = ir_bit_size_of(shader, trace->steps[at].at);
        steps[at].is_sized =
            step_size(solver, at) != IR_32_BIT || step_size(solver, src[0]) != IR_32_BIT;
        steps[at].input = number_input(solver, at);
        if (steps[at].input)
            steps[at].behind = input_bit(steps[at].input - 1);
        else if (ir_op_is(step_op(solver, at), IR_ARITHMETIC) || is_branch(step_op(solver, at)))
            steps[at].behind = steps[src[0]].behind | steps[src[1]].behind | steps[src[2]].behind;
        if (step_op(solver, at) == IR_DISCARD_IF && solver->discards.count < MOST_OBSTACLES)
            *APPEND(arena, solver->discards) = src[0];
    }
}

static bool is_stale(const struct check_solver *solver, const struct check_solver_step *step)
{
    uint32_t age = solver->version - step->version;
    return age && step->behind & (age <= ARRAY_LENGTH(solver->recent) ? solver->recent[age - 1]
                                                                      : solver->ever_changed);
}

static uint64_t evaluate_step(struct check_solver *solver, uint32_t at);

static inline uint64_t step_bits(struct check_solver *solver, uint32_t at)
{
    return is_stale(solver, &solver->steps[at]) ? evaluate_step(solver, at)
                                                : solver->steps[at].bits;
}

static uint64_t evaluate_step(struct check_solver *solver, uint32_t at)
{
    struct check_solver_step *step = &solver->steps[at];
    const struct interpreter_trace_step *traced = &solver->trace->steps[at];
    if (step->input) {
        const struct check_solver_input *input = &solver->inputs.items[step->input - 1];
        step->bits = input->is_set ? input->bits : traced->bits;
    } else {
        uint64_t a = step_bits(solver, traced->src[0]), b = step_bits(solver, traced->src[1]);
        uint64_t c = step_bits(solver, traced->src[2]);
        unsigned op = step_op(solver, at);
        step->bits =
            step->is_sized
                ? ir_evaluate_sized(op, step_size(solver, traced->src[op == IR_BCSEL]), 0, a, b, c)
                : ir_evaluate(op, (uint32_t)a, (uint32_t)b, (uint32_t)c);
    }
    step->version = solver->version;
    solver->work++;
    return step->bits;
}

uint64_t check_solver_step_bits(struct check_solver *solver, uint32_t at)
{
    return step_bits(solver, at);
}

static void change_input(struct check_solver *solver, uint32_t number, bool is_set, uint64_t bits)
{
    struct check_solver_input *input = &solver->inputs.items[number];
    if (input->is_set == is_set && (!is_set || input->bits == bits))
        return;
    input->is_set = is_set;
    input->bits = bits;
    solver->version++;
    for (size_t at = ARRAY_LENGTH(solver->recent) - 1; at > 0; at--)
        solver->recent[at] = solver->recent[at - 1] | input_bit(number);
    solver->recent[0] = input_bit(number);
    solver->ever_changed |= input_bit(number);
}

/* The input's index among those that have been set; their count if it has not. */
static uint32_t find_set(const struct check_solution *solution, uint32_t input)
{
    uint32_t at = 0;
    while (at < solution->count && solution->set[at].input != input)
        at++;
    return at;
}

static void take_solution(struct check_solver *solver, const struct check_solution *solution)
{
    for (uint32_t at = 0; at < solver->current.count; at++) {
        if (find_set(solution, solver->current.set[at].input) == solution->count)
            change_input(solver, solver->current.set[at].input, false, 0);
    }
    for (uint32_t at = 0; at < solution->count; at++)
        change_input(solver, solution->set[at].input, true, solution->set[at].bits);
    solver->current = *solution;
    solver->work += 8 + solution->count;
}

/* Whether an application could give the input this value, and the trial would still end. */
static bool is_admissible(const struct check_solver *solver, const struct check_solver_input *input,
                          uint64_t bits)
{
    if (input->origin.kind == ORIGIN_SYSTEM)
        return check_is_possible_system(input->origin.detail,
                                        solver->trace->steps[input->first].bits, bits);
    /* A pointer may be null, but any other that is solved for would hardly be aligned. */
    if (input->uses & ADDRESS_USES)
        return bits == 0;
    if (input->uses & USED_AS_BYTE_OFFSET && bits % BYTE_OFFSET_ALIGNMENT)
        return false;
    if (input->uses & (USED_AS_SWITCH | USED_AS_BOOLEAN))
        return bits == 0 || bits == IR_TRUE;
    float limit = input->uses & USED_IN_LOOP ? 128 : input->uses & USED_IN_INDEX ? 1024 : 0;
    if (input->uses & USED_IN_LOOP && solver->greatest <= MOST_ITERATIONS)
        limit = MAX(limit, solver->greatest);
    if (input->uses & (HALF_USES | USED_AS_DOUBLE_LOW))
        return true;
    bool is_double = input->uses & USED_AS_DOUBLE_HIGH;
    if (!is_double && !is_drawn_as_float(input->uses))
        return limit == 0 || fabsf((float)ir_sign_extend(input->origin.size, bits)) <= limit;
    double size =
        fabs(is_double ? ir_float_value(IR_64_BIT, bits << 32) : ir_as_float((uint32_t)bits));
    if (!isfinite(size))
        return solver->allows_special && limit == 0;
    return size == 0 ||
           (size >= 1e-9f && size <= (limit > 0 ? limit : MAX(1e9f, solver->greatest)));
}

bool check_solver_set_input(struct check_solver *solver, uint32_t step, uint64_t bits)
{
    struct check_solution *current = &solver->current;
    uint32_t input = solver->steps[step].input - 1, at = find_set(current, input);
    if (!is_admissible(solver, &solver->inputs.items[input], bits) ||
        at + solver->batch->trial->spec->fixed_count >= MOST_FIXED_INPUTS)
        return false;
    current->set[at].input = input;
    current->set[at].bits = bits;
    current->count = MAX(current->count, at + 1);
    change_input(solver, input, true, bits);
    return true;
}

static uint32_t operand(const struct check_solver *solver, struct check_goal goal, unsigned which)
{
    return which == GUARD_ZERO ? 0 : solver->trace->steps[goal.step].src[which];
}

static unsigned cases_met(struct check_solver *solver, struct check_goal goal)
{
    uint64_t left = check_solver_step_bits(solver, operand(solver, goal, goal.guard.left));
    uint64_t right = check_solver_step_bits(solver, operand(solver, goal, goal.guard.right));
    return interpreter_guard_cases_met(goal.guard.type, goal.guard.size, left, right) |
           interpreter_guard_steered_cases_met(goal.guard, left, right);
}

unsigned check_accepted_cases(struct check_solver *solver, struct check_goal goal)
{
    take_solution(solver, &solver->accepted);
    return cases_met(solver, goal);
}

static bool fails(struct check_solver *solver, struct check_condition condition)
{
    uint64_t left = check_solver_step_bits(solver, condition.left);
    return !condition_holds(condition, step_size(solver, condition.left), left,
                            check_solver_step_bits(solver, condition.right));
}

/* Looks at the branches that lead to a step, back to those at or before `known`. */
static bool find_detour(struct check_solver *solver, uint32_t step, uint32_t known,
                        struct check_condition *obstacle)
{
    const struct interpreter_trace_step *steps = solver->trace->steps;
    for (uint32_t at = steps[step].branch; at > known; at = steps[at].branch) {
        *obstacle = truth_condition(steps[at].src[0], steps[steps[at].src[0]].bits);
        if (fails(solver, *obstacle))
            return true;
    }
    return false;
}

/* Finds a condition whose failure takes the invocation away from the goal, or masks its value. */
static bool find_obstacle(struct check_solver *solver, struct check_goal goal,
                          struct check_condition *obstacle)
{
    if (find_detour(solver, goal.step, 0, obstacle))
        return true;
    if (goal.masks == MASKS_NONE)
        return false;
    uint32_t last = goal.step;
    for (; solver->passages[last].user; last = solver->passages[last].user) {
        if (find_detour(solver, solver->passages[last].user, last, obstacle))
            return true;
        *obstacle = solver->passages[last].condition;
        if (obstacle->left && (obstacle->type == IR_BOOL || goal.masks == MASKS_ALL) &&
            fails(solver, *obstacle))
            return true;
    }
    for (uint32_t at = 0; step_op(solver, last) != IR_DISCARD_IF && at < solver->discards.count;
         at++) {
        *obstacle = truth_condition(solver->discards.items[at], false);
        if (is_steerable(solver, obstacle->left) && fails(solver, *obstacle))
            return true;
    }
    return false;
}

static bool is_met(struct check_solver *solver, struct check_goal goal)
{
    struct check_condition obstacle;
    return cases_met(solver, goal) & goal.wanted && !find_obstacle(solver, goal, &obstacle);
}

static bool want_condition(struct check_solver *solver, struct check_condition condition)
{
    if (condition.unwanted)
        return check_solver_want_value(solver, condition.left,
                                       ir_float_bits(step_size(solver, condition.left), 0.5));
    return check_solver_want_case(solver, condition.type, condition.left, condition.right,
                                  condition.wanted & CASE_ABOVE ? CASE_ABOVE : condition.wanted);
}

static bool clear_obstacles(struct check_solver *solver, struct check_goal goal)
{
    struct check_condition obstacle;
    for (unsigned count = 0; find_obstacle(solver, goal, &obstacle); count++) {
        if (count == MOST_OBSTACLES || !want_condition(solver, obstacle))
            return false;
    }
    return true;
}

static bool want_goal(struct check_solver *solver, struct check_goal goal)
{
    uint32_t left = operand(solver, goal, goal.guard.left);
    uint32_t right = operand(solver, goal, goal.guard.right);
    return goal.wanted & CASES_ALWAYS_STEERED
               ? check_solver_want_steered_case(solver, goal, left, right)
               : check_solver_want_case(solver, goal.guard.type, left, right, goal.wanted);
}

/* An input that is read more than once makes the inverse inexact, so it is applied repeatedly. */
static bool pursue(struct check_solver *solver, struct check_goal goal)
{
    for (unsigned round = 0; clear_obstacles(solver, goal); round++) {
        if (cases_met(solver, goal) & goal.wanted)
            return true;
        if (round == REFINEMENTS || !want_goal(solver, goal))
            break;
    }
    return false;
}

/* A word that has been set must still be the one that is loaded. */
static bool keeps_addresses(struct check_solver *solver)
{
    for (uint32_t at = 0; at < solver->current.count; at++) {
        const struct check_solver_input *input =
            &solver->inputs.items[solver->current.set[at].input];
        uint32_t address = solver->trace->steps[input->first].src[IR_MEMORY_OFFSET];
        if (input->origin.kind == ORIGIN_BYTES &&
            check_solver_step_bits(solver, address) != solver->trace->steps[address].bits)
            return false;
    }
    return true;
}

static bool meets_accepted(struct check_solver *solver)
{
    for (uint32_t at = solver->goals.count; at-- > 0;) {
        if (!is_met(solver, solver->goals.items[at]))
            return false;
    }
    return true;
}

/* Starts from the accepted inputs, and leaves what it finds in `current`. */
static enum check_goal_result search(struct check_solver *solver, struct check_goal goal)
{
    unsigned conflicts = 0;
    for (unsigned attempt = 0; attempt < ATTEMPTS && conflicts < MOST_CONFLICTS; attempt++) {
        take_solution(solver, &solver->accepted);
        solver->fuel = FUEL;
        if (attempt >= ATTEMPTS / 2)
            check_solver_redraw(solver, goal.step);
        if (!pursue(solver, goal))
            continue;
        if (keeps_addresses(solver) && meets_accepted(solver))
            return GOAL_ACCEPTED;
        conflicts += solver->goals.count > 0;
    }
    return conflicts ? GOAL_CONFLICTS : GOAL_FAILED;
}

enum check_goal_result check_solve_goal(struct check_solver *solver, struct check_goal goal)
{
    bool are_finite =
        isfinite(traced_number(solver, goal.guard.type, operand(solver, goal, goal.guard.left))) &&
        isfinite(traced_number(solver, goal.guard.type, operand(solver, goal, goal.guard.right)));
    solver->allows_special =
        goal.wanted == CASE_NAN || (goal.guard.cases & CASE_NAN && !are_finite);
    solver->greatest = goal.wanted == CASE_TOP_BIT ? 0x1p32f : 0;
    /* With no room for its inputs, a goal would seem to have no solution. */
    if (solver->accepted.count + solver->batch->trial->spec->fixed_count >
            MOST_FIXED_INPUTS - MOST_OBSTACLES &&
        solver->goals.count)
        return GOAL_CONFLICTS;
    enum check_goal_result outcome = search(solver, goal);
    if (outcome == GOAL_ACCEPTED) {
        solver->accepted = solver->current;
        *APPEND(solver->batch->trial->pair->arena, solver->goals) = goal;
    }
    return outcome;
}

bool check_solve_longer_loop(struct check_solver *solver, uint32_t exit, float distance)
{
    const struct interpreter_trace_step *steps = solver->trace->steps;
    uint32_t condition = steps[exit].src[0], test = condition;
    while (step_op(solver, test) == IR_INOT)
        test = steps[test].src[0];
    if (!is_comparison(step_op(solver, test)))
        return false;
    enum ir_type type = ir_source_type(step_op(solver, test), 0);
    unsigned which = is_steerable(solver, steps[test].src[1]);
    float end = traced_number(solver, type, steps[test].src[!which]) + distance;
    if (!(fabsf(end) <= MOST_ITERATIONS))
        return false;
    solver->greatest = MOST_ITERATIONS;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        take_solution(solver, &solver->accepted);
        solver->fuel = FUEL;
        struct check_condition obstacle;
        if (check_solver_want_value(
                solver, steps[test].src[which],
                type == IR_FLOAT ? ir_float_bits(step_size(solver, steps[test].src[which]), end)
                                 : (uint64_t)(int64_t)end) &&
            !check_solver_step_bits(solver, condition) &&
            !find_detour(solver, exit, 0, &obstacle) && keeps_addresses(solver)) {
            solver->accepted = solver->current;
            return true;
        }
    }
    return false;
}

static void fix_input(struct check_solver *solver, const struct check_solver_input *input,
                      struct check_trial_spec *spec)
{
    const struct check_fixed_input *known = find_fixed_input(spec, input->origin);
    uint64_t bits = check_solver_step_bits(solver, input->first);
    if (input->origin.kind == ORIGIN_SYSTEM && is_shifted_system(input->origin.detail))
        bits += (known ? known->bits : 0) - solver->trace->steps[input->first].bits;
    if (known)
        spec->fixed[known - spec->fixed].bits = bits;
    else if (spec->fixed_count < MOST_FIXED_INPUTS)
        spec->fixed[spec->fixed_count++] = (struct check_fixed_input){input->origin, bits};
}

/* A texel moves with its coordinates, which the trace does not know. So the texels behind the goals
 * are held at the values that the solution assumed. */
static void hold_texels(struct check_solver *solver, struct check_trial_spec *spec)
{
    const struct interpreter_trace *trace = solver->trace;
    bool *behind = NEW_ARRAY(solver->batch->trial->pair->arena, bool, trace->count);
    for (uint32_t at = 0; at < solver->goals.count; at++)
        behind[solver->goals.items[at].step] = true;
    for (uint32_t at = trace->count - 1; at > 0; at--) {
        if (!behind[at])
            continue;
        behind[trace->steps[at].branch] = true;
        for (unsigned which = 0; which < IR_INLINE_SOURCES; which++)
            behind[trace->steps[at].src[which]] = true;
        if (!solver->steps[at].input)
            continue;
        const struct check_solver_input *input = &solver->inputs.items[solver->steps[at].input - 1];
        if (input->origin.kind == ORIGIN_TEXEL && input->reads == 1)
            fix_input(solver, input, spec);
    }
}

void check_fix_inputs(struct check_solver *solver, struct check_trial_spec *spec)
{
    take_solution(solver, &solver->accepted);
    for (uint32_t at = 0; at < solver->accepted.count; at++)
        fix_input(solver, &solver->inputs.items[solver->accepted.set[at].input], spec);
    hold_texels(solver, spec);
}
