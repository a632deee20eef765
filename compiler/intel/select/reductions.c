/* Reductions and scans across the channels. The channels that are not running are given the
 * operation's identity, and then each step ignores the execution mask. Sixteen channels take four
 * steps:
 *
 *     A reduction      combines the upper half of what is left with the lower
 *     Clusters         give every channel the result of its pair, then of its four, and so on
 *     A scan           adds the last of the lower half of each pair, four, ... to all of the upper
 */
#include "intel/select/subgroups.h"

#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/patterns.h"

struct reducer {
    struct selector *selector;
    const struct ir_inst *inst;
    unsigned op;
    enum gen_type type;
    unsigned lanes; /* The most that one instruction takes. */
};

static struct gen_inst unmasked(unsigned size)
{
    return (struct gen_inst){.size = size, .no_mask = true};
}

/* There is no product of qwords, so it is made of three products of dwords. */
static void multiply_qwords(const struct reducer *reducer, struct gen_inst native,
                            struct select_source dst, const struct select_source factors[2])
{
    struct selector *selector = reducer->selector;
    unsigned count = native.size;
    struct select_source low[2], crossed[2];
    for (unsigned which = 0; which < 2; which++)
        low[which] = part_of(factors[which], 0, GEN_UD);
    native.op = GEN_MUL;
    for (unsigned which = 0; which < 2; which++) {
        crossed[which] =
            select_every(selector, select_new_row(selector, GEN_UD, count), 0, 1, count);
        select_emit_one(selector, native, crossed[which], part_of(factors[which], 4, GEN_UD),
                        low[!which], no_source());
    }
    struct select_source product =
        select_every(selector, select_new_row(selector, GEN_UQ, count), 0, 1, count);
    struct select_source high = part_of(product, 4, GEN_UD);
    select_emit_one(selector, native, product, low[0], low[1], no_source());
    native.op = GEN_ADD;
    for (unsigned which = 0; which < 2; which++)
        select_emit_one(selector, native, high, high, crossed[which], no_source());
    native.op = GEN_MOV;
    select_emit_one(selector, native, typed(dst, GEN_UQ), product, no_source(), no_source());
}

/* `native` has the size and the mask. */
static void combine(const struct reducer *reducer, struct gen_inst native, struct select_source dst,
                    struct select_source a, struct select_source b)
{
    if (reducer->op == IR_IMUL && reducer->type == GEN_Q) {
        multiply_qwords(reducer, native, dst, (struct select_source[]){a, b});
        return;
    }
    native.op = select_patterns[reducer->op].op;
    native.condition = select_patterns[reducer->op].function;
    select_emit_one(reducer->selector, native, dst, a, b, no_source());
}

/* A row of `skipped` identities, and then an element for every channel. */
static struct select_source fill_row(const struct reducer *reducer, unsigned skipped)
{
    struct selector *selector = reducer->selector;
    enum gen_type type = gen_integer_type(gen_type_size(reducer->type), false);
    struct select_source source = select_read(selector, reducer->inst->src[0], type, FORM_STRIDED);
    struct select_source row = select_new_row(selector, type, skipped + selector->width);
    struct select_source channels = select_slice(selector, row, skipped);
    bool has_gaps = !select_all_channels_run(selector);
    struct select_source identity = no_source();
    if (has_gaps || skipped)
        identity = select_constant(
            selector, type, ir_reduction_identity(reducer->inst->index, reducer->inst->bit_size));
    if (skipped)
        select_emit_unmasked(selector, GEN_MOV, 1, select_lane(selector, row, skipped - 1),
                             identity, no_source());
    for (unsigned first = 0; has_gaps && first < selector->width; first += reducer->lanes)
        select_emit_unmasked(selector, GEN_MOV, reducer->lanes,
                             select_slice(selector, channels, first), identity, no_source());
    select_emit_op(selector, GEN_MOV, channels, source, no_source());
    return typed(row, reducer->type);
}

/* An element for every channel, packed, which may be the value itself. */
static struct select_source read_all_channels(const struct reducer *reducer)
{
    struct selector *selector = reducer->selector;
    if (!select_all_channels_run(selector))
        return fill_row(reducer, 0);
    return select_in_vector(
        selector, select_read(selector, reducer->inst->src[0], reducer->type, FORM_PACKED));
}

static struct select_source reduce_all(const struct reducer *reducer)
{
    struct selector *selector = reducer->selector;
    struct select_source left = read_all_channels(reducer);
    for (unsigned half = selector->width / 2; half; half /= 2) {
        struct select_source next = half > 1 ? select_new_row(selector, reducer->type, half)
                                             : select_new_scalar(selector, reducer->type);
        unsigned count = MIN(half, reducer->lanes);
        for (unsigned first = 0; first < half; first += count)
            combine(reducer, unmasked(count), select_every(selector, next, first, 1, count),
                    select_every(selector, left, first, 1, count),
                    select_every(selector, left, half + first, 1, count));
        left = next;
    }
    return left;
}

/* For the channels from `first` on: the element at `place` in each one's cluster. */
static struct select_source in_cluster(const struct reducer *reducer, struct select_source source,
                                       unsigned first, unsigned cluster, unsigned place)
{
    source = select_lane(reducer->selector, source, first / cluster * cluster + place);
    if (cluster < reducer->lanes)
        source.operand = gen_region(source.operand, cluster, cluster, 0);
    return source;
}

static struct select_source reduce_clusters(const struct reducer *reducer, unsigned size)
{
    struct selector *selector = reducer->selector;
    struct select_source so_far = read_all_channels(reducer);
    for (unsigned cluster = 2; cluster <= size; cluster *= 2) {
        bool is_last = cluster == size;
        struct select_source next = is_last
                                        ? select_new_vector(selector, reducer->type)
                                        : select_new_row(selector, reducer->type, selector->width);
        for (unsigned first = 0; first < selector->width; first += reducer->lanes) {
            struct gen_inst masked = {.size = reducer->lanes, .channel_offset = first};
            combine(reducer, is_last ? masked : unmasked(reducer->lanes),
                    select_slice(selector, next, first),
                    in_cluster(reducer, so_far, first, cluster, 0),
                    in_cluster(reducer, so_far, first, cluster, cluster / 2));
        }
        so_far = next;
    }
    return so_far;
}

/* Each half of each cluster in `row` is scanned already. */
static void scan_clusters(const struct reducer *reducer, struct select_source row, unsigned cluster)
{
    struct selector *selector = reducer->selector;
    unsigned half = cluster / 2;
    /* Small clusters go side by side, as far as a destination's stride reaches. */
    if (cluster <= 4 && cluster * element_bytes(row) <= 16) {
        unsigned count = reducer->lanes / cluster;
        for (unsigned first = 0; first < selector->width; first += reducer->lanes) {
            for (unsigned place = half; place < cluster; place++) {
                struct select_source upper =
                    select_every(selector, row, first + place, cluster, count);
                combine(reducer, unmasked(count), upper,
                        select_every(selector, row, first + half - 1, cluster, count), upper);
            }
        }
        return;
    }
    unsigned count = MIN(half, reducer->lanes);
    for (unsigned first = 0; first < selector->width; first += count) {
        if (first % cluster < half)
            continue;
        struct select_source upper = select_every(selector, row, first, 1, count);
        combine(reducer, unmasked(count), upper,
                select_lane(selector, row, first / cluster * cluster + half - 1), upper);
    }
}

static struct select_source scan(const struct reducer *reducer, bool exclusive)
{
    struct selector *selector = reducer->selector;
    /* A channel can take its own share out of a sum again. Otherwise it reads its neighbour's. */
    bool undoes = exclusive && (reducer->op == IR_IADD || reducer->op == IR_IXOR);
    unsigned per_register = GEN_REGISTER_SIZE / gen_type_size(reducer->type);
    unsigned skipped = exclusive && !undoes ? MAX(per_register, 8) : 0;
    struct select_source row = fill_row(reducer, skipped);
    struct select_source channels = select_slice(selector, row, skipped);
    for (unsigned cluster = 2; cluster <= selector->width; cluster *= 2)
        scan_clusters(reducer, channels, cluster);

    enum gen_type type = gen_integer_type(gen_type_size(reducer->type), true);
    struct select_source result = select_new_vector(selector, type);
    channels = typed(channels, type);
    if (undoes) {
        struct select_source own = select_in_register(
            selector, select_read(selector, reducer->inst->src[0], type, FORM_STRIDED));
        own.operand.negate = reducer->op == IR_IADD;
        return select_emit_op(selector, select_patterns[reducer->op].op, result, channels, own);
    }
    struct gen_inst move = {.op = GEN_MOV};
    if (skipped) {
        channels = typed(select_lane(selector, row, skipped - 1), type);
        channels.operand = gen_region(channels.operand, 1, 1, 0);
        move.size = per_register; /* Each such part straddles two registers. */
    }
    select_emit(selector, move, result, channels, no_source(), no_source());
    return result;
}

void select_reduction(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    unsigned op = ir_reduction_op(inst->index), bytes = bytes_of(selector, at);
    struct reducer reducer = {selector, inst, op, reading_type(select_patterns[op].reading, bytes),
                              bytes == 8 ? 8 : selector->lanes};
    unsigned cluster = inst->detail;
    struct select_source result;
    if (inst->op != IR_REDUCE)
        result = scan(&reducer, inst->op == IR_EXCLUSIVE_SCAN);
    else if (!cluster || cluster >= selector->width)
        result = reduce_all(&reducer);
    else if (cluster > 1)
        result = reduce_clusters(&reducer, cluster);
    else
        result =
            select_in_register(selector, select_read_plain(selector, inst->src[0], reducer.type));
    select_define_as(selector, at, result);
}
