/* Draws what a trial's shaders see, other than varyings and textures: memory, the number of
 * invocations, system values and positions within the primitive. */
#include "check/differential/trial/trial.h"

enum { PIXELS = 32, VERTICES = 16, SMALL_GROUP = 48 };

/* Gives the word's hint, and sets the enum use that it is drawn for. */
static const struct hint *word_hint(const struct pairing *pairing, uint32_t index, uint32_t word,
                                    unsigned *uses)
{
    const struct ir_resource *resource = &pairing->program->resources.items[index];
    const struct resource_usage *usage = &pairing->usage->resources[index - resource->element];
    const struct resource_usage *own = &pairing->usage->resources[index];
    const struct hint *hint = &usage->anywhere;
    unsigned declared = 0;
    if (word < MIN(own->word_count, usage->word_count)) {
        hint = own->words[word] ? own->words[word] : usage->words[word] ?: hint;
        declared = own->declared[word] | usage->declared[word];
    }
    *uses = hint->uses;
    if (hint == &usage->anywhere && declared)
        *uses &= ~(USED_AS_FLOAT | USED_AS_INTEGER | USED_AS_BOOLEAN);
    else if (*uses & (USED_AS_FLOAT | USED_AS_INTEGER))
        declared &= USED_AS_SWITCH;
    *uses |= declared;
    return hint;
}

static struct world_buffer draw_buffer(const struct trial *trial, uint32_t index)
{
    const struct pairing *pairing = trial->pairing;
    const struct recipe *recipe = trial->recipe;
    const struct ir_resource *resource = &pairing->program->resources.items[index];
    if (resource->kind == IR_RESOURCE_TABLE)
        return (struct world_buffer){(uint32_t *)resource->data, resource->size};
    uint32_t count = resource->kind == IR_RESOURCE_IMAGE
                         ? 4 * IMAGE_TEXELS
                         : pairing->usage->resources[index].word_count;
    uint32_t *words = NEW_UNSET(pairing->arena, uint32_t, count);
    for (uint32_t word = 0; word < count; word++) {
        unsigned uses;
        const struct hint *hint = word_hint(pairing, index, word, &uses);
        words[word] = draw(trial->seed, mix(index, (uint64_t)word << 8), hint, uses);
        if (recipe->shape != SHAPE_DRAWN)
            words[word] =
                apply_shape(recipe, mix(index, (uint64_t)word / 4 << 8), uses, words[word]);
    }
    for (const struct fixed_input *fixed = recipe->fixed;
         fixed < recipe->fixed + recipe->fixed_count; fixed++) {
        struct origin origin = fixed->origin;
        if (origin.index == index && origin.kind == ORIGIN_WORD)
            words[origin.detail] = fixed->bits;
        for (uint32_t word = origin.detail;
             origin.index == index && origin.kind == ORIGIN_TEXEL && word < count; word += 4)
            words[word] = fixed->bits;
    }
    return (struct world_buffer){words, 4 * count};
}

/* `readonly` is no promise that other blocks leave the memory alone; only `restrict` is. */
static bool may_alias(const struct ir_resource *a, const struct ir_resource *b)
{
    if (a->kind != b->kind || (a->access | b->access) & IR_RESTRICT)
        return false;
    return a->kind == IR_RESOURCE_STORAGE ||
           (a->kind == IR_RESOURCE_IMAGE && a->dimension == b->dimension &&
            a->arrayed == b->arrayed && a->multisampled == b->multisampled &&
            a->texel_type == b->texel_type && a->format == b->format);
}

/* Binds one buffer to all blocks that may alias, and one image to all such images of a kind. */
static void alias_resources(struct trial *trial)
{
    const struct ir_program *program = trial->pairing->program;
    const struct ir_resource *resources = program->resources.items;
    for (uint32_t at = 0; at < program->resources.count; at++) {
        uint32_t largest = at;
        for (uint32_t other = program->resources.count; trial->buffers[at].size && other-- > 0;) {
            if (may_alias(&resources[at], &resources[other]) &&
                trial->buffers[other].size >= trial->buffers[largest].size)
                largest = other;
        }
        trial->buffers[at] = trial->buffers[largest];
        trial->places[at] = trial->places[largest];
    }
}

struct trial start_trial(const struct pairing *pairing, const struct recipe *recipe,
                         uint32_t number)
{
    uint32_t count = pairing->program->resources.count;
    struct trial trial = {pairing,
                          recipe,
                          recipe->seed + SEED_PERIOD * (uint32_t)(pairing->usage->salt >> 44),
                          number,
                          NEW_ARRAY(pairing->arena, struct world_buffer, count),
                          NEW_ARRAY(pairing->arena, struct texel_place *, count)};
    for (uint32_t at = 0; at < count; at++) {
        bool image = pairing->program->resources.items[at].kind == IR_RESOURCE_IMAGE, used = false;
        for (uint32_t stage = 0; stage < pairing->stage_count; stage++) {
            const struct paired_stage *paired = &pairing->stages[stage];
            used |= stage_uses(paired, at) && (!image || paired->writes_memory);
        }
        if (used)
            trial.buffers[at] = draw_buffer(&trial, at);
        if (used && image)
            trial.places[at] = NEW_ARRAY(pairing->arena, struct texel_place, IMAGE_TEXELS);
    }
    if (recipe->seed % 6 == 5)
        alias_resources(&trial);
    return trial;
}

/* Every second trial whose look-ups depend on their quads has helpers, and pixels far enough apart
 * that a discard takes only some of a quad. */
static bool has_scattered_quads(uint32_t seed)
{
    return seed % (2 * STYLE_COUNT) == STYLE_COUNT + STYLE_UNIT;
}

static void size_fragments(struct scene *scene, bool alone)
{
    uint32_t seed = scene->trial->seed;
    scene->invocation_count = seed % 5 == 4 ? PIXELS - 12 : PIXELS;
    scene->input_rows = 3;
    scene->back_facing = (seed ^ seed / STYLE_COUNT) % 2;
    /* A quarter of the pixels, but never the whole of a quad. */
    uint32_t random = mix(scene->seed, 1), others = mix(scene->seed, 2);
    if (seed % 2 || has_scattered_quads(seed))
        scene->helpers = random & others & ~(0x11111111u << seed / 2 % 4);
    if (alone) {
        scene->invocation_count = 4;
        scene->helpers = 0xf & ~(1u << random % 4);
    }
}

struct scene set_scene(const struct trial *trial, const struct paired_stage *paired,
                       const struct run *const produced[FORM_COUNT])
{
    const struct ir_program *program = trial->pairing->program;
    uint32_t seed = trial->seed;
    /* One invocation cannot race, so all that it does to memory can be compared. */
    bool alone =
        is_patient(trial->recipe, paired->stage) || (paired->writes_memory && seed % 3 == 2);
    struct scene scene = {.trial = trial,
                          .paired = paired,
                          .seed = mix(mix(seed, 0), paired->stage),
                          .invocation_count = alone           ? 1
                                              : seed % 5 == 4 ? VERTICES - 5
                                                              : VERTICES};
    uint32_t group = program->local_size[0] * program->local_size[1] * program->local_size[2];
    switch (paired->stage) {
    case STAGE_VERTEX: scene.input_rows = scene.invocation_count; break;
    case STAGE_TESS_CONTROL:
        scene.invocation_count = program->tessellation.output_vertices;
        scene.input_rows = scene.input_vertices = trial->pairing->features->max_patch_vertices;
        break;
    case STAGE_TESS_EVALUATION:
        scene.input_rows = scene.input_vertices =
            program->shaders[STAGE_TESS_CONTROL] ? program->tessellation.output_vertices
                                                 : trial->pairing->features->max_patch_vertices;
        break;
    case STAGE_GEOMETRY:
        scene.input_vertices = program->geometry.input_vertices;
        scene.input_rows = scene.input_vertices * scene.invocation_count;
        if (program->geometry.invocations > 1 && !alone)
            scene.invocation_count = program->geometry.invocations;
        break;
    case STAGE_FRAGMENT: size_fragments(&scene, alone); break;
    default: scene.invocation_count = alone ? 1 : seed % 3 ? MIN(group, SMALL_GROUP) : group;
    }
    uint32_t most = trial->recipe->most_invocations[paired->stage];
    if (most && (paired->stage == STAGE_VERTEX || paired->stage == STAGE_FRAGMENT))
        scene.invocation_count = MIN(scene.invocation_count, most);
    scene.output_rows = scene.invocation_count;
    if (paired->stage == STAGE_GEOMETRY)
        scene.output_rows *= MAX(program->geometry.max_vertices, 1);
    fill_inputs(&scene, produced);
    return scene;
}

uint32_t input_row(const struct scene *scene, uint32_t invocation, uint32_t vertex)
{
    enum stage stage = scene->paired->stage;
    if (vertex == WORLD_NO_VERTEX)
        return stage == STAGE_VERTEX ? invocation % scene->input_rows : 0;
    if (stage == STAGE_GEOMETRY && scene->trial->pairing->program->geometry.invocations <= 1)
        vertex += invocation * scene->input_vertices;
    return vertex % scene->input_rows;
}

/* A point of the unit square or triangle, on a grid so that its weights sum to 1 exactly. */
static void draw_point(const struct scene *scene, uint64_t random, bool triangle, float point[2])
{
    uint32_t steps = trial_style(scene->trial->seed) == STYLE_ROUND ? 4 : 1 << 12;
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

void seeded_barycentric(struct world *world, uint32_t invocation, enum ir_barycentric mode,
                        enum world_position position, int32_t x, int32_t y, uint32_t result[2])
{
    const struct scene *scene = ((struct run *)world)->scene;
    uint32_t place = position == WORLD_AT_PAYLOAD  ? 0
                     : position == WORLD_AT_SAMPLE ? x & 15
                                                   : (x & 15) | (y & 15) << 4;
    uint64_t seed = mix(scene->seed, mode | position << 4 | place << 8);
    float point[2], centre[2];
    draw_point(scene, mix(seed, invocation), true, point);
    /* Where whole quads must take one branch, their pixels lie close together. */
    if (trial_style(scene->trial->seed) == STYLE_UNIT && !has_scattered_quads(scene->trial->seed)) {
        draw_point(scene, mix(seed, invocation / 4 + PIXELS), true, centre);
        for (unsigned axis = 0; axis < 2; axis++)
            point[axis] = (15 * centre[axis] + point[axis]) / 16;
    }
    result[0] = ir_as_bits(point[0]);
    result[1] = ir_as_bits(point[1]);
}

static uint32_t tessellation_coordinate(const struct scene *scene, uint32_t invocation,
                                        unsigned axis)
{
    bool triangle = scene->trial->pairing->program->tessellation.domain == IR_TRIANGLES;
    float point[3];
    draw_point(scene, mix(scene->seed, invocation), triangle, point);
    point[2] = triangle ? 1 - point[0] - point[1] : 0;
    return ir_as_bits(point[axis]);
}

/* A count that the API keeps small and never negative. */
static uint32_t draw_count(const struct scene *scene, enum ir_system system, uint32_t row)
{
    const struct hint *hint = &scene->trial->pairing->usage->systems[system];
    return draw(scene->trial->seed, mix(system + 1000, row << 16), hint,
                USED_AS_INTEGER | USED_IN_INDEX) &
           0xffff;
}

static uint32_t pixel_coordinate(const struct scene *scene, uint32_t invocation, bool vertical)
{
    uint64_t random = mix(scene->seed, vertical + 3);
    /* Far from the origin, a pixel is seldom near any place that a uniform names. */
    uint32_t origin = scene->trial->seed % 5 == 1 ? random % 500 * 2 : 0;
    return vertical ? origin + invocation / 16 * 2 + invocation / 2 % 2
                    : origin + invocation / 4 % 4 * 2 + invocation % 2;
}

static uint32_t drawn_system(const struct scene *scene, uint32_t invocation, enum ir_system system)
{
    const struct ir_program *program = scene->trial->pairing->program;
    uint64_t random = mix(mix(scene->seed, system), invocation);
    bool geometry = scene->paired->stage == STAGE_GEOMETRY;
    uint32_t instances = MAX(program->geometry.invocations, 1);
    bool helper = invocation < PIXELS && scene->helpers >> invocation & 1;
    switch (system) {
    case IR_VERTEX_ID: return invocation + (scene->trial->seed % 2 ? random % 64 * VERTICES : 0);
    case IR_INSTANCE_ID: return draw_count(scene, system, invocation / 4);
    case IR_PRIMITIVE_ID: return draw_count(scene, system, geometry ? invocation / instances : 0);
    case IR_INVOCATION_ID: return geometry ? invocation % instances : invocation;
    case IR_TESS_COORD_X:
    case IR_TESS_COORD_Y:
    case IR_TESS_COORD_Z:
        return tessellation_coordinate(scene, invocation, system - IR_TESS_COORD_X);
    case IR_PIXEL_X:
    case IR_PIXEL_Y: return pixel_coordinate(scene, invocation, system == IR_PIXEL_Y);
    case IR_PIXEL_DEPTH: return ir_as_bits((float)(random % 257) / 256);
    case IR_PIXEL_W: return ir_as_bits((float)(1 + random % 32) / 8);
    case IR_FRONT_FACING: return scene->back_facing ? 0 : IR_TRUE;
    case IR_SAMPLE_ID: return mix(scene->seed, invocation / 4 + 5) % 4;
    case IR_SAMPLE_OFFSET_X:
    case IR_SAMPLE_OFFSET_Y: return random % 16;
    case IR_COVERAGE: return helper ? 0 : 1 + random % 15;
    case IR_HELPER_INVOCATION: return helper ? IR_TRUE : 0;
    case IR_LOCAL_INDEX: return invocation;
    case IR_WORKGROUP_X:
    case IR_WORKGROUP_Y:
    case IR_WORKGROUP_Z: return scene->trial->seed % 2 ? draw_count(scene, system, 0) : 0;
    default: return draw_count(scene, system, 0);
    }
}

uint32_t system_value(const struct scene *scene, uint32_t invocation, enum ir_system system)
{
    const struct fixed_input *fixed = find_fixed_input(
        scene->trial->recipe, (struct origin){ORIGIN_SYSTEM, scene->paired->stage, system});
    if (fixed && !is_shifted_system(system))
        return fixed->bits;
    return drawn_system(scene, invocation, system) + (fixed ? fixed->bits : 0);
}

static bool is_count(enum ir_system system)
{
    return (system <= IR_PRIMITIVE_ID && system != IR_VERTEX_ID) ||
           (system >= IR_WORKGROUP_X && system <= IR_WORKGROUP_Z);
}

bool is_possible_system(enum ir_system system, uint32_t before, uint32_t after)
{
    if (system == IR_PIXEL_DEPTH)
        return after == 0 || (after >= ir_as_bits(1e-9f) && after <= IR_FLOAT_ONE);
    if (system == IR_PIXEL_X || system == IR_PIXEL_Y)
        return after >= before && after < 16000 &&
               (after - before) % 2 == 0; /* Quads stay aligned. */
    return after <= UINT16_MAX && (is_count(system) || after >= before);
}

bool can_fix_input(const struct scene *scene, struct origin origin, unsigned *uses)
{
    const struct pairing *pairing = scene->trial->pairing;
    if (origin.kind == ORIGIN_SYSTEM) {
        *uses = origin.detail == IR_PIXEL_DEPTH ? USED_AS_FLOAT : USED_AS_INTEGER;
        return is_count(origin.detail) || is_shifted_system(origin.detail) ||
               origin.detail == IR_PIXEL_DEPTH;
    }
    if (origin.kind == ORIGIN_PORT) {
        uint32_t number =
            origin.detail < PORT_COUNT ? scene->paired->inputs.numbers[origin.detail] : 0;
        *uses = number ? pairing->usage->ports[origin.index][origin.detail].uses : 0;
        return number && scene->drawn[number - 1];
    }
    if (origin.kind == ORIGIN_NONE || origin.index >= pairing->program->resources.count)
        return false;
    const struct ir_resource *resource = &pairing->program->resources.items[origin.index];
    if (origin.kind == ORIGIN_TEXEL) {
        *uses = texel_uses(pairing, origin.index);
        return resource->kind >= IR_RESOURCE_TEXTURE;
    }
    word_hint(pairing, origin.index, origin.detail, uses);
    return resource->kind != IR_RESOURCE_TABLE && resource->kind != IR_RESOURCE_SHARED &&
           origin.detail < pairing->usage->resources[origin.index].word_count;
}
