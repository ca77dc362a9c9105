/* The tokens of the IR's text, and of the layout that the C reader prints before it: words, numbers
 * and quoted strings, with spaces between them. A `#` starts a comment. */
#ifndef COMPILE_IR_TOKENS_H
#define COMPILE_IR_TOKENS_H

#include "base/text.h"

#include <string.h>

/* Graphs have millions of numbers, and printf would take most of the time. */
static inline void print_number(struct text *text, const char *before, uint32_t number)
{
    char digits[sizeof "4294967295"];
    char *end = digits + sizeof digits, *first = end;
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    text_add_bytes(text, before, strlen(before));
    text_add_bytes(text, first, end - first);
}

static inline void print_quoted(struct text *text, const char *before, const char *string)
{
    text_format(text, "%s\"", before);
    for (; *string; string++) {
        if (strchr("\"\\\n", *string))
            text_add(text, "\\");
        text_add_bytes(text, *string == '\n' ? "n" : string, 1);
    }
    text_add(text, "\"");
}

/* Each scanner moves `*at` past its token, or returns false where another stands there. */

static inline bool scan_mark(const char **at, char mark)
{
    while (**at == ' ' || **at == '\t' || **at == '\r')
        ++*at;
    if (**at != mark)
        return false;
    *at += mark != '\0';
    return true;
}

static inline bool scan_word(const char **at, const char *word)
{
    if (!scan_mark(at, word[0]))
        return false;
    size_t length = strlen(word);
    --*at;
    if (strncmp(*at, word, length) != 0 || !strchr(" \t\r\n", (*at)[length]))
        return false;
    *at += length;
    return true;
}

static inline bool scan_number(const char **at, uint32_t *number)
{
    scan_mark(at, '\0');
    uint64_t value = 0;
    const char *end = *at;
    for (; *end >= '0' && *end <= '9' && value <= UINT32_MAX; end++)
        value = 10 * value + (uint64_t)(*end - '0');
    if (end == *at || value > UINT32_MAX)
        return false;
    *at = end;
    *number = (uint32_t)value;
    return true;
}

static inline bool scan_quoted(const char **at, struct arena *arena, const char **string)
{
    if (!scan_mark(at, '"'))
        return false;
    struct text text = {arena};
    for (; **at && **at != '"' && **at != '\n'; ++*at) {
        bool is_escaped = **at == '\\' && (*at)[1];
        *at += is_escaped;
        text_add_bytes(&text, is_escaped && **at == 'n' ? "\n" : *at, 1);
    }
    *string = text_string(&text);
    return scan_mark(at, '"');
}

static inline bool scan_line_end(const char **at)
{
    if (scan_mark(at, '#'))
        *at += strcspn(*at, "\n");
    return scan_mark(at, '\n') || **at == '\0';
}

#endif
