/* Reading the files under /proc. */
#include "profile/proc.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *profile_proc_text(struct arena *arena, const char *folder, const char *name)
{
    struct text text = {arena};
    int descriptor = open(arena_format(arena, "/proc/%s/%s", folder, name), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return "";
    char bytes[BUFSIZ];
    for (ssize_t length; (length = read(descriptor, bytes, sizeof bytes)) > 0;)
        text_add_bytes(&text, bytes, (size_t)length);
    close(descriptor);
    return text_string(&text);
}

/* A line is: start-end permissions offset device inode path */
static bool parse_mapping(const char *line, struct mapping *mapping)
{
    char *rest;
    mapping->start = strtoull(line, &rest, 16);
    if (*rest != '-')
        return false;
    mapping->end = strtoull(rest + 1, &rest, 16);
    if (*rest != ' ' || !(rest = strchr(rest + 1, ' ')))
        return false;
    mapping->file_offset = strtoull(rest, &rest, 16);
    mapping->path = rest + strcspn(rest, "/");
    return true;
}

mapping_list profile_proc_mappings(struct arena *arena, const char *text)
{
    mapping_list mappings = {0};
    struct mapping mapping;
    for (const char **line = text_split(arena, text, '\n'); *line; line++)
        if (parse_mapping(*line, &mapping))
            array_push(arena, &mappings, mapping);
    return mappings;
}

/* The state follows the program's name, which is in brackets and may hold more of them. */
char profile_proc_state(const char *text)
{
    const char *after_name = strrchr(text, ')');
    if (!after_name || after_name[1] != ' ')
        return 0;
    return after_name[2];
}

void profile_proc_children(struct arena *arena, const char *text, process_list *processes)
{
    int64_t child;
    for (const char **word = text_split(arena, text, ' '); *word; word++)
        if (text_to_integer(*word, &child) && child > 0 && child <= INT_MAX)
            array_push(arena, processes, (pid_t)child);
}

const struct mapping *profile_mapping_at(const mapping_list *mappings, uint64_t address)
{
    array_each(mapping, mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}
