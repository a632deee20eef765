/* The state of one run, shared by the files of the interpreter. A channel is an invocation. */
#ifndef CHECK_INTERPRETER_STATE_H
#define CHECK_INTERPRETER_STATE_H

#include "check/interpreter/interface.h"
#include "check/interpreter/interpreter.h"
#include "check/interpreter/observer.h"

/* An odd number as a float and a large one as an integer, so that a use of it shows. */
#define UNDEFINED_BITS 0x449a5225u

static inline uint64_t undefined_bits(enum ir_bit_size size)
{
    return size == IR_64_BIT ? 0x40934a44449a5225u : UNDEFINED_BITS & ir_all_ones(size);
}

/* A value in storage that no SSA value names. All zeros is one that was never written. */
struct interpreter_cell {
    uint32_t bits;
    float bound;
    bool written;
};

struct interpreter_state {
    struct arena *arena;
    const struct ir_shader *shader;
    struct world *world;
    const struct interpreter_observer *observer; /* May be NULL. */
    struct interpreter_shadow *shadow;           /* May be NULL. */
    struct tracer *tracer;                       /* May be NULL. */
    struct interpreter_result result;
    uint32_t channels, subgroup_size;
    unsigned float_modes;
    bool has_subgroups; /* What the shader does depends on which channels share a thread. */

    /* By instruction. A vector's components lie one after another. Row 0 is all zeros, at any size.
     */
    struct interpreter_row *rows;
    const uint32_t *used_bytes; /* Four bits for each component. NULL if nothing can race. */
    uint8_t *running, *spare_mask;
    uint8_t *live; /* Neither a helper nor discarded. */
    /* By channel: how many enclosing branches a correct compilation might have taken otherwise. */
    uint16_t *uncertain;
    float *taint; /* See the observer's `taint`. */
    uint8_t *discarded, *out_of_range, *is_interlocked;
    uint8_t *has_written; /* Since its last memory barrier. */

    struct interpreter_cell ***variables; /* By variable and member; then by element and channel. */
    struct interpreter_cell **outputs;    /* By location, if it is ever written; then by channel. */
    struct interpreter_cell
        *patch; /* Tessellation control: the patch's locations, then each vertex's. */
};

#define FOR_RUNNING(state, channel)                                        \
    for (uint32_t channel = 0; (channel) < (state)->channels; (channel)++) \
        if ((state)->running[channel])

static inline struct interpreter_row source_row(const struct interpreter_state *state,
                                                const struct ir_inst *inst, unsigned which)
{
    return state->rows[ir_source(state->shader, inst, which)];
}

/* Whether rounding is bounded, and what the language leaves undefined is open. */
static inline bool is_source(const struct interpreter_state *state)
{
    return state->observer && state->observer->inexact;
}

static inline uint64_t sized_bits(const struct interpreter_state *state, struct interpreter_row row,
                                  enum ir_bit_size size, uint32_t channel)
{
    return row.bits[channel] |
           (size == IR_64_BIT ? (uint64_t)row.bits[state->channels + channel] << 32 : 0);
}

static inline uint64_t value_bits(const struct interpreter_state *state, ir_ref value,
                                  uint32_t channel)
{
    return sized_bits(state, state->rows[value], ir_bit_size_of(state->shader, value), channel);
}

/* The bound of a copy of a value, whose address has ERROR_BOUND_NONE or an unbounded error. */
static inline float with_error(float bound, float of_address)
{
    return of_address == ERROR_BOUND_NONE ? bound : error_bound_merge(bound, of_address);
}

static inline float bits_bound(struct interpreter_row row, uint32_t channel)
{
    return error_bound_of_bits(row.bits[channel], row.bounds[channel]);
}

/* Helpers and discarded pixels do not choose a resource's index. If theirs differs from the
 * chosen one, what they read is undefined. */
static inline float index_bound(struct interpreter_row indices, uint32_t channel, uint32_t chosen)
{
    return indices.bits[channel] == chosen ? bits_bound(indices, channel) : ERROR_BOUND_UNDEFINED;
}

static inline void set_component(const struct interpreter_state *state, ir_ref at,
                                 unsigned component, uint32_t channel, uint32_t bits, float bound)
{
    state->rows[at].bits[component * state->channels + channel] = bits;
    state->rows[at].bounds[component * state->channels + channel] = bound;
}

static inline void set_value(const struct interpreter_state *state, ir_ref at, uint32_t channel,
                             uint32_t bits, float bound)
{
    set_component(state, at, 0, channel, bits, bound);
}

static inline void set_sized_value(const struct interpreter_state *state, ir_ref at,
                                   uint32_t channel, uint64_t bits, float bound)
{
    set_value(state, at, channel, (uint32_t)bits, bound);
    if (ir_bit_size_of(state->shader, at) == IR_64_BIT)
        state->rows[at].bits[state->channels + channel] = (uint32_t)(bits >> 32);
}

static inline bool may_be_live(const struct interpreter_state *state, uint32_t channel)
{
    return state->live[channel] || state->taint[channel] != ERROR_BOUND_NONE;
}

static inline void taint_channel(struct interpreter_state *state, uint32_t channel, float bound)
{
    state->taint[channel] = MAX(state->taint[channel], bound);
}

/* arithmetic.c, subgroups.c */
void interpreter_run_arithmetic(struct interpreter_state *state, ir_ref at);
void interpreter_run_subgroup_operation(struct interpreter_state *state, ir_ref at);

/* demand.c */
const uint32_t *interpreter_find_used_bytes(struct arena *arena, const struct ir_shader *shader);

/* endless.c: at the end of an iteration, whether some running channel can never leave the loop. */
bool interpreter_is_endless(struct interpreter_state *state, const ir_ref *partners, ir_ref loop);

/* domains.c */
/* Corrects the error bounds of an arithmetic result. */
void interpreter_apply_source_language(struct interpreter_state *state, ir_ref at,
                                       const struct interpreter_row sources[3]);
void interpreter_note_out_of_range(struct interpreter_state *state, uint32_t channel);

/* roundings.c */
void interpreter_apply_roundings(struct interpreter_state *state, ir_ref at,
                                 struct interpreter_roundings *roundings);

/* trace.c */
void interpreter_start_trace(struct interpreter_state *state, struct interpreter_trace *trace);
void interpreter_trace_marker(struct interpreter_state *state, ir_ref at,
                              ir_ref partner); /* Before it runs. */
void interpreter_trace_phis(struct interpreter_state *state, ir_ref marker, unsigned which,
                            const uint8_t *mask);
void interpreter_trace_instruction(struct interpreter_state *state, ir_ref at);

/* inputs.c */
void interpreter_run_floating(struct interpreter_state *state, ir_ref at);
void interpreter_run_derivative(struct interpreter_state *state, ir_ref at);
void interpreter_run_barycentric(struct interpreter_state *state, ir_ref at);
void interpreter_run_interpolate(struct interpreter_state *state, ir_ref at);
void interpreter_run_load_input(struct interpreter_state *state, ir_ref at);
void interpreter_run_load_target(struct interpreter_state *state, ir_ref at);
void interpreter_run_clock(struct interpreter_state *state, ir_ref at);
void interpreter_run_texture(struct interpreter_state *state, ir_ref at);

/* memory.c */
void interpreter_run_buffer_access(struct interpreter_state *state, ir_ref at);
void interpreter_run_image_access(struct interpreter_state *state, ir_ref at);
void interpreter_run_barrier(struct interpreter_state *state);
void interpreter_run_memory_barrier(struct interpreter_state *state);
void interpreter_run_interlock(struct interpreter_state *state, bool begins);

/* variables.c */
void interpreter_run_variable_access(struct interpreter_state *state, ir_ref at);
void interpreter_clobber_variable(struct interpreter_state *state, const struct ir_inst *inst,
                                  uint32_t channel, float bound);

/* resources.c */
/* Calls `run` for each set of channels that must agree on the resource's index. */
void interpreter_run_on_resource(struct interpreter_state *state, ir_ref at,
                                 void (*run)(struct interpreter_state *, ir_ref));
void interpreter_clobber_resource(struct interpreter_state *state, const struct ir_inst *inst,
                                  float bound);
/* The one value of `indices` in the running channels, which must be below `limit`. Helpers and
 * discarded pixels count only if no other is running. Returns an unbounded error if the index is of
 * no use, and gives 0 if it is undefined. */
float interpreter_choose_index(struct interpreter_state *state, struct interpreter_row indices,
                               uint32_t limit, uint32_t *index);

/* The resource that an instruction names. If its index is of no use, that is the first resource,
 * and the error is unbounded. */
struct interpreter_choice {
    uint32_t descriptor, index;
    float bound;
};

struct interpreter_choice interpreter_choose_resource(struct interpreter_state *state,
                                                      const struct ir_inst *inst);

/* outputs.c */
void interpreter_prepare_outputs(struct interpreter_state *state);
void interpreter_run_output(struct interpreter_state *state, ir_ref at);
void interpreter_run_patch_access(struct interpreter_state *state, ir_ref at);
void interpreter_run_emit_vertex(struct interpreter_state *state, ir_ref at);
void interpreter_run_end_vertices(struct interpreter_state *state, ir_ref at);
void interpreter_clobber_patch(struct interpreter_state *state, float bound);
bool interpreter_has_shadowed_memory(const struct interpreter_state *state);
void interpreter_finish_outputs(struct interpreter_state *state);

#endif
