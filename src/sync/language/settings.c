/* Parameters: their values, which of them count trips, and their combinations. */
#include "sync/language/parser.h"

#include "base/ascii.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

enum { OPEN_VALUES_LISTED = 5 };

static bool add_values(struct arena *arena, struct parameter *parameter, int64_t first,
                       int64_t last, struct map *seen)
{
    for (int64_t value = first; value <= last && parameter->values.count <= MOST_SETTINGS;
         value++) {
        if (note_if_new(seen, value))
            array_push(arena, &parameter->values, value);
        if (value == INT64_MAX)
            break;
    }
    return parameter->values.count <= MOST_SETTINGS;
}

/* The length of a count such as 1e3, 2.5k or 8_192 that is all of a value; otherwise 0. */
static size_t read_count(const struct scanner *scanner, int64_t *value)
{
    const char *dots = strstr(scanner->start, "..");
    size_t length = strcspn(scanner->start, ",");
    if (dots && (size_t)(dots - scanner->start) < length)
        length = dots - scanner->start;
    const char *text = arena_substring(scanner->arena, scanner->start, length);
    makespan_error ignored;
    return units_parse_integer(text, "", INT64_MIN, INT64_MAX, value, &ignored) ? length : 0;
}

/* A constant expression; or on the command line, a count as any option takes one. */
static bool parse_constant(struct scanner *scanner, int64_t *value)
{
    size_t length = scanner->file ? 0 : read_count(scanner, value);
    if (length) {
        scanner->length = length;
        sync_scan_next(scanner);
        return true;
    }
    struct place place = sync_token_place(scanner);
    const struct expression *expression = sync_parse_expression(scanner, NULL), *fault = NULL;
    if (!expression) {
        error_hint(scanner->error, "a parameter's values are constants, such as 0..4 or 0, 1");
        return false;
    }
    *value = sync_evaluate(expression, NULL, &fault);
    return !fault || fail_at(scanner->error, place, "this value divides by zero or overflows");
}

bool sync_parse_parameter_values(struct scanner *scanner, struct parameter *parameter)
{
    struct place start = sync_token_place(scanner);
    struct map seen = {scanner->arena};
    parameter->values.count = 0;
    parameter->is_open = false;
    do {
        struct place place = sync_token_place(scanner);
        int64_t first, end;
        if (!sync_check_separator(scanner) || !parse_constant(scanner, &first))
            return false;
        bool is_range = sync_accept(scanner, "..");
        if (is_range && scanner->kind == TOKEN_END) {
            parameter->is_open = parameter->is_trip_count = true;
            parameter->open_from = first;
            if (first < -MOST_AMOUNT || first > MOST_AMOUNT)
                return fail_at(scanner->error, place, "an open range must start within 2^30 of 0");
            end = first + OPEN_VALUES_LISTED;
        } else if (is_range && !parse_constant(scanner, &end))
            return false;
        if (is_range && end <= first)
            continue;
        if (!add_values(scanner->arena, parameter, first, is_range ? end - 1 : first, &seen))
            return fail_at(scanner->error, place, "a parameter may have at most %d values",
                           MOST_SETTINGS);
    } while (sync_accept(scanner, ","));
    return parameter->values.count ||
           fail_at(scanner->error, start, "this range is empty: a..b leaves out b");
}

void sync_find_trip_counts(struct program *program)
{
    array_each(statement, &program->statements)
        for (const struct range *range = (*statement)->range; range; range = range->next)
            array_each(parameter, &program->parameters)
                parameter->is_trip_count |= sync_depends_on(range->low, parameter->variable) ||
                                            sync_depends_on(range->high, parameter->variable);
}

static struct parameter *find_parameter(struct arena *arena, struct program *program,
                                        const char *name, makespan_error *error)
{
    const char **names = arena_array(arena, const char *, program->parameters.count + 1);
    for (size_t i = 0; i < program->parameters.count; i++) {
        names[i] = program->parameters.items[i].variable->name;
        if (text_equal(names[i], name))
            return &program->parameters.items[i];
    }
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "the program has no parameter '%s'", name);
    error_suggest(error, name, names);
    return NULL;
}

/* The length of a number with thousands separators, such as 8,192, that starts here; or 0. */
static size_t grouped_length(const char *text)
{
    static const char digits[] = "0123456789";
    size_t lead = strspn(text, digits), length = lead;
    while (text[length] == ',' && strspn(text + length + 1, digits) == GROUP_DIGITS)
        length += 1 + GROUP_DIGITS;
    bool goes_on = text[length] == ',' && ascii_is_digit(text[length + 1]);
    return lead && lead <= GROUP_DIGITS && *text != '0' && length > lead && !goes_on ? length : 0;
}

/* Other options read 8,192 as one count, and here a comma also makes a list. */
static bool check_commas(struct arena *arena, const char *values, makespan_error *error)
{
    for (const char *at = values; *at; at++) {
        size_t length = strchr("=. ", at[-1]) ? grouped_length(at) : 0;
        if (!length)
            continue;
        const char *number = arena_substring(arena, at, length);
        const char **groups = text_split(arena, number, ',');
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "%s could be one count or a list", number);
        error_hint(error, "write %s for one count, or '%s' for the list",
                   text_join(arena, groups, ""), text_join(arena, groups, ", "));
        return false;
    }
    return true;
}

static bool override(struct arena *arena, struct program *program, const char *text,
                     makespan_error *error)
{
    struct scanner scanner = {arena, error};
    if (strlen(text) > MOST_LINE_BYTES)
        return fail(error, "it is longer than %d bytes", MOST_LINE_BYTES);
    sync_scan_line(&scanner, text, 0);
    const char *name = sync_expect_name(&scanner, "NAME=VALUES");
    struct parameter *parameter = name ? find_parameter(arena, program, name, error) : NULL;
    return parameter && sync_expect(&scanner, "=") && check_commas(arena, scanner.start, error) &&
           sync_parse_parameter_values(&scanner, parameter) &&
           (scanner.kind == TOKEN_END || sync_unexpected(&scanner, "',' or the end"));
}

bool sync_override(struct arena *arena, struct program *program, const char *const *overrides,
                   makespan_error *error)
{
    for (; overrides && *overrides; overrides++) {
        makespan_error cause = {0};
        if (!override(arena, program, *overrides, &cause)) {
            error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "cannot set '%.100s': %s", *overrides,
                      cause.message);
            error_hint(error, "%s", cause.hint);
            return false;
        }
    }
    return true;
}

bool sync_has_value(const struct parameter *parameter, int64_t value)
{
    array_each(known, &parameter->values)
        if (*known == value)
            return true;
    return false;
}

void sync_add_value(struct arena *arena, struct parameter *parameter, int64_t value)
{
    if (sync_has_value(parameter, value))
        return;
    array_push(arena, &parameter->values, value);
    for (int64_t *at = &array_last(&parameter->values);
         at > parameter->values.items && at[-1] > value; at--) {
        at[0] = at[-1];
        at[-1] = value;
    }
}

int64_t sync_least_value(const struct parameter *parameter)
{
    int64_t least = INT64_MAX;
    array_each(value, &parameter->values)
        least = *value < least ? *value : least;
    return least;
}

bool sync_list_settings(struct arena *arena, const struct program *program, setting_list *settings,
                        makespan_error *error)
{
    size_t total = 1, width = program->parameters.count;
    array_each(parameter, &program->parameters) {
        total *= parameter->values.count;
        if (total > MOST_SETTINGS)
            return fail_at(error,
                           program->sites.items[parameter->variable->definition->number].place,
                           "the parameters make more than %d settings", MOST_SETTINGS);
    }
    for (size_t number = 0; number < total; number++) {
        int64_t *setting = arena_array(arena, int64_t, width);
        for (size_t rest = number, i = width; i-- > 0;) {
            const struct parameter *parameter = &program->parameters.items[i];
            setting[i] = parameter->values.items[rest % parameter->values.count];
            rest /= parameter->values.count;
        }
        array_push(arena, settings, setting);
    }
    return true;
}

const char *sync_setting_text(struct arena *arena, const struct program *program,
                              const int64_t *setting, enum setting_part part)
{
    struct text text = {arena};
    for (size_t i = 0; i < program->parameters.count; i++) {
        const struct parameter *parameter = &program->parameters.items[i];
        if (part == WHOLE_SETTING || parameter->is_trip_count == (part == ONLY_TRIP_COUNTS))
            text_format(&text, "%s%s=%" PRId64, text.length ? " " : "", parameter->variable->name,
                        setting[i]);
    }
    return text_string(&text);
}
