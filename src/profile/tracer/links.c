/* Each exit is patched once, when both it and the copy of its target are there. */
#include "profile/tracer/space.h"

/* A thread that is running there sees the old distance or the new, and either is right. */
static void patch(const struct space *space, uint32_t offset, uint32_t entry)
{
    uint32_t distance = entry - offset - (uint32_t)sizeof distance;
    tracee_write(space->memory, space->layout.code + offset, &distance, sizeof distance);
}

void links_add(struct space *space, const struct copy_order *order, const struct copy *copy,
               const struct mapping *mapping)
{
    struct links *links = &space->links;
    for (const struct direct_exit *exit = copy->exits; exit < copy->exits + copy->exit_count;
         exit++) {
        uint32_t entry = map_get(&links->entries, exit->target);
        if (entry != MAP_ABSENT) {
            patch(space, exit->offset, entry);
            continue;
        }
        array_push(space->arena, &links->exits,
                   (struct waiting_exit){exit->offset, map_get(&links->waiting, exit->target)});
        map_put(&links->waiting, exit->target, (uint32_t)links->exits.count - 1);
    }
    if (!copy->direct_entry)
        return;
    if (!links_rely_on(links, order->address, 1))
        array_push(space->arena, &links->fixed, (struct mapping){mapping->start, mapping->end});
    map_put(&links->entries, order->address, copy->direct_entry);
    for (uint32_t exit = map_get(&links->waiting, order->address); exit != MAP_ABSENT;
         exit = links->exits.items[exit].earlier)
        patch(space, links->exits.items[exit].offset, copy->direct_entry);
}

bool links_rely_on(const struct links *links, uint64_t start, uint64_t bytes)
{
    array_each(mapping, &links->fixed)
        if (start < mapping->end && start + bytes > mapping->start)
            return true;
    return false;
}
