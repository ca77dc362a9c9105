/* What is at an address of the program's data: a variable, a heap block, a stack or a file, and how
 * large its pages are. */
#ifndef PROFILE_TRACER_OBJECTS_H
#define PROFILE_TRACER_OBJECTS_H

#include "profile/binary/origin.h"
#include "profile/model/guide.h"

/* Freeing is not followed: a block lasts until another is allocated over it. */
struct heap {
    ARRAY(struct extent) large; /* in the order of their addresses */
    struct map small;           /* the object of the last block in each granule */
};

struct space;

/* A block belongs to the call that allocated it. */
void objects_allocate(struct space *space, uint64_t start, uint64_t bytes, struct call_site caller);

/* These two take the program's own addresses. */
struct extent objects_find(struct space *space, uint64_t address, uint64_t stack_pointer);
bool objects_has_huge_page(struct space *space, uint64_t address);

#endif
