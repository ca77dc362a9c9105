/* Splits CSV into cells, and reads times as spreadsheets show them in any country. */
#include "schedule/read/cells.h"

#include "base/ascii.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>

#define DIGITS "0123456789"

enum { GROUP_DIGITS = 3, SIXTY = 60 };

/* A space of any kind that a spreadsheet writes: plain, no-break, or narrow no-break. */
static size_t space_length(const char *at)
{
    return *at == ' ' || *at == '\t'        ? 1
           : text_starts_with(at, "\u00a0") ? strlen("\u00a0")
           : text_starts_with(at, "\u202f") ? strlen("\u202f")
                                            : 0;
}

static const char *without_spaces(struct text *cell)
{
    size_t start = 0, end = 0;
    for (size_t i = 0; i < cell->length;) {
        size_t space = cell->bytes[i] == '\n' ? 1 : space_length(cell->bytes + i);
        start += i == start ? space : 0;
        i += space ? space : 1;
        end = space ? end : i;
    }
    if (!end)
        return "";
    cell->bytes[end] = '\0';
    return cell->bytes + start;
}

bool csv_next_row(struct arena *arena, struct csv_cursor *cursor, struct csv_row *row)
{
    const char ends[] = {cursor->separator, '\n', '\0'}, *at = cursor->at;
    row->line = cursor->line;
    row->cells.count = 0;
    do {
        struct text cell = {arena};
        at += strspn(at, " ");
        /* A doubled quote ends one quoted stretch and starts the next. */
        for (bool is_doubled = false; *at == '"'; is_doubled = true) {
            const char *start = at + !is_doubled, *close = strchr(at + 1, '"');
            if (!close)
                return false;
            text_add_bytes(&cell, start, (size_t)(close - start));
            while (at <= close)
                cursor->line += *at++ == '\n';
        }
        size_t length = strcspn(at, ends);
        if (length)
            text_add_bytes(&cell, at, length);
        at += length;
        array_push(arena, &row->cells, without_spaces(&cell));
    } while (*at && *at++ != '\n');
    cursor->at = at;
    cursor->line++;
    return true;
}

/* Where the number that starts a cell ends, with its marks and its exponent. */
static const char *after_number(const char *at)
{
    for (;;) {
        at += strspn(at, DIGITS ".,':");
        size_t gap =
            ascii_lower(*at) == 'e' ? 1U + (at[1] == '+' || at[1] == '-') : space_length(at);
        if (!gap || !ascii_is_digit(at[gap]))
            return at;
        at += gap;
    }
}

static const char *unit_of(const char *cell)
{
    const char *unit = after_number(cell);
    while (space_length(unit))
        unit += space_length(unit);
    return !*unit && strchr(cell, ':') ? "s" : unit;
}

/* The decimal mark that a number implies; '?' for one such as "1,500", or 0 with no mark. */
static char implied_mark(const char *cell)
{
    const char *end = after_number(cell), *first = strpbrk(cell, ".,"), *last = first;
    if (!first || first >= end)
        return 0;
    for (const char *at = first; at < end; at++)
        last = *at == '.' || *at == ',' ? at : last;
    if (first != last && *first == *last)
        return *last == '.' ? ',' : '.';
    bool may_group = first == last && first > cell && first - cell <= GROUP_DIGITS &&
                     *cell != '0' && end - last == 1 + GROUP_DIGITS;
    return (char)(may_group ? '?' : *last);
}

void csv_study_time(struct time_column *column, const char *cell)
{
    char mark = implied_mark(cell);
    if (!column->decimal_mark && mark != '?')
        column->decimal_mark = mark;
    if (!*column->unit && ascii_is_digit(*cell))
        column->unit = unit_of(cell);
}

/* The number before `end`. Any mark but the decimal one must be followed by a group of three. */
static bool read_number(struct arena *arena, const char *at, const char *end, char decimal_mark,
                        double *number)
{
    struct text plain = {arena};
    for (bool is_fraction = false; at < end; at++) {
        size_t mark = *at != decimal_mark && strchr(".,'", *at) ? 1 : space_length(at);
        if (mark && (is_fraction || !plain.length || strspn(at + mark, DIGITS) != GROUP_DIGITS))
            return false;
        is_fraction |= *at == decimal_mark;
        if (mark)
            at += mark - 1;
        else
            text_add_bytes(&plain, *at == decimal_mark ? "." : at, 1);
    }
    return text_to_number(text_string(&plain), number);
}

/* A working day has no one length in hours, so days and weeks are not converted. */
static double unit_ratio(struct arena *arena, const char *from, const char *to)
{
    if (text_equal_any_case(from, to) ||
        text_equal_any_case(arena_format(arena, "%ss", from), to) ||
        text_equal_any_case(from, arena_format(arena, "%ss", to)))
        return 1;
    double ratio = units_ratio(from, to);
    return ratio == 1 || (units_ratio(from, "day") < 1 && units_ratio(to, "day") < 1) ? ratio : NAN;
}

bool csv_read_time(struct arena *arena, const struct time_column *column, const char *cell,
                   struct place place, double *time, makespan_error *error)
{
    char mark = column->decimal_mark;
    if (!mark && implied_mark(cell) == '?' &&
        (column->may_group_with_points || strchr(cell, ','))) {
        error_set(error, MAKESPAN_BAD_INPUT, place,
                  "the mark in the duration '%s' may start decimals or thousands", cell);
        error_hint(error, "save the column with no mark for thousands, or with two decimals");
        return false;
    }
    const char *end = after_number(cell), *unit = unit_of(cell), *at = cell;
    int parts = 0;
    bool is_number = true;
    for (*time = 0; is_number && at <= end; parts++) {
        const char *colon = memchr(at, ':', (size_t)(end - at)), *part_end = colon ? colon : end;
        double part = 0;
        is_number = read_number(arena, at, part_end, (char)(mark ? mark : '.'), &part);
        *time = *time * SIXTY + part;
        at = part_end + 1;
    }
    if (!is_number || (parts > 1 && *end) || parts > 3 || strpbrk(unit, DIGITS))
        return fail_at(error, place, "expected a duration such as 7.5, 90 min or 1:30:00, not '%s'",
                       cell);
    if (parts == 2)
        return fail_at(error, place, "'%s' may be hours or minutes: write it as H:MM:SS", cell);
    if (*time == 0 || (!*unit && column->has_titled_unit))
        return true;
    *time *= *unit || !*column->unit ? unit_ratio(arena, unit, column->unit) : NAN;
    return !isnan(*time) ||
           fail_at(error, place, "the duration '%s' is not in %s, as the others are", cell,
                   column->unit);
}
