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

#include "profile/model/shadow.h"

/* Instants are multiples of a power of two, in these parts of a cycle. A prime keeps them from
 * falling on the same instruction in each round of a loop. */
enum { PARTS_OF_CYCLE = 1237 };

struct path_sampler {
    struct record *record;
    uint64_t between_instants; /* one less than their distance */
    uint64_t outgrown_by;      /* the cycles of a critical path with too many instants */
    uint32_t *recent;          /* samples, by a hash of their site and instant */
    uint32_t budget;           /* of new samples, before the instants must spread out */
    uint32_t instants, visits;
};

struct path_sampler profile_sampler_create(struct arena *arena, struct record *record);

/* `reach` has just been extended by a vertex of `site`. Returns it with a new last sample. */
graph_reach profile_sampler_take(struct path_sampler *sampler, const struct site *site,
                                 graph_reach reach);

/* Spreads the instants out, if the critical path has outgrown them. */
void profile_sampler_follow(struct path_sampler *sampler);

ALWAYS_INLINE bool passed_instant(const struct path_sampler *sampler, graph_reach end,
                                  unsigned cycles)
{
    return (path_cycles(end[REACH_PATH]) * PARTS_OF_CYCLE & sampler->between_instants) <
           cycles * PARTS_OF_CYCLE;
}

#endif
