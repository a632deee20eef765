/* Implements the callbacks of ir/world.h for a batch: hands a shader its inputs and records what
 * it does. */
#include "check/differential/trial/trial.h"

enum { MOST_REPEATS = 6 };

static struct check_run *run_of(struct world *world)
{
    return (struct check_run *)world;
}

static uint32_t give_system(struct world *world, uint32_t invocation, enum ir_system system)
{
    return check_system_value(run_of(world)->batch, invocation, system);
}

/* NULL for an I/O index that neither form reads, which the hardware may push all the same. */
static const struct check_value *input_column(const struct check_run *run, uint32_t vertex,
                                              uint32_t location)
{
    const struct check_batch *batch = run->batch;
    bool of_patch = batch->paired->stage == STAGE_TESS_EVALUATION && vertex == WORLD_NO_VERTEX;
    uint32_t io_index = location + (of_patch ? FIRST_PATCH_IO_INDEX : 0);
    if (location >= IR_LOCATION_COUNT || is_absent_level(run->world.program, io_index))
        return NULL;
    size_t number = batch->paired->inputs.numbers[io_index];
    return number ? &batch->inputs[run->form][(number - 1) * batch->input_rows] : NULL;
}

static uint32_t give_input(struct world *world, uint32_t invocation, uint32_t vertex,
                           uint32_t location)
{
    const struct check_value *column = input_column(run_of(world), vertex, location);
    return column ? column[check_input_row(run_of(world)->batch, invocation, vertex)].bits : 0;
}

static void give_plane(struct world *world, uint32_t location, bool flat, uint32_t plane[3])
{
    const struct check_value *corners = input_column(run_of(world), 0, location);
    plane[0] = plane[1] = 0;
    plane[2] = corners ? corners[0].bits : 0;
    for (unsigned axis = 0; corners && !flat && axis < 2; axis++) {
        if (corners[axis + 1].bits != plane[2])
            plane[axis] = ir_evaluate(IR_FADD, corners[axis + 1].bits, plane[2] ^ IR_SIGN_BIT, 0);
    }
}

/* Every pixel is a weighted mean of the corners. Linking may put a corner's value in its place if
 * all are equal, and that keeps the sign of a zero, which interpolation does not. */
static float interpolated_bound(const struct check_value corners[3])
{
    float bound = ERROR_BOUND_NONE, size = 0;
    bool level = true;
    for (unsigned at = 0; at < 3; at++) {
        bound = error_bound_merge(bound, corners[at].bound);
        size += fabsf(ir_as_float(corners[at].bits));
        level &= corners[at].bits == corners[0].bits;
    }
    if (error_bound_allows_any(bound) || (bound == ERROR_BOUND_NONE && !level))
        return bound;
    if (bound <= 0)
        return error_bound_merge(bound, ERROR_BOUND_NUMBER);
    return size < ERROR_BOUND_UNKNOWN ? bound + (float)ERROR_BOUND_ROUNDING * size
                                      : ERROR_BOUND_UNKNOWN;
}

static float give_input_bound(struct world *world, uint32_t invocation, uint32_t vertex,
                              uint32_t location)
{
    const struct check_run *run = run_of(world);
    const struct check_value *column = input_column(run, vertex, location);
    if (!column)
        return ERROR_BOUND_UNDEFINED;
    float bound = run->batch->paired->stage == STAGE_FRAGMENT && vertex == WORLD_NO_VERTEX
                      ? interpolated_bound(column)
                      : column[check_input_row(run->batch, invocation, vertex)].bound;
    /* The binary is given the very bits that the optimised form is. */
    return run->form == FORM_SOURCE || bound == ERROR_BOUND_UNDEFINED ? bound : ERROR_BOUND_NONE;
}

static void give_sample(struct world *world, const struct world_sample *request, uint32_t result[4])
{
    float bounds[4];
    check_seeded_sample(world, request, 0, result, bounds);
}

static bool is_image(const struct world *world, uint32_t descriptor)
{
    return world_resource(descriptor) < world->program->resources.count &&
           world->program->resources.items[world_resource(descriptor)].kind == IR_RESOURCE_IMAGE;
}

static void load_image(struct world *world, uint32_t descriptor, const uint32_t at[3],
                       uint32_t texel[4])
{
    if (is_image(world, descriptor)) {
        memcpy(texel, &run_of(world)->memory.words[check_texel_word(world, descriptor, at)],
               4 * sizeof *texel);
    }
}

static void store_image(struct world *world, uint32_t descriptor, const uint32_t at[3],
                        const uint32_t texel[4])
{
    if (is_image(world, descriptor)) {
        memcpy(&run_of(world)->memory.words[check_texel_word(world, descriptor, at)], texel,
               4 * sizeof *texel);
    }
}

static void load_target(struct world *world, uint32_t invocation, uint32_t target,
                        uint32_t color[4])
{
    const struct check_batch *batch = run_of(world)->batch;
    for (unsigned component = 0; component < 4; component++) {
        uint64_t key = mix(mix(batch->seed, invocation + 7), 4 * target + component);
        color[component] = check_apply_shape(
            batch->trial->spec, mix(invocation, target << 16), USED_AS_FLOAT,
            check_draw(batch->trial->seed, key, &(struct check_hint){0}, USED_AS_FLOAT));
    }
}

static void take_output(struct world *world, uint32_t invocation, uint32_t vertex,
                        uint32_t location, uint32_t bits, float bound)
{
    struct check_run *run = run_of(world);
    const struct check_batch *batch = run->batch;
    uint32_t row = invocation, io_index = location, vertices = 1;
    if (batch->paired->stage == STAGE_TESS_CONTROL) {
        io_index += vertex == WORLD_NO_VERTEX ? FIRST_PATCH_IO_INDEX : 0;
        row = vertex == WORLD_NO_VERTEX ? 0 : vertex;
    } else if (batch->paired->stage == STAGE_GEOMETRY) {
        vertices = batch->output_rows / batch->invocation_count;
        row = vertex < vertices ? invocation * vertices + vertex : batch->output_rows;
    }
    if (location >= IR_LOCATION_COUNT || row >= batch->output_rows)
        return;
    size_t number = batch->paired->outputs.numbers[io_index];
    if (number)
        run->outputs[(number - 1) * batch->output_rows + row] =
            (struct check_value){bits, bound, true};
    else if (bound != ERROR_BOUND_UNDEFINED)
        run->stray_io_index = io_index + 1;
}

static void take_plain_output(struct world *world, uint32_t invocation, uint32_t vertex,
                              uint32_t location, uint32_t bits, bool defined)
{
    take_output(world, invocation, vertex, location, bits,
                defined ? ERROR_BOUND_NONE : ERROR_BOUND_UNDEFINED);
}

static void keep_pixel(struct world *world, uint32_t invocation)
{
    run_of(world)->outcomes[invocation].count = 1;
}

static void end_vertices(struct world *world, uint32_t invocation, uint32_t count,
                         const uint32_t *control)
{
    struct check_outcome *outcome = &run_of(world)->outcomes[invocation];
    uint32_t width = world->program->geometry.stream_bits ? 2 : 1;
    outcome->count = count;
    /* A cut after the last vertex changes nothing. */
    uint32_t bits = width * MIN(count, world->program->geometry.max_vertices);
    for (uint32_t bit = 0; control && bit + (width == 1) < bits; bit++) {
        if (control[bit / 32] >> bit % 32 & 1)
            outcome->control = mix(outcome->control, (uint64_t)bit << 32);
    }
}

static void taint(struct world *world, uint32_t invocation, float bound)
{
    run_of(world)->outcomes[invocation].bound = bound;
}

/* In these trials, a look-up with an implicit level depends on the coordinates of its quad. */
static bool has_whole_quads(const struct check_batch *batch)
{
    return trial_style(batch->trial->seed) == STYLE_UNIT;
}

struct check_run *check_start_run(const struct check_batch *batch, enum check_form form)
{
    const struct check_program_pair *pair = batch->trial->pair;
    struct arena *arena = pair->arena;
    struct check_run *run = NEW(arena, struct check_run);
    run->world = (struct world){.program = pair->program,
                                .invocation_count = batch->invocation_count,
                                .input_vertices = batch->input_vertices,
                                .buffers = batch->trial->buffers,
                                .subgroup_size = batch->subgroup_size,
                                .wants_gradients = has_whole_quads(batch) &&
                                                   batch->paired->stage == STAGE_FRAGMENT,
                                .system = give_system,
                                .input = give_input,
                                .plane = give_plane,
                                .barycentric = check_seeded_barycentric,
                                .sample = give_sample,
                                .is_resident = check_seeded_residency,
                                .load_image = load_image,
                                .store_image = store_image,
                                .load_target = load_target,
                                .output = take_plain_output,
                                .keep_pixel = keep_pixel,
                                .end_vertices = end_vertices};
    if (batch->trial->memory) {
        run->world.find_word = check_find_word;
        run->world.buffer_size = check_buffer_size;
        run->memory.words = NEW_UNSET(arena, uint32_t, MOST_LINES * LINE_WORDS);
        run->memory.first_own_line = batch->trial->memory->line_count;
    }
    run->batch = batch;
    run->form = form;
    run->outputs = NEW_ARRAY(arena, struct check_value,
                             (size_t)batch->paired->outputs.indices.count * batch->output_rows);
    run->outcomes = NEW_ARRAY(arena, struct check_outcome, batch->invocation_count);
    return run;
}

static struct interpreter_shadow start_shadow(const struct check_batch *batch)
{
    const struct check_program_pair *pair = batch->trial->pair;
    const struct check_stage_pair *paired = batch->paired;
    uint32_t resources = pair->program->resources.count;
    struct interpreter_shadow shadow = {
        .regions = NEW_ARRAY(pair->arena, struct interpreter_shadow_region *, resources + 1),
        .region_count = resources + 1};
    for (uint32_t at = 0; paired->writes_memory && at < resources; at++) {
        const struct ir_resource *resource = &pair->program->resources.items[at];
        if (!is_writable(resource))
            continue;
        uint32_t first = batch->trial->memory->aliases[at];
        shadow.regions[at] =
            first < at ? shadow.regions[first] : NEW(pair->arena, struct interpreter_shadow_region);
        /* Shared memory holds whatever was there, and code that keeps it must read just that. Code
         * that does without it cannot. */
        if (resource->kind == IR_RESOURCE_SHARED && !paired->interfaces[FORM_OPTIMISED]->uses[at])
            shadow.regions[at]->first_bound = ERROR_BOUND_UNDEFINED;
    }
    if (paired->stage == STAGE_TESS_CONTROL) {
        shadow.regions[resources] = NEW(pair->arena, struct interpreter_shadow_region);
        shadow.first_of_memory = (batch->invocation_count + 1) * IR_LOCATION_COUNT;
    }
    shadow.words =
        NEW_UNSET(pair->arena, struct interpreter_shadow_word,
                  shadow.first_of_memory + paired->writes_memory * MOST_LINES * LINE_WORDS);
    return shadow;
}

static struct interpreter_observer observer_of(const struct check_batch *batch,
                                               enum check_form form, bool inexact,
                                               struct interpreter_shadow *shadow)
{
    return (struct interpreter_observer){
        .inexact = inexact,
        .strict_derivatives = has_whole_quads(batch),
        .shadow = shadow,
        .input_bound = give_input_bound,
        .sample = check_seeded_sample,
        .residency_bound = check_residency_bound,
        .texel_word = check_texel_word,
        .touch = form == batch->trial->drawing_form && batch->trial->memory ? check_touch : NULL,
        .output = take_output,
        .taint = taint};
}

struct check_run *check_interpret_form(const struct check_batch *batch, enum check_form form,
                                       bool inexact, struct interpreter_options options)
{
    struct interpreter_shadow shadow = start_shadow(batch);
    struct interpreter_observer observer = observer_of(batch, form, inexact, &shadow);
    options.observer = &observer;
    for (unsigned repeat = 0;; repeat++) {
        struct check_run *run = check_start_run(batch, form);
        shadow.memory = run->memory.words;
        interpreter_shadow_restart(&shadow);
        run->result = interpreter_run(batch->trial->pair->arena, batch->paired->shaders[form],
                                      &run->world, &options);
        run->shadow = shadow;
        if (!run->result.ended || !shadow.learnt || repeat == MOST_REPEATS)
            return run;
    }
}

uint64_t check_trace_form(const struct check_batch *batch, enum check_form form,
                          uint64_t step_limit, struct interpreter_trace *trace)
{
    uint64_t steps = 0;
    /* Memory has the content that the source draws. */
    if (form != FORM_SOURCE && batch->trial->memory)
        steps = check_trace_form(batch, FORM_SOURCE, step_limit, NULL);
    struct interpreter_observer observer = observer_of(batch, form, false, NULL);
    struct interpreter_options options = {step_limit, &observer, .trace = trace};
    return steps + interpreter_run(batch->trial->pair->arena, batch->paired->shaders[form],
                                   &check_start_run(batch, form)->world, &options)
                       .steps;
}

struct check_value check_output_value(const struct check_run *run, uint32_t output, uint32_t row)
{
    const struct check_batch *batch = run->batch;
    struct check_value value = run->outputs[(size_t)output * batch->output_rows + row];
    float lost = run->outcomes[row / (batch->output_rows / batch->invocation_count)].bound;
    if (lost != ERROR_BOUND_NONE)
        value.bound =
            MAX(error_bound_of_number(value.bits, error_bound_of_whole(value.bound)), lost);
    return value;
}

struct check_value check_memory_value(const struct check_run *run, uint32_t word)
{
    struct check_value value = {check_word_after(run, word), ERROR_BOUND_NONE, true};
    if (run->shadow.regions) {
        value.bound =
            interpreter_shadow_bound(&run->shadow, check_resource_of_word(run->batch->trial, word),
                                     run->shadow.first_of_memory + word);
    }
    if (run->result.out_of_range)
        value.bound = MAX(error_bound_of_whole(value.bound), ERROR_BOUND_OPEN);
    return value;
}

bool check_outlasts_run(const struct check_run *run, uint32_t word)
{
    uint32_t resource = check_resource_of_word(run->batch->trial, word);
    /* Shared memory ends with its workgroup. */
    return run->shadow.regions[resource] &&
           run->world.program->resources.items[resource].kind != IR_RESOURCE_SHARED;
}
