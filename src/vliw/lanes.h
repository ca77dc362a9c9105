/* Which lanes of a run's operations matter, and so which words each really reads.
 *
 * Scratch and memory are one array of cells, scratch first. */
#ifndef VLIW_LANES_H
#define VLIW_LANES_H

#include "vliw/simulator.h"

enum { VLIW_MOST_CELLS = VLIW_MOST_OPERANDS * VLIW_MOST_LANES };
#define VLIW_NO_CELL UINT32_MAX

/* An event reads when it issues, and writes when it lands. */
struct vliw_moment {
    uint32_t event;
    bool lands;
};

struct vliw_lanes {
    const struct vliw_program *program;
    const struct vliw_run *run;
    ARRAY(struct vliw_moment) moments; /* in order of time */
    uint32_t *used; /* for each event, a bit for each word of its result that is read later */
};

/* The run must have kept a trace. */
struct vliw_lanes vliw_find_used_lanes(struct arena *arena, const struct vliw_program *program,
                                       const struct vliw_run *run);

static inline const struct vliw_event *vliw_event_at(const struct vliw_lanes *lanes, size_t event)
{
    return &lanes->run->trace->events.items[event];
}

static inline const struct vliw_slot *vliw_slot_at(const struct vliw_lanes *lanes, size_t event)
{
    return &lanes->program->slots.items[vliw_event_at(lanes, event)->slot];
}

/* The first cycle that sees the event's write. */
static inline uint32_t vliw_seen_from(const struct vliw_lanes *lanes, size_t event)
{
    return vliw_event_at(lanes, event)->cycle +
           vliw_slot_latency(&lanes->program->machine, vliw_slot_at(lanes, event));
}

/* A bit for each lane that matters. All do in an operation whose result is not used at all, such as
 * a store, and in a division, which any lane can make fault. */
uint32_t vliw_live_lanes(const struct vliw_lanes *lanes, size_t event);

/* These fill in up to VLIW_MOST_CELLS, and return their number. The first lists those that live
 * lanes read, and the second one for each lane, which may be VLIW_NO_CELL. */
int vliw_cells_read(const struct vliw_lanes *lanes, size_t event, uint32_t *cells);
int vliw_cells_written(const struct vliw_lanes *lanes, size_t event, uint32_t *cells);

#endif
