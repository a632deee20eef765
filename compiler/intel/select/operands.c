/* Turns IR values into operands. Negations and the like become source modifiers, and a change of
 * an integer's size becomes a type and a region. They cost an instruction only if some user cannot
 * take them.
 *
 * A value's view is the region that holds it, with an integer type that may be smaller than the
 * value: then the value is the extension of each element. The view of i2i32(u2u8(x)) is every
 * fourth byte of x, as signed. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/patterns.h"
#include "intel/select/stages.h"

enum { CONSTANT_AGE = 64 };

static struct select_source read_uniform(struct selector *selector, ir_ref value)
{
    unsigned dword = selector->plan->push->positions[value];
    if (dword == NO_POSITION)
        return select_pull_uniform(selector, inst_of(selector, value));
    return element(select_payload_value(selector, MIR_AREA_PUSH, dword / 8, 1), 4 * (dword % 8),
                   GEN_UD);
}

/* Whether the value's bits are known at this width. */
static bool is_constant(const struct selector *selector, ir_ref value, uint64_t *bits)
{
    const struct ir_inst *inst = inst_of(selector, value);
    if (inst->op == IR_CONST || inst->op == IR_UNDEF)
        *bits = inst->op == IR_CONST ? ir_constant(inst) : 0;
    else if (selector->info[value].lane_depth && !selector->info[value].varies_by_lane)
        *bits = select_evaluate_for_lane(selector->shader, value, selector->width, 0);
    else
        return false;
    return true;
}

/* Only a `mov` takes an immediate of 64 bits. */
struct select_source select_constant(struct selector *selector, enum gen_type type, uint64_t bits)
{
    unsigned bytes = gen_type_size(type);
    if (bytes == 1)
        return type == GEN_B ? immediate(GEN_W, (bits ^ 0x80) - 0x80) : immediate(GEN_UW, bits);
    if (bytes < 8)
        return immediate(type, bits);
    struct select_cached *known =
        select_find_cached(selector, &selector->wide_constants, bits, CONSTANT_AGE);
    if (!is_cached(selector, known))
        select_emit(selector, (struct gen_inst){.op = GEN_MOV, .immediate_high = bits >> 32},
                    set_cached(selector, known, select_new_scalar(selector, GEN_UQ)),
                    immediate(GEN_UQ, bits), no_source(), no_source());
    return typed(known->source, type);
}

/* A value that was left to its users still counts at its own line. */
static struct select_source compute_deferred(struct selector *selector, ir_ref value)
{
    uint32_t of_user = selector->location;
    selector->location = location_of(selector, value);
    select_arithmetic(selector, value);
    selector->location = of_user;
    return selector->sources[value].source;
}

static struct select_source read_any(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct select_cached *known = &selector->sources[value];
    if (is_cached(selector, known))
        return known->source;
    switch (inst->op) {
    case IR_UNIFORM: return read_uniform(selector, value);
    case IR_BARYCENTRIC: return select_barycentric_set(selector, inst->index);
    case IR_SYSTEM: return set_cached(selector, known, select_read_system(selector, inst->index));
    case IR_INPUT:
        if (selector->shader->stage == STAGE_FRAGMENT)
            return select_flat_input(selector, inst->index);
        return select_read_input(selector,
                                 selector->plan->interface->inputs.positions[inst->index]);
    default: return compute_deferred(selector, value);
    }
}

static struct select_source read_view(struct selector *selector, ir_ref value);

/* The view of `bytes` bytes of a value from `byte` on, extended as `is_signed` says. */
static struct select_source view_part(struct selector *selector, ir_ref value, unsigned byte,
                                      unsigned bytes, bool is_signed)
{
    struct select_source view = read_view(selector, value);
    if (byte + bytes > element_bytes(view)) {
        if (!byte && (is_signed || !gen_type_is_signed_integer(view.operand.type)))
            return view;
        view = select_read(selector, value, gen_integer_type(bytes_of(selector, value), false),
                           FORM_STRIDED);
    }
    return part_of(view, byte, gen_integer_type(bytes, is_signed));
}

static struct select_source derive_view(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    ir_ref source = inst->src[0];
    enum gen_type type = select_patterns[inst->op].result;
    unsigned bytes = gen_type_size(type), from = bytes_of(selector, source);
    bool is_signed = gen_type_is_signed_integer(type);
    if (has_trait(inst->op, EXTRACTS))
        return view_part(selector, source, inst_of(selector, inst->src[1])->index * bytes % 4,
                         bytes, is_signed);
    if (inst->op == IR_UNPACK_64_Y)
        return view_part(selector, source, 4, 4, false);
    /* What is narrowed keeps the extension that it has. */
    return view_part(selector, source, 0, MIN(from, bytes), is_signed || from > bytes);
}

static struct select_source read_view(struct selector *selector, ir_ref value)
{
    if (selector->plain_copies && is_cached(selector, &selector->plain_copies[value]))
        return selector->plain_copies[value].source;
    if (select_is_view(selector->shader, value) && !is_cached(selector, &selector->sources[value]))
        return derive_view(selector, value);
    unsigned bytes = bytes_of(selector, value);
    uint64_t bits;
    struct select_source source =
        is_constant(selector, value, &bits)
            ? select_in_register(selector,
                                 select_constant(selector, bytes == 8 ? GEN_UQ : GEN_UD, bits))
            : read_any(selector, value);
    return element_bytes(source) > bytes ? part_of(source, 0, gen_integer_type(bytes, false))
                                         : source;
}

static bool has_form(const struct selector *selector, struct select_source view, enum gen_type type,
                     enum select_form form)
{
    unsigned bytes = gen_type_size(type), from = element_bytes(view);
    if (from < bytes)
        return form == FORM_EXTENDED && !gen_type_is_float(type) && (bytes < 8 || from == 4) &&
               (gen_type_is_signed_integer(type) || !gen_type_is_signed_integer(view.operand.type));
    if (bytes < 8 && value_of(selector, view.value)->wide)
        return form < FORM_PLAIN;
    if (bytes == 2 && form == FORM_PACKED)
        return gen_is_scalar(view.operand) ? view.operand.offset % 4 == 0
                                           : is_whole(selector, view);
    return true;
}

static struct select_source make_plain_copy(struct selector *selector, ir_ref value,
                                            struct select_source view)
{
    unsigned bytes = bytes_of(selector, value);
    if (element_bytes(view) == bytes)
        view = typed(view, gen_integer_type(bytes, false));
    enum gen_type type = gen_resize_type(view.operand.type, bytes);
    if (bytes == 8 && element_bytes(view) == 1) /* Bytes do not convert to qwords. */
        view = select_emit_op(selector, GEN_MOV, select_new_place(selector, value, GEN_D), view,
                              no_source());
    struct select_source copy = select_emit_op(
        selector, GEN_MOV, select_new_place(selector, value, type), view, no_source());
    if (!selector->plain_copies)
        selector->plain_copies =
            NEW_ARRAY(selector->arena, struct select_cached, selector->shader->count);
    return set_cached(selector, &selector->plain_copies[value], copy);
}

static __attribute__((noinline)) struct select_source
read_in_form(struct selector *selector, ir_ref value, enum gen_type type, enum select_form form)
{
    uint64_t bits;
    if (is_constant(selector, value, &bits)) {
        bool extends = form == FORM_EXTENDED && (type == GEN_Q || type == GEN_UQ);
        if (extends &&
            (bits == (uint32_t)bits || (type == GEN_Q && (int64_t)bits == (int32_t)bits)))
            return immediate(bits >> 32 ? GEN_D : GEN_UD, bits);
        return select_constant(selector, type, bits);
    }
    struct select_source view = read_view(selector, value);
    if (!has_form(selector, view, type, form))
        view = make_plain_copy(selector, value, view);
    return element_bytes(view) < gen_type_size(type) ? view : typed(view, type);
}

/* Nearly every operand is a dword that has every form as it is. */
struct select_source select_read(struct selector *selector, ir_ref value, enum gen_type type,
                                 enum select_form form)
{
    if (gen_type_size(type) != 4)
        return read_in_form(selector, value, type, form);
    const struct select_cached *known = &selector->sources[value];
    if (is_cached(selector, known) && element_bytes(known->source) == 4 &&
        known->source.operand.horizontal <= 1)
        return typed(known->source, type);
    const struct ir_inst *inst = inst_of(selector, value);
    switch (inst->op) {
    case IR_CONST: return immediate(type, inst->index);
    case IR_UNIFORM:
    case IR_INPUT:
    case IR_BARYCENTRIC: return typed(read_any(selector, value), type);
    default: return read_in_form(selector, value, type, form);
    }
}

struct select_source select_read_plain(struct selector *selector, ir_ref value, enum gen_type type)
{
    return select_read(selector, value, type, FORM_PLAIN);
}

static struct select_source fold_modifiers(struct selector *selector, ir_ref value,
                                           enum gen_type type, enum select_form form,
                                           unsigned negation, unsigned magnitude)
{
    bool negate = false, absolute = false;
    for (;;) {
        const struct ir_inst *inst = inst_of(selector, value);
        if (inst->op == negation)
            negate ^= !absolute;
        else if (inst->op == magnitude)
            absolute = true;
        else
            break;
        value = inst->src[0];
    }
    if (!negate && !absolute)
        return select_read(selector, value, type, form);
    struct select_source source =
        select_in_register(selector, select_read(selector, value, type, MAX(form, FORM_STRIDED)));
    source.operand.negate = negate;
    source.operand.absolute = absolute;
    return source;
}

struct select_source select_read_number(struct selector *selector, ir_ref value, enum gen_type type,
                                        enum select_form form)
{
    if (!has_trait(inst_of(selector, value)->op, SOURCE_MODIFIER))
        return select_read(selector, value, type, form);
    return gen_type_is_float(type) ? fold_modifiers(selector, value, type, form, IR_FNEG, IR_FABS)
                                   : fold_modifiers(selector, value, type, form, IR_INEG, IR_IABS);
}

struct select_source select_read_logic(struct selector *selector, ir_ref value, enum gen_type type,
                                       enum select_form form)
{
    return fold_modifiers(selector, value, type, form, IR_INOT, IR_OP_COUNT);
}

struct select_source select_read_float(struct selector *selector, ir_ref value)
{
    return select_read_number(selector, value, GEN_F, FORM_PLAIN);
}

struct select_source select_read_narrow(struct selector *selector, ir_ref value, enum gen_type type)
{
    struct select_source source = select_read(selector, value, type, FORM_EXTENDED);
    return value_of(selector, source.value)->wide ? select_read_plain(selector, value, type)
                                                  : source;
}

struct select_source select_read_low(struct selector *selector, ir_ref value)
{
    unsigned bytes = bytes_of(selector, value);
    if (bytes == 4)
        return select_read_plain(selector, value, GEN_UD);
    uint64_t bits;
    if (is_constant(selector, value, &bits))
        return immediate(GEN_UD, bits);
    struct select_source view = read_view(selector, value);
    const struct mir_value *holder = value_of(selector, view.value);
    if (element_bytes(view) == bytes && view.operand.offset % 4 == 0) {
        if (gen_is_scalar(view.operand))
            return typed(view, GEN_UD);
        if (holder->per_channel && mir_channel_bytes(holder) == 4 && stride_bytes(view) == 4)
            return whole(view.value, GEN_UD);
    }
    if (gen_type_is_float(view.operand.type))
        view = typed(view, GEN_UW);
    return select_emit_op(selector, GEN_MOV, select_new_vector(selector, GEN_UD), view,
                          no_source());
}

struct select_source select_in_register(struct selector *selector, struct select_source source)
{
    if (!is_immediate(source))
        return source;
    uint32_t bits = source.operand.immediate;
    enum gen_type type = source.operand.type;
    if (selector->machine->options->push_immediates) {
        unsigned dword = select_push_immediate(selector->plan->push, bits);
        if (dword != NO_POSITION)
            return element(select_payload_value(selector, MIR_AREA_PUSH, dword / 8, 1),
                           4 * (dword % 8), type);
    }
    struct select_cached *known =
        select_find_cached(selector, &selector->constants, bits, CONSTANT_AGE);
    if (!is_cached(selector, known))
        set_cached(selector, known,
                   select_emit_op(selector, GEN_MOV,
                                  element(select_new_registers(selector, 1), 0, GEN_UD),
                                  immediate(GEN_UD, bits), no_source()));
    return typed(known->source, type);
}

struct select_source select_in_vector(struct selector *selector, struct select_source source)
{
    if (source.value && !gen_is_scalar(source.operand))
        return source;
    return select_emit_op(selector, GEN_MOV, select_new_vector(selector, source.operand.type),
                          source, no_source());
}

bool select_runs_once(const struct selector *selector, ir_ref value)
{
    /* At SIMD8 one channel is no faster than all, so there it is done only for what must be a
     * scalar. */
    const struct select_value_info *info = &selector->info[value];
    return info->same_in_thread && (selector->width > 8 || info->feeds_index);
}

struct select_source select_new_place(struct selector *selector, ir_ref value, enum gen_type type)
{
    return select_runs_once(selector, value) ? select_new_scalar(selector, type)
                                             : select_new_vector(selector, type);
}

struct select_source select_define(struct selector *selector, ir_ref value, enum gen_type type)
{
    return set_cached(selector, &selector->sources[value], select_new_place(selector, value, type));
}

void select_define_as(struct selector *selector, ir_ref value, struct select_source source)
{
    struct select_cached *known = &selector->sources[value];
    set_cached(selector, known, source);
    if (bytes_of(selector, value) == 4 && value_of(selector, source.value)->wide &&
        !select_stays_in_qwords(&selector->plan->analysis, value))
        set_cached(selector, known, select_read_plain(selector, value, GEN_UD));
}
