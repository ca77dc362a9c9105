/* One pass of list scheduling: from a list of the tasks to their start times.
 *
 * A backward pass schedules the mirror image, in which edges are reversed and time runs from the
 * end. Its "start" is the time from a task's end to the end of the schedule.
 */
#ifndef SCHEDULE_SEARCH_PASS_H
#define SCHEDULE_SEARCH_PASS_H

#include "schedule/model/problem.h"

struct pass {
    bool backward;
    uint32_t *list; /* topological in the direction of the pass; earlier is more urgent */
    int64_t *start;
    int64_t length;
};

/* Three methods, each with a state that belongs to one thread. Each fills in `start` and `length`,
 * and returns its work, in units of about a nanosecond.
 *
 * The serial methods put each task in turn at the first time that it fits. Some list gives a best
 * schedule, and a list in the order of a schedule's starts never gives a longer one. */

/* Serial, with all resources in one word for each tick. NULL for a problem too large for that. */
struct packed_profile *schedule_packed_create(struct arena *arena, const struct problem *problem);
int64_t schedule_packed_pass(struct packed_profile *profile, struct pass *pass);

/* Serial, with a step function for each resource. A task goes no earlier than the last `window`
 * steps of each that it needs, so a pass costs at most tasks x window. */
NEVER_NULL struct stepped_profile *
schedule_stepped_create(struct arena *arena, const struct problem *problem, size_t window);
int64_t schedule_stepped_pass(struct stepped_profile *profile, struct pass *pass);

/* Walks through time, and starts the most urgent tasks that are ready and fit. O(n log n). */
int64_t schedule_dispatch_pass(const struct problem *problem, struct pass *pass);

static inline const struct graph_adjacency *pass_before(const struct graph *graph, bool backward)
{
    return backward ? &graph->successors : &graph->predecessors;
}

static inline const struct graph_adjacency *pass_after(const struct graph *graph, bool backward)
{
    return pass_before(graph, !backward);
}

/* The earliest start that a task's edges allow, once the tasks before it have theirs. */
static inline int64_t pass_ready_time(const struct graph *graph, const struct pass *pass,
                                      uint32_t task)
{
    int64_t ready = 0;
    graph_each_edge(edge, pass_before(graph, pass->backward), task) {
        int64_t time = pass->start[edge->task] + edge->lag;
        if (pass->backward)
            time += graph->duration[edge->task] - graph->duration[task];
        ready = time > ready ? time : ready;
    }
    return ready;
}

#endif
