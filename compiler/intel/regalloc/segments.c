/* Splay trees (Sleator and Tarjan, 1985), since each row that is looked for is near the last one.
 * An operation on two sets walks the smaller and searches the larger. */
#include "intel/regalloc/segments.h"

static bool holds(const struct regalloc_segment *segment, uint32_t row)
{
    return segment->start <= row && row < segment->end;
}

/* Gives the new root: the segment that holds `row`, or else one of the two around it. */
static uint32_t splay(struct regalloc_segment *nodes, uint32_t root, uint32_t row)
{
    uint32_t passed[2] = {0}, *hooks[2] = {&passed[0], &passed[1]};
    while (!holds(&nodes[root], row)) {
        bool side = row > nodes[root].start;
        uint32_t child = nodes[root].children[side];
        if (child && !holds(&nodes[child], row) && side == (row > nodes[child].start)) {
            nodes[root].children[side] = nodes[child].children[!side];
            nodes[child].children[!side] = root;
            root = child;
            child = nodes[root].children[side];
        }
        if (!child)
            break;
        *hooks[!side] = root;
        hooks[!side] = &nodes[root].children[side];
        root = child;
    }
    for (unsigned side = 0; side < 2; side++) {
        *hooks[side] = nodes[root].children[side];
        nodes[root].children[side] = passed[side];
    }
    return root;
}

/* The first segment that ends after `row`; or 0. It leaves a neighbour of `row` at the root. */
static uint32_t first_after(struct regalloc_segment *nodes, struct regalloc_segment_set *set,
                            uint32_t row)
{
    if (!set->root)
        return 0;
    struct regalloc_segment *root = &nodes[set->root = splay(nodes, set->root, row)];
    if (root->end > row)
        return set->root;
    if (root->children[1])
        root->children[1] = splay(nodes, root->children[1], row);
    return root->children[1];
}

/* The root must be a neighbour of the added segment. */
static void insert(struct regalloc_segment_pool *pool, struct regalloc_segment_set *set,
                   struct regalloc_segment added)
{
    if (set->root) {
        struct regalloc_segment *root = &pool->nodes.items[set->root];
        bool side = added.start > root->start;
        added.children[side] = root->children[side];
        added.children[!side] = set->root;
        root->children[side] = 0;
    }
    *APPEND(pool->arena, pool->nodes) = added;
    *set = (struct regalloc_segment_set){pool->nodes.count - 1, set->count + 1};
}

void regalloc_add_segment(struct regalloc_segment_pool *pool, struct regalloc_segment_set *set,
                          uint32_t start, uint32_t end, mir_ref origin)
{
    while (start < end) {
        uint32_t next = first_after(pool->nodes.items, set, start);
        struct regalloc_segment taken =
            next ? pool->nodes.items[next] : (struct regalloc_segment){.start = end, .end = end};
        if (start < taken.start)
            insert(pool, set, (struct regalloc_segment){start, MIN(end, taken.start), origin, {0}});
        start = taken.end;
    }
}

bool regalloc_sets_interfere(struct regalloc_segment_pool *pool, struct regalloc_segment_set *a,
                             struct regalloc_segment_set *b)
{
    struct regalloc_segment *nodes = pool->nodes.items;
    struct regalloc_segment_set *walked = a->count < b->count ? a : b,
                                *searched = walked == a ? b : a;
    for (uint32_t own, row = 0; (own = first_after(nodes, walked, row)); row = nodes[own].end) {
        for (uint32_t other = first_after(nodes, searched, nodes[own].start);
             other && nodes[other].start < nodes[own].end;
             other = first_after(nodes, searched, nodes[other].end)) {
            if (nodes[other].origin != nodes[own].origin)
                return true;
        }
    }
    return false;
}

struct regalloc_segment_set regalloc_unite_sets(struct regalloc_segment_pool *pool,
                                                struct regalloc_segment_set a,
                                                struct regalloc_segment_set b)
{
    struct regalloc_segment_set smaller = a.count < b.count ? a : b,
                                larger = a.count < b.count ? b : a;
    for (uint32_t next, row = 0; (next = first_after(pool->nodes.items, &smaller, row));) {
        struct regalloc_segment segment = pool->nodes.items[next];
        regalloc_add_segment(pool, &larger, segment.start, segment.end, segment.origin);
        row = segment.end;
    }
    return larger;
}
