/* What lies on the critical path, without storing the graph.
 *
 * Time is marked with evenly spaced instants. A vertex that is running at one of them leaves a
 * sample, which points to the sample before it on that vertex's longest path. Every path carries
 * the number of its last sample, so the critical path's samples can be read off at the end.
 *
 * Two things keep the samples few. The instants spread out as the critical path grows, and paths
 * that are at the same instruction at the same instant share one sample, and so one past.
 */
#ifndef PROFILE_MODEL_PATH_H
#define PROFILE_MODEL_PATH_H

#include "profile/model/block.h"

/* Instants are multiples of a power of two, in these parts of a cycle. A prime keeps them from
 * falling on the same instruction in each round of a loop. */
enum { PARTS_OF_CYCLE = 1237 };

struct path_sampler {
    struct record *record;
    uint64_t between_instants; /* one less than their distance */
    uint32_t *recent;          /* samples, by a hash of their site and instant */
    uint32_t budget;           /* of new samples, before the instants must spread out */
    uint32_t instants, visits;
};

struct path_sampler profile_sampler_create(struct arena *arena, struct record *record);

/* `path` has just been extended by a vertex of `site`. Returns it with a new last sample. */
uint64_t profile_sampler_take(struct path_sampler *sampler, uint64_t path, const struct site *site);

void profile_sampler_follow(struct path_sampler *sampler, uint64_t longest_path);

ALWAYS_INLINE uint64_t path_cycles(uint64_t path)
{
    return path >> SAMPLE_BITS;
}

ALWAYS_INLINE bool passed_instant(uint64_t between_instants, uint64_t path, unsigned cycles)
{
    return (path_cycles(path) * PARTS_OF_CYCLE & between_instants) < cycles * PARTS_OF_CYCLE;
}

#endif
