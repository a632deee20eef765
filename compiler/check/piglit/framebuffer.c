/* The window, textures as render targets, clears and copies. */
#include "check/piglit/context.h"

enum binding { BIND_DRAW = 1, BIND_READ = 2, BIND_BOTH = 3 };

static size_t pixel_count(const struct piglit_framebuffer *framebuffer)
{
    return (size_t)framebuffer->width * framebuffer->height;
}

static void bind(struct piglit_context *context, unsigned binding,
                 const struct piglit_framebuffer *framebuffer)
{
    if (binding & BIND_READ)
        context->read = *framebuffer;
    if (binding & BIND_DRAW) {
        context->draw = *framebuffer;
        piglit_set_built_in(context, "gl_FragCoordTransform",
                            (double[]){1, 0, -1, framebuffer->height});
    }
}

static void fill_depths(const struct piglit_framebuffer *framebuffer, double depth)
{
    for (size_t i = 0; framebuffer->depths && i < pixel_count(framebuffer); i++)
        framebuffer->depths[i] = (float)MAX(MIN(depth, 1), 0);
}

void piglit_start_framebuffer(struct piglit_context *context)
{
    struct piglit_framebuffer *window = &context->window;
    uint32_t width = context->script->window[0], height = context->script->window[1];
    *window = (struct piglit_framebuffer){.width = width, .height = height, .layers = 1};
    window->colors[0] = (struct piglit_attachment){
        piglit_make_surface(context->script, width, height, 1).texels, FORMAT_RGBA8, width, height};
    window->depths = NEW_UNSET(context->arena, float, pixel_count(window));
    fill_depths(window, 1);
    bind(context, BIND_BOTH, window);
}

/* Gives the number of layers. */
static uint32_t attach(struct piglit_context *context, struct piglit_framebuffer *framebuffer,
                       uint32_t index, double unit, double level)
{
    const struct piglit_texture *texture = piglit_bound_texture(context, unit);
    const struct piglit_surface *surface =
        &texture->levels[piglit_whole_number(context->script, level, LEVEL_COUNT - 1, "a level")];
    if (!surface->texels)
        piglit_fail_test(context->script, "the texture has no level %g", level);
    bool is_row = target_axes(texture->target) == 1;
    uint32_t width = surface->size[0], height = is_row ? 1 : surface->size[1];
    framebuffer->colors[index] =
        (struct piglit_attachment){surface->texels, texture->format, width, height};
    framebuffer->width = MIN(framebuffer->width, width);
    framebuffer->height = MIN(framebuffer->height, height);
    return surface->size[is_row ? 1 : 2];
}

static void choose_framebuffer(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_script *script = context->script;
    struct piglit_framebuffer chosen = {.width = LONGEST_SIDE, .height = LONGEST_SIDE, .layers = 1};
    struct piglit_command form;
    if (piglit_match_line("winsys", &command->rest, &form)) {
        chosen = context->window;
    } else if (piglit_match_line("tex layered %1", &command->rest, &form)) {
        chosen.layers = attach(context, &chosen, 0, form.numbers[0], 0);
    } else if (piglit_match_line("tex slice %s %3", &command->rest, &form)) {
        uint32_t layers = attach(context, &chosen, 0, form.numbers[0], form.numbers[1]);
        chosen.colors[0].texels +=
            pixel_count(&chosen) *
            piglit_whole_number(script, form.numbers[2], layers - 1, "the layer");
    } else if (piglit_match_line("tex 2d ...", &command->rest, &form) && form.rest.count &&
               form.rest.count <= IR_TARGET_COUNT) {
        for (uint32_t i = 0; i < form.rest.count; i++)
            attach(context, &chosen, i, piglit_parse_number(script, form.rest.words[i]), 0);
    } else {
        piglit_fail_test(script,
                         "expected winsys, tex 2d, tex slice or tex layered, with its arguments");
    }
    bind(context, command->kind->variant, &chosen);
}

static void set_clear_color(struct piglit_context *context, const struct piglit_command *command)
{
    memcpy(context->clear_color, command->numbers, sizeof context->clear_color);
    context->clears_color = true;
}

static void set_clear_depth(struct piglit_context *context, const struct piglit_command *command)
{
    context->clear_depth = command->numbers[0];
    context->clears_depth = true;
}

static void clear(struct piglit_context *context, const struct piglit_command *command)
{
    (void)command;
    for (unsigned i = 0; i < IR_TARGET_COUNT && context->clears_color; i++) {
        const struct piglit_attachment *color = &context->draw.colors[i];
        if (color->texels)
            piglit_fill_texels(
                color->texels, (size_t)color->width * color->height * context->draw.layers,
                piglit_encode_texel(color->format, piglit_float_texel(context->clear_color)));
    }
    if (context->clears_depth)
        fill_depths(&context->draw, context->clear_depth);
}

static void blit(struct piglit_context *context, const struct piglit_command *command)
{
    const struct piglit_attachment *from = &context->read.colors[0], *to = &context->draw.colors[0];
    const struct piglit_texture source = {
        .target = TARGET_2D,
        .format = from->format,
        .levels = {{{from->width, from->height, 1}, from->texels}},
        .magnify = command->kind->variant,
        .wraps = {WRAP_EDGE, WRAP_EDGE},
        .swizzle = {0, 1, 2, 3},
    };
    struct world_sample request = {.kind = IR_SAMPLE_LOD};
    for (uint32_t y = 0; y < to->height; y++) {
        request.coordinates[1] = ir_as_bits(((float)y + 0.5F) / (float)to->height);
        for (uint32_t x = 0; x < to->width; x++) {
            request.coordinates[0] = ir_as_bits(((float)x + 0.5F) / (float)to->width);
            to->texels[y * to->width + x] =
                piglit_encode_texel(to->format, piglit_sample_texture(&source, &request));
        }
    }
}

const struct piglit_command_kind piglit_framebuffer_commands[] = {
    {"clear", clear, 0, 0},
    {"clear color %4", set_clear_color, 0, 0},
    {"clear depth %1", set_clear_depth, 0, 0},
    {"fb draw ...", choose_framebuffer, BIND_DRAW, COMMAND_MOVES_PIXELS},
    {"fb read ...", choose_framebuffer, BIND_READ, COMMAND_MOVES_PIXELS},
    {"fb ...", choose_framebuffer, BIND_BOTH, COMMAND_MOVES_PIXELS},
    {"blit color nearest", blit, 0, COMMAND_MOVES_PIXELS},
    {"blit color linear", blit, FILTER_LINEAR, COMMAND_MOVES_PIXELS},
    {0},
};
