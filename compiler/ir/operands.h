/* What the sources and immediates of the non-arithmetic opcodes mean. */
#ifndef IR_OPERANDS_H
#define IR_OPERANDS_H

#include <stdint.h>

/* A location is 4 * slot + component. Optimisation never renumbers locations: where each one
 * lies in the hardware's storage is the back end's choice, and is recorded in the layout. */
enum { IR_SLOT_COUNT = 192, IR_LOCATION_COUNT = 4 * IR_SLOT_COUNT };

/* Between stages. Vertex attributes have slots of their own, from 0. */
enum ir_varying_slot {
    IR_SLOT_HEADER, /* Components: unused, layer, viewport, point size. */
    IR_SLOT_POSITION,
    IR_SLOT_CLIP, /* Two slots: the clip distances, then the cull distances. */
    IR_SLOT_COLOR = IR_SLOT_CLIP + 2,
    IR_SLOT_BACK_COLOR, /* The rasteriser gives it in place of the slot before. */
    IR_SLOT_SECONDARY_COLOR,
    IR_SLOT_BACK_SECONDARY_COLOR,
    IR_SLOT_PRIMITIVE_ID, /* From the rasteriser, unless a geometry shader writes it. */
    IR_SLOT_POINT_COORD,  /* From the rasteriser. */
    IR_SLOT_CLIP_VERTEX,
    IR_SLOT_FOG,
    IR_SLOT_TEXTURE_COORD, /* Eight slots. */
    IR_SLOT_GENERIC = IR_SLOT_TEXTURE_COORD + 8,
};

enum ir_patch_slot { IR_PATCH_OUTER, IR_PATCH_INNER, IR_PATCH_GENERIC };

/* Outputs of a fragment shader. Slots 0 to 7 are the render targets. */
enum {
    IR_TARGET_COUNT = 8,
    IR_SLOT_SECOND_SOURCE = IR_TARGET_COUNT,
    IR_LOCATION_DEPTH = 4 * (IR_SLOT_SECOND_SOURCE + 1),
    IR_LOCATION_STENCIL,
    IR_LOCATION_SAMPLE_MASK,
};

/* What the hardware tells a thread. What only a driver knows is a uniform. */
enum ir_system {
    IR_FIRST_VERTEX,
    IR_BASE_INSTANCE,
    IR_VERTEX_ID, /* From zero: add IR_FIRST_VERTEX for GLSL's. */
    IR_INSTANCE_ID,
    IR_DRAW_ID,
    IR_PRIMITIVE_ID, /* Not in a fragment shader, where it is an input. */
    IR_INVOCATION_ID,
    IR_TESS_COORD_X,
    IR_TESS_COORD_Y,
    IR_TESS_COORD_Z,
    IR_PIXEL_X, /* Integers. */
    IR_PIXEL_Y,
    IR_PIXEL_DEPTH,
    IR_PIXEL_W, /* The reciprocal of gl_FragCoord.w. */
    IR_FRONT_FACING,
    IR_SAMPLE_ID,
    IR_SAMPLE_OFFSET_X, /* Integers, in sixteenths of a pixel. */
    IR_SAMPLE_OFFSET_Y,
    IR_COVERAGE,
    IR_HELPER_INVOCATION, /* As dispatched: a discard does not change it. */
    IR_WORKGROUP_X,
    IR_WORKGROUP_Y,
    IR_WORKGROUP_Z,
    IR_LOCAL_INDEX,
    IR_SUBGROUP_ID,
    IR_SUBGROUP_INVOCATION, /* This and the next exist in every stage. */
    IR_SUBGROUP_SIZE,       /* The SIMD width of the compiled shader. */
    IR_SYSTEM_COUNT,
};

/* In the order of the thread payload. */
enum ir_barycentric {
    IR_PERSPECTIVE_PIXEL,
    IR_PERSPECTIVE_CENTROID,
    IR_PERSPECTIVE_SAMPLE,
    IR_LINEAR_PIXEL,
    IR_LINEAR_CENTROID,
    IR_LINEAR_SAMPLE,
    IR_BARYCENTRIC_COUNT,
};

enum ir_texture_kind {
    IR_SAMPLE, /* Like the next and IR_QUERY_LOD, only in a fragment or compute shader. */
    IR_SAMPLE_BIAS,
    IR_SAMPLE_LOD,
    IR_SAMPLE_GRADIENT,
    IR_GATHER,
    IR_FETCH,
    IR_FETCH_SAMPLE, /* The sample's number is in IR_TEXTURE_LOD. */
    IR_QUERY_SIZE,   /* Width, height, depth or layers, levels. Also of an image. */
    IR_QUERY_LOD,    /* Clamped, unclamped. */
    IR_QUERY_SAMPLES,
    IR_TEXTURE_KIND_COUNT,
};

enum ir_texture_source {
    IR_TEXTURE_COORDINATE, /* Up to four, the layer last. */
    IR_TEXTURE_LOD = 4,    /* Or the bias. */
    IR_TEXTURE_REFERENCE,
    IR_TEXTURE_RESOURCE, /* Added to the resource's number. The same in all running channels. */
    IR_TEXTURE_SAMPLER,  /* Likewise, for the sampler's. */
    /* Texel offsets that are not constant, likewise the same in all running channels: four bits for
     * each axis, from u in bits 8 to 11 down to r. Never for a gather. */
    IR_TEXTURE_OFFSETS,
    IR_TEXTURE_DDX, /* Three. For a gather, two texel offsets that are not constant. */
    IR_TEXTURE_DDY = IR_TEXTURE_DDX + 3,
    IR_TEXTURE_MIN_LOD = IR_TEXTURE_DDY + 3,
    IR_TEXTURE_SOURCE_COUNT,
};

/* Where an axis lies in IR_TEXTURE_OFFSETS. */
static inline uint32_t ir_offset_shift(unsigned axis)
{
    return 8 - 4 * axis;
}

/* A sparse texture access is 5 wide. Its last component is a boolean: the texels are resident. */
enum { IR_RESIDENCY = 4, IR_MAX_WIDTH };

union ir_texture {
    struct {
        uint32_t kind : 4;
        uint32_t gather_component : 2;
        uint32_t sampler : 8;
        int32_t offset_u : 4, offset_v : 4, offset_r : 4; /* Never for a fetch: add them. */
        /* `sampler` stands for a whole array, and IR_TEXTURE_SAMPLER picks the element. */
        uint32_t bindless_sampler : 1;
    };
    uint32_t bits;
};

/* An access moves one to four words, or one value of another size, at a multiple of that size. With
 * IR_UNALIGNED, it moves one value of 16 or 32 bits at any address. */
enum ir_memory_source {
    IR_MEMORY_OFFSET,   /* In bytes. For IR_RESOURCE_GLOBAL, a 64-bit address. */
    IR_MEMORY_RESOURCE, /* As IR_TEXTURE_RESOURCE. */
    IR_MEMORY_DATA,     /* One to four. For a compare and exchange, the compared value first. */
};

enum ir_image_source { IR_IMAGE_COORDINATE, IR_IMAGE_RESOURCE = 3, IR_IMAGE_DATA };

enum ir_entry_source {
    IR_ENTRY_VERTEX,
    IR_ENTRY_SLOT, /* Added to the location's slot. */
    IR_ENTRY_DATA, /* One to four, from the location on; some may be absent. */
};

enum ir_atomic {
    IR_ATOMIC_ADD,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_IMIN,
    IR_ATOMIC_IMAX,
    IR_ATOMIC_UMIN,
    IR_ATOMIC_UMAX,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE,
    IR_ATOMIC_FMIN,
    IR_ATOMIC_FMAX,
    IR_ATOMIC_COUNT,
};

/* How a reduction or a scan combines two values: by the opcode that `ir_reduction_op` gives. */
enum ir_reduction {
    IR_REDUCE_IADD,
    IR_REDUCE_IMUL,
    IR_REDUCE_IMIN,
    IR_REDUCE_IMAX,
    IR_REDUCE_UMIN,
    IR_REDUCE_UMAX,
    IR_REDUCE_IAND,
    IR_REDUCE_IOR,
    IR_REDUCE_IXOR,
    IR_REDUCE_FADD,
    IR_REDUCE_FMUL,
    IR_REDUCE_FMIN,
    IR_REDUCE_FMAX,
    IR_REDUCTION_COUNT,
};

#endif
