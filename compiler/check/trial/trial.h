/* One trial: a seeded world for a program, and runs of each stage in it.
 *
 * A pairing sets a program's source IR beside an optimised form of it. Each trial of the pairing
 * draws memory once, then gives each stage a scene, in which any form of the stage can be run. */
#ifndef CHECK_TRIAL_TRIAL_H
#define CHECK_TRIAL_TRIAL_H

#include "check/interpreter/interpreter.h"
#include "check/interpreter/observer.h"
#include "check/trial/draw.h"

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
    const struct usage *usage;
    struct paired_stage stages[STAGE_COUNT]; /* Those that the program has, in order. */
    uint32_t stage_count;
};

/* `candidate` is `optimised`, or a form on the way to it; trials are the same for all of those. */
const struct pairing *pair_programs(struct arena *arena, const struct usage *usage,
                                    const struct ir_program *source,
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
    uint32_t number;
    struct world_buffer *buffers; /* As they are before each run. Aliases share their words. */
    struct texel_place **places;  /* By resource. */
};

struct trial start_trial(const struct pairing *pairing, uint32_t number);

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
};

/* With `smallest`, as few invocations as the stage can have. `produced` has the runs of the stage
 * before, or NULLs if it has none. */
struct scene set_scene(const struct trial *trial, const struct paired_stage *paired, bool smallest,
                       const struct run *const produced[FORM_COUNT]);

/* What became of one invocation. */
struct fate {
    bool lost;        /* See the interpreter's observer. */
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
                           uint64_t step_limit, uint8_t *reached);

/* Between the files of this folder. */
void fill_inputs(struct scene *scene, const struct run *const produced[FORM_COUNT]);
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

static inline bool stage_uses(const struct paired_stage *paired, uint32_t resource)
{
    return paired->interfaces[FORM_SOURCE]->uses[resource] ||
           paired->interfaces[FORM_OPTIMISED]->uses[resource];
}

#endif
