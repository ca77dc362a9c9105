/* The meaning of a trace: a state, and the steps that may be taken from it.
 *
 * A queue passing an operation is one step. A command finishing, or a signal firing, is a second.
 * Every fault that is reported has happened on this machine.
 */
#ifndef SYNC_CHECK_MACHINE_H
#define SYNC_CHECK_MACHINE_H

#include "sync/check/stamps.h"

static inline uint32_t begin_of(uint32_t op)
{
    return 2 * op;
}

static inline uint32_t end_of(uint32_t op)
{
    return 2 * op + 1;
}

static inline uint32_t op_of(uint32_t step)
{
    return step / 2;
}

static inline bool is_end(uint32_t step)
{
    return step % 2;
}

/* The step after which an operation is done. */
static inline uint32_t last_step_of(const struct trace *trace, uint32_t op)
{
    return has_end(operation_at(trace, op)) ? end_of(op) : begin_of(op);
}

enum fault_kind {
    FAULT_RACE,
    FAULT_STALE,
    FAULT_DEADLOCK,
    FAULT_DOUBLE_SIGNAL,
    FAULT_LEFTOVER,
    FAULT_OVERFLOW,
    FAULT_MISSING_FENCE,
    FAULT_KIND_COUNT
};

static inline unsigned fault_bit(enum fault_kind kind)
{
    return 1U << kind;
}

/* race: `op` started while `other` ran.  stale: `op` read `cell`, last written by `other` or NONE.
 * deadlock: `op` is the first that is stuck.  double signal: `op` fired after `other`.
 * leftover: `op` raised the flag.  overflow: `op` brought more than was left of its phase.
 * missing fence: `op` is async, and no fence lies between it and the write of `other`. */
struct fault {
    enum fault_kind kind;
    uint32_t op, other, cell;
};

struct queue_state {
    uint32_t head;
    uint32_t started, finished; /* commands; all before `finished` have */
    uint32_t passed, fired;     /* signals, likewise */
};

struct object_state {
    int64_t level;
    uint32_t raised_by;
    uint32_t issued; /* the latest signal of a shared event, from 1 */
};

enum { WATCH_VERSIONS = 1, WATCH_RACES = 2, KEEP_HISTORY = 4 };

struct machine {
    struct arena *arena;
    const struct trace *trace;
    unsigned options;
    struct queue_state *queues;
    struct object_state *objects;
    uint8_t *progress; /* how many of each operation's steps have been taken */
    /* With late bindings, for each operation and from 1: the signal that a wait on a shared event
     * is bound to, or the use of a collective that a command has overtaken. */
    uint32_t *bindings;
    struct stamps *stamps; /* with WATCH_VERSIONS */
    /* With KEEP_HISTORY: before each signal fired or was issued. */
    ARRAY(struct object_state) history;
    int64_t work;
    unsigned found; /* undoing a step leaves these alone */
    struct fault faults[FAULT_KIND_COUNT];
};

NEVER_NULL struct machine *sync_machine_create(struct arena *arena, const struct trace *trace,
                                               unsigned options);

static inline bool has_happened(const struct machine *machine, uint32_t step)
{
    return machine->progress[op_of(step)] > is_end(step);
}

static inline bool is_running(const struct machine *machine, uint32_t op)
{
    return has_happened(machine, begin_of(op)) && !has_happened(machine, end_of(op));
}

/* The operation at the head of a queue, or NONE. */
static inline uint32_t head_of(const struct machine *machine, uint32_t engine)
{
    const index_list *queue = &machine->trace->engines.items[engine].queue;
    uint32_t head = machine->queues[engine].head;
    return head < queue->count ? queue->items[head] : NONE;
}

/* One of the `bindings`, as an operation or NONE. */
static inline uint32_t binding_of(const struct machine *machine, uint32_t op)
{
    return machine->bindings ? machine->bindings[op] - 1 : NONE;
}

/* The step that an engine is held at: the end of its oldest running command, or else the beginning
 * of its head. NONE where it has nothing left. */
uint32_t sync_oldest_step(const struct machine *machine, uint32_t engine);

#define STEP_READY NONE
#define STEP_NEEDS_LEVEL (NONE - 1)

/* For a step not yet taken: STEP_READY, STEP_NEEDS_LEVEL, or a step that must come first. */
uint32_t sync_obstacle(const struct machine *machine, uint32_t step);
void sync_take(struct machine *machine, uint32_t step);
/* Takes back the latest step; needs KEEP_HISTORY. */
void sync_undo(struct machine *machine, uint32_t step);
/* Call where no step is ready: notes a deadlock or a leftover. */
void sync_note_standstill(struct machine *machine);
/* Keeps the first fault of each kind. */
void sync_note_fault(struct machine *machine, struct fault fault);

#endif
