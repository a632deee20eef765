/* Runs one batch of a stage, on the simulator or the interpreter, with the context's resources. */
#include "check/interpreter/interpreter.h"
#include "check/piglit/pipeline.h"

/* For one thread, and for a whole run of the test. */
#define MOST_THREAD_STEPS 5000000ULL
#define MOST_CONTEXT_STEPS 1000000000ULL

void piglit_start_pipeline(struct piglit_context *context)
{
    struct piglit_pipeline *pipeline = context->pipeline =
        NEW(context->arena, struct piglit_pipeline);
    pipeline->tessellation.arena = context->arena;
    pipeline->vertex_words = 4 * IR_SLOT_GENERIC;
    pipeline->has_clip_vertex = true;
    for (enum stage stage = 0; stage < STAGE_FRAGMENT; stage++) {
        const struct interpreter_interface *interface = context->interfaces[stage];
        if (!interface)
            continue;
        pipeline->has_clip_vertex = interface->writes[4 * IR_SLOT_CLIP_VERTEX];
        for (uint32_t location = pipeline->vertex_words; location < IR_LOCATION_COUNT; location++) {
            if (interface->writes[location])
                pipeline->vertex_words = location + 1;
        }
    }
    piglit_start_fragments(context);
}

uint32_t *piglit_take_vertices(struct piglit_context *context, enum stage stage, size_t count)
{
    struct piglit_vertex_pool *pool = &context->pipeline->pools[stage];
    size_t words = MAX(count, 1) * context->pipeline->vertex_words;
    if (words > pool->capacity) {
        pool->capacity = MAX(words, 2 * pool->capacity);
        pool->words = NEW_UNSET(context->arena, uint32_t, pool->capacity);
    }
    return memset(pool->words, 0, words * sizeof *pool->words);
}

static struct piglit_texture *resource_texture(struct world *world, uint32_t resource)
{
    const struct piglit_context *context = ((struct piglit_stage_world *)world)->context;
    if (resource >= world->program->resources.count)
        return NULL;
    bool is_image = world->program->resources.items[resource].kind == IR_RESOURCE_IMAGE;
    return (is_image ? context->images : context->textures)[context->units[resource]];
}

static void sample(struct world *world, const struct world_sample *request, uint32_t result[4])
{
    struct piglit_texel texel =
        piglit_sample_texture(resource_texture(world, request->resource), request);
    memcpy(result, texel.words, sizeof texel);
}

static void load_image(struct world *world, uint32_t resource, const uint32_t at[3],
                       uint32_t result[4])
{
    const struct piglit_texture *texture = resource_texture(world, resource);
    piglit_load_image_texel(texture, texture ? &world->program->resources.items[resource] : NULL,
                            at, result);
}

static void store_image(struct world *world, uint32_t resource, const uint32_t at[3],
                        const uint32_t value[4])
{
    const struct piglit_texture *texture = resource_texture(world, resource);
    piglit_store_image_texel(texture, texture ? &world->program->resources.items[resource] : NULL,
                             at, value);
}

struct piglit_stage_world piglit_make_world(struct piglit_context *context, enum stage stage)
{
    for (uint32_t i = 0; i < context->program->resources.count; i++) {
        enum ir_resource_kind kind = context->program->resources.items[i].kind;
        if (kind == IR_RESOURCE_STORAGE)
            context->buffers[i] = context->storage[context->units[i]];
        else if (kind == IR_RESOURCE_COUNTERS)
            context->buffers[i] = context->counters[context->units[i]];
    }
    struct world world = {.program = context->program,
                          .buffers = context->buffers,
                          .wants_gradients = stage >= STAGE_FRAGMENT,
                          .sample = sample,
                          .load_image = load_image,
                          .store_image = store_image};
    return (struct piglit_stage_world){world, context, stage};
}

void piglit_run_stage(struct piglit_stage_world *world)
{
    struct piglit_context *context = world->context;
    struct simulator *simulator = context->simulators[world->stage];
    const char *name = stage_name(world->stage);
    bool ended;
    if (simulator) {
        struct simulation result = simulator_run(simulator, &world->world, MOST_THREAD_STEPS);
        if (result.end == SIMULATION_FAULT)
            piglit_fail_test(context->script, "%s: %s", name, result.fault);
        ended = result.end == SIMULATION_FINISHED;
        context->steps += result.steps;
    } else {
        struct interpreter_result result =
            interpreter_run(context->arena, context->program->shaders[world->stage], &world->world,
                            &(struct interpreter_options){.step_limit = MOST_THREAD_STEPS});
        ended = result.ended;
        context->steps += result.steps;
    }
    if (!ended)
        piglit_fail_test(context->script, "%s: a thread has not ended after %llu instructions",
                         name, MOST_THREAD_STEPS);
    if (context->steps > MOST_CONTEXT_STEPS)
        piglit_fail_test(context->script, "the test takes more than %llu instructions",
                         MOST_CONTEXT_STEPS);
}
