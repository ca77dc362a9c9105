/* Growing arrays whose memory belongs to an arena. A zeroed array is empty.
 *
 *     ARRAY(int) numbers = {0};
 *     array_push(arena, &numbers, 7);
 *     array_each(number, &numbers)
 *         sum += *number;
 *
 * Growth moves the items. The macros evaluate `array` more than once.
 */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include "base/arena.h"

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define array_each(item, array)                              \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)

/* The same over an array of a fixed size. */
#define table_each(row, table) \
    for (__typeof__(*(table)) *row = (table); row < (table) + COUNT_OF(table); row++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for `wanted` items in all. */
#define array_reserve(arena, array, wanted)                                              \
    ((array)->items = array_with_room(arena, (array)->items, &(array)->capacity, wanted, \
                                      sizeof *(array)->items))

/* The value is computed first, so it may itself read or grow the array. */
#define array_push(arena, array, ...)                        \
    do {                                                     \
        __typeof__(*(array)->items) pushed_ = (__VA_ARGS__); \
        array_reserve(arena, array, (array)->count + 1);     \
        (array)->items[(array)->count++] = pushed_;          \
    } while (0)

#define array_last(array) ((array)->items[(array)->count - 1])
#define array_pop(array) ((array)->items[--(array)->count])
#define array_sort(array, compare) \
    sort_items((array)->items, (array)->count, sizeof *(array)->items, compare)

NEVER_NULL void *array_grow(struct arena *arena, void *items, size_t *capacity, size_t wanted,
                            size_t size);

NEVER_NULL static inline void *array_with_room(struct arena *arena, void *items, size_t *capacity,
                                               size_t wanted, size_t size)
{
    return items && wanted <= *capacity ? items : array_grow(arena, items, capacity, wanted, size);
}

/* qsort, which also takes no items at all. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

int compare_uint32(const void *left, const void *right);

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

#endif
