/* Variables that are still indexed live in scratch memory, an element for all channels side by
 * side. Each member has a spare element at its end, which takes the stores that miss. */
#include "intel/select/selector.h"

enum {
    MAX_SCRATCH_BYTES = 2 << 20,
};

/* Spills can only lie within the reach of a block message. Arrays up to this size go before them,
 * and larger ones beyond that reach. */
enum { MOST_BEFORE_SPILLS = 32 << 10 };

void plan_scratch(struct selector *selector)
{
    const struct ir_shader *shader = selector->shader;
    if (!shader->variables.count)
        return;
    bool *accessed = NEW_ARRAY(selector->arena, bool, shader->variables.count);
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_LOAD_VARIABLE || shader->insts[at].op == IR_STORE_VARIABLE)
            accessed[shader->insts[at].index] = true;
    }
    selector->variable_starts = NEW_UNSET(selector->arena, uint32_t, shader->variables.count);
    uint64_t elements = 0;
    for (uint32_t index = 0; index < shader->variables.count; index++) {
        const struct ir_variable *variable = &shader->variables.items[index];
        selector->variable_starts[index] = elements;
        for (uint32_t member = 0; accessed[index] && member < variable->member_count; member++)
            elements += variable->lengths[member] + 1;
    }
    struct mir_shader *machine = selector->machine;
    uint64_t element_bytes = 4 * (uint64_t)selector->width;
    if (machine->spills && elements * element_bytes > MOST_BEFORE_SPILLS) {
        uint32_t skipped = MIR_SCRATCH_REACH / element_bytes;
        for (uint32_t index = 0; index < shader->variables.count; index++)
            selector->variable_starts[index] += skipped;
        elements += skipped;
    } else {
        machine->spill_start = elements * element_bytes / GEN_REGISTER_SIZE;
    }
    if (elements * element_bytes > MAX_SCRATCH_BYTES)
        refuse(selector->arena, "the arrays of the %s are over the limit of %d MB for a thread",
               stage_name(shader->stage), MAX_SCRATCH_BYTES >> 20);
    machine->layout.scratch_bytes = elements * element_bytes;
}

static mir_ref scratch_header(struct selector *selector)
{
    if (is_cached(selector, &selector->scratch_header))
        return selector->scratch_header.source.value;
    mir_ref header = new_registers(selector, 1), thread = selector->machine->thread_header;
    emit_unmasked(selector, GEN_MOV, 8, whole(header, GEN_UD), immediate(GEN_UD, 0), no_source());
    emit_op(selector, GEN_AND, element(header, 12, GEN_UD), element(thread, 12, GEN_UD),
            immediate(GEN_UD, 0xf));
    emit_op(selector, GEN_AND, element(header, 20, GEN_UD), element(thread, 20, GEN_UD),
            immediate(GEN_UD, 0xfffffc00u));
    return remember(selector, &selector->scratch_header, whole(header, GEN_UD)).value;
}

static void access_block(struct selector *selector, bool write, struct source data,
                         uint32_t element_number)
{
    for (unsigned first = 0; first < selector->width; first += selector->lanes) {
        mir_ref value = slice(selector, data, first).value;
        struct mir_inst inst = mir_scratch_block(selector->machine, write, value,
                                                 (element_number * selector->width + first) / 8);
        if (write) {
            inst.native.channel_offset = first;
        } else {
            value_of(selector, value)->def = position(selector);
            /* The read fills the channels that wait too, so it must not share with their values. */
            value_of(selector, value)->per_channel = !selector->depth;
        }
        *APPEND(selector->arena, selector->machine->insts) = inst;
    }
}

/* In dwords. */
static struct source scattered_address(struct selector *selector, struct source index,
                                       uint32_t start, uint32_t last)
{
    struct source address = new_vector(selector, GEN_UD);
    emit(selector, (struct gen_inst){.op = GEN_SEL, .condition = GEN_LT}, address,
         in_register(selector, index), immediate(GEN_UD, last), no_source());
    if (start)
        address = emit_op(selector, GEN_ADD, new_vector(selector, GEN_UD), address,
                          immediate(GEN_UD, start));
    address = emit_op(selector, GEN_SHL, new_vector(selector, GEN_UD), address,
                      immediate(GEN_UD, __builtin_ctz(selector->width)));
    struct source channel = channel_index(selector);
    return emit_op(selector, GEN_ADD, new_vector(selector, GEN_UD), address, channel);
}

void select_variable(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    const struct ir_variable *variable = &selector->shader->variables.items[inst->index];
    bool write = inst->op == IR_STORE_VARIABLE;
    uint32_t start = selector->variable_starts[inst->index];
    for (uint32_t member = 0; member < inst->detail; member++)
        start += variable->lengths[member] + 1;
    uint32_t last = variable->lengths[inst->detail] - !write;

    struct source index = read_plain(selector, inst->src[0], GEN_UD);
    struct source data =
        write ? read_plain(selector, inst->src[1], GEN_UD) : define(selector, at, GEN_UD);
    if (is_immediate(index) && (start + last) * 4 * selector->width < MIR_SCRATCH_REACH) {
        access_block(selector, write, in_vector(selector, data),
                     start + MIN(index.operand.immediate, last));
        return;
    }
    /* Block messages always take the coherent path, so these take it too. */
    struct message message = {
        .native = {.sfid = GEN_SFID_DATA0,
                   .descriptor = GEN_HEADER_PRESENT | gen_dword_descriptor(write, selector->lanes,
                                                                           GEN_SURFACE_STATELESS)},
        .role = write ? MIR_ROLE_WRITES_MEMORY : MIR_ROLE_READS_MEMORY,
        .header = scratch_header(selector),
        .results = &data,
        .result_count = !write,
    };
    add_source(&message, scattered_address(selector, index, start, last));
    if (write)
        add_source(&message, data);
    for (unsigned first = 0; first < selector->width; first += selector->lanes)
        send_message(selector, &message, first, selector->lanes);
}
