/* Tight loops. A landmark would slow one, and it may have no instruction long enough to be one. So
 * a window that was spent in such a loop is timed by running a loop copy of it (copier.h). */
#ifndef PROFILE_TRACER_LOOPS_H
#define PROFILE_TRACER_LOOPS_H

#include "profile/tracer/tracer.h"

/* For the last window, which had so many instructions. Returns the share that has loop copies. */
double loops_copy(const struct tracer *tracer, double instructions);

#endif
