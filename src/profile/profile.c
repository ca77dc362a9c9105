/* A profile from start to end: find the program, share a record with it, run it, and report. */
#include "base/file.h"
#include "base/units.h"
#include "profile/report/report.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool create_record(struct run *run, makespan_error *error)
{
    run->record_descriptor = memfd_create("makespan-record", MFD_CLOEXEC);
    void *record = MAP_FAILED;
    if (run->record_descriptor >= 0 && ftruncate(run->record_descriptor, sizeof *run->record) == 0)
        record = mmap(NULL, sizeof *run->record, PROT_READ | PROT_WRITE, MAP_SHARED,
                      run->record_descriptor, 0);
    if (record == MAP_FAILED && errno == ENOMEM) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "there is no room to map %s for the results",
                  units_format(run->arena, sizeof *run->record, UNITS_BYTES));
        error_hint(error, "little of it is used, so raise the limit on address space: ulimit -v");
        return false;
    }
    if (record == MAP_FAILED)
        return fail_internal(error, "cannot make shared memory: %s", strerror(errno));
    run->record = record;
    return true;
}

/* The drawing's file is tried first, so that a bad path does not cost a long run. */
static bool trace_and_draw(struct run *run, makespan_error *error)
{
    const char *path = run->options.graph_path;
    return (!path || file_can_write(path, error)) && profile_trace(run, error) &&
           (!path || profile_draw(run, error));
}

static bool run_program(struct run *run, makespan_error *error)
{
    bool is_native = run->options.model == MAKESPAN_PROFILE_HOT;
    if (!run->arguments || !run->arguments[0])
        return fail(error, "there is no program to profile");
    struct settings *settings = arena_new(run->arena, struct settings);
    if (!profile_options_check(&run->options, error) ||
        !profile_program_find(run->arena, run->arguments[0], is_native, &run->program, error) ||
        (!is_native && !profile_settings_make(run, settings, error)) || !create_record(run, error))
        return false;
    run->record->settings = *settings;
    return is_native ? profile_sample(run, error) : trace_and_draw(run, error);
}

makespan_verdict *makespan_profile(const char *const *arguments,
                                   const makespan_profile_options *options,
                                   const makespan_control *control, makespan_error *error)
{
    struct run run = {arena_create(), arguments, .control = control, .record_descriptor = -1};
    if (options)
        run.options = *options;
    if (run.options.rank > 0)
        run.options.graph_path = NULL;
    makespan_verdict *verdict = run_program(&run, error) ? profile_report(&run) : NULL;
    if (run.record)
        munmap(run.record, sizeof *run.record);
    if (run.record_descriptor >= 0)
        close(run.record_descriptor);
    makespan_hardware_free(run.hardware);
    arena_destroy(run.arena);
    return verdict;
}
