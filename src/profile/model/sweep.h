/* Misses against cache size, for every power of two at once.
 *
 * Each cache sees only what missed in the one before it. The large ones simulate a random share of
 * the lines in a cache of that share of their size, so all together cost little more than one.
 */
#ifndef PROFILE_MODEL_SWEEP_H
#define PROFILE_MODEL_SWEEP_H

#include "profile/model/cache.h"

enum {
    SWEEP_LINE_SHIFT = 6,
    SWEEP_WAYS = 8,
    SMALLEST_SWEEP_SETS = (SMALLEST_SWEEP_SIZE >> SWEEP_LINE_SHIFT) / SWEEP_WAYS
};

struct sweep {
    struct cache caches[SWEEP_SIZES];
};

struct sweep profile_sweep_create(struct arena *arena);
void profile_sweep_line(const struct sweep *sweep, uint64_t line, struct sweep_results *results);

/* A line that is already the most recent in the smallest cache is not even an arrival there. */
ALWAYS_INLINE void sweep_access(const struct sweep *sweep, const struct access *access,
                                struct sweep_results *results)
{
    uint64_t line = (access->address + access->size - 1) >> SWEEP_LINE_SHIFT;
    if (RARELY(access->address >> SWEEP_LINE_SHIFT != line))
        profile_sweep_line(sweep, line - 1, results);
    if (sweep->caches[0].entries[line % SMALLEST_SWEEP_SETS * SWEEP_WAYS] >> 1 != line + 1)
        profile_sweep_line(sweep, line, results);
}

#endif
