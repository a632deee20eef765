/* At eight channels, one move can fill two neighbouring registers of a payload. It ignores the
 * execution mask, so this is done only outside control flow, where no channel is waiting. */
#include "gen/pair_moves.h"

static bool is_plain_move(const struct machine_inst *inst)
{
    const struct gen_inst *native = &inst->native;
    return native->op == GEN_MOV && native->size == 8 && !native->no_mask && !native->predicate &&
           !native->saturate && native->dst.type == native->src[0].type &&
           gen_type_size(native->dst.type) == 4 && !native->src[0].indirect &&
           !native->src[0].negate && !native->src[0].absolute && !inst->src[MODIFIED];
}

static bool are_neighbours(const struct machine *machine, value_id low, value_id high)
{
    const struct machine_value *values = machine->values.items;
    return values[low].group && values[low].group == values[high].group &&
           values[low].slot + 1 == values[high].slot;
}

static value_id pushed_register(const struct machine *machine, unsigned number)
{
    for (uint32_t at = 1; at < machine->groups.count; at++) {
        const struct machine_group *group = &machine->groups.items[at];
        if (group->area == AREA_PUSH && group->first == number)
            return group->members[0];
    }
    return 0;
}

/* Two different constants come from the push buffer, if its last register has room for them. */
static bool join_constants(struct machine *machine, struct push_plan *push,
                           struct machine_inst *joined, struct gen_operand high)
{
    uint32_t low = joined->native.src[0].immediate;
    if (low == high.immediate)
        return true;
    if (!machine->options->push_immediates)
        return false;
    unsigned dword = push_immediate_pair(push, low, high.immediate);
    joined->src[0] = dword == NO_POSITION ? 0 : pushed_register(machine, dword / 8);
    joined->native.src[0] = gen_region(gen_scalar(0, 4 * (dword % 8), GEN_UD), 1, 8, 0);
    joined->native.dst.type = GEN_UD;
    return joined->src[0];
}

/* Widens the source of `joined` so that its second row is the source of `high`, if a region can. */
static bool join_sources(struct machine *machine, struct push_plan *push,
                         struct machine_inst *joined, const struct machine_inst *high)
{
    struct gen_operand *source = &joined->native.src[0], other = high->native.src[0];
    if (source->file != other.file || source->number != other.number)
        return false;
    if (source->file == GEN_IMMEDIATE)
        return join_constants(machine, push, joined, other);
    if (gen_is_scalar(*source) && gen_is_scalar(other)) {
        int step = (other.offset - source->offset) / 4;
        if (step)
            *source = gen_region(*source, step, 8, 0);
        return joined->src[0] == high->src[0] && step >= 0 && step <= 4 && step != 3;
    }
    if (source->horizontal != 1 || other.horizontal != 1 || high->src[0] == joined->dst)
        return false;
    if (joined->src[0] == high->src[0])
        *source = gen_region(*source, 0, 8, 1);
    return joined->src[0] == high->src[0] || are_neighbours(machine, joined->src[0], high->src[0]);
}

static bool join(struct machine *machine, struct push_plan *push, struct machine_inst *low,
                 const struct machine_inst *high)
{
    if (!is_plain_move(low) || !is_plain_move(high) ||
        !are_neighbours(machine, low->dst, high->dst))
        return false;
    struct machine_inst joined = *low;
    if (!join_sources(machine, push, &joined, high))
        return false;
    joined.native.size = 16;
    joined.native.no_mask = true;
    joined.copy_of = 0;
    value_id defs[] = {low->dst, high->dst}, uses[] = {joined.src[0], high->src[0]};
    machine_set_lists(machine, &joined, (struct span){defs, 2}, (struct span){uses, 2});
    *low = joined;
    return true;
}

void pair_moves(struct machine *machine, struct push_plan *push)
{
    struct machine_inst *insts = machine->insts.items;
    uint32_t kept = 1, depth = 0;
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        unsigned op = insts[at].native.op;
        depth +=
            (op == GEN_IF || insts[at].role == ROLE_LOOP) - (op == GEN_ENDIF || op == GEN_WHILE);
        if (!depth && op == GEN_MOV && join(machine, push, &insts[kept - 1], &insts[at]))
            continue;
        if (kept < at)
            insts[kept] = insts[at];
        kept++;
    }
    machine->insts.count = kept;
}
