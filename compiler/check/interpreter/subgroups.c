/* The subgroup operations. Each works on one subgroup at a time, and on its running lanes. */
#include "check/interpreter/state.h"

enum { MOST_LANES = 32 };

struct lane_value {
    uint64_t bits;
    float bound;
};

struct subgroup {
    struct interpreter_state *state;
    const struct ir_inst *inst;
    enum ir_bit_size size;
    uint32_t first; /* Its first channel. */
    uint32_t running;
    /* By lane: an unbounded error, if a correct compilation may differ on whether it takes part. */
    float absence[MOST_LANES];
    struct lane_value sources[MOST_LANES], results[MOST_LANES];
};

#define FOR_LANES(lane, mask)                                                        \
    for (uint32_t left_ = (mask), lane; left_ && ((lane) = __builtin_ctz(left_), 1); \
         left_ &= left_ - 1)

static float absence_of(const struct interpreter_state *state, uint32_t channel)
{
    if (state->shader->stage == STAGE_FRAGMENT && state->running[channel]) {
        bool surely_live = false;
        for (uint32_t other = channel & ~3u; other <= (channel | 3) && other < state->channels;
             other++)
            surely_live |= state->live[other] && state->taint[other] == ERROR_BOUND_NONE;
        if (!surely_live)
            return ERROR_BOUND_OPEN;
    }
    return state->uncertain[channel] ? ERROR_BOUND_UNKNOWN : ERROR_BOUND_NONE;
}

static float absence_among(const struct subgroup *subgroup, unsigned first, unsigned end)
{
    float worst = ERROR_BOUND_NONE;
    for (unsigned lane = first; lane < end; lane++)
        worst = MAX(worst, subgroup->absence[lane]);
    return worst;
}

static struct lane_value at_least(struct lane_value value, float unbounded)
{
    if (unbounded != ERROR_BOUND_NONE)
        value.bound = MAX(error_bound_of_whole(value.bound), unbounded);
    return value;
}

static struct lane_value vote(const struct subgroup *subgroup)
{
    unsigned op = subgroup->inst->op;
    uint32_t ballot = 0;
    float bound = absence_among(subgroup, 0, MOST_LANES);
    bool is_decided = false; /* By one lane, whatever the others say. */
    FOR_LANES(lane, subgroup->running)
    {
        struct lane_value value = subgroup->sources[lane];
        float own = error_bound_of_bits((uint32_t)value.bits, value.bound);
        ballot |= (uint32_t)(value.bits != 0) << lane;
        bound = MAX(bound, own);
        is_decided |= MAX(own, subgroup->absence[lane]) == ERROR_BOUND_NONE &&
                      op == (value.bits ? IR_VOTE_ANY : IR_VOTE_ALL);
    }
    if (op == IR_BALLOT)
        return (struct lane_value){ballot, bound};
    bool holds = op == IR_VOTE_ANY ? ballot != 0 : ballot == subgroup->running;
    return (struct lane_value){holds ? IR_TRUE : 0, is_decided ? ERROR_BOUND_NONE : bound};
}

static struct lane_value read_lane(const struct subgroup *subgroup, uint32_t lane)
{
    if (lane >= MOST_LANES || !(subgroup->running >> lane & 1))
        return (struct lane_value){undefined_bits(subgroup->size), ERROR_BOUND_UNDEFINED};
    return at_least(subgroup->sources[lane], subgroup->absence[lane]);
}

static void shuffle(struct subgroup *subgroup)
{
    struct interpreter_row lanes = subgroup->state->rows[subgroup->inst->src[1]];
    float common = ERROR_BOUND_NONE;
    uint32_t leader = subgroup->first + __builtin_ctz(subgroup->running);
    /* The hardware may take the lane that all should agree on from any of them. So does this, or
     * the operation could stand in for a shuffle unnoticed. */
    bool is_broadcast = subgroup->inst->op == IR_READ_INVOCATION;
    FOR_LANES(lane, is_broadcast ? subgroup->running : 0)
    common = MAX(common, index_bound(lanes, subgroup->first + lane, lanes.bits[leader]));
    FOR_LANES(lane, subgroup->running)
    {
        uint32_t channel = is_broadcast ? leader : subgroup->first + lane;
        subgroup->results[lane] = at_least(read_lane(subgroup, lanes.bits[channel]),
                                           MAX(common, bits_bound(lanes, channel)));
    }
}

static struct lane_value combine(const struct subgroup *subgroup, struct lane_value a,
                                 struct lane_value b)
{
    unsigned op = ir_reduction_op(subgroup->inst->index), modes = subgroup->state->float_modes;
    /* The order is open in every form of the shader, so even exact sums are bounded. */
    struct error_bound_operation operation = {op, subgroup->size, modes, true};
    uint64_t bits = ir_evaluate_sized(op, subgroup->size, modes, a.bits, b.bits, 0);
    return (struct lane_value){bits, error_bound_of_result(&operation, bits,
                                                           (uint64_t[3]){a.bits, b.bits},
                                                           (float[3]){a.bound, b.bound})};
}

/* Leaves in each lane of `results` the inclusive scan of its cluster, in log2(cluster) rounds. */
static void scan(struct subgroup *subgroup, unsigned cluster, bool only_last)
{
    struct lane_value identity = {ir_reduction_identity(subgroup->inst->index, subgroup->size),
                                  ERROR_BOUND_NONE};
    struct lane_value *values = subgroup->results;
    uint32_t width = subgroup->state->subgroup_size, present = subgroup->running;
    for (unsigned lane = 0; lane < width; lane++)
        values[lane] = present >> lane & 1 ? subgroup->sources[lane] : identity;
    for (unsigned half = 1; half < cluster; half *= 2) {
        for (unsigned lane = 0; lane < width; lane++) {
            unsigned before = (lane & ~(half - 1)) - 1;
            if (!(lane & half) || (only_last && (lane + 1) % half) || !(present >> before & 1))
                continue;
            values[lane] = present >> lane & 1 ? combine(subgroup, values[before], values[lane])
                                               : values[before];
            present |= 1u << lane;
        }
    }
}

/* The identity may or may not be combined with a float. That changes only a zero's sign, a denormal
 * and a NaN. */
static struct lane_value allow_for_identity(const struct subgroup *subgroup,
                                            struct lane_value value)
{
    if (ir_ops[ir_reduction_op(subgroup->inst->index)].result != IR_FLOAT)
        return value;
    uint32_t single = single_of_same_class(subgroup->size, value.bits);
    if (is_nan_bits(single) || error_bound_allows_any(value.bound))
        return at_least(value, is_nan_bits(single) ? ERROR_BOUND_OPEN : ERROR_BOUND_UNKNOWN);
    if (!(ir_flush(single) << 1)) {
        float size = (float)fabs(float_value(subgroup->size, value.bits));
        value.bound = error_bound_merge(value.bound, size > 0 ? size : ERROR_BOUND_NUMBER);
    }
    return value;
}

static void reduce(struct subgroup *subgroup)
{
    const struct ir_inst *inst = subgroup->inst;
    uint32_t width = subgroup->state->subgroup_size;
    uint32_t cluster = inst->op == IR_REDUCE && inst->detail ? MIN(inst->detail, width) : width;
    scan(subgroup, cluster, inst->op == IR_REDUCE);
    struct lane_value scanned[MOST_LANES + 1] = {
        {ir_reduction_identity(inst->index, subgroup->size), ERROR_BOUND_NONE}};
    memcpy(&scanned[1], subgroup->results, sizeof subgroup->results);
    FOR_LANES(lane, subgroup->running)
    {
        unsigned first = lane & ~(cluster - 1);
        unsigned end =
            inst->op == IR_REDUCE ? first + cluster : lane + (inst->op == IR_INCLUSIVE_SCAN);
        subgroup->results[lane] = at_least(allow_for_identity(subgroup, scanned[end]),
                                           absence_among(subgroup, first, end));
    }
}

static void run_operation(struct subgroup *subgroup)
{
    const struct ir_inst *inst = subgroup->inst;
    unsigned leader = __builtin_ctz(subgroup->running);
    struct lane_value common;
    switch (inst->op) {
    case IR_VOTE_ANY:
    case IR_VOTE_ALL:
    case IR_BALLOT: common = vote(subgroup); break;
    case IR_READ_FIRST:
        common = at_least(subgroup->sources[leader], absence_among(subgroup, 0, leader + 1));
        break;
    case IR_READ_INVOCATION:
    case IR_SHUFFLE: shuffle(subgroup); return;
    case IR_QUAD_SWIZZLE:
        FOR_LANES(lane, subgroup->running)
        subgroup->results[lane] =
            read_lane(subgroup, (lane & ~3u) | (inst->index >> 2 * (lane % 4) & 3));
        return;
    default: reduce(subgroup); return;
    }
    FOR_LANES(lane, subgroup->running)
    subgroup->results[lane] = common;
}

void interpreter_run_subgroup_operation(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_row source = state->rows[inst->src[0]];
    for (uint32_t first = 0; first < state->channels; first += state->subgroup_size) {
        struct subgroup subgroup = {.state = state,
                                    .inst = inst,
                                    .size = ir_operating_size(state->shader, inst),
                                    .first = first};
        for (uint32_t lane = 0; lane < MIN(state->subgroup_size, state->channels - first); lane++) {
            uint32_t channel = first + lane;
            subgroup.running |= (uint32_t)state->running[channel] << lane;
            subgroup.absence[lane] = absence_of(state, channel);
            subgroup.sources[lane] = (struct lane_value){
                sized_bits(state, source, subgroup.size, channel), source.bounds[channel]};
        }
        if (!subgroup.running)
            continue;
        run_operation(&subgroup);
        FOR_LANES(lane, subgroup.running)
        {
            struct lane_value result = subgroup.results[lane];
            state->result.met_undefined |=
                MAX(result.bound, subgroup.sources[lane].bound) == ERROR_BOUND_UNDEFINED;
            set_sized_value(state, at, first + lane, result.bits, result.bound);
        }
    }
}
