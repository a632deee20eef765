/* Runs one batch of a stage, on the simulator or the interpreter, with the session's resources. */
#include "check/interpreter/interpreter.h"
#include "check/piglit/pipeline.h"

/* For one thread, and for a whole run of the test. */
#define MOST_THREAD_STEPS 5000000ULL
#define MOST_SESSION_STEPS 1000000000ULL

void start_pipeline(struct session *session)
{
    struct pipeline *pipeline = session->pipeline = NEW(session->arena, struct pipeline);
    pipeline->tessellation.arena = session->arena;
    pipeline->vertex_words = 4 * IR_SLOT_GENERIC;
    pipeline->has_clip_vertex = true;
    for (enum stage stage = 0; stage < STAGE_FRAGMENT; stage++) {
        const struct interface *interface = session->interfaces[stage];
        if (!interface)
            continue;
        pipeline->has_clip_vertex = interface->writes[4 * IR_SLOT_CLIP_VERTEX];
        for (uint32_t location = pipeline->vertex_words; location < IR_LOCATION_COUNT; location++) {
            if (interface->writes[location])
                pipeline->vertex_words = location + 1;
        }
    }
    start_fragments(session);
}

uint32_t *take_vertices(struct session *session, enum stage stage, size_t count)
{
    struct vertex_pool *pool = &session->pipeline->pools[stage];
    size_t words = MAX(count, 1) * session->pipeline->vertex_words;
    if (words > pool->capacity) {
        pool->capacity = MAX(words, 2 * pool->capacity);
        pool->words = NEW_UNSET(session->arena, uint32_t, pool->capacity);
    }
    return memset(pool->words, 0, words * sizeof *pool->words);
}

static struct texture *resource_texture(struct world *world, uint32_t resource)
{
    const struct session *session = ((struct stage_world *)world)->session;
    if (resource >= world->program->resources.count)
        return NULL;
    bool is_image = world->program->resources.items[resource].kind == IR_RESOURCE_IMAGE;
    return (is_image ? session->images : session->textures)[session->units[resource]];
}

static void sample(struct world *world, const struct world_sample *request, uint32_t result[4])
{
    struct texel texel = sample_texture(resource_texture(world, request->resource), request);
    memcpy(result, texel.words, sizeof texel);
}

static void load_image(struct world *world, uint32_t resource, const uint32_t at[3],
                       uint32_t result[4])
{
    const struct texture *texture = resource_texture(world, resource);
    load_image_texel(texture, texture ? &world->program->resources.items[resource] : NULL, at,
                     result);
}

static void store_image(struct world *world, uint32_t resource, const uint32_t at[3],
                        const uint32_t value[4])
{
    const struct texture *texture = resource_texture(world, resource);
    store_image_texel(texture, texture ? &world->program->resources.items[resource] : NULL, at,
                      value);
}

struct stage_world make_world(struct session *session, enum stage stage)
{
    for (uint32_t i = 0; i < session->program->resources.count; i++) {
        enum ir_resource_kind kind = session->program->resources.items[i].kind;
        if (kind == IR_RESOURCE_STORAGE)
            session->buffers[i] = session->storage[session->units[i]];
        else if (kind == IR_RESOURCE_COUNTERS)
            session->buffers[i] = session->counters[session->units[i]];
    }
    struct world world = {.program = session->program,
                          .buffers = session->buffers,
                          .wants_gradients = stage >= STAGE_FRAGMENT,
                          .sample = sample,
                          .load_image = load_image,
                          .store_image = store_image};
    return (struct stage_world){world, session, stage};
}

void run_stage(struct stage_world *world)
{
    struct session *session = world->session;
    struct simulator *simulator = session->simulators[world->stage];
    const char *name = stage_name(world->stage);
    bool ended;
    if (simulator) {
        struct simulation result = simulator_run(simulator, &world->world, MOST_THREAD_STEPS);
        if (result.end == SIMULATION_FAULT)
            fail_test(session->script, "%s: %s", name, result.fault);
        ended = result.end == SIMULATION_FINISHED;
        session->steps += result.steps;
    } else {
        struct interpreter_result result =
            interpret(session->arena, session->program->shaders[world->stage], &world->world,
                      &(struct interpreter_options){.step_limit = MOST_THREAD_STEPS});
        ended = result.ended;
        session->steps += result.steps;
    }
    if (!ended)
        fail_test(session->script, "%s: a thread has not ended after %llu instructions", name,
                  MOST_THREAD_STEPS);
    if (session->steps > MOST_SESSION_STEPS)
        fail_test(session->script, "the test takes more than %llu instructions",
                  MOST_SESSION_STEPS);
}
