/* What is known of a value without running the shader. Values have no type, so a range describes
 * the same bits in each way that an opcode may read them. */
#ifndef RULES_RANGE_H
#define RULES_RANGE_H

#include "ir/builder.h"

struct range {
    double low, high;    /* As a float that is no NaN, with 32-bit denormals as zeros. */
    int64_t least, most; /* As a signed integer. */
    uint64_t possible;   /* The bits that may be set. */
    bool number;         /* Not a NaN. */
    bool integral;       /* A whole number, an infinity or a NaN. */
    uint8_t size;        /* enum ir_bit_size */
};

static inline uint64_t range_unsigned_least(const struct range *a)
{
    return a->least >= 0 || a->most < 0 ? (uint64_t)a->least & ir_all_ones(a->size) : 0;
}

static inline uint64_t range_unsigned_most(const struct range *a)
{
    return a->least >= 0 || a->most < 0 ? (uint64_t)a->most & ir_all_ones(a->size) : a->possible;
}

static inline bool range_is_boolean(const struct range *range)
{
    return range->least >= -1 && range->most <= 0;
}

struct range range_of_anything(enum ir_bit_size size);
struct range range_of_constant(enum ir_bit_size size, uint64_t bits);

/* Of a 32-bit value. */
struct range range_of_integers(int32_t least, int32_t most);

struct range range_of_either(const struct range *a, const struct range *b);

/* Covers every result of an arithmetic opcode on sources within `sources`, in the default float
 * mode. The same pointer twice stands for the same value. */
struct range range_of_operation(unsigned op, const struct range *const sources[3]);

/* The ranges of a shader that is being built, worked out when first asked for. All zeros is an
 * empty one. The `facts` of the builder's notes index it. */
struct range_cache {
    LIST(struct range) ranges;
};

struct range range_of_value(struct range_cache *cache, struct ir_builder *builder, ir_ref value);

#endif
