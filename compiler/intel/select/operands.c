/* Turns IR values into operands. Negations and the like become source modifiers, and cost an
 * instruction only if some user cannot take one. */
#include "intel/select/patterns.h"
#include "intel/select/selector.h"

enum { CONSTANT_AGE = 64 };

static struct source read_uniform(struct selector *selector, ir_ref value)
{
    unsigned dword = selector->plan->push->positions[value];
    if (dword == NO_POSITION)
        return pull_uniform(selector, inst_of(selector, value));
    return element(payload_value(selector, MIR_AREA_PUSH, dword / 8, 1), 4 * (dword % 8), GEN_UD);
}

static struct source read_any(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct cached *known = &selector->sources[value];
    if (is_cached(selector, known))
        return known->source;
    switch (inst->op) {
    case IR_CONST: return immediate(GEN_UD, inst->index);
    case IR_UNDEF: return immediate(GEN_UD, 0);
    case IR_UNIFORM: return read_uniform(selector, value);
    case IR_BARYCENTRIC: return barycentric_set(selector, inst->index);
    case IR_SYSTEM: return remember(selector, known, read_system(selector, inst->index));
    case IR_INPUT:
        if (selector->shader->stage == STAGE_FRAGMENT)
            return flat_input(selector, inst->index);
        return read_input(selector, selector->plan->interface->inputs.positions[inst->index]);
    default: select_arithmetic(selector, value); return known->source;
    }
}

struct source read_plain(struct selector *selector, ir_ref value, enum gen_type type)
{
    struct source source = read_any(selector, value);
    if (gen_type_size(source.operand.type) < 4) {
        source = emit_op(selector, GEN_MOV, new_vector(selector, GEN_UD), source, no_source());
        remember(selector, &selector->sources[value], source);
    }
    return typed(source, type);
}

static struct source read_modified(struct selector *selector, ir_ref value, enum gen_type type,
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
    struct source source = read_plain(selector, value, type);
    if (!negate && !absolute)
        return source;
    source = in_register(selector, source);
    source.operand.negate = negate;
    source.operand.absolute = absolute;
    return source;
}

struct source read_float(struct selector *selector, ir_ref value)
{
    return read_modified(selector, value, GEN_F, IR_FNEG, IR_FABS);
}

struct source read_signed(struct selector *selector, ir_ref value)
{
    return read_modified(selector, value, GEN_D, IR_INEG, IR_IABS);
}

struct source read_logic(struct selector *selector, ir_ref value)
{
    return read_modified(selector, value, GEN_D, IR_INOT, IR_OP_COUNT);
}

struct source read_narrow(struct selector *selector, ir_ref value, enum gen_type type)
{
    const struct ir_inst *inst = inst_of(selector, value);
    if (inst->op == IR_SYSTEM) {
        struct source source = read_any(selector, value);
        return gen_type_size(source.operand.type) < 4 ? source : typed(source, type);
    }
    if (!has_trait(inst->op, EXTRACTS) || !ir_is_const(selector->shader, inst->src[1]))
        return read_plain(selector, value, type);
    enum gen_type part = select_recipes[inst->op].result;
    /* Read as a dword, a negative part would be a different unsigned number. */
    if (type == GEN_UD && gen_type_is_signed_integer(part))
        return read_plain(selector, value, type);
    unsigned size = gen_type_size(part), stride = 4 / size;
    struct source word = in_register(selector, read_plain(selector, inst->src[0], GEN_UD));
    word.operand.type = part;
    word.operand.offset += inst_of(selector, inst->src[1])->index % stride * size;
    if (!gen_is_scalar(word.operand))
        word.operand = gen_region(word.operand, 8 * stride, 8, stride);
    return word;
}

struct source in_register(struct selector *selector, struct source source)
{
    if (!is_immediate(source))
        return source;
    uint32_t bits = source.operand.immediate;
    enum gen_type type = source.operand.type;
    if (selector->machine->options->push_immediates) {
        unsigned dword = push_immediate(selector->plan->push, bits);
        if (dword != NO_POSITION)
            return element(payload_value(selector, MIR_AREA_PUSH, dword / 8, 1), 4 * (dword % 8),
                           type);
    }
    struct cached *known = find_keyed(selector, &selector->constants, bits, CONSTANT_AGE);
    if (!is_cached(selector, known))
        remember(selector, known,
                 emit_op(selector, GEN_MOV, element(new_registers(selector, 1), 0, GEN_UD),
                         immediate(GEN_UD, bits), no_source()));
    return typed(known->source, type);
}

struct source in_vector(struct selector *selector, struct source source)
{
    if (source.value && !gen_is_scalar(source.operand))
        return source;
    return emit_op(selector, GEN_MOV, new_vector(selector, source.operand.type), source,
                   no_source());
}

struct source define(struct selector *selector, ir_ref value, enum gen_type type)
{
    /* At eight channels a vector is no dearer than a scalar, unless a descriptor needs it. */
    const struct fact *fact = &selector->facts[value];
    bool once = fact->same_in_thread && (selector->width > 8 || fact->feeds_index);
    struct source place =
        once ? element(new_registers(selector, 1), 0, type) : new_vector(selector, type);
    return remember(selector, &selector->sources[value], place);
}
