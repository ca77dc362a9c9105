/* An immutable graph of tasks, with the earliest start and the least remaining time of each.
 *
 * An edge with a lag says  start[to] >= start[from] + lag.  The usual "after it has ended" is a lag
 * of the first task's duration. A lag may be zero or negative, but the edges may form no cycle.
 * A schedule starts at 0, and its length is the latest start plus duration.
 */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* Packed, because a large graph is mostly edges. */
struct __attribute__((packed, aligned(4))) graph_edge {
    uint32_t task; /* at the far end */
    int64_t lag;
};

/* The edges of task t are edges[first[t]] up to, but not including, edges[first[t + 1]]. */
struct graph_adjacency {
    const uint32_t *first;
    const struct graph_edge *edges;
};

struct graph {
    uint32_t task_count;
    const int64_t *duration;
    struct graph_adjacency successors, predecessors;
    const uint32_t *order; /* topological; 0, 1, 2, ... where every edge leads to a later task */
    const int64_t *head;   /* the earliest start */
    const int64_t *tail;   /* the least time from the task's start to the end of the schedule */
    int64_t length;        /* of the critical path: the greatest head plus tail */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name */
/*     graph_each_edge(edge, &graph->successors, task) ... edge->task ... edge->lag */
#define graph_each_edge(edge, adjacency, task)                                 \
    for (const struct graph_edge *                                             \
             edge = (adjacency)->edges + (adjacency)->first[task],             \
            *edge##_end = (adjacency)->edges + (adjacency)->first[(task) + 1]; \
         edge < edge##_end; edge++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint32_t graph_degree(const struct graph_adjacency *adjacency, uint32_t task)
{
    return adjacency->first[task + 1] - adjacency->first[task];
}

struct graph_path {
    const uint32_t *tasks; /* an edge leads from each to the next */
    size_t count;
};

NEVER_NULL struct graph_builder *graph_begin(void);
/* Makes room for so many in all, which spares a large graph the memory that doubling wastes. */
void graph_reserve(struct graph_builder *builder, size_t tasks, size_t edges);
/* Tasks are numbered from 0 as they are added. */
uint32_t graph_add_task(struct graph_builder *builder, int64_t duration);
/* Edges come in any order, even before their tasks. Of several between two tasks, the one with the
 * greatest lag is kept. */
void graph_add_edge(struct graph_builder *builder, uint32_t from, uint32_t to, int64_t lag);
/* An edge that makes `to` wait until `gap` after the end of `from`, which must have been added. */
void graph_add_order(struct graph_builder *builder, uint32_t from, uint32_t to, int64_t gap);

/* Frees the builder and puts the graph in `arena`, in linear time. Where the edges form a cycle it
 * returns NULL, and gives one in `cycle` unless that is NULL. */
const struct graph *graph_finish(struct graph_builder *builder, struct arena *arena,
                                 struct graph_path *cycle);

/* One longest chain. */
struct graph_path graph_critical_path(struct arena *arena, const struct graph *graph);

/* What tasks need of one resource in each unit of time that they run. A set of resources, any of
 * which can do some work, is described as one: alu + 8 x valu against 60 a cycle. */
struct graph_resource {
    const char *name;
    int64_t capacity;
    const uint32_t *need;  /* for each task, or for each of `users`; 0 is allowed */
    const uint32_t *users; /* NULL, or the tasks that `need` speaks of */
    size_t user_count;
};

#endif
