/* Serial list scheduling where time is short and resources are few.
 *
 * Each tick has one word, with a field for what is free of each resource and a guard bit above each
 * field. Subtracting a task's packed needs clears a guard exactly where one does not fit.
 */
#include "schedule/search/pass.h"

enum { WORD_BITS = 64, MOST_TICKS_PER_TASK = 32, WORK_PER_TASK = 24 };

struct packed_profile {
    const struct graph *graph;
    uint64_t guards, all_free;
    uint64_t *needs; /* by task */
    uint64_t *free;  /* by tick; all_free between passes */
};

static int field_bits(const struct graph_resource *resource)
{
    return resource->user_count ? WORD_BITS + 1 - __builtin_clzll((uint64_t)resource->capacity) : 0;
}

struct packed_profile *schedule_packed_create(struct arena *arena, const struct problem *problem)
{
    const struct graph *graph = problem->graph;
    int bits = 0;
    for (uint32_t i = 0; i < problem->resource_count; i++)
        bits += field_bits(&problem->resources[i]);
    if (bits > WORD_BITS || problem->horizon > (int64_t)graph->task_count * MOST_TICKS_PER_TASK)
        return NULL;
    struct packed_profile *profile = arena_new(arena, struct packed_profile);
    *profile =
        (struct packed_profile){graph, .needs = arena_array(arena, uint64_t, graph->task_count),
                                .free = arena_array(arena, uint64_t, problem->horizon)};
    for (uint32_t i = 0; i < problem->resource_count; i++) {
        const struct graph_resource *resource = &problem->resources[i];
        if (!resource->user_count)
            continue;
        profile->guards |= (uint64_t)1 << (bits - 1);
        bits -= field_bits(resource);
        profile->all_free |= profile->guards | (uint64_t)resource->capacity << bits;
        for (size_t user = 0; user < resource->user_count; user++)
            profile->needs[resource->users[user]] |= (uint64_t)resource->need[user] << bits;
    }
    for (int64_t time = 0; time < problem->horizon; time++)
        profile->free[time] = profile->all_free;
    return profile;
}

int64_t schedule_packed_pass(struct packed_profile *profile, struct pass *pass)
{
    const struct graph *graph = profile->graph;
    uint64_t *free = profile->free, guards = profile->guards;
    int64_t length = 0, ticks_seen = 0;
    for (uint32_t i = 0; i < graph->task_count; i++) {
        uint32_t task = pass->list[i];
        uint64_t need = profile->needs[task];
        int64_t duration = graph->duration[task], ready = pass_ready_time(graph, pass, task);
        int64_t end = ready;
        /* Whether a tick has room is hard to predict, so the count is reset without a branch. */
        for (int64_t with_room = 0; with_room < duration; end++)
            with_room = (with_room + 1) & -(int64_t)((~(free[end] - need) & guards) == 0);
        for (int64_t time = end - duration; time < end; time++)
            free[time] -= need;
        pass->start[task] = end - duration;
        length = end > length ? end : length;
        ticks_seen += end - ready;
    }
    for (int64_t time = 0; time < length; time++)
        free[time] = profile->all_free;
    pass->length = length;
    return ticks_seen + graph->successors.first[graph->task_count] +
           (int64_t)graph->task_count * WORK_PER_TASK;
}
