/* The last word on a schedule. It shares no code with anything that makes one. */
#ifndef GRAPH_CHECK_H
#define GRAPH_CHECK_H

#include "base/error.h"
#include "graph/graph.h"

/* Checks that no task starts before 0, that every edge's lag is kept, and that no resource is ever
 * over its capacity. Gives the schedule's length, unless `length` is NULL. A fault is an internal
 * error that names the tasks, or the resource and the time. */
bool graph_check_schedule(const struct graph *graph, const struct graph_resource *resources,
                          size_t resource_count, const int64_t *start, int64_t *length,
                          makespan_error *error);

#endif
