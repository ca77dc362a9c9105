/* The chain of caches behind the sweep. */
#include "profile/model/sweep.h"

#include "base/random.h"

/* The size after these is the last whose sets are all simulated. */
enum {
    WHOLE_SIZES = 3,
    WHOLE_WAYS = 4,
    SAMPLED_WAYS = 8,
    SAMPLED_SETS = (SMALLEST_SWEEP_SIZE << WHOLE_SIZES >> SWEEP_LINE_SHIFT) / SAMPLED_WAYS
};

struct sweep profile_sweep_create(struct arena *arena)
{
    struct sweep sweep = {0};
    for (unsigned i = 0; i < SWEEP_SIZES; i++) {
        bool is_whole = i < WHOLE_SIZES;
        struct cache_shape shape = {(uint64_t)SMALLEST_SWEEP_SIZE << (is_whole ? i : WHOLE_SIZES),
                                    is_whole ? WHOLE_WAYS : SAMPLED_WAYS, 1 << SWEEP_LINE_SHIFT};
        sweep.caches[i] = cache_create(arena, shape);
    }
    return sweep;
}

static void sweep_line(const struct sweep *sweep, uint64_t line, struct sweep_results *results)
{
    for (unsigned i = 0; i < SWEEP_SIZES; i++) {
        /* Each size has twice the sets of the last, and keeps one of each pair. Which one varies
         * at random with the set, so that a stride is sampled fairly. */
        if (i > WHOLE_SIZES) {
            if ((line / SAMPLED_SETS ^ hash_mix(line % SAMPLED_SETS + 1)) >> (i - WHOLE_SIZES - 1) &
                1)
                return;
        }
        results->arrivals[i]++;
        if (cache_touch(&sweep->caches[i], line))
            return;
        results->misses[i]++;
    }
}

void profile_sweep_lines(struct sweep *sweep, uint64_t first, uint64_t last,
                         struct sweep_results *results)
{
    for (uint64_t line = first; line <= last; line++) {
        if (sweep->filter[line % SWEEP_FILTER_LINES] != line)
            sweep_line(sweep, line, results);
        sweep->filter[line % SWEEP_FILTER_LINES] = line;
    }
}
