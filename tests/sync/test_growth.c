/* Ten times the trips cost about ten times the work, for each program in shapes/. */
#include "expand.h"
#include "sync/decide/decide.h"

#include <glob.h>

/* A tree's depth adds a little to a factor of 10. */
enum { FEW_TRIPS = 400, MANY_TRIPS = 10 * FEW_TRIPS, MOST_GROWTH = 14 };

static int64_t work_for(const char *path, int64_t trips)
{
    struct arena *arena = arena_create();
    makespan_error error = {0};
    const char *text = sync_read_source(arena, path, &error);
    assert_non_null(text);
    const struct decision *decision =
        sync_decide(arena, expand_with(arena, text, &trips), SYNC_DEFAULT_BUDGET, NULL, 0);
    if (!is_safe(decision) || decision->method == METHOD_SEARCH)
        fail_msg("%s is not proved without a search", path);
    int64_t work = decision->machine->work + SYNC_DEFAULT_BUDGET - decision->budget;
    arena_destroy(arena);
    return work;
}

TEST(work_grows_with_the_trips)
{
    glob_t shapes;
    assert_int_equal(glob("tests/sync/shapes/*.sync", 0, NULL, &shapes), 0);
    for (size_t i = 0; i < shapes.gl_pathc; i++) {
        const char *path = shapes.gl_pathv[i];
        int64_t few = work_for(path, FEW_TRIPS), many = work_for(path, MANY_TRIPS);
        if (many > MOST_GROWTH * few)
            fail_msg("%s: work grows %.1f times", path, (double)many / (double)few);
    }
    globfree(&shapes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(work_grows_with_the_trips)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
