/* Compares pixels with what the test expects. */
#include "check/piglit/context.h"

#include <math.h>

enum variant {
    PROBE_PIXEL = 1 << 0, /* Without this or the next, the whole framebuffer. */
    PROBE_RECTANGLE = 1 << 1,
    PROBE_RELATIVE = 1 << 2,
    PROBE_ALPHA = 1 << 3,
    PROBE_INTEGER = 1 << 4,
};

struct area {
    uint32_t start[2], end[2];
    const double *expected;
};

/* Fractions are scaled in single precision, as piglit does, so that the same pixel is chosen. */
static struct area find_area(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t variant = command->kind->variant;
    const uint32_t size[2] = {context->read.width, context->read.height};
    struct area area = {{0, 0}, {size[0], size[1]}, command->numbers};
    if (!(variant & (PROBE_PIXEL | PROBE_RECTANGLE)))
        return area;
    area.expected += variant & PROBE_PIXEL ? 2 : 4;
    for (unsigned axis = 0; axis < 2; axis++) {
        float scale = variant & PROBE_RELATIVE ? (float)size[axis] : 1;
        float start = truncf((float)command->numbers[axis] * scale), length = 1;
        if (variant & PROBE_RECTANGLE)
            length = truncf((float)command->numbers[2 + axis] * scale);
        else if (variant & PROBE_RELATIVE && start >= scale)
            start = scale - 1;
        if (!(start >= 0 && length >= 0 && start + length <= (float)size[axis]))
            piglit_fail_test(context->script, "the probe lies outside the framebuffer of %u by %u",
                             size[0], size[1]);
        area.start[axis] = (uint32_t)start;
        area.end[axis] = (uint32_t)(start + length);
    }
    return area;
}

static void mark_tiles(struct piglit_context *context, struct area area)
{
    for (uint32_t y = area.start[1] / TILE_SIDE * TILE_SIDE; y < area.end[1]; y += TILE_SIDE) {
        for (uint32_t x = area.start[0] / TILE_SIDE * TILE_SIDE; x < area.end[0]; x += TILE_SIDE)
            context->probed_tiles[tile_index(context, x, y)] = true;
    }
}

static const char *describe_color(struct arena *arena, const double *color, unsigned channels)
{
    const char *text = arena_format(arena, "%g %g %g", color[0], color[1], color[2]);
    return channels == 3 ? text : arena_format(arena, "%s %g", text, color[3]);
}

static void check_color(struct piglit_context *context, uint32_t variant, const double *expected,
                        uint32_t x, uint32_t y)
{
    const struct piglit_attachment *source = &context->read.colors[0];
    const uint32_t *words = source->texels[y * source->width + x].words;
    unsigned channels = variant & PROBE_ALPHA ? 4 : 3;
    double found[4] = {0};
    bool agrees = true;
    for (unsigned i = 0; i < channels; i++) {
        bool integer = variant & PROBE_INTEGER;
        found[i] = integer ? (double)(int32_t)words[i] : ir_as_float(words[i]);
        agrees &= fabsf((float)found[i] - (float)expected[i]) <=
                  (integer ? 0 : (float)context->tolerance[i]);
    }
    if (!agrees)
        piglit_fail_test(context->script, "pixel %u, %u: expected %s, found %s", x, y,
                         describe_color(context->arena, expected, channels),
                         describe_color(context->arena, found, channels));
}

static void probe_color(struct piglit_context *context, const struct piglit_command *command)
{
    struct area area = find_area(context, command);
    if (context->planning) {
        mark_tiles(context, area);
        return;
    }
    const struct piglit_attachment *source = &context->read.colors[0];
    const struct piglit_texel *accepted = NULL;
    for (uint32_t y = area.start[1]; y < area.end[1]; y++) {
        for (uint32_t x = area.start[0]; x < area.end[0]; x++) {
            const struct piglit_texel *texel = &source->texels[y * source->width + x];
            if (!accepted || memcmp(texel, accepted, sizeof *texel) != 0)
                check_color(context, command->kind->variant, area.expected, x, y);
            accepted = texel;
        }
    }
}

static void probe_depth(struct piglit_context *context, const struct piglit_command *command)
{
    struct area area = find_area(context, command);
    if (context->planning) {
        mark_tiles(context, area);
        return;
    }
    if (!context->read.depths)
        piglit_fail_test(context->script, "only the window has depths");
    double found = context->read.depths[area.start[1] * context->read.width + area.start[0]];
    if (!(fabs(found - *area.expected) < 0.01))
        piglit_fail_test(context->script, "pixel %u, %u: expected depth %g, found %g",
                         area.start[0], area.start[1], *area.expected, found);
}

static void set_tolerance(struct piglit_context *context, const struct piglit_command *command)
{
    memcpy(context->tolerance, command->numbers, sizeof context->tolerance);
}

#define PROBE(pattern, variant)                             \
    {                                                       \
        pattern, probe_color, variant, COMMAND_READS_PIXELS \
    }

/* Many tests give `rgb` a fourth number, which piglit ignores. */
const struct piglit_command_kind piglit_probe_commands[] = {
    PROBE("probe rgb %5 ...", PROBE_PIXEL),
    PROBE("probe rgba %6", PROBE_PIXEL | PROBE_ALPHA),
    PROBE("probe rect rgb %7", PROBE_RECTANGLE),
    PROBE("probe rect rgba %8", PROBE_RECTANGLE | PROBE_ALPHA),
    PROBE("probe all rgb %3 ...", 0),
    PROBE("probe all rgba %4", PROBE_ALPHA),
    PROBE("probe warn all rgba %4", PROBE_ALPHA),
    PROBE("relative probe rgb %5 ...", PROBE_RELATIVE | PROBE_PIXEL),
    PROBE("relative probe rgba %6", PROBE_RELATIVE | PROBE_PIXEL | PROBE_ALPHA),
    PROBE("relative probe rect rgb %7 ...", PROBE_RELATIVE | PROBE_RECTANGLE),
    PROBE("relative probe rect rgba %8", PROBE_RELATIVE | PROBE_RECTANGLE | PROBE_ALPHA),
    PROBE("relative probe rect rgba int %8",
          PROBE_RELATIVE | PROBE_RECTANGLE | PROBE_ALPHA | PROBE_INTEGER),
    {"probe depth %3", probe_depth, PROBE_PIXEL, COMMAND_READS_PIXELS},
    {"tolerance %4", set_tolerance, 0, 0},
    {0},
};
