/* Shades a shape's pixels in 2x2 quads, and tests and writes them.
 *
 * A shader that writes no memory is spared two kinds of work. After a shape's first batch, quads
 * that no probe reads are left out. And if nothing that it reads varies across the shape, and all
 * the pixels of the first batch came out alike, that result stands for the rest. */
#include "check/piglit/pipeline.h"

#include <math.h>

enum { WIDEST_THREAD = 32, BATCH_PIXELS = 128, OUTPUT_WORDS = IR_LOCATION_SAMPLE_MASK + 1 };

struct fragment {
    uint32_t words[OUTPUT_WORDS];
    uint32_t kept;
    uint64_t written; /* A bit for each word. */
};

struct quad {
    int32_t x, y;
    uint32_t covered; /* A bit for each pixel. */
};

struct fragment_batch {
    struct piglit_stage_world base;
    const struct piglit_shape *shape;
    uint32_t quad_count;
    struct quad quads[BATCH_PIXELS / 4];
    struct fragment fragments[BATCH_PIXELS];
};

struct place {
    int32_t x, y;
};

static struct place pixel_place(const struct fragment_batch *batch, uint32_t pixel)
{
    const struct quad *quad = &batch->quads[pixel / 4];
    return (struct place){quad->x + (int32_t)(pixel & 1), quad->y + (int32_t)(pixel >> 1 & 1)};
}

static bool is_covered(const struct fragment_batch *batch, uint32_t pixel)
{
    return batch->quads[pixel / 4].covered >> pixel % 4 & 1;
}

/* Gives their sum, which is 1 / w. */
static double weigh(const struct piglit_shape *shape, double x, double y, double weights[3])
{
    for (unsigned i = 0; i < 3; i++)
        weights[i] = shape->weights[i][0] * x + shape->weights[i][1] * y + shape->weights[i][2];
    return weights[0] + weights[1] + weights[2];
}

static float depth_at(const struct piglit_shape *shape, struct place place)
{
    double weights[3], z = 0;
    weigh(shape, place.x + 0.5, place.y + 0.5, weights);
    for (unsigned i = 0; i < 3; i++)
        z += weights[i] * ir_as_float(shape->corners[i][4 * IR_SLOT_POSITION + 2]);
    return (float)(z / 2 + 0.5);
}

static uint32_t pixel_system(struct world *world, uint32_t pixel, enum ir_system system)
{
    const struct fragment_batch *batch = (struct fragment_batch *)world;
    struct place place = pixel_place(batch, pixel);
    double weights[3];
    switch (system) {
    case IR_PIXEL_X: return place.x;
    case IR_PIXEL_Y: return place.y;
    case IR_PIXEL_DEPTH: return ir_as_bits(depth_at(batch->shape, place));
    case IR_PIXEL_W:
        return ir_as_bits((float)(1 / weigh(batch->shape, place.x + 0.5, place.y + 0.5, weights)));
    case IR_FRONT_FACING: return batch->shape->front_facing ? IR_TRUE : 0;
    case IR_SAMPLE_OFFSET_X:
    case IR_SAMPLE_OFFSET_Y: return 8;
    case IR_COVERAGE: return is_covered(batch, pixel);
    case IR_HELPER_INVOCATION: return is_covered(batch, pixel) ? 0 : IR_TRUE;
    default: return 0;
    }
}

/* With one sample, the centroid and every sample are at the centre. */
static void give_barycentric(struct world *world, uint32_t pixel, enum ir_barycentric mode,
                             enum world_position position, int32_t x, int32_t y, uint32_t result[2])
{
    const struct fragment_batch *batch = (struct fragment_batch *)world;
    struct place place = pixel_place(batch, pixel);
    double unit = position == WORLD_AT_OFFSET ? 1.0 / 16 : 0, weights[3];
    double sum = weigh(batch->shape, place.x + 0.5 + x * unit, place.y + 0.5 + y * unit, weights);
    for (unsigned i = 1; i < 3; i++) {
        double w = ir_as_float(batch->shape->corners[i][4 * IR_SLOT_POSITION + 3]);
        result[i - 1] =
            ir_as_bits((float)(mode >= IR_LINEAR_PIXEL ? weights[i] * w : weights[i] / sum));
    }
}

static void give_plane(struct world *world, uint32_t location, bool flat, uint32_t plane[3])
{
    const struct fragment_batch *batch = (struct fragment_batch *)world;
    const struct piglit_context *context = batch->base.context;
    const struct piglit_shape *shape = batch->shape;
    uint32_t slot = location / 4, corners[3];
    memset(plane, 0, 3 * sizeof *plane);
    if (slot == IR_SLOT_PRIMITIVE_ID)
        plane[2] = shape->id;
    else if (slot == IR_SLOT_POINT_COORD && location % 4 < 2)
        plane[location % 4] = IR_FLOAT_ONE;
    if (slot == IR_SLOT_PRIMITIVE_ID || slot == IR_SLOT_POINT_COORD ||
        location >= context->pipeline->vertex_words)
        return;

    bool is_color = slot == IR_SLOT_COLOR || slot == IR_SLOT_SECONDARY_COLOR;
    if (is_color && is_enabled(context, ENABLE_TWO_SIDES) && !shape->front_facing)
        location += 4;
    flat |= is_color && context->shades_flat;
    for (unsigned i = 0; i < 3; i++) {
        corners[i] = (flat ? shape->provoking : shape->corners[i])[location];
        if (is_color)
            corners[i] = ir_evaluate(IR_FSAT, corners[i], 0, 0);
        if (corners[i] != corners[0])
            plane[i - 1] = ir_as_bits(ir_as_float(corners[i]) - ir_as_float(corners[0]));
    }
    plane[2] = corners[0];
}

static struct piglit_texel *target_texel(const struct fragment_batch *batch, unsigned target,
                                         struct place place)
{
    const struct piglit_attachment *color = &batch->base.context->draw.colors[target];
    const struct piglit_surface surface = {{color->width, color->height, UINT32_MAX},
                                           color->texels};
    return piglit_find_texel(&surface, (uint32_t[]){place.x, place.y, batch->shape->layer});
}

static void load_target(struct world *world, uint32_t pixel, uint32_t target, uint32_t color[4])
{
    const struct fragment_batch *batch = (struct fragment_batch *)world;
    const struct piglit_texel *texel = target_texel(batch, target, pixel_place(batch, pixel));
    for (unsigned i = 0; i < 4; i++)
        color[i] = texel ? texel->words[i] : 0;
}

static void keep_output(struct world *world, uint32_t pixel, uint32_t vertex, uint32_t location,
                        uint32_t bits, bool defined)
{
    (void)vertex;
    struct fragment *fragment = &((struct fragment_batch *)world)->fragments[pixel];
    fragment->words[location] = output_bits(bits, defined);
    fragment->written |= 1ULL << location;
}

static void keep_pixel(struct world *world, uint32_t pixel)
{
    ((struct fragment_batch *)world)->fragments[pixel].kept = true;
}

/* Without a fragment shader, a pixel has the interpolated colour. */
static void run_fixed_function(struct fragment_batch *batch)
{
    struct world *world = &batch->base.world;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t plane[3], at[2];
        give_plane(world, 4 * IR_SLOT_COLOR + i, false, plane);
        for (uint32_t pixel = 0; pixel < world->invocation_count; pixel++) {
            give_barycentric(world, pixel, IR_PERSPECTIVE_PIXEL, WORLD_AT_PAYLOAD, 0, 0, at);
            keep_output(world, pixel, 0, i, ir_interpolate(plane, at[0], at[1]), true);
            keep_pixel(world, pixel);
        }
    }
}

static bool has_output(const struct fragment *fragment, unsigned location)
{
    return fragment->written >> location & 1;
}

static bool tests_depth(const struct piglit_context *context)
{
    return is_enabled(context, ENABLE_DEPTH_TEST) && context->draw.depths;
}

static bool pass_depth_test(const struct piglit_context *context, struct place place, float depth)
{
    float *stored = &context->draw.depths[place.y * context->draw.width + place.x];
    depth = fminf(fmaxf(depth, 0), 1);
    if (!comparison_holds(context->depth_comparison, depth, *stored))
        return false;
    *stored = depth;
    return true;
}

/* Writes `count` pixels of a row. */
static void write_fragment(const struct fragment_batch *batch, const struct fragment *fragment,
                           struct place place, int32_t count)
{
    const struct piglit_context *context = batch->base.context;
    if (!fragment->kept || (has_output(fragment, IR_LOCATION_SAMPLE_MASK) &&
                            !(fragment->words[IR_LOCATION_SAMPLE_MASK] & 1)))
        return;
    if (tests_depth(context) && !context->program->fragment.early_tests) {
        float depth = has_output(fragment, IR_LOCATION_DEPTH)
                          ? ir_as_float(fragment->words[IR_LOCATION_DEPTH])
                          : depth_at(batch->shape, place);
        if (!pass_depth_test(context, place, depth))
            return;
    }
    for (unsigned target = 0; target < IR_TARGET_COUNT; target++) {
        const struct piglit_attachment *color = &context->draw.colors[target];
        unsigned first = context->program->fragment.broadcasts_color ? 0 : 4 * target;
        if (!color->texels || !(fragment->written >> first & 15))
            continue;
        struct piglit_texel texel;
        for (unsigned i = 0; i < 4; i++)
            texel.words[i] =
                output_bits(fragment->words[first + i], has_output(fragment, first + i));
        piglit_fill_texels(target_texel(batch, target, place), count,
                           piglit_encode_texel(color->format, texel));
    }
}

static bool are_alike(const struct fragment *a, const struct fragment *b)
{
    return a->kept == b->kept && a->written == b->written &&
           !memcmp(a->words, b->words, sizeof a->words);
}

/* A small shape would never reach a wide thread's upper channels, so its quads are repeated to
 * fill one, and the copies must agree. */
static void shade_batch(struct fragment_batch *batch)
{
    struct piglit_context *context = batch->base.context;
    uint32_t pixels = 4 * batch->quad_count;
    uint32_t padded = context->pipeline->fragment.is_pure ? MAX(pixels, WIDEST_THREAD) : pixels;
    for (uint32_t quad = batch->quad_count; quad < padded / 4; quad++)
        batch->quads[quad] = batch->quads[quad - batch->quad_count];
    memset(batch->fragments, 0, padded * sizeof *batch->fragments);
    batch->base.world.invocation_count = padded;
    if (context->program->shaders[STAGE_FRAGMENT])
        piglit_run_stage(&batch->base);
    else
        run_fixed_function(batch);
    for (uint32_t pixel = 0; pixel < padded; pixel++) {
        struct place place = pixel_place(batch, pixel);
        if (!is_covered(batch, pixel))
            continue;
        if (pixel < pixels)
            write_fragment(batch, &batch->fragments[pixel], place, 1);
        else if (!are_alike(&batch->fragments[pixel], &batch->fragments[pixel - pixels]))
            piglit_fail_test(context->script, "pixel %d, %d differs between channels %u and %u",
                             place.x, place.y, pixel - pixels, pixel);
    }
    batch->quad_count = 0;
}

/* After the first batch: the result that every pixel of the shape has; or NULL. */
static const struct fragment *common_fragment(struct fragment_batch *batch)
{
    const struct piglit_context *context = batch->base.context;
    const struct piglit_pipeline *pipeline = context->pipeline;
    if (!pipeline->fragment.is_pure || pipeline->fragment.sees_place || tests_depth(context))
        return NULL;
    for (uint32_t i = 0; i < pipeline->fragment.interpolated.count; i++) {
        uint32_t plane[3];
        give_plane(&batch->base.world, pipeline->fragment.interpolated.items[i], false, plane);
        if (plane[0] || plane[1])
            return NULL;
    }
    const struct fragment *common = NULL;
    for (uint32_t pixel = 0; pixel < batch->base.world.invocation_count; pixel++) {
        if (!is_covered(batch, pixel))
            continue;
        if (common && !are_alike(common, &batch->fragments[pixel]))
            return NULL;
        common = &batch->fragments[pixel];
    }
    return common;
}

static void fill_shape(const struct fragment_batch *batch, const struct fragment *fragment,
                       struct piglit_span rows)
{
    for (int32_t y = rows.start; y < rows.end; y++) {
        struct piglit_span span = piglit_scan_row(batch->shape, y, batch->base.context->draw.width);
        if (span.start < span.end)
            write_fragment(batch, fragment, (struct place){span.start, y}, span.end - span.start);
    }
}

static void add_quad(struct fragment_batch *batch, const struct piglit_span spans[2], int32_t x,
                     int32_t y)
{
    const struct piglit_context *context = batch->base.context;
    struct quad *quad = &batch->quads[batch->quad_count];
    *quad = (struct quad){x, y, 0};
    for (uint32_t i = 0; i < 4; i++) {
        struct place place = pixel_place(batch, 4 * batch->quad_count + i);
        bool covered = place.x >= spans[i / 2].start && place.x < spans[i / 2].end;
        if (covered && context->program->fragment.early_tests && tests_depth(context))
            covered = pass_depth_test(context, place, depth_at(batch->shape, place));
        quad->covered |= covered << i;
    }
    batch->quad_count += quad->covered != 0;
}

void piglit_shade_shape(struct piglit_context *context, const struct piglit_shape *shape)
{
    struct fragment_batch *batch = context->pipeline->fragment.batch;
    batch->shape = shape;
    const bool *probed = context->pipeline->fragment.is_pure ? context->probed_tiles : NULL;
    struct piglit_span rows = piglit_scan_rows(shape, context->draw.height);
    bool is_first = true;
    for (int32_t y = rows.start & ~1; y < rows.end; y += 2) {
        const struct piglit_span spans[2] = {
            piglit_scan_row(shape, y, context->draw.width),
            piglit_scan_row(shape, y + 1, y + 1 < rows.end ? context->draw.width : 0)};
        int32_t start = y + 1 < rows.end ? MIN(spans[0].start, spans[1].start) : spans[0].start;
        for (int32_t x = start & ~1; x < MAX(spans[0].end, spans[1].end); x += 2) {
            if (is_first || !probed || probed[tile_index(context, x, y)])
                add_quad(batch, spans, x, y);
            if (4 * batch->quad_count < (is_first ? WIDEST_THREAD : BATCH_PIXELS))
                continue;
            shade_batch(batch);
            const struct fragment *common = is_first ? common_fragment(batch) : NULL;
            if (common) {
                fill_shape(batch, common, rows);
                return;
            }
            is_first = false;
        }
    }
    if (batch->quad_count)
        shade_batch(batch);
}

static void study_shader(struct piglit_context *context, const struct ir_shader *shader)
{
    struct piglit_pipeline *pipeline = context->pipeline;
    const uint32_t *uses = ir_count_uses(context->arena, shader);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!uses[at])
            continue;
        if (inst->op == IR_INTERPOLATE)
            *APPEND(context->arena, pipeline->fragment.interpolated) = inst->index;
        pipeline->fragment.sees_place |=
            inst->op == IR_LOAD_TARGET || (inst->op == IR_SYSTEM && inst->index != IR_FRONT_FACING);
    }
    pipeline->fragment.is_pure = !context->interfaces[STAGE_FRAGMENT]->writes_memory;
}

void piglit_start_fragments(struct piglit_context *context)
{
    struct piglit_pipeline *pipeline = context->pipeline;
    struct fragment_batch *batch = NEW(context->arena, struct fragment_batch);
    pipeline->fragment.batch = batch;
    batch->base = piglit_make_world(context, STAGE_FRAGMENT);
    batch->base.world.system = pixel_system;
    batch->base.world.plane = give_plane;
    batch->base.world.barycentric = give_barycentric;
    batch->base.world.load_target = load_target;
    batch->base.world.output = keep_output;
    batch->base.world.keep_pixel = keep_pixel;
    if (context->program->shaders[STAGE_FRAGMENT]) {
        study_shader(context, context->program->shaders[STAGE_FRAGMENT]);
        return;
    }
    pipeline->fragment.is_pure = true;
    for (uint32_t i = 0; i < 4; i++)
        *APPEND(context->arena, pipeline->fragment.interpolated) = 4 * IR_SLOT_COLOR + i;
}
