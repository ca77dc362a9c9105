/* The detail of a diagnosis: where its time goes, its roofline and its memory. */
#include "triage/report/diagnosis.h"

#include <math.h>
#include <string.h>

/* The roofline is drawn at least this far to each side of its ridge. */
#define ROOF_REACH 100.0

static int by_time(const void *left, const void *right)
{
    int order = COMPARE(triage_part_seconds(right), triage_part_seconds(left));
    return order ? order
                 : strcmp(((const struct part *)left)->name, ((const struct part *)right)->name);
}

static enum limit part_limit(const struct part *part)
{
    enum limit heaviest = 0;
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (part->seconds[limit] > part->seconds[heaviest])
            heaviest = limit;
    return heaviest;
}

static void tabulate_parts(makespan_verdict *verdict, const struct estimate *estimate)
{
    static const struct column columns[] = {{"part"},
                                            {"seconds", "time", "s"},
                                            {"share", "share", "%"},
                                            {"flops", "FLOPs", "FLOP"},
                                            {"bytes", "bytes", "B"},
                                            {"intensity", "FLOPs a byte"},
                                            {"limit"},
                                            {0}};
    struct verdict_table *table =
        verdict_table(verdict, "breakdown", "Where the time goes, on one device", DETAIL, columns);
    for (const struct part *part = estimate->parts; part < estimate->parts + estimate->part_count;
         part++) {
        verdict_cell_text(table, "%s", part->name);
        verdict_cell_number(table, triage_part_seconds(part));
        verdict_cell_number(table, triage_part_seconds(part) / estimate->seconds);
        verdict_cell_number(table, part->flops > 0 ? part->flops : NAN);
        verdict_cell_number(table, part->bytes > 0 ? part->bytes : NAN);
        verdict_cell_number(table, part->bytes > 0 ? part->flops / part->bytes : NAN);
        verdict_cell_text(table, "%s", triage_limit_names[part_limit(part)]);
    }
}

static void plot_parts(makespan_verdict *verdict, const struct estimate *estimate)
{
    struct value *plot = verdict_plot(verdict, "time", "Time breakdown", (struct axis){"time", "s"},
                                      (struct axis){"part"});
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (estimate->load[limit] == 0)
            continue;
        struct value *series = verdict_series(plot, triage_limit_names[limit], SERIES_BARS);
        for (size_t i = 0; i < estimate->part_count; i++)
            verdict_point(series, estimate->parts[i].seconds[limit], 0, estimate->parts[i].name);
    }
}

static void draw_roof(struct value *plot, const char *name, enum series_style style, double peak,
                      double bandwidth, const double range[2])
{
    struct value *series = verdict_series(plot, name, style);
    double corners[] = {range[0], fmin(fmax(peak / bandwidth, range[0]), range[1]), range[1]};
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        verdict_point(series, corners[i], fmin(peak, corners[i] * bandwidth), NULL);
}

static void draw_point(struct value *series, struct roofline_point point, double range[2])
{
    if (point.flops <= 0 || point.bytes <= 0 || point.seconds <= 0)
        return;
    double intensity = point.flops / point.bytes;
    verdict_point(series, intensity, point.flops / point.seconds, point.name);
    range[0] = fmin(range[0], intensity / 2);
    range[1] = fmax(range[1], intensity * 2);
}

static void plot_roofline(const struct diagnosis *diagnosis, const struct estimate *estimate)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct hardware_cpu *cpu = &estimate->hardware->cpu;
    double peak = triage_peak(diagnosis), bytes = triage_moved_bytes(estimate);
    double bandwidth = estimate->hardware->tiers[TIER_MEMORY].bandwidth;
    double range[2] = {peak / bandwidth / ROOF_REACH, peak / bandwidth * ROOF_REACH};
    struct value *plot = verdict_plot(analysis->verdict, "roofline", "Roofline",
                                      (struct axis){"FLOPs a byte", NULL, true},
                                      (struct axis){"rate", "FLOP/s", true});
    struct value *points = verdict_series(plot, "operators", SERIES_POINTS);
    array_each(point, &diagnosis->points)
        draw_point(points, *point, range);
    for (size_t i = 0; diagnosis->points.count == 0 && i < estimate->part_count; i++) {
        const struct part *part = &estimate->parts[i];
        draw_point(points,
                   (struct roofline_point){part->name, part->flops, part->bytes,
                                           triage_part_seconds(part)},
                   range);
    }
    /* A trace knows the FLOPs of some kernels only, so those are set against their own time. */
    double measured_rate = makespan_verdict_number(analysis->verdict, "achieved_flops_per_second");
    struct roofline_point whole = {"the whole", estimate->flops, bytes, estimate->seconds};
    if (measured_rate > 0)
        whole = (struct roofline_point){"all these products", estimate->flops, bytes,
                                        estimate->flops / measured_rate};
    draw_point(verdict_series(plot, whole.name, SERIES_POINTS), whole, range);
    if (diagnosis->hides_peaks)
        return;
    draw_roof(plot, arena_format(analysis->arena, "peak, %s", diagnosis->type->name), SERIES_LINE,
              peak, bandwidth, range);
    if (estimate->memory_seconds > 0) {
        bandwidth = triage_effective_bandwidth(estimate);
        draw_roof(plot, "this access pattern", SERIES_DASHED, peak, bandwidth, range);
    }
    for (size_t i = 0; i < cpu->cache_count; i++)
        if (cpu->caches[i].bandwidth > 0)
            draw_roof(plot, arena_format(analysis->arena, "L%zu", i + 1), SERIES_DASHED, peak,
                      cpu->caches[i].bandwidth, range);
    double balance = peak / bandwidth; /* of this access pattern, as in the six questions */
    verdict_plot_mark(plot, balance,
                      arena_format(analysis->arena, "balance %s", SHOW(analysis, balance, COUNT)));
}

static void plot_memory(makespan_verdict *verdict, const struct estimate *estimate)
{
    if (estimate->allocation_count == 0)
        return;
    struct value *plot = verdict_plot(verdict, "memory", "Memory against capacity",
                                      (struct axis){"memory", "iB"}, (struct axis){""});
    struct value *object = verdict_set_object(verdict, "memory");
    for (size_t i = 0; i < estimate->allocation_count; i++) {
        const struct allocation *allocation = &estimate->allocations[i];
        value_add_number(object, allocation->name, allocation->bytes);
        if (allocation->tier == TIER_MEMORY)
            verdict_point(verdict_series(plot, allocation->name, SERIES_BARS), allocation->bytes, 0,
                          "one device");
    }
    verdict_plot_mark(plot, triage_usable_bytes(estimate->hardware, TIER_MEMORY), "capacity");
}

void triage_present_breakdown(const struct diagnosis *diagnosis)
{
    makespan_verdict *verdict = diagnosis->analysis->verdict;
    struct estimate sorted = diagnosis->estimate;
    sort_items(sorted.parts, sorted.part_count, sizeof *sorted.parts, by_time);
    if (sorted.flops > 0)
        plot_roofline(diagnosis, &sorted);
    plot_parts(verdict, &sorted);
    plot_memory(verdict, &sorted);
    tabulate_parts(verdict, &sorted);
}
