/* Demangling, and matching the name that a user typed. */
#include "profile/names.h"

#include "base/ascii.h"
#include "base/text.h"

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

/* Any name but one of C++ comes back as it is. */
static const char *demangled(struct arena *arena, const char *name)
{
    demangler *demangle = text_starts_with(name, "_Z") ? find_demangler() : NULL;
    int status;
    char *plain = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    if (plain)
        name = arena_string(arena, plain);
    free(plain);
    return name;
}

/* Where a compiler's suffix such as ".part" starts, or NULL. Some languages have dots in names. */
static const char *find_suffix(const char *symbol, const char *suffix)
{
    const char *at = strstr(symbol, suffix);
    if (!at || at == symbol)
        return NULL;
    char next = at[strlen(suffix)];
    return next == '.' || next == '\0' ? at : NULL;
}

static const char *stem_of(struct arena *arena, const char *symbol)
{
    static const char *const suffixes[] = {".constprop", ".isra",        ".part", ".cold",
                                           ".lto_priv",  ".localalias",  ".llvm", ".specialized",
                                           "._omp_fn",   ".omp_outlined"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = find_suffix(symbol, suffixes[i]);
        if (suffix)
            symbol = arena_substring(arena, symbol, (size_t)(suffix - symbol));
    }
    return symbol;
}

const char *profile_source_name(struct arena *arena, const char *symbol)
{
    return demangled(arena, stem_of(arena, symbol));
}

bool profile_symbol_is_cold(const char *symbol)
{
    return find_suffix(symbol, ".cold") != NULL;
}

bool profile_symbol_is_outlined(const char *symbol)
{
    return find_suffix(symbol, "._omp_fn") || find_suffix(symbol, ".omp_outlined");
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
    if (name_is_of_file(name) || strstr(name, "operator"))
        return name;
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
    while (word > bare && ascii_is_word(word[-1]))
        word--;
    return strstr(bare, "operator") || strstr(symbol, word);
}

bool profile_symbol_is(struct arena *arena, const char *symbol, const char *wanted)
{
    if (text_equal(symbol, wanted))
        return true;
    if (profile_symbol_is_cold(symbol))
        return false;
    const char *stem = stem_of(arena, symbol);
    if (!text_starts_with(stem, "_Z") || text_equal(stem, wanted))
        return text_equal(stem, wanted);
    if (!has_last_word(arena, stem, wanted))
        return false;
    const char *plain = demangled(arena, stem);
    return ends_with_name(plain, wanted) ||
           ends_with_name(without_brackets(arena, plain, false), wanted) ||
           ends_with_name(without_brackets(arena, plain, true), wanted);
}
