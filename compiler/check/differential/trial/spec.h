/* All that decides a trial's inputs, so that any trial can be run again. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_SPEC_H
#define CHECK_DIFFERENTIAL_TRIAL_SPEC_H

#include "check/interpreter/trace.h"

/* Independent values hardly ever make a whole vector zero, or two vectors equal. A shape replaces
 * the floats that were drawn, a vector at a time. */
enum check_shape {
    SHAPE_DRAWN,
    SHAPE_ZEROS,
    SHAPE_ONES,
    SHAPE_EQUAL,   /* Every float is one value, which is neither 0 nor 1. */
    SHAPE_MIXED,   /* Each vector is zero, or equal to many others, or as drawn. */
    SHAPE_EXTREME, /* Each vector is scaled, to magnitudes from 1e-9 to 1e9. */
};

/* A value that steering has chosen. */
struct check_fixed_input {
    struct interpreter_origin origin;
    uint64_t bits; /* For a system value that differs between invocations, what is added to it. */
};

enum { MOST_FIXED_INPUTS = 96 };

struct check_trial_spec {
    uint32_t seed; /* Also chooses the style, the number of invocations and the aliasing. */
    enum check_shape shape;
    /* It aims at values where rounding decides or a result may be undefined. Such a trial can show
     * a fault, but is no measure of how much the trials tell. */
    bool singular;
    bool has_longer_loop; /* Steering has raised a loop's trip count on purpose. */
    uint8_t
        long_loop_stages; /* A bit for each stage that has the fewest invocations and more steps. */
    uint16_t most_invocations[STAGE_COUNT]; /* Of vertices, pixels or a workgroup; 0 for the usual
                                               number. */
    uint8_t short_buffer;  /* A robust one that ends among the first few words; or 0. */
    uint8_t count_bits;    /* Of the indices and counts that are loaded from memory; 0 for few. */
    bool is_known_to_end;  /* In the optimised IR, with other data. The source gets many steps. */
    uint8_t subgroup_size; /* Of fragment and compute shaders; 0 for the least. */
    uint32_t fixed_count;
    struct check_fixed_input fixed[MOST_FIXED_INPUTS];
};

static inline bool is_drawn(const struct check_trial_spec *spec)
{
    return spec->shape == SHAPE_DRAWN && !spec->fixed_count && !spec->short_buffer;
}

static inline bool has_long_loops(const struct check_trial_spec *spec, enum stage stage)
{
    return spec->long_loop_stages >> stage & 1;
}

/* NULL if the value is left to chance. */
static inline const struct check_fixed_input *find_fixed_input(const struct check_trial_spec *spec,
                                                               struct interpreter_origin origin)
{
    for (uint32_t at = 0; at < spec->fixed_count; at++) {
        if (same_origin(spec->fixed[at].origin, origin))
            return &spec->fixed[at];
    }
    return NULL;
}

#endif
