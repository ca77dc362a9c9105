/* The search driver, on a toy search: draw numbers and keep the least. */
#include "graph/search.h"

#include "testing.h"

enum { STREAMS = 7, RANGE = 100000 };

struct toy {
    int64_t best[STREAMS], steps[STREAMS];
    int64_t most_steps;
    bool rejects;
};

static struct search_step draw(void *user, size_t stream, struct random *random)
{
    struct toy *toy = user;
    int64_t cost = 1 + random_below(random, RANGE);
    if (!toy->best[stream] || cost < toy->best[stream])
        toy->best[stream] = cost;
    return (struct search_step){toy->rejects ? SEARCH_REJECTED : toy->best[stream], 1 + cost % 3,
                                ++toy->steps[stream] == toy->most_steps};
}

static void share(void *user, size_t best)
{
    struct toy *toy = user;
    toy->best[(best + 1) % STREAMS] = toy->best[best];
}

static struct search_plan plan_for(struct toy *toy)
{
    return (struct search_plan){STREAMS, toy, draw, share, .work_budget = 20000, .round_work = 500};
}

static struct search_result run_toy(uint64_t seed, int threads, int64_t lower_bound)
{
    struct toy toy = {0};
    struct search_plan plan = plan_for(&toy);
    plan.effort = (makespan_effort){.seed = seed, .threads = threads};
    plan.lower_bound = lower_bound;
    struct search_result result = search_run(&plan);
    assert_int_equal(toy.best[result.stream], result.cost);
    return result;
}

TEST(the_result_depends_on_the_seed_and_not_on_the_threads)
{
    int met = 0, seeds = 24;
    for (int seed = 0; seed < seeds; seed++) {
        struct search_result one = run_toy(seed, 1, 8), many = run_toy(seed, 2 + seed % 7, 8);
        assert_int_equal(one.cost, many.cost);
        assert_int_equal(one.stream, many.stream);
        assert_int_equal(one.work, many.work);
        assert_int_equal(one.end, one.cost <= 8 ? SEARCH_MET_BOUND : SEARCH_OUT_OF_BUDGET);
        met += one.end == SEARCH_MET_BOUND;
    }
    assert_in_range(met, 1, seeds - 1);
}

static bool only_at_first(void *calls)
{
    return ++*(int *)calls == 1;
}

TEST(a_search_that_is_cancelled_once_takes_one_step)
{
    struct toy toy = {0};
    struct search_plan plan = plan_for(&toy);
    plan.effort.threads = 1;
    plan.control = &(makespan_control){.cancelled = only_at_first, .user = &(int){0}};
    struct search_result result = search_run(&plan);
    assert_int_equal(result.end, SEARCH_CANCELLED);
    for (int stream = 0; stream < STREAMS; stream++)
        assert_int_equal(toy.steps[stream], stream == 0);
    assert_int_equal(result.cost, toy.best[0]);
}

TEST(streams_may_reject_everything_and_run_dry)
{
    struct toy toy = {.most_steps = 3, .rejects = true};
    struct search_plan plan = plan_for(&toy);
    struct search_result result = search_run(&plan);
    assert_int_equal(result.end, SEARCH_EXHAUSTED);
    for (int stream = 0; stream < STREAMS; stream++)
        assert_int_equal(toy.steps[stream], 3);
    assert_int_equal(result.cost, SEARCH_REJECTED);
}

TEST(meeting_the_bound_ends_a_timed_search)
{
    struct toy toy = {0};
    struct search_plan plan = plan_for(&toy);
    plan.effort.seconds = 1000;
    plan.lower_bound = RANGE / 100;
    struct search_result result = search_run(&plan);
    assert_int_equal(result.end, SEARCH_MET_BOUND);
    assert_in_range(result.cost, 1, RANGE / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_depends_on_the_seed_and_not_on_the_threads),
        cmocka_unit_test(a_search_that_is_cancelled_once_takes_one_step),
        cmocka_unit_test(streams_may_reject_everything_and_run_dry),
        cmocka_unit_test(meeting_the_bound_ends_a_timed_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
