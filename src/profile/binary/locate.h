/* From a site to its function and source line. */
#ifndef PROFILE_BINARY_LOCATE_H
#define PROFILE_BINARY_LOCATE_H

#include "base/error.h"
#include "profile/record/record.h"

struct locator;

struct locator *profile_locator_create(struct arena *arena, const struct record *record);
void profile_locator_destroy(struct locator *locator);

/* Demangled. Code that no symbol covers is named for its file, as in "[libc.so.6]". */
const char *profile_function_of(struct locator *locator, const struct site *site);

/* The user's own line: where code from a system header was inlined, the line that called it.
 * NOWHERE without debug information. Reading that for a large library takes a while. */
struct place profile_line_of(struct locator *locator, const struct site *site);

/* For a library's site, the line of the user's that it worked for; else NOWHERE. */
struct place profile_callers_line_of(struct locator *locator, const struct site *site);

/* Whether a module has debug information in a form that this libdw cannot read. */
bool profile_has_unreadable_lines(struct locator *locator, uint16_t module);

/* Whether a file is part of a compiler's or the system's libraries, which the user will not change.
 */
bool profile_is_system_source(const char *path);

#endif
