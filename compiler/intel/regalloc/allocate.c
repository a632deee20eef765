/* The pass `allocate`: gives each value the lowest registers that are free for all of its lifetime.
 *
 * Invariant: `rows[N]` has a bit for each register that a placed value holds after instruction N.
 * So there is no interference graph: a value may take the registers whose bits are clear in all
 * its rows. A group is placed at once, where every member is free at its own offset. With
 *
 *     a: rows 1-3, in r2        b: rows 2-5, in r3        the group (c, d): rows 4-6 and 6-6
 *
 * `c` may take r2 and `d` r3, because `b` is dead by row 6. Had `d` begun in row 5, the group would
 * go to r4 and r5. Nothing is moved once it is placed: if a value finds no room, the next strategy
 * starts afresh, and after the last the shader is left as it was for the pipeline to try again. */
#include "intel/mir/liveness.h"

#include "intel/isa/timing.h"

__extension__ typedef unsigned __int128 register_set;
typedef uint64_t row_bits __attribute__((vector_size(16)));
static_assert(8 * sizeof(register_set) == GEN_MAX_REGISTERS, "a set has a bit for each register");

enum {
    BANK_COUNT = 4,       /* At most: the device may choose a bank by two bits of the number. */
    CYCLES_PER_ROW = 2,   /* Turns a send's read latency into a number of instructions. */
    ROOM_FOR_STALLS = 12, /* With fewer registers to spare, the first strategy mostly fails. */
};

/* In order of preference. The later ones give up speed for a tighter fit. */
enum strategy {
    AVOID_STALLS, /* In program order. A payload's registers are kept until its send has read them.
                   */
    GROUPS_FIRST, /* The largest first. */
    TIGHTEST,     /* The same, ignoring bank conflicts. */
    STRATEGY_COUNT,
};

/* The other multiplicand of a three-source instruction, which should be in another bank. */
struct partner {
    mir_ref value;
    uint32_t next;
};

struct allocator {
    const struct mir_shader *machine;
    const struct mir_lifetime *lifetimes;
    enum strategy strategy;
    register_set usable, barred_for_responses;
    uint32_t register_count;
    unsigned bank_bits[2];
    register_set banks[BANK_COUNT];
    row_bits *rows;
    uint8_t *registers;
    uint32_t *read_until; /* By value: the row by which its last message is done with it. */
    uint32_t *first_partner;
    LIST(struct partner) partners;
    LIST(mir_ref) worklist; /* The values to place. One member stands for its whole group. */
};

/* The first `count` registers. */
static register_set lowest(unsigned count)
{
    return count < GEN_MAX_REGISTERS ? ((register_set)1 << count) - 1 : ~(register_set)0;
}

/* The registers whose numbers have `bit`, which is a power of two or 0. */
static register_set with_bit(unsigned bit)
{
    register_set set = lowest(bit) << bit;
    for (unsigned period = 2 * bit; bit && period < GEN_MAX_REGISTERS; period *= 2)
        set |= set << period;
    return set;
}

static void find_banks(struct allocator *allocator, unsigned bank_bits)
{
    unsigned low = bank_bits & -bank_bits, high = bank_bits - low;
    assert(!(high & (high - 1)));
    register_set has_low = with_bit(low), has_high = with_bit(high);
    allocator->bank_bits[0] = low;
    allocator->bank_bits[1] = high;
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        allocator->banks[bank] =
            (bank & 1 ? has_low : ~has_low) & (bank & 2 ? has_high : ~has_high);
}

/* The registers at which the value cannot start. */
static register_set blocked_for(const struct allocator *allocator, mir_ref value)
{
    struct mir_lifetime lifetime = allocator->lifetimes[value];
    const struct mir_value *about = &allocator->machine->values.items[value];
    row_bits busy = {0};
#pragma GCC unroll 4
    for (size_t row = lifetime.start; row < lifetime.end; row++)
        busy |= allocator->rows[row];
    register_set blocked = (register_set)busy[1] << 64 | busy[0] | ~allocator->usable;
    if (about->response)
        blocked |= allocator->barred_for_responses;
    for (unsigned more = 1; more < about->size; more++)
        blocked |= blocked >> 1;
    return blocked;
}

static row_bits bits_of(unsigned first, unsigned size)
{
    register_set set = lowest(size) << first;
    return (row_bits){(uint64_t)set, (uint64_t)(set >> 64)};
}

static void occupy(struct allocator *allocator, mir_ref value, unsigned first)
{
    struct mir_lifetime lifetime = allocator->lifetimes[value];
    row_bits bits = bits_of(first, allocator->machine->values.items[value].size);
    if (allocator->strategy == AVOID_STALLS)
        lifetime.end = MAX(lifetime.end, allocator->read_until[value]);
    row_bits *rows = allocator->rows;
#pragma GCC unroll 4
    for (size_t row = lifetime.start; row < lifetime.end; row++)
        rows[row] |= bits;
    allocator->registers[value] = first;
}

/* Those of `free` at which the value, `offset` registers on, meets the fewest partners. */
static register_set best_bank(const struct allocator *allocator, mir_ref value, unsigned offset,
                              register_set free)
{
    uint32_t conflicts[BANK_COUNT] = {0}, least = UINT32_MAX;
    for (uint32_t at = allocator->first_partner[value]; at;
         at = allocator->partners.items[at].next) {
        unsigned number = allocator->registers[allocator->partners.items[at].value];
        if (number != MIR_NO_REGISTER)
            conflicts[!!(number & allocator->bank_bits[0]) +
                      2 * !!(number & allocator->bank_bits[1])]++;
    }
    register_set best = 0;
    for (unsigned bank = 0; bank < BANK_COUNT; bank++) {
        register_set in_bank = allocator->banks[bank] >> offset & free;
        if (!in_bank || conflicts[bank] > least)
            continue;
        best = conflicts[bank] < least ? in_bank : best | in_bank;
        least = conflicts[bank];
    }
    return best;
}

static bool place(struct allocator *allocator, mir_ref value)
{
    const struct mir_value *about = &allocator->machine->values.items[value];
    const struct mir_group *group = &allocator->machine->groups.items[about->group];
    const mir_ref *members = about->group ? group->members : &value;
    unsigned count = about->group ? group->count : 1, size = about->size;
    register_set free = lowest(allocator->register_count + 1 - count * size);
    for (unsigned slot = 0; slot < count; slot++)
        free &= ~(blocked_for(allocator, members[slot]) >> slot * size);
    if (size > 1 && about->per_channel) /* Vectors start at even registers; see mir/liveness.c. */
        free &= ~(register_set)0 / 3;
    if (group->ends_thread)
        free &= ~lowest(allocator->machine->options->device->first_eot_register);
    if (!free)
        return false;
    if (allocator->first_partner[value] && !group->ends_thread && allocator->strategy != TIGHTEST)
        free = best_bank(allocator, value, about->slot * size, free);
    unsigned first = (uint64_t)free ? __builtin_ctzll((uint64_t)free)
                                    : 64 + __builtin_ctzll((uint64_t)(free >> 64));
    for (unsigned slot = 0; slot < count; slot++)
        occupy(allocator, members[slot], first + slot * size);
    return true;
}

static void place_thread_payload(struct allocator *allocator)
{
    const struct mir_shader *machine = allocator->machine;
    uint32_t last = 0;
    for (uint32_t number = 1; number < machine->groups.count; number++) {
        const struct mir_group *group = &machine->groups.items[number];
        for (unsigned slot = 0; group->area && slot < group->count; slot++) {
            mir_ref value = group->members[slot];
            unsigned first = machine->area_start[group->area] + group->first + slot * group->unit;
            uint32_t end = allocator->lifetimes[value].end;
            allocator->registers[value] = first;
            if (end && allocator->strategy == AVOID_STALLS)
                end = MAX(end, allocator->read_until[value]);
            if (end)
                allocator->rows[end - 1] |= bits_of(first, group->unit);
            last = MAX(last, end);
        }
    }
    for (uint32_t row = last; row > 0; row--)
        allocator->rows[row - 1] |= allocator->rows[row];
}

static void enqueue(struct allocator *allocator, mir_ref value)
{
    const struct mir_shader *machine = allocator->machine;
    if (allocator->registers[value])
        return;
    const struct mir_group *group = &machine->groups.items[machine->values.items[value].group];
    allocator->registers[value] = MIR_NO_REGISTER;
    for (unsigned slot = 0; slot < group->count; slot++)
        allocator->registers[group->members[slot]] = MIR_NO_REGISTER;
    if (!group->area && !group->ends_thread)
        allocator->worklist.items[allocator->worklist.count++] = value;
}

static void add_partner(struct allocator *allocator, mir_ref value, mir_ref other)
{
    *APPEND(allocator->machine->arena, allocator->partners) =
        (struct partner){other, allocator->first_partner[value]};
    allocator->first_partner[value] = allocator->partners.count - 1;
}

/* Fills in the worklist, the partners and `read_until`. */
static void survey(struct allocator *allocator)
{
    const struct mir_shader *machine = allocator->machine;
    uint32_t count = machine->insts.count;
    for (uint32_t at = 1; at < count; at++) {
        const struct mir_inst *inst = &machine->insts.items[at];
        if (gen_is_send(&inst->native)) {
            struct gen_timing timing = gen_timing(machine->options->device, &inst->native);
            uint32_t read_until = at + timing.read / CYCLES_PER_ROW;
            /* Whatever takes the register of a response that is never read must wait for it. */
            if (inst->dst && allocator->lifetimes[inst->dst].end <= at + 1)
                allocator->read_until[inst->dst] = MIN(at + timing.result / CYCLES_PER_ROW, count);
            MIR_EACH_VALUE(use, mir_uses(machine, inst)) {
                enqueue(allocator, *use);
                allocator->read_until[*use] = MIN(read_until, count);
            }
        } else if (inst->src[2] && inst->src[1] != inst->src[2]) {
            add_partner(allocator, inst->src[1], inst->src[2]);
            add_partner(allocator, inst->src[2], inst->src[1]);
        }
        MIR_EACH_VALUE(def, mir_defs(machine, inst))
            enqueue(allocator, *def);
    }
}

/* Everything of at least `size` registers that has no place yet, in the order of its start. */
static bool place_all(struct allocator *allocator, unsigned size)
{
    const struct mir_shader *machine = allocator->machine;
    for (uint32_t at = 0; at < allocator->worklist.count; at++) {
        mir_ref value = allocator->worklist.items[at];
        const struct mir_value *about = &machine->values.items[value];
        if (allocator->registers[value] == MIR_NO_REGISTER &&
            about->size * MAX(machine->groups.items[about->group].count, 1u) >= size &&
            !place(allocator, value))
            return false;
    }
    return true;
}

static bool try_strategy(struct allocator *allocator)
{
    const struct mir_shader *machine = allocator->machine;
    memset(allocator->rows, 0, (machine->insts.count + 1) * sizeof *allocator->rows);
    memset(allocator->registers, MIR_NO_REGISTER, machine->values.count);
    place_thread_payload(allocator);
    /* The last payload is made of vectors, and goes first so that aligning it wastes nothing. */
    for (uint32_t number = machine->groups.count - 1; number > 0; number--) {
        const struct mir_group *group = &machine->groups.items[number];
        if (group->ends_thread && group->count && !place(allocator, group->members[0]))
            return false;
    }
    if (allocator->strategy == AVOID_STALLS)
        return place_all(allocator, 1);
    return place_all(allocator, 8) && place_all(allocator, 3) && place_all(allocator, 2) &&
           place_all(allocator, 1);
}

mir_pass regalloc_allocate;

bool regalloc_allocate(struct mir_shader *machine)
{
    struct arena *arena = machine->arena;
    const struct intel_device *device = machine->options->device;
    const struct mir_liveness *liveness = mir_get_liveness(machine);
    unsigned budget = mir_register_budget(machine), payload = machine->layout.payload_registers;
    if (liveness->peak > budget)
        return false;
    /* A budget below the size of the file leaves out the middle, so the last payload still fits. */
    register_set top =
        lowest(device->register_count) & ~lowest(device->register_count - (budget - payload));
    register_set last = (register_set)1 << (device->register_count - 1);
    uint32_t count = machine->values.count;
    struct allocator allocator = {
        .machine = machine,
        .lifetimes = liveness->values,
        .usable = lowest(payload) | top,
        .barred_for_responses =
            device->generation->workarounds.no_overlap_in_last_register ? last : 0,
        .register_count = device->register_count,
        .rows = NEW_UNSET(arena, row_bits, machine->insts.count + 1),
        .registers = NEW_ARRAY(arena, uint8_t, count),
        .read_until = NEW_ARRAY(arena, uint32_t, count),
        .first_partner = NEW_ARRAY(arena, uint32_t, count),
        .worklist.items = NEW_UNSET(arena, mir_ref, count),
    };
    MIR_RESERVE(arena, allocator.partners, machine->insts.count + 1);
    find_banks(&allocator, device->generation->timing->bank_bits);
    survey(&allocator);
    allocator.strategy = liveness->peak + ROOM_FOR_STALLS > budget ? GROUPS_FIRST : AVOID_STALLS;
    for (; allocator.strategy < STRATEGY_COUNT; allocator.strategy++) {
        if (!try_strategy(&allocator))
            continue;
        machine->registers = allocator.registers;
        machine->estimates.peak = liveness->peak;
        machine->form = MIR_ALLOCATED;
        return true;
    }
    return false;
}
