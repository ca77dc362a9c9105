/* Finding a trace's steps, and the stretch of them that is steady. Warming up, and the profiler's
 * own start, would otherwise decide the verdict. */
#include "triage/trace/trace.h"

#include <math.h>

/* A steady step takes at most this many times the median, and has at least the inverse of it as
 * many kernels. */
#define STEADY_FACTOR 1.25
/* With no marks, steps must account for this share of the kernels' names. */
#define REPEATING_SHARE 0.9
/* With no steps, a gap of half the span is cut off if at most this share of kernels is past it. */
#define STRAY_SHARE 0.05

enum { FEWEST_NAMES = 5, FEWEST_REPEATS = 3, MOST_REPEATS = 1000 };

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct host_span *)left)->start,
                   ((const struct host_span *)right)->start);
}

/* A serving engine and its model's runner may each mark the same step. */
static void keep_outermost(host_spans *marks)
{
    size_t kept = 0;
    array_sort(marks, by_start);
    array_each(mark, marks)
        if (kept == 0 || mark->end > marks->items[kept - 1].end)
            marks->items[kept++] = *mark;
    marks->count = kept;
}

/* The device lags behind the host, so a step begins with the first activity launched within it. */
static void follow_marks(struct trace *trace, host_spans *marks)
{
    size_t mark = 0;
    keep_outermost(marks);
    for (size_t i = 0; i < trace->activities.count && mark < marks->count; i++) {
        const struct activity *activity = &trace->activities.items[i];
        if (activity->call == NO_INDEX && trace->calls.count > 0 && i > 0)
            continue;
        int64_t time =
            activity->call == NO_INDEX ? activity->start : trace->calls.items[activity->call].start;
        if (i == 0 || time >= marks->items[mark].start)
            array_push(trace->arena, &trace->steps, (struct trace_step){i});
        while (mark < marks->count && marks->items[mark].start <= time)
            mark++;
    }
}

/* In n whole steps, nearly every name comes a multiple of n times, and some name just n times. */
static void follow_repeats(struct trace *trace)
{
    double names_with[MOST_REPEATS + 1] = {0}, names = 0;
    array_each(name, &trace->names) {
        names += name->count > 0;
        names_with[name->count <= MOST_REPEATS ? (size_t)name->count : 0]++;
    }
    for (int steps = MOST_REPEATS; steps >= FEWEST_REPEATS && names >= FEWEST_NAMES; steps--) {
        double fitting = 0;
        if (names_with[steps] == 0)
            continue;
        array_each(name, &trace->names)
            fitting += name->count > 0 && fmod(name->count, steps) == 0;
        if (fitting < REPEATING_SHARE * names)
            continue;
        uint32_t marker = NO_INDEX;
        array_each(activity, &trace->activities) {
            if (marker == NO_INDEX && trace->names.items[activity->name].count == steps)
                marker = activity->name;
            size_t first = trace->steps.count ? (size_t)(activity - trace->activities.items) : 0;
            if (activity->name == marker)
                array_push(trace->arena, &trace->steps, (struct trace_step){first});
        }
        return;
    }
}

static double median(struct arena *arena, const struct trace *trace, bool of_counts)
{
    double *values = arena_array(arena, double, trace->steps.count);
    for (size_t i = 0; i < trace->steps.count; i++)
        values[i] = of_counts ? (double)trace->steps.items[i].count : trace->steps.items[i].span;
    sort_items(values, trace->steps.count, sizeof *values, ascending);
    return values[(trace->steps.count - !of_counts) / 2];
}

static void measure_steps(struct trace *trace)
{
    const struct activity *all = trace->activities.items;
    array_each(step, &trace->steps) {
        bool is_last = step == &array_last(&trace->steps);
        step->count = (is_last ? trace->activities.count : step[1].first) - step->first;
        step->start = (double)(all[step->first].start - all[0].start);
        step->span =
            (is_last ? trace->whole.span : (double)(all[step[1].first].start - all[0].start)) -
            step->start;
    }
    double span = median(trace->arena, trace, false), count = median(trace->arena, trace, true);
    array_each(step, &trace->steps) {
        step->is_slow = step->span > STEADY_FACTOR * span;
        step->is_steady = !step->is_slow && step->count * STEADY_FACTOR >= count;
    }
}

/* The longest run of steady steps; of two alike, the later. */
static struct window steady_run(const struct trace *trace)
{
    struct window best = {0}, run = {0};
    array_each(step, &trace->steps) {
        run = !step->is_steady ? (struct window){0}
                               : (struct window){run.steps ? run.first : step->first,
                                                 run.count + step->count, run.steps + 1};
        best = run.steps >= best.steps ? run : best;
    }
    return best;
}

static struct window without_strays(const struct trace *trace)
{
    size_t count = trace->activities.count, before = trace->gaps[0].next;
    if (2 * trace->gaps[0].length > trace->whole.span && before <= STRAY_SHARE * count)
        return (struct window){before, count - before, 1};
    if (2 * trace->gaps[0].length > trace->whole.span && count - before <= STRAY_SHARE * count)
        return (struct window){0, before, 1};
    return (struct window){0, count, 1};
}

struct window triage_trace_find_steps(struct trace *trace)
{
    follow_marks(trace,
                 trace->profiler_steps.count > 1 ? &trace->profiler_steps : &trace->named_steps);
    if (trace->steps.count < 2) {
        trace->steps.count = 0;
        if (trace->profiler_steps.count == 0 && trace->named_steps.count == 0)
            follow_repeats(trace);
    }
    if (trace->steps.count == 0)
        return without_strays(trace);
    measure_steps(trace);
    struct window window = steady_run(trace);
    return window.steps ? window : (struct window){0, trace->activities.count, trace->steps.count};
}
