/* Many short lists of numbers that share one pool. A list is the link to its first item, and links
 * count from 1, so a zeroed list is empty. Start a pool as `struct links links = {arena};`. */
#ifndef SYNC_CHECK_LINKS_H
#define SYNC_CHECK_LINKS_H

#include "base/array.h"

#include <stdint.h>

struct linked {
    uint32_t value, next;
};

struct links {
    struct arena *arena;
    ARRAY(struct linked) pool;
    uint32_t spare;
};

static inline struct linked *linked_at(const struct links *links, uint32_t link)
{
    return &links->pool.items[link - 1];
}

/* The pool may move, so `list` must not point into it. */
static inline void links_push(struct links *links, uint32_t *list, uint32_t value)
{
    if (!links->spare) {
        array_push(links->arena, &links->pool, (struct linked){0});
        links->spare = links->pool.count;
    }
    uint32_t link = links->spare;
    links->spare = linked_at(links, link)->next;
    *linked_at(links, link) = (struct linked){value, *list};
    *list = link;
}

/* Takes off the first item, and returns its value. `list` may be an item's `next`. */
static inline uint32_t links_pop(struct links *links, uint32_t *list)
{
    uint32_t link = *list;
    struct linked *first = linked_at(links, link);
    *list = first->next;
    first->next = links->spare;
    links->spare = link;
    return first->value;
}

#endif
