/* Lower bounds on the length of any schedule, from one resource or one set of resources. */
#ifndef GRAPH_BOUNDS_H
#define GRAPH_BOUNDS_H

#include "graph/graph.h"

/* Some tasks cannot start before `head`, and must end `tail` before the schedule does. Their work
 * keeps the resource full for `busy` in between, so no schedule is shorter than the sum. */
struct graph_bound {
    int64_t length; /* head + busy + tail; 0 where nothing needs the resource */
    int64_t head, busy, tail;
    int64_t load; /* the plain bound: all the work over the capacity, rounded up */
};

/* The best such window over every head and tail, in O(n log n). The critical path is a bound apart:
 * graph->length. The capacity must be positive. */
struct graph_bound graph_window_bound(const struct graph *graph,
                                      const struct graph_resource *resource);

#endif
