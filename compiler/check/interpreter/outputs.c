/* The instructions that hand values on: outputs, emitted vertices and the outputs of a patch. */
#include "check/interpreter/state.h"

static uint32_t patch_vertices(const struct machine *machine)
{
    return machine->shader->program->tessellation.output_vertices;
}

static uint32_t patch_region(const struct machine *machine)
{
    return machine->shader->program->resources.count;
}

void prepare_outputs(struct machine *machine)
{
    machine->outputs = NEW_ARRAY(machine->arena, struct cell *, IR_LOCATION_COUNT);
    if (machine->shader->stage == STAGE_TESS_CONTROL) {
        machine->patch = NEW_ARRAY(machine->arena, struct cell,
                                   (size_t)(patch_vertices(machine) + 1) * IR_LOCATION_COUNT);
    }
}

static void hand_over(struct machine *machine, uint32_t channel, uint32_t vertex, uint32_t location,
                      const struct cell *cell)
{
    struct world *world = machine->world;
    if (machine->observer)
        machine->observer->output(world, channel, vertex, location, cell->bits, cell->doubt);
    else
        world->output(world, channel, vertex, location, cell->bits, cell->doubt != DOUBT_UNDEFINED);
}

void run_output(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    struct row data = machine->rows[inst->src[0]];
    struct cell **cells = &machine->outputs[inst->index];
    if (!*cells)
        *cells = NEW_ARRAY(machine->arena, struct cell, machine->channels);
    FOR_RUNNING(machine, channel)
        (*cells)[channel] = (struct cell){data.bits[channel], data.doubts[channel], true};
}

/* Hands over what the running channels have written, and forgets it. */
static void flush_outputs(struct machine *machine, const uint32_t *vertices)
{
    for (uint32_t location = 0; location < IR_LOCATION_COUNT; location++) {
        struct cell *cells = machine->outputs[location];
        if (!cells)
            continue;
        FOR_RUNNING(machine, channel) {
            if (cells[channel].written && machine->live[channel]) {
                hand_over(machine, channel, vertices ? vertices[channel] : WORLD_NO_VERTEX,
                          location, &cells[channel]);
            }
            cells[channel].written = false;
        }
    }
}

void run_emit_vertex(struct machine *machine, ir_ref at)
{
    struct row vertices = machine->rows[machine->shader->insts[at].src[0]];
    FOR_RUNNING(machine, channel)
        lose_channel(machine, channel, bits_doubt(vertices, channel));
    flush_outputs(machine, vertices.bits);
}

void run_end_vertices(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    FOR_RUNNING(machine, channel) {
        uint32_t words[IR_MAX_SOURCES] = {0};
        for (unsigned which = 0; which < inst->count; which++) {
            struct row row = source_row(machine, inst, which);
            words[which] = row.bits[channel];
            lose_channel(machine, channel, bits_doubt(row, channel));
        }
        machine->world->end_vertices(machine->world, channel, words[0],
                                     inst->count > 1 ? &words[1] : NULL);
    }
}

void spoil_patch(struct machine *machine, float doubt)
{
    machine->result.strayed = true;
    if (machine->watch)
        watch_spoil(machine->watch, patch_region(machine), doubt);
}

static void load_patch(struct machine *machine, ir_ref at, uint32_t channel, uint32_t first,
                       float address_doubt)
{
    for (unsigned component = 0; component < machine->shader->insts[at].width; component++) {
        const struct cell *cell = &machine->patch[first + component];
        float doubt = cell->doubt;
        if (machine->watch && machine->components[at] >> component & 1)
            doubt =
                watch_load(machine->watch, patch_region(machine), first + component, channel, 1);
        if (!cell->written)
            doubt = DOUBT_UNDEFINED;
        set_component(machine, at, component, channel, cell->written ? cell->bits : UNDEFINED_BITS,
                      doubt_merge(doubt, address_doubt));
    }
}

static void store_patch(struct machine *machine, const struct ir_inst *inst, uint32_t channel,
                        uint32_t first)
{
    for (unsigned component = 0; IR_ENTRY_DATA + component < inst->count; component++) {
        ir_ref value = ir_source(machine->shader, inst, IR_ENTRY_DATA + component);
        if (!value)
            continue;
        struct row data = machine->rows[value];
        struct cell *cell = &machine->patch[first + component];
        if (machine->watch) {
            watch_store(machine->watch, patch_region(machine), first + component, channel,
                        cell->bits != data.bits[channel], data.doubts[channel]);
        }
        *cell = (struct cell){data.bits[channel], data.doubts[channel], true};
    }
}

void run_patch_access(struct machine *machine, ir_ref at)
{
    const struct ir_inst *inst = &machine->shader->insts[at];
    bool has_vertex = ir_source(machine->shader, inst, IR_ENTRY_VERTEX) != IR_NONE;
    struct row vertices = source_row(machine, inst, IR_ENTRY_VERTEX);
    struct row slots = source_row(machine, inst, IR_ENTRY_SLOT);
    FOR_RUNNING(machine, channel) {
        float doubt = MAX(bits_doubt(vertices, channel), bits_doubt(slots, channel));
        uint32_t first = inst->index;
        if (vertices.bits[channel] >= MAX(patch_vertices(machine), 1) ||
            slots.bits[channel] >= MAX(inst->detail, 1)) {
            doubt = DOUBT_UNDEFINED;
            note_out_of_range(machine, channel);
        } else {
            first += 4 * slots.bits[channel];
            first += has_vertex ? (vertices.bits[channel] + 1) * IR_LOCATION_COUNT : 0;
        }
        machine->result.strayed |= doubt != DOUBT_NONE;
        if (inst->op == IR_LOAD_OUTPUT) {
            load_patch(machine, at, channel, first, doubt);
            continue;
        }
        if (doubt != DOUBT_NONE)
            spoil_patch(machine, doubt);
        if (doubt != DOUBT_UNDEFINED)
            store_patch(machine, inst, channel, first);
    }
}

static void finish_patch(struct machine *machine)
{
    for (uint32_t word = 0; word < (patch_vertices(machine) + 1) * IR_LOCATION_COUNT; word++) {
        struct cell cell = machine->patch[word];
        if (!cell.written)
            continue;
        if (machine->watch)
            cell.doubt = watch_result(machine->watch, patch_region(machine), word);
        uint32_t row = word / IR_LOCATION_COUNT;
        hand_over(machine, 0, row ? row - 1 : WORLD_NO_VERTEX, word % IR_LOCATION_COUNT, &cell);
    }
}

static bool shares_memory(const struct machine *machine)
{
    for (uint32_t at = 0; machine->watch && at < machine->watch->region_count; at++) {
        if (machine->watch->regions[at])
            return true;
    }
    return false;
}

/* An access out of range leaves open all that its invocation does, even before it: `a[i]` and
 * `a[i + 1]` may be one load. That reaches whoever can see the invocation's values. */
static void lose_out_of_range(struct machine *machine)
{
    uint32_t group = shares_memory(machine)                     ? machine->channels
                     : machine->shader->stage == STAGE_FRAGMENT ? 4
                                                                : 1;
    for (uint32_t first = 0; first < machine->channels; first += group) {
        if (!memchr(&machine->out_of_range[first], true, group))
            continue;
        for (uint32_t channel = first; channel < first + group; channel++)
            lose_channel(machine, channel, DOUBT_OPEN);
    }
}

void finish_outputs(struct machine *machine)
{
    enum stage stage = machine->shader->stage;
    if (stage == STAGE_TESS_CONTROL)
        finish_patch(machine);
    else if (stage != STAGE_GEOMETRY)
        flush_outputs(machine, NULL);
    if (machine->result.out_of_range)
        lose_out_of_range(machine);
    for (uint32_t channel = 0; channel < machine->channels; channel++) {
        if (stage == STAGE_FRAGMENT && machine->live[channel])
            machine->world->keep_pixel(machine->world, channel);
        if (machine->observer && machine->lost[channel] != DOUBT_NONE)
            machine->observer->lose(machine->world, channel,
                                    MIN(machine->lost[channel], DOUBT_OPEN));
    }
}
