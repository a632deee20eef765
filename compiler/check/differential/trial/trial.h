/* One trial: seeded inputs for a program, and runs of each stage on them.
 *
 * A program pair is a program's source IR and an optimised form of it. Each trial of the pair draws
 * memory once, then gives each stage a batch: some invocations with their inputs. Any form of the
 * stage can be run on the batch. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_TRIAL_H
#define CHECK_DIFFERENTIAL_TRIAL_TRIAL_H

#include "check/differential/trial/draw.h"
#include "check/differential/trial/memory.h"
#include "check/interpreter/interpreter.h"
#include "check/interpreter/observer.h"
#include "ir/features.h"

enum check_form { FORM_SOURCE, FORM_OPTIMISED, FORM_COUNT };

struct check_stage_pair {
    enum stage stage;
    const struct ir_shader *shaders[FORM_COUNT];
    const struct interpreter_interface *interfaces[FORM_COUNT];
    const struct check_stage_pair *producer; /* NULL for the first stage. */
    struct interpreter_io_list inputs, outputs;
    /* By input: linking has left it as it was, though it may now stand in for an equal input. */
    bool *kept;
    bool *required; /* By output: something after the stage reads it. */
    bool needs_producer, writes_memory, has_subgroups;
};

struct check_program_pair {
    struct arena *arena;
    const struct ir_program *program; /* The optimised one, which has every resource. */
    const struct ir_features *features;
    const struct check_use_analysis *analysis;
    struct check_stage_pair stages[STAGE_COUNT]; /* Those that the program has, in order. */
    uint32_t stage_count;
    uint32_t global; /* The first resource of global memory, or 0. */
};

/* `candidate` is `optimised`, or a form on the way to it; trials are the same for all of those. */
const struct check_program_pair *
check_pair_programs(struct arena *arena, const struct ir_features *features,
                    const struct check_use_analysis *analysis, const struct ir_program *source,
                    const struct ir_program *candidate, const struct ir_program *optimised);

struct check_trial {
    const struct check_program_pair *pair;
    const struct check_trial_spec *spec;
    uint32_t seed;                /* The spec's, salted for the program. */
    uint32_t number;              /* For reports: how many trials came before. */
    struct world_buffer *buffers; /* By resource: those that no shader can write. */
    struct check_memory *memory;  /* The others. May be NULL. */
    enum check_form drawing_form; /* Whose loads draw that memory: the source's, but in a probe. */
};

struct check_trial check_start_trial(const struct check_program_pair *pair,
                                     const struct check_trial_spec *spec, uint32_t number);

struct check_value {
    uint32_t bits;
    float bound;
    bool present;
};

struct check_run;

struct check_batch {
    const struct check_trial *trial;
    const struct check_stage_pair *paired;
    uint64_t seed;
    uint32_t invocation_count, input_vertices, subgroup_size;
    uint32_t helpers; /* A bit for each pixel. */
    bool back_facing;
    uint32_t input_rows, output_rows;       /* Vertices or invocations. */
    struct check_value *inputs[FORM_COUNT]; /* By input, then by row. */
    bool *drawn;                            /* By input: it does not come from the stage before. */
};

/* `produced` has the runs of the stage before, or NULLs if it has none. */
struct check_batch check_make_batch(const struct check_trial *trial,
                                    const struct check_stage_pair *paired,
                                    const struct check_run *const produced[FORM_COUNT]);

/* Gives the word's hint, and sets the enum check_use that it is drawn for. `of_load` is the hint of
 * the instruction that loads the word, or NULL if that is not known. */
const struct check_hint *check_word_hint(const struct check_program_pair *pair, uint32_t index,
                                         uint64_t word, const struct check_hint *of_load,
                                         unsigned *uses);

/* The cost of a run, in steps of one invocation. */
static inline uint64_t check_work_of(const struct check_batch *batch, uint64_t steps)
{
    return steps * (batch->invocation_count + 2) / 3;
}

/* Whether a spec may fix the value that a step of a trace brings in. If so, sets its enum
 * check_use. */
bool check_can_fix_input(const struct check_batch *batch, enum check_form form,
                         const struct interpreter_trace_step *step, unsigned *uses);

/* Whether a fixed system value is added to the usual one, which differs between invocations. */
static inline bool is_shifted_system(enum ir_system system)
{
    return system == IR_PIXEL_X || system == IR_PIXEL_Y || system == IR_VERTEX_ID;
}

/* Whether a system value that was `before` in one invocation can be fixed so that it is `after`. */
bool check_is_possible_system(enum ir_system system, uint32_t before, uint32_t after);

/* What became of one invocation. */
struct check_outcome {
    float bound;      /* See `taint` in the interpreter's observer. */
    uint32_t count;   /* Of vertices emitted; for a pixel, 1 if it is kept. */
    uint32_t control; /* A hash of the vertices' control bits. */
};

/* A world, and what a shader has done in it. */
struct check_run {
    struct world world;
    const struct check_batch *batch;
    enum check_form form;
    struct check_value *outputs; /* By output, then by row. */
    struct check_outcome *outcomes;
    struct check_memory_copy memory;
    uint32_t stray_io_index;          /* Plus 1: an output that the source does not have. */
    bool overflowed;                  /* It touched more lines than a trial can keep. */
    struct interpreter_shadow shadow; /* Has no regions unless it was interpreted. */
    struct interpreter_result result;
};

/* For the simulator, which takes the inputs of the optimised form. */
struct check_run *check_start_run(const struct check_batch *batch, enum check_form form);

/* Runs again until the races are known; `shadow.learnt` stays set if they never are. With
 * `inexact`, the error bounds cover rounding. */
struct check_run *check_interpret_form(const struct check_batch *batch, enum check_form form,
                                       bool inexact, struct interpreter_options options);

/* Runs once, to fill the trace. Returns the steps taken. */
uint64_t check_trace_form(const struct check_batch *batch, enum check_form form,
                          uint64_t step_limit, struct interpreter_trace *trace);

/* Results of an interpreted run, with all the error bounds that bear on them. */
struct check_value check_output_value(const struct check_run *run, uint32_t output, uint32_t row);
struct check_value check_memory_value(const struct check_run *run, uint32_t word);

/* Whether the run may have written to a word of the lines, and that can be seen afterwards. */
bool check_outlasts_run(const struct check_run *run, uint32_t word);

/* Of the lines that either run has touched. */
static inline uint32_t touched_words(const struct check_run *a, const struct check_run *b)
{
    return LINE_WORDS * MAX(a->memory.line_count, b->memory.line_count);
}

static inline bool same_outcome(struct check_outcome a, struct check_outcome b)
{
    return a.count == b.count && a.control == b.control;
}

/* Between the files of this folder. */
void check_fill_inputs(struct check_batch *batch,
                       const struct check_run *const produced[FORM_COUNT]);
/* One component of the texel that `key` stands for, of a texture or image without filtering. */
uint32_t check_draw_texel(const struct check_trial *trial, uint32_t resource, uint64_t key,
                          unsigned component);
struct world_buffer check_draw_buffer(const struct check_trial *trial, uint32_t resource);
/* What the drawing form's load at `at` finds in memory that nothing has touched. */
uint64_t check_draw_loaded(const struct check_batch *batch, ir_ref at, unsigned component,
                           uint32_t descriptor, uint64_t offset);
/* The enum check_use of the bytes that a step of a trace loads. */
unsigned check_uses_of_bytes(const struct check_batch *batch, enum check_form form,
                             const struct interpreter_trace_step *step);
uint32_t check_short_size(const struct check_trial *trial, uint32_t resource);
uint32_t check_input_row(const struct check_batch *batch, uint32_t invocation, uint32_t vertex);
uint32_t check_system_value(const struct check_batch *batch, uint32_t invocation,
                            enum ir_system system);
void check_seeded_barycentric(struct world *world, uint32_t invocation, enum ir_barycentric mode,
                              enum world_position position, int32_t x, int32_t y,
                              uint32_t result[2]);
void check_seeded_sample(struct world *world, const struct world_sample *request, float spread,
                         uint32_t result[4], float bounds[4]);
bool check_seeded_residency(struct world *world, const struct world_sample *request);
float check_residency_bound(struct world *world, const struct world_sample *request, float spread);

static inline bool has_short_buffer(const struct check_trial *trial, uint32_t resource)
{
    return resource && resource == trial->spec->short_buffer;
}

static inline unsigned texel_uses(const struct check_program_pair *pair, uint32_t resource)
{
    unsigned uses = pair->analysis->resources[resource].anywhere.uses;
    return pair->program->resources.items[resource].texel_type == IR_FLOAT ? uses
                                                                           : uses & ~USED_AS_FLOAT;
}

static inline bool stage_uses(const struct check_stage_pair *paired, uint32_t resource)
{
    return paired->interfaces[FORM_SOURCE]->uses[resource] ||
           paired->interfaces[FORM_OPTIMISED]->uses[resource];
}

#endif
