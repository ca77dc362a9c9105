/* Runs the streams of a search in rounds. */
#include "graph/search.h"

#include "base/control.h"
#include "base/parallel.h"
#include "base/text.h"

#include <assert.h>
#include <stdatomic.h>

#define SECONDS_BETWEEN_PROGRESS 0.1

struct stream {
    struct random random;
    int64_t cost, work;
    bool exhausted;
};

struct driver {
    const struct search_plan *plan;
    struct stream *streams;
    double began, last_progress;
    /* The first stream that has met the bound. Later ones cannot win, so they may stop at once;
     * earlier ones must end their round, or the winner would depend on the threads. */
    atomic_size_t winner;
    atomic_bool cancelled; /* kept, as the callback need not say so twice */
};

static bool out_of_time(const struct driver *driver)
{
    double seconds = driver->plan->effort.seconds;
    return seconds > 0 && clock_seconds() - driver->began >= seconds;
}

static bool is_cancelled(struct driver *driver)
{
    if (control_cancelled(driver->plan->control))
        driver->cancelled = true;
    return driver->cancelled;
}

static bool may_step(struct driver *driver, size_t index, const struct stream *stream)
{
    bool is_very_first = index == 0 && stream->work == 0;
    return is_very_first || (!stream->exhausted && index < driver->winner && !out_of_time(driver) &&
                             !is_cancelled(driver));
}

static void record_winner(struct driver *driver, size_t index)
{
    size_t winner = driver->winner;
    while (index < winner && !atomic_compare_exchange_weak(&driver->winner, &winner, index))
        continue;
}

static void run_stream_for_round(void *user, size_t index)
{
    struct driver *driver = user;
    const struct search_plan *plan = driver->plan;
    struct stream stream = driver->streams[index]; /* a copy, as neighbours share a cache line */
    int64_t round_end = stream.work + (plan->round_work > 0 ? plan->round_work : 1);
    while (stream.work < round_end && may_step(driver, index, &stream)) {
        struct search_step step = plan->step(plan->user, index, &stream.random);
        stream.work += step.work > 0 ? step.work : 1;
        stream.exhausted = step.exhausted;
        stream.cost = step.cost < stream.cost ? step.cost : stream.cost;
        if (stream.cost <= plan->lower_bound)
            record_winner(driver, index);
    }
    driver->streams[index] = stream;
}

/* Streams after the winner stopped wherever they were, so they are left out of the result. */
static bool has_ended(struct driver *driver, struct search_result *result)
{
    const struct search_plan *plan = driver->plan;
    *result = (struct search_result){.cost = SEARCH_REJECTED};
    bool all_exhausted = true;
    for (size_t i = 0; i < plan->stream_count && i <= driver->winner; i++) {
        if (driver->streams[i].cost < result->cost) {
            result->cost = driver->streams[i].cost;
            result->stream = i;
        }
        result->work += driver->streams[i].work;
        all_exhausted &= driver->streams[i].exhausted;
    }
    if (result->cost <= plan->lower_bound)
        result->end = SEARCH_MET_BOUND;
    else if (all_exhausted)
        result->end = SEARCH_EXHAUSTED;
    else if (is_cancelled(driver))
        result->end = SEARCH_CANCELLED;
    else if (plan->effort.seconds > 0 ? out_of_time(driver) : result->work >= plan->work_budget)
        result->end = SEARCH_OUT_OF_BUDGET;
    else
        return false;
    return true;
}

static const char *cost_text(struct arena *arena, const struct search_plan *plan, int64_t cost)
{
    bool scaled = plan->cost_scale > 0 && plan->cost_scale != 1;
    return scaled ? arena_format(arena, "%.12g", (double)cost * plan->cost_scale)
                  : text_count(arena, cost);
}

static void show_progress(struct driver *driver, const struct search_result *result)
{
    const struct search_plan *plan = driver->plan;
    double now = clock_seconds();
    if (now - driver->last_progress < SECONDS_BETWEEN_PROGRESS)
        return;
    driver->last_progress = now;
    struct arena *arena = arena_create();
    struct text line = {arena};
    if (result->cost == SEARCH_REJECTED)
        text_add(&line, "nothing found yet");
    else
        text_format(&line, "best %s%s%s, bound %s", cost_text(arena, plan, result->cost),
                    plan->unit ? " " : "", plan->unit ? plan->unit : "",
                    cost_text(arena, plan,
                              plan->bound_of ? plan->bound_of(plan->user, result->stream)
                                             : plan->lower_bound));
    if (plan->effort.seconds > 0)
        text_format(&line, "; %.1f of %g s", now - driver->began, plan->effort.seconds);
    else
        text_format(&line, "; %.0f%%", 100 * (double)result->work / (double)plan->work_budget);
    control_progress(plan->control, "searching: %s", text_string(&line));
    arena_destroy(arena);
}

struct search_result search_run(const struct search_plan *plan)
{
    assert(plan->stream_count > 0);
    struct arena *arena = arena_create();
    double now = clock_seconds();
    struct driver driver = {plan, arena_array(arena, struct stream, plan->stream_count), now, now,
                            SIZE_MAX};
    for (size_t i = 0; i < plan->stream_count; i++)
        driver.streams[i] =
            (struct stream){{hash_combine(hash_mix(plan->effort.seed), i)}, SEARCH_REJECTED};
    struct search_result result;
    for (;;) {
        parallel_run(plan->stream_count, plan->effort.threads, run_stream_for_round, &driver);
        if (has_ended(&driver, &result))
            break;
        show_progress(&driver, &result);
        if (plan->between_rounds)
            plan->between_rounds(plan->user, result.stream);
    }
    arena_destroy(arena);
    return result;
}
