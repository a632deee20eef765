/* The instructions on buffers, global memory and images. */
#include "check/interpreter/state.h"

/* One channel's part in an instruction. */
struct access {
    ir_ref at;
    const struct ir_inst *inst;
    uint32_t channel, resource, descriptor;
    unsigned first_data;   /* Among the sources. */
    enum ir_bit_size size; /* Of each value. */
    float bound;           /* Of the address. */
};

/* A word, or a part of one, that is read or written. */
struct place {
    uint32_t *word; /* NULL if there is no memory. */
    struct word_part part;
    uint32_t index; /* In the shadow. */
};

static bool is_shadowed(const struct interpreter_state *state, const struct access *access)
{
    return state->shadow && state->shadow->regions[access->resource];
}

static struct interpreter_shadow_access shadow_access(const struct access *access,
                                                      struct place place)
{
    return (struct interpreter_shadow_access){access->resource, place.index, access->channel,
                                              place.part,       *place.word, 0};
}

/* `first_byte` counts from the start of the first component. */
static struct bounded_word load_place(struct interpreter_state *state, const struct access *access,
                                      unsigned first_byte, struct place place)
{
    struct bounded_word value = {word_part_bits(*place.word, place.part), access->bound};
    if (is_shadowed(state, access) && value.bound == ERROR_BOUND_NONE) {
        struct interpreter_shadow_access shadowed = shadow_access(access, place);
        shadowed.unused = ~(state->used_bytes[access->at] >> first_byte << place.part.offset);
        value.bound =
            interpreter_shadow_load(state->shadow, &shadowed, state->live[access->channel]);
    }
    return value;
}

static void store_place(struct interpreter_state *state, const struct access *access,
                        struct place place, struct bounded_word value)
{
    if (is_shadowed(state, access)) {
        struct interpreter_shadow_access shadowed = shadow_access(access, place);
        interpreter_shadow_store(state->shadow, &shadowed, value);
    }
    *place.word ^= (word_part_bits(*place.word, place.part) ^ value.bits) << 8 * place.part.offset;
    state->result.met_undefined |= error_bound_of_whole(value.bound) == ERROR_BOUND_UNDEFINED;
}

static struct bounded_word data_of(const struct interpreter_state *state,
                                   const struct access *access, unsigned component)
{
    struct interpreter_row data = source_row(state, access->inst, access->first_data + component);
    return (struct bounded_word){data.bits[access->channel], data.bounds[access->channel]};
}

/* `places` has the low word, and the high one of a 64-bit atomic. */
static void update_places(struct interpreter_state *state, const struct access *access,
                          const struct place *places)
{
    enum ir_atomic operation = access->inst->detail;
    unsigned words = ir_bits(access->size) / 32;
    uint64_t operands[2], old = *places[0].word;
    float operand_bound = ERROR_BOUND_NONE, bound = access->bound;
    for (unsigned which = 0; which < 2; which++) {
        struct interpreter_row row = source_row(state, access->inst, access->first_data + which);
        operands[which] = sized_bits(state, row, access->size, access->channel);
        float own = row.bounds[access->channel];
        if (operation != IR_ATOMIC_FMIN && operation != IR_ATOMIC_FMAX)
            own = error_bound_of_sized_bits(access->size, operands[which], own);
        operand_bound = error_bound_merge(operand_bound, own);
    }
    state->result.met_undefined |= operand_bound == ERROR_BOUND_UNDEFINED;
    for (unsigned at = 0; is_shadowed(state, access) && at < words; at++) {
        struct interpreter_shadow_access shadowed = shadow_access(access, places[at]);
        bound = error_bound_merge(
            bound, interpreter_shadow_atomic(state->shadow, &shadowed, operation, operand_bound));
    }
    if (words == 2)
        old |= (uint64_t)*places[1].word << 32;
    if (access->inst->width)
        set_sized_value(state, access->at, access->channel, old, bound);
    uint64_t updated = ir_evaluate_atomic(operation, access->size, old, operands[0], operands[1]);
    for (unsigned at = 0; at < words; at++)
        *places[at].word = (uint32_t)(updated >> 32 * at);
}

static void set_all(struct interpreter_state *state, const struct access *access, uint64_t bits,
                    float bound)
{
    if (access->inst->width)
        set_sized_value(state, access->at, access->channel, bits, bound);
    for (unsigned component = 1; component < access->inst->width; component++)
        set_component(state, access->at, component, access->channel, (uint32_t)bits, bound);
}

static enum ir_resource_kind kind_of(const struct interpreter_state *state,
                                     const struct access *access)
{
    return state->shader->program->resources.items[access->resource].kind;
}

/* Whether the access takes place. Notes a write whose address, or whose pixel, is uncertain. */
static bool begin_access(struct interpreter_state *state, const struct access *access)
{
    uint32_t channel = access->channel;
    state->result.unpredictable |= access->bound != ERROR_BOUND_NONE && may_be_live(state, channel);
    state->result.volatile_accesses += access->inst->flags & IR_VOLATILE && state->live[channel];
    if (!ir_op_is(access->inst->op, IR_EFFECT))
        return true;
    state->has_written[channel] |=
        state->live[channel] && kind_of(state, access) != IR_RESOURCE_SHARED;
    state->result.unlocked_writes += state->live[channel] && !state->is_interlocked[channel];
    float bound =
        MAX(state->taint[channel], state->live[channel] ? access->bound : ERROR_BOUND_NONE);
    if (bound != ERROR_BOUND_NONE)
        interpreter_clobber_resource(state, access->inst, bound);
    if (!state->live[channel])
        set_all(state, access, undefined_bits(access->size), ERROR_BOUND_UNDEFINED);
    return state->live[channel];
}

static bool is_robust(const struct interpreter_state *state, const struct access *access)
{
    return is_robust_resource(state->shader->program, access->resource);
}

static struct place find_place(struct interpreter_state *state, const struct access *access,
                               uint64_t offset, enum ir_bit_size size)
{
    struct place place = {
        world_word(state->world, access->descriptor, offset), {offset % 4, size}, 0};
    if (!place.word && !is_robust(state, access))
        interpreter_note_out_of_range(state, access->channel);
    if (place.word && is_shadowed(state, access))
        place.index = state->shadow->first_of_memory + (place.word - state->shadow->memory);
    return place;
}

/* Past the end, pushed uniforms give anything, and a load may give what a store lost. */
static float bound_past_the_end(const struct interpreter_state *state, const struct access *access)
{
    if (is_robust(state, access))
        return access->bound;
    if (access->inst->op == IR_LOAD_UBO)
        return ERROR_BOUND_UNDEFINED;
    return is_source(state) ? MAX(ERROR_BOUND_OPEN, access->bound) : access->bound;
}

/* A value at an address that is no multiple of its size moves in smaller pieces. */
static void move_value(struct interpreter_state *state, const struct access *access,
                       unsigned component, uint64_t offset)
{
    bool stores = access->inst->op == IR_STORE_MEMORY;
    unsigned bytes = ir_bits(access->size) / 8, step = (offset | bytes) & -(offset | bytes);
    struct word_part whole = {0, access->size}, piece = {0, ir_bit_size_with(8 * step)};
    struct bounded_word word = {0};
    if (stores)
        word = packed_bound_insert(word, whole, data_of(state, access, component));
    for (; piece.offset < bytes; piece.offset += step) {
        struct place place = find_place(state, access, offset + piece.offset, piece.size);
        struct bounded_word value = {0};
        if (stores) {
            if (place.word) {
                store_place(state, access, place,
                            step == bytes ? data_of(state, access, component)
                                          : packed_bound_extract(word, piece));
            }
            continue;
        }
        if (place.word)
            value = load_place(state, access, 4 * component + piece.offset, place);
        else
            value.bound = bound_past_the_end(state, access);
        word = packed_bound_insert(word, piece, value);
    }
    if (!stores) {
        word = packed_bound_extract(word, whole);
        set_component(state, access->at, component, access->channel, word.bits, word.bound);
    }
}

static void update_value(struct interpreter_state *state, const struct access *access,
                         uint64_t offset)
{
    offset -= offset % 4;
    struct place places[2] = {find_place(state, access, offset, IR_32_BIT)};
    places[1] =
        access->size == IR_64_BIT ? find_place(state, access, offset + 4, IR_32_BIT) : places[0];
    if (places[0].word && places[1].word)
        update_places(state, access, places);
    else
        set_all(state, access, 0, bound_past_the_end(state, access));
}

static void access_buffer(struct interpreter_state *state, const struct access *access,
                          uint64_t offset)
{
    const struct ir_inst *inst = access->inst;
    bool stores = inst->op == IR_STORE_MEMORY;
    unsigned count = stores ? inst->count - access->first_data : MAX(inst->width, 1);
    for (unsigned component = 0; component < count; component++, offset += 4) {
        if (stores && !ir_source(state->shader, inst, access->first_data + component))
            continue;
        if (state->observer && state->observer->touch)
            state->observer->touch(state->world, access->descriptor, offset, access->at, component);
        if (inst->op == IR_ATOMIC)
            update_value(state, access, offset);
        else
            move_value(state, access, component, offset);
    }
}

static bool is_legal_offset(const struct interpreter_state *state, const struct access *access,
                            uint64_t offset)
{
    if (!(access->inst->flags & IR_UNALIGNED) && offset % (ir_bits(access->size) / 8))
        return false;
    /* Merging neighbours is right only if their addresses do not wrap around. */
    return offset <= UINT32_MAX - 16 || access->descriptor == WORLD_GLOBAL ||
           is_robust(state, access);
}

static struct access start_access(const struct interpreter_state *state, ir_ref at,
                                  struct interpreter_choice choice, unsigned first_data)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    return (struct access){.at = at,
                           .inst = inst,
                           .resource = world_resource(choice.descriptor),
                           .descriptor = choice.descriptor,
                           .first_data = first_data,
                           .size = ir_access_size(state->shader, inst)};
}

void interpreter_run_buffer_access(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_choice choice = interpreter_choose_resource(state, inst);
    struct access access = start_access(state, at, choice, IR_MEMORY_DATA);
    struct interpreter_row offsets = source_row(state, inst, IR_MEMORY_OFFSET);
    struct interpreter_row indices = source_row(state, inst, IR_MEMORY_RESOURCE);
    enum ir_bit_size offset_size = IR_32_BIT;
    if (kind_of(state, &access) == IR_RESOURCE_GLOBAL) {
        access.descriptor = WORLD_GLOBAL;
        offset_size = IR_64_BIT;
    }
    FOR_RUNNING(state, channel) {
        uint64_t offset = sized_bits(state, offsets, offset_size, channel);
        access.channel = channel;
        access.bound = MAX(choice.bound, index_bound(indices, channel, choice.index));
        if (inst->op == IR_BUFFER_SIZE) {
            set_all(state, &access, world_buffer_size(state->world, access.descriptor),
                    access.bound);
            continue;
        }
        access.bound = MAX(access.bound,
                           error_bound_of_sized_bits(offset_size, offset, offsets.bounds[channel]));
        if (!is_legal_offset(state, &access, offset))
            access.bound = ERROR_BOUND_UNDEFINED;
        if (begin_access(state, &access))
            access_buffer(state, &access, offset);
    }
}

static void access_image(struct interpreter_state *state, const struct access *access,
                         const uint32_t at[3])
{
    struct world *world = state->world;
    const struct ir_inst *inst = access->inst;
    uint32_t texel[4] = {0}, first = 0;
    if (is_shadowed(state, access))
        first = state->shadow->first_of_memory +
                state->observer->texel_word(world, access->descriptor, at);
    if (inst->op != IR_STORE_IMAGE || state->shadow)
        world->load_image(world, access->descriptor, at, texel);
    for (unsigned component = 0; component < 4; component++) {
        struct place place = {&texel[component], WHOLE_WORD, first + component};
        if (inst->op == IR_LOAD_IMAGE && component < inst->width) {
            struct bounded_word value = load_place(state, access, 4 * component, place);
            set_component(state, access->at, component, access->channel, value.bits, value.bound);
        } else if (inst->op == IR_IMAGE_ATOMIC && component == 0) {
            update_places(state, access, &place);
        } else if (inst->op == IR_STORE_IMAGE) {
            store_place(state, access, place, data_of(state, access, component));
            if (is_shadowed(state, access) &&
                !ir_source(state->shader, inst, IR_IMAGE_DATA + component)) {
                struct interpreter_shadow_access shadowed = shadow_access(access, place);
                interpreter_shadow_widen(state->shadow, &shadowed, ERROR_BOUND_UNDEFINED);
            }
        }
    }
    if (inst->op != IR_LOAD_IMAGE)
        world->store_image(world, access->descriptor, at, texel);
}

void interpreter_run_image_access(struct interpreter_state *state, ir_ref at)
{
    const struct ir_inst *inst = &state->shader->insts[at];
    struct interpreter_choice choice = interpreter_choose_resource(state, inst);
    struct access access = start_access(state, at, choice, IR_IMAGE_DATA);
    struct interpreter_row indices = source_row(state, inst, IR_IMAGE_RESOURCE);
    FOR_RUNNING(state, channel) {
        uint32_t coordinates[3];
        access.channel = channel;
        access.bound = MAX(choice.bound, index_bound(indices, channel, choice.index));
        for (unsigned axis = 0; axis < 3; axis++) {
            struct interpreter_row row = source_row(state, inst, IR_IMAGE_COORDINATE + axis);
            coordinates[axis] = row.bits[channel];
            access.bound = MAX(access.bound, bits_bound(row, channel));
        }
        if (begin_access(state, &access))
            access_image(state, &access, coordinates);
    }
}

void interpreter_run_barrier(struct interpreter_state *state)
{
    state->result.broke_barrier |= memchr(state->running, 0, state->channels) != NULL;
    if (state->shadow)
        state->shadow->epoch++;
}

void interpreter_run_memory_barrier(struct interpreter_state *state)
{
    FOR_RUNNING(state, channel) {
        state->result.fences += state->has_written[channel];
        state->has_written[channel] = false;
    }
}

void interpreter_run_interlock(struct interpreter_state *state, bool begins)
{
    state->result.has_interlock = true;
    FOR_RUNNING(state, channel)
        state->is_interlocked[channel] = begins;
}
