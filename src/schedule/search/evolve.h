/* The search for a short schedule. */
#ifndef SCHEDULE_SEARCH_EVOLVE_H
#define SCHEDULE_SEARCH_EVOLVE_H

#include "graph/search.h"
#include "schedule/problem.h"

/* One forward pass, longest tail first. `work` gets what it cost. */
struct schedule schedule_first(struct arena *arena, const struct problem *problem, int64_t *work);

struct evolution_budget {
    makespan_effort effort;
    const makespan_control *control;
    int64_t work;      /* in all, unless effort.seconds is set */
    int64_t pass_work; /* what one pass costs, roughly */
    int64_t lower_bound;
    bool stays_near; /* only climbs from the given schedule, which suits a brief search from a good
                        one */
};

/* Replaces `best`, which must be feasible, where it finds a shorter schedule. */
struct search_result schedule_evolve(const struct problem *problem,
                                     const struct evolution_budget *budget, struct schedule *best);

#endif
