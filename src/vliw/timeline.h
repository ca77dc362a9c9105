/* A run's slots, and its live scratch, over time. */
#ifndef VLIW_TIMELINE_H
#define VLIW_TIMELINE_H

#include "verdict/verdict.h"
#include "vliw/simulator.h"

struct vliw_drawing {
    const struct vliw_event *events; /* in order of cycle */
    size_t event_count;
    int64_t cycles;
    /* Each of these may be NULL: */
    const char *const *labels;  /* by slot, such as a source line, or NULL */
    const bool *critical;       /* by event */
    const uint32_t *live_words; /* in each cycle, and after the last */
};

/* A track for each slot, on which an operation fills the cycle of its issue, and a counter for each
 * engine. */
void vliw_draw_timeline(makespan_verdict *verdict, const struct vliw_program *program,
                        const struct vliw_drawing *drawing);

#endif
