/* Everything around a running shader. The interpreter and the simulator both reach inputs,
 * textures, memory and outputs only through this, so their results can be set side by side;
 * `--check` fills it from a seed, and `--test` from a test's commands.
 *
 * One run is a batch of invocations, numbered from 0: vertices, geometry invocations, the
 * tessellated points of one patch, the control invocations of one patch, the pixels of whole
 * 2x2 quads of one primitive, or one workgroup. Floats travel as their bits.
 *
 * At a SIMD width of W, invocation I is lane I % W of subgroup I / W; the last subgroup may be
 * partial. Whoever runs the shader works out the subgroup's system values, and never asks the world
 * for them. Helpers take part in subgroup operations, and so do discarded pixels while their quad
 * has a live one. Whether the pixels of other quads do is open. */
#ifndef IR_WORLD_H
#define IR_WORLD_H

#include "ir/evaluate.h"
#include "ir/ir.h"

/* As a vertex: a location of the patch, or the only vertex that the stage has. */
#define WORLD_NO_VERTEX UINT32_MAX

/* A descriptor is the number of a resource or a sampler, with the element of a bindless array above
 * it. WORLD_GLOBAL is that of global memory, in which an offset is a device address. */
enum { WORLD_GLOBAL = 0xff, WORLD_MAX_ELEMENTS = 4096 };
static_assert((int)IR_MAX_RESOURCES <= WORLD_GLOBAL, "a resource's number fits in a byte");

static inline uint32_t world_descriptor(uint32_t number, uint32_t element)
{
    return number | element << 8;
}

static inline uint32_t world_resource(uint32_t descriptor)
{
    return descriptor & 0xff;
}

static inline uint32_t world_element(uint32_t descriptor)
{
    return descriptor >> 8;
}

/* Of a bindless array. A world has no more than this, however many a driver would allow. */
static inline uint32_t world_element_count(const struct ir_resource *array)
{
    return array->descriptor_count ? MIN(array->descriptor_count, WORLD_MAX_ELEMENTS)
                                   : WORLD_MAX_ELEMENTS;
}

/* One channel's request, in the same form from IR and from a message: what is absent is 0, and
 * the level-zero messages arrive as IR_SAMPLE_LOD or IR_FETCH. */
struct world_sample {
    uint32_t kind; /* enum ir_texture_kind */
    /* Descriptors. The sampler is 0 for fetches and for size and sample queries. */
    uint32_t resource, sampler;
    uint32_t compares, gather_component;
    uint32_t coordinates[4], lod, reference, ddx[3], ddy[3], min_lod;
    int32_t offsets[3];
};

static inline bool world_has_implicit_level(uint32_t kind)
{
    return kind <= IR_SAMPLE_BIAS || kind == IR_QUERY_LOD;
}

static inline bool world_is_query(uint32_t kind)
{
    return kind == IR_QUERY_SIZE || kind == IR_QUERY_LOD || kind == IR_QUERY_SAMPLES;
}

/* From one coordinate at the first three pixels of a quad, as the sampler does it. */
static inline void world_set_gradients(struct world_sample *request, unsigned axis,
                                       const uint32_t at[3])
{
    request->ddx[axis] = ir_as_bits(ir_as_float(at[1]) - ir_as_float(at[0]));
    request->ddy[axis] = ir_as_bits(ir_as_float(at[2]) - ir_as_float(at[0]));
}

/* Past its end, a buffer reads as 0 and ignores writes. */
struct world_buffer {
    uint32_t *words;
    uint32_t size; /* In bytes. */
};

enum world_position { WORLD_AT_PAYLOAD, WORLD_AT_OFFSET, WORLD_AT_SAMPLE };

struct world {
    const struct ir_program *program;
    uint32_t invocation_count;
    uint32_t input_vertices; /* Of a geometry primitive or a patch. */
    /* By resource, shared memory too. They hold all that can be pushed, but for any other access
     * use `world_word` and `world_buffer_size`. */
    struct world_buffer *buffers;
    bool wants_gradients; /* Also in requests with an implicit level. */
    /* For the interpreter: the SIMD width. If 0, the one that the program requires, or else 8. */
    uint32_t subgroup_size;

    /* For the memory that `buffers` lacks: global memory, the elements of bindless arrays after the
     * first, and the rest of a large buffer. Both are NULL if there is none. */
    uint32_t *(*find_word)(struct world *, uint32_t descriptor, uint64_t offset);
    uint32_t (*buffer_size)(struct world *, uint32_t descriptor);

    uint32_t (*system)(struct world *, uint32_t invocation, enum ir_system);
    /* Not for fragment shaders. Tessellation stages give the same for every invocation. */
    uint32_t (*input)(struct world *, uint32_t invocation, uint32_t vertex, uint32_t location);
    /* For `ir_interpolate`. A flat input is plane[2]. */
    void (*plane)(struct world *, uint32_t location, bool flat, uint32_t plane[3]);
    /* Away from the payload's positions, `mode` is one of the two pixel modes, and x and y are
     * the offset, or x the sample. */
    void (*barycentric)(struct world *, uint32_t invocation, enum ir_barycentric mode,
                        enum world_position, int32_t x, int32_t y, uint32_t result[2]);
    void (*sample)(struct world *, const struct world_sample *, uint32_t result[4]);
    /* NULL if all texels are resident. `sample` gives the texel either way. */
    bool (*is_resident)(struct world *, const struct world_sample *);
    void (*load_image)(struct world *, uint32_t descriptor, const uint32_t at[3],
                       uint32_t texel[4]);
    void (*store_image)(struct world *, uint32_t descriptor, const uint32_t at[3],
                        const uint32_t texel[4]);
    void (*load_target)(struct world *, uint32_t invocation, uint32_t target, uint32_t color[4]);

    /* Once for each location written, with its last value; never for a helper or discarded pixel.
     * A tessellation control shader's outputs all come from invocation 0. `defined` is false if
     * the value depends on an undef, or on a register that nothing wrote. */
    void (*output)(struct world *, uint32_t invocation, uint32_t vertex, uint32_t location,
                   uint32_t bits, bool defined);
    /* A pixel that is neither a helper nor discarded has reached the end. */
    void (*keep_pixel)(struct world *, uint32_t invocation);
    /* A geometry invocation has ended. `control` has a bit (two for streams) for each vertex, or
     * is NULL if the shader has no control data. */
    void (*end_vertices)(struct world *, uint32_t invocation, uint32_t count,
                         const uint32_t *control);
};

/* The word that holds the byte at `offset`, with the lowest byte first. NULL past the end of a
 * buffer, and at a device address that has no memory. The next word need not lie beside it. */
static inline uint32_t *world_word(struct world *world, uint32_t descriptor, uint64_t offset)
{
    if (descriptor < WORLD_GLOBAL && offset / 4 < world->buffers[descriptor].size / 4)
        return &world->buffers[descriptor].words[offset / 4];
    return world->find_word ? world->find_word(world, descriptor, offset) : NULL;
}

/* In bytes. */
static inline uint32_t world_buffer_size(struct world *world, uint32_t descriptor)
{
    if (world->buffer_size)
        return world->buffer_size(world, descriptor);
    return descriptor < WORLD_GLOBAL ? world->buffers[descriptor].size : 0;
}

static inline bool world_is_resident(struct world *world, const struct world_sample *request)
{
    return !world->is_resident || world->is_resident(world, request);
}

#endif
