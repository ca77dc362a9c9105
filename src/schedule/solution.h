/* All that was found out about a problem, and its verdict. */
#ifndef SCHEDULE_SOLUTION_H
#define SCHEDULE_SOLUTION_H

#include "schedule/model/bounds.h"
#include "schedule/search/evolve.h"

/* With more of one resource. */
struct relaxation {
    uint32_t resource;
    int64_t capacity, length;
    bool is_optimal;
};

struct solution {
    const makespan_tasks *tasks;
    struct problem problem;
    struct bounds bounds;
    struct schedule best;
    int64_t first_length;
    bool interrupted;
    /* Those by one unit, the most useful first; then the doublings of the workers. */
    ARRAY(struct relaxation) relaxations;
    size_t untried_resources;
};

makespan_verdict *schedule_verdict(const struct solution *solution,
                                   const makespan_schedule_options *options);

/* Adds what goes task by task. It drops the graph on the way, to make room for the timeline. */
void schedule_add_detail(makespan_verdict *verdict, struct solution *solution);

#endif
