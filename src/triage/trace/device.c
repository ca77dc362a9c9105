/* Accounting for a device's time: busy with what, and idle why. */
#include "triage/trace/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An activity that outlasts the next two on its own stream this many times over has a false end. */
enum { FALSE_END_FACTOR = 50 };

static int activities_by_start(const void *left, const void *right)
{
    const struct activity *first = left, *second = right;
    return first->start != second->start ? COMPARE(first->start, second->start)
                                         : COMPARE(first->correlation, second->correlation);
}

static int calls_by_start(const void *left, const void *right)
{
    const struct runtime_call *first = left, *second = right;
    return first->start != second->start ? COMPARE(first->start, second->start)
                                         : COMPARE(first->correlation, second->correlation);
}

/* By thread and start, with an enclosing span before those within it. */
static int spans_in_order(const void *left, const void *right)
{
    const struct host_span *first = left, *second = right;
    if (first->thread != second->thread)
        return COMPARE(first->thread, second->thread);
    return first->start != second->start ? COMPARE(first->start, second->start)
                                         : COMPARE(second->end, first->end);
}

static void keep_outermost(host_spans *spans)
{
    size_t kept = 0;
    array_sort(spans, spans_in_order);
    array_each(span, spans) {
        const struct host_span *last = kept ? &spans->items[kept - 1] : NULL;
        if (!last || last->thread != span->thread || span->start >= last->end)
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

/* The span that a call was made in, or NULL. */
static const struct host_span *span_around(const host_spans *spans, const struct runtime_call *call)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        const struct host_span *middle = &spans->items[(low + high) / 2];
        if (middle->thread < call->thread ||
            (middle->thread == call->thread && middle->start <= call->start))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    const struct host_span *span = low ? &spans->items[low - 1] : NULL;
    return span && span->thread == call->thread && call->start <= span->end ? span : NULL;
}

/* All the kernels of a recorded graph share one launch. A copy that ends within its call blocked
 * it. */
static void link_launches(struct trace *trace)
{
    struct arena *scratch = arena_create();
    struct map by_correlation = {scratch};
    array_sort(&trace->activities, activities_by_start);
    array_sort(&trace->calls, calls_by_start);
    array_each(call, &trace->calls)
        if (call->correlation >= 0)
            map_put(&by_correlation, (uint64_t)call->correlation,
                    (uint32_t)(call - trace->calls.items));
    array_each(activity, &trace->activities) {
        activity->call = activity->correlation < 0
                             ? NO_INDEX
                             : map_get(&by_correlation, (uint64_t)activity->correlation);
        if (activity->call == NO_INDEX)
            continue;
        struct runtime_call *call = &trace->calls.items[activity->call];
        call->launches = true;
        if (activity->kind == ACTIVITY_HOST_COPY && activity->end <= call->end)
            call->kind = CALL_BLOCKING;
    }
    arena_destroy(scratch);
}

/* A stream runs one kernel at a time, but for a short overlap. ROCm's tracer sometimes records an
 * end that is seconds late. */
static void cut_false_ends(struct trace *trace)
{
    struct arena *scratch = arena_create();
    struct activity *(*last)[2] = arena_allocate(scratch, trace->streams.count, sizeof *last);
    array_each(activity, &trace->activities) {
        struct activity **before = last[activity->stream], *first = before[0];
        if (first && before[1]->end < first->end &&
            (double)(first->end - first->start) >
                FALSE_END_FACTOR * (double)(activity->end - first->start) &&
            activity->end > first->start) {
            first->end = before[1]->start;
            trace->cut_name = trace->cut_count++ ? trace->cut_name : first->name;
        }
        before[0] = before[1];
        before[1] = activity;
    }
    arena_destroy(scratch);
}

/* A kernel with no launch record can still name its operator. */
static void time_products(struct trace *trace, const makespan_hardware *hardware)
{
    struct arena *scratch = arena_create();
    const struct host_span *as_read =
        arena_copy(scratch, trace->products.items, trace->products.count, sizeof *as_read);
    keep_outermost(&trace->products);
    bool *is_counted = arena_array(scratch, bool, trace->products.count + 1);
    array_each(activity, &trace->activities) {
        uint32_t named = map_get(&trace->products_by_external_id, (uint64_t)activity->external_id);
        struct runtime_call call = {.thread = NO_INDEX};
        if (activity->call != NO_INDEX)
            call = trace->calls.items[activity->call];
        else if (named != MAP_ABSENT)
            call = (struct runtime_call){as_read[named].start, .thread = as_read[named].thread};
        const struct host_span *span = span_around(&trace->products, &call);
        if (!span || activity->kind == ACTIVITY_COLLECTIVE)
            continue;
        struct product_group *group = &trace->groups.items[span->label];
        group->count += !is_counted[span - trace->products.items];
        is_counted[span - trace->products.items] = true;
        group->nanoseconds += (double)(activity->end - activity->start);
        if (group->type->rate == RATE_FP32 &&
            triage_trace_runs_in_tf32(trace->names.items[activity->name].name))
            group->type = triage_type("tf32");
        struct operation product = {
            .type = group->type, .flops = group->flops, .bytes = {group->bytes}};
        if (activity->kind == ACTIVITY_COMPUTE &&
            triage_operation_cost(hardware, &product).limit != LIMIT_COMPUTE)
            activity->kind = ACTIVITY_BANDWIDTH;
    }
    arena_destroy(scratch);
}

/* The time in which any activity of a kind from `first` to `last` runs. */
static double covered(const struct trace *trace, enum activity_kind first, enum activity_kind last)
{
    int64_t reached = INT64_MIN, total = 0;
    array_each(activity, &trace->activities) {
        if (activity->kind < first || activity->kind > last || activity->end <= reached)
            continue;
        total += activity->end - (activity->start > reached ? activity->start : reached);
        reached = activity->end;
    }
    return (double)total;
}

/* Each moment goes to the first kind that runs in it, so only a kernel hides a collective. */
static void account_busy(struct trace *trace)
{
    double *streams = arena_array(trace->arena, double, trace->streams.count);
    int64_t *reached = arena_array(trace->arena, int64_t, trace->streams.count);
    for (enum activity_kind kind = 0; kind < ACTIVITY_KIND_COUNT; kind++) {
        trace->busy_by_kind[kind] = covered(trace, 0, kind) - trace->busy;
        trace->busy += trace->busy_by_kind[kind];
    }
    trace->communication = covered(trace, ACTIVITY_COLLECTIVE, ACTIVITY_COLLECTIVE);
    array_each(activity, &trace->activities) {
        int64_t *end = &reached[activity->stream],
                start = activity->start > *end ? activity->start : *end;
        *end = activity->end > *end ? activity->end : *end;
        streams[activity->stream] += fmax(0, (double)(activity->end - start));
        trace->busiest_stream = fmax(trace->busiest_stream, streams[activity->stream]);
        struct name_totals *totals = &trace->names.items[activity->name];
        totals->count++;
        totals->busy += (double)(activity->end - activity->start);
        totals->arithmetic +=
            activity->kind == ACTIVITY_COMPUTE ? (double)(activity->end - activity->start) : 0;
        trace->span = fmax(trace->span, (double)(activity->end - trace->activities.items[0].start));
    }
}

static double overlap(int64_t start, int64_t end, int64_t other_start, int64_t other_end)
{
    return fmax(0, (double)((end < other_end ? end : other_end) -
                            (start > other_start ? start : other_start)));
}

/* Gaps come in order, so each list is passed through once. */
struct cursors {
    size_t call, loading;
};

/* The device has nothing to do from `start`, until the host makes its next launch at `end`. */
static void blame_host(const struct trace *trace, struct cursors *cursors, int64_t start,
                       int64_t end, double idle[IDLE_CAUSE_COUNT])
{
    double rest = (double)(end - start), loading = 0, allocating = 0;
    bool was_blocked = false;
    const struct host_span *loads = trace->data_loading.items;
    const struct runtime_call *calls = trace->calls.items;
    while (cursors->loading < trace->data_loading.count && loads[cursors->loading].end <= start)
        cursors->loading++;
    for (size_t i = cursors->loading; i < trace->data_loading.count && loads[i].start < end; i++)
        loading += overlap(start, end, loads[i].start, loads[i].end);
    for (; cursors->call < trace->calls.count && calls[cursors->call].start < end;
         cursors->call++) {
        const struct runtime_call *call = &calls[cursors->call];
        allocating +=
            call->kind == CALL_ALLOCATION ? overlap(start, end, call->start, call->end) : 0;
        was_blocked |= call->kind == CALL_BLOCKING && call->start <= start && call->end >= start;
    }
    loading = fmin(loading, rest);
    allocating = fmin(allocating, rest - loading);
    idle[IDLE_DATA_LOADER] = loading;
    idle[IDLE_ALLOCATION] = allocating;
    idle[was_blocked ? IDLE_SYNCHRONISATION : IDLE_HOST_WORK] = rest - loading - allocating;
}

/* Shares a gap out among its causes, and gives the one that has most of it. */
static enum idle_cause explain_gap(struct trace *trace, struct cursors *cursors, int64_t start,
                                   const struct activity *next)
{
    double idle[IDLE_CAUSE_COUNT] = {0};
    const struct runtime_call *call =
        next->call == NO_INDEX ? NULL : &trace->calls.items[next->call];
    if (!call || call->end <= start) {
        idle[call ? IDLE_QUEUED : IDLE_UNRECORDED] = (double)(next->start - start);
    } else {
        int64_t launched = call->start < start         ? start
                           : call->start < next->start ? call->start
                                                       : next->start;
        idle[IDLE_LAUNCH] = (double)(next->start - launched);
        blame_host(trace, cursors, start, launched, idle);
        const struct host_span *span = span_around(&trace->operators, call);
        if (span)
            trace->names.items[span->label].waited_for += (double)(next->start - start);
    }
    enum idle_cause most = 0;
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        trace->idle[cause] += idle[cause];
        most = idle[cause] > idle[most] ? cause : most;
    }
    return most;
}

static void keep_if_long(struct trace *trace, int64_t start, const struct activity *next)
{
    const struct host_span *span =
        next->call == NO_INDEX ? NULL
                               : span_around(&trace->operators, &trace->calls.items[next->call]);
    struct gap gap = {(double)(start - trace->activities.items[0].start),
                      (double)(next->start - start),
                      (size_t)(next - trace->activities.items),
                      next->name,
                      span ? span->label : NO_INDEX,
                      next->gap_cause};
    for (int i = LONGEST_GAPS; i-- && gap.length > trace->gaps[i].length;) {
        if (i + 1 < LONGEST_GAPS)
            trace->gaps[i + 1] = trace->gaps[i];
        trace->gaps[i] = gap;
    }
}

/* A step lasts until the next begins, so the wait for `following` counts too. It may be NULL. */
static void account(struct trace *trace, bool keeps_gaps, const struct activity *following)
{
    struct cursors cursors = {0};
    trace->span = trace->busy = trace->busiest_stream = 0;
    memset(trace->idle, 0, sizeof trace->idle);
    array_each(name, &trace->names)
        name->count = name->busy = name->arithmetic = name->waited_for = 0;
    account_busy(trace);
    int64_t reached = trace->activities.items[0].start;
    array_each(activity, &trace->activities) {
        if (activity->start > reached) {
            activity->gap_cause = explain_gap(trace, &cursors, reached, activity);
            if (keeps_gaps &&
                (double)(activity->start - reached) > trace->gaps[LONGEST_GAPS - 1].length)
                keep_if_long(trace, reached, activity);
        }
        reached = activity->end > reached ? activity->end : reached;
    }
    if (following && following->start > reached) {
        explain_gap(trace, &cursors, reached, following);
        trace->span += (double)(following->start - reached);
    }
}

/* What the host did before the window's first launch is no part of its critical path. */
static void narrow(struct trace *trace)
{
    int64_t first_launch = INT64_MAX;
    trace->activities.items += trace->window.first;
    trace->activities.count = trace->window.count;
    array_each(call, &trace->calls)
        call->launches = false;
    array_each(activity, &trace->activities) {
        struct runtime_call *call =
            activity->call == NO_INDEX ? NULL : &trace->calls.items[activity->call];
        int64_t time = call ? call->start : activity->start;
        first_launch = time < first_launch ? time : first_launch;
        if (call)
            call->launches = true;
    }
    array_each(call, &trace->calls)
        if (trace->window.first > 0 && call->end < first_launch)
            call->kind = CALL_OTHER;
}

void triage_trace_measure(struct trace *trace, const makespan_hardware *hardware)
{
    link_launches(trace);
    cut_false_ends(trace);
    keep_outermost(&trace->operators);
    array_each(span, &trace->data_loading)
        span->thread = 0;
    keep_outermost(&trace->data_loading);
    account(trace, true, NULL);
    trace->whole.start = trace->activities.items[0].start;
    trace->whole.span = trace->span;
    trace->whole.busy = trace->busy;
    trace->whole.communication = trace->communication;
    trace->whole.exposed = trace->busy_by_kind[ACTIVITY_COLLECTIVE];
    trace->window = triage_trace_find_steps(trace);
    size_t end = trace->window.first + trace->window.count;
    bool is_followed = trace->steps.count > 0 && end < trace->activities.count;
    const struct activity *following = is_followed ? &trace->activities.items[end] : NULL;
    narrow(trace);
    time_products(trace, hardware);
    account(trace, false, following);
}
