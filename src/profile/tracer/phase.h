/* Whether a program that runs free is still in the code that the last window saw. */
#ifndef PROFILE_TRACER_PHASE_H
#define PROFILE_TRACER_PHASE_H

#include "profile/tracer/tracer.h"

/* Start one as `{{arena}}`. */
struct phase {
    struct map last_windows; /* in which each function ran */
    uint32_t window;
};

/* For a window that has just closed, whose blocks still have their runs. */
void phase_begin(struct phase *phase, const struct tracer *tracer);

/* By the threads that threads_stop_running has just stopped: some are at work, and none of them in
 * a function that ran in the window. */
bool phase_is_left(const struct phase *phase, struct tracer *tracer);

#endif
