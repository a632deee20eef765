/* Chooses the uniforms that arrive in registers. The hardware pushes four ranges of 32-byte
 * pieces. One is a buffer that the driver fills, so it may hold any loose uniforms, in any order,
 * and the shader's own constants; the other three are ranges of uniform blocks as they lie.
 * A compute shader has only the first. */
#include "intel/select/interface.h"

#include <stdlib.h>

enum { BLOCK_RANGES = 3, IMMEDIATE_ROOM = 16, BRIDGED_GAP = 2 };

struct reference {
    uint32_t resource, offset, uses;
    ir_ref value;
};

/* References `first` to `last` of the sorted ones. */
struct range {
    uint32_t first, last;
    int32_t score;
};

static int by_address(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;
    if (a->resource != b->resource)
        return a->resource < b->resource ? -1 : 1;
    return a->offset < b->offset ? -1 : a->offset > b->offset;
}

static int by_score(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->first < b->first ? -1 : 1;
}

static void pad(struct select_push_plan *plan)
{
    while (plan->count % 8)
        plan->entries[plan->count++] = (struct gen_push){GEN_PUSH_PADDING, 0};
}

static void push_range(struct select_push_plan *plan, const struct reference *references,
                       struct range range, uint32_t capacity)
{
    uint32_t start = references[range.first].offset / 32 * 32, base = plan->count;
    for (uint32_t at = range.first; at <= range.last; at++) {
        uint32_t position = base + (references[at].offset - start) / 4;
        if (position >= capacity)
            return;
        plan->positions[references[at].value] = position;
        for (; plan->count <= (position | 7); plan->count++)
            plan->entries[plan->count] =
                (struct gen_push){references[at].resource, start + 4 * (plan->count - base)};
    }
}

static void push_blocks(struct arena *arena, struct select_push_plan *plan,
                        struct reference *references, uint32_t count, uint32_t capacity)
{
    qsort(references, count, sizeof *references, by_address);
    struct range *ranges = NEW_UNSET(arena, struct range, count);
    uint32_t range_count = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t step = at ? references[at].offset / 32 - references[at - 1].offset / 32 : 0;
        if (!at || references[at].resource != references[at - 1].resource ||
            step > BRIDGED_GAP + 1) {
            ranges[range_count++] = (struct range){.first = at};
            step = 1;
        }
        ranges[range_count - 1].last = at;
        ranges[range_count - 1].score += (int32_t)(2 * references[at].uses - step);
    }
    qsort(ranges, range_count, sizeof *ranges, by_score);
    for (uint32_t at = 0; at < MIN(range_count, BLOCK_RANGES); at++)
        push_range(plan, references, ranges[at], capacity);
}

struct select_push_plan *select_plan_push(struct arena *arena, const struct ir_shader *shader,
                                          const uint32_t *uses, unsigned registers)
{
    struct select_push_plan *plan = NEW_UNSET(arena, struct select_push_plan, 1);
    plan->count = 0;
    plan->capacity = 8 * registers;
    plan->positions = NEW_UNSET(arena, uint16_t, shader->count);
    LIST(struct reference) loose = {0}, in_blocks = {0};
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op != IR_UNIFORM || !uses[at])
            continue;
        struct reference reference = {inst->index, inst->detail, uses[at], at};
        plan->positions[at] = NO_POSITION;
        if (inst->index == IR_DEFAULT_UNIFORMS)
            *APPEND(arena, loose) = reference;
        else if (shader->stage != STAGE_COMPUTE)
            *APPEND(arena, in_blocks) = reference;
    }

    uint32_t room = plan->capacity - MIN(IMMEDIATE_ROOM, plan->capacity / 32 * 8);
    /* What does not fit is loaded 64 bytes at a time, so leave out those with neighbouring
     * addresses. */
    if (loose.count > room) {
        qsort(loose.items, loose.count, sizeof *loose.items, by_address);
        loose.count = room;
    }
    if (in_blocks.count)
        push_blocks(arena, plan, in_blocks.items, in_blocks.count, (room - loose.count) / 8 * 8);
    for (uint32_t at = 0; at < loose.count; at++) {
        plan->positions[loose.items[at].value] = plan->count;
        plan->entries[plan->count++] =
            (struct gen_push){IR_DEFAULT_UNIFORMS, loose.items[at].offset};
    }
    plan->first_immediate = plan->count;
    return plan;
}

unsigned select_push_immediate(struct select_push_plan *plan, uint32_t bits)
{
    for (uint32_t at = plan->first_immediate; at < plan->count; at++) {
        if (plan->entries[at].offset == bits)
            return at;
    }
    if (plan->count == plan->capacity)
        return NO_POSITION;
    plan->entries[plan->count] = (struct gen_push){GEN_PUSH_IMMEDIATE, bits};
    return plan->count++;
}

void select_close_push(struct select_push_plan *plan, struct gen_layout *layout)
{
    uint32_t used = plan->count;
    pad(plan);
    layout->push = plan->entries;
    layout->push_count = plan->capacity = plan->count;
    plan->count = used;
}
