/* A table and a plot of estimates against batch or devices. */
#include "base/text.h"
#include "triage/report/diagnosis.h"

#include <math.h>

struct sweep triage_sweep_start(const struct diagnosis *diagnosis, const char *key,
                                const char *title, const char *variable)
{
    struct analysis *analysis = diagnosis->analysis;
    const char *rate = arena_format(analysis->arena, "%s/s", diagnosis->samples);
    const struct column columns[] = {{variable, variable},
                                     {"seconds", "time", "s"},
                                     {"throughput", rate},
                                     {"efficiency", "for each device", "x"},
                                     {"memory", "memory", "iB"},
                                     {"limit"},
                                     {0}};
    struct sweep sweep = {diagnosis, title, variable, .last_limit = LIMIT_COUNT};
    sweep.table = verdict_table(analysis->verdict, key, title, FIRST_SCREEN, columns);
    struct value *plot =
        verdict_plot(analysis->verdict, arena_format(analysis->arena, "%s_plot", key), title,
                     (struct axis){variable, NULL, true}, (struct axis){rate, NULL, true});
    sweep.series = verdict_series(plot, "predicted", SERIES_LINE);
    sweep.changes =
        verdict_set_list(analysis->verdict, arena_format(analysis->arena, "%s_changes", key));
    return sweep;
}

/* LIMIT_COUNT where it cannot run at all. */
static enum limit limit_at(const struct sweep *sweep, double value)
{
    struct estimate estimate = {sweep->diagnosis->estimate.hardware};
    sweep->price(sweep->subject, value, &estimate);
    return estimate.seconds > 0 ? triage_limit(&estimate, LIMIT_COUNT) : LIMIT_COUNT;
}

/* The least value that has `limit`. Not every number of devices has a layout, so a short way is
 * walked. */
static double find_edge(const struct sweep *sweep, double value, enum limit limit)
{
    enum { LONGEST_WALK = 32 };
    if (!sweep->price)
        return value;
    double low = floor(sweep->last_value / sweep->step), high = value / sweep->step;
    bool walks = high - low <= LONGEST_WALK;
    while (high - low > 1) {
        double middle = walks ? low + 1 : floor((low + high) / 2);
        *(limit_at(sweep, middle * sweep->step) == limit ? &high : &low) = middle;
    }
    return high * sweep->step;
}

static double largest_with(const struct sweep *sweep, enum fit fit)
{
    double low = 0, high = floor(LARGEST_COUNT / sweep->step), most = high;
    while (high - low > 1) {
        double middle = floor((low + high) / 2);
        struct estimate estimate = {sweep->diagnosis->estimate.hardware};
        sweep->price(sweep->subject, middle * sweep->step, &estimate);
        *(triage_fit(&estimate) >= fit ? &low : &high) = middle;
    }
    return high == most ? INFINITY : low * sweep->step;
}

void triage_sweep_largest_batch(const struct sweep *sweep)
{
    const struct analysis *analysis = sweep->diagnosis->analysis;
    double largest = largest_with(sweep, FIT_TIGHT), roomy = largest_with(sweep, FIT_ROOMY);
    verdict_set_number(analysis->verdict, "largest_batch", largest);
    verdict_set_number(analysis->verdict, "largest_roomy_batch", roomy);
    if (isfinite(largest) && largest > 0)
        verdict_note(analysis->verdict,
                     "The largest batch that fits is %s; with room to spare, %s.",
                     text_count(analysis->arena, (int64_t)largest),
                     text_count(analysis->arena, (int64_t)roomy));
}

void triage_sweep_add(struct sweep *sweep, double value, const struct estimate *estimate)
{
    struct analysis *analysis = sweep->diagnosis->analysis;
    enum limit limit = triage_limit(estimate, LIMIT_COUNT);
    double rate = triage_fits(estimate) ? estimate->samples / estimate->seconds : NAN;
    if (!(sweep->first_rate > 0))
        sweep->first_rate = rate / estimate->devices;
    verdict_cell_number(sweep->table, value);
    verdict_cell_number(sweep->table, triage_fits(estimate) ? estimate->seconds : NAN);
    verdict_cell_number(sweep->table, rate);
    verdict_cell_number(sweep->table, rate / estimate->devices / sweep->first_rate);
    verdict_cell_number(sweep->table, triage_held_bytes(estimate));
    verdict_cell_text(sweep->table, "%s", triage_limit_names[limit]);
    if (triage_fits(estimate))
        verdict_point(sweep->series, value, rate, triage_limit_names[limit]);
    if (sweep->last_limit != LIMIT_COUNT && limit != sweep->last_limit) {
        struct value *change = value_add_object(sweep->changes, NULL);
        double edge = find_edge(sweep, value, limit);
        value_add_number(change, sweep->variable, edge);
        value_add_text(change, "from", triage_limit_names[sweep->last_limit]);
        value_add_text(change, "to", triage_limit_names[limit]);
        verdict_note(analysis->verdict, "%s: the limit turns from %s to %s at %s = %s.",
                     sweep->title, triage_limit_names[sweep->last_limit], triage_limit_names[limit],
                     sweep->variable, text_count(analysis->arena, (int64_t)edge));
    }
    sweep->last_limit = limit;
    sweep->last_value = value;
}
