/* Where a program's slots go: the parts of a verdict that `run` and `compile` share. */
#ifndef VLIW_USAGE_H
#define VLIW_USAGE_H

#include "verdict/verdict.h"
#include "vliw/simulator.h"

struct vliw_usage {
    int64_t cycles, operations;
    int64_t by_engine[VLIW_MOST_ENGINES];
    int64_t by_opcode[VLIW_MOST_ENGINES][VLIW_OPCODE_COUNT];
};

/* `bundle_visits` is NULL for a program that runs straight through. */
struct vliw_usage vliw_count_usage(const struct vliw_program *program, const int64_t *bundle_visits,
                                   int64_t cycles);

/* The cycles that an engine needs for its operations, with every slot full. */
int64_t vliw_engine_cycles(const struct vliw_machine *machine, const struct vliw_usage *usage,
                           int engine);
int vliw_busiest_engine(const struct vliw_machine *machine, const struct vliw_usage *usage);

/* A bar for each engine, fullest first; a table of operations; and the keys "machine", "operations"
 * and "slots_used". `limiting_engine` is -1 where none limits. */
void vliw_report_usage(makespan_verdict *verdict, const struct vliw_machine *machine,
                       const struct vliw_usage *usage, int limiting_engine);

/* "1 cycle", "1,234 cycles". */
const char *vliw_cycles_text(struct arena *arena, int64_t cycles);

/* Zeroed, this draws a program that runs straight through, so that event i is slot i. */
struct vliw_drawing {
    const struct vliw_event *events; /* in order of cycle */
    size_t event_count;
    const char *const *labels; /* by slot, such as a source line; it or an entry may be NULL */
    const bool *critical;      /* by event; may be NULL */
};

/* A track for each slot, on which an operation fills the cycle of its issue, and a counter for each
 * engine. The caller may add counters to the result. */
NEVER_NULL struct timeline *vliw_draw_timeline(makespan_verdict *verdict,
                                               const struct vliw_program *program,
                                               struct vliw_drawing drawing);

#endif
