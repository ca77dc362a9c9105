/* A brief list scheduling of a run's operations, for the what-if estimates.
 *
 * Each pass takes the operations in the order of the pass before, and puts each in the first cycle
 * that its inputs and its engine allow. So no pass is longer than the one before, and the first,
 * which takes the run's own order, is no longer than the run. Passes alternate in direction.
 */
#include "graph/sort.h"
#include "vliw/dataflow.h"

enum { PASSES = 3 };

/* An engine's cycles. A full one points to a later one, as in a union-find. */
struct calendar_cycle {
    uint32_t taken, skip;
};

struct calendar {
    ARRAY(struct calendar_cycle) cycles;
};

static struct calendar_cycle *cycle_at(struct arena *arena, struct calendar *calendar, size_t cycle)
{
    while (calendar->cycles.count <= cycle)
        array_push(arena, &calendar->cycles, (struct calendar_cycle){0});
    return &calendar->cycles.items[cycle];
}

static int64_t take_slot(struct arena *arena, struct calendar *calendar, int slots, int64_t cycle)
{
    for (uint32_t skip; (skip = cycle_at(arena, calendar, cycle)->skip) != 0; cycle += skip) {
        skip += cycle_at(arena, calendar, cycle + skip)->skip;
        calendar->cycles.items[cycle].skip = skip;
    }
    struct calendar_cycle *found = &calendar->cycles.items[cycle];
    found->skip = ++found->taken == (uint32_t)slots;
    return cycle;
}

/* Backwards, `start` counts from the end of the schedule to the end of the task. */
static int64_t run_pass(const struct vliw_dataflow *dataflow, const struct vliw_machine *machine,
                        const uint32_t *order, bool backwards, int64_t *start)
{
    const struct graph *graph = dataflow->graph;
    const struct graph_adjacency *inputs = backwards ? &graph->successors : &graph->predecessors;
    struct arena *arena = arena_create();
    struct calendar calendars[VLIW_MOST_ENGINES] = {0};
    int64_t length = 0;
    for (uint32_t i = 0; i < graph->task_count; i++) {
        uint32_t task = order[i];
        int64_t ready = 0;
        graph_each_edge(edge, inputs, task) {
            int64_t shift = backwards ? graph->duration[edge->task] - graph->duration[task] : 0;
            int64_t allowed = start[edge->task] + edge->lag + shift;
            ready = allowed > ready ? allowed : ready;
        }
        if (task < dataflow->event_count) {
            int engine = dataflow->engine[task];
            ready = take_slot(arena, &calendars[engine], machine->engines[engine].slots, ready);
        }
        start[task] = ready;
        length = ready + graph->duration[task] > length ? ready + graph->duration[task] : length;
    }
    arena_destroy(arena);
    return length;
}

int64_t vliw_reschedule(const struct vliw_dataflow *dataflow, const struct vliw_machine *machine)
{
    uint32_t count = dataflow->graph->task_count;
    struct arena *arena = arena_create();
    uint32_t *order = arena_array(arena, uint32_t, count);
    int64_t *start = arena_array(arena, int64_t, count);
    for (uint32_t task = 0; task < count; task++)
        order[task] = task;
    int64_t length = run_pass(dataflow, machine, order, false, start);
    for (int pass = 1; pass < PASSES; pass++) {
        for (uint32_t task = 0; task < count; task++)
            start[task] = length - start[task] - dataflow->graph->duration[task];
        graph_sort_by_key(order, count, start);
        length = run_pass(dataflow, machine, order, pass % 2 == 1, start);
    }
    arena_destroy(arena);
    return length;
}
