/* When each value needs its registers, and how many are in use at each moment. */
#include "intel/mir/liveness.h"

/* An instruction that writes two registers runs as two halves, so what the first writes must not
 * be a source of the second. Vectors are aligned, and overlap either exactly or not at all. */
static bool outlasts(const struct mir_shader *machine, const struct mir_value *dst, mir_ref use)
{
    const struct mir_value *source = &machine->values.items[use];
    return !dst->per_channel || !source->per_channel || source->size != dst->size ||
           arrives_with_thread(machine, use);
}

/* Until some part of a response is read the message may be in flight, and whoever took the
 * register of an unread part would wait for it. */
static void guard_response(struct span parts, struct lifetime *lifetimes)
{
    uint32_t first_read = UINT32_MAX;
    EACH_VALUE(part, parts)
        first_read =
            lifetimes[*part].end ? MIN(first_read, lifetimes[*part].start + 1) : first_read;
    EACH_VALUE(part, parts) {
        if (!lifetimes[*part].end && first_read != UINT32_MAX)
            lifetimes[*part].end = first_read;
    }
}

static void note_references(const struct mir_shader *machine, struct lifetime *lifetimes,
                            const struct mir_inst *inst, uint32_t at)
{
    const struct mir_value *values = machine->values.items, *dst = &values[inst->dst];
    if (inst->def_count > 1 && inst->dst && !machine->spills)
        guard_response(mir_defs(machine, inst), lifetimes);
    EACH_VALUE(def, mir_defs(machine, inst))
        lifetimes[*def] = (struct lifetime){at, MAX(lifetimes[*def].end, at + 1)};
    bool in_halves = dst->size > 1 && !gen_is_send(&inst->native);
    /* A value that nothing defines still takes room in its payload, for one row. */
    EACH_VALUE(use, mir_uses(machine, inst)) {
        struct lifetime *lifetime = &lifetimes[*use];
        if (!lifetime->end)
            lifetime->end = at + (in_halves && outlasts(machine, dst, *use));
        lifetime->start = at - 1;
    }
}

/* Some channels may have left a loop with their value while others go round again. */
static struct lifetime cover_loops(const struct loop_nest *nest, struct lifetime lifetime)
{
    uint32_t last = extend_through_loops(nest, lifetime.start, lifetime.end);
    uint32_t loop = nest->innermost[lifetime.start + 1];
    for (; loop && nest->loops[loop].end < lifetime.end; loop = nest->loops[loop].parent)
        lifetime.start = nest->loops[loop].start;
    return (struct lifetime){lifetime.start, last};
}

struct liveness find_liveness(const struct mir_shader *machine, const struct loop_nest *nest,
                              const uint32_t *order)
{
    uint32_t count = machine->insts.count;
    struct liveness liveness = {
        .values = NEW_ARRAY(machine->arena, struct lifetime, machine->values.count),
        .pressure = NEW_ARRAY(machine->arena, int32_t, count + 1),
    };
    for (uint32_t at = count - 1; at > 0; at--)
        note_references(machine, liveness.values, &machine->insts.items[order ? order[at] : at],
                        at);
    /* As in Mesa, r0 is never reused. */
    liveness.values[machine->thread_header].end = count - 1;

    for (mir_ref value = 1; value < machine->values.count; value++) {
        struct lifetime *lifetime = &liveness.values[value];
        if (!lifetime->end)
            continue;
        if (arrives_with_thread(machine, value))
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
