/* The interpreter's main loop: values, masks and control flow.
 *
 * A value leaves its construct only through a phi, so only phis and effects heed the mask. When a
 * branch's condition is uncertain, the channel goes the way its bits say, and everything that
 * either way could have changed is marked uncertain where the construct ends. */
#include "check/interpreter/state.h"

/* By this iteration, the values that a loop no longer changes have usually settled. */
enum { SETTLED_ITERATION = 24 };

/* An open `if` or `loop`. */
struct frame {
    ir_ref start;
    uint8_t *waiting; /* Channels that run again after the current arm, or after the loop. */
    float *bounds;    /* By channel: the error bound of the branch's condition. */
    bool has_bounds;
    uint32_t loop; /* The depth of the innermost loop's frame. */
    uint64_t iterations;
};

struct control {
    struct interpreter_state *state;
    const ir_ref *partners;
    uint32_t *break_numbers; /* Which source of the phis after its loop a `break_if` feeds. */
    ir_ref *next;            /* By instruction: the first from there on that takes a step. */
    struct frame *frames;
    uint32_t depth;
    struct interpreter_row spare; /* Room to copy a loop's phis all at once. */
    bool any_running;
    uint32_t executor; /* Plus 1: a channel that is running and live. */
};

static struct interpreter_row new_rows(const struct interpreter_state *state, size_t count)
{
    return (struct interpreter_row){NEW_ARRAY(state->arena, uint32_t, count * state->channels),
                                    NEW_ARRAY(state->arena, float, count * state->channels)};
}

static struct interpreter_row row_after(const struct interpreter_state *state,
                                        struct interpreter_row row, size_t count)
{
    return (struct interpreter_row){row.bits + count * state->channels,
                                    row.bounds + count * state->channels};
}

static unsigned words_of(const struct ir_inst *inst)
{
    return inst->bit_size == IR_64_BIT ? 2 : 1;
}

static inline unsigned rows_needed(const struct ir_inst *inst)
{
    if (inst->op == IR_BARYCENTRIC || inst->op == IR_BARYCENTRIC_AT_OFFSET ||
        inst->op == IR_BARYCENTRIC_AT_SAMPLE)
        return 2;
    if (ir_op_is(inst->op, IR_VECTOR))
        return inst->width * words_of(inst);
    return ir_ops[inst->op].result != IR_VOID && inst->op != IR_COMPONENT ? words_of(inst) : 0;
}

static void prepare_rows(struct interpreter_state *state)
{
    const struct ir_shader *shader = state->shader;
    size_t total = 2;
    for (ir_ref at = 1; at < shader->count; at++)
        total += rows_needed(&shader->insts[at]);
    state->rows = NEW_UNSET(state->arena, struct interpreter_row, shader->count);
    state->rows[0] = new_rows(state, total);
    struct interpreter_row next = row_after(state, state->rows[0], 2);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        state->rows[at] = inst->op == IR_COMPONENT
                              ? row_after(state, state->rows[inst->src[0]], inst->index)
                              : next;
        next = row_after(state, next, rows_needed(inst));
        state->has_subgroups |= depends_on_subgroup(inst);
        /* These are in scope even if the arm that holds them is skipped. */
        if (ir_op_is(inst->op, IR_FLOATING))
            interpreter_run_floating(state, at);
    }
}

static void prepare_control(struct control *control)
{
    struct interpreter_state *state = control->state;
    const struct ir_shader *shader = state->shader;
    control->partners = ir_match_markers(state->arena, shader);
    control->break_numbers = NEW_ARRAY(state->arena, uint32_t, shader->count);
    control->next = NEW_UNSET(state->arena, ir_ref, shader->count);
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        unsigned op = shader->insts[at].op;
        bool is_idle = op == IR_NOP || op == IR_PHI || ir_op_is(op, IR_FLOATING);
        control->next[at] = is_idle ? control->next[at + 1] : at;
    }
    uint32_t depth = 0, deepest = 0, phis = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        deepest = MAX(deepest, depth);
        if (op == IR_BREAK_IF)
            control->break_numbers[at] = control->break_numbers[control->partners[at]]++;
        uint32_t count = 0;
        for (ir_ref phi = at; op == IR_LOOP && (phi = ir_next_phi(shader, phi));)
            count += words_of(&shader->insts[phi]);
        phis = MAX(phis, count);
    }
    control->spare = new_rows(state, phis);
    control->frames = NEW_ARRAY(state->arena, struct frame, deepest + 1);
    for (depth = 1; depth <= deepest; depth++) {
        control->frames[depth].waiting = NEW_ARRAY(state->arena, uint8_t, state->channels);
        control->frames[depth].bounds = NEW_ARRAY(state->arena, float, state->channels);
    }
}

static void note_masks(struct control *control)
{
    const struct interpreter_state *state = control->state;
    control->any_running = false;
    control->executor = 0;
    FOR_RUNNING(state, channel) {
        control->any_running = true;
        if (state->live[channel]) {
            control->executor = channel + 1;
            return;
        }
    }
}

static void copy_row(const struct interpreter_state *state, struct interpreter_row to,
                     struct interpreter_row from, size_t words)
{
    memcpy(to.bits, from.bits, words * state->channels * sizeof *to.bits);
    memcpy(to.bounds, from.bounds, state->channels * sizeof *to.bounds);
}

/* Gives the phis after `marker` their source `which`, in the channels of `mask`. */
static void assign_phis(struct interpreter_state *state, ir_ref marker, unsigned which,
                        const uint8_t *mask)
{
    if (state->tracer)
        interpreter_trace_phis(state, marker, which, mask);
    for (ir_ref phi = marker; (phi = ir_next_phi(state->shader, phi));) {
        struct interpreter_row from = source_row(state, &state->shader->insts[phi], which);
        for (uint32_t channel = 0; channel < state->channels; channel++) {
            if (mask[channel])
                set_value(state, phi, channel, from.bits[channel], from.bounds[channel]);
        }
        if (ir_bit_size_of(state->shader, phi) != IR_64_BIT)
            continue;
        for (uint32_t high = state->channels; high < 2 * state->channels; high++) {
            if (mask[high - state->channels])
                state->rows[phi].bits[high] = from.bits[high];
        }
    }
}

static void mark_uncertain(struct interpreter_state *state, struct frame *frame, uint32_t channel,
                           float bound)
{
    state->uncertain[channel] += frame->bounds[channel] == ERROR_BOUND_NONE;
    frame->bounds[channel] = MAX(frame->bounds[channel], bound);
    frame->has_bounds = state->result.unpredictable = true;
}

/* What the instruction at `at` would have changed, had the frame's uncertain channels run it. */
static void clobber_effect(struct control *control, struct frame *frame, ir_ref at)
{
    struct interpreter_state *state = control->state;
    const struct ir_inst *inst = &state->shader->insts[at];
    for (uint32_t channel = 0; channel < state->channels; channel++) {
        float bound = frame->bounds[channel];
        if (bound == ERROR_BOUND_NONE)
            continue;
        switch (inst->op) {
        case IR_BREAK_IF:
            if (control->partners[at] < frame->start)
                mark_uncertain(state, &control->frames[frame->loop], channel, bound);
            break;
        case IR_STORE_VARIABLE: interpreter_clobber_variable(state, inst, channel, bound); break;
        case IR_STORE_OUTPUT: interpreter_clobber_patch(state, bound); return;
        case IR_BARRIER: state->result.broke_barrier = true; return;
        case IR_DISCARD_IF:
            if (may_be_live(state, channel))
                taint_channel(state, channel, bound);
            break;
        case IR_EMIT_VERTEX: taint_channel(state, channel, bound); break;
        case IR_STORE_MEMORY:
        case IR_ATOMIC:
        case IR_STORE_IMAGE:
        case IR_IMAGE_ATOMIC:
            if (may_be_live(state, channel))
                interpreter_clobber_resource(state, inst, bound);
            break;
        default: return;
        }
    }
}

static void close_frame(struct control *control, ir_ref end)
{
    struct interpreter_state *state = control->state;
    struct frame *frame = &control->frames[control->depth--];
    for (uint32_t channel = 0; channel < state->channels; channel++)
        state->running[channel] |= frame->waiting[channel];
    if (!frame->has_bounds)
        return;
    for (ir_ref at = frame->start; at < end; at++) {
        unsigned op = state->shader->insts[at].op;
        if (ir_op_is(op, IR_EFFECT) || op == IR_BREAK_IF)
            clobber_effect(control, frame, at);
    }
    for (uint32_t channel = 0; channel < state->channels; channel++) {
        if (frame->bounds[channel] == ERROR_BOUND_NONE)
            continue;
        for (ir_ref phi = end; (phi = ir_next_phi(state->shader, phi));)
            state->rows[phi].bounds[channel] = frame->bounds[channel];
        frame->bounds[channel] = ERROR_BOUND_NONE;
        state->uncertain[channel]--;
    }
    frame->has_bounds = false;
}

static struct frame *open_frame(struct control *control, ir_ref at)
{
    struct frame *frame = &control->frames[++control->depth];
    frame->start = at;
    frame->iterations = 0;
    frame->loop = frame[-1].loop;
    memset(frame->waiting, 0, control->state->channels);
    return frame;
}

/* Stops the channels whose condition is `leaves`, and marks them in `left`. */
static void split_channels(struct interpreter_state *state, struct frame *frame, ir_ref at,
                           bool leaves, uint8_t *left)
{
    struct interpreter_row condition = state->rows[state->shader->insts[at].src[0]];
    FOR_RUNNING(state, channel) {
        float bound = bits_bound(condition, channel);
        if (bound != ERROR_BOUND_NONE)
            mark_uncertain(state, frame, channel, bound);
        if ((condition.bits[channel] != 0) == leaves) {
            state->running[channel] = false;
            left[channel] = true;
        }
    }
}

/* Ends the first arm of an `if` whose `end_if` is at `end`, and starts the second. */
static void change_arms(struct control *control, ir_ref end)
{
    struct interpreter_state *state = control->state;
    struct frame *frame = &control->frames[control->depth];
    assign_phis(state, end, 0, state->running);
    uint8_t *finished = state->running;
    state->running = frame->waiting;
    frame->waiting = finished;
}

static void repeat_loop(struct control *control, ir_ref loop)
{
    struct interpreter_state *state = control->state;
    if (state->tracer)
        interpreter_trace_phis(state, loop, 1, state->running);
    size_t count = 0;
    for (ir_ref phi = loop; (phi = ir_next_phi(state->shader, phi));) {
        const struct ir_inst *inst = &state->shader->insts[phi];
        copy_row(state, row_after(state, control->spare, count), source_row(state, inst, 1),
                 words_of(inst));
        count += words_of(inst);
    }
    count = 0;
    for (ir_ref phi = loop; (phi = ir_next_phi(state->shader, phi));) {
        unsigned words = words_of(&state->shader->insts[phi]);
        copy_row(state, state->rows[phi], row_after(state, control->spare, count), words);
        count += words;
    }
}

/* The marker that ends the current arm or body. */
static ir_ref end_of_block(const struct control *control, ir_ref at)
{
    ir_ref end = control->partners[control->frames[control->depth].start];
    return end > at ? end : control->partners[end];
}

/* Returns the next instruction to run. */
static ir_ref run_marker(struct control *control, ir_ref at)
{
    struct interpreter_state *state = control->state;
    struct frame *frame = &control->frames[control->depth];
    const ir_ref *partners = control->partners;
    if (state->tracer)
        interpreter_trace_marker(state, at, partners[at]);
    switch (state->shader->insts[at].op) {
    case IR_IF:
        frame = open_frame(control, at);
        split_channels(state, frame, at, false, frame->waiting);
        break;
    case IR_ELSE: change_arms(control, partners[at]); break;
    case IR_END_IF:
        if (partners[frame->start] == at)
            change_arms(control, at);
        assign_phis(state, at, 1, state->running);
        close_frame(control, at);
        break;
    case IR_LOOP:
        open_frame(control, at)->loop = control->depth;
        assign_phis(state, at, 0, state->running);
        break;
    case IR_BREAK_IF: {
        /* Frame 0 is no construct, so its mask is free. */
        uint8_t *left = memset(control->frames[0].waiting, 0, state->channels);
        frame = &control->frames[frame->loop];
        split_channels(state, frame, at, true, left);
        assign_phis(state, partners[frame->start], control->break_numbers[at], left);
        for (uint32_t channel = 0; channel < state->channels; channel++)
            frame->waiting[channel] |= left[channel];
        break;
    }
    default:
        if (control->any_running) {
            if (++frame->iterations == SETTLED_ITERATION)
                state->result.is_endless = interpreter_is_endless(state, partners, frame->start);
            repeat_loop(control, frame->start);
            return frame->start + 1;
        }
        close_frame(control, at);
    }
    note_masks(control);
    return control->any_running || !control->depth ? at + 1 : end_of_block(control, at);
}

static void run_discard(struct control *control, ir_ref at)
{
    struct interpreter_state *state = control->state;
    struct interpreter_row condition = state->rows[state->shader->insts[at].src[0]];
    FOR_RUNNING(state, channel) {
        float bound = MAX(bits_bound(condition, channel),
                          state->uncertain[channel] ? ERROR_BOUND_UNKNOWN : ERROR_BOUND_NONE);
        state->result.unpredictable |= bound != ERROR_BOUND_NONE;
        if (state->live[channel])
            taint_channel(state, channel, bound);
        if (condition.bits[channel]) {
            state->live[channel] = false;
            state->discarded[channel] = true;
        }
    }
    note_masks(control);
}

static void run_instruction(struct control *control, ir_ref at)
{
    struct interpreter_state *state = control->state;
    unsigned op = state->shader->insts[at].op;
    switch (op) {
    case IR_FDDX:
    case IR_FDDY:
    case IR_FDDX_FINE:
    case IR_FDDY_FINE: interpreter_run_derivative(state, at); break;
    case IR_BARYCENTRIC_AT_OFFSET:
    case IR_BARYCENTRIC_AT_SAMPLE: interpreter_run_barycentric(state, at); break;
    case IR_INTERPOLATE: interpreter_run_interpolate(state, at); break;
    case IR_TEXTURE: interpreter_run_on_resource(state, at, interpreter_run_texture); break;
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
    case IR_STORE_MEMORY:
    case IR_ATOMIC:
    case IR_BUFFER_SIZE:
        interpreter_run_on_resource(state, at, interpreter_run_buffer_access);
        break;
    case IR_LOAD_IMAGE:
    case IR_STORE_IMAGE:
    case IR_IMAGE_ATOMIC:
        interpreter_run_on_resource(state, at, interpreter_run_image_access);
        break;
    case IR_BARRIER: interpreter_run_barrier(state); break;
    case IR_MEMORY_BARRIER: interpreter_run_memory_barrier(state); break;
    case IR_BEGIN_INTERLOCK:
    case IR_END_INTERLOCK: interpreter_run_interlock(state, op == IR_BEGIN_INTERLOCK); break;
    case IR_SHADER_CLOCK: interpreter_run_clock(state, at); break;
    case IR_LOAD_VARIABLE:
    case IR_STORE_VARIABLE: interpreter_run_variable_access(state, at); break;
    case IR_OUTPUT: interpreter_run_output(state, at); break;
    case IR_LOAD_INPUT: interpreter_run_load_input(state, at); break;
    case IR_LOAD_OUTPUT:
    case IR_STORE_OUTPUT: interpreter_run_patch_access(state, at); break;
    case IR_EMIT_VERTEX: interpreter_run_emit_vertex(state, at); break;
    case IR_END_VERTICES: interpreter_run_end_vertices(state, at); break;
    case IR_LOAD_TARGET: interpreter_run_load_target(state, at); break;
    case IR_DISCARD_IF: run_discard(control, at); break;
    case IR_COMPONENT: break;
    default:
        if (ir_op_is(op, IR_ARITHMETIC))
            interpreter_run_arithmetic(state, at);
        else if (ir_op_is(op, IR_SUBGROUP))
            interpreter_run_subgroup_operation(state, at);
    }
}

/* Before the instruction runs. */
static void cover(const struct control *control, ir_ref at, struct interpreter_coverage *coverage)
{
    const struct interpreter_state *state = control->state;
    struct interpreter_guard guard = coverage->guard;
    coverage->is_repeated = coverage->executor;
    coverage->executor = control->executor;
    coverage->met |= guard.cases & CASE_EXECUTED;
    if (coverage->met == (guard.cases & ~CASES_ALWAYS_STEERED))
        return;
    const ir_ref *sources = state->shader->insts[at].src;
    struct interpreter_row left = state->rows[sources[guard.left]];
    struct interpreter_row right =
        state->rows[guard.right == GUARD_ZERO ? IR_NONE : sources[guard.right]];
    unsigned met = 0;
    FOR_RUNNING(state, channel) {
        /* A case counts only where no rounding could have avoided it. */
        float bound = MAX(left.bounds[channel], right.bounds[channel]);
        if (state->live[channel] && !error_bound_allows_any(bound)) {
            met |= interpreter_guard_cases_met(guard.type, guard.size,
                                               sized_bits(state, left, guard.size, channel),
                                               sized_bits(state, right, guard.size, channel)) &
                   ~(bound > 0 && sources[0] != sources[1] ? CASE_EQUAL | CASE_ONE : 0);
        }
    }
    coverage->met |= met & guard.cases;
}

static void prepare_state(struct interpreter_state *state)
{
    struct arena *arena = state->arena;
    const struct ir_shader *shader = state->shader;
    state->running = memset(NEW_UNSET(arena, uint8_t, state->channels), 1, state->channels);
    state->live = arena_copy(arena, state->running, state->channels, 1);
    state->uncertain = NEW_ARRAY(arena, uint16_t, state->channels);
    state->taint = NEW_ARRAY(arena, float, state->channels);
    state->discarded = NEW_ARRAY(arena, uint8_t, state->channels);
    state->is_interlocked = NEW_ARRAY(arena, uint8_t, state->channels);
    state->spare_mask = NEW_UNSET(arena, uint8_t, state->channels);
    state->has_written = NEW_ARRAY(arena, uint8_t, state->channels);
    state->out_of_range = NEW_ARRAY(arena, uint8_t, state->channels);
    for (uint32_t at = 0; shader->stage == STAGE_FRAGMENT && at < state->channels; at++)
        state->live[at] = !state->world->system(state->world, at, IR_HELPER_INVOCATION);
    state->variables = NEW_ARRAY(arena, struct interpreter_cell **, shader->variables.count);
    if (interpreter_has_shadowed_memory(state))
        state->used_bytes = interpreter_find_used_bytes(arena, shader);
    prepare_rows(state);
    interpreter_prepare_outputs(state);
}

struct interpreter_result interpreter_run(struct arena *arena, const struct ir_shader *shader,
                                          struct world *world,
                                          const struct interpreter_options *options)
{
    size_t mark = arena->used;
    uint32_t required = shader->stage == STAGE_COMPUTE ? shader->program->subgroup_size : 0;
    struct interpreter_state state = {.arena = arena,
                                      .shader = shader,
                                      .world = world,
                                      .observer = options->observer,
                                      .shadow =
                                          options->observer ? options->observer->shadow : NULL,
                                      .channels = world->invocation_count,
 .subgroup_size = world->subgroup_size ?: required ?: NARROWEST_SUBGROUP,
 .float_modes = ir_float_modes(shader)};
    struct control control = {.state = &state};
    prepare_state(&state);
    prepare_control(&control);
    control.frames[0].waiting = NEW_ARRAY(arena, uint8_t, state.channels);
    note_masks(&control);
    const struct interpreter_trace *trace = options->trace;
    if (trace)
        interpreter_start_trace(&state, options->trace);

    ir_ref at = control.next[1];
    for (; shader->insts[at].op != IR_END && state.result.steps < options->step_limit;
         state.result.steps++) {
        if (trace && trace->count == trace->capacity)
            break;
        if (options->coverage && control.executor)
            cover(&control, at, &options->coverage[at]);
        if (ir_op_is(shader->insts[at].op, IR_MARKER)) {
            at = control.next[run_marker(&control, at)];
            if (state.result.is_endless)
                break;
            continue;
        }
        run_instruction(&control, at);
        if (trace)
            interpreter_trace_instruction(&state, at);
        if (options->roundings)
            interpreter_apply_roundings(&state, at, options->roundings);
        at = control.next[at + 1];
    }
    state.result.ended = shader->insts[at].op == IR_END;
    if (state.result.ended)
        interpreter_finish_outputs(&state);
    arena_release(arena, mark);
    return state.result;
}
