/* Finds races: two invocations use one word between the same barriers, and one of them writes. */
#include "check/interpreter/shadow_memory.h"

enum { SEVERAL = UINT16_MAX, STORES = IR_ATOMIC_COUNT, MIXTURE };

void watch_restart(struct watch *watch)
{
    watch->learnt = false;
    watch->epoch++;
    for (uint32_t at = 0; at < watch->region_count; at++) {
        struct watched_region *region = watch->regions[at];
        for (uint32_t word = 0; region && word < region->count; word++)
            region->words[word].doubt = region->first_doubt;
    }
}

static void learn(struct watch *watch, bool *fact)
{
    watch->learnt |= !*fact;
    *fact = true;
}

static struct watched_word *visit(struct watch *watch, uint32_t region, uint32_t index)
{
    struct watched_word *word = &watch->regions[region]->words[index];
    if (word->epoch != watch->epoch) {
        word->epoch = watch->epoch;
        word->reader = word->writer = 0;
    }
    return word;
}

static bool has_others(uint16_t users, uint32_t invocation)
{
    return users && users != invocation + 1;
}

static void join(uint16_t *users, uint32_t invocation)
{
    *users = has_others(*users, invocation) ? SEVERAL : invocation + 1;
}

float watch_load(struct watch *watch, uint32_t region, uint32_t index, uint32_t invocation,
                 bool live)
{
    if (!watch->regions[region])
        return DOUBT_NONE;
    struct watched_word *word = visit(watch, region, index);
    if (!live)
        return word->written ? DOUBT_OPEN : watch_result(watch, region, index);
    if (has_others(word->writer, invocation))
        learn(watch, &word->read_races);
    join(&word->reader, invocation);
    return word->read_races ? DOUBT_OPEN : watch_result(watch, region, index);
}

static void note_write(struct watch *watch, struct watched_word *word, uint32_t invocation,
                       unsigned operation)
{
    learn(watch, &word->written);
    if (has_others(word->reader, invocation))
        learn(watch, &word->read_races);
    word->operation = word->writer && word->operation != operation ? MIXTURE : operation;
    join(&word->writer, invocation);
}

void watch_store(struct watch *watch, uint32_t region, uint32_t index, uint32_t invocation,
                 bool changes, float doubt)
{
    if (!watch->regions[region])
        return;
    struct watched_word *word = visit(watch, region, index);
    note_write(watch, word, invocation, STORES);
    if (word->writer != SEVERAL)
        word->doubt = doubt;
    else if (changes || word->operation != STORES)
        word->doubt = DOUBT_OPEN;
    else
        word->doubt = doubt_merge(word->doubt, doubt);
}

float watch_atomic(struct watch *watch, uint32_t region, uint32_t index, uint32_t invocation,
                   enum ir_atomic operation, uint32_t old, float doubt)
{
    if (!watch->regions[region])
        return DOUBT_NONE;
    float returned = watch_load(watch, region, index, invocation, true);
    struct watched_word *word = visit(watch, region, index);
    note_write(watch, word, invocation, operation);
    /* Atomics of one kind leave the same result in any order, except for the exchanges. */
    if (word->writer == SEVERAL && word->operation >= IR_ATOMIC_EXCHANGE)
        word->doubt = DOUBT_OPEN;
    else
        word->doubt = MAX(doubt_of_bits(old, word->doubt), doubt);
    return returned;
}

void watch_spoil(struct watch *watch, uint32_t region, float doubt)
{
    struct watched_region *watched = watch->regions[region];
    if (!watched)
        return;
    watch->learnt |= watched->spoilt == DOUBT_NONE;
    watched->spoilt = MAX(watched->spoilt, MIN(doubt, DOUBT_OPEN));
}

float watch_result(const struct watch *watch, uint32_t region, uint32_t word)
{
    const struct watched_region *watched = watch->regions[region];
    if (!watched)
        return DOUBT_NONE;
    return watched->spoilt != DOUBT_NONE ? watched->spoilt : watched->words[word].doubt;
}

bool watch_has_more_races(const struct watch *watch, const struct watch *other)
{
    for (uint32_t at = 0; at < watch->region_count; at++) {
        const struct watched_region *region = watch->regions[at];
        for (uint32_t word = 0; region && word < region->count; word++) {
            if (region->words[word].read_races && !other->regions[at]->words[word].read_races)
                return true;
        }
    }
    return false;
}
