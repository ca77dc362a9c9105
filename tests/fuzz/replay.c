/* fuzz-replay TARGET FILE...: runs a fuzz target on saved inputs, in any build. */
#include "base/file.h"
#include "fuzz/targets.h"

int main(int argument_count, char **arguments)
{
    if (argument_count < 2) {
        for (const struct target *target = fuzz_targets; target->name; target++)
            puts(target->name);
        return 0;
    }
    fuzz_start(arguments[1]);
    for (char **path = arguments + 2; *path; path++) {
        struct arena *arena = arena_create();
        makespan_error error;
        size_t length;
        const char *bytes = file_read(arena, *path, 16 * MEBIBYTE, &length, &error);
        fprintf(stderr, "%s: %s\n", *path, bytes ? "running" : error.message);
        if (bytes)
            fuzz_run((const uint8_t *)bytes, length);
        arena_destroy(arena);
        if (!bytes)
            return 2;
    }
    return 0;
}
