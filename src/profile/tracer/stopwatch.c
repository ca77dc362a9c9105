/* Choosing between a landmark and loop copies, and judging what either has counted. */
#include "profile/tracer/stopwatch.h"

#include "profile/tracer/choice.h"
#include "profile/tracer/loops.h"

#include <math.h>

enum {
    /* A landmark slows a loop whose rounds are shorter than this in the model, unless they prove to
     * be much longer on the processor. */
    LEAST_CYCLES_A_RUN = 16,
    LEAST_MEASURED_CYCLES_A_RUN = 48,
    CHEAP_CYCLES_A_RUN = 200,
    MOST_TIMING_TICKS = 25,
    LEAST_LOOKS_INSIDE = 4,
    /* With more effort than this, the program has left its loop copies. */
    MOST_LOOPING_EFFORT = 10000,
    THREAD_EFFORT = 1000,         /* more for each, which must be stopped and started */
    LOGGED_INSTRUCTIONS = 100000, /* that each may still have in its log when a window closes */
};

#define LEAST_SECONDS 0.0015
#define LOOPING_SECONDS 0.01
/* What is not in a loop copy runs ten or twenty times slower than it should. The window can only
 * suggest the share: as tracing slows the loop, threads that wake by the clock weigh more there. */
#define LEAST_LOOPED_SHARE 0.98
#define PROMISING_SHARE 0.9
#define SURE_SHARE 0.995

/* ---- Landmarks */

/* 0 for one that has gone. */
static double process_seconds(pid_t process)
{
    struct cpu_time time;
    return tracee_process_time(process, &time) ? time.seconds : 0;
}

static void set_landmark(struct stopwatch *watch)
{
    struct choice choice = choose_landmark(watch->tracer, watch->instructions);
    if (!choice.thread)
        return;
    watch->method = BY_LANDMARK;
    watch->space = choice.thread->space;
    watch->space->users++;
    watch->process = choice.thread->process;
    watch->since = process_seconds(watch->process);
    watch->instructions_a_run = choice.instructions_a_run;
}

static void lift_landmark(struct stopwatch *watch)
{
    if (watch->space)
        landmark_lift(watch->space);
    space_release(watch->space);
    watch->space = NULL;
}

static double predicted_cycles_a_run(const struct stopwatch *watch)
{
    const struct timing_settings *timing = &watch->tracer->record->settings.timing;
    return watch->predicted_seconds / (timing->tick_seconds * timing->ticks_per_cycle) *
           watch->instructions_a_run / watch->instructions;
}

bool stopwatch_is_cheap(const struct stopwatch *watch)
{
    return watch->space && predicted_cycles_a_run(watch) >= CHEAP_CYCLES_A_RUN;
}

/* The landmark is read each time, since it cannot be once its process has ended. */
bool stopwatch_look(struct stopwatch *watch, struct phase *phase)
{
    threads_stop_running(watch->tracer);
    uint64_t runs = watch->space ? landmark_count(watch->space) : 0;
    double seconds = runs ? process_seconds(watch->process) - watch->since : 0;
    if (seconds > 0) {
        watch->runs = runs;
        watch->seconds = seconds;
    }
    return phase_is_left(phase, watch->tracer, watch->space);
}

static bool try_stop_landmark(struct stopwatch *watch, struct phase *phase)
{
    bool is_in_phase = !stopwatch_look(watch, phase);
    if (watch->seconds < LEAST_SECONDS && ++watch->ticks < MOST_TIMING_TICKS)
        return false;
    watch->is_in_phase = is_in_phase;
    lift_landmark(watch);
    return true;
}

/* It counts nothing while other phases take their turns, so their time is left out. Where few looks
 * tell how much that is, it may not make the processor faster than the model. */
static double read_landmark(struct stopwatch *watch, const struct phase *phase)
{
    lift_landmark(watch);
    if (watch->runs < LEAST_LANDMARK_RUNS)
        return 0;
    double whole =
        watch->seconds * watch->instructions / ((double)watch->runs * watch->instructions_a_run);
    double native = whole * phase_share(phase);
    if (phase->looks_inside < LEAST_LOOKS_INSIDE)
        native = fmax(native, fmin(whole, watch->predicted_seconds));
    double cycles = predicted_cycles_a_run(watch), ratio = native / watch->predicted_seconds;
    if (cycles < LEAST_CYCLES_A_RUN && cycles * ratio < LEAST_MEASURED_CYCLES_A_RUN)
        return 0;
    return ratio >= FASTEST_RATIO && (ratio <= SLOWEST_RATIO || watch->is_in_phase) ? native : 0;
}

/* ---- Loop copies */

static void start_loops(struct stopwatch *watch)
{
    struct tracer *tracer = watch->tracer;
    lift_landmark(watch);
    watch->method = BY_LOOPS;
    watch->since = threads_time(tracer).seconds;
    watch->effort = tracer->effort;
    watch->outside_instructions = tracer->record->progress.outside_instructions;
    tracer->looped = 0;
}

/* It ends as soon as the program leaves its loops, while the count is still of use. */
static bool try_stop_loops(struct stopwatch *watch, bool is_tick)
{
    struct tracer *tracer = watch->tracer;
    uint64_t threads = tracer->threads.count;
    watch->unlooped =
        (double)(tracer->record->progress.outside_instructions - watch->outside_instructions);
    bool has_left =
        tracer->effort - watch->effort > MOST_LOOPING_EFFORT + threads * THREAD_EFFORT ||
        watch->unlooped >
            (double)(threads * LOGGED_INSTRUCTIONS) + (1 - SURE_SHARE) * (double)tracer->looped;
    if (!has_left && !(is_tick && threads_time(tracer).seconds - watch->since >= LOOPING_SECONDS))
        return false;
    threads_stop_running(tracer);
    watch->seconds = threads_time(tracer).seconds - watch->since;
    return true;
}

static double read_loops(const struct stopwatch *watch)
{
    double looped = (double)watch->tracer->looped, all = looped + watch->unlooped;
    return watch->seconds >= LEAST_SECONDS && looped > LEAST_LOOPED_SHARE * all
               ? watch->seconds * watch->instructions / all
               : 0;
}

/* ---- Either */

struct stopwatch stopwatch_start(struct tracer *tracer, double instructions,
                                 double predicted_seconds)
{
    struct stopwatch watch = {tracer, instructions, predicted_seconds};
    set_landmark(&watch);
    if (!stopwatch_is_cheap(&watch) &&
        loops_copy(tracer, instructions) >= (watch.space ? SURE_SHARE : PROMISING_SHARE))
        start_loops(&watch);
    return watch;
}

bool stopwatch_try_stop(struct stopwatch *watch, struct phase *phase, bool is_tick)
{
    return watch->method == BY_LOOPS ? try_stop_loops(watch, is_tick)
                                     : is_tick && try_stop_landmark(watch, phase);
}

double stopwatch_read(struct stopwatch *watch, const struct phase *phase)
{
    return watch->method == BY_LOOPS ? read_loops(watch) : read_landmark(watch, phase);
}
