/* The instructions that bring values in: leaves, varyings, derivatives and textures. */
#include "check/interpreter/state.h"

static float input_doubt(const struct machine *machine, uint32_t channel, uint32_t vertex,
                         uint32_t location)
{
    if (!machine->observer)
        return DOUBT_NONE;
    return machine->observer->input_doubt(machine->world, channel, vertex, location);
}

static void fill(struct machine *machine, ir_ref at, uint32_t bits, float doubt)
{
    for (uint32_t channel = 0; channel < machine->channels; channel++)
        set_value(machine, at, channel, bits, doubt);
}

static void run_input(struct machine *machine, ir_ref at, uint32_t location)
{
    struct world *world = machine->world;
    if (machine->shader->stage == STAGE_FRAGMENT) {
        uint32_t plane[3];
        world->plane(world, location, true, plane);
        fill(machine, at, plane[2], input_doubt(machine, 0, 0, location));
        return;
    }
    FOR_RUNNING(machine, channel) {
        set_value(machine, at, channel, world->input(world, channel, WORLD_NO_VERTEX, location),
                  input_doubt(machine, channel, WORLD_NO_VERTEX, location));
    }
}

void run_floating(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct world *world = machine->world;
    switch (inst->op) {
    case IR_CONST: fill(machine, at, inst->index, DOUBT_NONE); break;
    case IR_UNDEF: fill(machine, at, UNDEFINED_BITS, DOUBT_UNDEFINED); break;
    case IR_UNIFORM:
        if (inst->detail / 4 < world->buffers[inst->index].size / 4)
            fill(machine, at, world->buffers[inst->index].words[inst->detail / 4], DOUBT_NONE);
        else
            fill(machine, at, 0, DOUBT_UNDEFINED);
        break;
    case IR_INPUT: run_input(machine, at, inst->index); break;
    case IR_SYSTEM:
        FOR_RUNNING(machine, channel)
            set_value(machine, at, channel, world->system(world, channel, inst->index), DOUBT_NONE);
        break;
    default: run_barycentric(machine, at);
    }
}

static float neighbour_doubt(const struct machine *machine, uint32_t channel)
{
    if (channel >= machine->channels || !machine->running[channel])
        return DOUBT_UNDEFINED;
    return machine->shaky[channel] ? DOUBT_UNKNOWN : DOUBT_NONE;
}

static bool is_dead_quad(const struct machine *machine, uint32_t channel)
{
    uint32_t first = channel & ~3u;
    return !memchr(&machine->live[first], true, MIN(4, machine->channels - first));
}

void run_derivative(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct row source = machine->rows[inst->src[0]], result = machine->rows[at];
    uint32_t step = inst->op == IR_FDDX || inst->op == IR_FDDX_FINE ? 1 : 2;
    uint32_t cleared = inst->op == IR_FDDX || inst->op == IR_FDDY ? 3 : step;
    bool inexact = machine->observer && machine->observer->inexact && !(inst->flags & IR_EXACT);
    FOR_RUNNING(machine, channel) {
        uint32_t near = channel & ~cleared, far = near + step;
        float absent = MAX(neighbour_doubt(machine, near), neighbour_doubt(machine, far));
        if (absent == DOUBT_UNDEFINED) {
            set_value(machine, at, channel, UNDEFINED_BITS, absent);
            continue;
        }
        /* The hardware may already have stopped part of a quad in which no pixel is live. */
        machine->result.met_undefined |= is_dead_quad(machine, channel);
        uint32_t negated = source.bits[near] ^ IR_SIGN_BIT;
        struct row terms[3] = {{&source.bits[far], &source.doubts[far]},
                               {&negated, &source.doubts[near]},
                               machine->rows[IR_NONE]};
        result.bits[channel] = ir_evaluate(IR_FADD, source.bits[far], negated, 0);
        doubt_propagate(IR_FADD, inexact,
                        (struct row){&result.bits[channel], &result.doubts[channel]}, terms,
                        &machine->running[channel], 1);
        result.doubts[channel] = doubt_merge(result.doubts[channel], absent);
    }
}

void run_barycentric(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct row x = machine->rows[inst->src[0]], y = machine->rows[inst->src[1]];
    enum ir_barycentric mode = inst->index;
    enum world_position position = WORLD_AT_PAYLOAD;
    if (inst->op != IR_BARYCENTRIC) {
        mode = inst->index ? IR_LINEAR_PIXEL : IR_PERSPECTIVE_PIXEL;
        position = inst->op == IR_BARYCENTRIC_AT_OFFSET ? WORLD_AT_OFFSET : WORLD_AT_SAMPLE;
    }
    /* The hardware takes four bits of each. */
    uint32_t bias = position == WORLD_AT_OFFSET ? 8 : 0;
    FOR_RUNNING(machine, channel) {
        uint32_t pair[2];
        machine->world->barycentric(machine->world, channel, mode, position,
                                    (int32_t)x.bits[channel], (int32_t)y.bits[channel], pair);
        float doubt = MAX(bits_doubt(x, channel), bits_doubt(y, channel));
        if (x.bits[channel] + bias > 15 || y.bits[channel] + bias > 15)
            doubt = DOUBT_UNDEFINED;
        set_component(machine, at, 0, channel, pair[0], doubt);
        set_component(machine, at, 1, channel, pair[1], doubt);
    }
}

void run_interpolate(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct row pair = machine->rows[inst->src[0]];
    uint32_t plane[3];
    machine->world->plane(machine->world, inst->index, false, plane);
    float doubt = doubt_merge(input_doubt(machine, 0, WORLD_NO_VERTEX, inst->index), DOUBT_FLOAT);
    FOR_RUNNING(machine, channel) {
        set_value(machine, at, channel,
                  ir_interpolate(plane, pair.bits[channel], pair.bits[machine->channels + channel]),
                  doubt_merge(doubt, pair.doubts[channel]));
    }
}

void run_load_input(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct world *world = machine->world;
    bool has_vertex = ir_source(machine->shader, inst, IR_ENTRY_VERTEX) != IR_NONE;
    struct row vertices = source_row(machine, inst, IR_ENTRY_VERTEX);
    struct row slots = source_row(machine, inst, IR_ENTRY_SLOT);
    FOR_RUNNING(machine, channel) {
        uint32_t vertex = has_vertex ? vertices.bits[channel] : WORLD_NO_VERTEX;
        uint32_t location = inst->index + 4 * slots.bits[channel];
        float doubt = MAX(bits_doubt(vertices, channel), bits_doubt(slots, channel));
        if ((has_vertex && vertex >= world->input_vertices) ||
            slots.bits[channel] >= MAX(inst->detail, 1)) {
            doubt = DOUBT_UNDEFINED;
            note_out_of_range(machine, channel);
        }
        machine->result.strayed |= doubt != DOUBT_NONE;
        for (unsigned component = 0; component < inst->width; component++) {
            if (doubt == DOUBT_UNDEFINED) {
                set_component(machine, at, component, channel, UNDEFINED_BITS, doubt);
                continue;
            }
            set_component(
                machine, at, component, channel,
                world->input(world, channel, vertex, location + component),
                doubt_merge(doubt, input_doubt(machine, channel, vertex, location + component)));
        }
    }
}

void run_load_target(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    FOR_RUNNING(machine, channel) {
        uint32_t color[4];
        machine->world->load_target(machine->world, channel, inst->index, color);
        for (unsigned component = 0; component < inst->width; component++)
            set_component(machine, at, component, channel, color[component], DOUBT_NONE);
    }
}

static bool takes_integers(unsigned kind)
{
    return kind >= IR_FETCH && kind != IR_QUERY_LOD;
}

static float add_spreads(float a, float b)
{
    return doubt_is_total(a) || doubt_is_total(b) ? MAX(a, b) : a + b;
}

/* The sum of the radii of one channel's parameters, or a total doubt. */
static float parameter_spread(const struct row *rows, unsigned kind, uint32_t channel)
{
    float spread = 0;
    for (unsigned which = 0; which < IR_TEXTURE_SOURCE_COUNT; which++) {
        float doubt = rows[which].doubts[channel];
        if (doubt == DOUBT_NONE)
            continue;
        doubt = doubt_of_number(rows[which].bits[channel], doubt);
        if (takes_integers(kind) || which == IR_TEXTURE_SAMPLER ||
            (kind == IR_GATHER && which >= IR_TEXTURE_DDX))
            doubt = bits_doubt(rows[which], channel);
        if (doubt > 0)
            spread = add_spreads(spread, doubt);
    }
    return spread;
}

static void fill_request(struct world_sample *request, union ir_texture texture,
                         const struct row *rows, uint32_t channel)
{
    for (unsigned axis = 0; axis < 4; axis++)
        request->coordinates[axis] = rows[IR_TEXTURE_COORDINATE + axis].bits[channel];
    request->lod = rows[IR_TEXTURE_LOD].bits[channel];
    request->reference = rows[IR_TEXTURE_REFERENCE].bits[channel];
    const int32_t offsets[3] = {texture.offset_u, texture.offset_v, texture.offset_r};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t across = rows[IR_TEXTURE_DDX + axis].bits[channel];
        request->offsets[axis] = offsets[axis];
        if (texture.kind == IR_GATHER) {
            /* The hardware takes six bits of each. */
            request->offsets[axis] += (int32_t)ir_evaluate(IR_IBFE, across, 0, 6);
        } else {
            request->ddx[axis] = across;
            request->ddy[axis] = rows[IR_TEXTURE_DDY + axis].bits[channel];
        }
    }
}

/* What the quad adds to the spread of a look-up with an implicit level of detail. */
static float quad_spread(const struct machine *machine, const struct row *rows, unsigned kind,
                         uint32_t channel)
{
    float spread = 0;
    for (uint32_t neighbour = channel & ~3u; neighbour <= (channel | 3); neighbour++) {
        spread = add_spreads(spread, neighbour_doubt(machine, neighbour));
        if (!doubt_is_total(spread) && machine->world->wants_gradients && neighbour % 4 != 3)
            spread = add_spreads(spread, parameter_spread(rows, kind, neighbour));
    }
    return spread;
}

void run_texture(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    const struct interpreter_observer *observer = machine->observer;
    union ir_texture texture = {.bits = inst->detail};
    struct row rows[IR_TEXTURE_SOURCE_COUNT];
    for (unsigned which = 0; which < IR_TEXTURE_SOURCE_COUNT; which++)
        rows[which] = source_row(machine, inst, which);
    struct world_sample request = {
        .kind = texture.kind,
        .compares = ir_source(machine->shader, inst, IR_TEXTURE_REFERENCE) != IR_NONE,
        .gather_component = texture.gather_component};
    float common = choose_resource(machine, inst, IR_TEXTURE_RESOURCE, &request.resource);
    /* One message has one sampler, and a table holds as many as `union ir_texture` can name. */
    uint32_t sampler = 0;
    if (ir_source(machine->shader, inst, IR_TEXTURE_SAMPLER)) {
        float doubt = choose_index(machine, rows[IR_TEXTURE_SAMPLER],
                                   UINT8_MAX + 1 - texture.sampler, &sampler);
        common = MAX(common, doubt);
    }
    if (!takes_integers(texture.kind))
        request.sampler = texture.sampler + sampler;
    bool needs_quad = observer && observer->strict_derivatives && has_implicit_level(texture.kind);
    bool gives_gradients = machine->world->wants_gradients && has_implicit_level(texture.kind);
    FOR_RUNNING(machine, channel) {
        uint32_t texel[4] = {0};
        float doubts[4] = {0}, spread = parameter_spread(rows, texture.kind, channel);
        spread = MAX(spread, common);
        if (!machine->live[channel]) {
            spread = MAX(spread, index_doubt(rows[IR_TEXTURE_RESOURCE], channel,
                                             request.resource - inst->index));
            spread = MAX(spread, index_doubt(rows[IR_TEXTURE_SAMPLER], channel, sampler));
        }
        if (needs_quad)
            spread = add_spreads(spread, quad_spread(machine, rows, texture.kind, channel));
        fill_request(&request, texture, rows, channel);
        for (unsigned axis = 0; gives_gradients && axis < 3; axis++)
            set_gradients(&request, axis,
                          rows[IR_TEXTURE_COORDINATE + axis].bits + (channel & ~3u));
        if (observer)
            observer->sample(machine->world, &request, spread, texel, doubts);
        else
            machine->world->sample(machine->world, &request, texel);
        for (unsigned component = 0; component < inst->width; component++) {
            set_component(machine, at, component, channel, texel[component],
                          doubt_is_total(spread) ? spread : doubts[component]);
        }
    }
}
