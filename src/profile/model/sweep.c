/* The chain of caches behind the sweep. */
#include "profile/model/sweep.h"

#include "base/random.h"

/* The sizes after these are sampled. */
enum { WHOLE_SIZES = 5, SAMPLED_WAYS = 16, FIRST_SAMPLING_BIT = 48 };

struct sweep profile_sweep_create(struct arena *arena)
{
    struct sweep sweep;
    for (unsigned i = 0; i < SWEEP_SIZES; i++) {
        bool is_whole = i < WHOLE_SIZES;
        struct cache_shape shape = {(uint64_t)SMALLEST_SWEEP_SIZE << (is_whole ? i : WHOLE_SIZES),
                                    is_whole ? SWEEP_WAYS : SAMPLED_WAYS, 1 << SWEEP_LINE_SHIFT};
        sweep.caches[i] = cache_create(arena, shape);
    }
    return sweep;
}

void profile_sweep_line(const struct sweep *sweep, uint64_t line, struct sweep_results *results)
{
    for (unsigned i = 0; i < SWEEP_SIZES; i++) {
        if (i > WHOLE_SIZES) {
            /* Each size keeps half of the lines of the one before. */
            line = i == WHOLE_SIZES + 1 ? hash_mix(line) >> 2 : line;
            if (line >> (FIRST_SAMPLING_BIT + i - WHOLE_SIZES) & 1)
                return;
        }
        results->arrivals[i]++;
        if (cache_touch(&sweep->caches[i], line))
            return;
        results->misses[i]++;
    }
}
