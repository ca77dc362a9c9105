/* Three or more reports, from best to worst by their first figure. */
#include "verdict/compare/compare.h"

static void plot_ranking(const struct comparison *comparison, const struct value *figure,
                         const size_t *order)
{
    struct axis length = {value_text(figure, "label"), value_text(figure, "unit")};
    struct value *plot =
        verdict_plot(comparison->result, "ranking", "Ranking", length, (struct axis){0});
    struct value *bars = verdict_series(plot, length.label, SERIES_BARS);
    for (size_t i = 0; i < comparison->count; i++)
        verdict_point(bars, compare_figure_in(comparison->reports[order[i]], figure), 0,
                      comparison->names[order[i]]);
}

static const char *describe(const struct comparison *comparison, const struct value *figure,
                            size_t index)
{
    double value = compare_figure_in(comparison->reports[index], figure);
    return units_format_in(comparison->arena, value, value_text(figure, "unit"));
}

/* A report that found a fault, or could not decide, comes after all that are fine. */
static size_t *rank_reports(const struct comparison *comparison, const struct value *figure)
{
    struct matched_rows rows = {0};
    double sign = value_is_true(figure, "higher_is_better") ? 1 : -1;
    for (size_t i = 0; i < comparison->count; i++) {
        double weight = figure ? sign * compare_figure_in(comparison->reports[i], figure) : 0;
        array_push(comparison->arena, &rows, (struct matched_row){.weight = weight, .position = i});
    }
    compare_sort_rows(&rows);
    size_t *order = arena_array(comparison->arena, size_t, comparison->count), placed = 0;
    for (int fine = 1; fine >= 0; fine--)
        array_each(row, &rows)
            if (compare_is_sound(comparison->reports[row->position]) == fine)
                order[placed++] = row->position;
    return order;
}

static const char *describe_unsound(const struct comparison *comparison)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++)
        count += !compare_is_sound(comparison->reports[i]);
    if (count == comparison->count)
        return "Every report has a fault or is undecided. ";
    const char *trouble = count == 1 ? "has a fault or is undecided, and so comes"
                                     : "have a fault or are undecided, and so come";
    return count ? arena_format(comparison->arena, "%zu of %zu %s last. ", count, comparison->count,
                                trouble)
                 : "";
}

void compare_ranking(const struct comparison *comparison)
{
    makespan_verdict *result = comparison->result;
    const struct value *figure = compare_main_figure(comparison);
    const size_t *order = rank_reports(comparison, figure);
    size_t best = order[0], last = order[comparison->count - 1];
    verdict_set_text(result, "comparison", "ranking");
    verdict_limited_by(result, value_text(comparison->reports[best], "limited_by"));
    compare_list_reports(comparison, "report", figure ? "From best to worst" : "Reports", order);
    if (!figure) {
        verdict_headline(result, "%sThe %zu reports share no figure to rank them by.",
                         describe_unsound(comparison), comparison->count);
        return;
    }
    verdict_headline(result, "%s%s ranks first of %zu by %s, with %s. %s is last, with %s.",
                     describe_unsound(comparison), comparison->names[best], comparison->count,
                     value_text(figure, "label"), describe(comparison, figure, best),
                     comparison->names[last], describe(comparison, figure, last));
    verdict_set_text(result, "best", comparison->names[best]);
    plot_ranking(comparison, figure, order);
}
