/* Parameters: their values, which of them count trips, and their combinations. */
#include "sync/language/parser.h"

#include <inttypes.h>
#include <string.h>

static bool add_values(struct scanner *scanner, const struct range *range,
                       struct parameter *parameter, struct map *seen)
{
    const struct expression *fault = NULL;
    struct place place = {scanner->file, scanner->line_number, range->low->column};
    int64_t low = sync_evaluate(range->low, NULL, &fault);
    int64_t high = range->high ? sync_evaluate(range->high, NULL, &fault) : low;
    if (fault)
        return fail_at(scanner->error, place, "this value divides by zero or overflows");
    for (int64_t value = low; value < high || !range->high; value++) {
        if (map_get(seen, value) == MAP_ABSENT)
            array_push(scanner->arena, &parameter->values, value);
        map_put(seen, value, 0);
        if (parameter->values.count > MOST_SETTINGS)
            return fail_at(scanner->error, place, "a parameter may have at most %d values",
                           MOST_SETTINGS);
        if (!range->high)
            break;
    }
    return true;
}

bool sync_parse_parameter_values(struct scanner *scanner, struct parameter *parameter)
{
    struct place place = sync_token_place(scanner);
    struct map seen = {scanner->arena};
    const struct range *range = sync_parse_range(scanner, NULL);
    if (!range) {
        error_hint(scanner->error, "a parameter's values are constants, such as 0..4 or 0, 1");
        return false;
    }
    for (parameter->values.count = 0; range; range = range->next)
        if (!add_values(scanner, range, parameter, &seen))
            return false;
    return parameter->values.count ||
           fail_at(scanner->error, place, "this range is empty: a..b leaves out b");
}

void sync_find_trip_counts(struct program *program)
{
    array_each(statement, &program->statements)
        for (const struct range *range = (*statement)->range; range; range = range->next)
            array_each(parameter, &program->parameters)
                parameter->is_trip_count |= sync_depends_on(range->low, parameter->variable) ||
                                            sync_depends_on(range->high, parameter->variable);
}

int64_t sync_stride(const struct program *program, size_t parameter, const int64_t *setting)
{
    enum { FAR = 720720 * 256 /* a multiple of the usual divisors */ };
    struct arena *arena = arena_create();
    int64_t *values = arena_array(arena, int64_t, program->variable_count), stride = 1;
    for (size_t i = 0; i < program->parameters.count; i++)
        values[program->parameters.items[i].variable->slot] = setting[i];
    array_each(loop, &program->statements) {
        const struct expression *high = (*loop)->range ? (*loop)->range->high : NULL, *fault = NULL;
        int64_t ends[2] = {0, 0}, trips;
        for (int far = 0; high && far < 2; far++) {
            values[program->parameters.items[parameter].variable->slot] = (int64_t)(far + 1) * FAR;
            sync_evaluate_lets((*loop)->scope, values);
            ends[far] = sync_evaluate(high, values, &fault);
        }
        if (!fault && !__builtin_sub_overflow(ends[1], ends[0], &trips) && trips > 0 &&
            FAR / trips > stride)
            stride = FAR / trips;
    }
    arena_destroy(arena);
    return stride < MOST_STRIDE ? stride : 1;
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

static bool override(struct arena *arena, struct program *program, const char *text,
                     makespan_error *error)
{
    struct scanner scanner = {arena, error};
    if (strlen(text) > MOST_LINE_BYTES)
        return fail(error, "it is longer than %d bytes", MOST_LINE_BYTES);
    sync_scan_line(&scanner, text, 0);
    const char *name = sync_expect_name(&scanner, "NAME=VALUES");
    struct parameter *parameter = name ? find_parameter(arena, program, name, error) : NULL;
    return parameter && sync_expect(&scanner, "=") &&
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

static void add_assignment(struct text *text, const struct parameter *parameter, int64_t value)
{
    text_format(text, "%s%s=%" PRId64, text->length ? " " : "", parameter->variable->name, value);
}

const char *sync_setting_text(struct arena *arena, const struct program *program,
                              const int64_t *setting)
{
    struct text text = {arena};
    for (size_t i = 0; i < program->parameters.count; i++)
        add_assignment(&text, &program->parameters.items[i], setting[i]);
    return text_string(&text);
}

const char *sync_partial_setting_text(struct arena *arena, const struct program *program,
                                      const int64_t *setting, bool trip_counts)
{
    struct text text = {arena};
    for (size_t i = 0; i < program->parameters.count; i++)
        if (program->parameters.items[i].is_trip_count == trip_counts)
            add_assignment(&text, &program->parameters.items[i], setting[i]);
    return text_string(&text);
}
