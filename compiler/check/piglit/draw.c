/* The commands that start work: draws, with their vertex stage, and compute dispatches. */
#include "check/piglit/pipeline.h"

enum { MOST_VERTICES = 1 << 20, MOST_WORKGROUPS = 1 << 24, VERTEX_BATCH = 256 };

enum variant {
    DRAW_INSTANCED = 1 << 0,
    DRAW_ORTHO = 1 << 1, /* The rectangle is given in pixels. */
    DRAW_PATCH = 1 << 2,
    DRAW_TEXTURED = 1 << 3,
};

struct draw {
    enum piglit_topology topology;
    uint32_t first, count, instances, patch_vertices;
    const struct piglit_vertex_source *source;
};

struct vertex_world {
    struct piglit_stage_world base;
    const struct draw *draw;
    uint32_t instance, done;
    uint32_t *vertices;
};

static uint32_t vertex_system(struct world *world, uint32_t invocation, enum ir_system system)
{
    const struct vertex_world *self = (struct vertex_world *)world;
    switch (system) {
    case IR_FIRST_VERTEX: return self->draw->first;
    case IR_VERTEX_ID: return self->done + invocation;
    case IR_INSTANCE_ID: return self->instance;
    default: return 0;
    }
}

static uint32_t fetch(struct world *world, uint32_t invocation, uint32_t vertex, uint32_t location)
{
    (void)vertex;
    const struct vertex_world *self = (struct vertex_world *)world;
    const struct piglit_attribute *attribute = &self->draw->source->attributes[location / 4];
    if (!attribute->array || location % 4 >= attribute->components)
        return attribute->current[location % 4];
    size_t row = self->draw->first + self->done + invocation;
    return attribute->array[row * attribute->stride + location % 4];
}

static void keep_output(struct world *world, uint32_t invocation, uint32_t vertex,
                        uint32_t location, uint32_t bits, bool defined)
{
    (void)vertex;
    const struct vertex_world *self = (struct vertex_world *)world;
    size_t words = self->base.context->pipeline->vertex_words;
    if (location < words)
        self->vertices[(self->done + invocation) * words + location] = output_bits(bits, defined);
}

static void run_fixed_function(struct vertex_world *self)
{
    const struct piglit_context *context = self->base.context;
    for (uint32_t i = 0; i < self->base.world.invocation_count; i++) {
        uint32_t fetched[4 * FIXED_FUNCTION_SLOTS];
        for (uint32_t location = 0; location < ARRAY_LENGTH(fetched); location++)
            fetched[location] = fetch(&self->base.world, i, WORLD_NO_VERTEX, location);
        piglit_transform_vertex(context, fetched,
                                self->vertices +
                                    (size_t)(self->done + i) * context->pipeline->vertex_words);
    }
}

static const uint32_t *shade_vertices(struct piglit_context *context, const struct draw *draw,
                                      uint32_t instance)
{
    struct vertex_world self = {piglit_make_world(context, STAGE_VERTEX), draw, instance, 0,
                                piglit_take_vertices(context, STAGE_VERTEX, draw->count)};
    self.base.world.system = vertex_system;
    self.base.world.input = fetch;
    self.base.world.output = keep_output;
    for (; self.done < draw->count; self.done += VERTEX_BATCH) {
        self.base.world.invocation_count = MIN(draw->count - self.done, VERTEX_BATCH);
        if (context->program->shaders[STAGE_VERTEX])
            piglit_run_stage(&self.base);
        else
            run_fixed_function(&self);
    }
    return self.vertices;
}

static void run_draw(struct piglit_context *context, const struct draw *draw)
{
    bool tessellates = context->program->shaders[STAGE_TESS_EVALUATION];
    if (tessellates != (draw->topology == TOPOLOGY_PATCHES))
        piglit_fail_test(context->script, tessellates
                                              ? "a program that tessellates draws only patches"
                                              : "patches need a tessellation evaluation shader");
    if ((uint64_t)draw->count * draw->instances > MOST_VERTICES)
        piglit_fail_test(context->script, "a draw may have at most %d vertices", MOST_VERTICES);
    piglit_set_built_in(context, "gl_PatchVerticesIn", (double[]){draw->patch_vertices});
    struct piglit_primitives *primitives = &context->pipeline->outputs[STAGE_VERTEX];
    for (uint32_t instance = 0; instance < draw->instances; instance++) {
        const uint32_t *vertices = shade_vertices(context, draw, instance);
        if (tessellates) {
            piglit_draw_patches(context, vertices, draw->count, draw->patch_vertices);
            continue;
        }
        primitives->list.count = 0;
        piglit_assemble(context, draw->topology, vertices, draw->count, primitives);
        piglit_draw_primitives(context, primitives);
    }
}

static uint32_t vertex_count(struct piglit_context *context, double value)
{
    return piglit_whole_number(context->script, value, MOST_VERTICES,
                               "a count of vertices or instances");
}

static void draw_arrays(struct piglit_context *context, const struct piglit_command *command)
{
    static const char *const names[] = {
        "GL_POINTS",
        "GL_LINES",
        "GL_LINE_STRIP",
        "GL_LINE_LOOP",
        "GL_TRIANGLES",
        "GL_TRIANGLE_STRIP",
        "GL_TRIANGLE_FAN",
        "GL_QUADS",
        "GL_QUAD_STRIP",
        "GL_POLYGON",
        "GL_LINES_ADJACENCY",
        "GL_LINE_STRIP_ADJACENCY",
        "GL_TRIANGLES_ADJACENCY",
        "GL_TRIANGLE_STRIP_ADJACENCY",
        "GL_PATCHES",
        NULL,
    };
    struct draw draw = {
        .topology = piglit_choose_word(context->script, names, command->words[0]),
        .first = vertex_count(context, command->numbers[0]),
        .count = vertex_count(context, command->numbers[1]),
        .instances = command->kind->variant ? vertex_count(context, command->numbers[2]) : 1,
        .patch_vertices = context->patch_vertices,
        .source = &context->vertex_data,
    };
    if (draw.first + draw.count > draw.source->count)
        piglit_fail_test(context->script, "[vertex data] has only %u rows", draw.source->count);
    run_draw(context, &draw);
}

/* `box` is x, y, width and height. */
static void find_corners(const float box[4], uint32_t corners[4][2])
{
    for (unsigned corner = 0; corner < 4; corner++) {
        for (unsigned axis = 0; axis < 2; axis++)
            corners[corner][axis] =
                ir_as_bits(corner >> axis & 1 ? box[axis] + box[2 + axis] : box[axis]);
    }
}

static bool feed_corners(struct piglit_vertex_source *source, int slot, uint32_t corners[4][2])
{
    if (slot >= 0)
        source->attributes[slot] =
            (struct piglit_attribute){*corners, 2, 2, {0, 0, 0, IR_FLOAT_ONE}};
    return slot >= 0;
}

static void draw_rectangle(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t variant = command->kind->variant, positions[4][2], coordinates[4][2];
    const double *numbers = command->numbers + (variant & DRAW_INSTANCED);
    float box[8];
    for (unsigned i = 0; i < 8; i++) {
        box[i] = (float)numbers[i];
        if (variant & DRAW_ORTHO)
            box[i] = (float)(2.0 * (box[i] / (float)context->script->window[i % 2]) - (i < 2));
    }
    find_corners(box, positions);
    find_corners(box + 4, coordinates);

    struct piglit_vertex_source source = context->vertex_data;
    for (unsigned slot = 0; slot < IR_SLOT_COUNT; slot++)
        source.attributes[slot].array = NULL;
    bool named =
        feed_corners(&source, piglit_attribute_slot(context, "piglit_vertex", 0), positions);
    named |= feed_corners(&source, piglit_attribute_slot(context, "gl_Vertex", 0), positions);
    if (!named)
        feed_corners(&source, 0, positions);
    if (variant & DRAW_TEXTURED) {
        feed_corners(&source, piglit_attribute_slot(context, "piglit_texcoord", 0), coordinates);
        feed_corners(&source, piglit_attribute_slot(context, "gl_MultiTexCoord0", 0), coordinates);
    }
    struct draw draw = {
        .topology = variant & DRAW_PATCH ? TOPOLOGY_PATCHES : TOPOLOGY_TRIANGLE_STRIP,
        .count = 4,
        .instances = variant & DRAW_INSTANCED ? vertex_count(context, command->numbers[0]) : 1,
        .patch_vertices = 4,
        .source = &source,
    };
    run_draw(context, &draw);
}

struct compute_world {
    struct piglit_stage_world base;
    uint32_t group[3];
};

static uint32_t compute_system(struct world *world, uint32_t invocation, enum ir_system system)
{
    if (system >= IR_WORKGROUP_X && system <= IR_WORKGROUP_Z)
        return ((struct compute_world *)world)->group[system - IR_WORKGROUP_X];
    return system == IR_LOCAL_INDEX ? invocation : 0;
}

static void dispatch(struct piglit_context *context, const struct piglit_command *command)
{
    if (!context->program->shaders[STAGE_COMPUTE])
        piglit_fail_test(context->script, "there is no compute shader");
    uint64_t counts[3];
    for (unsigned axis = 0; axis < 3; axis++)
        counts[axis] = piglit_whole_number(context->script, command->numbers[axis], UINT16_MAX,
                                           "a group count");
    uint64_t total = counts[0] * counts[1] * counts[2];
    if (total > MOST_WORKGROUPS)
        piglit_fail_test(context->script, "a dispatch may have at most %d workgroups",
                         MOST_WORKGROUPS);
    piglit_set_built_in(context, "gl_NumWorkGroups", command->numbers);

    const uint32_t *size = context->program->local_size;
    struct compute_world self = {.base = piglit_make_world(context, STAGE_COMPUTE)};
    self.base.world.system = compute_system;
    self.base.world.invocation_count = size[0] * size[1] * size[2];
    for (uint64_t group = 0; group < total; group++) {
        self.group[0] = group % counts[0];
        self.group[1] = group / counts[0] % counts[1];
        self.group[2] = group / counts[0] / counts[1];
        piglit_run_stage(&self.base);
    }
}

const struct piglit_command_kind piglit_draw_commands[] = {
    {"draw rect %4", draw_rectangle, 0, 0},
    {"draw rect ortho %4", draw_rectangle, DRAW_ORTHO, 0},
    {"draw rect patch %4", draw_rectangle, DRAW_PATCH, 0},
    {"draw rect ortho patch %4", draw_rectangle, DRAW_ORTHO | DRAW_PATCH, 0},
    {"draw rect tex %8", draw_rectangle, DRAW_TEXTURED, 0},
    {"draw instanced rect %5", draw_rectangle, DRAW_INSTANCED, 0},
    {"draw instanced rect ortho %5", draw_rectangle, DRAW_INSTANCED | DRAW_ORTHO, 0},
    {"draw instanced rect ortho patch %5", draw_rectangle, DRAW_INSTANCED | DRAW_ORTHO | DRAW_PATCH,
     0},
    {"draw arrays %s %2", draw_arrays, 0, 0},
    {"draw arrays instanced %s %3", draw_arrays, DRAW_INSTANCED, 0},
    {"compute %3", dispatch, 0, 0},
    {0},
};
