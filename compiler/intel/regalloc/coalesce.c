/* The passes `coalesce` and `join_phis`: leave SSA, and remove copies by merging values into webs
 * and the groups that they lie in into larger ones.
 *
 * Invariant: wherever two values of one web are live together, they are copies of one value, their
 * `origin` (Boissinot and others, 2009). Selection gives each phi fresh copies as sources, so those
 * can always be merged. Any other merger is made only if the webs' segments allow it:
 *
 *     a = x + y      p = copy a      send (p, q)      c = a * 2
 *
 * `a` is still live after `p` is written, but both have the origin `a`, so the sum goes straight
 * into the payload. Were `p` changed before the send, it would be its own origin and the copy would
 * stay.
 *
 * For values that are written under the execution mask, each channel can be seen as a thread of
 * its own: one that only the second arm of an `if` reads is dead in the first. That is not so for a
 * scalar, which the channels of both arms share. */
#include "intel/regalloc/segments.h"

enum {
    NEARBY = 24, /* Instructions from a definition to its copy, for MIR_COALESCE_NEARBY. */
    MOST_GROUP_REGISTERS = 20, /* Larger groups are hard to place. */
};

struct web {
    mir_ref parent, origin;
    struct regalloc_segment_set rows;
    uint32_t live_until; /* While walking backwards; 0 if it is dead. */
    uint32_t seen;       /* The last `if` that kept it in `opened`. */
    bool is_candidate;   /* It is in a copy, a phi or a group. Others need no segments. */
};

struct branch {
    uint32_t end, first_opened;
};

struct coalescer {
    struct mir_shader *machine;
    struct mir_value *values;
    struct web *webs;
    struct regalloc_segment_pool pool;
    LIST(uint32_t) copies;
    LIST(mir_ref) opened; /* Values in the order in which the walk found them live. */
    LIST(struct branch) branches;
};

static mir_ref find(const struct coalescer *coalescer, mir_ref value)
{
    struct web *webs = coalescer->webs;
    while (webs[value].parent != value)
        value = webs[value].parent = webs[webs[value].parent].parent;
    return value;
}

static void close_segment(struct coalescer *coalescer, mir_ref value, uint32_t start, uint32_t end)
{
    struct web *web = &coalescer->webs[value];
    regalloc_add_segment(&coalescer->pool, &web->rows, start, end, web->origin);
    web->live_until = 0;
}

static void note_use(struct coalescer *coalescer, const struct mir_loop_nest *nest, mir_ref value,
                     uint32_t at)
{
    struct web *web = &coalescer->webs[value];
    if (!web->is_candidate || web->live_until)
        return;
    uint32_t def = coalescer->values[value].def;
    if (!def && !mir_in_thread_payload(coalescer->machine, value)) {
        close_segment(coalescer, value, at - 1, at);
        return;
    }
    web->live_until = mir_extend_through_loops(nest, def + 1, at);
    if (coalescer->branches.count)
        *APPEND(coalescer->machine->arena, coalescer->opened) = value;
}

/* What only the second arm needs is dead in the first. */
static void pass_else(struct coalescer *coalescer, uint32_t at)
{
    struct branch branch = coalescer->branches.items[coalescer->branches.count - 1];
    for (uint32_t entry = branch.first_opened; entry < coalescer->opened.count; entry++) {
        mir_ref value = coalescer->opened.items[entry];
        uint32_t until = coalescer->webs[value].live_until;
        if (until && until <= branch.end && coalescer->values[value].per_channel)
            close_segment(coalescer, value, at, until);
    }
}

/* What either arm reads from before the `if` is live at the `if`. */
static void pass_if(struct coalescer *coalescer, uint32_t at)
{
    uint32_t kept = coalescer->branches.items[--coalescer->branches.count].first_opened;
    for (uint32_t entry = kept; entry < coalescer->opened.count; entry++) {
        mir_ref value = coalescer->opened.items[entry];
        struct web *web = &coalescer->webs[value];
        if (coalescer->values[value].def >= at || web->seen == at)
            continue;
        web->seen = at;
        web->live_until = MAX(web->live_until, at);
        coalescer->opened.items[kept++] = value;
    }
    coalescer->opened.count = coalescer->branches.count ? kept : 0;
}

static void find_segments(struct coalescer *coalescer)
{
    const struct mir_shader *machine = coalescer->machine;
    struct mir_loop_nest nest = mir_find_loops(machine);
    for (uint32_t at = machine->insts.count - 1; at > 0; at--) {
        const struct mir_inst *inst = &machine->insts.items[at];
        MIR_EACH_VALUE(def, mir_defs(machine, inst)) {
            const struct web *web = &coalescer->webs[*def];
            if (web->is_candidate && coalescer->values[*def].def == at)
                close_segment(coalescer, *def, at, MAX(web->live_until, at + 1));
        }
        if (inst->native.op == GEN_ENDIF)
            *APPEND(machine->arena, coalescer->branches) =
                (struct branch){at, coalescer->opened.count};
        else if (inst->native.op == GEN_ELSE)
            pass_else(coalescer, at);
        else if (inst->native.op == GEN_IF)
            pass_if(coalescer, at);
        MIR_EACH_VALUE(use, mir_uses(machine, inst))
            note_use(coalescer, &nest, *use, at);
        if (inst->copy_of)
            note_use(coalescer, &nest, inst->copy_of, at);
    }
    for (mir_ref value = 1; value < machine->values.count; value++) {
        if (coalescer->webs[value].live_until)
            close_segment(coalescer, value, 0, coalescer->webs[value].live_until);
    }
}

static bool interfere(struct coalescer *coalescer, mir_ref a, mir_ref b)
{
    return regalloc_sets_interfere(&coalescer->pool, &coalescer->webs[a].rows,
                                   &coalescer->webs[b].rows);
}

/* `kept` names the web from here on, and keeps its place in its group. */
static void unite(struct coalescer *coalescer, mir_ref kept, mir_ref merged)
{
    struct web *webs = coalescer->webs;
    struct mir_value *values = coalescer->values;
    webs[kept].rows = regalloc_unite_sets(&coalescer->pool, webs[kept].rows, webs[merged].rows);
    webs[merged].parent = kept;
    values[kept].response |= values[merged].response;
    values[kept].unspillable |= values[merged].unspillable;
    values[kept].def = MIN(values[kept].def, values[merged].def);
}

/* The registers that a merger of `count` members adds to a payload that ends the thread. */
static int growth_at_end(const struct mir_group *group, const struct mir_group *other, int count)
{
    const struct mir_group *last = group->ends_thread ? group : other;
    return last->ends_thread ? (count - last->count) * last->unit : 0;
}

/* Whether `other` can be laid over `group`, its first member at slot `shift`, to make `count`. */
static bool can_overlay(struct coalescer *coalescer, const struct mir_group *group,
                        const struct mir_group *other, int shift, int count)
{
    if (group->area ? other->area || other->ends_thread || count > group->count
                    : (group->ends_thread && other->ends_thread) ||
                          count * group->unit > MOST_GROUP_REGISTERS ||
                          growth_at_end(group, other, count) > coalescer->machine->room_at_end)
        return false;
    for (int slot = MAX(shift, 0); slot < MIN(group->count, shift + other->count); slot++) {
        mir_ref a = group->members[slot], b = other->members[slot - shift];
        /* Two responses in one register would make the second message wait for the first. That
         * is accepted only between the sources of a phi, where no payload is involved. */
        if ((coalescer->values[a].response && coalescer->values[b].response &&
             (group->is_payload || other->is_payload)) ||
            interfere(coalescer, a, b))
            return false;
    }
    return true;
}

static void merge_groups(struct coalescer *coalescer, mir_ref a, mir_ref b)
{
    struct mir_shader *machine = coalescer->machine;
    struct mir_value *values = coalescer->values;
    uint32_t number = values[a].group;
    struct mir_group *group = &machine->groups.items[number];
    struct mir_group *other = &machine->groups.items[values[b].group];
    int shift = values[a].slot - values[b].slot;
    int low = MIN(shift, 0), count = MAX(group->count, shift + other->count) - low;
    if (group == other || !can_overlay(coalescer, group, other, shift, count))
        return;
    machine->room_at_end -= growth_at_end(group, other, count);
    if (count > group->count) {
        mir_ref *members = NEW_ARRAY(machine->arena, mir_ref, count);
        memcpy(members - low, group->members, group->count * sizeof *members);
        group->members = members;
        group->count = count;
    }
    for (int slot = 0; slot < other->count; slot++) {
        mir_ref *member = &group->members[slot + shift - low];
        if (*member)
            unite(coalescer, *member, other->members[slot]);
        else
            *member = other->members[slot];
    }
    for (int slot = 0; slot < count; slot++) {
        values[group->members[slot]].group = number;
        values[group->members[slot]].slot = slot;
    }
    group->ends_thread |= other->ends_thread;
    group->is_payload |= other->is_payload;
    other->count = 0;
}

static bool is_allowed(const struct coalescer *coalescer, uint32_t at, mir_ref dst, mir_ref source,
                       enum mir_coalescing extent)
{
    const struct mir_value *values = coalescer->values;
    if (extent == MIR_COALESCE_ALL || (!values[dst].group && !values[source].group))
        return true;
    struct regalloc_segment_set rows = coalescer->webs[source].rows;
    const struct regalloc_segment *last = &coalescer->pool.nodes.items[rows.root];
    return extent == MIR_COALESCE_NEARBY && !values[source].group && rows.count == 1 &&
           last->start + NEARBY >= at && last->end <= at;
}

static void remove_copies(struct coalescer *coalescer, enum mir_coalescing extent)
{
    const struct mir_shader *machine = coalescer->machine;
    const struct mir_value *values = coalescer->values;
    /* Merging two groups constrains all their members, so those copies come last. */
    uint32_t deferred = 0;
    for (uint32_t entry = 0; entry < coalescer->copies.count; entry++) {
        uint32_t at = coalescer->copies.items[entry];
        const struct mir_inst *copy = &machine->insts.items[at];
        mir_ref dst = find(coalescer, copy->dst), source = find(coalescer, copy->copy_of);
        if (dst == source || !is_allowed(coalescer, at, dst, source, extent))
            continue;
        if (values[dst].group && values[source].group)
            coalescer->copies.items[deferred++] = at;
        else if (!interfere(coalescer, dst, source))
            unite(coalescer, values[dst].group ? dst : source, values[dst].group ? source : dst);
    }
    for (uint32_t entry = 0; entry < deferred; entry++) {
        const struct mir_inst *copy = &machine->insts.items[coalescer->copies.items[entry]];
        mir_ref dst = find(coalescer, copy->dst), source = find(coalescer, copy->copy_of);
        if (mir_in_thread_payload(machine, dst))
            merge_groups(coalescer, dst, source);
        else
            merge_groups(coalescer, source, dst);
    }
}

static void find_copies(struct coalescer *coalescer)
{
    const struct mir_shader *machine = coalescer->machine;
    struct web *webs = coalescer->webs;
    for (mir_ref value = 0; value < machine->values.count; value++)
        webs[value] = (struct web){
            .parent = value, .origin = value, .is_candidate = coalescer->values[value].group};
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        const struct mir_inst *inst = &machine->insts.items[at];
        mir_ref phi = coalescer->values[inst->dst].phi;
        if (phi)
            webs[inst->dst].is_candidate = webs[phi].is_candidate = true;
        if (!inst->copy_of)
            continue;
        if (!coalescer->values[inst->dst].modified && !coalescer->values[inst->dst].distinct)
            webs[inst->dst].origin = webs[inst->copy_of].origin;
        webs[inst->dst].is_candidate = webs[inst->copy_of].is_candidate = true;
        *APPEND(machine->arena, coalescer->copies) = at;
    }
}

static void rename_values(struct coalescer *coalescer)
{
    struct mir_shader *machine = coalescer->machine;
    mir_ref *names = NEW_UNSET(machine->arena, mir_ref, machine->values.count);
    for (mir_ref value = 0; value < machine->values.count; value++)
        names[value] = find(coalescer, value);
    for (uint32_t at = 1; at < machine->lists.count; at++)
        machine->lists.items[at] = names[machine->lists.items[at]];
    uint32_t kept = 1;
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        struct mir_inst *inst = &machine->insts.items[at];
        inst->dst = names[inst->dst];
        if (inst->copy_of && names[inst->copy_of] == inst->dst)
            continue;
        inst->copy_of = names[inst->copy_of];
        for (unsigned which = 0; which < ARRAY_LENGTH(inst->src); which++)
            inst->src[which] = names[inst->src[which]];
        machine->insts.items[kept++] = *inst;
    }
    machine->insts.count = kept;
}

static void leave_ssa(struct mir_shader *machine, bool removes_copies)
{
    mir_find_definitions(machine);
    struct coalescer coalescer = {
        .machine = machine,
        .values = machine->values.items,
        .pool.arena = machine->arena,
        .webs = NEW_UNSET(machine->arena, struct web, machine->values.count),
    };
    MIR_RESERVE(machine->arena, coalescer.pool.nodes, 2 * machine->values.count);
    find_copies(&coalescer);
    find_segments(&coalescer);
    for (mir_ref value = 1; value < machine->values.count; value++) {
        if (!coalescer.values[value].phi)
            continue;
        unite(&coalescer, coalescer.values[value].phi, value);
        coalescer.values[value].phi = 0;
    }
    if (removes_copies)
        remove_copies(&coalescer, machine->goals.coalescing);
    rename_values(&coalescer);
    machine->form = MIR_COALESCED;
}

mir_pass regalloc_coalesce, regalloc_join_phis;

bool regalloc_coalesce(struct mir_shader *machine)
{
    leave_ssa(machine, true);
    return true;
}

bool regalloc_join_phis(struct mir_shader *machine)
{
    if (machine->form != MIR_SSA)
        return false;
    leave_ssa(machine, false);
    return true;
}
