/* One run of a test's commands: the state that an OpenGL context would hold. */
#ifndef CHECK_PIGLIT_CONTEXT_H
#define CHECK_PIGLIT_CONTEXT_H

#include "check/interpreter/interface.h"
#include "check/piglit/texture.h"
#include "intel/simulator/simulator.h"
#include "ir/evaluate.h"

enum {
    UNIT_COUNT = 96, /* Of each kind of binding point. */
    CLIP_PLANE_COUNT = 8,
    VIEWPORT_COUNT = 16,
    TEXTURE_COORD_COUNT = 8,
    TILE_SIDE = 8,
};

/* The first CLIP_PLANE_COUNT are the clip planes. */
enum piglit_capability {
    ENABLE_DEPTH_TEST = CLIP_PLANE_COUNT,
    ENABLE_POINT_SIZE,
    ENABLE_TWO_SIDES
};
enum piglit_polygon_mode { POLYGON_FILL, POLYGON_LINE, POLYGON_POINT, POLYGON_RECTANGLE };

struct piglit_attachment {
    struct piglit_texel *texels; /* NULL if there is none. */
    struct piglit_format format;
    uint32_t width, height;
};

struct piglit_framebuffer {
    uint32_t width, height, layers;
    struct piglit_attachment colors[IR_TARGET_COUNT];
    float *depths; /* Only the window has them. */
};

/* Where the vertex fetcher finds one slot. */
struct piglit_attribute {
    const uint32_t *array; /* NULL for `current` alone, which also supplies missing components. */
    uint32_t stride, components;
    uint32_t current[4];
};

struct piglit_vertex_source {
    struct piglit_attribute attributes[IR_SLOT_COUNT];
    uint32_t count; /* How many vertices the arrays hold; UINT32_MAX without arrays. */
};

struct piglit_context {
    struct piglit_script *script;
    struct arena *arena;
    const struct ir_program *program;
    struct simulator *simulators[STAGE_COUNT]; /* A stage without one is interpreted. */
    const struct interpreter_interface *interfaces[STAGE_COUNT];
    uint64_t steps;

    /* By resource. */
    struct world_buffer *buffers;
    uint32_t *units;

    uint32_t block_element; /* Which of an array of uniform blocks `uniform` sets. */
    struct world_buffer storage[UNIT_COUNT], counters[UNIT_COUNT];
    struct piglit_texture *textures[UNIT_COUNT], *images[UNIT_COUNT];
    uint32_t active_unit;

    struct piglit_framebuffer window, draw, read;
    bool *probed_tiles; /* Of the window; NULL if any pixel may matter. */
    bool planning;      /* Probes only mark their tiles. */
    double clear_color[4], clear_depth, tolerance[4];
    bool clears_color, clears_depth;

    uint32_t enabled; /* A bit for each enum piglit_capability. */
    uint32_t depth_comparison, polygon_mode, provokes_first, shades_flat, patch_vertices;
    double projection[16], clip_planes[CLIP_PLANE_COUNT][4], viewports[VIEWPORT_COUNT][4];
    double default_levels[2][4]; /* By enum ir_patch_slot. */
    struct piglit_vertex_source vertex_data;
    struct piglit_pipeline *pipeline;

    struct {
        uint32_t first, end;
        bool defers; /* Its commands are being recorded, and not run. */
    } list;
};

static inline bool is_enabled(const struct piglit_context *context, unsigned capability)
{
    return context->enabled >> capability & 1;
}

static inline uint32_t unit_number(struct piglit_context *context, double value)
{
    return piglit_whole_number(context->script, value, UNIT_COUNT - 1, "a unit or binding");
}

/* context.c. `binaries` has an entry for each stage, which is NULL to interpret it. */
void piglit_run_script(struct piglit_script *script, const struct ir_program *program,
                       const struct gen_binary *const binaries[STAGE_COUNT]);
extern const char *const piglit_comparison_names[];

/* uniforms.c */
void piglit_start_resources(struct piglit_context *context);
/* The next after `previous`, which may be NULL: stages can each have a symbol of one name. */
const struct ir_symbol *piglit_find_symbol(const struct piglit_context *context,
                                           enum ir_symbol_kind kind, const char *name,
                                           const struct ir_symbol *previous, uint32_t *element);
/* Only what is used has a symbol. A name that no shader even mentions fails the test. */
void piglit_expect_unused(struct piglit_context *context, const char *kind, const char *name);
/* Does nothing if the program does not use it. `values` has one element's worth, by columns. */
void piglit_set_built_in(struct piglit_context *context, const char *name, const double *values);

/* fixed_function.c */
void piglit_start_fixed_function(struct piglit_context *context);
/* The slot of the attribute that is `column` after the one of this name; or -1. */
int piglit_attribute_slot(const struct piglit_context *context, const char *name, uint32_t column);
/* Stands in for a missing vertex shader. `fetched` has the words of each attribute slot. */
void piglit_transform_vertex(const struct piglit_context *context, const uint32_t *fetched,
                             uint32_t *vertex);
enum { FIXED_FUNCTION_SLOTS = 2 + TEXTURE_COORD_COUNT };

/* vertex_data.c */
void piglit_read_vertex_data(struct piglit_context *context);

/* framebuffer.c */
void piglit_start_framebuffer(struct piglit_context *context);

/* textures.c */
extern const char *const piglit_target_names[];
struct piglit_texture *piglit_bound_texture(struct piglit_context *context, double unit);

static inline size_t tile_index(const struct piglit_context *context, uint32_t x, uint32_t y)
{
    return (size_t)(y / TILE_SIDE) * (context->window.width / TILE_SIDE + 1) + x / TILE_SIDE;
}

#endif
