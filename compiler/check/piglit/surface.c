/* Texel formats and storage. */
#include "check/piglit/texture.h"
#include "ir/evaluate.h"

#include <math.h>
#include <stdlib.h>

uint32_t surface_side(struct script *script, double length)
{
    if (length < 1)
        fail_test(script, "a size must be at least 1");
    return whole_number(script, length, LONGEST_SIDE, "a size");
}

/* Formats whose channels are all alike: GL_RGBA8, GL_R32F, GL_RG16UI, GL_RGBA8_SNORM. */
struct format parse_format(struct script *script, const char *name)
{
    static const char *const suffixes[] = {"", "_SNORM", "F", "I", "UI", NULL};
    if (strncmp(name, "GL_", 3) != 0)
        fail_test(script, "`%s` is not a format", name);
    uint32_t channels = 0;
    while (channels < 4 && name[3 + channels] == "RGBA"[channels])
        channels++;
    char *suffix;
    unsigned long bits = strtoul(name + 3 + channels, &suffix, 10);
    if (!name[3 + channels])
        bits = 8;
    int encoding = find_word(suffixes, suffix);
    if (!channels || encoding < 0 || (bits != 8 && bits != 16 && bits != 32))
        skip_test(script, arena_format(script->arena, "the format %s", name));
    return (struct format){encoding, channels, (uint32_t)bits};
}

struct texel float_texel(const double color[4])
{
    struct texel texel;
    for (unsigned i = 0; i < 4; i++)
        texel.words[i] = ir_as_bits((float)color[i]);
    return texel;
}

static uint32_t normalise(uint32_t bits, float least, uint32_t steps)
{
    float value = ir_as_float(bits);
    value = isnan(value) ? 0 : MAX(MIN(value, 1), least);
    return ir_as_bits(rintf(value * (float)steps) / (float)steps + 0.0F);
}

static uint32_t encode_channel(struct format format, uint32_t bits)
{
    uint32_t most = UINT32_MAX >> (32 - format.bits);
    int32_t most_signed = (int32_t)(most / 2);
    switch (format.encoding) {
    case ENCODING_UNORM: return normalise(bits, 0, most);
    case ENCODING_SNORM: return normalise(bits, -1, most / 2);
    case ENCODING_FLOAT: return format.bits == 32 ? bits : ir_half_to_float(ir_float_to_half(bits));
    case ENCODING_INT: return MAX(MIN((int32_t)bits, most_signed), -most_signed - 1);
    default: return MIN(bits, most);
    }
}

struct texel encode_texel(struct format format, struct texel texel)
{
    struct texel result = {{0, 0, 0, is_integer_format(format) ? 1 : IR_FLOAT_ONE}};
    for (unsigned i = 0; i < format.channels; i++)
        result.words[i] = encode_channel(format, texel.words[i]);
    return result;
}

struct surface make_surface(struct script *script, uint32_t width, uint32_t height, uint32_t depth)
{
    size_t count = (size_t)width * height * depth;
    if (count > (size_t)LONGEST_SIDE * LONGEST_SIDE)
        fail_test(script, "a texture may have at most %u texels", LONGEST_SIDE * LONGEST_SIDE);
    return (struct surface){{width, height, depth}, NEW_ARRAY(script->arena, struct texel, count)};
}

struct texel *find_texel(const struct surface *surface, const uint32_t at[3])
{
    if (at[0] >= surface->size[0] || at[1] >= surface->size[1] || at[2] >= surface->size[2])
        return NULL;
    return &surface->texels[((size_t)at[2] * surface->size[1] + at[1]) * surface->size[0] + at[0]];
}

void fill_texels(struct texel *texels, size_t count, struct texel texel)
{
    for (size_t i = 0; i < count; i++)
        texels[i] = texel;
}
