/* Reading /proc/PID/maps. */
#include "profile/mappings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line is: start-end permissions offset device inode path */
static struct mapping parse_mapping(struct arena *arena, char *line)
{
    struct mapping mapping;
    mapping.start = strtoull(line, &line, 16);
    mapping.end = strtoull(line + 1, &line, 16);
    mapping.file_offset = strtoull(line + strlen(" r-xp "), &line, 16);
    const char *path = strchr(line, '/');
    mapping.path = path ? arena_substring(arena, path, strcspn(path, "\n")) : "";
    return mapping;
}

mapping_list profile_mappings_read(struct arena *arena, const char *process)
{
    mapping_list mappings = {0};
    FILE *file = fopen(arena_format(arena, "/proc/%s/maps", process), "re");
    if (!file)
        return mappings;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        array_push(arena, &mappings, parse_mapping(arena, line));
    free(line);
    fclose(file);
    return mappings;
}

const struct mapping *profile_mapping_at(const mapping_list *mappings, uint64_t address)
{
    array_each(mapping, mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}
