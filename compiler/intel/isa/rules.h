/* What the two files of the validator share. Each check gives the first rule of its topic that an
 * instruction breaks, or NULL. A check may rely on those that run before it having passed. */
#ifndef INTEL_ISA_RULES_H
#define INTEL_ISA_RULES_H

#include "intel/isa/encoding.h"

#define REQUIRE(condition, rule) \
    do {                         \
        if (!(condition))        \
            return (rule);       \
    } while (0)

#define PASS(check)                         \
    do {                                    \
        const char *broken_rule = (check);  \
        REQUIRE(!broken_rule, broken_rule); \
    } while (0)

static inline bool is_one_of(unsigned value, uint64_t set)
{
    return value < 64 && (set >> value & 1);
}

#define POWERS_TO(limit) (0x100010116ULL & ((2ULL << (limit)) - 1))

static inline bool is_direct_grf(struct gen_operand operand)
{
    return operand.file == GEN_GRF && !operand.indirect;
}

static inline bool is_register_type(const struct intel_device *device, unsigned type)
{
    return is_one_of(type, device->generation->encoding->register_types.known_types);
}

static inline unsigned destination_stride(const struct gen_inst *inst)
{
    return MAX(inst->dst.horizontal, 1) * gen_type_size(inst->dst.type);
}

/* validate_alu.c */
const char *gen_check_alu(const struct intel_device *device, const struct gen_inst *inst);

#endif
