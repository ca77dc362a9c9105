/* How hard a search tries. */
#ifndef MAKESPAN_EFFORT_H
#define MAKESPAN_EFFORT_H

#include <stdint.h>

/* Zeroed, this is the default: a fixed amount of work on all cores. Unless `seconds` is set, a
 * seed gives the same result on any machine and any number of threads. */
typedef struct makespan_effort {
    uint64_t seed;
    double seconds; /* search for this long instead */
    int threads;    /* at most this many; 0 for one on each core */
} makespan_effort;

#endif
