/* Taking samples of paths. */
#include "profile/model/path.h"

enum {
    FIRST_DISTANCE = 1024, /* under a cycle, so that a short path is sampled in full */
    /* Along the critical path. Each instant costs a visit for every path that is running at it, so
     * a very parallel program gets fewer. */
    MOST_INSTANTS = 4096,
    LEAST_INSTANTS = 128,
    VISITS_FOR_HALVING = 1 << 17,
    RECENT_BITS = 16,
    BUDGET_SHARE = 8, /* each spacing may use this fraction of the samples that are left */
};

static void renew_budget(struct path_sampler *sampler)
{
    sampler->budget = (MOST_SAMPLES - sampler->record->sample_count) / BUDGET_SHARE;
}

static void spread_out(struct path_sampler *sampler)
{
    sampler->between_instants = sampler->between_instants << 1 | 1;
    renew_budget(sampler);
}

struct path_sampler profile_sampler_create(struct arena *arena, struct record *record)
{
    struct path_sampler sampler = {record, FIRST_DISTANCE - 1,
                                   .recent = arena_array(arena, uint32_t, 1 << RECENT_BITS)};
    record->sample_count = 1;
    sampler.instants = MOST_INSTANTS;
    renew_budget(&sampler);
    return sampler;
}

graph_reach profile_sampler_take(struct path_sampler *sampler, const struct site *site,
                                 graph_reach reach)
{
    uint64_t path = reach[REACH_PATH];
    if (++sampler->visits % VISITS_FOR_HALVING == 0 && sampler->instants > LEAST_INSTANTS) {
        sampler->instants /= 2;
        profile_sampler_follow(sampler);
    }
    struct record *record = sampler->record;
    struct path_sample sample = {path_cycles(path) * PARTS_OF_CYCLE & ~sampler->between_instants,
                                 (uint32_t)(site - record->sites), path_last_sample(path)};
    uint32_t *recent = &sampler->recent[table_index(sample.instant + sample.site, RECENT_BITS)];
    const struct path_sample *known = &record->samples[*recent];
    if (known->instant != sample.instant || known->site != sample.site) {
        if (!sampler->budget) {
            spread_out(sampler);
            return reach;
        }
        sampler->budget--;
        record->samples[record->sample_count] = sample;
        *recent = record->sample_count++;
    }
    return (graph_reach){path - sample.previous + *recent, reach[REACH_DEPTH]};
}

void profile_sampler_follow(struct path_sampler *sampler)
{
    for (;;) {
        uint64_t parts = (sampler->between_instants + 1) * sampler->instants;
        sampler->outgrown_by = (parts + PARTS_OF_CYCLE - 1) / PARTS_OF_CYCLE;
        if (path_cycles(sampler->record->graphs[0].longest_path) < sampler->outgrown_by)
            return;
        spread_out(sampler);
    }
}
