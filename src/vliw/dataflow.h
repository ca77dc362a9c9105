/* The true dependencies of a run: who read a word that whom wrote, in scratch or in memory.
 *
 * Reuse of a word and the order that jumps impose are left out. So the graph is what any
 * arrangement of the same operations must obey, and its bounds hold for all of them.
 */
#ifndef VLIW_DATAFLOW_H
#define VLIW_DATAFLOW_H

#include "graph/graph.h"
#include "vliw/simulator.h"

struct vliw_dataflow {
    /* Task i is event i, and lasts for the one cycle in which it holds a slot. Lags are latencies.
     * A last task, of no length, waits for the writes that take longer. */
    const struct graph *graph;
    uint32_t event_count;
    const uint8_t *engine; /* of each event */
    /* In each traced cycle, the scratch words whose value is read in it or later. */
    const int32_t *live_words;
};

/* The trace must be of a run that had no fault. */
struct vliw_dataflow vliw_find_dataflow(struct arena *arena, const struct vliw_program *program,
                                        const struct vliw_trace *trace, size_t memory_words);

/* The cycles that the operations take on `machine`, each on its own engine, after a few passes of
 * list scheduling. With no fewer slots than the run had, that is no more than the run took. */
int64_t vliw_reschedule(const struct vliw_dataflow *dataflow, const struct vliw_machine *machine);

#endif
