/* Deciding when each window opens and closes, and what it weighs. */
#include "profile/tracer/sampler.h"

#include "base/control.h"
#include "base/random.h"
#include "profile/model/estimate.h"
#include "profile/tracer/stopwatch.h"

#include <math.h>

enum {
    /* These are efforts: see struct tracer. */
    WHOLE_EFFORT = 50000000,
    MOST_WINDOW_EFFORT = 4000000,
    WINDOW_INSTRUCTIONS = 1000000,
    /* Warming goes on in slices, until the last cache has been filled once or misses are rare. */
    WARMING_SLICE = 1000000,
    MOST_WARMING_SLICES = 8,
    RARE_MISSES_A_SLICE = 100,
    LEAST_SAMPLED_TICKS = 3,
    /* A stretch ends early once the program is out of its phase at so many looks in a row. That may
     * happen a few times, and then after one window in several. */
    TICKS_BETWEEN_LOOKS = 4,
    LOOKS_TO_LEAVE = 4,
    FIRST_EARLY_WINDOWS = 6,
    EARLY_ONE_IN = 4,
    THREADS_A_TICK = 4, /* that are looked at, at most */
};

/* Where tracing is slow, as in a program with much code, a stage ends after half a slice once it
 * has taken this much of our time. */
#define MEASURING_SECONDS 0.04
#define WARMING_SECONDS 0.08
#define TIMED_SHARE 0.75 /* of the stretch, for which a cheap landmark stays */
#define LEAST_STRETCH_SECONDS 0.003
#define STRETCH_GROWTH 0.25    /* of the free time so far */
#define STRETCH_BY_WINDOW 10.0 /* at most, in the time that a window takes */
/* Page faults say nothing of other code, and a short stretch cannot show that it had none. So the
 * model counts as having been right for a while before the first window. */
#define LEAST_TYPICAL_USER_SHARE 0.9
#define PRIOR_SECONDS 0.25
#define ALLOCATIONS_A_SECOND 1000
#define KERNEL_TICK_SECONDS 0.004

enum stage { STAGE_WHOLE, STAGE_MEASURE, STAGE_TIME, STAGE_FREE, STAGE_WARM };

struct window {
    double instructions;
    double seconds, slower_seconds; /* predicted, on all cores; and with REFERENCE_NS more */
    double native_seconds;          /* for the same instructions; 0 where it was not timed */
};

struct sampler {
    struct tracer *tracer;
    struct estimator *estimator;
    struct sampling *results;
    struct random random;
    enum stage stage;
    /* When the stage began. */
    uint64_t effort, instructions, outside_instructions, fills;
    double began_at; /* in our own CPU time, as `opened_at` is */

    struct phase phase;
    unsigned ticks, looks_outside, early_windows;

    struct window window, last_window;
    struct stopwatch watch;
    struct cpu_time closed_time, stretch;
    double opened_at, closed_at, stretch_seconds;
    double typical_seconds; /* of the stretches that were timed, and hardly in the kernel */
    double log_ratios;      /* of their native to their predicted times, weighted by those */
    double last_rate;
};

struct sampler *sampler_create(struct tracer *tracer)
{
    struct sampler *sampler = arena_new(tracer->arena, struct sampler);
    *sampler = (struct sampler){tracer,
                                profile_estimator_create(tracer->arena, tracer->record),
                                &tracer->record->sampling,
                                {1},
                                .phase = {{tracer->arena}}};
    return sampler;
}

static void begin(struct sampler *sampler, enum stage stage)
{
    struct tracer *tracer = sampler->tracer;
    sampler->stage = stage;
    sampler->began_at = clock_thread_seconds();
    sampler->effort = tracer->effort;
    sampler->instructions = tracer->record->progress.instructions;
    tracer->counts_loops = stage == STAGE_TIME && sampler->watch.method == BY_LOOPS;
    tracer->scope.is_tracing =
        stage == STAGE_MEASURE || stage == STAGE_WARM || tracer->counts_loops;
    tracer->scope.is_open = tracer->counts_runs = stage == STAGE_MEASURE;
    tracer->scope.outside = stage == STAGE_WARM ? TREAT_WARM : TREAT_IGNORE;
}

/* ---- What a window weighs */

static bool is_kernel_share_known(struct cpu_time time)
{
    return time.sampled >= LEAST_SAMPLED_TICKS * KERNEL_TICK_SECONDS;
}

static double kernel_share(struct cpu_time time)
{
    return is_kernel_share_known(time) ? time.sampled_in_kernel / time.sampled : 0;
}

static void end_stretch(struct sampler *sampler)
{
    struct cpu_time now = threads_time(sampler->tracer), then = sampler->closed_time;
    sampler->stretch =
        (struct cpu_time){fmax(0, now.seconds - then.seconds), now.sampled - then.sampled,
                          now.sampled_in_kernel - then.sampled_in_kernel};
    sampler->results->native_seconds += sampler->stretch.seconds;
    sampler->results->native_kernel_seconds +=
        sampler->stretch.seconds * kernel_share(sampler->stretch);
}

/* 0 for a time that is far longer than the model's, where the kernel did not take it. */
static double native_seconds_of(struct sampler *sampler)
{
    double seconds = stopwatch_read(&sampler->watch, &sampler->phase);
    double in_program = seconds * (1 - kernel_share(sampler->stretch));
    return is_kernel_share_known(sampler->stretch) &&
                   in_program > SLOWEST_RATIO * sampler->window.seconds
               ? 0
               : seconds;
}

/* Instructions for each second of the stretch. Where the window was not timed, the model's time
 * must do, as corrected by those that were. */
static double rate_of(struct sampler *sampler)
{
    const struct window *window = &sampler->window;
    double user_share = 1 - kernel_share(sampler->stretch);
    double usual_ratio = exp(sampler->log_ratios / (PRIOR_SECONDS + sampler->typical_seconds));
    if (!window->native_seconds)
        return user_share * window->instructions / (window->seconds * usual_ratio);
    /* A processor that has been much slower than the model does not suddenly beat it. */
    double seconds =
        fmax(window->native_seconds, window->seconds * fmin(1, FASTEST_RATIO * usual_ratio));
    sampler->results->timed_windows++;
    if (user_share >= LEAST_TYPICAL_USER_SHARE) {
        sampler->typical_seconds += sampler->stretch.seconds;
        sampler->log_ratios += sampler->stretch.seconds *
                               log(fmax(FASTEST_RATIO, user_share * seconds / window->seconds));
    }
    return window->instructions / seconds;
}

/* The variance of a systematic sample is estimated from the differences between neighbours. */
static void add_variances(struct sampler *sampler, double rate, double factor)
{
    const struct window *window = &sampler->window, *last = &sampler->last_window;
    if (last->instructions) {
        double slowdowns =
            window->slower_seconds / window->seconds - last->slower_seconds / last->seconds;
        sampler->results->instruction_variance +=
            pow((rate - sampler->last_rate) * sampler->stretch.seconds, 2) / 2;
        sampler->results->delay_variance += pow(slowdowns * factor * window->seconds, 2) / 2;
    }
    sampler->last_window = *window;
    sampler->last_rate = rate;
}

static void extend_window(struct sampler *sampler)
{
    struct progress *progress = &sampler->tracer->record->progress;
    if (!sampler->window.seconds)
        return;
    sampler->window.native_seconds = native_seconds_of(sampler);
    double rate = rate_of(sampler), free = rate * sampler->stretch.seconds;
    double counted = (double)(progress->outside_instructions - sampler->outside_instructions);
    double factor = (free + counted) / sampler->window.instructions;
    sampler->results->estimated_instructions += free + counted;
    sampler->results->free_instructions[sampler->window.native_seconds > 0] += free;
    add_variances(sampler, rate, factor);
    profile_estimator_extend(sampler->estimator, factor);
    sampler->window = (struct window){0};
}

/* ---- The stages */

static void run_free(struct sampler *sampler)
{
    begin(sampler, STAGE_FREE);
    sampler->tracer->allocations_left =
        1 + (unsigned)(ALLOCATIONS_A_SECOND * sampler->stretch_seconds);
}

static void open_window(struct sampler *sampler)
{
    extend_window(sampler);
    profile_engine_note_phase(sampler->tracer->engine, false);
    sampler->results->is_open = true;
    profile_estimator_begin(sampler->estimator);
    begin(sampler, STAGE_MEASURE);
}

static void close_window(struct sampler *sampler)
{
    struct tracer *tracer = sampler->tracer;
    const struct progress *progress = &tracer->record->progress;
    threads_stop_running(tracer);
    sampler->window =
        (struct window){(double)(progress->instructions - sampler->instructions),
                        profile_estimator_seconds(sampler->estimator, LANE_BASE),
                        profile_estimator_seconds(sampler->estimator, LANE_REFERENCE)};
    sampler->results->windows++;
    sampler->outside_instructions = progress->outside_instructions;
    phase_begin(&sampler->phase, tracer);
    sampler->looks_outside = 0;
    sampler->watch = stopwatch_start(tracer, sampler->window.instructions, sampler->window.seconds);
    replay_forget_runs(tracer);
    sampler->closed_time = threads_time(tracer);
    sampler->closed_at = clock_seconds();
    double longest = STRETCH_BY_WINDOW * (clock_thread_seconds() - sampler->opened_at);
    double grown = fmax(LEAST_STRETCH_SECONDS, STRETCH_GROWTH * sampler->results->native_seconds);
    /* Uneven stretches cannot fall into step with the program. */
    sampler->stretch_seconds = fmin(grown, longest) * (0.5 + random_fraction(&sampler->random));
    tracer->allocations_left = 0;
    if (sampler->watch.method != BY_NOTHING)
        begin(sampler, STAGE_TIME);
    else
        run_free(sampler);
}

/* A landmark needs more looks than leaving does. Each holds up every thread, for longer the more
 * there are, and tells as much more. */
static bool has_left_phase(struct sampler *sampler)
{
    if (sampler->looks_outside == LOOKS_TO_LEAVE)
        return true;
    unsigned gap = 1 + (unsigned)sampler->tracer->threads.count / THREADS_A_TICK;
    bool may_leave =
        ++sampler->ticks % (gap > TICKS_BETWEEN_LOOKS ? gap : TICKS_BETWEEN_LOOKS) == 0 &&
        sampler->early_windows < FIRST_EARLY_WINDOWS + sampler->results->windows / EARLY_ONE_IN;
    bool is_due = may_leave || (sampler->stage == STAGE_TIME && sampler->ticks % gap == 0);
    bool is_outside = is_due && stopwatch_look(&sampler->watch, &sampler->phase);
    if (!may_leave)
        return false;
    sampler->looks_outside = is_outside ? sampler->looks_outside + 1 : 0;
    sampler->early_windows += sampler->looks_outside == LOOKS_TO_LEAVE;
    return sampler->looks_outside == LOOKS_TO_LEAVE;
}

/* The longer a landmark counts, the more of the stretch's slow spells are in the rate. */
static bool is_timing_over(struct sampler *sampler, bool is_tick)
{
    bool stays = stopwatch_is_cheap(&sampler->watch) &&
                 clock_seconds() - sampler->closed_at < TIMED_SHARE * sampler->stretch_seconds;
    return (!stays || (is_tick && has_left_phase(sampler))) &&
           stopwatch_try_stop(&sampler->watch, &sampler->phase, is_tick);
}

static bool is_stretch_over(struct sampler *sampler)
{
    return has_left_phase(sampler) ||
           (clock_seconds() - sampler->closed_at >= sampler->stretch_seconds &&
            threads_time(sampler->tracer).seconds - sampler->closed_time.seconds >=
                sampler->stretch_seconds);
}

static void start_warming(struct sampler *sampler)
{
    struct tracer *tracer = sampler->tracer;
    threads_stop_running(tracer);
    end_stretch(sampler);
    array_each(thread, &tracer->threads) {
        if (!(*thread)->space)
            continue;
        profile_address_map_forget(&(*thread)->space->map);
        profile_address_map_forget(&(*thread)->space->pages);
    }
    profile_engine_pages_changed(tracer->engine);
    profile_engine_keep_caches(tracer->engine);
    sampler->opened_at = clock_thread_seconds();
    sampler->fills = profile_engine_warming_fills(tracer->engine);
    begin(sampler, STAGE_WARM);
    sampler->instructions = tracer->record->progress.outside_instructions;
}

static bool has_taken(const struct sampler *sampler, double seconds, uint64_t instructions)
{
    return sampler->tracer->effort - sampler->effort >= MOST_WINDOW_EFFORT ||
           (2 * instructions >= WINDOW_INSTRUCTIONS &&
            clock_thread_seconds() - sampler->began_at >= seconds);
}

static bool is_warm(struct sampler *sampler)
{
    const struct tracer *tracer = sampler->tracer;
    const struct timing_settings *timing = &tracer->record->settings.timing;
    uint64_t warmed = tracer->record->progress.outside_instructions - sampler->instructions;
    uint64_t slices = warmed / WARMING_SLICE;
    uint64_t fills = profile_engine_warming_fills(tracer->engine) - sampler->fills;
    uint64_t lines =
        timing->level_count ? timing->levels[timing->level_count - 1].shape.size / timing->line : 0;
    return has_taken(sampler, WARMING_SECONDS, warmed) || slices >= MOST_WARMING_SLICES ||
           (slices && (fills >= lines || fills < RARE_MISSES_A_SLICE * slices));
}

void sampler_review(struct sampler *sampler, bool is_tick)
{
    const struct tracer *tracer = sampler->tracer;
    uint64_t measured = tracer->record->progress.instructions - sampler->instructions;
    switch (sampler->stage) {
    case STAGE_WHOLE:
        if (tracer->effort < WHOLE_EFFORT)
            break;
        sampler->opened_at = clock_thread_seconds();
        open_window(sampler);
        break;
    case STAGE_MEASURE:
        if (measured >= WINDOW_INSTRUCTIONS || has_taken(sampler, MEASURING_SECONDS, measured))
            close_window(sampler);
        break;
    case STAGE_TIME:
        if (is_timing_over(sampler, is_tick))
            run_free(sampler);
        break;
    case STAGE_FREE:
        if (is_tick && is_stretch_over(sampler))
            start_warming(sampler);
        break;
    case STAGE_WARM:
        if (is_warm(sampler))
            open_window(sampler);
        break;
    }
}

void sampler_finish(struct sampler *sampler)
{
    if (sampler->stage == STAGE_TIME || sampler->stage == STAGE_FREE)
        end_stretch(sampler);
    extend_window(sampler);
}
