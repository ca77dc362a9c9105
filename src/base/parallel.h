/* Running independent jobs on several threads. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include <stddef.h>

/* The cores that this process may run on. */
int parallel_core_count(void);

/* Calls job(user, 0) to job(user, job_count - 1), starting them in that order, and returns when all
 * have ended. It uses at most `threads` threads, the caller's among them; 0 means one for each
 * core. Where a thread cannot be had, the others do its share. */
void parallel_run(size_t job_count, int threads, void (*job)(void *user, size_t index), void *user);

#endif
