/* Splits a line into names, numbers and symbols. No word is reserved: `in` can be a name. */
#include "sync/language/scanner.h"

#include "base/ascii.h"

#include <string.h>

/* The bytes of the letter or digit at `at`, or 0. Beyond ASCII, only spaces and marks are not. */
static size_t letter_length(const char *at)
{
    unsigned char first = *at;
    if (first < 0x80)
        return ascii_is_word(*at);
    /* The blocks from U+0080, U+2000, U+3000 and U+FF00. */
    bool is_punctuation = first == 0xC2 || text_starts_with(at, "\xE2\x80") ||
                          text_starts_with(at, "\xE3\x80") || text_starts_with(at, "\xEF\xBC");
    return is_punctuation ? 0 : text_character_length(at);
}

static const char *skip_spaces(const char *at)
{
    static const char no_break_space[] = "\xC2\xA0";
    for (;;) {
        at += strspn(at, " \t\r\f\v");
        if (!text_starts_with(at, no_break_space))
            return at;
        at += strlen(no_break_space);
    }
}

static size_t symbol_length(const char *at)
{
    static const char *const pairs[] = {"..", "&&", "||", "<=", ">=", "==", "!="};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (at[0] == pairs[i][0] && at[1] == pairs[i][1])
            return 2;
    size_t length = text_character_length(at);
    return length ? length : 1;
}

void sync_scan_next(struct scanner *scanner)
{
    scanner->previous_end = scanner->start + scanner->length;
    const char *at = scanner->start = skip_spaces(scanner->previous_end);
    for (size_t step; (step = letter_length(at));)
        at += step;
    scanner->length = at - scanner->start;
    if (scanner->length) {
        scanner->kind = ascii_is_digit(*scanner->start) ? TOKEN_NUMBER : TOKEN_NAME;
    } else if (*at == '\0' || *at == '#') {
        scanner->kind = TOKEN_END;
    } else {
        scanner->kind = TOKEN_SYMBOL;
        scanner->length = symbol_length(at);
    }
}

void sync_scan_line(struct scanner *scanner, const char *line, int line_number)
{
    scanner->line = scanner->start = line;
    scanner->line_number = line_number;
    scanner->length = 0;
    sync_scan_next(scanner);
}

struct place sync_token_place(const struct scanner *scanner)
{
    const char *at = scanner->kind == TOKEN_END ? scanner->previous_end : scanner->start;
    return (struct place){scanner->file, scanner->line_number, (int)(at - scanner->line) + 1};
}

const char *sync_token_text(const struct scanner *scanner)
{
    return arena_substring(scanner->arena, scanner->start, scanner->length);
}

bool sync_token_is(const struct scanner *scanner, const char *text)
{
    return strncmp(scanner->start, text, scanner->length) == 0 && text[scanner->length] == '\0';
}

int sync_word_index(const struct scanner *scanner, const char *const *words)
{
    for (int index = 0; words[index]; index++)
        if (sync_token_is(scanner, words[index]))
            return index;
    return -1;
}

bool sync_accept(struct scanner *scanner, const char *text)
{
    if (!sync_token_is(scanner, text))
        return false;
    sync_scan_next(scanner);
    return true;
}

void sync_skip_reference(struct scanner *scanner)
{
    sync_scan_next(scanner);
    if (sync_accept(scanner, "["))
        while (scanner->kind != TOKEN_END && !sync_accept(scanner, "]"))
            sync_scan_next(scanner);
}

void sync_report_unexpected(const struct scanner *scanner, const char *what)
{
    const char *found = scanner->kind == TOKEN_END
                            ? "the end of the line"
                            : arena_format(scanner->arena, "'%s'", sync_token_text(scanner));
    error_set(scanner->error, MAKESPAN_BAD_INPUT, sync_token_place(scanner),
              "expected %s, but found %s", what, found);
}

bool sync_expect(struct scanner *scanner, const char *text)
{
    return sync_accept(scanner, text) ||
           sync_unexpected(scanner, arena_format(scanner->arena, "'%s'", text));
}

const char *sync_expect_name(struct scanner *scanner, const char *what)
{
    if (scanner->kind != TOKEN_NAME) {
        sync_report_unexpected(scanner, what);
        return NULL;
    }
    const char *name = sync_token_text(scanner);
    sync_scan_next(scanner);
    return name;
}
