/* The tokens of one line. */
#ifndef SYNC_LANGUAGE_SCANNER_H
#define SYNC_LANGUAGE_SCANNER_H

#include "base/error.h"
#include "base/text.h"

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_SYMBOL };

/* Reads one line. The current token is `start` to `start + length`; a comment is the end. */
struct scanner {
    struct arena *arena;
    makespan_error *error;
    const char *file, *line;
    int line_number;
    enum token_kind kind;
    const char *start;
    size_t length;
    const char *previous_end;
};

void sync_scan_line(struct scanner *scanner, const char *line, int line_number);
void sync_scan_next(struct scanner *scanner);
struct place sync_token_place(const struct scanner *scanner);
const char *sync_token_text(const struct scanner *scanner);
bool sync_token_is(const struct scanner *scanner, const char *text);
/* The position of the current token in `words`, which ends with NULL, or -1. */
int sync_word_index(const struct scanner *scanner, const char *const *words);
/* These move on where the token is the one wanted. */
bool sync_accept(struct scanner *scanner, const char *text);
bool sync_expect(struct scanner *scanner, const char *text);
const char *sync_expect_name(struct scanner *scanner, const char *what);
/* Moves past a name and its subscript, if it has one. */
void sync_skip_reference(struct scanner *scanner);
/* Sets the error "expected WHAT, but found ...". */
void sync_report_unexpected(const struct scanner *scanner, const char *what);
#define sync_unexpected(scanner, what) (sync_report_unexpected(scanner, what), failed())

#endif
