/* One trial: a seeded world for a program, and runs of each stage in it.
 *
 * A pairing sets a program's source IR beside an optimised form of it. Each trial of the pairing
 * draws memory once, then gives each stage a scene, in which any form of the stage can be run. */
#ifndef CHECK_DIFFERENTIAL_TRIAL_TRIAL_H
#define CHECK_DIFFERENTIAL_TRIAL_TRIAL_H

#include "check/interpreter/interpreter.h"
#include "check/interpreter/observer.h"
#include "check/differential/trial/draw.h"
#include "ir/features.h"

enum form { FORM_SOURCE, FORM_OPTIMISED, FORM_COUNT };

struct paired_stage {
    enum stage stage;
    const struct ir_shader *shaders[FORM_COUNT];
    const struct interface *interfaces[FORM_COUNT];
    const struct paired_stage *producer; /* NULL for the first stage. */
    struct port_list inputs, outputs;
    /* By input: linking has drawn no conclusion about it, unless that another input equals it. */
    bool *kept;
    bool *required; /* By output: something after the stage reads it. */
    bool needs_producer, writes_memory;
};

struct pairing {
    struct arena *arena;
    const struct ir_program *program; /* The optimised one, which has every resource. */
    const struct ir_features *features;
    const struct usage *usage;
    struct paired_stage stages[STAGE_COUNT]; /* Those that the program has, in order. */
    uint32_t stage_count;
};

/* `candidate` is `optimised`, or a form on the way to it; trials are the same for all of those. */
const struct pairing *pair_programs(struct arena *arena, const struct ir_features *features,
                                    const struct usage *usage, const struct ir_program *source,
                                    const struct ir_program *candidate,
                                    const struct ir_program *optimised);

enum { IMAGE_TEXELS = 1024 };

/* An image has texels at all coordinates. Those that a trial touches get the next free place in
 * the resource's buffer, the same for every run. */
struct texel_place {
    uint32_t at[3];
    bool taken;
};

struct trial {
    const struct pairing *pairing;
    const struct recipe *recipe;
    uint32_t seed;                /* The recipe's, salted for the program. */
    uint32_t number;              /* For reports: how many trials came before. */
    struct world_buffer *buffers; /* As they are before each run. Aliases share their words. */
    struct texel_place **places;  /* By resource. */
};

struct trial start_trial(const struct pairing *pairing, const struct recipe *recipe,
                         uint32_t number);

struct value {
    uint32_t bits;
    float doubt;
    bool present;
};

struct run;

struct scene {
    const struct trial *trial;
    const struct paired_stage *paired;
    uint64_t seed;
    uint32_t invocation_count, input_vertices;
    uint32_t helpers; /* A bit for each pixel. */
    bool back_facing;
    uint32_t input_rows, output_rows; /* Vertices or invocations. */
    struct value *inputs[FORM_COUNT]; /* By input, then by row. */
    bool *drawn;                      /* By input: it does not come from the stage before. */
};

/* `produced` has the runs of the stage before, or NULLs if it has none. */
struct scene set_scene(const struct trial *trial, const struct paired_stage *paired,
                       const struct run *const produced[FORM_COUNT]);

/* Whether a recipe may fix this value. If so, sets its enum use. */
bool can_fix_input(const struct scene *scene, struct origin origin, unsigned *uses);

/* Whether a fixed system value is added to the usual one, which differs between invocations. */
static inline bool is_shifted_system(enum ir_system system)
{
    return system == IR_PIXEL_X || system == IR_PIXEL_Y || system == IR_VERTEX_ID;
}

/* Whether a system value that was `before` in one invocation can be fixed so that it is `after`. */
bool is_possible_system(enum ir_system system, uint32_t before, uint32_t after);

/* What became of one invocation. */
struct fate {
    float doubt;      /* See `lose` in the interpreter's observer. */
    uint32_t count;   /* Of vertices emitted; for a pixel, 1 if it is kept. */
    uint32_t control; /* A hash of the vertices' control bits. */
};

/* A world, and what a shader has done in it. */
struct run {
    struct world world;
    const struct scene *scene;
    enum form form;
    struct value *outputs; /* By output, then by row. */
    struct fate *fates;
    uint32_t stray_port; /* Plus 1: an output that the source does not have. */
    bool overflowed;     /* It touched more texels than an image can keep. */
    struct watch watch;  /* Has no regions unless it was interpreted. */
    struct interpreter_result result;
};

/* For the simulator, which takes the inputs of the optimised form. */
struct run *start_run(const struct scene *scene, enum form form);

/* Runs again until the races are known; `watch.learnt` stays set if they never are. With `inexact`,
 * the doubts cover rounding. */
struct run *interpret_form(const struct scene *scene, enum form form, bool inexact,
                           struct interpreter_options options);

/* Runs once, to fill the trace. Returns the steps taken. */
uint64_t trace_form(const struct scene *scene, enum form form, uint64_t step_limit,
                    struct trace *trace);

/* Results of an interpreted run, with all the doubts that bear on them. */
struct value output_value(const struct run *run, uint32_t output, uint32_t row);
struct value memory_value(const struct run *run, uint32_t resource, uint32_t word);

/* Whether the run may have written to the resource, and that can be seen afterwards. */
bool outlasts_run(const struct run *run, uint32_t resource);

static inline bool same_fate(struct fate a, struct fate b)
{
    return a.count == b.count && a.control == b.control;
}

/* Between the files of this folder. */
void fill_inputs(struct scene *scene, const struct run *const produced[FORM_COUNT]);
/* One component of the texel that `key` stands for, of a texture or image without filtering. */
uint32_t draw_texel(const struct trial *trial, uint32_t resource, uint64_t key, unsigned component);
uint32_t input_row(const struct scene *scene, uint32_t invocation, uint32_t vertex);
uint32_t system_value(const struct scene *scene, uint32_t invocation, enum ir_system system);
void seeded_barycentric(struct world *world, uint32_t invocation, enum ir_barycentric mode,
                        enum world_position position, int32_t x, int32_t y, uint32_t result[2]);
void seeded_sample(struct world *world, const struct world_sample *request, float spread,
                   uint32_t result[4], float doubts[4]);

static inline bool is_writable(const struct ir_resource *resource)
{
    return resource->kind >= IR_RESOURCE_STORAGE && resource->kind != IR_RESOURCE_TEXTURE;
}

static inline unsigned texel_uses(const struct pairing *pairing, uint32_t resource)
{
    unsigned uses = pairing->usage->resources[resource].anywhere.uses;
    return pairing->program->resources.items[resource].texel_type == IR_FLOAT
               ? uses
               : uses & ~USED_AS_FLOAT;
}

static inline bool stage_uses(const struct paired_stage *paired, uint32_t resource)
{
    return paired->interfaces[FORM_SOURCE]->uses[resource] ||
           paired->interfaces[FORM_OPTIMISED]->uses[resource];
}

#endif
