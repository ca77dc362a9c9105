/* Runs the machine in time. */
#ifndef SYNC_CHECK_RUN_H
#define SYNC_CHECK_RUN_H

#include "sync/check/machine.h"

enum pace {
    PACE_INSTANT, /* nothing takes time, so this is issue order as far as the waits allow */
    PACE_NOMINAL, /* nominal durations, overlapping where the engine lets them */
    PACE_TIMED    /* nominal durations, one command at a time on each engine */
};

struct run_plan {
    enum pace pace;
    const int64_t *slowness; /* NULL, or a factor on each engine's durations */
    uint32_t held[2];        /* steps that wait until nothing else can move */
    int held_count;          /* two are the ends of two commands, which race if both start */
    unsigned stop_at;        /* faults that end the run */
};

struct observer {
    void (*see)(void *user, uint32_t step, int64_t time);
    void *user;
};

/* Runs a new machine to a standstill, and returns the time then. `observer.see` may be NULL. */
int64_t sync_run(struct machine *machine, const struct run_plan *plan, struct observer observer);
/* The same, which adds the steps to a list in the machine's arena. */
void sync_run_recorded(struct machine *machine, const struct run_plan *plan, index_list *steps);

#endif
