/* The geometry stage. A batch is up to eight primitives, or every invocation of one. */
#include "check/piglit/pipeline.h"

enum { PRIMITIVE_BATCH = 8, MOST_INVOCATIONS = 32, CONTROL_WORDS = 64 };

struct geometry_world {
    struct piglit_stage_world base;
    const struct piglit_primitive *primitives;
    uint32_t invocations; /* For each primitive. */
    uint32_t *vertices;
    struct emission {
        uint32_t count, control[CONTROL_WORDS];
    } emissions[MOST_INVOCATIONS];
};

static uint32_t geometry_system(struct world *world, uint32_t invocation, enum ir_system system)
{
    const struct geometry_world *self = (struct geometry_world *)world;
    if (system == IR_PRIMITIVE_ID)
        return self->primitives[invocation / self->invocations].id;
    return system == IR_INVOCATION_ID ? invocation % self->invocations : 0;
}

static uint32_t geometry_input(struct world *world, uint32_t invocation, uint32_t vertex,
                               uint32_t location)
{
    const struct geometry_world *self = (struct geometry_world *)world;
    if (vertex >= world->input_vertices || location >= self->base.context->pipeline->vertex_words)
        return 0;
    return self->primitives[invocation / self->invocations].vertices[vertex][location];
}

static uint32_t *emitted_vertex(const struct geometry_world *self, size_t invocation, size_t vertex)
{
    return self->vertices +
           (invocation * self->base.world.program->geometry.max_vertices + vertex) *
               self->base.context->pipeline->vertex_words;
}

static void geometry_output(struct world *world, uint32_t invocation, uint32_t vertex,
                            uint32_t location, uint32_t bits, bool defined)
{
    const struct geometry_world *self = (struct geometry_world *)world;
    if (vertex < world->program->geometry.max_vertices &&
        location < self->base.context->pipeline->vertex_words)
        emitted_vertex(self, invocation, vertex)[location] = output_bits(bits, defined);
}

static void end_vertices(struct world *world, uint32_t invocation, uint32_t count,
                         const uint32_t *control)
{
    struct emission *emission = &((struct geometry_world *)world)->emissions[invocation];
    *emission = (struct emission){.count = MIN(count, world->program->geometry.max_vertices)};
    uint32_t bits = emission->count * (world->program->geometry.stream_bits ? 2 : 1);
    if (control)
        memcpy(emission->control, control, (bits + 31) / 32 * sizeof *control);
}

/* Only stream 0 is drawn. A cut bit ends the strip after its vertex. */
static void collect_strips(const struct geometry_world *self, uint32_t invocation,
                           struct piglit_primitives *result)
{
    const struct ir_program *program = self->base.world.program;
    const struct emission *emission = &self->emissions[invocation];
    enum piglit_topology topology = program->geometry.output == IR_POINTS ? TOPOLOGY_POINTS
                                    : program->geometry.output == IR_LINE_STRIP
                                        ? TOPOLOGY_LINE_STRIP
                                        : TOPOLOGY_TRIANGLE_STRIP;
    for (uint32_t first = 0, at = 0; at < emission->count; at++) {
        bool streams = program->geometry.stream_bits;
        bool leaves = streams && emission->control[at / 16] >> at % 16 * 2 & 3;
        bool cuts = !streams && emission->control[at / 32] >> at % 32 & 1;
        if (leaves || cuts || at + 1 == emission->count) {
            piglit_assemble(self->base.context, topology, emitted_vertex(self, invocation, first),
                            at + !leaves - first, result);
            first = at + 1;
        }
    }
}

static void shade_primitives(struct piglit_context *context, const struct piglit_primitives *inputs)
{
    const struct ir_program *program = context->program;
    struct geometry_world self = {.base = piglit_make_world(context, STAGE_GEOMETRY),
                                  .invocations = MAX(program->geometry.invocations, 1)};
    if (inputs->list.items->count != program->geometry.input_vertices)
        piglit_fail_test(context->script,
                         "the geometry shader takes primitives of %u vertices, not %u",
                         program->geometry.input_vertices, inputs->list.items->count);
    if (self.invocations > MOST_INVOCATIONS || program->geometry.max_vertices > 16 * CONTROL_WORDS)
        piglit_fail_test(context->script,
                         "the geometry shader has too many invocations or vertices");
    self.base.world.input_vertices = program->geometry.input_vertices;
    self.base.world.system = geometry_system;
    self.base.world.input = geometry_input;
    self.base.world.output = geometry_output;
    self.base.world.end_vertices = end_vertices;

    struct piglit_primitives *outputs = &context->pipeline->outputs[STAGE_GEOMETRY];
    uint32_t batch = self.invocations > 1 ? 1 : PRIMITIVE_BATCH;
    for (uint32_t first = 0; first < inputs->list.count; first += batch) {
        uint32_t count = MIN(inputs->list.count - first, batch) * self.invocations;
        self.primitives = inputs->list.items + first;
        self.base.world.invocation_count = count;
        self.vertices = piglit_take_vertices(context, STAGE_GEOMETRY,
                                             (size_t)count * program->geometry.max_vertices);
        piglit_run_stage(&self.base);
        outputs->list.count = 0;
        for (uint32_t invocation = 0; invocation < count; invocation++)
            collect_strips(&self, invocation, outputs);
        for (uint32_t i = 0; i < outputs->list.count; i++) {
            struct piglit_primitive *primitive = &outputs->list.items[i];
            primitive->id = primitive->provoking[4 * IR_SLOT_PRIMITIVE_ID];
            piglit_rasterise(context, primitive);
        }
    }
}

void piglit_draw_primitives(struct piglit_context *context,
                            const struct piglit_primitives *primitives)
{
    if (context->program->shaders[STAGE_GEOMETRY] && primitives->list.count) {
        shade_primitives(context, primitives);
        return;
    }
    for (uint32_t i = 0; i < primitives->list.count; i++) {
        struct piglit_primitive primitive = primitives->list.items[i];
        if (primitive.count == 4) {
            primitive.count = 2;
            memmove(primitive.vertices, primitive.vertices + 1, 2 * sizeof *primitive.vertices);
        } else if (primitive.count == 6) {
            primitive.count = 3;
            primitive.vertices[1] = primitive.vertices[2];
            primitive.vertices[2] = primitive.vertices[4];
        }
        piglit_rasterise(context, &primitive);
    }
}
