/* A load whose address is a scalar gives scalars. It is part of a block read, which packs up to 16
 * words into two registers, or else a message of one channel. Both ignore the execution mask. That
 * is safe, because a branch jumps over a block that no channel takes.
 *
 * A block is bounds-checked in pieces of 16 bytes, for all that is known, so it must not leave a
 * wanted word in a piece that reaches past the buffer:
 *
 *     Uniform block   The driver pads it, so any piece at a multiple of 16 may be read.
 *     Storage         The last piece with a wanted word ends with one. Later pieces read as 0.
 *     Global memory   Nothing is checked, so the whole block ends with a wanted word.
 *
 * Shared memory has no block read. */
#include "intel/select/uniform_loads.h"

#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "passes/access.h"

enum {
    PIECE_WORDS = 4,
    BLOCK_WORDS = 16,
    BLOCK_BYTES = 4 * BLOCK_WORDS,
    FURTHEST_PART = 256, /* In IR instructions after the leader. */
    BLOCK_AGE = 192,
};

/* Words `first` up to `end`, counted from the leader's address. */
struct span {
    int32_t first, end;
};

struct candidates {
    ir_ref loads[2 * BLOCK_WORDS];
    struct span spans[2 * BLOCK_WORDS];
    unsigned count;
};

static enum ir_resource_kind kind_of(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return shader->program->resources.items[inst->index].kind;
}

static bool has_aligned_base(const struct ir_shader *shader, const struct pass_access *access)
{
    return pass_base_alignment(shader, &access->base) >= 4 * PIECE_WORDS;
}

bool select_can_load_once(const struct ir_shader *shader, const struct ir_inst *inst)
{
    if (inst->op != IR_LOAD_UBO)
        return inst->op == IR_LOAD_MEMORY && !(inst->flags & IR_VOLATILE);
    /* A uniform block's surface has a format, which rules out the messages of one channel. */
    struct pass_access access = pass_describe_access(shader, inst);
    return has_aligned_base(shader, &access) || kind_of(shader, inst) == IR_RESOURCE_TABLE;
}

static bool can_be_in_block(const struct ir_shader *shader, const struct select_analysis *analysis,
                            ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    if (!ir_op_is(inst->op, IR_LOAD) || !analysis->values[at].same_in_thread ||
        !analysis->values[at].components || inst->bit_size != IR_32_BIT ||
        inst->flags & IR_UNALIGNED)
        return false;
    enum ir_resource_kind kind = kind_of(shader, inst);
    return inst->op == IR_LOAD_UBO || kind == IR_RESOURCE_GLOBAL ||
           (kind != IR_RESOURCE_SHARED && !shader->program->robust);
}

/* The leader, and the later loads near its address that could be made at its place. */
static void find_candidates(const struct ir_shader *shader, const struct select_analysis *analysis,
                            const struct select_block_part *parts, ir_ref leader,
                            struct candidates *found)
{
    struct pass_access own = pass_describe_access(shader, &shader->insts[leader]), reach = own;
    reach.offset -= BLOCK_BYTES;
    reach.words = 2 * BLOCK_WORDS;
    found->count = 0;
    for (ir_ref at = leader; at < leader + FURTHEST_PART; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (ir_op_is(inst->op, IR_MARKER) || inst->op == IR_DISCARD_IF ||
            found->count == ARRAY_LENGTH(found->loads))
            return;
        bool writes = pass_writes_memory(inst->op);
        if (!writes && (parts[at].leader || !can_be_in_block(shader, analysis, at)))
            continue;
        struct pass_access access = pass_describe_access(shader, inst);
        if (writes && pass_may_change(shader->program, &access, &reach))
            return;
        int32_t distance = pass_access_distance(&own, &access);
        if (writes || !pass_same_base(&own, &access) || (access.offset - own.offset) % 4 ||
            distance <= -BLOCK_WORDS || distance >= BLOCK_WORDS)
            continue;
        unsigned used = analysis->values[at].components;
        found->loads[found->count] = at;
        found->spans[found->count++] =
            (struct span){distance + __builtin_ctz(used), distance + 32 - __builtin_clz(used)};
    }
}

static bool contains(struct span outer, struct span inner)
{
    return outer.first <= inner.first && inner.end <= outer.end;
}

/* How many loads the window would serve; 0 if it may not be read. */
static unsigned rate_window(const struct ir_shader *shader, const struct candidates *candidates,
                            const struct pass_access *leader, struct span window, bool is_padded)
{
    unsigned served = 0;
    struct span wanted = candidates->spans[0];
    for (unsigned which = 0; which < candidates->count; which++) {
        struct span span = candidates->spans[which];
        if (contains(window, span)) {
            served++;
            wanted = (struct span){MIN(wanted.first, span.first), MAX(wanted.end, span.end)};
        }
    }
    if (!contains(window, wanted) || (!is_padded && !contains(wanted, window)))
        return 0;
    /* Neighbouring runs share a word, so that every step from one word to the next is asked for. */
    for (int32_t first = wanted.first; first < wanted.end - 1; first += PIECE_WORDS - 1) {
        if (!pass_fits_one_message(shader, leader, first, MIN(first + PIECE_WORDS, wanted.end)))
            return 0;
    }
    return served;
}

/* The smallest of the windows that serve the most loads. It is empty if there is none. */
static struct span choose_window(const struct ir_shader *shader,
                                 const struct candidates *candidates)
{
    const struct ir_inst *leader = &shader->insts[candidates->loads[0]];
    struct pass_access access = pass_describe_access(shader, leader);
    bool is_padded = leader->op == IR_LOAD_UBO && has_aligned_base(shader, &access);
    struct span best = {0};
    unsigned most = 0;
    for (int32_t words = PIECE_WORDS; words <= BLOCK_WORDS; words += PIECE_WORDS) {
        if (words & (words - 1) && kind_of(shader, leader) == IR_RESOURCE_GLOBAL)
            continue;
        for (unsigned which = 0; which < candidates->count; which++) {
            int32_t first = candidates->spans[which].first;
            if (is_padded)
                first -= (int32_t)((access.offset / 4 + first) % PIECE_WORDS);
            struct span window = {first, first + words};
            unsigned served = rate_window(shader, candidates, &access, window, is_padded);
            if (served > most) {
                most = served;
                best = window;
            }
        }
    }
    return best;
}

static bool is_address_step(const struct ir_inst *inst)
{
    return inst->op == IR_IADD || inst->op == IR_ISHL || inst->op == IR_IMUL;
}

static void release_address(const struct ir_shader *shader, uint32_t *uses, ir_ref value,
                            unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (!is_address_step(inst) || --uses[value] || !depth)
        return;
    release_address(shader, uses, inst->src[0], depth - 1);
    release_address(shader, uses, inst->src[1], depth - 1);
}

static void plan_block(const struct ir_shader *shader, struct select_analysis *analysis,
                       struct select_block_part *parts, ir_ref leader)
{
    struct candidates candidates;
    find_candidates(shader, analysis, parts, leader, &candidates);
    struct span window = choose_window(shader, &candidates);
    unsigned bytes = 4 * PIECE_WORDS;
    while (bytes < 4u * (window.end - window.first))
        bytes *= 2;
    for (unsigned which = 0; which < candidates.count; which++) {
        ir_ref load = candidates.loads[which];
        if (!contains(window, candidates.spans[which]))
            continue;
        int32_t address =
            candidates.spans[which].first - __builtin_ctz(analysis->values[load].components);
        parts[load] = (struct select_block_part){leader, 4 * (window.first - address), bytes};
        if (load != leader)
            release_address(shader, analysis->uses,
                            ir_source(shader, &shader->insts[load], IR_MEMORY_OFFSET), 4);
    }
}

/* The last step of an address that nothing else reads is computed straight into the payload. */
static void defer_address(const struct ir_shader *shader, struct select_analysis *analysis,
                          ir_ref load)
{
    ir_ref address = ir_source(shader, &shader->insts[load], IR_MEMORY_OFFSET);
    const struct ir_inst *step = &shader->insts[address];
    struct select_value_info *info = &analysis->values[address];
    info->deferred |= is_address_step(step) &&
                      (step->op == IR_IADD || step->bit_size == IR_32_BIT) &&
                      analysis->uses[address] == 1 && info->block == analysis->values[load].block;
}

struct select_block_part *select_plan_blocks(struct arena *arena, const struct ir_shader *shader,
                                             struct select_analysis *analysis)
{
    struct select_block_part *parts = NULL;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (!can_be_in_block(shader, analysis, at))
            continue;
        parts = parts ? parts : NEW_ARRAY(arena, struct select_block_part, shader->count);
        if (!parts[at].leader)
            plan_block(shader, analysis, parts, at);
    }
    for (ir_ref at = 1; at < shader->count; at++) {
        struct select_block_part part = parts ? parts[at] : (struct select_block_part){0};
        if (analysis->values[at].same_in_thread && ir_op_is(shader->insts[at].op, IR_LOAD) &&
            analysis->values[at].components && !part.start && (!part.leader || part.leader == at))
            defer_address(shader, analysis, at);
    }
    return parts;
}

mir_ref select_read_block(struct selector *selector, struct select_message *message, unsigned bytes)
{
    struct select_source data =
        whole(select_new_registers(selector, (bytes + GEN_REGISTER_SIZE - 1) / GEN_REGISTER_SIZE),
              GEN_UD);
    message->native.no_mask = true;
    message->native.descriptor |= GEN_HEADER_PRESENT;
    message->results = &data;
    message->result_count = 1;
    select_send_message(selector, message, 0, bytes > GEN_REGISTER_SIZE ? 16 : 8);
    message->results = NULL;
    return data.value;
}

struct select_source select_pull_uniform(struct selector *selector, const struct ir_inst *uniform)
{
    uint32_t block = uniform->detail / BLOCK_BYTES;
    struct select_cached *known = select_find_cached(
        selector, &selector->blocks, (uint64_t)uniform->index << 32 | block, BLOCK_AGE);
    if (!is_cached(selector, known)) {
        struct select_message message = {
            .native = {.sfid = GEN_SFID_CONSTANT,
                       .descriptor = gen_block_descriptor(false, BLOCK_BYTES,
                                                          GEN_FIRST_RESOURCE + uniform->index)},
            .header = select_new_registers(selector, 1),
        };
        select_emit_op(selector, GEN_MOV, element(message.header, 8, GEN_UD),
                       immediate(GEN_UD, block * (BLOCK_BYTES / 16)), no_source());
        set_cached(selector, known,
                   whole(select_read_block(selector, &message, BLOCK_BYTES), GEN_UD));
    }
    return element(known->source.value, uniform->detail % BLOCK_BYTES, GEN_UD);
}

/* `size` registers that have `address + distance` at `byte`. The rest does not matter. */
static mir_ref place_address(struct selector *selector, ir_ref address, int32_t distance,
                             unsigned byte, unsigned size)
{
    const struct ir_inst *inst = inst_of(selector, address);
    enum gen_type type = inst->bit_size == IR_64_BIT ? GEN_UQ : GEN_UD;
    struct select_source place = element(0, byte, type);
    if (selector->info[address].deferred && is_address_step(inst)) {
        struct select_operation last_step = select_prepare_operation(selector, address);
        place.value = select_new_registers(selector, size);
        select_emit_operation(selector, &last_step, place);
        return place.value;
    }
    struct select_source scalar = select_read_scalar(selector, address, type);
    if (is_immediate(scalar)) {
        scalar.operand.immediate += distance;
        distance = 0;
    } else if (!distance && !scalar.operand.number && scalar.operand.offset == byte &&
               value_of(selector, scalar.value)->size == size) {
        return scalar.value;
    }
    place.value = select_new_registers(selector, size);
    if (distance)
        select_emit_op(selector, GEN_ADD, place, scalar, immediate(GEN_D, distance));
    else
        select_emit_op(selector, GEN_MOV, place, scalar, no_source());
    return place.value;
}

static mir_ref read_block(struct selector *selector, ir_ref at, struct select_block_part part)
{
    const struct ir_inst *inst = inst_of(selector, at);
    bool global = kind_of(selector->shader, inst) == IR_RESOURCE_GLOBAL;
    struct select_message message = {0};
    unsigned surface = select_start_access(selector, &message, inst);
    message.header = place_address(selector, ir_source(selector->shader, inst, IR_MEMORY_OFFSET),
                                   part.start, global ? 0 : 8, 1);
    if (!global)
        message.native.sfid = inst->op == IR_LOAD_UBO ? GEN_SFID_CONSTANT : GEN_SFID_DATA0;
    message.native.descriptor = global ? gen_a64_block_descriptor(part.bytes)
                                       : gen_unaligned_block_descriptor(part.bytes, surface);
    return select_read_block(selector, &message, part.bytes);
}

/* A message of eight channels, of which the first alone is sent. */
static void load_in_one_channel(struct selector *selector, ir_ref at)
{
    const struct ir_inst *inst = inst_of(selector, at);
    ir_ref address = ir_source(selector->shader, inst, IR_MEMORY_OFFSET);
    struct select_message message = {.native.no_mask = true};
    unsigned surface = select_start_access(selector, &message, inst);
    bool global = kind_of(selector->shader, inst) == IR_RESOURCE_GLOBAL;
    message.header = place_address(selector, address, 0, 0, global ? 2 : 1);
    unsigned used = MAX(selector->info[at].components, 1);
    message.results = NEW_UNSET(selector->arena, struct select_source, 4);
    for (unsigned which = 0; which < 4; which++) {
        if (used >> which & 1)
            message.results[message.result_count++] = selector->results[at][which] =
                element(select_new_registers(selector, 1), 0, GEN_UD);
    }
    select_describe_transfer(selector, &message, inst, surface, used, 8);
    select_send_message(selector, &message, 0, 1);
}

void select_uniform_load(struct selector *selector, ir_ref at)
{
    const struct select_block_part *parts = selector->plan->analysis.block_parts;
    /* A leader keeps its block after its four components. */
    struct select_source *results = selector->results[at] =
        NEW_ARRAY(selector->arena, struct select_source, 4 + 1);
    if (!parts || !parts[at].leader) {
        load_in_one_channel(selector, at);
        return;
    }
    if (parts[at].leader == at)
        results[4].value = read_block(selector, at, parts[at]);
    for (int which = 0; which < 4; which++) {
        if (selector->info[at].components >> which & 1)
            results[which] = element(selector->results[parts[at].leader][4].value,
                                     4 * which - parts[at].start, GEN_UD);
    }
}
