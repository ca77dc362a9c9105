/* A verdict on several reports of one command. It works from what each report declares (figures,
 * resources, findings and keyed tables), so it knows none of the commands. */
#ifndef VERDICT_COMPARE_COMPARE_H
#define VERDICT_COMPARE_COMPARE_H

#include "verdict/internal.h"

struct comparison {
    makespan_verdict *result;
    struct arena *arena; /* the result's */
    size_t count;
    const struct value **reports;
    const char **names;
};

void compare_changes(const struct comparison *comparison); /* of two */
void compare_ranking(const struct comparison *comparison);
void compare_parts(const struct comparison *comparison); /* which are in order */

static inline bool compare_is_sound(const struct value *report)
{
    return text_equal(value_text(report, "status"), "ok");
}

/* The first item of a list whose text under `key` is `wanted`, or NULL. */
const struct value *compare_find(const struct value *list, const char *key, const char *wanted);

/* What another report gives for a figure, in that figure's unit, or NaN where it has none. */
double compare_figure_in(const struct value *report, const struct value *figure);

/* The reports' first figure that all of them have, or NULL. */
const struct value *compare_main_figure(const struct comparison *comparison);

/* A table with a row for each report, in the order given, and a column for each figure. */
void compare_list_reports(const struct comparison *comparison, const char *noun, const char *title,
                          const size_t *order);

/* One row of a table, as each report has it. */
struct matched_row {
    const char *name;
    const struct value **versions; /* NULL for a report without it */
    double weight;                 /* for the caller to sort by */
    size_t position;
};

struct matched_rows {
    struct matched_row *items;
    size_t count, capacity;
};

/* Matches the rows of one section in all reports by their first column. Their numbers are
 * converted to the units of `section`. */
struct matched_rows compare_match_rows(const struct comparison *comparison,
                                       const struct value *section);
/* Heaviest first. */
void compare_sort_rows(struct matched_rows *rows);

struct column compare_column(const struct value *column);
void compare_copy_cell(struct verdict_table *table, const struct value *cell);

#endif
