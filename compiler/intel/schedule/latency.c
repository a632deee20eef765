/* The pass `schedule`: list scheduling by the critical path, on the clock of the cycle estimate.
 *
 * Invariant: at no moment are more registers live than the target, or than the incoming order had
 * there. `before` holds the pressure at each position of the incoming order, and the oldest
 * instruction that is not yet placed may always go next. Any other may go ahead of its turn only if
 * its result has room at every position that it passes, which are then charged for it.
 *
 * Take two independent look-ups, with a register for each result:
 *
 *     a = sample u      b = a * 2      c = sample v      d = b + c
 *
 * Once `a` is issued, `b` must wait 750 cycles and `c` is ready. If one more register is free
 * before `b`, the order becomes a, c, b, d and the two waits overlap. If not, `c` is held back. */
#include "intel/schedule/schedule.h"

#include "intel/isa/timing.h"
#include "support/heap.h"

enum {
    WINDOW = 1024, /* How far ahead of its turn an instruction may go. */
    STEP = 8,      /* Entries of `before` that one of the host's vector instructions handles. */
    PAST = -16384, /* The pressure given to positions before the oldest, so that none is a peak. */
    /* One register in this many is kept for instructions that lead to a message. Others only fill
     * a wait, whereas a message that starts early shortens the next one. */
    MESSAGE_SHARE = 6,
};

enum queue { QUEUE_FPU, QUEUE_MATH, QUEUE_OTHER, QUEUE_COUNT };

struct progress {
    uint32_t blockers; /* Predecessors that are not placed; DONE once it is placed itself. */
    uint32_t earliest; /* The time at which its sources are ready. */
};

enum { DONE = UINT32_MAX };

struct scheduler {
    const struct mir_shader *machine;
    const struct schedule_graph *graph;
    const struct mir_lifetime *lifetimes;
    struct progress *progress;
    uint32_t *order, placed;
    uint32_t oldest, block_end;
    uint32_t time, unit_free[GEN_UNIT_COUNT];
    struct heap ready[QUEUE_COUNT];
    struct heap waiting;   /* For a latency to pass. */
    struct heap held_back; /* For registers. */

    bool tight; /* Some order of this block could pass the budget, so pressure is tracked. */
    int budget;
    int16_t *before;   /* By position: the registers live just before, as things stand. */
    uint32_t *readers; /* By value: its uses in this block that are still to come. */
};

/* An entry of a heap. Among equal keys, the earliest instruction comes first. */
static uint64_t entry(uint32_t key, uint32_t at)
{
    return (uint64_t)key << 32 | (uint32_t)~at;
}

static uint32_t index_of(uint64_t item)
{
    return ~(uint32_t)item;
}

static void make_ready(struct scheduler *scheduler, uint32_t at)
{
    const struct schedule_node *node = &scheduler->graph->nodes[at];
    enum queue queue = node->unit == GEN_UNIT_FPU    ? QUEUE_FPU
                       : node->unit == GEN_UNIT_MATH ? QUEUE_MATH
                                                     : QUEUE_OTHER;
    heap_push(&scheduler->ready[queue], entry(node->priority, at));
}

static void release(struct scheduler *scheduler, uint32_t at)
{
    uint32_t earliest = scheduler->progress[at].earliest;
    if (earliest <= scheduler->time)
        make_ready(scheduler, at);
    else
        heap_push(&scheduler->waiting, entry(~earliest, at));
}

static void add_pressure(struct scheduler *scheduler, uint32_t last, int amount)
{
    for (int64_t end = last + 1; end > scheduler->oldest; end -= STEP) {
        int16_t *rows = scheduler->before + end - STEP;
        for (unsigned at = 0; at < STEP; at++)
            rows[at] = (int16_t)(rows[at] + amount);
    }
}

static int peak_pressure(const struct scheduler *scheduler, uint32_t last)
{
    int16_t peaks[STEP] = {0}, peak = 0;
    for (int64_t end = last + 1; end > scheduler->oldest; end -= STEP) {
        const int16_t *rows = scheduler->before + end - STEP;
        for (unsigned at = 0; at < STEP; at++)
            peaks[at] = MAX(peaks[at], rows[at]);
    }
    for (unsigned at = 0; at < STEP; at++)
        peak = MAX(peak, peaks[at]);
    return peak;
}

static int new_registers(const struct scheduler *scheduler, uint32_t at)
{
    const struct mir_shader *machine = scheduler->machine;
    int size = 0;
    MIR_EACH_VALUE(def, mir_defs(machine, &machine->insts.items[at]))
        size += scheduler->lifetimes[*def].start == at ? machine->values.items[*def].size : 0;
    return size;
}

static bool dies_in_block(const struct scheduler *scheduler, mir_ref value)
{
    return scheduler->lifetimes[value].end < scheduler->block_end;
}

static bool has_room(const struct scheduler *scheduler, uint32_t at)
{
    if (!scheduler->tight || at == scheduler->oldest)
        return true;
    if (at > scheduler->oldest + WINDOW)
        return false;
    const struct mir_shader *machine = scheduler->machine;
    int growth = new_registers(scheduler, at), budget = scheduler->budget;
    MIR_EACH_VALUE(use, mir_uses(machine, &machine->insts.items[at])) {
        if (scheduler->readers[*use] == 1 && dies_in_block(scheduler, *use))
            growth -= machine->values.items[*use].size;
    }
    if (!scheduler->graph->nodes[at].feeds_message)
        budget -= budget / MESSAGE_SHARE;
    return growth <= 0 || peak_pressure(scheduler, at) + growth <= budget;
}

static void track_pressure(struct scheduler *scheduler, uint32_t at)
{
    const struct mir_shader *machine = scheduler->machine;
    int growth = new_registers(scheduler, at);
    MIR_EACH_VALUE(use, mir_uses(machine, &machine->insts.items[at])) {
        if (--scheduler->readers[*use] || !dies_in_block(scheduler, *use))
            continue;
        uint32_t end = scheduler->lifetimes[*use].end;
        if (end == at)
            growth -= machine->values.items[*use].size;
        else if (end <= scheduler->oldest + WINDOW)
            add_pressure(scheduler, end, -machine->values.items[*use].size);
    }
    if (growth && at > scheduler->oldest)
        add_pressure(scheduler, at, growth);
}

static void issue(struct scheduler *scheduler, uint32_t at)
{
    const struct schedule_graph *graph = scheduler->graph;
    const struct schedule_node *node = &graph->nodes[at];
    uint32_t time = MAX(scheduler->time, scheduler->progress[at].earliest) + node->issue;
    scheduler->time = time = MAX(time, scheduler->unit_free[node->unit]);
    scheduler->unit_free[node->unit] = time + node->busy;
    scheduler->order[scheduler->placed++] = at;
    scheduler->progress[at].blockers = DONE;
    for (uint32_t out = node->first_out; out; out = graph->edges.items[out].next) {
        const struct schedule_edge *edge = &graph->edges.items[out];
        struct progress *after = &scheduler->progress[edge->to];
        after->earliest = MAX(after->earliest, time + edge->latency);
        if (!--after->blockers && edge->to < scheduler->block_end)
            release(scheduler, edge->to);
    }
}

/* The queue whose first instruction can start soonest, and among those is the most urgent. */
static struct heap *best_queue(struct scheduler *scheduler, uint32_t *start)
{
    struct heap *best = NULL;
    *start = UINT32_MAX;
    for (struct heap *queue = scheduler->ready; queue < scheduler->ready + QUEUE_COUNT; queue++) {
        if (!queue->count)
            continue;
        const struct schedule_node *node = &scheduler->graph->nodes[index_of(queue->items[0])];
        uint32_t time = MAX(scheduler->time + node->issue, scheduler->unit_free[node->unit]);
        time -= node->issue;
        if (!best || time < *start || (time == *start && queue->items[0] > best->items[0])) {
            best = queue;
            *start = time;
        }
    }
    return best;
}

static uint32_t next_instruction(struct scheduler *scheduler)
{
    struct heap *waiting = &scheduler->waiting, *held_back = &scheduler->held_back;
    /* Only one is let go at a time, since it will mostly take the room that the others need. */
    if (held_back->count && has_room(scheduler, index_of(held_back->items[0])))
        make_ready(scheduler, index_of(heap_pop(held_back)));
    for (;;) {
        uint32_t soonest = UINT32_MAX, start;
        while (waiting->count &&
               (soonest = ~(uint32_t)(waiting->items[0] >> 32)) <= scheduler->time) {
            make_ready(scheduler, index_of(heap_pop(waiting)));
            soonest = UINT32_MAX;
        }
        struct heap *queue = best_queue(scheduler, &start);
        if (soonest < start) {
            scheduler->time = soonest;
            continue;
        }
        if (!queue)
            return index_of(heap_pop(held_back));
        uint32_t at = index_of(heap_pop(queue));
        if (has_room(scheduler, at))
            return at;
        heap_push(held_back, entry(0, at));
    }
}

/* Whether some order of the block could run out of registers. */
static bool is_tight(const struct scheduler *scheduler, uint32_t start)
{
    int most = scheduler->before[start];
    for (uint32_t at = start; at < scheduler->block_end && most <= scheduler->budget; at++)
        most += new_registers(scheduler, at);
    return most > scheduler->budget;
}

static void schedule_block(struct scheduler *scheduler, uint32_t start, uint32_t end)
{
    const struct mir_shader *machine = scheduler->machine;
    scheduler->oldest = start;
    scheduler->block_end = end;
    scheduler->tight = is_tight(scheduler, start);
    for (uint32_t at = start; at < end; at++) {
        if (!scheduler->progress[at].blockers)
            release(scheduler, at);
    }
    if (scheduler->tight) {
        for (unsigned back = 1; back <= STEP; back++)
            (scheduler->before + start)[-(int)back] = PAST;
        for (uint32_t at = start; at < end; at++) {
            MIR_EACH_VALUE(use, mir_uses(machine, &machine->insts.items[at]))
                scheduler->readers[*use]++;
        }
    }
    while (scheduler->placed < end) {
        uint32_t at = next_instruction(scheduler);
        issue(scheduler, at);
        if (!scheduler->tight)
            continue;
        track_pressure(scheduler, at);
        while (scheduler->progress[scheduler->oldest].blockers == DONE)
            scheduler->oldest++;
        for (unsigned back = 1; back <= STEP; back++)
            (scheduler->before + scheduler->oldest)[-(int)back] = PAST;
    }
    issue(scheduler, end);
}

mir_pass schedule_for_latency;

bool schedule_for_latency(struct mir_shader *machine)
{
    struct arena *arena = machine->arena;
    const struct mir_liveness *liveness = mir_get_liveness(machine);
    const struct schedule_graph *graph = schedule_get_graph(machine);
    uint32_t count = machine->insts.count;
    struct mir_inst *scheduled = NEW_UNSET(arena, struct mir_inst, count);
    size_t mark = arena->used;
    uint32_t *order = NEW_UNSET(arena, uint32_t, count);
    struct scheduler scheduler = {
        .machine = machine,
        .graph = graph,
        .lifetimes = liveness->values,
        .progress = NEW_UNSET(arena, struct progress, count),
        .order = order,
        .placed = 1,
        .waiting.items = NEW_UNSET(arena, uint64_t, count),
        .held_back.items = NEW_UNSET(arena, uint64_t, count),
        .budget = (int)machine->goals.schedule_target,
        .before = NEW_UNSET(arena, int16_t, count + STEP) + STEP,
        .readers = NEW_ARRAY(arena, uint32_t, machine->values.count),
    };
    for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
        scheduler.ready[queue].items = NEW_UNSET(arena, uint64_t, count);
    order[0] = 0;
    for (uint32_t at = 1; at < count; at++) {
        const struct schedule_node *node = &graph->nodes[at];
        scheduler.progress[at] = (struct progress){node[1].first_in - node->first_in, 0};
        scheduler.before[at] = (int16_t)liveness->pressure[at - 1];
    }
    uint64_t cycles = 0;
    for (uint32_t start = 1, at = 1, depth = 0; at < count; at++) {
        const struct mir_inst *inst = &machine->insts.items[at];
        if (!mir_ends_block(inst))
            continue;
        uint32_t started = scheduler.time;
        schedule_block(&scheduler, start, at);
        cycles += (scheduler.time - started) * gen_loop_weight(depth);
        depth += (inst->role == MIR_ROLE_LOOP) - (inst->native.op == GEN_WHILE);
        start = at + 1;
    }
    uint32_t moved = 0;
    const struct mir_inst *insts = machine->insts.items;
    for (uint32_t at = 0; at < count; at++) {
        scheduled[at] = insts[order[at]];
        moved |= order[at] ^ at;
    }
    machine->insts.items = scheduled;
    machine->insts.capacity = count;
    machine->estimates.cycles = cycles;
    arena_release(arena, mark);
    return moved;
}
