/* A world whose inputs are a table and whose outputs are kept as they come, for code that is
 * written by hand or by a fuzzer. It is all in this header, since fuzz targets link no helpers. */
#ifndef TESTS_COMPILER_INTEL_SIMULATOR_PLAIN_WORLD_H
#define TESTS_COMPILER_INTEL_SIMULATOR_PLAIN_WORLD_H

#include "intel/simulator/simulator.h"
#include "ir/evaluate.h"

enum { PLAIN_LOCATIONS = 8, PLAIN_INVOCATIONS = 32, PLAIN_WORDS = 64 };
enum { PLAIN_UNIFORMS, PLAIN_STORAGE, PLAIN_SHARED, PLAIN_TEXTURE, PLAIN_IMAGE, PLAIN_RESOURCES };

struct plain_world {
    struct world world;
    struct ir_program program;
    struct ir_resource resources[PLAIN_RESOURCES];
    struct world_buffer buffers[PLAIN_RESOURCES];
    uint32_t words[PLAIN_RESOURCES][PLAIN_WORDS];
    uint32_t inputs[PLAIN_LOCATIONS][PLAIN_INVOCATIONS], helpers;
    uint32_t outputs[PLAIN_LOCATIONS][PLAIN_INVOCATIONS];
    uint32_t written, undefined, kept; /* A bit for each invocation; the first two of location 0. */
    struct world_sample request;       /* The last one. */
};

static inline uint32_t plain_system(struct world *world, uint32_t invocation, enum ir_system which)
{
    if (which == IR_HELPER_INVOCATION)
        return ((struct plain_world *)world)->helpers >> invocation & 1 ? IR_TRUE : 0;
    return which == IR_INVOCATION_ID ? 0 : invocation;
}

static inline uint32_t plain_input(struct world *world, uint32_t invocation, uint32_t vertex,
                                   uint32_t location)
{
    (void)vertex;
    return ((struct plain_world *)world)->inputs[location][invocation];
}

/* Every input is 2u + 3v + its location, where u is the invocation and v is 10. */
static inline void plain_plane(struct world *world, uint32_t location, bool flat, uint32_t plane[3])
{
    (void)world, (void)flat;
    memcpy(plane, (float[]){2, 3, location}, 3 * sizeof *plane);
}

static inline void plain_barycentric(struct world *world, uint32_t invocation,
                                     enum ir_barycentric mode, enum world_position position,
                                     int32_t x, int32_t y, uint32_t result[2])
{
    (void)world, (void)mode, (void)position;
    memcpy(result, (float[]){invocation + x, 10 + y}, 2 * sizeof *result);
}

/* A texel is the first coordinate's bits plus 100 times its component. */
static inline void plain_sample(struct world *world, const struct world_sample *request,
                                uint32_t result[4])
{
    ((struct plain_world *)world)->request = *request;
    for (unsigned i = 0; i < 4; i++)
        result[i] = request->coordinates[0] + 100 * i;
}

static inline void plain_load_image(struct world *world, uint32_t resource, const uint32_t at[3],
                                    uint32_t texel[4])
{
    memcpy(texel, world->buffers[resource].words + 4 * at[0] % PLAIN_WORDS, 4 * sizeof *texel);
}

static inline void plain_store_image(struct world *world, uint32_t resource, const uint32_t at[3],
                                     const uint32_t texel[4])
{
    memcpy(world->buffers[resource].words + 4 * at[0] % PLAIN_WORDS, texel, 4 * sizeof *texel);
}

static inline void plain_load_target(struct world *world, uint32_t invocation, uint32_t target,
                                     uint32_t color[4])
{
    plain_load_image(world, PLAIN_IMAGE, (uint32_t[3]){invocation + target}, color);
}

static inline void plain_output(struct world *world, uint32_t invocation, uint32_t vertex,
                                uint32_t location, uint32_t bits, bool defined)
{
    struct plain_world *plain = (struct plain_world *)world;
    (void)vertex;
    if (location < PLAIN_LOCATIONS)
        plain->outputs[location][invocation] = bits;
    plain->written |= (uint32_t)(location == 0) << invocation;
    plain->undefined |= (uint32_t)(location == 0 && !defined) << invocation;
}

static inline void plain_keep_pixel(struct world *world, uint32_t invocation)
{
    ((struct plain_world *)world)->kept |= 1U << invocation;
}

static inline void plain_end_vertices(struct world *world, uint32_t invocation, uint32_t count,
                                      const uint32_t *control)
{
    (void)world, (void)invocation, (void)count, (void)control;
}

static inline void plain_world_start(struct plain_world *plain, uint32_t invocation_count)
{
    static const uint8_t kinds[] = {IR_RESOURCE_UNIFORMS, IR_RESOURCE_STORAGE, IR_RESOURCE_SHARED,
                                    IR_RESOURCE_TEXTURE, IR_RESOURCE_IMAGE};
    *plain = (struct plain_world){
        .world = {.program = &plain->program,
                  .invocation_count = invocation_count,
                  .input_vertices = 3,
                  .buffers = plain->buffers,
                  .system = plain_system,
                  .input = plain_input,
                  .plane = plain_plane,
                  .barycentric = plain_barycentric,
                  .sample = plain_sample,
                  .load_image = plain_load_image,
                  .store_image = plain_store_image,
                  .load_target = plain_load_target,
                  .output = plain_output,
                  .keep_pixel = plain_keep_pixel,
                  .end_vertices = plain_end_vertices},
        .program = {.resources = {plain->resources, PLAIN_RESOURCES, PLAIN_RESOURCES},
                    .tessellation = {.output_vertices = 3},
                    .geometry = {.input_vertices = 3, .max_vertices = 4}},
    };
    for (unsigned i = 0; i < PLAIN_RESOURCES; i++) {
        plain->resources[i].kind = kinds[i];
        plain->buffers[i] = (struct world_buffer){plain->words[i], sizeof plain->words[i]};
    }
}

/* No constants, two slots of inputs and of outputs, and a kilobyte of scratch memory. A fragment
 * shader has one barycentric set and writes the first target. */
static inline struct gen_binary plain_binary(enum stage stage, uint32_t width, struct gen_code code)
{
    static uint16_t locations[PLAIN_LOCATIONS] = {0, 1, 2, 3, 4, 5, 6, 7};
    struct gen_entry entry = {PLAIN_LOCATIONS / 4, locations};
    uint32_t fixed = stage == STAGE_VERTEX     ? 2
                     : stage == STAGE_FRAGMENT ? 2 + width / 32 + width / 4
                     : stage == STAGE_COMPUTE  ? 1
                                               : 5;
    return (struct gen_binary){
        .device = INTEL_DEFAULT_DEVICE,
        .stage = stage,
        .width = width,
        .code = code.bytes,
        .size = code.size,
        .layout = {.push_register = fixed,
                   .input_register = fixed,
                   .inputs = entry,
                   .outputs = entry,
                   .patch = entry,
                   .scratch_bytes = 1024,
                   .fragment = {.barycentrics = 1, .vertex = entry, .written_components = {15}},
                   .geometry = {.static_count = -1, .control_slots = 2, .vertex_slots = 2},
                   .threads = stage == STAGE_COMPUTE ? PLAIN_INVOCATIONS / width : 1},
    };
}

#endif
