/* The threads of a cluster as they run: their registers, and how they write the log. */
#ifndef SYNC_PTX_RUN_THREADS_H
#define SYNC_PTX_RUN_THREADS_H

#include "base/random.h"
#include "sync/ptx/run/log.h"

enum { PTX_MOST_EVENTS = 3000000, PTX_MOST_ACCESSES = 6000000 };

enum ptx_state {
    STATE_READY,
    STATE_CONVERGING,    /* it waits for other lanes of its warp */
    STATE_WAITING,       /* for a phase of an object */
    STATE_UNINITIALISED, /* for the mbarrier that it uses to be initialised */
    STATE_STOPPED,       /* at something that cannot be followed */
    STATE_EXITED
};

struct ptx_thread {
    uint32_t number, rank, lane; /* the first counts through the cluster */
    uint32_t at;                 /* its instruction */
    enum ptx_state state;
    uint32_t awaited, mask; /* the object, or the mbarrier's address; the lanes */
    int32_t phase;          /* that it awaits */
    struct ptx_value *registers, *local;
    uint32_t *trips; /* of each statement */
    uint32_t waits_passed;
    /* Where both arms of a branch are taken: */
    struct ptx_value guard;
    bool is_in_unknown_loop;
    /* Its accesses since it last synchronised, which are one event: */
    ARRAY(struct ptx_access) open;
    uint32_t open_event;
    bool has_unreleased;                           /* events since a barrier of its block */
    bool has_unfenced_read, has_unfenced_mbarrier; /* which a relaxed arrival would not cover */
    uint32_t commits[UNIT_COUNT];
    struct ptx_fragment *fragments; /* NULL until it touches one */
    uint32_t wgmma_issued, wgmma_done, register_fences;
    index_list wgmma_groups; /* how many had been issued at each commit */
    uint32_t last_bulk_store, bulk_groups_used, bulk_groups_done;
    uint32_t cluster_arrivals, cluster_waits;
    uint32_t failed_poll, polled_address; /* a try_wait that was made to fail, or NONE */
};

struct ptx_run {
    struct arena *arena, *lasting; /* the second is the log's */
    struct ptx_kernel *kernel;
    const struct ptx_launch *launch;
    struct ptx_log *log;
    struct ptx_thread *threads;
    struct ptx_memory *memory;
    struct ptx_barriers *barriers;
    struct ptx_mbarriers *mbarriers;
    struct map remarked, wgmma_groups;
    int64_t budget;
    uint64_t fresh_values;
    bool is_abandoned;
};

static inline const struct ptx_instruction *ptx_current(const struct ptx_run *run,
                                                        const struct ptx_thread *thread)
{
    return &run->kernel->code.items[thread->at];
}

static inline void ptx_advance(const struct ptx_run *run, struct ptx_thread *thread)
{
    thread->at = run->kernel->code.items[thread->at + 1].next_kept;
    thread->state = STATE_READY;
}

/* ---- Values */

static inline struct ptx_value ptx_known(uint64_t bits)
{
    return (struct ptx_value){bits};
}

/* An unknown value that equals no other. */
static inline struct ptx_value ptx_fresh(struct ptx_run *run, enum ptx_taint taint, uint32_t origin)
{
    return (struct ptx_value){hash_mix(++run->fresh_values), origin, taint};
}

/* An unknown function of both, unless both are known. */
static inline struct ptx_value ptx_mix(struct ptx_value one, struct ptx_value other)
{
    struct ptx_value mixed = other.taint > one.taint ? other : one;
    return (struct ptx_value){hash_combine(one.bits, other.bits), mixed.origin, mixed.taint};
}

static inline bool ptx_are_same(struct ptx_value one, struct ptx_value other)
{
    return one.bits == other.bits && !one.taint == !other.taint;
}

/* One of the two, as the unknown `condition` decides. */
struct ptx_value ptx_either(struct ptx_value condition, struct ptx_value one,
                            struct ptx_value other);

struct ptx_value ptx_read_special(const struct ptx_run *run, const struct ptx_thread *thread,
                                  enum ptx_special special);

static inline struct ptx_value ptx_read(const struct ptx_run *run, const struct ptx_thread *thread,
                                        const struct ptx_operand *operand)
{
    if (operand->kind == OPERAND_CONSTANT)
        return ptx_known(operand->is_negated ? !operand->bits : operand->bits);
    struct ptx_value value = {0, NONE, FROM_OPAQUE};
    if (operand->kind == OPERAND_SPECIAL)
        value = ptx_read_special(run, thread, operand->number);
    else if (operand->kind == OPERAND_REGISTER && run->kernel->slots[operand->number] != NONE)
        value = thread->registers[run->kernel->slots[operand->number]];
    value.bits = (value.bits + operand->bits) ^ operand->is_negated;
    return value;
}

static inline struct ptx_value ptx_input(const struct ptx_run *run, const struct ptx_thread *thread,
                                         uint32_t index)
{
    return ptx_read(run, thread, ptx_inputs(run->kernel, ptx_current(run, thread)) + index);
}

static inline bool ptx_has_input(const struct ptx_run *run, const struct ptx_thread *thread,
                                 uint32_t index)
{
    return ptx_inputs(run->kernel, ptx_current(run, thread))[index].kind != OPERAND_NONE;
}

/* NULL where the slice does not need it. */
static inline struct ptx_value *ptx_output(const struct ptx_run *run,
                                           const struct ptx_thread *thread, uint32_t index)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    if (index >= instruction->output_count)
        return NULL;
    const struct ptx_operand *output = ptx_outputs(run->kernel, instruction) + index;
    uint32_t slot = output->kind == OPERAND_REGISTER ? run->kernel->slots[output->number] : NONE;
    return slot == NONE ? NULL : &thread->registers[slot];
}

static inline void ptx_write(const struct ptx_run *run, struct ptx_thread *thread, uint32_t index,
                             struct ptx_value value)
{
    struct ptx_value *output = ptx_output(run, thread, index);
    if (output)
        *output = value;
}

/* Gives each output a function of this unknown value. */
void ptx_write_all(const struct ptx_run *run, struct ptx_thread *thread, struct ptx_value value);

/* Stops the thread where the value is not known. `what` is such as "this address". */
bool ptx_require(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value value,
                 const char *what);
/* The same for the low 32 bits of an input. */
bool ptx_require_input(struct ptx_run *run, struct ptx_thread *thread, uint32_t index,
                       const char *what, uint32_t *bits);

/* ---- The log */

static inline const char *ptx_name_of(const struct ptx_run *run, const struct ptx_thread *thread)
{
    return ptx_thread_name(run->arena, run->log, thread->number);
}

static inline const char *ptx_name_bytes(const struct ptx_run *run, uint32_t address,
                                         uint32_t bytes)
{
    return ptx_bytes_name(run->arena, run->log, address, address + bytes);
}

/* Only the first of a kind on each line is kept, and the words of the others are never made. */
#define ptx_remark(run, instruction, outcome, kind, ...)             \
    (ptx_is_new_remark(run, instruction, outcome, kind)              \
         ? ptx_add_remark(run, instruction, outcome, kind,           \
                          arena_format((run)->lasting, __VA_ARGS__)) \
         : (void)0)
bool ptx_is_new_remark(struct ptx_run *run, uint32_t instruction, enum ptx_outcome outcome,
                       const char *kind);
void ptx_add_remark(struct ptx_run *run, uint32_t instruction, enum ptx_outcome outcome,
                    const char *kind, const char *message);
/* Both stop the thread, and yield false. A fault that data guards is only undecided. */
#define ptx_give_up(run, thread, ...) (ptx_stop(run, thread, NULL, __VA_ARGS__), failed())
#define ptx_fault(...) (ptx_stop(__VA_ARGS__), failed())
PRINTF_LIKE(4)
void ptx_stop(struct ptx_run *run, struct ptx_thread *thread, const char *fault, const char *format,
              ...);
/* Ends the run, with a question for the user. */
void ptx_ask(struct ptx_run *run, struct ptx_thread *thread, const char *question);

uint32_t ptx_add_object(struct ptx_run *run, struct ptx_object object);
void ptx_add_event(struct ptx_run *run, struct ptx_thread *thread, struct ptx_event event);
/* `trip` has been counted already. */
void ptx_add_access(struct ptx_run *run, struct ptx_thread *thread, enum ptx_unit unit,
                    enum access_mode mode, uint32_t low, uint32_t high);
void ptx_close_accesses(struct ptx_run *run, struct ptx_thread *thread);
/* Stops a thread that goes on from a failed try_wait to anything but another. */
bool ptx_check_poll(struct ptx_run *run, struct ptx_thread *thread);

#endif
