/* The streaming JSON parser. A NUL after the buffer's last byte stops each inner loop. */
#include "triage/trace/scanner.h"

#include "base/ascii.h"
#include "base/c_locale.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Beyond its first bytes, a compressed trace may expand only so many times. */
enum { FREELY_EXPANDED_BYTES = 64 << 20, MOST_EXPANSION = 200 };

/* Leaves room to add a time to a duration. */
#define MOST_THOUSANDTHS 4e18

struct place triage_scan_place(const struct scanner *scanner)
{
    return (struct place){scanner->path, scanner->line < INT_MAX ? (int)scanner->line : 0};
}

void triage_scan_stop(struct scanner *scanner)
{
    scanner->failed = true;
    scanner->copy = NULL;
    scanner->at = scanner->end = scanner->buffer;
    scanner->buffer[0] = '\0';
}

void triage_scan_refuse(struct scanner *scanner, const char *message)
{
    if (!scanner->failed)
        error_set(scanner->error, MAKESPAN_BAD_INPUT, triage_scan_place(scanner), "%s", message);
    triage_scan_stop(scanner);
}

static void flush_copy(struct scanner *scanner)
{
    if (scanner->copy) {
        size_t length = (size_t)(scanner->at - scanner->copy_from);
        size_t room = SCANNER_LONGEST_COPY - scanner->copy->length;
        text_add_bytes(scanner->copy, scanner->copy_from, length < room ? length : room);
    }
    scanner->copy_from = scanner->buffer;
}

/* Call at a NUL. Gives whether there is more. */
static bool refill(struct scanner *scanner)
{
    if (scanner->at < scanner->end)
        triage_scan_refuse(scanner, "a trace is JSON text, but this has a NUL byte");
    if (scanner->failed)
        return false;
    flush_copy(scanner);
    int length = gzread(scanner->file, scanner->buffer, SCANNER_BUFFER), status = Z_OK;
    gzerror(scanner->file, &status);
    if (length < 0 || (length == 0 && status != Z_OK)) {
        triage_scan_refuse(scanner, status == Z_ERRNO
                                        ? strerror(errno)
                                        : "its compressed data is damaged or cut short");
        return false;
    }
    z_off_t compressed = gzoffset(scanner->file), expanded = gztell(scanner->file);
    if (compressed >= 0 && expanded - FREELY_EXPANDED_BYTES > MOST_EXPANSION * compressed) {
        triage_scan_refuse(scanner, "it expands beyond the limit of 200 times its size; if it is "
                                    "a real trace, unpack it with gunzip");
        return false;
    }
    scanner->at = scanner->buffer;
    scanner->end = scanner->buffer + length;
    scanner->buffer[length] = '\0';
    return length > 0;
}

static inline char current(struct scanner *scanner)
{
    return *scanner->at || refill(scanner) ? *scanner->at : '\0';
}

bool triage_scan_start(struct scanner *scanner, const char *path, makespan_error *error)
{
    scanner->path = path;
    scanner->error = error;
    scanner->line = 1;
    scanner->at = scanner->end = scanner->buffer;
    scanner->file = gzopen(path, "rbe");
    if (!scanner->file)
        return fail_at(error, (struct place){path}, "cannot read it: %s", strerror(errno));
    gzbuffer(scanner->file, SCANNER_BUFFER / 2);
    if (current(scanner) && text_starts_with(scanner->at, "\xef\xbb\xbf"))
        scanner->at += 3;
    if (text_starts_with(scanner->at, "\xff\xfe") || text_starts_with(scanner->at, "\xfe\xff"))
        triage_scan_refuse(scanner, "this trace is in UTF-16; save it as UTF-8");
    return true;
}

char triage_scan_peek(struct scanner *scanner)
{
    for (char next;; scanner->at++) {
        next = current(scanner);
        if (next != ' ' && next != '\n' && next != '\r' && next != '\t')
            return next;
        scanner->line += next == '\n';
    }
}

bool triage_scan_finish(struct scanner *scanner)
{
    if (triage_scan_peek(scanner) || scanner->at < scanner->end)
        triage_scan_refuse(scanner, "there is more after the end of the JSON");
    gzclose(scanner->file);
    return !scanner->failed;
}

static void refuse_syntax(struct scanner *scanner, const char *message)
{
    triage_scan_refuse(scanner, current(scanner) ? message : "the trace is cut short");
}

/* Only names are kept, so a character beyond ASCII that is written as an escape becomes '?'. */
static char read_escape(struct scanner *scanner)
{
    char letter = current(scanner), digits[5] = "";
    scanner->at += letter != '\0';
    if (letter != 'u')
        return letter && strchr("bfnrt", letter) ? ' ' : letter;
    for (int i = 0; i < 4 && ascii_is_hex_digit(current(scanner)); i++)
        digits[i] = *scanner->at++;
    long code = strtol(digits, NULL, 16);
    return code > 0 && code < 128 ? (char)code : '?';
}

/* From the opening quote. `room` counts the NUL, and may be 0. */
static void read_string(struct scanner *scanner, char *text, size_t room)
{
    size_t length = 0;
    for (scanner->at++; current(scanner) && *scanner->at != '"';) {
        const char *piece = scanner->at;
        size_t count = strcspn(piece, "\"\\");
        char escaped;
        scanner->at += count ? count : 1;
        if (count == 0) {
            escaped = read_escape(scanner);
            piece = &escaped;
            count = 1;
        }
        if (length + 1 < room) {
            count = count < room - 1 - length ? count : room - 1 - length;
            memcpy(text + length, piece, count);
            length += count;
        }
    }
    if (room)
        text[length] = '\0';
    if (*scanner->at == '"')
        scanner->at++;
    else
        refuse_syntax(scanner, "a trace is JSON text, but this has a NUL byte");
}

/* A number, or a word such as true or NaN. */
static void read_word(struct scanner *scanner, char *text, size_t room)
{
    size_t length = 0;
    for (char next; ascii_is_letter(next = current(scanner)) || ascii_is_digit(next) ||
                    next == '.' || next == '-' || next == '+';
         scanner->at++)
        if (++length < room)
            text[length - 1] = next;
    if (room)
        text[length < room ? length : room - 1] = '\0';
    if (length == 0)
        refuse_syntax(scanner, "a JSON value was expected");
}

void triage_scan_skip(struct scanner *scanner)
{
    int64_t depth = 0;
    do {
        char next = triage_scan_peek(scanner);
        bool opens = next == '{' || next == '[', closes = next == '}' || next == ']';
        if (next == '"') {
            read_string(scanner, NULL, 0);
        } else if (opens || (depth > 0 && (closes || next == ',' || next == ':'))) {
            depth += opens - closes;
            scanner->at++;
        } else {
            read_word(scanner, NULL, 0);
        }
    } while (depth > 0 && !scanner->failed);
}

void triage_scan_copy(struct scanner *scanner, struct text *text)
{
    triage_scan_peek(scanner);
    scanner->copy = text;
    scanner->copy_from = scanner->at;
    triage_scan_skip(scanner);
    flush_copy(scanner);
    scanner->copy = NULL;
}

bool triage_scan_open(struct scanner *scanner, char bracket)
{
    if (triage_scan_peek(scanner) != bracket) {
        triage_scan_skip(scanner);
        return false;
    }
    scanner->at++;
    if (triage_scan_peek(scanner) != (bracket == '{' ? '}' : ']'))
        return true;
    scanner->at++;
    return false;
}

/* Some writers of traces leave a comma before the closing bracket. */
bool triage_scan_next(struct scanner *scanner, char closing)
{
    bool has_comma = triage_scan_peek(scanner) == ',';
    scanner->at += has_comma;
    if (triage_scan_peek(scanner) == closing) {
        scanner->at++;
        return false;
    }
    if (!has_comma)
        refuse_syntax(scanner, "a comma or a closing bracket was expected");
    return !scanner->failed;
}

const char *triage_scan_key(struct scanner *scanner)
{
    scanner->key[0] = '\0';
    if (triage_scan_peek(scanner) == '"')
        read_string(scanner, scanner->key, sizeof scanner->key);
    if (triage_scan_peek(scanner) == ':')
        scanner->at++;
    else
        refuse_syntax(scanner, "a key in quotes and a colon were expected");
    return scanner->key;
}

void triage_scan_text(struct scanner *scanner, char text[SCANNER_LONGEST_TEXT])
{
    char next = triage_scan_peek(scanner);
    text[0] = '\0';
    if (next == '"')
        read_string(scanner, text, SCANNER_LONGEST_TEXT);
    else if (next == '{' || next == '[')
        triage_scan_skip(scanner);
    else
        read_word(scanner, text, SCANNER_LONGEST_TEXT);
}

/* A double cannot hold the nanoseconds since 1970, so the two sides of the point are read apart. */
int64_t triage_scan_thousandths(struct scanner *scanner)
{
    char text[SCANNER_LONGEST_TEXT], *end;
    triage_scan_text(scanner, text);
    int64_t whole = strtoll(text, &end, 10);
    double fraction = *end == '.' ? c_strtod(end, &end) : 0;
    if (strpbrk(text, "eE")) {
        whole = 0;
        fraction = fabs(c_strtod(text, &end));
    }
    if (*end || end == text || !(1000 * (fabs((double)whole) + fraction) < MOST_THOUSANDTHS)) {
        triage_scan_refuse(scanner, "a time must be a number of microseconds, below 4e15");
        return 0;
    }
    return 1000 * whole + llround(1000 * (*text == '-' ? -fraction : fraction));
}
