/* Records the trace of one channel while the interpreter runs. */
#include "check/interpreter/state.h"

struct tracer {
    struct interpreter_trace *trace;
    /* By instruction: the step that has its value. For `if` and `loop`, the branch before it. */
    uint32_t *latest;
    uint32_t *spare; /* By instruction, for copying a loop's phis all at once. */
    uint32_t branch;
};

void interpreter_start_trace(struct interpreter_state *state, struct interpreter_trace *trace)
{
    state->tracer = NEW(state->arena, struct tracer);
    *state->tracer = (struct tracer){trace, NEW_ARRAY(state->arena, uint32_t, state->shader->count),
                                     NEW_UNSET(state->arena, uint32_t, state->shader->count), 0};
    trace->steps[0] = (struct interpreter_trace_step){0};
    trace->count = 1;
}

static uint64_t bits_of(const struct interpreter_state *state, ir_ref value)
{
    return value_bits(state, value, state->tracer->trace->invocation);
}

static struct interpreter_origin load_origin(const struct interpreter_state *state,
                                             const struct ir_inst *load, uint32_t component)
{
    const struct ir_shader *shader = state->shader;
#define SOURCE(which) bits_of(state, ir_source(shader, load, which))
    switch (load->op) {
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
    case IR_ATOMIC: {
        bool is_global = shader->program->resources.items[load->index].kind == IR_RESOURCE_GLOBAL;
        return (struct interpreter_origin){
            ORIGIN_BYTES, load->bit_size,
            is_global ? WORLD_GLOBAL : indexed_descriptor(shader, load, SOURCE(IR_MEMORY_RESOURCE)),
            SOURCE(IR_MEMORY_OFFSET) + 4 * (uint64_t)component};
    }
    case IR_LOAD_INPUT:
        return origin_at(ORIGIN_IO_INDEX, shader->stage,
                         entry_io_index(shader, load) + 4 * SOURCE(IR_ENTRY_SLOT) + component);
    case IR_LOAD_IMAGE:
        return origin_at(
            ORIGIN_TEXEL,
            world_resource(indexed_descriptor(shader, load, SOURCE(IR_IMAGE_RESOURCE))), component);
    case IR_TEXTURE:
        if (world_is_query((union ir_texture){.bits = load->detail}.kind) ||
            component == IR_RESIDENCY)
            return (struct interpreter_origin){0};
        return origin_at(
            ORIGIN_TEXEL,
            world_resource(indexed_descriptor(shader, load, SOURCE(IR_TEXTURE_RESOURCE))),
            component);
    default: return (struct interpreter_origin){0};
    }
#undef SOURCE
}

static struct interpreter_origin origin_of(const struct interpreter_state *state,
                                           const struct ir_inst *inst)
{
    const struct ir_shader *shader = state->shader;
    switch (inst->op) {
    case IR_UNIFORM: return origin_at(ORIGIN_BYTES, inst->index, inst->detail);
    case IR_INPUT:
    case IR_INTERPOLATE: return origin_at(ORIGIN_IO_INDEX, shader->stage, inst->index);
    case IR_SYSTEM: return origin_at(ORIGIN_SYSTEM, shader->stage, inst->index);
    case IR_COMPONENT: return load_origin(state, &shader->insts[inst->src[0]], inst->index);
    default: return (struct interpreter_origin){0};
    }
}

static uint32_t append(struct tracer *tracer, struct interpreter_trace_step step)
{
    struct interpreter_trace *trace = tracer->trace;
    if (trace->count == trace->capacity)
        return 0;
    step.branch = tracer->branch;
    trace->steps[trace->count] = step;
    return trace->count++;
}

static struct interpreter_trace_step leaf(const struct interpreter_state *state, ir_ref at)
{
    return (struct interpreter_trace_step){.at = at,
                                           .bits = bits_of(state, at),
                                           .origin = origin_of(state, &state->shader->insts[at])};
}

/* A floating value gets its step when it is first read. */
static uint32_t step_of(const struct interpreter_state *state, ir_ref value)
{
    struct tracer *tracer = state->tracer;
    if (!tracer->latest[value] && ir_op_is(state->shader->insts[value].op, IR_FLOATING))
        tracer->latest[value] = append(tracer, leaf(state, value));
    return tracer->latest[value];
}

static void trace_branch(const struct interpreter_state *state, ir_ref at)
{
    struct tracer *tracer = state->tracer;
    ir_ref condition = state->shader->insts[at].src[0];
    if (state->running[tracer->trace->invocation]) {
        tracer->branch = append(
            tracer, (struct interpreter_trace_step){.at = at, .src = {step_of(state, condition)}});
    }
}

void interpreter_trace_marker(struct interpreter_state *state, ir_ref at, ir_ref partner)
{
    struct tracer *tracer = state->tracer;
    unsigned op = state->shader->insts[at].op;
    if (op == IR_IF || op == IR_LOOP)
        tracer->latest[at] = tracer->branch;
    if (op == IR_IF || op == IR_BREAK_IF)
        trace_branch(state, at);
    if (op == IR_END_IF || op == IR_END_LOOP)
        tracer->branch = tracer->latest[partner];
}

void interpreter_trace_phis(struct interpreter_state *state, ir_ref marker, unsigned which,
                            const uint8_t *mask)
{
    const struct ir_shader *shader = state->shader;
    struct tracer *tracer = state->tracer;
    if (!mask[tracer->trace->invocation])
        return;
    for (ir_ref phi = marker; (phi = ir_next_phi(shader, phi));)
        tracer->spare[phi] = step_of(state, ir_source(shader, &shader->insts[phi], which));
    for (ir_ref phi = marker; (phi = ir_next_phi(shader, phi));)
        tracer->latest[phi] = tracer->spare[phi];
}

/* The step of the value that a `load_variable` reads, or 0. A store's step has the element as its
 * bits. */
static uint32_t last_stored(const struct interpreter_state *state, const struct ir_inst *load)
{
    const struct interpreter_trace *trace = state->tracer->trace;
    uint32_t element = bits_of(state, load->src[0]);
    for (const struct interpreter_trace_step *step = &trace->steps[trace->count];
         --step > trace->steps;) {
        const struct ir_inst *store = &state->shader->insts[step->at];
        if (step->bits == element && store->op == IR_STORE_VARIABLE &&
            store->index == load->index && store->detail == load->detail)
            return step->src[0];
    }
    return 0;
}

static void trace_value(const struct interpreter_state *state, ir_ref at)
{
    const struct ir_shader *shader = state->shader;
    const struct ir_inst *inst = &shader->insts[at];
    uint32_t stored = inst->op == IR_LOAD_VARIABLE ? last_stored(state, inst) : 0;
    /* What makes one lane vote or broadcast a value most often makes all of them. */
    if (ir_op_is(inst->op, IR_SUBGROUP) && inst->op != IR_BALLOT &&
        bits_of(state, at) == bits_of(state, inst->src[0]))
        stored = step_of(state, inst->src[0]);
    struct interpreter_trace_step step = leaf(state, at);
    const struct ir_inst *user = inst->op == IR_COMPONENT ? &shader->insts[inst->src[0]] : inst;
    for (unsigned which = 0; !stored && which < MIN(user->count, IR_INLINE_SOURCES); which++)
        step.src[which] = step_of(state, ir_source(shader, user, which));
    state->tracer->latest[at] = stored ?: append(state->tracer, step);
}

void interpreter_trace_instruction(struct interpreter_state *state, ir_ref at)
{
    struct tracer *tracer = state->tracer;
    const struct ir_inst *inst = &state->shader->insts[at];
    if (!state->running[tracer->trace->invocation])
        return;
    if (inst->op == IR_DISCARD_IF) {
        trace_branch(state, at);
    } else if (inst->op == IR_STORE_VARIABLE) {
        append(tracer, (struct interpreter_trace_step){.at = at,
                                                       .bits = bits_of(state, inst->src[0]),
                                                       .src = {step_of(state, inst->src[1])}});
    } else if (ir_op_is(inst->op, IR_EFFECT)) {
        for (unsigned which = 0; which < inst->count; which++) {
            uint32_t operand = step_of(state, ir_source(state->shader, inst, which));
            append(tracer, (struct interpreter_trace_step){.at = at, .src = {operand}});
        }
    } else if (ir_ops[inst->op].result != IR_VOID && !ir_op_is(inst->op, IR_VECTOR)) {
        trace_value(state, at);
    }
}
