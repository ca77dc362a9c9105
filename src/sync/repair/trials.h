/* Writes a plan out, and proves that text, or tests it where the plan has not looked. */
#ifndef SYNC_REPAIR_TRIALS_H
#define SYNC_REPAIR_TRIALS_H

#include "sync/repair/plan.h"
#include "sync/repair/synthesis.h"

struct tester {
    struct arena *arena;
    const struct program *bare;
    const struct request *request;
    struct curriculum curriculum;
    struct sampling sampling;
    setting_list turning_points; /* far counts at which earlier plans began to fail */

    /* Of the last plan: */
    const int64_t *failed; /* NULL, or a setting */
    bool failed_far;       /* that lies beyond the samples */
    setting_list passed;
    struct map seen; /* the same, by hash */
    bool *has_run;   /* for each command */
    size_t work;
};

/* Where it passes, fills the synthesis' `proof`, `further` and `unreached`. */
bool sync_passes(struct tester *tester, const struct planner *planner, struct synthesis *synthesis);

#endif
