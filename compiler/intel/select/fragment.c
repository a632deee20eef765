/* What only fragment shaders do before their end: interpolation, derivatives, discard, and
 * reading the render target. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"

static bool sends_pixel_mask(const struct selector *selector)
{
    const struct ir_shader *shader = selector->shader;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_OUTPUT && inst->index >= 4 && inst->index != IR_LOCATION_DEPTH &&
            inst->index != IR_LOCATION_SAMPLE_MASK)
            return true;
    }
    return false;
}

void select_start_fragment(struct selector *selector)
{
    const struct select_analysis *analysis = &selector->plan->analysis;
    bool excludes_helpers = analysis->writes_memory || analysis->has_divergent_index;
    if (!analysis->first_discard && !excludes_helpers)
        return;
    selector->usable_flags &= ~(1 << DEAD_FLAG);
    selector->machine->layout.fragment.discards = analysis->first_discard;
    /* The flag need not start as the uncovered pixels if all channels reach the first discard,
     * which then writes all of it, and no header carries it: the hardware masks a write without
     * one. */
    if (!excludes_helpers && !analysis->discards_in_branch && !sends_pixel_mask(selector))
        return;
    for (unsigned half = 0; half < selector->width / selector->lanes; half++)
        select_emit_unmasked(
            selector, GEN_NOT, 1,
            (struct select_source){.operand = gen_flag_register(DEAD_FLAG + half, GEN_UW)},
            element(select_payload_value(selector, MIR_AREA_FIXED, 1 + half, 1), 28, GEN_UW),
            no_source());
    selector->fragment.has_dead_flag = true;
}

void select_only_live_pixels(struct selector *selector, struct gen_inst *native)
{
    if (!selector->fragment.has_dead_flag)
        return;
    native->predicate = GEN_PREDICATE_NORMAL;
    native->invert_predicate = true;
    native->flag = DEAD_FLAG;
}

static void select_discard(struct selector *selector, ir_ref at)
{
    select_or_into_flag(selector, inst_of(selector, at)->src[0], DEAD_FLAG,
                        selector->fragment.has_dead_flag);
    selector->fragment.has_dead_flag = true;
    /* Only whole quads stop, so that derivatives still work. */
    struct gen_inst halt = {.op = GEN_HALT,
                            .size = selector->width,
                            .predicate = GEN_PREDICATE_ALL4H,
                            .flag = DEAD_FLAG};
    select_emit_one(selector, halt, no_source(), no_source(), no_source(), no_source())->role =
        MIR_ROLE_WRITES_MEMORY;
}

static struct select_source plane(struct selector *selector, uint32_t location, unsigned dword)
{
    unsigned place = selector->plan->interface->inputs.positions[location];
    return element(select_payload_value(selector, MIR_AREA_INPUT, place / 2, 1),
                   16 * (place % 2) + 4 * dword, GEN_F);
}

struct select_source select_flat_input(struct selector *selector, uint32_t location)
{
    return plane(selector, location, 3);
}

struct select_source select_barycentric_set(struct selector *selector, enum ir_barycentric mode)
{
    unsigned number = selector->fragment.barycentrics[mode], size = selector->lanes / 4;
    mir_ref set = select_payload_value(selector, MIR_AREA_FIXED, number, size);
    if (selector->width == 32) {
        value_of(selector, set)->paired = true;
        select_payload_value(selector, MIR_AREA_FIXED, number + selector->fragment.half_size, size);
    }
    return whole(set, GEN_F);
}

struct select_operation select_prepare_interpolation(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct select_source set = select_read_plain(selector, inst->src[0], GEN_F);
    return (struct select_operation){{.op = GEN_PLN, .saturate = selector->info[value].saturated},
                                     {plane(selector, inst->index, 0), set},
                                     GEN_F};
}

static void send_to_interpolator(struct selector *selector, struct select_message *message,
                                 enum gen_interpolation mode, bool linear, unsigned data)
{
    for (unsigned first = 0; first < selector->width; first += selector->lanes) {
        message->native.descriptor =
            gen_interpolator_descriptor(mode, selector->lanes, first, linear, data);
        select_send_message(selector, message, first, selector->lanes);
    }
}

/* A message names one sample, so a sample that may differ between channels takes one for each. */
static void interpolate_at_samples(struct selector *selector, struct select_message *message,
                                   const struct ir_inst *inst)
{
    unsigned samples = selector->device->max_samples;
    struct select_source wanted = select_read_plain(selector, inst->src[0], GEN_UD);
    message->header = selector->machine->thread_header;
    if (is_immediate(wanted)) {
        send_to_interpolator(selector, message, GEN_AT_SAMPLE, inst->index,
                             wanted.operand.immediate % samples << 4);
        return;
    }
    if (gen_is_scalar(wanted.operand)) {
        struct select_source field = element(select_new_registers(selector, 1), 0, GEN_UD);
        select_emit_op(selector, GEN_AND, field, wanted, immediate(GEN_UD, samples - 1));
        select_emit_op(selector, GEN_SHL, field, field, immediate(GEN_UD, 4));
        message->variable_descriptor = field.value;
        send_to_interpolator(selector, message, GEN_AT_SAMPLE, inst->index, 0);
        return;
    }
    for (unsigned sample = 0; sample < samples; sample++) {
        if (sample) {
            struct gen_inst test = {
                .op = GEN_CMP, .condition = GEN_EQ, .flag = select_allocate_flag(selector)};
            select_emit(selector, test, null_source(GEN_UD), wanted, immediate(GEN_UD, sample),
                        no_source());
            message->native.predicate = GEN_PREDICATE_NORMAL;
            message->native.flag = test.flag;
        }
        send_to_interpolator(selector, message, GEN_AT_SAMPLE, inst->index, sample << 4);
    }
}

static void select_interpolator(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    struct select_source set = whole(select_new_halves(selector, selector->lanes / 4), GEN_F);
    for (unsigned first = 0; first < selector->width; first += selector->lanes)
        value_of(selector, select_slice(selector, set, first).value)->unspillable = true;
    set_cached(selector, &selector->sources[at], set);
    struct select_message message = {
        .native.sfid = GEN_SFID_INTERPOLATOR, .results = &set, .result_count = 1};
    if (inst->op == IR_BARYCENTRIC_AT_SAMPLE) {
        interpolate_at_samples(selector, &message, inst);
        return;
    }
    struct select_source x = select_read_plain(selector, inst->src[0], GEN_UD);
    struct select_source y = select_read_plain(selector, inst->src[1], GEN_UD);
    if (is_immediate(x) && is_immediate(y)) {
        message.header = selector->machine->thread_header;
        send_to_interpolator(selector, &message, GEN_AT_SHARED_OFFSET, inst->index,
                             (y.operand.immediate & 15) << 4 | (x.operand.immediate & 15));
        return;
    }
    select_add_source(&message, x);
    select_add_source(&message, y);
    send_to_interpolator(selector, &message, GEN_AT_CHANNEL_OFFSETS, inst->index, 0);
}

static void select_derivative(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    struct select_source to = select_in_vector(selector, select_read_float(selector, inst->src[0])),
                         from = to;
    struct gen_inst native = {.op = GEN_ADD, .saturate = selector->info[at].saturated};
    from.operand.negate = !from.operand.negate;
    if (inst->op == IR_FDDY_FINE) {
        native.align16 = true;
        to.operand = gen_region(to.operand, 4, 4, 1);
        from.operand = gen_region(from.operand, 4, 4, 1);
        to.operand.swizzle = GEN_ZWZW;
        from.operand.swizzle = GEN_XYXY;
    } else {
        unsigned repeat = inst->op == IR_FDDX_FINE ? 2 : 4;
        to.operand = gen_region(to.operand, repeat, repeat, 0);
        from.operand = gen_region(from.operand, repeat, repeat, 0);
        to.operand.offset = inst->op == IR_FDDY ? 8 : 4;
    }
    select_emit(selector, native, select_define(selector, at, GEN_F), to, from, no_source());
}

static void select_target_read(struct selector *selector, ir_ref at)
{
    unsigned target = inst_of(selector, at)->index;
    struct select_message message = {.native.sfid = GEN_SFID_RENDER, .waits_for_pixels = true};
    select_expect_results(selector, &message, at, 4);
    for (unsigned first = 0; first < selector->width; first += selector->lanes) {
        message.header = select_new_registers(selector, 2);
        select_fill_target_header(selector, message.header, first, target);
        select_emit_op(selector, GEN_AND, element(message.header, 0, GEN_UD),
                       element(selector->machine->thread_header, 0, GEN_UD),
                       immediate(GEN_UD, ~GEN_RENDER_HEADER_PARTS));
        message.native.descriptor =
            gen_render_read_descriptor(selector->lanes, GEN_FIRST_TARGET_READ + target, first) |
            GEN_HEADER_PRESENT |
            (selector->shader->program->fragment.per_sample ? GEN_RENDER_PER_SAMPLE : 0);
        select_send_message(selector, &message, first, selector->lanes);
    }
}

void select_fragment(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    switch (inst->op) {
    case IR_INTERPOLATE: {
        struct select_operation operation = select_prepare_interpolation(selector, at);
        select_emit_operation(selector, &operation, select_define(selector, at, GEN_F));
        break;
    }
    case IR_BARYCENTRIC_AT_OFFSET:
    case IR_BARYCENTRIC_AT_SAMPLE: select_interpolator(selector, at); break;
    case IR_DISCARD_IF: select_discard(selector, at); break;
    case IR_LOAD_TARGET: select_target_read(selector, at); break;
    default: select_derivative(selector, at);
    }
}
