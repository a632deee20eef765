/* Gives each value the lowest registers that are free throughout its lifetime. There is no
 * interference graph: each row has a bit for every register. */
#include "intel/regalloc/regalloc.h"

#include "intel/isa/timing.h"

__extension__ typedef unsigned __int128 register_set;
typedef uint64_t row_bits __attribute__((vector_size(16)));

enum {
    UNPLACED = 0xff,
    BANK_COUNT = 4,
    ROOM_BESIDE_PAYLOAD = 24, /* In a shrunken file: the largest message and its response. */
    PAYLOAD_CYCLES_A_ROW = 2,
    ROOM_FOR_STALLS = 12, /* With fewer registers to spare, the first strategy mostly fails. */
};

/* In order of preference. The later ones give up speed for a tighter fit. */
enum strategy { AVOID_STALLS, GROUPS_FIRST, TIGHTEST, STRATEGY_COUNT };

/* The other multiplicand of a three-source instruction, which should be in another bank. */
struct partner {
    mir_ref value;
    uint32_t next;
};

struct assigner {
    const struct mir_shader *machine;
    const struct lifetime *lifetimes;
    enum strategy strategy;
    register_set usable;
    row_bits *rows;
    uint8_t *registers;
    uint32_t *rested; /* By value: the row by which its last message has read it. */
    uint32_t *first_partner;
    LIST(struct partner) partners;
    LIST(mir_ref) wanted; /* A group is named by the member that comes first. */
};

static register_set lowest(unsigned count)
{
    return count < GEN_REGISTER_COUNT ? ((register_set)1 << count) - 1 : ~(register_set)0;
}

static register_set repeated(uint64_t half)
{
    return (register_set)half << 64 | half;
}

unsigned register_budget(const struct mir_shader *machine)
{
    unsigned least = machine->layout.payload_registers + ROOM_BESIDE_PAYLOAD;
    return MIN(MAX(machine->options->registers, least), GEN_REGISTER_COUNT);
}

static register_set blocked_for(const struct assigner *assigner, mir_ref value)
{
    struct lifetime lifetime = assigner->lifetimes[value];
    const struct mir_value *about = &assigner->machine->values.items[value];
    row_bits busy = {0};
#pragma GCC unroll 4
    for (size_t row = lifetime.start; row < lifetime.end; row++)
        busy |= assigner->rows[row];
    register_set blocked = (register_set)busy[1] << 64 | busy[0] | ~assigner->usable;
    /* A response that overlaps its payload may not reach the last register. */
    blocked |= (register_set)about->response << (GEN_REGISTER_COUNT - 1);
    for (unsigned more = 1; more < about->size; more++)
        blocked |= blocked >> 1;
    return blocked;
}

static row_bits bits_of(unsigned first, unsigned size)
{
    register_set set = lowest(size) << first;
    return (row_bits){(uint64_t)set, (uint64_t)(set >> 64)};
}

static void occupy(struct assigner *assigner, mir_ref value, unsigned first)
{
    struct lifetime lifetime = assigner->lifetimes[value];
    row_bits bits = bits_of(first, assigner->machine->values.items[value].size);
    if (assigner->strategy == AVOID_STALLS)
        lifetime.end = MAX(lifetime.end, assigner->rested[value]);
    row_bits *rows = assigner->rows;
#pragma GCC unroll 4
    for (size_t row = lifetime.start; row < lifetime.end; row++)
        rows[row] |= bits;
    assigner->registers[value] = first;
}

/* Those of `free` at which the value, `offset` registers on, meets the fewest partners. */
static register_set best_bank(const struct assigner *assigner, mir_ref value, unsigned offset,
                              register_set free)
{
    uint32_t conflicts[BANK_COUNT] = {0}, least = UINT32_MAX;
    for (uint32_t at = assigner->first_partner[value]; at; at = assigner->partners.items[at].next) {
        unsigned number = assigner->registers[assigner->partners.items[at].value];
        if (number != UNPLACED)
            conflicts[number / 64 * 2 + number % 2]++;
    }
    register_set best = 0;
    for (unsigned bank = 0; bank < BANK_COUNT; bank++) {
        register_set in_bank = (register_set)(UINT64_MAX / 3 << bank % 2) << bank / 2 * 64;
        in_bank = in_bank >> offset & free;
        if (!in_bank || conflicts[bank] > least)
            continue;
        best = conflicts[bank] < least ? in_bank : best | in_bank;
        least = conflicts[bank];
    }
    return best;
}

static bool place(struct assigner *assigner, mir_ref value)
{
    const struct mir_value *about = &assigner->machine->values.items[value];
    const struct mir_group *group = &assigner->machine->groups.items[about->group];
    const mir_ref *members = about->group ? group->members : &value;
    unsigned count = about->group ? group->count : 1, size = about->size;
    register_set free = lowest(GEN_REGISTER_COUNT + 1 - count * size);
    for (unsigned slot = 0; slot < count; slot++)
        free &= ~(blocked_for(assigner, members[slot]) >> slot * size);
    if (size > 1 && about->per_channel)
        free &= repeated(UINT64_MAX / 3);
    if (group->ends_thread)
        free &= ~lowest(GEN_FIRST_EOT_REGISTER);
    if (!free)
        return false;
    if (assigner->first_partner[value] && !group->ends_thread && assigner->strategy != TIGHTEST)
        free = best_bank(assigner, value, about->slot * size, free);
    unsigned first = (uint64_t)free ? __builtin_ctzll((uint64_t)free)
                                    : 64 + __builtin_ctzll((uint64_t)(free >> 64));
    for (unsigned slot = 0; slot < count; slot++)
        occupy(assigner, members[slot], first + slot * size);
    return true;
}

static void place_thread_payload(struct assigner *assigner)
{
    const struct mir_shader *machine = assigner->machine;
    uint32_t last = 0;
    for (uint32_t number = 1; number < machine->groups.count; number++) {
        const struct mir_group *group = &machine->groups.items[number];
        for (unsigned slot = 0; group->area && slot < group->count; slot++) {
            mir_ref value = group->members[slot];
            unsigned first = machine->area_start[group->area] + group->first + slot * group->unit;
            uint32_t end = assigner->lifetimes[value].end;
            assigner->registers[value] = first;
            if (end && assigner->strategy == AVOID_STALLS)
                end = MAX(end, assigner->rested[value]);
            if (end)
                assigner->rows[end - 1] |= bits_of(first, group->unit);
            last = MAX(last, end);
        }
    }
    for (uint32_t row = last; row > 0; row--)
        assigner->rows[row - 1] |= assigner->rows[row];
}

static void want(struct assigner *assigner, mir_ref value)
{
    const struct mir_shader *machine = assigner->machine;
    if (assigner->registers[value])
        return;
    const struct mir_group *group = &machine->groups.items[machine->values.items[value].group];
    assigner->registers[value] = UNPLACED;
    for (unsigned slot = 0; slot < group->count; slot++)
        assigner->registers[group->members[slot]] = UNPLACED;
    if (!group->area && !group->ends_thread)
        assigner->wanted.items[assigner->wanted.count++] = value;
}

static void add_partner(struct assigner *assigner, mir_ref value, mir_ref other)
{
    *APPEND(assigner->machine->arena, assigner->partners) =
        (struct partner){other, assigner->first_partner[value]};
    assigner->first_partner[value] = assigner->partners.count - 1;
}

static void survey(struct assigner *assigner, const uint32_t *order)
{
    const struct mir_shader *machine = assigner->machine;
    uint32_t count = machine->insts.count;
    for (uint32_t at = 1; at < count; at++) {
        const struct mir_inst *inst = &machine->insts.items[order ? order[at] : at];
        if (gen_is_send(&inst->native)) {
            uint32_t rested = at + gen_timing(machine->options->device, &inst->native).read /
                                       PAYLOAD_CYCLES_A_ROW;
            EACH_VALUE(use, mir_uses(machine, inst)) {
                want(assigner, *use);
                assigner->rested[*use] = MIN(rested, count);
            }
        } else if (inst->src[2] && inst->src[1] != inst->src[2]) {
            add_partner(assigner, inst->src[1], inst->src[2]);
            add_partner(assigner, inst->src[2], inst->src[1]);
        }
        EACH_VALUE(def, mir_defs(machine, inst))
            want(assigner, *def);
    }
}

/* Everything of at least `size` registers that has no place yet, in the order of its start. */
static bool place_all(struct assigner *assigner, unsigned size)
{
    const struct mir_shader *machine = assigner->machine;
    for (uint32_t at = 0; at < assigner->wanted.count; at++) {
        mir_ref value = assigner->wanted.items[at];
        const struct mir_value *about = &machine->values.items[value];
        if (assigner->registers[value] == UNPLACED &&
            about->size * MAX(machine->groups.items[about->group].count, 1u) >= size &&
            !place(assigner, value))
            return false;
    }
    return true;
}

static bool attempt(struct assigner *assigner)
{
    const struct mir_shader *machine = assigner->machine;
    memset(assigner->rows, 0, (machine->insts.count + 1) * sizeof *assigner->rows);
    memset(assigner->registers, UNPLACED, machine->values.count);
    place_thread_payload(assigner);
    /* The last payload is made of vectors, and goes first so that aligning it wastes nothing. */
    for (uint32_t number = machine->groups.count - 1; number > 0; number--) {
        const struct mir_group *group = &machine->groups.items[number];
        if (group->ends_thread && group->count && !place(assigner, group->members[0]))
            return false;
    }
    if (assigner->strategy == AVOID_STALLS)
        return place_all(assigner, 1);
    return place_all(assigner, 8) && place_all(assigner, 3) && place_all(assigner, 2) &&
           place_all(assigner, 1);
}

const uint8_t *assign_registers(const struct mir_shader *machine, const uint32_t *order,
                                const struct liveness *liveness)
{
    struct arena *arena = machine->arena;
    unsigned budget = register_budget(machine), payload = machine->layout.payload_registers;
    if (liveness->peak > budget)
        return NULL;
    uint32_t count = machine->values.count;
    struct assigner assigner = {
        .machine = machine,
        .lifetimes = liveness->values,
        .usable = lowest(payload) | ~lowest(GEN_REGISTER_COUNT - (budget - payload)),
        .rows = NEW_UNSET(arena, row_bits, machine->insts.count + 1),
        .registers = NEW_ARRAY(arena, uint8_t, count),
        .rested = NEW_ARRAY(arena, uint32_t, count),
        .first_partner = NEW_ARRAY(arena, uint32_t, count),
        .wanted.items = NEW_UNSET(arena, mir_ref, count),
    };
    RESERVE(arena, assigner.partners, machine->insts.count + 1);
    survey(&assigner, order);
    assigner.strategy = liveness->peak + ROOM_FOR_STALLS > budget ? GROUPS_FIRST : AVOID_STALLS;
    for (; assigner.strategy < STRATEGY_COUNT; assigner.strategy++) {
        if (attempt(&assigner))
            return assigner.registers;
    }
    return NULL;
}
