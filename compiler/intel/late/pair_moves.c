/* The pass `pair_moves`. At eight channels, one 16-wide move can fill two neighbouring registers of
 * a payload. That is an instruction less and the same work, and it keeps the unit busy for longer
 * after its issue. So the pairs are made last, when the cycle model can judge them, and only where
 * it finds no loss. */
#include "intel/mir/mir.h"

/* Estimates of the whole program, beyond which the pairs that are still undecided are not made. */
enum { MOST_TRIALS = 16 };

struct pair {
    uint32_t at;
    struct gen_inst merged, separate[2];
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
static bool merge_sources(struct gen_operand *source, struct gen_operand high)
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

static bool merge(const struct gen_inst moves[2], struct gen_inst *merged)
{
    bool swapped = moves[0].dst.number > moves[1].dst.number;
    const struct gen_inst *low = &moves[swapped], *high = &moves[!swapped];
    if (!is_plain_move(low) || !is_plain_move(high) || low->dst.number + 1 != high->dst.number ||
        reads_result(low, high) || reads_result(high, low))
        return false;
    *merged = *low;
    merged->size = 16;
    merged->no_mask = true;
    return merge_sources(&merged->src[0], high->src[0]);
}

static struct gen_statistics measure(const struct pairing *pairing)
{
    return gen_measure_program(pairing->arena, pairing->device, pairing->program,
                               pairing->trip_counts);
}

/* Until the end, a `nop` holds the second move's place, so that no branch target moves. */
static void set_merged(struct pairing *pairing, const struct pair *pairs, uint32_t count,
                       bool merged)
{
    static const struct gen_inst nothing = {.op = GEN_NOP, .size = 1};
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        pairing->program.insts[pair->at] = merged ? pair->merged : pair->separate[0];
        pairing->program.insts[pair->at + 1] = merged ? nothing : pair->separate[1];
        pairing->dropped[pair->at + 1] = merged;
    }
}

/* Tries all the pairs at once, and then each half. The later half goes first: a pair that leads
 * straight into another, or into its message, is the most likely to cost nothing. */
static void try_pairs(struct pairing *pairing, const struct pair *pairs, uint32_t count)
{
    if (!pairing->trials_left)
        return;
    pairing->trials_left--;
    set_merged(pairing, pairs, count, true);
    struct gen_statistics statistics = measure(pairing);
    if (statistics.cycles <= pairing->best.cycles &&
        statistics.weighted_cycles <= pairing->best.weighted_cycles) {
        pairing->best = statistics;
        return;
    }
    set_merged(pairing, pairs, count, false);
    if (count > 1) {
        try_pairs(pairing, pairs + count / 2, count - count / 2);
        try_pairs(pairing, pairs, count / 2);
    }
}

static struct gen_program close_gaps(const struct pairing *pairing, bool *fills_payload)
{
    struct gen_inst *insts = pairing->program.insts;
    uint32_t *places = NEW_UNSET(pairing->arena, uint32_t, pairing->program.count), count = 0;
    for (uint32_t at = 0; at < pairing->program.count; at++) {
        places[at] = count;
        if (pairing->dropped[at])
            continue;
        fills_payload[count] = fills_payload[at];
        insts[count++] = insts[at];
    }
    mir_move_targets((struct gen_program){insts, count}, places);
    return (struct gen_program){insts, count};
}

mir_pass late_pair_moves;

bool late_pair_moves(struct mir_shader *machine)
{
    struct arena *arena = machine->arena;
    struct gen_program program = machine->native;
    bool *fills_payload = machine->fills_payload;
    LIST(struct pair) pairs = {0};
    for (uint32_t at = 0; at + 1 < program.count; at++) {
        const struct gen_inst *moves = &program.insts[at];
        struct gen_inst merged;
        if (!fills_payload[at] || !fills_payload[at + 1] || !merge(moves, &merged))
            continue;
        /* The pair would need a `nop` before it; see workarounds.c. */
        if (at && moves[-1].op == GEN_MATH && gen_math_is_pow_or_fdiv(moves[-1].math) &&
            machine->options->device->generation->workarounds.nop_after_pow)
            continue;
        *APPEND(arena, pairs) = (struct pair){at++, merged, {moves[0], moves[1]}};
    }
    if (!pairs.count)
        return false;
    struct pairing pairing = {.arena = arena,
                              .device = machine->options->device,
                              .program = program,
                              .trip_counts = machine->trip_counts,
                              .trials_left = MOST_TRIALS,
                              .dropped = NEW_ARRAY(arena, bool, program.count)};
    pairing.best = measure(&pairing);
    try_pairs(&pairing, pairs.items, pairs.count);
    machine->native = close_gaps(&pairing, fills_payload);
    return machine->native.count < program.count;
}
