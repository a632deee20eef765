/* The end of a fragment shader: a write to each render target, the last of which ends the thread.
 */
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"

struct results {
    ir_ref outputs[IR_LOCATION_SAMPLE_MASK + 1];
    bool dual_source;
};

void select_fill_target_header(struct selector *selector, mir_ref header, unsigned first,
                               unsigned target)
{
    struct select_source thread = whole(selector->machine->thread_header, GEN_UD);
    mir_ref pixels = select_payload_value(selector, MIR_AREA_FIXED, 1 + first / 16, 1);
    if (first < 16) {
        /* r0 and r1 are neighbours, so one move takes both. */
        select_emit_unmasked(selector, GEN_MOV, 16, whole(header, GEN_UD), thread, no_source());
        selector->machine->insts.items[position(selector) - 1].src[1] = pixels;
    } else {
        select_emit_unmasked(selector, GEN_MOV, 8, whole(header, GEN_UD), thread, no_source());
        select_emit_unmasked(selector, GEN_MOV, 8,
                             region(header, GEN_REGISTER_SIZE, GEN_UD, 8, 8, 1),
                             whole(pixels, GEN_UD), no_source());
    }
    if (target)
        select_emit_op(selector, GEN_MOV, element(header, 8, GEN_UD), immediate(GEN_UD, target),
                       no_source());
}

/* The header and the sample mask, which have no dword for each channel; 0 if there is neither. */
static mir_ref make_prefix(struct selector *selector, const struct results *results, bool header,
                           unsigned target, unsigned first, unsigned lanes)
{
    ir_ref mask = inst_of(selector, results->outputs[IR_LOCATION_SAMPLE_MASK])->src[0];
    if (!header && !mask)
        return 0;
    /* From one target to the next, only the index changes. */
    mir_ref *last = &selector->fragment.headers[first / 16];
    if (*last && !mask) {
        if (!results->dual_source)
            select_emit_op(selector, GEN_MOV, element(*last, 8, GEN_UD), immediate(GEN_UD, target),
                           no_source());
        return *last;
    }
    mir_ref prefix = *last = select_new_registers(selector, 2 * header + !!mask);
    value_of(selector, prefix)->unspillable = true;
    if (header) {
        select_fill_target_header(selector, prefix, first, target);
        if (results->outputs[IR_LOCATION_STENCIL])
            select_emit_op(selector, GEN_OR, element(prefix, 0, GEN_UD), element(prefix, 0, GEN_UD),
                           immediate(GEN_UD, GEN_RENDER_HEADER_STENCIL));
        if (selector->machine->layout.fragment.discards)
            select_emit_op(selector, GEN_NOT, element(prefix, 60, GEN_UW),
                           (struct select_source){
                               .operand = gen_flag_register(DEAD_FLAG + first / 16, GEN_UW)},
                           no_source());
    }
    if (mask) {
        struct select_source words =
            select_in_register(selector, select_read_plain(selector, mask, GEN_UD));
        words = typed(select_slice(selector, words, first), GEN_UW);
        if (!gen_is_scalar(words.operand))
            words.operand = gen_region(words.operand, 16, 8, 2);
        struct gen_inst native = {.op = GEN_MOV, .size = lanes, .channel_offset = first};
        unsigned byte = 2 * header * GEN_REGISTER_SIZE + 2 * (first % 16);
        select_emit_one(selector, native, region(prefix, byte, GEN_UW, 8, 8, 1), words, no_source(),
                        no_source());
    }
    return prefix;
}

/* A byte for each of eight channels, at the start of a register. */
static struct select_source pack_stencil(struct selector *selector, ir_ref stencil)
{
    struct select_source bytes =
        typed(select_in_vector(selector, select_read_plain(selector, stencil, GEN_UD)), GEN_UB);
    bytes.operand = gen_region(bytes.operand, 32, 8, 4);
    mir_ref packed = select_new_registers(selector, 1);
    select_emit_unmasked(selector, GEN_MOV, 8, whole(packed, GEN_UD), immediate(GEN_UD, 0),
                         no_source());
    select_emit_unmasked(selector, GEN_MOV, 8, whole(packed, GEN_UB), bytes, no_source());
    return whole(packed, GEN_UD);
}

static void write_target(struct selector *selector, const struct results *results, unsigned target,
                         bool last)
{
    ir_ref stencil = inst_of(selector, results->outputs[IR_LOCATION_STENCIL])->src[0];
    selector->location = location_of(selector, results->outputs[IR_LOCATION_DEPTH]);
    for (unsigned component = 0; component < 4; component++)
        selector->location =
            location_of(selector, results->outputs[4 * target + component]) ?: selector->location;
    struct select_message message = {
        .native.sfid = GEN_SFID_RENDER, .role = MIR_ROLE_WRITES_MEMORY, .waits_for_pixels = true};
    for (unsigned component = 0; component < 4; component++)
        select_add_output(selector, &message, results->outputs[4 * target + component]);
    for (unsigned component = 0; component < 4 && results->dual_source; component++)
        select_add_output(selector, &message,
                          results->outputs[4 * IR_SLOT_SECOND_SOURCE + component]);
    if (results->outputs[IR_LOCATION_DEPTH])
        select_add_output(selector, &message, results->outputs[IR_LOCATION_DEPTH]);
    if (stencil) {
        select_add_source(&message, pack_stencil(selector, stencil));
        message.parameters[message.count - 1].unmasked = true;
    }
    if (selector->machine->layout.fragment.discards)
        select_only_live_pixels(selector, &message.native);

    bool header = target || results->dual_source || stencil;
    unsigned lanes = results->dual_source ? 8 : selector->lanes;
    for (unsigned first = 0; first < selector->width; first += lanes) {
        enum gen_render_form form = lanes == 16 ? GEN_RENDER_SIMD16 : GEN_RENDER_SIMD8;
        if (results->dual_source)
            form = first % 16 ? GEN_RENDER_DUAL_HIGH : GEN_RENDER_DUAL_LOW;
        message.header = make_prefix(selector, results, header, target, first, lanes);
        message.native.descriptor = gen_render_write_descriptor(form, target, first >= 16, last) |
                                    (header ? GEN_HEADER_PRESENT : 0);
        message.native.end_of_thread = last && first + lanes == selector->width;
        select_send_message(selector, &message, first, lanes);
    }
}

void select_end_fragment(struct selector *selector)
{
    struct results results = {0};
    struct gen_layout *layout = &selector->machine->layout;
    uint8_t *written = layout->fragment.written_components;
    for (uint32_t at = 0; at < selector->outputs.count; at++) {
        const struct ir_inst *output = inst_of(selector, selector->outputs.items[at]);
        results.outputs[output->index] = selector->outputs.items[at];
        if (output->index < IR_LOCATION_DEPTH)
            written[output->index / 4] |= 1 << output->index % 4;
    }
    layout->fragment.dual_source = results.dual_source = written[IR_SLOT_SECOND_SOURCE];
    layout->fragment.writes_depth = results.outputs[IR_LOCATION_DEPTH];
    layout->fragment.writes_stencil = results.outputs[IR_LOCATION_STENCIL];
    layout->fragment.writes_sample_mask = results.outputs[IR_LOCATION_SAMPLE_MASK];

    /* Once any channel has halted to a place, all must. */
    if (layout->fragment.discards) {
        selector->location = location_of(selector, selector->plan->analysis.first_discard);
        select_emit_one(selector, (struct gen_inst){.op = GEN_HALT, .size = selector->width},
                        no_source(), no_source(), no_source(), no_source())
            ->role = MIR_ROLE_BRANCH;
        selector->block_start = position(selector);
    }
    /* With no colour at all, a write to the first target still carries depth and coverage. */
    unsigned last = 0;
    for (unsigned target = 0; target < IR_TARGET_COUNT && !results.dual_source; target++)
        last = written[target] ? target : last;
    for (unsigned target = 0; target <= last; target++) {
        if (written[target] || target == last)
            write_target(selector, &results, target, target == last);
    }
}
