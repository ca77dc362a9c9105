/* Ties the program back to the source: the passes' statistics, the slots, and what limits it, by
 * line. */
#include "compile/scratchpad/report.h"

#include "compile/scratchpad/machine/bound.h"
#include "vliw/usage.h"

#include <math.h>
#include <sys/param.h>

/* Any program loses a few cycles at its two ends. */
enum { LEAST_LOST_CYCLES = 16 };
#define LEAST_SLOWDOWN 1.2

/* The line in the kernel's own file, or 0 for one in a header. */
static int line_of(const struct compilation *compilation, uint32_t origin)
{
    struct place place = compilation->kernel->ir->origins.items[origin];
    return kernel_source_at(compilation->kernel, place) ? place.line : 0;
}

static int last_line(const struct compilation *compilation)
{
    int last = 0;
    for (uint32_t origin = 0; origin < compilation->kernel->ir->origins.count; origin++)
        last = MAX(last, line_of(compilation, origin));
    return last;
}

static const struct operation *operation_of(const struct compilation *compilation, size_t slot)
{
    return &compilation->variant->solution->code->operations
                .items[compilation->emitted.operation_of_slot[slot]];
}

/* The scheduler's own choices of engine are not in the log, as it makes them anew in each pass. */
static struct pass_statistics *statistics_by_line(struct arena *arena,
                                                  const struct compilation *compilation)
{
    const struct variant *variant = compilation->variant;
    struct pass_statistics *lines =
        arena_array(arena, struct pass_statistics, last_line(compilation) + 1);
    for (uint32_t origin = 0; origin < compilation->kernel->ir->origins.count; origin++)
        for (size_t pass = 0; pass < PASS_COUNT; pass++)
            lines[line_of(compilation, origin)].counts[pass] +=
                variant->context.log[origin].counts[pass];
    array_each(piece, &variant->solution->scheduling.best.pieces) {
        const struct operation *operation =
            &variant->solution->code->operations.items[piece->operation];
        enum pass pass = operation->opcode == VLIW_CONST ? PASS_CONSTANTS : PASS_ENGINE_CHOICE;
        if (piece->is_stand_in &&
            piece->cycle == variant->solution->scheduling.best.first[piece->operation])
            lines[line_of(compilation, operation->origin)].counts[pass]++;
    }
    return lines;
}

void compile_report_passes(makespan_verdict *verdict, const struct compilation *compilation)
{
    static const struct column columns[] = {{"pass", "pass"},
                                            {"count", "count"},
                                            {"deed", "of what"},
                                            {"lines", "line: count"},
                                            {NULL}};
    struct arena *arena = verdict_arena(verdict);
    struct verdict_table *table =
        verdict_table(verdict, "passes", "What each pass did", DETAIL, columns);
    const struct pass_statistics *lines = statistics_by_line(arena, compilation);
    int last = last_line(compilation);
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        struct text where = {arena};
        int64_t total = 0;
        for (int line = 0; line <= last; line++) {
            total += lines[line].counts[pass];
            if (line && lines[line].counts[pass])
                text_format(&where, "%s%d: %u", where.length ? ", " : "", line,
                            lines[line].counts[pass]);
        }
        bool enabled = pass_enabled(&compilation->variant->context, pass);
        verdict_cell_text(table, "%s", pass_infos[pass].name);
        verdict_cell_number(table, (double)total);
        verdict_cell_text(table, "%s", enabled ? pass_infos[pass].unit : "(turned off)");
        verdict_cell_text(table, "%s", text_string(&where));
    }
}

void compile_report_source(makespan_verdict *verdict, const struct compilation *compilation)
{
    const struct vliw_program *program = compilation->emitted.program;
    int engines = program->machine.engine_count, last = last_line(compilation);
    struct column columns[VLIW_MOST_ENGINES + 1] = {0};
    for (int engine = 0; engine < engines; engine++)
        columns[engine] = (struct column){program->machine.engines[engine].name,
                                          program->machine.engines[engine].name};
    struct line_slots {
        int64_t total, by_engine[VLIW_MOST_ENGINES];
    } *lines = arena_array(verdict_arena(verdict), struct line_slots, last + 1);
    for (size_t slot = 0; slot < program->slots.count; slot++) {
        struct line_slots *line =
            &lines[line_of(compilation, operation_of(compilation, slot)->origin)];
        line->total++;
        line->by_engine[program->slots.items[slot].engine]++;
    }
    struct verdict_table *table = verdict_source(
        verdict, "slots_by_line", compilation->kernel->path, compilation->kernel->source, columns);
    for (int line = 1; line <= last; line++) {
        if (!lines[line].total)
            continue;
        verdict_cell_number(table, line);
        for (int engine = 0; engine < engines; engine++)
            verdict_cell_number(
                table, lines[line].by_engine[engine] ? (double)lines[line].by_engine[engine] : NAN);
    }
}

/* The line with the greatest count, or 0 where no line of the kernel's own file has any. */
static int busiest_line(const struct compilation *compilation, const int64_t *counts)
{
    int best = 0, last = last_line(compilation);
    for (int line = 1; line <= last; line++)
        best = counts[line] > (best ? counts[best] : 0) ? line : best;
    return best;
}

/* Adds to each line's count the operations that spills bring, and returns the cycles without them.
 */
static double count_spills(const struct compilation *compilation, int64_t *counts)
{
    const struct variant *variant = compilation->variant;
    struct candidate roomy = variant->solution->candidate;
    roomy.spill_budget = 0;
    struct code *code = candidate_lower(&variant->model, &variant->quiet, &roomy, &(int64_t){0});
    array_each(operation, &variant->solution->code->operations)
        counts[line_of(compilation, operation->origin)]++;
    array_each(operation, &code->operations)
        counts[line_of(compilation, operation->origin)]--;
    double cycles = code_load(code, &variant->engines);
    code_destroy(code);
    return cycles;
}

const char *compile_report_obstacle(makespan_verdict *verdict,
                                    const struct compilation *compilation)
{
    struct arena *arena = verdict_arena(verdict);
    const struct solution *solution = compilation->variant->solution;
    int64_t *counts = arena_array(arena, int64_t, last_line(compilation) + 1);
    int64_t cycles = solution->scheduling.best.cycles;
    bool is_chain = solution_waits_on_chain(solution),
         spills = solution->candidate.spill_budget > 0;
    int64_t work =
        (int64_t)ceil(spills && !is_chain ? count_spills(compilation, counts) : solution->load);
    verdict_set_integer(verdict, "work_cycles", work);
    if (compilation->options->naive || !(is_chain || spills) || cycles < work + LEAST_LOST_CYCLES ||
        (double)cycles < LEAST_SLOWDOWN * (double)work)
        return NULL;
    struct graph_path chain =
        is_chain ? graph_critical_path(arena, solution->scheduling.graph) : (struct graph_path){0};
    for (size_t i = 0; i < chain.count; i++)
        if (chain.tasks[i] < solution->code->operations.count)
            counts[line_of(compilation, solution->code->operations.items[chain.tasks[i]].origin)]++;
    int line = busiest_line(compilation, counts);
    if (line)
        verdict_set_integer(verdict, "limiting_line", line);
    return arena_format(
        arena, "%s, limited by %s%s; the work alone would need %s.",
        vliw_cycles_text(arena, cycles), is_chain ? "a chain of dependencies" : "spills",
        line ? arena_format(arena, " at line %d", line) : "", text_count(arena, work));
}

const char *const *compile_line_labels(struct arena *arena, const struct compilation *compilation)
{
    size_t count = compilation->emitted.program->slots.count;
    const char **names = arena_array(arena, const char *, last_line(compilation) + 1);
    const char **labels = arena_array(arena, const char *, count);
    for (size_t slot = 0; slot < count; slot++) {
        int line = line_of(compilation, operation_of(compilation, slot)->origin);
        if (line && !names[line])
            names[line] = arena_format(arena, "line %d", line);
        labels[slot] = names[line];
    }
    return labels;
}
