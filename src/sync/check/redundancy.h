/* Finds the waits that add nothing to the waits around them, during the pass of order.c. */
#ifndef SYNC_CHECK_REDUNDANCY_H
#define SYNC_CHECK_REDUNDANCY_H

#include "sync/check/clock.h"
#include "sync/check/pairing.h"

struct redundancy;

/* The answers go to `is_implied`, for each operation. */
NEVER_NULL struct redundancy *sync_redundancy_create(struct arena *arena,
                                                     const struct pairing *pairing,
                                                     struct clocks *clocks, bool *is_implied);

/* Joins `gain`, which is what a wait learns or NULL, into its queue's clock, and takes it over. */
void sync_absorb_wait(struct redundancy *redundancy, uint32_t wait, clock_word *clock,
                      clock_word *gain);
/* Something now depends on an engine's waits so far, so no later wait can stand in for them. */
void sync_rely_on_waits(struct redundancy *redundancy, uint32_t engine);

#endif
