/* Saying what a report covers: how the program ended, and what was left out or not understood. */
#include "base/text.h"
#include "profile/report/report.h"

#include <string.h>
#include <sys/wait.h>

enum { MOST_UNKNOWN_PLACES = 5 };

#define warn(report, kind, ...) \
    verdict_finding((report)->verdict, SEVERITY_WARNING, kind, NOWHERE, NULL, __VA_ARGS__)

static const char *ending_of(const struct run *run)
{
    switch (run->record->progress.stop) {
    case STOP_CALLS:
        return "calls";
    case STOP_LIMIT:
        return "limit";
    case STOP_FULL:
        return "full";
    default:
        return run->halt == HALT_INTERRUPT     ? "interrupt"
               : run->halt == HALT_TIME        ? "time"
               : WIFSIGNALED(run->wait_status) ? "signal"
                                               : "exit";
    }
}

static void add_ending(struct report *report)
{
    const struct run *run = report->run;
    const struct progress *progress = &report->record->progress;
    const char *ending = ending_of(run);
    int status = run->wait_status;
    bool exited = text_equal(ending, "exit");
    verdict_set_text(report->verdict, "ended_by", ending);
    verdict_set_boolean(report->verdict, "complete",
                        exited && !progress->is_in_exec && !progress->forks);
    verdict_set_number(report->verdict, "run_seconds", run->seconds);
    if (exited) {
        verdict_set_integer(report->verdict, "exit_status", WEXITSTATUS(status));
        if (WEXITSTATUS(status))
            warn(report, "exit", "the program exited with status %d", WEXITSTATUS(status));
        else
            verdict_note(report->verdict, "the program exited with status 0");
    } else if (text_equal(ending, "signal")) {
        verdict_set_integer(report->verdict, "exit_status", 128 + WTERMSIG(status));
        verdict_set_integer(report->verdict, "signal", WTERMSIG(status));
        warn(report, "signal", "the program died of signal %d (%s); this covers its run until then",
             WTERMSIG(status), strsignal(WTERMSIG(status)));
    } else if (text_equal(ending, "interrupt")) {
        warn(report, "interrupt", "the program was interrupted; this covers its run until then");
    } else if (text_equal(ending, "full")) {
        warn(report, "full",
             "the program was stopped with more code, threads or depth than the "
             "profiler can hold; this covers its run until then");
    } else {
        verdict_note(report->verdict,
                     "the program was stopped by --%s; this covers its run until then", ending);
    }
}

static void add_processes(struct report *report)
{
    const struct progress *progress = &report->record->progress;
    verdict_set_integer(report->verdict, "forks", (int64_t)progress->forks);
    verdict_set_boolean(report->verdict, "exec", progress->is_in_exec);
    if (progress->forks)
        warn(report, "fork", "the program forked %s; this covers the parent alone",
             progress->forks == 1 ? "once" : shown(report, (double)progress->forks, "times"));
    if (progress->is_in_exec)
        warn(report, "exec",
             "the program called exec; this covers its run until then, and the "
             "exit status is that of what replaced it");
    if (report->run->options.rank_count > 1)
        verdict_note(
            report->verdict,
            "this is rank %d of %d; each saves a report, and `makespan report` merges them",
            report->run->options.rank, report->run->options.rank_count);
}

static void add_threads(struct report *report)
{
    const struct progress *progress = &report->record->progress;
    uint64_t openmp = progress->runtime_instructions[RUNTIME_OPENMP];
    uint64_t mpi = progress->runtime_instructions[RUNTIME_MPI];
    verdict_set_integer(report->verdict, "threads", (int64_t)progress->threads);
    verdict_set_integer(report->verdict, "openmp_instructions", (int64_t)openmp);
    verdict_set_integer(report->verdict, "mpi_instructions", (int64_t)mpi);
    if (!openmp && !mpi) {
        verdict_set_integer(report->verdict, "runtime_instructions", 0);
        return;
    }
    verdict_figure(report->verdict, (struct figure){"runtime_instructions", "polling in runtimes",
                                                    (double)(openmp + mpi), .adds_up = true});
    verdict_note(report->verdict,
                 "apart from that, %s instructions ran in the %s, polling included",
                 shown(report, (double)(openmp + mpi), NULL),
                 !mpi     ? "OpenMP runtime"
                 : openmp ? "MPI and OpenMP runtimes"
                          : "MPI runtime");
    for (const char *const *setting = report->run->environment; *setting; setting++)
        if (text_starts_with(*setting, "OMP_") ? openmp : mpi)
            verdict_assume(report->verdict, "the program ran with %s", *setting);
}

static void add_window(struct report *report)
{
    const struct progress *progress = &report->record->progress;
    const makespan_profile_options *options = &report->run->options;
    if (options->function) {
        verdict_set_integer(report->verdict, "calls", (int64_t)progress->calls);
        verdict_note(
            report->verdict, "measured: %s of %s, with all that it calls",
            shown(report, (double)progress->calls, progress->calls == 1 ? "call" : "calls"),
            options->function);
    }
    verdict_set_boolean(report->verdict, "started_cold", progress->started_cold);
    if (progress->started_cold && run_is_timed(report->run))
        verdict_assume(report->verdict,
                       "the caches were cold when the window opened, since more than --warm %s "
                       "instructions came before it",
                       shown(report, (double)options->warm, NULL));
}

static void add_blind_spots(struct report *report)
{
    if (total(report, COUNT_SOFTWARE_PREFETCHES) > total(report, COUNT_MISSES) / 10)
        warn(report, "software-prefetch",
             "the program ran %s prefetch instructions, whose addresses the emulator does not "
             "show; it is less sensitive than this says",
             shown(report, total(report, COUNT_SOFTWARE_PREFETCHES), NULL));
    if (!total(report, COUNT_UNKNOWN))
        return;
    struct value *finding =
        warn(report, "unknown-instructions",
             "%s executed instructions were not understood; dependencies through them are lost",
             shown(report, total(report, COUNT_UNKNOWN), NULL));
    unsigned listed = 0;
    array_each(function, &report->blame.functions)
        if (function->counts[COUNT_UNKNOWN] && listed++ < MOST_UNKNOWN_PLACES)
            verdict_finding_note(finding, NOWHERE, NULL, "%s in %s",
                                 shown(report, function->counts[COUNT_UNKNOWN], NULL),
                                 function->name);
}

void profile_report_coverage(struct report *report)
{
    if (report->run->options.model != MAKESPAN_PROFILE_HOT) {
        add_threads(report);
        add_window(report);
        add_processes(report);
        add_blind_spots(report);
    }
    add_ending(report);
    if (!report->blame.program_has_lines && report->run->program.isa &&
        total(report, COUNT_INSTRUCTIONS))
        verdict_note(report->verdict, "build the program with -g to see its source lines");
}
