/* The longest chain, and for each set of engines that share work, its windowed bound. */
#include "compile/machine/bound.h"

#include "graph/bounds.h"

struct code_bound code_lower_bound(const struct code *code, const struct graph *graph,
                                   const struct engines *engines)
{
    struct arena *arena = arena_create();
    uint32_t *need = arena_array(arena, uint32_t, graph->task_count);
    struct code_bound best = {graph->length};
    for (const struct engine_set *set = engines->sets; set < engines->sets + engines->set_count;
         set++) {
        int64_t total = 0;
        for (size_t i = 0; i < code->operations.count; i++) {
            const struct operation *operation = &code->operations.items[i];
            total += need[i] = engines_work(set, engines->ways[operation->opcode],
                                            __builtin_popcount(operation->live_lanes));
        }
        /* No window adds more than the longest chain to the plain load. */
        if (total / set->capacity + graph->length < best.cycles)
            continue;
        struct graph_resource resource = {.capacity = set->capacity, .need = need};
        int64_t cycles = graph_window_bound(graph, &resource).length;
        if (cycles > best.cycles)
            best = (struct code_bound){cycles, set};
    }
    arena_destroy(arena);
    return best;
}
