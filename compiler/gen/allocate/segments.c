/* Treaps. An operation on two sets walks the smaller and searches the larger. */
#include "gen/allocate/segments.h"

static uint32_t priority(uint32_t node)
{
    node *= 0x9e3779b1u;
    return (node ^ node >> 15) * 0x85ebca6bu;
}

/* Gives the new root. */
static uint32_t insert(struct segment *nodes, uint32_t root, uint32_t added)
{
    if (!root)
        return added;
    bool side = nodes[added].start > nodes[root].start;
    uint32_t child = nodes[root].children[side] = insert(nodes, nodes[root].children[side], added);
    if (priority(child) <= priority(root))
        return root;
    nodes[root].children[side] = nodes[child].children[!side];
    nodes[child].children[!side] = root;
    return child;
}

/* The first segment that ends after `row`; or 0. */
static uint32_t first_after(const struct segment *nodes, uint32_t root, uint32_t row)
{
    uint32_t found = 0;
    while (root) {
        bool is_after = nodes[root].end > row;
        found = is_after ? root : found;
        root = nodes[root].children[!is_after];
    }
    return found;
}

void add_segment(struct segment_pool *pool, struct segment_set *set, uint32_t start, uint32_t end,
                 value_id origin)
{
    while (start < end) {
        uint32_t next = first_after(pool->nodes.items, set->root, start);
        struct segment taken =
            next ? pool->nodes.items[next] : (struct segment){.start = end, .end = end};
        if (start < taken.start) {
            *APPEND(pool->arena, pool->nodes) =
                (struct segment){.start = start, .end = MIN(end, taken.start), .origin = origin};
            set->root = insert(pool->nodes.items, set->root, pool->nodes.count - 1);
            set->count++;
        }
        start = taken.end;
    }
}

static bool meets(const struct segment *nodes, uint32_t walked, uint32_t searched)
{
    if (!walked)
        return false;
    const struct segment *own = &nodes[walked];
    for (uint32_t other = first_after(nodes, searched, own->start);
         other && nodes[other].start < own->end;
         other = first_after(nodes, searched, nodes[other].end)) {
        if (nodes[other].origin != own->origin)
            return true;
    }
    return meets(nodes, own->children[0], searched) || meets(nodes, own->children[1], searched);
}

bool sets_interfere(const struct segment_pool *pool, struct segment_set a, struct segment_set b)
{
    return a.count < b.count ? meets(pool->nodes.items, a.root, b.root)
                             : meets(pool->nodes.items, b.root, a.root);
}

static void add_all(struct segment_pool *pool, struct segment_set *set, uint32_t root)
{
    if (!root)
        return;
    struct segment segment = pool->nodes.items[root];
    add_segment(pool, set, segment.start, segment.end, segment.origin);
    add_all(pool, set, segment.children[0]);
    add_all(pool, set, segment.children[1]);
}

struct segment_set unite_sets(struct segment_pool *pool, struct segment_set a, struct segment_set b)
{
    struct segment_set larger = a.count < b.count ? b : a;
    add_all(pool, &larger, a.count < b.count ? a.root : b.root);
    return larger;
}
