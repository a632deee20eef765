/* The two tessellation stages, a patch at a time. */
#include "check/piglit/pipeline.h"

struct patch_world {
    struct piglit_stage_world base;
    uint32_t id;
    const uint32_t *inputs;
    uint32_t *outputs;
    uint32_t patch[IR_LOCATION_COUNT];
};

static uint32_t patch_system(struct world *world, uint32_t invocation, enum ir_system system)
{
    const struct patch_world *self = (struct patch_world *)world;
    if (system == IR_PRIMITIVE_ID)
        return self->id;
    if (system < IR_TESS_COORD_X || system > IR_TESS_COORD_Z)
        return system == IR_INVOCATION_ID ? invocation : 0;
    const struct piglit_tessellation *tessellation = &self->base.context->pipeline->tessellation;
    return ir_as_bits(tessellation->points.items[invocation].coordinates[system - IR_TESS_COORD_X]);
}

static uint32_t patch_input(struct world *world, uint32_t invocation, uint32_t vertex,
                            uint32_t location)
{
    (void)invocation;
    const struct patch_world *self = (struct patch_world *)world;
    size_t words = self->base.context->pipeline->vertex_words;
    if (vertex == WORLD_NO_VERTEX)
        return location < IR_LOCATION_COUNT ? self->patch[location] : 0;
    if (vertex >= world->input_vertices || location >= words)
        return 0;
    return self->inputs[vertex * words + location];
}

static void patch_output(struct world *world, uint32_t invocation, uint32_t vertex,
                         uint32_t location, uint32_t bits, bool defined)
{
    struct patch_world *self = (struct patch_world *)world;
    size_t words = self->base.context->pipeline->vertex_words;
    if (self->base.stage == STAGE_TESS_EVALUATION)
        vertex = invocation;
    if (vertex == WORLD_NO_VERTEX)
        self->patch[location] = output_bits(bits, defined);
    else if (location < words && vertex < world->invocation_count)
        self->outputs[vertex * words + location] = output_bits(bits, defined);
}

/* What the stage writes becomes the input of the next. */
static void run_patch_stage(struct patch_world *self, enum stage stage, uint32_t invocations)
{
    self->base.stage = stage;
    self->base.world.invocation_count = invocations;
    self->outputs = piglit_take_vertices(self->base.context, stage, invocations);
    piglit_run_stage(&self->base);
    self->inputs = self->outputs;
    self->base.world.input_vertices = invocations;
}

static void control_patch(struct patch_world *self)
{
    const struct piglit_context *context = self->base.context;
    memset(self->patch, 0, sizeof self->patch);
    if (context->program->shaders[STAGE_TESS_CONTROL]) {
        run_patch_stage(self, STAGE_TESS_CONTROL, context->program->tessellation.output_vertices);
        return;
    }
    for (unsigned i = 0; i < 4 * IR_PATCH_GENERIC; i++)
        self->patch[i] = ir_as_bits((float)context->default_levels[i / 4][i % 4]);
}

static void collect_primitives(const struct patch_world *self, struct piglit_primitives *result)
{
    const struct piglit_context *context = self->base.context;
    const struct piglit_tessellation *tessellation = &context->pipeline->tessellation;
    bool points = context->program->tessellation.point_mode;
    uint32_t size = points ? 1 : context->program->tessellation.domain == IR_ISOLINES ? 2 : 3;
    bool reverses = size == 3 && context->program->tessellation.clockwise;
    size_t words = context->pipeline->vertex_words;
    result->list.count = 0;
    uint32_t count = points ? tessellation->points.count : tessellation->indices.count;
    for (uint32_t first = 0; first < count; first += size) {
        struct piglit_primitive primitive = {.count = size, .id = self->id};
        for (uint32_t i = 0; i < size; i++) {
            uint32_t index = points ? first : tessellation->indices.items[first + i];
            primitive.vertices[reverses ? 2 - i : i] = self->outputs + index * words;
        }
        primitive.provoking = primitive.vertices[context->provokes_first ? 0 : size - 1];
        *APPEND(context->arena, result->list) = primitive;
    }
}

void piglit_draw_patches(struct piglit_context *context, const uint32_t *vertices, uint32_t count,
                         uint32_t size)
{
    struct piglit_pipeline *pipeline = context->pipeline;
    struct patch_world self = {.base = piglit_make_world(context, STAGE_TESS_CONTROL)};
    self.base.world.system = patch_system;
    self.base.world.input = patch_input;
    self.base.world.output = patch_output;
    for (; self.id < count / size; self.id++) {
        self.inputs = vertices + (size_t)self.id * size * pipeline->vertex_words;
        self.base.world.input_vertices = size;
        control_patch(&self);
        float levels[IR_PATCH_GENERIC][4];
        memcpy(levels, self.patch, sizeof levels);
        piglit_tessellate(&pipeline->tessellation, context->program->tessellation.domain,
                          context->program->tessellation.spacing, levels[IR_PATCH_OUTER],
                          levels[IR_PATCH_INNER]);
        if (!pipeline->tessellation.points.count)
            continue;
        run_patch_stage(&self, STAGE_TESS_EVALUATION, pipeline->tessellation.points.count);
        collect_primitives(&self, &pipeline->outputs[STAGE_TESS_EVALUATION]);
        piglit_draw_primitives(context, &pipeline->outputs[STAGE_TESS_EVALUATION]);
    }
}
