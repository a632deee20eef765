/* Sets of the rows in which a web holds a value, as search trees: deep nesting gives a web
 * segments on both sides of any copy, so a list would make coalescing quadratic. */
#ifndef INTEL_REGALLOC_SEGMENTS_H
#define INTEL_REGALLOC_SEGMENTS_H

#include "intel/mir/mir.h"

/* Rows `start` to `end` - 1, in which the web holds a copy of `origin`. */
struct segment {
    uint32_t start, end;
    mir_ref origin;
    uint32_t children[2];
};

struct segment_pool {
    struct arena *arena;
    LIST(struct segment) nodes; /* From 1. */
};

/* All zeros is an empty one. Its segments do not overlap. */
struct segment_set {
    uint32_t root, count;
};

/* What the set has already stays as it is. */
void add_segment(struct segment_pool *pool, struct segment_set *set, uint32_t start, uint32_t end,
                 mir_ref origin);

/* Whether in some row the two hold different values. */
bool sets_interfere(struct segment_pool *pool, struct segment_set *a, struct segment_set *b);

/* Uses up both. */
struct segment_set unite_sets(struct segment_pool *pool, struct segment_set a,
                              struct segment_set b);

#endif
