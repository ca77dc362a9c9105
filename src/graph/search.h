/* The search driver. It owns seeds, the budget, threads, progress and cancellation; the user brings
 * the method, as a step that advances one of a fixed number of independent streams.
 *
 * The search goes in rounds. In a round each stream takes steps until it has spent `round_work`,
 * alone and on any thread; between rounds the user may pass the best from stream to stream. So
 * unless the clock or a cancellation ends it, the result does not depend on the threads.
 */
#ifndef GRAPH_SEARCH_H
#define GRAPH_SEARCH_H

#include "base/random.h"

#include <makespan/base.h>
#include <makespan/effort.h>

/* The cost of a step that found nothing acceptable. */
#define SEARCH_REJECTED INT64_MAX

struct search_step {
    int64_t cost;   /* of this stream's best so far, which the user keeps; less is better */
    int64_t work;   /* spent in this step, in the user's own unit; counts as at least 1 */
    bool exhausted; /* this stream has nothing more to try */
};

struct search_plan {
    size_t stream_count; /* never taken from the number of threads, unless effort.seconds is set */
    void *user;
    /* May touch only the state of its own stream. Clock and cancellation are read between steps. */
    struct search_step (*step)(void *user, size_t stream, struct random *random);
    /* Optional; runs alone, and only when another round follows. `best` has the least cost. */
    void (*between_rounds)(void *user, size_t best);
    /* Optional; runs alone. For the progress line, where a bound holds for one solution only. */
    int64_t (*bound_of)(void *user, size_t stream);

    int64_t work_budget; /* for all streams together; not used when effort.seconds is set */
    int64_t round_work;  /* for each stream; 0 means one step */
    int64_t lower_bound; /* the search ends when a cost meets it */
    makespan_effort effort;
    const makespan_control *control;
    const char *unit;  /* of a cost, for the progress line; may be NULL */
    double cost_scale; /* the progress line shows costs times this, unless it is 0 */
};

enum search_end {
    SEARCH_MET_BOUND,
    SEARCH_EXHAUSTED,
    SEARCH_OUT_OF_BUDGET, /* work or time */
    SEARCH_CANCELLED
};

struct search_result {
    size_t stream; /* the first with the least cost; only its state is sure to be repeatable */
    int64_t cost;  /* SEARCH_REJECTED where no stream found anything */
    int64_t work;
    enum search_end end;
};

/* Stream 0 always takes at least one step. */
struct search_result search_run(const struct search_plan *plan);

#endif
