/* The commands that make textures, with the patterns and sampler state that piglit gives them. */
#include "check/piglit/context.h"

const char *const piglit_target_names[] = {"1D",      "2D",      "3D",        "Cube", "Rect",
                                           "1DArray", "2DArray", "CubeArray", NULL};

/* Red, green, blue and white; then four more, which only a volume has. */
static const double palette[8][4] = {{1, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}, {1, 1, 1, 1},
                                     {1, 1, 0, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {0, 0, 0, 1}};

struct piglit_texture *piglit_bound_texture(struct piglit_context *context, double unit)
{
    struct piglit_texture *texture = context->textures[unit_number(context, unit)];
    if (!texture)
        piglit_fail_test(context->script, "unit %g has no texture", unit);
    return texture;
}

static struct piglit_texture *bind_texture(struct piglit_context *context, double unit,
                                           enum piglit_target target, struct piglit_format format)
{
    struct piglit_texture *texture = NEW(context->arena, struct piglit_texture);
    *texture = (struct piglit_texture){.target = target,
                                       .format = format,
                                       .max_level = LEVEL_COUNT,
                                       .wraps = {WRAP_EDGE, WRAP_EDGE, WRAP_EDGE},
                                       .swizzle = {0, 1, 2, 3}};
    context->active_unit = unit_number(context, unit);
    return context->textures[context->active_unit] = texture;
}

/* `sides` has one for each of the target's axes, then its layers if it has any. */
static void add_levels(struct piglit_context *context, struct piglit_texture *texture,
                       uint32_t first, uint32_t count, const double *sides)
{
    uint32_t size[3] = {1, 1, 1}, axes = target_axes(texture->target);
    for (uint32_t axis = 0; axis < axes + (texture->target >= TARGET_1D_ARRAY); axis++)
        size[axis] = piglit_surface_side(context->script, sides[axis]);
    if (texture->target == TARGET_CUBE)
        size[2] = CUBE_FACES;
    if (texture->target == TARGET_CUBE_ARRAY && size[2] % CUBE_FACES)
        piglit_fail_test(context->script, "an array of cubes has six layers for each");
    for (uint32_t level = first; level < first + count; level++) {
        texture->levels[level] = piglit_make_surface(context->script, size[0], size[1], size[2]);
        for (uint32_t axis = 0; axis < axes; axis++)
            size[axis] = MAX(size[axis] / 2, 1);
    }
}

static size_t texel_count(const struct piglit_surface *surface)
{
    return (size_t)surface->size[0] * surface->size[1] * surface->size[2];
}

static uint32_t side_of(uint32_t place, uint32_t split, bool repeats)
{
    return repeats ? place / MAX(split, 1) % 2 : place >= split;
}

/* The colours go left to right, then bottom to top, then front to back. */
static void paint_blocks(const struct piglit_texture *texture, uint32_t level,
                         const uint32_t split[2], bool repeats, const double *colors)
{
    const struct piglit_surface *surface = &texture->levels[level];
    const uint32_t *size = surface->size;
    struct piglit_texel texels[8];
    for (size_t i = 0; i < (size[2] > 1 ? 8 : 4); i++)
        texels[i] = piglit_encode_texel(texture->format, piglit_float_texel(colors + 4 * i));
    for (uint32_t i = 0; i < texel_count(surface); i++)
        surface->texels[i] = texels[side_of(i % size[0], split[0], repeats) +
                                    2 * side_of(i / size[0] % size[1], split[1], repeats) +
                                    4 * (i / size[0] / size[1] % 2)];
}

static void make_rgbw(struct piglit_context *context, const struct piglit_command *command)
{
    const char *format = command->words[0];
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0], TARGET_2D,
                     format ? piglit_parse_format(context->script, format) : FORMAT_RGBA8);
    add_levels(context, texture, 0, 1, command->numbers + 1);
    const uint32_t *size = texture->levels[0].size;
    paint_blocks(texture, 0, (uint32_t[]){size[0] / 2, size[1] / 2}, false,
                 (const double *)palette);
}

static void make_rgbw_volume(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0], TARGET_3D, FORMAT_RGBA8);
    add_levels(context, texture, 0, 1, (double[]){2, 2, 2});
    paint_blocks(texture, 0, (uint32_t[]){1, 1}, false, (const double *)palette);
}

/* A colour for each layer; without layers, for each of four texels. */
static void make_rgbw_layers(struct piglit_context *context, const struct piglit_command *command)
{
    enum piglit_target target = command->kind->variant;
    bool arrayed = target >= TARGET_1D_ARRAY;
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0], target, FORMAT_RGBA8);
    add_levels(context, texture, 0, 1, arrayed ? command->numbers + 1 : (double[]){4, 4, 4});
    const struct piglit_surface *surface = &texture->levels[0];
    uint32_t layers = surface->size[target_axes(target) - !arrayed];
    size_t count = texel_count(surface) / layers;
    for (uint32_t layer = 0; layer < layers; layer++)
        piglit_fill_texels(surface->texels + layer * count, count,
                           piglit_float_texel(palette[layer % 4]));
}

static void make_miptree(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0], TARGET_2D, FORMAT_RGBA8);
    texture->minify = FILTER_ONE_LEVEL;
    add_levels(context, texture, 0, 4, (double[]){8, 8, 1});
    for (unsigned level = 0; level < 4; level++)
        piglit_fill_texels(texture->levels[level].texels, texel_count(&texture->levels[level]),
                           piglit_float_texel(palette[level]));
}

/* Numbers: the unit, the level, the size. */
static uint32_t start_pattern(struct piglit_context *context, const double *numbers)
{
    uint32_t level = piglit_whole_number(context->script, numbers[1], LEVEL_COUNT - 1, "a level");
    struct piglit_texture *texture = bind_texture(context, numbers[0], TARGET_2D, FORMAT_RGBA8);
    texture->wraps[0] = texture->wraps[1] = WRAP_BORDER;
    texture->border = piglit_float_texel(palette[0]);
    add_levels(context, texture, level, 1, numbers + 2);
    return level;
}

static void make_checkerboard(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t level = start_pattern(context, command->numbers);
    const struct piglit_texture *texture = context->textures[context->active_unit];
    double colors[16];
    for (unsigned i = 0; i < 16; i++)
        colors[i] = command->numbers[(i / 4 == 1 || i / 4 == 2 ? 8 : 4) + i % 4];
    const uint32_t *size = texture->levels[level].size;
    paint_blocks(texture, level, (uint32_t[]){size[0] / 2, size[1] / 2}, true, colors);
}

static void make_quads(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t level = start_pattern(context, command->numbers);
    const uint32_t split[2] = {piglit_surface_side(context->script, command->numbers[4]),
                               piglit_surface_side(context->script, command->numbers[5])};
    paint_blocks(context->textures[context->active_unit], level, split, true, command->numbers + 6);
}

/* A texel is x, y and two constants b and a; or, with one channel, x + b * y + a. */
static void make_integer(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0], TARGET_2D,
                     piglit_parse_format(context->script, command->words[2]));
    add_levels(context, texture, 0, 1, command->numbers + 1);
    const struct piglit_surface *surface = &texture->levels[0];
    struct piglit_texel texel = {0};
    for (unsigned i = 0; i < 2; i++)
        piglit_parse_words(context->script, command->words[i], false, false, &texel.words[2 + i]);
    for (uint32_t i = 0; i < texel_count(surface); i++) {
        texel.words[0] = i % surface->size[0];
        texel.words[1] = i / surface->size[0];
        if (texture->format.channels == 1)
            texel.words[0] += texel.words[2] * texel.words[1] + texel.words[3];
        surface->texels[i] = piglit_encode_texel(texture->format, texel);
    }
}

/* Depth rises from 0 at the left to 1 at the right. */
static void make_shadow(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0], command->kind->variant,
                     (struct piglit_format){ENCODING_FLOAT, 1, 32});
    texture->comparison = COMPARE_GREATER;
    memcpy(texture->swizzle, (uint8_t[]){0, 0, 0, SWIZZLE_ONE}, 4);
    add_levels(context, texture, 0, 1, command->numbers + 1);
    const struct piglit_surface *surface = &texture->levels[0];
    uint32_t width = surface->size[0];
    for (uint32_t i = 0; i < texel_count(surface); i++)
        surface->texels[i].words[0] = ir_as_bits((float)(i % width) / (float)MAX(width - 1, 1));
}

static void use_default_sampler(struct piglit_texture *texture)
{
    texture->minify = FILTER_TWO_LEVELS;
    texture->magnify = FILTER_LINEAR;
    memset(texture->wraps, WRAP_REPEAT, sizeof texture->wraps);
}

static void make_junk(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0], TARGET_2D_ARRAY, FORMAT_RGBA8);
    use_default_sampler(texture);
    add_levels(context, texture, 0, 1, command->numbers + 1);
}

static void make_storage(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_script *script = context->script;
    struct piglit_texture *texture =
        bind_texture(context, command->numbers[0],
                     piglit_choose_word(script, piglit_target_names, command->words[0]),
                     piglit_parse_format(script, command->words[1]));
    use_default_sampler(texture);
    double sides[3] = {1, 1, 1};
    for (uint32_t i = 0; i < MIN(command->rest.count, 3); i++)
        sides[i] = piglit_parse_number(script, command->rest.words[i]);
    add_levels(context, texture, 0,
               piglit_whole_number(script, command->numbers[1], LEVEL_COUNT, "the levels"), sides);
}

static void bind_image(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_texture *texture = piglit_bound_texture(context, command->numbers[0]);
    struct piglit_format format = piglit_parse_format(context->script, command->words[0]);
    if (memcmp(&format, &texture->format, sizeof format) != 0)
        piglit_skip_test(context->script, "an image in another format than its texture's");
    context->images[unit_number(context, command->numbers[0])] = texture;
}

enum parameter {
    PARAMETER_WRAP, /* One for each of three axes. */
    PARAMETER_SWIZZLE = PARAMETER_WRAP + 3,
    PARAMETER_MINIFY = PARAMETER_SWIZZLE + 4,
    PARAMETER_MAGNIFY,
    PARAMETER_COMPARISON,
    PARAMETER_DEPTH_MODE,
    PARAMETER_BASE_LEVEL,
    PARAMETER_MAX_LEVEL,
    PARAMETER_LOD_BIAS,
};

static struct piglit_texture *active_texture(struct piglit_context *context,
                                             const struct piglit_command *command)
{
    struct piglit_texture *texture = piglit_bound_texture(context, context->active_unit);
    if (texture->target !=
        piglit_choose_word(context->script, piglit_target_names, command->words[0]))
        piglit_fail_test(context->script, "the last texture made is not %s", command->words[0]);
    return texture;
}

static void set_parameter(struct piglit_context *context, const struct piglit_command *command)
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
    struct piglit_script *script = context->script;
    struct piglit_texture *texture = active_texture(context, command);
    const char *value = command->words[2];
    uint32_t parameter = piglit_choose_word(script, parameters, command->words[1]);
    if (parameter < PARAMETER_SWIZZLE)
        texture->wraps[parameter - PARAMETER_WRAP] = piglit_choose_word(script, wraps, value);
    else if (parameter < PARAMETER_MINIFY)
        texture->swizzle[parameter - PARAMETER_SWIZZLE] =
            piglit_choose_word(script, sources, value);
    else if (parameter <= PARAMETER_MAGNIFY)
        *(parameter == PARAMETER_MINIFY ? &texture->minify : &texture->magnify) =
            piglit_choose_word(script, filters, value);
    else if (parameter == PARAMETER_COMPARISON)
        texture->comparison = piglit_choose_word(script, piglit_comparison_names, value);
    else if (parameter == PARAMETER_DEPTH_MODE)
        memcpy(texture->swizzle, depth_swizzles[piglit_choose_word(script, depth_modes, value)], 4);
    else if (parameter <= PARAMETER_MAX_LEVEL)
        *(parameter == PARAMETER_BASE_LEVEL ? &texture->base_level : &texture->max_level) =
            piglit_whole_number(script, piglit_parse_number(script, value), UINT16_MAX, "a level");
    else
        texture->lod_bias = (float)piglit_parse_number(script, value);
}

static void set_border(struct piglit_context *context, const struct piglit_command *command)
{
    active_texture(context, command)->border = piglit_float_texel(command->numbers);
}

const struct piglit_command_kind piglit_texture_commands[] = {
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
