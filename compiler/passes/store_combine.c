/* Merges a store into a later one of its block that overwrites or adjoins it. The earlier one may
 * wait only while nothing could see or change its words. */
#include "ir/formulas.h"
#include "passes/access.h"
#include "passes/rebuild.h"

#include <stdlib.h>

enum { MOST_WAITING = 16 };

static_assert((int)IR_MEMORY_DATA == (int)IR_ENTRY_DATA, "both kinds of store are merged alike");

struct store {
    struct pass_access access; /* As merged so far. */
    int32_t moved;             /* In bytes, from the instruction's own address. */
    ir_ref data[4];
    bool merged_away;
    bool is_unaligned; /* Of two narrow stores that are joined. */
};

struct waiting {
    struct store *stores[MOST_WAITING];
    unsigned count;
};

static void remove_waiting(struct waiting *waiting, unsigned which)
{
    waiting->count--;
    for (; which < waiting->count; which++)
        waiting->stores[which] = waiting->stores[which + 1];
}

/* Two narrow stores become one of twice the size, so four bytes take two runs of the pass. */
static bool merge_pieces(const struct ir_shader *shader, struct store *earlier, struct store *later)
{
    uint32_t piece = later->access.piece;
    int32_t apart = (int32_t)(earlier->access.offset - later->access.offset);
    if (earlier->access.piece != piece || earlier->data[1] || later->data[1])
        return false;
    if (!apart)
        return earlier->merged_away = true;
    uint32_t start = apart < 0 ? earlier->access.offset : later->access.offset;
    if (piece == 4 || abs(apart) != (int32_t)piece)
        return false;
    /* Where the alignment is known, a pair that misses it would keep two that have it apart. */
    bool knows_alignment = pass_base_alignment(shader, &later->access.base) >= 2 * piece;
    if (knows_alignment ? start % (2 * piece) : !pass_may_join_unaligned(shader, &later->access))
        return false;
    later->data[1] = apart < 0 ? later->data[0] : earlier->data[0];
    later->data[0] = apart < 0 ? earlier->data[0] : later->data[0];
    later->access.offset = start;
    later->access.piece *= 2;
    later->moved = MIN(apart, 0);
    later->is_unaligned = !knows_alignment;
    return earlier->merged_away = true;
}

static bool merge(const struct ir_shader *shader, struct store *earlier, struct store *later)
{
    if (!pass_same_base(&earlier->access, &later->access))
        return false;
    if (earlier->access.piece || later->access.piece)
        return merge_pieces(shader, earlier, later);
    int32_t apart = pass_access_distance(&later->access, &earlier->access);
    int32_t earlier_end = apart + (int32_t)earlier->access.words;
    int32_t first = MIN(apart, 0), end = MAX(earlier_end, (int32_t)later->access.words);
    bool gap = apart > (int32_t)later->access.words || earlier_end < 0;
    if (!pass_fits_one_message(shader, &later->access, first, end) ||
        (gap && later->access.base.space == SPACE_BUFFER))
        return false;
    ir_ref data[4] = {0};
    for (uint32_t which = 0; which < earlier->access.words; which++)
        data[apart - first + (int32_t)which] = earlier->data[which];
    for (uint32_t which = 0; which < later->access.words; which++) {
        if (later->data[which])
            data[(int32_t)which - first] = later->data[which];
    }
    memcpy(later->data, data, sizeof data);
    later->access.offset += 4 * (uint32_t)first;
    later->access.words = (uint32_t)(end - first);
    later->moved += 4 * first;
    earlier->merged_away = true;
    return true;
}

/* Goes on to an access, which is `store` if that is not NULL. Returns whether any merged. */
static bool step_over_access(const struct ir_shader *shader, struct waiting *waiting,
                             const struct pass_access *access, struct store *store)
{
    bool any = false;
    for (unsigned which = waiting->count; which--;) {
        struct store *earlier = waiting->stores[which];
        bool merged = store && merge(shader, earlier, store);
        if (merged || pass_may_change(shader->program, &earlier->access, access))
            remove_waiting(waiting, which);
        any |= merged;
    }
    if (store && waiting->count == MOST_WAITING)
        remove_waiting(waiting, 0);
    if (store)
        waiting->stores[waiting->count++] = store;
    return any;
}

static bool find_merges(struct pass *pass, struct store **stores)
{
    const struct ir_shader *shader = pass->shader;
    struct waiting waiting = {0};
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (ir_op_is(inst->op, IR_PURE))
            continue;
        if (inst->flags & IR_VOLATILE) {
            waiting.count = 0;
        } else if (inst->op == IR_STORE_MEMORY || inst->op == IR_STORE_OUTPUT) {
            struct store *store = stores[at] = NEW(pass->arena, struct store);
            store->access = pass_describe_access(shader, inst);
            for (unsigned which = 0; which < store->access.words; which++)
                store->data[which] = ir_source(shader, inst, IR_MEMORY_DATA + which);
            any |= step_over_access(shader, &waiting, &store->access, store);
        } else if (ir_op_is(inst->op, IR_LOAD) || inst->op == IR_STORE_IMAGE) {
            struct pass_access access = pass_describe_access(shader, inst);
            if (pass->analysis.uses[at])
                step_over_access(shader, &waiting, &access, NULL);
        } else {
            waiting.count = ir_op_is(inst->op, IR_EFFECT | IR_MARKER) ? 0 : waiting.count;
        }
    }
    return any;
}

static ir_ref join_pieces(struct ir_builder *builder, ir_ref low, ir_ref high)
{
    if (ir_bit_size_of(builder->shader, low) == IR_16_BIT)
        return ir_binary(builder, IR_PACK_32, low, high);
    low = ir_resize(builder, low, IR_16_BIT, false);
    high = ir_resize(builder, high, IR_16_BIT, false);
    return ir_binary(builder, IR_IOR, low, ir_binary_imm(builder, IR_ISHL, high, 8));
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct store *store = ((struct store **)rebuild->state)[at];
    if (!store)
        return IR_NONE;
    if (store->merged_away)
        return at + 1;
    struct ir_inst inst;
    ir_ref sources[IR_MEMORY_DATA + 4];
    rebuild_address(rebuild, at, store->moved, &inst, sources);
    for (unsigned which = 0; which < store->access.words; which++)
        sources[IR_MEMORY_DATA + which] = rebuilt(rebuild, store->data[which]);
    if (store->access.piece && store->data[1]) {
        ir_ref high = rebuilt(rebuild, store->data[1]);
        sources[IR_MEMORY_DATA] = join_pieces(&rebuild->builder, sources[IR_MEMORY_DATA], high);
        inst.flags = (inst.flags & ~IR_UNALIGNED) | (store->is_unaligned ? IR_UNALIGNED : 0);
    }
    inst.count = IR_MEMORY_DATA + store->access.words;
    ir_emit(&rebuild->builder, inst, sources);
    return at + 1;
}

bool opt_store_combine(struct pass *pass)
{
    if (!pass_analysis_of(pass)->has[IR_STORE_MEMORY] &&
        !pass_analysis_of(pass)->has[IR_STORE_OUTPUT])
        return false;
    struct store **stores = NEW_ARRAY(pass->arena, struct store *, pass->shader->count);
    if (!find_merges(pass, stores))
        return false;
    rebuild_shader(pass, visit, stores);
    return true;
}
