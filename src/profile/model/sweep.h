/* Misses against cache size, for every power of two at once.
 *
 * Each cache sees only what missed in the one before it. The large ones simulate only a sample of
 * their sets, so all together cost little more than one.
 */
#ifndef PROFILE_MODEL_SWEEP_H
#define PROFILE_MODEL_SWEEP_H

#include "profile/model/cache.h"

enum { SWEEP_LINE_SHIFT = 6, SWEEP_FILTER_LINES = 128 };

struct sweep {
    uint64_t filter[SWEEP_FILTER_LINES]; /* a direct-mapped cache, smaller than the smallest */
    struct cache caches[SWEEP_SIZES];
};

struct sweep profile_sweep_create(struct arena *arena);
void profile_sweep_lines(struct sweep *sweep, uint64_t first, uint64_t last,
                         struct sweep_results *results);

ALWAYS_INLINE void sweep_access(struct sweep *sweep, const struct access *access,
                                struct sweep_results *results)
{
    uint64_t first = access->address >> SWEEP_LINE_SHIFT;
    uint64_t last = (access->address + access->size - 1) >> SWEEP_LINE_SHIFT;
    if (RARELY(sweep->filter[first % SWEEP_FILTER_LINES] != last))
        profile_sweep_lines(sweep, first, last, results);
}

#endif
