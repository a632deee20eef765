/* What one invocation computed, as straight-line code: loops are unrolled, and phis and local
 * variables are looked through. Steering solves for inputs on it without running the shader. */
#ifndef CHECK_INTERPRETER_TRACE_H
#define CHECK_INTERPRETER_TRACE_H

#include "ir/ir.h"

enum interpreter_origin_kind {
    ORIGIN_NONE,
    ORIGIN_BYTES,    /* descriptor, offset */
    ORIGIN_TEXEL,    /* resource, component: of every texel */
    ORIGIN_IO_INDEX, /* stage, I/O index: of every vertex */
    ORIGIN_SYSTEM,   /* stage, enum ir_system */
};

/* Where a value from outside the shader came from. */
struct interpreter_origin {
    uint8_t kind, size; /* The size is an enum ir_bit_size. */
    uint32_t index;
    uint64_t detail;
};

static inline struct interpreter_origin origin_at(enum interpreter_origin_kind kind, uint32_t index,
                                                  uint64_t detail)
{
    return (struct interpreter_origin){kind, IR_32_BIT, index, detail};
}

static inline bool same_origin(struct interpreter_origin a, struct interpreter_origin b)
{
    return a.kind == b.kind && a.size == b.size && a.index == b.index && a.detail == b.detail;
}

/* Step 0 is the constant zero, and stands for an absent source too. */
struct interpreter_trace_step {
    ir_ref at;
    uint64_t bits;
    /* Earlier steps. Only arithmetic can be evaluated from them; any other step has its first few
     * operands, to show where values go. */
    uint32_t src[IR_INLINE_SOURCES];
    uint32_t branch; /* The last branch step that had to go its way for this one to run, or 0. */
    struct interpreter_origin origin;
};

struct interpreter_trace {
    uint32_t invocation;
    struct interpreter_trace_step *steps;
    uint32_t count, capacity; /* The run stops when the trace is full. */
};

#endif
