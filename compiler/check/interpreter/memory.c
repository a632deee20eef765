/* The instructions on buffers, images and local arrays. */
#include "check/interpreter/state.h"

/* One channel's access to consecutive words. */
struct access {
    ir_ref at;
    const struct ir_inst *inst;
    uint32_t channel, resource;
    unsigned first_data; /* Among the sources. */
    float bound;         /* Of the address. */
};

/* How many resources an index can reach, from the one that `inst` names. */
static uint32_t resources_within_reach(const struct interpreter_state *state,
                                       const struct ir_inst *inst)
{
    const struct ir_resource *first = &state->shader->program->resources.items[inst->index];
    return MAX(first->array_length, 1) - first->element;
}

float interpreter_choose_index(struct interpreter_state *state, struct interpreter_row indices,
                               uint32_t limit, uint32_t *index)
{
    bool any_live = false, chosen = false;
    FOR_RUNNING(state, channel)
        any_live |= state->live[channel];
    float bound = ERROR_BOUND_NONE;
    *index = 0;
    FOR_RUNNING(state, channel) {
        if (any_live && !may_be_live(state, channel))
            continue;
        bound = MAX(bound, bits_bound(indices, channel));
        if (indices.bits[channel] >= limit || (chosen && indices.bits[channel] != *index))
            bound = ERROR_BOUND_UNDEFINED;
        *index = indices.bits[channel];
        chosen = true;
    }
    state->result.unpredictable |= bound != ERROR_BOUND_NONE;
    if (bound == ERROR_BOUND_UNDEFINED)
        *index = 0;
    return bound;
}

float interpreter_choose_resource(struct interpreter_state *state, const struct ir_inst *inst,
                                  unsigned which, uint32_t *resource)
{
    *resource = inst->index;
    if (!ir_source(state->shader, inst, which))
        return ERROR_BOUND_NONE;
    uint32_t index;
    float bound = interpreter_choose_index(state, source_row(state, inst, which),
                                           resources_within_reach(state, inst), &index);
    *resource += index;
    return bound;
}

void interpreter_clobber_resource(struct interpreter_state *state, const struct ir_inst *inst,
                                  float bound)
{
    state->result.unpredictable = true;
    if (!state->shadow)
        return;
    bool image = inst->op == IR_STORE_IMAGE || inst->op == IR_IMAGE_ATOMIC;
    bool indexed = ir_source(state->shader, inst, image ? IR_IMAGE_RESOURCE : IR_MEMORY_RESOURCE);
    /* An index that is out of range reaches the other surfaces of the binding table. */
    uint32_t end = indexed ? state->shader->program->resources.count : inst->index + 1;
    for (uint32_t resource = indexed ? 0 : inst->index; resource < end; resource++)
        interpreter_shadow_clobber(state->shadow, resource, bound);
}

static void load_word(struct interpreter_state *state, const struct access *access,
                      unsigned component, uint32_t word, uint32_t bits)
{
    float bound = access->bound;
    /* A word that only fills a gap in a merged load cannot race. */
    if (state->shadow && bound == ERROR_BOUND_NONE &&
        state->components[access->at] >> component & 1) {
        bound = interpreter_shadow_load(state->shadow, access->resource, word, access->channel,
                                        state->live[access->channel]);
    }
    set_component(state, access->at, component, access->channel, bits, bound);
}

static void store_word(struct interpreter_state *state, const struct access *access,
                       unsigned component, uint32_t word, uint32_t *bits)
{
    struct interpreter_row data = source_row(state, access->inst, access->first_data + component);
    if (state->shadow) {
        interpreter_shadow_store(state->shadow, access->resource, word, access->channel,
                                 *bits != data.bits[access->channel], data.bounds[access->channel]);
    }
    *bits = data.bits[access->channel];
    state->result.met_undefined |= data.bounds[access->channel] == ERROR_BOUND_UNDEFINED;
}

static void update_word(struct interpreter_state *state, const struct access *access, uint32_t word,
                        uint32_t *bits)
{
    uint32_t channel = access->channel;
    struct interpreter_row first = source_row(state, access->inst, access->first_data);
    struct interpreter_row second = source_row(state, access->inst, access->first_data + 1);
    float bound = access->bound;
    if (state->shadow) {
        bound = error_bound_merge(
            bound, interpreter_shadow_atomic(
                       state->shadow, access->resource, word, channel, access->inst->detail, *bits,
                       MAX(bits_bound(first, channel), bits_bound(second, channel))));
    }
    state->result.met_undefined |=
        MAX(first.bounds[channel], second.bounds[channel]) == ERROR_BOUND_UNDEFINED;
    if (access->inst->width)
        set_value(state, access->at, channel, *bits, bound);
    *bits = ir_evaluate_atomic(access->inst->detail, IR_32_BIT, *bits, first.bits[channel],
                               second.bits[channel]);
}

static void set_all(struct interpreter_state *state, const struct access *access, uint32_t bits,
                    float bound)
{
    for (unsigned component = 0; component < access->inst->width; component++)
        set_component(state, access->at, component, access->channel, bits, bound);
}

/* Whether the access takes place. Notes a write whose address, or whose pixel, is uncertain. */
static bool begin_access(struct interpreter_state *state, const struct access *access)
{
    uint32_t channel = access->channel;
    state->result.volatile_accesses += access->inst->flags & IR_VOLATILE && state->live[channel];
    if (!ir_op_is(access->inst->op, IR_EFFECT))
        return true;
    enum ir_resource_kind kind = state->shader->program->resources.items[access->resource].kind;
    state->has_written[channel] |= state->live[channel] && kind != IR_RESOURCE_SHARED;
    float bound =
        MAX(state->taint[channel], state->live[channel] ? access->bound : ERROR_BOUND_NONE);
    if (bound != ERROR_BOUND_NONE)
        interpreter_clobber_resource(state, access->inst, bound);
    if (!state->live[channel])
        set_all(state, access, UNDEFINED_BITS, ERROR_BOUND_UNDEFINED);
    return state->live[channel];
}

static void access_buffer(struct interpreter_state *state, const struct access *access,
                          uint32_t offset)
{
    const struct ir_inst *inst = access->inst;
    const struct world_buffer *buffer = &state->world->buffers[access->resource];
    uint32_t first = offset / 4, words = buffer->size / 4;
    uint32_t room = first < words ? words - first : 0;
    uint32_t needed = inst->op == IR_STORE_MEMORY ? inst->count - access->first_data
                      : inst->op == IR_ATOMIC     ? 1
                                                  : inst->width;
    if (needed > room)
        interpreter_note_out_of_range(state, access->channel);
    if (inst->op == IR_STORE_MEMORY) {
        for (unsigned at = 0; at < room && access->first_data + at < inst->count; at++) {
            if (ir_source(state->shader, inst, access->first_data + at))
                store_word(state, access, at, first + at, &buffer->words[first + at]);
        }
        return;
    }
    /* Past the end, pushed uniforms give anything, and a load may give what a store lost. */
    float beyond =
        state->observer && state->observer->inexact ? ERROR_BOUND_OPEN : ERROR_BOUND_NONE;
    set_all(state, access, 0,
            inst->op == IR_LOAD_UBO ? ERROR_BOUND_UNDEFINED : MAX(beyond, access->bound));
    if (inst->op == IR_ATOMIC) {
        if (room)
            update_word(state, access, first, &buffer->words[first]);
        return;
    }
    for (unsigned at = 0; at < room && at < inst->width; at++)
        load_word(state, access, at, first + at, buffer->words[first + at]);
}

void interpreter_run_buffer_access(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct access access = {.at = at, .inst = inst, .first_data = IR_MEMORY_DATA};
    float common = interpreter_choose_resource(state, inst, IR_MEMORY_RESOURCE, &access.resource);
    struct interpreter_row offsets = source_row(state, inst, IR_MEMORY_OFFSET);
    struct interpreter_row indices = source_row(state, inst, IR_MEMORY_RESOURCE);
    FOR_RUNNING(state, channel) {
        uint32_t offset = offsets.bits[channel];
        access.channel = channel;
        float chosen = MAX(common, index_bound(indices, channel, access.resource - inst->index));
        access.bound = MAX(chosen, bits_bound(offsets, channel));
        /* Merging neighbours is right only if their addresses do not wrap around. */
        if (offset % 4 || offset > UINT32_MAX - 16)
            access.bound = ERROR_BOUND_UNDEFINED;
        state->result.unpredictable |=
            access.bound != ERROR_BOUND_NONE && may_be_live(state, channel);
        if (inst->op == IR_BUFFER_SIZE)
            set_all(state, &access, state->world->buffers[access.resource].size, chosen);
        else if (begin_access(state, &access))
            access_buffer(state, &access, offset);
    }
}

static void access_image(struct interpreter_state *state, const struct access *access,
                         const uint32_t at[3])
{
    struct world *world = state->world;
    const struct ir_inst *inst = access->inst;
    uint32_t texel[4] = {0}, word = 0;
    if (state->observer)
        word = state->observer->texel_word(world, access->resource, at);
    if (inst->op != IR_STORE_IMAGE || state->shadow)
        world->load_image(world, access->resource, at, texel);
    if (inst->op == IR_LOAD_IMAGE) {
        for (unsigned component = 0; component < inst->width; component++)
            load_word(state, access, component, word + component, texel[component]);
        return;
    }
    if (inst->op == IR_IMAGE_ATOMIC)
        update_word(state, access, word, &texel[0]);
    for (unsigned component = 0; inst->op == IR_STORE_IMAGE && component < 4; component++) {
        store_word(state, access, component, word + component, &texel[component]);
        if (state->shadow && !ir_source(state->shader, inst, IR_IMAGE_DATA + component)) {
            interpreter_shadow_store(state->shadow, access->resource, word + component,
                                     access->channel, false, ERROR_BOUND_UNDEFINED);
        }
    }
    world->store_image(world, access->resource, at, texel);
}

void interpreter_run_image_access(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct access access = {.at = at, .inst = inst, .first_data = IR_IMAGE_DATA};
    float common = interpreter_choose_resource(state, inst, IR_IMAGE_RESOURCE, &access.resource);
    struct interpreter_row indices = source_row(state, inst, IR_IMAGE_RESOURCE);
    FOR_RUNNING(state, channel) {
        uint32_t coordinates[3];
        access.channel = channel;
        access.bound = MAX(common, index_bound(indices, channel, access.resource - inst->index));
        for (unsigned axis = 0; axis < 3; axis++) {
            struct interpreter_row row = source_row(state, inst, IR_IMAGE_COORDINATE + axis);
            coordinates[axis] = row.bits[channel];
            access.bound = MAX(access.bound, bits_bound(row, channel));
        }
        state->result.unpredictable |=
            access.bound != ERROR_BOUND_NONE && may_be_live(state, channel);
        if (begin_access(state, &access))
            access_image(state, &access, coordinates);
    }
}

static uint32_t member_length(const struct interpreter_state *state, const struct ir_inst *inst)
{
    return state->shader->variables.items[inst->index].lengths[inst->detail];
}

static struct interpreter_cell *member_cells(struct interpreter_state *state,
                                             const struct ir_inst *inst)
{
    struct interpreter_cell ***members = &state->variables[inst->index];
    if (!*members) {
        *members = NEW_ARRAY(state->arena, struct interpreter_cell *,
                             state->shader->variables.items[inst->index].member_count);
    }
    struct interpreter_cell **cells = &(*members)[inst->detail];
    if (!*cells) {
        *cells = NEW_ARRAY(state->arena, struct interpreter_cell,
                           (size_t)member_length(state, inst) * state->channels);
    }
    return *cells;
}

void interpreter_clobber_variable(struct interpreter_state *state, const struct ir_inst *inst,
                                  uint32_t channel, float bound)
{
    struct interpreter_cell *cells = member_cells(state, inst);
    uint32_t first = 0, end = member_length(state, inst);
    if (ir_is_const(state->shader, inst->src[0])) {
        first = state->shader->insts[inst->src[0]].index;
        end = first < end ? first + 1 : 0;
    }
    for (size_t element = first; element < end; element++)
        cells[element * state->channels + channel].bound = bound;
}

void interpreter_run_variable_access(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row elements = state->rows[inst->src[0]], data = state->rows[inst->src[1]];
    struct interpreter_cell *cells = member_cells(state, inst);
    uint32_t length = member_length(state, inst);
    FOR_RUNNING(state, channel) {
        size_t element = MIN(elements.bits[channel], length - 1);
        struct interpreter_cell *cell = &cells[element * state->channels + channel];
        float bound = bits_bound(elements, channel);
        state->result.unpredictable |= bound != ERROR_BOUND_NONE;
        if (elements.bits[channel] >= length)
            interpreter_note_out_of_range(state, channel);
        if (inst->op == IR_STORE_VARIABLE) {
            if (elements.bits[channel] < length)
                *cell = (struct interpreter_cell){data.bits[channel], data.bounds[channel], true};
            if (bound != ERROR_BOUND_NONE)
                interpreter_clobber_variable(state, inst, channel, bound);
        } else if (cell->written) {
            set_value(state, at, channel, cell->bits, error_bound_merge(bound, cell->bound));
        } else {
            set_value(state, at, channel, UNDEFINED_BITS, ERROR_BOUND_UNDEFINED);
        }
    }
}

void interpreter_run_barrier(struct interpreter_state *state)
{
    state->result.broke_barrier |= memchr(state->running, 0, state->channels) != NULL;
    if (state->shadow)
        state->shadow->epoch++;
}

void interpreter_run_memory_barrier(struct interpreter_state *state)
{
    FOR_RUNNING(state, channel) {
        state->result.fences += state->has_written[channel];
        state->has_written[channel] = false;
    }
}
