/* Describes values by the instructions that define them. */
#include "intel/mir/pressure.h"

#include "intel/mir/liveness.h"

#include <stdlib.h>

static const char *kind_of(const struct mir_shader *machine, mir_ref value)
{
    const struct mir_value *about = &machine->values.items[value];
    const struct mir_group *group = &machine->groups.items[about->group];
    switch (group->area) {
    case MIR_AREA_FIXED: return "thread payload";
    case MIR_AREA_PUSH: return "constants";
    case MIR_AREA_INPUT: return "inputs";
    default: return about->response ? "response" : group->is_payload ? "message" : "value";
    }
}

/* Coalescing gives a value several definitions. The most telling one has a variable's name, and
 * computes what the others only copy. */
static unsigned rank(const struct mir_inst *inst, const struct ir_locations *locations)
{
    bool moves = inst->native.op == GEN_MOV || mir_ends_block(inst);
    return 1 + 2 * !!locations->list.items[inst->native.origin].variable + !moves;
}

static struct mir_holder *describe_values(struct mir_shader *machine,
                                          const struct ir_locations *locations)
{
    const struct mir_lifetime *lifetimes = mir_get_liveness(machine)->values;
    struct mir_holder *values = NEW_ARRAY(machine->arena, struct mir_holder, machine->values.count);
    uint8_t *ranks = NEW_ARRAY(machine->arena, uint8_t, machine->values.count);
    for (mir_ref value = 1; value < machine->values.count; value++) {
        values[value].registers = lifetimes[value].end ? machine->values.items[value].size : 0;
        values[value].kind = kind_of(machine, value);
    }
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        const struct mir_inst *inst = &machine->insts.items[at];
        MIR_EACH_VALUE(def, mir_defs(machine, inst)) {
            if (rank(inst, locations) <= ranks[*def] || mir_in_thread_payload(machine, *def))
                continue;
            ranks[*def] = rank(inst, locations);
            values[*def].location = inst->native.origin;
            values[*def].opcode = gen_opcodes[inst->native.op].mnemonic;
        }
    }
    return values;
}

static int by_origin(const void *left, const void *right)
{
    const struct mir_holder *a = left, *b = right;
    if (a->location != b->location)
        return a->location < b->location ? -1 : 1;
    return strcmp(a->kind, b->kind) ?: strcmp(a->opcode ?: "", b->opcode ?: "");
}

static int largest_first(const void *left, const void *right)
{
    const struct mir_holder *a = left, *b = right;
    return a->registers == b->registers ? by_origin(a, b) : a->registers > b->registers ? -1 : 1;
}

static struct mir_holders merge_alike(struct mir_holders holders)
{
    struct mir_holder *items = holders.list.items;
    if (!holders.list.count)
        return holders;
    qsort(items, holders.list.count, sizeof *items, by_origin);
    uint32_t count = 1;
    for (uint32_t at = 1; at < holders.list.count; at++) {
        if (by_origin(&items[count - 1], &items[at]) != 0)
            items[count++] = items[at];
        else
            items[count - 1].registers += items[at].registers;
    }
    holders.list.count = count;
    qsort(items, count, sizeof *items, largest_first);
    return holders;
}

struct mir_peak mir_describe_peak(struct mir_shader *machine, const struct ir_locations *locations)
{
    const struct mir_liveness *liveness = mir_get_liveness(machine);
    struct mir_peak peak = {.registers = liveness->peak,
                            .values = describe_values(machine, locations),
                            .value_count = machine->values.count};
    while ((uint32_t)liveness->pressure[peak.row] != peak.registers)
        peak.row++;
    /* What is live at the start is live for the first instruction. */
    peak.location = machine->insts.items[MAX(peak.row, 1)].native.origin;
    for (mir_ref value = 1; value < machine->values.count; value++) {
        if (liveness->values[value].start <= peak.row && peak.row < liveness->values[value].end)
            *APPEND(machine->arena, peak.live.list) = peak.values[value];
    }
    peak.live = merge_alike(peak.live);
    return peak;
}

struct mir_holders mir_find_spilled(struct mir_shader *machine, const struct mir_peak *before)
{
    const struct mir_lifetime *lifetimes = mir_get_liveness(machine)->values;
    struct mir_holders spilled = {0};
    for (mir_ref value = 1; value < before->value_count; value++) {
        if (before->values[value].registers && !lifetimes[value].end)
            *APPEND(machine->arena, spilled.list) = before->values[value];
    }
    return merge_alike(spilled);
}
