/* Checks start times straight from the definitions, with the C library's sort. */
#include "graph/check.h"

#include <inttypes.h>

enum { MOST_TALLIES_PER_TASK = 16 };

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

static size_t user_count(const struct graph *graph, const struct graph_resource *resource)
{
    return resource->users ? resource->user_count : graph->task_count;
}

/* The first excess, from a tally of the changes at each unit of time; else an amount of 0. */
static struct change find_excess_by_tally(struct arena *arena, const struct graph *graph,
                                          const struct graph_resource *resource,
                                          const int64_t *start, int64_t length)
{
    int64_t *changes = arena_array(arena, int64_t, (size_t)length + 1), used = 0;
    for (size_t i = 0; i < user_count(graph, resource); i++) {
        size_t task = resource->users ? resource->users[i] : i;
        changes[start[task]] += resource->need[i];
        changes[start[task] + graph->duration[task]] -= resource->need[i];
    }
    for (int64_t time = 0; time < length; time++) {
        used += changes[time];
        if (used > resource->capacity)
            return (struct change){time, used};
    }
    return (struct change){0};
}

/* The same from a sorted list of the changes, for a schedule that is too long to tally. */
static struct change find_excess_by_sorting(struct arena *arena, const struct graph *graph,
                                            const struct graph_resource *resource,
                                            const int64_t *start)
{
    ARRAY(struct change) changes = {0};
    for (size_t i = 0; i < user_count(graph, resource); i++) {
        size_t task = resource->users ? resource->users[i] : i;
        int64_t need = resource->need[i];
        array_push(arena, &changes, (struct change){start[task], need});
        array_push(arena, &changes, (struct change){start[task] + graph->duration[task], -need});
    }
    array_sort(&changes, compare_changes);
    int64_t used = 0;
    array_each(change, &changes) {
        used += change->amount;
        if (used > resource->capacity)
            return (struct change){change->time, used};
    }
    return (struct change){0};
}

static bool check_resource(const struct graph *graph, const struct graph_resource *resource,
                           const int64_t *start, int64_t length, makespan_error *error)
{
    struct arena *arena = arena_create();
    struct change excess = (uint64_t)length < MOST_TALLIES_PER_TASK * user_count(graph, resource)
                               ? find_excess_by_tally(arena, graph, resource, start, length)
                               : find_excess_by_sorting(arena, graph, resource, start);
    arena_destroy(arena);
    return !excess.amount ||
           fail_internal(
               error, "the schedule uses %" PRId64 " of %s at %" PRId64 ", but there are %" PRId64,
               excess.amount, resource->name, excess.time, resource->capacity);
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
