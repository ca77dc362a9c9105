/* What prefetching buys in the default model, at each distance and in each function. */
#include "profile/report/report.h"

enum {
    MOST_PREFETCH_FUNCTIONS = 20,
    NEAREST_PREFETCHER = 1 /* it runs even where the hardware has none */
};

/* The prefetchers by distance, with none twice. Returns how many. */
static unsigned order_prefetchers(const struct timing_settings *timing, unsigned *order)
{
    unsigned count = 0;
    for (uint32_t last = 0;; count++) {
        unsigned next = PREFETCHERS;
        for (unsigned i = 0; i < PREFETCHERS; i++)
            if (timing->distances[i] > last &&
                (next == PREFETCHERS || timing->distances[i] < timing->distances[next]))
                next = i;
        if (next == PREFETCHERS)
            return count;
        order[count] = next;
        last = timing->distances[next];
    }
}

static void add_what_if(struct report *report, const char *change, unsigned lane)
{
    verdict_what_if(report->verdict,
                    (struct what_if){change, profile_predicted_seconds(report, LANE_BASE),
                                     profile_predicted_seconds(report, lane), "s", true});
}

/* Only what changes the time by as much as a program is said to tolerate. */
void profile_report_prefetch_changes(struct report *report)
{
    const uint32_t *distances = report->record->settings.timing.distances;
    unsigned best = 0;
    for (unsigned i = 1; i < PREFETCHERS; i++)
        if (profile_slowdown(report, prefetcher_lane(i)) <
            profile_slowdown(report, prefetcher_lane(best)))
            best = i;
    if (profile_slowdown(report, prefetcher_lane(best)) * TOLERATED_SLOWDOWN < 1)
        add_what_if(report,
                    arena_format(report->arena, "prefetch %u strides ahead", distances[best]),
                    prefetcher_lane(best));
    if (profile_slowdown(report, LANE_NO_PREFETCH) > TOLERATED_SLOWDOWN)
        add_what_if(report, "prefetch off", LANE_NO_PREFETCH);
}

static void add_time_cells(const struct report *report, struct verdict_table *table,
                           uint32_t distance, unsigned lane)
{
    verdict_cell_number(table, distance);
    verdict_cell_number(table, profile_predicted_seconds(report, lane));
    verdict_cell_number(table, profile_slowdown(report, lane));
}

static void add_fetch_cells(struct verdict_table *table, const struct culprit *culprit,
                            unsigned prefetcher)
{
    double useful = culprit->counts[COUNT_USEFUL_PREFETCHES + prefetcher];
    verdict_cell_number(table, useful);
    verdict_cell_number(table, culprit->counts[COUNT_PREFETCHES + prefetcher] - useful);
}

static void add_prefetch_totals(struct report *report, const unsigned *order, unsigned count)
{
    static const struct column columns[] = {
        {"distance", "distance", "#"},
        {"seconds", "time", "s"},
        {"slowdown", "against this hardware", "x"},
        {"useful", "useful fetches", .adds_up = true},
        {"wasted", "wasted fetches", .adds_up = true},
        {0},
    };
    struct verdict_table *table = verdict_table(
        report->verdict, "prefetch", "Prefetching, by strides ahead; 0 is off", DETAIL, columns);
    add_time_cells(report, table, 0, LANE_NO_PREFETCH);
    add_fetch_cells(table, &(struct culprit){0}, 0);
    for (unsigned i = 0; i < count; i++) {
        add_time_cells(report, table, report->record->settings.timing.distances[order[i]],
                       prefetcher_lane(order[i]));
        add_fetch_cells(table, &report->blame.total, order[i]);
    }
}

static void add_prefetch_functions(struct report *report, const unsigned *order, unsigned count)
{
    struct column columns[2 * PREFETCHERS + 2] = {{"function", "function"}};
    for (unsigned i = 0; i < 2 * count; i++) {
        const char *outcome = i % 2 ? "wasted" : "useful";
        uint32_t distance = report->record->settings.timing.distances[order[i / 2]];
        columns[i + 1] = (struct column){arena_format(report->arena, "%s_%u", outcome, distance),
                                         arena_format(report->arena, "%s at %u", outcome, distance),
                                         .adds_up = true};
    }
    struct verdict_table *table =
        verdict_table(report->verdict, "prefetch_by_function",
                      "Prefetches by function and distance", DETAIL, columns);
    unsigned listed = 0;
    array_each(function, &report->blame.functions) {
        if (!function->counts[COUNT_PREFETCHES + NEAREST_PREFETCHER] ||
            listed++ >= MOST_PREFETCH_FUNCTIONS)
            continue;
        verdict_cell_text(table, "%s", function->name);
        for (unsigned i = 0; i < count; i++)
            add_fetch_cells(table, function, order[i]);
    }
}

void profile_report_prefetch_tables(struct report *report)
{
    unsigned order[PREFETCHERS];
    unsigned count = order_prefetchers(&report->record->settings.timing, order);
    add_prefetch_totals(report, order, count);
    add_prefetch_functions(report, order, count);
}
