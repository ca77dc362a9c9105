/* Whether a program that runs free is still in the code that the last window saw. */
#ifndef PROFILE_TRACER_PHASE_H
#define PROFILE_TRACER_PHASE_H

#include "profile/tracer/tracer.h"

/* Start one as `{{arena}}`. */
struct phase {
    struct map last_windows; /* in which each piece of code ran */
    uint32_t window;
    unsigned looks, looks_inside; /* at threads that were at work, since that window */
};

/* For a window that has just closed, whose blocks still have their runs. */
void phase_begin(struct phase *phase, const struct tracer *tracer);

/* Looks at the threads that threads_stop_running has just stopped, and counts those of `timed`.
 * Returns whether some are at work, and none of them in the window's code. */
bool phase_is_left(struct phase *phase, struct tracer *tracer, const struct space *timed);

/* Of the time since the window, by those looks. It began inside. */
static inline double phase_share(const struct phase *phase)
{
    return (phase->looks_inside + 1.0) / (phase->looks + 1);
}

#endif
