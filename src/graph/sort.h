/* Putting many items in order of an integer key, in linear time. */
#ifndef GRAPH_SORT_H
#define GRAPH_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Sorts `items` by keys[item], least first. Items with equal keys keep their order. */
void graph_sort_by_key(uint32_t *items, size_t count, const int64_t *keys);

#endif
