/* A pull parser for JSON that may be gzipped and far larger than memory. It builds no tree, and
 * skips what the caller does not ask for.
 *
 *     for (bool more = triage_scan_open(scanner, '{'); more; more = triage_scan_next(scanner, '}'))
 *         ... triage_scan_key(scanner), then read or skip one value ...
 *
 * The first error sticks, and from then on the input seems to have ended.
 */
#ifndef TRIAGE_TRACE_SCANNER_H
#define TRIAGE_TRACE_SCANNER_H

#include "base/error.h"
#include "base/text.h"

#include <zlib.h>

enum { SCANNER_BUFFER = 1 << 18, SCANNER_LONGEST_TEXT = 4096, SCANNER_LONGEST_COPY = 1 << 16 };

struct scanner {
    const char *path;
    makespan_error *error;
    gzFile file;
    const char *at, *end;
    int64_t line;
    bool failed;
    struct text *copy; /* where skipped text also goes, or NULL */
    const char *copy_from;
    char key[SCANNER_LONGEST_TEXT];
    char buffer[SCANNER_BUFFER + 1];
};

bool triage_scan_start(struct scanner *scanner, const char *path, makespan_error *error);
/* Gives whether all went well. */
bool triage_scan_finish(struct scanner *scanner);
struct place triage_scan_place(const struct scanner *scanner);
void triage_scan_refuse(struct scanner *scanner, const char *message);
/* For a caller that has set the error itself. */
void triage_scan_stop(struct scanner *scanner);

/* The next character that is not space, which stays unread; 0 at the end. */
char triage_scan_peek(struct scanner *scanner);

/* Each gives whether there is an item to read. A value that does not start with `bracket` is
 * skipped, as if it were empty. */
bool triage_scan_open(struct scanner *scanner, char bracket);
bool triage_scan_next(struct scanner *scanner, char closing);

/* Lasts until the next key. */
const char *triage_scan_key(struct scanner *scanner);
/* A string's text, or a number as written, cut to fit. Any other value gives "". */
void triage_scan_text(struct scanner *scanner, char text[SCANNER_LONGEST_TEXT]);
/* A number, quoted or not, in thousandths: microseconds become whole nanoseconds, with no loss. */
int64_t triage_scan_thousandths(struct scanner *scanner);
void triage_scan_skip(struct scanner *scanner);
/* Skips a value, and appends its JSON to `text`, which is cut at the longest copy. */
void triage_scan_copy(struct scanner *scanner, struct text *text);

#endif
