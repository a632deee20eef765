/* What is known of a value without running the shader. Values have no type, so a range describes
 * the same 32 bits in each way that an opcode may read them. */
#ifndef RULES_RANGE_H
#define RULES_RANGE_H

#include "ir/builder.h"

struct range {
    float low, high;     /* As a float that is no NaN, with denormals as zeros. */
    int32_t least, most; /* As a signed integer. */
    uint32_t possible;   /* The bits that may be set. */
    bool number;         /* Not a NaN. */
    bool integral;       /* A whole number, an infinity or a NaN. */
};

static inline bool range_is_boolean(const struct range *range)
{
    return range->least >= -1 && range->most <= 0;
}

struct range range_of_constant(uint32_t bits);

/* Covers every result of an arithmetic opcode on sources within `sources`. The same pointer twice
 * stands for the same value. */
struct range range_of_operation(unsigned op, const struct range *const sources[3]);

/* The ranges of a shader that is being built, worked out when first asked for. All zeros is an
 * empty one. The `facts` of the builder's notes index it. */
struct range_cache {
    LIST(struct range) ranges;
};

struct range range_of_value(struct range_cache *cache, struct ir_builder *builder, ir_ref value);

#endif
