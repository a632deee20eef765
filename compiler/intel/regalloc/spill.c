/* The pass `spill`: keeps values in scratch memory until the rest fit the target.
 *
 * Invariant: a spilled value is in memory for all of its life. Each definition writes a new,
 * short-lived temporary that is then stored, and each use reads one that was just loaded, so
 * control flow needs no repair. Wherever too many registers are live, the value with the fewest
 * references for its length goes, a reference in a loop counting for more. Spilling `a` turns
 *
 *     a = x + y;  ...;  b = a * 2;  c = a * 3
 * into
 *     t = x + y;  store t;  ...;  u = load;  b = u * 2;  c = u * 3
 *
 * where the second use shares the load only with `reuse_reloads`. The temporaries are not counted
 * against the target, so the pipeline sets it below the budget.
 *
 * `reuse_reloads` also allows rematerialisation: a value that one cheap instruction makes from
 * others, which then stay in registers, is made again at each use and never stored. */
#include "intel/mir/liveness.h"

#include "intel/isa/timing.h"
#include "support/heap.h"

enum {
    REUSE_DISTANCE = 6, /* Positions for which a loaded value stays in its register. */
    SHORTEST = 8,       /* Spilling anything shorter frees nothing. */
    LARGEST = 2,        /* Registers that one scratch message moves. */
    MAX_WEIGHT = 1000,
    LOAD_COST = 8,        /* In instructions that rematerialise a value. */
    LEAST_DEPENDENTS = 3, /* For which a source is kept beyond its own last use. */
};

struct candidate {
    uint64_t references; /* Weighted by loops. */
    uint32_t next_starting, next_ending;
    uint32_t offset;
    mir_ref temporary;        /* Holds the value at present. */
    uint32_t temporary_until; /* The last position that needs the temporary so far. */
    uint32_t next_modifier;   /* While walking backwards: the next partial write. */
    uint32_t dependents;      /* Values that could be made again from it, and outlive it. */
    bool spilled;
    bool can_rematerialise, rematerialised; /* One that is rematerialised counts as spilled too. */
    bool pinned;                            /* Another is rematerialised from it. */
};

struct spiller {
    struct mir_shader *machine;
    struct mir_inst *insts; /* As they were. */
    uint32_t count, value_count;
    struct mir_lifetime *lifetimes;
    int32_t *pressure;
    struct candidate *candidates;
    uint32_t *starting, *ending; /* By row, the head of a list of values. */
    uint32_t *modifiers; /* By position: a partial write to its `dst` that follows closely; or 0. */
    uint32_t block_start;
    bool reuse_reloads;
};

static bool can_spill(const struct spiller *spiller, mir_ref value)
{
    const struct mir_shader *machine = spiller->machine;
    const struct mir_value *about = &machine->values.items[value];
    const struct mir_group *group = &machine->groups.items[about->group];
    struct mir_lifetime lifetime = spiller->lifetimes[value];
    return lifetime.end >= lifetime.start + SHORTEST && !about->unspillable &&
           about->size <= LARGEST && !group->area && !group->is_payload && !group->ends_thread;
}

static void weigh(struct spiller *spiller, const struct mir_loop_nest *nest)
{
    const struct mir_shader *machine = spiller->machine;
    struct candidate *candidates = spiller->candidates;
    uint32_t *weights = NEW_UNSET(machine->arena, uint32_t, nest->count + 1);
    weights[0] = 1;
    for (uint32_t loop = 1; loop <= nest->count; loop++)
        weights[loop] = MIN(weights[nest->loops[loop].parent] * GEN_LOOP_WEIGHT, MAX_WEIGHT);
    uint32_t block_end = spiller->count;
    for (uint32_t at = spiller->count - 1; at > 0; at--) {
        const struct mir_inst *inst = &spiller->insts[at];
        if (inst->role == MIR_ROLE_BRANCH || inst->role == MIR_ROLE_LOOP) {
            block_end = at;
            continue;
        }
        uint32_t modifier = candidates[inst->dst].next_modifier;
        spiller->modifiers[at] = modifier < MIN(block_end, at + SHORTEST) ? modifier : 0;
        MIR_EACH_VALUE(def, mir_defs(machine, inst))
            candidates[*def].references += weights[nest->innermost[at]];
        MIR_EACH_VALUE(use, mir_uses(machine, inst))
            candidates[*use].references += weights[nest->innermost[at]];
        candidates[inst->dst].next_modifier = inst->src[MIR_PARTIAL] ? at : 0;
    }
    for (mir_ref value = 1; value < spiller->value_count; value++) {
        if (!can_spill(spiller, value))
            continue;
        struct mir_lifetime lifetime = spiller->lifetimes[value];
        candidates[value].next_starting = spiller->starting[lifetime.start];
        candidates[value].next_ending = spiller->ending[lifetime.end];
        spiller->starting[lifetime.start] = spiller->ending[lifetime.end] = value;
    }
}

static const struct mir_inst *definition(const struct spiller *spiller, mir_ref value)
{
    return &spiller->insts[spiller->machine->values.items[value].def];
}

/* Whether its definition would give the same wherever it is read. */
static bool can_rematerialise(const struct spiller *spiller, mir_ref value)
{
    const struct mir_shader *machine = spiller->machine;
    const struct mir_value *about = &machine->values.items[value];
    const struct mir_inst *inst = definition(spiller, value);
    const struct gen_inst *native = &inst->native;
    if (!about->def || about->modified || about->group || inst->role != MIR_ROLE_PLAIN ||
        spiller->lifetimes[value].start != about->def || native->predicate || native->condition ||
        gen_opcodes[native->op].cost_class != GEN_COST_ALU)
        return false;
    for (unsigned which = 0; which < gen_source_count(native); which++) {
        const struct gen_operand *operand = &native->src[which];
        const struct mir_value *source = &machine->values.items[inst->src[which]];
        if (operand->file == GEN_IMMEDIATE && !inst->src[which])
            continue;
        /* Another channel's element may be gone by then, if that channel has left a loop. */
        bool is_own = !source->per_channel || (about->per_channel && !native->no_mask &&
                                               !mir_crosses_channels(native, source) &&
                                               !native->align16 && operand->horizontal);
        if (operand->file != GEN_GRF || operand->indirect || !is_own ||
            source->size > about->size || source->modified ||
            (source->def && mir_in_thread_payload(machine, inst->src[which])))
            return false;
    }
    return true;
}

static void find_rematerialisable(struct spiller *spiller)
{
    mir_find_definitions(spiller->machine);
    for (mir_ref value = 1; value < spiller->value_count; value++) {
        if (!can_spill(spiller, value) || !can_rematerialise(spiller, value))
            continue;
        spiller->candidates[value].can_rematerialise = true;
        MIR_EACH_VALUE(source, mir_uses(spiller->machine, definition(spiller, value)))
            spiller->candidates[*source].dependents +=
                spiller->lifetimes[*source].end < spiller->lifetimes[value].end;
    }
}

static bool is_worth_rematerialising(const struct spiller *spiller, mir_ref value)
{
    if (!spiller->candidates[value].can_rematerialise)
        return false;
    MIR_EACH_VALUE(source, mir_uses(spiller->machine, definition(spiller, value))) {
        const struct candidate *candidate = &spiller->candidates[*source];
        if (candidate->spilled ||
            (spiller->lifetimes[*source].end < spiller->lifetimes[value].end &&
             candidate->dependents < LEAST_DEPENDENTS))
            return false;
    }
    return true;
}

static void pin_sources(struct spiller *spiller, mir_ref value)
{
    MIR_EACH_VALUE(source, mir_uses(spiller->machine, definition(spiller, value))) {
        spiller->candidates[*source].pinned = true;
        for (uint32_t *end = &spiller->lifetimes[*source].end; *end < spiller->lifetimes[value].end;
             ++*end)
            spiller->pressure[*end] += spiller->machine->values.items[*source].size;
    }
}

/* Returns whether it chose any value. */
static bool choose(struct spiller *spiller, unsigned target)
{
    const struct mir_value *values = spiller->machine->values.items;
    struct candidate *candidates = spiller->candidates;
    struct heap live = {NEW_UNSET(spiller->machine->arena, uint64_t, spiller->value_count), 0};
    int32_t relief = 0; /* Registers of spilled values that would be live in this row. */
    bool any = false;
    for (uint32_t row = 0; row < spiller->count; row++) {
        for (mir_ref value = spiller->ending[row]; value; value = candidates[value].next_ending)
            relief -= candidates[value].spilled ? values[value].size : 0;
        for (mir_ref value = spiller->starting[row]; value;
             value = candidates[value].next_starting) {
            uint64_t length = spiller->lifetimes[value].end - row;
            uint64_t worth = (length << 10) / (candidates[value].references + 1);
            worth *= is_worth_rematerialising(spiller, value) ? LOAD_COST : 1;
            heap_push(&live, MIN(worth, UINT32_MAX) << 32 | value);
        }
        while (spiller->pressure[row] - relief > (int32_t)target && live.count) {
            mir_ref value = (uint32_t)heap_pop(&live);
            if (spiller->lifetimes[value].end <= row || candidates[value].pinned)
                continue;
            candidates[value].rematerialised = is_worth_rematerialising(spiller, value);
            if (candidates[value].rematerialised)
                pin_sources(spiller, value);
            candidates[value].spilled = any = true;
            relief += values[value].size;
        }
    }
    return any;
}

/* A slot of scratch memory is used again once its value is dead. */
static void lay_out_scratch(struct spiller *spiller)
{
    struct mir_shader *machine = spiller->machine;
    struct candidate *candidates = spiller->candidates;
    uint32_t used = machine->spill_start;
    LIST(uint32_t) unused[LARGEST + 1] = {0};
    for (uint32_t row = 0; row < spiller->count; row++) {
        for (mir_ref value = spiller->ending[row]; value; value = candidates[value].next_ending) {
            if (candidates[value].spilled && !candidates[value].rematerialised)
                *APPEND(machine->arena, unused[machine->values.items[value].size]) =
                    candidates[value].offset;
        }
        for (mir_ref value = spiller->starting[row]; value;
             value = candidates[value].next_starting) {
            unsigned size = machine->values.items[value].size;
            if (!candidates[value].spilled || candidates[value].rematerialised)
                continue;
            candidates[value].offset = unused[size].count ? unused[size].items[--unused[size].count]
                                                          : (used += size) - size;
        }
    }
    machine->layout.scratch_bytes = MAX(machine->layout.scratch_bytes, used * GEN_REGISTER_SIZE);
    uint32_t limit = machine->options->device->max_scratch_bytes;
    if (machine->layout.scratch_bytes > limit)
        refuse(machine->arena, "the spills of the %s are over the limit of %g MB for a thread",
               stage_name(machine->stage), limit / 0x1p20);
}

static bool is_spilled(const struct spiller *spiller, mir_ref value)
{
    return value < spiller->value_count && spiller->candidates[value].spilled;
}

/* A scratch write masks dwords, so a value of any other size is written whole. */
static bool is_stored_by_channel(const struct mir_value *value)
{
    return value->per_channel && mir_channel_bytes(value) == 4;
}

static void transfer(struct spiller *spiller, bool write, mir_ref spilled, mir_ref held,
                     const struct gen_inst *user)
{
    struct mir_shader *machine = spiller->machine;
    if (spiller->candidates[spilled].rematerialised) {
        struct mir_inst again = *definition(spiller, spilled);
        again.dst = held;
        again.copy_of = 0;
        *APPEND(machine->arena, machine->insts) = again;
        return;
    }
    struct mir_inst inst =
        mir_scratch_block(machine, write, held, spiller->candidates[spilled].offset);
    inst.native.origin = user->origin;
    inst.native.no_mask |= !is_stored_by_channel(&machine->values.items[spilled]);
    inst.native.channel_offset = inst.native.no_mask ? 0 : user->channel_offset / 16 * 16;
    *APPEND(machine->arena, machine->insts) = inst;
}

static mir_ref new_temporary(struct spiller *spiller, mir_ref value, uint32_t at)
{
    const struct mir_value *about = &spiller->machine->values.items[value];
    struct candidate *candidate = &spiller->candidates[value];
    candidate->temporary =
        mir_add_value(spiller->machine, (struct mir_value){.size = about->size,
                                                           .per_channel = about->per_channel,
                                                           .narrow = about->narrow,
                                                           .wide = about->wide});
    candidate->temporary_until = at;
    return candidate->temporary;
}

static bool is_in_temporary(const struct spiller *spiller, mir_ref value, uint32_t at)
{
    const struct candidate *candidate = &spiller->candidates[value];
    uint32_t until = candidate->temporary_until;
    return until >= spiller->block_start && until + spiller->reuse_reloads * REUSE_DISTANCE >= at;
}

static void rename_operands(struct mir_inst *inst, mir_ref from, mir_ref to)
{
    for (unsigned which = 0; which < ARRAY_LENGTH(inst->src); which++)
        inst->src[which] = inst->src[which] == from ? to : inst->src[which];
}

static mir_ref load(struct spiller *spiller, mir_ref value, const struct mir_inst *user,
                    uint32_t at)
{
    struct candidate *candidate = &spiller->candidates[value];
    if (!is_in_temporary(spiller, value, at))
        transfer(spiller, false, value, new_temporary(spiller, value, at), &user->native);
    candidate->temporary_until = MAX(candidate->temporary_until, at);
    return candidate->temporary;
}

/* Whether the store after this definition would lose what channels that are not running hold. */
static bool must_merge(const struct spiller *spiller, mir_ref value, uint32_t at)
{
    const struct mir_value *about = &spiller->machine->values.items[value];
    return about->per_channel && !is_stored_by_channel(about) &&
           spiller->lifetimes[value].start < at;
}

static void load_uses(struct spiller *spiller, struct mir_inst *inst, uint32_t at)
{
    MIR_EACH_VALUE(use, mir_uses(spiller->machine, inst)) {
        mir_ref value = *use;
        if (!is_spilled(spiller, value))
            continue;
        *use = load(spiller, value, inst, at);
        rename_operands(inst, value, *use);
    }
}

/* A part of a response hands its place in the group to its temporary. */
static void define_temporary(struct spiller *spiller, struct mir_inst *inst, mir_ref *def,
                             uint32_t at)
{
    struct mir_shader *machine = spiller->machine;
    mir_ref value = *def, held = inst->src[MIR_PARTIAL];
    if (!held && must_merge(spiller, value, at)) {
        /* A load of its own, since the instruction's sources may not overlap its destination. */
        held = new_temporary(spiller, value, at);
        transfer(spiller, false, value, held, &inst->native);
    }
    held = held ? held : new_temporary(spiller, value, at);
    struct mir_value *from = &machine->values.items[value], *to = &machine->values.items[held];
    to->response |= gen_is_send(&inst->native);
    if (from->group) {
        to->group = from->group;
        to->slot = from->slot;
        machine->groups.items[from->group].members[from->slot] = held;
    }
    inst->dst = inst->dst == value ? held : inst->dst;
    *def = held;
}

static void rewrite(struct spiller *spiller, uint32_t at)
{
    struct mir_shader *machine = spiller->machine;
    struct mir_inst inst = spiller->insts[at];
    if (inst.role == MIR_ROLE_BRANCH || inst.role == MIR_ROLE_LOOP) {
        for (uint32_t entry = 0; entry < inst.def_count + inst.use_count; entry++) {
            mir_ref *phi = &machine->lists.items[inst.list + entry];
            *phi = is_spilled(spiller, *phi) ? 0 : *phi;
        }
        *APPEND(machine->arena, machine->insts) = inst;
        spiller->block_start = at + 1;
        return;
    }
    if (spiller->candidates[inst.dst].rematerialised)
        return;
    bool is_copy = inst.copy_of && inst.copy_of == inst.src[0];
    if (is_copy && is_spilled(spiller, inst.copy_of) && !is_spilled(spiller, inst.dst) &&
        machine->groups.items[machine->values.items[inst.dst].group].is_payload) {
        transfer(spiller, false, inst.copy_of, inst.dst, &inst.native);
        return;
    }
    load_uses(spiller, &inst, at);
    if (is_copy && is_spilled(spiller, inst.dst) && !must_merge(spiller, inst.dst, at)) {
        spiller->candidates[inst.dst].temporary_until = 0;
        transfer(spiller, true, inst.dst, inst.src[0], &inst.native);
        return;
    }
    mir_ref stored[MIR_MAX_RESULTS];
    unsigned count = 0;
    MIR_EACH_VALUE(def, mir_defs(machine, &inst)) {
        if (is_spilled(spiller, *def)) {
            stored[count++] = *def;
            define_temporary(spiller, &inst, def, at);
        }
    }
    *APPEND(machine->arena, machine->insts) = inst;
    for (unsigned which = 0; which < count; which++) {
        struct candidate *candidate = &spiller->candidates[stored[which]];
        /* A value that is written in parts is stored when it is whole. */
        if (spiller->modifiers[at])
            candidate->temporary_until = spiller->modifiers[at];
        else
            transfer(spiller, true, stored[which], candidate->temporary, &inst.native);
    }
}

mir_pass regalloc_spill;

bool regalloc_spill(struct mir_shader *machine)
{
    if (!machine->spills)
        return false;
    struct arena *arena = machine->arena;
    struct mir_liveness liveness = *mir_get_liveness(machine);
    machine->estimates.peak_before_spilling = liveness.peak;
    uint32_t count = machine->insts.count;
    struct spiller spiller = {
        .machine = machine,
        .insts = machine->insts.items,
        .count = count,
        .value_count = machine->values.count,
        .lifetimes =
            arena_copy(arena, liveness.values, machine->values.count, sizeof *liveness.values),
        .pressure = arena_copy(arena, liveness.pressure, count + 1, sizeof *liveness.pressure),
        .candidates = NEW_ARRAY(arena, struct candidate, machine->values.count),
        .starting = NEW_ARRAY(arena, uint32_t, count + 1),
        .ending = NEW_ARRAY(arena, uint32_t, count + 1),
        .modifiers = NEW_ARRAY(arena, uint32_t, count),
        .block_start = 1,
        .reuse_reloads = machine->goals.reuse_reloads,
    };
    weigh(&spiller, mir_get_loops(machine));
    if (spiller.reuse_reloads)
        find_rematerialisable(&spiller);
    if (!choose(&spiller, machine->goals.spill_target))
        return false;
    lay_out_scratch(&spiller);
    MIR_RESERVE(arena, machine->insts, 2 * count);
    machine->insts.items[0] = spiller.insts[0];
    for (uint32_t at = 1; at < count; at++)
        rewrite(&spiller, at);
    return true;
}
