/* The search for a short schedule. */
#ifndef SCHEDULE_SEARCH_EVOLVE_H
#define SCHEDULE_SEARCH_EVOLVE_H

#include "graph/search.h"
#include "schedule/model/problem.h"

/* Roughly, on one core. It only helps to plan a search that goes by the clock. */
#define SCHEDULE_WORK_PER_SECOND 8e8

/* One forward pass, longest tail first. `first` has room for the starts. Returns the work. */
int64_t schedule_first(const struct problem *problem, struct schedule *first);

struct evolution_budget {
    makespan_effort effort;
    const makespan_control *control;
    int64_t work;      /* in all, unless effort.seconds is set */
    int64_t pass_work; /* what one pass costs, roughly */
    int64_t lower_bound;
    bool stays_near; /* hill climbing only, for a brief search from a good schedule */
};

/* Replaces `best`, which must be feasible, where it finds a shorter schedule. */
struct search_result schedule_evolve(const struct problem *problem,
                                     const struct evolution_budget *budget, struct schedule *best);

#endif
