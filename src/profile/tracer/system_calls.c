/* What a system call means to the models: memory that the kernel writes or maps, time in the
 * kernel, and threads that wait for each other.
 *
 * Each core has a clock of its own. A thread that really slept goes on at the model's time of the
 * thread that woke it, so work that a lock keeps apart is not predicted to overlap.
 */
#include "profile/tracer/tracer.h"

#include <linux/futex.h>
#include <math.h>

static struct futex *futex_of(struct tracer *tracer, const struct thread *thread)
{
    uint64_t address = thread->call.arguments[0] ^ thread->space->salt;
    return &tracer->futexes[table_index(address, __builtin_ctz(FUTEX_SLOTS))];
}

static bool is_futex_wait(const struct thread *thread)
{
    int operation = (int)thread->call.arguments[1] & FUTEX_CMD_MASK;
    return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI;
}

void system_call_start(struct tracer *tracer, struct thread *thread)
{
    struct traced_block *traced = thread->call.block;
    const thread_registers *registers = &thread->registers;
    thread->call = (__typeof__(thread->call)){
        .number = registers->orig_rax, {registers->rdi, registers->rsi}, .is_open = true};
    if (traced && replay_own(tracer, thread, traced))
        thread->call.started = tracee_thread_seconds(thread->id);
    thread->is_in_handler &= thread->call.number != SYS_rt_sigreturn;
    if (thread->call.number != SYS_futex || !thread->core)
        return;
    struct futex *futex = futex_of(tracer, thread);
    struct model_time now = core_time(thread->core->results);
    model_time_raise(&futex->time, &now);
    futex->was_woken = !is_futex_wait(thread);
}

/* Being stopped twice costs the thread some time too. That is about what the quickest call takes.
 */
static void count_time(struct tracer *tracer, const struct thread *thread)
{
    double seconds = tracee_thread_seconds(thread->id) - thread->call.started;
    struct progress *progress = &tracer->record->progress;
    if (!progress->system_calls++ || seconds < tracer->least_call_seconds)
        tracer->least_call_seconds = seconds;
    progress->kernel_seconds += fmax(0, seconds - tracer->least_call_seconds);
}

/* The kernel itself wakes a thread that joins another. */
static void wake(struct tracer *tracer, const struct thread *thread)
{
    const struct futex *futex = futex_of(tracer, thread);
    struct core_results *core = thread->core->results;
    int64_t waited = core->waited_ticks[LANE_BASE];
    core_wait_until(core, &futex->time);
    if (futex->was_woken && !thread->visit.runtime)
        tracer->record->progress.lock_ticks += (uint64_t)(core->waited_ticks[LANE_BASE] - waited);
    if (!futex->was_woken)
        core_wait_until(core, &tracer->last_exit);
}

void system_call_end(struct tracer *tracer, struct thread *thread)
{
    struct space *space = thread->space;
    const uint64_t *arguments = thread->call.arguments;
    int64_t result = (int64_t)thread->registers.rax;
    if (!thread->call.is_open)
        return;
    thread->call.is_open = false;
    if (thread->call.started)
        count_time(tracer, thread);
    switch (result < 0 ? UINT64_MAX : thread->call.number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom:
        profile_engine_forget(tracer->engine, arguments[1] ^ space->salt, (uint64_t)result);
        break;
    case SYS_mmap:
    case SYS_munmap:
        profile_engine_forget(
            tracer->engine, (result ? (uint64_t)result : arguments[0]) ^ space->salt, arguments[1]);
        __attribute__((fallthrough));
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        profile_address_map_forget(&space->map);
        if (links_rely_on(&space->links, arguments[0], arguments[1])) {
            threads_stop_running(tracer);
            space_drop_counting_copies(space);
        }
        break;
    case SYS_madvise:
        profile_address_map_forget(&space->pages);
        profile_engine_pages_changed(tracer->engine);
        break;
    case SYS_futex:
        if (thread->core && is_futex_wait(thread))
            wake(tracer, thread);
        break;
    case SYS_wait4:
    case SYS_waitid:
        if (thread->core)
            core_wait_until(thread->core->results, &tracer->last_exit);
        break;
    default:
        break;
    }
}
