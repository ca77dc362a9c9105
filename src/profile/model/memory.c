/* Asking the guide, and keeping its answers. */
#include "profile/model/memory.h"

struct object_counts *profile_memory_object(struct memory *memory, struct site *site,
                                            uint64_t address)
{
    struct known_extent *known = &memory->extents[(site - memory->record->sites) % KNOWN_EXTENTS];
    bool is_known = known->version == memory->objects_version && address >= known->extent.start &&
                    address < known->extent.end;
    if (!is_known && memory->guide.find_object)
        *known = (struct known_extent){memory->guide.find_object(memory->guide.context, address),
                                       memory->objects_version};
    struct object *objects = memory->record->objects;
    /* Most blocks are allocated between windows. An instruction seldom changes its kind of data. */
    if (known->extent.object == OBJECT_UNKNOWN && objects[site->object].kind == OBJECT_HEAP)
        objects[site->object].counts.presumed++;
    else
        site->object = known->extent.object;
    return &objects[site->object].counts;
}

bool profile_memory_has_huge_page(struct memory *memory, uint64_t address)
{
    uint64_t number = address >> PAGE_SHIFT_HUGE;
    struct known_page *known = &memory->pages[number % KNOWN_PAGES];
    if ((known->number != number || known->version != memory->pages_version) &&
        memory->guide.has_huge_page)
        *known = (struct known_page){number, memory->pages_version,
                                     memory->guide.has_huge_page(memory->guide.context, address)};
    return known->is_huge;
}
