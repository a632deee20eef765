/* Votes, and reads of other channels' values. A subgroup is the channels of one thread.
 *
 * A vote is a masked `cmp` into a flag that was filled beforehand. A read whose lanes are not
 * known, or follow no pattern that permutations.c finds, is addressed through a0. */
#include "intel/select/subgroups.h"

#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/stages.h"

enum { OFFSET_AGE = 64 };

/* Only pixels can be dispatched with the first channel off. */
bool select_first_channel_runs(const struct selector *selector)
{
    return !selector->divergent_depth && selector->shader->stage != STAGE_FRAGMENT;
}

bool select_all_channels_run(const struct selector *selector)
{
    const uint32_t *size = selector->shader->program->local_size;
    return selector->shader->stage == STAGE_COMPUTE && !selector->divergent_depth &&
           size[0] * size[1] * size[2] % selector->width == 0;
}

struct select_source select_new_row(struct selector *selector, enum gen_type type, unsigned count)
{
    unsigned size = (count * gen_type_size(type) + GEN_REGISTER_SIZE - 1) / GEN_REGISTER_SIZE;
    return whole(select_new_registers(selector, size), type);
}

struct select_source select_lane(const struct selector *selector, struct select_source source,
                                 unsigned lane)
{
    source = select_slice(selector, source, lane / 8 * 8);
    struct gen_operand *operand = &source.operand;
    unsigned index = lane % 8 / operand->width * operand->vertical +
                     lane % 8 % operand->width * operand->horizontal;
    *operand = gen_region(gen_advance(*operand, index * element_bytes(source)), 0, 1, 0);
    return source;
}

struct select_source select_every(const struct selector *selector, struct select_source source,
                                  unsigned first, unsigned step, unsigned count)
{
    source = select_lane(selector, source, first);
    unsigned width = MIN(MIN(count, 8), GEN_REGISTER_SIZE / (step * element_bytes(source)));
    if (count > 1)
        source.operand = gen_region(source.operand, width * step, width, step);
    return source;
}

static void select_vote(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    uint32_t others = inst->op == IR_VOTE_ALL ? UINT32_MAX : 0;
    struct select_source bits = select_ballot(selector, inst->src[0], others);
    struct select_source result = select_new_scalar(selector, GEN_UD);
    if (inst->op == IR_BALLOT) {
        select_emit_op(selector, GEN_MOV, result, bits, no_source());
    } else {
        struct gen_inst test = {.op = GEN_CMP,
                                .condition = others ? GEN_EQ : GEN_NE,
                                .flag = select_allocate_flag(selector)};
        select_emit(selector, test, result, bits,
                    immediate(GEN_UD, selector->width == 32 ? others : others & 0xffff),
                    no_source());
    }
    select_define_as(selector, at, result);
}

static struct select_source first_running_lane(struct selector *selector)
{
    /* ce0 counts the channels that were never dispatched as running. They come after all the
     * others, except among pixels. */
    struct select_source running = {0, gen_register(GEN_ARF, GEN_ARF_CHANNEL_ENABLE, 0, GEN_UD)};
    if (selector->shader->stage == STAGE_FRAGMENT) {
        struct select_source bits = select_ballot(selector, IR_NONE, 0);
        running = select_emit_op(selector, GEN_MOV, select_new_scalar(selector, GEN_UD), bits,
                                 no_source());
    }
    return select_emit_op(selector, GEN_FBL, select_new_scalar(selector, GEN_UD), running,
                          no_source());
}

/* The source as one value in which a lane's number times a stride finds its element. That value may
 * not be spilled, since its address is taken apart from the move that reads it. */
static struct select_source make_addressable(struct selector *selector, struct select_source source)
{
    struct gen_operand operand = source.operand;
    if (!selector->machine->spills && select_count_slices(selector, source) == 1 &&
        operand.vertical == operand.width * operand.horizontal)
        return source;
    struct select_source row = select_new_row(selector, operand.type, selector->width);
    value_of(selector, row.value)->unspillable = true;
    return select_emit_op(selector, GEN_MOV, row, source, no_source());
}

static struct select_source low_word(struct select_source number)
{
    return element_bytes(number) > 2 ? part_of(number, 0, GEN_UW) : number;
}

void select_clear_addresses(struct selector *selector, unsigned lanes)
{
    if (!select_all_channels_run(selector))
        select_emit_unmasked(selector, GEN_MOV, lanes, channel_addresses(), immediate(GEN_UW, 0),
                             no_source());
}

/* Reads `source` at the byte offsets in `offsets`, for the channels that `native` has. */
static void move_indirectly(struct selector *selector, struct gen_inst native,
                            struct select_source dst, struct select_source source,
                            struct select_source offsets)
{
    struct select_source start =
        immediate(GEN_UW, source.operand.number * GEN_REGISTER_SIZE + source.operand.offset);
    start.value = source.value;
    native.op = GEN_ADD;
    select_emit_one(selector, native, channel_addresses(), offsets, start, no_source());
    enum gen_type type = source.operand.type;
    source.operand =
        native.size == 1 ? gen_indirect(0, 0, type) : gen_indirect_per_channel(0, type);
    native.op = GEN_MOV;
    select_emit_one(selector, native, dst, source, no_source(), no_source());
}

static struct select_source read_one_lane(struct selector *selector, struct select_source source,
                                          struct select_source lane)
{
    struct select_source result = select_new_scalar(selector, source.operand.type);
    if (is_immediate(lane))
        return select_emit_op(
            selector, GEN_MOV, result,
            select_lane(selector, source, lane.operand.immediate % selector->width), no_source());
    source = make_addressable(selector, source);
    struct select_source offset =
        select_emit_op(selector, GEN_SHL, select_new_scalar(selector, GEN_UW), low_word(lane),
                       immediate(GEN_UW, __builtin_ctz(stride_bytes(source))));
    move_indirectly(selector, (struct gen_inst){.size = 1, .no_mask = true}, result, source,
                    offset);
    return result;
}

static struct select_source read_bits(struct selector *selector, ir_ref value)
{
    enum gen_type type = gen_integer_type(bytes_of(selector, value), false);
    return select_in_register(selector, select_read_plain(selector, value, type));
}

static bool is_same_in_all(struct select_source source)
{
    return is_immediate(source) || gen_is_scalar(source.operand);
}

/* A `halt` changes which channels run, so instructions from `first` on keep their side of each. */
static void pin_between_halts(struct selector *selector, uint32_t first)
{
    for (uint32_t at = first; selector->plan->analysis.first_discard && at < position(selector);
         at++) {
        struct mir_inst *inst = &selector->machine->insts.items[at];
        inst->role = inst->role == MIR_ROLE_PLAIN ? MIR_ROLE_READS_MEMORY : inst->role;
    }
}

struct select_source select_first_channel(struct selector *selector, struct select_source source)
{
    if (is_same_in_all(source))
        return source;
    if (select_first_channel_runs(selector))
        return read_one_lane(selector, source, immediate(GEN_UD, 0));
    uint32_t first = position(selector);
    /* The same channels run all through a block, unless a discard may stop some. */
    struct select_cached *lane =
        select_find_cached(selector, &selector->first_lanes, selector->block_start,
                           selector->plan->analysis.first_discard ? 0 : OFFSET_AGE);
    if (!is_cached(selector, lane))
        set_cached(selector, lane, first_running_lane(selector));
    struct select_source result = read_one_lane(selector, source, lane->source);
    pin_between_halts(selector, first);
    return result;
}

static struct select_source shuffle_indirectly(struct selector *selector,
                                               struct select_source source,
                                               struct select_source offsets)
{
    struct select_source result = select_new_vector(selector, source.operand.type);
    unsigned lanes = selector->width / select_count_slices(selector, result);
    for (unsigned first = 0; first < selector->width; first += lanes) {
        select_clear_addresses(selector, lanes);
        move_indirectly(selector, (struct gen_inst){.size = lanes, .channel_offset = first},
                        select_slice(selector, result, first), source,
                        select_slice(selector, offsets, first));
    }
    return result;
}

static struct select_source shuffle_by_value(struct selector *selector, struct select_source source,
                                             ir_ref lanes)
{
    source = make_addressable(selector, source);
    unsigned shift = __builtin_ctz(stride_bytes(source));
    struct select_source numbers = low_word(select_read(selector, lanes, GEN_D, FORM_EXTENDED));
    struct select_cached *known = select_find_cached(selector, &selector->lane_offsets,
                                                     (uint64_t)shift << 32 | lanes, OFFSET_AGE);
    if (!is_cached(selector, known))
        set_cached(selector, known,
                   select_emit_op(selector, GEN_SHL, select_new_vector(selector, GEN_UW), numbers,
                                  immediate(GEN_UW, shift)));
    return shuffle_indirectly(selector, source, known->source);
}

static struct select_source swizzle_quads(struct selector *selector, ir_ref value, unsigned swizzle)
{
    uint8_t lanes[32];
    for (unsigned channel = 0; channel < ARRAY_LENGTH(lanes); channel++)
        lanes[channel] = channel / 4 * 4 + (swizzle >> channel % 4 * 2 & 3);
    struct select_source result = select_permutation(selector, value, lanes);
    if (result.value)
        return result;
    /* Each channel's lane is its own number, moved by a step that a vector immediate holds. */
    uint32_t steps = 0;
    for (unsigned channel = 0; channel < 8; channel++)
        steps |= ((lanes[channel] - channel) & 15) << 4 * channel;
    struct select_source source = make_addressable(selector, read_bits(selector, value));
    struct select_source numbers =
        select_emit_op(selector, GEN_ADD, select_new_vector(selector, GEN_W),
                       select_channel_index(selector), immediate(GEN_V, steps));
    return shuffle_indirectly(
        selector, source,
        select_emit_op(selector, GEN_SHL, select_new_vector(selector, GEN_UW),
                       typed(numbers, GEN_UW),
                       immediate(GEN_UW, __builtin_ctz(stride_bytes(source)))));
}

static struct select_source shuffle(struct selector *selector, ir_ref at,
                                    struct select_source source)
{
    const struct ir_inst *inst = inst_of(selector, at);
    ir_ref lanes = inst->src[1];
    if (inst->op == IR_READ_INVOCATION || selector->info[at].same_in_thread)
        return read_one_lane(
            selector, source,
            select_first_channel(selector, select_read(selector, lanes, GEN_UD, FORM_STRIDED)));
    if (selector->info[lanes].lane_depth) {
        uint8_t known[32];
        for (unsigned channel = 0; channel < selector->width; channel++) {
            uint32_t lane =
                select_evaluate_for_lane(selector->shader, lanes, selector->width, channel);
            known[channel] = lane < selector->width ? lane : ANY_LANE;
        }
        struct select_source result = select_permutation(selector, inst->src[0], known);
        if (result.value)
            return result;
    }
    return shuffle_by_value(selector, source, lanes);
}

static void select_lane_read(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    struct select_source source = read_bits(selector, inst->src[0]);
    select_define_as(selector, at,
                     is_same_in_all(source)      ? source
                     : inst->op == IR_READ_FIRST ? select_first_channel(selector, source)
                     : inst->op == IR_QUAD_SWIZZLE
                         ? swizzle_quads(selector, inst->src[0], inst->index)
                         : shuffle(selector, at, source));
}

void select_subgroup(struct selector *selector, ir_ref at)
{
    uint32_t first = position(selector);
    select_require_size(selector, at);
    switch (inst_of(selector, at)->op) {
    case IR_VOTE_ANY:
    case IR_VOTE_ALL:
    case IR_BALLOT: select_vote(selector, at); break;
    case IR_REDUCE:
    case IR_INCLUSIVE_SCAN:
    case IR_EXCLUSIVE_SCAN: select_reduction(selector, at); break;
    default: select_lane_read(selector, at);
    }
    pin_between_halts(selector, first);
}
