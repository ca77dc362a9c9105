/* Two traces, kernel by kernel, each as a mean of its steady steps. */
#include "base/text.h"
#include "triage/trace/trace.h"

#include <math.h>

enum { ROWS_SHOWN = 10, MOST_ROWS = 200 };
enum { THIS, OTHER };

struct difference {
    const char *name;
    double counts[2], seconds[2];
};

static double change_of(const struct difference *row)
{
    return row->seconds[THIS] - row->seconds[OTHER];
}

static int by_change(const void *left, const void *right)
{
    int order = COMPARE(fabs(change_of(right)), fabs(change_of(left)));
    return order ? order
                 : strcmp(((const struct difference *)left)->name,
                          ((const struct difference *)right)->name);
}

static void tabulate(const struct analysis *analysis, const char *key, const char *title,
                     enum prominence prominence, const struct difference *rows, size_t count)
{
    static const struct column columns[] = {{"kernel"},
                                            {"count"},
                                            {"other_count", "in the other"},
                                            {"seconds", "time", "s"},
                                            {"other_seconds", "in the other", "s"},
                                            {"change", "change", "s"},
                                            {0}};
    struct verdict_table *table = verdict_table(analysis->verdict, key, title, prominence, columns);
    size_t most = prominence == DETAIL ? MOST_ROWS : ROWS_SHOWN;
    for (const struct difference *row = rows; row < rows + (count < most ? count : most); row++) {
        verdict_cell_text(table, "%s", triage_trace_short_name(analysis->arena, row->name));
        verdict_cell_number(table, row->counts[THIS]);
        verdict_cell_number(table, row->counts[OTHER]);
        verdict_cell_number(table, row->seconds[THIS]);
        verdict_cell_number(table, row->seconds[OTHER]);
        verdict_cell_number(table, change_of(row));
    }
}

void triage_trace_compare(struct analysis *analysis, const struct trace *trace,
                          const struct trace *other)
{
    const struct trace *traces[] = {[THIS] = trace, [OTHER] = other};
    ARRAY(struct difference) rows = {0};
    struct map row_of = {analysis->arena};
    double steps[2];
    array_push(analysis->arena, &rows, (struct difference){"(idle)", {NAN, NAN}});
    for (int side = THIS; side <= OTHER; side++) {
        const struct trace *each = traces[side];
        double count = fmax(1, (double)each->window.steps);
        steps[side] = each->span / count * NANOSECOND;
        rows.items[0].seconds[side] = (each->span - each->busy) / count * NANOSECOND;
        array_each(name, &each->names) {
            if (name->count == 0)
                continue;
            if (map_get_name(&row_of, name->name) == MAP_ABSENT) {
                map_put_name(&row_of, name->name, (uint32_t)rows.count);
                array_push(analysis->arena, &rows, (struct difference){name->name});
            }
            struct difference *row = &rows.items[map_get_name(&row_of, name->name)];
            row->counts[side] = name->count / count;
            row->seconds[side] = name->busy / count * NANOSECOND;
        }
    }
    array_sort(&rows, by_change);
    tabulate(analysis, "largest_changes", "The largest changes, in a step", FIRST_SCREEN,
             rows.items, rows.count);
    tabulate(analysis, "comparison", "All changes, in a step", DETAIL, rows.items, rows.count);
    verdict_set_number(analysis->verdict, "against.step_seconds", steps[OTHER]);
    const char *cause =
        change_of(rows.items) == 0
            ? ""
            : arena_format(analysis->arena, " The largest change is %s: %s against %s.",
                           triage_trace_short_name(analysis->arena, rows.items->name),
                           SHOW(analysis, rows.items->seconds[THIS], SECONDS),
                           SHOW(analysis, rows.items->seconds[OTHER], SECONDS));
    triage_lead_headline(analysis,
                         arena_format(analysis->arena, "A step takes %s, against %s in %s.%s",
                                      SHOW(analysis, steps[THIS], SECONDS),
                                      SHOW(analysis, steps[OTHER], SECONDS), other->label, cause));
}
