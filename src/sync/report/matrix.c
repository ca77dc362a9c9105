/* Which settings were covered, how each came out, and what each mode leaves out. */
#include "sync/report/coverage.h"
#include "sync/report/describe.h"
#include "sync/report/facts.h"

enum { MOST_COLUMNS = 10 };

static const char *result_of(struct arena *arena, const struct outcome *outcome)
{
    if (outcome->faults)
        return sync_faults_text(arena, outcome->faults);
    return outcome->is_complete ? "ok" : "undecided";
}

static void add_timing(struct value *entry, const struct outcome *outcome)
{
    const struct timing *timing = &outcome->timing;
    if (timing->ends)
        value_add_integer(entry, "time", timing->total);
    else
        value_add_text(entry, "time", NULL);
    value_add_boolean(entry, "time_is_valid", is_proved(outcome));
    value_add_integer(entry, "lower_bound", timing->bound);
    value_add_integer(entry, "commands", timing->commands);
    value_add_integer(entry, "sync_operations", timing->sync_operations);
    struct value *engines = value_add_list(entry, "engines");
    array_each(engine, &timing->engines) {
        struct value *object = value_add_object(engines, NULL);
        value_add_text(object, "name", engine->name);
        value_add_integer(object, "busy", engine->busy);
        value_add_integer(object, "waiting", engine->waiting);
        value_add_integer(object, "idle_gaps", engine->gaps);
        value_add_integer(object, "longest_gap", engine->longest_gap);
    }
}

static void write_settings(struct report *report)
{
    static const char *const methods[] = {[METHOD_CLOCKS] = "happens-before",
                                          [METHOD_FREEZING] = "freezing",
                                          [METHOD_LOCKS] = "locks",
                                          [METHOD_COUNTING] = "counting",
                                          [METHOD_SEARCH] = "search"};
    struct value *list = verdict_set_list(report->verdict, "settings");
    array_each(outcome, &report->outcomes) {
        struct value *entry = value_add_object(list, NULL),
                     *values = value_add_object(entry, "params");
        for (size_t i = 0; report->program && i < report->program->parameters.count; i++)
            value_add_integer(values, report->program->parameters.items[i].variable->name,
                              outcome->values[i]);
        struct value *errors = value_add_list(entry, "errors");
        for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
            if (outcome->faults & fault_bit(kind))
                value_add_text(errors, NULL, sync_fault_names[kind]);
        value_add_text(entry, "result",
                       outcome->faults        ? "unsafe"
                       : outcome->is_complete ? "safe"
                                              : "undecided");
        value_add_boolean(entry, "errors_are_complete", outcome->is_complete);
        value_add_text(entry, "method", methods[outcome->method]);
        add_timing(entry, outcome);
    }
}

static const char *trip_counts_of(const struct report *report, const struct outcome *outcome)
{
    const char *text =
        sync_setting_text(report->arena, report->program, outcome->values, ONLY_TRIP_COUNTS);
    return *text ? text : "result";
}

/* Every mode has the same trip counts, in the same order. Where they are many, they go down. */
static void write_grid(struct report *report, enum prominence prominence)
{
    struct arena *arena = report->arena;
    size_t modes = report->modes.count, counts = report->outcomes.count / modes;
    const struct outcome **grid = arena_array(arena, const struct outcome *, modes *counts);
    size_t *filled = arena_array(arena, size_t, modes);
    array_each(outcome, &report->outcomes)
        grid[outcome->mode * counts + filled[outcome->mode]++] = outcome;
    const char **mode_names = arena_array(arena, const char *, modes);
    const char **count_names = arena_array(arena, const char *, counts);
    for (size_t i = 0; i < modes; i++)
        mode_names[i] = *report->modes.items[i] ? report->modes.items[i] : "all";
    for (size_t i = 0; i < counts; i++)
        count_names[i] = trip_counts_of(report, grid[i]);
    bool turned = counts > MOST_COLUMNS && counts > modes;
    size_t rows = turned ? counts : modes, width = turned ? modes : counts;
    struct column *columns = arena_array(arena, struct column, width + 2);
    columns[0] = turned ? (struct column){"trips", "trips"} : (struct column){"mode", "mode"};
    for (size_t i = 0; i < width; i++)
        columns[i + 1].key = columns[i + 1].label = (turned ? mode_names : count_names)[i];
    struct verdict_table *table =
        verdict_table(report->verdict, "matrix", "Settings", prominence, columns);
    for (size_t row = 0; row < rows; row++) {
        verdict_cell_text(table, "%s", (turned ? count_names : mode_names)[row]);
        for (size_t i = 0; i < width; i++)
            verdict_cell_text(table, "%s",
                              result_of(arena, grid[turned ? i * counts + row : row * counts + i]));
    }
}

void sync_write_matrix(struct report *report)
{
    size_t partial = 0;
    write_settings(report);
    array_each(outcome, &report->outcomes)
        partial += outcome->faults && !outcome->is_complete;
    if (partial)
        verdict_assume(
            report->verdict,
            "In %zu failing setting%s, the search for further kinds of fault was cut short.",
            partial, text_plural(partial));
    if (!report->program || !report->program->parameters.count)
        return;
    write_grid(report,
               makespan_verdict_status(report->verdict) == MAKESPAN_OK ? DETAIL : FIRST_SCREEN);
}

static const char *list_statements(struct report *report, uint32_t mode, bool scopes,
                                   struct value *lines)
{
    struct text text = {report->arena};
    array_each(statement, &report->program->statements) {
        unsigned facts = facts_in_mode(report, mode, (*statement)->number);
        if (scopes ? !(facts & FACT_EMPTY_SCOPE) : (*statement)->kind != STATEMENT_COMMAND || facts)
            continue;
        text_format(&text, "%s%s (line %d)", text.length ? ", " : "",
                    scopes ? (*statement)->target.symbol->name : (*statement)->name,
                    (*statement)->line);
        value_add_integer(lines, NULL, (*statement)->line);
    }
    return text_string(&text);
}

void sync_write_modes(struct report *report)
{
    static const struct column columns[] = {{"mode", "mode"},
                                            {"dropped", "commands dropped"},
                                            {"empty_scopes", "scopes left empty"},
                                            {0}};
    struct value *modes = verdict_set_list(report->verdict, "modes");
    struct verdict_table *table =
        verdict_table(report->verdict, "modes", "What each mode leaves out", FIRST_SCREEN, columns);
    for (uint32_t mode = 0; report->program && mode < report->modes.count; mode++) {
        const char *name = report->modes.items[mode];
        struct value *entry = value_add_object(modes, NULL);
        value_add_text(entry, "mode", name);
        const char *dropped =
            list_statements(report, mode, false, value_add_list(entry, "dropped_lines"));
        const char *empty =
            list_statements(report, mode, true, value_add_list(entry, "empty_scope_lines"));
        if (!*dropped && !*empty)
            continue;
        verdict_cell_text(table, "%s", *name ? name : "all");
        verdict_cell_text(table, "%s", dropped);
        verdict_cell_text(table, "%s", empty);
    }
}
