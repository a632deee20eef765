/* At eight channels, one 16-wide move can fill two neighbouring registers of a payload. That is an
 * instruction less and the same work, and it keeps the unit busy for longer after its issue. So the
 * pairs are made last, when the cycle model can judge them, and only where it finds no loss. */
#include "intel/late/pair_moves.h"

/* Estimates of the whole program, beyond which the pairs that are still in doubt are left apart. */
enum { MOST_TRIALS = 16 };

struct pair {
    uint32_t at;
    struct gen_inst joined, apart[2];
};

struct pairing {
    struct arena *arena;
    const struct intel_device *device;
    struct gen_program program;
    const uint32_t *trip_counts;
    struct gen_statistics best;
    unsigned trials_left;
    bool *dropped;
};

static bool is_plain_move(const struct gen_inst *inst)
{
    const struct gen_operand *source = &inst->src[0];
    return inst->op == GEN_MOV && inst->size == 8 && !inst->no_mask && !inst->predicate &&
           !inst->saturate && inst->dst.type == source->type && gen_type_size(source->type) == 4 &&
           source->file != GEN_ARF && !source->indirect && !source->negate && !source->absolute;
}

/* Widens `source` so that its second row is `high`, if a region can. */
static bool join_sources(struct gen_operand *source, struct gen_operand high)
{
    if (source->file != high.file)
        return false;
    if (source->file == GEN_IMMEDIATE)
        return source->immediate == high.immediate;
    if (gen_is_scalar(*source) && gen_is_scalar(high)) {
        int step =
            ((high.number - source->number) * GEN_REGISTER_SIZE + high.offset - source->offset) / 4;
        if (step)
            *source = gen_region(*source, step, 8, 0);
        return step >= 0 && step <= 8 && !(step & (step - 1));
    }
    if (source->horizontal != 1 || high.horizontal != 1 || source->offset || high.offset)
        return false;
    if (source->number == high.number)
        *source = gen_region(*source, 0, 8, 1);
    return source->number == high.number || source->number + 1 == high.number;
}

static bool reads_result(const struct gen_inst *reader, const struct gen_inst *writer)
{
    return reader->src[0].file == GEN_GRF && reader->src[0].number == writer->dst.number;
}

static bool join(const struct gen_inst moves[2], struct gen_inst *joined)
{
    bool swapped = moves[0].dst.number > moves[1].dst.number;
    const struct gen_inst *low = &moves[swapped], *high = &moves[!swapped];
    if (!is_plain_move(low) || !is_plain_move(high) || low->dst.number + 1 != high->dst.number ||
        reads_result(low, high) || reads_result(high, low))
        return false;
    *joined = *low;
    joined->size = 16;
    joined->no_mask = true;
    return join_sources(&joined->src[0], high->src[0]);
}

static struct gen_statistics measure(const struct pairing *pairing)
{
    return gen_measure_program(pairing->arena, pairing->device, pairing->program,
                               pairing->trip_counts);
}

/* Until the end, a `nop` holds the second move's place, so that no branch target moves. */
static void set_joined(struct pairing *pairing, const struct pair *pairs, uint32_t count,
                       bool joined)
{
    static const struct gen_inst nothing = {.op = GEN_NOP, .size = 1};
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        pairing->program.insts[pair->at] = joined ? pair->joined : pair->apart[0];
        pairing->program.insts[pair->at + 1] = joined ? nothing : pair->apart[1];
        pairing->dropped[pair->at + 1] = joined;
    }
}

/* Tries all the pairs at once, and then each half. The later half goes first: a pair that leads
 * straight into another, or into its message, is the most likely to cost nothing. */
static void try_pairs(struct pairing *pairing, const struct pair *pairs, uint32_t count)
{
    if (!pairing->trials_left)
        return;
    pairing->trials_left--;
    set_joined(pairing, pairs, count, true);
    struct gen_statistics statistics = measure(pairing);
    if (statistics.cycles <= pairing->best.cycles &&
        statistics.weighted_cycles <= pairing->best.weighted_cycles) {
        pairing->best = statistics;
        return;
    }
    set_joined(pairing, pairs, count, false);
    if (count > 1) {
        try_pairs(pairing, pairs + count / 2, count - count / 2);
        try_pairs(pairing, pairs, count / 2);
    }
}

static struct gen_program close_gaps(const struct pairing *pairing)
{
    struct gen_inst *insts = pairing->program.insts;
    uint32_t *places = NEW_UNSET(pairing->arena, uint32_t, pairing->program.count), count = 0;
    for (uint32_t at = 0; at < pairing->program.count; at++) {
        places[at] = count;
        if (!pairing->dropped[at])
            insts[count++] = insts[at];
    }
    for (struct gen_inst *inst = insts; inst < insts + count; inst++) {
        if (!gen_is_branch(inst))
            continue;
        inst->jip = places[inst->jip];
        if (gen_opcodes[inst->op].traits & GEN_HAS_UIP)
            inst->uip = places[inst->uip];
    }
    return (struct gen_program){insts, count};
}

struct gen_program pair_moves(struct arena *arena, const struct intel_device *device,
                              struct gen_program program, const bool *fills_payload,
                              const uint32_t *trip_counts)
{
    LIST(struct pair) pairs = {0};
    for (uint32_t at = 0; at + 1 < program.count; at++) {
        const struct gen_inst *moves = &program.insts[at];
        struct gen_inst joined;
        if (!fills_payload[at] || !fills_payload[at + 1] || !join(moves, &joined))
            continue;
        /* Two registers cannot be written directly after `pow`. */
        if (at && moves[-1].op == GEN_MATH && moves[-1].math == GEN_MATH_POW)
            continue;
        *APPEND(arena, pairs) = (struct pair){at++, joined, {moves[0], moves[1]}};
    }
    if (!pairs.count)
        return program;
    struct pairing pairing = {.arena = arena,
                              .device = device,
                              .program = program,
                              .trip_counts = trip_counts,
                              .trials_left = MOST_TRIALS,
                              .dropped = NEW_ARRAY(arena, bool, program.count)};
    pairing.best = measure(&pairing);
    try_pairs(&pairing, pairs.items, pairs.count);
    return close_gaps(&pairing);
}
