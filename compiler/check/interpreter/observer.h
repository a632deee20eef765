/* What `--check` adds to a run of the interpreter: an error bound with every value that comes in or
 * goes out. These callbacks take the place of the world's own, where it has one of the same
 * name. */
#ifndef CHECK_INTERPRETER_OBSERVER_H
#define CHECK_INTERPRETER_OBSERVER_H

#include "check/interpreter/shadow_memory.h"
#include "ir/world.h"

struct interpreter_observer {
    /* Bound what inexact rewrites could do to values that are not IR_EXACT, and leave open what the
     * source language does. */
    bool inexact;
    bool strict_derivatives; /* An implicit level of detail needs the whole quad to be running. */
    struct interpreter_shadow *shadow;

    /* In a fragment shader: of the interpolated value, or with vertex 0 of the flat one. */
    float (*input_bound)(struct world *, uint32_t invocation, uint32_t vertex, uint32_t location);
    /* `spread` is the sum of the radii of the request's floats. */
    void (*sample)(struct world *, const struct world_sample *, float spread, uint32_t result[4],
                   float bounds[4]);
    /* The error bound of what `world_is_resident` says. */
    float (*residency_bound)(struct world *, const struct world_sample *, float spread);
    /* The place of a texel's first word in the shadow's `memory`. */
    uint32_t (*texel_word)(struct world *, uint32_t descriptor, const uint32_t at[3]);
    /* May be NULL. The instruction is about to move one of its values at this offset. */
    void (*touch)(struct world *, uint32_t descriptor, uint64_t offset, ir_ref at,
                  unsigned component);
    void (*output)(struct world *, uint32_t invocation, uint32_t vertex, uint32_t location,
                   uint32_t bits, float bound);
    /* All that this invocation does has an unbounded error: whether the pixel is kept, which
     * vertices it emits, and its outputs. */
    void (*taint)(struct world *, uint32_t invocation, float bound);
};

#endif
