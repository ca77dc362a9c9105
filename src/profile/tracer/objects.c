/* Variables come from the symbols, heap blocks from the allocator's calls, and the rest from the
 * process's mappings. */
#include "profile/tracer/space.h"

enum { GRANULE_BYTES = 64, LARGE_BYTES = 4096, LARGEST_STACK = 8 << 20 };

static void add_large(struct space *space, struct extent block)
{
    __typeof__(space->heap.large) *large = &space->heap.large;
    const struct extent *before = last_up_to(large, block.start);
    size_t first = before ? (size_t)(before - large->items) + (before->end <= block.start) : 0;
    size_t end = first, count = large->count;
    while (end < count && large->items[end].start < block.end)
        end++;
    array_reserve(space->arena, large, count + 1);
    memmove(large->items + first + 1, large->items + end, (count - end) * sizeof block);
    large->items[first] = block;
    large->count = count + 1 - (end - first);
}

void objects_allocate(struct space *space, uint64_t start, uint64_t bytes, struct call_site caller)
{
    if ((int64_t)start <= 0 || !bytes || bytes > INT64_MAX)
        return;
    uint32_t object =
        profile_object_of(space->origins, OBJECT_HEAP, caller.module, caller.file_offset, "");
    profile_object_grow(space->origins, object, bytes);
    if (bytes >= LARGE_BYTES) {
        add_large(space, (struct extent){start, start + bytes, object});
        return;
    }
    struct extent *freed = last_up_to(&space->heap.large, start);
    if (freed && start < freed->end)
        freed->end = start;
    for (uint64_t at = start / GRANULE_BYTES; at * GRANULE_BYTES < start + bytes; at++)
        map_put(&space->heap.small, at, object);
}

/* The first mapping of the file that a mapping belongs to, or NULL. What a file leaves to be zeroed
 * is a mapping with no file, just after the file's own. */
static const struct mapping *start_of_file(const mapping_list *mappings,
                                           const struct mapping *mapping)
{
    if (!*mapping->path && mapping > mappings->items && mapping[-1].end == mapping->start)
        mapping--;
    while (*mapping->path && mapping > mappings->items &&
           text_equal(mapping[-1].path, mapping->path))
        mapping--;
    return *mapping->path ? mapping : NULL;
}

struct extent objects_find(struct space *space, uint64_t address, uint64_t stack_pointer)
{
    uint64_t granule = address / GRANULE_BYTES;
    struct extent extent = {granule * GRANULE_BYTES, (granule + 1) * GRANULE_BYTES, OBJECT_UNKNOWN};
    const struct mapping *mapping = profile_address_map_find(&space->map, address);
    const struct mapping *file = mapping ? start_of_file(&space->map.mappings, mapping) : NULL;
    struct variable variable =
        file ? profile_variable_at(space->origins, file, address) : (struct variable){0};
    const struct extent *block = last_up_to(&space->heap.large, address);
    if (variable.end)
        return (struct extent){variable.start, variable.end, variable.object};
    if (mapping && *mapping->path)
        extent.object = profile_object_of(space->origins, OBJECT_FILE,
                                          profile_module_of(space->origins, mapping), 0, "");
    else if (mapping && stack_pointer >= mapping->start &&
             address + RED_ZONE - stack_pointer < LARGEST_STACK &&
             !(block && address < block->end && stack_pointer < block->start))
        extent.object = profile_object_of(space->origins, OBJECT_STACK, 0, 0, "");
    else if (block && address < block->end)
        return *block;
    else if (map_get(&space->heap.small, granule) != MAP_ABSENT)
        extent.object = map_get(&space->heap.small, granule);
    return extent;
}

bool objects_has_huge_page(struct space *space, uint64_t address)
{
    space->pages.process = space->map.process;
    const struct mapping *mapping = profile_address_map_find(&space->pages, address);
    uint64_t page = address / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    return mapping && mapping_has_huge_pages(mapping) && page >= mapping->start &&
           page + HUGE_PAGE_BYTES <= mapping->end;
}
