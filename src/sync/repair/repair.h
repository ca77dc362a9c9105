/* What repair.c works out, and summary.c puts into words. */
#ifndef SYNC_REPAIR_REPAIR_H
#define SYNC_REPAIR_REPAIR_H

#include "sync/repair/plan.h"
#include "verdict/verdict.h"

#include <makespan/sync.h>

/* A program without synchronisation, and what was made of it. */
struct result {
    const struct program *bare;
    const uint32_t *labels;  /* of its commands, where they have moved */
    struct program *program; /* NULL where there is an obstacle */
    const char *obstacle;
    double time;     /* nominal, summed over the declared settings */
    bool is_derived; /* for every value of the parameters that grow */
    bool *grows, *is_depth;
    bool is_coarsest, is_inexact, holds_back, has_other_primitive;
    /* As in the plan: */
    index_list coarse;
    int64_t most_ids;
    const char *excess;
};

static inline bool loses_overlap(const struct result *result)
{
    return result->coarse.count || result->holds_back;
}

struct repair {
    struct arena *arena;
    makespan_sync_options options;
    makespan_error *error;
    makespan_verdict *verdict;
    struct intent intent;
    setting_list settings;
    int64_t *least; /* of each parameter: the count from which the guards hold */
    enum object_kind primitive;
    bool keeps_own, is_cancelled;
    struct result best;
};

void sync_tell_reordering(struct repair *repair, double time_before);
void sync_tell_cost_of_ids(struct repair *repair, const struct result *unlimited);
/* For a result that has been checked, and is to be written. */
void sync_tell_result(struct repair *repair);

#endif
