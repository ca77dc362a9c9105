/* What is known of a program's settings so far.
 *
 * A setting's trace lasts only while it is looked at, so all that is kept here is text and numbers.
 * A function that also takes a decision looks at the latest outcome, whose trace was decided so.
 */
#ifndef SYNC_REPORT_REPORT_H
#define SYNC_REPORT_REPORT_H

#include "sync/decide/decide.h"
#include "sync/proof/counts.h"
#include "sync/report/finding.h"
#include "verdict/verdict.h"

#include <makespan/sync.h>

struct engine_time {
    const char *name;
    int64_t busy, waiting, gaps, longest_gap;
};

struct timing {
    int64_t total, bound, commands, sync_operations;
    bool ends; /* the timed run did not deadlock */
    ARRAY(struct engine_time) engines;
};

struct outcome {
    const int64_t *values;
    const char *name; /* "n=2 fused=0" */
    uint32_t mode;
    bool is_largest; /* of its mode */
    unsigned faults;
    size_t races; /* pairs of statements */
    bool is_complete, has_unknown_fence;
    enum method method;
    struct timing timing;
};

enum origin {
    ORIGIN_USER,
    ORIGIN_SYNC,   /* a wait that seems idle is needed at some other count */
    ORIGIN_DERIVED /* the same, and it is safe at every count by construction */
};

struct report {
    struct arena *arena;
    makespan_verdict *verdict;
    makespan_check_options options;
    const struct program *program; /* NULL for a recording */
    enum origin origin;
    const char *source;
    const struct site *sites;
    size_t site_count;
    ARRAY(struct outcome) outcomes;
    ARRAY(const char *) modes; /* a mode is the settings that agree in all but their trip counts */
    ARRAY(struct finding *) findings;
    struct map finding_numbers;
    /* What is known of the open ranges, and of the counts past the closed ones; or NULL. */
    const struct counts *open, *beyond;
    /* What each statement did: see facts.h. */
    struct site_facts *site_facts;
    struct map facts_by_mode;
};

static inline bool is_proved(const struct outcome *outcome)
{
    return outcome->is_complete && !outcome->faults;
}

#endif
