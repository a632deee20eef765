/* Vertices and patches in the URB: the outputs of the stages before the rasteriser, and the inputs
 * that are not pushed. All of these messages are SIMD8. */
#include "intel/select/selector.h"

enum { MAX_SLOT = 2047, HANDLE_AGE = 128, UNMASKED = -1 };

/* A place in an entry: `slot` plus, if present, each channel's own `offsets`. */
struct address {
    struct source handles, offsets;
    uint32_t slot;
};

/* A value times a constant, for each channel. */
static struct source scaled(struct selector *selector, ir_ref value, uint32_t factor)
{
    struct cached *known =
        find_keyed(selector, &selector->handles, (uint64_t)factor << 32 | value, HANDLE_AGE);
    if (is_cached(selector, known))
        return known->source;
    if (factor == 1)
        return remember(selector, known, in_vector(selector, read_plain(selector, value, GEN_UD)));
    struct source index = in_register(selector, read_narrow(selector, value, GEN_UD));
    return remember(
        selector, known,
        emit_op(selector, GEN_MUL, new_vector(selector, GEN_UD), index, immediate(GEN_UW, factor)));
}

static void advance(struct selector *selector, struct address *address, ir_ref index,
                    uint32_t slots_each)
{
    if (!index)
        return;
    const struct ir_inst *inst = inst_of(selector, index);
    if (inst->op == IR_CONST && (uint64_t)inst->index * slots_each + address->slot < MAX_SLOT / 2) {
        address->slot += inst->index * slots_each;
        return;
    }
    struct source step = scaled(selector, index, slots_each);
    address->offsets = is_present(address->offsets)
                           ? emit_op(selector, GEN_ADD, new_vector(selector, GEN_UD),
                                     in_register(selector, address->offsets), step)
                           : step;
}

static void start_message(struct selector *selector, struct message *message,
                          const struct address *address, enum gen_urb_operation operation, int mask)
{
    bool per_slot = is_present(address->offsets);
    *message =
        (struct message){.native = {.sfid = GEN_SFID_URB,
                                    .descriptor = gen_urb_descriptor(operation, address->slot,
                                                                     per_slot, mask != UNMASKED)}};
    /* Input handles are sent from where they lie. */
    if (operation == GEN_URB_READ && !value_of(selector, address->handles.value)->per_channel)
        message->header = address->handles.value;
    else
        add_source(message, address->handles);
    if (per_slot)
        add_source(message, address->offsets);
    if (mask != UNMASKED)
        add_source(message, immediate(GEN_UD, mask << GEN_URB_MASK_SHIFT));
}

static struct source output_handles(struct selector *selector)
{
    unsigned number = selector->shader->stage == STAGE_TESS_EVALUATION ? 4 : 1;
    return whole(per_channel_payload(selector, number, 0), GEN_UD);
}

/* A write of up to two slots; the values that end up unwritten do not matter. */
struct vertex_write {
    uint32_t slot, length, passed_through;
};

static void send_vertex_write(struct selector *selector, struct address address,
                              const ir_ref *values, struct vertex_write write, bool ends_thread)
{
    struct message message;
    address.slot += write.slot;
    start_message(selector, &message, &address, GEN_URB_WRITE, UNMASKED);
    message.leading = message.count;
    for (uint32_t dword = 4 * write.slot; dword < 4 * write.slot + write.length; dword++) {
        /* The fixed-function units read all of the header. */
        if (dword < 4 && !values[dword])
            add_source(&message, immediate(GEN_UD, 0));
        else
            add_parameter(selector, &message, values[dword]);
    }
    message.native.end_of_thread = ends_thread;
    send_message(selector, &message, 0, 8);
}

/* Writes the outputs so far. Any write may end the thread, but that one must be sent from the top
 * of the register file, so it is the one with the fewest inputs to move there. */
static void write_vertex(struct selector *selector, struct address address, bool ends_thread)
{
    const struct entry_map *map = &selector->plan->interface->outputs;
    uint32_t slots = map->entry.slots, count = 0, last = 0;
    ir_ref *values = NEW_ARRAY(selector->arena, ir_ref, 4 * slots + GEN_MAX_URB_DATA);
    for (uint32_t at = 0; at < selector->outputs.count; at++) {
        const struct ir_inst *output = inst_of(selector, selector->outputs.items[at]);
        if (inst_of(selector, output->src[0])->op != IR_UNDEF)
            values[map->positions[output->index]] = output->src[0];
    }
    selector->outputs.count = 0;

    struct vertex_write *writes = NEW_UNSET(selector->arena, struct vertex_write, slots);
    for (uint32_t slot = 0; slot < slots; slot++) {
        const ir_ref *first = &values[4 * (size_t)slot];
        if (!first[0] && !first[1] && !first[2] && !first[3])
            continue;
        struct vertex_write write = {.slot = slot, .length = slot ? 0 : 4};
        for (unsigned dword = 0; dword < GEN_MAX_URB_DATA; dword++) {
            write.length = first[dword] ? MAX(write.length, dword + 1) : write.length;
            write.passed_through += inst_of(selector, first[dword])->op == IR_INPUT;
        }
        if (!count || write.passed_through <= writes[last].passed_through)
            last = count;
        writes[count++] = write;
        slot++;
    }
    if (!count && ends_thread)
        writes[count++] = (struct vertex_write){.slot = IR_SLOT_POSITION, .length = 1};
    /* The last write needs a copy of the handles anyway. Taking turns with it halves the waits
     * for an earlier write to finish reading them. */
    struct address turns[2] = {address, address};
    if (ends_thread && count > 1 && !is_present(address.offsets))
        turns[0].handles = emit_op(selector, GEN_MOV, new_vector(selector, GEN_F),
                                   typed(address.handles, GEN_F), no_source());
    for (uint32_t at = 0, left = count; at < count; at++) {
        if (at != last)
            send_vertex_write(selector, turns[--left % 2], values, writes[at], false);
    }
    if (count)
        send_vertex_write(selector, turns[0], values, writes[last], ends_thread);
}

void end_vertex(struct selector *selector)
{
    write_vertex(selector, (struct address){.handles = output_handles(selector)}, true);
}

/* A geometry shader's entry: the count unless it is constant, the control data, the vertices. */
static const struct ir_inst *plan_geometry_entry(struct selector *selector, ir_ref *last_emit)
{
    const struct ir_shader *shader = selector->shader;
    struct gen_layout *layout = &selector->machine->layout;
    ir_ref at = shader->count - 1;
    while (shader->insts[at].op != IR_END_VERTICES)
        at--;
    const struct ir_inst *end = &shader->insts[at];
    do
        at--;
    while (at && !ir_op_is(shader->insts[at].op, IR_EFFECT | IR_MARKER));
    ir_ref count = ir_source(shader, end, 0);
    /* Something has to end the thread. If nothing else can, that is the write of the count. */
    bool constant =
        ir_is_const(shader, count) && (end->count > 1 || shader->insts[at].op == IR_EMIT_VERTEX);
    *last_emit = constant && end->count == 1 ? at : IR_NONE;
    layout->geometry.static_count = constant ? (int32_t)shader->insts[count].index : -1;
    layout->geometry.control_slots = (end->count - 1 + 7) / 8 * 2;
    uint64_t slots =
        (constant ? 0 : 2) + layout->geometry.control_slots +
        (uint64_t)shader->program->geometry.max_vertices * layout->geometry.vertex_slots;
    if (slots > MAX_SLOT + 1)
        refuse(selector->arena,
               "the vertices of the GS are over the limit of 32 KB for a URB entry");
    return end;
}

static struct address control_data_address(struct selector *selector)
{
    return (struct address){.handles = output_handles(selector),
                            .slot = selector->machine->layout.geometry.static_count < 0 ? 2 : 0};
}

void select_emit_vertex(struct selector *selector, ir_ref at)
{
    const struct gen_layout *layout = &selector->machine->layout;
    ir_ref last_emit;
    plan_geometry_entry(selector, &last_emit);
    struct address address = control_data_address(selector);
    address.slot += layout->geometry.control_slots;
    advance(selector, &address, inst_of(selector, at)->src[0], layout->geometry.vertex_slots);
    write_vertex(selector, address, at == last_emit);
}

void select_end_vertices(struct selector *selector)
{
    ir_ref last_emit;
    const struct ir_inst *end = plan_geometry_entry(selector, &last_emit);
    const ir_ref *sources = ir_sources(selector->shader, end);
    bool writes_count = selector->machine->layout.geometry.static_count < 0;
    struct address address = control_data_address(selector);
    struct message message;
    for (unsigned word = 1; word < end->count; address.slot += GEN_MAX_URB_DATA / 4) {
        start_message(selector, &message, &address, GEN_URB_WRITE, UNMASKED);
        for (; word < end->count && message.count <= GEN_MAX_URB_DATA; word++)
            add_parameter(selector, &message, sources[word]);
        message.native.end_of_thread = word == end->count && !writes_count;
        send_message(selector, &message, 0, 8);
    }
    if (writes_count) {
        address.slot = 0;
        start_message(selector, &message, &address, GEN_URB_WRITE, UNMASKED);
        add_parameter(selector, &message, sources[0]);
        message.native.end_of_thread = true;
        send_message(selector, &message, 0, 8);
    }
}

static struct source patch_handle(struct selector *selector)
{
    if (!is_cached(selector, &selector->patch_handle))
        remember(selector, &selector->patch_handle,
                 in_vector(selector, element(selector->machine->thread_header, 0, GEN_UD)));
    return selector->patch_handle.source;
}

/* The handle of each invocation's own input vertex; see `invocation_index`. */
static struct source own_handles(struct selector *selector, mir_ref handles)
{
    unsigned count = selector->shader->program->tessellation.output_vertices;
    if (!repeats_invocations(selector))
        return whole(handles, GEN_UD);
    mir_ref own = new_registers(selector, 1);
    bool cycles = 8 % count == 0;
    emit_unmasked(selector, GEN_MOV, 8, whole(own, GEN_UD),
                  cycles ? region(handles, 0, GEN_UD, 0, count, count > 1)
                         : element(handles, 4 * (count - 1), GEN_UD),
                  no_source());
    for (unsigned first = 0, size = 4; !cycles && first < count - 1; size /= 2) {
        if (first + size > count)
            continue;
        emit_unmasked(selector, GEN_MOV, size, element(own, 4 * first, GEN_UD),
                      region(handles, 4 * first, GEN_UD, size > 1 ? size : 0, size, size > 1),
                      no_source());
        first += size;
    }
    return whole(own, GEN_UD);
}

static struct source indexed_handles(struct selector *selector, ir_ref vertex, mir_ref all,
                                     bool by_channel)
{
    struct source index = in_vector(selector, read_plain(selector, vertex, GEN_UD));
    struct source words = region(index.value, 0, GEN_UW, 16, 8, 2);
    struct source addresses = {.operand = gen_region(gen_address(0, GEN_UW), 8, 8, 1)};
    if (by_channel) {
        struct source channel = channel_index(selector);
        struct source dwords =
            emit_op(selector, GEN_SHL, new_vector(selector, GEN_UD), index, immediate(GEN_UD, 3));
        dwords = emit_op(selector, GEN_ADD, new_vector(selector, GEN_UD), dwords, channel);
        words.value = dwords.value;
    }
    emit_op(selector, GEN_SHL, addresses, words, immediate(GEN_UW, 2));
    struct source indirect = {
        all, gen_indirect_per_channel(selector->first_handle * GEN_REGISTER_SIZE, GEN_UD)};
    return emit_op(selector, GEN_MOV, new_vector(selector, GEN_UD), indirect, no_source());
}

/* The handles of an input vertex: a dword each for a patch or an instanced geometry shader, and
 * otherwise a register each, with a handle for every channel's own primitive. Their registers are
 * one value if the shader indexes them, and a value each if not. */
static struct source vertex_handles(struct selector *selector, ir_ref vertex)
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
    mir_ref handles = payload_value(selector, MIR_AREA_FIXED, selector->first_handle + skipped,
                                    indexes ? count : 1);
    byte -= skipped * GEN_REGISTER_SIZE;
    if (by_channel && !indexes)
        return whole(handles, GEN_UD);

    struct cached *known = find_keyed(selector, &selector->handles, vertex, HANDLE_AGE);
    if (is_cached(selector, known))
        return known->source;
    struct source made;
    if (constant)
        made = emit_op(selector, GEN_MOV, new_vector(selector, GEN_UD),
                       by_channel ? region(handles, byte, GEN_UD, 8, 8, 1)
                                  : element(handles, byte, GEN_UD),
                       no_source());
    else if (indexes)
        made = indexed_handles(selector, vertex, handles, by_channel);
    else
        made = own_handles(selector, handles);
    return remember(selector, known, made);
}

void plan_entry_access(struct selector *selector)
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

static struct address locate(struct selector *selector, const struct ir_inst *inst,
                             const struct entry_map *map, uint32_t slot)
{
    const struct ir_shader *shader = selector->shader;
    ir_ref vertex = ir_source(shader, inst, IR_ENTRY_VERTEX);
    struct address address = {.slot = slot};
    if (inst->op == IR_LOAD_INPUT && shader->stage != STAGE_TESS_EVALUATION) {
        address.handles = vertex_handles(selector, vertex);
    } else {
        address.handles = patch_handle(selector);
        address.slot += vertex ? selector->plan->interface->patch.entry.slots : 0;
        advance(selector, &address, vertex, map->entry.slots);
    }
    advance(selector, &address, ir_source(shader, inst, IR_ENTRY_SLOT), 1);
    return address;
}

/* The source for a dword of the input if it was pushed; otherwise none. */
static struct source pushed_input(struct selector *selector, const struct ir_inst *inst,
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
                   ? read_input(selector, number * pushed + dword)
                   : no_source();
    uint64_t place =
        dword + (vertex ? 4 * (layout->patch.slots + number * layout->inputs.slots) : 0);
    if (place >= pushed)
        return no_source();
    return element(payload_value(selector, MIR_AREA_INPUT, place / 8, 1), 4 * (place % 8), GEN_UD);
}

static void select_load(struct selector *selector, ir_ref at, const struct entry_map *map)
{
    const struct ir_inst *inst = inst_of(selector, at);
    struct source *results = NEW_ARRAY(selector->arena, struct source, 4);
    uint32_t low = UINT32_MAX, high = 0;
    for (unsigned which = 0; which < inst->width; which++) {
        uint32_t dword = map->positions[inst->index + which];
        /* A tessellation level that the domain does not have. */
        results[which] =
            dword == NO_POSITION ? immediate(GEN_UD, 0) : pushed_input(selector, inst, dword);
        if (!is_present(results[which]) && selector->facts[at].components >> which & 1) {
            low = MIN(low, dword / 4 * 4);
            high = MAX(high, dword);
        }
    }
    selector->results[at] = results;
    if (low == UINT32_MAX)
        return;
    struct message message;
    struct address address = locate(selector, inst, map, low / 4);
    struct source dwords[GEN_MAX_URB_DATA];
    start_message(selector, &message, &address, GEN_URB_READ, UNMASKED);
    message.role = inst->op == IR_LOAD_OUTPUT ? MIR_ROLE_READS_MEMORY : MIR_ROLE_PLAIN;
    message.results = dwords;
    while (low + message.result_count <= high)
        dwords[message.result_count++] = new_vector(selector, GEN_UD);
    send_message(selector, &message, 0, 8);
    for (unsigned which = 0; which < inst->width; which++) {
        if (!is_present(results[which]) && selector->facts[at].components >> which & 1)
            results[which] = dwords[map->positions[inst->index + which] - low];
    }
}

static const struct entry_map *map_of(const struct selector *selector, const struct ir_inst *inst)
{
    const struct interface *interface = selector->plan->interface;
    return !ir_source(selector->shader, inst, IR_ENTRY_VERTEX) ? &interface->patch
           : inst->op == IR_LOAD_INPUT                         ? &interface->inputs
                                                               : &interface->outputs;
}

/* Stores to one or two neighbouring slots, which one message can carry. */
struct patch_write {
    const struct ir_inst *last;
    uint32_t slot;
    ir_ref values[GEN_MAX_URB_DATA];
    unsigned written; /* A bit for each of `values`. */
    unsigned kept;    /* Those that another store may write, or that are reserved. */
};

/* Fails, leaving `write` spoilt, if the store lies elsewhere. */
static bool add_store(const struct selector *selector, struct patch_write *write,
                      const struct ir_inst *inst)
{
    const struct ir_shader *shader = selector->shader;
    for (unsigned which = 0; write->last && which < IR_ENTRY_DATA; which++) {
        if (ir_source(shader, inst, which) != ir_source(shader, write->last, which))
            return false;
    }
    write->last = inst;
    bool of_patch = !ir_source(shader, inst, IR_ENTRY_VERTEX);
    unsigned kept =
        (of_patch && inst->index / 4 < IR_PATCH_GENERIC) || ir_source(shader, inst, IR_ENTRY_SLOT)
            ? 0xf
            : selector->stored_components[2 * (inst->index / 4) + of_patch];
    for (unsigned which = 0; IR_ENTRY_DATA + which < inst->count; which++) {
        ir_ref value = ir_source(shader, inst, IR_ENTRY_DATA + which);
        uint32_t dword = map_of(selector, inst)->positions[inst->index + which], slot = dword / 4;
        if (!value || dword == NO_POSITION)
            continue;
        if (!write->written) {
            write->slot = slot;
        } else if (slot + 1 == write->slot && write->written <= 0xf) {
            memcpy(write->values + 4, write->values, 4 * sizeof *write->values);
            memset(write->values, 0, 4 * sizeof *write->values);
            write->slot = slot;
            write->written <<= 4;
            write->kept <<= 4;
        }
        if (slot - write->slot > 1)
            return false;
        write->values[dword - 4 * write->slot] = value;
        write->written |= 1u << (dword - 4 * write->slot);
        write->kept |= kept << 4 * (slot - write->slot);
    }
    return true;
}

static struct patch_write waiting_stores(const struct selector *selector)
{
    struct patch_write write = {0};
    for (uint32_t at = 0; at < selector->outputs.count; at++)
        add_store(selector, &write, inst_of(selector, selector->outputs.items[at]));
    return write;
}

static void send_stores(struct selector *selector, const struct patch_write *write,
                        bool ends_thread)
{
    struct message message;
    struct address address =
        locate(selector, write->last, map_of(selector, write->last), write->slot);
    /* Without a mask, all of each slot is overwritten. */
    start_message(selector, &message, &address, GEN_URB_WRITE,
                  write->kept & ~write->written ? (int)write->written : UNMASKED);
    message.role = MIR_ROLE_WRITES_MEMORY;
    message.leading = message.count;
    for (unsigned dword = 0; write->written >> dword; dword++)
        add_parameter(selector, &message, write->values[dword]);
    message.native.end_of_thread = ends_thread;
    send_message(selector, &message, 0, 8);
}

/* A store waits if the next thing to happen is one that it can share a message with, or the end. */
static void select_store(struct selector *selector, ir_ref at)
{
    *APPEND(selector->arena, selector->outputs) = at;
    struct patch_write write = waiting_stores(selector), longer = write;
    const struct ir_inst *next = inst_of(selector, at) + 1;
    while (!ir_op_is(next->op, IR_EFFECT | IR_MARKER) && next->op != IR_LOAD_OUTPUT)
        next++;
    if (next->op == IR_END
            ? !masks_surplus_channels(selector)
            : next->op == IR_STORE_OUTPUT && selector->outputs.count < 2 * GEN_MAX_URB_DATA &&
                  add_store(selector, &longer, next))
        return;
    selector->outputs.count = 0;
    if (write.written)
        send_stores(selector, &write, false);
}

void select_entry_access(struct selector *selector, ir_ref at)
{
    if (inst_of(selector, at)->op == IR_STORE_OUTPUT)
        select_store(selector, at);
    else
        select_load(selector, at, map_of(selector, inst_of(selector, at)));
}

/* If no store is left to end the thread, a write of 0 to the patch's first dword does, as in Mesa.
 * That dword is reserved. */
void end_control(struct selector *selector)
{
    struct patch_write write = waiting_stores(selector);
    if (write.written) {
        send_stores(selector, &write, true);
        return;
    }
    struct message message;
    struct address address = {.handles = element(selector->machine->thread_header, 0, GEN_UD)};
    start_message(selector, &message, &address, GEN_URB_WRITE, 1);
    add_source(&message, immediate(GEN_UD, 0));
    message.native.end_of_thread = true;
    send_message(selector, &message, 0, 8);
}
