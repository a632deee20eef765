/* Counts a binary's instructions and estimates its cycles as Mesa does: one thread, one pass in
 * program order, each instruction waiting for its operands and its unit. A loop body is walked
 * once and counts ten times, or for `weighted_cycles` as often as it runs. The costs themselves
 * come from timing.h. */
#include "intel/isa/timing.h"

/* What can be waited for: the registers (with room for operands that run past the file), a0,
 * the accumulators and each byte of the flags. */
enum {
    ADDRESS = 320,
    ACCUMULATOR,
    FLAG_BYTES = ACCUMULATOR + 2,
    RESOURCE_COUNT = FLAG_BYTES + 16,
};

struct range {
    uint16_t first, count;
};

struct model {
    const struct gen_timing_table *costs;
    uint32_t time;
    uint32_t ready[RESOURCE_COUNT];
    uint32_t free[GEN_UNIT_COUNT];
    uint64_t weight, cycles, loads[GEN_UNIT_COUNT];
};

GEN_INLINE uint32_t latest(const struct model *model, uint32_t time, struct range range)
{
    for (unsigned i = 0; i < range.count; i++)
        time = MAX(time, model->ready[range.first + i]);
    return time;
}

GEN_INLINE void set_ready(struct model *model, struct range range, uint32_t time)
{
    for (unsigned i = 0; i < range.count; i++)
        model->ready[range.first + i] = time;
}

/* The flag bytes that an instruction's channels use, in aligned groups of `group` channels. */
static struct range flag_range(const struct gen_inst *inst, unsigned group)
{
    unsigned first = (inst->flag * 16 + inst->channel_offset) & ~(group - 1);
    unsigned end = first + MAX(inst->size, group);
    return (struct range){FLAG_BYTES + first / 8, (end + 7) / 8 - first / 8};
}

/* `bytes` reaches from the operand's first byte to its last. */
static struct range architecture_range(struct gen_operand operand, unsigned bytes)
{
    if (operand.indirect || gen_is_arf(operand, GEN_ARF_ADDRESS))
        return (struct range){ADDRESS, 1};
    if (gen_is_arf(operand, GEN_ARF_ACCUMULATOR))
        return (struct range){ACCUMULATOR, bytes > GEN_REGISTER_SIZE ? 2 : 1};
    if (gen_is_arf(operand, GEN_ARF_FLAG))
        return (struct range){FLAG_BYTES + operand.number % 2 * 4 + operand.offset % 4,
                              MIN(bytes, 4)};
    return (struct range){0};
}

GEN_INLINE bool is_direct_grf(const struct gen_operand *operand)
{
    return operand->file == GEN_GRF && !operand->indirect;
}

/* A legal operand covers one register or two, so its first and its last are all of it. */
GEN_INLINE unsigned last_register(const struct gen_operand *operand, unsigned bytes)
{
    return operand->number + (operand->offset + bytes > GEN_REGISTER_SIZE);
}

GEN_INLINE uint32_t wait_for(const struct model *model, uint32_t time,
                             const struct gen_operand *operand, unsigned bytes)
{
    if (!is_direct_grf(operand))
        return latest(model, time, architecture_range(*operand, bytes));
    time = MAX(time, model->ready[operand->number]);
    return MAX(time, model->ready[last_register(operand, bytes)]);
}

GEN_INLINE unsigned source_bytes(const struct gen_inst *inst, const struct gen_operand *source)
{
    unsigned last = inst->size - 1, row = last >> __builtin_ctz(source->width | 256);
    return (row * source->vertical + (last & (source->width - 1)) * source->horizontal + 1) *
           gen_type_size(source->type);
}

static struct range payload_range(struct gen_operand operand, unsigned length)
{
    return (struct range){operand.number, operand.file == GEN_GRF ? length : 0};
}

/* Starts an instruction whose operands are ready at `time`; returns when its unit took it. */
GEN_INLINE uint32_t issue(struct model *model, uint32_t time, struct gen_timing timing)
{
    time = MAX(time + timing.issue, model->free[timing.unit]);
    model->free[timing.unit] = time + timing.busy;
    model->loads[timing.unit] += timing.busy * model->weight;
    model->cycles += (time - model->time) * model->weight;
    return model->time = time;
}

GEN_INLINE void run_send(struct model *model, const struct gen_inst *inst, uint32_t time)
{
    struct range first = payload_range(inst->src[0], gen_message_length(inst->descriptor));
    struct range second = payload_range(inst->src[1], inst->second_length);
    struct range response = payload_range(inst->dst, gen_response_length(inst->descriptor));
    struct gen_timing timing = gen_message_timing(model->costs, inst);
    time = latest(model, latest(model, latest(model, time, first), second), response);
    time = issue(model, time, timing);
    set_ready(model, first, time + timing.read);
    set_ready(model, second, time + timing.read);
    set_ready(model, response, time + timing.result);
}

GEN_INLINE void run_alu(struct model *model, const struct gen_inst *inst, uint32_t time)
{
    unsigned traits = gen_opcodes[inst->op].traits;
    if (inst->op == GEN_PLN) {
        time = latest(model, time, payload_range(inst->src[0], 1));
        time = latest(model, time, payload_range(inst->src[1], inst->size / 4));
    } else {
        for (unsigned i = 0, count = gen_source_count(inst); i < count; i++)
            if (inst->src[i].file != GEN_IMMEDIATE)
                time = wait_for(model, time, &inst->src[i], source_bytes(inst, &inst->src[i]));
    }

    const struct gen_operand *dst = &inst->dst;
    unsigned bytes = ((inst->size - 1) * dst->horizontal + 1) * gen_type_size(dst->type);
    struct range flags = {0}, accumulators = {0};
    if (!inst->no_dependency_check)
        time = wait_for(model, time, dst, bytes);
    bool special = inst->condition || inst->write_accumulator ||
                   traits & (GEN_READS_ACCUMULATOR | GEN_WRITES_ACCUMULATOR);
    if (special) {
        if (gen_writes_flag(inst))
            flags = flag_range(inst, 1);
        if (traits & GEN_READS_ACCUMULATOR)
            time = latest(model, time, (struct range){ACCUMULATOR, 2});
        if (inst->write_accumulator || traits & GEN_WRITES_ACCUMULATOR)
            accumulators = (struct range){ACCUMULATOR, 2};
        if (!inst->no_dependency_check)
            time = latest(model, latest(model, time, flags), accumulators);
    }

    struct gen_timing timing = gen_operation_timing(model->costs, inst);
    time = issue(model, time, timing);
    if (is_direct_grf(dst)) {
        model->ready[dst->number] = model->ready[last_register(dst, bytes)] = time + timing.result;
    } else {
        struct range result = architecture_range(*dst, bytes);
        set_ready(model, result,
                  time + (result.first < ACCUMULATOR  ? timing.result
                          : result.first < FLAG_BYTES ? timing.accumulator
                                                      : timing.flag));
    }
    if (special) {
        set_ready(model, accumulators, time + timing.accumulator);
        set_ready(model, flags, time + timing.flag);
    }
}

GEN_INLINE void run(struct model *model, const struct intel_device *device,
                    const struct gen_inst *inst, uint32_t at)
{
    uint32_t time = model->time;
    if (inst->predicate)
        time = latest(model, time, flag_range(inst, gen_predicate_group(inst->predicate)));
    if (gen_is_send(inst)) {
        run_send(model, inst, time);
    } else if (gen_is_branch(inst)) {
        bool closing = inst->op == GEN_HALT && !inst->predicate && inst->uip == at + 1;
        if (!closing)
            issue(model, time, gen_timing(device, inst));
    } else if (inst->op != GEN_WAIT) {
        run_alu(model, inst, time);
    }
}

/* For each instruction, how many loops begin there; NULL if there are no loops. There is no
 * instruction for the start of a loop, so this must be known before the walk. */
static uint32_t *find_loop_starts(struct arena *arena, struct gen_program program)
{
    uint32_t *starts = NULL;
    for (uint32_t at = 0; at < program.count; at++) {
        if (program.insts[at].op != GEN_WHILE)
            continue;
        if (!starts)
            starts = NEW_ARRAY(arena, uint32_t, program.count);
        starts[MIN(program.insts[at].jip, at)]++;
    }
    return starts;
}

static void count_send(struct gen_statistics *statistics, const struct gen_inst *inst)
{
    enum gen_scratch_access access = gen_scratch_access(inst);
    statistics->sends += access == GEN_NOT_SCRATCH;
    statistics->spills += access == GEN_SCRATCH_WRITE;
    statistics->fills += access == GEN_SCRATCH_READ;
}

/* The largest number that a log line prints without an exponent. */
#define MOST_WEIGHTED_CYCLES 999999999999999.0

/* For `weighted_cycles`: the time between two loop boundaries is multiplied by the trip counts of
 * the loops around it. */
struct trip_weights {
    const uint32_t *next_count;
    LIST(double) outer; /* The weight outside each open loop. */
    double weight, cycles;
    uint32_t stretch_start;
};

static void end_stretch(struct trip_weights *weights, uint32_t time)
{
    weights->cycles += (time - weights->stretch_start) * weights->weight;
    weights->stretch_start = time;
}

static void enter_loop(struct arena *arena, struct trip_weights *weights, uint32_t time)
{
    end_stretch(weights, time);
    *APPEND(arena, weights->outer) = weights->weight;
    uint32_t trips = weights->next_count ? *weights->next_count++ : 0;
    weights->weight *= trips ? trips : GEN_LOOP_WEIGHT;
    weights->weight = MIN(weights->weight, MOST_WEIGHTED_CYCLES);
}

static void leave_loop(struct trip_weights *weights, uint32_t time)
{
    end_stretch(weights, time);
    if (weights->outer.count)
        weights->weight = weights->outer.items[--weights->outer.count];
}

/* Which instruction each resource and unit is busy with. */
struct ledger {
    const struct intel_device *device;
    struct gen_program program;
    struct gen_charge *charges;
    uint32_t owners[RESOURCE_COUNT], unit_owners[GEN_UNIT_COUNT];
    uint64_t weighted_cycles;
};

/* When the instruction would start if the resources of `owner` were the only ones that are busy. */
static uint32_t start_behind(const struct ledger *ledger, const struct model *model, uint32_t at,
                             uint32_t owner)
{
    struct model alone = {.costs = model->costs, .time = model->time};
    for (unsigned resource = 0; resource < RESOURCE_COUNT; resource++)
        alone.ready[resource] = ledger->owners[resource] == owner ? model->ready[resource] : 0;
    run(&alone, ledger->device, &ledger->program.insts[at], at);
    return alone.time;
}

/* `before` is the model as the instruction found it, and `start` is when its unit took it. */
static void find_cause(const struct ledger *ledger, const struct model *before, uint32_t at,
                       uint32_t start, struct gen_timing timing)
{
    struct gen_charge *charge = &ledger->charges[at];
    for (unsigned resource = 0; resource < RESOURCE_COUNT; resource++) {
        uint32_t owner = ledger->owners[resource];
        if (before->ready[resource] + timing.issue != start ||
            start_behind(ledger, before, at, owner) != start)
            continue;
        const struct gen_inst *cause = &ledger->program.insts[owner];
        struct range response = payload_range(cause->dst, gen_response_length(cause->descriptor));
        bool is_result = !gen_is_send(cause) || resource - response.first < response.count;
        charge->cause = owner;
        charge->waits_for = is_result ? GEN_WAITS_FOR_RESULT : GEN_WAITS_FOR_PAYLOAD;
        return;
    }
    charge->cause = ledger->unit_owners[timing.unit];
    charge->waits_for = GEN_WAITS_FOR_UNIT;
}

/* Runs an instruction, and shares out the time that passes. The totals have upper limits, and
 * nothing is charged beyond them. */
static void run_and_charge(struct ledger *ledger, struct model *model, uint32_t at,
                           double trip_weight)
{
    const struct gen_inst *inst = &ledger->program.insts[at];
    const struct model before = *model;
    run(model, ledger->device, inst, at);
    struct gen_timing timing = gen_timing(ledger->device, inst);
    uint32_t elapsed = model->time - before.time, stall = elapsed - MIN(timing.issue, elapsed);
    struct gen_charge *charge = &ledger->charges[at];
    if (stall)
        find_cause(ledger, &before, at, model->time, timing);

    uint32_t cycles = MIN(model->cycles, UINT32_MAX) - MIN(before.cycles, UINT32_MAX);
    charge->wait = MIN(stall * model->weight, cycles);
    charge->cycles += cycles - charge->wait;
    ledger->charges[charge->cause].cycles += charge->wait;

    double weighted =
        MIN(elapsed * trip_weight, MOST_WEIGHTED_CYCLES - (double)ledger->weighted_cycles);
    uint64_t weighted_wait = (uint64_t)MIN(stall * trip_weight, weighted);
    ledger->weighted_cycles += (uint64_t)weighted;
    charge->weighted_cycles += (uint64_t)weighted - weighted_wait;
    ledger->charges[charge->cause].weighted_cycles += weighted_wait;

    for (unsigned resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (model->ready[resource] != before.ready[resource])
            ledger->owners[resource] = at;
    }
    if (elapsed)
        ledger->unit_owners[timing.unit] = at;
}

/* It is inlined, so that measuring with no ledger pays nothing for one. */
GEN_INLINE struct gen_statistics measure(struct arena *arena, const struct intel_device *device,
                                         struct gen_program program, const uint32_t *trip_counts,
                                         struct ledger *ledger)
{
    size_t mark = arena->used;
    const uint32_t *loop_starts = find_loop_starts(arena, program);
    struct gen_statistics statistics = {0};
    struct model model = {.costs = device->generation->timing, .weight = 1};
    struct trip_weights weights = {.next_count = trip_counts, .weight = 1};
    for (uint32_t at = 0; at < program.count; at++) {
        if (loop_starts && loop_starts[at]) {
            for (uint32_t left = loop_starts[at]; left; left--)
                enter_loop(arena, &weights, model.time);
            model.weight = gen_loop_weight(weights.outer.count);
        }
        const struct gen_inst *inst = &program.insts[at];
        if (inst->op == GEN_NOP)
            continue;
        statistics.instructions++;
        if (ledger)
            run_and_charge(ledger, &model, at, weights.weight);
        else
            run(&model, device, inst, at);
        if (gen_is_send(inst)) {
            count_send(&statistics, inst);
        } else if (inst->op == GEN_WHILE) {
            statistics.loops++;
            leave_loop(&weights, model.time);
            model.weight = gen_loop_weight(weights.outer.count);
        }
    }
    end_stretch(&weights, model.time);
    statistics.weighted_cycles = (uint64_t)MIN(weights.cycles, MOST_WEIGHTED_CYCLES);
    statistics.bottleneck = statistics.cycles = MIN(model.cycles, UINT32_MAX);
    for (unsigned unit = 0; unit < GEN_UNIT_COUNT; unit++) {
        statistics.loads[unit] = MIN(model.loads[unit], UINT32_MAX);
        statistics.bottleneck = MAX(statistics.bottleneck, statistics.loads[unit]);
    }
    arena_release(arena, mark);
    return statistics;
}

struct gen_statistics gen_measure_program(struct arena *arena, const struct intel_device *device,
                                          struct gen_program program, const uint32_t *trip_counts)
{
    return measure(arena, device, program, trip_counts, NULL);
}

struct gen_statistics gen_charge_program(struct arena *arena, const struct intel_device *device,
                                         struct gen_program program, const uint32_t *trip_counts,
                                         struct gen_charge *charges)
{
    return measure(arena, device, program, trip_counts,
                   &(struct ledger){device, program, .charges = charges});
}

struct gen_statistics gen_measure(struct arena *arena, const struct intel_device *device,
                                  struct gen_code code)
{
    size_t mark = arena->used;
    struct gen_statistics statistics =
        gen_measure_program(arena, device, gen_decode(arena, device, code), NULL);
    arena_release(arena, mark);
    return statistics;
}
