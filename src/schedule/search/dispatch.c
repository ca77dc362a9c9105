/* List scheduling that walks through time, for graphs of any size.
 *
 * Ready tasks with the same needs fit or fail together, so only the most urgent of each kind is
 * tried. A kind that does not fit waits in the queue of a resource that blocks it, and is tried
 * again only when some of that resource is freed. Two limits on failed tries keep the whole
 * near-linear: one on how far down a queue to look, and one on moves from queue to queue.
 */
#include "schedule/search/pass.h"

#include "graph/heap.h"

enum {
    MOST_PASSED_OVER = 8, /* in one queue at one time */
    MOVES_PER_TASK = 8,
    MOVES_AT_FIRST = 100000,
    WORK_PER_TASK = 200,
    WORK_PER_TRY = 50,
    WORK_PER_EDGE = 20,
};
#define NO_RESOURCE UINT32_MAX

/* All that is needed of a task, in one place: on a large graph, time goes on cache misses. */
struct task_state {
    int64_t ready, duration;
    uint32_t rank, kind, unstarted_before;
};

struct kind {
    struct heap ready; /* tasks, by rank */
    uint32_t queue;    /* an entry for it in any other queue is stale */
};

struct queue {
    struct heap kinds; /* by the rank of their most urgent task */
    int64_t free;
    bool on_agenda;
    int passed_over;
};

struct passed_kind {
    uint32_t queue, kind;
};

struct dispatcher {
    const struct problem *problem;
    struct pass *pass;
    struct arena *arena;
    struct task_state *tasks;
    struct kind *kinds;
    struct queue *queues; /* one for each resource, then one for what is not yet tried */
    struct heap agenda;   /* queues worth a look, by the rank at their front */
    struct heap coming;   /* tasks, by the time that they are ready */
    struct heap running;  /* the kinds of tasks, by the time that they end */
    ARRAY(struct passed_kind) set_aside;
    int64_t now, moves_left, tries;
};

static void put_on_agenda(struct dispatcher *dispatcher, uint32_t number)
{
    struct queue *queue = &dispatcher->queues[number];
    if (queue->on_agenda || !queue->kinds.count || !queue->free ||
        queue->passed_over == MOST_PASSED_OVER)
        return;
    queue->on_agenda = true;
    heap_push(&dispatcher->agenda, queue->kinds.items[0].key, number);
}

static void enqueue(struct dispatcher *dispatcher, uint32_t queue, uint32_t number)
{
    struct kind *kind = &dispatcher->kinds[number];
    kind->queue = queue;
    if (kind->ready.count)
        heap_push(&dispatcher->queues[queue].kinds, kind->ready.items[0].key, number);
}

static int64_t least_key(const struct heap *heap)
{
    return heap->count ? heap->items[0].key : INT64_MAX;
}

static void admit_ready_tasks(struct dispatcher *dispatcher)
{
    uint32_t untried = dispatcher->problem->resource_count;
    while (least_key(&dispatcher->coming) == dispatcher->now) {
        uint32_t task = heap_pop(&dispatcher->coming).item;
        const struct task_state *state = &dispatcher->tasks[task];
        struct heap *ready = &dispatcher->kinds[state->kind].ready;
        heap_push(ready, state->rank, task);
        if (ready->items[0].item == task)
            enqueue(dispatcher, untried, state->kind);
    }
    put_on_agenda(dispatcher, untried);
}

static void start_task(struct dispatcher *dispatcher, uint32_t task)
{
    struct pass *pass = dispatcher->pass;
    const struct task_state *state = &dispatcher->tasks[task];
    int64_t end = dispatcher->now + state->duration;
    pass->start[task] = dispatcher->now;
    pass->length = end > pass->length ? end : pass->length;
    problem_each_need(need, dispatcher->problem, state->kind)
        dispatcher->queues[need->resource].free -= need->amount;
    heap_push(&dispatcher->running, end, state->kind);
    dispatcher->moves_left += MOVES_PER_TASK;
    graph_each_edge(edge, pass_after(dispatcher->problem->graph, pass->backward), task) {
        struct task_state *next = &dispatcher->tasks[edge->task];
        int64_t ready = edge->lag + (pass->backward ? end - next->duration : dispatcher->now);
        next->ready = ready > next->ready ? ready : next->ready;
        if (--next->unstarted_before == 0)
            heap_push(&dispatcher->coming, next->ready, edge->task);
    }
    admit_ready_tasks(dispatcher); /* those that follow a task of no duration */
}

static uint32_t find_blocker(const struct dispatcher *dispatcher, uint32_t kind)
{
    problem_each_need(need, dispatcher->problem, kind)
        if (need->amount > dispatcher->queues[need->resource].free)
            return need->resource;
    return NO_RESOURCE;
}

/* Lets the misses on a task overlap those in its heap. */
static void prefetch(const struct dispatcher *dispatcher, uint32_t task)
{
    const struct graph_adjacency *after =
        pass_after(dispatcher->problem->graph, dispatcher->pass->backward);
    __builtin_prefetch(&dispatcher->tasks[task]);
    __builtin_prefetch(&after->edges[after->first[task]]);
}

static void try_front_of(struct dispatcher *dispatcher, uint32_t queue)
{
    struct heap_entry front = heap_pop(&dispatcher->queues[queue].kinds);
    struct kind *kind = &dispatcher->kinds[front.item];
    if (kind->queue != queue || least_key(&kind->ready) != front.key)
        return;
    uint32_t blocker = find_blocker(dispatcher, front.item);
    dispatcher->tries++;
    if (blocker == NO_RESOURCE) {
        uint32_t task = kind->ready.items[0].item;
        prefetch(dispatcher, task);
        heap_pop(&kind->ready);
        enqueue(dispatcher, queue, front.item);
        start_task(dispatcher, task);
    } else if (blocker == queue) {
        dispatcher->queues[queue].passed_over++;
        array_push(dispatcher->arena, &dispatcher->set_aside,
                   (struct passed_kind){queue, front.item});
    } else {
        dispatcher->moves_left--;
        enqueue(dispatcher, blocker, front.item);
    }
}

/* With nothing running every task fits, so running out of moves never stops the schedule. */
static void start_what_fits(struct dispatcher *dispatcher)
{
    while (dispatcher->agenda.count && (dispatcher->moves_left > 0 || !dispatcher->running.count)) {
        uint32_t queue = heap_pop(&dispatcher->agenda).item;
        try_front_of(dispatcher, queue);
        dispatcher->queues[queue].on_agenda = false;
        put_on_agenda(dispatcher, queue);
    }
    array_each(aside, &dispatcher->set_aside) {
        enqueue(dispatcher, aside->queue, aside->kind);
        dispatcher->queues[aside->queue].passed_over = 0;
    }
    dispatcher->set_aside.count = 0;
}

static void advance(struct dispatcher *dispatcher)
{
    int64_t ready = least_key(&dispatcher->coming), end = least_key(&dispatcher->running);
    dispatcher->now = ready < end ? ready : end;
    while (least_key(&dispatcher->running) == dispatcher->now) {
        uint32_t kind = heap_pop(&dispatcher->running).item;
        problem_each_need(need, dispatcher->problem, kind) {
            dispatcher->queues[need->resource].free += need->amount;
            put_on_agenda(dispatcher, need->resource);
        }
    }
    admit_ready_tasks(dispatcher);
}

static void set_up(struct dispatcher *dispatcher)
{
    const struct problem *problem = dispatcher->problem;
    const struct graph *graph = problem->graph;
    struct arena *arena = dispatcher->arena;
    dispatcher->tasks = arena_array(arena, struct task_state, graph->task_count);
    dispatcher->kinds = arena_array(arena, struct kind, problem->kind_count);
    dispatcher->queues = arena_array(arena, struct queue, problem->resource_count + 1);
    for (uint32_t i = 0; i < problem->kind_count; i++)
        dispatcher->kinds[i].ready.arena = arena;
    for (uint32_t i = 0; i < problem->resource_count; i++)
        dispatcher->queues[i] = (struct queue){{arena}, problem->resources[i].capacity};
    dispatcher->queues[problem->resource_count] = (struct queue){{arena}, .free = 1};
    for (uint32_t task = 0; task < graph->task_count; task++) {
        uint32_t before = graph_degree(pass_before(graph, dispatcher->pass->backward), task);
        dispatcher->tasks[task] =
            (struct task_state){0, graph->duration[task], 0, problem->kinds[task], before};
        if (!before)
            heap_push(&dispatcher->coming, 0, task);
    }
    for (uint32_t rank = 0; rank < graph->task_count; rank++)
        dispatcher->tasks[dispatcher->pass->list[rank]].rank = rank;
}

int64_t schedule_dispatch_pass(const struct problem *problem, struct pass *pass)
{
    const struct graph *graph = problem->graph;
    struct arena *arena = arena_create();
    struct dispatcher dispatcher = {problem,
                                    pass,
                                    arena,
                                    .agenda = {arena},
                                    .coming = {arena},
                                    .running = {arena},
                                    .moves_left = MOVES_AT_FIRST};
    set_up(&dispatcher);
    pass->length = 0;
    while (dispatcher.coming.count || dispatcher.running.count) {
        advance(&dispatcher);
        start_what_fits(&dispatcher);
    }
    arena_destroy(arena);
    return (int64_t)graph->task_count * WORK_PER_TASK + dispatcher.tries * WORK_PER_TRY +
           (int64_t)graph->successors.first[graph->task_count] * WORK_PER_EDGE;
}
