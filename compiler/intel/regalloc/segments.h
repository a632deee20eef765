/* Sets of the rows in which a web holds a value, as search trees: deep nesting gives a web
 * segments on both sides of any copy, so a list would make coalescing quadratic. */
#ifndef INTEL_REGALLOC_SEGMENTS_H
#define INTEL_REGALLOC_SEGMENTS_H

#include "intel/mir/mir.h"

/* Rows `start` to `end` - 1, in which the web holds a copy of `origin`. */
struct regalloc_segment {
    uint32_t start, end;
    mir_ref origin;
    uint32_t children[2];
};

struct regalloc_segment_pool {
    struct arena *arena;
    LIST(struct regalloc_segment) nodes; /* From 1. */
};

/* All zeros is an empty one. Its segments do not overlap. */
struct regalloc_segment_set {
    uint32_t root, count;
};

/* Adds the rows from `start` to `end` - 1 that the set lacks. The others keep their origin. */
void regalloc_add_segment(struct regalloc_segment_pool *pool, struct regalloc_segment_set *set,
                          uint32_t start, uint32_t end, mir_ref origin);

/* Whether in some row the two hold different values. */
bool regalloc_sets_interfere(struct regalloc_segment_pool *pool, struct regalloc_segment_set *a,
                             struct regalloc_segment_set *b);

/* Neither `a` nor `b` may be used afterwards. */
struct regalloc_segment_set regalloc_unite_sets(struct regalloc_segment_pool *pool,
                                                struct regalloc_segment_set a,
                                                struct regalloc_segment_set b);

#endif
