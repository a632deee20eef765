/* A priority queue of numbers, the greatest first. Callers pack a key above an index. */
#ifndef SUPPORT_HEAP_H
#define SUPPORT_HEAP_H

#include <stdint.h>

struct heap {
    uint64_t *items; /* The caller provides room for all that will be in it at once. */
    uint32_t count;
};

static inline void heap_push(struct heap *heap, uint64_t item)
{
    uint32_t at = heap->count++;
    for (; at && heap->items[(at - 1) / 2] < item; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

static inline uint64_t heap_pop(struct heap *heap)
{
    uint64_t *items = heap->items, top = items[0], last = items[--heap->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < heap->count; child = 2 * at + 1) {
        /* The entry past the end still holds `last`, which stops the descent. */
        child += items[child + 1] > items[child];
        if (items[child] <= last)
            break;
        items[at] = items[child];
        at = child;
    }
    items[at] = last;
    return top;
}

#endif
