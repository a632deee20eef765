/* The state of one run, shared by the files of the interpreter. A channel is an invocation. */
#ifndef CHECK_INTERPRETER_STATE_H
#define CHECK_INTERPRETER_STATE_H

#include "check/interpreter/interpreter.h"
#include "check/interpreter/observer.h"

/* An odd number as a float and a large one as an integer, so that a use of it shows. */
#define UNDEFINED_BITS 0x449a5225u

/* A value in storage that no SSA value names. All zeros is one that was never written. */
struct cell {
    uint32_t bits;
    float doubt;
    bool written;
};

struct machine {
    struct arena *arena;
    const struct ir_shader *shader;
    struct world *world;
    const struct interpreter_observer *observer; /* May be NULL. */
    struct watch *watch;                         /* May be NULL. */
    struct tracer *tracer;                       /* May be NULL. */
    struct interpreter_result result;
    uint32_t channels;

    /* By instruction. A vector's components lie one after another. Row 0 is all zeros. */
    struct row *rows;
    uint8_t *components; /* A bit for each of a vector's that is taken out of it. */
    uint8_t *running;
    uint8_t *live; /* Neither a helper nor discarded. */
    /* How many of the constructs around it the channel may have taken another way. */
    uint16_t *shaky;
    float *lost; /* See the observer's `lose`. */
    uint8_t *discarded, *out_of_range;
    uint8_t *has_written; /* Since its last memory barrier. */

    struct cell ***variables; /* By variable and member; then by element and channel. */
    struct cell **outputs;    /* By location, if it is ever written; then by channel. */
    struct cell *patch;       /* Tessellation control: the patch's locations, then each vertex's. */
};

#define FOR_RUNNING(machine, channel)                                        \
    for (uint32_t channel = 0; (channel) < (machine)->channels; (channel)++) \
        if ((machine)->running[channel])

static inline struct row source_row(const struct machine *machine, const struct ir_inst *inst,
                                    unsigned which)
{
    return machine->rows[ir_source(machine->shader, inst, which)];
}

static inline float bits_doubt(struct row row, uint32_t channel)
{
    return doubt_of_bits(row.bits[channel], row.doubts[channel]);
}

/* A pixel that had no say in the chosen index reads nothing of use if its own is another. */
static inline float index_doubt(struct row indices, uint32_t channel, uint32_t chosen)
{
    return indices.bits[channel] == chosen ? bits_doubt(indices, channel) : DOUBT_UNDEFINED;
}

static inline void set_component(const struct machine *machine, ir_ref at, unsigned component,
                                 uint32_t channel, uint32_t bits, float doubt)
{
    machine->rows[at].bits[component * machine->channels + channel] = bits;
    machine->rows[at].doubts[component * machine->channels + channel] = doubt;
}

static inline void set_value(const struct machine *machine, ir_ref at, uint32_t channel,
                             uint32_t bits, float doubt)
{
    set_component(machine, at, 0, channel, bits, doubt);
}

static inline bool may_be_live(const struct machine *machine, uint32_t channel)
{
    return machine->live[channel] || machine->lost[channel] != DOUBT_NONE;
}

static inline void lose_channel(struct machine *machine, uint32_t channel, float doubt)
{
    machine->lost[channel] = MAX(machine->lost[channel], doubt);
}

/* domains.c */
/* Corrects the doubts of an arithmetic result. */
void apply_source_language(struct machine *machine, ir_ref at, const struct row sources[3]);
void note_out_of_range(struct machine *machine, uint32_t channel);

/* roundings.c */
void apply_roundings(struct machine *machine, ir_ref at, struct roundings *roundings);

/* trace.c */
void start_trace(struct machine *machine, struct trace *trace);
void trace_marker(struct machine *machine, ir_ref at, ir_ref partner); /* Before it runs. */
void trace_phis(struct machine *machine, ir_ref marker, unsigned which, const uint8_t *mask);
void trace_instruction(struct machine *machine, ir_ref at);

/* inputs.c */
void run_floating(struct machine *machine, ir_ref at);
void run_derivative(struct machine *machine, ir_ref at);
void run_barycentric(struct machine *machine, ir_ref at);
void run_interpolate(struct machine *machine, ir_ref at);
void run_load_input(struct machine *machine, ir_ref at);
void run_load_target(struct machine *machine, ir_ref at);
void run_texture(struct machine *machine, ir_ref at);

/* memory.c */
void run_buffer_access(struct machine *machine, ir_ref at);
void run_image_access(struct machine *machine, ir_ref at);
void run_variable_access(struct machine *machine, ir_ref at);
void run_barrier(struct machine *machine);
void run_memory_barrier(struct machine *machine);
void spoil_resource(struct machine *machine, const struct ir_inst *inst, float doubt);
void spoil_variable(struct machine *machine, const struct ir_inst *inst, uint32_t channel,
                    float doubt);
/* The one value of `indices` in the running channels, which must be below `limit`. Helpers and
 * discarded pixels have a say only if no other is running. Returns a total doubt if the index is of
 * no use, and gives 0 if it is undefined. */
float choose_index(struct machine *machine, struct row indices, uint32_t limit, uint32_t *index);
/* The resource that `inst` names, given its index in source `which`. Returns a total doubt, and
 * the first resource, if that index is of no use. */
float choose_resource(struct machine *machine, const struct ir_inst *inst, unsigned which,
                      uint32_t *resource);

/* outputs.c */
void prepare_outputs(struct machine *machine);
void run_output(struct machine *machine, ir_ref at);
void run_patch_access(struct machine *machine, ir_ref at);
void run_emit_vertex(struct machine *machine, ir_ref at);
void run_end_vertices(struct machine *machine, ir_ref at);
void spoil_patch(struct machine *machine, float doubt);
void finish_outputs(struct machine *machine);

#endif
