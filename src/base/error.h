/* Filling in a makespan_error. Each way to fail yields false, so a caller can `return fail(...)`.
 * They are macros so that compilers and analysers see the false. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/arena.h"

#include <makespan/base.h>

struct place {
    const char *file;
    int line, column; /* counted from 1; 0 where not known */
};

#define NOWHERE ((struct place){0})

static inline bool failed(void)
{
    return false;
}

/* Bad input or usage, with or without a place. */
#define fail(error, ...) fail_with(error, MAKESPAN_BAD_INPUT, NOWHERE, __VA_ARGS__)
#define fail_at(error, ...) fail_with(error, MAKESPAN_BAD_INPUT, __VA_ARGS__)
/* A fault in Makespan itself. */
#define fail_internal(error, ...) fail_with(error, MAKESPAN_INTERNAL, NOWHERE, __VA_ARGS__)
#define fail_with(...) (error_set(__VA_ARGS__), failed())

PRINTF_LIKE(4)
void error_set(makespan_error *error, makespan_status status, struct place place,
               const char *format, ...);

/* Adds the way out to an error that is already set. */
PRINTF_LIKE(2) void error_hint(makespan_error *error, const char *format, ...);

/* Hints at the choice nearest to `wrong`, or lists them all. `choices` ends with NULL. */
void error_suggest(makespan_error *error, const char *wrong, const char *const *choices);

/* Copies the error's line out of the whole text of its file, so that it is shown with a caret. */
void error_excerpt(makespan_error *error, const char *file_text);

#endif
