/* Deciding when each window opens and closes, and what it weighs. */
#include "profile/tracer/sampler.h"

#include "base/control.h"
#include "base/random.h"
#include "profile/model/estimate.h"
#include "profile/tracer/phase.h"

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
    /* A landmark should run about this often in a window: enough to count, too seldom to slow. */
    BEST_RUNS = 256,
    LEAST_RUNS = 5,
    /* A landmark slows a loop whose rounds are shorter than this in the model, unless they prove to
     * be much longer on the processor. */
    LEAST_CYCLES_A_RUN = 16,
    LEAST_MEASURED_CYCLES_A_RUN = 48,
    MOST_LANDMARKS_TRIED = 64,
    MOST_TIMING_TICKS = 25,
    LEAST_SAMPLED_TICKS = 3,
    /* A stretch ends early once the program is out of its phase at so many looks in a row. That may
     * happen a few times, and then after one window in several. */
    TICKS_BETWEEN_LOOKS = 4,
    LOOKS_TO_LEAVE = 4,
    FIRST_EARLY_WINDOWS = 6,
    EARLY_ONE_IN = 4,
};

/* Where tracing is slow, as in a program with much code, a stage ends after half a slice once it
 * has taken this much of our time. */
#define MEASURING_SECONDS 0.04
#define WARMING_SECONDS 0.08
#define TIMING_SECONDS 0.0015
#define LEAST_STRETCH_SECONDS 0.003
#define STRETCH_GROWTH 0.25      /* of the free time so far */
#define STRETCH_BY_WINDOW 10.0   /* at most, in the time that a window takes */
#define LONGEST_WAIT_SHARE 0.25  /* of the window, between two runs of a landmark */
#define LEAST_PROCESS_SHARE 0.05 /* of the window, for a process to stand for the others */
/* A landmark that shows a time further than this from the model's has met another phase. Only page
 * faults make the same code slower still. */
#define FASTEST_RATIO 0.25
#define SLOWEST_RATIO 16.0
#define ALLOCATIONS_A_SECOND 1000
#define KERNEL_TICK_SECONDS 0.004

enum stage { STAGE_WHOLE, STAGE_MEASURE, STAGE_TIME, STAGE_FREE, STAGE_WARM };

struct window {
    double instructions;
    double seconds, slower_seconds; /* predicted, on all cores; and with REFERENCE_NS more */
    double native_seconds;          /* for the same instructions; 0 where it was not timed */
    double instructions_a_run;      /* of its landmark */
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
    unsigned steps;

    struct phase phase;
    unsigned looks_outside, early_windows;

    struct window window, last_window;
    /* Where the landmark is. Processes get unequal shares of the processors, so that one's own
     * instructions and its own time give the rate. */
    struct space *timed;
    pid_t timed_process;
    double timed_since; /* in its CPU time */
    struct cpu_time closed_time, stretch;
    double opened_at, closed_at, stretch_seconds;
    double log_ratios; /* of native to predicted time, over the windows that were timed */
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
    sampler->steps = 0;
    sampler->began_at = clock_thread_seconds();
    sampler->effort = tracer->effort;
    sampler->instructions = tracer->record->progress.instructions;
    tracer->scope.is_tracing = stage == STAGE_MEASURE || stage == STAGE_WARM;
    tracer->scope.is_open = tracer->counts_runs = stage == STAGE_MEASURE;
    tracer->scope.outside = stage == STAGE_WARM ? TREAT_WARM : TREAT_IGNORE;
}

/* ---- What a window weighs */

static double kernel_share(struct cpu_time time)
{
    return time.sampled >= LEAST_SAMPLED_TICKS * KERNEL_TICK_SECONDS
               ? time.sampled_in_kernel / time.sampled
               : 0;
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

/* Instructions for each second of the stretch. Without a landmark the model's time must do, as
 * corrected by the windows that had one. */
static double rate_of(struct sampler *sampler)
{
    const struct window *window = &sampler->window;
    double user_share = 1 - kernel_share(sampler->stretch);
    if (!window->native_seconds) {
        double timed = (double)sampler->results->timed_windows;
        return user_share * window->instructions /
               (window->seconds * (timed ? exp(sampler->log_ratios / timed) : 1));
    }
    sampler->results->timed_windows++;
    sampler->log_ratios +=
        log(fmax(FASTEST_RATIO, user_share * window->native_seconds / window->seconds));
    return window->instructions / window->native_seconds;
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
    double rate = rate_of(sampler), free = rate * sampler->stretch.seconds;
    double counted = (double)(progress->outside_instructions - sampler->outside_instructions);
    double factor = (free + counted) / sampler->window.instructions;
    sampler->results->estimated_instructions += free + counted;
    sampler->results->free_instructions[sampler->window.native_seconds > 0] += free;
    add_variances(sampler, rate, factor);
    profile_estimator_extend(sampler->estimator, factor);
    sampler->window = (struct window){0};
}

/* ---- Landmarks */

struct candidate {
    double distance; /* from BEST_RUNS */
    const struct thread *thread;
    const struct traced_block *traced;
};

static int compare_candidates(const void *left, const void *right)
{
    return COMPARE(((const struct candidate *)left)->distance,
                   ((const struct candidate *)right)->distance);
}

static bool runs_steadily(const struct sampler *sampler, const struct space *space,
                          const struct block_runs *runs)
{
    double own = (double)space->measured, share = own / sampler->window.instructions;
    double longest = LONGEST_WAIT_SHARE * own;
    return runs->count >= LEAST_RUNS && share >= LEAST_PROCESS_SHARE &&

           (double)runs->longest_wait <= longest &&
           (double)(runs->last - runs->first) >= own - 2 * longest;
}

/* 0 for one that has gone. */
static double process_seconds(pid_t process)
{
    struct cpu_time time;
    return tracee_process_time(process, &time) ? time.seconds : 0;
}

/* It also clears the runs, for the next window. */
static void set_landmark(struct sampler *sampler)
{
    struct arena *scratch = arena_create();
    ARRAY(struct candidate) candidates = {0};
    struct map seen = {scratch};
    array_each(thread, &sampler->tracer->threads) {
        struct space *space = (*thread)->space;
        if (!space || map_get(&seen, (uintptr_t)space) != MAP_ABSENT)
            continue;
        map_put(&seen, (uintptr_t)space, 0);
        array_each(traced, &space->blocks) {
            struct block_runs *runs = &(*traced)->runs;
            if (runs_steadily(sampler, space, runs)) {
                struct traced_block *as_it_ran = arena_copy(scratch, *traced, 1, sizeof **traced);
                array_push(scratch, &candidates,
                           (struct candidate){fabs(log((double)runs->count / BEST_RUNS)), *thread,
                                              as_it_ran});
            }
            runs->count = 0;
        }
        space->measured = 0;
    }
    array_sort(&candidates, compare_candidates);
    for (size_t i = 0; i < candidates.count && i < MOST_LANDMARKS_TRIED && !sampler->timed; i++) {
        const struct block_runs *runs = &candidates.items[i].traced->runs;
        const struct thread *thread = candidates.items[i].thread;
        if (!landmark_set(thread->space, candidates.items[i].traced))
            continue;
        sampler->timed = thread->space;
        sampler->timed_process = thread->process;
        sampler->timed_since = process_seconds(thread->process);
        sampler->timed->users++;
        sampler->window.instructions_a_run =
            (double)(runs->last - runs->first) / (double)(runs->count - 1);
    }
    arena_destroy(scratch);
}

static void read_landmark(struct sampler *sampler, double seconds, bool is_in_phase)
{
    struct window *window = &sampler->window;
    double runs = (double)landmark_count(sampler->timed);
    landmark_lift(sampler->timed);
    space_release(sampler->timed);
    sampler->timed = NULL;
    if (runs < LEAST_RUNS)
        return;
    double native = seconds * window->instructions / (runs * window->instructions_a_run);
    const struct timing_settings *timing = &sampler->tracer->record->settings.timing;
    double cycle = timing->tick_seconds * timing->ticks_per_cycle;
    double predicted_run = window->seconds * window->instructions_a_run / window->instructions;
    if (predicted_run < LEAST_CYCLES_A_RUN * cycle &&
        seconds / runs < LEAST_MEASURED_CYCLES_A_RUN * cycle)
        return;
    if (native >= FASTEST_RATIO * window->seconds &&
        (native <= SLOWEST_RATIO * window->seconds || is_in_phase))
        window->native_seconds = native;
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
    set_landmark(sampler);
    sampler->closed_time = threads_time(tracer);
    sampler->closed_at = clock_seconds();
    double longest = STRETCH_BY_WINDOW * (clock_thread_seconds() - sampler->opened_at);
    double grown = fmax(LEAST_STRETCH_SECONDS, STRETCH_GROWTH * sampler->results->native_seconds);
    /* Uneven stretches cannot fall into step with the program. */
    sampler->stretch_seconds = fmin(grown, longest) * (0.5 + random_fraction(&sampler->random));
    tracer->allocations_left = 0;
    if (sampler->timed)
        begin(sampler, STAGE_TIME);
    else
        run_free(sampler);
}

static void time_landmark(struct sampler *sampler)
{
    threads_stop_running(sampler->tracer);
    double seconds = process_seconds(sampler->timed_process) - sampler->timed_since;
    if (seconds >= 0 && seconds < TIMING_SECONDS && ++sampler->steps < MOST_TIMING_TICKS)
        return;
    read_landmark(sampler, seconds, !phase_is_left(&sampler->phase, sampler->tracer));
    run_free(sampler);
}

static bool is_stretch_over(struct sampler *sampler)
{
    struct tracer *tracer = sampler->tracer;
    if (clock_seconds() - sampler->closed_at >= sampler->stretch_seconds &&
        threads_time(tracer).seconds - sampler->closed_time.seconds >= sampler->stretch_seconds)
        return true;
    if (++sampler->steps % TICKS_BETWEEN_LOOKS ||
        sampler->early_windows >= FIRST_EARLY_WINDOWS + sampler->results->windows / EARLY_ONE_IN)
        return false;
    threads_stop_running(tracer);
    sampler->looks_outside =
        phase_is_left(&sampler->phase, tracer) ? sampler->looks_outside + 1 : 0;
    sampler->early_windows += sampler->looks_outside == LOOKS_TO_LEAVE;
    return sampler->looks_outside == LOOKS_TO_LEAVE;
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
        if (is_tick)
            time_landmark(sampler);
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
    if (sampler->timed)
        read_landmark(sampler, sampler->stretch.seconds, false);
    extend_window(sampler);
}
