/* Textures as functions of every parameter of a request, so that a swapped or lost one shows.
 * A filtered texture is a triangle wave with a slope of at most 2, so that the error bound of its
 * coordinates bounds the error bound of its texels. */
#include "check/differential/trial/trial.h"

#define STEEPEST 2.0

static uint32_t axis_count(const struct ir_resource *resource)
{
    static const uint8_t counts[] = {[IR_1D] = 1,   [IR_2D] = 2,        [IR_3D] = 3,
                                     [IR_CUBE] = 3, [IR_RECTANGLE] = 2, [IR_TEXEL_BUFFER] = 1};
    return counts[resource->dimension];
}

static double parameter(uint32_t bits)
{
    double value = ir_as_float(ir_flush(bits));
    return isnan(value) ? 0.3 : MAX(MIN(value, 0x1p24), -0x1p24);
}

/* The weights are unlike one another, and none is above 1/2. */
static inline double position(const struct world_sample *request,
                              const struct ir_resource *resource)
{
    static const double weights[4] = {0.47, 0.31, 0.19, 0.11};
    double sum = 0.23 * parameter(request->lod) + 0.41 * parameter(request->reference);
    if (request->min_lod)
        sum += 0.29 * parameter(request->min_lod);
    for (unsigned axis = 0; axis < axis_count(resource) + resource->arrayed; axis++)
        sum += weights[axis] * parameter(request->coordinates[axis]);
    /* An implicit level has gradients only in the trials whose world wants them. */
    bool has_gradients =
        request->kind == IR_SAMPLE_GRADIENT || world_has_implicit_level(request->kind);
    for (unsigned axis = 0; has_gradients && axis < axis_count(resource); axis++) {
        sum += weights[axis] *
               (0.79 * parameter(request->ddx[axis]) + 0.57 * parameter(request->ddy[axis]));
    }
    return sum;
}

/* From 0 to 1. */
static double wave(double x)
{
    /* The sum rounds to a whole number, faster than a call would. */
    return 1 - 2 * fabs(x - ((x + 0x1.8p52) - 0x1.8p52));
}

static void query_size(const struct check_trial *trial, const struct world_sample *request,
                       uint32_t result[4])
{
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t random = mix(mix(trial->seed, request->resource << 8), axis);
        uint32_t size = trial_style(trial->seed) == STYLE_ROUND ? 2u << random % 4
                                                                : 2 + (uint32_t)(random % 90);
        result[axis] = MAX(size >> (request->lod & 3), 1);
    }
    result[3] = 1 + mix(trial->seed, request->resource << 8) % 5;
}

static const struct check_fixed_input *fixed_texel(const struct check_trial *trial,
                                                   uint32_t resource, unsigned component)
{
    return find_fixed_input(trial->spec, origin_at(ORIGIN_TEXEL, resource, component));
}

uint32_t check_draw_texel(const struct check_trial *trial, uint32_t resource, uint64_t key,
                          unsigned component)
{
    const struct check_fixed_input *fixed = fixed_texel(trial, resource, component);
    if (fixed)
        return fixed->bits;
    unsigned uses = texel_uses(trial->pair, resource);
    const struct check_hint *hint = &trial->pair->analysis->resources[resource].anywhere;
    return check_apply_shape(trial->spec, key, uses,
                             check_draw(trial->seed, mix(key, component), hint, uses));
}

/* A texture that a shape or steering makes the same everywhere has no error. */
static void flatten(const struct check_trial *trial, const struct world_sample *request,
                    uint32_t result[4], float bounds[4])
{
    const struct check_trial_spec *spec = trial->spec;
    for (unsigned component = 0; component < 4; component++) {
        const struct check_fixed_input *fixed =
            fixed_texel(trial, world_resource(request->resource), component);
        /* No shape gives a NaN, so one that comes back has been left alone. */
        uint32_t bits =
            fixed ? (uint32_t)fixed->bits
                  : check_apply_shape(spec, request->resource,
                                      texel_uses(trial->pair, world_resource(request->resource)),
                                      ir_as_bits(NAN));
        if (fixed || !is_nan_bits(bits)) {
            result[component] = bits;
            bounds[component] = ERROR_BOUND_NONE;
        }
    }
}

static void filter(const struct check_trial *trial, const struct world_sample *request,
                   uint64_t seed, float spread, uint32_t result[4], float bounds[4])
{
    const struct ir_resource *resource =
        &trial->pair->program->resources.items[world_resource(request->resource)];
    const struct check_hint *hint =
        &trial->pair->analysis->resources[world_resource(request->resource)].anywhere;
    enum check_style style = trial_style(trial->seed);
    bool integer = resource->texel_type != IR_FLOAT && request->kind != IR_QUERY_LOD;
    double along = position(request, resource);
    double radius = spread > 0 ? STEEPEST * spread + ERROR_BOUND_ROUNDING : 0;
    for (unsigned component = 0; component < 4; component++) {
        /* Some textures are grey, for shaders that ask for black or white. */
        unsigned own = trial->seed % 8 == 6 ? 0 : component;
        double phase = (double)(seed >> 16 * own & 0xffff) * 0x1p-16;
        double height = wave(along * (1 - 0.13 * own) + phase);
        if (integer || style == STYLE_ROUND) {
            uint32_t step = (uint32_t)(height * 4.99);
            result[component] = integer ? check_draw(trial->seed, mix(seed, step * 4 + component),
                                                     hint, hint->uses & ~USED_AS_FLOAT)
                                        : ir_as_bits((float)step / 4);
            bool level =
                radius == 0 || floor((height - radius) * 4.99) == floor((height + radius) * 4.99);
            bounds[component] = level ? ERROR_BOUND_NONE : ERROR_BOUND_UNKNOWN;
        } else if (style == STYLE_PLAIN && !request->compares) {
            result[component] = ir_as_bits((float)(height * 1.75 - 0.375));
            bounds[component] = (float)radius;
        } else {
            /* Shaders test for texels that are exactly 0 or 1. */
            height = height * 1.25 - 0.125;
            result[component] = ir_as_bits((float)MAX(MIN(height, 1), 0));
            bounds[component] = height + radius < 0 || height - radius > 1 ? 0 : (float)radius;
        }
    }
}

/* NULL if the request names no texture or image. */
static const struct ir_resource *sampled(const struct world *world,
                                         const struct world_sample *request)
{
    if (world_resource(request->resource) >= world->program->resources.count)
        return NULL;
    const struct ir_resource *resource =
        &world->program->resources.items[world_resource(request->resource)];
    return resource->kind == IR_RESOURCE_TEXTURE || resource->kind == IR_RESOURCE_IMAGE ? resource
                                                                                        : NULL;
}

static bool is_fetch(const struct world_sample *request)
{
    return request->kind == IR_FETCH || request->kind == IR_FETCH_SAMPLE;
}

static uint64_t fetch_key(uint64_t seed, const struct world_sample *request,
                          const struct ir_resource *resource)
{
    seed = mix(seed, request->lod);
    for (unsigned axis = 0; axis < axis_count(resource) + resource->arrayed; axis++)
        seed = mix(seed, request->coordinates[axis]);
    return seed;
}

/* A filtered texture has stripes, each of which is resident or not. */
static double stripe(const struct world_sample *request, const struct ir_resource *resource,
                     double shift)
{
    return floor(3 * (position(request, resource) + shift) + 0.37);
}

bool check_seeded_residency(struct world *world, const struct world_sample *request)
{
    const struct ir_resource *resource = sampled(world, request);
    if (!resource)
        return true;
    uint64_t seed =
        mix(((struct check_run *)world)->batch->trial->seed, (uint64_t)request->resource << 32);
    return (is_fetch(request) ? fetch_key(seed, request, resource)
                              : mix(seed, (int64_t)stripe(request, resource, 0))) %
           3;
}

float check_residency_bound(struct world *world, const struct world_sample *request, float spread)
{
    const struct ir_resource *resource = sampled(world, request);
    return !resource || stripe(request, resource, -spread) == stripe(request, resource, spread)
               ? ERROR_BOUND_NONE
               : ERROR_BOUND_UNKNOWN;
}

void check_seeded_sample(struct world *world, const struct world_sample *request, float spread,
                         uint32_t result[4], float bounds[4])
{
    const struct check_trial *trial = ((struct check_run *)world)->batch->trial;
    memset(result, 0, 4 * sizeof *result);
    memset(bounds, 0, 4 * sizeof *bounds);
    const struct ir_resource *resource = sampled(world, request);
    if (!resource)
        return;
    /* The texel is still needed: the other form may be sure of the same coordinates. */
    if (error_bound_allows_any(spread))
        spread = 0;
    /* A bias of zero is no bias. */
    uint64_t identity = request->kind == IR_SAMPLE_BIAS ? IR_SAMPLE : request->kind;
    identity = identity << 8 | (request->resource & 0xff);
    identity = identity << 8 | (request->sampler & 0xff);
    identity = identity << 3 | (request->compares != 0) << 2 | request->gather_component;
    for (unsigned axis = 0; axis < 3; axis++)
        identity = identity << 6 | (request->offsets[axis] & 63);
    uint64_t elements = world_element(request->resource) | world_element(request->sampler) << 16;
    uint64_t seed = mix(mix(trial->seed, elements << 32), identity);

    if (request->kind == IR_QUERY_SIZE) {
        query_size(trial, request, result);
    } else if (request->kind == IR_QUERY_SAMPLES) {
        result[0] = 1u << seed % 4;
    } else if (is_fetch(request)) {
        seed = fetch_key(seed, request, resource);
        for (unsigned component = 0; component < 4; component++)
            result[component] =
                check_draw_texel(trial, world_resource(request->resource), seed, component);
    } else {
        filter(trial, request, seed, spread, result, bounds);
        if (request->kind != IR_QUERY_LOD && !is_drawn(trial->spec))
            flatten(trial, request, result, bounds);
    }
}
