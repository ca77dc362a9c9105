/* What a window's figures rest on: its landmark, and the correction for short warming. */
#include "base/random.h"
#include "profile/model/cache.h"
#include "profile/model/recapture.h"
#include "profile/tracer/choice.h"
#include "testing.h"

#include <math.h>

static uint64_t landmark_start, landmark_end;

/* In place of the one that writes into a process. */
bool landmark_set(struct space *space, const struct traced_block *traced, uint64_t end)
{
    (void)space;
    landmark_start = traced->address;
    landmark_end = end;
    return true;
}

/* Rounds of 100 instructions enter at 120. One in ten enters at 100, and runs on through 120. */
TEST(a_landmark_lies_where_no_other_block_runs_through_it)
{
    struct block code = {.end_address = 140};
    struct thread thread;
    struct traced_block rare = {&code, .address = 100, .runs = {1000, 0, 999000, 1000, &thread}};
    struct traced_block usual = {&code, .address = 120, .runs = {9000, 100, 999900, 200, &thread}};
    struct space space = {.blocks = {(struct traced_block *[]){&usual, &rare}, 2},
                          .measured = 1000000};
    thread = (struct thread){.space = &space};
    struct tracer tracer = {.threads = {(struct thread *[]){&thread}, 1}};
    assert_float_equal(choose_landmark(&tracer, 1e6).instructions_a_run, 1000, 1);
    assert_true(landmark_start == 100 && landmark_end == 120);

    /* With one long wait, it will not do. The shared piece counts the runs of both. */
    rare.runs = (struct block_runs){1000, 0, 999000, 500000, &thread};
    usual.runs.count = 9000;
    space.measured = 1000000;
    assert_float_equal(choose_landmark(&tracer, 1e6).instructions_a_run, 100, 1);
    assert_true(landmark_start == 120 && landmark_end == 140);
}

/* Under tracing a timer's thread runs at a steady pace too, but natively far more seldom. */
TEST(a_landmark_is_not_in_a_thread_that_does_little)
{
    struct thread worker, timer;
    struct block work = {.end_address = 110}, tick = {.end_address = 210};
    struct traced_block working = {&work, .address = 100, .runs = {99000, 0, 999990, 10, &worker}};
    struct traced_block ticking = {&tick, .address = 200, .runs = {1000, 0, 999000, 1000, &timer}};
    struct space space = {.blocks = {(struct traced_block *[]){&working, &ticking}, 2},
                          .measured = 1000000};
    worker = (struct thread){.space = &space, .measured = 990000};
    timer = (struct thread){.space = &space, .measured = 10000};
    struct tracer tracer = {.threads = {(struct thread *[]){&worker, &timer}, 2}};
    assert_non_null(choose_landmark(&tracer, 1e6).thread);
    assert_int_equal(landmark_start, 100);
}

enum { CACHE_LINES = 1 << 19, WARMED = 40000, MEASURED = 20000, WINDOWS = 4 };

/* Line number i has a weight of i to the power of minus `skew`, which is under 1. */
static uint64_t next_line(struct random *random, uint32_t lines, double skew)
{
    return (uint64_t)(pow(random_fraction(random), 1 / (1 - skew)) * lines);
}

static double miss_share(uint32_t lines, double skew, unsigned warmed, bool corrects)
{
    struct arena *arena = arena_create();
    struct cache cache = cache_create(arena, (struct cache_shape){CACHE_LINES, 8, 1});
    struct recapture *recapture = profile_recapture_create(arena, CACHE_LINES);
    struct random random = {1};
    unsigned misses = 0, windows = corrects ? WINDOWS : 1;
    for (unsigned window = 0; window < windows; window++) {
        profile_recapture_restart(recapture);
        for (unsigned i = 0; i < warmed + MEASURED; i++) {
            uint64_t line = next_line(&random, lines, skew);
            bool misses_cache = !cache_touch(&cache, line);
            if (i < warmed)
                profile_recapture_mark(recapture, line);
            else
                misses += misses_cache -
                          (corrects && profile_recapture_spares(recapture, line, 0, misses_cache));
        }
    }
    arena_destroy(arena);
    return (double)misses / MEASURED / windows;
}

/* The oracle warms for long enough. */
TEST(short_warming_gives_the_misses_of_a_warm_cache)
{
    static const struct {
        uint32_t lines;
        double skew;
    } tables[] = {{CACHE_LINES / 2, 0}, {4 * CACHE_LINES, 0}, {4 * CACHE_LINES, 0.7}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        double warm = miss_share(tables[i].lines, tables[i].skew, 4 * CACHE_LINES, false);
        double cold = miss_share(tables[i].lines, tables[i].skew, WARMED, false);
        double corrected = miss_share(tables[i].lines, tables[i].skew, WARMED, true);
        assert_true(cold > warm + 0.15 && fabs(corrected - warm) < (cold - warm) / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_landmark_lies_where_no_other_block_runs_through_it),
        cmocka_unit_test(short_warming_gives_the_misses_of_a_warm_cache),
        cmocka_unit_test(a_landmark_is_not_in_a_thread_that_does_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
