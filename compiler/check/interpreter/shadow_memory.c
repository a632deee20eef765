/* Finds races: two invocations use one byte between the same barriers, and one of them writes. */
#include "check/interpreter/shadow_memory.h"

enum { SEVERAL = UINT16_MAX, STORES = IR_ATOMIC_COUNT, MIXTURE };

void interpreter_shadow_restart(struct interpreter_shadow *shadow)
{
    shadow->learnt = false;
    shadow->first_epoch = ++shadow->epoch;
    for (uint32_t at = 0; at < shadow->count; at++)
        shadow->words[at].is_stored = false;
}

/* Only what changes a value that was read calls for another run. */
static void learn(struct interpreter_shadow *shadow, uint8_t *facts, unsigned bytes)
{
    shadow->learnt |= bytes & ~*facts;
    *facts |= bytes;
}

static unsigned epoch_bit(const struct interpreter_shadow *shadow)
{
    return 1u << (shadow->epoch - shadow->first_epoch) % 16;
}

static void learn_read_race(struct interpreter_shadow *shadow, struct interpreter_shadow_word *word,
                            unsigned bytes)
{
    if (!bytes)
        return;
    learn(shadow, &word->read_races, bytes);
    shadow->learnt |= !(word->racy_epochs & epoch_bit(shadow));
    word->racy_epochs |= epoch_bit(shadow);
}

static struct interpreter_shadow_word *visit(struct interpreter_shadow *shadow, uint32_t index)
{
    while (shadow->count <= index)
        shadow->words[shadow->count++] = (struct interpreter_shadow_word){0};
    struct interpreter_shadow_word *word = &shadow->words[index];
    if (word->epoch != shadow->epoch) {
        word->epoch = shadow->epoch;
        word->readers = word->writers = 0;
    }
    return word;
}

static unsigned bytes_of(const struct interpreter_shadow_access *access)
{
    return ((1u << ir_bits(access->part.size) / 8) - 1) << access->part.offset & ~access->unused;
}

/* Those of the access's bytes that another invocation is among the users of. */
static unsigned used_by_others(uint64_t users, const struct interpreter_shadow_access *access)
{
    unsigned bytes = 0;
    for (unsigned byte = 0; users; byte++, users >>= 16)
        bytes |= ((uint16_t)users && (uint16_t)users != access->invocation + 1) << byte;
    return bytes & bytes_of(access);
}

/* Gives 16 bits for each byte, with the lowest set if the byte has a bit in `bytes`. */
static uint64_t spread(unsigned bytes)
{
    return bytes * 0x0000200040008001u & 0x0001000100010001u;
}

/* Returns the bytes that have other users too. */
static unsigned join(uint64_t *users, const struct interpreter_shadow_access *access)
{
    unsigned shared = used_by_others(*users, access);
    *users |= spread(bytes_of(access)) * (access->invocation + 1) | spread(shared) * SEVERAL;
    return shared;
}

static struct bounded_word content(const struct interpreter_shadow *shadow,
                                   const struct interpreter_shadow_access *access)
{
    return (struct bounded_word){access->before,
                                 interpreter_shadow_bound(shadow, access->region, access->index)};
}

/* The bound of the access's part, if these bytes of the word are open. */
static float bound_with_open_bytes(const struct interpreter_shadow *shadow,
                                   const struct interpreter_shadow_access *access, unsigned bytes)
{
    bytes &= bytes_of(access);
    if (bytes && bytes == bytes_of(access))
        return ERROR_BOUND_OPEN;
    struct bounded_word word = content(shadow, access);
    for (; bytes; bytes &= bytes - 1) {
        struct word_part byte = {__builtin_ctz(bytes), IR_8_BIT};
        word = packed_bound_insert(
            word, byte, (struct bounded_word){word_part_bits(word.bits, byte), ERROR_BOUND_OPEN});
    }
    return packed_bound_extract(word, access->part).bound;
}

float interpreter_shadow_load(struct interpreter_shadow *shadow,
                              const struct interpreter_shadow_access *access, bool live)
{
    struct interpreter_shadow_word *word = visit(shadow, access->index);
    if (!live) {
        word->is_read_by_dead = true;
        return bound_with_open_bytes(shadow, access, word->written);
    }
    learn_read_race(shadow, word, used_by_others(word->writers, access));
    join(&word->readers, access);
    if (!(word->racy_epochs & epoch_bit(shadow)))
        return bound_with_open_bytes(shadow, access, 0);
    /* The only writer of a byte reads back what it wrote, whoever else looks on. */
    unsigned own = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        own |= ((uint16_t)(word->writers >> 16 * byte) == access->invocation + 1) << byte;
    return bound_with_open_bytes(shadow, access, word->read_races & ~(own & ~word->write_races));
}

/* Returns whether another invocation has written one of the bytes. */
static bool note_write(struct interpreter_shadow *shadow, struct interpreter_shadow_word *word,
                       const struct interpreter_shadow_access *access, unsigned operation)
{
    if (word->is_read_by_dead)
        learn(shadow, &word->written, bytes_of(access));
    word->written |= bytes_of(access);
    learn_read_race(shadow, word, used_by_others(word->readers, access));
    word->operation = word->writers && word->operation != operation ? MIXTURE : operation;
    unsigned shared = join(&word->writers, access);
    learn(shadow, &word->write_races, shared & word->read_races);
    word->write_races |= shared;
    return shared;
}

static void set_bound(struct interpreter_shadow *shadow,
                      const struct interpreter_shadow_access *access, struct bounded_word value)
{
    struct interpreter_shadow_word *word = &shadow->words[access->index];
    word->bound = packed_bound_insert(content(shadow, access), access->part, value).bound;
    word->is_stored = true;
}

void interpreter_shadow_store(struct interpreter_shadow *shadow,
                              const struct interpreter_shadow_access *access,
                              struct bounded_word value)
{
    struct interpreter_shadow_word *word = visit(shadow, access->index);
    if (note_write(shadow, word, access, STORES)) {
        struct bounded_word old = packed_bound_extract(content(shadow, access), access->part);
        if (old.bits != value.bits || word->operation != STORES)
            value.bound = ERROR_BOUND_OPEN;
        else if (old.bound != value.bound)
            value.bound = error_bound_merge(old.bound, value.bound);
    }
    set_bound(shadow, access, value);
}

static bool commutes(unsigned operation)
{
    return operation < STORES && operation != IR_ATOMIC_EXCHANGE &&
           operation != IR_ATOMIC_COMPARE_EXCHANGE;
}

float interpreter_shadow_atomic(struct interpreter_shadow *shadow,
                                const struct interpreter_shadow_access *access,
                                enum ir_atomic operation, float bound)
{
    float returned = interpreter_shadow_load(shadow, access, true);
    struct interpreter_shadow_word *word = visit(shadow, access->index);
    float old = content(shadow, access).bound;
    if (note_write(shadow, word, access, operation) && !commutes(word->operation))
        bound = ERROR_BOUND_OPEN;
    else if (operation == IR_ATOMIC_FMIN || operation == IR_ATOMIC_FMAX)
        bound = error_bound_merge(error_bound_merge(old, bound), ERROR_BOUND_FLOAT);
    else
        bound = MAX(error_bound_of_bits(access->before, old), bound);
    set_bound(shadow, access, (struct bounded_word){access->before, bound});
    return returned;
}

void interpreter_shadow_widen(struct interpreter_shadow *shadow,
                              const struct interpreter_shadow_access *access, float bound)
{
    visit(shadow, access->index);
    struct bounded_word value = packed_bound_extract(content(shadow, access), access->part);
    value.bound = MAX(error_bound_of_whole(value.bound), bound);
    set_bound(shadow, access, value);
}

void interpreter_shadow_clobber(struct interpreter_shadow *shadow, uint32_t region, float bound)
{
    struct interpreter_shadow_region *shadowed = shadow->regions[region];
    if (!shadowed)
        return;
    shadow->learnt |= shadowed->clobbered == ERROR_BOUND_NONE;
    shadowed->clobbered = MAX(shadowed->clobbered, MIN(bound, ERROR_BOUND_OPEN));
}

float interpreter_shadow_bound(const struct interpreter_shadow *shadow, uint32_t region,
                               uint32_t index)
{
    const struct interpreter_shadow_region *shadowed = shadow->regions[region];
    if (!shadowed)
        return ERROR_BOUND_NONE;
    if (shadowed->clobbered != ERROR_BOUND_NONE)
        return shadowed->clobbered;
    return index < shadow->count && shadow->words[index].is_stored ? shadow->words[index].bound
                                                                   : shadowed->first_bound;
}

bool interpreter_shadow_has_more_races(const struct interpreter_shadow *shadow,
                                       const struct interpreter_shadow *other)
{
    for (uint32_t at = 0; at < shadow->count; at++) {
        if (shadow->words[at].read_races & ~(at < other->count ? other->words[at].read_races : 0))
            return true;
    }
    return false;
}
