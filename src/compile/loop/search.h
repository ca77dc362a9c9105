/* The search for each loop's choice. */
#ifndef COMPILE_LOOP_SEARCH_H
#define COMPILE_LOOP_SEARCH_H

#include "compile/loop/plan.h"

/* The routine that a plan makes, in `arena`. It is of no use if the plan then has an obstacle. */
typedef struct routine *plan_applier(void *context, struct routine *routine, struct plan *plan,
                                     struct arena *arena);

struct search {
    const struct loop_target *target;
    const makespan_control *control;
    plan_applier *apply;
    void *context;

    /* By a loop's number, which is its id: */
    struct choice *choices;
    struct obstacle *obstacles; /* why it was not vectorised */
};

/* Fills in `choices` and `obstacles` for each nest of the region. */
void search_nests(struct search *search, const struct region *region);

#endif
