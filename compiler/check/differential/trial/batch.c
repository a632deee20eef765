/* Draws what a trial's shaders see, other than varyings, textures and memory: the number of
 * invocations, system values and positions within the primitive. */
#include "check/differential/trial/trial.h"

enum { PIXELS = 32, VERTICES = 16, SMALL_GROUP = 48 };

struct check_trial check_start_trial(const struct check_program_pair *pair,
                                     const struct check_trial_spec *spec, uint32_t number)
{
    uint32_t count = pair->program->resources.count;
    struct check_trial trial = {.pair = pair,
                                .spec = spec,
                                .seed = spec->seed +
                                        SEED_PERIOD * (uint32_t)(pair->analysis->salt >> 44),
                                .number = number,
                                .buffers = NEW_ARRAY(pair->arena, struct world_buffer, count)};
    for (uint32_t at = 0; at < count; at++) {
        bool used = false;
        for (uint32_t stage = 0; stage < pair->stage_count; stage++)
            used |= stage_uses(&pair->stages[stage], at);
        if (used && !is_writable(&pair->program->resources.items[at]))
            trial.buffers[at] = check_draw_buffer(&trial, at);
    }
    trial.memory = check_start_memory(&trial);
    return trial;
}

/* Every second trial whose look-ups depend on their quads has helpers, and pixels far enough apart
 * that a discard takes only some of a quad. */
static bool has_scattered_quads(uint32_t seed)
{
    return seed % (2 * STYLE_COUNT) == STYLE_COUNT + STYLE_UNIT;
}

static void size_fragments(struct check_batch *batch, bool alone)
{
    uint32_t seed = batch->trial->seed;
    batch->invocation_count = seed % 5 == 4 ? PIXELS - 12 : PIXELS;
    batch->input_rows = 3;
    batch->back_facing = (seed ^ seed / STYLE_COUNT) % 2;
    /* A quarter of the pixels, but never the whole of a quad. */
    uint32_t random = mix(batch->seed, 1), others = mix(batch->seed, 2);
    if (seed % 2 || has_scattered_quads(seed))
        batch->helpers = random & others & ~(0x11111111u << seed / 2 % 4);
    if (alone) {
        batch->invocation_count = 4;
        batch->helpers = 0xf & ~(1u << random % 4);
    }
}

/* The compiler may rely on a workgroup's subgroups being full, so a part of one has whole ones. */
static void size_workgroup(struct check_batch *batch, bool alone)
{
    const struct ir_program *program = batch->trial->pair->program;
    uint32_t group = program->local_size[0] * program->local_size[1] * program->local_size[2];
    uint32_t usual = alone ? 1 : batch->trial->seed % 3 ? SMALL_GROUP : group;
    uint32_t count = batch->trial->spec->most_invocations[STAGE_COMPUTE] ?: usual;
    if (batch->paired->has_subgroups) {
        uint32_t width = batch->subgroup_size ?: program->subgroup_size ?: NARROWEST_SUBGROUP;
        count = (count + width - 1) / width * width;
    }
    batch->invocation_count = MIN(count, group);
}

struct check_batch check_make_batch(const struct check_trial *trial,
                                    const struct check_stage_pair *paired,
                                    const struct check_run *const produced[FORM_COUNT])
{
    const struct ir_program *program = trial->pair->program;
    uint32_t seed = trial->seed;
    /* One invocation cannot race, so all that it does to memory can be compared. */
    bool alone =
        has_long_loops(trial->spec, paired->stage) || (paired->writes_memory && seed % 3 == 2);
    struct check_batch batch = {.trial = trial,
                                .paired = paired,
                                .seed = mix(mix(seed, 0), paired->stage),
                                .invocation_count = alone           ? 1
                                                    : seed % 5 == 4 ? VERTICES - 5
                                                                    : VERTICES};
    if (paired->stage >= STAGE_FRAGMENT)
        batch.subgroup_size = trial->spec->subgroup_size;
    switch (paired->stage) {
    case STAGE_VERTEX: batch.input_rows = batch.invocation_count; break;
    case STAGE_TESS_CONTROL:
        batch.invocation_count = program->tessellation.output_vertices;
        batch.input_rows = batch.input_vertices = trial->pair->features->max_patch_vertices;
        break;
    case STAGE_TESS_EVALUATION:
        batch.input_rows = batch.input_vertices = program->shaders[STAGE_TESS_CONTROL]
                                                      ? program->tessellation.output_vertices
                                                      : trial->pair->features->max_patch_vertices;
        break;
    case STAGE_GEOMETRY:
        batch.input_vertices = program->geometry.input_vertices;
        batch.input_rows = batch.input_vertices * batch.invocation_count;
        if (program->geometry.invocations > 1 && !alone)
            batch.invocation_count = program->geometry.invocations;
        break;
    case STAGE_FRAGMENT: size_fragments(&batch, alone); break;
    default: size_workgroup(&batch, alone);
    }
    uint32_t most = trial->spec->most_invocations[paired->stage];
    if (most && (paired->stage == STAGE_VERTEX || paired->stage == STAGE_FRAGMENT))
        batch.invocation_count = MIN(batch.invocation_count, most);
    batch.output_rows = batch.invocation_count;
    if (paired->stage == STAGE_GEOMETRY)
        batch.output_rows *= MAX(program->geometry.max_vertices, 1);
    check_fill_inputs(&batch, produced);
    return batch;
}

uint32_t check_input_row(const struct check_batch *batch, uint32_t invocation, uint32_t vertex)
{
    enum stage stage = batch->paired->stage;
    if (vertex == WORLD_NO_VERTEX)
        return stage == STAGE_VERTEX ? invocation % batch->input_rows : 0;
    if (stage == STAGE_GEOMETRY && batch->trial->pair->program->geometry.invocations <= 1)
        vertex += invocation * batch->input_vertices;
    return vertex % batch->input_rows;
}

/* A point of the unit square or triangle, on a grid so that its weights sum to 1 exactly. */
static void draw_point(const struct check_batch *batch, uint64_t random, bool triangle,
                       float point[2])
{
    uint32_t steps = trial_style(batch->trial->seed) == STYLE_ROUND ? 4 : 1 << 12;
    if (random % 4 == 0)
        steps = 1;
    uint32_t u = (random >> 8) % (steps + 1), v = (random >> 32) % (steps + 1);
    if (triangle && u + v > steps) {
        u = steps - u;
        v = steps - v;
    }
    point[0] = (float)u / (float)steps;
    point[1] = (float)v / (float)steps;
}

void check_seeded_barycentric(struct world *world, uint32_t invocation, enum ir_barycentric mode,
                              enum world_position position, int32_t x, int32_t y,
                              uint32_t result[2])
{
    const struct check_batch *batch = ((struct check_run *)world)->batch;
    uint32_t place = position == WORLD_AT_PAYLOAD  ? 0
                     : position == WORLD_AT_SAMPLE ? x & 15
                                                   : (x & 15) | (y & 15) << 4;
    uint64_t seed = mix(batch->seed, mode | position << 4 | place << 8);
    float point[2], centre[2];
    draw_point(batch, mix(seed, invocation), true, point);
    /* Where whole quads must take one branch, their pixels lie close together. */
    if (trial_style(batch->trial->seed) == STYLE_UNIT && !has_scattered_quads(batch->trial->seed)) {
        draw_point(batch, mix(seed, invocation / 4 + PIXELS), true, centre);
        for (unsigned axis = 0; axis < 2; axis++)
            point[axis] = (15 * centre[axis] + point[axis]) / 16;
    }
    result[0] = ir_as_bits(point[0]);
    result[1] = ir_as_bits(point[1]);
}

static uint32_t tessellation_coordinate(const struct check_batch *batch, uint32_t invocation,
                                        unsigned axis)
{
    bool triangle = batch->trial->pair->program->tessellation.domain == IR_TRIANGLES;
    float point[3];
    draw_point(batch, mix(batch->seed, invocation), triangle, point);
    point[2] = triangle ? 1 - point[0] - point[1] : 0;
    return ir_as_bits(point[axis]);
}

/* A count that the API keeps small and never negative. */
static uint32_t draw_count(const struct check_batch *batch, enum ir_system system, uint32_t row)
{
    const struct check_hint *hint = &batch->trial->pair->analysis->systems[system];
    return check_draw(batch->trial->seed, mix(system + 1000, row << 16), hint,
                      USED_AS_INTEGER | USED_IN_INDEX) &
           0xffff;
}

static uint32_t pixel_coordinate(const struct check_batch *batch, uint32_t invocation,
                                 bool vertical)
{
    uint64_t random = mix(batch->seed, vertical + 3);
    /* Far from the origin, a pixel is seldom near any place that a uniform names. */
    uint32_t origin = batch->trial->seed % 5 == 1 ? random % 500 * 2 : 0;
    return vertical ? origin + invocation / 16 * 2 + invocation / 2 % 2
                    : origin + invocation / 4 % 4 * 2 + invocation % 2;
}

static uint32_t drawn_system(const struct check_batch *batch, uint32_t invocation,
                             enum ir_system system)
{
    const struct ir_program *program = batch->trial->pair->program;
    uint64_t random = mix(mix(batch->seed, system), invocation);
    bool geometry = batch->paired->stage == STAGE_GEOMETRY;
    uint32_t instances = MAX(program->geometry.invocations, 1);
    bool helper = invocation < PIXELS && batch->helpers >> invocation & 1;
    switch (system) {
    case IR_VERTEX_ID: return invocation + (batch->trial->seed % 2 ? random % 64 * VERTICES : 0);
    case IR_INSTANCE_ID: return draw_count(batch, system, invocation / 4);
    case IR_PRIMITIVE_ID: return draw_count(batch, system, geometry ? invocation / instances : 0);
    case IR_INVOCATION_ID: return geometry ? invocation % instances : invocation;
    case IR_TESS_COORD_X:
    case IR_TESS_COORD_Y:
    case IR_TESS_COORD_Z:
        return tessellation_coordinate(batch, invocation, system - IR_TESS_COORD_X);
    case IR_PIXEL_X:
    case IR_PIXEL_Y: return pixel_coordinate(batch, invocation, system == IR_PIXEL_Y);
    case IR_PIXEL_DEPTH: return ir_as_bits((float)(random % 257) / 256);
    case IR_PIXEL_W: return ir_as_bits((float)(1 + random % 32) / 8);
    case IR_FRONT_FACING: return batch->back_facing ? 0 : IR_TRUE;
    case IR_SAMPLE_ID: return mix(batch->seed, invocation / 4 + 5) % 4;
    case IR_SAMPLE_OFFSET_X:
    case IR_SAMPLE_OFFSET_Y: return random % 16;
    case IR_COVERAGE: return helper ? 0 : 1 + random % 15;
    case IR_HELPER_INVOCATION: return helper ? IR_TRUE : 0;
    case IR_LOCAL_INDEX: return invocation;
    case IR_WORKGROUP_X:
    case IR_WORKGROUP_Y:
    case IR_WORKGROUP_Z: return batch->trial->seed % 2 ? draw_count(batch, system, 0) : 0;
    default: return draw_count(batch, system, 0);
    }
}

uint32_t check_system_value(const struct check_batch *batch, uint32_t invocation,
                            enum ir_system system)
{
    const struct check_fixed_input *fixed = find_fixed_input(
        batch->trial->spec, origin_at(ORIGIN_SYSTEM, batch->paired->stage, system));
    if (fixed && !is_shifted_system(system))
        return fixed->bits;
    return drawn_system(batch, invocation, system) + (fixed ? fixed->bits : 0);
}

static bool is_count(enum ir_system system)
{
    return (system <= IR_PRIMITIVE_ID && system != IR_VERTEX_ID) ||
           (system >= IR_WORKGROUP_X && system <= IR_WORKGROUP_Z);
}

bool check_is_possible_system(enum ir_system system, uint32_t before, uint32_t after)
{
    if (system == IR_PIXEL_DEPTH)
        return after == 0 || (after >= ir_as_bits(1e-9f) && after <= IR_FLOAT_ONE);
    if (system == IR_PIXEL_X || system == IR_PIXEL_Y)
        return after >= before && after < 16000 &&
               (after - before) % 2 == 0; /* Quads stay aligned. */
    /* A draw may give these any 32 bits. */
    if (system == IR_FIRST_VERTEX || system == IR_BASE_INSTANCE)
        return true;
    return after <= UINT16_MAX && (is_count(system) || after >= before);
}

bool check_can_fix_input(const struct check_batch *batch, enum check_form form,
                         const struct interpreter_trace_step *step, unsigned *uses)
{
    struct interpreter_origin origin = step->origin;
    const struct check_program_pair *pair = batch->trial->pair;
    if (origin.kind == ORIGIN_SYSTEM) {
        *uses = origin.detail == IR_PIXEL_DEPTH ? USED_AS_FLOAT : USED_AS_INTEGER;
        return is_count(origin.detail) || is_shifted_system(origin.detail) ||
               origin.detail == IR_PIXEL_DEPTH;
    }
    if (origin.kind == ORIGIN_IO_INDEX) {
        uint32_t number =
            origin.detail < IO_INDEX_COUNT ? batch->paired->inputs.numbers[origin.detail] : 0;
        *uses = number ? pair->analysis->inputs[origin.index][origin.detail].uses : 0;
        return number && batch->drawn[number - 1];
    }
    if (origin.kind == ORIGIN_NONE)
        return false;
    uint32_t index = origin.index == WORLD_GLOBAL ? pair->global : world_resource(origin.index);
    if (index >= pair->program->resources.count)
        return false;
    const struct ir_resource *resource = &pair->program->resources.items[index];
    if (origin.kind == ORIGIN_TEXEL) {
        *uses = texel_uses(pair, index);
        return resource->kind == IR_RESOURCE_TEXTURE || resource->kind == IR_RESOURCE_IMAGE;
    }
    *uses = check_uses_of_bytes(batch, form, step);
    if (is_writable(resource))
        return resource->kind != IR_RESOURCE_SHARED;
    return resource->kind != IR_RESOURCE_TABLE &&
           origin.detail / 4 < pair->analysis->resources[index].word_count;
}
