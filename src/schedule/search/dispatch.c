/* List scheduling that walks through time, for graphs of any size.
 *
 * A ready task that does not fit waits in the queue of a resource that blocks it, and is tried
 * again only when some of that resource is freed. Two limits on failed tries keep the whole
 * near-linear: one on how far down a queue to look, and one on moves from queue to queue.
 */
#include "schedule/search/pass.h"

#include "graph/heap.h"

enum {
    MOST_PASSED_OVER = 8, /* in one queue at one time */
    MOVES_PER_TASK = 8,
    MOVES_AT_FIRST = 100000,
    WORK_PER_TRY = 100,
    WORK_PER_EDGE = 10,
};
#define NO_RESOURCE UINT32_MAX

struct queue {
    struct heap tasks; /* by rank */
    int64_t free;
    bool on_agenda;
    int passed_over;
};

struct passed_task {
    uint32_t queue, task;
};

struct dispatcher {
    const struct problem *problem;
    struct pass *pass;
    struct arena *arena;
    uint32_t *rank, *unstarted_before;
    struct queue *queues;        /* one for each resource, then one for tasks not yet tried */
    struct heap agenda;          /* queues worth a look, by the rank of their first task */
    struct heap coming, running; /* tasks, by the time that they are ready or that they end */
    ARRAY(struct passed_task) set_aside;
    int64_t now, moves_left, tries;
};

static void put_on_agenda(struct dispatcher *dispatcher, uint32_t number)
{
    struct queue *queue = &dispatcher->queues[number];
    if (queue->on_agenda || !queue->tasks.count || !queue->free ||
        queue->passed_over == MOST_PASSED_OVER)
        return;
    queue->on_agenda = true;
    heap_push(&dispatcher->agenda, queue->tasks.items[0].key, number);
}

static void enqueue(struct dispatcher *dispatcher, uint32_t queue, uint32_t task)
{
    heap_push(&dispatcher->queues[queue].tasks, dispatcher->rank[task], task);
}

static int64_t next_time(const struct heap *heap)
{
    return heap->count ? heap->items[0].key : INT64_MAX;
}

static void admit_ready_tasks(struct dispatcher *dispatcher)
{
    uint32_t untried = dispatcher->problem->resource_count;
    while (next_time(&dispatcher->coming) == dispatcher->now)
        enqueue(dispatcher, untried, heap_pop(&dispatcher->coming).item);
    put_on_agenda(dispatcher, untried);
}

static void start_task(struct dispatcher *dispatcher, uint32_t task)
{
    const struct graph *graph = dispatcher->problem->graph;
    struct pass *pass = dispatcher->pass;
    int64_t end = dispatcher->now + graph->duration[task];
    pass->start[task] = dispatcher->now;
    pass->length = end > pass->length ? end : pass->length;
    problem_each_need(need, dispatcher->problem, task)
        dispatcher->queues[need->resource].free -= need->amount;
    heap_push(&dispatcher->running, end, task);
    dispatcher->moves_left += MOVES_PER_TASK;
    graph_each_edge(edge, pass_after(graph, pass->backward), task)
        if (--dispatcher->unstarted_before[edge->task] == 0)
            heap_push(&dispatcher->coming, pass_ready_time(graph, pass, edge->task), edge->task);
    admit_ready_tasks(dispatcher); /* those that follow a task of no duration */
}

static uint32_t find_blocker(const struct dispatcher *dispatcher, uint32_t task)
{
    problem_each_need(need, dispatcher->problem, task)
        if (need->amount > dispatcher->queues[need->resource].free)
            return need->resource;
    return NO_RESOURCE;
}

static void try_first_of(struct dispatcher *dispatcher, uint32_t number)
{
    struct queue *queue = &dispatcher->queues[number];
    uint32_t task = heap_pop(&queue->tasks).item, blocker = find_blocker(dispatcher, task);
    dispatcher->tries++;
    if (blocker == NO_RESOURCE) {
        start_task(dispatcher, task);
    } else if (blocker == number) {
        queue->passed_over++;
        array_push(dispatcher->arena, &dispatcher->set_aside, (struct passed_task){number, task});
    } else {
        dispatcher->moves_left--;
        enqueue(dispatcher, blocker, task);
    }
    queue->on_agenda = false;
    put_on_agenda(dispatcher, number);
}

/* With nothing running every task fits, so running out of moves never stops the schedule. */
static void start_what_fits(struct dispatcher *dispatcher)
{
    while (dispatcher->agenda.count && (dispatcher->moves_left > 0 || !dispatcher->running.count))
        try_first_of(dispatcher, heap_pop(&dispatcher->agenda).item);
    array_each(aside, &dispatcher->set_aside) {
        enqueue(dispatcher, aside->queue, aside->task);
        dispatcher->queues[aside->queue].passed_over = 0;
    }
    dispatcher->set_aside.count = 0;
}

static void advance(struct dispatcher *dispatcher)
{
    const struct problem *problem = dispatcher->problem;
    int64_t ready = next_time(&dispatcher->coming), end = next_time(&dispatcher->running);
    dispatcher->now = ready < end ? ready : end;
    while (next_time(&dispatcher->running) == dispatcher->now) {
        uint32_t task = heap_pop(&dispatcher->running).item;
        problem_each_need(need, problem, task) {
            dispatcher->queues[need->resource].free += need->amount;
            put_on_agenda(dispatcher, need->resource);
        }
    }
    admit_ready_tasks(dispatcher);
}

int64_t schedule_dispatch_pass(const struct problem *problem, struct pass *pass)
{
    const struct graph *graph = problem->graph;
    struct arena *arena = arena_create();
    struct dispatcher dispatcher = {
        problem,
        pass,
        arena,
        .rank = arena_array(arena, uint32_t, graph->task_count),
        .unstarted_before = arena_array(arena, uint32_t, graph->task_count),
        .queues = arena_array(arena, struct queue, problem->resource_count + 1),
        .agenda = {arena},
        .coming = {arena},
        .running = {arena},
        .moves_left = MOVES_AT_FIRST,
    };
    for (uint32_t i = 0; i <= problem->resource_count; i++)
        dispatcher.queues[i] = (struct queue){
            {arena}, i < problem->resource_count ? problem->resources[i].capacity : 1};
    for (uint32_t task = 0; task < graph->task_count; task++) {
        dispatcher.rank[pass->list[task]] = task;
        dispatcher.unstarted_before[task] = graph_degree(pass_before(graph, pass->backward), task);
        if (!dispatcher.unstarted_before[task])
            heap_push(&dispatcher.coming, 0, task);
    }
    pass->length = 0;
    while (dispatcher.coming.count || dispatcher.running.count) {
        advance(&dispatcher);
        start_what_fits(&dispatcher);
    }
    arena_destroy(arena);
    return dispatcher.tries * WORK_PER_TRY +
           (int64_t)graph->successors.first[graph->task_count] * WORK_PER_EDGE;
}
