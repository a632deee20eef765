/* A shuffle whose lanes are known becomes moves through regions, which are much faster than one
 * with an address for each channel. The first of these that fits is taken:
 *
 *     Regions of the value itself                 lane & ~7     x<8;8,0>
 *     A move for each place in a pair or a quad   lane ^ 1      y<2> = x.1<2>, y.1<2> = x<2>
 *     Regions of a copy with room on both sides   lane + 1      copy.1<1;1,0>
 *
 * An Align16 swizzle would do any pattern of a quad in one move, but Intel's disassembler rejects
 * most of those. */
#include "intel/select/subgroups.h"

#include "intel/select/emit.h"

enum {
    MOST_MOVES = 4, /* For each 16 channels. */
    PADDING = 8,    /* Elements on each side of the copy. */
};

struct lane_move {
    unsigned first, count; /* The channels that it writes. */
    unsigned start, vertical, width, horizontal;
};

struct permutation {
    const uint8_t *lanes;
    unsigned padding;
    unsigned value_lanes, register_lanes; /* Of the source: in one value, and in one register. */
    unsigned most_channels;               /* Of one move. */
    struct lane_move moves[8];
    unsigned move_count;
};

static unsigned step_of(const struct lane_move *move, unsigned channel)
{
    return channel / move->width * move->vertical + channel % move->width * move->horizontal;
}

/* Whether some start makes the move's region legal, and gives each channel its lane. */
static bool place_region(const struct permutation *permutation, struct lane_move *move)
{
    const uint8_t *lanes = permutation->lanes + move->first;
    int start = -1;
    for (unsigned channel = 0; channel < move->count; channel++) {
        if (lanes[channel] == ANY_LANE)
            continue;
        int needed = (int)(lanes[channel] + permutation->padding) - (int)step_of(move, channel);
        if (needed < 0 || (start >= 0 && needed != start))
            return false;
        start = needed;
    }
    move->start = MAX(start, 0);
    unsigned per_register = permutation->register_lanes;
    for (unsigned channel = 0; channel < move->count; channel++) {
        unsigned lane = move->start + step_of(move, channel);
        unsigned row = move->start + step_of(move, channel - channel % move->width);
        if (lane / permutation->value_lanes != move->start / permutation->value_lanes ||
            lane / per_register != row / per_register ||
            lane / per_register > move->start / per_register + 1)
            return false;
    }
    return true;
}

static unsigned next_stride(unsigned stride)
{
    return stride ? 2 * stride : 1;
}

/* A row of one element has no horizontal stride, and a scalar has no longer row. */
static bool find_region(const struct permutation *permutation, struct lane_move *move)
{
    for (move->width = 1; move->width < move->count; move->width *= 2) {
        unsigned most = move->width == 1 ? 0 : 4;
        for (move->vertical = 0; move->vertical <= 8;
             move->vertical = next_stride(move->vertical)) {
            for (move->horizontal = most && !move->vertical; move->horizontal <= most;
                 move->horizontal = next_stride(move->horizontal)) {
                if (place_region(permutation, move))
                    return true;
            }
        }
    }
    return false;
}

/* A masked instruction has at least four channels. */
static bool cover(struct permutation *permutation, unsigned first, unsigned count)
{
    struct lane_move move = {.first = first, .count = count};
    if (count <= permutation->most_channels && find_region(permutation, &move)) {
        permutation->moves[permutation->move_count++] = move;
        return true;
    }
    return count > 4 && cover(permutation, first, count / 2) &&
           cover(permutation, first + count / 2, count / 2);
}

static bool plan_moves(const struct selector *selector, struct permutation *permutation)
{
    permutation->move_count = 0;
    return cover(permutation, 0, selector->width) &&
           permutation->move_count <= MOST_MOVES * selector->width / selector->lanes;
}

/* Whether every `period` channels do the same among themselves. */
static bool repeats(const uint8_t *lanes, unsigned width, unsigned period)
{
    for (unsigned channel = 0; channel < width; channel++) {
        unsigned first = lanes[channel % period];
        if (first >= period || lanes[channel] != channel / period * period + first)
            return false;
    }
    return true;
}

/* These moves ignore the execution mask, since their channels are not the shader's. */
static struct select_source move_places(struct selector *selector, struct select_source source,
                                        const uint8_t *lanes)
{
    enum gen_type type = source.operand.type;
    unsigned bytes = element_bytes(source);
    mir_ref result =
        select_new_halves(selector, MAX(selector->lanes * bytes / GEN_REGISTER_SIZE, 1));
    /* Neighbours that stay together move as one element of twice the size. */
    bool swaps_pairs =
        GEN_SWIZZLE(lanes[0], lanes[1], lanes[2], lanes[3]) == GEN_SWIZZLE(2, 3, 0, 1);
    unsigned unit = swaps_pairs ? 2 : 1,
             period = swaps_pairs || repeats(lanes, selector->width, 2) ? 2 : 4;
    unsigned count = selector->lanes / unit / period;
    enum gen_type moved = gen_integer_type(unit * bytes, false);
    for (unsigned half = 0; half < selector->width / selector->lanes; half++) {
        struct select_source from = whole(source.value + half, moved),
                             to = whole(result + half, moved);
        for (unsigned place = 0; place < period; place++)
            select_emit_unmasked(
                selector, GEN_MOV, count, select_every(selector, to, place, period, count),
                select_every(selector, from, lanes[place * unit] / unit, period, count),
                no_source());
    }
    return whole(result, type);
}

struct select_source select_permutation(struct selector *selector, ir_ref value,
                                        const uint8_t *lanes)
{
    unsigned bytes = bytes_of(selector, value), most = bytes == 8 ? 8 : selector->lanes;
    struct permutation permutation = {.lanes = lanes,
                                      .value_lanes = most,
                                      .register_lanes = GEN_REGISTER_SIZE / bytes,
                                      .most_channels = most};
    enum gen_type type = gen_integer_type(bytes, false);
    if (!plan_moves(selector, &permutation)) {
        if (bytes < 8 && repeats(lanes, selector->width, 4)) {
            struct select_source source = select_read(selector, value, type, FORM_PACKED);
            return move_places(
                selector,
                is_whole(selector, source) ? source : select_copy_vector(selector, source), lanes);
        }
        permutation.padding = PADDING;
        permutation.value_lanes = selector->width + 2 * PADDING;
        if (!plan_moves(selector, &permutation))
            return no_source();
    }
    struct select_source source = select_read(selector, value, type, FORM_PACKED);
    if (permutation.padding) {
        struct select_source row = select_new_row(selector, type, permutation.value_lanes);
        select_emit_op(selector, GEN_MOV, select_slice(selector, row, PADDING), source,
                       no_source());
        source = row;
    }
    struct select_source result = select_new_vector(selector, type);
    for (unsigned at = 0; at < permutation.move_count; at++) {
        const struct lane_move *move = &permutation.moves[at];
        struct select_source from = select_lane(selector, source, move->start);
        from.operand = gen_region(from.operand, move->vertical, move->width, move->horizontal);
        struct gen_inst native = {
            .op = GEN_MOV, .size = move->count, .channel_offset = move->first};
        select_emit_one(selector, native, select_lane(selector, result, move->first), from,
                        no_source(), no_source());
    }
    return result;
}
