/* The thread payload of each stage, and the system values that are read out of it. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"

enum {
    MAX_PUSHED_GEOMETRY_REGISTERS = 24,
    MAX_PUSHED_PATCH_SLOTS = 32,
    CONTROL_HANDLE_REGISTERS = 4,
};

static bool uses_system(const struct selector *selector, enum ir_system system)
{
    return selector->plan->analysis.systems >> system & 1;
}

static unsigned plan_fragment(struct selector *selector, struct gen_layout *layout)
{
    unsigned unit = selector->lanes / 8, start = selector->width == 32 ? 3 : 2, next = start;
    layout->fragment.barycentrics = selector->plan->analysis.barycentrics;
    layout->fragment.depth = uses_system(selector, IR_PIXEL_DEPTH);
    layout->fragment.w = uses_system(selector, IR_PIXEL_W);
    layout->fragment.sample_offsets =
        uses_system(selector, IR_SAMPLE_OFFSET_X) || uses_system(selector, IR_SAMPLE_OFFSET_Y);
    layout->fragment.coverage = uses_system(selector, IR_COVERAGE);
    layout->fragment.flat_slots = selector->plan->interface->flat_slots;
    layout->fragment.vertex = selector->plan->interface->rasterised;
    layout->fragment.first_read_slot = selector->plan->interface->first_read_slot;
    for (unsigned mode = 0; mode < IR_BARYCENTRIC_COUNT; mode++) {
        selector->fragment.barycentrics[mode] = next;
        next += (layout->fragment.barycentrics >> mode & 1) * 2 * unit;
    }
    selector->fragment.depth = next;
    selector->fragment.w = next += layout->fragment.depth * unit;
    selector->fragment.sample_offsets = next += layout->fragment.w * unit;
    selector->fragment.coverage = next += layout->fragment.sample_offsets;
    next += layout->fragment.coverage * unit;
    selector->fragment.half_size = next - start;
    selector->input_registers = 2 * layout->inputs.slots;
    return selector->width == 32 ? next + selector->fragment.half_size : next;
}

/* The slots, up to `limit`, that cover the loads whose place is known now. */
static unsigned count_pushed_slots(const struct selector *selector, unsigned limit)
{
    const struct ir_shader *shader = selector->shader;
    const struct select_interface *interface = selector->plan->interface;
    unsigned slots = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        ir_ref vertex = inst->op == IR_LOAD_INPUT ? ir_source(shader, inst, IR_ENTRY_VERTEX) : 0;
        if (inst->op != IR_LOAD_INPUT || ir_source(shader, inst, IR_ENTRY_SLOT) ||
            (vertex && !ir_is_const(shader, vertex)))
            continue;
        uint64_t slot =
            (vertex ? &interface->inputs : &interface->patch)->positions[inst->index] / 4;
        if (vertex && shader->stage == STAGE_TESS_EVALUATION)
            slot += interface->patch.entry.slots +
                    (uint64_t)shader->insts[vertex].index * interface->inputs.entry.slots;
        if (slot < limit)
            slots = MAX(slots, (unsigned)(slot | 1) + 1);
    }
    return slots;
}

static unsigned plan_geometry(struct selector *selector, struct gen_layout *layout)
{
    const struct ir_program *program = selector->shader->program;
    unsigned vertices = MAX(program->geometry.input_vertices, 1);
    layout->geometry.primitive_id = uses_system(selector, IR_PRIMITIVE_ID);
    layout->geometry.vertex_slots = (layout->outputs.slots + 1) / 2 * 2;
    if (program->geometry.invocations <= 1)
        layout->pushed_slots =
            count_pushed_slots(selector, MAX_PUSHED_GEOMETRY_REGISTERS / (8 * vertices) * 2);
    selector->input_registers = 4 * layout->pushed_slots * vertices;
    selector->first_handle = 2 + layout->geometry.primitive_id;
    return selector->first_handle + vertices;
}

/* One group, so that a run of inputs can be sent on from where it lies. */
static void group_inputs(struct selector *selector)
{
    if (!selector->input_registers)
        return;
    for (unsigned at = 0; at < selector->input_registers; at++)
        selector->inputs[at] = select_new_vector(selector, GEN_UD).value;
    mir_add_group(selector->machine, selector->inputs, selector->input_registers)->area =
        MIR_AREA_INPUT;
}

/* Each thread of a workgroup has pushed data of its own, which saves working out the indices. */
static void plan_compute(struct selector *selector, struct gen_layout *layout)
{
    const uint32_t *size = selector->shader->program->local_size;
    layout->push_register = selector->input_registers = 1;
    layout->threads = (size[0] * size[1] * size[2] + selector->width - 1) / selector->width;
    layout->local_indices =
        uses_system(selector, IR_LOCAL_INDEX) || uses_system(selector, IR_SUBGROUP_INVOCATION);
    if (!layout->local_indices)
        return;
    selector->input_registers += selector->width / 8;
    selector->inputs[1] = select_new_vector(selector, GEN_UD).value;
    struct mir_group *group =
        mir_add_group(selector->machine, (mir_ref[]){selector->inputs[1], selector->inputs[1] + 1},
                      selector->width / selector->lanes);
    group->area = MIR_AREA_INPUT;
    group->first = 1;
}

struct select_source select_read_driver_value(struct selector *selector, enum gen_push_kind kind,
                                              uint32_t which, enum gen_type type)
{
    unsigned dword = select_find_pushed(selector->plan->push, kind, which);
    return element(select_payload_value(selector, MIR_AREA_PUSH, dword / 8, 1), 4 * (dword % 8),
                   type);
}

/* Puts in the place of each pushed register a copy with zeros past the end of its buffer. */
static void guard_pushed_blocks(struct selector *selector)
{
    uint64_t guarded = selector->plan->push->guarded_registers;
    unsigned flag = 0;
    for (unsigned number = 0; number < GEN_MAX_PUSH_REGISTERS && guarded >> number; number++) {
        if (number % 2 == 0 && guarded >> number & 3) {
            struct select_source bounds =
                select_read_driver_value(selector, GEN_PUSH_BOUNDS, number / 4 * 32, GEN_UW);
            bounds.operand.offset += number % 4;
            flag = select_allocate_flag(selector);
            select_emit_unmasked(selector, GEN_MOV, 1,
                                 (struct select_source){.operand = gen_flag_register(flag, GEN_UW)},
                                 bounds, no_source());
        }
        if (!(guarded >> number & 1))
            continue;
        struct gen_inst native = predicated(GEN_SEL, (struct select_predicate){.flag = flag});
        native.size = 8;
        native.channel_offset = number % 2 * 8;
        native.no_mask = true;
        mir_ref pushed = select_payload_value(selector, MIR_AREA_PUSH, number, 1);
        selector->pushed[number] = select_new_registers(selector, 1);
        select_emit_one(selector, native, whole(selector->pushed[number], GEN_UD),
                        whole(pushed, GEN_UD), immediate(GEN_UD, 0), no_source());
    }
}

void select_plan_payload(struct selector *selector)
{
    const struct ir_program *program = selector->shader->program;
    const struct select_interface *interface = selector->plan->interface;
    struct gen_layout *layout = &selector->machine->layout;
    layout->inputs = interface->inputs.entry;
    layout->outputs = interface->outputs.entry;
    layout->patch = interface->patch.entry;
    selector->machine->thread_header = select_payload_value(selector, MIR_AREA_FIXED, 0, 1);
    switch (selector->shader->stage) {
    case STAGE_VERTEX:
        layout->push_register = 2;
        selector->input_registers = 4 * layout->inputs.slots;
        group_inputs(selector);
        break;
    case STAGE_TESS_CONTROL:
        selector->first_handle = 1;
        layout->push_register = 1 + CONTROL_HANDLE_REGISTERS;
        layout->threads = (MAX(program->tessellation.output_vertices, 1) + 7) / 8;
        select_plan_urb_access(selector);
        break;
    case STAGE_TESS_EVALUATION:
        layout->push_register = 5;
        layout->pushed_slots = count_pushed_slots(selector, MAX_PUSHED_PATCH_SLOTS);
        selector->input_registers = layout->pushed_slots / 2;
        break;
    case STAGE_GEOMETRY:
        layout->push_register = plan_geometry(selector, layout);
        select_plan_urb_access(selector);
        group_inputs(selector);
        break;
    case STAGE_FRAGMENT: layout->push_register = plan_fragment(selector, layout); break;
    default: plan_compute(selector, layout);
    }
    guard_pushed_blocks(selector);
    select_plan_ordering(selector);
}

struct select_source select_read_input(struct selector *selector, unsigned dword)
{
    return whole(selector->inputs[dword], GEN_UD);
}

struct select_source select_channel_index(struct selector *selector)
{
    if (is_cached(selector, &selector->channel_index))
        return selector->channel_index.source;
    mir_ref words = select_new_registers(selector, (selector->width + 15) / 16);
    select_emit_unmasked(selector, GEN_MOV, 8, whole(words, GEN_UW), immediate(GEN_V, 0x76543210),
                         no_source());
    for (unsigned known = 8; known < selector->width; known *= 2)
        select_emit_unmasked(selector, GEN_ADD, known, region(words, 2 * known, GEN_UW, 8, 8, 1),
                             whole(words, GEN_UW), immediate(GEN_UW, known));
    return set_cached(selector, &selector->channel_index, whole(words, GEN_UW));
}

static mir_ref pixel_data(struct selector *selector, unsigned half)
{
    return select_payload_value(selector, MIR_AREA_FIXED, 1 + half, 1);
}

/* One addition gives both coordinates: for each quad, four words of x and then four of y. */
static struct select_source pixel_coordinate(struct selector *selector, unsigned axis)
{
    if (!is_cached(selector, &selector->pixel_centres)) {
        mir_ref both = select_new_halves(selector, selector->lanes / 8);
        for (unsigned half = 0; half < selector->width / selector->lanes; half++)
            select_emit_unmasked(selector, GEN_ADD, 2 * selector->lanes, whole(both + half, GEN_UW),
                                 region(pixel_data(selector, half), 8, GEN_UW, 1, 4, 0),
                                 immediate(GEN_V, 0x11001010));
        set_cached(selector, &selector->pixel_centres, whole(both, GEN_UW));
    }
    return region(selector->pixel_centres.source.value, 8 * axis, GEN_UW, 8, 4, 1);
}

static struct select_source sample_id(struct selector *selector)
{
    mir_ref nibbles = select_new_halves(selector, 1);
    for (unsigned half = 0; half < selector->width / selector->lanes; half++)
        select_emit_unmasked(selector, GEN_SHR, selector->lanes, whole(nibbles + half, GEN_UW),
                             region(pixel_data(selector, half), 0, GEN_UB, 1, 8, 0),
                             immediate(GEN_V, 0x44440000));
    return select_emit_op(selector, GEN_AND, select_new_vector(selector, GEN_UD),
                          whole(nibbles, GEN_UW), immediate(GEN_UD, 0xf));
}

static struct select_source sample_offset(struct selector *selector, unsigned axis)
{
    struct select_source result = select_new_vector(selector, GEN_UD);
    for (unsigned first = 0; first < selector->width; first += selector->lanes) {
        unsigned number =
            selector->fragment.sample_offsets + first / 16 * selector->fragment.half_size;
        struct gen_inst native = {.op = GEN_MOV, .size = selector->lanes, .channel_offset = first};
        select_emit_one(selector, native, select_slice(selector, result, first),
                        region(select_payload_value(selector, MIR_AREA_FIXED, number, 1), axis,
                               GEN_UB, 16, 8, 2),
                        no_source(), no_source());
    }
    return result;
}

static struct select_source helper_invocation(struct selector *selector)
{
    struct select_source never = select_in_register(selector, immediate(GEN_UD, 0));
    struct select_predicate covered = {select_allocate_flag(selector), false};
    for (unsigned half = 0; half < selector->width / selector->lanes; half++)
        select_emit_unmasked(
            selector, GEN_MOV, 1,
            (struct select_source){.operand = gen_flag_register(covered.flag + half, GEN_UW)},
            element(pixel_data(selector, half), 28, GEN_UW), no_source());
    struct select_source result = select_new_vector(selector, GEN_UD);
    select_emit(selector, predicated(GEN_SEL, covered), result, never, immediate(GEN_UD, IR_TRUE),
                no_source());
    return result;
}

/* Bit 15 of r0.0 is set for a back face. */
static struct select_source front_facing(struct selector *selector)
{
    struct select_source front =
        select_emit_op(selector, GEN_NOT, select_new_vector(selector, GEN_D),
                       element(selector->machine->thread_header, 0, GEN_W), no_source());
    return select_emit_op(selector, GEN_ASR, select_new_vector(selector, GEN_D), front,
                          immediate(GEN_D, 15));
}

static bool has_surplus_channels(const struct ir_shader *shader)
{
    return shader->stage == STAGE_TESS_CONTROL && shader->program->tessellation.output_vertices % 8;
}

static bool would_notice_repeats(const struct selector *selector)
{
    for (ir_ref at = 1; at < selector->shader->count; at++) {
        if (ir_op_is(inst_of(selector, at)->op, IR_SUBGROUP))
            return true;
    }
    return selector->plan->analysis.writes_memory || uses_system(selector, IR_SUBGROUP_INVOCATION);
}

bool select_repeats_invocations(const struct selector *selector)
{
    return has_surplus_channels(selector->shader) && !would_notice_repeats(selector);
}

bool select_masks_surplus_channels(const struct selector *selector)
{
    return has_surplus_channels(selector->shader) && would_notice_repeats(selector);
}

/* Surplus channels go through the invocations again if those divide eight, and otherwise repeat
 * the last. */
static struct select_source repeated_invocations(struct selector *selector, unsigned count)
{
    uint32_t nibbles = 0;
    for (unsigned channel = 0; channel < 8; channel++)
        nibbles |= (8 % count ? MIN(channel, count - 1) : channel % count) << 4 * channel;
    return select_emit_unmasked(selector, GEN_MOV, 8,
                                whole(select_new_registers(selector, 1), GEN_UW),
                                immediate(GEN_V, nibbles), no_source());
}

/* The channel's place among all the threads of a patch. */
static struct select_source invocation_index(struct selector *selector)
{
    unsigned count = selector->shader->program->tessellation.output_vertices;
    if (selector->machine->layout.threads == 1)
        return select_repeats_invocations(selector) ? repeated_invocations(selector, count)
                                                    : select_channel_index(selector);
    struct select_source channel = select_channel_index(selector);
    struct select_source base = element(select_new_registers(selector, 1), 0, GEN_UD);
    select_emit_op(selector, GEN_AND, base, element(selector->machine->thread_header, 8, GEN_UD),
                   immediate(GEN_UD, 0x7fu << 17));
    select_emit_op(selector, GEN_SHR, base, base, immediate(GEN_UD, 17 - 3));
    struct select_source index =
        select_emit_op(selector, GEN_ADD, select_new_vector(selector, GEN_UD), base, channel);
    if (!select_repeats_invocations(selector))
        return index;
    struct select_source clamped = select_new_vector(selector, GEN_UD);
    select_emit(selector, (struct gen_inst){.op = GEN_SEL, .condition = GEN_LT}, clamped, index,
                immediate(GEN_UD, count - 1), no_source());
    return clamped;
}

static struct select_source from_payload(struct selector *selector, unsigned number)
{
    return whole(select_per_channel_payload(selector, number, selector->fragment.half_size),
                 GEN_UD);
}

static struct select_source subgroup_invocation(struct selector *selector)
{
    if (selector->shader->stage != STAGE_COMPUTE)
        return select_channel_index(selector);
    struct select_source index = select_read_input(selector, 1);
    if (selector->machine->layout.threads == 1)
        return index;
    return select_emit_op(selector, GEN_AND, select_new_vector(selector, GEN_UD), index,
                          immediate(GEN_UD, selector->width - 1));
}

struct select_source select_read_system(struct selector *selector, enum ir_system system)
{
    mir_ref thread = selector->machine->thread_header;
    bool geometry = selector->shader->stage == STAGE_GEOMETRY;
    switch (system) {
    case IR_PRIMITIVE_ID: return geometry ? from_payload(selector, 2) : element(thread, 4, GEN_UD);
    case IR_INVOCATION_ID:
        if (!geometry)
            return invocation_index(selector);
        return select_emit_op(selector, GEN_SHR, select_new_vector(selector, GEN_UD),
                              from_payload(selector, 1), immediate(GEN_UD, 27));
    case IR_TESS_COORD_X:
    case IR_TESS_COORD_Y:
    case IR_TESS_COORD_Z: return from_payload(selector, 1 + system - IR_TESS_COORD_X);
    case IR_PIXEL_X:
    case IR_PIXEL_Y: return pixel_coordinate(selector, system - IR_PIXEL_X);
    case IR_PIXEL_DEPTH: return from_payload(selector, selector->fragment.depth);
    case IR_PIXEL_W: return from_payload(selector, selector->fragment.w);
    case IR_FRONT_FACING: return front_facing(selector);
    case IR_SAMPLE_ID: return sample_id(selector);
    case IR_SAMPLE_OFFSET_X:
    case IR_SAMPLE_OFFSET_Y: return sample_offset(selector, system - IR_SAMPLE_OFFSET_X);
    case IR_COVERAGE: return from_payload(selector, selector->fragment.coverage);
    case IR_HELPER_INVOCATION: return helper_invocation(selector);
    case IR_WORKGROUP_X: return element(thread, 4, GEN_UD);
    case IR_WORKGROUP_Y: return element(thread, 24, GEN_UD);
    case IR_WORKGROUP_Z: return element(thread, 28, GEN_UD);
    case IR_LOCAL_INDEX: return select_read_input(selector, 1);
    case IR_SUBGROUP_ID:
        return element(select_payload_value(selector, MIR_AREA_INPUT, 0, 1), 0, GEN_UD);
    case IR_SUBGROUP_INVOCATION: return subgroup_invocation(selector);
    case IR_SUBGROUP_SIZE: return immediate(GEN_UD, selector->width);
    default:
        return select_read_input(selector, selector->plan->interface->system_positions[system]);
    }
}
