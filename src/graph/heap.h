/* A binary heap of 32-bit items, least key first, then least item. Start one as
 * `struct heap heap = {arena};`. */
#ifndef GRAPH_HEAP_H
#define GRAPH_HEAP_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct heap_entry {
    int64_t key;
    uint32_t item;
};

struct heap {
    struct arena *arena;
    struct heap_entry *items; /* the least is items[0] */
    size_t count, capacity;
};

static inline bool heap_precedes(struct heap_entry left, struct heap_entry right)
{
    return left.key < right.key || (left.key == right.key && left.item < right.item);
}

static inline void heap_push(struct heap *heap, int64_t key, uint32_t item)
{
    struct heap_entry entry = {key, item};
    array_reserve(heap->arena, heap, heap->count + 1);
    size_t at = heap->count++;
    for (; at > 0 && heap_precedes(entry, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = entry;
}

static inline struct heap_entry heap_pop(struct heap *heap)
{
    struct heap_entry least = heap->items[0], moved = array_pop(heap);
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && heap_precedes(heap->items[child + 1], heap->items[child]))
            child++;
        if (!heap_precedes(heap->items[child], moved))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
    return least;
}

#endif
