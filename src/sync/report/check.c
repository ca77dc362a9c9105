/* `makespan check`: from a program or a recording to a verdict. */
#include "sync/report/check.h"

#include "base/control.h"
#include "base/guard.h"
#include "sync/report/coverage.h"
#include "sync/report/facts.h"
#include "sync/report/findings.h"
#include "sync/report/timing.h"
#include "sync/report/views.h"

#include <inttypes.h>

struct check {
    struct report report;
    struct featured_run featured;
    struct views views;
};

static struct check *start_check(struct arena *arena, makespan_verdict *verdict,
                                 const makespan_check_options *options)
{
    struct check *check = arena_new(arena, struct check);
    struct report *report = &check->report;
    *check = (struct check){{arena, verdict, .finding_numbers = {arena}, .facts_by_mode = {arena}},
                            .views.proof_shapes = {arena}};
    if (options)
        report->options = *options;
    if (report->options.budget <= 0)
        report->options.budget = SYNC_DEFAULT_BUDGET;
    return check;
}

static bool check_trace(struct check *check, struct arena *arena, const struct trace *trace,
                        makespan_error *error)
{
    struct report *report = &check->report;
    const makespan_check_options *options = &report->options;
    const struct decision *decision =
        sync_decide(arena, trace, options->budget, options->control, 0);
    if (!sync_may_continue(options->control, error))
        return false;
    struct outcome *outcome = &array_last(&report->outcomes);
    size_t known_findings = report->findings.count;
    outcome->faults = decision->faults;
    outcome->races = sync_count_races(decision);
    outcome->is_complete = decision->is_complete;
    outcome->has_unknown_fence = decision->has_unknown_fence;
    outcome->method = decision->method;
    sync_gather_findings(report, decision);
    sync_gather_facts(report, decision);
    sync_gather_timing(report, &check->featured, decision);
    if (options->explain_line)
        sync_explain_reads(report, &check->views, decision);
    if (options->events && outcome->is_largest)
        sync_list_events(report, &check->views, decision);
    if (options->vary && (outcome->is_largest || report->findings.count > known_findings))
        sync_sweep_speeds(report, &check->views, decision);
    return sync_may_continue(options->control, error);
}

static void finish_report(struct check *check)
{
    struct report *report = &check->report;
    if (report->program)
        sync_find_fixes(report);
    sync_relate_findings(report);
    sync_write_headline(report);
    sync_write_findings(report);
    if (report->origin == ORIGIN_USER)
        sync_write_warnings(report);
    if (report->program)
        sync_write_coverage(report);
    sync_write_matrix(report);
    sync_write_modes(report);
    sync_write_timing(report, &check->featured);
    verdict_option(report->verdict, "budget", "%" PRId64, report->options.budget);
    if (report->options.set && *report->options.set)
        verdict_option(report->verdict, "set", "%s",
                       text_join(report->arena, report->options.set, " "));
    if (report->options.explain_line && !check->views.proofs)
        verdict_note(report->verdict, "Line %d reads nothing in any setting.",
                     report->options.explain_line);
    arena_destroy(check->featured.arena);
}

static void add_outcome(struct report *report, const int64_t *values, struct map *modes)
{
    const struct program *program = report->program;
    struct outcome outcome = {values,
                              sync_setting_text(report->arena, program, values, WHOLE_SETTING),
                              .is_largest = true};
    const char *mode = sync_setting_text(report->arena, program, values, ONLY_MODES);
    for (size_t i = 0; i < program->parameters.count; i++) {
        const struct parameter *parameter = &program->parameters.items[i];
        array_each(other, &parameter->values)
            outcome.is_largest &= !parameter->is_trip_count || *other <= values[i];
    }
    if (map_get_name(modes, mode) == MAP_ABSENT) {
        map_put_name(modes, mode, report->modes.count);
        array_push(report->arena, &report->modes, mode);
    }
    outcome.mode = map_get_name(modes, mode);
    array_push(report->arena, &report->outcomes, outcome);
}

static bool check_explained_line(const struct program *program, int line, makespan_error *error)
{
    array_each(statement, &program->statements)
        array_each(region, &(*statement)->regions)
            if ((*statement)->line == line && region->mode != ACCESS_WRITE)
                return true;
    error_set(error, MAKESPAN_BAD_INPUT, (struct place){program->path, line, 0},
              "there is no command that reads on this line, so there is nothing to explain");
    error_excerpt(error, program->text);
    return false;
}

bool sync_check_program(struct arena *arena, makespan_verdict *verdict, struct program *program,
                        const makespan_check_options *options, enum origin origin,
                        makespan_error *error)
{
    struct check *check = start_check(arena, verdict, options);
    struct report *report = &check->report;
    setting_list settings = {0};
    struct map modes = {arena};
    report->program = program;
    report->origin = origin;
    report->source = program->text;
    report->sites = program->sites.items;
    report->site_count = program->sites.count;
    sync_decide_open_ranges(report, program);
    if (!sync_list_settings(arena, program, &settings, error) ||
        (report->options.explain_line &&
         !check_explained_line(program, report->options.explain_line, error)))
        return false;
    array_each(setting, &settings) {
        struct arena *passing = arena_create();
        add_outcome(report, *setting, &modes);
        control_progress(report->options.control, "checking setting %zu of %zu",
                         report->outcomes.count, settings.count);
        struct trace *trace =
            sync_expand(passing, program, *setting, (struct expansion_options){0}, error);
        bool is_checked = trace && check_trace(check, passing, trace, error);
        arena_destroy(passing);
        if (!is_checked) {
            arena_destroy(check->featured.arena);
            return false;
        }
    }
    if (origin != ORIGIN_DERIVED)
        sync_look_past_ranges(report);
    finish_report(check);
    return sync_may_continue(report->options.control, error);
}

makespan_verdict *sync_check_recording(const char *name, const struct trace *trace,
                                       size_t site_count, const makespan_check_options *options,
                                       makespan_error *error)
{
    if (options && options->set && *options->set) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "a recording has no parameters to set");
        return NULL;
    }
    struct arena *arena = arena_create();
    makespan_verdict *verdict = verdict_create("check", name);
    struct check *check = start_check(arena, verdict, options);
    struct report *report = &check->report;
    report->sites = trace->sites;
    report->site_count = site_count;
    array_push(arena, &report->modes, "");
    array_push(arena, &report->outcomes, (struct outcome){.name = "", .is_largest = true});
    if (check_trace(check, arena, trace, error)) {
        finish_report(check);
        verdict_assume(
            verdict,
            "Only the calls that were recorded are covered, and no other mode or trip count.");
    } else {
        arena_destroy(check->featured.arena);
        makespan_verdict_free(verdict);
        verdict = NULL;
    }
    arena_destroy(arena);
    return verdict;
}

makespan_verdict *makespan_check_text(const char *name, const char *text,
                                      const makespan_check_options *options, makespan_error *error)
{
    GUARD(error, NULL);
    struct arena *arena = arena_create();
    makespan_verdict *verdict = verdict_create("check", name);
    struct program *program = sync_parse(arena, name, text, error);
    if (!program || !sync_override(arena, program, options ? options->set : NULL, error) ||
        !sync_check_program(arena, verdict, program, options, ORIGIN_USER, error)) {
        makespan_verdict_free(verdict);
        verdict = NULL;
    }
    arena_destroy(arena);
    return verdict;
}

makespan_verdict *makespan_check_file(const char *path, const makespan_check_options *options,
                                      makespan_error *error)
{
    GUARD(error, NULL);
    struct arena *arena = arena_create();
    const char *text = sync_read_source(arena, path, error);
    makespan_verdict *verdict = text ? makespan_check_text(path, text, options, error) : NULL;
    arena_destroy(arena);
    return verdict;
}
