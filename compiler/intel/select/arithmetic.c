/* Arithmetic other than comparisons and selections. Most opcodes are one row of a table. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/patterns.h"

static struct select_source read_as(struct selector *selector, ir_ref value,
                                    enum select_reading reading)
{
    switch (reading) {
    case FLOATS: return select_read_float(selector, value);
    case SIGNED: return select_read_signed(selector, value);
    case LOGIC: return select_read_logic(selector, value);
    case NARROW_SIGNED: return select_read_narrow(selector, value, GEN_D);
    case NARROW_UNSIGNED: return select_read_narrow(selector, value, GEN_UD);
    default: return select_read_plain(selector, value, reading == UNSIGNED ? GEN_UD : GEN_D);
    }
}

/* Multiplying by a word is twice as fast. */
static struct select_source narrow_factor(struct select_source factor)
{
    int32_t number = (int32_t)factor.operand.immediate;
    if (!is_immediate(factor) || number < INT16_MIN || number > UINT16_MAX)
        return factor;
    return immediate(number < 0 ? GEN_W : GEN_UW, number);
}

static struct select_operation apply_pattern(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    const struct select_pattern *pattern = &select_patterns[inst->op];
    struct select_operation operation = {.native.op = pattern->op, .result = pattern->result};
    operation.native.saturate = selector->info[value].saturated || inst->op == IR_FSAT;
    if (pattern->op == GEN_MATH) {
        operation.native.math = pattern->function;
        operation.native.size = pattern->reading == FLOATS ? 0 : 8;
    } else {
        operation.native.condition = pattern->function;
    }
    struct select_source *sources = operation.sources;
    for (unsigned which = 0; which < inst->count; which++) {
        ir_ref source = inst->src[inst->count == 3 ? pattern->order[which] : which];
        sources[which] = read_as(selector, source, pattern->reading);
        if (inst->count != 2 || which == 0)
            sources[which] = select_in_register(selector, sources[which]);
    }
    if (inst->op == IR_IMUL)
        sources[1] = narrow_factor(sources[1]);
    return operation;
}

struct select_operation select_prepare_operation(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    if (inst->op == IR_FSAT && selector->info[inst->src[0]].saturated)
        value = inst->src[0];
    if (inst_of(selector, value)->op == IR_INTERPOLATE)
        return select_prepare_interpolation(selector, value);
    return apply_pattern(selector, value);
}

static void select_move(struct selector *selector, ir_ref value, enum gen_type type,
                        struct select_source source)
{
    struct gen_inst native = {.op = GEN_MOV, .saturate = selector->info[value].saturated};
    select_emit(selector, native, select_define(selector, value, type), source, no_source(),
                no_source());
}

static struct select_predicate test_nonzero(struct selector *selector, struct select_source source)
{
    struct gen_inst test = {
        .op = GEN_CMP, .condition = GEN_NE, .flag = select_allocate_flag(selector)};
    select_emit(selector, test, null_source(GEN_F), select_in_register(selector, source),
                immediate(GEN_F, 0), no_source());
    return (struct select_predicate){.flag = test.flag};
}

static void select_sign(struct selector *selector, ir_ref value, ir_ref number)
{
    struct select_source bits =
        select_in_register(selector, select_read_plain(selector, number, GEN_UD));
    struct select_predicate nonzero = test_nonzero(selector, typed(bits, GEN_F));
    struct select_source result =
        select_emit_op(selector, GEN_AND, select_define(selector, value, GEN_UD), bits,
                       immediate(GEN_UD, IR_SIGN_BIT));
    select_emit(selector, predicated(GEN_OR, nonzero), result, result,
                immediate(GEN_UD, IR_FLOAT_ONE), no_source());
}

static void select_float_logic(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    struct select_source truths[2];
    for (unsigned which = 0; which < 2; which++) {
        struct select_source number =
            select_in_register(selector, select_read_float(selector, inst->src[which]));
        struct gen_inst test = {
            .op = GEN_CMP, .condition = GEN_NE, .flag = select_allocate_flag(selector)};
        truths[which] = select_new_vector(selector, GEN_F);
        select_emit(selector, test, truths[which], number, immediate(GEN_F, 0), no_source());
    }
    unsigned op = inst->op == IR_FAND ? GEN_AND : inst->op == IR_FOR ? GEN_OR : GEN_XOR;
    struct select_source truth = select_emit_op(selector, op, select_new_vector(selector, GEN_UD),
                                                typed(truths[0], GEN_UD), typed(truths[1], GEN_UD));
    select_emit_op(selector, GEN_AND, select_define(selector, value, GEN_UD), truth,
                   immediate(GEN_UD, IR_FLOAT_ONE));
}

/* The full product is a quadword for each channel, so eight channels fill two registers. */
static void select_high_product(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    enum gen_type type = inst->op == IR_IMUL_HIGH ? GEN_D : GEN_UD;
    struct select_source a =
        select_in_register(selector, select_read_plain(selector, inst->src[0], type));
    struct select_source b = select_read_plain(selector, inst->src[1], type);
    struct select_source result = select_define(selector, value, type);
    for (unsigned first = 0; first < selector->width; first += 8) {
        mir_ref product = select_new_registers(selector, 2);
        value_of(selector, product)->unspillable = true;
        struct gen_inst native = {.op = GEN_MUL, .size = 8, .channel_offset = first};
        select_emit_one(selector, native, whole(product, type == GEN_D ? GEN_Q : GEN_UQ),
                        select_slice(selector, a, first), select_slice(selector, b, first),
                        no_source());
        native.op = GEN_MOV;
        select_emit_one(selector, native, select_slice(selector, result, first),
                        region(product, 4, type, 8, 4, 2), no_source(), no_source());
    }
}

/* The hardware counts from the top bit. */
static void select_highest_bit(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    bool is_signed = inst->op == IR_IFIND_MSB;
    struct select_source word =
        select_in_register(selector, select_read_plain(selector, inst->src[0], GEN_D));
    if (is_signed) {
        struct select_source sign = select_emit_op(
            selector, GEN_ASR, select_new_vector(selector, GEN_D), word, immediate(GEN_D, 31));
        word = select_emit_op(selector, GEN_XOR, select_new_vector(selector, GEN_D), word, sign);
    }
    struct select_source zeros =
        typed(select_emit_op(selector, GEN_LZD, select_new_vector(selector, GEN_UD),
                             typed(word, GEN_UD), no_source()),
              GEN_D);
    zeros.operand.negate = true;
    select_emit_op(selector, GEN_ADD, select_define(selector, value, GEN_D), zeros,
                   immediate(GEN_D, 31));
}

static void select_extraction(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    if (ir_is_const(selector->shader, inst->src[1])) {
        select_move(selector, value, GEN_D, select_read_narrow(selector, value, GEN_D));
        return;
    }
    bool words = gen_type_size(select_patterns[inst->op].result) == 2;
    enum gen_type type = ir_ops[inst->op].result == IR_INT ? GEN_D : GEN_UD;
    struct select_source word =
        select_in_register(selector, select_read_plain(selector, inst->src[0], type));
    struct select_source which =
        select_in_register(selector, select_read_plain(selector, inst->src[1], type));
    struct select_source bits = select_in_register(selector, immediate(type, words ? 16 : 8));
    struct select_source result = select_define(selector, value, type);
    struct select_source offset = gen_is_scalar(result.operand)
                                      ? element(select_new_registers(selector, 1), 0, type)
                                      : select_new_vector(selector, type);
    select_emit_op(selector, GEN_SHL, offset, which, immediate(type, words ? 4 : 3));
    select_emit(selector, (struct gen_inst){.op = GEN_BFE}, result, bits, offset, word);
}

static struct select_source half_of(struct select_source word, unsigned which)
{
    word.operand.type = GEN_HF;
    word.operand.offset += 2 * which;
    if (!gen_is_scalar(word.operand))
        word.operand = gen_region(word.operand, 16, 8, 2);
    return word;
}

static void select_pack_half(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    struct select_source low =
        select_in_register(selector, select_read_float(selector, inst->src[0]));
    struct select_source high =
        select_in_register(selector, select_read_float(selector, inst->src[1]));
    struct select_source result = select_define(selector, value, GEN_UD);
    /* A half-float destination is aligned to a dword, so the upper one is shifted into place. */
    struct select_source upper = select_new_vector(selector, GEN_UD);
    select_emit_op(selector, GEN_MOV, half_of(upper, 0), high, no_source());
    select_emit_op(selector, GEN_SHL, result, typed(half_of(upper, 0), GEN_UW),
                   immediate(GEN_UD, 16));
    select_emit_op(selector, GEN_MOV, half_of(result, 0), low, no_source());
}

void select_arithmetic(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    ir_ref first = inst->src[0];
    if (inst->op == IR_FSAT && selector->info[first].saturated) {
        selector->sources[value] = selector->sources[first];
        return;
    }
    if (ir_op_compares(inst->op) || selector->info[value].chained) {
        select_boolean(selector, value);
        return;
    }
    if (select_patterns[inst->op].op) {
        struct select_operation operation = apply_pattern(selector, value);
        select_emit_operation(selector, &operation,
                              select_define(selector, value, operation.result));
        return;
    }
    switch (inst->op) {
    case IR_FNEG:
    case IR_FABS: select_move(selector, value, GEN_F, select_read_float(selector, value)); break;
    case IR_INEG:
    case IR_IABS: select_move(selector, value, GEN_D, select_read_signed(selector, value)); break;
    case IR_FSIGN: select_sign(selector, value, first); break;
    case IR_FAND:
    case IR_FOR:
    case IR_FXOR: select_float_logic(selector, value, inst); break;
    case IR_IMUL_HIGH:
    case IR_UMUL_HIGH: select_high_product(selector, value, inst); break;
    case IR_UFIND_MSB:
    case IR_IFIND_MSB: select_highest_bit(selector, value, inst); break;
    case IR_PACK_HALF: select_pack_half(selector, value, inst); break;
    case IR_UNPACK_HALF_X:
    case IR_UNPACK_HALF_Y:
        select_move(
            selector, value, GEN_F,
            half_of(select_in_register(selector, select_read_plain(selector, first, GEN_UD)),
                    inst->op == IR_UNPACK_HALF_Y));
        break;
    case IR_B2F:
    case IR_B2I:
    case IR_BCSEL: select_choice(selector, value); break;
    default:
        if (!has_trait(inst->op, EXTRACTS))
            refuse(selector->machine->arena, "the back end has no code for the opcode %s",
                   ir_ops[inst->op].name);
        select_extraction(selector, value, inst);
    }
}
