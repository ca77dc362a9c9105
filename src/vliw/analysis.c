/* The body of `run`'s verdict. Engine loads count the whole run; whatever needs the dependencies
 * comes from the trace, which for a long run is only its start. A bound on that start still bounds
 * the whole. */
#include "vliw/analysis.h"

#include "graph/bounds.h"
#include "vliw/dataflow.h"
#include "vliw/usage.h"

enum { MOST_DRAWN_EVENTS = 200000, MOST_LISTED_LOOPS = 20, MOST_LISTED_LINKS = 1000 };

/* Where a new order alone saves this share of the cycles, no engine is to blame. */
#define LOOSE_SCHEDULE_SAVING 0.25

struct analysis {
    makespan_verdict *verdict;
    struct arena *arena;
    const struct vliw_program *program;
    const struct vliw_trace *trace;
    struct vliw_usage usage;
    const struct vliw_dataflow *dataflow; /* NULL for a run that did not finish */
    int64_t traced_cycles, rescheduled_cycles;
};

static int64_t larger(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static int64_t engine_bound(const struct analysis *analysis, int engine)
{
    const struct vliw_machine *machine = &analysis->program->machine;
    const struct vliw_dataflow *dataflow = analysis->dataflow;
    uint32_t *need = arena_array(analysis->arena, uint32_t, dataflow->graph->task_count);
    for (uint32_t event = 0; event < dataflow->event_count; event++)
        need[event] = dataflow->engine[event] == engine;
    struct graph_resource resource = {.capacity = machine->engines[engine].slots, .need = need};
    return larger(graph_window_bound(dataflow->graph, &resource).length,
                  vliw_engine_cycles(machine, &analysis->usage, engine));
}

static int64_t report_bound(const struct analysis *analysis)
{
    int64_t chain = analysis->dataflow->graph->length, bound = chain;
    for (int engine = 0; engine < analysis->program->machine.engine_count; engine++)
        bound = larger(bound, engine_bound(analysis, engine));
    verdict_figure(analysis->verdict,
                   (struct figure){"lower_bound", "lower bound", bound, "cycles", FIGURE_BOUND,
                                   "for any order of the executed operations on their engines"});
    verdict_figure(analysis->verdict,
                   (struct figure){"longest_chain", "longest chain", chain, "cycles"});
    return bound;
}

static void report_limit(const struct analysis *analysis)
{
    const struct vliw_machine *machine = &analysis->program->machine;
    int engine = vliw_busiest_engine(machine, &analysis->usage);
    double saved = (double)(analysis->traced_cycles - analysis->rescheduled_cycles);
    bool loose = saved >= LOOSE_SCHEDULE_SAVING * (double)analysis->traced_cycles;
    /* As shares, since the chain may be of fewer cycles than the load. */
    bool chained = (double)analysis->dataflow->graph->length * (double)analysis->usage.cycles >
                   (double)vliw_engine_cycles(machine, &analysis->usage, engine) *
                       (double)analysis->traced_cycles;
    vliw_report_usage(analysis->verdict, machine, &analysis->usage, loose || chained ? -1 : engine);
    verdict_limited_by(analysis->verdict, loose     ? "schedule"
                                          : chained ? "dependencies"
                                                    : machine->engines[engine].name);
    if (loose && saved > 0)
        verdict_note(analysis->verdict, "the schedule limits it: slots stand empty while "
                                        "operations that are ready wait");
    else if (chained)
        verdict_note(analysis->verdict, "the longest chain limits it");
}

static void report_scratch(const struct analysis *analysis)
{
    int64_t peak = 0;
    for (int64_t cycle = 0; cycle < analysis->trace->cycles; cycle++)
        peak = larger(peak, analysis->dataflow->live_words[cycle]);
    struct arena *arena = analysis->arena;
    verdict_figure(analysis->verdict,
                   (struct figure){"peak_scratch", "peak scratch", peak, "words"});
    verdict_note(analysis->verdict, "scratch peaks at %s of %s words; the longest chain is %s",
                 text_count(arena, peak),
                 text_count(arena, analysis->program->machine.scratch_words),
                 vliw_cycles_text(arena, analysis->dataflow->graph->length));
}

static int by_cycles_after(const void *left, const void *right)
{
    const struct what_if *first = left, *second = right;
    return first->after != second->after ? COMPARE(first->after, second->after)
                                         : COMPARE(first->change, second->change);
}

/* Each slot's gain is against the rescheduled run, so that it is the slot's alone. */
static void report_what_if(const struct analysis *analysis)
{
    const struct vliw_machine *machine = &analysis->program->machine;
    int64_t before = analysis->rescheduled_cycles;
    if (before < analysis->traced_cycles)
        verdict_what_if(analysis->verdict,
                        (struct what_if){"the same operations, rescheduled",
                                         analysis->traced_cycles, before, "cycles", true});
    struct what_if rows[VLIW_MOST_ENGINES];
    size_t count = 0;
    for (int engine = 0; engine < machine->engine_count; engine++) {
        if (analysis->usage.by_engine[engine] == 0)
            continue;
        struct vliw_machine wider = *machine;
        wider.engines[engine].slots++;
        int64_t after = vliw_reschedule(analysis->dataflow, &wider);
        const char *change =
            arena_format(analysis->arena, "one more %s slot", machine->engines[engine].name);
        rows[count++] =
            (struct what_if){change, before, after < before ? after : before, "cycles", true};
    }
    sort_items(rows, count, sizeof *rows, by_cycles_after);
    for (size_t i = 0; i < count; i++)
        verdict_what_if(analysis->verdict, rows[i]);
    if (count > 0)
        verdict_assume(analysis->verdict,
                       "what-if has loops unrolled and scratch to spare; a slot's "
                       "gain is on top of rescheduling");
}

/* Lists the chain, and returns a mark for each event on it. */
static const bool *report_chain(const struct analysis *analysis)
{
    static const struct column columns[] = {
        {"cycle", "cycle", "#"},   {"earliest", "earliest", "#"},
        {"bundle", "bundle", "#"}, {"engine", "engine"},
        {"slot", "slot"},          {NULL}};
    const struct vliw_program *program = analysis->program;
    const struct graph *graph = analysis->dataflow->graph;
    struct graph_path path = graph_critical_path(analysis->arena, graph);
    const char *title =
        path.count > MOST_LISTED_LINKS ? "The start of the longest chain" : "The longest chain";
    struct verdict_table *table = verdict_table(analysis->verdict, "chain", title, DETAIL, columns);
    bool *critical = arena_array(analysis->arena, bool, graph->task_count);
    for (size_t i = 0; i < path.count && path.tasks[i] < analysis->dataflow->event_count; i++) {
        critical[path.tasks[i]] = true;
        if (i >= MOST_LISTED_LINKS)
            continue;
        const struct vliw_event *event = &analysis->trace->events.items[path.tasks[i]];
        const struct vliw_slot *slot = &program->slots.items[event->slot];
        verdict_cell_number(table, event->cycle);
        verdict_cell_number(table, (double)graph->head[path.tasks[i]]);
        verdict_cell_number(table, vliw_bundle_of(program, event->slot));
        verdict_cell_text(table, "%s", program->machine.engines[slot->engine].name);
        verdict_cell_text(table, "%s", vliw_slot_text(analysis->arena, &program->machine, slot));
    }
    return critical;
}

/* Neighbouring bundles that each ran `visits` times. */
struct loop {
    size_t first, last;
    int64_t visits, cycles;
};

static int by_most_cycles(const void *left, const void *right)
{
    const struct loop *first = left, *second = right;
    return first->cycles != second->cycles ? COMPARE(second->cycles, first->cycles)
                                           : COMPARE(first->first, second->first);
}

static void report_loops(const struct analysis *analysis)
{
    static const struct column columns[] = {
        {"bundles", "bundles"}, {"visits", "times run"}, {"share", "of all cycles", "%"}, {NULL}};
    ARRAY(struct loop) loops = {0};
    int64_t previous = 0;
    for (size_t bundle = 0; bundle < analysis->program->bundles.count; bundle++) {
        int64_t visits = analysis->trace->bundle_visits[bundle];
        if (analysis->program->bundles.items[bundle].is_free)
            continue;
        if (visits > 1 && visits != previous)
            array_push(analysis->arena, &loops, (struct loop){.first = bundle, .visits = visits});
        if (visits > 1) {
            array_last(&loops).last = bundle;
            array_last(&loops).cycles += visits;
        }
        previous = visits;
    }
    array_sort(&loops, by_most_cycles);
    struct verdict_table *table =
        verdict_table(analysis->verdict, "loops", "Bundles that repeat", FIRST_SCREEN, columns);
    for (size_t i = 0; i < loops.count && i < MOST_LISTED_LOOPS; i++) {
        const struct loop *loop = &loops.items[i];
        verdict_cell_text(table, loop->last > loop->first ? "%zu to %zu" : "%zu", loop->first,
                          loop->last);
        verdict_cell_number(table, (double)loop->visits);
        verdict_cell_number(table, (double)loop->cycles / (double)analysis->usage.cycles);
    }
}

static void draw(const struct analysis *analysis, const bool *critical)
{
    const struct vliw_trace *trace = analysis->trace;
    size_t count = trace->events.count;
    int64_t cycles =
        count > MOST_DRAWN_EVENTS ? trace->events.items[MOST_DRAWN_EVENTS].cycle : trace->cycles;
    while (count > 0 && trace->events.items[count - 1].cycle >= cycles)
        count--;
    if (count < trace->events.count || trace->is_cut)
        verdict_assume(analysis->verdict, "the timeline shows the first %s",
                       vliw_cycles_text(analysis->arena, cycles));
    static const struct vliw_event none[1];
    struct vliw_drawing drawing = {count ? trace->events.items : none, count, NULL, critical};
    struct timeline *timeline = vliw_draw_timeline(analysis->verdict, analysis->program, drawing);
    if (!analysis->dataflow)
        return;
    uint32_t counter = timeline_counter(timeline, "live scratch", "words",
                                        analysis->program->machine.scratch_words);
    for (int64_t cycle = 0; cycle <= cycles; cycle++)
        timeline_sample(timeline, counter, (double)cycle, analysis->dataflow->live_words[cycle]);
}

static struct analysis begin(makespan_verdict *verdict, const struct vliw_program *program,
                             const struct vliw_run *run)
{
    return (struct analysis){verdict,
                             arena_create(),
                             program,
                             run->trace,
                             vliw_count_usage(program, run->trace->bundle_visits, run->cycles),
                             .traced_cycles =
                                 run->trace->is_cut ? run->trace->cycles : run->cycles};
}

int64_t vliw_explain_run(makespan_verdict *verdict, const struct vliw_program *program,
                         const struct vliw_run *run)
{
    struct analysis analysis = begin(verdict, program, run);
    struct vliw_dataflow dataflow =
        vliw_find_dataflow(analysis.arena, program, run->trace, run->memory_words);
    analysis.dataflow = &dataflow;
    analysis.rescheduled_cycles = vliw_reschedule(&dataflow, &program->machine);
    if (run->trace->is_cut)
        verdict_assume(verdict, "the chain, scratch and what-if are for the first %s only",
                       vliw_cycles_text(analysis.arena, run->trace->cycles));
    int64_t bound = report_bound(&analysis);
    report_limit(&analysis);
    report_scratch(&analysis);
    report_what_if(&analysis);
    report_loops(&analysis);
    draw(&analysis, report_chain(&analysis));
    arena_destroy(analysis.arena);
    return bound;
}

void vliw_explain_unfinished_run(makespan_verdict *verdict, const struct vliw_program *program,
                                 const struct vliw_run *run)
{
    struct analysis analysis = begin(verdict, program, run);
    report_loops(&analysis);
    draw(&analysis, NULL);
    arena_destroy(analysis.arena);
}
