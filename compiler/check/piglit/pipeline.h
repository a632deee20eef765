/* The way from a draw command to pixels. Each stage hands the next whole primitives, in order. */
#ifndef CHECK_PIGLIT_PIPELINE_H
#define CHECK_PIGLIT_PIPELINE_H

#include "check/piglit/context.h"
#include "check/piglit/tessellator.h"

enum piglit_topology {
    TOPOLOGY_POINTS,
    TOPOLOGY_LINES,
    TOPOLOGY_LINE_STRIP,
    TOPOLOGY_LINE_LOOP,
    TOPOLOGY_TRIANGLES,
    TOPOLOGY_TRIANGLE_STRIP,
    TOPOLOGY_TRIANGLE_FAN,
    TOPOLOGY_QUADS,
    TOPOLOGY_QUAD_STRIP,
    TOPOLOGY_POLYGON,
    TOPOLOGY_LINES_ADJACENCY,
    TOPOLOGY_LINE_STRIP_ADJACENCY,
    TOPOLOGY_TRIANGLES_ADJACENCY,
    TOPOLOGY_TRIANGLE_STRIP_ADJACENCY,
    TOPOLOGY_PATCHES,
};

/* A vertex is `vertex_words` words, indexed by location. */
struct piglit_vertex_pool {
    uint32_t *words;
    size_t capacity;
};

struct piglit_primitive {
    uint32_t count; /* 4 and 6 have adjacency. */
    uint32_t id;
    const uint32_t *vertices[6];
    const uint32_t *provoking;
};

struct piglit_primitives {
    LIST(struct piglit_primitive) list;
};

/* The storage is kept from draw to draw: a simulator allocates among it, so none can be freed. */
struct piglit_pipeline {
    uint32_t vertex_words;
    struct piglit_vertex_pool pools[STAGE_COUNT];
    struct piglit_primitives outputs[STAGE_COUNT];
    struct piglit_tessellation tessellation;
    bool has_clip_vertex;

    struct {
        bool is_pure;    /* It writes no memory, so a pixel may be shaded twice or not at all. */
        bool sees_place; /* Other than through interpolated inputs. */
        LIST(uint32_t) interpolated;
        struct fragment_batch *batch;
    } fragment;
};

/* The first member of each stage's own world. */
struct piglit_stage_world {
    struct world world;
    struct piglit_context *context;
    enum stage stage;
};

/* shading.c */
void piglit_start_pipeline(struct piglit_context *context);
/* With the callbacks for textures and images. */
struct piglit_stage_world piglit_make_world(struct piglit_context *context, enum stage stage);
void piglit_run_stage(struct piglit_stage_world *world);
/* A value that nothing wrote becomes one that no test expects, instead of a lucky 0. */
static inline uint32_t output_bits(uint32_t bits, bool defined)
{
    return defined ? bits : 0x3ed5a5a5;
}
/* Zeroed room for a stage's vertices. Those that it gave before are gone. */
uint32_t *piglit_take_vertices(struct piglit_context *context, enum stage stage, size_t count);

/* assembly.c: adds the primitives of `count` consecutive vertices. Not for patches. */
void piglit_assemble(struct piglit_context *context, enum piglit_topology topology,
                     const uint32_t *vertices, uint32_t count, struct piglit_primitives *result);

/* patches.c */
void piglit_draw_patches(struct piglit_context *context, const uint32_t *vertices, uint32_t count,
                         uint32_t size);

/* geometry.c: through the geometry shader, if there is one, to the rasteriser. */
void piglit_draw_primitives(struct piglit_context *context,
                            const struct piglit_primitives *primitives);

/* raster.c */
void piglit_rasterise(struct piglit_context *context, const struct piglit_primitive *primitive);

enum { MOST_POLYGON_CORNERS = 24, SUBPIXELS = 256 };

/* A point, line or triangle in the window. */
struct piglit_shape {
    const uint32_t *corners[3], *provoking;
    /* For each corner, its weight divided by w, as a * x + b * y + c. */
    double weights[3][3];
    uint32_t id, layer;
    bool front_facing;
    /* The pixels covered are those whose centres lie in this convex, anticlockwise polygon. */
    uint32_t outline_count;
    int64_t outline[MOST_POLYGON_CORNERS][2];
};

/* scan.c: which pixels of row `y` a shape covers. There are none if start >= end. */
struct piglit_span {
    int32_t start, end;
};
struct piglit_span piglit_scan_row(const struct piglit_shape *shape, int32_t y, uint32_t width);
struct piglit_span piglit_scan_rows(const struct piglit_shape *shape, uint32_t height);

/* fragments.c */
void piglit_start_fragments(struct piglit_context *context);
void piglit_shade_shape(struct piglit_context *context, const struct piglit_shape *shape);

#endif
