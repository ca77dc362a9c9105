/* `makespan check -- ./program`: capture its launches, and check each as a setting. */
#include "base/guard.h"
#include "sync/decide/decide.h"
#include "sync/ptx/capture.h"
#include "sync/ptx/read/body.h"
#include "sync/ptx/read/slice.h"
#include "sync/ptx/report/faults.h"
#include "sync/ptx/run/memory.h"
#include "sync/ptx/run/run.h"
#include "sync/ptx/settings.h"
#include "sync/ptx/source.h"

struct program_check {
    struct arena *arena;
    const char *path;
    const makespan_ptx_options *options;
    struct ptx_module *module;
    struct ptx_report report;
    struct verdict_table *table;
};

static const char *axes_text(struct arena *arena, const uint32_t axes[3])
{
    return axes[0] ? arena_format(arena, "%u,%u,%u", axes[0], axes[1], axes[2]) : NULL;
}

/* Its sizes are checked as if they had been typed. */
static bool describe_launch(struct program_check *check, const struct ptx_kernel *kernel,
                            const struct ptx_captured *captured, struct ptx_launch *launch,
                            makespan_error *error)
{
    struct arena *arena = check->arena;
    const struct launch_record *record = &captured->record;
    makespan_ptx_options options = *check->options;
    struct ptx_settings settings;
    options.block = axes_text(arena, record->block);
    options.grid = axes_text(arena, record->grid);
    options.cluster = axes_text(arena, record->cluster);
    options.shared = arena_format(arena, "%u", record->shared_bytes);
    if (!ptx_read_settings(arena, "", kernel, &options, &settings, error))
        return false;
    *launch = settings.launch;
    launch->parameters = captured->parameters;
    for (uint32_t i = 0; i < record->box_count; i++) {
        struct box_record box = captured->boxes[i];
        uint64_t pointer = ptx_pointer_for(box.offset);
        array_push(arena, &launch->boxes, (struct ptx_field){box.offset, box.bytes});
        if (box.is_pointer && box.offset <= MOST_CAPTURED_BYTES - sizeof pointer)
            memcpy(captured->parameters + box.offset, &pointer, sizeof pointer);
    }
    return true;
}

static bool check_launch(struct program_check *check, const struct ptx_captured *captured,
                         size_t number, makespan_error *error)
{
    struct arena *arena = check->arena;
    const char *name, *wanted = check->options->kernel;
    if (!check->module || check->module->scanner.source != captured->ptx)
        check->module = ptx_read_module(arena, arena_format(arena, "%s.ptx", check->path),
                                        captured->ptx, error);
    const struct ptx_function *entry =
        check->module ? ptx_choose_kernel(check->module, captured->name, &name, error) : NULL;
    if (!entry)
        return false;
    if (wanted && !strstr(name, wanted) && !strstr(captured->name, wanted))
        return true;
    struct ptx_kernel *kernel = ptx_read_kernel(check->module, entry);
    struct ptx_launch launch;
    if (!kernel || !describe_launch(check, kernel, captured, &launch, error))
        return false;
    check->report.kernel = kernel;
    check->report.setting = arena_format(arena, "in launch %zu", number);
    enum ptx_outcome outcome = OUTCOME_UNDECIDED;
    if (captured->record.kind == RECORD_TOO_MANY) {
        verdict_note(check->report.verdict,
                     "Only the first %d distinct launches of %.60s were checked.",
                     MOST_LAUNCHES_PER_KERNEL, name);
        check->report.settings[outcome]++;
        check->report.setting_count++;
    } else {
        struct arena *passing = arena_create();
        ptx_slice(arena, kernel);
        outcome = ptx_judge(&check->report, passing, ptx_run(passing, arena, kernel, &launch));
        arena_destroy(passing);
    }
    verdict_cell_text(check->table, "%zu", number);
    verdict_cell_text(check->table, "%.60s", name);
    verdict_cell_text(check->table, "%s", axes_text(arena, launch.grid));
    verdict_cell_text(check->table, "%s", axes_text(arena, launch.block));
    verdict_cell_text(check->table, "%s", ptx_outcome_name(outcome));
    return true;
}

static bool check_launches(struct program_check *check, const struct ptx_capture *capture,
                           makespan_error *error)
{
    static const struct column columns[] = {{"launch", "launch"}, {"kernel", "kernel"},
                                            {"grid", "grid"},     {"block", "block"},
                                            {"result", "result"}, {0}};
    makespan_verdict *verdict = check->report.verdict;
    check->table = verdict_table(verdict, "launches", "Launches", FIRST_SCREEN, columns);
    for (size_t i = 0; i < capture->launches.count; i++) {
        control_progress(check->options->control, "checking launch %zu of %zu", i + 1,
                         capture->launches.count);
        if (!check_launch(check, &capture->launches.items[i], i + 1, error) ||
            !sync_may_continue(check->options->control, error))
            return false;
    }
    size_t total = check->report.setting_count, count;
    if (!total)
        return fail(error, "no kernel that was launched has '%s' in its name",
                    check->options->kernel);
    const char *conclusion = ptx_conclude(&check->report, &count);
    verdict_headline(verdict, "%s: the shared memory of %zu of %zu distinct launch%s.", conclusion,
                     count, total, total == 1 ? "" : "es");
    if (capture->signal && makespan_verdict_status(verdict) == MAKESPAN_OK) {
        verdict_headline(
            verdict, "Undecided: the program was ended by signal %d. What it had launched is safe.",
            capture->signal);
        verdict_set_status(verdict, MAKESPAN_UNDECIDED);
    } else if (capture->status) {
        verdict_note(verdict,
                     "The program ended with status %d, so it may have left out later launches.",
                     capture->status);
    }
    verdict_assume(
        verdict,
        "Only block %s of each launch is covered, with its cluster, and not global memory.",
        check->options->cta ? check->options->cta : "0");
    verdict_assume(verdict, "The kernels computed nothing, so launches that depend on their "
                            "results may differ on a device.");
    return true;
}

makespan_verdict *makespan_check_cuda_program(const char *const *command,
                                              const makespan_ptx_options *options,
                                              makespan_error *error)
{
    GUARD(error, NULL);
    makespan_ptx_options chosen = options ? *options : (makespan_ptx_options){0};
    if (chosen.block || chosen.grid || chosen.cluster || chosen.shared || chosen.compiler ||
        (chosen.arguments && *chosen.arguments) || (chosen.boxes && *chosen.boxes) ||
        (chosen.compiler_flags && *chosen.compiler_flags)) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE,
                  "a program describes its own launches: give only --kernel, --cta, --explain or "
                  "--budget");
        return NULL;
    }
    struct program_check check = {arena_create(), command[0], &chosen};
    struct ptx_capture capture = {0};
    makespan_verdict *verdict = NULL;
    if (ptx_capture(check.arena, command, chosen.control, &capture, error)) {
        verdict = verdict_create("check", command[0]);
        check.report = ptx_report_start(check.arena, verdict, NULL, NULL);
        if (!check_launches(&check, &capture, error)) {
            makespan_verdict_free(verdict);
            verdict = NULL;
        }
    }
    arena_destroy(check.arena);
    return verdict;
}
