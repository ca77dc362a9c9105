/* `makespan check KERNEL.ptx`: read, slice, and for each setting run, decide and report. */
#include "base/guard.h"
#include "sync/decide/decide.h"
#include "sync/ptx/read/body.h"
#include "sync/ptx/read/slice.h"
#include "sync/ptx/report/faults.h"
#include "sync/ptx/run/run.h"
#include "sync/ptx/settings.h"
#include "sync/ptx/source.h"

#include <inttypes.h>

enum { MOST_NAME_SHOWN = 60 };

struct check {
    struct arena *arena;
    struct ptx_kernel *kernel;
    const char *name;
    struct ptx_settings settings;
    struct ptx_report report;
    bool touches_shared, made_up_pointers;
};

static bool check_settings(struct check *check, makespan_error *error)
{
    static const struct column columns[] = {{"arguments", "--arg"}, {"result", "result"}, {0}};
    struct verdict_table *table =
        verdict_table(check->report.verdict, "settings", "Settings", FIRST_SCREEN, columns);
    for (size_t i = 0; i < check->settings.count; i++) {
        const char *setting;
        struct ptx_launch launch =
            ptx_launch_of(check->arena, check->kernel, &check->settings, i, &setting);
        check->report.setting =
            setting ? arena_format(check->arena, "with --arg %s", setting) : NULL;
        control_progress(launch.control, "checking setting %zu of %zu", i + 1,
                         check->settings.count);
        struct arena *passing = arena_create();
        const struct ptx_log *log = ptx_run(passing, check->arena, check->kernel, &launch);
        if (log->question) {
            error_set(error, MAKESPAN_BAD_INPUT,
                      ptx_statement_of(check->kernel, log->asked_at)->place, "%s", log->question);
            arena_destroy(passing);
            return false;
        }
        enum ptx_outcome outcome = ptx_judge(&check->report, passing, log);
        check->touches_shared |= log->accesses.count > 0;
        check->made_up_pointers |= log->made_up_pointers;
        arena_destroy(passing);
        if (!sync_may_continue(launch.control, error))
            return false;
        if (setting) {
            verdict_cell_text(table, "%s", setting);
            verdict_cell_text(table, "%s", ptx_outcome_name(outcome));
        }
    }
    if (check->settings.is_block_assumed && check->report.settings[OUTCOME_UNSAFE])
        return fail(error,
                    "the kernel fails in a block of %u threads, but that is only its launch bound: "
                    "add --block X",
                    ptx_volume(check->settings.launch.block));
    return true;
}

static void write_headline(struct check *check)
{
    makespan_verdict *verdict = check->report.verdict;
    const struct ptx_launch *launch = &check->settings.launch;
    size_t total = check->settings.count, faults = check->report.counts[OUTCOME_UNSAFE];
    size_t warnings = check->report.counts[OUTCOME_WARNING], count;
    struct text text = {check->arena};
    text_add(&text, ptx_conclude(&check->report, &count));
    bool is_safe = makespan_verdict_status(verdict) == MAKESPAN_OK;
    if (total > 1 && !is_safe)
        text_format(&text, " in %zu of %zu settings", count, total);
    else if (total > 1)
        text_format(&text, " in all %zu settings", total);
    text_add(&text, ": ");
    if (faults)
        text_format(&text, "%zu fault%s in ", faults, text_plural(faults));
    text_format(&text, "the shared memory of %.*s%s, on %u threads", MOST_NAME_SHOWN, check->name,
                strlen(check->name) > MOST_NAME_SHOWN ? "..." : "",
                ptx_volume(launch->block) * ptx_volume(launch->cluster));
    if (warnings)
        text_format(&text, "; %zu warning%s", warnings, text_plural(warnings));
    if (is_safe && !check->touches_shared)
        text_add(&text, ". This block never uses any");
    verdict_headline(verdict, "%s.", text_string(&text));
    verdict_set_text(verdict, "kernel", check->kernel->name);
}

static void write_assumptions(struct check *check)
{
    makespan_verdict *verdict = check->report.verdict;
    const struct ptx_kernel *kernel = check->kernel;
    const struct ptx_launch *launch = &check->settings.launch;
    verdict_option(verdict, "block", "%u,%u,%u", launch->block[0], launch->block[1],
                   launch->block[2]);
    verdict_option(verdict, "budget", "%" PRId64, launch->budget);
    verdict_assume(
        verdict, "Only %sblock %u,%u,%u of a grid of %u,%u,%u is covered, and not global memory.",
        ptx_volume(launch->cluster) > 1 ? "the cluster of " : "", launch->chosen[0],
        launch->chosen[1], launch->chosen[2], launch->grid[0], launch->grid[1], launch->grid[2]);
    if (check->settings.is_block_assumed)
        verdict_assume(
            verdict,
            "The block is as large as its launch bound allows; --block gives another size.");
    if (check->made_up_pointers)
        verdict_assume(verdict, "Pointer arguments are aligned, and none is null.");
    if (launch->dynamic_bytes < 0 && kernel->shared.count && array_last(&kernel->shared).is_dynamic)
        verdict_assume(
            verdict,
            "Dynamic shared memory is as large as a device allows; --shared gives its size.");
    if (!kernel->has_source_lines)
        verdict_note(verdict,
                     "Lines are those of the PTX. Compile with -lineinfo for those of the source.");
    if (launch->explain_line && !check->report.proofs)
        verdict_note(verdict, "Line %d reads nothing that was written, in any setting.",
                     launch->explain_line);
}

static makespan_verdict *check_file(struct arena *arena, const char *path,
                                    const makespan_ptx_options *options, makespan_error *error)
{
    struct check check = {arena};
    const char *text = ptx_load_text(arena, path, options, error);
    const char *shown_path = ptx_is_cuda_source(path) ? arena_format(arena, "%s.ptx", path) : path;
    struct ptx_module *module = text ? ptx_read_module(arena, shown_path, text, error) : NULL;
    const struct ptx_function *entry =
        module ? ptx_choose_kernel(module, options->kernel, &check.name, error) : NULL;
    check.kernel = entry ? ptx_read_kernel(module, entry) : NULL;
    if (!check.kernel ||
        !ptx_read_settings(arena, path, check.kernel, options, &check.settings, error))
        return NULL;
    ptx_slice(arena, check.kernel);
    check.report = ptx_report_start(arena, verdict_create("check", path), check.kernel, text);
    if (!check_settings(&check, error)) {
        makespan_verdict_free(check.report.verdict);
        return NULL;
    }
    write_headline(&check);
    write_assumptions(&check);
    return check.report.verdict;
}

makespan_verdict *makespan_check_ptx(const char *path, const makespan_ptx_options *options,
                                     makespan_error *error)
{
    GUARD(error, NULL);
    struct arena *arena = arena_create();
    makespan_verdict *verdict =
        check_file(arena, path, options ? options : &(makespan_ptx_options){0}, error);
    arena_destroy(arena);
    return verdict;
}
