/* The instructions on buffers, images and local arrays. */
#include "check/interpreter/state.h"

/* One channel's access to consecutive words. */
struct access {
    ir_ref at;
    const struct ir_inst *inst;
    uint32_t channel, resource;
    unsigned first_data; /* Among the sources. */
    float doubt;         /* Of the address. */
};

/* How many resources an index can reach, from the one that `inst` names. */
static uint32_t resources_within_reach(const struct machine *machine, const struct ir_inst *inst)
{
    const struct ir_resource *first = &machine->shader->program->resources.items[inst->index];
    return MAX(first->array_length, 1) - first->element;
}

float choose_index(struct machine *machine, struct row indices, uint32_t limit, uint32_t *index)
{
    bool any_live = false, chosen = false;
    FOR_RUNNING(machine, channel)
        any_live |= machine->live[channel];
    float doubt = DOUBT_NONE;
    *index = 0;
    FOR_RUNNING(machine, channel) {
        if (any_live && !may_be_live(machine, channel))
            continue;
        doubt = MAX(doubt, bits_doubt(indices, channel));
        if (indices.bits[channel] >= limit || (chosen && indices.bits[channel] != *index))
            doubt = DOUBT_UNDEFINED;
        *index = indices.bits[channel];
        chosen = true;
    }
    machine->result.strayed |= doubt != DOUBT_NONE;
    if (doubt == DOUBT_UNDEFINED)
        *index = 0;
    return doubt;
}

float choose_resource(struct machine *machine, const struct ir_inst *inst, unsigned which,
                      uint32_t *resource)
{
    *resource = inst->index;
    if (!ir_source(machine->shader, inst, which))
        return DOUBT_NONE;
    uint32_t index;
    float doubt = choose_index(machine, source_row(machine, inst, which),
                               resources_within_reach(machine, inst), &index);
    *resource += index;
    return doubt;
}

void spoil_resource(struct machine *machine, const struct ir_inst *inst, float doubt)
{
    machine->result.strayed = true;
    if (!machine->watch)
        return;
    bool image = inst->op == IR_STORE_IMAGE || inst->op == IR_IMAGE_ATOMIC;
    bool indexed = ir_source(machine->shader, inst, image ? IR_IMAGE_RESOURCE : IR_MEMORY_RESOURCE);
    /* An index that is out of range reaches the other surfaces of the binding table. */
    uint32_t end = indexed ? machine->shader->program->resources.count : inst->index + 1;
    for (uint32_t resource = indexed ? 0 : inst->index; resource < end; resource++)
        watch_spoil(machine->watch, resource, doubt);
}

static void load_word(struct machine *machine, const struct access *access, unsigned component,
                      uint32_t word, uint32_t bits)
{
    float doubt = access->doubt;
    /* A word that only fills a gap in a merged load cannot race. */
    if (machine->watch && doubt == DOUBT_NONE && machine->components[access->at] >> component & 1) {
        doubt = watch_load(machine->watch, access->resource, word, access->channel,
                           machine->live[access->channel]);
    }
    set_component(machine, access->at, component, access->channel, bits, doubt);
}

static void store_word(struct machine *machine, const struct access *access, unsigned component,
                       uint32_t word, uint32_t *bits)
{
    struct row data = source_row(machine, access->inst, access->first_data + component);
    if (machine->watch) {
        watch_store(machine->watch, access->resource, word, access->channel,
                    *bits != data.bits[access->channel], data.doubts[access->channel]);
    }
    *bits = data.bits[access->channel];
    machine->result.met_undefined |= data.doubts[access->channel] == DOUBT_UNDEFINED;
}

static void update_word(struct machine *machine, const struct access *access, uint32_t word,
                        uint32_t *bits)
{
    uint32_t channel = access->channel;
    struct row first = source_row(machine, access->inst, access->first_data);
    struct row second = source_row(machine, access->inst, access->first_data + 1);
    float doubt = access->doubt;
    if (machine->watch) {
        doubt = doubt_merge(
            doubt,
            watch_atomic(machine->watch, access->resource, word, channel, access->inst->detail,
                         *bits, MAX(bits_doubt(first, channel), bits_doubt(second, channel))));
    }
    machine->result.met_undefined |=
        MAX(first.doubts[channel], second.doubts[channel]) == DOUBT_UNDEFINED;
    if (access->inst->width)
        set_value(machine, access->at, channel, *bits, doubt);
    *bits =
        ir_evaluate_atomic(access->inst->detail, *bits, first.bits[channel], second.bits[channel]);
}

static void set_all(struct machine *machine, const struct access *access, uint32_t bits,
                    float doubt)
{
    for (unsigned component = 0; component < access->inst->width; component++)
        set_component(machine, access->at, component, access->channel, bits, doubt);
}

/* Whether the access takes place. Notes a write whose address, or whose pixel, is in doubt. */
static bool begin_access(struct machine *machine, const struct access *access)
{
    uint32_t channel = access->channel;
    machine->result.volatile_accesses +=
        access->inst->flags & IR_VOLATILE && machine->live[channel];
    if (!ir_op_is(access->inst->op, IR_EFFECT))
        return true;
    enum ir_resource_kind kind = machine->shader->program->resources.items[access->resource].kind;
    machine->has_written[channel] |= machine->live[channel] && kind != IR_RESOURCE_SHARED;
    float doubt = MAX(machine->lost[channel], machine->live[channel] ? access->doubt : DOUBT_NONE);
    if (doubt != DOUBT_NONE)
        spoil_resource(machine, access->inst, doubt);
    if (!machine->live[channel])
        set_all(machine, access, UNDEFINED_BITS, DOUBT_UNDEFINED);
    return machine->live[channel];
}

static void access_buffer(struct machine *machine, const struct access *access, uint32_t offset)
{
    const struct ir_inst *inst = access->inst;
    const struct world_buffer *buffer = &machine->world->buffers[access->resource];
    uint32_t first = offset / 4, words = buffer->size / 4;
    uint32_t room = first < words ? words - first : 0;
    uint32_t needed = inst->op == IR_STORE_MEMORY ? inst->count - access->first_data
                      : inst->op == IR_ATOMIC     ? 1
                                                  : inst->width;
    if (needed > room)
        note_out_of_range(machine, access->channel);
    if (inst->op == IR_STORE_MEMORY) {
        for (unsigned at = 0; at < room && access->first_data + at < inst->count; at++) {
            if (ir_source(machine->shader, inst, access->first_data + at))
                store_word(machine, access, at, first + at, &buffer->words[first + at]);
        }
        return;
    }
    /* Past the end, pushed uniforms give anything, and a load may give what a store lost. */
    float beyond = machine->observer && machine->observer->inexact ? DOUBT_OPEN : DOUBT_NONE;
    set_all(machine, access, 0,
            inst->op == IR_LOAD_UBO ? DOUBT_UNDEFINED : MAX(beyond, access->doubt));
    if (inst->op == IR_ATOMIC) {
        if (room)
            update_word(machine, access, first, &buffer->words[first]);
        return;
    }
    for (unsigned at = 0; at < room && at < inst->width; at++)
        load_word(machine, access, at, first + at, buffer->words[first + at]);
}

void run_buffer_access(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct access access = {.at = at, .inst = inst, .first_data = IR_MEMORY_DATA};
    float common = choose_resource(machine, inst, IR_MEMORY_RESOURCE, &access.resource);
    struct row offsets = source_row(machine, inst, IR_MEMORY_OFFSET);
    struct row indices = source_row(machine, inst, IR_MEMORY_RESOURCE);
    FOR_RUNNING(machine, channel) {
        uint32_t offset = offsets.bits[channel];
        access.channel = channel;
        float chosen = MAX(common, index_doubt(indices, channel, access.resource - inst->index));
        access.doubt = MAX(chosen, bits_doubt(offsets, channel));
        /* Merging neighbours is right only if their addresses do not wrap around. */
        if (offset % 4 || offset > UINT32_MAX - 16)
            access.doubt = DOUBT_UNDEFINED;
        machine->result.strayed |= access.doubt != DOUBT_NONE && may_be_live(machine, channel);
        if (inst->op == IR_BUFFER_SIZE)
            set_all(machine, &access, machine->world->buffers[access.resource].size, chosen);
        else if (begin_access(machine, &access))
            access_buffer(machine, &access, offset);
    }
}

static void access_image(struct machine *machine, const struct access *access, const uint32_t at[3])
{
    struct world *world = machine->world;
    const struct ir_inst *inst = access->inst;
    uint32_t texel[4] = {0}, word = 0;
    if (machine->observer)
        word = machine->observer->texel_word(world, access->resource, at);
    if (inst->op != IR_STORE_IMAGE || machine->watch)
        world->load_image(world, access->resource, at, texel);
    if (inst->op == IR_LOAD_IMAGE) {
        for (unsigned component = 0; component < inst->width; component++)
            load_word(machine, access, component, word + component, texel[component]);
        return;
    }
    if (inst->op == IR_IMAGE_ATOMIC)
        update_word(machine, access, word, &texel[0]);
    for (unsigned component = 0; inst->op == IR_STORE_IMAGE && component < 4; component++) {
        store_word(machine, access, component, word + component, &texel[component]);
        if (machine->watch && !ir_source(machine->shader, inst, IR_IMAGE_DATA + component)) {
            watch_store(machine->watch, access->resource, word + component, access->channel, false,
                        DOUBT_UNDEFINED);
        }
    }
    world->store_image(world, access->resource, at, texel);
}

void run_image_access(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct access access = {.at = at, .inst = inst, .first_data = IR_IMAGE_DATA};
    float common = choose_resource(machine, inst, IR_IMAGE_RESOURCE, &access.resource);
    struct row indices = source_row(machine, inst, IR_IMAGE_RESOURCE);
    FOR_RUNNING(machine, channel) {
        uint32_t coordinates[3];
        access.channel = channel;
        access.doubt = MAX(common, index_doubt(indices, channel, access.resource - inst->index));
        for (unsigned axis = 0; axis < 3; axis++) {
            struct row row = source_row(machine, inst, IR_IMAGE_COORDINATE + axis);
            coordinates[axis] = row.bits[channel];
            access.doubt = MAX(access.doubt, bits_doubt(row, channel));
        }
        machine->result.strayed |= access.doubt != DOUBT_NONE && may_be_live(machine, channel);
        if (begin_access(machine, &access))
            access_image(machine, &access, coordinates);
    }
}

static uint32_t member_length(const struct machine *machine, const struct ir_inst *inst)
{
    return machine->shader->variables.items[inst->index].lengths[inst->detail];
}

static struct cell *member_cells(struct machine *machine, const struct ir_inst *inst)
{
    struct cell ***members = &machine->variables[inst->index];
    if (!*members) {
        *members = NEW_ARRAY(machine->arena, struct cell *,
                             machine->shader->variables.items[inst->index].member_count);
    }
    struct cell **cells = &(*members)[inst->detail];
    if (!*cells) {
        *cells = NEW_ARRAY(machine->arena, struct cell,
                           (size_t)member_length(machine, inst) * machine->channels);
    }
    return *cells;
}

void spoil_variable(struct machine *machine, const struct ir_inst *inst, uint32_t channel,
                    float doubt)
{
    struct cell *cells = member_cells(machine, inst);
    uint32_t first = 0, end = member_length(machine, inst);
    if (ir_is_const(machine->shader, inst->src[0])) {
        first = machine->shader->insts[inst->src[0]].index;
        end = first < end ? first + 1 : 0;
    }
    for (size_t element = first; element < end; element++)
        cells[element * machine->channels + channel].doubt = doubt;
}

void run_variable_access(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct row elements = machine->rows[inst->src[0]], data = machine->rows[inst->src[1]];
    struct cell *cells = member_cells(machine, inst);
    uint32_t length = member_length(machine, inst);
    FOR_RUNNING(machine, channel) {
        size_t element = MIN(elements.bits[channel], length - 1);
        struct cell *cell = &cells[element * machine->channels + channel];
        float doubt = bits_doubt(elements, channel);
        machine->result.strayed |= doubt != DOUBT_NONE;
        if (elements.bits[channel] >= length)
            note_out_of_range(machine, channel);
        if (inst->op == IR_STORE_VARIABLE) {
            if (elements.bits[channel] < length)
                *cell = (struct cell){data.bits[channel], data.doubts[channel], true};
            if (doubt != DOUBT_NONE)
                spoil_variable(machine, inst, channel, doubt);
        } else if (cell->written) {
            set_value(machine, at, channel, cell->bits, doubt_merge(doubt, cell->doubt));
        } else {
            set_value(machine, at, channel, UNDEFINED_BITS, DOUBT_UNDEFINED);
        }
    }
}

void run_barrier(struct machine *machine)
{
    machine->result.broke_barrier |= memchr(machine->running, 0, machine->channels) != NULL;
    if (machine->watch)
        machine->watch->epoch++;
}

void run_memory_barrier(struct machine *machine)
{
    FOR_RUNNING(machine, channel) {
        machine->result.fences += machine->has_written[channel];
        machine->has_written[channel] = false;
    }
}
