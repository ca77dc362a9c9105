/* The names of functions: as compilers write them, and as people do. */
#ifndef PROFILE_BINARY_NAMES_H
#define PROFILE_BINARY_NAMES_H

#include "base/arena.h"

#include <stdbool.h>

/* The function that a compiler cloned this from or split it off, demangled. */
const char *profile_source_name(struct arena *arena, const char *symbol);

/* Code that no symbol covers is named for its file, in square brackets. */
static inline bool name_is_of_file(const char *name)
{
    return *name == '[';
}

/* Any of some prefixes, which end with NULL. */
bool profile_name_starts_with(const char *name, const char *const *prefixes);

/* A demangled name without its parameters, template arguments and return type. */
const char *profile_short_name(struct arena *arena, const char *name);

/* Whether a user who typed `wanted` means this symbol. A C++ name may be typed mangled, or with or
 * without its scopes, template arguments and parameters, and so may one of Rust, or one in a
 * Fortran module. A compiler's clones count too. */
bool profile_symbol_is(struct arena *arena, const char *symbol, const char *wanted);

/* Whether it is of the standard library of C++ or Rust, which a program has its own copies of. */
bool profile_symbol_is_standard(const char *symbol);

/* Whether the compiler split this off another function, so that it is never called. */
bool profile_symbol_is_cold(const char *symbol);

/* Whether this is the body of an OpenMP region of another function. */
bool profile_symbol_is_outlined(const char *symbol);

#endif
