/* The whole of `schedule`: bounds, a first schedule, the search, what-if, and the check. */
#include "base/control.h"
#include "base/guard.h"
#include "base/parallel.h"
#include "graph/check.h"
#include "graph/sort.h"
#include "schedule/solution.h"

#include <math.h>

/* The default effort, in the work of search/pass.h. A small problem has few schedules to try. */
#define DEFAULT_WORK 1.2e9
#define PASSES_PER_TASK_CUBED 10.0
/* Of the time or the work, for all what-if searches together. */
#define WHAT_IF_SHARE 0.2
/* On a huge graph one step takes seconds. No what-if starts once --time is this far overrun. */
#define MOST_OVERRUN_SECONDS 2.0
enum { MOST_WHAT_IF_SEARCHES = 16, MOST_DOUBLINGS = 6 };

struct solver {
    struct arena *arena;
    struct solution solution;
    struct evolution_budget budget; /* for the whole call */
    double began;
    double seconds_used; /* of which what-if gets its share, if the search ended before --time */
    makespan_error *error;
};

static bool check(const struct problem *problem, const struct schedule *schedule, int64_t bound,
                  makespan_error *error)
{
    int64_t length;
    if (!graph_check_schedule(problem->graph, problem->resources, problem->resource_count,
                              schedule->start, &length, error))
        return false;
    return (length == schedule->length && length >= bound) ||
           fail_internal(error, "the schedule's length disagrees with the search or the bound");
}

static struct evolution_budget share_of(const struct solver *solver, double share)
{
    struct evolution_budget budget = solver->budget;
    budget.effort.seconds *= share;
    budget.work = (int64_t)((double)budget.work * share);
    return budget;
}

static void search(struct solver *solver)
{
    struct solution *solution = &solver->solution;
    struct evolution_budget budget = share_of(solver, 1 - WHAT_IF_SHARE);
    budget.lower_bound = solution->bounds.best;
    if (budget.effort.seconds > 0) {
        budget.effort.seconds -= clock_seconds() - solver->began;
        if (budget.effort.seconds <= 0)
            return;
    }
    if (solution->best.length > solution->bounds.best)
        solution->interrupted =
            schedule_evolve(&solution->problem, &budget, &solution->best).end == SEARCH_CANCELLED;
}

/* What bounds the makespan however much there is of one resource. */
static int64_t bound_without(const struct solution *solution, uint32_t resource)
{
    int64_t bound = solution->problem.graph->length;
    for (uint32_t i = 0; i < solution->problem.resource_count; i++)
        if (i != resource && solution->bounds.resources[i].length > bound)
            bound = solution->bounds.resources[i].length;
    return bound;
}

/* Searches briefly from the best schedule, with more of a resource. */
static bool relax(struct solver *solver, struct relaxation *relaxation, double share)
{
    const struct solution *solution = &solver->solution;
    struct arena *arena = arena_create();
    struct problem problem = solution->problem;
    struct graph_resource *resources =
        arena_copy(arena, problem.resources, problem.resource_count, sizeof *resources);
    problem.resources = resources;
    resources[relaxation->resource].capacity = relaxation->capacity;
    struct evolution_budget budget = share_of(solver, share);
    budget.effort.seconds = fmin(budget.effort.seconds, share * solver->seconds_used);
    budget.control =
        budget.control ? &(makespan_control){NULL, budget.control->cancelled, budget.control->user}
                       : NULL;
    int64_t own = schedule_resource_bound(problem.graph, &resources[relaxation->resource]).length;
    int64_t others = bound_without(solution, relaxation->resource);
    budget.stays_near = true;
    budget.lower_bound = own > others ? own : others;
    struct schedule schedule = {
        arena_copy(arena, solution->best.start, problem.graph->task_count, sizeof(int64_t)),
        solution->best.length};
    if (relaxation->capacity > solution->problem.resources[relaxation->resource].capacity + 1) {
        struct schedule fresh = {arena_array(arena, int64_t, problem.graph->task_count)};
        schedule_first(&problem, &fresh); /* with so much more, a fresh start may be better */
        schedule = fresh.length < schedule.length ? fresh : schedule;
    }
    if (schedule.length > budget.lower_bound)
        schedule_evolve(&problem, &budget, &schedule);
    relaxation->length = schedule.length;
    relaxation->is_optimal = schedule.length == budget.lower_bound;
    bool checked = check(&problem, &schedule, budget.lower_bound, solver->error);
    arena_destroy(arena);
    return checked;
}

static bool may_relax(const struct solver *solver)
{
    double seconds = solver->budget.effort.seconds;
    return !control_cancelled(solver->budget.control) &&
           !(seconds > 0 && clock_seconds() - solver->began > seconds + MOST_OVERRUN_SECONDS);
}

static int compare_relaxations(const void *left_item, const void *right_item)
{
    const struct relaxation *left = left_item, *right = right_item;
    int order = COMPARE(left->length, right->length);
    return order ? order : COMPARE(left->resource, right->resource);
}

/* Workers are bought by the machine and not one by one: twice as many, until more are no use. */
static bool double_workers(struct solver *solver)
{
    struct solution *solution = &solver->solution;
    uint32_t workers = map_get_name(&solution->tasks->resource_numbers, SCHEDULE_WORKER);
    int64_t given = solution->problem.resources[workers].capacity;
    int64_t floor = bound_without(solution, workers);
    struct relaxation last = {workers, given, solution->best.length};
    for (int i = 0; i < MOST_DOUBLINGS && last.length > floor && may_relax(solver); i++) {
        int64_t before = last.length;
        last.capacity *= 2;
        if (last.capacity == given + 1 || last.capacity > SCHEDULE_MOST_CAPACITY)
            continue;
        if (!relax(solver, &last, WHAT_IF_SHARE / MOST_DOUBLINGS))
            return false;
        if (last.length >= before)
            break;
        array_push(solver->arena, &solution->relaxations, last);
    }
    return true;
}

/* The resources with the greatest bounds are tried first. */
static bool ask_what_if(struct solver *solver)
{
    struct solution *solution = &solver->solution;
    const struct problem *problem = &solution->problem;
    solver->seconds_used = fmax((clock_seconds() - solver->began) / (1 - WHAT_IF_SHARE),
                                (double)solver->budget.work / SCHEDULE_WORK_PER_SECOND);
    int64_t *keys = arena_array(solver->arena, int64_t, problem->resource_count);
    ARRAY(uint32_t) used = {0};
    for (uint32_t i = 0; i < problem->resource_count; i++) {
        keys[i] = -solution->bounds.resources[i].length;
        if (problem->resources[i].user_count)
            array_push(solver->arena, &used, i);
    }
    graph_sort_by_key(used.items, used.count, keys);
    size_t wanted = used.count < MOST_WHAT_IF_SEARCHES ? used.count : MOST_WHAT_IF_SEARCHES;
    for (size_t i = 0; i < wanted && may_relax(solver); i++) {
        struct relaxation relaxation = {used.items[i],
                                        problem->resources[used.items[i]].capacity + 1,
                                        solution->best.length, true};
        control_progress(solver->budget.control, "what if: resource %zu of %zu", i + 1, wanted);
        if (bound_without(solution, used.items[i]) < solution->best.length &&
            !relax(solver, &relaxation, WHAT_IF_SHARE / (double)wanted))
            return false;
        array_push(solver->arena, &solution->relaxations, relaxation);
    }
    solution->untried_resources = used.count - solution->relaxations.count;
    array_sort(&solution->relaxations, compare_relaxations);
    return !solution->tasks->has_workers || double_workers(solver);
}

/* Two jobs that each take a second on a huge graph. Only one of them uses the solver's arena. */
static void first_schedule_or_bounds(void *user, size_t job)
{
    struct solver *solver = user;
    struct solution *solution = &solver->solution;
    if (job == 0)
        solver->budget.pass_work = schedule_first(&solution->problem, &solution->best);
    else
        solution->bounds = schedule_bounds(solver->arena, &solution->problem);
}

static bool solve(struct solver *solver, const makespan_schedule_options *options)
{
    struct solution *solution = &solver->solution;
    const struct problem *problem = &solution->problem;
    if (!schedule_prepare(solver->arena, solution->tasks, options->effort.threads,
                          &solution->problem, solver->error))
        return false;
    solution->best.start = arena_array(solver->arena, int64_t, problem->graph->task_count);
    parallel_run(2, options->effort.threads, first_schedule_or_bounds, solver);
    solution->first_length = solution->best.length;
    double passes = PASSES_PER_TASK_CUBED * pow(problem->graph->task_count, 3);
    solver->budget.work = (int64_t)fmin(DEFAULT_WORK, passes * (double)solver->budget.pass_work);
    if (!options->first_only)
        search(solver);
    return check(problem, &solution->best, solution->bounds.best, solver->error) &&
           (options->first_only || ask_what_if(solver));
}

makespan_verdict *makespan_schedule(const makespan_tasks *tasks,
                                    const makespan_schedule_options *options, makespan_error *error)
{
    GUARD(error, NULL);
    static const makespan_schedule_options defaults = {0};
    options = options ? options : &defaults;
    if (!tasks->tasks.count) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "there are no tasks to schedule");
        return NULL;
    }
    struct solver solver = {arena_create(),
                            {tasks},
                            {options->effort, options->control},
                            clock_seconds(),
                            .error = error};
    makespan_verdict *verdict =
        solve(&solver, options) ? schedule_verdict(&solver.solution, options) : NULL;
    if (verdict)
        schedule_add_detail(verdict, &solver.solution);
    schedule_drop_graph(&solver.solution.problem);
    arena_destroy(solver.arena);
    return verdict;
}
