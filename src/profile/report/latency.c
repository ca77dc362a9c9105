/* What the default model predicts: slowdown against added latency, and what prefetching buys. */
#include "base/text.h"
#include "profile/report/report.h"

#include <math.h>

/* The grades, by the slowdown at REFERENCE_NS. */
#define MEDIUM_SLOWDOWN 1.05
#define HIGH_SLOWDOWN 1.25
#define TOLERATED_SLOWDOWN 1.05
/* Memory limits a program that waits for it for this share of its time; and its bandwidth does,
 * where this share of that is in use. */
#define LIMITING_WAIT 0.3
#define LIMITING_BANDWIDTH 0.7

enum { CURVE_POINTS = LANE_SLOWEST + 1, MOST_PREFETCH_FUNCTIONS = 20 };

static double core_seconds(const struct report *report, const struct core_results *core,
                           unsigned lane)
{
    double ticks = (double)core->earlier_ticks[lane] + core->recent_ticks[lane];
    return ticks / report->record->settings.timing.ticks_per_cycle /
           report->run->hardware->cpu.clock;
}

static double all_cores_seconds(const struct report *report, unsigned lane)
{
    double sum = 0;
    for (uint32_t i = 0; i < report->record->core_count; i++)
        sum += core_seconds(report, &report->record->cores[i], lane);
    return sum;
}

/* The time that the memory bus needs for all threads' traffic. */
static double bus_seconds(const struct report *report, unsigned lane)
{
    const struct timing_settings *timing = &report->record->settings.timing;
    const struct hierarchy_results *counts = &report->record->hierarchy;
    return (double)(counts->fills + counts->write_backs) * timing->transfer_ticks[lane] /
           timing->ticks_per_cycle / report->run->hardware->cpu.clock;
}

double profile_predicted_seconds(const struct report *report, unsigned lane)
{
    double longest = report->record->core_count > 1 ? bus_seconds(report, lane) : 0;
    for (uint32_t i = 0; i < report->record->core_count; i++)
        longest = fmax(longest, core_seconds(report, &report->record->cores[i], lane));
    return longest;
}

static double slowdown(const struct report *report, unsigned lane)
{
    double base = all_cores_seconds(report, LANE_BASE);
    return base ? all_cores_seconds(report, lane) / base : 1;
}

/* The lane that adds the `index`th least latency. */
static unsigned curve_lane(unsigned index)
{
    for (unsigned lane = 0;; lane++) {
        unsigned rank = 0;
        for (unsigned other = 0; other < CURVE_POINTS; other++)
            rank += profile_added_ns[other] < profile_added_ns[lane];
        if (rank == index)
            return lane;
    }
}

/* NaN where it is beyond the curve. */
static double tolerated_ns(const struct report *report)
{
    for (unsigned i = 1; i < CURVE_POINTS; i++) {
        unsigned before = curve_lane(i - 1), after = curve_lane(i);
        double low = slowdown(report, before), high = slowdown(report, after);
        if (high >= TOLERATED_SLOWDOWN)
            return profile_added_ns[before] +
                   (TOLERATED_SLOWDOWN - low) / (high - low) *
                       (profile_added_ns[after] - profile_added_ns[before]);
    }
    return NAN;
}

static void add_answer(struct report *report)
{
    makespan_verdict *verdict = report->verdict;
    double slower = slowdown(report, LANE_REFERENCE), tolerated = tolerated_ns(report);
    const char *grade = profile_grade(report, slower, MEDIUM_SLOWDOWN, HIGH_SLOWDOWN);
    verdict_headline(verdict,
                     "Sensitivity to memory latency is %s: %d ns more is predicted to take %.2f "
                     "times as long. %s",
                     grade, REFERENCE_NS, slower,
                     isnan(tolerated)
                         ? arena_format(report->arena, "It loses under 5%% at %d ns more.",
                                        profile_added_ns[LANE_SLOWEST])
                         : arena_format(report->arena, "It loses 5%% at %s more.",
                                        shown(report, tolerated, "ns")));
    verdict_figure(verdict, (struct figure){"slowdown_at_100ns", "slowdown at +100 ns", slower, "x",
                                            FIGURE_PREDICTION});
    verdict_figure(verdict,
                   (struct figure){"tolerated_latency_ns", "added latency that costs 5%", tolerated,
                                   "ns", FIGURE_PREDICTION, .higher_is_better = true});
    verdict_figure(verdict, (struct figure){"predicted_seconds", "time",
                                            profile_predicted_seconds(report, LANE_BASE), "s",
                                            FIGURE_PREDICTION});
    verdict_figure(verdict,
                   (struct figure){"lower_bound_seconds", "time with ideal memory",
                                   profile_predicted_seconds(report, LANE_IDEAL), "s", FIGURE_BOUND,
                                   "in this model, with memory as fast as the nearest cache"});
    verdict_assume(verdict, "the grade is high from %.2f times at +%d ns, and medium from %.2f",
                   HIGH_SLOWDOWN, REFERENCE_NS, MEDIUM_SLOWDOWN);
}

static void add_resources(struct report *report)
{
    const struct hardware_cpu *cpu = &report->run->hardware->cpu;
    double waiting = fmax(0, 1 - slowdown(report, LANE_IDEAL));
    double bandwidth =
        ratio(bus_seconds(report, LANE_BASE), profile_predicted_seconds(report, LANE_BASE));
    double issue =
        ratio(total(report, COUNT_INSTRUCTIONS),
              all_cores_seconds(report, LANE_BASE) * cpu->clock * (double)cpu->issue_width);
    bool by_bandwidth = bandwidth >= LIMITING_BANDWIDTH;
    bool by_latency = !by_bandwidth && waiting >= LIMITING_WAIT;
    verdict_resource(report->verdict, "waiting for memory", waiting, by_latency, NULL);
    verdict_resource(report->verdict, "memory bandwidth", fmin(bandwidth, 1), by_bandwidth, NULL);
    verdict_resource(report->verdict, "issue slots", fmin(issue, 1), false, NULL);
    verdict_limited_by(report->verdict, by_bandwidth ? "bandwidth"
                                        : by_latency ? "latency"
                                                     : "compute");
    verdict_note(report->verdict, "predicted time %s, or %s with ideal memory",
                 shown(report, profile_predicted_seconds(report, LANE_BASE), "s"),
                 shown(report, profile_predicted_seconds(report, LANE_IDEAL), "s"));
}

static void add_hardware(struct report *report)
{
    const makespan_hardware *hardware = report->run->hardware;
    const struct timing_settings *timing = &report->record->settings.timing;
    struct text caches = {report->arena};
    for (unsigned i = 0; i < timing->level_count; i++)
        text_format(&caches, "%s%s", i ? ", " : "",
                    shown(report, (double)timing->levels[i].shape.size, "iB"));
    array_each(path, &hardware->files)
        verdict_protect_input(report->verdict, *path);
    verdict_option(report->verdict, "hardware", "%s", hardware->name);
    verdict_assume(report->verdict,
                   "%s: %s, a window of %u, %u misses in flight, memory at %s, caches of %s%s",
                   hardware->name, shown(report, hardware->cpu.clock, "Hz"), timing->window,
                   timing->misses_in_flight,
                   shown(report, hardware->tiers[TIER_MEMORY].latency, "s"),
                   caches.length ? text_string(&caches) : "no size",
                   report->run->options.hardware ? "" : "; `makespan calibrate` measures your own");
    array_each(assumed, &hardware->defaults)
        if (text_starts_with(assumed->key, "cpu") || text_starts_with(assumed->key, "prefetcher"))
            verdict_assume(report->verdict, "%s is %s", assumed->key, assumed->value);
    if (report->record->core_count > 1)
        verdict_assume(report->verdict, "each thread has a core; the slowdown is of their summed "
                                        "time, and the time is the busiest one's");
}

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
static void add_what_ifs(struct report *report)
{
    const uint32_t *distances = report->record->settings.timing.distances;
    unsigned best = 0;
    for (unsigned i = 1; i < PREFETCHERS; i++)
        if (slowdown(report, prefetcher_lane(i)) < slowdown(report, prefetcher_lane(best)))
            best = i;
    if (slowdown(report, prefetcher_lane(best)) * TOLERATED_SLOWDOWN < 1)
        add_what_if(report,
                    arena_format(report->arena, "prefetch %u strides ahead", distances[best]),
                    prefetcher_lane(best));
    if (slowdown(report, LANE_NO_PREFETCH) > TOLERATED_SLOWDOWN)
        add_what_if(report, "prefetch off", LANE_NO_PREFETCH);
}

void profile_report_latency(struct report *report)
{
    add_answer(report);
    add_resources(report);
    add_what_ifs(report);
    add_hardware(report);
    verdict_set_integer(report->verdict, "mispredictions",
                        (int64_t)report->record->hierarchy.mispredictions);
    verdict_set_integer(report->verdict, "write_backs",
                        (int64_t)report->record->hierarchy.write_backs);
    struct value *misses = verdict_set_list(report->verdict, "cache_misses");
    for (unsigned i = 0; i < report->record->settings.timing.level_count; i++)
        value_add_integer(misses, NULL, (int64_t)report->record->hierarchy.misses[i]);
}

static void add_curve(struct report *report)
{
    static const struct column columns[] = {{"added_ns", "added latency", "ns"},
                                            {"slowdown", "slowdown", "x"},
                                            {"seconds", "time", "s"},
                                            {0}};
    struct value *plot =
        verdict_plot(report->verdict, "latency_plot", "Predicted slowdown against added latency",
                     (struct axis){"added latency", "ns"}, (struct axis){"slowdown", "x"});
    struct value *series = verdict_series(plot, "predicted", SERIES_LINE);
    struct verdict_table *table =
        verdict_table(report->verdict, "latency_curve", "Predicted slowdown", DETAIL, columns);
    for (unsigned i = 0; i < CURVE_POINTS; i++) {
        unsigned lane = curve_lane(i);
        verdict_point(series, profile_added_ns[lane], slowdown(report, lane), NULL);
        verdict_cell_number(table, profile_added_ns[lane]);
        verdict_cell_number(table, slowdown(report, lane));
        verdict_cell_number(table, profile_predicted_seconds(report, lane));
    }
    if (!isnan(tolerated_ns(report)))
        verdict_plot_mark(plot, tolerated_ns(report), "loses 5%");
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
    const struct culprit nothing = {0};
    struct verdict_table *table = verdict_table(
        report->verdict, "prefetch", "Prefetching, by strides ahead; 0 is off", DETAIL, columns);
    for (unsigned i = 0; i <= count; i++) {
        unsigned prefetcher = i ? order[i - 1] : 0,
                 lane = i ? prefetcher_lane(prefetcher) : LANE_NO_PREFETCH;
        verdict_cell_number(table, i ? report->record->settings.timing.distances[prefetcher] : 0);
        verdict_cell_number(table, profile_predicted_seconds(report, lane));
        verdict_cell_number(table, slowdown(report, lane));
        add_fetch_cells(table, i ? &report->blame.total : &nothing, prefetcher);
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
        if (!function->counts[COUNT_PREFETCHES + 1] || listed++ >= MOST_PREFETCH_FUNCTIONS)
            continue;
        verdict_cell_text(table, "%s", function->name);
        for (unsigned i = 0; i < count; i++)
            add_fetch_cells(table, function, order[i]);
    }
}

void profile_report_latency_detail(struct report *report)
{
    unsigned order[PREFETCHERS];
    unsigned count = order_prefetchers(&report->record->settings.timing, order);
    add_curve(report);
    add_prefetch_totals(report, order, count);
    add_prefetch_functions(report, order, count);
}
