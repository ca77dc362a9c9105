/* Checks start times straight from the definitions, with the C library's sort. */
#include "graph/check.h"

#include <inttypes.h>

struct change {
    int64_t time, amount;
};

/* What ends at a time makes room for what starts then. */
static int compare_changes(const void *left_item, const void *right_item)
{
    const struct change *left = left_item, *right = right_item;
    return left->time != right->time ? COMPARE(left->time, right->time)
                                     : COMPARE(left->amount, right->amount);
}

static bool check_edges(const struct graph *graph, const int64_t *start, makespan_error *error)
{
    for (uint32_t task = 0; task < graph->task_count; task++) {
        if (start[task] < 0)
            return fail_internal(error, "the schedule starts task %u before time 0", task);
        graph_each_edge(edge, &graph->successors, task)
            if (start[edge->task] < start[task] + edge->lag)
                return fail_internal(error,
                                     "the schedule starts task %u at %" PRId64
                                     ", but task %u holds it back until %" PRId64,
                                     edge->task, start[edge->task], task, start[task] + edge->lag);
    }
    return true;
}

/* Where there are more tasks than units of time, a tally for each unit saves the sorting. */
static struct change *list_changes(struct arena *arena, const struct graph *graph,
                                   const struct graph_resource *resource, const int64_t *start,
                                   int64_t length, size_t *count)
{
    size_t users = resource->users ? resource->user_count : graph->task_count;
    bool tally = (uint64_t)length < 2 * users;
    struct change *changes = arena_array(arena, struct change, 2 * users);
    *count = tally ? (size_t)length + 1 : 0;
    for (size_t time = 0; time < *count; time++)
        changes[time].time = (int64_t)time;
    for (size_t i = 0; i < users; i++) {
        size_t task = resource->users ? resource->users[i] : i;
        int64_t need = resource->need[i], end = start[task] + graph->duration[task];
        if (tally) {
            changes[start[task]].amount += need;
            changes[end].amount -= need;
        } else if (need) {
            changes[(*count)++] = (struct change){start[task], need};
            changes[(*count)++] = (struct change){end, -need};
        }
    }
    if (!tally)
        sort_items(changes, *count, sizeof *changes, compare_changes);
    return changes;
}

static bool check_resource(const struct graph *graph, const struct graph_resource *resource,
                           const int64_t *start, int64_t length, makespan_error *error)
{
    struct arena *arena = arena_create();
    size_t count;
    const struct change *changes = list_changes(arena, graph, resource, start, length, &count);
    int64_t used = 0;
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++) {
        used += changes[i].amount;
        if (used > resource->capacity)
            fits = fail_internal(
                error, "the schedule uses %" PRId64 " of %s at %" PRId64 ", but there are %" PRId64,
                used, resource->name, changes[i].time, resource->capacity);
    }
    arena_destroy(arena);
    return fits;
}

bool graph_check_schedule(const struct graph *graph, const struct graph_resource *resources,
                          size_t resource_count, const int64_t *start, int64_t *length,
                          makespan_error *error)
{
    if (!check_edges(graph, start, error))
        return false;
    int64_t end = 0;
    for (uint32_t task = 0; task < graph->task_count; task++)
        if (start[task] + graph->duration[task] > end)
            end = start[task] + graph->duration[task];
    for (size_t i = 0; i < resource_count; i++)
        if (!check_resource(graph, &resources[i], start, end, error))
            return false;
    if (length)
        *length = end;
    return true;
}
