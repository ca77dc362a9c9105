/* Running a program over a memory image, cycle by cycle. One simulator serves many runs, on one
 * thread at a time.
 *
 *     struct vliw_simulator *simulator = vliw_simulator_create(program);
 *     struct vliw_run run = {memory, word_count};
 *     if (vliw_simulate(simulator, &run, error))
 *         ... run.cycles, and memory is as the program left it ...
 */
#ifndef VLIW_SIMULATOR_H
#define VLIW_SIMULATOR_H

#include "vliw/program.h"

enum { VLIW_DEFAULT_CYCLE_LIMIT = 10000000 };

/* What the machine allows, but is rarely meant. */
enum vliw_warning_kind {
    VLIW_DOUBLE_WRITE,
    VLIW_NEGATIVE_ADDRESS,
    VLIW_NEGATIVE_JUMP,
    VLIW_EARLY_READ, /* see vliw/early_reads.h */
    VLIW_WARNING_KINDS
};

enum { VLIW_MOST_WARNINGS = 20 };

struct vliw_warning {
    enum vliw_warning_kind kind;
    struct place place;
    char message[512]; /* names the bundle and the slot */
};

/* One execution of a slot. */
struct vliw_event {
    uint32_t slot, cycle;
    uint32_t address; /* in memory, for a load or a store */
};

/* What a run did. Set the first two members. */
struct vliw_trace {
    struct arena *arena;
    size_t most_events;              /* and most cycles, since idle ones have no events */
    ARRAY(struct vliw_event) events; /* of the first `cycles` cycles, with a slot that faults */
    int64_t cycles;
    bool is_cut;            /* more was executed than `events` holds */
    int64_t *bundle_visits; /* over the whole run */
};

struct vliw_run {
    uint32_t *memory;
    size_t memory_words;
    int64_t cycle_limit;             /* 0 for the default */
    struct vliw_trace *trace;        /* may be NULL */
    const makespan_control *control; /* likewise */

    /* Set by the run, whether or not it ends well. */
    int64_t cycles; /* writes still in flight at the end drain, and their cycles count */
    bool was_cancelled;
    size_t warning_count;                /* one for each slot and kind; the first few are kept */
    const struct vliw_warning *warnings; /* until the simulator's next run */
};

struct vliw_simulator;

/* The program must outlast the simulator, and not change. */
NEVER_NULL struct vliw_simulator *vliw_simulator_create(const struct vliw_program *program);
void vliw_simulator_destroy(struct vliw_simulator *simulator);

/* Scratch starts at zero. A fault is MAKESPAN_FAULT and names the bundle, the slot and the cause;
 * the cycle limit and cancellation are MAKESPAN_UNDECIDED. */
bool vliw_simulate(struct vliw_simulator *simulator, struct vliw_run *run, makespan_error *error);

#endif
