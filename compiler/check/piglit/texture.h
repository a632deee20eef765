/* Textures, which also serve as images and render targets. Whatever its format, a texel is kept
 * as the four words that a shader would read from it. */
#ifndef CHECK_PIGLIT_TEXTURE_H
#define CHECK_PIGLIT_TEXTURE_H

#include "check/piglit/script.h"
#include "ir/world.h"

enum { LONGEST_SIDE = 4096, LEVEL_COUNT = 13, CUBE_FACES = 6 };

struct texel {
    uint32_t words[4];
};

enum encoding { ENCODING_UNORM, ENCODING_SNORM, ENCODING_FLOAT, ENCODING_INT, ENCODING_UINT };

struct format {
    enum encoding encoding;
    uint32_t channels;
    uint32_t bits; /* Of each channel; but 10 stands for 10, 10, 10, 2 and 11 for 11, 11, 10. */
};

static const struct format FORMAT_RGBA8 = {ENCODING_UNORM, 4, 8};

/* The layers are along the axis after the last one that is filtered. */
struct surface {
    uint32_t size[3];
    struct texel *texels;
};

enum target {
    TARGET_1D,
    TARGET_2D,
    TARGET_3D,
    TARGET_CUBE,
    TARGET_RECTANGLE,
    TARGET_1D_ARRAY,
    TARGET_2D_ARRAY,
    TARGET_CUBE_ARRAY,
};

/* In OpenGL's order: bit 0 accepts less, bit 1 equal and bit 2 greater. */
enum comparison { COMPARE_LESS = 1, COMPARE_EQUAL = 2, COMPARE_GREATER = 4 };

static inline bool comparison_holds(unsigned comparison, double a, double b)
{
    return comparison & (a < b ? COMPARE_LESS : a == b ? COMPARE_EQUAL : COMPARE_GREATER);
}

enum filter { FILTER_LINEAR = 1, FILTER_ONE_LEVEL = 2, FILTER_TWO_LEVELS = 4 };
enum wrap { WRAP_REPEAT, WRAP_EDGE, WRAP_BORDER, WRAP_MIRROR };
enum { SWIZZLE_ZERO = 4, SWIZZLE_ONE };

struct texture {
    enum target target;
    struct format format;
    struct surface levels[LEVEL_COUNT];
    uint32_t base_level, max_level;
    uint32_t minify, magnify; /* enum filter */
    uint32_t wraps[3], comparison;
    uint8_t swizzle[4];
    float lod_bias;
    struct texel border;
};

/* How many axes are filtered, and shrink from level to level. */
static inline unsigned target_axes(enum target target)
{
    return target == TARGET_3D ? 3 : target == TARGET_1D || target == TARGET_1D_ARRAY ? 1 : 2;
}

static inline bool is_integer_format(struct format format)
{
    return format.encoding >= ENCODING_INT;
}

/* surface.c */
uint32_t surface_side(struct script *script, double length);
struct format parse_format(struct script *script, const char *name);
struct texel float_texel(const double color[4]);
/* What is read back after `texel` is written. */
struct texel encode_texel(struct format format, struct texel texel);
struct surface make_surface(struct script *script, uint32_t width, uint32_t height, uint32_t depth);
/* NULL outside the surface. */
struct texel *find_texel(const struct surface *surface, const uint32_t at[3]);
void fill_texels(struct texel *texels, size_t count, struct texel texel);

/* A typed read and write of an image, through the surface that its resource asks for. `texture` is
 * NULL if none is bound. */
void load_image_texel(const struct texture *texture, const struct ir_resource *image,
                      const uint32_t at[3], uint32_t result[4]);
void store_image_texel(const struct texture *texture, const struct ir_resource *image,
                       const uint32_t at[3], const uint32_t value[4]);

/* sampling.c. `texture` is NULL if none is bound. */
struct texel sample_texture(const struct texture *texture, const struct world_sample *request);

#endif
