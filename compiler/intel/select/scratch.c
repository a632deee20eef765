/* Variables that are still indexed live in scratch memory, an element for all channels side by
 * side. Each member has a spare element at its end, for stores with an index out of range. */
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"

/* Spills can only lie within the reach of a block message. Arrays up to this size go before them,
 * and larger ones beyond that reach. */
enum { MOST_BEFORE_SPILLS = 32 << 10 };

/* r0 has the base and size of scratch memory where a header needs them. Its dword 2, which is
 * added to the addresses, is clear only in two stages. */
static mir_ref scratch_header(struct selector *selector)
{
    enum stage stage = selector->shader->stage;
    if (stage == STAGE_VERTEX || stage == STAGE_FRAGMENT)
        return selector->machine->thread_header;
    if (is_cached(selector, &selector->scratch_header))
        return selector->scratch_header.source.value;
    mir_ref header = select_copy_thread_header(selector);
    select_emit_op(selector, GEN_MOV, element(header, 8, GEN_UD), immediate(GEN_UD, 0),
                   no_source());
    return set_cached(selector, &selector->scratch_header, whole(header, GEN_UD)).value;
}

/* The offset of each channel's dword within an element, as words. */
static struct select_source lane_offsets(struct selector *selector)
{
    if (is_cached(selector, &selector->scratch_lanes))
        return selector->scratch_lanes.source;
    struct select_source lanes = select_channel_index(selector);
    struct select_source offsets =
        whole(select_new_registers(selector, value_of(selector, lanes.value)->size), GEN_UW);
    return set_cached(selector, &selector->scratch_lanes,
                      select_emit_unmasked(selector, GEN_SHL, selector->width, offsets, lanes,
                                           immediate(GEN_UW, 2)));
}

void select_plan_scratch(struct selector *selector)
{
    const struct ir_shader *shader = selector->shader;
    if (!shader->variables.count)
        return;
    bool *accessed = NEW_ARRAY(selector->arena, bool, shader->variables.count);
    unsigned depth = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        depth += (inst->op == IR_LOOP) - (inst->op == IR_END_LOOP);
        if (!ir_op_is(inst->op, IR_VARIABLE))
            continue;
        accessed[inst->index] = true;
        /* What a loop needs is made once, here. */
        if (depth && !ir_is_const(shader, inst->src[0])) {
            scratch_header(selector);
            lane_offsets(selector);
        }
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
    if (elements * element_bytes > selector->device->max_scratch_bytes)
        refuse(selector->arena, "the arrays of the %s are over the limit of %g MB for a thread",
               stage_name(shader->stage), selector->device->max_scratch_bytes / 0x1p20);
    machine->layout.scratch_bytes = elements * element_bytes;
}

static void access_block(struct selector *selector, bool write, struct select_source data,
                         uint32_t element_number)
{
    for (unsigned first = 0; first < selector->width; first += selector->lanes) {
        mir_ref value = select_slice(selector, data, first).value;
        struct mir_inst inst = mir_scratch_block(selector->machine, write, value,
                                                 (element_number * selector->width + first) / 8);
        inst.native.origin = selector->location;
        if (write) {
            inst.native.channel_offset = first;
        } else {
            value_of(selector, value)->def = position(selector);
            /* The read ignores the execution mask. Inside control flow it would overwrite the
             * values of disabled channels, so it may not share registers with them. */
            value_of(selector, value)->per_channel = !selector->depth;
        }
        *APPEND(selector->arena, selector->machine->insts) = inst;
    }
}

static struct select_source scattered_address(struct selector *selector, struct select_source index,
                                              uint32_t start, uint32_t last)
{
    struct select_source address = select_new_vector(selector, GEN_UD);
    select_emit(selector, (struct gen_inst){.op = GEN_SEL, .condition = GEN_LT}, address,
                select_in_register(selector, index), immediate(GEN_UD, last), no_source());
    if (start)
        address = select_emit_op(selector, GEN_ADD, select_new_vector(selector, GEN_UD), address,
                                 immediate(GEN_UD, start));
    address = select_emit_op(selector, GEN_SHL, select_new_vector(selector, GEN_UD), address,
                             immediate(GEN_UD, __builtin_ctz(4 * selector->width)));
    struct select_source channel = lane_offsets(selector);
    return select_emit_op(selector, GEN_ADD, select_new_vector(selector, GEN_UD), address, channel);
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

    struct select_source index = select_read_plain(selector, inst->src[0], GEN_UD);
    struct select_source data = write ? select_read_plain(selector, inst->src[1], GEN_UD)
                                      : select_define(selector, at, GEN_UD);
    if (is_immediate(index) && (start + last) * 4 * selector->width < MIR_SCRATCH_REACH) {
        access_block(selector, write, select_in_vector(selector, data),
                     start + MIN(index.operand.immediate, last));
        return;
    }
    /* Block messages always take the coherent path, so these take it too. */
    struct select_message message = {
        .native = {.sfid = GEN_SFID_DATA0,
                   .descriptor = GEN_HEADER_PRESENT | gen_byte_descriptor(write, selector->lanes, 4,
                                                                          GEN_SURFACE_STATELESS)},
        .role = write ? MIR_ROLE_WRITES_MEMORY : MIR_ROLE_READS_MEMORY,
        .header = scratch_header(selector),
        .results = &data,
        .result_count = !write,
    };
    select_add_source(&message, scattered_address(selector, index, start, last));
    if (write)
        select_add_source(&message, data);
    for (unsigned first = 0; first < selector->width; first += selector->lanes)
        select_send_message(selector, &message, first, selector->lanes);
}
