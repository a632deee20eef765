/* What one instruction costs, in the model by which Mesa estimates cycles. The estimate and the
 * scheduler both work from it. */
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

/* Registers with bits 0 and 6 in common share a bank. */
static inline unsigned gen_bank(unsigned number)
{
    return number & 0x41;
}

/* For the register numbers of a three-source instruction. */
static inline bool gen_bank_conflict(unsigned src0, unsigned src1, unsigned src2)
{
    return gen_bank(src1) == gen_bank(src2) && src0 != src1 && src0 != src2 && src1 != src2;
}

/* In these, `written` is the size of the destination and `executed` that of the execution type
 * times the channels, both in registers. `slow` is for 64-bit types, D * D, pln and lrp. */
static inline struct gen_timing gen_alu_timing(unsigned written, unsigned executed, bool slow,
                                               bool conflict)
{
    unsigned rate = slow ? 4 : 2, delay = slow ? 4 : 0;
    return (struct gen_timing){.unit = GEN_UNIT_FPU,
                               .issue = (rate + conflict) * written,
                               .busy = rate * executed,
                               .result = 8 + delay,
                               .accumulator = 4 + delay,
                               .flag = 12 + delay};
}

static inline struct gen_timing gen_math_timing(enum gen_math function, unsigned written,
                                                unsigned executed)
{
    if (function >= GEN_MATH_DIVIDE_BOTH && function <= GEN_MATH_REMAINDER)
        return (struct gen_timing){.unit = GEN_UNIT_MATH, .issue = 2, .busy = 26, .result = 28};
    bool slow = function == GEN_MATH_POW || function == GEN_MATH_FDIV;
    return (struct gen_timing){.unit = GEN_UNIT_MATH,
                               .issue = 4 * written - 2,
                               .busy = (slow ? 8 : 4) * executed,
                               .result = slow ? 24 : 16};
}

static inline struct gen_timing gen_message_timing(enum gen_unit unit, unsigned busy, unsigned read,
                                                   unsigned result)
{
    return (struct gen_timing){
        .unit = unit, .issue = 2, .busy = busy, .read = read, .result = result};
}

/* `payload` is the length of both payloads together, and `size` the execution size. */
static inline struct gen_timing gen_send_timing(enum gen_sfid sfid, uint32_t descriptor,
                                                unsigned size, unsigned payload)
{
    unsigned executed = (size + 7) / 8, type = gen_port_type(descriptor);
    switch (sfid) {
    case GEN_SFID_SAMPLER:
        return gen_message_timing(GEN_UNIT_SAMPLER, 16 * executed, 8 + 2 * payload,
                                  750 + 2 * payload);
    case GEN_SFID_URB: return gen_message_timing(GEN_UNIT_URB, 6 * executed, 32, 200);
    case GEN_SFID_RENDER: return gen_message_timing(GEN_UNIT_RENDER, 450 * executed, 10, 300);
    case GEN_SFID_CONSTANT: return gen_message_timing(GEN_UNIT_CONSTANT, 16 * executed, 10, 100);
    case GEN_SFID_INTERPOLATOR: return gen_message_timing(GEN_UNIT_INTERPOLATOR, 14, 0, 90);
    case GEN_SFID_GATEWAY: return (struct gen_timing){.unit = GEN_UNIT_GATEWAY, .issue = 90};
    case GEN_SFID_DATA0:
    case GEN_SFID_DATA1:
        if (sfid == GEN_SFID_DATA0 && type == GEN_FENCE)
            return gen_message_timing(GEN_UNIT_DATA, 30, 10, 100);
        /* Mesa tells atomics by the type alone, so dword reads cost as much. */
        if (type == 2 || type == 3 || type == 6 || type == 7)
            return gen_message_timing(GEN_UNIT_DATA, 30 + 400 * executed, 10,
                                      100 + 400 * gen_response_length(descriptor));
        return gen_message_timing(GEN_UNIT_DATA, 20 * executed, 10, 100);
    default: return gen_message_timing(GEN_UNIT_SPAWNER, 0, 10, 0);
    }
}

enum { GEN_BRANCH_ISSUE = 8, GEN_LOOP_WEIGHT = 10 };

/* Weights stop growing here, where the result has long been saturated. */
enum { GEN_DEEPEST_WEIGHED_LOOP = 10 };

static inline uint64_t gen_loop_weight(uint32_t depth)
{
    uint64_t weight = 1;
    for (uint32_t i = 0; i < MIN(depth, GEN_DEEPEST_WEIGHED_LOOP); i++)
        weight *= GEN_LOOP_WEIGHT;
    return weight;
}

/* The size in bytes of the type in which an ALU instruction computes. */
static inline unsigned gen_execution_size(const struct gen_inst *inst)
{
    unsigned size = MAX(2, gen_type_size(inst->src[0].type));
    if (gen_source_count(inst) > 1)
        size = MAX(size, gen_type_size(inst->src[1].type));
    return size;
}

/* Of an ALU or math instruction. */
static inline __attribute__((always_inline)) struct gen_timing
gen_operation_timing(const struct gen_inst *inst)
{
    const struct gen_opcode_info *info = &gen_opcodes[inst->op];
    unsigned element = gen_execution_size(inst);
    unsigned stride = MAX(inst->dst.horizontal, 1) * gen_type_size(inst->dst.type);
    unsigned written = (inst->size * stride + 31) / 32, executed = (inst->size * element + 31) / 32;
    if (inst->op == GEN_MATH)
        return gen_math_timing(inst->math, written, executed);

    bool slow = element == 8 || inst->op == GEN_PLN || inst->op == GEN_LRP ||
                ((inst->op == GEN_MUL || inst->op == GEN_MACH) && inst->src[0].type <= GEN_D &&
                 inst->src[1].type <= GEN_D);
    bool conflict =
        info->form == GEN_FORM_THREE_SOURCE &&
        gen_bank_conflict(inst->src[0].number, inst->src[1].number, inst->src[2].number);
    struct gen_timing timing = gen_alu_timing(written, executed, slow, conflict);
    if (info->traits & GEN_DOT_PRODUCT) {
        timing.result += 4;
        timing.accumulator += 4;
        timing.flag += 4;
    }
    return timing;
}

static inline struct gen_timing gen_timing(const struct gen_inst *inst)
{
    if (gen_is_send(inst))
        return gen_send_timing(inst->sfid, inst->descriptor, inst->size,
                               gen_message_length(inst->descriptor) + inst->second_length);
    if (gen_is_branch(inst))
        return (struct gen_timing){.issue = GEN_BRANCH_ISSUE};
    if (inst->op == GEN_NOP || inst->op == GEN_WAIT)
        return (struct gen_timing){0};
    return gen_operation_timing(inst);
}

#endif
