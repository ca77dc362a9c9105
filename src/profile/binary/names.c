/* Demangling, and matching the name that a user typed. */
#include "profile/binary/names.h"

#include "base/ascii.h"
#include "base/text.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

/* gfortran, ifx and flang each have a way to say that a name is in a module. */
static const char *of_fortran_module(struct arena *arena, const char *name)
{
    static const struct {
        const char *start, *middle, *end;
    } forms[] = {{"__", "_MOD_", ""}, {"", "_mp_", "_"}, {"_QM", "P", ""}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        size_t start = strlen(forms[i].start);
        const char *middle =
            text_starts_with(name, forms[i].start) ? strstr(name + start, forms[i].middle) : NULL;
        const char *rest = middle ? middle + strlen(forms[i].middle) : "";
        if (strlen(rest) > strlen(forms[i].end) && text_ends_with(rest, forms[i].end))
            return arena_format(arena, "%.*s::%.*s", (int)(middle - name - start), name + start,
                                (int)(strlen(rest) - strlen(forms[i].end)), rest);
    }
    return NULL;
}

static bool is_mangled(const char *name)
{
    return text_starts_with(name, "_Z") || text_starts_with(name, "_R");
}

/* Any name but one of C++, Rust or a Fortran module comes back as it is. */
static const char *demangled(struct arena *arena, const char *name)
{
    char *plain =
        is_mangled(name) ? cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;
    const char *result = plain ? arena_string(arena, plain) : of_fortran_module(arena, name);
    free(plain);
    return result ? result : name;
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

bool profile_name_starts_with(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts_with(name, *prefixes))
            return true;
    return false;
}

bool profile_symbol_is_cold(const char *symbol)
{
    return find_suffix(symbol, ".cold") != NULL;
}

bool profile_symbol_is_outlined(const char *symbol)
{
    return find_suffix(symbol, "._omp_fn") || find_suffix(symbol, ".omp_outlined");
}

/* Rust names a trait's method <Type as Trait>::method, which people call Type::method. */
static const char *without_trait(struct arena *arena, const char *name)
{
    const char *type_end = NULL, *at = name;
    int depth = 0;
    do {
        if (depth == 1 && !type_end && text_starts_with(at, " as "))
            type_end = at;
        depth += (*at == '<') - (*at == '>' && at > name && at[-1] != '-');
    } while (depth > 0 && *++at);
    if (*name != '<' || depth > 0)
        return name;
    return arena_format(arena, "%.*s%s", (int)((type_end ? type_end : at) - name - 1), name + 1,
                        at + 1);
}

/* The length of a name such as "operator()" or "operator<<" whose brackets are none; else 0. */
static size_t operator_length(const char *name, const char *at)
{
    if (!text_starts_with(at, "operator") || (at > name && ascii_is_word(at[-1])))
        return 0;
    const char *sign = at + strlen("operator");
    bool is_pair = text_starts_with(sign, "()") || text_starts_with(sign, "->");
    return (size_t)(sign - at) + (is_pair ? 2 : *sign == '=' ? 0 : strspn(sign, "<=>"));
}

/* Leaves out what is in round brackets, and with `templates` what is in angle brackets. */
static const char *without_brackets(struct arena *arena, const char *name, bool templates)
{
    struct text bare = {arena};
    int depth = 0;
    name = templates ? without_trait(arena, name) : name;
    for (const char *at = name; *at; at++) {
        size_t whole = operator_length(name, at);
        if (whole) {
            text_add_bytes(&bare, at, depth ? 0 : whole);
            at += whole - 1 + text_starts_with(at + whole, " <");
            continue;
        }
        if (templates && text_starts_with(at, "::<")) /* Rust's arguments, or its impl block */
            at += strlen("::");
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
    if (name_is_of_file(name))
        return name;
    name = without_brackets(arena, name, true);
    const char *end = strstr(name, "operator "); /* as of new, or of a conversion */
    const char *space = memrchr(name, ' ', end ? (size_t)(end - name) : strlen(name));
    name = space && space[1] != '&' ? space + 1 : name;
    return name + strspn(name, ":");
}

bool profile_symbol_is_standard(const char *symbol)
{
    static const char *const of_cpp[] = {"std::", "__gnu_cxx::", "operator new", "operator delete",
                                         NULL};
    static const char *const of_rust[] = {
        "std::", "core::", "alloc::", "hashbrown::", "__rustc::", NULL};
    if (!is_mangled(symbol))
        return text_starts_with(symbol, "__rust_") || text_starts_with(symbol, "__rdl_");
    struct arena *arena = arena_create();
    const char *name = profile_short_name(arena, profile_source_name(arena, symbol));
    bool is_rust = text_starts_with(symbol, "_R") || strstr(symbol, "17h"); /* its hash follows */
    bool is_standard = profile_name_starts_with(name, is_rust ? of_rust : of_cpp);
    arena_destroy(arena);
    return is_standard;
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

/* Fortran is blind to case, and its compilers put an underscore after a name that is in no module.
 */
static bool is_fortran_name(struct arena *arena, const char *symbol, const char *wanted)
{
    const char *name = of_fortran_module(arena, symbol);
    if (name)
        return text_equal_any_case(name, wanted) ||
               text_equal_any_case(strrchr(name, ':') + 1, wanted);
    return text_starts_with_any_case(symbol, wanted) && text_equal(symbol + strlen(wanted), "_");
}

bool profile_symbol_is(struct arena *arena, const char *symbol, const char *wanted)
{
    if (text_equal(symbol, wanted))
        return true;
    if (profile_symbol_is_cold(symbol))
        return false;
    const char *stem = stem_of(arena, symbol);
    if (!is_mangled(stem) || text_equal(stem, wanted))
        return text_equal(stem, wanted) || is_fortran_name(arena, stem, wanted);
    if (!has_last_word(arena, stem, wanted))
        return false;
    const char *plain = demangled(arena, stem);
    return ends_with_name(plain, wanted) ||
           ends_with_name(without_brackets(arena, plain, false), wanted) ||
           ends_with_name(without_brackets(arena, plain, true), wanted);
}
