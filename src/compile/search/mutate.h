/* The neighbours of a candidate. */
#ifndef COMPILE_SEARCH_MUTATE_H
#define COMPILE_SEARCH_MUTATE_H

#include "compile/search/trial.h"

/* Changes one or more things at random. The cost model rules out plans that cannot beat `cycles`.
 * Returns the work spent. */
int64_t candidate_mutate(const struct model *model, struct candidate *candidate, uint32_t cycles,
                         struct random *random);

#endif
