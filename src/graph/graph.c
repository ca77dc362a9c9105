/* Turns a list of edges into adjacency arrays, a topological order, and heads and tails. */
#include "graph/graph.h"

#include <assert.h>

#define NO_TASK UINT32_MAX

struct loose_edge {
    uint32_t from, to;
    int64_t lag;
};

struct graph_builder {
    struct arena *arena;
    ARRAY(int64_t) durations;
    ARRAY(struct loose_edge) edges;
    bool has_backward_edge;
};

struct graph_builder *graph_begin(void)
{
    struct arena *arena = arena_create();
    struct graph_builder *builder = arena_new(arena, struct graph_builder);
    builder->arena = arena;
    return builder;
}

void graph_reserve(struct graph_builder *builder, size_t tasks, size_t edges)
{
    array_reserve(builder->arena, &builder->durations, tasks);
    array_reserve(builder->arena, &builder->edges, edges);
}

uint32_t graph_add_task(struct graph_builder *builder, int64_t duration)
{
    assert(duration >= 0 && builder->durations.count < NO_TASK);
    array_push(builder->arena, &builder->durations, duration);
    return (uint32_t)builder->durations.count - 1;
}

void graph_add_edge(struct graph_builder *builder, uint32_t from, uint32_t to, int64_t lag)
{
    assert(builder->edges.count < UINT32_MAX);
    builder->has_backward_edge |= from >= to;
    array_push(builder->arena, &builder->edges, (struct loose_edge){from, to, lag});
}

void graph_add_order(struct graph_builder *builder, uint32_t from, uint32_t to, int64_t gap)
{
    graph_add_edge(builder, from, to, builder->durations.items[from] + gap);
}

/* Turns each task's count of edges into the end of its range. Filling each range from its end then
 * leaves its start. */
static void accumulate(uint32_t *counts, uint32_t task_count)
{
    for (uint32_t task = 1; task <= task_count; task++)
        counts[task] += counts[task - 1];
}

static void merge_parallel_edges(struct arena *scratch, uint32_t task_count, uint32_t *first,
                                 struct graph_edge *edges)
{
    uint32_t *end_of_last_edge_to = arena_array(scratch, uint32_t, task_count), kept = 0;
    for (uint32_t task = 0; task < task_count; task++) {
        uint32_t at = first[task];
        for (first[task] = kept; at < first[task + 1]; at++) {
            uint32_t *twin_end = &end_of_last_edge_to[edges[at].task];
            if (*twin_end <= first[task]) {
                edges[kept++] = edges[at];
                *twin_end = kept;
            } else if (edges[at].lag > edges[*twin_end - 1].lag) {
                edges[*twin_end - 1].lag = edges[at].lag;
            }
        }
    }
    first[task_count] = kept;
}

static struct graph_adjacency list_successors(struct arena *arena,
                                              const struct graph_builder *builder)
{
    uint32_t task_count = (uint32_t)builder->durations.count;
    uint32_t *first = arena_array(arena, uint32_t, task_count + 1);
    struct graph_edge *edges = arena_array(arena, struct graph_edge, builder->edges.count);
    array_each(edge, &builder->edges) {
        assert(edge->from < task_count && edge->to < task_count);
        first[edge->from]++;
    }
    accumulate(first, task_count);
    for (size_t i = builder->edges.count; i-- > 0;) {
        struct loose_edge edge = builder->edges.items[i];
        edges[--first[edge.from]] = (struct graph_edge){edge.to, edge.lag};
    }
    merge_parallel_edges(builder->arena, task_count, first, edges);
    return (struct graph_adjacency){first, edges};
}

static struct graph_adjacency list_predecessors(struct arena *arena, const struct graph *graph)
{
    uint32_t edge_count = graph->successors.first[graph->task_count];
    uint32_t *first = arena_array(arena, uint32_t, graph->task_count + 1);
    struct graph_edge *edges = arena_array(arena, struct graph_edge, edge_count);
    for (uint32_t i = 0; i < edge_count; i++)
        first[graph->successors.edges[i].task]++;
    accumulate(first, graph->task_count);
    for (uint32_t task = graph->task_count; task-- > 0;)
        graph_each_edge(edge, &graph->successors, task)
            edges[--first[edge->task]] = (struct graph_edge){task, edge->lag};
    return (struct graph_adjacency){first, edges};
}

static uint32_t waiting_predecessor(const struct graph *graph, const uint32_t *waiting,
                                    uint32_t task)
{
    const struct graph_edge *edge = &graph->predecessors.edges[graph->predecessors.first[task]];
    while (!waiting[edge->task])
        edge++;
    return edge->task;
}

/* Each task that still waits has a predecessor that does too, so walking back must come round. */
static struct graph_path find_cycle(struct arena *arena, const struct graph *graph,
                                    const uint32_t *waiting)
{
    bool *seen = arena_array(arena, bool, graph->task_count);
    uint32_t *next = arena_array(arena, uint32_t, graph->task_count), task = 0;
    while (!waiting[task])
        task++;
    while (!seen[task]) {
        seen[task] = true;
        uint32_t earlier = waiting_predecessor(graph, waiting, task);
        next[earlier] = task;
        task = earlier;
    }
    ARRAY(uint32_t) cycle = {0};
    for (; seen[task]; task = next[task]) {
        seen[task] = false;
        array_push(arena, &cycle, task);
    }
    return (struct graph_path){cycle.items, cycle.count};
}

static bool sort_topologically(struct arena *arena, const struct graph *graph, uint32_t *order,
                               struct graph_path *cycle)
{
    struct arena *scratch = arena_create();
    uint32_t *waiting = arena_array(scratch, uint32_t, graph->task_count), sorted = 0;
    for (uint32_t task = 0; task < graph->task_count; task++) {
        waiting[task] = graph_degree(&graph->predecessors, task);
        if (!waiting[task])
            order[sorted++] = task;
    }
    for (uint32_t i = 0; i < sorted; i++)
        graph_each_edge(edge, &graph->successors, order[i])
            if (--waiting[edge->task] == 0)
                order[sorted++] = edge->task;
    if (sorted < graph->task_count && cycle)
        *cycle = find_cycle(arena, graph, waiting);
    arena_destroy(scratch);
    return sorted == graph->task_count;
}

static void find_heads_and_tails(struct arena *arena, struct graph *graph)
{
    int64_t *head = arena_array(arena, int64_t, graph->task_count);
    int64_t *tail = arena_copy(arena, graph->duration, graph->task_count, sizeof *tail);
    for (uint32_t i = 0; i < graph->task_count; i++) {
        uint32_t task = graph->order[i];
        graph_each_edge(edge, &graph->predecessors, task)
            if (head[edge->task] + edge->lag > head[task])
                head[task] = head[edge->task] + edge->lag;
    }
    for (uint32_t i = graph->task_count; i-- > 0;) {
        uint32_t task = graph->order[i];
        graph_each_edge(edge, &graph->successors, task)
            if (edge->lag + tail[edge->task] > tail[task])
                tail[task] = edge->lag + tail[edge->task];
        if (tail[task] > graph->length)
            graph->length = tail[task];
    }
    graph->head = head;
    graph->tail = tail;
}

const struct graph *graph_finish(struct graph_builder *builder, struct arena *arena,
                                 struct graph_path *cycle)
{
    struct graph *graph = arena_new(arena, struct graph);
    bool needs_sorting = builder->has_backward_edge;
    graph->task_count = (uint32_t)builder->durations.count;
    graph->duration =
        arena_copy(arena, builder->durations.items, graph->task_count, sizeof *graph->duration);
    graph->successors = list_successors(arena, builder);
    arena_destroy(builder->arena);
    graph->predecessors = list_predecessors(arena, graph);
    uint32_t *order = arena_array(arena, uint32_t, graph->task_count);
    for (uint32_t task = 0; task < graph->task_count; task++)
        order[task] = task;
    if (needs_sorting && !sort_topologically(arena, graph, order, cycle))
        return NULL;
    graph->order = order;
    find_heads_and_tails(arena, graph);
    return graph;
}

static uint32_t critical_successor(const struct graph *graph, uint32_t task)
{
    graph_each_edge(edge, &graph->successors, task)
        if (edge->lag + graph->tail[edge->task] == graph->tail[task])
            return edge->task;
    return NO_TASK;
}

struct graph_path graph_critical_path(struct arena *arena, const struct graph *graph)
{
    ARRAY(uint32_t) path = {0};
    uint32_t task = NO_TASK;
    for (uint32_t i = 0; i < graph->task_count && task == NO_TASK; i++)
        if (graph->tail[graph->order[i]] == graph->length)
            task = graph->order[i];
    for (; task != NO_TASK; task = critical_successor(graph, task))
        array_push(arena, &path, task);
    return (struct graph_path){path.items, path.count};
}
