/* Decides which faults any execution of a trace can reach. */
#ifndef SYNC_DECIDE_DECIDE_H
#define SYNC_DECIDE_DECIDE_H

#include "base/control.h"
#include "sync/check/decision.h"

/* A unit of work is about one step of the machine. */
#define SYNC_DEFAULT_BUDGET ((int64_t)400000000)

/* Gives up at the first fault of the kinds in `stop_at`. */
NEVER_NULL struct decision *sync_decide(struct arena *arena, const struct trace *trace,
                                        int64_t budget, const makespan_control *control,
                                        unsigned stop_at);

/* Fails where the caller has cancelled. */
static inline bool sync_may_continue(const makespan_control *control, makespan_error *error)
{
    return !control_cancelled(control) ||
           fail_with(error, MAKESPAN_UNDECIDED, NOWHERE, "it was cancelled");
}

#endif
