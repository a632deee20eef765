/* When each value needs its registers, and how many are in use at each moment. */
#include "intel/mir/liveness.h"

/* However small `--option registers` is, the largest message and its response must fit. */
enum { ROOM_BESIDE_PAYLOAD = 24 };

bool mir_crosses_channels(const struct gen_inst *inst, const struct mir_value *source)
{
    const struct gen_operand *from = &inst->src[0];
    return inst->op == GEN_MOV && !inst->align16 &&
           (from->indirect || from->vertical != from->width * from->horizontal ||
            from->horizontal * gen_type_size(from->type) != mir_channel_bytes(source));
}

/* Whether a source must stay live until its reader has finished writing.
 * An instruction with an operand of two registers runs as two halves, so what the first writes must
 * not be a source of the second. Vectors are aligned, and overlap either exactly or not at all. */
static bool is_early_clobbered(const struct mir_shader *machine, const struct mir_inst *inst,
                               mir_ref use)
{
    const struct mir_value *dst = &machine->values.items[inst->dst];
    const struct mir_value *source = &machine->values.items[use];
    if (dst->size < 2)
        return source->size > 1 && (dst->narrow || source->wide);
    return !dst->per_channel || !source->per_channel || source->size != dst->size ||
           source->wide != dst->wide || mir_in_thread_payload(machine, use) ||
           mir_crosses_channels(&inst->native, source);
}

/* A part of a response that is never read stays live until another part is first read. Up to then
 * the message may be in flight, and a value that took over its register would have to wait. */
static void extend_unread_parts(struct mir_span parts, struct mir_lifetime *lifetimes)
{
    uint32_t first_read = UINT32_MAX;
    MIR_EACH_VALUE(part, parts)
        first_read =
            lifetimes[*part].end ? MIN(first_read, lifetimes[*part].start + 1) : first_read;
    MIR_EACH_VALUE(part, parts) {
        if (!lifetimes[*part].end && first_read != UINT32_MAX)
            lifetimes[*part].end = first_read;
    }
}

static void note_references(const struct mir_shader *machine, struct mir_lifetime *lifetimes,
                            const struct mir_inst *inst, uint32_t at)
{
    if (inst->def_count > 1 && inst->dst && !machine->spills)
        extend_unread_parts(mir_defs(machine, inst), lifetimes);
    MIR_EACH_VALUE(def, mir_defs(machine, inst))
        lifetimes[*def] = (struct mir_lifetime){at, MAX(lifetimes[*def].end, at + 1)};
    bool computes = !gen_is_send(&inst->native);
    /* A value that nothing defines still takes room in its payload, for one row. */
    MIR_EACH_VALUE(use, mir_uses(machine, inst)) {
        struct mir_lifetime *lifetime = &lifetimes[*use];
        if (!lifetime->end)
            lifetime->end = at + (computes && is_early_clobbered(machine, inst, *use));
        lifetime->start = at - 1;
    }
}

/* A value that is made in a loop and read after it is live in all of the loop: some channels may
 * have left with it while others go round again. */
static struct mir_lifetime cover_loops(const struct mir_loop_nest *nest,
                                       struct mir_lifetime lifetime)
{
    uint32_t last = mir_extend_through_loops(nest, lifetime.start, lifetime.end);
    uint32_t loop = nest->innermost[lifetime.start + 1];
    for (; loop && nest->loops[loop].end < lifetime.end; loop = nest->loops[loop].parent)
        lifetime.start = nest->loops[loop].start;
    return (struct mir_lifetime){lifetime.start, last};
}

struct mir_liveness mir_find_liveness(const struct mir_shader *machine,
                                      const struct mir_loop_nest *nest, const uint32_t *order)
{
    uint32_t count = machine->insts.count;
    struct mir_liveness liveness = {
        .values = NEW_ARRAY(machine->arena, struct mir_lifetime, machine->values.count),
        .pressure = NEW_ARRAY(machine->arena, int32_t, count + 1),
    };
    for (uint32_t at = count - 1; at > 0; at--)
        note_references(machine, liveness.values, &machine->insts.items[order ? order[at] : at],
                        at);
    /* As in Mesa, r0 is never reused. */
    liveness.values[machine->thread_header].end = count - 1;

    for (mir_ref value = 1; value < machine->values.count; value++) {
        struct mir_lifetime *lifetime = &liveness.values[value];
        if (!lifetime->end)
            continue;
        if (mir_in_thread_payload(machine, value))
            lifetime->start = 0;
        if (nest->count)
            *lifetime = cover_loops(nest, *lifetime);
        liveness.pressure[lifetime->start] += machine->values.items[value].size;
        liveness.pressure[lifetime->end] -= machine->values.items[value].size;
    }
    int32_t live = 0;
    for (uint32_t row = 0; row <= count; row++) {
        liveness.pressure[row] = live += liveness.pressure[row];
        liveness.peak = MAX(liveness.peak, (uint32_t)live);
    }
    return liveness;
}

const struct mir_loop_nest *mir_get_loops(struct mir_shader *machine)
{
    if (!machine->analyses) {
        machine->analyses = NEW(machine->arena, struct mir_analyses);
        machine->analyses->nest = mir_find_loops(machine);
    }
    return &machine->analyses->nest;
}

const struct mir_liveness *mir_get_liveness(struct mir_shader *machine)
{
    const struct mir_loop_nest *nest = mir_get_loops(machine);
    if (!machine->analyses->liveness.values)
        machine->analyses->liveness = mir_find_liveness(machine, nest, NULL);
    return &machine->analyses->liveness;
}

/* The old record is left whole, since the pipeline may go back to the shader that it describes. */
void mir_forget_analyses(struct mir_shader *machine, bool keep_loops)
{
    const struct mir_analyses *old = machine->analyses;
    machine->analyses = NULL;
    if (old && keep_loops) {
        machine->analyses = NEW(machine->arena, struct mir_analyses);
        machine->analyses->nest = old->nest;
    }
}

unsigned mir_register_budget(const struct mir_shader *machine)
{
    unsigned least = machine->layout.payload_registers + ROOM_BESIDE_PAYLOAD;
    return MIN(MAX(machine->options->registers, least), machine->options->device->register_count);
}
