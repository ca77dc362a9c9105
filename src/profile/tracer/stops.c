/* What each kind of stop leads to. Each takes the thread out of the copies first, so that all else
 * sees its true registers, and `resume` then decides afresh how it goes on. */
#include "profile/tracer/tracer.h"

#include <stdlib.h>
#include <sys/wait.h>

enum { USER_CODE_SEGMENT = 0x33 }; /* of 64-bit code */
/* How much of its log a thread may fill. Threads that take short turns share lines as they really
 * do, and one that has only hit a breakpoint should soon run free again. */
enum { TURN_BYTES = 128 << 10, VISIT_BYTES = 8 << 10 };
/* Of instructions in counting copies. What other threads have used of theirs is not yet known, so
 * with several it is small. */
enum { LONE_ALLOWANCE = 1 << 24, SHARED_ALLOWANCE = 1 << 20 };
/* Of instructions outside a loop copy: few, so that a thread that has left it soon stops. */
enum { LOOP_ALLOWANCE = 1 << 15 };
/* As tracer->effort counts. */
enum { STOP_EFFORT = 250, NEW_BLOCK_EFFORT = 1000 };

static void go_on(struct thread *thread, int request, int signal_number)
{
    thread->state = request == PTRACE_SYSEMU       ? THREAD_IN_COPIES
                    : request == PTRACE_SYSCALL    ? THREAD_WATCHED
                    : request == PTRACE_SINGLESTEP ? THREAD_STEPPING
                                                   : THREAD_FREE;
    trace(request, thread->id, 0, signal_number);
}

static void go_on_changed(struct thread *thread, int request, int signal_number)
{
    trace(PTRACE_SETREGS, thread->id, 0, (long)&thread->registers);
    go_on(thread, request, signal_number);
}

/* ---- Into the copies, and out */

/* 0 where the thread must log. The first allocations are followed, for the blame by data. */
static int64_t allowance_at(struct tracer *tracer, const struct thread *thread,
                            const struct traced_block *traced)
{
    uint64_t left = scope_left_to_count(&tracer->scope), threads = tracer->threads.count;
    if (tracer->counts_loops)
        return LOOP_ALLOWANCE;
    if (left < 2 * threads * SHARED_ALLOWANCE || thread->allocation.frame)
        return 0;
    if (traced->origin.marks & MARK_ALLOCATOR && tracer->allocations_left) {
        tracer->allocations_left--;
        return 0;
    }
    return threads == 1 && left > 2 * LONE_ALLOWANCE ? LONE_ALLOWANCE : SHARED_ALLOWANCE;
}

/* Unwinding would double the cost of a skipped call, and its visit needs no callers. */
static void find_callers(const struct tracer *tracer, struct thread *thread,
                         const struct traced_block *traced)
{
    thread->callers = (struct callers){.is_followed = true};
    if (tracer->scope.is_tracing || traced->origin.marks & MARK_ALLOCATOR)
        callers_unwind(&thread->callers, thread->space, thread->id, &thread->registers,
                       tracer->scope.is_tracing);
}

static bool enter_copies(struct tracer *tracer, struct thread *thread, struct traced_block *traced,
                         bool is_brief)
{
    struct space *space = thread->space;
    thread_registers *registers = &thread->registers;
    thread->allowance = allowance_at(tracer, thread, traced);
    uint64_t counting_copy =
        thread->allowance ? space_counting_copy(space, traced, !tracer->counts_loops) : 0;
    if (counting_copy)
        thread->callers.is_followed = false;
    else if (!thread->callers.is_followed)
        find_callers(tracer, thread, traced);
    /* An allocator that is met while skipping need be logged only until it returns. */
    is_brief |= !thread->allowance && traced->origin.marks & MARK_ALLOCATOR &&
                scope_left_to_count(&tracer->scope);
    uint64_t room = is_brief ? VISIT_BYTES : tracer->threads.count > 1 ? TURN_BYTES : UINT64_MAX;
    uint64_t end = space->layout.log_end;
    struct area area = {registers->rax, registers->rcx, .target = registers->rip,
                        .cursor = room < end ? end - room : sizeof area, thread->allowance};
    thread->area = space_take_area(space);
    if (!thread->area || !tracee_write(space->memory, thread->area, &area, sizeof area))
        return false;
    thread->replayed = area.cursor;
    thread->own_gs_base = registers->gs_base;
    thread->addressing = (struct addressing){registers->fs_base, space->salt};
    registers->gs_base = thread->area;
    registers->rip = counting_copy ? counting_copy : traced->copy;
    go_on_changed(thread, PTRACE_SYSEMU, 0);
    return true;
}

/* Returns whether it was in a copy's own checks, which are no part of the program. */
static bool leave_copies(struct tracer *tracer, struct thread *thread)
{
    thread_registers *registers = &thread->registers;
    const struct waypoint *waypoint = space_waypoint_at(thread->space, registers->rip);
    struct area area;
    if (!waypoint ||
        tracee_read(thread->space->memory, thread->area, &area, sizeof area) != sizeof area)
        return false;
    if (waypoint->has_saved_pair) {
        registers->rax = area.rax;
        registers->rcx = area.rcx;
    }
    if (waypoint->borrowed != NOT_BORROWED)
        *tracee_register(registers, (unsigned)waypoint->borrowed) = area.borrowed;
    if (waypoint->counter != NOT_BORROWED) {
        area.looped = *tracee_register(registers, (unsigned)waypoint->counter);
        *tracee_register(registers, (unsigned)waypoint->counter) = area.counter;
    }
    tracer->looped += area.looped;
    bool was_checking = !waypoint->address;
    registers->rip = was_checking ? area.target : waypoint->address;
    registers->gs_base = thread->own_gs_base;
    replay_log(tracer, thread, area.cursor, waypoint->done, registers->rip);
    if (area.allowance != thread->allowance)
        scope_count_outside(&tracer->scope,
                            (uint64_t)(thread->allowance - area.allowance - waypoint->prepaid));
    space_return_area(thread->space, thread->area);
    thread->area = 0;
    return was_checking;
}

/* ---- Going on */

static void set_breakpoints(const struct tracer *tracer, struct thread *thread)
{
    struct space *space = thread->space;
    const struct visit *visit = &thread->visit;
    unsigned kinds = tracer->allocations_left ? MARK_ALLOCATOR : 0;
    kinds |= tracer->scope.has_function ? MARKS_OF_SCOPE | MARK_LOADER | MARK_RETURN : 0;
    kinds = space->obstacle || tracer->has_ended ? 0 : kinds;
    /* A skipped call must be seen to end, or its next would be taken for a recursive one. */
    uint64_t return_address = 0;
    if (visit->state == IN_SKIPPED_CALL && visit->entered == BY_CALL &&
        tracee_read(space->memory, visit->frame, &return_address, sizeof return_address))
        space->has_stale_breakpoints |= breakpoints_add(space, return_address, MARK_RETURN);
    if (kinds != space->set_kinds ||
        (space->has_stale_breakpoints && (kinds || space->breakpoints.all.count)))
        breakpoints_set(space, kinds);
}

static void run_free(struct tracer *tracer, struct thread *thread, int signal_number)
{
    if (thread->space)
        set_breakpoints(tracer, thread);
    thread->allocation.frame = 0;
    thread->callers.is_followed = false;
    if (!tracer->has_ended) {
        go_on_changed(thread, PTRACE_CONT, signal_number);
        return;
    }
    if (thread->space)
        landmark_lift(thread->space);
    go_on_changed(thread, PTRACE_DETACH, signal_number);
    threads_remove(tracer, thread);
}

static bool must_be_traced(const struct tracer *tracer, const struct thread *thread)
{
    const struct visit *visit = &thread->visit;
    return !tracer->has_ended && thread->space && !thread->space->obstacle &&
           (tracer->scope.is_tracing || thread->allocation.frame ||
            (visit->state != OUTSIDE && visit->entered == BY_INLINING));
}

/* Returns the obstacle, where there is one. */
static enum obstacle run_traced(struct tracer *tracer, struct thread *thread, bool is_brief)
{
    struct space *space = thread->space;
    uint64_t address = thread->registers.rip;
    if (thread->registers.cs != USER_CODE_SEGMENT)
        space->obstacle = OBSTACLE_32_BIT;
    size_t known = space->blocks.count;
    struct traced_block *traced = space_block_at(space, address);
    if (!traced)
        return space->obstacle;
    if (!threads_give_core(tracer, thread))
        return OBSTACLE_THREADS;
    tracer->effort += (space->blocks.count - known) * NEW_BLOCK_EFFORT;
    if (traced->origin.ends_library_load && tracer->scope.has_function &&
        !tracer->record->progress.has_function) {
        breakpoints_set(space, MARKS_OF_SCOPE); /* which reads the symbols of every library */
        if (!tracer->record->progress.has_function)
            tracer->record->progress.stop = STOP_NO_FUNCTION;
    }
    if (traced->origin.starts_team) {
        replay_others(tracer, thread);
        scope_start_team(&tracer->scope, &thread->visit, thread->registers.rsp);
    }
    if (traced->handling == HANDLING_COPY)
        return enter_copies(tracer, thread, traced, is_brief) ? OBSTACLE_NONE : OBSTACLE_THREADS;
    breakpoints_lift(space, address);
    if (traced->handling == HANDLING_SYSTEM_CALL)
        thread->call.block = traced;
    else
        replay_own(tracer, thread, traced);
    go_on_changed(thread, thread->call.block ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, 0);
    return OBSTACLE_NONE;
}

enum need { NEED_NOTHING, NEED_VISIT, NEED_TURN }; /* of the copies, even while others run free */

/* For a thread that is about to run the program's next instruction. */
static void resume(struct tracer *tracer, struct thread *thread, enum need need)
{
    bool is_tracing = tracer->scope.is_tracing;
    tracer->has_captured &= is_tracing;
    if (is_tracing && !tracer->has_captured)
        threads_capture(tracer);
    bool is_traced = must_be_traced(tracer, thread) || (need && !tracer->has_ended);
    if (thread->remainder.is_running || (is_traced && interruption_restarts(&thread->registers))) {
        go_on_changed(thread, PTRACE_SYSCALL, 0);
        return;
    }
    enum obstacle obstacle = thread->space ? thread->space->obstacle : OBSTACLE_NONE;
    if (is_traced && !(obstacle = run_traced(tracer, thread, !is_tracing && need != NEED_TURN)))
        return;
    if (obstacle && is_tracing)
        tracer->record->progress.obstacle = obstacle;
    if (obstacle && need)
        breakpoints_lift(thread->space, thread->registers.rip);
    run_free(tracer, thread, 0);
}

/* ---- System calls */

static void undo_interruption(const struct tracer *tracer, struct thread *thread)
{
    interruption_undo(thread->id, thread->space->memory, &thread->registers, &thread->remainder);
    if (!tracer->has_ended || !thread->remainder.is_running)
        return;
    /* We are leaving. A call that starts again needs no more of us, but the rest of one would. */
    thread->remainder.is_running = false;
    if ((int64_t)thread->remainder.result.rax >= 0)
        thread->registers = thread->remainder.result;
}

static void on_call_stop(struct tracer *tracer, struct thread *thread)
{
    unsigned long side = 0;
    trace(PTRACE_GETEVENTMSG, thread->id, 0, (long)&side);
    if (side == PTRACE_SYSCALL_INFO_ENTRY) {
        if (!thread->remainder.is_running)
            system_call_start(tracer, thread);
        if (!tracer->record->progress.stop)
            go_on(thread, PTRACE_SYSCALL, 0);
        return;
    }
    /* The trap's own call ends too, once the thread has been sent to a true one. */
    if (thread->call.block) {
        go_on(thread, PTRACE_SYSCALL, 0);
        return;
    }
    if (thread->remainder.is_running)
        interruption_continue(thread->id, thread->space->memory, &thread->registers,
                              &thread->remainder);
    else
        undo_interruption(tracer, thread);
    if (!thread->remainder.is_running)
        system_call_end(tracer, thread);
    if (thread->has_called_exec && !tracer->record->settings.only_samples) {
        if (thread->registers.cs == USER_CODE_SEGMENT)
            space_furnish(thread->space, thread->id,
                          tracer->record->settings.site_capacity < MOST_SITES);
        else
            thread->space->obstacle = OBSTACLE_32_BIT;
    }
    thread->has_called_exec = false;
    resume(tracer, thread, NEED_NOTHING);
}

/* For a stop within a system call. */
static void on_event(struct tracer *tracer, struct thread *thread, int event)
{
    unsigned long id = 0;
    trace(PTRACE_GETEVENTMSG, thread->id, 0, (long)&id);
    if (event == PTRACE_EVENT_EXEC)
        threads_exec(tracer, thread, (pid_t)id);
    else if (event == PTRACE_EVENT_EXIT)
        threads_exit(tracer, thread);
    else
        threads_adopt(tracer, thread, (pid_t)id);
    go_on(thread, event == PTRACE_EVENT_EXIT ? PTRACE_CONT : PTRACE_SYSCALL, 0);
}

/* ---- Signals */

static bool has_signal(const char *status, const char *key, int number)
{
    const char *line = strstr(status, key);
    return line && strtoull(line + strlen(key), NULL, 16) >> (number - 1) & 1;
}

enum disposition { SIGNAL_IGNORED, SIGNAL_CAUGHT, SIGNAL_DEFAULT };

static enum disposition disposition_of(pid_t thread, int number)
{
    struct arena *arena = arena_create();
    const char *status = profile_proc_text(arena, arena_format(arena, "%d", thread), "status");
    bool is_harmless =
        number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH;
    enum disposition disposition = has_signal(status, "\nSigCgt:", number) ? SIGNAL_CAUGHT
                                   : is_harmless || has_signal(status, "\nSigIgn:", number)
                                       ? SIGNAL_IGNORED
                                       : SIGNAL_DEFAULT;
    arena_destroy(arena);
    return disposition;
}

/* Returns whether the trap is one of ours, and so has been dealt with. */
static bool on_own_trap(struct tracer *tracer, struct thread *thread, int code)
{
    if (thread->state == THREAD_STEPPING && code > 0 && code != SI_KERNEL) {
        resume(tracer, thread, NEED_NOTHING);
        return true;
    }
    uint64_t address = thread->registers.rip - 1;
    const struct breakpoint *breakpoint = breakpoints_at(&thread->space->breakpoints, address);
    bool is_breakpoint = breakpoint && breakpoint->kinds && breakpoint->original != BREAKPOINT_BYTE;
    if (code != SI_KERNEL || (!is_breakpoint && address != thread->space->landmark.address))
        return false;
    thread->registers.rip = address;
    if (is_breakpoint && breakpoint->kinds & MARK_ALLOCATOR && tracer->allocations_left)
        tracer->allocations_left--;
    resume(tracer, thread, is_breakpoint ? NEED_VISIT : NEED_NOTHING);
    return true;
}

/* `stopped_at` is where the thread really was, which may be in a copy. */
static void on_signal(struct tracer *tracer, struct thread *thread, int number, uint64_t stopped_at,
                      bool was_checking)
{
    siginfo_t signal = {0};
    trace(PTRACE_GETSIGINFO, thread->id, 0, (long)&signal);
    if (number == SIGTRAP && on_own_trap(tracer, thread, signal.si_code))
        return;
    bool is_fault = signal.si_code > 0 &&
                    (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE);
    if (is_fault && was_checking) { /* the code is gone, or can be run but not read */
        breakpoints_lift(thread->space, thread->registers.rip);
        go_on_changed(thread, PTRACE_SINGLESTEP, 0);
        return;
    }
    if (is_fault && stopped_at == thread->space->landmark.moved_to) {
        thread->registers.rip = thread->space->landmark.address;
        landmark_lift(thread->space);
    }
    if (is_fault && (uintptr_t)signal.si_addr == stopped_at) {
        memcpy(&signal.si_addr, &thread->registers.rip, sizeof signal.si_addr);
        trace(PTRACE_SETSIGINFO, thread->id, 0, (long)&signal);
    }
    enum disposition disposition = disposition_of(thread->id, number);
    if (disposition == SIGNAL_IGNORED) {
        undo_interruption(tracer, thread);
        resume(tracer, thread, NEED_NOTHING);
    } else if (disposition == SIGNAL_CAUGHT && must_be_traced(tracer, thread)) {
        thread->is_in_handler = true;
        go_on_changed(thread, PTRACE_SINGLESTEP, number); /* which stops at the handler */
    } else {
        run_free(tracer, thread, number);
    }
}

static void on_end(struct tracer *tracer, struct thread *thread)
{
    if (thread->id == tracer->program) {
        tracer->record->progress.wait_status = thread->status;
        tracer->has_ended = true;
    }
    threads_remove(tracer, thread);
}

void stops_handle(struct tracer *tracer, struct thread *thread)
{
    int number = WSTOPSIG(thread->status), event = thread->status >> 16;
    thread->has_status = thread->is_interrupted = false;
    tracer->effort += STOP_EFFORT;
    if (!WIFSTOPPED(thread->status)) {
        on_end(tracer, thread);
        return;
    }
    if (trace(PTRACE_GETREGS, thread->id, 0, (long)&thread->registers) != 0)
        return; /* it has been killed, and its end is yet to come */
    if (!thread->space && event != PTRACE_EVENT_EXEC) {
        go_on(thread, PTRACE_CONT, event ? 0 : number);
        return;
    }
    if (thread->space)
        thread->space->map.process = thread->id;
    uint64_t stopped_at = thread->registers.rip, calls = tracer->scope.calls_begun;
    bool was_in_copies = thread->state == THREAD_IN_COPIES && event != PTRACE_EVENT_EXEC;
    bool was_checking = was_in_copies && leave_copies(tracer, thread);
    if (tracer->record->progress.stop)
        return;
    if (number != SYSTEM_CALL_STOP && (!event || event == PTRACE_EVENT_STOP)) {
        thread->call.block = NULL;
        if (thread->remainder.is_running) /* it had yet to start */
            thread->registers = thread->remainder.result;
        thread->remainder.is_running = false;
    }
    if (number == SYSTEM_CALL_STOP && was_in_copies) {
        thread->registers.orig_rax = UINT64_MAX;
        resume(tracer, thread, tracer->scope.calls_begun > calls + 1 ? NEED_TURN : NEED_NOTHING);
    } else if (number == SYSTEM_CALL_STOP) {
        on_call_stop(tracer, thread);
    } else if (event == PTRACE_EVENT_STOP && number != SIGTRAP && !tracer->has_ended) {
        go_on_changed(thread, PTRACE_LISTEN, 0); /* as by Ctrl-Z */
    } else if (event == PTRACE_EVENT_STOP) {
        undo_interruption(tracer, thread);
        resume(tracer, thread, NEED_NOTHING);
    } else if (event) {
        on_event(tracer, thread, event);
    } else {
        on_signal(tracer, thread, number, stopped_at, was_checking);
    }
}
