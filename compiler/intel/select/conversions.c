/* Conversions from and to floats, and packing. A `mov` converts, but its destination must have the
 * stride of the larger type, and bytes and halves do not convert to or from 64 bits. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/patterns.h"

enum { BITS_BELOW_FLOAT = (1 << 29) - 1 }; /* Of a double's fraction, those that a float lacks. */

static void convert_into(struct selector *selector, struct select_source dst,
                         struct select_source source, enum mir_rounding rounding, bool saturate)
{
    uint32_t first = position(selector);
    if (gen_is_scalar(dst.operand) && dst.operand.type != source.operand.type) {
        unsigned stride = MAX(element_bytes(source), dst.operand.type == GEN_HF ? 4 : 0);
        dst.operand.horizontal = stride > element_bytes(dst) ? stride / element_bytes(dst) : 0;
    }
    select_emit(selector, (struct gen_inst){.op = GEN_MOV, .saturate = saturate}, dst, source,
                no_source(), no_source());
    for (uint32_t at = first; at < position(selector); at++)
        selector->machine->insts.items[at].rounding = rounding;
}

static struct select_source place_for(struct selector *selector, ir_ref value,
                                      struct select_source source, enum gen_type type)
{
    unsigned stride = MAX(MAX(element_bytes(source), gen_type_size(type)), 4);
    return part_of(select_new_place(selector, value, gen_integer_type(stride, false)), 0, type);
}

static enum mir_rounding rounding_of(const struct selector *selector, const struct ir_inst *inst)
{
    if (inst->bit_size != IR_16_BIT)
        return MIR_ROUND_BY_MODE;
    bool to_zero = inst->op == IR_F2F16_RTZ || (inst->op != IR_F2F16_RTNE &&
                                                selector->machine->float_modes & IR_TOWARD_ZERO_16);
    return to_zero ? MIR_ROUND_TO_ZERO : MIR_ROUND_TO_NEAREST;
}

/* A conversion keeps the denormals of halves whatever the mode, but a product follows it. */
static struct select_source apply_half_mode(struct selector *selector, ir_ref value,
                                            struct select_source source)
{
    if (source.operand.type != GEN_HF || !(selector->machine->float_modes & IR_FLUSH_DENORMALS_16))
        return source;
    return select_emit_op(selector, GEN_MUL, select_new_place(selector, value, GEN_HF), source,
                          immediate(GEN_HF, ir_float_bits(IR_16_BIT, 1)));
}

/* The double with a float's digits, the last of them set if any below it was. It converts to a
 * float exactly, and that rounds to the half that the double itself would. */
static struct select_source round_to_odd(struct selector *selector, ir_ref value, ir_ref number)
{
    struct select_source bits = select_read_plain(selector, number, GEN_Q);
    struct select_source mask = immediate(GEN_D, BITS_BELOW_FLOAT);
    struct select_source below =
        select_emit_op(selector, GEN_AND, select_new_place(selector, value, GEN_Q), bits, mask);
    struct select_source carry =
        select_emit_op(selector, GEN_ADD, select_new_place(selector, value, GEN_Q), below, mask);
    struct select_source marked =
        select_emit_op(selector, GEN_OR, select_new_place(selector, value, GEN_Q), bits, carry);
    return typed(select_emit_op(selector, GEN_AND, select_new_place(selector, value, GEN_Q), marked,
                                immediate(GEN_D, ~BITS_BELOW_FLOAT)),
                 GEN_DF);
}

/* The conversion's source, in a type from which one `mov` reaches the result's. */
static struct select_source read_convertible(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    enum gen_type from =
        reading_type(select_patterns[inst->op].reading, bytes_of(selector, inst->src[0]));
    unsigned bytes = bytes_of(selector, value);
    struct select_source source =
        from == GEN_DF && bytes == 2 ? round_to_odd(selector, value, inst->src[0])
        : gen_type_is_float(from) ? select_read_number(selector, inst->src[0], from, FORM_STRIDED)
                                  : select_read(selector, inst->src[0], from, FORM_EXTENDED);
    source = apply_half_mode(selector, value, select_in_register(selector, source));
    bool is_small = element_bytes(source) == 1 || source.operand.type == GEN_HF;
    if (!(bytes == 8 && is_small) && !(bytes == 2 && element_bytes(source) == 8))
        return source;
    struct select_source between = place_for(selector, value, source, GEN_F);
    convert_into(selector, between, source, rounding_of(selector, inst), false);
    return between;
}

void select_conversion(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct select_source source = read_convertible(selector, value);
    struct select_source result =
        place_for(selector, value, source, select_patterns[inst->op].result);
    convert_into(selector, result, source, rounding_of(selector, inst),
                 selector->info[value].saturated);
    select_define_as(selector, value, apply_half_mode(selector, value, result));
}

/* Whether two scalars lie as the halves of a larger one do. */
static bool are_neighbours(struct select_source low, struct select_source high)
{
    unsigned bytes = element_bytes(low);
    return low.value && low.value == high.value && gen_is_scalar(low.operand) &&
           gen_is_scalar(high.operand) && low.operand.number == high.operand.number &&
           low.operand.offset % (2 * bytes) == 0 &&
           high.operand.offset == low.operand.offset + bytes;
}

void select_pack(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    unsigned bytes = bytes_of(selector, value) / 2;
    enum gen_type type = gen_integer_type(2 * bytes, false), part = gen_integer_type(bytes, false);
    struct select_source halves[2];
    enum mir_rounding roundings[2] = {MIR_ROUND_BY_MODE, MIR_ROUND_BY_MODE};
    for (unsigned which = 0; which < 2; which++) {
        ir_ref source = inst->src[which];
        if (inst->op == IR_PACK_HALF) {
            halves[which] = select_in_register(
                selector, select_read_number(selector, source, GEN_F, FORM_STRIDED));
            roundings[which] = MIR_ROUND_TO_NEAREST;
        } else if (select_converts_into_pack(selector->shader, &selector->plan->analysis, source)) {
            halves[which] = read_convertible(selector, source);
            roundings[which] = rounding_of(selector, inst_of(selector, source));
        } else {
            halves[which] = select_read(selector, source, part, FORM_EXTENDED);
        }
    }
    if (halves[0].operand.type == part && halves[1].operand.type == part &&
        are_neighbours(halves[0], halves[1])) {
        select_define_as(selector, value, typed(halves[0], type));
        return;
    }
    struct select_source result = select_define(selector, value, type);
    for (unsigned which = 0; which < 2; which++)
        convert_into(selector, part_of(result, which * bytes, roundings[which] ? GEN_HF : part),
                     halves[which], roundings[which], false);
}

void select_unpack_half(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct select_source word =
        select_in_register(selector, select_read(selector, inst->src[0], GEN_UD, FORM_STRIDED));
    select_emit_op(selector, GEN_MOV, select_define(selector, value, GEN_F),
                   part_of(word, inst->op == IR_UNPACK_HALF_Y ? 2 : 0, GEN_HF), no_source());
}
