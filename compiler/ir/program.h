/* What the stages of one program share: resources, names and fixed-function settings. */
#ifndef IR_PROGRAM_H
#define IR_PROGRAM_H

#include "ir/opcodes.h"
#include "support/arena.h"
#include "support/stage.h"

enum ir_resource_kind {
    IR_RESOURCE_UNIFORMS, /* Resource 0: loose uniforms, push constants and the driver's own. */
    IR_RESOURCE_UNIFORM_BLOCK,
    IR_RESOURCE_TABLE, /* A constant array of the shader's, read as a uniform block. */
    IR_RESOURCE_STORAGE,
    IR_RESOURCE_COUNTERS, /* One binding of atomic counters, accessed as storage. */
    IR_RESOURCE_SHARED,   /* All shared variables. */
    IR_RESOURCE_TEXTURE,
    IR_RESOURCE_IMAGE,
    IR_RESOURCE_GLOBAL, /* Device addresses. All such resources name the same memory. */
    IR_RESOURCE_KIND_COUNT,
};

/* IR_MAX_RESOURCES sizes arrays. A GPU's own limit is `max_resources` in struct ir_features. */
enum { IR_DEFAULT_UNIFORMS = 0, IR_MAX_RESOURCES = 224, IR_MAX_SAMPLERS = 256 };

enum ir_access {
    IR_RESTRICT = 1 << 0,  /* No other resource is bound to the same memory. */
    IR_READ_ONLY = 1 << 1, /* Not written through this resource. It may be through another. */
    IR_COHERENT = 1 << 2,  /* Other threads' stores can arrive with no barrier. */
    IR_ALIASED = 1 << 3,   /* May even share memory with an aliased resource of another kind. */
};

enum ir_dimension { IR_1D, IR_2D, IR_3D, IR_CUBE, IR_RECTANGLE, IR_TEXEL_BUFFER };

/* The elements of an array of resources have consecutive numbers. */
struct ir_resource {
    enum ir_resource_kind kind;
    const char *name; /* With the lengths of any outer arrays, as in "lamps[4].shadows". */
    uint32_t set, binding;
    uint32_t element, array_length; /* 0 of 1 if it is no array. */
    /* It stands for a whole array, of `descriptor_count` elements or of any number if that is 0.
     * An access's index picks the element, and is not added to the resource's number. */
    bool bindless;
    uint32_t descriptor_count;
    uint32_t access;
    uint32_t size;        /* In bytes, without a final array of open length. */
    uint32_t open_stride; /* Of that array, or 0. */
    const uint32_t *data; /* A table's content, or the initial values of resource 0; or NULL. */
    enum ir_dimension dimension;
    bool arrayed, multisampled;
    enum ir_type texel_type;
    uint32_t format; /* SPIR-V's number for an image's format. */
    /* Likewise, the unsigned integer format of the same size that the driver must bind in its
     * place, because the shader converts the texels. 0 if the surface converts them. */
    uint32_t surface_format;
};

enum ir_symbol_kind { IR_SYMBOL_BUFFER_MEMBER, IR_SYMBOL_ATTRIBUTE, IR_SYMBOL_TARGET };

/* A scalar, vector or matrix, or an array of them, under the name that the API knows it by. */
struct ir_symbol {
    enum ir_symbol_kind kind;
    const char *name;
    enum ir_type type;
    uint32_t rows, columns, array_length; /* Each at least 1. */
    uint32_t resource;
    uint32_t offset;                      /* In bytes, or a location. */
    uint32_t array_stride, matrix_stride; /* In the same unit. */
    bool row_major;
    enum ir_bit_size bit_size; /* Of its scalars. At a location, one of 64 bits takes two. */
};

/* What only a driver knows. Each is a symbol of resource 0, there only if a shader uses it.
 * Columns: constant, name, type, components, then the values that resource 0 starts with. */
// clang-format off
#define IR_DRIVER_UNIFORMS(X) \
    /* gl_FragCoord.y is the hardware's times [0] plus [1]; from the upper left, [2] and [3]. */ \
    X(WINDOW_FLIP,    "gl_FragCoordTransform",  FLOAT, 4, 1, 0, -1, 0) \
    X(POINT_FLIP,     "gl_PointCoordTransform", FLOAT, 2, 1, 0) \
    X(WORKGROUPS,     "gl_NumWorkGroups",       UINT,  3, 1, 1, 1) \
    X(PATCH_VERTICES, "gl_PatchVerticesIn",     INT,   1, 3) \
    X(VIEW,           "gl_ViewIndex",           INT,   1, 0) \
    X(BASE_VERTEX,    "gl_BaseVertex",          INT,   1, 0)
// clang-format on

enum ir_driver_uniform {
#define X(constant, ...) IR_DRIVER_##constant,
    IR_DRIVER_UNIFORMS(X)
#undef X
        IR_DRIVER_UNIFORM_COUNT
};

enum ir_primitive {
    IR_POINTS,
    IR_LINES,
    IR_LINES_ADJACENCY,
    IR_TRIANGLES,
    IR_TRIANGLES_ADJACENCY,
    IR_QUADS,
    IR_ISOLINES,
    IR_LINE_STRIP,
    IR_TRIANGLE_STRIP,
};

enum ir_spacing { IR_SPACING_EQUAL, IR_SPACING_FRACTIONAL_EVEN, IR_SPACING_FRACTIONAL_ODD };

/* The equations of KHR_blend_equation_advanced. Equation E is bit 1 << E of a mask. */
enum ir_blend_equation {
    IR_BLEND_MULTIPLY,
    IR_BLEND_SCREEN,
    IR_BLEND_OVERLAY,
    IR_BLEND_DARKEN,
    IR_BLEND_LIGHTEN,
    IR_BLEND_COLOR_DODGE,
    IR_BLEND_COLOR_BURN,
    IR_BLEND_HARD_LIGHT,
    IR_BLEND_SOFT_LIGHT,
    IR_BLEND_DIFFERENCE,
    IR_BLEND_EXCLUSION,
    IR_BLEND_HSL_HUE,
    IR_BLEND_HSL_SATURATION,
    IR_BLEND_HSL_COLOR,
    IR_BLEND_HSL_LUMINOSITY,
    IR_BLEND_EQUATION_COUNT,
};

/* With none of these, floats round to nearest even, and only 32-bit denormals count as zero. */
enum ir_float_mode {
    IR_TOWARD_ZERO_16 = 1 << 0,
    IR_TOWARD_ZERO_32 = 1 << 1,
    IR_TOWARD_ZERO_64 = 1 << 2,
    IR_FLUSH_DENORMALS_16 = 1 << 3,
    IR_KEEP_DENORMALS_32 = 1 << 4,
    IR_FLUSH_DENORMALS_64 = 1 << 5,
};

struct ir_program {
    struct ir_shader *shaders[STAGE_COUNT];
    LIST(struct ir_resource) resources;
    LIST(struct ir_symbol) symbols;
    bool vulkan;
    bool lowered_textures; /* Texture instructions mean what they do to the back end's sampler. */
    bool separate;         /* Each stage keeps its whole interface. */
    bool keeps_outputs[STAGE_COUNT]; /* Transform feedback may read them. */
    bool robust; /* Each word past a buffer's end reads as 0, and is not written. */
    uint32_t push_constant_offset;     /* Where they start in resource 0. */
    uint32_t view_mask;                /* Of multiview, or 0. */
    uint32_t float_modes[STAGE_COUNT]; /* enum ir_float_mode */
    uint32_t clip_count, cull_count; /* Distances that the last stage before the rasteriser has. */
    struct {
        uint32_t output_vertices;
        enum ir_primitive domain;
        enum ir_spacing spacing;
        bool clockwise, point_mode;
    } tessellation;
    struct {
        enum ir_primitive input, output;
        uint32_t input_vertices, max_vertices, invocations;
        bool stream_bits; /* Control data is two stream bits a vertex, not one cut bit. */
    } geometry;
    struct {
        bool per_sample, early_tests;
        bool post_depth_coverage; /* IR_COVERAGE lacks the samples that fail those tests. */
        bool broadcasts_color;    /* gl_FragColor: target 0 stands for all. */
        uint32_t blend_equations; /* That target 0 may be blended by, until that is lowered. */
    } fragment;
    /* Of a program that was read from text: where the optimiser takes it up. Otherwise NULL. */
    const struct pass_checkpoint *checkpoint;
    struct ir_locations *locations; /* NULL unless it is compiled to be explained. */
    uint32_t local_size[3];
    uint32_t subgroup_size; /* The only SIMD width that a compute pipeline allows, or 0. */
};

#endif
