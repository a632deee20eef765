/* The operands of the instructions that selection emits. */
#ifndef INTEL_SELECT_SOURCE_H
#define INTEL_SELECT_SOURCE_H

#include "intel/mir/mir.h"

/* An operand: a region of a value or, with no value, an immediate or a special register. */
struct select_source {
    mir_ref value;
    struct gen_operand operand;
};

static inline struct select_source no_source(void)
{
    return (struct select_source){0};
}

static inline struct select_source null_source(enum gen_type type)
{
    return (struct select_source){.operand = gen_null(type)};
}

static inline struct select_source immediate(enum gen_type type, uint32_t bits)
{
    return (struct select_source){.operand = gen_immediate(bits, type)};
}

static inline bool is_immediate(struct select_source source)
{
    return source.operand.file == GEN_IMMEDIATE;
}

static inline bool is_present(struct select_source source)
{
    return source.value || is_immediate(source);
}

static inline struct select_source typed(struct select_source source, enum gen_type type)
{
    source.operand.type = type;
    return source;
}

static inline struct select_source whole(mir_ref value, enum gen_type type)
{
    return (struct select_source){value, gen_vector(0, type)};
}

static inline struct select_source element(mir_ref value, unsigned byte, enum gen_type type)
{
    return (struct select_source){value, gen_scalar(0, byte, type)};
}

static inline struct select_source region(mir_ref value, unsigned byte, enum gen_type type,
                                          unsigned vertical, unsigned width, unsigned horizontal)
{
    return (struct select_source){
        value, gen_region(gen_scalar(0, byte, type), vertical, width, horizontal)};
}

/* The words of a0, one for each channel. */
static inline struct select_source channel_addresses(void)
{
    return (struct select_source){.operand = gen_region(gen_address(0, GEN_UW), 8, 8, 1)};
}

static inline unsigned element_bytes(struct select_source source)
{
    return gen_type_size(source.operand.type);
}

/* From one channel's element to the next one's, in a region that steps evenly. */
static inline unsigned stride_bytes(struct select_source source)
{
    struct gen_operand operand = source.operand;
    return (operand.width == 1 ? operand.vertical : operand.horizontal) * element_bytes(source);
}

/* The part of each element that begins at `byte` and has a type that is no larger. */
static inline struct select_source part_of(struct select_source source, unsigned byte,
                                           enum gen_type type)
{
    struct gen_operand *operand = &source.operand;
    unsigned ratio = element_bytes(source) / gen_type_size(type);
    operand->type = type;
    operand->offset += byte;
    operand->vertical *= ratio;
    operand->horizontal *= ratio;
    if (operand->horizontal > 4) /* Only the vertical stride reaches further. */
        *operand = gen_region(*operand, operand->horizontal, 1, 0);
    return source;
}

#endif
