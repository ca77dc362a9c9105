/* The timeline as Chrome trace events, which Perfetto opens.
 *
 * A track becomes a process and each of its lanes a thread, because the slices of one thread must
 * nest. The counters share one last process.
 */
#include "verdict/internal.h"

#include <math.h>

struct trace {
    FILE *stream;
    const struct timeline *timeline;
    double microseconds; /* in one unit of the timeline */
    size_t event_count;
};

/* A unit that is not a time, such as a cycle, is shown as a microsecond. */
static double microseconds_in(const char *unit)
{
    static const struct {
        const char *unit;
        double microseconds;
    } times[] = {{"s", 1e6}, {"ms", 1e3}, {"ns", 1e-3}};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (text_equal(unit, times[i].unit))
            return times[i].microseconds;
    return 1;
}

static void open_event(struct trace *trace, char phase, size_t process, uint32_t thread,
                       const char *name)
{
    fprintf(trace->stream,
            "%s\n{\"ph\":\"%c\",\"pid\":%zu,\"tid\":%u,\"name\":", trace->event_count++ ? "," : "",
            phase, process, thread);
    verdict_json_text(trace->stream, name);
}

/* Perfetto counts whole nanoseconds. Rounding a start and a duration apart could make neighbouring
 * spans overlap, so a duration is the difference of two rounded times. */
static void add_interval(struct trace *trace, const char *key, double from, double to)
{
    double nanoseconds = 1000 * trace->microseconds;
    fprintf(trace->stream, ",\"%s\":", key);
    verdict_json_number(trace->stream,
                        (round(to * nanoseconds) - round(from * nanoseconds)) / 1000);
}

/* Names a thread, or with thread 0 its process, and keeps it in its place. */
static void write_name(struct trace *trace, size_t process, uint32_t thread, const char *name)
{
    open_event(trace, 'M', process, thread, thread ? "thread_name" : "process_name");
    fputs(",\"args\":{\"name\":", trace->stream);
    verdict_json_text(trace->stream, name);
    fputs("}}", trace->stream);
    open_event(trace, 'M', process, thread, thread ? "thread_sort_index" : "process_sort_index");
    fprintf(trace->stream, ",\"args\":{\"sort_index\":%zu}}", thread ? thread : process);
}

static void write_span(struct trace *trace, size_t process, uint32_t thread,
                       const struct timeline_span *span)
{
    static const char *const categories[] = {"work", "critical", "waiting", "fault"};
    const struct timeline_label *label = &trace->timeline->labels.items[span->label];
    open_event(trace, 'X', process, thread, label->name);
    add_interval(trace, "ts", 0, span->start);
    add_interval(trace, "dur", span->start, span->start + span->duration);
    fprintf(trace->stream, ",\"cat\":\"%s\"", categories[span->mark]);
    if (*label->detail) {
        fputs(",\"args\":{\"detail\":", trace->stream);
        verdict_json_text(trace->stream, label->detail);
        fputc('}', trace->stream);
    }
    fputc('}', trace->stream);
}

/* Returns the number of threads that it used. Perfetto wants each thread's number to be unique. */
static uint32_t write_track(struct trace *trace, size_t process, uint32_t first_thread,
                            const struct timeline_track *track)
{
    struct arena *arena = arena_create();
    struct timeline_layout layout = timeline_lay_out(arena, track);
    write_name(trace, process, 0, track->name);
    for (uint32_t lane = 0; lane < layout.lane_count; lane++)
        write_name(trace, process, first_thread + lane,
                   layout.lane_count > 1 ? arena_format(arena, "%s[%u]", track->name, lane)
                                         : track->name);
    for (size_t i = 0; i < track->spans.count; i++)
        write_span(trace, process, first_thread + layout.lanes[i], layout.spans[i]);
    arena_destroy(arena);
    return layout.lane_count;
}

static void write_counter(struct trace *trace, size_t process,
                          const struct timeline_counter *counter)
{
    array_each(sample, &counter->samples) {
        open_event(trace, 'C', process, 0, counter->name);
        add_interval(trace, "ts", 0, sample->time);
        fputs(",\"args\":{", trace->stream);
        verdict_json_text(trace->stream, *counter->unit ? counter->unit : "value");
        fputc(':', trace->stream);
        verdict_json_number(trace->stream, sample->value);
        fputs("}}", trace->stream);
    }
}

void verdict_write_trace(const makespan_verdict *verdict, FILE *stream)
{
    const struct timeline *timeline = verdict->timeline;
    struct trace trace = {stream, timeline, microseconds_in(timeline->unit)};
    fputs("{\"otherData\":{\"headline\":", stream);
    verdict_json_text(stream, value_text(verdict->root, "headline"));
    fputs(",\"time_unit\":", stream);
    verdict_json_text(stream, timeline->unit);
    fputs("},\n\"traceEvents\":[", stream);
    size_t process = 1;
    uint32_t thread = (uint32_t)timeline->tracks.count + 2;
    array_each(track, &timeline->tracks)
        thread += write_track(&trace, process++, thread, track);
    if (timeline->counters.count)
        write_name(&trace, process, 0, "counters");
    array_each(counter, &timeline->counters)
        write_counter(&trace, process, counter);
    fputs("\n]}\n", stream);
}
