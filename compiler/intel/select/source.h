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
    if (type == GEN_UW || type == GEN_W)
        bits = (bits & 0xffff) * 0x10001u;
    return (struct select_source){
        .operand = {.type = type, .file = GEN_IMMEDIATE, .immediate = bits}};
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

#endif
