/* Streaming the execution graph. One loop is compiled once for each `enum duty`. */
#include "profile/model/vertex.h"

#include <string.h>

static void halve(uint64_t *slices)
{
    for (size_t i = 0; i < SLICES / 2; i++)
        slices[i] = slices[2 * i] + slices[2 * i + 1];
    memset(slices + SLICES / 2, 0, SLICES / 2 * sizeof *slices);
}

void profile_movement_coarsen(struct movement *movement)
{
    halve(movement->started);
    halve(movement->ended);
    movement->slice_shift++;
}

/* The pieces of a gather or a scatter are vertices side by side. */
static graph_reach add_pieces(struct execution_graph *graph, graph_reach start,
                              const struct step *step, struct access **cursor, enum duty duty)
{
    graph_reach end = start;
    struct access *access;
    while (step->kind == OPERATION_LOAD && (access = next_load(cursor, step->instruction)))
        end = reach_join(end, add_load(graph, start, access, step->site, duty));
    while (step->kind == OPERATION_STORE && (access = next_store(cursor, step->instruction)))
        end = reach_join(end, add_store(graph, start, access, step->site, duty));
    return end;
}

ALWAYS_INLINE void replay(struct execution_graph *graph, graph_reach *slots, struct steps steps,
                          struct access *cursor, enum duty duty)
{
    graph_reach farthest = NO_REACH, end = NO_REACH;
    /* Many virtual machines let no load pass a store whose address is unknown, so each target is
     * read a step ahead. */
    uint16_t next_target = steps.first->targets[0];
    for (const struct step *step = steps.first; step < steps.end; step++) {
        uint16_t target = next_target;
        next_target = step[1].targets[0];
        graph_reach start =
            reach_join(SLOT(slots, step->sources[0]), SLOT(slots, step->sources[1]));
        if (RARELY(step->sources[2] != SLOT_SCALE * SLOT_ZERO))
            start = reach_join(start, SLOT(slots, step->sources[2]));
        if (step->follows_last)
            start = reach_join(start, end);
        end = start;
        if (!RARELY(step->kind > OPERATION_CONTROL)) {
            if (duty != DUTY_PASS)
                end = add_vertex(graph, start, OTHER_CYCLES, step->site, duty);
        } else if (step->kind == OPERATION_LOAD && is_only_access(cursor, step, false)) {
            end = add_load(graph, start, cursor++, step->site, duty);
        } else if (step->kind == OPERATION_STORE && is_only_access(cursor, step, true)) {
            end = add_store(graph, start, cursor++, step->site, duty);
        } else if (step->kind != OPERATION_COPY) {
            struct access *moved = cursor; /* so that the cursor can stay in a register */
            end = add_pieces(graph, start, step, &moved, duty);
            cursor = moved;
        }
        SLOT(slots, target) = end;
        if (RARELY(step->targets[1] != SLOT_SCALE * SLOT_SINK))
            SLOT(slots, step->targets[1]) = end;
        farthest = reach_join(farthest, end);
    }
    uint64_t longest = farthest[REACH_PATH];
    if (farthest[REACH_DEPTH] > graph->results->greatest_depth)
        graph->results->greatest_depth = farthest[REACH_DEPTH];
    if (longest > graph->results->longest_path)
        graph->results->longest_path = longest;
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
    graph->blames = index == 0 && !record->settings.timing.ticks_per_cycle;
    if (graph->blames)
        graph->sampler = profile_sampler_create(arena, record);
    graph->add = graph->blames ? add_and_blame : index == 0 ? add_and_describe : add_and_count;
}

void profile_graph_forget(struct execution_graph *graph, uint64_t address, uint64_t size)
{
    profile_shadow_clear(&graph->writers, address, size);
    if (graph->edges & EDGES_WAR)
        profile_shadow_clear(&graph->readers, address, size);
}
