/* Runs each setting with its nominal durations, and reports the time against its bound. */
#include "sync/report/timing.h"

#include "sync/report/describe.h"
#include "sync/report/drawing.h"

#include <math.h>

enum { MOST_ENTRIES = 20000 };

struct engine_clock {
    int64_t idle_since; /* when its last command ended, or its last wait */
    int64_t last_end, started_at;
    int running;
};

struct timed_run {
    const struct trace *trace;
    struct timing *timing;
    struct engine_clock *clocks;
    struct arena *arena; /* for the entries; NULL where they are not wanted */
    entry_list *entries;
};

static void add_entry(struct timed_run *run, uint32_t index, int64_t start, int64_t end)
{
    if (!run->arena || run->entries->count == MOST_ENTRIES)
        return;
    const struct trace *trace = run->trace;
    const struct operation *op = operation_at(trace, index);
    array_push(run->arena, run->entries,
               (struct timeline_entry){run->timing->engines.items[op->engine].name,
                                       sync_action_text(run->arena, trace, index),
                                       sync_trip_text(run->arena, trace, index), "",
                                       place_of(trace, index).line, start, end,
                                       .mark = op->kind == OP_COMMAND ? SPAN_PLAIN : SPAN_WAITING});
}

static void see_command(struct timed_run *run, uint32_t step, const struct operation *op,
                        int64_t now)
{
    struct engine_clock *clock = &run->clocks[op->engine];
    struct engine_time *figures = &run->timing->engines.items[op->engine];
    if (is_end(step)) {
        add_entry(run, op_of(step), clock->started_at, now);
        clock->last_end = clock->idle_since = now;
        clock->running--;
        return;
    }
    if (!clock->running++ && now > clock->last_end) {
        figures->gaps++;
        if (now - clock->last_end > figures->longest_gap)
            figures->longest_gap = now - clock->last_end;
    }
    clock->started_at = now;
}

static void see_step(void *user, uint32_t step, int64_t now)
{
    struct timed_run *run = user;
    const struct operation *op = operation_at(run->trace, op_of(step));
    struct engine_clock *clock = &run->clocks[op->engine];
    if (op->kind == OP_COMMAND) {
        see_command(run, step, op, now);
    } else if (op->kind != OP_SIGNAL && op->kind != OP_ISSUE && !clock->running &&
               now > clock->idle_since) {
        run->timing->engines.items[op->engine].waiting += now - clock->idle_since;
        add_entry(run, op_of(step), clock->idle_since, now);
        clock->idle_since = now;
    }
}

static void count_work(struct arena *arena, const struct decision *decision, struct timing *timing)
{
    const struct trace *trace = decision->trace;
    timing->bound = decision->order.longest_chain;
    array_each(engine, &trace->engines) {
        if (engine->is_issuer) /* these come last */
            break;
        struct engine_time figures = {arena_string(arena, engine->name)};
        array_each(command, &engine->commands)
            figures.busy += operation_at(trace, *command)->amount;
        array_push(arena, &timing->engines, figures);
        timing->commands += engine->commands.count;
        timing->sync_operations +=
            engine->queue.count - engine->commands.count + engine->groups.count;
    }
    /* Where waiters compete, conflicting commands may come in an order with a shorter chain. */
    if (!has_fixed_pairing(decision->method) || decision->faults)
        timing->bound = 0;
    array_each(engine, &timing->engines)
        timing->bound = engine->busy > timing->bound ? engine->busy : timing->bound;
}

void sync_gather_timing(struct report *report, struct featured_run *featured,
                        const struct decision *decision)
{
    const struct trace *trace = decision->trace;
    struct outcome *outcome = &array_last(&report->outcomes);
    struct timed_run run = {
        trace, &outcome->timing,
        arena_array(decision->arena, struct engine_clock, trace->engines.count)};
    count_work(report->arena, decision, &outcome->timing);
    if (is_proved(outcome) &&
        (!featured->arena ||
         outcome->timing.commands > report->outcomes.items[featured->outcome].timing.commands)) {
        arena_destroy(featured->arena);
        featured->outcome = report->outcomes.count - 1;
        featured->entries = (entry_list){0};
        run.arena = featured->arena = arena_create();
        run.entries = &featured->entries;
    }
    struct machine *machine = sync_machine_create(decision->arena, trace, 0);
    outcome->timing.total =
        sync_run(machine, &(struct run_plan){PACE_TIMED}, (struct observer){see_step, &run});
    outcome->timing.ends = !(machine->found & fault_bit(FAULT_DEADLOCK));
}

/* ---- Showing it */

static void write_engines(struct report *report, const struct timing *timing)
{
    const char *limit = "dependencies";
    struct arena *arena = report->arena;
    array_each(engine, &timing->engines) {
        bool limits = timing->bound > 0 && engine->busy == timing->bound;
        const char *gaps =
            engine->gaps
                ? arena_format(arena, "%s idle gap%s, at most %s", text_count(arena, engine->gaps),
                               text_plural(engine->gaps), text_count(arena, engine->longest_gap))
                : "no idle gap";
        verdict_resource(
            report->verdict, engine->name,
            timing->total ? (double)engine->busy / (double)timing->total : 0, limits,
            arena_format(arena, "waits for %s; %s", text_count(arena, engine->waiting), gaps));
        limit = limits ? engine->name : limit;
    }
    verdict_limited_by(report->verdict, limit);
}

static void write_featured(struct report *report, const struct featured_run *featured)
{
    struct arena *arena = report->arena;
    const struct outcome *outcome = &report->outcomes.items[featured->outcome];
    const struct timing *timing = &outcome->timing;
    const char *setting = *outcome->name ? arena_format(arena, " with %s", outcome->name) : "";
    verdict_figure(
        report->verdict,
        (struct figure){"time", "nominal time", timing->total, NULL, FIGURE_RESULT,
                        *outcome->name
                            ? arena_format(arena, "in the largest safe setting, %s", outcome->name)
                            : NULL});
    verdict_figure(report->verdict,
                   (struct figure){"lower_bound", "bound", timing->bound, NULL, FIGURE_BOUND,
                                   "for any synchronisation of these commands"});
    write_engines(report, timing);
    verdict_note(report->verdict,
                 "nominal time%s is %s; no synchronisation of these commands can beat %s", setting,
                 text_count(arena, timing->total), text_count(arena, timing->bound));
    if (report->findings.count)
        return;
    const char *title =
        arena_format(arena, "Nominal run%s%s", setting,
                     featured->entries.count == MOST_ENTRIES ? ", at its start" : "");
    sync_draw_entries(report, verdict_timeline(report->verdict, title, NULL), &featured->entries,
                      NULL);
}

static void write_times(struct report *report)
{
    static const struct column columns[] = {
        {"setting", "setting"},   {"time", "time"},
        {"lower_bound", "bound"}, {"sync_operations", "sync operations"},
        {"validity", "time is"},  {0}};
    struct verdict_table *table =
        verdict_table(report->verdict, "times", "Nominal times", DETAIL, columns);
    array_each(outcome, &report->outcomes) {
        verdict_cell_text(table, "%s", *outcome->name ? outcome->name : "all");
        verdict_cell_number(table, outcome->timing.ends ? (double)outcome->timing.total : NAN);
        verdict_cell_number(table, outcome->timing.bound);
        verdict_cell_number(table, outcome->timing.sync_operations);
        verdict_cell_text(table, "%s",
                          is_proved(outcome) ? "valid"
                          : outcome->faults  ? "invalid: unsafe"
                                             : "invalid: undecided");
    }
}

/* A fault can make a program look faster, since a consumer that reads early waits less. */
static void write_invalid_time(struct report *report)
{
    const struct outcome *largest = NULL;
    array_each(outcome, &report->outcomes)
        if (outcome->faults && outcome->timing.ends &&
            (!largest || outcome->timing.commands > largest->timing.commands))
            largest = outcome;
    if (largest)
        verdict_note(report->verdict,
                     "nominal time%s%s would be %s, which is invalid because it is unsafe",
                     *largest->name ? " with " : "", largest->name,
                     text_count(report->arena, largest->timing.total));
}

void sync_write_timing(struct report *report, const struct featured_run *featured)
{
    if (featured->arena && report->outcomes.items[featured->outcome].timing.commands) {
        write_featured(report, featured);
    } else {
        bool is_sound = makespan_verdict_status(report->verdict) == MAKESPAN_OK;
        verdict_limited_by(report->verdict, is_sound ? "nothing" : "safety");
        if (is_sound)
            verdict_note(report->verdict, "no setting issues a command");
    }
    write_invalid_time(report);
    if (report->program) {
        size_t count = sync_count_synchronisation(report->program);
        verdict_figure(report->verdict,
                       (struct figure){"sync_statements", "sync statements", count});
        verdict_note(report->verdict, "the program has %zu sync statement%s", count,
                     text_plural(count));
    }
    write_times(report);
}
