/* A schedule task by task: its timeline, the use of each resource over time, and its table. */
#include "graph/heap.h"
#include "graph/sort.h"
#include "schedule/solution.h"
#include "verdict/verdict.h"

enum { MOST_TABLE_ROWS = 5000, MOST_TASKS_ON_FIRST_SCREEN = 20 };

struct detail {
    makespan_verdict *verdict;
    struct arena *scratch;
    const makespan_tasks *tasks;
    const struct problem *problem;
    const int64_t *start;
    uint32_t *by_start;
    bool *is_critical;
};

static int64_t end_of(const struct detail *detail, uint32_t task)
{
    return detail->start[task] + detail->problem->graph->duration[task];
}

static const char *describe_needs(const struct detail *detail, uint32_t task, struct text *text)
{
    text->length = 0;
    problem_each_need(need, detail->problem, task)
        text_format(text, "%s%u %s", text->length ? ", " : "", need->amount,
                    detail->problem->resources[need->resource].name);
    return text->length ? text_string(text) : "";
}

/* A task is drawn on the track of each resource that it needs. */
static void add_spans(const struct detail *detail, struct timeline *timeline)
{
    const struct problem *problem = detail->problem;
    struct text needs = {detail->scratch};
    for (uint32_t i = 0; i < problem->resource_count; i++)
        timeline_track(timeline, problem->resources[i].name);
    for (uint32_t i = 0; i < problem->graph->task_count; i++) {
        uint32_t task = detail->by_start[i];
        uint32_t label = timeline_label(timeline, detail->tasks->tasks.items[task].name,
                                        describe_needs(detail, task, &needs));
        double start = problem_time(problem, detail->start[task]);
        double duration = problem_time(problem, problem->graph->duration[task]);
        enum span_mark mark = detail->is_critical[task] ? SPAN_CRITICAL : SPAN_PLAIN;
        problem_each_need(need, problem, task)
            timeline_span(timeline, need->resource, start, duration, label, mark);
        if (needs.length)
            continue;
        if (timeline->tracks.count == problem->resource_count)
            timeline_track(timeline, "no resource");
        timeline_span(timeline, problem->resource_count, start, duration, label, mark);
    }
}

static void change_use(const struct detail *detail, struct timeline *timeline, int64_t *used,
                       uint32_t task, int64_t time, int64_t sign)
{
    problem_each_need(need, detail->problem, task) {
        used[need->resource] += sign * need->amount;
        timeline_sample(timeline, need->resource, problem_time(detail->problem, time),
                        (double)used[need->resource]);
    }
}

static void add_counters(const struct detail *detail, struct timeline *timeline)
{
    const struct problem *problem = detail->problem;
    int64_t *used = arena_array(detail->scratch, int64_t, problem->resource_count);
    struct heap running = {detail->scratch};
    array_each(resource, &detail->tasks->resources) {
        uint32_t counter =
            timeline_counter(timeline, resource->name, NULL, (double)resource->capacity);
        timeline_sample(timeline, counter, 0, 0);
    }
    for (uint32_t i = 0; i < problem->graph->task_count || running.count;) {
        bool more_start = i < problem->graph->task_count;
        if (running.count &&
            (!more_start || running.items[0].key <= detail->start[detail->by_start[i]])) {
            struct heap_entry ended = heap_pop(&running);
            change_use(detail, timeline, used, ended.item, ended.key, -1);
        } else {
            uint32_t task = detail->by_start[i++];
            change_use(detail, timeline, used, task, detail->start[task], 1);
            heap_push(&running, end_of(detail, task), task);
        }
    }
}

/* How long a task that was ready waited for resources. */
static int64_t wait_of(const struct detail *detail, uint32_t task)
{
    int64_t ready = 0;
    graph_each_edge(edge, &detail->problem->graph->predecessors, task)
        if (detail->start[edge->task] + edge->lag > ready)
            ready = detail->start[edge->task] + edge->lag;
    return detail->start[task] - ready;
}

/* The unit stands here and not on the columns, which would round 1,234 ms to 1.23 s. */
static const char *table_title(const struct detail *detail)
{
    struct text title = {detail->scratch};
    if (detail->tasks->tasks.count > MOST_TABLE_ROWS)
        text_format(&title, "The first %s tasks", text_count(detail->scratch, MOST_TABLE_ROWS));
    else
        text_add(&title, "Tasks");
    if (*detail->tasks->unit)
        text_format(&title, ", with times in %s", detail->tasks->unit);
    return text_string(&title);
}

static void add_table(const struct detail *detail)
{
    const struct problem *problem = detail->problem;
    static const struct column columns[] = {{"task"},  {"start"}, {"end"}, {"waited"},
                                            {"needs"}, {"path"},  {0}};
    uint32_t count = problem->graph->task_count;
    enum prominence prominence = count > MOST_TASKS_ON_FIRST_SCREEN ? DETAIL : FIRST_SCREEN;
    struct verdict_table *table =
        verdict_table(detail->verdict, "tasks", table_title(detail), prominence, columns);
    struct text needs = {detail->scratch};
    for (uint32_t i = 0; i < count && i < MOST_TABLE_ROWS; i++) {
        uint32_t task = detail->by_start[i];
        verdict_cell_text(table, "%s", detail->tasks->tasks.items[task].name);
        verdict_cell_number(table, problem_time(problem, detail->start[task]));
        verdict_cell_number(table, problem_time(problem, end_of(detail, task)));
        verdict_cell_number(table, problem_time(problem, wait_of(detail, task)));
        verdict_cell_text(table, "%s", describe_needs(detail, task, &needs));
        verdict_cell_text(table, "%s", detail->is_critical[task] ? "critical" : "");
    }
}

void schedule_add_detail(makespan_verdict *verdict, const struct solution *solution)
{
    const struct graph *graph = solution->problem.graph;
    struct arena *scratch = arena_create();
    struct detail detail = {verdict,
                            scratch,
                            solution->tasks,
                            &solution->problem,
                            solution->best.start,
                            arena_copy(scratch, graph->order, graph->task_count, sizeof(uint32_t)),
                            arena_array(scratch, bool, graph->task_count)};
    graph_sort_by_key(detail.by_start, graph->task_count, detail.start);
    struct graph_path path = graph_critical_path(scratch, graph);
    for (size_t i = 0; i < path.count; i++)
        detail.is_critical[path.tasks[i]] = true;
    struct timeline *timeline = verdict_timeline(verdict, "Schedule", solution->tasks->unit);
    add_spans(&detail, timeline);
    add_counters(&detail, timeline);
    add_table(&detail);
    arena_destroy(scratch);
}
