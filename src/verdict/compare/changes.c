/* What changed from one report to another. Only what differs is listed. */
#include "verdict/compare/compare.h"

#include <math.h>

enum { BEFORE, AFTER };

struct changes {
    const struct comparison *comparison;
    makespan_verdict *result;
    struct arena *arena;
    const struct value *before, *after;
    size_t count;
};

static bool numbers_differ(double before, double after)
{
    return before != after && !(isnan(before) && isnan(after));
}

static const char *relative_change(struct arena *arena, double before, double after)
{
    double ratio = after / before;
    if (!isfinite(ratio) || ratio < 0 || before == after)
        return "";
    if (ratio >= 2)
        return units_format_in(arena, ratio, "x");
    const char *share = units_format_in(arena, fabs(ratio - 1), "%");
    if (*share == '<')
        return arena_format(arena, "%s %s", share, ratio > 1 ? "more" : "less");
    return arena_format(arena, "%s%s", ratio > 1 ? "+" : "-", share);
}

/* 1 where more in a column is better, -1 where less is, and 0 where it does not say. What adds up
 * is work, such as misses. */
static int sense_of(const struct value *column)
{
    static const char *const costs[] = {"cycles", "words", "B", "iB", "FLOP", NULL};
    const char *unit = value_text(column, "unit");
    if (text_ends_with(unit, "/s"))
        return 1;
    bool is_time = units_ratio(unit, "s") > 0 && !text_equal(value_text(column, "key"), "start");
    return -(is_time || text_is_among(unit, costs) || value_is_true(column, "adds_up"));
}

/* The change, and whether it is for the better. Work that is not sound is not judged. */
static void add_change(const struct changes *changes, struct verdict_table *table, double before,
                       double after, int sense)
{
    bool is_sound = compare_is_sound(changes->before) && compare_is_sound(changes->after);
    double gain = is_sound ? sense * (after - before) : 0;
    verdict_cell_ordered(table, relative_change(changes->arena, before, after), after / before - 1);
    verdict_cell_text(table, "%s", gain > 0 ? "better" : gain < 0 ? "worse" : "");
}

static void add_figure_row(struct changes *changes, struct verdict_table *table,
                           const struct value *figure)
{
    double before = compare_figure_in(changes->before, figure);
    double after = compare_figure_in(changes->after, figure);
    const char *unit = value_text(figure, "unit");
    verdict_cell_text(table, "%s", value_text(figure, "label"));
    verdict_cell_quantity(table, before, unit);
    verdict_cell_quantity(table, after, unit);
    add_change(changes, table, before, after, value_is_true(figure, "higher_is_better") ? 1 : -1);
    changes->count += numbers_differ(before, after);
}

/* Figures are few and matter most, so those that stayed the same are listed too. */
static void list_figures(struct changes *changes)
{
    static const struct column columns[] = {{"figure"}, {"before"},        {"after"},
                                            {"change"}, {"judgement", ""}, {0}};
    struct verdict_table *table =
        verdict_table(changes->result, "figures", "Figures", FIRST_SCREEN, columns);
    value_each(figure, value_get(changes->before, "figures"))
        add_figure_row(changes, table, figure);
    value_each(figure, value_get(changes->after, "figures"))
        if (isnan(compare_figure_in(changes->before, figure)))
            add_figure_row(changes, table, figure);
}

static void add_load_row(struct changes *changes, struct verdict_table *table, const char *name,
                         const struct value *before, const struct value *after)
{
    if (!numbers_differ(value_number(before, "load"), value_number(after, "load")))
        return;
    verdict_cell_text(table, "%s", name);
    verdict_cell_number(table, value_number(before, "load"));
    verdict_cell_number(table, value_number(after, "load"));
    changes->count++;
}

static void list_loads(struct changes *changes)
{
    static const struct column columns[] = {
        {"resource"}, {"before", NULL, "%"}, {"after", NULL, "%"}, {0}};
    struct verdict_table *table =
        verdict_table(changes->result, "loads", "Loads", FIRST_SCREEN, columns);
    const struct value *old = value_get(changes->before, "resources");
    const struct value *new = value_get(changes->after, "resources");
    value_each(resource, old) {
        const char *name = value_text(resource, "name");
        add_load_row(changes, table, name, resource, compare_find(new, "name", name));
    }
    value_each(resource, new)
        if (!compare_find(old, "name", value_text(resource, "name")))
            add_load_row(changes, table, value_text(resource, "name"), NULL, resource);
}

static void add_setting_row(struct changes *changes, struct verdict_table *table, const char *name,
                            const char *before, const char *after)
{
    if (text_equal(before, after))
        return;
    verdict_cell_text(table, "%s", name);
    verdict_cell_text(table, "%s", *before ? before : "-");
    verdict_cell_text(table, "%s", *after ? after : "-");
    changes->count++;
}

static void list_settings(struct changes *changes)
{
    static const struct column columns[] = {{"what"}, {"before"}, {"after"}, {0}};
    static const char *const keys[][2] = {{"status", "status"},
                                          {"limited_by", "limited by"},
                                          {"subject", "subject"},
                                          {"version", "version"}};
    struct verdict_table *table =
        verdict_table(changes->result, "settings", "Outcome and options", FIRST_SCREEN, columns);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_setting_row(changes, table, keys[i][1], value_text(changes->before, keys[i][0]),
                        value_text(changes->after, keys[i][0]));
    const struct value *old = value_get(changes->before, "options");
    const struct value *new = value_get(changes->after, "options");
    value_each(option, old)
        if (option->key)
            add_setting_row(changes, table, option->key, value_text(old, option->key),
                            value_text(new, option->key));
    value_each(option, new)
        if (option->key && !value_get(old, option->key))
            add_setting_row(changes, table, option->key, "", value_text(new, option->key));
}

/* A finding is known by its message, since an edit moves its line. An assumption is a text. */
static const char *wording(const struct value *remark)
{
    return remark->kind == VALUE_TEXT ? remark->text : value_text(remark, "message");
}

static void list_only_in(struct changes *changes, struct value *prose, const char *sign,
                         const struct value *remarks, const struct value *others)
{
    struct map known = {changes->arena};
    value_each(other, others)
        map_put_name(&known, wording(other), 0);
    value_each(remark, remarks) {
        if (map_get_name(&known, wording(remark)) != MAP_ABSENT)
            continue;
        const char *severity = value_text(remark, "severity");
        verdict_prose_line(prose, "%s %s%s%s", sign, severity, *severity ? ": " : "",
                           wording(remark));
        changes->count++;
    }
}

static void list_remarks(struct changes *changes, const char *key, const char *title)
{
    const struct value *old = value_get(changes->before, key),
                       *new = value_get(changes->after, key);
    struct value *prose = verdict_prose(changes->result, key, title, FIRST_SCREEN);
    list_only_in(changes, prose, "gone", old, new);
    list_only_in(changes, prose, "new ", new, old);
}

static bool cells_differ(const struct matched_row *row, const struct value *column)
{
    const char *key = value_text(column, "key");
    const struct value *before = row->versions[BEFORE], *after = row->versions[AFTER];
    return numbers_differ(value_number(before, key), value_number(after, key)) ||
           !text_equal(value_text(before, key), value_text(after, key));
}

static double number_or_zero(const struct value *row, const char *key)
{
    double number = value_number(row, key);
    return isnan(number) ? 0 : number;
}

/* Rows are weighed by the change in the first column of numbers that has any. */
static void weigh_rows(struct matched_rows *rows, const struct value *first_column)
{
    bool weighed = false;
    for (const struct value *column = first_column; column && !weighed; column = column->next) {
        const char *key = value_text(column, "key");
        array_each(row, rows) {
            row->weight = fabs(number_or_zero(row->versions[AFTER], key) -
                               number_or_zero(row->versions[BEFORE], key));
            weighed |= row->weight > 0;
        }
    }
    compare_sort_rows(rows);
}

static void add_cell(struct verdict_table *table, const struct value *row,
                     const struct value *column)
{
    const char *key = value_text(column, "key");
    if (value_as_text(value_get(row, key)))
        verdict_cell_text(table, "%s", value_text(row, key));
    else
        verdict_cell_quantity(table, value_number(row, key),
                              *value_text(column, "unit")
                                  ? value_text(column, "unit")
                                  : value_text(value_get(row, "units"), key));
}

/* Some tables name their unit in the title alone, so their numbers cannot be converted. */
static bool has_unit_in_title(const struct changes *changes, const char *key)
{
    const char *old = value_text(value_first(value_get(changes->before, "figures")), "unit");
    const char *new = value_text(value_first(value_get(changes->after, "figures")), "unit");
    const struct value *before = value_get(value_get(changes->before, "sections"), key);
    const struct value *after = value_get(value_get(changes->after, "sections"), key);
    return before && after && units_ratio(old, new) != 1 &&
           !text_equal(value_text(before, "title"), value_text(after, "title"));
}

/* One line for each cell that changed, with the greatest changes first. */
static void list_table(struct changes *changes, const struct value *section)
{
    const struct value *naming = value_first(value_get(section, "columns"));
    if (!naming || !section->key || has_unit_in_title(changes, section->key))
        return;
    struct column columns[] = {{"row", value_text(naming, "label")},
                               {"column"},
                               {"before"},
                               {"after"},
                               {"change"},
                               {"judgement", ""},
                               {0}};
    struct verdict_table *table =
        verdict_table(changes->result, arena_format(changes->arena, "changed_%s", section->key),
                      value_text(section, "title"),
                      value_is_true(section, "detail") ? DETAIL : FIRST_SCREEN, columns);
    struct matched_rows rows = compare_match_rows(changes->comparison, section);
    weigh_rows(&rows, naming->next);
    array_each(row, &rows) {
        const struct value *before = row->versions[BEFORE], *after = row->versions[AFTER];
        for (const struct value *column = naming->next; column; column = column->next) {
            if (!cells_differ(row, column))
                continue;
            const char *key = value_text(column, "key");
            verdict_cell_text(table, "%s", row->name);
            verdict_cell_text(table, "%s", value_text(column, "label"));
            add_cell(table, before, column);
            add_cell(table, after, column);
            if (before && after) {
                add_change(changes, table, value_number(before, key), value_number(after, key),
                           sense_of(column));
            } else {
                verdict_cell_text(table, "%s", before ? "gone" : "new");
                verdict_cell_text(table, "%s", "");
            }
            changes->count++;
        }
    }
}

static const char *status_change(const char *old, const char *new)
{
    if (text_equal(new, "fault"))
        return "a fault appeared";
    if (text_equal(new, "undecided"))
        return "the answer became undecided";
    return text_equal(old, "fault") ? "the fault is gone" : "the answer became known: no fault";
}

/* 1 where it changed for the better, -1 where for the worse, and else 0. */
static int direction_of(const struct changes *changes, const struct value *figure)
{
    int rise = COMPARE(compare_figure_in(changes->after, figure), value_number(figure, "value"));
    return value_is_true(figure, "higher_is_better") ? rise : -rise;
}

static void describe_figure(const struct changes *changes, const struct value *figure,
                            struct text *line)
{
    const char *label = value_text(figure, "label"), *unit = value_text(figure, "unit");
    double before = compare_figure_in(changes->before, figure);
    double after = compare_figure_in(changes->after, figure);
    if (before == after) {
        text_format(line, "%s stayed at %s", label, units_format_in(changes->arena, after, unit));
        return;
    }
    const char *change = relative_change(changes->arena, before, after);
    bool better = direction_of(changes, figure) > 0;
    text_format(line, "%s went from %s to %s", label, units_format_in(changes->arena, before, unit),
                units_format_in(changes->arena, after, unit));
    if (compare_is_sound(changes->after))
        text_format(line, " (%s%s%s)", change, *change ? ", " : "", better ? "better" : "worse");
}

/* The main figure alone can mislead. A slowdown can worsen while the time falls, and a step can
 * take longer while the throughput rises. Gives that other figure, or NULL. */
static const struct value *second_figure(const struct changes *changes, const struct value *first)
{
    bool is_ratio = text_equal(value_text(first, "unit"), "x");
    value_each(figure, value_get(changes->before, "figures")) {
        const char *unit = value_text(figure, "unit");
        int direction = direction_of(changes, figure);
        if (text_equal(value_text(figure, "role"), "prediction") && direction &&
            (is_ratio ? text_equal(unit, "s") && !value_is_true(figure, "higher_is_better")
                      : text_ends_with(unit, "/s") && direction == -direction_of(changes, first)))
            return figure;
    }
    return NULL;
}

/* A change of status leads. Work that is not known to be sound is neither better nor worse. */
static void write_headline(const struct changes *changes)
{
    const struct value *figure = compare_main_figure(changes->comparison);
    const char **names = changes->comparison->names;
    struct text line = {changes->arena};
    text_format(&line, "From %s to %s, ", names[BEFORE], names[AFTER]);
    const char *old = value_text(changes->before, "status"),
               *new = value_text(changes->after, "status");
    if (!text_equal(old, new)) {
        verdict_headline(changes->result, "%s%s. %s", text_string(&line), status_change(old, new),
                         value_text(changes->after, "headline"));
        return;
    }
    if (!text_equal(new, "ok"))
        text_add(&line, text_equal(new, "fault") ? "both have a fault; " : "both are undecided; ");
    if (!changes->count) {
        text_add(&line, "no figure, finding or option changed");
    } else if (!figure) {
        text_format(&line, "%zu thing%s changed", changes->count,
                    text_plural((int64_t)changes->count));
    } else {
        const struct value *second = second_figure(changes, figure);
        if (second) {
            describe_figure(changes, second, &line);
            text_add(&line, ", and ");
        }
        describe_figure(changes, figure, &line);
    }
    verdict_headline(changes->result, "%s.", text_string(&line));
}

void compare_changes(const struct comparison *comparison)
{
    struct changes changes = {comparison, comparison->result, comparison->arena,
                              comparison->reports[BEFORE], comparison->reports[AFTER]};
    list_figures(&changes);
    list_settings(&changes);
    list_loads(&changes);
    list_remarks(&changes, "findings", "Findings");
    list_remarks(&changes, "assumptions", "Assumptions");
    const struct value *old = value_get(changes.before, "sections");
    value_each(section, old)
        list_table(&changes, section);
    value_each(section, value_get(changes.after, "sections"))
        if (section->key && !value_get(old, section->key))
            list_table(&changes, section);
    write_headline(&changes);
    verdict_limited_by(changes.result, value_text(changes.after, "limited_by"));
    verdict_set_text(changes.result, "comparison", "changes");
    verdict_set_integer(changes.result, "change_count", (int64_t)changes.count);
}
