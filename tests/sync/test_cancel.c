/* A call that is cancelled stops soon, and gives no result that looks like a finished one. */
#include "testing.h"

#include <limits.h>
#include <makespan/ptx.h>
#include <makespan/sync.h>
#include <stdio.h>
#include <string.h>

/* Lines of progress that may follow the cancellation. */
enum { MOST_LATE_LINES = 1 };

struct watcher {
    long polls_left, late_lines, left_at_derivation;
};

static bool is_cancelled(void *user)
{
    struct watcher *watcher = user;
    return --watcher->polls_left < 0;
}

static void see_progress(void *user, const char *line)
{
    struct watcher *watcher = user;
    if (strstr(line, "deriving"))
        watcher->left_at_derivation = watcher->polls_left;
    watcher->late_lines += watcher->polls_left < 0;
}

typedef makespan_verdict *call(const makespan_control *control, makespan_error *error);

/* Cancels ever later, until the call ends first. Returns how many polls it had made by then. */
static long cancel_throughout(call *run, makespan_status status)
{
    for (long polls = 0;; polls += 1 + polls / 2) {
        struct watcher watcher = {polls};
        makespan_error error = {0};
        makespan_verdict *verdict =
            run(&(makespan_control){see_progress, is_cancelled, &watcher}, &error);
        if (watcher.polls_left >= 0) {
            assert_int_equal(makespan_verdict_status(verdict), status);
            makespan_verdict_free(verdict);
            return polls - watcher.polls_left;
        }
        assert_null(verdict);
        assert_int_equal(error.status, MAKESPAN_UNDECIDED);
        assert_non_null(strstr(error.message, "cancelled"));
        assert_in_range(watcher.late_lines, 0, MOST_LATE_LINES);
    }
}

static const char racing[] = "param n in 0..4\nengine P, C serial\nbuffer x[2]\n"
                             "for t in 0..n {\nP: put writes x[t % 2]\nC: get reads x[t % 2]\n}\n";

static makespan_verdict *check_settings(const makespan_control *control, makespan_error *error)
{
    return makespan_check_text("k", racing,
                               &(makespan_check_options){.vary = true, .control = control}, error);
}

static makespan_verdict *check_long_setting(const makespan_control *control, makespan_error *error)
{
    return makespan_check_text("k",
                               "engine P serial\nbuffer x\nfor t in 0..10000 {\nP: put writes x\n}",
                               &(makespan_check_options){.control = control}, error);
}

static makespan_verdict *repair(const makespan_control *control, makespan_error *error)
{
    return makespan_sync_text("k", racing, &(makespan_sync_options){.control = control}, error);
}

/* Its thread never waits, so the run is one round. */
static makespan_verdict *check_long_thread(const makespan_control *control, makespan_error *error)
{
    char path[32];
    FILE *file = tmpfile();
    assert_non_null(file);
    fputs(".version 8.0\n.entry k() { .reg .pred p; .reg .b32 i; .shared .b32 s; mov.u32 i, 0;\n"
          "again: st.shared.u32 [s], i; add.u32 i, i, 1; setp.lt.u32 p, i, 20000; @p bra again; }",
          file);
    fflush(file);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    makespan_verdict *verdict =
        makespan_check_ptx(path, &(makespan_ptx_options){.block = "1", .control = control}, error);
    fclose(file);
    return verdict;
}

TEST(no_further_setting_is_checked)
{
    cancel_throughout(check_settings, MAKESPAN_FAULT);
}

TEST(one_long_setting_is_polled_as_it_goes)
{
    assert_true(cancel_throughout(check_long_setting, MAKESPAN_OK) > 15);
    assert_true(cancel_throughout(check_long_thread, MAKESPAN_OK) > 15);
}

TEST(a_cancelled_derivation_is_not_replaced_by_coarse_waits)
{
    cancel_throughout(repair, MAKESPAN_OK);
}

static makespan_verdict *reorder(struct watcher *watcher)
{
    makespan_error error = {0};
    makespan_control control = {see_progress, is_cancelled, watcher};
    return makespan_sync_text(
        "k",
        "engine P, C serial\nbuffer x\nP: slow takes 5\nP: put writes x\nC: get reads x takes 5",
        &(makespan_sync_options){.reorder = true, .effort.threads = 1, .control = &control},
        &error);
}

/* The search ends just before the last derivation. */
TEST(a_cancelled_search_gives_its_best_order)
{
    struct watcher whole = {LONG_MAX};
    makespan_verdict_free(reorder(&whole));
    struct watcher cut = {LONG_MAX - whole.left_at_derivation - 10};
    makespan_verdict *verdict = reorder(&cut);
    assert_true(cut.polls_left < 0);
    assert_non_null(verdict);
    assert_int_equal(makespan_verdict_number(verdict, "total_time"), 6);
    makespan_verdict_free(verdict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_further_setting_is_checked),
        cmocka_unit_test(one_long_setting_is_polled_as_it_goes),
        cmocka_unit_test(a_cancelled_derivation_is_not_replaced_by_coarse_waits),
        cmocka_unit_test(a_cancelled_search_gives_its_best_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
