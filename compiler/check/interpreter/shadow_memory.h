/* Shadow memory: beside each word that a shader may write, its error bound and who has accessed it.
 *
 * Hardware runs invocations in any order between barriers, and each SIMD width in another. A race
 * is detected only at its second access, when the first has already returned a value. So what is
 * learnt about a word is kept from run to run: repeat the run until `learnt` stays false. */
#ifndef CHECK_INTERPRETER_SHADOW_MEMORY_H
#define CHECK_INTERPRETER_SHADOW_MEMORY_H

#include "check/interpreter/error_bound.h"

struct interpreter_shadow_word {
    float bound;
    uint32_t epoch;           /* Counts barriers. The next three fields hold for this epoch. */
    uint16_t reader, writer;  /* 0 for none, an invocation plus 1, or several. */
    uint8_t operation;        /* What the writers did: an enum ir_atomic, a store, or a mixture. */
    bool written, read_races; /* Kept between runs. */
};

struct interpreter_shadow_region {
    struct interpreter_shadow_word *words;
    uint32_t count;
    float first_bound; /* Of a word that the shader has not written. */
    /* An unbounded error, if a write may have gone anywhere in it. Kept between runs. */
    float clobbered;
};

struct interpreter_shadow {
    /* By resource, then the outputs of a tessellation control shader. NULL for what is never
     * written; resources that alias share one. */
    struct interpreter_shadow_region **regions;
    uint32_t region_count, epoch;
    bool learnt;
};

/* Before each run, when memory has its first content again. */
void interpreter_shadow_restart(struct interpreter_shadow *shadow);

/* The error bound of what is read. `live` is false for a pixel that cannot write. */
float interpreter_shadow_load(struct interpreter_shadow *shadow, uint32_t region, uint32_t index,
                              uint32_t invocation, bool live);

/* `changes` says whether the word held other bits. */
void interpreter_shadow_store(struct interpreter_shadow *shadow, uint32_t region, uint32_t index,
                              uint32_t invocation, bool changes, float bound);

/* The error bound of the old value. `bound` is that of the operands' bits. */
float interpreter_shadow_atomic(struct interpreter_shadow *shadow, uint32_t region, uint32_t index,
                                uint32_t invocation, enum ir_atomic operation, uint32_t old,
                                float bound);

void interpreter_shadow_clobber(struct interpreter_shadow *shadow, uint32_t region, float bound);

/* Whether `shadow` has seen a read race for a word for which `other` has seen none. */
bool interpreter_shadow_has_more_races(const struct interpreter_shadow *shadow,
                                       const struct interpreter_shadow *other);

/* The error bound of a word after the run. */
float interpreter_shadow_bound(const struct interpreter_shadow *shadow, uint32_t region,
                               uint32_t word);

#endif
