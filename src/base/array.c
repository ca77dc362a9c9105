/* The slow paths of array.h. */
#include "base/array.h"

#include "base/guard.h"

#include <stdint.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 4 };

void *array_grow(struct arena *arena, void *items, size_t *capacity, size_t wanted, size_t size)
{
    size_t grown = *capacity ? 2 * *capacity : FIRST_CAPACITY;
    if (grown < wanted)
        grown = wanted;
    if (grown > PTRDIFF_MAX / size)
        out_of_memory();
    items = arena_grow(arena, items, *capacity * size, grown * size);
    *capacity = grown;
    return items;
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

int compare_uint32(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}
