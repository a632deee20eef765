/* Orders a block so that few values are live. A value is made only when something needs it, and
 * an instruction that frees as much as it takes runs as soon as it can. Which needs are served
 * first makes a difference that no rule foresees, so two ways are tried. */
#include "intel/schedule/schedule.h"

/* Finish one result of the block after another; or keep the order, but for what can wait. */
enum manner { DEPTH_FIRST, DELAYING, MANNER_COUNT };

enum { DONE = UINT32_MAX };

struct usage {
    uint32_t readers; /* In this block, still to come. */
    uint32_t which;   /* Their positions, added up: when one is left, its own. */
};

struct frame {
    uint32_t node, edge;
};

struct orderer {
    const struct mir_shader *machine;
    const struct graph *graph;
    const struct lifetime *lifetimes;
    uint32_t *order, placed, block_end;
    uint32_t *blockers;
    struct usage *usages;
    LIST(uint32_t) offers;
    LIST(struct frame) frames;
};

/* Each value counts once, however many operands name it. */
static bool is_first_mention(struct span uses, const mir_ref *use)
{
    for (const mir_ref *earlier = uses.items; earlier < use; earlier++) {
        if (*earlier == *use)
            return false;
    }
    return true;
}

static int growth(const struct orderer *orderer, uint32_t at)
{
    const struct mir_shader *machine = orderer->machine;
    const struct mir_inst *inst = &machine->insts.items[at];
    struct span uses = mir_uses(machine, inst);
    int size = 0;
    EACH_VALUE(def, mir_defs(machine, inst))
        size += orderer->lifetimes[*def].start == at ? machine->values.items[*def].size : 0;
    EACH_VALUE(use, uses) {
        if (orderer->usages[*use].readers == 1 && is_first_mention(uses, use) &&
            orderer->lifetimes[*use].end < orderer->block_end)
            size -= machine->values.items[*use].size;
    }
    return size;
}

static void append(struct orderer *orderer, uint32_t at)
{
    const struct mir_shader *machine = orderer->machine;
    const struct graph *graph = orderer->graph;
    struct span uses = mir_uses(machine, &machine->insts.items[at]);
    orderer->order[orderer->placed++] = at;
    orderer->blockers[at] = DONE;
    for (uint32_t out = graph->nodes[at].first_out; out; out = graph->edges.items[out].next) {
        uint32_t after = graph->edges.items[out].to;
        if (!--orderer->blockers[after] && after < orderer->block_end)
            *APPEND(machine->arena, orderer->offers) = after;
    }
    if (at == orderer->block_end)
        return;
    EACH_VALUE(use, uses) {
        struct usage *usage = &orderer->usages[*use];
        if (!is_first_mention(uses, use))
            continue;
        usage->which -= at;
        if (--usage->readers == 1)
            *APPEND(machine->arena, orderer->offers) = usage->which;
    }
}

static void append_with_followers(struct orderer *orderer, uint32_t at)
{
    append(orderer, at);
    while (orderer->offers.count) {
        uint32_t offer = orderer->offers.items[--orderer->offers.count];
        if (!orderer->blockers[offer] && growth(orderer, offer) <= 0)
            append(orderer, offer);
    }
}

/* Of the instructions that `frame` still waits for, the first; or 0. */
static uint32_t next_blocker(const struct orderer *orderer, struct frame *frame)
{
    const struct graph *graph = orderer->graph;
    uint32_t end = graph->nodes[frame->node + 1].first_in, first = 0;
    while (frame->edge < end && orderer->blockers[graph->edges.items[frame->edge].from] == DONE)
        frame->edge++;
    for (uint32_t edge = frame->edge; edge < MIN(end, frame->edge + 4); edge++) {
        uint32_t from = graph->edges.items[edge].from;
        if (orderer->blockers[from] != DONE && (!first || from < first))
            first = from;
    }
    return first;
}

static void demand(struct orderer *orderer, uint32_t at)
{
    struct arena *arena = orderer->machine->arena;
    *APPEND(arena, orderer->frames) = (struct frame){at, orderer->graph->nodes[at].first_in};
    while (orderer->frames.count) {
        struct frame *frame = &orderer->frames.items[orderer->frames.count - 1];
        uint32_t blocker = next_blocker(orderer, frame);
        if (blocker) {
            *APPEND(arena, orderer->frames) =
                (struct frame){blocker, orderer->graph->nodes[blocker].first_in};
            continue;
        }
        orderer->frames.count--;
        if (orderer->blockers[frame->node] != DONE)
            append_with_followers(orderer, frame->node);
    }
}

static bool is_needed_in_block(const struct orderer *orderer, uint32_t at)
{
    const struct graph *graph = orderer->graph;
    for (uint32_t out = graph->nodes[at].first_out; out; out = graph->edges.items[out].next) {
        if (graph->edges.items[out].to < orderer->block_end)
            return true;
    }
    return false;
}

static void order_block(struct orderer *orderer, enum manner manner, uint32_t start, uint32_t end)
{
    const struct mir_shader *machine = orderer->machine;
    orderer->block_end = end;
    for (uint32_t at = start; at < end; at++) {
        struct span uses = mir_uses(machine, &machine->insts.items[at]);
        EACH_VALUE(use, uses) {
            orderer->usages[*use].readers += is_first_mention(uses, use);
            orderer->usages[*use].which += is_first_mention(uses, use) ? at : 0;
        }
    }
    for (uint32_t at = start; at < end; at++) {
        if (orderer->blockers[at] == DONE)
            continue;
        bool can_wait = !orderer->blockers[at] && growth(orderer, at) > 0;
        if (manner == DELAYING ? !can_wait : !is_needed_in_block(orderer, at) && !can_wait)
            demand(orderer, at);
    }
    for (uint32_t at = start; at < end; at++) {
        if (orderer->blockers[at] != DONE)
            demand(orderer, at);
    }
    append(orderer, end);
}

static uint32_t *find_order(struct orderer *orderer, enum manner manner)
{
    const struct mir_shader *machine = orderer->machine;
    uint32_t count = machine->insts.count;
    orderer->order = NEW_ARRAY(machine->arena, uint32_t, count);
    orderer->placed = 1;
    for (uint32_t at = 1; at < count; at++)
        orderer->blockers[at] =
            orderer->graph->nodes[at + 1].first_in - orderer->graph->nodes[at].first_in;
    for (uint32_t start = 1, at = 1; at < count; at++) {
        if (ends_block(&machine->insts.items[at])) {
            order_block(orderer, manner, start, at);
            start = at + 1;
        }
    }
    return orderer->order;
}

void reorder_for_pressure(struct mir_shader *machine, const struct loop_nest *nest, unsigned budget)
{
    struct arena *arena = machine->arena;
    uint32_t count = machine->insts.count;
    size_t mark = arena->used;
    struct graph graph = find_dependencies(machine);
    struct liveness before = find_liveness(machine, nest, NULL);
    struct orderer orderer = {
        .machine = machine,
        .graph = &graph,
        .lifetimes = before.values,
        .blockers = NEW_UNSET(arena, uint32_t, count),
        .usages = NEW_ARRAY(arena, struct usage, machine->values.count),
    };
    const uint32_t *orders[MANNER_COUNT];
    const int32_t *pressures[MANNER_COUNT + 1] = {[MANNER_COUNT] = before.pressure};
    for (enum manner manner = 0; manner < MANNER_COUNT; manner++) {
        orders[manner] = find_order(&orderer, manner);
        pressures[manner] = find_liveness(machine, nest, orders[manner]).pressure;
    }

    const struct mir_inst *insts = arena_copy(arena, machine->insts.items, count, sizeof *insts);
    int32_t peaks[MANNER_COUNT + 1] = {0};
    for (uint32_t start = 1, at = 1; at < count; at++) {
        for (unsigned manner = 0; manner <= MANNER_COUNT; manner++)
            peaks[manner] = MAX(peaks[manner], pressures[manner][at - 1]);
        if (!ends_block(&insts[at]))
            continue;
        unsigned best = MANNER_COUNT;
        for (unsigned manner = MANNER_COUNT; manner-- > 0 && peaks[best] > (int32_t)budget;)
            best = peaks[manner] < peaks[best] ? manner : best;
        for (uint32_t place = start; best < MANNER_COUNT && place < at; place++)
            machine->insts.items[place] = insts[orders[best][place]];
        memset(peaks, 0, sizeof peaks);
        start = at + 1;
    }
    arena_release(arena, mark);
}
