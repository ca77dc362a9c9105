/* Walks the trace, keeping for each word the write that lands last. */
#include "vliw/early_reads.h"

#include "vliw/lanes.h"
#include "vliw/simulator_state.h"

struct pending_write {
    uint32_t slot, seen_from; /* the first cycle that sees it */
};

void vliw_warn_of_early_reads(struct vliw_simulator *simulator, const struct vliw_run *run)
{
    const struct vliw_program *program = simulator->program;
    if (vliw_longest_latency(&program->machine) == 1)
        return;
    struct arena *arena = arena_create();
    struct vliw_lanes lanes = vliw_find_used_lanes(arena, program, run);
    struct pending_write *pending = arena_array(arena, struct pending_write,
                                                program->machine.scratch_words + run->memory_words);
    const struct vliw_event *events = run->trace->events.items;
    uint32_t cells[VLIW_MOST_CELLS];
    for (size_t at = 0, issued = 0; at < run->trace->events.count; at++) {
        /* A read in the cycle of the write's issue sees the old value on any machine. */
        for (; events[issued].cycle < events[at].cycle; issued++) {
            uint32_t slot = events[issued].slot, seen_from = vliw_seen_from(&lanes, issued);
            for (int i = vliw_cells_written(&lanes, issued, cells); i-- > 0;)
                if (cells[i] != VLIW_NO_CELL && seen_from >= pending[cells[i]].seen_from)
                    pending[cells[i]] = (struct pending_write){slot, seen_from};
        }
        for (int i = 0, count = vliw_cells_read(&lanes, at, cells); i < count; i++) {
            struct pending_write write = pending[cells[i]];
            if (write.seen_from > events[at].cycle)
                vliw_warn_of_early_read(simulator, events[at].slot, cells[i], write.slot,
                                        write.seen_from - events[at].cycle);
        }
    }
    arena_destroy(arena);
}
