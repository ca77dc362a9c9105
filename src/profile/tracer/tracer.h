/* The native tracer: a program of its own, which starts the user's and follows all that it starts.
 *
 * A thread either runs free, on its own code, or runs copies (copier.h) whose log goes through the
 * engine. It changes between the two at a stop, and it makes every system call from its own code.
 *
 *     main.c          starts the program, and waits for stops
 *     stops.c         what each kind of stop leads to
 *     threads.c       threads and processes as they come and go
 *     replay.c        from a log to the engine
 *     system_calls.c  what a system call means to the models
 *     sampler.c       the windows of a long run
 *     stopwatch.c     the native time of each, by a landmark (choice.c) or a tight loop (loops.c)
 *     phase.c         whether the program has moved on from the last
 *     hot.c           --hot, which only asks running threads where they are
 */
#ifndef PROFILE_TRACER_TRACER_H
#define PROFILE_TRACER_TRACER_H

#include "profile/tracer/callers.h"
#include "profile/tracer/interruption.h"
#include "profile/tracer/scope.h"

enum thread_state {
    THREAD_UNCLAIMED, /* it has stopped before its parent has told of it */
    THREAD_FREE,
    THREAD_IN_COPIES,
    THREAD_WATCHED, /* on its own code, until a system call starts or ends */
    THREAD_STEPPING,
    THREAD_GONE
};

struct thread {
    pid_t id, process;
    enum thread_state state;
    struct space *space; /* NULL until the program has been started */
    bool has_status, is_interrupted, is_exiting, has_called_exec;
    int status; /* of a stop that is yet to be handled */
    thread_registers registers;
    struct remainder remainder;

    /* While it runs copies. */
    uint64_t area, own_gs_base;
    uint64_t replayed; /* how far its log has been */
    int64_t allowance; /* that it was given for counting copies */
    struct addressing addressing;

    struct core *core;  /* NULL until it is first traced */
    uint64_t measured;  /* instructions, in the open window */
    bool is_in_handler; /* of a signal, which may follow the clock, so gets no landmark */
    struct model_time born;
    struct visit visit;
    struct callers callers;
    struct {
        struct traced_block *block; /* while it is on its way to the call */
        uint64_t number, arguments[2];
        double started; /* in its CPU time; 0 unless the call is measured */
        bool is_open;
    } call;
    struct {
        uint64_t frame; /* 0 outside an allocator */
        uint64_t bytes, result_at;
        struct call_site caller;
    } allocation;
};

enum { FUTEX_SLOTS = 256 };

struct tracer {
    struct arena *arena;
    struct record *record;
    struct engine *engine;
    struct origins *origins;
    struct scope scope;
    pid_t program;
    bool has_ended; /* the program has; what it has left running is being let go */
    ARRAY(struct thread *) threads;
    ARRAY(struct core *) free_cores;
    struct cpu_time ended_time; /* of the processes that have ended */
    bool has_captured;          /* the free threads, since tracing last began */
    bool counts_loops;          /* in loop copies, and all else in counting copies */
    uint64_t looped;            /* instructions so far, of threads that have left those */
    unsigned allocations_left;  /* that may still stop a free thread */
    uint64_t effort; /* of tracing so far, in measured instructions that would take as long */

    /* replay.c */
    uint64_t *logs[2];
    const struct thread *replaying;
    uint64_t stack_pointer;
    bool counts_runs;

    /* system_calls.c */
    struct futex {
        struct model_time time;
        bool was_woken;
    } futexes[FUTEX_SLOTS];
    struct model_time last_exit;
    double least_call_seconds;
};

/* threads.c */
struct thread *threads_find(const struct tracer *tracer, pid_t id);
struct thread *threads_add(struct tracer *tracer, pid_t id);
void threads_adopt(struct tracer *tracer, struct thread *parent, pid_t child);
void threads_exec(struct tracer *tracer, struct thread *thread, pid_t former_id);
void threads_exit(struct tracer *tracer, struct thread *thread);
void threads_remove(struct tracer *tracer, struct thread *thread);
bool threads_give_core(struct tracer *tracer, struct thread *thread);
/* Takes the stops that are there, after waiting for one or for the next tick. */
void threads_wait(struct tracer *tracer);
/* Asks the free threads that are running, or waiting for a lock, to stop. */
void threads_capture(struct tracer *tracer);
/* Stops those that are running, so that their CPU time is exact. They keep their status. */
void threads_stop_running(struct tracer *tracer);
/* Where one that has just been stopped so was. False for any other. */
bool threads_interrupted_at(struct tracer *tracer, const struct thread *thread,
                            struct origin *origin);
struct cpu_time threads_time(const struct tracer *tracer);

/* stops.c: deals with a thread's status, and lets it go on. */
void stops_handle(struct tracer *tracer, struct thread *thread);

/* replay.c */
void replay_start(struct tracer *tracer);
/* Up to `end`. Of the last entry only `done` instructions have run, and `next_address` follows. */
void replay_log(struct tracer *tracer, struct thread *thread, uint64_t end, unsigned done,
                uint64_t next_address);
/* What the other threads have logged, while they run on. */
void replay_others(struct tracer *tracer, const struct thread *thread);
/* Clears what was counted while `counts_runs` held. */
void replay_forget_runs(struct tracer *tracer);
/* An instruction that the thread runs on its own code. Returns whether it is measured. */
bool replay_own(struct tracer *tracer, struct thread *thread, struct traced_block *traced);

/* system_calls.c */
void system_call_start(struct tracer *tracer, struct thread *thread);
void system_call_end(struct tracer *tracer, struct thread *thread);

#endif
