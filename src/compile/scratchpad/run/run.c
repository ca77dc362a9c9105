/* makespan_run: compare with the C, simulate, then say how it ended and why it took so long. */
#include "base/guard.h"
#include "compile/scratchpad/analysis/analysis.h"
#include "compile/scratchpad/run/against.h"
#include "compile/scratchpad/run/reschedule.h"
#include "vliw/early_reads.h"
#include "vliw/usage.h"

#include <inttypes.h>

enum { MOST_TRACED_EVENTS = 1000000 };

static void report_warnings(makespan_verdict *verdict, const struct vliw_run *run)
{
    static const char *const kinds[VLIW_WARNING_KINDS] = {
        [VLIW_DOUBLE_WRITE] = "double-write",
        [VLIW_NEGATIVE_ADDRESS] = "negative-address",
        [VLIW_NEGATIVE_JUMP] = "negative-jump",
        [VLIW_EARLY_READ] = "early-read",
    };
    for (size_t i = 0; i < run->warning_count && i < VLIW_MOST_WARNINGS; i++) {
        const struct vliw_warning *warning = &run->warnings[i];
        verdict_finding(verdict, SEVERITY_WARNING, kinds[warning->kind], warning->place, NULL, "%s",
                        warning->message);
    }
    if (run->warning_count > VLIW_MOST_WARNINGS)
        verdict_finding(verdict, SEVERITY_WARNING, "more-warnings", NOWHERE, NULL,
                        "the first %d of %zu warnings are shown", VLIW_MOST_WARNINGS,
                        run->warning_count);
    verdict_set_integer(verdict, "warnings", (int64_t)run->warning_count);
}

/* Returns the headline's sentence. */
static const char *report_stop(makespan_verdict *verdict, const struct vliw_run *run,
                               const makespan_error *stop)
{
    struct arena *arena = verdict_arena(verdict);
    bool is_fault = stop->status == MAKESPAN_FAULT;
    const char *kind = is_fault ? "fault" : "cycle-limit";
    struct value *finding =
        verdict_finding(verdict, SEVERITY_ERROR, kind,
                        (struct place){*stop->file ? stop->file : NULL, stop->line, stop->column},
                        NULL, "%s", stop->message);
    if (*stop->hint)
        verdict_finding_note(finding, NOWHERE, NULL, "%s", stop->hint);
    verdict_set_status(verdict, stop->status);
    verdict_limited_by(verdict, kind);
    return arena_format(arena, is_fault ? "The program faults after %s." : "No end after %s.",
                        vliw_cycles_text(arena, run->cycles));
}

static makespan_verdict *begin_verdict(const struct vliw_program *program,
                                       const struct vliw_run *run,
                                       const makespan_run_options *options, bool finished)
{
    makespan_verdict *verdict = verdict_create("run", program->file);
    verdict_option(verdict, "machine", "%s", program->machine.name);
    verdict_option(verdict, "max-cycles", "%" PRId64, run->cycle_limit);
    if (options->memory_source)
        verdict_option(verdict, "memory", "%s", options->memory_source);
    if (program->python_call)
        verdict_note(verdict, "Ran %s with python3, and took the bundles of %s.", program->file,
                     program->python_call);
    for (const char *const *pair = options->recorded; pair && *pair; pair += 2)
        verdict_option(verdict, pair[0], "%s", pair[1]);
    if (options->memory_source && options->memory_is_assumed)
        verdict_assume(verdict, "memory is %s (%s words); --memory gives another",
                       options->memory_source,
                       text_count(verdict_arena(verdict), (int64_t)run->memory_words));
    verdict_figure(verdict, (struct figure){"cycles", finished ? "time" : "stopped after",
                                            run->cycles, "cycles", FIGURE_RESULT});
    verdict_set_boolean(verdict, "finished", finished);
    verdict_set_integer(verdict, "bundles", (int64_t)program->bundles.count);
    verdict_set_integer(verdict, "memory_words", (int64_t)run->memory_words);
    return verdict;
}

/* Returns the headline's first sentence, and gives it a last where the program is rescheduled. */
static const char *report_finished(makespan_verdict *verdict, struct reschedule_request *request,
                                   const struct against *against, const char **last)
{
    const struct vliw_run *run = request->run;
    const struct address_range *accesses = against ? against->check.accesses : NULL;
    bool reschedules = request->options->reschedule.program != NULL;
    if (!run->trace->is_cut && (!accesses || reschedules))
        request->accesses = find_accesses(run->trace->arena, request->program,
                                          &(makespan_memory){request->input, run->memory_words});
    int64_t bound = analyse_run(
        verdict, &(struct analysis_request){request->program, run,
                                            accesses ? accesses : request->accesses.ranges, NULL,
                                            true, request->options->reschedule.effort.threads});
    if (reschedules)
        *last = reschedule(verdict, request);
    return vliw_against_bound(verdict_arena(verdict), run->cycles, bound);
}

static makespan_verdict *run_and_report(const struct vliw_program *program, struct vliw_run *run,
                                        const makespan_run_options *options,
                                        const struct against *against, makespan_error *error)
{
    struct reschedule_request request = {
        program, run,
        arena_copy(run->trace->arena, run->memory, run->memory_words, sizeof *run->memory),
        .options = options};
    struct vliw_simulator *simulator = vliw_simulator_create(program);
    makespan_error stop = {0};
    bool finished = vliw_simulate(simulator, run, &stop);
    if (run->was_cancelled) {
        *error = stop;
        vliw_simulator_destroy(simulator);
        return NULL;
    }
    makespan_verdict *verdict = begin_verdict(program, run, options, finished);
    const char *sentences[4] = {NULL}, **last = &sentences[against ? 2 : 1];
    if (!finished)
        analyse_unfinished_run(verdict, &(struct analysis_request){program, run});
    sentences[0] = finished ? report_finished(verdict, &request, against, last)
                            : report_stop(verdict, run, &stop);
    if (against)
        sentences[1] = against_report(verdict, against, finished);
    verdict_headline(verdict, "%s", text_join(verdict_arena(verdict), sentences, " "));
    vliw_warn_of_early_reads(simulator, run);
    report_warnings(verdict, run);
    vliw_simulator_destroy(simulator);
    if (options->reschedule.program)
        *options->reschedule.program = request.result;
    return verdict;
}

makespan_verdict *makespan_run(const makespan_program *program, makespan_memory *memory,
                               const makespan_run_options *options, makespan_error *error)
{
    GUARD(error, NULL);
    options = options ? options : &(const makespan_run_options){0};
    if (memory->count > MAKESPAN_MOST_MEMORY_WORDS || options->cycle_limit < 0 ||
        options->cycle_limit > MAKESPAN_MOST_CYCLES) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE,
                  "a run takes up to %d words of memory, and a limit from 0 to %" PRId64 " cycles",
                  MAKESPAN_MOST_MEMORY_WORDS, MAKESPAN_MOST_CYCLES);
        return NULL;
    }
    struct vliw_trace trace = {arena_create(), MOST_TRACED_EVENTS};
    struct against against = {options->against.kernel, .check.arena = trace.arena};
    if (options->reschedule.program)
        *options->reschedule.program = NULL;
    if (against.kernel && !against_compare(&against, program, memory, options, error)) {
        arena_destroy(trace.arena);
        return NULL;
    }
    struct vliw_run run = {memory->words, memory->count,
                           options->cycle_limit ? options->cycle_limit : VLIW_DEFAULT_CYCLE_LIMIT,
                           &trace, options->control};
    makespan_verdict *verdict =
        run_and_report(&program->program, &run, options, against.kernel ? &against : NULL, error);
    arena_destroy(trace.arena);
    return verdict;
}
