/* Records the trace of one channel while the interpreter runs. */
#include "check/interpreter/state.h"
#include "check/interpreter/interface.h"

struct tracer {
    struct trace *trace;
    /* By instruction: the step that has its value. For `if` and `loop`, the branch before it. */
    uint32_t *latest;
    uint32_t *spare; /* By instruction, for copying a loop's phis all at once. */
    uint32_t branch;
};

void start_trace(struct machine *machine, struct trace *trace)
{
    machine->tracer = NEW(machine->arena, struct tracer);
    *machine->tracer =
        (struct tracer){trace, NEW_ARRAY(machine->arena, uint32_t, machine->shader->count),
                        NEW_UNSET(machine->arena, uint32_t, machine->shader->count), 0};
    trace->steps[0] = (struct trace_step){0};
    trace->count = 1;
}

static uint32_t bits_of(const struct machine *machine, ir_ref value)
{
    return machine->rows[value].bits[machine->tracer->trace->invocation];
}

static struct origin load_origin(const struct machine *machine, const struct ir_inst *load,
                                 uint32_t component)
{
    const struct ir_shader *shader = machine->shader;
#define SOURCE(which) bits_of(machine, ir_source(shader, load, which))
    switch (load->op) {
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
    case IR_ATOMIC:
        return (struct origin){ORIGIN_WORD, load->index + SOURCE(IR_MEMORY_RESOURCE),
                               SOURCE(IR_MEMORY_OFFSET) / 4 + component};
    case IR_LOAD_INPUT:
        return (struct origin){ORIGIN_PORT, shader->stage,
                               entry_port(shader, load) + 4 * SOURCE(IR_ENTRY_SLOT) + component};
    case IR_LOAD_IMAGE:
        return (struct origin){ORIGIN_TEXEL, load->index + SOURCE(IR_IMAGE_RESOURCE), component};
    case IR_TEXTURE:
        if (is_query((union ir_texture){.bits = load->detail}.kind))
            return (struct origin){0};
        return (struct origin){ORIGIN_TEXEL, load->index + SOURCE(IR_TEXTURE_RESOURCE), component};
    default: return (struct origin){0};
    }
#undef SOURCE
}

static struct origin origin_of(const struct machine *machine, const struct ir_inst *inst)
{
    const struct ir_shader *shader = machine->shader;
    switch (inst->op) {
    case IR_UNIFORM: return (struct origin){ORIGIN_WORD, inst->index, inst->detail / 4};
    case IR_INPUT:
    case IR_INTERPOLATE: return (struct origin){ORIGIN_PORT, shader->stage, inst->index};
    case IR_SYSTEM: return (struct origin){ORIGIN_SYSTEM, shader->stage, inst->index};
    case IR_COMPONENT: return load_origin(machine, &shader->insts[inst->src[0]], inst->index);
    default: return (struct origin){0};
    }
}

static uint32_t append(struct tracer *tracer, struct trace_step step)
{
    struct trace *trace = tracer->trace;
    if (trace->count == trace->capacity)
        return 0;
    step.branch = tracer->branch;
    trace->steps[trace->count] = step;
    return trace->count++;
}

static struct trace_step leaf(const struct machine *machine, ir_ref at)
{
    return (struct trace_step){.at = at,
                               .bits = bits_of(machine, at),
                               .origin = origin_of(machine, &machine->shader->insts[at])};
}

/* A floating value gets its step when it is first read. */
static uint32_t step_of(const struct machine *machine, ir_ref value)
{
    struct tracer *tracer = machine->tracer;
    if (!tracer->latest[value] && ir_op_is(machine->shader->insts[value].op, IR_FLOATING))
        tracer->latest[value] = append(tracer, leaf(machine, value));
    return tracer->latest[value];
}

static void trace_branch(const struct machine *machine, ir_ref at)
{
    struct tracer *tracer = machine->tracer;
    ir_ref condition = machine->shader->insts[at].src[0];
    if (machine->running[tracer->trace->invocation]) {
        tracer->branch =
            append(tracer, (struct trace_step){.at = at, .src = {step_of(machine, condition)}});
    }
}

void trace_marker(struct machine *machine, ir_ref at, ir_ref partner)
{
    struct tracer *tracer = machine->tracer;
    unsigned op = machine->shader->insts[at].op;
    if (op == IR_IF || op == IR_LOOP)
        tracer->latest[at] = tracer->branch;
    if (op == IR_IF || op == IR_BREAK_IF)
        trace_branch(machine, at);
    if (op == IR_END_IF || op == IR_END_LOOP)
        tracer->branch = tracer->latest[partner];
}

void trace_phis(struct machine *machine, ir_ref marker, unsigned which, const uint8_t *mask)
{
    const struct ir_shader *shader = machine->shader;
    struct tracer *tracer = machine->tracer;
    if (!mask[tracer->trace->invocation])
        return;
    for (ir_ref phi = marker; (phi = ir_next_phi(shader, phi));)
        tracer->spare[phi] = step_of(machine, ir_source(shader, &shader->insts[phi], which));
    for (ir_ref phi = marker; (phi = ir_next_phi(shader, phi));)
        tracer->latest[phi] = tracer->spare[phi];
}

/* The step of the value that a `load_variable` reads, or 0. A store's step has the element as its
 * bits. */
static uint32_t last_stored(const struct machine *machine, const struct ir_inst *load)
{
    const struct trace *trace = machine->tracer->trace;
    uint32_t element = bits_of(machine, load->src[0]);
    for (const struct trace_step *step = &trace->steps[trace->count]; --step > trace->steps;) {
        const struct ir_inst *store = &machine->shader->insts[step->at];
        if (step->bits == element && store->op == IR_STORE_VARIABLE &&
            store->index == load->index && store->detail == load->detail)
            return step->src[0];
    }
    return 0;
}

static void trace_value(const struct machine *machine, ir_ref at)
{
    const struct ir_shader *shader = machine->shader;
    const struct ir_inst *inst = &shader->insts[at];
    uint32_t stored = inst->op == IR_LOAD_VARIABLE ? last_stored(machine, inst) : 0;
    struct trace_step step = leaf(machine, at);
    const struct ir_inst *user = inst->op == IR_COMPONENT ? &shader->insts[inst->src[0]] : inst;
    for (unsigned which = 0; !stored && which < MIN(user->count, IR_INLINE_SOURCES); which++)
        step.src[which] = step_of(machine, ir_source(shader, user, which));
    machine->tracer->latest[at] = stored ?: append(machine->tracer, step);
}

void trace_instruction(struct machine *machine, ir_ref at)
{
    struct tracer *tracer = machine->tracer;
    const struct ir_inst *inst = &machine->shader->insts[at];
    if (!machine->running[tracer->trace->invocation] || inst->op == IR_PHI ||
        ir_op_is(inst->op, IR_FLOATING))
        return;
    if (inst->op == IR_DISCARD_IF) {
        trace_branch(machine, at);
    } else if (inst->op == IR_STORE_VARIABLE) {
        append(tracer, (struct trace_step){.at = at,
                                           .bits = bits_of(machine, inst->src[0]),
                                           .src = {step_of(machine, inst->src[1])}});
    } else if (ir_op_is(inst->op, IR_EFFECT)) {
        for (unsigned which = 0; which < inst->count; which++) {
            uint32_t operand = step_of(machine, ir_source(machine->shader, inst, which));
            append(tracer, (struct trace_step){.at = at, .src = {operand}});
        }
    } else if (ir_ops[inst->op].result != IR_VOID && !ir_op_is(inst->op, IR_VECTOR)) {
        trace_value(machine, at);
    }
}
