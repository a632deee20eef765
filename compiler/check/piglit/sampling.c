/* Texture filtering, as OpenGL defines it. Cube maps are not seamless. */
#include "check/piglit/texture.h"
#include "ir/evaluate.h"

#include <math.h>

#define FARTHEST 0x1p30

struct lookup {
    const struct piglit_texture *texture;
    const struct world_sample *request;
    unsigned axes;
    double place[3], ddx[3], ddy[3];
    uint32_t layer;
};

static double finite_value(uint32_t bits)
{
    double value = ir_as_float(bits);
    return isnan(value) ? 0 : MAX(MIN(value, FARTHEST), -FARTHEST);
}

static uint32_t first_level(const struct piglit_texture *texture)
{
    return MIN(texture->base_level, LEVEL_COUNT - 1);
}

static uint32_t level_count(const struct piglit_texture *texture)
{
    uint32_t end = first_level(texture);
    while (end < LEVEL_COUNT && end <= texture->max_level && texture->levels[end].texels)
        end++;
    return end - first_level(texture);
}

static const struct piglit_surface *level_surface(const struct piglit_texture *texture,
                                                  uint32_t level)
{
    return &texture->levels[first_level(texture) + level];
}

static uint32_t nearest_layer(uint32_t bits, uint32_t count)
{
    return (uint32_t)MAX(MIN(rint(finite_value(bits)), count - 1.0), 0);
}

/* Projects the direction and its derivatives onto the face that it points at. */
static uint32_t choose_face(struct lookup *lookup)
{
    static const struct {
        uint8_t axis;
        int8_t sign;
    } faces[CUBE_FACES][2] = {
        {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}},
        {{0, 1}, {2, -1}},  {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
    };
    const struct lookup space = *lookup;
    unsigned major = 0;
    for (unsigned axis = 1; axis < 3; axis++)
        major = fabs(space.place[axis]) >= fabs(space.place[major]) ? axis : major;
    uint32_t face = 2 * major + (space.place[major] < 0);
    double depth = space.place[major] != 0 ? space.place[major] : 1;
    for (unsigned i = 0; i < 2; i++) {
        unsigned axis = faces[face][i].axis;
        double scale = faces[face][i].sign * 0.5 / fabs(depth), slope = space.place[axis] / depth;
        lookup->place[i] = 0.5 + scale * space.place[axis];
        lookup->ddx[i] = scale * (space.ddx[axis] - slope * space.ddx[major]);
        lookup->ddy[i] = scale * (space.ddy[axis] - slope * space.ddy[major]);
    }
    return face;
}

static struct lookup start_lookup(const struct piglit_texture *texture,
                                  const struct world_sample *request)
{
    struct lookup lookup = {
        .texture = texture, .request = request, .axes = target_axes(texture->target)};
    const uint32_t *size = level_surface(texture, 0)->size;
    for (unsigned axis = 0; axis < 3; axis++) {
        lookup.place[axis] = finite_value(request->coordinates[axis]);
        lookup.ddx[axis] = finite_value(request->ddx[axis]);
        lookup.ddy[axis] = finite_value(request->ddy[axis]);
    }
    if (texture->target == TARGET_CUBE || texture->target == TARGET_CUBE_ARRAY) {
        lookup.layer = choose_face(&lookup) +
                       CUBE_FACES * nearest_layer(request->coordinates[3], size[2] / CUBE_FACES);
    } else if (lookup.axes < 3) {
        lookup.layer = nearest_layer(request->coordinates[lookup.axes], size[lookup.axes]);
    }
    return lookup;
}

static double axis_scale(const struct lookup *lookup, const struct piglit_surface *surface,
                         unsigned axis)
{
    return lookup->texture->target == TARGET_RECTANGLE ? 1 : surface->size[axis];
}

static double level_of_detail(const struct lookup *lookup)
{
    double lod = lookup->texture->lod_bias + finite_value(lookup->request->lod);
    if (lookup->request->kind == IR_SAMPLE_LOD)
        return lod;
    double along_x = 0, along_y = 0;
    for (unsigned axis = 0; axis < lookup->axes; axis++) {
        double scale = axis_scale(lookup, level_surface(lookup->texture, 0), axis);
        along_x = hypot(along_x, scale * lookup->ddx[axis]);
        along_y = hypot(along_y, scale * lookup->ddy[axis]);
    }
    return lod + log2(MAX(MAX(along_x, along_y), 1 / FARTHEST));
}

/* Returns an index past the size where the border colour applies. */
static uint32_t wrap_index(enum piglit_wrap wrap, double index, double size)
{
    double folded = index - 2 * size * floor(index / (2 * size));
    switch (wrap) {
    case WRAP_REPEAT: return (uint32_t)fmod(folded, size);
    case WRAP_EDGE: return (uint32_t)MAX(MIN(index, size - 1), 0);
    case WRAP_BORDER: return (uint32_t)(index < 0 ? size : MIN(index, size));
    default: return (uint32_t)(folded < size ? folded : 2 * size - 1 - folded);
    }
}

/* One of the texels around the place: a bit of `corner` for each axis. */
static struct piglit_texel read_corner(const struct lookup *lookup,
                                       const struct piglit_surface *surface, bool linear,
                                       unsigned corner, double *weight)
{
    const struct piglit_texture *texture = lookup->texture;
    uint32_t at[4] = {0};
    at[lookup->axes] = lookup->layer;
    for (unsigned axis = 0; axis < lookup->axes; axis++) {
        double place = lookup->place[axis] * axis_scale(lookup, surface, axis) - (linear ? 0.5 : 0);
        double below = floor(place);
        bool above = corner >> axis & 1;
        if (linear)
            *weight *= above ? place - below : 1 - (place - below);
        at[axis] = wrap_index(texture->wraps[axis], below + above + lookup->request->offsets[axis],
                              surface->size[axis]);
    }
    const struct piglit_texel *found = piglit_find_texel(surface, at);
    struct piglit_texel texel = found ? *found : texture->border;
    if (lookup->request->compares) {
        double reference = MAX(MIN(finite_value(lookup->request->reference), 1), 0);
        bool holds = comparison_holds(texture->comparison, reference, ir_as_float(texel.words[0]));
        texel.words[0] = holds ? IR_FLOAT_ONE : 0;
    }
    return texel;
}

static void add_level(const struct lookup *lookup, uint32_t level, bool linear, double share,
                      double sum[4])
{
    for (unsigned corner = 0; corner < (linear ? 1U << lookup->axes : 1); corner++) {
        double weight = share;
        struct piglit_texel texel =
            read_corner(lookup, level_surface(lookup->texture, level), linear, corner, &weight);
        for (unsigned i = 0; i < 4 && weight > 0; i++)
            sum[i] += weight * ir_as_float(texel.words[i]);
    }
}

/* The level has a fraction only where two levels are mixed. */
static double choose_level(const struct piglit_texture *texture, double lod)
{
    double level = MAX(MIN(lod, level_count(texture) - 1.0), 0);
    if (texture->minify & FILTER_TWO_LEVELS)
        return level;
    return texture->minify & FILTER_ONE_LEVEL ? ceil(level + 0.5) - 1 : 0;
}

static struct piglit_texel filter(const struct lookup *lookup)
{
    const struct piglit_texture *texture = lookup->texture;
    double lod = level_of_detail(lookup), level = choose_level(texture, lod), sum[4] = {0};
    bool linear = (lod > 0 ? texture->minify : texture->magnify) & FILTER_LINEAR;
    uint32_t finer = (uint32_t)level;
    if (is_integer_format(texture->format))
        return read_corner(lookup, level_surface(texture, finer), false, 0, sum);
    add_level(lookup, finer, linear, 1 - (level - finer), sum);
    if (level > finer)
        add_level(lookup, finer + 1, linear, level - finer, sum);
    return piglit_float_texel(sum);
}

static struct piglit_texel swizzle(const struct piglit_texture *texture, struct piglit_texel texel)
{
    uint32_t choices[] = {[SWIZZLE_ONE] = is_integer_format(texture->format) ? 1 : IR_FLOAT_ONE};
    memcpy(choices, texel.words, sizeof texel.words);
    for (unsigned i = 0; i < 4; i++)
        texel.words[i] = choices[texture->swizzle[i]];
    return texel;
}

static struct piglit_texel gather(const struct lookup *lookup)
{
    static const uint8_t corners[4] = {2, 3, 1, 0};
    struct piglit_texel result;
    for (unsigned i = 0; i < 4; i++) {
        double weight = 0;
        struct piglit_texel texel =
            read_corner(lookup, level_surface(lookup->texture, 0), true, corners[i], &weight);
        result.words[i] =
            lookup->request->compares
                ? texel.words[0]
                : swizzle(lookup->texture, texel).words[lookup->request->gather_component];
    }
    return result;
}

static struct piglit_texel query_size(const struct piglit_texture *texture, uint32_t level)
{
    struct piglit_texel result = {{0, 0, 0, level_count(texture)}};
    if (level < level_count(texture))
        memcpy(result.words, level_surface(texture, level)->size, 3 * sizeof *result.words);
    if (texture->target == TARGET_CUBE_ARRAY)
        result.words[2] /= CUBE_FACES;
    return result;
}

static struct piglit_texel fetch(const struct piglit_texture *texture,
                                 const struct world_sample *request)
{
    const struct piglit_texel *texel =
        request->lod < level_count(texture)
            ? piglit_find_texel(level_surface(texture, request->lod), request->coordinates)
            : NULL;
    return texel ? swizzle(texture, *texel) : (struct piglit_texel){0};
}

struct piglit_texel piglit_sample_texture(const struct piglit_texture *texture,
                                          const struct world_sample *request)
{
    /* A GPU may leave a null surface's number of levels undefined. Answering 1, where the API
     * wants 0, makes a test fail if the compiler relies on it. */
    if (!texture || !level_count(texture))
        return (struct piglit_texel){{0, 0, 0, request->kind < IR_QUERY_SIZE ? IR_FLOAT_ONE : 1}};
    switch (request->kind) {
    case IR_QUERY_SIZE: return query_size(texture, request->lod);
    case IR_QUERY_SAMPLES: return (struct piglit_texel){{1}};
    case IR_FETCH:
    case IR_FETCH_SAMPLE: return fetch(texture, request);
    default: break;
    }
    struct lookup lookup = start_lookup(texture, request);
    if (request->kind == IR_GATHER)
        return gather(&lookup);
    if (request->kind != IR_QUERY_LOD)
        return request->compares ? filter(&lookup) : swizzle(texture, filter(&lookup));
    double lod = level_of_detail(&lookup);
    return piglit_float_texel((double[4]){choose_level(texture, lod), lod});
}
