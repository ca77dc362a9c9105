/* Telling x86 instructions by their names, which group them better than Zydis's categories do. */
#include "profile/decode/x86.h"

#include <string.h>

static bool matches(const char *stem, const char *names, bool whole)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        if (strncmp(stem, names, length) == 0 && !(whole && stem[length]))
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

bool profile_x86_is(const struct x86_instruction *x86, const char *names)
{
    return matches(x86->stem, names, true);
}

bool profile_x86_starts(const struct x86_instruction *x86, const char *prefixes)
{
    return matches(x86->stem, prefixes, false);
}
