/* The commands that make textures, with the patterns and sampler state that piglit gives them. */
#include "check/piglit/context.h"

const char *const target_names[] = {"1D",      "2D",      "3D",        "Cube", "Rect",
                                    "1DArray", "2DArray", "CubeArray", NULL};

/* Red, green, blue and white; then four more, which only a volume has. */
static const double palette[8][4] = {{1, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}, {1, 1, 1, 1},
                                     {1, 1, 0, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {0, 0, 0, 1}};

struct texture *bound_texture(struct session *session, double unit)
{
    struct texture *texture = session->textures[unit_number(session, unit)];
    if (!texture)
        fail_test(session->script, "unit %g has no texture", unit);
    return texture;
}

static struct texture *bind_texture(struct session *session, double unit, enum target target,
                                    struct format format)
{
    struct texture *texture = NEW(session->arena, struct texture);
    *texture = (struct texture){.target = target,
                                .format = format,
                                .max_level = LEVEL_COUNT,
                                .wraps = {WRAP_EDGE, WRAP_EDGE, WRAP_EDGE},
                                .swizzle = {0, 1, 2, 3}};
    session->active_unit = unit_number(session, unit);
    return session->textures[session->active_unit] = texture;
}

/* `sides` has one for each of the target's axes, then its layers if it has any. */
static void add_levels(struct session *session, struct texture *texture, uint32_t first,
                       uint32_t count, const double *sides)
{
    uint32_t size[3] = {1, 1, 1}, axes = target_axes(texture->target);
    for (uint32_t axis = 0; axis < axes + (texture->target >= TARGET_1D_ARRAY); axis++)
        size[axis] = surface_side(session->script, sides[axis]);
    if (texture->target == TARGET_CUBE)
        size[2] = CUBE_FACES;
    if (texture->target == TARGET_CUBE_ARRAY && size[2] % CUBE_FACES)
        fail_test(session->script, "an array of cubes has six layers for each");
    for (uint32_t level = first; level < first + count; level++) {
        texture->levels[level] = make_surface(session->script, size[0], size[1], size[2]);
        for (uint32_t axis = 0; axis < axes; axis++)
            size[axis] = MAX(size[axis] / 2, 1);
    }
}

static size_t texel_count(const struct surface *surface)
{
    return (size_t)surface->size[0] * surface->size[1] * surface->size[2];
}

static uint32_t side_of(uint32_t place, uint32_t split, bool repeats)
{
    return repeats ? place / MAX(split, 1) % 2 : place >= split;
}

/* The colours go left to right, then bottom to top, then front to back. */
static void paint_blocks(const struct texture *texture, uint32_t level, const uint32_t split[2],
                         bool repeats, const double *colors)
{
    const struct surface *surface = &texture->levels[level];
    const uint32_t *size = surface->size;
    struct texel texels[8];
    for (size_t i = 0; i < (size[2] > 1 ? 8 : 4); i++)
        texels[i] = encode_texel(texture->format, float_texel(colors + 4 * i));
    for (uint32_t i = 0; i < texel_count(surface); i++)
        surface->texels[i] = texels[side_of(i % size[0], split[0], repeats) +
                                    2 * side_of(i / size[0] % size[1], split[1], repeats) +
                                    4 * (i / size[0] / size[1] % 2)];
}

static void make_rgbw(struct session *session, const struct command *command)
{
    const char *format = command->words[0];
    struct texture *texture =
        bind_texture(session, command->numbers[0], TARGET_2D,
                     format ? parse_format(session->script, format) : FORMAT_RGBA8);
    add_levels(session, texture, 0, 1, command->numbers + 1);
    const uint32_t *size = texture->levels[0].size;
    paint_blocks(texture, 0, (uint32_t[]){size[0] / 2, size[1] / 2}, false,
                 (const double *)palette);
}

static void make_rgbw_volume(struct session *session, const struct command *command)
{
    struct texture *texture = bind_texture(session, command->numbers[0], TARGET_3D, FORMAT_RGBA8);
    add_levels(session, texture, 0, 1, (double[]){2, 2, 2});
    paint_blocks(texture, 0, (uint32_t[]){1, 1}, false, (const double *)palette);
}

/* A colour for each layer; without layers, for each of four texels. */
static void make_rgbw_layers(struct session *session, const struct command *command)
{
    enum target target = command->kind->variant;
    bool arrayed = target >= TARGET_1D_ARRAY;
    struct texture *texture = bind_texture(session, command->numbers[0], target, FORMAT_RGBA8);
    add_levels(session, texture, 0, 1, arrayed ? command->numbers + 1 : (double[]){4, 4, 4});
    const struct surface *surface = &texture->levels[0];
    uint32_t layers = surface->size[target_axes(target) - !arrayed];
    size_t count = texel_count(surface) / layers;
    for (uint32_t layer = 0; layer < layers; layer++)
        fill_texels(surface->texels + layer * count, count, float_texel(palette[layer % 4]));
}

static void make_miptree(struct session *session, const struct command *command)
{
    struct texture *texture = bind_texture(session, command->numbers[0], TARGET_2D, FORMAT_RGBA8);
    texture->minify = FILTER_ONE_LEVEL;
    add_levels(session, texture, 0, 4, (double[]){8, 8, 1});
    for (unsigned level = 0; level < 4; level++)
        fill_texels(texture->levels[level].texels, texel_count(&texture->levels[level]),
                    float_texel(palette[level]));
}

/* Numbers: the unit, the level, the size. */
static uint32_t start_pattern(struct session *session, const double *numbers)
{
    uint32_t level = whole_number(session->script, numbers[1], LEVEL_COUNT - 1, "a level");
    struct texture *texture = bind_texture(session, numbers[0], TARGET_2D, FORMAT_RGBA8);
    texture->wraps[0] = texture->wraps[1] = WRAP_BORDER;
    texture->border = float_texel(palette[0]);
    add_levels(session, texture, level, 1, numbers + 2);
    return level;
}

static void make_checkerboard(struct session *session, const struct command *command)
{
    uint32_t level = start_pattern(session, command->numbers);
    const struct texture *texture = session->textures[session->active_unit];
    double colors[16];
    for (unsigned i = 0; i < 16; i++)
        colors[i] = command->numbers[(i / 4 == 1 || i / 4 == 2 ? 8 : 4) + i % 4];
    const uint32_t *size = texture->levels[level].size;
    paint_blocks(texture, level, (uint32_t[]){size[0] / 2, size[1] / 2}, true, colors);
}

static void make_quads(struct session *session, const struct command *command)
{
    uint32_t level = start_pattern(session, command->numbers);
    const uint32_t split[2] = {surface_side(session->script, command->numbers[4]),
                               surface_side(session->script, command->numbers[5])};
    paint_blocks(session->textures[session->active_unit], level, split, true, command->numbers + 6);
}

/* A texel is x, y and two constants b and a; or, with one channel, x + b * y + a. */
static void make_integer(struct session *session, const struct command *command)
{
    struct texture *texture = bind_texture(session, command->numbers[0], TARGET_2D,
                                           parse_format(session->script, command->words[2]));
    add_levels(session, texture, 0, 1, command->numbers + 1);
    const struct surface *surface = &texture->levels[0];
    struct texel texel = {{0, 0, parse_bits(session->script, command->words[0], false),
                           parse_bits(session->script, command->words[1], false)}};
    for (uint32_t i = 0; i < texel_count(surface); i++) {
        texel.words[0] = i % surface->size[0];
        texel.words[1] = i / surface->size[0];
        if (texture->format.channels == 1)
            texel.words[0] += texel.words[2] * texel.words[1] + texel.words[3];
        surface->texels[i] = encode_texel(texture->format, texel);
    }
}

/* Depth rises from 0 at the left to 1 at the right. */
static void make_shadow(struct session *session, const struct command *command)
{
    struct texture *texture = bind_texture(session, command->numbers[0], command->kind->variant,
                                           (struct format){ENCODING_FLOAT, 1, 32});
    texture->comparison = COMPARE_GREATER;
    memcpy(texture->swizzle, (uint8_t[]){0, 0, 0, SWIZZLE_ONE}, 4);
    add_levels(session, texture, 0, 1, command->numbers + 1);
    const struct surface *surface = &texture->levels[0];
    uint32_t width = surface->size[0];
    for (uint32_t i = 0; i < texel_count(surface); i++)
        surface->texels[i].words[0] = ir_as_bits((float)(i % width) / (float)MAX(width - 1, 1));
}

static void use_default_sampler(struct texture *texture)
{
    texture->minify = FILTER_TWO_LEVELS;
    texture->magnify = FILTER_LINEAR;
    memset(texture->wraps, WRAP_REPEAT, sizeof texture->wraps);
}

static void make_junk(struct session *session, const struct command *command)
{
    struct texture *texture =
        bind_texture(session, command->numbers[0], TARGET_2D_ARRAY, FORMAT_RGBA8);
    use_default_sampler(texture);
    add_levels(session, texture, 0, 1, command->numbers + 1);
}

static void make_storage(struct session *session, const struct command *command)
{
    struct script *script = session->script;
    struct texture *texture = bind_texture(session, command->numbers[0],
                                           choose_word(script, target_names, command->words[0]),
                                           parse_format(script, command->words[1]));
    use_default_sampler(texture);
    double sides[3] = {1, 1, 1};
    for (uint32_t i = 0; i < MIN(command->rest.count, 3); i++)
        sides[i] = parse_number(script, command->rest.words[i]);
    add_levels(session, texture, 0,
               whole_number(script, command->numbers[1], LEVEL_COUNT, "the levels"), sides);
}

static void bind_image(struct session *session, const struct command *command)
{
    struct texture *texture = bound_texture(session, command->numbers[0]);
    struct format format = parse_format(session->script, command->words[0]);
    if (memcmp(&format, &texture->format, sizeof format) != 0)
        skip_test(session->script, "an image in another format than its texture's");
    session->images[unit_number(session, command->numbers[0])] = texture;
}

enum parameter {
    PARAMETER_WRAP, /* Three. */
    PARAMETER_SWIZZLE = PARAMETER_WRAP + 3,
    PARAMETER_MINIFY = PARAMETER_SWIZZLE + 4,
    PARAMETER_MAGNIFY,
    PARAMETER_COMPARISON,
    PARAMETER_DEPTH_MODE,
    PARAMETER_BASE_LEVEL,
    PARAMETER_MAX_LEVEL,
    PARAMETER_LOD_BIAS,
};

static struct texture *active_texture(struct session *session, const struct command *command)
{
    struct texture *texture = bound_texture(session, session->active_unit);
    if (texture->target != choose_word(session->script, target_names, command->words[0]))
        fail_test(session->script, "the last texture made is not %s", command->words[0]);
    return texture;
}

static void set_parameter(struct session *session, const struct command *command)
{
    static const char *const parameters[] = {
        "wrap_s",     "wrap_t",     "wrap_r",    "swizzle_r", "swizzle_g",
        "swizzle_b",  "swizzle_a",  "min",       "mag",       "compare_func",
        "depth_mode", "base_level", "max_level", "lod_bias",  NULL};
    static const char *const filters[] = {"nearest",
                                          "linear",
                                          "nearest_mipmap_nearest",
                                          "linear_mipmap_nearest",
                                          "nearest_mipmap_linear",
                                          "linear_mipmap_linear",
                                          NULL};
    static const char *const wraps[] = {"repeat", "clamp_to_edge", "clamp_to_border",
                                        "mirrored_repeat", NULL};
    static const char *const sources[] = {"red", "green", "blue", "alpha", "zero", "one", NULL};
    static const char *const depth_modes[] = {"intensity", "luminance", "alpha", "red", NULL};
    static const uint8_t depth_swizzles[][4] = {{0, 0, 0, 0},
                                                {0, 0, 0, SWIZZLE_ONE},
                                                {SWIZZLE_ZERO, SWIZZLE_ZERO, SWIZZLE_ZERO, 0},
                                                {0, SWIZZLE_ZERO, SWIZZLE_ZERO, SWIZZLE_ONE}};
    struct script *script = session->script;
    struct texture *texture = active_texture(session, command);
    const char *value = command->words[2];
    uint32_t parameter = choose_word(script, parameters, command->words[1]);
    if (parameter < PARAMETER_SWIZZLE)
        texture->wraps[parameter - PARAMETER_WRAP] = choose_word(script, wraps, value);
    else if (parameter < PARAMETER_MINIFY)
        texture->swizzle[parameter - PARAMETER_SWIZZLE] = choose_word(script, sources, value);
    else if (parameter <= PARAMETER_MAGNIFY)
        *(parameter == PARAMETER_MINIFY ? &texture->minify : &texture->magnify) =
            choose_word(script, filters, value);
    else if (parameter == PARAMETER_COMPARISON)
        texture->comparison = choose_word(script, comparison_names, value);
    else if (parameter == PARAMETER_DEPTH_MODE)
        memcpy(texture->swizzle, depth_swizzles[choose_word(script, depth_modes, value)], 4);
    else if (parameter <= PARAMETER_MAX_LEVEL)
        *(parameter == PARAMETER_BASE_LEVEL ? &texture->base_level : &texture->max_level) =
            whole_number(script, parse_number(script, value), UINT16_MAX, "a level");
    else
        texture->lod_bias = (float)parse_number(script, value);
}

static void set_border(struct session *session, const struct command *command)
{
    active_texture(session, command)->border = float_texel(command->numbers);
}

const struct command_kind texture_commands[] = {
    {"texture rgbw %3", make_rgbw, 0, 0},
    {"texture rgbw %3 %s", make_rgbw, 0, 0},
    {"texture rgbw 1D %1", make_rgbw_layers, TARGET_1D, 0},
    {"texture rgbw 3D %1", make_rgbw_volume, 0, 0},
    {"texture rgbw 1DArray %3", make_rgbw_layers, TARGET_1D_ARRAY, 0},
    {"texture rgbw 2DArray %4", make_rgbw_layers, TARGET_2D_ARRAY, 0},
    {"texture miptree %1 ...", make_miptree, 0, 0},
    {"texture checkerboard %4 %8", make_checkerboard, 0, 0},
    {"texture quads %6 %8 %8", make_quads, 0, 0},
    {"texture integer %3 %s %s %s", make_integer, 0, 0},
    {"texture shadow1D %2", make_shadow, TARGET_1D, 0},
    {"texture shadow2D %3", make_shadow, TARGET_2D, 0},
    {"texture shadowRect %3", make_shadow, TARGET_RECTANGLE, 0},
    {"texture shadow1DArray %3", make_shadow, TARGET_1D_ARRAY, 0},
    {"texture shadow2DArray %4", make_shadow, TARGET_2D_ARRAY, 0},
    {"texture junk 2DArray %4", make_junk, 0, 0},
    {"texture storage %1 %s %s %1 ...", make_storage, 0, 0},
    {"image texture %1 %s", bind_image, 0, 0},
    {"texparameter %s border_color %4", set_border, 0, 0},
    {"texparameter %s %s %s", set_parameter, 0, 0},
    {0},
};
