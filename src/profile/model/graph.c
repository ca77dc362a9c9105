/* Streaming the execution graph. One loop is compiled once for each `enum duty`. */
#include "profile/model/graph.h"

#include <string.h>

enum duty {
    DUTY_PASS,     /* hand dependencies on */
    DUTY_COUNT,    /* and add vertices */
    DUTY_DESCRIBE, /* and say which sites miss, and when data moves */
    DUTY_BLAME     /* and sample the critical path */
};

#define CHAIN_MASK (((uint64_t)1 << CHAIN_BITS) - 1)

static void halve(uint64_t *slices)
{
    for (size_t i = 0; i < SLICES / 2; i++)
        slices[i] = slices[2 * i] + slices[2 * i + 1];
    memset(slices + SLICES / 2, 0, SLICES / 2 * sizeof *slices);
}

ALWAYS_INLINE void note_movement(struct movement *movement, uint64_t start, unsigned bytes)
{
    uint64_t last = start + MEMORY_CYCLES - 1;
    while (RARELY(last >> movement->slice_shift >= SLICES)) {
        halve(movement->started);
        halve(movement->ended);
        movement->slice_shift++;
    }
    movement->started[start >> movement->slice_shift] += bytes;
    movement->ended[last >> movement->slice_shift] += bytes;
}

ALWAYS_INLINE graph_reach add_vertex(struct execution_graph *graph, graph_reach reach,
                                     unsigned cycles, const struct step *step, enum duty duty)
{
    reach += (graph_reach){(uint64_t)cycles << SAMPLE_BITS};
    if (duty == DUTY_BLAME &&
        RARELY(passed_instant(graph->sampler.between_instants, reach[REACH_PATH], cycles)))
        reach[REACH_PATH] = profile_sampler_take(&graph->sampler, reach[REACH_PATH], step->site);
    return reach;
}

ALWAYS_INLINE graph_reach add_memory_vertex(struct execution_graph *graph, graph_reach reach,
                                            const struct access *access, const struct step *step,
                                            enum duty duty)
{
    struct graph_results *results = graph->results;
    results->memory_work++;
    results->memory_bytes += access->size;
    reach += (graph_reach){0, (uint64_t)1 << CHAIN_BITS};
    if (duty >= DUTY_DESCRIBE)
        note_movement(graph->movement, path_cycles(reach[REACH_PATH]), access->size);
    return add_vertex(graph, reach, MEMORY_CYCLES, step, duty);
}

static bool misses(const struct cache *cache, const struct access *access)
{
    if (!cache->ways)
        return true;
    uint64_t last = (access->address + access->size - 1) >> cache->line_shift;
    bool hits = true;
    for (uint64_t line = access->address >> cache->line_shift; line <= last; line++)
        hits &= cache_touch(cache, line);
    return !hits;
}

/* A pointer chase shows as an address that has come through more loads each time. Loads that stay
 * at one address, such as those of a counter kept in memory, are not counted. Others start
 * from their address alone, since how an array was filled says nothing of how it is read. */
ALWAYS_INLINE graph_reach follow_chain(struct site *site, graph_reach address, graph_reach reach)
{
    uint32_t chain = address[REACH_DEPTH] & CHAIN_MASK;
    site->chased += chain > site->last_chain;
    site->last_chain = chain;
    const graph_reach mask = {0, CHAIN_MASK};
    return (reach & ~mask) | ((address + 1) & mask);
}

ALWAYS_INLINE graph_reach add_load(struct execution_graph *graph, graph_reach address,
                                   struct access *access, const struct step *step, enum duty duty)
{
    graph_reach reach =
        reach_join(address, shadow_load(&graph->writers, access->address, access->size));
    if (duty == DUTY_PASS)
        return reach;
    bool is_in_word = (access->address ^ (access->address + access->size - 1)) < SMALLEST_LINE;
    bool missed = RARELY(!is_in_word || !cache_front(&graph->cache, access->address)) &&
                  misses(&graph->cache, access);
    if (access->stride != STRIDE_NONE && graph->follows_chains)
        reach = follow_chain(step->site, address, reach);
    if (duty >= DUTY_DESCRIBE && missed) {
        access->missed = true;
        step->site->graph_misses++;
    }
    reach = missed ? add_memory_vertex(graph, reach, access, step, duty)
                   : add_vertex(graph, reach, HIT_CYCLES, step, duty);
    if (RARELY(graph->edges & EDGES_WAR))
        profile_shadow_raise(&graph->readers, access->address, access->size, reach);
    return reach;
}

static graph_reach after_earlier_uses(struct execution_graph *graph, graph_reach reach,
                                      const struct access *access)
{
    if (graph->edges & EDGES_WAW)
        reach = reach_join(reach, shadow_load(&graph->writers, access->address, access->size));
    if (graph->edges & EDGES_WAR) {
        reach = reach_join(reach, shadow_load(&graph->readers, access->address, access->size));
        shadow_store(&graph->readers, access->address, access->size, NO_REACH);
    }
    return reach;
}

ALWAYS_INLINE graph_reach add_store(struct execution_graph *graph, graph_reach reach,
                                    const struct access *access, const struct step *step,
                                    enum duty duty)
{
    if (RARELY(graph->edges))
        reach = after_earlier_uses(graph, reach, access);
    if (duty != DUTY_PASS)
        reach = add_memory_vertex(graph, reach, access, step, duty);
    shadow_store(&graph->writers, access->address, access->size, reach);
    return reach;
}

/* The pieces of a gather or a scatter are vertices side by side. */
static graph_reach add_pieces(struct execution_graph *graph, graph_reach start,
                              const struct step *step, struct access **cursor, enum duty duty)
{
    graph_reach end = start;
    struct access *access;
    while (step->kind == OPERATION_LOAD && (access = next_load(cursor, step->instruction)))
        end = reach_join(end, add_load(graph, start, access, step, duty));
    while (step->kind == OPERATION_STORE && (access = next_store(cursor, step->instruction)))
        end = reach_join(end, add_store(graph, start, access, step, duty));
    return end;
}

ALWAYS_INLINE void replay(struct execution_graph *graph, graph_reach *slots, struct steps steps,
                          struct access *cursor, enum duty duty)
{
    graph_reach farthest = NO_REACH, end = NO_REACH;
    for (const struct step *step = steps.first; step < steps.end; step++) {
        graph_reach start =
            reach_join(SLOT(slots, step->sources[0]), SLOT(slots, step->sources[1]));
        if (RARELY(step->sources[2] != SLOT_SCALE * SLOT_ZERO))
            start = reach_join(start, SLOT(slots, step->sources[2]));
        if (step->follows_last)
            start = reach_join(start, end);
        end = start;
        if (!RARELY(step->kind > OPERATION_CONTROL)) {
            if (duty != DUTY_PASS)
                end = add_vertex(graph, start, OTHER_CYCLES, step, duty);
        } else if (step->kind == OPERATION_LOAD && is_only_access(cursor, step, false)) {
            end = add_load(graph, start, cursor++, step, duty);
        } else if (step->kind == OPERATION_STORE && is_only_access(cursor, step, true)) {
            end = add_store(graph, start, cursor++, step, duty);
        } else if (step->kind != OPERATION_COPY) {
            struct access *moved = cursor; /* so that the cursor can stay in a register */
            end = add_pieces(graph, start, step, &moved, duty);
            cursor = moved;
        }
        SLOT(slots, step->targets[0]) = end;
        if (RARELY(step->targets[1] != SLOT_SCALE * SLOT_SINK))
            SLOT(slots, step->targets[1]) = end;
        farthest = reach_join(farthest, end);
    }
    uint64_t longest = farthest[REACH_PATH];
    if (farthest[REACH_DEPTH] > graph->results->greatest_depth)
        graph->results->greatest_depth = farthest[REACH_DEPTH];
    if (longest > graph->results->longest_path) {
        graph->results->longest_path = longest;
        if (duty == DUTY_BLAME)
            profile_sampler_follow(&graph->sampler, longest);
    }
}

FOR_THIS_PROCESSOR static void add_and_blame(struct execution_graph *graph, graph_reach *slots,
                                             struct steps steps, struct access *accesses)
{
    replay(graph, slots, steps, accesses, DUTY_BLAME);
}

FOR_THIS_PROCESSOR static void add_and_describe(struct execution_graph *graph, graph_reach *slots,
                                                struct steps steps, struct access *accesses)
{
    replay(graph, slots, steps, accesses, DUTY_DESCRIBE);
}

FOR_THIS_PROCESSOR static void add_and_count(struct execution_graph *graph, graph_reach *slots,
                                             struct steps steps, struct access *accesses)
{
    replay(graph, slots, steps, accesses, DUTY_COUNT);
}

void profile_graph_pass(struct execution_graph *graph, graph_reach *slots, struct steps steps,
                        struct access *accesses)
{
    replay(graph, slots, steps, accesses, DUTY_PASS);
}

void profile_graph_start(struct execution_graph *graph, struct arena *arena, struct record *record,
                         unsigned index)
{
    const struct graph_settings *settings = &record->settings.graphs[index];
    *graph = (struct execution_graph){
        settings->edges, .cache = cache_create(arena, settings->cache),
        .writers = profile_shadow_create(), .results = &record->graphs[index]};
    if (graph->edges & EDGES_WAR)
        graph->readers = profile_shadow_create();
    /* Added edges would make any load look like a chase. The second graph is then without them. */
    graph->follows_chains = index == (record->settings.graphs[0].edges ? 1 : 0);
    graph->movement = &record->movement;
    /* The default model has a critical path of its own. */
    bool blames = index == 0 && !record->settings.timing.ticks_per_cycle;
    if (blames)
        graph->sampler = profile_sampler_create(arena, record);
    graph->add = blames ? add_and_blame : index == 0 ? add_and_describe : add_and_count;
}

void profile_graph_end(struct execution_graph *graph)
{
    profile_shadow_destroy(&graph->writers);
    profile_shadow_destroy(&graph->readers);
}

void profile_graph_forget(struct execution_graph *graph, uint64_t address, uint64_t size)
{
    profile_shadow_clear(&graph->writers, address, size);
    if (graph->edges & EDGES_WAR)
        profile_shadow_clear(&graph->readers, address, size);
}
