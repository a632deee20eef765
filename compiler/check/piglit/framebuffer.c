/* The window, textures as render targets, clears and copies. */
#include "check/piglit/context.h"

enum binding { BIND_DRAW = 1, BIND_READ = 2, BIND_BOTH = 3 };

static size_t pixel_count(const struct framebuffer *framebuffer)
{
    return (size_t)framebuffer->width * framebuffer->height;
}

static void bind(struct session *session, unsigned binding, const struct framebuffer *framebuffer)
{
    if (binding & BIND_READ)
        session->read = *framebuffer;
    if (binding & BIND_DRAW) {
        session->draw = *framebuffer;
        set_built_in(session, "gl_FragCoordTransform", (double[]){1, 0, -1, framebuffer->height});
    }
}

static void fill_depths(const struct framebuffer *framebuffer, double depth)
{
    for (size_t i = 0; framebuffer->depths && i < pixel_count(framebuffer); i++)
        framebuffer->depths[i] = (float)MAX(MIN(depth, 1), 0);
}

void start_framebuffer(struct session *session)
{
    struct framebuffer *window = &session->window;
    uint32_t width = session->script->window[0], height = session->script->window[1];
    *window = (struct framebuffer){.width = width, .height = height, .layers = 1};
    window->colors[0] = (struct attachment){make_surface(session->script, width, height, 1).texels,
                                            FORMAT_RGBA8, width, height};
    window->depths = NEW_UNSET(session->arena, float, pixel_count(window));
    fill_depths(window, 1);
    bind(session, BIND_BOTH, window);
}

/* Gives the number of layers. */
static uint32_t attach(struct session *session, struct framebuffer *framebuffer, uint32_t index,
                       double unit, double level)
{
    const struct texture *texture = bound_texture(session, unit);
    const struct surface *surface =
        &texture->levels[whole_number(session->script, level, LEVEL_COUNT - 1, "a level")];
    if (!surface->texels)
        fail_test(session->script, "the texture has no level %g", level);
    bool is_row = target_axes(texture->target) == 1;
    uint32_t width = surface->size[0], height = is_row ? 1 : surface->size[1];
    framebuffer->colors[index] =
        (struct attachment){surface->texels, texture->format, width, height};
    framebuffer->width = MIN(framebuffer->width, width);
    framebuffer->height = MIN(framebuffer->height, height);
    return surface->size[is_row ? 1 : 2];
}

static void choose_framebuffer(struct session *session, const struct command *command)
{
    struct script *script = session->script;
    struct framebuffer chosen = {.width = LONGEST_SIDE, .height = LONGEST_SIDE, .layers = 1};
    struct command form;
    if (match_line("winsys", &command->rest, &form)) {
        chosen = session->window;
    } else if (match_line("tex layered %1", &command->rest, &form)) {
        chosen.layers = attach(session, &chosen, 0, form.numbers[0], 0);
    } else if (match_line("tex slice %s %3", &command->rest, &form)) {
        uint32_t layers = attach(session, &chosen, 0, form.numbers[0], form.numbers[1]);
        chosen.colors[0].texels +=
            pixel_count(&chosen) * whole_number(script, form.numbers[2], layers - 1, "the layer");
    } else if (match_line("tex 2d ...", &command->rest, &form) && form.rest.count &&
               form.rest.count <= IR_TARGET_COUNT) {
        for (uint32_t i = 0; i < form.rest.count; i++)
            attach(session, &chosen, i, parse_number(script, form.rest.words[i]), 0);
    } else {
        fail_test(script, "expected winsys, tex 2d, tex slice or tex layered, with its arguments");
    }
    bind(session, command->kind->variant, &chosen);
}

static void set_clear_color(struct session *session, const struct command *command)
{
    memcpy(session->clear_color, command->numbers, sizeof session->clear_color);
    session->clears_color = true;
}

static void set_clear_depth(struct session *session, const struct command *command)
{
    session->clear_depth = command->numbers[0];
    session->clears_depth = true;
}

static void clear(struct session *session, const struct command *command)
{
    (void)command;
    for (unsigned i = 0; i < IR_TARGET_COUNT && session->clears_color; i++) {
        const struct attachment *color = &session->draw.colors[i];
        if (color->texels)
            fill_texels(color->texels, (size_t)color->width * color->height * session->draw.layers,
                        encode_texel(color->format, float_texel(session->clear_color)));
    }
    if (session->clears_depth)
        fill_depths(&session->draw, session->clear_depth);
}

static void blit(struct session *session, const struct command *command)
{
    const struct attachment *from = &session->read.colors[0], *to = &session->draw.colors[0];
    const struct texture source = {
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
                encode_texel(to->format, sample_texture(&source, &request));
        }
    }
}

const struct command_kind framebuffer_commands[] = {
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
