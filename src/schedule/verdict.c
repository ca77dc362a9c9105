/* The first screen of a schedule's verdict, and its keys. */
#include "verdict/verdict.h"

#include "schedule/solution.h"

#include <inttypes.h>
#include <math.h>

#define NO_RESOURCE UINT32_MAX
#define WHOLE_AT_SEVEN_DIGITS 1e6

struct writer {
    makespan_verdict *verdict;
    struct arena *arena;
    const struct solution *solution;
    const struct problem *problem;
    const char *unit;
};

/* With every digit, since a makespan and its bound may differ only in the last. The last digits of
 * measured times are noise. */
static const char *bare_time(const struct writer *writer, int64_t ticks)
{
    double time = problem_time(writer->problem, ticks);
    bool is_rounded = writer->problem->decimals < writer->solution->tasks->decimals;
    return time == floor(time) || (is_rounded && time >= WHOLE_AT_SEVEN_DIGITS)
               ? text_count(writer->arena, llround(time))
               : arena_format(writer->arena, is_rounded ? "%.7g" : "%.15g", time);
}

static const char *time_text(const struct writer *writer, int64_t ticks)
{
    const char *time = bare_time(writer, ticks);
    return arena_format(writer->arena, "%s%s%s", time, *writer->unit ? " " : "",
                        units_word_after(writer->arena, time, writer->unit));
}

static void write_headline(const struct writer *writer)
{
    const struct solution *solution = writer->solution;
    int64_t length = solution->best.length, bound = solution->bounds.best;
    uint32_t count = writer->problem->graph->task_count;
    const char *opening =
        arena_format(writer->arena, "Makespan %s for %s task%s", time_text(writer, length),
                     text_count(writer->arena, count), text_plural(count));
    if (length == bound)
        verdict_headline(writer->verdict, "%s: optimal, as it meets the lower bound.", opening);
    else
        verdict_headline(
            writer->verdict, "%s, %s above the lower bound of %s for any schedule.%s", opening,
            units_format_in(writer->arena, (double)length / (double)bound - 1, "%"),
            bare_time(writer, bound), solution->interrupted ? " The search was interrupted." : "");
}

static void write_figures(const struct writer *writer)
{
    const struct solution *solution = writer->solution;
    const struct problem *problem = writer->problem;
    const struct figure figures[] = {
        {"makespan", "makespan", problem_time(problem, solution->best.length), writer->unit,
         FIGURE_RESULT},
        {"lower_bound", "lower bound", problem_time(problem, solution->bounds.best), writer->unit,
         FIGURE_BOUND, "on any schedule of these tasks"},
        {"critical_path", "critical path", problem_time(problem, problem->graph->length),
         writer->unit, FIGURE_BOUND, "with unlimited resources"},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        verdict_figure(writer->verdict, figures[i]);
    verdict_set_boolean(writer->verdict, "optimal", solution->best.length == solution->bounds.best);
    verdict_set_boolean(writer->verdict, "interrupted", solution->interrupted);
    verdict_set_number(writer->verdict, "first_makespan",
                       problem_time(problem, solution->first_length));
    verdict_set_integer(writer->verdict, "task_count", problem->graph->task_count);
}

static uint32_t tightest_resource(const struct solution *solution)
{
    uint32_t tightest = NO_RESOURCE;
    int64_t bound = solution->problem.graph->length;
    for (uint32_t i = 0; i < solution->problem.resource_count; i++) {
        if (solution->bounds.resources[i].length > bound) {
            bound = solution->bounds.resources[i].length;
            tightest = i;
        }
    }
    return tightest;
}

/* The resource whose bound is above the critical path, or else the one of which more helps most. */
static uint32_t limiting_resource(const struct solution *solution)
{
    const struct relaxation *most_useful = solution->relaxations.items;
    uint32_t tightest = tightest_resource(solution);
    if (tightest == NO_RESOURCE && most_useful && most_useful->length < solution->best.length)
        return most_useful->resource;
    return tightest;
}

static void write_resources(const struct writer *writer)
{
    const struct solution *solution = writer->solution;
    uint32_t limit = limiting_resource(solution);
    for (uint32_t i = 0; i < writer->problem->resource_count; i++) {
        const struct graph_resource *resource = &writer->problem->resources[i];
        double work = 0, room = (double)resource->capacity * (double)solution->best.length;
        for (size_t user = 0; user < resource->user_count; user++)
            work += resource->need[user] *
                    (double)writer->problem->graph->duration[resource->users[user]];
        const char *capacity =
            text_count(writer->arena, solution->tasks->resources.items[i].capacity);
        verdict_resource(writer->verdict, resource->name, work ? work / room : 0, i == limit,
                         arena_format(writer->arena, "of %s", capacity));
    }
    verdict_limited_by(writer->verdict, limit == NO_RESOURCE
                                            ? "dependencies"
                                            : writer->problem->resources[limit].name);
}

static const char *describe_window(const struct writer *writer, struct graph_bound bound)
{
    struct text text = {writer->arena};
    text_add(&text, time_text(writer, bound.busy));
    if (bound.head)
        text_format(&text, ", with %s before", bare_time(writer, bound.head));
    if (bound.tail)
        text_format(&text, "%s %s after", bound.head ? " and" : ", with",
                    bare_time(writer, bound.tail));
    return text_string(&text);
}

static void explain_bound(const struct writer *writer)
{
    const struct solution *solution = writer->solution;
    const struct bounds *bounds = &solution->bounds;
    int64_t chain = writer->problem->graph->length;
    uint32_t tightest = tightest_resource(solution);
    verdict_note(writer->verdict, "the critical path takes %s%s", time_text(writer, chain),
                 chain == solution->best.length ? ", and limits it"
                 : chain == bounds->best        ? ", and gives the bound"
                                                : "");
    if (tightest != NO_RESOURCE && bounds->resources[tightest].length == bounds->best)
        verdict_note(writer->verdict, "the bound: work on %s takes %s",
                     writer->problem->resources[tightest].name,
                     describe_window(writer, bounds->resources[tightest]));
    else if (chain < bounds->best)
        verdict_note(writer->verdict, "the bound: tasks of which no two can run at once take %s",
                     describe_window(writer, bounds->exclusive));
}

static void write_what_if(const struct writer *writer)
{
    const struct solution *solution = writer->solution;
    array_each(relaxation, &solution->relaxations) {
        const struct graph_resource *resource = &writer->problem->resources[relaxation->resource];
        verdict_what_if(
            writer->verdict,
            (struct what_if){arena_format(writer->arena, "%s %" PRId64 " -> %" PRId64,
                                          resource->name, resource->capacity, relaxation->capacity),
                             problem_time(writer->problem, solution->best.length),
                             problem_time(writer->problem, relaxation->length), writer->unit,
                             !relaxation->is_optimal});
    }
    if (solution->untried_resources && !solution->interrupted)
        verdict_note(writer->verdict, "what-if was not tried for %zu of the resources",
                     solution->untried_resources);
}

static void add_bound_row(const struct writer *writer, struct verdict_table *table,
                          const char *name, struct graph_bound bound)
{
    const int64_t times[] = {bound.length, bound.head, bound.busy, bound.tail, bound.load};
    verdict_cell_text(table, "%s", name);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        verdict_cell_number(table, problem_time(writer->problem, times[i]));
}

static void write_bounds(const struct writer *writer)
{
    const struct bounds *bounds = &writer->solution->bounds;
    const char *unit = writer->unit;
    const struct column columns[] = {{"from"},
                                     {"bound", NULL, unit},
                                     {"head", NULL, unit},
                                     {"busy", NULL, unit},
                                     {"tail", NULL, unit},
                                     {"load", "plain load", unit},
                                     {0}};
    struct verdict_table *table =
        verdict_table(writer->verdict, "bounds", "Lower bounds", DETAIL, columns);
    int64_t chain = writer->problem->graph->length;
    add_bound_row(writer, table, "critical path", (struct graph_bound){chain, 0, chain, 0, chain});
    for (uint32_t i = 0; i < writer->problem->resource_count; i++)
        add_bound_row(writer, table, writer->problem->resources[i].name, bounds->resources[i]);
    if (bounds->exclusive.length > chain)
        add_bound_row(writer, table, "exclusive tasks", bounds->exclusive);
}

static void write_options(const struct writer *writer, const makespan_schedule_options *options)
{
    const makespan_tasks *tasks = writer->solution->tasks;
    verdict_option(writer->verdict, "seed", "%" PRIu64, options->effort.seed);
    if (options->first_only)
        verdict_option(writer->verdict, "first", "true");
    else if (options->effort.seconds > 0)
        verdict_option(writer->verdict, "time", "%g", options->effort.seconds);
    struct text capacities = {writer->arena};
    array_each(resource, &tasks->resources)
        text_format(&capacities, "%s%s=%" PRId64, capacities.length ? ", " : "", resource->name,
                    resource->capacity);
    verdict_option(writer->verdict, "resources", "%s", text_string(&capacities));
    array_each(assumption, &tasks->assumptions)
        verdict_assume(writer->verdict, "%s", *assumption);
    array_each(resource, &tasks->resources)
        if (resource->guess)
            verdict_assume(writer->verdict, "%s=%" PRId64 ", %s; --set %s=N changes that",
                           resource->name, resource->capacity, resource->guess, resource->name);
    if (writer->problem->decimals < tasks->decimals)
        verdict_assume(writer->verdict, "times are rounded to %d decimal%s",
                       writer->problem->decimals, text_plural(writer->problem->decimals));
    if (!tasks->needs.count)
        verdict_assume(writer->verdict, "no task needs a resource, so any number run at once; "
                                        "--workers N sets a limit");
}

makespan_verdict *schedule_verdict(const struct solution *solution,
                                   const makespan_schedule_options *options)
{
    const makespan_tasks *tasks = solution->tasks;
    makespan_verdict *verdict = verdict_create("schedule", tasks->place.file);
    struct writer writer = {verdict, verdict_arena(verdict), solution, &solution->problem,
                            tasks->unit};
    write_headline(&writer);
    write_figures(&writer);
    write_resources(&writer);
    explain_bound(&writer);
    write_what_if(&writer);
    write_bounds(&writer);
    write_options(&writer, options);
    return verdict;
}
