/* Lets narrow loads of neighbouring bytes share a message. Each becomes a load of the word around
 * it and an extraction; `load_combine` then merges those that have come to read the same words.
 *
 *     %a = load_memory:8 1, %p              %w = load_memory 1, %p
 *     %b = load_memory:8 1, %p + 1     ->   %v = load_memory 1, %p
 *                                           (%a is byte 0 of %w, and %b byte 1 of %v)
 *
 * An aligned word is inside the buffer if one of its bytes is. Where the alignment is not known,
 * the load is an unaligned one, and stays between bytes that the same block reads. */
#include "ir/formulas.h"
#include "passes/access.h"
#include "passes/rebuild.h"

#include <stdlib.h>

/* Aligned loads this many bytes apart may end up in one message. */
enum { REACH = 16 };

struct narrow_load {
    struct pass_access access;
    uint32_t block;
    ir_ref at;
};

/* What a load turns into. */
struct widening {
    uint8_t bytes;  /* 0 if it stays. */
    uint8_t before; /* How many of them come before its own. */
    bool is_unaligned;
};

static int32_t start_of(const struct narrow_load *load)
{
    return (int32_t)load->access.offset;
}

static int64_t end_of(const struct narrow_load *load)
{
    return (int64_t)start_of(load) + load->access.piece;
}

static int compare_groups(const struct narrow_load *a, const struct narrow_load *b)
{
    return a->block != b->block ? (a->block > b->block) - (a->block < b->block)
                                : memcmp(&a->access.base, &b->access.base, sizeof a->access.base);
}

static int compare_loads(const void *left, const void *right)
{
    const struct narrow_load *a = left, *b = right;
    return compare_groups(a, b) ?: (start_of(a) > start_of(b)) - (start_of(a) < start_of(b))
                                   ?: (a->at > b->at) - (a->at < b->at);
}

static void plan_aligned(const struct narrow_load *loads, uint32_t count, struct widening *plans)
{
    for (uint32_t at = 0; at < count; at++) {
        const struct narrow_load *load = &loads[at];
        bool has_neighbour = (at && end_of(load) - start_of(load - 1) <= REACH) ||
                             (at + 1 < count && end_of(load + 1) - start_of(load) <= REACH);
        uint32_t before = load->access.offset % 4;
        if ((has_neighbour || load->access.piece == 4) && before + load->access.piece <= 4)
            plans[load->at] = (struct widening){4, before, false};
    }
}

static void plan_unaligned(const struct narrow_load *loads, uint32_t count, struct widening *plans)
{
    int64_t last_end = end_of(&loads[count - 1]);
    for (uint32_t first = 0, next; first < count; first = next) {
        int64_t start = start_of(&loads[first]);
        int64_t bytes = last_end - start_of(loads) < 4 ? 2 : 4;
        start = MIN(start, last_end - bytes);
        for (next = first; next < count && end_of(&loads[next]) <= start + bytes;)
            next++;
        next = MAX(next, first + 1);
        if (start < start_of(loads) || start_of(&loads[next - 1]) == start_of(&loads[first]))
            continue;
        for (uint32_t at = first; at < next; at++)
            plans[loads[at].at] = (struct widening){bytes, start_of(&loads[at]) - start, true};
    }
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct widening *plans = rebuild->state;
    struct ir_builder *builder = &rebuild->builder;
    struct ir_inst inst = rebuild->old.insts[at];
    if (inst.op == IR_COMPONENT && plans[inst.src[0]].bytes) {
        ir_ref value = ir_component(builder, rebuild->map[inst.src[0]], 0);
        if (plans[inst.src[0]].before)
            value = ir_binary_imm(builder, IR_USHR, value, (uint64_t)8 * plans[inst.src[0]].before);
        rebuild_define(rebuild, at, ir_resize(builder, value, inst.bit_size, false));
        return at + 1;
    }
    if (!plans[at].bytes)
        return IR_NONE;
    ir_ref sources[IR_MEMORY_DATA];
    rebuild_address(rebuild, at, -plans[at].before, &inst, sources);
    inst.bit_size = ir_bit_size_with(8 * plans[at].bytes);
    inst.flags = (inst.flags & ~IR_UNALIGNED) | (plans[at].is_unaligned ? IR_UNALIGNED : 0);
    rebuild_define(rebuild, at, ir_emit(builder, inst, sources));
    return at + 1;
}

bool opt_widen_loads(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    if (!pass_analysis_of(pass)->has[IR_LOAD_MEMORY])
        return false;
    LIST(struct narrow_load) loads = {0};
    for (ir_ref at = 1, block = 0; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        block += ir_op_is(inst->op, IR_MARKER | IR_FENCE) || inst->op == IR_DISCARD_IF;
        if (inst->op == IR_LOAD_MEMORY && pass->analysis.uses[at] && !(inst->flags & IR_VOLATILE) &&
            (inst->bit_size != IR_32_BIT || inst->flags & IR_UNALIGNED))
            *APPEND(pass->arena, loads) =
                (struct narrow_load){pass_describe_access(shader, inst), block, at};
    }
    if (!loads.count)
        return false;
    qsort(loads.items, loads.count, sizeof *loads.items, compare_loads);
    struct widening *plans = NEW_ARRAY(pass->arena, struct widening, shader->count);
    for (uint32_t first = 0, end = 0; first < loads.count; first = end) {
        const struct narrow_load *group = &loads.items[first];
        while (end < loads.count && !compare_groups(group, &loads.items[end]))
            end++;
        if (pass_base_alignment(shader, &group->access.base) >= 4)
            plan_aligned(group, end - first, plans);
        else if (pass_may_join_unaligned(shader, &group->access))
            plan_unaligned(group, end - first, plans);
    }
    for (uint32_t at = 0; at < loads.count; at++) {
        if (plans[loads.items[at].at].bytes) {
            rebuild_shader(pass, visit, plans);
            return true;
        }
    }
    return false;
}
