/* Engine loads count the whole run; whatever needs the dependencies comes from the trace, which for
 * a long run is only its start. A bound on that start still bounds the whole. */
#include "compile/scratchpad/analysis/analysis.h"

#include "compile/scratchpad/machine/allocate.h"
#include "compile/scratchpad/machine/bound.h"
#include "vliw/timeline.h"
#include "vliw/usage.h"

#include <sys/param.h>

enum { MOST_DRAWN_EVENTS = 200000, MOST_LISTED_LOOPS = 20, MOST_LISTED_LINKS = 1000 };

/* Where a new order alone saves this share of the cycles, no engine is to blame. */
#define LOOSE_SCHEDULE_SAVING 0.25

struct analysis {
    makespan_verdict *verdict;
    struct arena *arena;
    const struct analysis_request *request;
    const struct vliw_program *program;
    const struct vliw_trace *trace;
    struct vliw_usage usage;
    /* Only for a run that finished: */
    struct engines engines;
    struct lifted lifted;
    const uint32_t *live_words; /* in each cycle */
};

struct engines analysis_engines(const struct vliw_machine *machine)
{
    return engines_describe(&(struct pass_context){machine});
}

/* For a run that is longer than its trace: the cycles that a set of engines needs for all of it. */
static int64_t whole_run_bound(const struct analysis *analysis, const struct engine_set *set)
{
    const struct vliw_machine *machine = &analysis->program->machine;
    int64_t work = 0;
    for (int engine = 0; engine < machine->engine_count; engine++)
        for (int opcode = 0; opcode < VLIW_OPCODE_COUNT; opcode++)
            work += analysis->usage.by_opcode[engine][opcode] *
                    engines_work(set, analysis->engines.ways[opcode], machine->lanes);
    return (work + set->capacity - 1) / set->capacity;
}

static struct code_bound report_bound(const struct analysis *analysis)
{
    const struct engines *engines = &analysis->engines;
    struct code_bound bound =
        code_lower_bound(analysis->lifted.code, analysis->lifted.graph, engines);
    for (size_t i = 0; analysis->trace->is_cut && i < engines->set_count; i++)
        bound.cycles = MAX(bound.cycles, whole_run_bound(analysis, &engines->sets[i]));
    verdict_figure(analysis->verdict,
                   (struct figure){"lower_bound", "lower bound", bound.cycles, "cycles",
                                   FIGURE_BOUND, "for any schedule of these operations"});
    verdict_set_text(analysis->verdict, "bound_from",
                     bound.set ? engines_set_name(analysis->arena, engines->machine, bound.set)
                               : "dependencies");
    return bound;
}

/* Of the engines that share the limiting work and do some of it, the one with the most capacity. */
static int limiting_engine(const struct analysis *analysis, const struct engine_set *set)
{
    const struct vliw_machine *machine = &analysis->program->machine;
    int best = -1;
    bits_each(engine, set ? set->engines : 0)
        if (analysis->usage.by_engine[engine] &&
            (best < 0 || set->worth[engine] * machine->engines[engine].slots >
                             set->worth[best] * machine->engines[best].slots))
            best = (int)engine;
    return best;
}

static void report_limit(const struct analysis *analysis, struct code_bound bound,
                         int64_t rescheduled_cycles)
{
    const struct vliw_machine *machine = &analysis->program->machine;
    double cycles = analysis->lifted.schedule.cycles, saved = cycles - (double)rescheduled_cycles;
    bool is_loose = saved > 0 && saved >= LOOSE_SCHEDULE_SAVING * cycles;
    int engine = is_loose ? -1 : limiting_engine(analysis, bound.set);
    unsigned sharers = 0;
    bits_each(other, engine < 0 ? 0 : bound.set->engines)
        sharers |= analysis->usage.by_engine[other] ? 1U << other : 0;
    vliw_report_usage(analysis->verdict, machine, &analysis->usage, sharers);
    verdict_limited_by(analysis->verdict, is_loose     ? "schedule"
                                          : engine < 0 ? "dependencies"
                                                       : machine->engines[engine].name);
    if (is_loose)
        verdict_note(
            analysis->verdict,
            "the schedule limits it: slots stand empty while operations that are ready wait");
    else if (engine < 0 && analysis->usage.operations)
        verdict_note(analysis->verdict, "the longest chain limits it");
}

static void report_scratch_and_chain(const struct analysis *analysis)
{
    uint32_t peak = 0;
    for (uint32_t cycle = 0; cycle < analysis->lifted.schedule.cycles; cycle++)
        peak = MAX(peak, analysis->live_words[cycle]);
    makespan_verdict *verdict = analysis->verdict;
    int64_t chain = analysis->lifted.graph->length;
    verdict_figure(verdict, (struct figure){"scratch_peak", "peak scratch", peak, "words"});
    verdict_figure(verdict, (struct figure){"longest_chain", "longest chain", chain, "cycles"});
    verdict_note(verdict, "scratch peaks at %s of %s words; the longest chain is %s",
                 text_count(analysis->arena, peak),
                 text_count(analysis->arena, analysis->program->machine.scratch_words),
                 vliw_cycles_text(analysis->arena, chain));
}

/* Lists the chain, and returns a mark for each event on it. */
static const bool *report_chain(const struct analysis *analysis)
{
    static const struct column columns[] = {
        {"cycle", "cycle", "#"},   {"earliest", "earliest", "#"},
        {"bundle", "bundle", "#"}, {"engine", "engine"},
        {"slot", "slot"},          {NULL}};
    const struct vliw_program *program = analysis->program;
    const struct graph *graph = analysis->lifted.graph;
    struct graph_path path = graph_critical_path(analysis->arena, graph);
    const char *title =
        path.count > MOST_LISTED_LINKS ? "The start of the longest chain" : "The longest chain";
    struct verdict_table *table = verdict_table(analysis->verdict, "chain", title, DETAIL, columns);
    enum {
        OFF_PATH,
        ON_PATH,
        LISTED
    } *marks = arena_allocate(analysis->arena, graph->task_count, sizeof *marks);
    for (size_t i = 0; i < path.count; i++)
        marks[path.tasks[i]] = i < MOST_LISTED_LINKS ? ON_PATH : LISTED;
    bool *critical = arena_array(analysis->arena, bool, analysis->trace->events.count);
    array_each(event, &analysis->trace->events) {
        size_t number = event - analysis->trace->events.items;
        uint32_t operation = analysis->lifted.operation_of_event[number];
        const struct vliw_slot *slot = &program->slots.items[event->slot];
        critical[number] = marks[operation] != OFF_PATH;
        if (marks[operation] != ON_PATH)
            continue;
        marks[operation] = LISTED;
        verdict_cell_number(table, event->cycle);
        verdict_cell_number(table, (double)graph->head[operation]);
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
    vliw_draw_timeline(analysis->verdict, analysis->program,
                       &(struct vliw_drawing){trace->events.items, count, cycles,
                                              analysis->request->labels, critical,
                                              analysis->live_words});
}

static struct analysis begin(makespan_verdict *verdict, const struct analysis_request *request)
{
    const struct vliw_run *run = request->run;
    return (struct analysis){
        verdict,    arena_create(),
        request,    request->program,
        run->trace, vliw_count_usage(request->program, run->trace->bundle_visits, run->cycles)};
}

int64_t analyse_run(makespan_verdict *verdict, const struct analysis_request *request)
{
    struct analysis analysis = begin(verdict, request);
    struct lifted *lifted = &analysis.lifted;
    analysis.engines = analysis_engines(&request->program->machine);
    *lifted =
        lift_run(analysis.arena, &(struct lift_request){request->program, request->run,
                                                        &analysis.engines, request->accesses});
    analysis.live_words =
        allocate_live_words(analysis.arena, lifted->code, &analysis.engines, &lifted->schedule);
    if (analysis.trace->is_cut)
        verdict_assume(verdict, "the chain, scratch and what-if are for the first %s only",
                       vliw_cycles_text(analysis.arena, analysis.trace->cycles));
    struct code_bound bound = report_bound(&analysis);
    report_limit(&analysis, bound, report_what_if(verdict, request, lifted));
    report_scratch_and_chain(&analysis);
    report_loops(&analysis);
    draw(&analysis, report_chain(&analysis));
    code_destroy(lifted->code);
    arena_destroy(analysis.arena);
    return bound.cycles;
}

void analyse_unfinished_run(makespan_verdict *verdict, const struct analysis_request *request)
{
    struct analysis analysis = begin(verdict, request);
    report_loops(&analysis);
    draw(&analysis, NULL);
    arena_destroy(analysis.arena);
}

struct vliw_run straight_run(struct arena *arena, const struct vliw_program *program,
                             size_t memory_words)
{
    struct vliw_trace *trace = arena_new(arena, struct vliw_trace);
    trace->cycles = (int64_t)program->bundles.count;
    trace->bundle_visits = arena_array(arena, int64_t, program->bundles.count);
    for (uint32_t cycle = 0; cycle < program->bundles.count; cycle++) {
        const struct vliw_bundle *bundle = &program->bundles.items[cycle];
        trace->bundle_visits[cycle] = 1;
        for (uint32_t slot = bundle->first_slot; slot < bundle->first_slot + bundle->slot_count;
             slot++)
            array_push(arena, &trace->events, (struct vliw_event){slot, cycle, UINT32_MAX});
    }
    return (struct vliw_run){NULL, memory_words, .trace = trace, .cycles = trace->cycles};
}
