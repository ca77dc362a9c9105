/* How long a window's instructions take at the program's own speed, with no hardware counter.
 *
 * Just after the window, either a landmark counts its runs (landmark.h), or the window's tight loop
 * runs as a loop copy (loops.h). The count over the CPU time is the rate.
 */
#ifndef PROFILE_TRACER_STOPWATCH_H
#define PROFILE_TRACER_STOPWATCH_H

#include "profile/tracer/phase.h"

/* A landmark that shows a time further than this from the model's has met another phase. Only page
 * faults make the same code slower still. */
#define FASTEST_RATIO 0.25
#define SLOWEST_RATIO 16.0

enum method { BY_NOTHING, BY_LANDMARK, BY_LOOPS };

struct stopwatch {
    struct tracer *tracer;
    double instructions, predicted_seconds; /* of the window */
    enum method method;
    double since, seconds; /* in CPU time; the second up to the last look */

    /* Processes get unequal shares of the processors, so that the landmark's own gives the rate. */
    struct space *space; /* NULL once it is lifted */
    pid_t process;
    double instructions_a_run;
    uint64_t runs;
    unsigned ticks;
    bool is_in_phase;

    /* The tracer's counts at the start. */
    uint64_t effort, outside_instructions;
    double unlooped; /* instructions since */
};

/* For a window that has just closed. With BY_LOOPS, the threads must go on in counting copies. */
struct stopwatch stopwatch_start(struct tracer *tracer, double instructions,
                                 double predicted_seconds);

/* Whether it has a landmark that slows the program too little to matter, and so may stay. */
bool stopwatch_is_cheap(const struct stopwatch *watch);

/* Stops the running threads to see where they are, and returns whether they have left the phase. */
bool stopwatch_look(struct stopwatch *watch, struct phase *phase);

/* Stops it and returns true, if it has counted for long enough or can count no more. */
bool stopwatch_try_stop(struct stopwatch *watch, struct phase *phase, bool is_tick);

/* Once the threads have gone on, or ended. 0 where it has no answer. */
double stopwatch_read(struct stopwatch *watch, const struct phase *phase);

#endif
