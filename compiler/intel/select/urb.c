/* Addresses in the URB, which holds vertices and patches, and the loads of inputs that are not
 * pushed. */
#include "intel/select/urb.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"
#include "intel/select/subgroups.h"

enum { HANDLE_AGE = 128 };

/* A value times a constant, for each channel. */
static struct select_source scaled(struct selector *selector, ir_ref value, uint32_t factor)
{
    struct select_cached *known = select_find_cached(selector, &selector->handles,
                                                     (uint64_t)factor << 32 | value, HANDLE_AGE);
    if (is_cached(selector, known))
        return known->source;
    if (factor == 1)
        return set_cached(selector, known,
                          select_in_vector(selector, select_read_plain(selector, value, GEN_UD)));
    struct select_source index =
        select_in_register(selector, select_read_narrow(selector, value, GEN_UD));
    return set_cached(selector, known,
                      select_emit_op(selector, GEN_MUL, select_new_vector(selector, GEN_UD), index,
                                     immediate(GEN_UW, factor)));
}

void select_urb_advance(struct selector *selector, struct select_urb_address *address, ir_ref index,
                        uint32_t slots_each)
{
    if (!index)
        return;
    const struct ir_inst *inst = inst_of(selector, index);
    if (inst->op == IR_CONST &&
        (uint64_t)inst->index * slots_each + address->slot < GEN_MAX_URB_SLOT / 2) {
        address->slot += inst->index * slots_each;
        return;
    }
    struct select_source step = scaled(selector, index, slots_each);
    address->offsets = is_present(address->offsets)
                           ? select_emit_op(selector, GEN_ADD, select_new_vector(selector, GEN_UD),
                                            select_in_register(selector, address->offsets), step)
                           : step;
}

void select_urb_message(struct selector *selector, struct select_message *message,
                        const struct select_urb_address *address, enum gen_urb_operation operation,
                        int mask)
{
    bool per_slot = is_present(address->offsets);
    *message = (struct select_message){
        .native = {.sfid = GEN_SFID_URB,
                   .descriptor =
                       gen_urb_descriptor(operation, address->slot, per_slot, mask != UNMASKED)}};
    /* Input handles are sent from where they lie. */
    if (operation == GEN_URB_READ && !value_of(selector, address->handles.value)->per_channel)
        message->header = address->handles.value;
    else
        select_add_source(message, address->handles);
    if (per_slot)
        select_add_source(message, address->offsets);
    if (mask != UNMASKED)
        select_add_source(message, immediate(GEN_UD, mask << GEN_URB_MASK_SHIFT));
}

static struct select_source patch_handle(struct selector *selector)
{
    if (!is_cached(selector, &selector->patch_handle))
        set_cached(
            selector, &selector->patch_handle,
            select_in_vector(selector, element(selector->machine->thread_header, 0, GEN_UD)));
    return selector->patch_handle.source;
}

/* The handle of each invocation's own input vertex; see `invocation_index`. */
static struct select_source own_handles(struct selector *selector, mir_ref handles)
{
    unsigned count = selector->shader->program->tessellation.output_vertices;
    if (!select_repeats_invocations(selector))
        return whole(handles, GEN_UD);
    mir_ref own = select_new_registers(selector, 1);
    bool cycles = 8 % count == 0;
    select_emit_unmasked(selector, GEN_MOV, 8, whole(own, GEN_UD),
                         cycles ? region(handles, 0, GEN_UD, 0, count, count > 1)
                                : element(handles, 4 * (count - 1), GEN_UD),
                         no_source());
    for (unsigned first = 0, size = 4; !cycles && first < count - 1; size /= 2) {
        if (first + size > count)
            continue;
        select_emit_unmasked(
            selector, GEN_MOV, size, element(own, 4 * first, GEN_UD),
            region(handles, 4 * first, GEN_UD, size > 1 ? size : 0, size, size > 1), no_source());
        first += size;
    }
    return whole(own, GEN_UD);
}

static struct select_source indexed_handles(struct selector *selector, ir_ref vertex, mir_ref all,
                                            bool by_channel)
{
    struct select_source index =
        select_in_vector(selector, select_read_plain(selector, vertex, GEN_UD));
    struct select_source words = region(index.value, 0, GEN_UW, 16, 8, 2);
    if (by_channel) {
        struct select_source channel = select_channel_index(selector);
        struct select_source dwords = select_emit_op(
            selector, GEN_SHL, select_new_vector(selector, GEN_UD), index, immediate(GEN_UD, 3));
        dwords =
            select_emit_op(selector, GEN_ADD, select_new_vector(selector, GEN_UD), dwords, channel);
        words.value = dwords.value;
    }
    select_clear_addresses(selector, selector->lanes);
    select_emit_op(selector, GEN_SHL, channel_addresses(), words, immediate(GEN_UW, 2));
    struct select_source indirect = {
        all, gen_indirect_per_channel(selector->first_handle * GEN_REGISTER_SIZE, GEN_UD)};
    return select_emit_op(selector, GEN_MOV, select_new_vector(selector, GEN_UD), indirect,
                          no_source());
}

/* The handles of an input vertex: a dword each for a patch or an instanced geometry shader, and
 * otherwise a register each, with a handle for every channel's own primitive. Their registers are
 * one value if the shader indexes them, and a value each if not. */
static struct select_source vertex_handles(struct selector *selector, ir_ref vertex)
{
    const struct ir_shader *shader = selector->shader;
    unsigned count = selector->machine->layout.push_register - selector->first_handle;
    bool by_channel = shader->stage == STAGE_GEOMETRY && shader->program->geometry.invocations <= 1;
    bool constant = ir_is_const(shader, vertex), indexes = selector->indexes_handles;
    unsigned stride = by_channel ? GEN_REGISTER_SIZE : 4;
    unsigned byte = constant *
                    MIN(shader->insts[vertex].index, count * GEN_REGISTER_SIZE / stride - 1) *
                    stride;
    unsigned skipped = indexes ? 0 : byte / GEN_REGISTER_SIZE;
    mir_ref handles = select_payload_value(selector, MIR_AREA_FIXED,
                                           selector->first_handle + skipped, indexes ? count : 1);
    byte -= skipped * GEN_REGISTER_SIZE;
    if (by_channel && !indexes)
        return whole(handles, GEN_UD);

    struct select_cached *known =
        select_find_cached(selector, &selector->handles, vertex, HANDLE_AGE);
    if (is_cached(selector, known))
        return known->source;
    struct select_source made;
    if (constant)
        made = select_emit_op(selector, GEN_MOV, select_new_vector(selector, GEN_UD),
                              by_channel ? region(handles, byte, GEN_UD, 8, 8, 1)
                                         : element(handles, byte, GEN_UD),
                              no_source());
    else if (indexes)
        made = indexed_handles(selector, vertex, handles, by_channel);
    else
        made = own_handles(selector, handles);
    return set_cached(selector, known, made);
}

void select_plan_urb_access(struct selector *selector)
{
    const struct ir_shader *shader = selector->shader;
    bool one_thread = shader->stage == STAGE_TESS_CONTROL && selector->machine->layout.threads == 1;
    selector->stored_components = NEW_ARRAY(selector->arena, uint8_t, 2 * IR_SLOT_COUNT);
    for (const struct ir_inst *inst = shader->insts; inst < shader->insts + shader->count; inst++) {
        if (inst->op != IR_LOAD_INPUT && inst->op != IR_STORE_OUTPUT)
            continue;
        ir_ref vertex = ir_source(shader, inst, IR_ENTRY_VERTEX);
        const struct ir_inst *index = &shader->insts[vertex];
        bool own = one_thread && index->op == IR_SYSTEM && index->index == IR_INVOCATION_ID;
        if (inst->op == IR_LOAD_INPUT) {
            selector->indexes_handles |= index->op != IR_CONST && !own;
            continue;
        }
        unsigned components = ((1u << (inst->count - IR_ENTRY_DATA)) - 1) << inst->index % 4;
        unsigned end = MIN(inst->index / 4 + MAX(inst->detail, 1), IR_SLOT_COUNT);
        for (unsigned slot = inst->index / 4; slot < end; slot++)
            selector->stored_components[2 * slot + !vertex] |= components;
    }
}

struct select_urb_address select_urb_locate(struct selector *selector, const struct ir_inst *inst,
                                            const struct select_entry_map *map, uint32_t slot)
{
    const struct ir_shader *shader = selector->shader;
    ir_ref vertex = ir_source(shader, inst, IR_ENTRY_VERTEX);
    struct select_urb_address address = {.slot = slot};
    if (inst->op == IR_LOAD_INPUT && shader->stage != STAGE_TESS_EVALUATION) {
        address.handles = vertex_handles(selector, vertex);
    } else {
        address.handles = patch_handle(selector);
        address.slot += vertex ? selector->plan->interface->patch.entry.slots : 0;
        select_urb_advance(selector, &address, vertex, map->entry.slots);
    }
    select_urb_advance(selector, &address, ir_source(shader, inst, IR_ENTRY_SLOT), 1);
    return address;
}

/* The source for a dword of the input if it was pushed; otherwise none. */
static struct select_source pushed_input(struct selector *selector, const struct ir_inst *inst,
                                         uint32_t dword)
{
    const struct ir_shader *shader = selector->shader;
    const struct gen_layout *layout = &selector->machine->layout;
    ir_ref vertex = ir_source(shader, inst, IR_ENTRY_VERTEX);
    if (inst->op != IR_LOAD_INPUT || ir_source(shader, inst, IR_ENTRY_SLOT) ||
        (vertex && !ir_is_const(shader, vertex)))
        return no_source();
    uint64_t number = shader->insts[vertex].index, pushed = 4 * layout->pushed_slots;
    if (shader->stage == STAGE_GEOMETRY)
        return dword < pushed && number * pushed < selector->input_registers
                   ? select_read_input(selector, number * pushed + dword)
                   : no_source();
    uint64_t place =
        dword + (vertex ? 4 * (layout->patch.slots + number * layout->inputs.slots) : 0);
    if (place >= pushed)
        return no_source();
    return element(select_payload_value(selector, MIR_AREA_INPUT, place / 8, 1), 4 * (place % 8),
                   GEN_UD);
}

void select_urb_load(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    const struct select_entry_map *map = select_urb_entry(selector, inst);
    struct select_source *results = NEW_ARRAY(selector->arena, struct select_source, 4);
    uint32_t low = UINT32_MAX, high = 0;
    for (unsigned which = 0; which < inst->width; which++) {
        uint32_t dword = map->positions[inst->index + which];
        /* A tessellation level that the domain does not have. */
        results[which] =
            dword == NO_POSITION ? immediate(GEN_UD, 0) : pushed_input(selector, inst, dword);
        if (!is_present(results[which]) && selector->info[at].components >> which & 1) {
            low = MIN(low, dword / 4 * 4);
            high = MAX(high, dword);
        }
    }
    selector->results[at] = results;
    if (low == UINT32_MAX)
        return;
    struct select_message message;
    struct select_urb_address address = select_urb_locate(selector, inst, map, low / 4);
    struct select_source dwords[GEN_MAX_URB_DATA];
    select_urb_message(selector, &message, &address, GEN_URB_READ, UNMASKED);
    message.role = inst->op == IR_LOAD_OUTPUT ? MIR_ROLE_READS_MEMORY : MIR_ROLE_PLAIN;
    message.results = dwords;
    while (low + message.result_count <= high)
        dwords[message.result_count++] = select_new_vector(selector, GEN_UD);
    select_send_message(selector, &message, 0, 8);
    for (unsigned which = 0; which < inst->width; which++) {
        if (!is_present(results[which]) && selector->info[at].components >> which & 1)
            results[which] = dwords[map->positions[inst->index + which] - low];
    }
}

const struct select_entry_map *select_urb_entry(const struct selector *selector,
                                                const struct ir_inst *inst)
{
    const struct select_interface *interface = selector->plan->interface;
    return !ir_source(selector->shader, inst, IR_ENTRY_VERTEX) ? &interface->patch
           : inst->op == IR_LOAD_INPUT                         ? &interface->inputs
                                                               : &interface->outputs;
}
