/* fuzz-replay TARGET FILE...: runs a fuzz target on saved inputs, in any build. */
#include "base/text.h"
#include "fuzz/targets.h"

#include <stdio.h>

static bool replay(const char *path)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return false;
    struct text input = {arena_create()};
    char block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, stream)) > 0;)
        text_add_bytes(&input, block, length);
    bool is_read = !ferror(stream);
    fclose(stream);
    if (is_read) {
        fprintf(stderr, "%s: running\n", path);
        fuzz_run((const uint8_t *)text_string(&input), input.length);
    }
    arena_destroy(input.arena);
    return is_read;
}

int main(int argument_count, char **arguments)
{
    if (argument_count < 2) {
        for (const struct target *target = fuzz_targets; target->name; target++)
            puts(target->name);
        return 0;
    }
    fuzz_start(arguments[1]);
    for (char **path = arguments + 2; *path; path++) {
        if (!replay(*path)) {
            perror(*path);
            return 2;
        }
    }
    return 0;
}
