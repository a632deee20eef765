/* A scene as a world: hands a shader its inputs and records what it does. */
#include "check/differential/trial/trial.h"

enum { MOST_REPEATS = 6, LONGEST_PROBE = 64 };

static struct run *run_of(struct world *world)
{
    return (struct run *)world;
}

static uint32_t give_system(struct world *world, uint32_t invocation, enum ir_system system)
{
    return system_value(run_of(world)->scene, invocation, system);
}

/* NULL for a port that neither form reads, which the hardware may push all the same. */
static const struct value *input_column(const struct run *run, uint32_t vertex, uint32_t location)
{
    const struct scene *scene = run->scene;
    bool of_patch = scene->paired->stage == STAGE_TESS_EVALUATION && vertex == WORLD_NO_VERTEX;
    uint32_t port = location + (of_patch ? FIRST_PATCH_PORT : 0);
    if (location >= IR_LOCATION_COUNT || is_absent_level(run->world.program, port))
        return NULL;
    size_t number = scene->paired->inputs.numbers[port];
    return number ? &scene->inputs[run->form][(number - 1) * scene->input_rows] : NULL;
}

static uint32_t give_input(struct world *world, uint32_t invocation, uint32_t vertex,
                           uint32_t location)
{
    const struct value *column = input_column(run_of(world), vertex, location);
    return column ? column[input_row(run_of(world)->scene, invocation, vertex)].bits : 0;
}

static void give_plane(struct world *world, uint32_t location, bool flat, uint32_t plane[3])
{
    const struct value *corners = input_column(run_of(world), 0, location);
    plane[0] = plane[1] = 0;
    plane[2] = corners ? corners[0].bits : 0;
    for (unsigned axis = 0; corners && !flat && axis < 2; axis++) {
        if (corners[axis + 1].bits != plane[2])
            plane[axis] = ir_evaluate(IR_FADD, corners[axis + 1].bits, plane[2] ^ IR_SIGN_BIT, 0);
    }
}

/* Every pixel is a weighted mean of the corners. Linking may put a corner's value in its place if
 * all are equal, and that keeps the sign of a zero, which interpolation does not. */
static float interpolated_doubt(const struct value corners[3])
{
    float doubt = DOUBT_NONE, size = 0;
    bool level = true;
    for (unsigned at = 0; at < 3; at++) {
        doubt = doubt_merge(doubt, corners[at].doubt);
        size += fabsf(ir_as_float(corners[at].bits));
        level &= corners[at].bits == corners[0].bits;
    }
    if (doubt_is_total(doubt) || (doubt == DOUBT_NONE && !level))
        return doubt;
    if (doubt <= 0)
        return doubt_merge(doubt, DOUBT_NUMBER);
    return size < DOUBT_UNKNOWN ? doubt + (float)DOUBT_ROUNDING * size : DOUBT_UNKNOWN;
}

static float give_input_doubt(struct world *world, uint32_t invocation, uint32_t vertex,
                              uint32_t location)
{
    const struct run *run = run_of(world);
    const struct value *column = input_column(run, vertex, location);
    if (!column)
        return DOUBT_UNDEFINED;
    float doubt = run->scene->paired->stage == STAGE_FRAGMENT && vertex == WORLD_NO_VERTEX
                      ? interpolated_doubt(column)
                      : column[input_row(run->scene, invocation, vertex)].doubt;
    /* The binary is given the very bits that the optimised form is. */
    return run->form == FORM_SOURCE || doubt == DOUBT_UNDEFINED ? doubt : DOUBT_NONE;
}

static void give_sample(struct world *world, const struct world_sample *request, uint32_t result[4])
{
    float doubts[4];
    seeded_sample(world, request, 0, result, doubts);
}

static bool keeps_texels(const struct run *run, uint32_t resource)
{
    return resource < run->world.program->resources.count && run->scene->paired->writes_memory &&
           run->scene->trial->places[resource] && stage_uses(run->scene->paired, resource);
}

static uint64_t texel_key(uint32_t resource, const uint32_t at[3])
{
    return mix(mix(mix(resource, (uint64_t)at[0] << 8), at[1]), at[2]);
}

static uint32_t texel_word(struct world *world, uint32_t resource, const uint32_t at[3])
{
    struct run *run = run_of(world);
    if (!keeps_texels(run, resource))
        return 0;
    /* The key leaves the resource out, so that images that alias find the same place. */
    for (uint64_t key = texel_key(0, at), probe = 0; probe < LONGEST_PROBE; probe++) {
        uint32_t index = (key + probe) % IMAGE_TEXELS;
        struct texel_place *place = &run->scene->trial->places[resource][index];
        if (!place->taken)
            *place = (struct texel_place){{at[0], at[1], at[2]}, true};
        if (!memcmp(place->at, at, sizeof place->at))
            return 4 * index;
    }
    run->overflowed = true;
    return 0;
}

static void load_image(struct world *world, uint32_t resource, const uint32_t at[3],
                       uint32_t texel[4])
{
    const struct trial *trial = run_of(world)->scene->trial;
    if (keeps_texels(run_of(world), resource)) {
        memcpy(texel, &world->buffers[resource].words[texel_word(world, resource, at)],
               4 * sizeof *texel);
        return;
    }
    resource %= world->program->resources.count;
    for (unsigned component = 0; component < 4; component++)
        texel[component] = draw_texel(trial, resource, texel_key(resource, at), component);
}

static void store_image(struct world *world, uint32_t resource, const uint32_t at[3],
                        const uint32_t texel[4])
{
    if (keeps_texels(run_of(world), resource)) {
        memcpy(&world->buffers[resource].words[texel_word(world, resource, at)], texel,
               4 * sizeof *texel);
    }
}

static void load_target(struct world *world, uint32_t invocation, uint32_t target,
                        uint32_t color[4])
{
    const struct scene *scene = run_of(world)->scene;
    for (unsigned component = 0; component < 4; component++) {
        uint64_t key = mix(mix(scene->seed, invocation + 7), 4 * target + component);
        color[component] =
            apply_shape(scene->trial->recipe, mix(invocation, target << 16), USED_AS_FLOAT,
                        draw(scene->trial->seed, key, &(struct hint){0}, USED_AS_FLOAT));
    }
}

static void take_output(struct world *world, uint32_t invocation, uint32_t vertex,
                        uint32_t location, uint32_t bits, float doubt)
{
    struct run *run = run_of(world);
    const struct scene *scene = run->scene;
    uint32_t row = invocation, port = location, vertices = 1;
    if (scene->paired->stage == STAGE_TESS_CONTROL) {
        port += vertex == WORLD_NO_VERTEX ? FIRST_PATCH_PORT : 0;
        row = vertex == WORLD_NO_VERTEX ? 0 : vertex;
    } else if (scene->paired->stage == STAGE_GEOMETRY) {
        vertices = scene->output_rows / scene->invocation_count;
        row = vertex < vertices ? invocation * vertices + vertex : scene->output_rows;
    }
    if (location >= IR_LOCATION_COUNT || row >= scene->output_rows)
        return;
    size_t number = scene->paired->outputs.numbers[port];
    if (number)
        run->outputs[(number - 1) * scene->output_rows + row] = (struct value){bits, doubt, true};
    else if (doubt != DOUBT_UNDEFINED)
        run->stray_port = port + 1;
}

static void take_plain_output(struct world *world, uint32_t invocation, uint32_t vertex,
                              uint32_t location, uint32_t bits, bool defined)
{
    take_output(world, invocation, vertex, location, bits, defined ? DOUBT_NONE : DOUBT_UNDEFINED);
}

static void keep_pixel(struct world *world, uint32_t invocation)
{
    run_of(world)->fates[invocation].count = 1;
}

static void end_vertices(struct world *world, uint32_t invocation, uint32_t count,
                         const uint32_t *control)
{
    struct fate *fate = &run_of(world)->fates[invocation];
    uint32_t width = world->program->geometry.stream_bits ? 2 : 1;
    fate->count = count;
    /* A cut after the last vertex changes nothing. */
    uint32_t bits = width * MIN(count, world->program->geometry.max_vertices);
    for (uint32_t bit = 0; control && bit + (width == 1) < bits; bit++) {
        if (control[bit / 32] >> bit % 32 & 1)
            fate->control = mix(fate->control, (uint64_t)bit << 32);
    }
}

static void lose(struct world *world, uint32_t invocation, float doubt)
{
    run_of(world)->fates[invocation].doubt = doubt;
}

/* The first resource of the stage with the same memory. */
static uint32_t first_alias(const struct scene *scene, uint32_t resource)
{
    const struct world_buffer *buffers = scene->trial->buffers;
    uint32_t first = 0;
    while (first < resource && (buffers[first].words != buffers[resource].words ||
                                !buffers[first].size || !stage_uses(scene->paired, first)))
        first++;
    return first;
}

static bool needs_copy(const struct scene *scene, uint32_t resource)
{
    return scene->paired->writes_memory && stage_uses(scene->paired, resource) &&
           is_writable(&scene->trial->pairing->program->resources.items[resource]);
}

/* In these trials, a look-up with an implicit level depends on the coordinates of its quad. */
static bool has_whole_quads(const struct scene *scene)
{
    return trial_style(scene->trial->seed) == STYLE_UNIT;
}

struct run *start_run(const struct scene *scene, enum form form)
{
    const struct pairing *pairing = scene->trial->pairing;
    struct arena *arena = pairing->arena;
    uint32_t resources = pairing->program->resources.count;
    struct run *run = NEW(arena, struct run);
    struct world_buffer *buffers =
        arena_copy(arena, scene->trial->buffers, resources, sizeof *buffers);
    for (uint32_t at = 0; at < resources; at++) {
        if (!needs_copy(scene, at))
            continue;
        uint32_t first = first_alias(scene, at);
        buffers[at].words = first < at ? buffers[first].words
                                       : arena_copy(arena, buffers[at].words, buffers[at].size, 1);
    }
    run->world = (struct world){.program = pairing->program,
                                .invocation_count = scene->invocation_count,
                                .input_vertices = scene->input_vertices,
                                .buffers = buffers,
                                .wants_gradients = has_whole_quads(scene) &&
                                                   scene->paired->stage == STAGE_FRAGMENT,
                                .system = give_system,
                                .input = give_input,
                                .plane = give_plane,
                                .barycentric = seeded_barycentric,
                                .sample = give_sample,
                                .load_image = load_image,
                                .store_image = store_image,
                                .load_target = load_target,
                                .output = take_plain_output,
                                .keep_pixel = keep_pixel,
                                .end_vertices = end_vertices};
    run->scene = scene;
    run->form = form;
    run->outputs = NEW_ARRAY(arena, struct value,
                             (size_t)scene->paired->outputs.ports.count * scene->output_rows);
    run->fates = NEW_ARRAY(arena, struct fate, scene->invocation_count);
    return run;
}

static struct watched_region *new_region(struct arena *arena, uint32_t words)
{
    struct watched_region *region = NEW(arena, struct watched_region);
    region->words = NEW_ARRAY(arena, struct watched_word, words);
    region->count = words;
    return region;
}

static struct watch start_watch(const struct scene *scene)
{
    const struct pairing *pairing = scene->trial->pairing;
    uint32_t resources = pairing->program->resources.count;
    struct watch watch = {NEW_ARRAY(pairing->arena, struct watched_region *, resources + 1),
                          resources + 1, 0, false};
    for (uint32_t at = 0; at < resources; at++) {
        if (!needs_copy(scene, at))
            continue;
        uint32_t first = first_alias(scene, at);
        watch.regions[at] = first < at
                                ? watch.regions[first]
                                : new_region(pairing->arena, scene->trial->buffers[at].size / 4);
        if (pairing->program->resources.items[at].kind == IR_RESOURCE_SHARED)
            watch.regions[at]->first_doubt = DOUBT_UNDEFINED;
    }
    if (scene->paired->stage == STAGE_TESS_CONTROL) {
        watch.regions[resources] =
            new_region(pairing->arena, (scene->invocation_count + 1) * IR_LOCATION_COUNT);
    }
    return watch;
}

static struct interpreter_observer observer_of(const struct scene *scene, bool inexact,
                                               struct watch *watch)
{
    return (struct interpreter_observer){.inexact = inexact,
                                         .strict_derivatives = has_whole_quads(scene),
                                         .watch = watch,
                                         .input_doubt = give_input_doubt,
                                         .sample = seeded_sample,
                                         .texel_word = texel_word,
                                         .output = take_output,
                                         .lose = lose};
}

struct run *interpret_form(const struct scene *scene, enum form form, bool inexact,
                           struct interpreter_options options)
{
    struct watch watch = start_watch(scene);
    struct interpreter_observer observer = observer_of(scene, inexact, &watch);
    options.observer = &observer;
    for (unsigned repeat = 0;; repeat++) {
        struct run *run = start_run(scene, form);
        watch_restart(&watch);
        run->result = interpret(scene->trial->pairing->arena, scene->paired->shaders[form],
                                &run->world, &options);
        run->watch = watch;
        if (!run->result.ended || !watch.learnt || repeat == MOST_REPEATS)
            return run;
    }
}

uint64_t trace_form(const struct scene *scene, enum form form, uint64_t step_limit,
                    struct trace *trace)
{
    struct interpreter_observer observer = observer_of(scene, false, NULL);
    struct interpreter_options options = {step_limit, &observer, .trace = trace};
    return interpret(scene->trial->pairing->arena, scene->paired->shaders[form],
                     &start_run(scene, form)->world, &options)
        .steps;
}

struct value output_value(const struct run *run, uint32_t output, uint32_t row)
{
    const struct scene *scene = run->scene;
    struct value value = run->outputs[(size_t)output * scene->output_rows + row];
    float lost = run->fates[row / (scene->output_rows / scene->invocation_count)].doubt;
    if (lost != DOUBT_NONE)
        value.doubt = MAX(doubt_of_number(value.bits, value.doubt), lost);
    return value;
}

struct value memory_value(const struct run *run, uint32_t resource, uint32_t word)
{
    float doubt = watch_result(&run->watch, resource, word);
    return (struct value){run->world.buffers[resource].words[word],
                          run->result.out_of_range ? MAX(doubt, DOUBT_OPEN) : doubt, true};
}

bool outlasts_run(const struct run *run, uint32_t resource)
{
    /* Shared memory ends with its workgroup. */
    return run->watch.regions[resource] &&
           run->world.program->resources.items[resource].kind != IR_RESOURCE_SHARED;
}
