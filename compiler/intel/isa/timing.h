/* What one instruction costs, in the model by which Mesa estimates cycles. The figures are a table
 * of the generation's. The estimate and the scheduler both work from them. */
#ifndef INTEL_ISA_TIMING_H
#define INTEL_ISA_TIMING_H

#include "intel/isa/code.h"
#include "intel/isa/messages.h"

/* All but `issue` count from the moment at which the unit accepts the instruction. */
struct gen_timing {
    uint8_t unit;
    uint8_t issue;       /* How long it holds the front end. */
    uint8_t accumulator; /* Until an accumulator that it writes is ready. */
    uint8_t flag;        /* The same for a flag. */
    uint16_t busy;       /* How long it holds its unit. */
    uint16_t read;       /* Until a message's payload may be used again. */
    uint16_t result;     /* Until the destination is ready. */
};

/* Cycles, as `base` plus `per_register` times a size in registers. */
struct gen_linear_cost {
    int16_t base, per_register;
};

/* How a class of instructions gets its struct gen_timing. */
struct gen_cost {
    uint8_t unit, accumulator, flag;
    struct gen_linear_cost issue;        /* By the size of the destination; fixed for a message. */
    struct gen_linear_cost busy;         /* By that of the execution type, over all channels. */
    struct gen_linear_cost result, read; /* By that of a message's payload. */
    uint16_t result_per_response;        /* For each register of a message's response. */
};

struct gen_timing_table {
    uint8_t bank_bits; /* Registers whose numbers agree in these bits share a bank. */
    struct gen_cost costs[GEN_COST_COUNT];
};

static inline unsigned gen_cycles(struct gen_linear_cost cost, unsigned registers)
{
    return cost.base + cost.per_register * (int)registers;
}

enum { GEN_LOOP_WEIGHT = 10 };

/* Weights stop growing here, where the result has long been saturated. */
enum { GEN_DEEPEST_WEIGHED_LOOP = 10 };

static inline uint64_t gen_loop_weight(uint32_t depth)
{
    uint64_t weight = 1;
    for (uint32_t i = 0; i < MIN(depth, GEN_DEEPEST_WEIGHED_LOOP); i++)
        weight *= GEN_LOOP_WEIGHT;
    return weight;
}

static inline enum gen_cost_class gen_message_cost_class(const struct gen_inst *send)
{
    unsigned type = gen_port_type(send->descriptor);
    switch (send->sfid) {
    case GEN_SFID_SAMPLER: return GEN_COST_SAMPLER;
    case GEN_SFID_URB: return GEN_COST_URB;
    case GEN_SFID_RENDER: return GEN_COST_RENDER;
    case GEN_SFID_CONSTANT: return GEN_COST_CONSTANT;
    case GEN_SFID_INTERPOLATOR: return GEN_COST_INTERPOLATOR;
    case GEN_SFID_GATEWAY: return GEN_COST_BARRIER;
    case GEN_SFID_DATA0:
    case GEN_SFID_DATA1:
        if (send->sfid == GEN_SFID_DATA0 && type == GEN_FENCE)
            return GEN_COST_FENCE;
        /* These are data cache 1's atomics. Mesa looks at the type and not at the cache, so data
         * cache 0's dword reads cost as much. */
        return type == 2 || type == 3 || type == 6 || type == 7 ? GEN_COST_ATOMIC : GEN_COST_DATA;
    default: return GEN_COST_SPAWNER;
    }
}

static inline struct gen_timing gen_message_timing(const struct gen_timing_table *table,
                                                   const struct gen_inst *send)
{
    const struct gen_cost *cost = &table->costs[gen_message_cost_class(send)];
    unsigned payload = gen_message_length(send->descriptor) + send->second_length;
    return (struct gen_timing){
        .unit = cost->unit,
        .issue = cost->issue.base,
        .busy = gen_cycles(cost->busy, (send->size + 7) / 8),
        .read = gen_cycles(cost->read, payload),
        .result = gen_cycles(cost->result, payload) +
                  cost->result_per_response * gen_response_length(send->descriptor),
    };
}

/* The size in bytes of the type in which an ALU instruction computes. */
static inline unsigned gen_execution_type_size(const struct gen_inst *inst)
{
    unsigned size = MAX(2, gen_type_size(inst->src[0].type));
    if (gen_source_count(inst) > 1)
        size = MAX(size, gen_type_size(inst->src[1].type));
    return size;
}

GEN_INLINE enum gen_cost_class gen_operation_cost_class(const struct gen_inst *inst,
                                                        unsigned type_size)
{
    const struct gen_opcode_info *info = &gen_opcodes[inst->op];
    if (inst->op == GEN_MATH)
        return gen_math_divides_integers(inst->math) ? GEN_COST_DIVIDE
               : gen_math_is_pow_or_fdiv(inst->math) ? GEN_COST_POW
                                                     : GEN_COST_MATH;
    if (inst->src[0].indirect && inst->src[0].vertical == GEN_VXH)
        return GEN_COST_GATHER;
    if (gen_is_arf(inst->dst, GEN_ARF_CONTROL))
        return GEN_COST_CONTROL;
    if (type_size == 8)
        return GEN_COST_ALU_64;
    if (info->traits & GEN_MULTIPLIES && gen_type_is_dword(inst->src[0].type) &&
        gen_type_is_dword(inst->src[1].type))
        return GEN_COST_DWORD_MULTIPLY;
    return info->cost_class;
}

/* The last two of three sources are read together, which takes longer from one bank. */
static inline bool gen_has_bank_conflict(const struct gen_timing_table *table,
                                         const struct gen_inst *inst)
{
    unsigned a = inst->src[0].number, b = inst->src[1].number, c = inst->src[2].number;
    return gen_is_three_source(inst) && !((b ^ c) & table->bank_bits) && a != b && a != c && b != c;
}

/* Of an ALU or math instruction. */
GEN_INLINE struct gen_timing gen_operation_timing(const struct gen_timing_table *table,
                                                  const struct gen_inst *inst)
{
    unsigned element = gen_execution_type_size(inst);
    unsigned stride = MAX(inst->dst.horizontal, 1) * gen_type_size(inst->dst.type);
    unsigned written = (inst->size * stride + 31) / 32, executed = (inst->size * element + 31) / 32;
    const struct gen_cost *cost = &table->costs[gen_operation_cost_class(inst, element)];
    return (struct gen_timing){
        .unit = cost->unit,
        .issue = gen_cycles(cost->issue, written) + gen_has_bank_conflict(table, inst) * written,
        .accumulator = cost->accumulator,
        .flag = cost->flag,
        .busy = gen_cycles(cost->busy, executed),
        .result = cost->result.base,
    };
}

static inline struct gen_timing gen_timing(const struct intel_device *device,
                                           const struct gen_inst *inst)
{
    const struct gen_timing_table *table = device->generation->timing;
    unsigned cost_class = gen_opcodes[inst->op].cost_class;
    if (gen_is_send(inst))
        return gen_message_timing(table, inst);
    if (cost_class == GEN_COST_BRANCH || cost_class == GEN_COST_FREE)
        return (struct gen_timing){.issue = table->costs[cost_class].issue.base};
    return gen_operation_timing(table, inst);
}

#endif
