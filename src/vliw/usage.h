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

struct vliw_usage vliw_count_usage(const struct vliw_program *program, const int64_t *bundle_visits,
                                   int64_t cycles);

/* The cycles that an engine needs for its operations, with every slot full. */
int64_t vliw_engine_cycles(const struct vliw_machine *machine, const struct vliw_usage *usage,
                           int engine);
int vliw_busiest_engine(const struct vliw_machine *machine, const struct vliw_usage *usage);

/* A bar for each engine, fullest first; a table of operations; and the keys "machine", "operations"
 * and "slots_used". `limiting_engines` has a bit for each that shares the bound. */
void vliw_report_usage(makespan_verdict *verdict, const struct vliw_machine *machine,
                       const struct vliw_usage *usage, unsigned limiting_engines);

/* "1 cycle", "1,234 cycles". */
const char *vliw_cycles_text(struct arena *arena, int64_t cycles);

/* "882 cycles, 0.5% above the bound of 878 for these operations." */
const char *vliw_against_bound(struct arena *arena, int64_t cycles, int64_t bound);

#endif
