/* Misses against cache size, and the size beyond which more stops paying. */
#include "profile/report/report.h"

#include <math.h>

/* More cache pays while it can still remove this share of the misses, and this many for each
 * instruction. */
#define PAYING_SHARE 0.1
#define PAYING_MISS_RATE 1e-4

static double size_at(unsigned index)
{
    return ldexp(SMALLEST_SWEEP_SIZE, (int)index);
}

/* The large caches see only a sample, so each gives the share of the last one's misses that stay.
 */
static void estimate_misses(const struct sweep_results *sweep, double *misses)
{
    misses[0] = (double)sweep->misses[0];
    for (unsigned i = 1; i < SWEEP_SIZES; i++)
        misses[i] =
            sweep->arrivals[i]
                ? round(misses[i - 1] * (double)sweep->misses[i] / (double)sweep->arrivals[i])
                : misses[i - 1];
}

static unsigned last_paying_size(const double *misses, double instructions)
{
    unsigned index = 0;
    while (misses[index] - misses[SWEEP_SIZES - 1] >
           fmax(PAYING_SHARE * misses[index], PAYING_MISS_RATE * instructions))
        index++;
    return index;
}

void profile_report_sweep(struct report *report)
{
    static const struct column columns[] = {
        {"size", "cache size", "iB"},
        {"misses", "misses", .adds_up = true},
        {"misses_per_1000", "for 1,000 instructions"},
        {0},
    };
    double misses[SWEEP_SIZES], instructions = total(report, COUNT_INSTRUCTIONS);
    estimate_misses(&report->record->sweep, misses);
    unsigned enough = last_paying_size(misses, instructions);
    verdict_set_integer(report->verdict, "enough_cache_bytes", (int64_t)size_at(enough));
    verdict_note(report->verdict,
                 "more cache stops paying at %s, with %s misses for 1,000 instructions",
                 shown(report, size_at(enough), "iB"),
                 shown(report, 1000 * ratio(misses[enough], instructions), NULL));
    struct value *plot =
        verdict_plot(report->verdict, "cache_plot", "Misses against cache size",
                     (struct axis){"cache size", "iB", true}, (struct axis){"misses"});
    struct value *series = verdict_series(plot, "one LRU cache", SERIES_LINE);
    verdict_plot_mark(plot, size_at(enough), "more stops paying");
    struct verdict_table *table =
        verdict_table(report->verdict, "cache_sweep", "Misses by cache size", DETAIL, columns);
    for (unsigned i = 0; i < SWEEP_SIZES; i++) {
        verdict_point(series, size_at(i), misses[i], NULL);
        verdict_cell_number(table, size_at(i));
        verdict_cell_number(table, misses[i]);
        verdict_cell_number(table, 1000 * ratio(misses[i], instructions));
    }
}
