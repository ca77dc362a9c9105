/* What the threads did to shared memory in one run, and how they synchronised.
 *
 * No value that a thread computes depends on timing unless there is a race, so each thread does the
 * same in every run up to the first race. The log is thus a program that the engine can decide.
 */
#ifndef SYNC_PTX_RUN_LOG_H
#define SYNC_PTX_RUN_LOG_H

#include "sync/ptx/run/launch.h"

/* What taints a value, so that it is not known. Of several, the last in this order counts. */
enum ptx_taint {
    KNOWN,
    FROM_DATA,
    FROM_OPAQUE,  /* an instruction that is not computed */
    FROM_SIGNAL,  /* an atomic or volatile access, which may be the kernel's own synchronisation */
    FROM_ARGUMENT /* one that was not given */
};

struct ptx_value {
    uint64_t bits;   /* of one that is not known, a hash of how it was computed */
    uint32_t origin; /* an instruction or NONE; for an argument, its offset */
    uint8_t taint;
};

/* Addresses run through the cluster: a block's rank is in the bits from here up. */
enum { RANK_SHIFT = 24 };
enum { MBARRIER_BYTES = 8 };

static inline uint32_t ptx_offset_in_block(uint64_t address)
{
    return address % (1U << RANK_SHIFT);
}

struct ptx_access {
    uint32_t low, high;
    uint32_t instruction;
    uint32_t trip; /* how often the thread has run the statement, with this time */
    uint32_t guard_origin;
    uint8_t mode;  /* enum access_mode */
    uint8_t guard; /* the taint of whether it happens */
};

enum ptx_object_kind {
    PTX_BLOCK_BARRIER, /* one meeting of all that have not exited */
    PTX_LANE_BARRIER,
    PTX_CLUSTER_BARRIER,
    PTX_WGMMA_GROUP,
    PTX_COUNTED_BARRIER, /* this and the next go through phases */
    PTX_MBARRIER
};

struct ptx_object {
    enum ptx_object_kind kind;
    uint32_t address; /* or number */
    int64_t size;     /* of a phase, where it has phases */
};

static inline bool ptx_has_phases(const struct ptx_object *object)
{
    return object->kind >= PTX_COUNTED_BARRIER;
}

enum ptx_event_kind {
    EVENT_ACCESS,
    EVENT_SIGNAL, /* once its unit has done all before it, but see ptx_completes_on_mbarrier */
    EVENT_WAIT,
    EVENT_COMMIT,
    EVENT_GROUP_WAIT,
    EVENT_PROXY_FENCE,
    EVENT_MEMORY_FENCE
};

struct ptx_event {
    uint8_t kind, unit;
    uint16_t thread;
    uint32_t instruction;
    uint32_t low, high; /* of its accesses */
    uint32_t object;
    int32_t phase;   /* -1 for a wait that a new barrier passes; for a copy, its group from 0 */
    uint32_t amount; /* of a signal; the groups that a wait leaves pending */
};

enum ptx_outcome { OUTCOME_SAFE, OUTCOME_WARNING, OUTCOME_UNDECIDED, OUTCOME_UNSAFE };

/* Something that the run showed by itself. */
struct ptx_remark {
    enum ptx_outcome outcome;
    const char *kind, *message;
    uint32_t instruction;
};

/* A read on the line to explain, and the write that it saw. */
struct ptx_flow {
    uint32_t read_event, write_event, write_instruction, address, bytes;
};

struct ptx_log {
    const struct ptx_kernel *kernel;
    const struct ptx_launch *launch;
    uint32_t thread_count, block_threads;
    ARRAY(struct ptx_event) events;
    ARRAY(struct ptx_access) accesses;
    ARRAY(struct ptx_object) objects;
    ARRAY(struct ptx_remark) remarks;
    ARRAY(struct ptx_flow) flows;
    bool *arrives;      /* each thread, on some mbarrier */
    bool *twins_differ; /* for each statement */
    bool is_whole;      /* every thread exited */
    bool found_twins;   /* whose values the slice lacks, so that the run must be repeated */
    /* An instruction that may order threads in a way that the log does not show, or NONE. */
    uint32_t hidden_order;
    const char *question; /* what the user must add to the command line, or NULL */
    uint32_t asked_at;
    bool made_up_pointers;
};

/* One access, and the event that it is part of. */
struct ptx_side {
    const struct ptx_event *event;
    const struct ptx_access *access;
};

static inline bool ptx_is_mbarrier_access(const struct ptx_log *log, struct ptx_side side)
{
    return side.event->unit == UNIT_THREAD &&
           log->kernel->code.items[side.access->instruction].opcode > PTX_TILE_STORE;
}

/* Twin stores of one value commute. */
static inline bool ptx_is_twin(const struct ptx_log *log, const struct ptx_access *access)
{
    uint32_t statement = log->kernel->code.items[access->instruction].statement;
    return access->mode == ACCESS_WRITE && log->kernel->statements.items[statement].has_twins &&
           !log->twins_differ[statement];
}

static inline bool ptx_conflict(const struct ptx_log *log, const struct ptx_access *one,
                                const struct ptx_access *other)
{
    if (one->low >= other->high || other->low >= one->high)
        return false;
    bool are_twins = ptx_is_twin(log, one) && one->trip == other->trip &&
                     ptx_statement_of(log->kernel, one->instruction) ==
                         ptx_statement_of(log->kernel, other->instruction);
    return one->mode != other->mode || (one->mode == ACCESS_WRITE && !are_twins);
}

/* "thread 5", with its block in a cluster. */
const char *ptx_thread_name(struct arena *arena, const struct ptx_log *log, uint32_t thread);
/* The last that starts at or before an address; NULL where none does. */
const struct ptx_variable *ptx_variable_at(const struct ptx_kernel *kernel, uint32_t address);
/* "bytes 0..3 of tile". */
const char *ptx_bytes_name(struct arena *arena, const struct ptx_log *log, uint32_t low,
                           uint32_t high);
const char *ptx_object_name(struct arena *arena, const struct ptx_log *log, uint32_t object);
/* What follows "depends on". */
const char *ptx_taint_name(struct arena *arena, const struct ptx_kernel *kernel,
                           enum ptx_taint taint, uint32_t origin);
/* "3", or "0+16" within a struct. */
const char *ptx_field_name(struct arena *arena, const struct ptx_kernel *kernel, uint32_t offset);

#endif
