/* The instructions that hand values on: outputs, emitted vertices and the outputs of a patch. */
#include "check/interpreter/state.h"

static uint32_t patch_vertices(const struct interpreter_state *state)
{
    return state->shader->program->tessellation.output_vertices;
}

static uint32_t patch_region(const struct interpreter_state *state)
{
    return state->shader->program->resources.count;
}

void interpreter_prepare_outputs(struct interpreter_state *state)
{
    state->outputs = NEW_ARRAY(state->arena, struct interpreter_cell *, IR_LOCATION_COUNT);
    if (state->shader->stage == STAGE_TESS_CONTROL) {
        state->patch = NEW_ARRAY(state->arena, struct interpreter_cell,
                                 (size_t)(patch_vertices(state) + 1) * IR_LOCATION_COUNT);
    }
}

static void hand_over(struct interpreter_state *state, uint32_t channel, uint32_t vertex,
                      uint32_t location, const struct interpreter_cell *cell)
{
    struct world *world = state->world;
    if (state->observer)
        state->observer->output(world, channel, vertex, location, cell->bits, cell->bound);
    else
        world->output(world, channel, vertex, location, cell->bits,
                      cell->bound != ERROR_BOUND_UNDEFINED);
}

void interpreter_run_output(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row data = state->rows[inst->src[0]];
    struct interpreter_cell **cells = &state->outputs[inst->index];
    if (!*cells)
        *cells = NEW_ARRAY(state->arena, struct interpreter_cell, state->channels);
    FOR_RUNNING(state, channel)
        (*cells)[channel] =
            (struct interpreter_cell){data.bits[channel], data.bounds[channel], true};
}

/* Hands over what the running channels have written, and forgets it. */
static void flush_outputs(struct interpreter_state *state, const uint32_t *vertices)
{
    for (uint32_t location = 0; location < IR_LOCATION_COUNT; location++) {
        struct interpreter_cell *cells = state->outputs[location];
        if (!cells)
            continue;
        FOR_RUNNING(state, channel) {
            if (cells[channel].written && state->live[channel]) {
                hand_over(state, channel, vertices ? vertices[channel] : WORLD_NO_VERTEX, location,
                          &cells[channel]);
            }
            cells[channel].written = false;
        }
    }
}

void interpreter_run_emit_vertex(struct interpreter_state *state, ir_ref at)
{
    struct interpreter_row vertices = state->rows[state->shader->insts[at].src[0]];
    FOR_RUNNING(state, channel)
        taint_channel(state, channel, bits_bound(vertices, channel));
    flush_outputs(state, vertices.bits);
}

void interpreter_run_end_vertices(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    FOR_RUNNING(state, channel) {
        uint32_t words[IR_MAX_SOURCES] = {0};
        for (unsigned which = 0; which < inst->count; which++) {
            struct interpreter_row row = source_row(state, inst, which);
            words[which] = row.bits[channel];
            taint_channel(state, channel, bits_bound(row, channel));
        }
        state->world->end_vertices(state->world, channel, words[0],
                                   inst->count > 1 ? &words[1] : NULL);
    }
}

void interpreter_clobber_patch(struct interpreter_state *state, float bound)
{
    state->result.unpredictable = true;
    if (state->shadow)
        interpreter_shadow_clobber(state->shadow, patch_region(state), bound);
}

static struct interpreter_shadow_access patch_access(const struct interpreter_state *state,
                                                     uint32_t channel, uint32_t word)
{
    return (struct interpreter_shadow_access){patch_region(state),     word, channel, WHOLE_WORD,
                                              state->patch[word].bits, 0};
}

static void load_patch(struct interpreter_state *state, ir_ref at, uint32_t channel, uint32_t first,
                       float address_bound)
{
    for (unsigned component = 0; component < state->shader->insts[at].width; component++) {
        const struct interpreter_cell *cell = &state->patch[first + component];
        float bound = cell->bound;
        if (state->shadow && state->used_bytes[at] >> 4 * component & 15) {
            struct interpreter_shadow_access access =
                patch_access(state, channel, first + component);
            bound = interpreter_shadow_load(state->shadow, &access, true);
        }
        if (!cell->written)
            bound = ERROR_BOUND_UNDEFINED;
        set_component(state, at, component, channel, cell->written ? cell->bits : UNDEFINED_BITS,
                      with_error(bound, address_bound));
    }
}

static void store_patch(struct interpreter_state *state, const struct ir_inst *inst,
                        uint32_t channel, uint32_t first)
{
    for (unsigned component = 0; IR_ENTRY_DATA + component < inst->count; component++) {
        ir_ref value = ir_source(state->shader, inst, IR_ENTRY_DATA + component);
        if (!value)
            continue;
        struct interpreter_row data = state->rows[value];
        struct interpreter_cell *cell = &state->patch[first + component];
        if (state->shadow) {
            struct interpreter_shadow_access access =
                patch_access(state, channel, first + component);
            interpreter_shadow_store(
                state->shadow, &access,
                (struct bounded_word){data.bits[channel], data.bounds[channel]});
        }
        *cell = (struct interpreter_cell){data.bits[channel], data.bounds[channel], true};
    }
}

void interpreter_run_patch_access(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    bool has_vertex = ir_source(state->shader, inst, IR_ENTRY_VERTEX) != IR_NONE;
    struct interpreter_row vertices = source_row(state, inst, IR_ENTRY_VERTEX);
    struct interpreter_row slots = source_row(state, inst, IR_ENTRY_SLOT);
    FOR_RUNNING(state, channel) {
        float bound = MAX(bits_bound(vertices, channel), bits_bound(slots, channel));
        uint32_t first = inst->index;
        if (vertices.bits[channel] >= MAX(patch_vertices(state), 1) ||
            slots.bits[channel] >= MAX(inst->detail, 1)) {
            bound = ERROR_BOUND_UNDEFINED;
            interpreter_note_out_of_range(state, channel);
        } else {
            first += 4 * slots.bits[channel];
            first += has_vertex ? (vertices.bits[channel] + 1) * IR_LOCATION_COUNT : 0;
        }
        state->result.unpredictable |= bound != ERROR_BOUND_NONE;
        if (inst->op == IR_LOAD_OUTPUT) {
            load_patch(state, at, channel, first, bound);
            continue;
        }
        if (bound != ERROR_BOUND_NONE)
            interpreter_clobber_patch(state, bound);
        if (bound != ERROR_BOUND_UNDEFINED)
            store_patch(state, inst, channel, first);
    }
}

static void finish_patch(struct interpreter_state *state)
{
    for (uint32_t word = 0; word < (patch_vertices(state) + 1) * IR_LOCATION_COUNT; word++) {
        struct interpreter_cell cell = state->patch[word];
        if (!cell.written)
            continue;
        if (state->shadow)
            cell.bound = interpreter_shadow_bound(state->shadow, patch_region(state), word);
        uint32_t row = word / IR_LOCATION_COUNT;
        hand_over(state, 0, row ? row - 1 : WORLD_NO_VERTEX, word % IR_LOCATION_COUNT, &cell);
    }
}

bool interpreter_has_shadowed_memory(const struct interpreter_state *state)
{
    for (uint32_t at = 0; state->shadow && at < state->shadow->region_count; at++) {
        if (state->shadow->regions[at])
            return true;
    }
    return false;
}

/* An access out of range leaves open all that its invocation does, even before it: `a[i]` and
 * `a[i + 1]` may be one load. That reaches whoever can see the invocation's values. */
static void taint_out_of_range(struct interpreter_state *state)
{
    uint32_t group = interpreter_has_shadowed_memory(state) || state->has_subgroups
                         ? state->channels
                     : state->shader->stage == STAGE_FRAGMENT ? 4
                                                              : 1;
    for (uint32_t first = 0; first < state->channels; first += group) {
        if (!memchr(&state->out_of_range[first], true, group))
            continue;
        for (uint32_t channel = first; channel < first + group; channel++)
            taint_channel(state, channel, ERROR_BOUND_OPEN);
    }
}

void interpreter_finish_outputs(struct interpreter_state *state)
{
    enum stage stage = state->shader->stage;
    if (stage == STAGE_TESS_CONTROL)
        finish_patch(state);
    else if (stage != STAGE_GEOMETRY)
        flush_outputs(state, NULL);
    if (state->result.out_of_range)
        taint_out_of_range(state);
    for (uint32_t channel = 0; channel < state->channels; channel++) {
        if (stage == STAGE_FRAGMENT && state->live[channel])
            state->world->keep_pixel(state->world, channel);
        if (state->observer && state->taint[channel] != ERROR_BOUND_NONE)
            state->observer->taint(state->world, channel,
                                   MIN(state->taint[channel], ERROR_BOUND_OPEN));
    }
}
