/* Primitive assembly, with the vertex orders and provoking vertices of OpenGL's tables. */
#include "check/piglit/pipeline.h"

struct assembler {
    struct piglit_context *context;
    const uint32_t *vertices;
    struct piglit_primitives *result;
    uint32_t id;
};

/* `first` and `last` are the provoking vertices by either convention. */
static void add(struct assembler *assembler, uint32_t count, const uint32_t *indices,
                uint32_t first, uint32_t last)
{
    const struct piglit_context *context = assembler->context;
    size_t words = context->pipeline->vertex_words;
    struct piglit_primitive *primitive = APPEND(context->arena, assembler->result->list);
    *primitive = (struct piglit_primitive){.count = count, .id = assembler->id};
    primitive->provoking = assembler->vertices + words * (context->provokes_first ? first : last);
    for (uint32_t i = 0; i < count; i++)
        primitive->vertices[i] = assembler->vertices + words * indices[i];
}

static void add_quad(struct assembler *assembler, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    add(assembler, 3, (uint32_t[]){a, b, d}, d, d);
    add(assembler, 3, (uint32_t[]){b, c, d}, d, d);
}

static void add_adjacent_strip(struct assembler *assembler, uint32_t i, bool is_last)
{
    uint32_t before = i ? i - 2 : 1, after = i + (is_last ? 5 : 6);
    if (i / 2 % 2)
        add(assembler, 6, (uint32_t[]){i + 2, before, i, i + 3, i + 4, after}, i, i + 4);
    else
        add(assembler, 6, (uint32_t[]){i, before, i + 2, after, i + 4, i + 3}, i, i + 4);
}

void piglit_assemble(struct piglit_context *context, enum piglit_topology topology,
                     const uint32_t *vertices, uint32_t count, struct piglit_primitives *result)
{
    /* How many vertices a primitive spans, and how far apart two of them begin. */
    static const struct {
        uint8_t span, step;
    } patterns[TOPOLOGY_PATCHES] = {
        [TOPOLOGY_POINTS] = {1, 1},
        [TOPOLOGY_LINES] = {2, 2},
        [TOPOLOGY_LINE_STRIP] = {2, 1},
        [TOPOLOGY_LINE_LOOP] = {2, 1},
        [TOPOLOGY_TRIANGLES] = {3, 3},
        [TOPOLOGY_TRIANGLE_STRIP] = {3, 1},
        [TOPOLOGY_TRIANGLE_FAN] = {3, 1},
        [TOPOLOGY_QUADS] = {4, 4},
        [TOPOLOGY_QUAD_STRIP] = {4, 2},
        [TOPOLOGY_POLYGON] = {3, 1},
        [TOPOLOGY_LINES_ADJACENCY] = {4, 4},
        [TOPOLOGY_LINE_STRIP_ADJACENCY] = {4, 1},
        [TOPOLOGY_TRIANGLES_ADJACENCY] = {6, 6},
        [TOPOLOGY_TRIANGLE_STRIP_ADJACENCY] = {6, 2},
    };
    struct assembler assembler = {context, vertices, result, 0};
    uint32_t span = patterns[topology].span;
    for (uint32_t i = 0; i + span <= count; i += patterns[topology].step) {
        const uint32_t run[] = {i, i + 1, i + 2, i + 3, i + 4, i + 5};
        switch (topology) {
        case TOPOLOGY_TRIANGLE_STRIP:
            add(&assembler, 3, (uint32_t[]){i + i % 2, i + 1 - i % 2, i + 2}, i, i + 2);
            break;
        case TOPOLOGY_TRIANGLE_FAN:
            add(&assembler, 3, (uint32_t[]){0, i + 1, i + 2}, i + 1, i + 2);
            break;
        case TOPOLOGY_POLYGON: add(&assembler, 3, (uint32_t[]){0, i + 1, i + 2}, 0, 0); break;
        case TOPOLOGY_QUADS: add_quad(&assembler, i, i + 1, i + 2, i + 3); break;
        case TOPOLOGY_QUAD_STRIP: add_quad(&assembler, i + 2, i, i + 1, i + 3); break;
        case TOPOLOGY_LINES_ADJACENCY:
        case TOPOLOGY_LINE_STRIP_ADJACENCY: add(&assembler, 4, run, i + 1, i + 2); break;
        case TOPOLOGY_TRIANGLES_ADJACENCY: add(&assembler, 6, run, i, i + 4); break;
        case TOPOLOGY_TRIANGLE_STRIP_ADJACENCY:
            add_adjacent_strip(&assembler, i, i + 8 > count);
            break;
        default: add(&assembler, span, run, i, i + span - 1); break;
        }
        assembler.id += topology != TOPOLOGY_POLYGON;
    }
    if (topology == TOPOLOGY_LINE_LOOP && count > 1)
        add(&assembler, 2, (uint32_t[]){count - 1, 0}, count - 1, 0);
}
