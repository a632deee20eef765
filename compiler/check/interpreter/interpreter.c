/* The interpreter's main loop: values, masks and control flow.
 *
 * A value leaves its construct only through a phi, so only phis and effects heed the mask. When a
 * branch's condition is in doubt, the channel goes the way its bits say, and everything that
 * either way could have changed is put in doubt where the construct ends. */
#include "check/interpreter/state.h"

/* An open `if` or `loop`. */
struct frame {
    ir_ref start;
    uint8_t *waiting; /* Channels that run again after the current arm, or after the loop. */
    float *doubts;    /* Of the way that each channel took. */
    bool has_doubts;
    uint32_t loop; /* The depth of the innermost loop's frame. */
};

struct control {
    struct machine *machine;
    const ir_ref *partners;
    uint32_t *break_numbers; /* Which source of the phis after its loop a `break_if` feeds. */
    struct frame *frames;
    uint32_t depth;
    struct row spare; /* Room to copy a loop's phis all at once. */
    bool any_running;
    uint32_t executor; /* Plus 1: a channel that is running and live. */
};

static struct row new_rows(const struct machine *machine, size_t count)
{
    return (struct row){NEW_ARRAY(machine->arena, uint32_t, count * machine->channels),
                        NEW_ARRAY(machine->arena, float, count * machine->channels)};
}

static struct row row_after(const struct machine *machine, struct row row, size_t count)
{
    return (struct row){row.bits + count * machine->channels,
                        row.doubts + count * machine->channels};
}

static unsigned rows_needed(const struct ir_inst *inst)
{
    if (inst->op == IR_BARYCENTRIC || inst->op == IR_BARYCENTRIC_AT_OFFSET ||
        inst->op == IR_BARYCENTRIC_AT_SAMPLE)
        return 2;
    if (ir_op_is(inst->op, IR_VECTOR))
        return inst->width;
    return ir_ops[inst->op].result != IR_VOID && inst->op != IR_COMPONENT;
}

static void prepare_rows(struct machine *machine)
{
    const struct ir_shader *shader = machine->shader;
    size_t total = 1;
    for (ir_ref at = 1; at < shader->count; at++)
        total += rows_needed(&shader->insts[at]);
    machine->rows = NEW_UNSET(machine->arena, struct row, shader->count);
    machine->components = NEW_ARRAY(machine->arena, uint8_t, shader->count);
    machine->rows[0] = new_rows(machine, total);
    struct row next = row_after(machine, machine->rows[0], 1);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        machine->rows[at] = inst->op == IR_COMPONENT
                                ? row_after(machine, machine->rows[inst->src[0]], inst->index)
                                : next;
        next = row_after(machine, next, rows_needed(inst));
        if (inst->op == IR_COMPONENT)
            machine->components[inst->src[0]] |= 1 << inst->index;
        /* These are in scope even if the arm that holds them is skipped. */
        if (ir_op_is(inst->op, IR_FLOATING))
            run_floating(machine, at);
    }
}

static void prepare_control(struct control *control)
{
    struct machine *machine = control->machine;
    const struct ir_shader *shader = machine->shader;
    control->partners = ir_match_markers(machine->arena, shader);
    control->break_numbers = NEW_ARRAY(machine->arena, uint32_t, shader->count);
    uint32_t depth = 0, deepest = 0, phis = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        deepest = MAX(deepest, depth);
        if (op == IR_BREAK_IF)
            control->break_numbers[at] = control->break_numbers[control->partners[at]]++;
        uint32_t count = 0;
        for (ir_ref phi = at; op == IR_LOOP && (phi = ir_next_phi(shader, phi));)
            count++;
        phis = MAX(phis, count);
    }
    control->spare = new_rows(machine, phis);
    control->frames = NEW_ARRAY(machine->arena, struct frame, deepest + 1);
    for (depth = 1; depth <= deepest; depth++) {
        control->frames[depth].waiting = NEW_ARRAY(machine->arena, uint8_t, machine->channels);
        control->frames[depth].doubts = NEW_ARRAY(machine->arena, float, machine->channels);
    }
}

static void note_masks(struct control *control)
{
    const struct machine *machine = control->machine;
    control->any_running = false;
    control->executor = 0;
    FOR_RUNNING(machine, channel) {
        control->any_running = true;
        if (machine->live[channel]) {
            control->executor = channel + 1;
            return;
        }
    }
}

static void copy_row(const struct machine *machine, struct row to, struct row from)
{
    memcpy(to.bits, from.bits, machine->channels * sizeof *to.bits);
    memcpy(to.doubts, from.doubts, machine->channels * sizeof *to.doubts);
}

/* Gives the phis after `marker` their source `which`, in the channels of `mask`. */
static void feed_phis(struct machine *machine, ir_ref marker, unsigned which, const uint8_t *mask)
{
    if (machine->tracer)
        trace_phis(machine, marker, which, mask);
    for (ir_ref phi = marker; (phi = ir_next_phi(machine->shader, phi));) {
        struct row from = source_row(machine, &machine->shader->insts[phi], which);
        for (uint32_t channel = 0; channel < machine->channels; channel++) {
            if (mask[channel])
                set_value(machine, phi, channel, from.bits[channel], from.doubts[channel]);
        }
    }
}

static void shake(struct machine *machine, struct frame *frame, uint32_t channel, float doubt)
{
    machine->shaky[channel] += frame->doubts[channel] == DOUBT_NONE;
    frame->doubts[channel] = MAX(frame->doubts[channel], doubt);
    frame->has_doubts = machine->result.strayed = true;
}

/* What the instruction at `at` would have changed, had the frame's shaky channels run it. */
static void spoil_effect(struct control *control, struct frame *frame, ir_ref at)
{
    struct machine *machine = control->machine;
    const struct ir_inst *inst = &machine->shader->insts[at];
    for (uint32_t channel = 0; channel < machine->channels; channel++) {
        float doubt = frame->doubts[channel];
        if (doubt == DOUBT_NONE)
            continue;
        switch (inst->op) {
        case IR_BREAK_IF:
            if (control->partners[at] < frame->start)
                shake(machine, &control->frames[frame->loop], channel, doubt);
            break;
        case IR_STORE_VARIABLE: spoil_variable(machine, inst, channel, doubt); break;
        case IR_STORE_OUTPUT: spoil_patch(machine, doubt); return;
        case IR_BARRIER: machine->result.broke_barrier = true; return;
        case IR_DISCARD_IF:
            if (may_be_live(machine, channel))
                lose_channel(machine, channel, doubt);
            break;
        case IR_EMIT_VERTEX: lose_channel(machine, channel, doubt); break;
        case IR_STORE_MEMORY:
        case IR_ATOMIC:
        case IR_STORE_IMAGE:
        case IR_IMAGE_ATOMIC:
            if (may_be_live(machine, channel))
                spoil_resource(machine, inst, doubt);
            break;
        default: return;
        }
    }
}

static void close_frame(struct control *control, ir_ref end)
{
    struct machine *machine = control->machine;
    struct frame *frame = &control->frames[control->depth--];
    for (uint32_t channel = 0; channel < machine->channels; channel++)
        machine->running[channel] |= frame->waiting[channel];
    if (!frame->has_doubts)
        return;
    for (ir_ref at = frame->start; at < end; at++) {
        unsigned op = machine->shader->insts[at].op;
        if (ir_op_is(op, IR_EFFECT) || op == IR_BREAK_IF)
            spoil_effect(control, frame, at);
    }
    for (uint32_t channel = 0; channel < machine->channels; channel++) {
        if (frame->doubts[channel] == DOUBT_NONE)
            continue;
        for (ir_ref phi = end; (phi = ir_next_phi(machine->shader, phi));)
            machine->rows[phi].doubts[channel] = frame->doubts[channel];
        frame->doubts[channel] = DOUBT_NONE;
        machine->shaky[channel]--;
    }
    frame->has_doubts = false;
}

static struct frame *open_frame(struct control *control, ir_ref at)
{
    struct frame *frame = &control->frames[++control->depth];
    frame->start = at;
    frame->loop = frame[-1].loop;
    memset(frame->waiting, 0, control->machine->channels);
    return frame;
}

/* Stops the channels whose condition is `leaves`, and marks them in `left`. */
static void divide(struct machine *machine, struct frame *frame, ir_ref at, bool leaves,
                   uint8_t *left)
{
    struct row condition = machine->rows[machine->shader->insts[at].src[0]];
    FOR_RUNNING(machine, channel) {
        float doubt = bits_doubt(condition, channel);
        if (doubt != DOUBT_NONE)
            shake(machine, frame, channel, doubt);
        if ((condition.bits[channel] != 0) == leaves) {
            machine->running[channel] = false;
            left[channel] = true;
        }
    }
}

/* Ends the first arm of an `if` whose `end_if` is at `end`, and starts the second. */
static void change_arms(struct control *control, ir_ref end)
{
    struct machine *machine = control->machine;
    struct frame *frame = &control->frames[control->depth];
    feed_phis(machine, end, 0, machine->running);
    uint8_t *finished = machine->running;
    machine->running = frame->waiting;
    frame->waiting = finished;
}

static void repeat_loop(struct control *control, ir_ref loop)
{
    struct machine *machine = control->machine;
    if (machine->tracer)
        trace_phis(machine, loop, 1, machine->running);
    size_t count = 0;
    for (ir_ref phi = loop; (phi = ir_next_phi(machine->shader, phi));) {
        copy_row(machine, row_after(machine, control->spare, count++),
                 source_row(machine, &machine->shader->insts[phi], 1));
    }
    count = 0;
    for (ir_ref phi = loop; (phi = ir_next_phi(machine->shader, phi));)
        copy_row(machine, machine->rows[phi], row_after(machine, control->spare, count++));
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
    struct machine *machine = control->machine;
    struct frame *frame = &control->frames[control->depth];
    const ir_ref *partners = control->partners;
    if (machine->tracer)
        trace_marker(machine, at, partners[at]);
    switch (machine->shader->insts[at].op) {
    case IR_IF:
        frame = open_frame(control, at);
        divide(machine, frame, at, false, frame->waiting);
        break;
    case IR_ELSE: change_arms(control, partners[at]); break;
    case IR_END_IF:
        if (partners[frame->start] == at)
            change_arms(control, at);
        feed_phis(machine, at, 1, machine->running);
        close_frame(control, at);
        break;
    case IR_LOOP:
        open_frame(control, at)->loop = control->depth;
        feed_phis(machine, at, 0, machine->running);
        break;
    case IR_BREAK_IF: {
        /* Frame 0 is no construct, so its mask is free. */
        uint8_t *left = memset(control->frames[0].waiting, 0, machine->channels);
        frame = &control->frames[frame->loop];
        divide(machine, frame, at, true, left);
        feed_phis(machine, partners[frame->start], control->break_numbers[at], left);
        for (uint32_t channel = 0; channel < machine->channels; channel++)
            frame->waiting[channel] |= left[channel];
        break;
    }
    default:
        if (control->any_running) {
            repeat_loop(control, frame->start);
            return frame->start + 1;
        }
        close_frame(control, at);
    }
    note_masks(control);
    return control->any_running || !control->depth ? at + 1 : end_of_block(control, at);
}

static void run_arithmetic(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct row sources[3] = {machine->rows[inst->src[0]], machine->rows[inst->src[1]],
                             machine->rows[inst->src[2]]};
    ir_evaluate_many(inst->op, machine->rows[at].bits, sources[0].bits, sources[1].bits,
                     sources[2].bits, machine->channels);
    bool bounds = machine->observer && machine->observer->inexact;
    bool inexact = bounds && !(inst->flags & IR_EXACT);
    machine->result.met_undefined |= doubt_propagate(inst->op, inexact, machine->rows[at], sources,
                                                     machine->running, machine->channels);
    if (bounds)
        apply_source_language(machine, at, sources);
}

static void run_discard(struct control *control, ir_ref at)
{
    struct machine *machine = control->machine;
    struct row condition = machine->rows[machine->shader->insts[at].src[0]];
    FOR_RUNNING(machine, channel) {
        float doubt = MAX(bits_doubt(condition, channel),
                          machine->shaky[channel] ? DOUBT_UNKNOWN : DOUBT_NONE);
        machine->result.strayed |= doubt != DOUBT_NONE;
        if (machine->live[channel])
            lose_channel(machine, channel, doubt);
        if (condition.bits[channel]) {
            machine->live[channel] = false;
            machine->discarded[channel] = true;
        }
    }
    note_masks(control);
}

static void run_instruction(struct control *control, ir_ref at)
{
    struct machine *machine = control->machine;
    unsigned op = machine->shader->insts[at].op;
    switch (op) {
    case IR_FDDX:
    case IR_FDDY:
    case IR_FDDX_FINE:
    case IR_FDDY_FINE: run_derivative(machine, at); break;
    case IR_BARYCENTRIC_AT_OFFSET:
    case IR_BARYCENTRIC_AT_SAMPLE: run_barycentric(machine, at); break;
    case IR_INTERPOLATE: run_interpolate(machine, at); break;
    case IR_TEXTURE: run_texture(machine, at); break;
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
    case IR_STORE_MEMORY:
    case IR_ATOMIC:
    case IR_BUFFER_SIZE: run_buffer_access(machine, at); break;
    case IR_LOAD_IMAGE:
    case IR_STORE_IMAGE:
    case IR_IMAGE_ATOMIC: run_image_access(machine, at); break;
    case IR_BARRIER: run_barrier(machine); break;
    case IR_MEMORY_BARRIER: run_memory_barrier(machine); break;
    case IR_LOAD_VARIABLE:
    case IR_STORE_VARIABLE: run_variable_access(machine, at); break;
    case IR_OUTPUT: run_output(machine, at); break;
    case IR_LOAD_INPUT: run_load_input(machine, at); break;
    case IR_LOAD_OUTPUT:
    case IR_STORE_OUTPUT: run_patch_access(machine, at); break;
    case IR_EMIT_VERTEX: run_emit_vertex(machine, at); break;
    case IR_END_VERTICES: run_end_vertices(machine, at); break;
    case IR_LOAD_TARGET: run_load_target(machine, at); break;
    case IR_DISCARD_IF: run_discard(control, at); break;
    case IR_NOP:
    case IR_PHI:
    case IR_COMPONENT: break;
    default:
        if (!ir_op_is(op, IR_FLOATING))
            run_arithmetic(machine, at);
    }
}

/* Before the instruction runs. */
static void cover(const struct control *control, ir_ref at, struct coverage *coverage)
{
    const struct machine *machine = control->machine;
    struct guard guard = coverage->guard;
    coverage->executor = control->executor;
    coverage->met |= guard.cases & CASE_EXECUTED;
    if (coverage->met == guard.cases)
        return;
    const ir_ref *sources = machine->shader->insts[at].src;
    struct row left = machine->rows[sources[guard.left]];
    struct row right = machine->rows[guard.right == GUARD_ZERO ? IR_NONE : sources[guard.right]];
    unsigned met = 0;
    FOR_RUNNING(machine, channel) {
        /* A case counts only where no rounding could have avoided it. */
        float doubt = MAX(left.doubts[channel], right.doubts[channel]);
        if (machine->live[channel] && !doubt_is_total(doubt)) {
            met |= guard_cases_met(guard.type, left.bits[channel], right.bits[channel]) &
                   ~(doubt > 0 && sources[0] != sources[1] ? CASE_EQUAL | CASE_ONE : 0);
        }
    }
    coverage->met |= met & guard.cases;
}

static void prepare_machine(struct machine *machine)
{
    struct arena *arena = machine->arena;
    const struct ir_shader *shader = machine->shader;
    machine->running = memset(NEW_UNSET(arena, uint8_t, machine->channels), 1, machine->channels);
    machine->live = arena_copy(arena, machine->running, machine->channels, 1);
    machine->shaky = NEW_ARRAY(arena, uint16_t, machine->channels);
    machine->lost = NEW_ARRAY(arena, float, machine->channels);
    machine->discarded = NEW_ARRAY(arena, uint8_t, machine->channels);
    machine->has_written = NEW_ARRAY(arena, uint8_t, machine->channels);
    machine->out_of_range = NEW_ARRAY(arena, uint8_t, machine->channels);
    for (uint32_t at = 0; shader->stage == STAGE_FRAGMENT && at < machine->channels; at++)
        machine->live[at] = !machine->world->system(machine->world, at, IR_HELPER_INVOCATION);
    machine->variables = NEW_ARRAY(arena, struct cell **, shader->variables.count);
    prepare_rows(machine);
    prepare_outputs(machine);
}

struct interpreter_result interpret(struct arena *arena, const struct ir_shader *shader,
                                    struct world *world, const struct interpreter_options *options)
{
    size_t mark = arena->used;
    struct machine machine = {.arena = arena,
                              .shader = shader,
                              .world = world,
                              .observer = options->observer,
                              .watch = options->observer ? options->observer->watch : NULL,
                              .channels = world->invocation_count};
    struct control control = {.machine = &machine};
    prepare_machine(&machine);
    prepare_control(&control);
    control.frames[0].waiting = NEW_ARRAY(arena, uint8_t, machine.channels);
    note_masks(&control);
    const struct trace *trace = options->trace;
    if (trace)
        start_trace(&machine, options->trace);

    ir_ref at = 1;
    for (; shader->insts[at].op != IR_END && machine.result.steps < options->step_limit;
         machine.result.steps++) {
        if (trace && trace->count == trace->capacity)
            break;
        if (options->coverage && control.executor)
            cover(&control, at, &options->coverage[at]);
        if (ir_op_is(shader->insts[at].op, IR_MARKER)) {
            at = run_marker(&control, at);
            continue;
        }
        run_instruction(&control, at);
        if (trace)
            trace_instruction(&machine, at);
        if (options->roundings)
            apply_roundings(&machine, at, options->roundings);
        at++;
    }
    machine.result.ended = shader->insts[at].op == IR_END;
    if (machine.result.ended)
        finish_outputs(&machine);
    arena_release(arena, mark);
    return machine.result;
}
