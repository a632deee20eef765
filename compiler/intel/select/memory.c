/* Uniform blocks, storage buffers, shared memory, images, and the barriers that order them. */
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"

enum { BLOCK_BYTES = 64, BLOCK_AGE = 192 };

struct select_source select_pull_uniform(struct selector *selector, const struct ir_inst *uniform)
{
    uint32_t block = uniform->detail / BLOCK_BYTES;
    struct select_cached *known = select_find_cached(
        selector, &selector->blocks, (uint64_t)uniform->index << 32 | block, BLOCK_AGE);
    if (!is_cached(selector, known)) {
        mir_ref header = select_copy_thread_header(selector);
        select_emit_unmasked(selector, GEN_MOV, 1, element(header, 8, GEN_UD),
                             immediate(GEN_UD, block * (BLOCK_BYTES / 16)), no_source());
        struct gen_inst native = {
            .size = 16,
            .no_mask = true,
            .sfid = GEN_SFID_CONSTANT,
            .descriptor =
                GEN_HEADER_PRESENT |
                gen_block_descriptor(false, BLOCK_BYTES, GEN_FIRST_RESOURCE + uniform->index),
        };
        mir_ref data = select_new_registers(selector, BLOCK_BYTES / GEN_REGISTER_SIZE);
        select_send_registers(selector, native, header, data, MIR_ROLE_PLAIN);
        set_cached(selector, known, whole(data, GEN_UD));
    }
    return element(known->source.value, uniform->detail % BLOCK_BYTES, GEN_UD);
}

static void add_defined(struct selector *selector, struct select_message *message, ir_ref value)
{
    if (value && inst_of(selector, value)->op != IR_UNDEF)
        select_add_parameter(selector, message, value);
    else
        select_add_source(message, immediate(GEN_UD, 0));
}

/* An increment or decrement needs no operand. */
static enum gen_atomic add_atomic_operands(struct selector *selector,
                                           struct select_message *message,
                                           const struct ir_inst *inst, unsigned first)
{
    static const uint8_t operations[IR_ATOMIC_COUNT] = {
        [IR_ATOMIC_ADD] = GEN_ATOMIC_ADD,
        [IR_ATOMIC_AND] = GEN_ATOMIC_AND,
        [IR_ATOMIC_OR] = GEN_ATOMIC_OR,
        [IR_ATOMIC_XOR] = GEN_ATOMIC_XOR,
        [IR_ATOMIC_IMIN] = GEN_ATOMIC_IMIN,
        [IR_ATOMIC_IMAX] = GEN_ATOMIC_IMAX,
        [IR_ATOMIC_UMIN] = GEN_ATOMIC_UMIN,
        [IR_ATOMIC_UMAX] = GEN_ATOMIC_UMAX,
        [IR_ATOMIC_EXCHANGE] = GEN_ATOMIC_EXCHANGE,
        [IR_ATOMIC_COMPARE_EXCHANGE] = GEN_ATOMIC_COMPARE_EXCHANGE,
    };
    const struct ir_shader *shader = selector->shader;
    ir_ref operand = ir_source(shader, inst, first);
    if (inst->detail == IR_ATOMIC_ADD && ir_is_bits(shader, operand, 1))
        return GEN_ATOMIC_INCREMENT;
    if (inst->detail == IR_ATOMIC_ADD && ir_is_bits(shader, operand, UINT32_MAX))
        return GEN_ATOMIC_DECREMENT;
    for (unsigned which = first; which < inst->count; which++)
        add_defined(selector, message, ir_source(shader, inst, which));
    return operations[inst->detail];
}

static void start_access(struct select_message *message, const struct ir_inst *inst)
{
    message->native.sfid = GEN_SFID_DATA1;
    bool ordered = ir_op_is(inst->op, IR_EFFECT) || inst->flags & IR_VOLATILE;
    message->role = ir_op_is(inst->op, IR_PURE) ? MIR_ROLE_PLAIN
                    : ordered                   ? MIR_ROLE_WRITES_MEMORY
                                                : MIR_ROLE_READS_MEMORY;
}

/* As in Mesa, uniform blocks go through the sampler, and a shader's own tables the data port. */
static bool goes_to_sampler(const struct ir_shader *shader, const struct ir_inst *inst)
{
    if (inst->op == IR_LOAD_UBO)
        return shader->program->resources.items[inst->index].kind != IR_RESOURCE_TABLE;
    return inst->op == IR_BUFFER_SIZE;
}

static void select_buffer_access(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    const struct ir_shader *shader = selector->shader;
    unsigned lanes = selector->lanes;
    struct select_message message = {0};
    start_access(&message, inst);
    unsigned surface = select_address_resource(selector, &message, inst->index,
                                               ir_source(shader, inst, IR_MEMORY_RESOURCE));
    add_defined(selector, &message, ir_source(shader, inst, IR_MEMORY_OFFSET));
    uint32_t *descriptor = &message.native.descriptor;
    if (goes_to_sampler(shader, inst)) {
        /* The sampler takes any buffer as bytes, and gives four dwords, or its size. */
        message.native.sfid = GEN_SFID_SAMPLER;
        select_expect_used_results(selector, &message, at);
        *descriptor = gen_sampler_descriptor(inst->op == IR_LOAD_UBO ? GEN_LD : GEN_RESINFO,
                                             surface, 0, lanes);
    } else if (inst->op == IR_LOAD_MEMORY || inst->op == IR_LOAD_UBO) {
        select_expect_used_results(selector, &message, at);
        *descriptor =
            gen_untyped_descriptor(false, lanes, (1u << message.result_count) - 1, surface);
    } else if (inst->op == IR_STORE_MEMORY) {
        for (unsigned which = IR_MEMORY_DATA; which < inst->count; which++)
            select_add_parameter(selector, &message, ir_source(shader, inst, which));
        *descriptor = gen_untyped_descriptor(true, lanes, (1u << (message.count - 1)) - 1, surface);
    } else {
        enum gen_atomic operation = add_atomic_operands(selector, &message, inst, IR_MEMORY_DATA);
        select_expect_results(selector, &message, at, selector->info[at].components & 1);
        *descriptor =
            gen_untyped_atomic_descriptor(operation, lanes, message.result_count, surface);
    }
    if (ir_op_is(inst->op, IR_EFFECT))
        select_only_live_pixels(selector, &message.native);
    for (unsigned first = 0; first < selector->width; first += lanes)
        select_send_message(selector, &message, first, lanes);
}

static void select_image_access(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    const struct ir_shader *shader = selector->shader;
    struct select_message message = {0};
    start_access(&message, inst);
    unsigned surface = select_address_resource(selector, &message, inst->index,
                                               ir_source(shader, inst, IR_IMAGE_RESOURCE));
    for (unsigned which = 0; which < IR_IMAGE_RESOURCE && ir_source(shader, inst, which); which++)
        add_defined(selector, &message, ir_source(shader, inst, which));
    /* The data is a payload of its own: that is how the unit knows where the address ends. */
    message.leading = message.count;
    enum gen_atomic operation = GEN_ATOMIC_ADD;
    if (inst->op == IR_LOAD_IMAGE) {
        select_expect_used_results(selector, &message, at);
    } else if (inst->op == IR_STORE_IMAGE) {
        for (unsigned which = IR_IMAGE_DATA; which < inst->count; which++)
            select_add_parameter(selector, &message, ir_source(shader, inst, which));
    } else {
        operation = add_atomic_operands(selector, &message, inst, IR_IMAGE_DATA);
        select_expect_results(selector, &message, at, selector->info[at].components & 1);
    }
    if (ir_op_is(inst->op, IR_EFFECT))
        select_only_live_pixels(selector, &message.native);
    bool write = inst->op == IR_STORE_IMAGE;
    unsigned components =
        (1u << (write ? message.count - message.leading : message.result_count)) - 1;
    for (unsigned first = 0; first < selector->width; first += 8) {
        bool high = first % 16;
        message.native.descriptor =
            inst->op == IR_IMAGE_ATOMIC
                ? gen_typed_atomic_descriptor(operation, high, message.result_count, surface)
                : gen_typed_descriptor(write, high, components, surface);
        select_send_message(selector, &message, first, 8);
    }
}

static void select_fence(struct selector *selector)
{
    struct gen_inst native = {
        .size = 1, .no_mask = true, .sfid = GEN_SFID_DATA0, .descriptor = GEN_FENCE_DESCRIPTOR};
    mir_ref done = select_new_registers(selector, 1);
    select_send_registers(selector, native, selector->machine->thread_header, done,
                          MIR_ROLE_WRITES_MEMORY);
    /* Reading the response is what waits for it. */
    select_emit_one(selector, (struct gen_inst){.op = GEN_MOV, .size = 1, .no_mask = true},
                    null_source(GEN_UW), element(done, 0, GEN_UW), no_source(), no_source())
        ->role = MIR_ROLE_WRITES_MEMORY;
}

static void select_barrier(struct selector *selector)
{
    unsigned threads = selector->machine->layout.threads;
    /* One thread is always in step with itself. */
    if (threads == 1)
        return;
    mir_ref payload = select_new_registers(selector, 1);
    struct select_source thread = element(selector->machine->thread_header, 8, GEN_UD);
    struct select_source barrier = element(payload, 8, GEN_UD);
    select_emit_unmasked(selector, GEN_MOV, 8, whole(payload, GEN_UD), immediate(GEN_UD, 0),
                         no_source());
    if (selector->shader->stage == STAGE_COMPUTE) {
        select_emit_op(selector, GEN_AND, barrier, thread, immediate(GEN_UD, 0x8f000000u));
    } else {
        select_emit_op(selector, GEN_AND, barrier, thread, immediate(GEN_UD, 0xfu << 13));
        select_emit_op(selector, GEN_SHL, barrier, barrier, immediate(GEN_UD, 11));
        select_emit_op(selector, GEN_OR, barrier, barrier,
                       immediate(GEN_UD, 1u << 15 | threads << 9));
    }
    struct gen_inst native = {
        .size = 8, .no_mask = true, .sfid = GEN_SFID_GATEWAY, .descriptor = GEN_BARRIER_DESCRIPTOR};
    select_send_registers(selector, native, payload, 0, MIR_ROLE_WRITES_MEMORY);
}

void select_memory(struct selector *selector, ir_ref at)
{
    unsigned op = inst_of(selector, at)->op;
    if (op == IR_BARRIER)
        select_barrier(selector);
    else if (op == IR_MEMORY_BARRIER)
        select_fence(selector);
    else if (ir_op_is(op, IR_IMAGE))
        select_image_access(selector, at);
    else
        select_buffer_access(selector, at);
}

void select_end_compute(struct selector *selector)
{
    struct gen_inst native = {.size = 8,
                              .no_mask = true,
                              .end_of_thread = true,
                              .sfid = GEN_SFID_SPAWNER,
                              .descriptor = GEN_END_COMPUTE_DESCRIPTOR};
    select_send_registers(selector, native, select_copy_thread_header(selector), 0, MIR_ROLE_END);
}
