/* Turns IR values into operands. Negations and the like become source modifiers, and cost an
 * instruction only if some user cannot take one. */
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

static struct select_source read_any(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct select_cached *known = &selector->sources[value];
    if (is_cached(selector, known))
        return known->source;
    switch (inst->op) {
    case IR_CONST: return immediate(GEN_UD, inst->index);
    case IR_UNDEF: return immediate(GEN_UD, 0);
    case IR_UNIFORM: return read_uniform(selector, value);
    case IR_BARYCENTRIC: return select_barycentric_set(selector, inst->index);
    case IR_SYSTEM: return set_cached(selector, known, select_read_system(selector, inst->index));
    case IR_INPUT:
        if (selector->shader->stage == STAGE_FRAGMENT)
            return select_flat_input(selector, inst->index);
        return select_read_input(selector,
                                 selector->plan->interface->inputs.positions[inst->index]);
    default: select_arithmetic(selector, value); return known->source;
    }
}

struct select_source select_read_plain(struct selector *selector, ir_ref value, enum gen_type type)
{
    struct select_source source = read_any(selector, value);
    if (gen_type_size(source.operand.type) < 4) {
        source = select_emit_op(selector, GEN_MOV, select_new_vector(selector, GEN_UD), source,
                                no_source());
        set_cached(selector, &selector->sources[value], source);
    }
    return typed(source, type);
}

static struct select_source read_modified(struct selector *selector, ir_ref value,
                                          enum gen_type type, unsigned negation, unsigned magnitude)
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
    struct select_source source = select_read_plain(selector, value, type);
    if (!negate && !absolute)
        return source;
    source = select_in_register(selector, source);
    source.operand.negate = negate;
    source.operand.absolute = absolute;
    return source;
}

struct select_source select_read_float(struct selector *selector, ir_ref value)
{
    return read_modified(selector, value, GEN_F, IR_FNEG, IR_FABS);
}

struct select_source select_read_signed(struct selector *selector, ir_ref value)
{
    return read_modified(selector, value, GEN_D, IR_INEG, IR_IABS);
}

struct select_source select_read_logic(struct selector *selector, ir_ref value)
{
    return read_modified(selector, value, GEN_D, IR_INOT, IR_OP_COUNT);
}

struct select_source select_read_narrow(struct selector *selector, ir_ref value, enum gen_type type)
{
    const struct ir_inst *inst = inst_of(selector, value);
    if (inst->op == IR_SYSTEM) {
        struct select_source source = read_any(selector, value);
        return gen_type_size(source.operand.type) < 4 ? source : typed(source, type);
    }
    if (!has_trait(inst->op, EXTRACTS) || !ir_is_const(selector->shader, inst->src[1]))
        return select_read_plain(selector, value, type);
    enum gen_type part = select_patterns[inst->op].result;
    /* Read as a dword, a negative part would be a different unsigned number. */
    if (type == GEN_UD && gen_type_is_signed_integer(part))
        return select_read_plain(selector, value, type);
    unsigned size = gen_type_size(part), stride = 4 / size;
    struct select_source word =
        select_in_register(selector, select_read_plain(selector, inst->src[0], GEN_UD));
    word.operand.type = part;
    word.operand.offset += inst_of(selector, inst->src[1])->index % stride * size;
    if (!gen_is_scalar(word.operand))
        word.operand = gen_region(word.operand, 8 * stride, 8, stride);
    return word;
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

struct select_source select_define(struct selector *selector, ir_ref value, enum gen_type type)
{
    /* A uniform value is computed in one channel. At SIMD8 that saves nothing, so there it is done
     * only for an index, which a descriptor needs as a scalar. */
    const struct select_value_info *info = &selector->info[value];
    bool once = info->same_in_thread && (selector->width > 8 || info->feeds_index);
    struct select_source place = once ? element(select_new_registers(selector, 1), 0, type)
                                      : select_new_vector(selector, type);
    return set_cached(selector, &selector->sources[value], place);
}
