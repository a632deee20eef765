/* What each arithmetic opcode computes. Floats take their rounding and their transcendentals
 * from the IR's definitions, so that equal programs give equal bits. */
#include "intel/simulator/alu.h"

static _Noreturn void not_simulated(const struct sim_operation *operation)
{
    sim_fault(operation->thread, "this opcode is not simulated for these types");
}

/* The outcomes of a comparison, and those that satisfy each condition. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

static const uint8_t satisfying[] = {
    [GEN_EQ] = EQUAL,
    [GEN_NE] = LESS | GREATER | UNORDERED,
    [GEN_GT] = GREATER,
    [GEN_GE] = GREATER | EQUAL,
    [GEN_LT] = LESS,
    [GEN_LE] = LESS | EQUAL,
    [GEN_UNORDERED] = UNORDERED,
};

#define ORDER(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : (a) == (b) ? EQUAL : UNORDERED)

static unsigned order_of(double a, double b)
{
    return ORDER(a, b);
}

/* The channels in which src0 and src1 satisfy the instruction's condition. */
static uint32_t compare_sources(const struct sim_operation *operation)
{
    const struct sim_values *a = &operation->sources[0], *b = &operation->sources[1];
    unsigned wanted = satisfying[operation->inst->condition];
    uint32_t mask = 0;
    EACH_LANE(i, operation) {
        unsigned order;
        if (operation->domain == SINGLE)
            order = ORDER(flushed_float(a->raw.low[i]), flushed_float(b->raw.low[i]));
        else if (operation->domain == SIZED_FLOAT)
            order = order_of(sim_float_value(operation, operation->float_size, a->integers[i]),
                             sim_float_value(operation, operation->float_size, b->integers[i]));
        else if (operation->inst->src[0].type == GEN_UQ || operation->inst->src[1].type == GEN_UQ)
            order = ORDER((uint64_t)a->integers[i], (uint64_t)b->integers[i]);
        else
            order = ORDER(a->integers[i], b->integers[i]);
        mask |= (uint32_t)((order & wanted) != 0) << i;
    }
    return mask;
}

static uint32_t compare_with_zero(const struct sim_operation *operation,
                                  const struct sim_lanes *lanes, unsigned type)
{
    uint32_t mask = 0;
    EACH_LANE(i, operation) {
        uint64_t bits = whole_lane(lanes, type, i);
        double value = gen_type_is_float(type)
                           ? sim_float_value(operation, size_of_type(type), bits)
                       : type == GEN_UQ ? (double)bits
                                        : (double)wrap_integer(bits, type);
        mask |= (uint32_t)((ORDER(value, 0) & satisfying[operation->inst->condition]) != 0) << i;
    }
    return mask;
}

/* src0 in the channels of `first`, otherwise src1. Only the one chosen needs to be defined. */
static void choose(struct sim_operation *operation, uint32_t first, uint32_t uncertain)
{
    const struct sim_values *a = &operation->sources[0], *b = &operation->sources[1];
    struct sim_values *result = &operation->result;
    EACH_LANE(i, operation) {
        const struct sim_values *chosen = first >> i & 1 ? a : b;
        if (operation->domain == SINGLE)
            result->raw.low[i] = chosen->raw.low[i];
        else
            result->integers[i] = chosen->integers[i];
    }
    result->raw.undefined = (a->raw.undefined & first) | (b->raw.undefined & ~first) | uncertain;
}

static bool selects_least(const struct gen_inst *inst)
{
    return inst->condition == GEN_LT || inst->condition == GEN_LE;
}

static bool is_min_or_max(const struct gen_inst *inst)
{
    return selects_least(inst) || inst->condition == GEN_GT || inst->condition == GEN_GE;
}

/* The IR opcode of those instructions that are exactly one, with their sources in order. */
static unsigned single_opcode(const struct gen_inst *inst)
{
    static const uint8_t functions[16] = {
        [GEN_MATH_INV] = IR_FRCP,   [GEN_MATH_LOG] = IR_FLOG2, [GEN_MATH_EXP] = IR_FEXP2,
        [GEN_MATH_SQRT] = IR_FSQRT, [GEN_MATH_RSQ] = IR_FRSQ,  [GEN_MATH_SIN] = IR_FSIN,
        [GEN_MATH_COS] = IR_FCOS,   [GEN_MATH_POW] = IR_FPOW,
    };
    switch (inst->op) {
    case GEN_ADD: return IR_FADD;
    case GEN_MUL: return IR_FMUL;
    case GEN_FRC: return IR_FFRACT;
    case GEN_RNDU: return IR_FCEIL;
    case GEN_RNDD: return IR_FFLOOR;
    case GEN_RNDE: return IR_FROUND_EVEN;
    case GEN_RNDZ: return IR_FTRUNC;
    case GEN_SEL: return selects_least(inst) ? IR_FMIN : IR_FMAX;
    case GEN_MATH: return functions[inst->math];
    default: return IR_NOP;
    }
}

/* `pln` and `line` take their coefficients from the four dwords that src0 begins. */
static void interpolate(struct sim_operation *operation)
{
    struct sim_thread *thread = operation->thread;
    const struct gen_inst *inst = operation->inst;
    struct gen_operand plane = inst->src[0], set = inst->src[1];
    struct sim_lanes *result = &operation->result.raw;
    if (plane.file != GEN_GRF || plane.indirect || plane.offset % 16 || plane.absolute ||
        (inst->op == GEN_PLN && (set.negate || set.absolute)))
        not_simulated(operation);
    unsigned first = plane.number * REGISTER_WORDS + plane.offset / 4;
    uint32_t sign = plane.negate ? IR_SIGN_BIT : 0;
    uint32_t terms[3] = {thread->words[first] ^ sign, thread->words[first + 1] ^ sign,
                         thread->words[first + 3] ^ sign};
    uint32_t plane_cause = MAX(word_cause(thread, first), word_cause(thread, first + 3));
    if (inst->op == GEN_PLN)
        plane_cause = MAX(plane_cause, word_cause(thread, first + 1));
    else
        sim_load_source(operation, set, &operation->sources[1]);

    result->undefined = inst->op == GEN_LINE ? operation->sources[1].raw.undefined : 0;
    EACH_LANE(i, operation) {
        uint32_t cause = plane_cause;
        if (inst->op == GEN_PLN) {
            unsigned u = (set.number + i / 8 * 2) * REGISTER_WORDS + i % 8, v = u + REGISTER_WORDS;
            result->low[i] = ir_interpolate(terms, thread->words[u], thread->words[v]);
            cause = cause ? cause : MAX(word_cause(thread, u), word_cause(thread, v));
        } else {
            result->low[i] =
                ir_evaluate(IR_FFMA, terms[0], operation->sources[1].raw.low[i], terms[2]);
        }
        if (cause && operation->channels >> i & 1) {
            result->undefined |= 1U << i;
            thread->cause = cause;
        }
    }
}

static void dot_product(struct sim_operation *operation)
{
    const uint32_t *a = operation->sources[0].raw.low, *b = operation->sources[1].raw.low;
    unsigned op = operation->inst->op, terms = op == GEN_DP4 ? 4 : op == GEN_DP2 ? 2 : 3;
    struct sim_lanes *result = &operation->result.raw;
    if (operation->size < 4)
        not_simulated(operation);
    for (unsigned first = 0; first < operation->size; first += 4) {
        uint32_t sum = op == GEN_DPH ? b[first + 3] : 0;
        for (unsigned i = first; i < first + terms; i++)
            sum = ir_evaluate(IR_FFMA, a[i], b[i], sum);
        for (unsigned i = first; i < first + 4; i++)
            result->low[i] = sum;
        if (result->undefined >> first & 15)
            result->undefined |= 15U << first;
    }
}

static void compute_singles(struct sim_operation *operation)
{
    const struct gen_inst *inst = operation->inst;
    const uint32_t *a = operation->sources[0].raw.low, *b = operation->sources[1].raw.low,
                   *c = operation->sources[2].raw.low;
    uint32_t *result = operation->result.raw.low;
    unsigned op = single_opcode(inst);
    if (op != IR_NOP)
        ir_evaluate_many(op, result, a, gen_source_count(inst) > 1 ? b : a, a, operation->size);
    else if (inst->op == GEN_MOV)
        memcpy(result, a, sizeof operation->result.raw.low);
    else if (inst->op == GEN_MAD)
        ir_evaluate_many(IR_FFMA, result, b, c, a, operation->size);
    else if (inst->op == GEN_LRP)
        ir_evaluate_many(IR_FLRP, result, c, b, a, operation->size);
    else if (inst->op == GEN_MAC)
        ir_evaluate_many(IR_FFMA, result, a, b, c, operation->size);
    else if (inst->op == GEN_MATH && inst->math == GEN_MATH_FDIV)
        EACH_LANE(i, operation)
            result[i] = ir_evaluate(IR_FMUL, a[i], ir_evaluate(IR_FRCP, b[i], 0, 0), 0);
    else if (gen_opcodes[inst->op].traits & GEN_DOT_PRODUCT)
        dot_product(operation);
    else
        not_simulated(operation);
}

static uint64_t compute_sized_float(const struct sim_operation *operation, unsigned i)
{
    const struct gen_inst *inst = operation->inst;
    uint64_t sources[3] = {0};
    for (unsigned which = 0; which < gen_source_count(inst); which++)
        sources[which] = operation->sources[which].integers[i];
    enum ir_bit_size size = operation->float_size;
    unsigned op = single_opcode(inst), modes = operation->float_modes;
    if (inst->op == GEN_MOV)
        return sources[0];
    if (inst->op == GEN_MAD)
        return ir_evaluate_sized(IR_FFMA, size, modes, sources[1], sources[2], sources[0]);
    if (inst->op == GEN_LRP)
        return ir_evaluate_sized(IR_FLRP, size, modes, sources[2], sources[1], sources[0]);
    if (op == IR_NOP || !(ir_op_sizes(op) >> size & 1))
        not_simulated(operation);
    return ir_evaluate_sized(op, size, modes, sources[0], sources[1], 0);
}

static int64_t divide(const struct sim_operation *operation, int64_t a, int64_t b)
{
    const struct gen_inst *inst = operation->inst;
    bool is_signed = gen_type_is_signed_integer(inst->src[0].type);
    if (inst->math == GEN_MATH_DIVIDE_BOTH)
        not_simulated(operation);
    unsigned op = inst->math == GEN_MATH_QUOTIENT ? (is_signed ? IR_IDIV : IR_UDIV)
                                                  : (is_signed ? IR_IREM : IR_UMOD);
    return wrap_integer(ir_evaluate(op, a, b, 0), is_signed ? GEN_D : GEN_UD);
}

static int64_t find_bit(unsigned op, bool is_signed, uint32_t a)
{
    if (op == GEN_FBH && is_signed && a >> 31)
        a = ~a;
    if (a == 0)
        return op == GEN_LZD ? 32 : -1;
    return op == GEN_FBL ? __builtin_ctz(a) : __builtin_clz(a);
}

/* Unsigned arithmetic wraps as the hardware's does. */
static uint64_t compute_integer(const struct sim_operation *operation, unsigned i)
{
    const struct gen_inst *inst = operation->inst;
    const struct sim_values *sources = operation->sources;
    uint64_t a = sources[0].integers[i], b = sources[1].integers[i], c = sources[2].integers[i];
    bool wide = gen_type_size(inst->src[0].type) == 8 || gen_type_size(inst->dst.type) == 8;
    bool is_signed = gen_type_is_signed_integer(inst->src[0].type), carry;
    unsigned count = b & (wide ? 63 : 31);
    switch (inst->op) {
    case GEN_MOV: return a;
    case GEN_NOT: return ~a;
    case GEN_AND: return a & b;
    case GEN_OR: return a | b;
    case GEN_XOR: return a ^ b;
    case GEN_SHL: return a << count;
    case GEN_SHR: return (wide ? a : (uint32_t)a) >> count;
    case GEN_ASR: return (int64_t)a >> count;
    case GEN_ADD: return a + b;
    case GEN_MUL: return a * b;
    case GEN_MAC: return a * b + c;
    case GEN_AVG: return (int64_t)(a + b + 1) >> 1;
    case GEN_MATH: return divide(operation, a, b);
    case GEN_LZD:
    case GEN_FBH:
    case GEN_FBL: return find_bit(inst->op, is_signed, a);
    case GEN_CBIT:
        return __builtin_popcount(a & first_channels(8 * gen_type_size(inst->src[0].type)));
    case GEN_BFREV: return ir_evaluate(IR_BITFIELD_REVERSE, a, 0, 0);
    case GEN_BFE: return ir_evaluate(is_signed ? IR_IBFE : IR_UBFE, c, b, a);
    case GEN_BFI1: return ir_evaluate(IR_BFM, a, b, 0);
    case GEN_BFI2: return ir_evaluate(IR_BFI, a, b, c);
    /* The accumulator must hold src0 times the low word of src1, from the `mul` before. */
    case GEN_MACH: return c + a * (b & ~0xFFFFULL);
    case GEN_ADDC:
    case GEN_SUBB:
        carry = inst->op == GEN_ADDC ? (uint32_t)(a + b) < (uint32_t)a : (uint32_t)a < (uint32_t)b;
        if (operation->channels >> i & 1)
            set_accumulator(operation->thread, i, carry, operation->result.raw.undefined >> i & 1);
        return inst->op == GEN_ADDC ? a + b : a - b;
    default: not_simulated(operation);
    }
}

/* `x & 0` and `x | ~0` are defined even where x is not. */
static void define_masked_results(struct sim_operation *operation)
{
    unsigned type = operation->inst->dst.type;
    int64_t deciding = wrap_integer(operation->inst->op == GEN_AND ? 0 : UINT64_MAX, type);
    EACH_CHANNEL(i, operation->result.raw.undefined)
        for (const struct sim_values *source = operation->sources; source < operation->sources + 2;
             source++)
            if (!(source->raw.undefined >> i & 1) &&
                wrap_integer(source->integers[i], type) == deciding)
                operation->result.raw.undefined &= ~(1U << i);
}

static void compute(struct sim_operation *operation, struct sim_channels channels)
{
    const struct gen_inst *inst = operation->inst;
    struct sim_values *sources = operation->sources, *result = &operation->result;
    if (inst->op == GEN_CSEL) {
        if (operation->domain == SIZED_FLOAT)
            EACH_LANE(i, operation)
                sources[2].raw.low[i] = sources[2].integers[i];
        choose(operation, compare_with_zero(operation, &sources[2].raw, GEN_F),
               sources[2].raw.undefined);
    } else if (inst->op == GEN_SEL && inst->predicate) {
        choose(operation, channels.passing, channels.uncertain);
    } else if (inst->op == GEN_SEL && (operation->domain == INTEGER || !is_min_or_max(inst))) {
        choose(operation, compare_sources(operation), result->raw.undefined);
    } else if (operation->domain == SINGLE) {
        compute_singles(operation);
    } else if (operation->domain == SIZED_FLOAT) {
        EACH_LANE(i, operation)
            result->integers[i] = compute_sized_float(operation, i);
    } else {
        EACH_LANE(i, operation)
            result->integers[i] = compute_integer(operation, i);
        if (inst->op == GEN_AND || inst->op == GEN_OR)
            define_masked_results(operation);
    }
}

static bool is_raw_copy(const struct gen_inst *inst)
{
    const struct gen_operand *source = &inst->src[0];
    return inst->op == GEN_MOV && source->file == GEN_GRF && source->type == inst->dst.type &&
           !source->negate && !source->absolute && !inst->saturate;
}

void sim_execute_alu(struct sim_thread *thread, const struct gen_inst *inst,
                     struct sim_channels channels)
{
    struct sim_operation operation; /* Large, and each part is written before it is read. */
    operation.thread = thread;
    operation.inst = inst;
    operation.size = inst->size;
    sim_choose_domain(&operation);
    operation.channels = channels.enabled & ~(inst->masked_components * 0x11111111U);
    if (inst->op != GEN_SEL)
        operation.channels &= channels.passing | channels.uncertain;
    if (inst->condition == GEN_OVERFLOW)
        sim_fault(thread, "the overflow condition is not simulated");

    struct sim_lanes *result = &operation.result.raw;
    uint32_t flags = 0;
    if (inst->op == GEN_PLN || inst->op == GEN_LINE) {
        interpolate(&operation);
    } else {
        sim_load_sources(&operation);
        if (inst->op != GEN_CMP)
            compute(&operation, channels);
    }
    if (inst->op == GEN_CMP) {
        flags = compare_sources(&operation);
        EACH_LANE(i, &operation)
            set_whole_lane(result, i, flags >> i & 1 ? UINT64_MAX : 0);
    } else {
        sim_convert_result(&operation);
        if (gen_writes_flag(inst))
            flags = compare_with_zero(&operation, result, inst->dst.type);
    }
    result->undefined = (result->undefined | channels.uncertain) & operation.channels;

    /* A copy of a dword of which only a part was written keeps that part. */
    const struct sim_lanes *copied =
        is_raw_copy(inst) && !channels.uncertain ? &operation.sources[0].raw : NULL;
    if (gen_is_arf(inst->dst, GEN_ARF_ACCUMULATOR))
        sim_write_accumulator(&operation, inst->dst);
    else
        sim_write_destination(thread, inst, operation.channels, result, copied);
    if (inst->op == GEN_MACH ||
        (inst->write_accumulator && inst->op != GEN_ADDC && inst->op != GEN_SUBB))
        sim_write_accumulator(&operation, gen_accumulator(inst->dst.type));
    if (gen_writes_flag(inst))
        sim_write_flags(thread, inst, operation.channels, flags, result->undefined);
}
