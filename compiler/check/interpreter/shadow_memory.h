/* Shadow memory: beside each word that a shader may write, its error bound, and who has accessed
 * each of its bytes.
 *
 * Hardware runs invocations in any order between barriers, and each SIMD width in another. A race
 * is detected only at its second access, when the first has already returned a value. So what is
 * learnt about a word is kept from run to run: repeat the run until `learnt` stays false. */
#ifndef CHECK_INTERPRETER_SHADOW_MEMORY_H
#define CHECK_INTERPRETER_SHADOW_MEMORY_H

#include "check/interpreter/packed_bound.h"

struct interpreter_shadow_word {
    float bound;    /* If `is_stored`. */
    uint32_t epoch; /* Counts barriers. The next three fields hold for this epoch. */
    /* 16 bits for each byte: 0 for none, an invocation plus 1, or several. */
    uint64_t readers, writers;
    uint8_t operation; /* What the writers did: an enum ir_atomic, a store, or a mixture. */
    bool is_stored;    /* In this run. */
    /* These are kept between runs. */
    uint16_t racy_epochs; /* Those with a read race, modulo 16. A race spoils no later read. */
    uint8_t written, read_races, write_races; /* A bit for each byte. */
    bool is_read_by_dead;                     /* By a pixel that cannot write. */
};

/* What holds for all the words of a buffer, an image or global memory. */
struct interpreter_shadow_region {
    float first_bound; /* Of a word that the shader has not written. */
    /* An unbounded error, if a write may have gone anywhere in it. Kept between runs. */
    float clobbered;
};

struct interpreter_shadow {
    /* By resource, then the outputs of a tessellation control shader. NULL for what is never
     * written; resources that alias share one. */
    struct interpreter_shadow_region **regions;
    uint32_t region_count, epoch, first_epoch;
    /* The outputs of a tessellation control shader, then from `first_of_memory` on one for each
     * word of `memory`. Only the first `count` have been cleared. */
    struct interpreter_shadow_word *words;
    uint32_t count, first_of_memory;
    const uint32_t *memory; /* The array in which the world keeps all words that have a region. */
    bool learnt;
};

/* One invocation's access to a word, or to a part of one. The region must not be NULL. */
struct interpreter_shadow_access {
    uint32_t region, index, invocation;
    struct word_part part;
    uint32_t before; /* The bits of the whole word. */
    unsigned unused; /* Of a load: a bit for each byte of the word that the shader drops. */
};

/* Before each run, when memory has its first content again. */
void interpreter_shadow_restart(struct interpreter_shadow *shadow);

/* The error bound of what is read. `live` is false for a pixel that cannot write. */
float interpreter_shadow_load(struct interpreter_shadow *shadow,
                              const struct interpreter_shadow_access *access, bool live);

void interpreter_shadow_store(struct interpreter_shadow *shadow,
                              const struct interpreter_shadow_access *access,
                              struct bounded_word value);

/* The error bound of the old value. `bound` is that of the operands' bits. */
float interpreter_shadow_atomic(struct interpreter_shadow *shadow,
                                const struct interpreter_shadow_access *access,
                                enum ir_atomic operation, float bound);

/* Widens the bound of a part of a word, after the run, to at least this unbounded error. */
void interpreter_shadow_widen(struct interpreter_shadow *shadow,
                              const struct interpreter_shadow_access *access, float bound);

void interpreter_shadow_clobber(struct interpreter_shadow *shadow, uint32_t region, float bound);

/* Whether `shadow` has seen a read race for a byte for which `other` has seen none. */
bool interpreter_shadow_has_more_races(const struct interpreter_shadow *shadow,
                                       const struct interpreter_shadow *other);

/* The error bound of a word after the run. */
float interpreter_shadow_bound(const struct interpreter_shadow *shadow, uint32_t region,
                               uint32_t index);

/* A bit for each byte of the word. */
static inline unsigned interpreter_shadow_written(const struct interpreter_shadow *shadow,
                                                  uint32_t index)
{
    return index < shadow->count ? shadow->words[index].written : 0;
}

#endif
