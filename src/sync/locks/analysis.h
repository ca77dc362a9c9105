/* What the steps of the argument in locks.h share. */
#ifndef SYNC_LOCKS_ANALYSIS_H
#define SYNC_LOCKS_ANALYSIS_H

#include "sync/locks/locks.h"

/* One semaphore, or several that pass one count round, as `free` and `full` do. It is named by the
 * number of one of them. */
struct lock {
    int64_t count;
    bool holds; /* each of its signals has been found to end a section */
};

/* From a wait on a lock to the signal that gives the same count back, on any engine. */
struct section {
    uint32_t lock;
    bool is_exclusive; /* it takes over half of the count; others exclude only such sections */
};

/* A command that starts after a section has, and finishes before it does, in every execution. */
struct membership {
    uint32_t command, section;
};

struct lock_analysis {
    struct arena *arena;
    struct decision *decision; /* its trace, its first run, and its budget */
    bool *is_relaxed;          /* for each object */
    struct trace relaxed;
    struct order order; /* of that */
    uint32_t *lock_of;  /* for each object; NONE for none */
    struct lock *locks; /* by their names */
    ARRAY(struct section) sections;
    ARRAY(struct membership) members;
    uint32_t *guards; /* for each access that has a `lock`: its section */
};

/* The first run is also one of a trace that has fewer waits. */
struct order sync_order_relaxed(struct lock_analysis *analysis, const struct trace *trace);

/* Fills in `lock_of` and `locks`: with the relaxed semaphores each by itself, or with `joins`, with
 * those that pass a count round joined. False where none are joined. */
bool sync_choose_locks(struct lock_analysis *analysis, bool joins);
/* Fills in `sections` and `members`. For single locks, true shows that nothing hangs. */
bool sync_find_sections(struct lock_analysis *analysis);
/* True where the counts of the semaphores and flags show that nothing hangs. */
bool sync_counts_rule_out_deadlock(struct lock_analysis *analysis);
/* Fills in `guards`, and the `lock` of each access of `relaxed`. */
void sync_choose_guards(struct lock_analysis *analysis);
/* For a trace with no race: whether every execution reads the versions that the first run did. */
bool sync_versions_are_fixed(struct lock_analysis *analysis);

#endif
