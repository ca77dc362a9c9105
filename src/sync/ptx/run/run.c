/* In each round every ready thread runs to its next wait, and then all waits are tested against the
 * same state. That keeps the threads of a warp together, as they usually are on a device. */
#include "sync/ptx/run/run.h"

#include "sync/ptx/read/slice.h"
#include "sync/ptx/run/barriers.h"
#include "sync/ptx/run/mbarriers.h"
#include "sync/ptx/run/memory.h"
#include "sync/ptx/run/step.h"

/* Registers, bytes of local memory and counts of trips, over all threads. */
enum { MOST_THREAD_VALUES = 32000000 };

static struct ptx_value *unset_values(struct arena *arena, size_t count)
{
    struct ptx_value *values = arena_array(arena, struct ptx_value, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (struct ptx_value){0, NONE, FROM_OPAQUE};
    return values;
}

static bool start_threads(struct ptx_run *run)
{
    const struct ptx_kernel *kernel = run->kernel;
    struct ptx_log *log = run->log;
    size_t local_bytes = kernel->keeps_local_values ? kernel->local_bytes : 0;
    if ((kernel->slot_count + kernel->fragment_count + local_bytes + kernel->statements.count) *
            log->thread_count >
        MOST_THREAD_VALUES) {
        ptx_remark(run, 0, OUTCOME_UNDECIDED, "undecided",
                   "the threads may hold at most %s registers and local bytes in all",
                   text_count(run->arena, MOST_THREAD_VALUES));
        return false;
    }
    run->threads = arena_array(run->arena, struct ptx_thread, log->thread_count);
    for (uint32_t i = 0; i < log->thread_count; i++)
        run->threads[i] = (struct ptx_thread){
            i,
            i / log->block_threads,
            i % log->block_threads % WARP_LANES,
            kernel->code.items[0].next_kept,
            .registers = unset_values(run->arena, kernel->slot_count),
            .local = local_bytes ? unset_values(run->arena, local_bytes) : NULL,
            .trips = arena_array(run->arena, uint32_t, kernel->statements.count),
            .failed_poll = NONE};
    return true;
}

static void run_rounds(struct ptx_run *run)
{
    struct ptx_stepper *stepper = ptx_stepper_create(run);
    for (bool has_changed = true; has_changed && !run->is_abandoned;) {
        for (uint32_t i = 0; i < run->log->thread_count && !run->is_abandoned; i++)
            if (run->threads[i].state == STATE_READY)
                ptx_run_thread(stepper, &run->threads[i]);
        has_changed = ptx_settle_barriers(run);
        has_changed |= ptx_settle_mbarriers(run);
        run->budget -= run->log->thread_count;
    }
}

/* A thread that is stuck at an exchange of lanes may only have lost them to a branch on data. */
static void report_standstill(struct ptx_run *run)
{
    const struct ptx_thread *end = run->threads + run->log->thread_count;
    bool is_certain = true, has_cause = run->is_abandoned;
    for (const struct ptx_thread *thread = run->threads; thread < end; thread++) {
        has_cause |= thread->state == STATE_STOPPED;
        is_certain &= ptx_current(run, thread)->opcode >= PTX_NOTHING;
    }
    for (const struct ptx_thread *thread = run->threads; !has_cause && thread < end; thread++) {
        enum ptx_opcode opcode = ptx_current(run, thread)->opcode;
        if (thread->state == STATE_EXITED || (!is_certain && opcode >= PTX_NOTHING))
            continue;
        ptx_remark(run, thread->at, is_certain ? OUTCOME_UNSAFE : OUTCOME_UNDECIDED,
                   is_certain ? "deadlock" : "undecided", "%s waits here for ever: %s",
                   ptx_name_of(run, thread),
                   opcode <= PTX_CLUSTER_WAIT ? ptx_barrier_obstacle(run, thread)
                                              : ptx_mbarrier_obstacle(run, thread));
    }
}

static struct ptx_log *run_once(struct arena *arena, struct ptx_kernel *kernel,
                                const struct ptx_launch *launch)
{
    struct ptx_log *log = arena_new(arena, struct ptx_log);
    uint32_t threads = ptx_volume(launch->block) * ptx_volume(launch->cluster);
    *log = (struct ptx_log){kernel,
                            launch,
                            threads,
                            ptx_volume(launch->block),
                            .arrives = arena_array(arena, bool, threads),
                            .twins_differ = arena_array(arena, bool, kernel->statements.count),
                            .hidden_order = NONE};
    struct ptx_run run = {arena_create(), arena, kernel, launch, log, .budget = launch->budget};
    run.remarked.arena = run.wgmma_groups.arena = run.arena;
    run.memory = ptx_memory_create(&run);
    run.barriers = ptx_barriers_create(&run);
    run.mbarriers = ptx_mbarriers_create(&run);
    if (start_threads(&run)) {
        run_rounds(&run);
        log->is_whole = true;
        for (uint32_t i = 0; i < threads; i++) {
            ptx_close_accesses(&run, &run.threads[i]);
            log->is_whole &= run.threads[i].state == STATE_EXITED;
        }
        report_standstill(&run);
        ptx_finish_mbarriers(&run);
    }
    arena_destroy(run.arena);
    return log;
}

struct ptx_log *ptx_run(struct arena *arena, struct arena *kernel_arena, struct ptx_kernel *kernel,
                        const struct ptx_launch *launch)
{
    struct ptx_log *log = run_once(arena, kernel, launch);
    if (!log->found_twins || log->question)
        return log;
    ptx_slice(kernel_arena, kernel);
    return run_once(arena, kernel, launch);
}
