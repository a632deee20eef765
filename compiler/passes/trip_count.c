/* Trips are counted in two ways. Running the exit conditions is exact for any induction, but takes
 * time for each trip. A counter with a constant step has a closed form, whatever its length. */
#include "passes/trip_count.h"

#include "ir/evaluate.h"

#include <math.h>

/* Instructions that may be run to count one loop, and all the loops of a shader. */
enum { LOOP_EFFORT = 1 << 18, SHADER_EFFORT = 1 << 22 };

/* How far expressions are followed from an exit condition or a counter's start. */
enum { DEEPEST_EXPRESSION = 6 };

struct trip_counter trip_counter_create(struct arena *arena, const struct ir_shader *shader,
                                        const struct pass_analysis *analysis)
{
    return (struct trip_counter){.arena = arena,
                                 .shader = shader,
                                 .analysis = analysis,
                                 .values = NEW_ARRAY(arena, struct trip_value, shader->count),
                                 .relevant = NEW_ARRAY(arena, bool, shader->count)};
}

static struct trip_value value_of(const struct trip_counter *counter, ir_ref value)
{
    const struct ir_inst *inst = &counter->shader->insts[value];
    if (ir_op_is(inst->op, IR_LITERAL))
        return (struct trip_value){true, ir_constant(inst)};
    return value > counter->loop ? counter->values[value] : (struct trip_value){0};
}

static uint64_t apply(const struct trip_counter *counter, const struct ir_inst *inst, uint64_t a,
                      uint64_t b, uint64_t c)
{
    return ir_evaluate_sized(inst->op, ir_operating_size(counter->shader, inst),
                             ir_float_modes(counter->shader), a, b, c);
}

static uint64_t second_constant(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return ir_constant(&shader->insts[inst->src[1]]);
}

/* Whether `value` is a minimum with a constant that is at most `bits`. */
static bool at_most(const struct trip_counter *counter, ir_ref value, unsigned minimum,
                    uint64_t bits)
{
    const struct ir_inst *inst = &counter->shader->insts[value];
    if (inst->op != minimum || !ir_is_const(counter->shader, inst->src[1]))
        return false;
    uint64_t bound = second_constant(counter->shader, inst);
    return apply(counter, inst, bound, bits, 0) == bound;
}

static struct trip_value evaluate(const struct trip_counter *counter, const struct ir_inst *inst)
{
    struct trip_value a = value_of(counter, inst->src[0]), b = value_of(counter, inst->src[1]);
    struct trip_value c = value_of(counter, inst->src[2]);
    if (a.known && b.known && c.known)
        return (struct trip_value){true, apply(counter, inst, a.bits, b.bits, c.bits)};
    struct trip_value either = a.known ? a : b;
    switch (inst->op) {
    case IR_BCSEL: return !a.known ? a : a.bits ? b : c;
    case IR_IOR:
        return (struct trip_value){either.known && either.bits == ir_all_ones(inst->bit_size),
                                   either.bits};
    case IR_IAND: return (struct trip_value){either.known && !either.bits, 0};
    case IR_IGE:
    case IR_ILT:
        return (struct trip_value){a.known && at_most(counter, inst->src[1], IR_IMIN, a.bits),
                                   inst->op == IR_IGE ? IR_TRUE : 0};
    case IR_UGE:
    case IR_ULT:
        return (struct trip_value){a.known && at_most(counter, inst->src[1], IR_UMIN, a.bits),
                                   inst->op == IR_UGE ? IR_TRUE : 0};
    default: return (struct trip_value){0};
    }
}

/* Lists, last first, the breaks directly in the body and the arithmetic that they may need. */
static void find_steps(struct trip_counter *counter)
{
    const struct ir_shader *shader = counter->shader;
    const struct pass_analysis *analysis = counter->analysis;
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
            *APPEND(counter->arena, counter->steps) = at;
            for (unsigned which = 0; which < inst->count; which++)
                counter->relevant[inst->src[which]] = true;
        }
    }
}

/* Gives the phis their values for the next trip. Returns false if none of them is both known and
 * new, since all later trips then decide nothing that the last one did not. */
static bool advance_phis(struct trip_counter *counter)
{
    const struct ir_shader *shader = counter->shader;
    const uint32_t *uses = counter->analysis->uses;
    bool changed = false;
    counter->next.count = 0;
    FOR_PHIS(phi, shader, uses, counter->loop)
    *APPEND(counter->arena, counter->next) = value_of(counter, shader->insts[phi].src[1]);
    const struct trip_value *next = counter->next.items;
    FOR_PHIS(phi, shader, uses, counter->loop)
    {
        struct trip_value *value = &counter->values[phi];
        changed |= next->known && (!value->known || next->bits != value->bits);
        *value = *next++;
    }
    return changed;
}

static struct trip_exit run_steps(struct trip_counter *counter, uint32_t most_trips)
{
    uint32_t breaks = counter->analysis->structure[counter->loop].breaks, decided = 0;
    for (uint32_t trip = 1; trip <= most_trips; trip++) {
        for (uint32_t step = counter->steps.count; step--;) {
            ir_ref at = counter->steps.items[step];
            const struct ir_inst *inst = &counter->shader->insts[at];
            if (inst->op != IR_BREAK_IF) {
                counter->values[at] = evaluate(counter, inst);
                continue;
            }
            struct trip_value condition = value_of(counter, inst->src[0]);
            decided += condition.known;
            if (condition.known && condition.bits)
                return (struct trip_exit){trip, at, trip * breaks - decided};
        }
        if (!advance_phis(counter))
            break;
    }
    return (struct trip_exit){0};
}

struct trip_exit trip_counter_run(struct trip_counter *counter, ir_ref loop, uint32_t most_trips)
{
    counter->loop = loop;
    find_steps(counter);
    return run_steps(counter, most_trips);
}

/* A value that is `start` + `first` in the first trip, and grows by `step` in each. `add` is
 * IR_IADD or IR_FADD, or 0 if the value is no such thing. */
struct induction {
    unsigned add;
    ir_ref start;
    uint64_t first, step;
    enum ir_bit_size size;
};

static bool adds_constant(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return (inst->op == IR_IADD || inst->op == IR_FADD) && ir_is_const(shader, inst->src[1]);
}

static struct induction find_induction(const struct trip_counter *counter, ir_ref loop,
                                       ir_ref value, unsigned depth)
{
    const struct ir_shader *shader = counter->shader;
    const struct ir_inst *inst = &shader->insts[value];
    if (depth && adds_constant(shader, inst)) {
        struct induction base = find_induction(counter, loop, inst->src[0], depth - 1);
        base.first = apply(counter, inst, base.first, second_constant(shader, inst), 0);
        return base.add == inst->op ? base : (struct induction){0};
    }
    const struct pass_structure *structure = counter->analysis->structure;
    if (inst->op != IR_PHI || structure[value].opening != loop || value > structure[loop].end)
        return (struct induction){0};
    const struct ir_inst *next = &shader->insts[inst->src[1]];
    if (!adds_constant(shader, next) || next->src[0] != value)
        return (struct induction){0};
    uint64_t step = second_constant(shader, next);
    bool moves = next->op == IR_IADD ? step : step & ~ir_sign_bit(inst->bit_size);
    return (struct induction){moves ? next->op : 0, inst->src[0], 0, step, inst->bit_size};
}

static uint64_t value_after(struct induction induction, uint32_t steps)
{
    enum ir_bit_size size = induction.size;
    if (induction.add != IR_FADD)
        return (induction.first + steps * induction.step) & ir_all_ones(size);
    return ir_float_bits(size, ir_float_value(size, induction.first) +
                                   steps * ir_float_value(size, induction.step));
}

/* An estimate of a value that is invariant in the loop. An outer loop's counter is taken
 * halfway through that loop, which gives the mean if the trips grow linearly with it. With
 * `first_invocation`, the index in the workgroup is 0. */
static struct trip_value typical_value(const struct trip_counter *counter, ir_ref value,
                                       bool first_invocation, unsigned depth)
{
    const struct ir_inst *inst = &counter->shader->insts[value];
    if (inst->op == IR_CONST)
        return (struct trip_value){true, ir_constant(inst)};
    if (inst->op == IR_SYSTEM)
        return (struct trip_value){first_invocation && inst->index == IR_LOCAL_INDEX, 0};
    if (depth && inst->op == IR_PHI) {
        ir_ref outer = counter->analysis->structure[value].opening;
        if (outer >= counter->loop || !counter->bounds[outer])
            return (struct trip_value){0};
        struct induction induction = find_induction(counter, outer, value, 0);
        struct trip_value start = typical_value(counter, induction.start, false, depth - 1);
        induction.first = start.bits;
        return (struct trip_value){induction.add && start.known,
                                   value_after(induction, counter->bounds[outer] / 2)};
    }
    uint64_t sources[IR_INLINE_SOURCES] = {0};
    bool known = depth && ir_op_is(inst->op, IR_ARITHMETIC);
    for (unsigned which = 0; known && which < inst->count; which++) {
        struct trip_value source =
            typical_value(counter, inst->src[which], first_invocation, depth - 1);
        known = source.known;
        sources[which] = source.bits;
    }
    return (struct trip_value){
        known, known ? apply(counter, inst, sources[0], sources[1], sources[2]) : 0};
}

/* Splits an integer into a base and a constant that is added to it. */
static ir_ref split_sum(const struct ir_shader *shader, ir_ref value, uint64_t *constant)
{
    const struct ir_inst *inst = &shader->insts[value];
    bool is_sum = inst->op == IR_IADD && ir_is_const(shader, inst->src[1]);
    *constant = is_sum ? second_constant(shader, inst) : 0;
    return is_sum ? inst->src[0] : value;
}

/* Gives numbers to the induction's start, which goes into its `first`, and to its limit. */
static struct trip_value find_range(const struct trip_counter *counter, struct induction *induction,
                                    ir_ref limit)
{
    const struct ir_shader *shader = counter->shader;
    uint64_t from, to, ones = ir_all_ones(induction->size);
    /* The distance from `x - 4` to `x + 4` does not depend on x, so take an x that cannot wrap. */
    if (induction->add == IR_IADD &&
        split_sum(shader, induction->start, &from) == split_sum(shader, limit, &to)) {
        uint64_t base = ir_sign_bit(induction->size) / 2;
        induction->first = (induction->first + base + from) & ones;
        return (struct trip_value){true, (base + to) & ones};
    }
    /* Counting up to `min(n, 64)` takes at most as long as counting up to 64. */
    bool rises = ir_sign_extend(induction->size, induction->step) > 0;
    const struct ir_inst *inst = &shader->insts[limit];
    bool clamped = rises ? inst->op == IR_IMIN || inst->op == IR_UMIN || inst->op == IR_FMIN
                         : inst->op == IR_IMAX || inst->op == IR_UMAX || inst->op == IR_FMAX;
    struct trip_value end = typical_value(counter, limit, false, DEEPEST_EXPRESSION);
    if (!end.known && clamped)
        end = typical_value(counter, inst->src[1], false, DEEPEST_EXPRESSION);
    /* Invocations that share a range of work count up from their own index, and the first of them
     * has the furthest to go. */
    struct trip_value start = typical_value(counter, induction->start, rises, DEEPEST_EXPRESSION);
    induction->first =
        ir_evaluate_sized(induction->add, induction->size, 0, induction->first, start.bits, 0);
    return (struct trip_value){start.known && end.known, end.bits};
}

/* The most steps that do not take the induction past `bound`. */
static uint32_t steps_within(struct induction induction, uint64_t bound)
{
    enum ir_bit_size size = induction.size;
    if (induction.add == IR_IADD) {
        uint64_t ones = ir_all_ones(size), distance = bound - induction.first;
        uint64_t steps = induction.step < ir_sign_bit(size)
                             ? (distance & ones) / induction.step
                             : (-distance & ones) / (-induction.step & ones);
        return (uint32_t)MIN(steps, UINT32_MAX);
    }
    double distance = ir_float_value(size, bound) - ir_float_value(size, induction.first);
    return (uint32_t)fmin(fmax(distance / ir_float_value(size, induction.step), 0), UINT32_MAX);
}

static uint32_t earlier_trip(uint32_t a, uint32_t b)
{
    return a && b ? MIN(a, b) : a | b;
}

/* The trip in which a comparison first gives `wanted`, if its source `side` is an induction and
 * the other is fixed; otherwise 0. Its result can only change where the two meet. */
static uint32_t solve_comparison(const struct trip_counter *counter, const struct ir_inst *inst,
                                 unsigned side, bool wanted)
{
    struct induction induction =
        find_induction(counter, counter->loop, inst->src[side], DEEPEST_EXPRESSION);
    if (induction.add != (ir_source_type(inst->op, 0) == IR_FLOAT ? IR_FADD : IR_IADD))
        return 0;
    struct trip_value limit = find_range(counter, &induction, inst->src[!side]);
    if (!limit.known)
        return 0;
    uint32_t within = MIN(steps_within(induction, limit.bits), UINT32_MAX - 2);
    const uint32_t candidates[] = {0, within, within + 1};
    for (unsigned at = 0; at < ARRAY_LENGTH(candidates); at++) {
        uint64_t sources[2] = {limit.bits, limit.bits};
        sources[side] = value_after(induction, candidates[at]);
        if (!!apply(counter, inst, sources[0], sources[1], 0) == wanted)
            return candidates[at] + 1;
    }
    return 0;
}

/* The trip by which a condition is sure to be `wanted`, or 0. */
static uint32_t solve(const struct trip_counter *counter, ir_ref condition, bool wanted,
                      unsigned depth)
{
    const struct ir_inst *inst = &counter->shader->insts[condition];
    if (ir_op_compares(inst->op))
        return earlier_trip(solve_comparison(counter, inst, 0, wanted),
                            solve_comparison(counter, inst, 1, wanted));
    if (depth && inst->op == IR_INOT)
        return solve(counter, inst->src[0], !wanted, depth - 1);
    if (depth && inst->op == (wanted ? IR_IOR : IR_IAND))
        return earlier_trip(solve(counter, inst->src[0], wanted, depth - 1),
                            solve(counter, inst->src[1], wanted, depth - 1));
    return 0;
}

static struct trip_exit solve_exits(const struct trip_counter *counter)
{
    struct trip_exit first = {0};
    for (uint32_t step = counter->steps.count; step--;) {
        ir_ref at = counter->steps.items[step];
        const struct ir_inst *inst = &counter->shader->insts[at];
        uint32_t trips =
            inst->op == IR_BREAK_IF ? solve(counter, inst->src[0], true, DEEPEST_EXPRESSION) : 0;
        if (earlier_trip(trips, first.trips) != first.trips)
            first = (struct trip_exit){.trips = trips, .exit = at};
    }
    return first;
}

/* Whether the loop's constants alone can decide a value. A phi that starts as a constant is taken
 * to stay one. */
static bool follows_constants(const struct trip_counter *counter, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &counter->shader->insts[value];
    if (value < counter->loop || !ir_op_is(inst->op, IR_ARITHMETIC))
        return value_of(counter, value).known;
    if (!depth)
        return true;
    if (ir_op_compares(inst->op) && !ir_op_compares_floats(inst->op)) {
        unsigned limit = counter->shader->insts[inst->src[1]].op;
        if (limit == IR_IMIN || limit == IR_UMIN)
            return follows_constants(counter, inst->src[0], depth - 1);
    }
    unsigned known = 0;
    for (unsigned which = 0; which < inst->count; which++)
        known += follows_constants(counter, inst->src[which], depth - 1);
    bool one_decides = inst->op == IR_IOR || inst->op == IR_IAND;
    return known >= (one_decides ? 1 : inst->count);
}

/* Most loops that are not unrolled end at a uniform, and running those would find nothing. */
static bool is_worth_running(const struct trip_counter *counter)
{
    for (uint32_t step = 0; step < counter->steps.count; step++) {
        const struct ir_inst *inst = &counter->shader->insts[counter->steps.items[step]];
        if (inst->op == IR_BREAK_IF && follows_constants(counter, inst->src[0], DEEPEST_EXPRESSION))
            return true;
    }
    return false;
}

/* The last trip of a `for` loop only tests its condition, and that of a `do` loop is whole. */
static bool last_trip_counts(const struct trip_counter *counter, ir_ref exit)
{
    int balance = 0;
    for (ir_ref at = counter->loop + 1; at < counter->analysis->structure[counter->loop].end;
         at++) {
        unsigned op = counter->shader->insts[at].op;
        if (counter->analysis->uses[at] && op != IR_PHI && !ir_op_is(op, IR_FLOATING) &&
            !ir_op_compares(op) && at != exit)
            balance += at < exit ? 1 : -1;
    }
    return balance > 0;
}

static uint32_t bound_trips(struct trip_counter *counter, ir_ref loop, uint32_t *effort_left)
{
    counter->loop = loop;
    find_steps(counter);
    struct trip_exit exit = solve_exits(counter);
    /* Another exit may come sooner, and a float's steps are rounded one by one. */
    if (is_worth_running(counter)) {
        uint32_t most_trips = MIN(*effort_left, LOOP_EFFORT) / counter->steps.count;
        struct trip_exit exact = run_steps(counter, most_trips);
        *effort_left -= (exact.trips ? exact.trips : most_trips) * counter->steps.count;
        if (exact.trips && (!exit.trips || exact.exit == exit.exit || exact.trips < exit.trips))
            exit = exact;
    }
    return exit.trips > 1 ? exit.trips - !last_trip_counts(counter, exit.exit) : exit.trips;
}

const uint32_t *trip_count_loops(struct arena *arena, const struct ir_shader *shader)
{
    uint32_t loops = 0;
    for (ir_ref at = 1; at < shader->count; at++)
        loops += shader->insts[at].op == IR_LOOP;
    if (!loops)
        return NULL;
    uint32_t *counts = NEW_UNSET(arena, uint32_t, loops), *next = counts;
    size_t mark = arena->used;
    struct pass_analysis analysis = {0};
    pass_analyse(arena, shader, &analysis);
    struct trip_counter counter = trip_counter_create(arena, shader, &analysis);
    counter.bounds = NEW_ARRAY(arena, uint32_t, shader->count);
    uint32_t effort_left = SHADER_EFFORT;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_LOOP)
            *next++ = counter.bounds[at] = bound_trips(&counter, at, &effort_left);
    }
    arena_release(arena, mark);
    return counts;
}
