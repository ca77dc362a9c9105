/* What /proc says of a process: its mappings, and its threads' states and children.
 * The parsers take the text of a file, which may be anything. */
#ifndef PROFILE_PROC_H
#define PROFILE_PROC_H

#include "base/array.h"

#include <stdint.h>
#include <sys/types.h>

struct mapping {
    uint64_t start, end, file_offset;
    const char *path; /* "" where there is no file */
};

typedef ARRAY(struct mapping) mapping_list;
typedef ARRAY(pid_t) process_list;

/* The text of /proc/FOLDER/NAME, or "" for a process that has gone. */
const char *profile_proc_text(struct arena *arena, const char *folder, const char *name);

/* Of `maps`. A line that is no mapping is left out. */
mapping_list profile_proc_mappings(struct arena *arena, const char *text);

/* Of `stat`: the letter, such as R for running, or 0. */
char profile_proc_state(const char *text);

/* Of `children`: adds them to a list. */
void profile_proc_children(struct arena *arena, const char *text, process_list *processes);

/* NULL where nothing is mapped. */
const struct mapping *profile_mapping_at(const mapping_list *mappings, uint64_t address);

/* Where an address is in the mapping's file. */
static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->file_offset;
}

#endif
