/* Direct jumps between counting copies.
 *
 * Code in a private, read-only mapping of a file is fixed: it changes only after a system call,
 * and the tracer sees each of those while it counts. So the copy of such a block checks no bytes,
 * and exits that lead to it are patched to jump straight there.
 */
#ifndef PROFILE_TRACER_LINKS_H
#define PROFILE_TRACER_LINKS_H

#include "base/map.h"
#include "profile/binary/proc.h"
#include "profile/tracer/copier.h"

struct waiting_exit {
    uint32_t offset;
    uint32_t earlier; /* exit to the same block, or MAP_ABSENT */
};

struct links {
    struct map entries; /* by a block's address: the offset where a direct jump enters its copy */
    struct map
        waiting; /* by the address of a block that has none: the last exit that leads there */
    ARRAY(struct waiting_exit) exits;
    mapping_list fixed; /* that copies rely on; without their paths */
};

struct space;

/* For a counting copy that has just been written. `mapping` is the one that holds its block. */
void links_add(struct space *space, const struct copy_order *order, const struct copy *copy,
               const struct mapping *mapping);

/* Whether some copy takes code in a range of addresses for fixed. */
bool links_rely_on(const struct links *links, uint64_t start, uint64_t bytes);

#endif
