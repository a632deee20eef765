/* Textures, which also serve as images and render targets. Whatever its format, a texel is kept
 * as the four words that a shader would read from it. */
#ifndef CHECK_PIGLIT_TEXTURE_H
#define CHECK_PIGLIT_TEXTURE_H

#include "check/piglit/script.h"
#include "ir/world.h"

enum { LONGEST_SIDE = 4096, LEVEL_COUNT = 13, CUBE_FACES = 6 };

struct piglit_texel {
    uint32_t words[4];
};

enum piglit_encoding {
    ENCODING_UNORM,
    ENCODING_SNORM,
    ENCODING_FLOAT,
    ENCODING_INT,
    ENCODING_UINT
};

struct piglit_format {
    enum piglit_encoding encoding;
    uint32_t channels;
    uint32_t bits; /* Of each channel; but 10 stands for 10, 10, 10, 2 and 11 for 11, 11, 10. */
};

static const struct piglit_format FORMAT_RGBA8 = {ENCODING_UNORM, 4, 8};

/* The layers are along the axis after the last one that is filtered. */
struct piglit_surface {
    uint32_t size[3];
    struct piglit_texel *texels;
};

enum piglit_target {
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
enum piglit_comparison { COMPARE_LESS = 1, COMPARE_EQUAL = 2, COMPARE_GREATER = 4 };

static inline bool comparison_holds(unsigned comparison, double a, double b)
{
    return comparison & (a < b ? COMPARE_LESS : a == b ? COMPARE_EQUAL : COMPARE_GREATER);
}

enum piglit_filter { FILTER_LINEAR = 1, FILTER_ONE_LEVEL = 2, FILTER_TWO_LEVELS = 4 };
enum piglit_wrap { WRAP_REPEAT, WRAP_EDGE, WRAP_BORDER, WRAP_MIRROR };
enum { SWIZZLE_ZERO = 4, SWIZZLE_ONE };

struct piglit_texture {
    enum piglit_target target;
    struct piglit_format format;
    struct piglit_surface levels[LEVEL_COUNT];
    uint32_t base_level, max_level;
    uint32_t minify, magnify; /* enum piglit_filter */
    uint32_t wraps[3], comparison;
    uint8_t swizzle[4];
    float lod_bias;
    struct piglit_texel border;
};

/* How many axes are filtered, and shrink from level to level. */
static inline unsigned target_axes(enum piglit_target target)
{
    return target == TARGET_3D ? 3 : target == TARGET_1D || target == TARGET_1D_ARRAY ? 1 : 2;
}

static inline bool is_integer_format(struct piglit_format format)
{
    return format.encoding >= ENCODING_INT;
}

/* surface.c */
uint32_t piglit_surface_side(struct piglit_script *script, double length);
struct piglit_format piglit_parse_format(struct piglit_script *script, const char *name);
struct piglit_texel piglit_float_texel(const double color[4]);
/* What is read back after `texel` is written. */
struct piglit_texel piglit_encode_texel(struct piglit_format format, struct piglit_texel texel);
struct piglit_surface piglit_make_surface(struct piglit_script *script, uint32_t width,
                                          uint32_t height, uint32_t depth);
/* NULL outside the surface. */
struct piglit_texel *piglit_find_texel(const struct piglit_surface *surface, const uint32_t at[3]);
void piglit_fill_texels(struct piglit_texel *texels, size_t count, struct piglit_texel texel);

/* A typed read and write of an image, through the surface that its resource asks for. `texture` is
 * NULL if none is bound. */
void piglit_load_image_texel(const struct piglit_texture *texture, const struct ir_resource *image,
                             const uint32_t at[3], uint32_t result[4]);
void piglit_store_image_texel(const struct piglit_texture *texture, const struct ir_resource *image,
                              const uint32_t at[3], const uint32_t value[4]);

/* sampling.c. `texture` is NULL if none is bound. */
struct piglit_texel piglit_sample_texture(const struct piglit_texture *texture,
                                          const struct world_sample *request);

#endif
