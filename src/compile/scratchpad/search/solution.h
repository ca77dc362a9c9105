/* One candidate, lowered to machine code, with the best schedule that has been found for it. */
#ifndef COMPILE_SCRATCHPAD_SEARCH_SOLUTION_H
#define COMPILE_SCRATCHPAD_SEARCH_SOLUTION_H

#include "compile/scratchpad/machine/scheduling.h"
#include "compile/scratchpad/search/candidate.h"

struct solution {
    struct arena *arena;
    struct candidate candidate;
    struct code *code;
    struct scheduling scheduling; /* with no graph where there is no code or too much work */
    double load;                  /* the cycles that the busiest engines need */
};

/* Lowers the candidate and schedules it once. It has no schedule where that cannot be done, or
 * where its work alone takes more than `limit` cycles. */
NEVER_NULL struct solution *solution_create(const struct model *model,
                                            const struct candidate *candidate, uint32_t limit);
/* The same operations, with their best schedule. */
NEVER_NULL struct solution *solution_clone(const struct model *model,
                                           const struct solution *original);
void solution_destroy(struct solution *solution);
/* Frees the one with more cycles, or else `other`. Either may be NULL. */
struct solution *solution_keep_shorter(struct solution *best, struct solution *other);

/* Whether its longest chain takes longer than the work of any engine. */
static inline bool solution_waits_on_chain(const struct solution *solution)
{
    return (double)solution->scheduling.graph->length > solution->load;
}

#endif
