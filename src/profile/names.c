/* Demangling, and matching the name that a user typed. */
#include "base/text.h"
#include "profile/symbols.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef char *demangler(const char *name, char *buffer, size_t *length, int *status);

/* The C++ library is loaded only once a C++ name is met, and then stays. */
static demangler *find_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return NULL;
    demangler *demangle = (demangler *)dlsym(library, "__cxa_demangle");
    dlclose(library);
    return demangle;
}

const char *profile_demangle(struct arena *arena, const char *name)
{
    demangler *demangle = text_starts_with(name, "_Z") ? find_demangler() : NULL;
    int status;
    char *plain = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    if (plain)
        name = arena_string(arena, plain);
    free(plain);
    return name;
}

bool profile_symbol_is_cold(const char *symbol)
{
    return strstr(symbol, ".cold") != NULL;
}

/* Leaves out what is in round brackets, and with `templates` what is in angle brackets. */
static const char *without_brackets(struct arena *arena, const char *name, bool templates)
{
    struct text bare = {arena};
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += *at == '(' || (templates && *at == '<');
        if (!depth)
            text_add_bytes(&bare, at, 1);
        depth -= depth && (*at == ')' || (templates && *at == '>'));
    }
    if (text_ends_with(text_string(&bare), " const"))
        return arena_substring(arena, bare.bytes, bare.length - strlen(" const"));
    return text_string(&bare);
}

const char *profile_short_name(struct arena *arena, const char *name)
{
    if (*name == '[' || strstr(name, "operator"))
        return name;
    const char *clone = strstr(name, " [clone ");
    name = arena_substring(arena, name, clone ? (size_t)(clone - name) : strcspn(name, "."));
    name = without_brackets(arena, name, true);
    const char *space = strrchr(name, ' ');
    name = space && !strchr(space, '&') ? space + 1 : name;
    return name + strspn(name, ":");
}

/* What may be left off the front is a scope or a return type. */
static bool ends_with_name(const char *name, const char *wanted)
{
    size_t rest = strlen(name) - strlen(wanted);
    return text_ends_with(name, wanted) && (!rest || strchr(": *&", name[rest - 1]));
}

/* Demangling every symbol would be slow, and a match must have the last word of the name. */
static bool has_last_word(struct arena *arena, const char *symbol, const char *wanted)
{
    const char *bare = without_brackets(arena, wanted, true), *word = bare + strlen(bare);
    while (word > bare && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
        word--;
    return strstr(bare, "operator") || strstr(symbol, word);
}

bool profile_symbol_is(struct arena *arena, const char *symbol, const char *wanted)
{
    if (text_equal(symbol, wanted))
        return true;
    bool is_part = profile_symbol_is_cold(symbol) || strstr(symbol, "._omp_fn");
    size_t stem_length = strcspn(symbol, ".");
    if (!is_part && strlen(wanted) == stem_length && strncmp(symbol, wanted, stem_length) == 0)
        return true;
    if (!text_starts_with(symbol, "_Z") || !has_last_word(arena, symbol, wanted))
        return false;
    if (text_equal(profile_demangle(arena, symbol), wanted))
        return true;
    const char *plain = profile_demangle(arena, arena_substring(arena, symbol, stem_length));
    return !is_part && (ends_with_name(plain, wanted) ||
                        ends_with_name(without_brackets(arena, plain, false), wanted) ||
                        ends_with_name(without_brackets(arena, plain, true), wanted));
}
