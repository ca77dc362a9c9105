/* A radix sort from the lowest digit, with only as many passes as the range of keys needs. */
#include "graph/sort.h"

#include "base/arena.h"

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, MOST_FOR_INSERTION = 48 };

/* The key travels with the item, so that no pass reads memory at random. */
struct __attribute__((packed, aligned(4))) keyed_item {
    uint64_t key;
    uint32_t item;
};

static void sort_by_insertion(uint32_t *items, size_t count, const int64_t *keys)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t item = items[i];
        size_t at = i;
        for (; at > 0 && keys[items[at - 1]] > keys[item]; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const struct keyed_item *from, struct keyed_item *to, size_t count,
                          int shift)
{
    uint32_t next[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void graph_sort_by_key(uint32_t *items, size_t count, const int64_t *keys)
{
    if (count <= MOST_FOR_INSERTION) {
        sort_by_insertion(items, count, keys);
        return;
    }
    struct arena *scratch = arena_create();
    struct keyed_item *sorted = arena_array(scratch, struct keyed_item, count);
    struct keyed_item *spare = arena_array(scratch, struct keyed_item, count);
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        least = keys[items[i]] < least ? keys[items[i]] : least;
    uint64_t bits_used = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (struct keyed_item){(uint64_t)keys[items[i]] - (uint64_t)least, items[i]};
        bits_used |= sorted[i].key;
    }
    for (int shift = 0; shift < 64 && bits_used >> shift; shift += DIGIT_BITS) {
        struct keyed_item *from = sorted;
        sort_by_digit(from, spare, count, shift);
        sorted = spare;
        spare = from;
    }
    for (size_t i = 0; i < count; i++)
        items[i] = sorted[i].item;
    arena_destroy(scratch);
}
