/* Estimates the cycles with one more slot of each engine, and with other sizes of scratch. The
 * operations stay the same, so compiling afresh with --set may do better. */
#include "compile/report.h"

#include "base/parallel.h"

#include <math.h>
#include <sys/param.h>

/* Each machine gets about this much work, in operations scheduled, and no more steps than this. */
enum { WORK_FOR_EACH = 200000, MOST_STEPS = 8 };

static const int scratch_percents[] = {50, 75, 100, 150, 200};

struct variant {
    struct vliw_machine machine;
    uint32_t cycles;
};

struct questions {
    const struct attempt *attempt;
    struct variant variants[VLIW_MOST_ENGINES + COUNT_OF(scratch_percents)];
    size_t count;
};

static void answer(void *user, size_t index)
{
    struct questions *questions = user;
    struct variant *variant = &questions->variants[index];
    const struct trial *original = questions->attempt->trial;
    variant->cycles = original->best.cycles;
    if (index >= (size_t)variant->machine.engine_count &&
        variant->machine.scratch_words == original->engines->machine->scratch_words)
        return;
    struct pass_context context = questions->attempt->quiet;
    context.machine = &variant->machine;
    struct engines engines = engines_describe(&context);
    struct trial *trial = trial_clone(&questions->attempt->model, original, &engines);
    struct random random = {index};
    trial_reschedule(trial);
    for (int step = 0; step < MOST_STEPS && trial->work < WORK_FOR_EACH; step++)
        trial_improve(trial, false, &random);
    variant->cycles = trial->best.cycles;
    trial_destroy(trial);
}

static void report_slots(makespan_verdict *verdict, const struct questions *questions)
{
    const struct vliw_machine *machine = questions->attempt->quiet.machine;
    bool reported[VLIW_MOST_ENGINES] = {false};
    for (int row = 0; row < machine->engine_count; row++) {
        int best = 0;
        for (int engine = 0; engine < machine->engine_count; engine++)
            if (reported[best] || (!reported[engine] && questions->variants[engine].cycles <
                                                            questions->variants[best].cycles))
                best = engine;
        reported[best] = true;
        const char *change =
            arena_format(verdict_arena(verdict), "one more %s slot", machine->engines[best].name);
        verdict_what_if(verdict,
                        (struct what_if){change, questions->attempt->trial->best.cycles,
                                         questions->variants[best].cycles, "cycles", true});
    }
}

static void report_scratch(makespan_verdict *verdict, const struct questions *questions)
{
    static const struct column columns[] = {
        {"scratch", "scratch", "words"}, {"cycles", "estimate", "cycles"}, {"note", ""}, {NULL}};
    const struct vliw_machine *machine = questions->attempt->quiet.machine;
    const char *title = "Cycles against scratch size, for these operations (estimate)";
    struct verdict_table *table = verdict_table(verdict, "scratch_sizes", title, DETAIL, columns);
    struct value *plot =
        verdict_plot(verdict, "cycles_against_scratch", title, (struct axis){"scratch", "words"},
                     (struct axis){"time", "cycles"});
    struct value *series = verdict_series(plot, "estimate", SERIES_LINE);
    verdict_plot_mark(plot, machine->scratch_words, "this machine");
    for (size_t i = machine->engine_count; i < questions->count; i++) {
        const struct variant *variant = &questions->variants[i];
        bool fits = variant->cycles != NO_SCHEDULE;
        verdict_cell_number(table, variant->machine.scratch_words);
        verdict_cell_number(table, fits ? (double)variant->cycles : NAN);
        verdict_cell_text(table, "%s", fits ? "" : "needs other operations: try --set scratch=N");
        if (fits)
            verdict_point(series, variant->machine.scratch_words, variant->cycles, NULL);
    }
}

void compile_report_what_if(makespan_verdict *verdict, const struct compilation *compilation)
{
    struct questions *questions = arena_new(verdict_arena(verdict), struct questions);
    const struct vliw_machine *machine = compilation->attempt->quiet.machine;
    questions->attempt = compilation->attempt;
    questions->count = machine->engine_count + COUNT_OF(scratch_percents);
    for (size_t i = 0; i < questions->count; i++)
        questions->variants[i].machine = *machine;
    for (int engine = 0; engine < machine->engine_count; engine++)
        questions->variants[engine].machine.engines[engine].slots++;
    for (size_t i = 0; i < COUNT_OF(scratch_percents); i++)
        questions->variants[machine->engine_count + i].machine.scratch_words =
            MAX(machine->scratch_words * scratch_percents[i] / 100, 1);
    parallel_run(questions->count, compilation->options->effort.threads, answer, questions);
    report_slots(verdict, questions);
    report_scratch(verdict, questions);
}
