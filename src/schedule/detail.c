/* A schedule task by task: its timeline, the use of each resource over time, and its table. */
#include "graph/heap.h"
#include "graph/sort.h"
#include "schedule/solution.h"
#include "verdict/verdict.h"

enum { MOST_TABLE_ROWS = 5000, MOST_TASKS_ON_FIRST_SCREEN = 20, MOST_CRITICAL_ROWS = 10 };

/* Gathered once in order of start, so that what follows reads memory in order. */
struct placement {
    int64_t start, end;
    uint32_t task, kind;
};

struct detail {
    makespan_verdict *verdict;
    struct arena *scratch;
    const makespan_tasks *tasks;
    const struct problem *problem;
    const int64_t *start;
    struct placement *placements;
    const char **needs; /* of each kind, in words */
    struct graph_path critical_path;
    bool *is_critical;
};

static void gather(struct detail *detail)
{
    const struct problem *problem = detail->problem;
    const struct graph *graph = problem->graph;
    struct arena *scratch = detail->scratch;
    uint32_t *order = arena_copy(scratch, graph->order, graph->task_count, sizeof *order);
    graph_sort_by_key(order, graph->task_count, detail->start);
    detail->placements = arena_array(scratch, struct placement, graph->task_count);
    for (uint32_t i = 0; i < graph->task_count; i++) {
        int64_t start = detail->start[order[i]];
        detail->placements[i] = (struct placement){start, start + graph->duration[order[i]],
                                                   order[i], problem->kinds[order[i]]};
    }
    detail->needs = arena_array(scratch, const char *, problem->kind_count);
    for (uint32_t kind = 0; kind < problem->kind_count; kind++) {
        struct text text = {scratch};
        problem_each_need(need, problem, kind)
            text_format(&text, "%s%u %s", text.length ? ", " : "", need->amount,
                        problem->resources[need->resource].name);
        detail->needs[kind] = text_string(&text);
    }
    detail->is_critical = arena_array(scratch, bool, graph->task_count);
    struct graph_path path = detail->critical_path = graph_critical_path(scratch, graph);
    for (size_t i = 0; i < path.count; i++)
        detail->is_critical[path.tasks[i]] = true;
}

/* A task is drawn on the track of each resource that it needs. Its label has its number. */
static void add_spans(const struct detail *detail, struct timeline *timeline)
{
    const struct problem *problem = detail->problem;
    for (uint32_t i = 0; i < problem->resource_count; i++)
        timeline_track(timeline, problem->resources[i].name);
    for (uint32_t task = 0; task < detail->tasks->tasks.count; task++)
        timeline_label(timeline, schedule_shown_name(detail->tasks, task),
                       detail->needs[problem->kinds[task]]);
    for (uint32_t i = 0; i < detail->tasks->tasks.count; i++) {
        struct placement placed = detail->placements[i];
        double start = problem_time(problem, placed.start);
        double duration = problem_time(problem, placed.end - placed.start);
        enum span_mark mark = detail->is_critical[placed.task] ? SPAN_CRITICAL : SPAN_PLAIN;
        problem_each_need(need, problem, placed.kind)
            timeline_span(timeline, need->resource, start, duration, placed.task, mark);
        if (*detail->needs[placed.kind])
            continue;
        if (timeline->tracks.count == problem->resource_count)
            timeline_track(timeline, "no resource");
        timeline_span(timeline, problem->resource_count, start, duration, placed.task, mark);
    }
}

static void change_use(const struct problem *problem, struct timeline *timeline, int64_t *used,
                       uint32_t kind, int64_t time, int64_t sign)
{
    problem_each_need(need, problem, kind) {
        used[need->resource] += sign * need->amount;
        timeline_sample(timeline, need->resource, problem_time(problem, time),
                        (double)used[need->resource]);
    }
}

static void add_counters(const struct detail *detail, struct timeline *timeline)
{
    const struct problem *problem = detail->problem;
    int64_t *used = arena_array(detail->scratch, int64_t, problem->resource_count);
    array_each(resource, &detail->tasks->resources) {
        uint32_t counter =
            timeline_counter(timeline, resource->name, NULL, (double)resource->capacity);
        timeline_sample(timeline, counter, 0, 0);
    }
    struct heap running = {detail->scratch};
    const struct placement *next = detail->placements, *end = next + detail->tasks->tasks.count;
    while (next < end || running.count) {
        if (running.count && (next == end || running.items[0].key <= next->start)) {
            struct heap_entry ended = heap_pop(&running);
            change_use(problem, timeline, used, ended.item, ended.key, -1);
        } else {
            change_use(problem, timeline, used, next->kind, next->start, 1);
            heap_push(&running, next->end, next->kind);
            next++;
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
    size_t count = detail->tasks->tasks.count;
    enum prominence prominence = count > MOST_TASKS_ON_FIRST_SCREEN ? DETAIL : FIRST_SCREEN;
    struct verdict_table *table =
        verdict_table(detail->verdict, "tasks", table_title(detail), prominence, columns);
    for (uint32_t i = 0; i < count && i < MOST_TABLE_ROWS; i++) {
        uint32_t task = detail->placements[i].task;
        verdict_cell_text(table, "%s", schedule_shown_name(detail->tasks, task));
        verdict_cell_number(table, problem_time(problem, detail->start[task]));
        verdict_cell_number(table, problem_time(problem, detail->placements[i].end));
        verdict_cell_number(table, problem_time(problem, wait_of(detail, task)));
        verdict_cell_text(table, "%s", detail->needs[problem->kinds[task]]);
        verdict_cell_text(table, "%s", detail->is_critical[task] ? "critical" : "");
    }
}

/* For when the table of all tasks is too long for the first screen. */
static void add_critical_tasks(const struct detail *detail)
{
    const struct graph *graph = detail->problem->graph;
    ARRAY(uint32_t) timed = {0};
    for (size_t i = 0; i < detail->critical_path.count; i++)
        if (graph->duration[detail->critical_path.tasks[i]])
            array_push(detail->scratch, &timed, detail->critical_path.tasks[i]);
    const char *title = "The critical path";
    if (timed.count > MOST_CRITICAL_ROWS) {
        title = arena_format(detail->scratch, "The longest of the %s tasks on the critical path",
                             text_count(detail->scratch, (int64_t)timed.count));
        graph_sort_by_key(timed.items, timed.count, graph->duration);
        timed.items += timed.count - MOST_CRITICAL_ROWS;
        timed.count = MOST_CRITICAL_ROWS;
        graph_sort_by_key(timed.items, timed.count, detail->start);
    }
    const struct column columns[] = {
        {"task"}, {"duration", NULL, detail->tasks->unit}, {"share", "of the path", "%"}, {0}};
    struct verdict_table *table =
        verdict_table(detail->verdict, "critical", title, FIRST_SCREEN, columns);
    array_each(task, &timed) {
        verdict_cell_text(table, "%s", schedule_shown_name(detail->tasks, *task));
        verdict_cell_number(table, problem_time(detail->problem, graph->duration[*task]));
        verdict_cell_number(table, (double)graph->duration[*task] / (double)graph->length);
    }
}

void schedule_add_detail(makespan_verdict *verdict, struct solution *solution)
{
    struct detail detail = {verdict, arena_create(), solution->tasks, &solution->problem,
                            solution->best.start};
    gather(&detail);
    if (solution->tasks->tasks.count > MOST_TASKS_ON_FIRST_SCREEN)
        add_critical_tasks(&detail);
    add_table(&detail);
    schedule_drop_graph(&solution->problem);
    struct timeline *timeline = verdict_timeline(verdict, "Schedule", solution->tasks->unit);
    add_spans(&detail, timeline);
    add_counters(&detail, timeline);
    struct value *starts = verdict_set_object(verdict, "start");
    for (size_t task = 0; task < solution->tasks->tasks.count; task++)
        value_add_number(starts, solution->tasks->tasks.items[task].name,
                         problem_time(&solution->problem, solution->best.start[task]));
    arena_destroy(detail.scratch);
}
