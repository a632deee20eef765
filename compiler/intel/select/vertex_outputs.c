/* URB writes of whole vertices: the outputs of vertex, tessellation evaluation and geometry
 * shaders. */
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"
#include "intel/select/urb.h"

static struct select_source output_handles(struct selector *selector)
{
    unsigned number = selector->shader->stage == STAGE_TESS_EVALUATION ? 4 : 1;
    return whole(select_per_channel_payload(selector, number, 0), GEN_UD);
}

/* A write of up to two slots. `passed_through` counts its values that are inputs, unchanged. */
struct vertex_write {
    uint32_t slot, length, passed_through;
};

static void send_vertex_write(struct selector *selector, struct select_urb_address address,
                              const ir_ref *outputs, struct vertex_write write, bool ends_thread)
{
    struct select_message message;
    /* It counts where a geometry shader emits the vertex, and otherwise at its last output. */
    selector->location = location_of(selector, selector->current);
    for (uint32_t dword = write.length; !selector->location && dword--;)
        selector->location = location_of(selector, outputs[4 * write.slot + dword]);
    address.slot += write.slot;
    select_urb_message(selector, &message, &address, GEN_URB_WRITE, UNMASKED);
    message.leading = message.count;
    for (uint32_t dword = 4 * write.slot; dword < 4 * write.slot + write.length; dword++) {
        /* The fixed-function units read all of the header. */
        if (dword < 4 && !outputs[dword])
            select_add_source(&message, immediate(GEN_UD, 0));
        else
            select_add_output(selector, &message, outputs[dword]);
    }
    message.native.end_of_thread = ends_thread;
    select_send_message(selector, &message, 0, 8);
}

/* Writes the outputs so far. Any write may end the thread, but that one must be sent from the top
 * of the register file, so it is the one with the fewest inputs to move there. */
static void write_vertex(struct selector *selector, struct select_urb_address address,
                         bool ends_thread)
{
    const struct select_entry_map *map = &selector->plan->interface->outputs;
    uint32_t slots = map->entry.slots, count = 0, last = 0;
    ir_ref *outputs = NEW_ARRAY(selector->arena, ir_ref, 4 * slots + GEN_MAX_URB_DATA);
    for (uint32_t at = 0; at < selector->outputs.count; at++) {
        const struct ir_inst *output = inst_of(selector, selector->outputs.items[at]);
        if (inst_of(selector, output->src[0])->op != IR_UNDEF)
            outputs[map->positions[output->index]] = selector->outputs.items[at];
    }
    selector->outputs.count = 0;

    struct vertex_write *writes = NEW_UNSET(selector->arena, struct vertex_write, slots);
    for (uint32_t slot = 0; slot < slots; slot++) {
        const ir_ref *first = &outputs[4 * (size_t)slot];
        if (!first[0] && !first[1] && !first[2] && !first[3])
            continue;
        struct vertex_write write = {.slot = slot, .length = slot ? 0 : 4};
        for (unsigned dword = 0; dword < GEN_MAX_URB_DATA; dword++) {
            write.length = first[dword] ? MAX(write.length, dword + 1) : write.length;
            write.passed_through +=
                inst_of(selector, inst_of(selector, first[dword])->src[0])->op == IR_INPUT;
        }
        if (!count || write.passed_through <= writes[last].passed_through)
            last = count;
        writes[count++] = write;
        slot++;
    }
    if (!count && ends_thread)
        writes[count++] = (struct vertex_write){.slot = IR_SLOT_POSITION, .length = 1};
    /* A payload is busy for a while after its send. The last write needs a copy of the handles
     * anyway, so the writes alternate between the copy and the original, and wait half as often. */
    struct select_urb_address turns[2] = {address, address};
    if (ends_thread && count > 1 && !is_present(address.offsets))
        turns[0].handles = select_emit_op(selector, GEN_MOV, select_new_vector(selector, GEN_F),
                                          typed(address.handles, GEN_F), no_source());
    for (uint32_t at = 0, left = count; at < count; at++) {
        if (at != last)
            send_vertex_write(selector, turns[--left % 2], outputs, writes[at], false);
    }
    if (count)
        send_vertex_write(selector, turns[0], outputs, writes[last], ends_thread);
}

void select_end_vertex(struct selector *selector)
{
    write_vertex(selector, (struct select_urb_address){.handles = output_handles(selector)}, true);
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
    if (slots > selector->device->max_urb_slots)
        refuse(selector->arena,
               "the vertices of the GS are over the limit of %u KB for a URB entry",
               selector->device->max_urb_slots * 16 / 1024);
    return end;
}

static struct select_urb_address control_data_address(struct selector *selector)
{
    return (struct select_urb_address){
        .handles = output_handles(selector),
        .slot = selector->machine->layout.geometry.static_count < 0 ? 2 : 0};
}

void select_emit_vertex(struct selector *selector, ir_ref at)
{
    const struct gen_layout *layout = &selector->machine->layout;
    ir_ref last_emit;
    plan_geometry_entry(selector, &last_emit);
    struct select_urb_address address = control_data_address(selector);
    address.slot += layout->geometry.control_slots;
    select_urb_advance(selector, &address, inst_of(selector, at)->src[0],
                       layout->geometry.vertex_slots);
    write_vertex(selector, address, at == last_emit);
}

void select_end_vertices(struct selector *selector)
{
    ir_ref last_emit;
    const struct ir_inst *end = plan_geometry_entry(selector, &last_emit);
    const ir_ref *sources = ir_sources(selector->shader, end);
    bool writes_count = selector->machine->layout.geometry.static_count < 0;
    struct select_urb_address address = control_data_address(selector);
    struct select_message message;
    for (unsigned word = 1; word < end->count; address.slot += GEN_MAX_URB_DATA / 4) {
        select_urb_message(selector, &message, &address, GEN_URB_WRITE, UNMASKED);
        for (; word < end->count && message.count <= GEN_MAX_URB_DATA; word++)
            select_add_parameter(selector, &message, sources[word]);
        message.native.end_of_thread = word == end->count && !writes_count;
        select_send_message(selector, &message, 0, 8);
    }
    if (writes_count) {
        address.slot = 0;
        select_urb_message(selector, &message, &address, GEN_URB_WRITE, UNMASKED);
        select_add_parameter(selector, &message, sources[0]);
        message.native.end_of_thread = true;
        select_send_message(selector, &message, 0, 8);
    }
}
