/* What the simulator's loop shares with its rare paths. Others use vliw/simulator.h. */
#ifndef VLIW_SIMULATOR_STATE_H
#define VLIW_SIMULATOR_STATE_H

#include "vliw/simulator.h"

/* Scratch and memory are one array of cells, scratch first. */
struct write {
    uint32_t cell, value, slot;
};

struct landing {
    ARRAY(struct write) writes;
};

struct last_write {
    uint32_t seen_from; /* the cycle after it landed; 0 where there has been none */
    uint32_t slot;
};

struct vliw_simulator {
    struct arena *arena;
    const struct vliw_program *program;
    uint16_t *delays;         /* for each slot, its latency less one, or SURPLUS_SLOT */
    struct write *issued;     /* by the present bundle, to land in this cycle */
    struct landing *landings; /* slower writes, in a ring by cycle */
    size_t ring_mask;
    ARRAY(uint32_t) cells;
    ARRAY(struct last_write) last_writes; /* for each cell */
    uint8_t *warned;                      /* for each slot, a bit for each kind of warning */
    struct vliw_warning warnings[VLIW_MOST_WARNINGS];

    /* The present run. */
    struct vliw_run *run;
    makespan_error *error;
    int64_t next_bundle, last_landing;
    uint32_t address; /* in memory, of the last load or store */
    bool faulted, halted;
};

#define COLD __attribute__((cold))

/* Only a run's first fault is kept. */
COLD PRINTF_LIKE(3) void vliw_fault(struct vliw_simulator *simulator, uint32_t slot,
                                    const char *format, ...);
COLD void vliw_fault_surplus_slot(struct vliw_simulator *simulator, uint32_t slot);
COLD void vliw_stop_at_limit(struct vliw_simulator *simulator, uint32_t bundle, int64_t limit);
COLD void vliw_stop_as_cancelled(struct vliw_simulator *simulator);
COLD void vliw_warn_of_double_write(struct vliw_simulator *simulator, const struct write *later);
/* `cell` is read by a slot while the write of another is `cycles_early` from being seen. */
COLD void vliw_warn_of_early_read(struct vliw_simulator *simulator, uint32_t slot, uint32_t cell,
                                  uint32_t writer, uint32_t cycles_early);
COLD void vliw_check_negative_jump(struct vliw_simulator *simulator, uint32_t slot, int64_t target);
/* The cell for an address outside scratch. After a fault it is 0, so that the slot can finish. */
COLD uint32_t vliw_stray_cell(struct vliw_simulator *simulator, uint32_t slot, int64_t address);

#endif
