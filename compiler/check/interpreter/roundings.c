/* Records the floats of one run, and moves those of another onto them. */
#include "check/interpreter/state.h"

#include <stdlib.h>

enum { MOST_MAGNITUDES = 1 << 20 };

struct interpreter_roundings *interpreter_start_roundings(struct arena *arena, uint32_t invocations,
                                                          uint64_t steps)
{
    struct interpreter_roundings *roundings = NEW(arena, struct interpreter_roundings);
    roundings->invocations = invocations;
    roundings->capacity = MIN(steps, MOST_MAGNITUDES / invocations);
    roundings->magnitudes = NEW_UNSET(arena, uint32_t, (size_t)invocations * roundings->capacity);
    roundings->counts = NEW_ARRAY(arena, uint32_t, invocations);
    return roundings;
}

static uint32_t *magnitudes_of(const struct interpreter_roundings *roundings, uint32_t invocation)
{
    return &roundings->magnitudes[(size_t)invocation * roundings->capacity];
}

static int compare_words(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

void interpreter_complete_roundings(struct interpreter_roundings *roundings)
{
    for (uint32_t at = 0; at < roundings->invocations; at++)
        qsort(magnitudes_of(roundings, at), roundings->counts[at], sizeof(uint32_t), compare_words);
    roundings->complete = true;
}

/* `magnitudes` is sorted and not empty. */
static uint32_t nearest(const uint32_t *magnitudes, uint32_t count, uint32_t wanted)
{
    uint32_t low = 0, high = count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (magnitudes[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    bool lower_is_nearer =
        low && magnitudes[low] > wanted && wanted - magnitudes[low - 1] < magnitudes[low] - wanted;
    return magnitudes[low - lower_is_nearer];
}

static bool has_settled_sources(const struct interpreter_state *state, ir_ref at, uint32_t channel)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    for (unsigned which = 0; ir_op_is(inst->op, IR_ARITHMETIC) && which < inst->count; which++) {
        if (state->rows[inst->src[which]].bounds[channel] > 0)
            return false;
    }
    return true;
}

/* Halves are kept apart from other floats, above them all. */
static uint32_t magnitude_key(enum ir_bit_size size, uint32_t bits)
{
    return size == IR_16_BIT ? IR_SIGN_BIT | (bits & 0x7fff) : bits & ~IR_SIGN_BIT;
}

static void follow(const struct interpreter_state *state, ir_ref at,
                   const struct interpreter_roundings *roundings, uint32_t channel)
{
    struct interpreter_row row = state->rows[at];
    enum ir_bit_size size = ir_bit_size_of(state->shader, at);
    float bound = row.bounds[channel];
    if (bound <= 0 || error_bound_allows_any(bound) || !roundings->counts[channel])
        return;
    uint32_t key = magnitude_key(size, row.bits[channel]);
    uint32_t found = nearest(magnitudes_of(roundings, channel), roundings->counts[channel], key);
    if ((key ^ found) & IR_SIGN_BIT)
        return;
    double own = float_value(size, key & ~IR_SIGN_BIT),
           other = float_value(size, found & ~IR_SIGN_BIT);
    /* A wide bound would take in a value that has nothing to do with this one. */
    double radius = MIN(bound, (size == IR_16_BIT ? 0x1p-7 : 0x1p-12) * (own + 0.125));
    if (fabs(other - own) <= radius) {
        row.bits[channel] ^= key ^ found;
        /* After a step that rounding decided, agreement may be chance and settles nothing. */
        if (bound < (own + 0.125) / 16 || has_settled_sources(state, at, channel))
            row.bounds[channel] = ERROR_BOUND_NUMBER;
    }
}

void interpreter_apply_roundings(struct interpreter_state *state, ir_ref at,
                                 struct interpreter_roundings *roundings)
{
    unsigned op = state->shader->insts[at].op;
    enum ir_bit_size size = ir_bit_size_of(state->shader, at);
    if ((ir_ops[op].result != IR_FLOAT && op != IR_COMPONENT && !ir_op_is(op, IR_SUBGROUP)) ||
        (size != IR_32_BIT && size != IR_16_BIT))
        return;
    struct interpreter_row row = state->rows[at];
    FOR_RUNNING(state, channel) {
        if (roundings->complete) {
            follow(state, at, roundings, channel);
            /* The sign of a zero counts as settled too, for the uses that look at its bits. */
            if (row.bounds[channel] < 0 && !(magnitude_key(size, row.bits[channel]) << 1))
                row.bounds[channel] = ERROR_BOUND_FLOAT;
        } else if (roundings->counts[channel] < roundings->capacity) {
            magnitudes_of(roundings, channel)[roundings->counts[channel]++] =
                magnitude_key(size, row.bits[channel]);
        }
    }
}
