/* Finds races: two invocations use one word between the same barriers, and one of them writes. */
#include "check/interpreter/shadow_memory.h"

enum { SEVERAL = UINT16_MAX, STORES = IR_ATOMIC_COUNT, MIXTURE };

void interpreter_shadow_restart(struct interpreter_shadow *shadow)
{
    shadow->learnt = false;
    shadow->epoch++;
    for (uint32_t at = 0; at < shadow->region_count; at++) {
        struct interpreter_shadow_region *region = shadow->regions[at];
        for (uint32_t word = 0; region && word < region->count; word++)
            region->words[word].bound = region->first_bound;
    }
}

static void learn(struct interpreter_shadow *shadow, bool *fact)
{
    shadow->learnt |= !*fact;
    *fact = true;
}

static struct interpreter_shadow_word *visit(struct interpreter_shadow *shadow, uint32_t region,
                                             uint32_t index)
{
    struct interpreter_shadow_word *word = &shadow->regions[region]->words[index];
    if (word->epoch != shadow->epoch) {
        word->epoch = shadow->epoch;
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

float interpreter_shadow_load(struct interpreter_shadow *shadow, uint32_t region, uint32_t index,
                              uint32_t invocation, bool live)
{
    if (!shadow->regions[region])
        return ERROR_BOUND_NONE;
    struct interpreter_shadow_word *word = visit(shadow, region, index);
    if (!live)
        return word->written ? ERROR_BOUND_OPEN : interpreter_shadow_bound(shadow, region, index);
    if (has_others(word->writer, invocation))
        learn(shadow, &word->read_races);
    join(&word->reader, invocation);
    return word->read_races ? ERROR_BOUND_OPEN : interpreter_shadow_bound(shadow, region, index);
}

static void note_write(struct interpreter_shadow *shadow, struct interpreter_shadow_word *word,
                       uint32_t invocation, unsigned operation)
{
    learn(shadow, &word->written);
    if (has_others(word->reader, invocation))
        learn(shadow, &word->read_races);
    word->operation = word->writer && word->operation != operation ? MIXTURE : operation;
    join(&word->writer, invocation);
}

void interpreter_shadow_store(struct interpreter_shadow *shadow, uint32_t region, uint32_t index,
                              uint32_t invocation, bool changes, float bound)
{
    if (!shadow->regions[region])
        return;
    struct interpreter_shadow_word *word = visit(shadow, region, index);
    note_write(shadow, word, invocation, STORES);
    if (word->writer != SEVERAL)
        word->bound = bound;
    else if (changes || word->operation != STORES)
        word->bound = ERROR_BOUND_OPEN;
    else
        word->bound = error_bound_merge(word->bound, bound);
}

float interpreter_shadow_atomic(struct interpreter_shadow *shadow, uint32_t region, uint32_t index,
                                uint32_t invocation, enum ir_atomic operation, uint32_t old,
                                float bound)
{
    if (!shadow->regions[region])
        return ERROR_BOUND_NONE;
    float returned = interpreter_shadow_load(shadow, region, index, invocation, true);
    struct interpreter_shadow_word *word = visit(shadow, region, index);
    note_write(shadow, word, invocation, operation);
    /* Atomics of one kind leave the same result in any order, except for the exchanges. */
    if (word->writer == SEVERAL && word->operation >= IR_ATOMIC_EXCHANGE)
        word->bound = ERROR_BOUND_OPEN;
    else
        word->bound = MAX(error_bound_of_bits(old, word->bound), bound);
    return returned;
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
                               uint32_t word)
{
    const struct interpreter_shadow_region *shadowed = shadow->regions[region];
    if (!shadowed)
        return ERROR_BOUND_NONE;
    return shadowed->clobbered != ERROR_BOUND_NONE ? shadowed->clobbered
                                                   : shadowed->words[word].bound;
}

bool interpreter_shadow_has_more_races(const struct interpreter_shadow *shadow,
                                       const struct interpreter_shadow *other)
{
    for (uint32_t at = 0; at < shadow->region_count; at++) {
        const struct interpreter_shadow_region *region = shadow->regions[at];
        for (uint32_t word = 0; region && word < region->count; word++) {
            if (region->words[word].read_races && !other->regions[at]->words[word].read_races)
                return true;
        }
    }
    return false;
}
