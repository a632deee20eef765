/* The way into and out of an arithmetic instruction's domain: types, source modifiers, saturation
 * and the accumulator. */
#include "intel/simulator/alu.h"

static unsigned accumulator_lane(struct gen_operand operand, unsigned element)
{
    unsigned offset = operand.number % 2 * GEN_REGISTER_SIZE + operand.offset;
    return (offset / gen_type_size(operand.type) + element) % MAX_CHANNELS;
}

static void read_accumulator(struct sim_operation *operation, struct gen_operand source,
                             struct sim_lanes *lanes)
{
    struct sim_thread *thread = operation->thread;
    lanes->undefined = 0;
    EACH_LANE(i, operation) {
        unsigned lane = accumulator_lane(source, gen_is_scalar(source) ? 0 : i);
        set_whole_lane(lanes, i, thread->accumulator[lane]);
        lanes->undefined |= (thread->undefined_accumulator >> lane & 1) << i;
    }
    lanes->undefined &= operation->channels;
    if (lanes->undefined && !thread->cause)
        thread->cause = thread->ip + 1;
}

static void convert_integers(const struct sim_operation *operation, struct gen_operand source,
                             struct sim_values *values)
{
    EACH_LANE(i, operation)
        values->integers[i] = wrap_integer(whole_lane(&values->raw, source.type, i), source.type);
    if (!source.negate && !source.absolute)
        return;
    bool bitwise = gen_opcodes[operation->inst->op].traits & GEN_LOGIC;
    EACH_LANE(i, operation) {
        uint64_t value = values->integers[i];
        if (source.absolute && source.type != GEN_UQ && (int64_t)value < 0)
            value = -value;
        if (source.negate)
            value = bitwise ? ~value : -value;
        /* A negated unsigned dword keeps a 33rd bit; a signed one wraps. */
        values->integers[i] = source.type == GEN_D ? (int32_t)value : (int64_t)value;
    }
}

void sim_load_source(struct sim_operation *operation, struct gen_operand source,
                     struct sim_values *values)
{
    struct sim_lanes *raw = &values->raw;
    if (gen_is_arf(source, GEN_ARF_ACCUMULATOR))
        read_accumulator(operation, source, raw);
    else
        sim_read_source(operation->thread, operation->inst, source, operation->channels, raw);

    if (operation->domain == INTEGER) {
        convert_integers(operation, source, values);
    } else if (operation->domain == SIZED_FLOAT) {
        EACH_LANE(i, operation)
            values->integers[i] =
                sim_load_float(operation, source, whole_lane(raw, source.type, i));
    } else {
        uint32_t kept = source.absolute ? ~IR_SIGN_BIT : UINT32_MAX;
        if (source.absolute || source.negate)
            EACH_LANE(i, operation)
                raw->low[i] = (raw->low[i] & kept) ^ (source.negate ? IR_SIGN_BIT : 0);
    }
}

/* A shift by 16 or more loses the upper word, which therefore need not be defined. */
static struct gen_operand first_source(const struct gen_inst *inst)
{
    struct gen_operand source = inst->src[0];
    if (inst->op != GEN_SHL || inst->src[1].file != GEN_IMMEDIATE ||
        gen_type_is_vector(inst->src[1].type) || !(inst->src[1].immediate & 16) ||
        !gen_type_is_dword(source.type) || !gen_type_is_dword(inst->dst.type) ||
        source.file != GEN_GRF || source.indirect || source.negate || source.absolute ||
        inst->saturate || inst->align16 || inst->write_accumulator || inst->dst.file != GEN_GRF)
        return source;
    return gen_region(gen_retype(source, GEN_UW), 2 * source.vertical, source.width,
                      2 * source.horizontal);
}

void sim_load_sources(struct sim_operation *operation)
{
    const struct gen_inst *inst = operation->inst;
    unsigned count = gen_source_count(inst);
    uint32_t undefined = 0;
    for (unsigned i = 0; i < count; i++) {
        sim_load_source(operation, i ? inst->src[i] : first_source(inst), &operation->sources[i]);
        undefined |= operation->sources[i].raw.undefined;
    }
    if (gen_opcodes[inst->op].traits & GEN_READS_ACCUMULATOR) {
        struct sim_values *third = &operation->sources[count++];
        read_accumulator(operation, gen_accumulator(GEN_Q), &third->raw);
        convert_integers(operation, gen_accumulator(GEN_Q), third);
        undefined |= third->raw.undefined;
    }
    for (; count < 3 && operation->domain == INTEGER; count++)
        memset(operation->sources[count].integers, 0, operation->size * sizeof(int64_t));
    operation->result.raw.undefined = undefined;
}

/* A sum of qwords has 65 bits. */
static uint64_t saturate_integer(const struct sim_operation *operation, unsigned i, int64_t result)
{
    const struct gen_inst *inst = operation->inst;
    __extension__ typedef __int128 exact;
    exact value = inst->src[0].type == GEN_UQ ? (exact)(uint64_t)result : result;
    if (inst->op == GEN_ADD) {
        value = 0;
        for (unsigned which = 0; which < 2; which++) {
            int64_t term = operation->sources[which].integers[i];
            value += inst->src[which].type == GEN_UQ ? (exact)(uint64_t)term : term;
        }
    }
    bool is_signed = gen_type_is_signed_integer(inst->dst.type);
    exact highest = ((exact)1 << (8 * gen_type_size(inst->dst.type) - is_signed)) - 1;
    return (uint64_t)MAX(MIN(value, highest), is_signed ? -highest - 1 : 0);
}

void sim_convert_result(struct sim_operation *operation)
{
    const struct gen_inst *inst = operation->inst;
    struct sim_values *result = &operation->result;
    uint32_t *low = result->raw.low;
    unsigned type = inst->dst.type;
    if (operation->domain == SINGLE && type == GEN_F) {
        if (inst->saturate)
            ir_evaluate_many(IR_FSAT, low, low, low, low, operation->size);
    } else if (operation->domain == INTEGER && !gen_type_is_float(type)) {
        unsigned shift = inst->op == GEN_MACH ? 32 : 0;
        EACH_LANE(i, operation) {
            int64_t value = result->integers[i] >> shift;
            set_whole_lane(&result->raw, i,
                           inst->saturate ? saturate_integer(operation, i, value)
                                          : (uint64_t)value);
        }
    } else {
        EACH_LANE(i, operation) {
            uint64_t bits = operation->domain == SINGLE ? low[i] : (uint64_t)result->integers[i];
            set_whole_lane(&result->raw, i, sim_convert_float(operation, bits));
        }
    }
}

void sim_write_accumulator(struct sim_operation *operation, struct gen_operand where)
{
    const struct sim_values *result = &operation->result;
    unsigned type = operation->inst->dst.type, op = operation->inst->op;
    bool exact = operation->domain == INTEGER && !gen_type_is_float(type) && op != GEN_CMP;
    EACH_CHANNEL(i, operation->channels)
        set_accumulator(operation->thread, accumulator_lane(where, i),
                        exact ? result->integers[i] : (int64_t)whole_lane(&result->raw, type, i),
                        result->raw.undefined >> i & 1);
}
