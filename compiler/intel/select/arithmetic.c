/* Arithmetic other than comparisons and selections. Most opcodes are one row of a table. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/patterns.h"

static inline struct select_source read_as(struct selector *selector, ir_ref value,
                                           enum select_reading reading, enum select_form form)
{
    enum gen_type type = reading_type(reading, bytes_of(selector, value));
    switch (reading) {
    case FLOATS:
    case SIGNED: return select_read_number(selector, value, type, form);
    case LOGIC: return select_read_logic(selector, value, type, form);
    default: return select_read(selector, value, type, form);
    }
}

static enum select_form form_for(const struct ir_inst *inst)
{
    if (inst->count == 3 || select_patterns[inst->op].op == GEN_MATH)
        return FORM_PACKED;
    /* A byte is read as a word in any case. */
    return has_trait(inst->op, EXTENDS) || inst->bit_size == IR_16_BIT ? FORM_EXTENDED
                                                                       : FORM_STRIDED;
}

void select_read_pair(struct selector *selector, const struct ir_inst *inst,
                      struct select_source sources[2])
{
    enum select_reading reading = select_patterns[inst->op].reading;
    enum select_form form = form_for(inst);
    for (unsigned which = 0; which < 2; which++)
        sources[which] = read_as(selector, inst->src[which], reading, form);
    if (reading == FLOATS)
        return;
    /* The widest source sets the size at which the instruction works. Only a sum or a product of
     * words keeps the bits above them. */
    unsigned bytes = bytes_of(selector, inst->src[0]);
    unsigned widest = MAX(MAX(element_bytes(sources[0]), element_bytes(sources[1])), 2);
    if (widest < bytes && (bytes == 8 || (inst->op != IR_IADD && inst->op != IR_IMUL)))
        sources[0] = read_as(selector, inst->src[0], reading, FORM_STRIDED);
}

static void read_shift(struct selector *selector, ir_ref value, struct select_source sources[2])
{
    const struct ir_inst *inst = inst_of(selector, value);
    unsigned bytes = bytes_of(selector, value);
    enum gen_type type = reading_type(select_patterns[inst->op].reading, bytes);
    if (inst->op == IR_ISHL) {
        sources[0] = read_as(selector, inst->src[0], PLAIN_SIGNED, FORM_EXTENDED);
        sources[0] = element_bytes(sources[0]) == bytes ? typed(sources[0], type) : sources[0];
    } else {
        sources[0] =
            select_read(selector, inst->src[0], type, bytes == 8 ? FORM_STRIDED : FORM_EXTENDED);
    }
    bool is_full = element_bytes(sources[0]) == 4;
    sources[1] = select_read(selector, inst->src[1], gen_resize_type(type, 4),
                             bytes == 2 || (bytes == 4 && is_full) ? FORM_EXTENDED : FORM_STRIDED);
    if (bytes != 2)
        return;
    /* The hardware takes five bits of a word's count too. */
    struct select_source count = sources[1];
    if (is_immediate(count))
        sources[1] = immediate(GEN_UW, count.operand.immediate % 16);
    else
        sources[1] = select_emit_op(selector, GEN_AND, select_new_place(selector, value, GEN_UW),
                                    element_bytes(count) == 4 ? part_of(count, 0, GEN_UW) : count,
                                    immediate(GEN_UW, 15));
}

/* Multiplying by a word is twice as fast. */
static struct select_source narrow_factor(struct select_source factor)
{
    int32_t number = (int32_t)factor.operand.immediate;
    if (!is_immediate(factor) || number < INT16_MIN || number > UINT16_MAX)
        return factor;
    return immediate(number < 0 ? GEN_W : GEN_UW, number);
}

/* The greatest that an unsigned dword can be, as far as its last few operations show. */
static uint64_t upper_bound(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (inst->op == IR_CONST)
        return inst->index;
    if (inst->op == IR_SYSTEM &&
        (inst->index == IR_LOCAL_INDEX || inst->index == IR_SUBGROUP_INVOCATION))
        return UINT16_MAX / 32;
    if (!depth || !ir_op_is(inst->op, IR_ARITHMETIC) || inst->count < 2)
        return UINT32_MAX;
    uint64_t a = upper_bound(shader, inst->src[0], depth - 1);
    uint64_t b = upper_bound(shader, inst->src[inst->count - 1], depth - 1);
    bool is_known = ir_is_const(shader, inst->src[inst->count - 1]);
    switch (inst->op) {
    case IR_IAND:
    case IR_UMIN: return MIN(a, b);
    case IR_IADD:
    case IR_IOR: return MIN(a + b, UINT32_MAX);
    case IR_IMUL: return MIN(a * b, UINT32_MAX);
    case IR_ISHL: return is_known ? MIN(a << b % 32, UINT32_MAX) : UINT32_MAX;
    case IR_USHR: return is_known ? a >> b % 32 : a;
    case IR_UBFE: return is_known ? (1u << b % 32) - 1 : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

/* Of a dword and something smaller, the dword must come first. */
static void order_factors(struct selector *selector, const struct ir_inst *inst,
                          struct select_source factors[2])
{
    factors[1] = narrow_factor(factors[1]);
    for (unsigned which = 2;
         which-- > 0 && element_bytes(factors[0]) + element_bytes(factors[1]) == 8;) {
        if (factors[which].value &&
            upper_bound(selector->shader, inst->src[which], 3) <= UINT16_MAX)
            factors[which] = part_of(factors[which], 0, GEN_UW);
    }
    if (element_bytes(factors[0]) == 4 || element_bytes(factors[1]) < 4)
        return;
    struct select_source dword = select_in_register(selector, factors[1]);
    factors[1] = factors[0];
    factors[0] = dword;
}

static struct select_operation apply_pattern(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    const struct select_pattern *pattern = &select_patterns[inst->op];
    struct select_operation operation = {
        .native.op = pattern->op,
        .result = gen_resize_type(pattern->result, bytes_of(selector, value))};
    operation.native.saturate = selector->info[value].saturated || has_trait(inst->op, CLAMPS);
    if (pattern->op == GEN_MATH) {
        operation.native.math = pattern->function;
        operation.native.size = operation.result == GEN_F ? 0 : 8;
    } else {
        operation.native.condition = pattern->function;
    }
    struct select_source *sources = operation.sources;
    if (inst->count == 3) {
        for (unsigned which = 0; which < 3; which++) {
            struct select_source source =
                read_as(selector, inst->src[pattern->order[which]], pattern->reading, FORM_PACKED);
            /* A double cannot be replicated. */
            sources[which] = operation.result == GEN_DF ? select_in_vector(selector, source)
                                                        : select_in_register(selector, source);
        }
    } else if (inst->count == 1) {
        sources[0] = read_as(selector, inst->src[0], pattern->reading, form_for(inst));
    } else if (ir_op_is(inst->op, IR_SHIFT)) {
        read_shift(selector, value, sources);
    } else {
        select_read_pair(selector, inst, sources);
    }
    sources[0] = select_in_register(selector, sources[0]);
    if (inst->op == IR_IMUL && inst->bit_size == IR_32_BIT)
        order_factors(selector, inst, sources);
    return operation;
}

/* A word that is stored lies in the low half of a dword, as its message wants it. */
static struct select_source define_result(struct selector *selector, ir_ref value,
                                          const struct select_operation *operation)
{
    const struct gen_inst *native = &operation->native;
    if (gen_type_size(operation->result) != 2 || !selector->info[value].payload_uses ||
        native->op == GEN_MATH || gen_is_three_source(native))
        return select_define(selector, value, operation->result);
    return set_cached(selector, &selector->sources[value],
                      part_of(select_new_place(selector, value, GEN_UD), 0, operation->result));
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

static void select_modifier(struct selector *selector, ir_ref value, enum select_reading reading)
{
    struct select_source source = read_as(selector, value, reading, FORM_STRIDED);
    source = select_in_register(selector, source);
    select_emit_op(selector, GEN_MOV, select_define(selector, value, source.operand.type), source,
                   no_source());
}

static void select_sign(struct selector *selector, ir_ref value, ir_ref number)
{
    enum ir_bit_size size = inst_of(selector, value)->bit_size;
    enum gen_type type = gen_integer_type(ir_bits(size) / 8, false);
    enum gen_type float_type = reading_type(FLOATS, ir_bits(size) / 8);
    struct select_source bits =
        select_in_register(selector, select_read(selector, number, type, FORM_STRIDED));
    struct gen_inst test = {
        .op = GEN_CMP, .condition = GEN_NE, .flag = select_allocate_flag(selector)};
    select_emit(selector, test, null_source(float_type), typed(bits, float_type),
                immediate(float_type, 0), no_source());
    struct select_source result =
        select_emit_op(selector, GEN_AND, select_define(selector, value, type), bits,
                       immediate(type, ir_sign_bit(size)));
    select_emit(selector, predicated(GEN_OR, (struct select_predicate){.flag = test.flag}), result,
                result, immediate(type, ir_float_bits(size, 1)), no_source());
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

static void select_high_product(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    enum gen_type type = inst->op == IR_IMUL_HIGH ? GEN_D : GEN_UD;
    struct select_source a =
        select_in_register(selector, select_read(selector, inst->src[0], type, FORM_STRIDED));
    struct select_source b = select_read(selector, inst->src[1], type, FORM_STRIDED);
    struct select_source product = select_emit_op(
        selector, GEN_MUL, select_new_place(selector, value, gen_resize_type(type, 8)), a, b);
    select_define_as(selector, value, part_of(product, 4, type));
}

/* The hardware counts from the top bit. */
static void select_highest_bit(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    bool is_signed = inst->op == IR_IFIND_MSB;
    struct select_source word =
        select_in_register(selector, select_read_plain(selector, inst->src[0], GEN_D));
    if (is_signed) {
        struct select_source sign =
            select_emit_op(selector, GEN_ASR, select_new_place(selector, value, GEN_D), word,
                           immediate(GEN_D, 31));
        word =
            select_emit_op(selector, GEN_XOR, select_new_place(selector, value, GEN_D), word, sign);
    }
    struct select_source zeros =
        typed(select_emit_op(selector, GEN_LZD, select_new_place(selector, value, GEN_UD),
                             typed(word, GEN_UD), no_source()),
              GEN_D);
    zeros.operand.negate = true;
    select_emit_op(selector, GEN_ADD, select_define(selector, value, GEN_D), zeros,
                   immediate(GEN_D, 31));
}

static void select_extraction(struct selector *selector, ir_ref value, const struct ir_inst *inst)
{
    bool words = gen_type_size(select_patterns[inst->op].result) == 2;
    enum gen_type type = ir_ops[inst->op].result == IR_INT ? GEN_D : GEN_UD;
    struct select_source word =
        select_in_register(selector, select_read_plain(selector, inst->src[0], type));
    struct select_source which =
        select_in_register(selector, select_read_plain(selector, inst->src[1], type));
    struct select_source bits = select_in_register(selector, immediate(type, words ? 16 : 8));
    struct select_source result = select_define(selector, value, type);
    struct select_source offset = select_new_place(selector, value, type);
    select_emit_op(selector, GEN_SHL, offset, which, immediate(type, words ? 4 : 3));
    select_emit(selector, (struct gen_inst){.op = GEN_BFE}, result, bits, offset, word);
}

void select_require_size(const struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    unsigned lacking = selector->device->features.lacks_sizes[inst->op];
    if (!lacking)
        return;
    enum ir_bit_size size = ir_operating_size(selector->shader, inst);
    if (lacking >> size & 1)
        refuse(selector->machine->arena, "the back end has no code for the opcode %s at %u bits",
               ir_ops[inst->op].name, ir_bits(size));
}

void select_arithmetic(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    ir_ref first = inst->src[0];
    select_require_size(selector, value);
    if (inst->op == IR_FSAT && selector->info[first].saturated) {
        selector->sources[value] = selector->sources[first];
        return;
    }
    if (is_comparison(inst->op) || selector->info[value].chained) {
        select_boolean(selector, value);
        return;
    }
    if (has_trait(inst->op, CONVERTS)) {
        select_conversion(selector, value);
        return;
    }
    if (select_patterns[inst->op].op) {
        struct select_operation operation = apply_pattern(selector, value);
        select_emit_operation(selector, &operation, define_result(selector, value, &operation));
        return;
    }
    switch (inst->op) {
    case IR_FNEG:
    case IR_FABS: select_modifier(selector, value, FLOATS); break;
    case IR_INEG:
    case IR_IABS: select_modifier(selector, value, SIGNED); break;
    case IR_FSIGN: select_sign(selector, value, first); break;
    case IR_FAND:
    case IR_FOR:
    case IR_FXOR: select_float_logic(selector, value, inst); break;
    case IR_IMUL_HIGH:
    case IR_UMUL_HIGH: select_high_product(selector, value, inst); break;
    case IR_UFIND_MSB:
    case IR_IFIND_MSB: select_highest_bit(selector, value, inst); break;
    case IR_PACK_32:
    case IR_PACK_64:
    case IR_PACK_HALF: select_pack(selector, value); break;
    case IR_UNPACK_HALF_X:
    case IR_UNPACK_HALF_Y: select_unpack_half(selector, value); break;
    case IR_U2U32:
    case IR_UNPACK_64_Y:
        select_define_as(selector, value, select_read(selector, value, GEN_UD, FORM_STRIDED));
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
