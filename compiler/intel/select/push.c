/* Chooses the uniforms that arrive in registers. The hardware pushes four ranges of 32-byte
 * pieces. One is a buffer that the driver fills, so it may hold any loose uniforms, in any order,
 * and the shader's own constants; the other three are ranges of uniform blocks as they lie.
 * A compute shader has only the first. The driver's buffer also has what the shader needs to
 * address bindless arrays and to check bounds. */
#include "intel/select/interface.h"

#include <stdlib.h>

enum { BLOCK_RANGES = 3, IMMEDIATE_ROOM = 16, BRIDGED_GAP = 2, BOUNDS_BITS = 32 };
enum { TO_BE_PLACED = NO_POSITION - 1 };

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

/* A pushed range is not bounds-checked, so the shader clears the words past the end itself. */
static void push_bounds(struct select_push_plan *plan, const struct reference *references,
                        uint32_t count)
{
    for (uint32_t at = 0; at < count; at++) {
        unsigned position = plan->positions[references[at].value];
        if (position != NO_POSITION)
            plan->guarded_registers |= (uint64_t)1 << position / 8;
    }
    for (uint32_t first = 0; first < plan->block_dwords; first += BOUNDS_BITS)
        plan->entries[plan->count++] = (struct gen_push){GEN_PUSH_BOUNDS, first};
}

struct driver_values {
    LIST(struct gen_push) records, handles;
};

static bool is_among(const struct gen_push *entries, uint32_t count, struct gen_push wanted)
{
    for (uint32_t at = 0; at < count; at++) {
        if (entries[at].resource == wanted.resource && entries[at].offset == wanted.offset)
            return true;
    }
    return false;
}

static void need_handle(struct arena *arena, struct driver_values *values, struct gen_push handle)
{
    if (!is_among(values->handles.items, values->handles.count, handle))
        *APPEND(arena, values->handles) = handle;
}

static void note_driver_values(struct arena *arena, const struct ir_shader *shader,
                               const struct ir_inst *inst, struct driver_values *values)
{
    const struct ir_resource *resource = &shader->program->resources.items[inst->index];
    struct gen_push record = {GEN_PUSH_RECORDS, inst->index};
    if (inst->bit_size != IR_64_BIT && resource->bindless)
        need_handle(arena, values, (struct gen_push){GEN_PUSH_SURFACES, inst->index});
    if (inst->bit_size == IR_64_BIT && resource->kind != IR_RESOURCE_GLOBAL &&
        !is_among(values->records.items, values->records.count, record)) {
        *APPEND(arena, values->records) = record;
        *APPEND(arena, values->records) = (struct gen_push){GEN_PUSH_RECORDS_HIGH, inst->index};
    }
    union ir_texture texture = {.bits = inst->detail};
    if (inst->op == IR_TEXTURE && texture.bindless_sampler)
        need_handle(arena, values, (struct gen_push){GEN_PUSH_SAMPLERS, texture.sampler});
}

static void push_loose(struct select_push_plan *plan, const struct ir_shader *shader, ir_ref value)
{
    if (plan->positions[value] != TO_BE_PLACED)
        return;
    plan->positions[value] = plan->count;
    plan->entries[plan->count++] =
        (struct gen_push){IR_DEFAULT_UNIFORMS, shader->insts[value].detail};
}

static bool is_to_be_placed(const struct select_push_plan *plan, const struct ir_shader *shader,
                            ir_ref value)
{
    return shader->insts[value].op == IR_UNIFORM && plan->positions[value] == TO_BE_PLACED;
}

/* The halves of a 64-bit value go side by side, where one operand can read them. */
static void push_pairs(struct select_push_plan *plan, const struct ir_shader *shader,
                       const ir_ref *pairs, uint32_t count)
{
    for (uint32_t at = 0; at < count; at++) {
        const ir_ref *halves = shader->insts[pairs[at]].src;
        if (halves[0] != halves[1] && is_to_be_placed(plan, shader, halves[0]) &&
            is_to_be_placed(plan, shader, halves[1])) {
            push_loose(plan, shader, halves[0]);
            push_loose(plan, shader, halves[1]);
        }
    }
}

struct select_push_plan *select_plan_push(struct arena *arena, const struct ir_shader *shader,
                                          const uint32_t *uses, unsigned registers)
{
    struct select_push_plan *plan = NEW_UNSET(arena, struct select_push_plan, 1);
    plan->count = 0;
    plan->guarded_registers = 0;
    plan->capacity = 8 * registers;
    plan->positions = NEW_UNSET(arena, uint16_t, shader->count);
    LIST(struct reference) loose = {0}, in_blocks = {0};
    LIST(ir_ref) pairs = {0};
    struct driver_values driver = {0};
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_PACK_64 && uses[at])
            *APPEND(arena, pairs) = at;
        else if (inst->op == IR_TEXTURE || ir_op_is(inst->op, IR_BUFFER | IR_IMAGE))
            note_driver_values(arena, shader, inst, &driver);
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
    uint32_t needed = driver.records.count + driver.handles.count;
    if (needed > room)
        refuse(arena, "the %s has too few registers left to address its arrays of descriptors",
               stage_name(shader->stage));
    room -= needed;
    /* What does not fit is loaded 64 bytes at a time, so leave out those with neighbouring
     * addresses. */
    if (loose.count > room) {
        qsort(loose.items, loose.count, sizeof *loose.items, by_address);
        loose.count = room;
    }
    room -= loose.count;
    if (shader->program->robust)
        room -= (room + BOUNDS_BITS) / (BOUNDS_BITS + 1);
    if (in_blocks.count)
        push_blocks(arena, plan, in_blocks.items, in_blocks.count, room / 8 * 8);
    plan->block_dwords = plan->count;

    for (uint32_t at = 0; at < driver.records.count; at++)
        plan->entries[plan->count++] = driver.records.items[at];
    for (uint32_t at = 0; at < loose.count; at++)
        plan->positions[loose.items[at].value] = TO_BE_PLACED;
    push_pairs(plan, shader, pairs.items, pairs.count);
    for (uint32_t at = 0; at < loose.count; at++)
        push_loose(plan, shader, loose.items[at].value);
    for (uint32_t at = 0; at < driver.handles.count; at++)
        plan->entries[plan->count++] = driver.handles.items[at];
    if (shader->program->robust)
        push_bounds(plan, in_blocks.items, in_blocks.count);
    plan->first_immediate = plan->count;
    return plan;
}

unsigned select_find_pushed(const struct select_push_plan *plan, enum gen_push_kind kind,
                            uint32_t which)
{
    unsigned at = plan->block_dwords;
    while (plan->entries[at].resource != kind || plan->entries[at].offset != which) {
        at++;
        assert(at < plan->first_immediate);
    }
    return at;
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
