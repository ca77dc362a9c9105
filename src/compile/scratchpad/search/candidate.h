/* A point of the search: a strategy for its plan, and how its operations are first put in order. */
#ifndef COMPILE_SCRATCHPAD_SEARCH_CANDIDATE_H
#define COMPILE_SCRATCHPAD_SEARCH_CANDIDATE_H

#include "compile/scratchpad/machine/order.h"
#include "compile/scratchpad/machine/scheduler.h"
#include "compile/scratchpad/model/strategies.h"

/* A span may be several times the cycles, and must still be an int. */
enum { MOST_STAGGERED_CYCLES = INT32_MAX / 16 };

struct candidate {
    struct strategy strategy;
    struct stagger stagger;
    uint32_t spill_budget; /* live words in the first order; 0 to spill nothing */
    struct pass_settings settings;
};

/* Its machine code, or NULL where it has none. Adds to `work`. */
struct code *candidate_lower(const struct model *model, const struct pass_context *context,
                             const struct candidate *candidate, int64_t *work);

#endif
