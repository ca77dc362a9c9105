/* Threads and processes as they come and go, and stopping them without their noticing. */
#include "base/control.h"
#include "profile/tracer/tracer.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>

/* A thread that has not stopped by then is waiting for a processor, or is deep in the kernel. */
#define PATIENCE_SECONDS 0.05

struct thread *threads_find(const struct tracer *tracer, pid_t id)
{
    array_each(thread, &tracer->threads)
        if ((*thread)->id == id && (*thread)->state != THREAD_GONE)
            return *thread;
    return NULL;
}

/* It takes the place of one that has gone, so that the list can be walked meanwhile. */
struct thread *threads_add(struct tracer *tracer, pid_t id)
{
    size_t place = 0;
    while (place < tracer->threads.count && tracer->threads.items[place]->state != THREAD_GONE)
        place++;
    if (place == tracer->threads.count)
        array_push(tracer->arena, &tracer->threads, arena_new(tracer->arena, struct thread));
    *tracer->threads.items[place] = (struct thread){id, id};
    return tracer->threads.items[place];
}

static uint64_t clone_flags(const struct thread *parent)
{
    uint64_t flags = 0;
    switch (parent->registers.orig_rax) {
    case SYS_clone:
        return parent->registers.rdi;
    case SYS_clone3:
        tracee_read(parent->space->memory, parent->registers.rdi, &flags, sizeof flags);
        return flags;
    default:
        return parent->registers.orig_rax == SYS_vfork ? CLONE_VM : 0;
    }
}

void threads_adopt(struct tracer *tracer, struct thread *parent, pid_t child_id)
{
    struct thread *child = threads_find(tracer, child_id);
    uint64_t flags = clone_flags(parent);
    child = child ? child : threads_add(tracer, child_id);
    child->state = THREAD_WATCHED;
    child->process = flags & CLONE_THREAD ? parent->process : child_id;
    if (flags & CLONE_VM) {
        child->space = parent->space;
        child->space->users++;
    } else {
        child->space = space_create(tracer->origins, tracer->engine, child_id, parent->space);
    }
    child->born = parent->core ? core_time(parent->core->results) : parent->born;
    child->visit.runtime = parent->visit.runtime;
    child->visit.was_born_inside =
        scope_holds(&tracer->scope, &parent->visit) && !parent->visit.runtime;
    tracer->record->progress.threads++;
    tracer->record->progress.forks += !(flags & CLONE_THREAD);
}

/* A thread that calls exec takes its process's id, and the others have ended. */
void threads_exec(struct tracer *tracer, struct thread *thread, pid_t former_id)
{
    struct thread *former = threads_find(tracer, former_id);
    if (former && former != thread)
        threads_remove(tracer, former);
    scope_leave(&tracer->scope, &thread->visit);
    tracer->record->progress.has_called_exec |= thread->space != NULL;
    space_release(thread->space);
    *thread = (struct thread){thread->id,
                              thread->id,
                              thread->state,
                              space_create(tracer->origins, tracer->engine, thread->id, NULL),
                              .has_called_exec = true,
                              .core = thread->core,
                              .born = thread->born,
                              .visit.was_born_inside = thread->visit.was_born_inside};
}

/* A thread takes over the core of one that has ended, as it would on a real processor. */
bool threads_give_core(struct tracer *tracer, struct thread *thread)
{
    if (thread->core)
        return true;
    thread->core = tracer->free_cores.count ? array_pop(&tracer->free_cores)
                                            : profile_engine_add_core(tracer->engine);
    if (thread->core)
        core_wait_until(thread->core->results, &thread->born);
    return thread->core != NULL;
}

void threads_exit(struct tracer *tracer, struct thread *thread)
{
    thread->is_exiting = true;
    scope_leave(&tracer->scope, &thread->visit);
    if (!thread->core)
        return;
    tracer->last_exit = core_time(thread->core->results);
    array_push(tracer->arena, &tracer->free_cores, thread->core);
    thread->core = NULL;
}

void threads_remove(struct tracer *tracer, struct thread *thread)
{
    threads_exit(tracer, thread);
    space_release(thread->space);
    *thread = (struct thread){.state = THREAD_GONE};
}

static void add_time(struct cpu_time *sum, pid_t process)
{
    struct cpu_time time;
    if (!tracee_process_time(process, &time))
        return;
    sum->seconds += time.seconds;
    sum->sampled += time.sampled;
    sum->sampled_in_kernel += time.sampled_in_kernel;
}

static bool is_process(const struct thread *thread)
{
    return thread->state != THREAD_GONE && thread->state != THREAD_UNCLAIMED &&
           thread->id == thread->process && !(thread->has_status && !WIFSTOPPED(thread->status));
}

struct cpu_time threads_time(const struct tracer *tracer)
{
    struct cpu_time sum = tracer->ended_time;
    array_each(thread, &tracer->threads)
        if (is_process(*thread))
            add_time(&sum, (*thread)->id);
    return sum;
}

/* A process that has ended can be asked for its time only until it is waited for. */
static bool take_status(struct tracer *tracer, int options)
{
    siginfo_t change = {0};
    if (waitid(P_ALL, 0, &change, WEXITED | __WALL | WNOWAIT | options) != 0 || !change.si_pid)
        return false;
    struct thread *thread = threads_find(tracer, change.si_pid);
    thread = thread ? thread : threads_add(tracer, change.si_pid);
    if (change.si_code != CLD_TRAPPED && is_process(thread))
        add_time(&tracer->ended_time, thread->id);
    thread->has_status |= waitpid(thread->id, &thread->status, __WALL | WNOHANG) == thread->id;
    return true;
}

/* All are taken before any is handled: the kernel would favour the first thread. */
static void take_statuses(struct tracer *tracer, int options)
{
    for (bool is_taken = take_status(tracer, options); is_taken && tracer->threads.count > 1;)
        is_taken = take_status(tracer, WNOHANG);
}

void threads_wait(struct tracer *tracer)
{
    bool has_work = false;
    array_each(thread, &tracer->threads)
        has_work |= (*thread)->has_status && (*thread)->state != THREAD_UNCLAIMED;
    take_statuses(tracer, has_work ? WNOHANG : 0);
}

/* A wait with a time limit starts afresh when it is interrupted, so most are left alone. */
static bool should_stop(const struct thread *thread, bool even_for_a_lock)
{
    struct arena *arena = arena_create();
    const char *folder = arena_format(arena, "%d/task/%d", thread->process, thread->id);
    bool should = profile_proc_state(profile_proc_text(arena, folder, "stat")) == 'R' ||
                  (even_for_a_lock &&
                   strtol(profile_proc_text(arena, folder, "syscall"), NULL, 10) == SYS_futex);
    arena_destroy(arena);
    return should;
}

static bool interrupt(struct thread *thread, bool even_for_a_lock)
{
    if (thread->has_status || thread->is_exiting || thread->is_interrupted || !thread->space ||
        !should_stop(thread, even_for_a_lock))
        return false;
    thread->is_interrupted = trace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0;
    return thread->is_interrupted;
}

void threads_capture(struct tracer *tracer)
{
    array_each(thread, &tracer->threads)
        if ((*thread)->state == THREAD_FREE && (*thread)->space && !(*thread)->space->obstacle)
            interrupt(*thread, !tracer->has_captured);
    tracer->has_captured = true;
}

void threads_stop_running(struct tracer *tracer)
{
    array_each(thread, &tracer->threads)
        if ((*thread)->state == THREAD_FREE || (*thread)->state == THREAD_IN_COPIES)
            interrupt(*thread, false);
    for (double end = clock_seconds() + PATIENCE_SECONDS; clock_seconds() < end;) {
        bool is_any_late = false;
        array_each(thread, &tracer->threads)
            is_any_late |= (*thread)->is_interrupted && !(*thread)->has_status;
        if (!is_any_late)
            return;
        take_statuses(tracer, 0);
    }
}

bool threads_interrupted_at(struct tracer *tracer, const struct thread *thread,
                            struct origin *origin)
{
    thread_registers registers;
    if (thread->state != THREAD_FREE || !thread->is_interrupted || !thread->has_status ||
        !WIFSTOPPED(thread->status) || trace(PTRACE_GETREGS, thread->id, 0, (long)&registers) != 0)
        return false;
    struct address_map *map = &thread->space->map;
    registers.rip = landmark_place_of(thread->space, registers.rip);
    map->process = thread->id;
    *origin = profile_origin_of(tracer->origins, profile_address_map_find(map, registers.rip),
                                registers.rip);
    return true;
}
