/* The instructions that bring values in: leaves, varyings, derivatives and textures. */
#include "check/interpreter/state.h"

static float input_bound(const struct interpreter_state *state, uint32_t channel, uint32_t vertex,
                         uint32_t location)
{
    if (!state->observer)
        return ERROR_BOUND_NONE;
    return state->observer->input_bound(state->world, channel, vertex, location);
}

static void fill(struct interpreter_state *state, ir_ref at, uint64_t bits, float bound)
{
    for (uint32_t channel = 0; channel < state->channels; channel++)
        set_sized_value(state, at, channel, bits, bound);
}

static void run_input(struct interpreter_state *state, ir_ref at, uint32_t location)
{
    struct world *world = state->world;
    if (state->shader->stage == STAGE_FRAGMENT) {
        uint32_t plane[3];
        world->plane(world, location, true, plane);
        fill(state, at, plane[2], input_bound(state, 0, 0, location));
        return;
    }
    FOR_RUNNING(state, channel) {
        set_value(state, at, channel, world->input(world, channel, WORLD_NO_VERTEX, location),
                  input_bound(state, channel, WORLD_NO_VERTEX, location));
    }
}

static uint32_t system_value(const struct interpreter_state *state, uint32_t channel,
                             enum ir_system system)
{
    switch (system) {
    case IR_SUBGROUP_ID: return channel / state->subgroup_size;
    case IR_SUBGROUP_INVOCATION: return channel % state->subgroup_size;
    case IR_SUBGROUP_SIZE: return state->subgroup_size;
    default: return state->world->system(state->world, channel, system);
    }
}

void interpreter_run_floating(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct world *world = state->world;
    switch (inst->op) {
    case IR_CONST: fill(state, at, ir_constant(inst), ERROR_BOUND_NONE); break;
    case IR_UNDEF: fill(state, at, undefined_bits(inst->bit_size), ERROR_BOUND_UNDEFINED); break;
    case IR_UNIFORM:
        if (inst->detail / 4 < world->buffers[inst->index].size / 4)
            fill(state, at, world->buffers[inst->index].words[inst->detail / 4], ERROR_BOUND_NONE);
        else
            fill(state, at, 0,
                 is_robust_resource(state->shader->program, inst->index) ? ERROR_BOUND_NONE
                                                                         : ERROR_BOUND_UNDEFINED);
        break;
    case IR_INPUT: run_input(state, at, inst->index); break;
    case IR_SYSTEM:
        FOR_RUNNING(state, channel)
            set_value(state, at, channel, system_value(state, channel, inst->index),
                      ERROR_BOUND_NONE);
        break;
    default: interpreter_run_barycentric(state, at);
    }
}

void interpreter_run_clock(struct interpreter_state *state, ir_ref at)
{
    FOR_RUNNING(state, channel) {
        for (unsigned word = 0; word < state->shader->insts[at].width; word++) {
            set_component(state, at, word, channel, (uint32_t)(state->result.steps >> 32 * word),
                          ERROR_BOUND_OPEN);
        }
    }
}

static float neighbour_bound(const struct interpreter_state *state, uint32_t channel)
{
    if (channel >= state->channels || !state->running[channel])
        return ERROR_BOUND_UNDEFINED;
    return state->uncertain[channel] ? ERROR_BOUND_UNKNOWN : ERROR_BOUND_NONE;
}

static bool is_dead_quad(const struct interpreter_state *state, uint32_t channel)
{
    uint32_t first = channel & ~3u;
    return !memchr(&state->live[first], true, MIN(4, state->channels - first));
}

void interpreter_run_derivative(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row source = state->rows[inst->src[0]];
    uint32_t step = inst->op == IR_FDDX || inst->op == IR_FDDX_FINE ? 1 : 2;
    uint32_t cleared = inst->op == IR_FDDX || inst->op == IR_FDDY ? 3 : step;
    const struct error_bound_operation sum = {IR_FADD, IR_32_BIT, state->float_modes,
                                              is_source(state) && !(inst->flags & IR_EXACT)};
    FOR_RUNNING(state, channel) {
        uint32_t near = channel & ~cleared, far = near + step;
        float absent = MAX(neighbour_bound(state, near), neighbour_bound(state, far));
        if (absent == ERROR_BOUND_UNDEFINED) {
            set_value(state, at, channel, UNDEFINED_BITS, absent);
            continue;
        }
        /* The hardware may already have stopped part of a quad in which no pixel is live. */
        state->result.met_undefined |= is_dead_quad(state, channel);
        const uint64_t terms[3] = {source.bits[far], source.bits[near] ^ IR_SIGN_BIT};
        uint64_t bits =
            ir_evaluate_sized(IR_FADD, IR_32_BIT, sum.float_modes, terms[0], terms[1], 0);
        float bound = error_bound_of_result(&sum, bits, terms,
                                            (float[3]){source.bounds[far], source.bounds[near]});
        set_value(state, at, channel, (uint32_t)bits, error_bound_merge(bound, absent));
    }
}

void interpreter_run_barycentric(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row x = state->rows[inst->src[0]], y = state->rows[inst->src[1]];
    enum ir_barycentric mode = inst->index;
    enum world_position position = WORLD_AT_PAYLOAD;
    if (inst->op != IR_BARYCENTRIC) {
        mode = inst->index ? IR_LINEAR_PIXEL : IR_PERSPECTIVE_PIXEL;
        position = inst->op == IR_BARYCENTRIC_AT_OFFSET ? WORLD_AT_OFFSET : WORLD_AT_SAMPLE;
    }
    /* The hardware takes four bits of each. */
    uint32_t bias = position == WORLD_AT_OFFSET ? 8 : 0;
    FOR_RUNNING(state, channel) {
        uint32_t pair[2];
        state->world->barycentric(state->world, channel, mode, position, (int32_t)x.bits[channel],
                                  (int32_t)y.bits[channel], pair);
        float bound = MAX(bits_bound(x, channel), bits_bound(y, channel));
        if (x.bits[channel] + bias > 15 || y.bits[channel] + bias > 15)
            bound = ERROR_BOUND_UNDEFINED;
        set_component(state, at, 0, channel, pair[0], bound);
        set_component(state, at, 1, channel, pair[1], bound);
    }
}

void interpreter_run_interpolate(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row pair = state->rows[inst->src[0]];
    uint32_t plane[3];
    state->world->plane(state->world, inst->index, false, plane);
    float bound =
        error_bound_merge(input_bound(state, 0, WORLD_NO_VERTEX, inst->index), ERROR_BOUND_FLOAT);
    FOR_RUNNING(state, channel) {
        set_value(state, at, channel,
                  ir_interpolate(plane, pair.bits[channel], pair.bits[state->channels + channel]),
                  error_bound_merge(bound, pair.bounds[channel]));
    }
}

void interpreter_run_load_input(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct world *world = state->world;
    bool has_vertex = ir_source(state->shader, inst, IR_ENTRY_VERTEX) != IR_NONE;
    struct interpreter_row vertices = source_row(state, inst, IR_ENTRY_VERTEX);
    struct interpreter_row slots = source_row(state, inst, IR_ENTRY_SLOT);
    FOR_RUNNING(state, channel) {
        uint32_t vertex = has_vertex ? vertices.bits[channel] : WORLD_NO_VERTEX;
        uint32_t location = inst->index + 4 * slots.bits[channel];
        float bound = MAX(bits_bound(vertices, channel), bits_bound(slots, channel));
        if ((has_vertex && vertex >= world->input_vertices) ||
            slots.bits[channel] >= MAX(inst->detail, 1)) {
            bound = ERROR_BOUND_UNDEFINED;
            interpreter_note_out_of_range(state, channel);
        }
        state->result.unpredictable |= bound != ERROR_BOUND_NONE;
        for (unsigned component = 0; component < inst->width; component++) {
            if (bound == ERROR_BOUND_UNDEFINED) {
                set_component(state, at, component, channel, UNDEFINED_BITS, bound);
                continue;
            }
            set_component(
                state, at, component, channel,
                world->input(world, channel, vertex, location + component),
                with_error(input_bound(state, channel, vertex, location + component), bound));
        }
    }
}

void interpreter_run_load_target(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    FOR_RUNNING(state, channel) {
        uint32_t color[4];
        state->world->load_target(state->world, channel, inst->index, color);
        for (unsigned component = 0; component < inst->width; component++)
            set_component(state, at, component, channel, color[component], ERROR_BOUND_NONE);
    }
}

static bool takes_integers(unsigned kind)
{
    return kind >= IR_FETCH && kind != IR_QUERY_LOD;
}

static float add_spreads(float a, float b)
{
    return error_bound_allows_any(a) || error_bound_allows_any(b) ? MAX(a, b) : a + b;
}

/* The sum of the radii of one channel's parameters, or an unbounded error. */
static float parameter_spread(const struct interpreter_row *rows, unsigned kind, uint32_t channel)
{
    float spread = 0;
    for (unsigned which = 0; which < IR_TEXTURE_SOURCE_COUNT; which++) {
        float bound = rows[which].bounds[channel];
        if (bound == ERROR_BOUND_NONE)
            continue;
        bound = error_bound_of_number(rows[which].bits[channel], error_bound_of_whole(bound));
        if (takes_integers(kind) || which == IR_TEXTURE_SAMPLER || which == IR_TEXTURE_OFFSETS ||
            (kind == IR_GATHER && which >= IR_TEXTURE_DDX))
            bound = bits_bound(rows[which], channel);
        if (bound > 0)
            spread = add_spreads(spread, bound);
    }
    return spread;
}

static void fill_request(struct world_sample *request, union ir_texture texture,
                         const struct interpreter_row *rows, uint32_t channel)
{
    for (unsigned axis = 0; axis < 4; axis++)
        request->coordinates[axis] = rows[IR_TEXTURE_COORDINATE + axis].bits[channel];
    request->lod = rows[IR_TEXTURE_LOD].bits[channel];
    request->min_lod = rows[IR_TEXTURE_MIN_LOD].bits[channel];
    request->reference = rows[IR_TEXTURE_REFERENCE].bits[channel];
    const int32_t offsets[3] = {texture.offset_u, texture.offset_v, texture.offset_r};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t across = rows[IR_TEXTURE_DDX + axis].bits[channel];
        uint32_t packed = rows[IR_TEXTURE_OFFSETS].bits[channel];
        request->offsets[axis] =
            offsets[axis] + (int32_t)ir_evaluate(IR_IBFE, packed, ir_offset_shift(axis), 4);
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
static float quad_spread(const struct interpreter_state *state, const struct interpreter_row *rows,
                         unsigned kind, uint32_t channel)
{
    float spread = 0;
    for (uint32_t neighbour = channel & ~3u; neighbour <= (channel | 3); neighbour++) {
        spread = add_spreads(spread, neighbour_bound(state, neighbour));
        if (!error_bound_allows_any(spread) && state->world->wants_gradients && neighbour % 4 != 3)
            spread = add_spreads(spread, parameter_spread(rows, kind, neighbour));
    }
    return spread;
}

void interpreter_run_texture(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    const struct interpreter_observer *observer = state->observer;
    union ir_texture texture = {.bits = inst->detail};
    struct interpreter_row rows[IR_TEXTURE_SOURCE_COUNT];
    for (unsigned which = 0; which < IR_TEXTURE_SOURCE_COUNT; which++)
        rows[which] = source_row(state, inst, which);
    struct world_sample request = {
        .kind = texture.kind,
        .compares = ir_source(state->shader, inst, IR_TEXTURE_REFERENCE) != IR_NONE,
        .gather_component = texture.gather_component};
    struct interpreter_choice choice = interpreter_choose_resource(state, inst);
    float common = choice.bound;
    request.resource = choice.descriptor;
    /* One message has one sampler, and a table holds as many as `union ir_texture` can name. */
    uint32_t sampler = 0;
    if (ir_source(state->shader, inst, IR_TEXTURE_SAMPLER)) {
        uint32_t limit =
            texture.bindless_sampler ? WORLD_MAX_ELEMENTS : UINT8_MAX + 1 - texture.sampler;
        float bound = interpreter_choose_index(state, rows[IR_TEXTURE_SAMPLER], limit, &sampler);
        common = MAX(common, bound);
    }
    if (!takes_integers(texture.kind))
        request.sampler = texture.bindless_sampler ? world_descriptor(texture.sampler, sampler)
                                                   : texture.sampler + sampler;
    bool needs_quad =
        observer && observer->strict_derivatives && world_has_implicit_level(texture.kind);
    bool gives_gradients = state->world->wants_gradients && world_has_implicit_level(texture.kind);
    FOR_RUNNING(state, channel) {
        uint32_t texel[IR_MAX_WIDTH] = {0};
        float bounds[IR_MAX_WIDTH] = {0}, spread = parameter_spread(rows, texture.kind, channel);
        spread = MAX(spread, common);
        if (!state->live[channel]) {
            spread = MAX(spread, index_bound(rows[IR_TEXTURE_RESOURCE], channel, choice.index));
            spread = MAX(spread, index_bound(rows[IR_TEXTURE_SAMPLER], channel, sampler));
        }
        if (needs_quad)
            spread = add_spreads(spread, quad_spread(state, rows, texture.kind, channel));
        fill_request(&request, texture, rows, channel);
        for (unsigned axis = 0; gives_gradients && axis < 3; axis++)
            world_set_gradients(&request, axis,
                                rows[IR_TEXTURE_COORDINATE + axis].bits + (channel & ~3u));
        if (observer)
            observer->sample(state->world, &request, spread, texel, bounds);
        else
            state->world->sample(state->world, &request, texel);
        if (inst->width > IR_RESIDENCY) {
            texel[IR_RESIDENCY] = world_is_resident(state->world, &request) ? IR_TRUE : 0;
            if (observer)
                bounds[IR_RESIDENCY] = observer->residency_bound(state->world, &request, spread);
        }
        for (unsigned component = 0; component < inst->width; component++) {
            set_component(state, at, component, channel, texel[component],
                          error_bound_allows_any(spread) ? spread : bounds[component]);
        }
    }
}
