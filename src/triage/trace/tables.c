/* A trace's tables and its timeline. */
#include "base/text.h"
#include "triage/trace/trace.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 50, TOP_KERNELS = 5, MOST_STEPS_SHOWN = 1000, MOST_SPANS_DRAWN = 100000 };
#define MOST_TEXT_DRAWN (16 * MEBIBYTE)

const struct time_account triage_trace_idle_causes[IDLE_CAUSE_COUNT] = {
    {"host_work", "idle: host work", "the host had not yet launched the next kernel", LIMIT_HOST},
    {"synchronisation", "idle: synchronisation",
     "the host had waited for the device, and fallen behind", LIMIT_HOST},
    {"allocation", "idle: allocation", "the host was allocating or freeing memory", LIMIT_HOST},
    {"data_loader", "idle: data loader", "the host was waiting for data", LIMIT_INPUT},
    {"launch", "idle: launch", "a launch was on its way", LIMIT_HOST},
    {"queued", "idle: queued", "between kernels that were already queued", LIMIT_LATENCY},
    {"unrecorded", "idle: unrecorded", "before kernels with no launch record", LIMIT_LATENCY}};

const struct time_account triage_trace_kinds[PATH_KIND_COUNT] = {
    {"compute", "arithmetic kernels", "kernels limited by arithmetic", LIMIT_COMPUTE},
    {"bandwidth", "memory kernels", "kernels limited by memory", LIMIT_BANDWIDTH},
    {"communication", "collectives", "collectives", LIMIT_COMMUNICATION},
    {"copies", "device copies", "copies and memsets on the device", LIMIT_BANDWIDTH},
    {"host_copies", "host copies", "copies to and from the host", LIMIT_INPUT},
    {"host", "host", "work on the host", LIMIT_HOST},
    {"launches", "launches", "launches", LIMIT_HOST},
    {"waits", "waits", "gaps and waits between kernels", LIMIT_LATENCY}};

struct ranked {
    double amount;
    size_t index;
};

static int by_amount(const void *left, const void *right)
{
    const struct ranked *first = left, *second = right;
    return first->amount != second->amount ? COMPARE(second->amount, first->amount)
                                           : COMPARE(first->index, second->index);
}

/* Orders `count` amounts that lie `stride` bytes apart, greatest first. A zero ends the result. */
static const struct ranked *rank(struct arena *arena, const double *first, size_t count,
                                 size_t stride)
{
    struct ranked *ranked = arena_array(arena, struct ranked, count + 1);
    for (size_t i = 0; i < count; i++)
        ranked[i] = (struct ranked){*(const double *)((const char *)first + i * stride), i};
    sort_items(ranked, count, sizeof *ranked, by_amount);
    ranked[count < MOST_ROWS ? count : MOST_ROWS].amount = 0;
    return ranked;
}

static void tabulate_times(const struct analysis *analysis, const char *key, const char *title,
                           const struct time_account *accounts, const double *times, size_t count,
                           double whole)
{
    static const struct column columns[] = {
        {"what"}, {"seconds", "time", "s"}, {"share", "share", "%"}, {0}};
    struct verdict_table *table =
        verdict_table(analysis->verdict, key, title,
                      accounts == triage_trace_kinds ? DETAIL : FIRST_SCREEN, columns);
    for (size_t i = 0; i < count; i++)
        verdict_set_number(analysis->verdict,
                           arena_format(analysis->arena, "%s.%s_us", key, accounts[i].key),
                           times[i] / NANOSECONDS_IN_MICROSECOND);
    for (const struct ranked *row = rank(analysis->arena, times, count, sizeof *times);
         row->amount > 0; row++) {
        verdict_cell_text(table, "%s", accounts[row->index].label);
        verdict_cell_number(table, row->amount * NANOSECOND);
        verdict_cell_number(table, row->amount / whole);
    }
}

static void tabulate_products(const struct analysis *analysis, const struct trace *trace)
{
    static const struct column columns[] = {{"product"},
                                            {"count"},
                                            {"seconds", "time", "s"},
                                            {"achieved", "achieved", "FLOP/s"},
                                            {"of_peak", "of peak", "%"},
                                            {"intensity", "FLOPs a byte"},
                                            {0}};
    if (trace->groups.count == 0)
        return;
    struct verdict_table *table = verdict_table(analysis->verdict, "products",
                                                "Products with recorded shapes", DETAIL, columns);
    const struct product_group *groups = trace->groups.items;
    for (const struct ranked *row =
             rank(analysis->arena, &groups->nanoseconds, trace->groups.count, sizeof *groups);
         row->amount > 0; row++) {
        const struct product_group *group = &groups[row->index];
        double achieved = group->count * group->flops / (group->nanoseconds * NANOSECOND);
        double peak = triage_peak_for(analysis->hardware, group->type, ENGINE_MATRIX);
        verdict_cell_text(table, "%s %s %s", group->name, group->shape, group->type->name);
        verdict_cell_number(table, group->count);
        verdict_cell_number(table, group->nanoseconds * NANOSECOND);
        verdict_cell_number(table, achieved);
        verdict_cell_number(table, analysis->is_hardware_a_guess ? NAN : achieved / peak);
        verdict_cell_number(table, group->flops / group->bytes);
    }
}

static void tabulate_names(const struct analysis *analysis, const struct trace *trace)
{
    static const struct column kernel_columns[] = {{"kernel"},
                                                   {"count"},
                                                   {"seconds", "time", "s"},
                                                   {"critical", "on the critical path", "s"},
                                                   {0}};
    static const struct column host_columns[] = {
        {"operator"}, {"seconds", "idle before its launches", "s"}, {0}};
    const struct name_totals *names = trace->names.items;
    struct verdict_table *table =
        verdict_table(analysis->verdict, "kernels", "Kernels", DETAIL, kernel_columns);
    for (const struct ranked *row =
             rank(analysis->arena, &names->busy, trace->names.count, sizeof *names);
         row->amount > 0; row++) {
        verdict_cell_text(table, "%s",
                          triage_trace_short_name(analysis->arena, names[row->index].name));
        verdict_cell_number(table, names[row->index].count);
        verdict_cell_number(table, row->amount * NANOSECOND);
        verdict_cell_number(table, names[row->index].critical * NANOSECOND);
    }
    table = verdict_table(analysis->verdict, "late_operators",
                          "Operators that the device waited for", DETAIL, host_columns);
    for (const struct ranked *row =
             rank(analysis->arena, &names->waited_for, trace->names.count, sizeof *names);
         row->amount > 0; row++) {
        verdict_cell_text(table, "%s",
                          triage_trace_short_name(analysis->arena, names[row->index].name));
        verdict_cell_number(table, row->amount * NANOSECOND);
    }
}

static void tabulate_top_kernels(const struct analysis *analysis, const struct trace *trace)
{
    static const struct column columns[] = {
        {"kernel"}, {"count"}, {"seconds", "time", "s"}, {"share", "of the span", "%"},
        {"limit"},  {0}};
    struct verdict_table *table =
        verdict_table(analysis->verdict, "top_kernels", "The top kernels", FIRST_SCREEN, columns);
    const struct name_totals *names = trace->names.items;
    const struct ranked *rows =
        rank(analysis->arena, &names->busy, trace->names.count, sizeof *names);
    for (const struct ranked *row = rows; row < rows + TOP_KERNELS && row->amount > 0; row++) {
        const struct name_totals *name = &names[row->index];
        enum activity_kind kind = name->kind > ACTIVITY_BANDWIDTH     ? name->kind
                                  : 2 * name->arithmetic > name->busy ? ACTIVITY_COMPUTE
                                                                      : ACTIVITY_BANDWIDTH;
        verdict_cell_text(table, "%s", triage_trace_short_name(analysis->arena, name->name));
        verdict_cell_number(table, name->count);
        verdict_cell_number(table, name->busy * NANOSECOND);
        verdict_cell_number(table, name->busy / trace->span);
        verdict_cell_text(table, "%s", triage_limit_names[triage_trace_kinds[kind].limit]);
    }
}

static void tabulate_gaps(const struct analysis *analysis, const struct trace *trace)
{
    static const struct column columns[] = {
        {"start", "at", "s"}, {"seconds", "idle for", "s"}, {"cause"}, {"before"}, {0}};
    struct verdict_table *table = verdict_table(
        analysis->verdict, "gaps", "The longest gaps, in the whole trace", FIRST_SCREEN, columns);
    table_each(gap, trace->gaps) {
        if (gap->length == 0)
            break;
        uint32_t name = gap->host_operator == NO_INDEX ? gap->kernel : gap->host_operator;
        verdict_cell_number(table, gap->start * NANOSECOND);
        verdict_cell_number(table, gap->length * NANOSECOND);
        verdict_cell_text(table, "%s", triage_trace_idle_causes[gap->cause].bar + strlen("idle: "));
        verdict_cell_text(table, "%s",
                          triage_trace_short_name(analysis->arena, trace->names.items[name].name));
    }
}

static void tabulate_steps(const struct analysis *analysis, const struct trace *trace)
{
    static const struct column columns[] = {{"step", "step", "#"},
                                            {"start", "at", "s"},
                                            {"seconds", "time", "s"},
                                            {"activities", "kernels and copies"},
                                            {"state"},
                                            {0}};
    struct verdict_table *table =
        verdict_table(analysis->verdict, "steps", "Steps", DETAIL, columns);
    for (size_t i = 0; i < trace->steps.count && i < MOST_STEPS_SHOWN; i++) {
        const struct trace_step *step = &trace->steps.items[i];
        bool is_judged = step->first - trace->window.first < trace->window.count;
        verdict_cell_number(table, (double)i + 1);
        verdict_cell_number(table, step->start * NANOSECOND);
        verdict_cell_number(table, step->span * NANOSECOND);
        verdict_cell_number(table, (double)step->count);
        verdict_cell_text(table, "%s",
                          is_judged         ? "judged"
                          : step->is_slow   ? "slow"
                          : step->is_steady ? "steady"
                                            : "partial");
    }
}

/* From the start of the whole trace, as the tables count. */
static double microseconds_at(const struct trace *trace, int64_t time)
{
    return (double)(time - trace->whole.start) / NANOSECONDS_IN_MICROSECOND;
}

/* The page takes a gap's cause from the track of this name. */
static void draw_gaps(struct timeline *timeline, const struct trace *trace, size_t count)
{
    uint32_t track = timeline_track(timeline, "idle"), labels[IDLE_CAUSE_COUNT];
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        labels[cause] = timeline_label(timeline, triage_trace_idle_causes[cause].bar,
                                       triage_trace_idle_causes[cause].label);
    int64_t reached = trace->activities.items[0].start;
    for (const struct activity *next = trace->activities.items; count--; next++) {
        if (next->start > reached)
            timeline_span(timeline, track, microseconds_at(trace, reached),
                          (double)(next->start - reached) / NANOSECONDS_IN_MICROSECOND,
                          labels[next->gap_cause], SPAN_WAITING);
        reached = next->end > reached ? next->end : reached;
    }
}

/* It stops where the activities, or the names of their kernels and streams, are too many. */
static void draw_timeline(const struct analysis *analysis, const struct trace *trace)
{
    struct timeline *timeline = verdict_timeline(analysis->verdict, "The device", "us");
    struct map tracks = {analysis->arena}, labels = {analysis->arena};
    size_t count = 0, bytes = 0;
    for (; count < trace->activities.count && count < MOST_SPANS_DRAWN && bytes <= MOST_TEXT_DRAWN;
         count++) {
        const struct activity *activity = &trace->activities.items[count];
        const char *name = trace->names.items[activity->name].name;
        const char *stream = trace->streams.items[activity->stream];
        if (map_get(&tracks, activity->stream) == MAP_ABSENT) {
            map_put(&tracks, activity->stream, timeline_track(timeline, stream));
            bytes += strlen(stream);
        }
        if (map_get(&labels, activity->name) == MAP_ABSENT) {
            map_put(&labels, activity->name,
                    timeline_label(timeline, triage_trace_short_name(analysis->arena, name), name));
            bytes += strlen(name);
        }
        timeline_span(
            timeline, map_get(&tracks, activity->stream), microseconds_at(trace, activity->start),
            (activity->end - activity->start) / NANOSECONDS_IN_MICROSECOND,
            map_get(&labels, activity->name), activity->is_critical ? SPAN_CRITICAL : SPAN_PLAIN);
    }
    if (count < trace->activities.count)
        timeline->title = arena_format(timeline->arena, "The device's first %s activities",
                                       text_count(analysis->arena, (int64_t)count));
    draw_gaps(timeline, trace, count);
}

void triage_trace_tabulate(const struct analysis *analysis, const struct trace *trace)
{
    tabulate_top_kernels(analysis, trace);
    tabulate_gaps(analysis, trace);
    tabulate_steps(analysis, trace);
    tabulate_times(analysis, "idle", "Why the device idles", triage_trace_idle_causes, trace->idle,
                   IDLE_CAUSE_COUNT, trace->span);
    tabulate_times(analysis, "critical_path", "The critical path, from the first launch",
                   triage_trace_kinds, trace->on_path, PATH_KIND_COUNT, trace->path_length);
    verdict_set_number(analysis->verdict, "critical_path.length_us",
                       trace->path_length / NANOSECONDS_IN_MICROSECOND);
    tabulate_products(analysis, trace);
    tabulate_names(analysis, trace);
    draw_timeline(analysis, trace);
}
