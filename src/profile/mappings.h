/* Which file a process has mapped at an address. */
#ifndef PROFILE_MAPPINGS_H
#define PROFILE_MAPPINGS_H

#include "base/array.h"

#include <stdint.h>

struct mapping {
    uint64_t start, end, file_offset;
    const char *path; /* "" where there is no file */
};

typedef ARRAY(struct mapping) mapping_list;

/* `process` is a number or "self". A process that has gone has none. */
mapping_list profile_mappings_read(struct arena *arena, const char *process);

/* NULL where nothing is mapped. */
const struct mapping *profile_mapping_at(const mapping_list *mappings, uint64_t address);

#endif
