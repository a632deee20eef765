/* Vertices and patches in the URB: the outputs of the stages before the rasteriser, and the inputs
 * that are not pushed. All of these messages are SIMD8. */
#include "gen/select/selector.h"

enum { MAX_SLOT = 2047, HANDLE_AGE = 128 };

/* A place in an entry: `slot` plus, if present, each channel's own `offsets`. */
struct address {
    struct source handles, offsets;
    uint32_t slot;
};

static struct source scaled(struct selector *selector, ir_ref value, uint32_t factor)
{
    struct source index = read_plain(selector, value, GEN_UD);
    if (factor == 1)
        return index;
    struct cached *known =
        find_keyed(selector, &selector->handles, (uint64_t)factor << 32 | value, HANDLE_AGE);
    if (!is_cached(selector, known))
        remember(selector, known,
                 emit_op(selector, GEN_MUL, new_vector(selector, GEN_UD),
                         in_register(selector, index), immediate(GEN_UW, factor)));
    return known->source;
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

static void start_message(struct message *message, const struct address *address,
                          enum gen_urb_operation operation, unsigned mask)
{
    bool per_slot = is_present(address->offsets);
    *message = (struct message){
        .native = {.sfid = GEN_SFID_URB,
                   .descriptor = gen_urb_descriptor(operation, address->slot, per_slot, mask)}};
    add_source(message, address->handles);
    if (per_slot)
        add_source(message, address->offsets);
    if (mask)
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
    start_message(&message, &address, GEN_URB_WRITE, 0);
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
    for (uint32_t at = 0; at < count; at++) {
        if (at != last)
            send_vertex_write(selector, address, values, writes[at], false);
    }
    if (count)
        send_vertex_write(selector, address, values, writes[last], ends_thread);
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
        start_message(&message, &address, GEN_URB_WRITE, 0);
        for (; word < end->count && message.count <= GEN_MAX_URB_DATA; word++)
            add_parameter(selector, &message, sources[word]);
        message.native.end_of_thread = word == end->count && !writes_count;
        send_message(selector, &message, 0, 8);
    }
    if (writes_count) {
        address.slot = 0;
        start_message(&message, &address, GEN_URB_WRITE, 0);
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

/* The handles of an input vertex: a dword each for a patch or an instanced geometry shader, and
 * otherwise a register each, with a handle for every channel's own primitive. */
static struct source vertex_handles(struct selector *selector, ir_ref vertex)
{
    const struct ir_program *program = selector->shader->program;
    const struct ir_inst *inst = inst_of(selector, vertex);
    unsigned count = selector->machine->layout.push_register - selector->first_handle;
    bool by_channel =
        selector->shader->stage == STAGE_GEOMETRY && program->geometry.invocations <= 1;
    unsigned stride = by_channel ? GEN_REGISTER_SIZE : 4;
    value_id all = payload_value(selector, AREA_FIXED, selector->first_handle, count);
    if (inst->op == IR_SYSTEM && inst->index == IR_INVOCATION_ID &&
        selector->machine->layout.threads == 1)
        return whole(all, GEN_UD);

    struct cached *known = find_keyed(selector, &selector->handles, vertex, HANDLE_AGE);
    if (is_cached(selector, known))
        return known->source;
    struct source handles = remember(selector, known, new_vector(selector, GEN_UD));
    if (inst->op == IR_CONST) {
        unsigned byte = MIN(inst->index, count * GEN_REGISTER_SIZE / stride - 1) * stride;
        return emit_op(selector, GEN_MOV, handles,
                       by_channel ? region(all, byte, GEN_UD, 8, 8, 1) : element(all, byte, GEN_UD),
                       no_source());
    }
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
    return emit_op(selector, GEN_MOV, handles, indirect, no_source());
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
    return element(payload_value(selector, AREA_INPUT, place / 8, 1), 4 * (place % 8), GEN_UD);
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
    start_message(&message, &address, GEN_URB_READ, 0);
    message.role = inst->op == IR_LOAD_OUTPUT ? ROLE_READS_MEMORY : ROLE_PLAIN;
    message.results = dwords;
    while (low + message.result_count <= high)
        dwords[message.result_count++] = new_vector(selector, GEN_UD);
    send_message(selector, &message, 0, 8);
    for (unsigned which = 0; which < inst->width; which++) {
        if (!is_present(results[which]) && selector->facts[at].components >> which & 1)
            results[which] = dwords[map->positions[inst->index + which] - low];
    }
}

static void select_store(struct selector *selector, const struct ir_inst *inst,
                         const struct entry_map *map)
{
    ir_ref values[4] = {0};
    unsigned mask = 0, slot = 0;
    for (unsigned which = 0; IR_ENTRY_DATA + which < inst->count; which++) {
        ir_ref value = ir_source(selector->shader, inst, IR_ENTRY_DATA + which);
        uint32_t dword = map->positions[inst->index + which];
        if (value && dword != NO_POSITION) {
            values[dword % 4] = value;
            mask |= 1u << dword % 4;
            slot = dword / 4;
        }
    }
    if (!mask)
        return;
    struct message message;
    struct address address = locate(selector, inst, map, slot);
    /* Without a mask, the rest of the slot may be overwritten. */
    start_message(&message, &address, GEN_URB_WRITE, mask == 0xf ? 0 : mask);
    message.role = ROLE_WRITES_MEMORY;
    message.leading = message.count;
    for (unsigned component = 0; mask >> component; component++)
        add_parameter(selector, &message, values[component]);
    send_message(selector, &message, 0, 8);
}

void select_entry_access(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    const struct interface *interface = selector->plan->interface;
    const struct entry_map *map = !ir_source(selector->shader, inst, IR_ENTRY_VERTEX)
                                      ? &interface->patch
                                  : inst->op == IR_LOAD_INPUT ? &interface->inputs
                                                              : &interface->outputs;
    if (inst->op == IR_STORE_OUTPUT)
        select_store(selector, inst, map);
    else
        select_load(selector, at, map);
}

/* The first dword of a patch is no tessellation level, so a zero there is a harmless last write. */
void end_control(struct selector *selector)
{
    struct message message;
    struct address address = {.handles = element(selector->machine->thread_header, 0, GEN_UD)};
    start_message(&message, &address, GEN_URB_WRITE, 1);
    add_source(&message, immediate(GEN_UD, 0));
    message.native.end_of_thread = true;
    send_message(selector, &message, 0, 8);
}
