/* Reading whole files within a limit. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/error.h"

#include <stdio.h>

#define MEBIBYTE ((size_t)1 << 20)

/* The file's text, or NULL. A file with a byte order mark is turned into UTF-8 without one, every
 * line ends with '\n' alone, and a NUL is refused. `length` may be NULL. */
char *file_read_text(struct arena *arena, const char *path, size_t most_bytes, size_t *length,
                     makespan_error *error);

/* The length of the byte order mark that they start with, or 0. */
size_t file_mark_bytes(const char *bytes, size_t count);

/* "-" is, and can be read only once. */
bool file_is_standard_input(const char *path);

/* The path of a file that another file names. An absolute one comes back as it is. */
const char *file_beside(struct arena *arena, const char *file, const char *path);

#endif
