/* Accesses to buffers, shared memory, global memory and images, with an address for each channel.
 */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"
#include "passes/access.h"

static bool is_global(const struct selector *selector, const struct ir_inst *inst)
{
    return selector->shader->program->resources.items[inst->index].kind == IR_RESOURCE_GLOBAL;
}

static void add_defined(struct selector *selector, struct select_message *message, ir_ref value)
{
    if (ir_bit_size_of(selector->shader, value) == IR_64_BIT)
        select_add_source(message, select_read_plain(selector, value, GEN_UQ));
    else if (value && inst_of(selector, value)->op != IR_UNDEF)
        select_add_parameter(selector, message, value);
    else
        select_add_source(message, immediate(GEN_UD, 0));
}

/* Gives an enum gen_atomic or gen_float_atomic. An increment or decrement needs no operand. */
static unsigned add_atomic_operands(struct selector *selector, struct select_message *message,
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
        [IR_ATOMIC_FMIN] = GEN_ATOMIC_FMIN,
        [IR_ATOMIC_FMAX] = GEN_ATOMIC_FMAX,
    };
    const struct ir_shader *shader = selector->shader;
    ir_ref operand = ir_source(shader, inst, first);
    if (inst->detail == IR_ATOMIC_ADD && ir_is_bits(shader, operand, 1))
        return GEN_ATOMIC_INCREMENT;
    if (inst->detail == IR_ATOMIC_ADD && ir_is_bits(shader, operand, ir_all_ones(inst->bit_size)))
        return GEN_ATOMIC_DECREMENT;
    for (unsigned which = first; which < inst->count; which++)
        add_defined(selector, message, ir_source(shader, inst, which));
    return operations[inst->detail];
}

bool select_may_be_written(const struct ir_program *program, uint32_t resource)
{
    struct pass_access any = {.base.space = SPACE_ALL};
    struct pass_access own = {.base = {.space = SPACE_BUFFER, .resource = resource}};
    return pass_may_change(program, &any, &own);
}

static enum mir_role choose_role(const struct selector *selector, const struct ir_inst *inst)
{
    if (ir_op_is(inst->op, IR_PURE))
        return MIR_ROLE_PLAIN;
    if (ir_op_is(inst->op, IR_EFFECT) || inst->flags & IR_VOLATILE)
        return MIR_ROLE_WRITES_MEMORY;
    /* A discard may be what keeps an address or an index from being a bad one. */
    return selector->plan->analysis.first_discard ||
                   select_may_be_written(selector->shader->program, inst->index)
               ? MIR_ROLE_READS_MEMORY
               : MIR_ROLE_PLAIN;
}

unsigned select_start_access(struct selector *selector, struct select_message *message,
                             const struct ir_inst *inst)
{
    message->native.sfid = GEN_SFID_DATA1;
    message->role = choose_role(selector, inst);
    if (ir_op_is(inst->op, IR_EFFECT))
        select_only_live_pixels(selector, &message->native);
    if (is_global(selector, inst) || inst->bit_size == IR_64_BIT)
        return 0;
    unsigned index = ir_op_is(inst->op, IR_IMAGE) ? IR_IMAGE_RESOURCE : IR_MEMORY_RESOURCE;
    return select_address_resource(selector, message, inst->index,
                                   ir_source(selector->shader, inst, index));
}

void select_describe_transfer(const struct selector *selector, struct select_message *message,
                              const struct ir_inst *inst, unsigned surface, unsigned components,
                              unsigned width)
{
    bool write = inst->op == IR_STORE_MEMORY, global = is_global(selector, inst);
    unsigned bytes = ir_bits(ir_access_size(selector->shader, inst)) / 8;
    uint32_t *descriptor = &message->native.descriptor;
    if (bytes == 4 && !(inst->flags & IR_UNALIGNED)) {
        *descriptor = global ? gen_a64_untyped_descriptor(write, width, components)
                             : gen_untyped_descriptor(write, width, components, surface);
    } else if (global) {
        *descriptor = gen_a64_byte_descriptor(write, width, bytes);
    } else {
        message->native.sfid = GEN_SFID_DATA0;
        *descriptor = gen_byte_descriptor(write, width, bytes, surface);
    }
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
    struct select_message message = {.leading = is_global(selector, inst)};
    unsigned surface = select_start_access(selector, &message, inst);
    add_defined(selector, &message, ir_source(shader, inst, IR_MEMORY_OFFSET));
    if (goes_to_sampler(shader, inst)) {
        /* The sampler takes any buffer as bytes, and gives four dwords, or its size. */
        message.native.sfid = GEN_SFID_SAMPLER;
        select_expect_used_results(selector, &message, at);
        message.native.descriptor = gen_sampler_descriptor(
            inst->op == IR_LOAD_UBO ? GEN_LD : GEN_RESINFO, surface, 0, lanes);
    } else if (inst->op == IR_STORE_MEMORY) {
        for (unsigned which = IR_MEMORY_DATA; which < inst->count; which++)
            select_add_parameter(selector, &message, ir_source(shader, inst, which));
        select_describe_transfer(selector, &message, inst, surface, (1u << (message.count - 1)) - 1,
                                 lanes);
    } else {
        unsigned used = MAX(selector->info[at].components, 1);
        select_expect_chosen_results(selector, &message, at, used);
        select_describe_transfer(selector, &message, inst, surface, used, lanes);
    }
    for (unsigned first = 0; first < selector->width; first += lanes)
        select_send_message(selector, &message, first, lanes);
}

/* Keeps the message to the channels whose quadword lies inside the buffer. */
static void check_bounds(struct selector *selector, struct select_message *message,
                         struct select_source offset, struct select_source size)
{
    struct select_predicate inside = {.flag = select_allocate_flag(selector)};
    if (message->native.predicate) {
        /* One instruction has one flag, so the pixels that may not write go through a register. */
        struct select_source limit = select_new_vector(selector, GEN_UD);
        select_emit(
            selector,
            predicated(GEN_SEL, (struct select_predicate){message->native.flag,
                                                          message->native.invert_predicate}),
            limit, size, immediate(GEN_UD, 0), no_source());
        size = limit;
    }
    select_emit(selector,
                (struct gen_inst){.op = GEN_CMP, .condition = GEN_GT, .flag = inside.flag},
                null_source(GEN_UD), size, offset, no_source());
    message->native.predicate = GEN_PREDICATE_NORMAL;
    message->native.invert_predicate = false;
    message->native.flag = inside.flag;
}

/* No message on a surface has 64-bit atomics, so the buffer's address comes from its record. */
static void add_buffer_address(struct selector *selector, struct select_message *message,
                               const struct ir_inst *inst)
{
    const struct ir_shader *shader = selector->shader;
    mir_ref record = select_read_buffer_record(selector, inst->index,
                                               ir_source(shader, inst, IR_MEMORY_RESOURCE));
    struct select_source offset =
        select_read_plain(selector, ir_source(shader, inst, IR_MEMORY_OFFSET), GEN_UD);
    select_add_source(message,
                      select_emit_op(selector, GEN_ADD, select_new_vector(selector, GEN_UQ),
                                     element(record, 0, GEN_UQ), offset));
    if (ir_defines_stray_accesses(shader->program))
        check_bounds(selector, message, offset, element(record, GEN_RECORD_SIZE_BYTE, GEN_UD));
}

static void select_buffer_atomic(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    bool wide = inst->bit_size == IR_64_BIT, global = is_global(selector, inst);
    bool floats = inst->detail == IR_ATOMIC_FMIN || inst->detail == IR_ATOMIC_FMAX;
    bool returns = selector->info[at].components & 1;
    unsigned lanes = wide || global ? 8 : selector->lanes;
    struct select_message message = {.leading = wide || global};
    unsigned surface = select_start_access(selector, &message, inst);
    /* Operands come first, since making one may take a flag. */
    message.count = 1;
    unsigned operation = add_atomic_operands(selector, &message, inst, IR_MEMORY_DATA);
    unsigned count = message.count;
    message.count = 0;
    if (wide && !global)
        add_buffer_address(selector, &message, inst);
    else
        add_defined(selector, &message, ir_source(selector->shader, inst, IR_MEMORY_OFFSET));
    message.count = count;

    select_expect_results(selector, &message, at, returns);
    message.native.descriptor =
        wide || global ? gen_a64_atomic_descriptor(floats, operation, wide, returns)
        : floats       ? gen_float_atomic_descriptor(operation, lanes, returns, surface)
                       : gen_untyped_atomic_descriptor(operation, lanes, returns, surface);
    for (unsigned first = 0; first < selector->width; first += lanes)
        select_send_message(selector, &message, first, lanes);
    if (returns && wide && !global && ir_defines_stray_accesses(selector->shader->program)) {
        struct select_source old = message.results[0];
        selector->results[at][0] = select_new_vector(selector, GEN_UQ);
        select_emit(selector,
                    predicated(GEN_SEL, (struct select_predicate){.flag = message.native.flag}),
                    selector->results[at][0], old, immediate(GEN_UD, 0), no_source());
    }
}

static void select_image_access(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    const struct ir_shader *shader = selector->shader;
    struct select_message message = {0};
    unsigned surface = select_start_access(selector, &message, inst);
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

void select_memory(struct selector *selector, ir_ref at)
{
    unsigned op = inst_of(selector, at)->op;
    if (ir_op_is(op, IR_FENCE))
        select_ordering(selector, at);
    else if (ir_op_is(op, IR_IMAGE))
        select_image_access(selector, at);
    else if (op == IR_ATOMIC)
        select_buffer_atomic(selector, at);
    else if (ir_op_is(op, IR_LOAD) && selector->info[at].same_in_thread)
        select_uniform_load(selector, at);
    else
        select_buffer_access(selector, at);
}
