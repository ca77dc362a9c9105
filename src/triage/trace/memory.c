/* The memory that a trace will take, worked out while it is read so that it can be refused in time.
 *
 * What is read stays to the end. Beside it come first the sorts and maps that measuring takes, and
 * then the graph, so only the larger of those two counts.
 */
#include "base/text.h"
#include "triage/trace/trace.h"

#include <math.h>

/* The bytes of a map's entry; and all that the analysis and the report add for a distinct text. */
enum { MAP_ENTRY_BYTES = 16, BYTES_BESIDE_TEXT = 256 };
/* A text is a key, a name, and a label in the report. */
enum { COPIES_OF_TEXT = 3 };

enum { ACTIVITIES, CALLS, OPERATORS, WAITS, NAMES, STREAMS, THREADS, SHAPES, NEED_COUNT };

struct need {
    const char *what;
    size_t count;
    double kept, measuring, graph;
};

/* An array doubles when it is full, and the next event may add two items. */
static double array_bytes(size_t count, size_t size)
{
    return (double)(size << (64 - __builtin_clzll(count + 1)));
}

#define BYTES_OF(array) array_bytes((array).count, sizeof *(array).items)

/* A map doubles at three quarters full, and its arena keeps the smaller tables too. */
static double map_bytes(size_t count)
{
    return 2 * array_bytes((count + 2) * 4 / 3, MAP_ENTRY_BYTES);
}

static double numbering_bytes(const struct numbering *numbering)
{
    return map_bytes(numbering->map.count) + COPIES_OF_TEXT * (double)numbering->text_bytes +
           BYTES_BESIDE_TEXT * (double)numbering->map.count;
}

/* Sorting takes a copy. An activity has three edges at most, a launch one, and a return two. */
static void list_needs(const struct trace *trace, struct need needs[NEED_COUNT])
{
    size_t activities = trace->activities.count, calls = trace->calls.count;
    size_t operators = trace->operators.count + trace->data_loading.count;
    needs[ACTIVITIES] = (struct need){"kernels and copies", activities, BYTES_OF(trace->activities),
                                      activities * sizeof(struct activity),
                                      activities * triage_trace_node_bytes(3)};
    needs[CALLS] =
        (struct need){"calls of the runtime", calls, BYTES_OF(trace->calls), map_bytes(calls),
                      calls * triage_trace_node_bytes(1) +
                          trace->most_blocking_calls * triage_trace_node_bytes(2)};
    needs[OPERATORS] = (struct need){
        "operators", operators,
        BYTES_OF(trace->operators) + BYTES_OF(trace->data_loading) + BYTES_OF(trace->products) +
            map_bytes(trace->products_by_external_id.count),
        (operators + trace->products.count) * sizeof(struct host_span)};
    needs[WAITS] = (struct need){"waits", trace->waits.count, BYTES_OF(trace->waits)};
    needs[NAMES] = (struct need){"different names", trace->names.count,
                                 BYTES_OF(trace->names) + numbering_bytes(&trace->name_numbers)};
    needs[STREAMS] =
        (struct need){"streams", trace->streams.count,
                      BYTES_OF(trace->streams) + numbering_bytes(&trace->stream_numbers) +
                          numbering_bytes(&trace->device_numbers)};
    needs[THREADS] = (struct need){"threads", trace->thread_numbers.map.count,
                                   numbering_bytes(&trace->thread_numbers)};
    needs[SHAPES] = (struct need){"different shapes of products", trace->groups.count,
                                  BYTES_OF(trace->groups) + numbering_bytes(&trace->group_numbers)};
}

static double peak_bytes(const struct need *need)
{
    return need->kept + fmax(need->measuring, need->graph);
}

double triage_trace_needed_bytes(const struct trace *trace)
{
    struct need needs[NEED_COUNT], all = {0};
    list_needs(trace, needs);
    for (const struct need *need = needs; need < needs + NEED_COUNT; need++) {
        all.kept += need->kept;
        all.measuring += need->measuring;
        all.graph += need->graph;
    }
    return peak_bytes(&all);
}

const char *triage_trace_largest_need(const struct trace *trace)
{
    struct need needs[NEED_COUNT];
    const struct need *largest = needs;
    list_needs(trace, needs);
    for (const struct need *need = needs; need < needs + NEED_COUNT; need++)
        if (peak_bytes(need) > peak_bytes(largest))
            largest = need;
    return arena_format(trace->arena, "its first %s %s",
                        text_count(trace->arena, (int64_t)largest->count), largest->what);
}
