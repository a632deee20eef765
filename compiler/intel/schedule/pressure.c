/* The pass `reduce_pressure`: reorders the blocks that need more registers than the target.
 *
 * Invariant: a block's peak never rises, since it takes a new order only if that has a lower one.
 * An instruction is placed when another needs its result, or at once if it frees as many registers
 * as it takes. So of
 *
 *     a = load      b = load      c = load      s = a + b      t = s + c
 *
 * `c` waits until `t` needs it, and two values are live at the peak instead of three. Which needs
 * are served first makes a difference that no rule foresees, so two heuristics are tried. */
#include "intel/schedule/schedule.h"

enum heuristic {
    DEPTH_FIRST, /* Finishes one result of the block after another. */
    DELAYING,    /* Keeps the order, but puts off what adds pressure and depends on nothing. */
    HEURISTIC_COUNT,
};

enum { DONE = UINT32_MAX };

struct usage {
    uint32_t readers;      /* In this block, still to come. */
    uint32_t position_sum; /* Of those readers. When one is left, this is its position. */
};

struct frame {
    uint32_t node, edge;
};

struct scheduler {
    const struct mir_shader *machine;
    const struct schedule_graph *graph;
    const struct mir_lifetime *lifetimes;
    uint32_t *order, placed, block_end;
    uint32_t *blockers;
    struct usage *usages;
    LIST(uint32_t) candidates;
    LIST(struct frame) frames;
};

/* Each value counts once, however many operands name it. */
static bool is_first_mention(struct mir_span uses, const mir_ref *use)
{
    for (const mir_ref *earlier = uses.items; earlier < use; earlier++) {
        if (*earlier == *use)
            return false;
    }
    return true;
}

static int growth(const struct scheduler *scheduler, uint32_t at)
{
    const struct mir_shader *machine = scheduler->machine;
    const struct mir_inst *inst = &machine->insts.items[at];
    struct mir_span uses = mir_uses(machine, inst);
    int size = 0;
    MIR_EACH_VALUE(def, mir_defs(machine, inst))
        size += scheduler->lifetimes[*def].start == at ? machine->values.items[*def].size : 0;
    MIR_EACH_VALUE(use, uses) {
        if (scheduler->usages[*use].readers == 1 && is_first_mention(uses, use) &&
            scheduler->lifetimes[*use].end < scheduler->block_end)
            size -= machine->values.items[*use].size;
    }
    return size;
}

static void append(struct scheduler *scheduler, uint32_t at)
{
    const struct mir_shader *machine = scheduler->machine;
    const struct schedule_graph *graph = scheduler->graph;
    struct mir_span uses = mir_uses(machine, &machine->insts.items[at]);
    scheduler->order[scheduler->placed++] = at;
    scheduler->blockers[at] = DONE;
    for (uint32_t out = graph->nodes[at].first_out; out; out = graph->edges.items[out].next) {
        uint32_t after = graph->edges.items[out].to;
        if (!--scheduler->blockers[after] && after < scheduler->block_end)
            *APPEND(machine->arena, scheduler->candidates) = after;
    }
    if (at == scheduler->block_end)
        return;
    MIR_EACH_VALUE(use, uses) {
        struct usage *usage = &scheduler->usages[*use];
        if (!is_first_mention(uses, use))
            continue;
        usage->position_sum -= at;
        if (--usage->readers == 1)
            *APPEND(machine->arena, scheduler->candidates) = usage->position_sum;
    }
}

static void append_with_followers(struct scheduler *scheduler, uint32_t at)
{
    append(scheduler, at);
    while (scheduler->candidates.count) {
        uint32_t candidate = scheduler->candidates.items[--scheduler->candidates.count];
        if (!scheduler->blockers[candidate] && growth(scheduler, candidate) <= 0)
            append(scheduler, candidate);
    }
}

/* Of the instructions that `frame` still waits for, the first; or 0. */
static uint32_t next_blocker(const struct scheduler *scheduler, struct frame *frame)
{
    const struct schedule_graph *graph = scheduler->graph;
    uint32_t end = graph->nodes[frame->node + 1].first_in, first = 0;
    while (frame->edge < end && scheduler->blockers[graph->edges.items[frame->edge].from] == DONE)
        frame->edge++;
    for (uint32_t edge = frame->edge; edge < MIN(end, frame->edge + 4); edge++) {
        uint32_t from = graph->edges.items[edge].from;
        if (scheduler->blockers[from] != DONE && (!first || from < first))
            first = from;
    }
    return first;
}

static void place_with_predecessors(struct scheduler *scheduler, uint32_t at)
{
    struct arena *arena = scheduler->machine->arena;
    *APPEND(arena, scheduler->frames) = (struct frame){at, scheduler->graph->nodes[at].first_in};
    while (scheduler->frames.count) {
        struct frame *frame = &scheduler->frames.items[scheduler->frames.count - 1];
        uint32_t blocker = next_blocker(scheduler, frame);
        if (blocker) {
            *APPEND(arena, scheduler->frames) =
                (struct frame){blocker, scheduler->graph->nodes[blocker].first_in};
            continue;
        }
        scheduler->frames.count--;
        if (scheduler->blockers[frame->node] != DONE)
            append_with_followers(scheduler, frame->node);
    }
}

static bool is_needed_in_block(const struct scheduler *scheduler, uint32_t at)
{
    const struct schedule_graph *graph = scheduler->graph;
    for (uint32_t out = graph->nodes[at].first_out; out; out = graph->edges.items[out].next) {
        if (graph->edges.items[out].to < scheduler->block_end)
            return true;
    }
    return false;
}

static void order_block(struct scheduler *scheduler, enum heuristic heuristic, uint32_t start,
                        uint32_t end)
{
    const struct mir_shader *machine = scheduler->machine;
    scheduler->block_end = end;
    for (uint32_t at = start; at < end; at++) {
        struct mir_span uses = mir_uses(machine, &machine->insts.items[at]);
        MIR_EACH_VALUE(use, uses) {
            scheduler->usages[*use].readers += is_first_mention(uses, use);
            scheduler->usages[*use].position_sum += is_first_mention(uses, use) ? at : 0;
        }
    }
    for (uint32_t at = start; at < end; at++) {
        if (scheduler->blockers[at] == DONE)
            continue;
        bool can_wait = !scheduler->blockers[at] && growth(scheduler, at) > 0;
        if (heuristic == DELAYING ? !can_wait : !is_needed_in_block(scheduler, at) && !can_wait)
            place_with_predecessors(scheduler, at);
    }
    for (uint32_t at = start; at < end; at++) {
        if (scheduler->blockers[at] != DONE)
            place_with_predecessors(scheduler, at);
    }
    append(scheduler, end);
}

static uint32_t *find_order(struct scheduler *scheduler, enum heuristic heuristic)
{
    const struct mir_shader *machine = scheduler->machine;
    uint32_t count = machine->insts.count;
    scheduler->order = NEW_ARRAY(machine->arena, uint32_t, count);
    scheduler->placed = 1;
    for (uint32_t at = 1; at < count; at++)
        scheduler->blockers[at] =
            scheduler->graph->nodes[at + 1].first_in - scheduler->graph->nodes[at].first_in;
    for (uint32_t start = 1, at = 1; at < count; at++) {
        if (mir_ends_block(&machine->insts.items[at])) {
            order_block(scheduler, heuristic, start, at);
            start = at + 1;
        }
    }
    return scheduler->order;
}

mir_pass schedule_for_pressure;

bool schedule_for_pressure(struct mir_shader *machine)
{
    struct mir_liveness before = *mir_get_liveness(machine);
    uint32_t budget = machine->goals.pressure_target;
    if (before.peak <= budget)
        return false;
    struct arena *arena = machine->arena;
    const struct mir_loop_nest *nest = mir_get_loops(machine);
    const struct schedule_graph *graph = schedule_get_graph(machine);
    uint32_t count = machine->insts.count;
    size_t mark = arena->used;
    struct scheduler scheduler = {
        .machine = machine,
        .graph = graph,
        .lifetimes = before.values,
        .blockers = NEW_UNSET(arena, uint32_t, count),
        .usages = NEW_ARRAY(arena, struct usage, machine->values.count),
    };
    const uint32_t *orders[HEURISTIC_COUNT];
    const int32_t *pressures[HEURISTIC_COUNT + 1] = {[HEURISTIC_COUNT] = before.pressure};
    for (enum heuristic heuristic = 0; heuristic < HEURISTIC_COUNT; heuristic++) {
        orders[heuristic] = find_order(&scheduler, heuristic);
        pressures[heuristic] = mir_find_liveness(machine, nest, orders[heuristic]).pressure;
    }

    const struct mir_inst *insts = arena_copy(arena, machine->insts.items, count, sizeof *insts);
    bool changed = false;
    int32_t peaks[HEURISTIC_COUNT + 1] = {0};
    for (uint32_t start = 1, at = 1; at < count; at++) {
        for (unsigned heuristic = 0; heuristic <= HEURISTIC_COUNT; heuristic++)
            peaks[heuristic] = MAX(peaks[heuristic], pressures[heuristic][at - 1]);
        if (!mir_ends_block(&insts[at]))
            continue;
        unsigned best = HEURISTIC_COUNT;
        for (unsigned heuristic = HEURISTIC_COUNT;
             heuristic-- > 0 && peaks[best] > (int32_t)budget;)
            best = peaks[heuristic] < peaks[best] ? heuristic : best;
        for (uint32_t place = start; best < HEURISTIC_COUNT && place < at; place++)
            machine->insts.items[place] = insts[orders[best][place]];
        changed |= best < HEURISTIC_COUNT;
        memset(peaks, 0, sizeof peaks);
        start = at + 1;
    }
    arena_release(arena, mark);
    return changed;
}
