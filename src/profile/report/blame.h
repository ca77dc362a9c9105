/* The record's sites, summed by function and by source line. */
#ifndef PROFILE_REPORT_BLAME_H
#define PROFILE_REPORT_BLAME_H

#include "profile/binary/locate.h"
#include "profile/report/pattern.h"
#include "profile/run/run.h"

enum count {
    COUNT_INSTRUCTIONS, /* or samples */
    COUNT_UNKNOWN,
    COUNT_SOFTWARE_PREFETCHES,
    COUNT_COMPUTE_VERTICES,
    COUNT_CONTROL_VERTICES,
    COUNT_MEMORY_WORK,
    COUNT_LOADS,
    COUNT_STORES,
    COUNT_BYTES,
    COUNT_SPILLS,
    COUNT_RELOADS,
    COUNT_SINGLE_FLOPS,
    COUNT_DOUBLE_FLOPS,
    COUNT_VECTOR_FLOPS,
    COUNT_MISSES, /* that go to memory, in the model that was chosen */
    COUNT_PATH,   /* its time on the critical path, in that model */
    COUNT_DELAY,  /* what REFERENCE_NS more would add to that, in the default model */
    /* What its misses of some kinds would take, if none overlapped. */
    COUNT_CONFLICT_COST,
    COUNT_IRREGULAR_COST,
    COUNT_FALSE_SHARING_COST,
    COUNT_PAGE_WALKS,
    COUNT_SAVED, /* of its time, in each lane */
    COUNT_HANDOVERS = COUNT_SAVED + BLAMED_LANES,
    COUNT_LEVEL_MISSES = COUNT_HANDOVERS + SHARING_KINDS,
    COUNT_LEVEL_CONFLICTS = COUNT_LEVEL_MISSES + MOST_LEVELS,
    COUNT_LEVEL_PATTERNS = COUNT_LEVEL_CONFLICTS + MOST_LEVELS,
    COUNT_PATTERNS = COUNT_LEVEL_PATTERNS + MOST_LEVELS * PATTERNS,
    COUNT_SPARED = COUNT_PATTERNS + PATTERNS, /* misses of a small cache that hit, by pattern */
    COUNT_PREFETCHES = COUNT_SPARED + PATTERNS,
    COUNT_USEFUL_PREFETCHES = COUNT_PREFETCHES + PREFETCHERS,
    COUNT_KINDS = COUNT_USEFUL_PREFETCHES + PREFETCHERS
};

/* A function, a line, or everything. */
struct culprit {
    const char *name;     /* a line's is "path:number" */
    const char *function; /* for a line, the one that it weighs most in */
    struct place place;   /* for a function, its heaviest line */
    bool is_system;       /* in the C library or its like, which the user will not change */
    bool is_in_library;   /* its heaviest instruction is, whatever line that is blamed on */
    uint32_t object;      /* that its heaviest instruction misses in */
    double weight, heaviest_part;
    double counts[COUNT_KINDS];
};

typedef ARRAY(struct culprit) culprit_list;

struct blame {
    struct culprit total;
    culprit_list functions, lines; /* the heaviest first */
    bool program_has_lines;
};

/* The places last as long as the locator. */
struct blame profile_blame(const struct run *run, struct locator *locator);

/* That of its misses, each by what it costs; or where it has hardly any, of most of its accesses.
 */
enum pattern profile_pattern_of(const struct culprit *culprit);

static inline double ratio(double part, double whole)
{
    return whole ? part / whole : 0;
}

static inline double share_of(const struct blame *blame, const struct culprit *culprit,
                              enum count count)
{
    return ratio(culprit->counts[count], blame->total.counts[count]);
}

static inline double flops_of(const struct culprit *culprit)
{
    return culprit->counts[COUNT_SINGLE_FLOPS] + culprit->counts[COUNT_DOUBLE_FLOPS];
}

#endif
