/* The two tessellation stages, a patch at a time. */
#include "check/piglit/pipeline.h"

struct patch_world {
    struct stage_world base;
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
    const struct tessellation *tessellation = &self->base.session->pipeline->tessellation;
    return ir_as_bits(tessellation->points.items[invocation].coordinates[system - IR_TESS_COORD_X]);
}

static uint32_t patch_input(struct world *world, uint32_t invocation, uint32_t vertex,
                            uint32_t location)
{
    (void)invocation;
    const struct patch_world *self = (struct patch_world *)world;
    size_t words = self->base.session->pipeline->vertex_words;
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
    size_t words = self->base.session->pipeline->vertex_words;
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
    self->outputs = take_vertices(self->base.session, stage, invocations);
    run_stage(&self->base);
    self->inputs = self->outputs;
    self->base.world.input_vertices = invocations;
}

static void control_patch(struct patch_world *self)
{
    const struct session *session = self->base.session;
    memset(self->patch, 0, sizeof self->patch);
    if (session->program->shaders[STAGE_TESS_CONTROL]) {
        run_patch_stage(self, STAGE_TESS_CONTROL, session->program->tessellation.output_vertices);
        return;
    }
    for (unsigned i = 0; i < 4 * IR_PATCH_GENERIC; i++)
        self->patch[i] = ir_as_bits((float)session->default_levels[i / 4][i % 4]);
}

static void collect_primitives(const struct patch_world *self, struct primitives *result)
{
    const struct session *session = self->base.session;
    const struct tessellation *tessellation = &session->pipeline->tessellation;
    bool points = session->program->tessellation.point_mode;
    uint32_t size = points ? 1 : session->program->tessellation.domain == IR_ISOLINES ? 2 : 3;
    bool reverses = size == 3 && session->program->tessellation.clockwise;
    size_t words = session->pipeline->vertex_words;
    result->list.count = 0;
    uint32_t count = points ? tessellation->points.count : tessellation->indices.count;
    for (uint32_t first = 0; first < count; first += size) {
        struct primitive primitive = {.count = size, .id = self->id};
        for (uint32_t i = 0; i < size; i++) {
            uint32_t index = points ? first : tessellation->indices.items[first + i];
            primitive.vertices[reverses ? 2 - i : i] = self->outputs + index * words;
        }
        primitive.provoking = primitive.vertices[session->provokes_first ? 0 : size - 1];
        *APPEND(session->arena, result->list) = primitive;
    }
}

void draw_patches(struct session *session, const uint32_t *vertices, uint32_t count, uint32_t size)
{
    struct pipeline *pipeline = session->pipeline;
    struct patch_world self = {.base = make_world(session, STAGE_TESS_CONTROL)};
    self.base.world.system = patch_system;
    self.base.world.input = patch_input;
    self.base.world.output = patch_output;
    for (; self.id < count / size; self.id++) {
        self.inputs = vertices + (size_t)self.id * size * pipeline->vertex_words;
        self.base.world.input_vertices = size;
        control_patch(&self);
        float levels[IR_PATCH_GENERIC][4];
        memcpy(levels, self.patch, sizeof levels);
        tessellate(&pipeline->tessellation, session->program->tessellation.domain,
                   session->program->tessellation.spacing, levels[IR_PATCH_OUTER],
                   levels[IR_PATCH_INNER]);
        if (!pipeline->tessellation.points.count)
            continue;
        run_patch_stage(&self, STAGE_TESS_EVALUATION, pipeline->tessellation.points.count);
        collect_primitives(&self, &pipeline->outputs[STAGE_TESS_EVALUATION]);
        draw_primitives(session, &pipeline->outputs[STAGE_TESS_EVALUATION]);
    }
}
