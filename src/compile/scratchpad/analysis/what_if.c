/* Schedules the operations again briefly: as the machine is, with one more slot of each engine, and
 * with other sizes of scratch. Each estimate is of a schedule that fits. */
#include "compile/scratchpad/analysis/analysis.h"

#include "base/control.h"
#include "base/parallel.h"
#include "compile/scratchpad/machine/scheduling.h"
#include "vliw/usage.h"

#include <math.h>
#include <sys/param.h>

/* Each machine gets steps over about this many operations in all, and no more steps than this. */
enum { WORK_FOR_EACH = 40000, MOST_OPERATIONS_IN_PARALLEL = 200000, MOST_STEPS = 8 };
/* A scheduler's tables have room for every operation to wait for the one before, so code whose
 * latencies add up to more than this gets no what-if. */
enum { MOST_CYCLES_END_TO_END = 1 << 25 };

static const int SCRATCH_PERCENTS[] = {50, 75, 100, 150, 200};
enum { SIZE_COUNT = COUNT_OF(SCRATCH_PERCENTS), OWN_SIZE = 2 };

/* The sizes of scratch come first. */
struct question {
    struct vliw_machine machine;
    int engine; /* that has one more slot */
    uint32_t cycles;
};

struct questions {
    const struct lifted *lifted;
    const makespan_control *control;
    struct question items[SIZE_COUNT + VLIW_MOST_ENGINES];
    size_t count;
};

static void answer(void *user, size_t index)
{
    struct questions *questions = user;
    struct question *question = &questions->items[index];
    const struct lifted *lifted = questions->lifted;
    if (control_cancelled(questions->control))
        return;
    struct arena *arena = arena_create();
    struct engines engines = analysis_engines(&question->machine);
    struct pass_settings settings = {.most_live = question->machine.scratch_words};
    struct scheduling scheduling =
        scheduling_create(arena, lifted->code, lifted->graph, &engines, &settings);
    struct random random = {index};
    scheduling_follow(&scheduling, &lifted->schedule);
    scheduling_improve(&scheduling, (int)MIN(MOST_STEPS, WORK_FOR_EACH / lifted->graph->task_count),
                       false, &random);
    question->cycles = scheduling.best.cycles;
    arena_destroy(arena);
}

static int by_cycles(const void *left, const void *right)
{
    const struct question *first = left, *second = right;
    return first->cycles != second->cycles ? COMPARE(first->cycles, second->cycles)
                                           : COMPARE(first->engine, second->engine);
}

static void report_slots(makespan_verdict *verdict, struct question *slots, size_t count,
                         uint32_t as_run, uint32_t baseline)
{
    struct arena *arena = verdict_arena(verdict);
    const char *as_it_is = arena_format(arena, "against %s as it is", text_count(arena, as_run));
    const char *from = baseline < as_run ? arena_format(arena, "against %s, rescheduled",
                                                        text_count(arena, baseline))
                                         : as_it_is;
    if (baseline < as_run)
        verdict_what_if(verdict, (struct what_if){"the same operations, rescheduled", as_run,
                                                  baseline, "cycles", true, as_it_is});
    for (size_t i = 0; i < count; i++)
        slots[i].cycles = MIN(slots[i].cycles, baseline);
    sort_items(slots, count, sizeof *slots, by_cycles);
    for (const struct question *slot = slots; slot < slots + count; slot++)
        verdict_what_if(verdict,
                        (struct what_if){arena_format(arena, "one more %s slot",
                                                      slot->machine.engines[slot->engine].name),
                                         baseline, slot->cycles, "cycles", true, from});
}

static void report_sizes(makespan_verdict *verdict, const struct question *sizes)
{
    static const struct column columns[] = {
        {"scratch", "scratch", "words"}, {"cycles", "estimate", "cycles"}, {"note", ""}, {NULL}};
    const char *title = "Cycles against scratch size, for these operations (estimate)";
    struct verdict_table *table = verdict_table(verdict, "scratch_sizes", title, DETAIL, columns);
    struct value *plot =
        verdict_plot(verdict, "cycles_against_scratch", title, (struct axis){"scratch", "words"},
                     (struct axis){"time", "cycles"});
    struct value *series = verdict_series(plot, "estimate", SERIES_LINE);
    verdict_plot_mark(plot, sizes[OWN_SIZE].machine.scratch_words, "this machine");
    for (const struct question *size = sizes; size < sizes + SIZE_COUNT; size++) {
        bool fits = size->cycles != NO_SCHEDULE;
        verdict_cell_number(table, size->machine.scratch_words);
        verdict_cell_number(table, fits ? (double)size->cycles : NAN);
        verdict_cell_text(table, "%s", fits ? "" : "no order that was tried fits");
        if (fits)
            verdict_point(series, size->machine.scratch_words, size->cycles, NULL);
    }
}

static void ask(struct questions *questions, const struct vliw_machine *machine)
{
    for (; questions->count < SIZE_COUNT; questions->count++) {
        questions->items[questions->count].machine = *machine;
        questions->items[questions->count].machine.scratch_words =
            MAX(machine->scratch_words * SCRATCH_PERCENTS[questions->count] / 100, 1);
    }
    struct engines engines = analysis_engines(machine);
    unsigned useful = 0;
    array_each(operation, &questions->lifted->code->operations)
        useful |= ways_engines(engines.ways[operation->opcode]);
    bits_each(engine, useful) {
        questions->items[questions->count] = (struct question){*machine, (int)engine};
        questions->items[questions->count++].machine.engines[engine].slots++;
    }
}

int64_t report_what_if(makespan_verdict *verdict, const struct analysis_request *request,
                       const struct lifted *lifted)
{
    const struct vliw_machine *machine = &request->program->machine;
    uint32_t as_run = lifted->schedule.cycles;
    size_t count = lifted->code->operations.count;
    if (!request->has_what_if || count == 0 ||
        count * vliw_longest_latency(machine) > MOST_CYCLES_END_TO_END)
        return as_run;
    struct questions questions = {lifted, request->run->control};
    ask(&questions, machine);
    /* Each thread holds a scheduler, so a long run would need many times its own memory. */
    parallel_run(questions.count, count > MOST_OPERATIONS_IN_PARALLEL ? 1 : request->threads,
                 answer, &questions);
    if (control_cancelled(questions.control))
        return as_run;
    /* The run is itself a schedule for its own scratch, and what fits in less fits in more. */
    struct question *sizes = questions.items;
    sizes[OWN_SIZE].cycles = MIN(sizes[OWN_SIZE].cycles, as_run);
    for (size_t i = 1; i < SIZE_COUNT; i++)
        sizes[i].cycles = MIN(sizes[i].cycles, sizes[i - 1].cycles);
    report_slots(verdict, sizes + SIZE_COUNT, questions.count - SIZE_COUNT, as_run,
                 sizes[OWN_SIZE].cycles);
    report_sizes(verdict, sizes);
    return sizes[OWN_SIZE].cycles;
}
