/* Texel formats and storage. */
#include "check/piglit/texture.h"
#include "ir/evaluate.h"

#include <math.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>

uint32_t piglit_surface_side(struct piglit_script *script, double length)
{
    if (length < 1)
        piglit_fail_test(script, "a size must be at least 1");
    return piglit_whole_number(script, length, LONGEST_SIDE, "a size");
}

/* The three packed formats, and those whose channels are all alike: GL_RGBA8, GL_R32F, GL_RG16UI,
 * GL_RGBA8_SNORM. */
struct piglit_format piglit_parse_format(struct piglit_script *script, const char *name)
{
    static const char *const suffixes[] = {"", "_SNORM", "F", "I", "UI", NULL};
    static const char *const packed_names[] = {"GL_RGB10_A2", "GL_RGB10_A2UI", "GL_R11F_G11F_B10F",
                                               NULL};
    static const struct piglit_format packed_formats[] = {
        {ENCODING_UNORM, 4, 10}, {ENCODING_UINT, 4, 10}, {ENCODING_FLOAT, 3, 11}};
    int packed = piglit_find_word(packed_names, name);
    if (packed >= 0)
        return packed_formats[packed];
    if (strncmp(name, "GL_", 3) != 0)
        piglit_fail_test(script, "`%s` is not a format", name);
    uint32_t channels = 0;
    while (channels < 4 && name[3 + channels] == "RGBA"[channels])
        channels++;
    char *suffix;
    unsigned long bits = strtoul(name + 3 + channels, &suffix, 10);
    if (!name[3 + channels])
        bits = 8;
    int encoding = piglit_find_word(suffixes, suffix);
    if (!channels || encoding < 0 || (bits != 8 && bits != 16 && bits != 32))
        piglit_skip_test(script, arena_format(script->arena, "the format %s", name));
    return (struct piglit_format){encoding, channels, (uint32_t)bits};
}

struct piglit_texel piglit_float_texel(const double color[4])
{
    struct piglit_texel texel;
    for (unsigned i = 0; i < 4; i++)
        texel.words[i] = ir_as_bits((float)color[i]);
    return texel;
}

static uint32_t channel_bits(struct piglit_format format, unsigned channel)
{
    if (format.bits == 10 && channel == 3)
        return 2;
    return format.bits == 11 && channel == 2 ? 10 : format.bits;
}

static uint32_t normalise(uint32_t bits, float least, uint32_t steps)
{
    float value = ir_as_float(bits);
    value = isnan(value) ? 0 : MAX(MIN(value, 1), least);
    return (uint32_t)llrintf(value * (float)steps);
}

/* A float of 10 or 11 bits is a half with no sign and a shorter fraction. OpenGL asks that a finite
 * value stay finite, and allows rounding towards zero. */
static uint32_t small_float(uint32_t bits, uint32_t width)
{
    float value = ir_as_float(bits);
    uint32_t dropped = 15 - width, infinity = 0x7c00 >> dropped;
    if (isnan(value))
        return 0x7e00 >> dropped;
    if (value <= 0)
        return 0;
    return isinf(value) ? infinity : MIN((uint32_t)ir_float_to_half(bits) >> dropped, infinity - 1);
}

/* The bits that memory holds for one channel. */
static uint32_t pack_channel(enum piglit_encoding encoding, uint32_t width, uint32_t bits)
{
    uint32_t most = UINT32_MAX >> (32 - width);
    int32_t most_signed = (int32_t)(most / 2);
    switch (encoding) {
    case ENCODING_UNORM: return normalise(bits, 0, most);
    case ENCODING_SNORM: return normalise(bits, -1, most / 2) & most;
    case ENCODING_FLOAT:
        return width == 32 ? bits : width == 16 ? ir_float_to_half(bits) : small_float(bits, width);
    case ENCODING_INT: return MAX(MIN((int32_t)bits, most_signed), -most_signed - 1) & most;
    default: return MIN(bits, most);
    }
}

static uint32_t unpack_channel(enum piglit_encoding encoding, uint32_t width, uint32_t field)
{
    uint32_t most = UINT32_MAX >> (32 - width), most_signed = most / 2;
    int32_t extended = (int32_t)(field > most_signed ? field | ~most : field);
    switch (encoding) {
    case ENCODING_UNORM: return ir_as_bits((float)field / (float)most);
    case ENCODING_SNORM: return ir_as_bits(MAX((float)extended / (float)most_signed, -1));
    case ENCODING_FLOAT:
        return width == 32 ? field : ir_half_to_float(width == 16 ? field : field << (15 - width));
    case ENCODING_INT: return (uint32_t)extended;
    default: return field;
    }
}

/* The texel as it lies in memory, from the lowest bit of the first word. */
static struct piglit_texel pack_texel(struct piglit_format format, struct piglit_texel texel)
{
    struct piglit_texel packed = {0};
    for (unsigned i = 0, first = 0; i < format.channels; first += channel_bits(format, i++))
        packed.words[first / 32] |=
            pack_channel(format.encoding, channel_bits(format, i), texel.words[i]) << first % 32;
    return packed;
}

static struct piglit_texel unpack_texel(struct piglit_format format, struct piglit_texel packed)
{
    struct piglit_texel texel = {{0, 0, 0, is_integer_format(format) ? 1 : IR_FLOAT_ONE}};
    for (unsigned i = 0, first = 0; i < format.channels; first += channel_bits(format, i++)) {
        uint32_t width = channel_bits(format, i);
        uint32_t field = packed.words[first / 32] >> first % 32 & UINT32_MAX >> (32 - width);
        texel.words[i] = unpack_channel(format.encoding, width, field);
    }
    return texel;
}

struct piglit_texel piglit_encode_texel(struct piglit_format format, struct piglit_texel texel)
{
    return unpack_texel(format, pack_texel(format, texel));
}

struct piglit_surface piglit_make_surface(struct piglit_script *script, uint32_t width,
                                          uint32_t height, uint32_t depth)
{
    size_t count = (size_t)width * height * depth;
    if (count > (size_t)LONGEST_SIDE * LONGEST_SIDE)
        piglit_fail_test(script, "a texture may have at most %u texels",
                         LONGEST_SIDE * LONGEST_SIDE);
    return (struct piglit_surface){{width, height, depth},
                                   NEW_ARRAY(script->arena, struct piglit_texel, count)};
}

struct piglit_texel *piglit_find_texel(const struct piglit_surface *surface, const uint32_t at[3])
{
    if (at[0] >= surface->size[0] || at[1] >= surface->size[1] || at[2] >= surface->size[2])
        return NULL;
    return &surface->texels[((size_t)at[2] * surface->size[1] + at[1]) * surface->size[0] + at[0]];
}

void piglit_fill_texels(struct piglit_texel *texels, size_t count, struct piglit_texel texel)
{
    for (size_t i = 0; i < count; i++)
        texels[i] = texel;
}

/* The format of the surface that an image is bound as. */
static struct piglit_format bound_format(const struct piglit_texture *texture,
                                         const struct ir_resource *image)
{
    switch (image->surface_format) {
    case SpvImageFormatR8ui: return (struct piglit_format){ENCODING_UINT, 1, 8};
    case SpvImageFormatR16ui: return (struct piglit_format){ENCODING_UINT, 1, 16};
    case SpvImageFormatR32ui: return (struct piglit_format){ENCODING_UINT, 1, 32};
    case SpvImageFormatRg32ui: return (struct piglit_format){ENCODING_UINT, 2, 32};
    default: return texture->format;
    }
}

void piglit_load_image_texel(const struct piglit_texture *texture, const struct ir_resource *image,
                             const uint32_t at[3], uint32_t result[4])
{
    const struct piglit_texel *found = texture ? piglit_find_texel(&texture->levels[0], at) : NULL;
    struct piglit_texel texel = {0};
    if (found)
        texel = unpack_texel(bound_format(texture, image), pack_texel(texture->format, *found));
    memcpy(result, texel.words, sizeof texel);
}

void piglit_store_image_texel(const struct piglit_texture *texture, const struct ir_resource *image,
                              const uint32_t at[3], const uint32_t value[4])
{
    struct piglit_texel *found = texture ? piglit_find_texel(&texture->levels[0], at) : NULL;
    struct piglit_texel texel = {{value[0], value[1], value[2], value[3]}};
    if (found)
        *found = unpack_texel(texture->format, pack_texel(bound_format(texture, image), texel));
}
