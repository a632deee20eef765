/* The doubts of words in memory, and which of them depend on the order of invocations.
 *
 * Hardware runs invocations in any order between barriers, and each SIMD width in another. A race
 * shows only after some of its reads are past, so what is learnt about a word is kept from run to
 * run: repeat the run until `learnt` stays false. */
#ifndef CHECK_INTERPRETER_SHADOW_MEMORY_H
#define CHECK_INTERPRETER_SHADOW_MEMORY_H

#include "check/interpreter/error_bound.h"

struct watched_word {
    float doubt;
    uint32_t epoch;           /* The next three are of this span between barriers. */
    uint16_t reader, writer;  /* 0 for none, an invocation plus 1, or several. */
    uint8_t operation;        /* What the writers did: an enum ir_atomic, a store, or a mixture. */
    bool written, read_races; /* Kept between runs. */
};

struct watched_region {
    struct watched_word *words;
    uint32_t count;
    float first_doubt; /* Of a word that the shader has not written. */
    /* A total doubt, if a write may have gone anywhere in it. Kept between runs. */
    float spoilt;
};

struct watch {
    /* By resource, then the outputs of a tessellation control shader. NULL for what is never
     * written; resources that alias share one. */
    struct watched_region **regions;
    uint32_t region_count, epoch;
    bool learnt;
};

/* Before each run, when memory has its first content again. */
void watch_restart(struct watch *watch);

/* The doubt of what is read. `live` is false for a pixel that cannot write. */
float watch_load(struct watch *watch, uint32_t region, uint32_t index, uint32_t invocation,
                 bool live);

/* `changes` says whether the word held other bits. */
void watch_store(struct watch *watch, uint32_t region, uint32_t index, uint32_t invocation,
                 bool changes, float doubt);

/* The doubt of the old value. `doubt` is that of the operands' bits. */
float watch_atomic(struct watch *watch, uint32_t region, uint32_t index, uint32_t invocation,
                   enum ir_atomic operation, uint32_t old, float doubt);

void watch_spoil(struct watch *watch, uint32_t region, float doubt);

/* Whether `watch` has seen a read race for a word for which `other` has seen none. */
bool watch_has_more_races(const struct watch *watch, const struct watch *other);

/* The doubt of a word after the run. */
float watch_result(const struct watch *watch, uint32_t region, uint32_t word);

#endif
