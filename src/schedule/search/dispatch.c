/* List scheduling that walks through time, for graphs of any size.
 *
 * Ready tasks with the same needs fit or fail together, so only the most urgent of each kind is
 * tried. A kind that does not fit waits in the queue of a resource that blocks it, and is tried
 * again only when some of that resource is freed. Two limits on failed tries keep the whole
 * near-linear: one on how far down a queue to look, and one on moves from queue to queue.
 *
 * On a large graph the time goes on cache misses. So each task has a slot in one array, sorted by
 * kind and then by urgency, and the ready ones are a set of slots that fits the cache. What a task
 * will need is prefetched a step ahead: as it becomes the front of its kind, and as it starts.
 */
#include "schedule/search/pass.h"

#include "graph/bitset.h"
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

struct task_state {
    int64_t ready, duration;
    uint32_t slot, kind, unfinished_before;
};

struct slot {
    uint32_t task, rank, first_edge;
};

struct kind {
    uint32_t end;   /* of its slots */
    uint32_t front; /* the slot of its most urgent ready task; none where it is not below `end` */
    uint32_t queue; /* an entry for it in any other queue is stale */
};

struct queue {
    struct heap kinds; /* by the rank of their most urgent task */
    int64_t free;
    bool on_worklist;
    int passed_over;
};

struct passed_kind {
    uint32_t queue, kind;
};

struct dispatcher {
    const struct problem *problem;
    struct pass *pass;
    struct arena *arena;
    const struct graph_adjacency *after;
    struct task_state *tasks;
    struct slot *slots;
    struct bitset ready; /* slots */
    struct kind *kinds;
    struct queue *queues; /* one for each resource, then one for what is not yet tried */
    struct heap worklist; /* queues worth a look, by the rank at their front */
    struct heap coming;   /* tasks, by the time that they are ready */
    struct heap running;  /* tasks, by the time that they end */
    ARRAY(struct passed_kind) set_aside;
    int64_t now, moves_left, tries;
};

static void put_on_worklist(struct dispatcher *dispatcher, uint32_t number)
{
    struct queue *queue = &dispatcher->queues[number];
    if (queue->on_worklist || !queue->kinds.count || !queue->free ||
        queue->passed_over == MOST_PASSED_OVER)
        return;
    queue->on_worklist = true;
    heap_push(&dispatcher->worklist, queue->kinds.items[0].key, number);
}

static int64_t front_rank(const struct dispatcher *dispatcher, const struct kind *kind)
{
    return kind->front < kind->end ? dispatcher->slots[kind->front].rank : INT64_MAX;
}

static void enqueue(struct dispatcher *dispatcher, uint32_t queue, uint32_t number)
{
    struct kind *kind = &dispatcher->kinds[number];
    kind->queue = queue;
    if (kind->front < kind->end)
        heap_push(&dispatcher->queues[queue].kinds, front_rank(dispatcher, kind), number);
}

static void set_front(const struct dispatcher *dispatcher, struct kind *kind, uint32_t front)
{
    kind->front = front;
    if (front >= kind->end)
        return;
    const struct slot *slot = &dispatcher->slots[front];
    __builtin_prefetch(&dispatcher->tasks[slot->task]);
    __builtin_prefetch(&dispatcher->after->first[slot->task]);
    __builtin_prefetch(&dispatcher->after->edges[slot->first_edge]);
}

static int64_t least_key(const struct heap *heap)
{
    return heap->count ? heap->items[0].key : INT64_MAX;
}

static void admit(struct dispatcher *dispatcher, const struct task_state *task)
{
    struct kind *kind = &dispatcher->kinds[task->kind];
    bitset_add(&dispatcher->ready, task->slot);
    if (task->slot < kind->front) {
        set_front(dispatcher, kind, task->slot);
        enqueue(dispatcher, dispatcher->problem->resource_count, task->kind);
    }
}

static void admit_ready_tasks(struct dispatcher *dispatcher)
{
    while (least_key(&dispatcher->coming) == dispatcher->now)
        admit(dispatcher, &dispatcher->tasks[heap_pop(&dispatcher->coming).item]);
    put_on_worklist(dispatcher, dispatcher->problem->resource_count);
}

/* No lag is shorter than its task, so what follows a task can wait to hear of it until now. */
static void finish_task(struct dispatcher *dispatcher, uint32_t task)
{
    const struct task_state *state = &dispatcher->tasks[task];
    problem_each_need(need, dispatcher->problem, state->kind) {
        dispatcher->queues[need->resource].free += need->amount;
        put_on_worklist(dispatcher, need->resource);
    }
    graph_each_edge(edge, dispatcher->after, task) {
        struct task_state *next = &dispatcher->tasks[edge->task];
        int64_t ready =
            dispatcher->now + edge->lag - (dispatcher->pass->backward ? next : state)->duration;
        next->ready = ready > next->ready ? ready : next->ready;
        if (--next->unfinished_before == 0)
            heap_push(&dispatcher->coming, next->ready, edge->task);
    }
}

static void start_task(struct dispatcher *dispatcher, uint32_t task)
{
    const struct task_state *state = &dispatcher->tasks[task];
    dispatcher->pass->start[task] = dispatcher->now;
    dispatcher->moves_left += MOVES_PER_TASK;
    problem_each_need(need, dispatcher->problem, state->kind)
        dispatcher->queues[need->resource].free -= need->amount;
    if (state->duration == 0) {
        finish_task(dispatcher, task);
        admit_ready_tasks(dispatcher);
        return;
    }
    heap_push(&dispatcher->running, dispatcher->now + state->duration, task);
    graph_each_edge(edge, dispatcher->after, task)
        __builtin_prefetch(&dispatcher->tasks[edge->task]);
}

static uint32_t find_blocker(const struct dispatcher *dispatcher, uint32_t kind)
{
    problem_each_need(need, dispatcher->problem, kind)
        if (need->amount > dispatcher->queues[need->resource].free)
            return need->resource;
    return NO_RESOURCE;
}

static void try_front_of(struct dispatcher *dispatcher, uint32_t queue)
{
    struct heap_entry front = heap_pop(&dispatcher->queues[queue].kinds);
    struct kind *kind = &dispatcher->kinds[front.item];
    if (kind->queue != queue || front_rank(dispatcher, kind) != front.key)
        return;
    uint32_t blocker = find_blocker(dispatcher, front.item);
    dispatcher->tries++;
    if (blocker == NO_RESOURCE) {
        uint32_t task = dispatcher->slots[kind->front].task;
        bitset_remove(&dispatcher->ready, kind->front);
        set_front(dispatcher, kind, bitset_next(&dispatcher->ready, kind->front));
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
    while (dispatcher->worklist.count &&
           (dispatcher->moves_left > 0 || !dispatcher->running.count)) {
        uint32_t queue = heap_pop(&dispatcher->worklist).item;
        try_front_of(dispatcher, queue);
        dispatcher->queues[queue].on_worklist = false;
        put_on_worklist(dispatcher, queue);
    }
    array_each(aside, &dispatcher->set_aside) {
        enqueue(dispatcher, aside->queue, aside->kind);
        dispatcher->queues[aside->queue].passed_over = 0;
    }
    dispatcher->set_aside.count = 0;
}

static void assign_slots(struct dispatcher *dispatcher)
{
    const struct problem *problem = dispatcher->problem;
    uint32_t task_count = problem->graph->task_count, taken = 0;
    for (uint32_t task = 0; task < task_count; task++)
        dispatcher->kinds[problem->kinds[task]].end++;
    for (uint32_t i = 0; i < problem->kind_count; i++) {
        uint32_t size = dispatcher->kinds[i].end;
        dispatcher->kinds[i] = (struct kind){taken, BITSET_NONE};
        taken += size;
    }
    for (uint32_t rank = 0; rank < task_count; rank++) {
        uint32_t task = dispatcher->pass->list[rank];
        struct task_state *state = &dispatcher->tasks[task];
        state->slot = dispatcher->kinds[state->kind].end++;
        dispatcher->slots[state->slot] = (struct slot){task, rank, dispatcher->after->first[task]};
    }
}

static void set_up(struct dispatcher *dispatcher)
{
    const struct problem *problem = dispatcher->problem;
    const struct graph *graph = problem->graph;
    struct arena *arena = dispatcher->arena;
    dispatcher->tasks = arena_array(arena, struct task_state, graph->task_count);
    dispatcher->slots = arena_array(arena, struct slot, graph->task_count);
    dispatcher->ready = bitset_create(arena, graph->task_count);
    dispatcher->kinds = arena_array(arena, struct kind, problem->kind_count);
    dispatcher->queues = arena_array(arena, struct queue, problem->resource_count + 1);
    for (uint32_t i = 0; i < problem->resource_count; i++)
        dispatcher->queues[i] = (struct queue){{arena}, problem->resources[i].capacity};
    dispatcher->queues[problem->resource_count] = (struct queue){{arena}, .free = 1};
    for (uint32_t task = 0; task < graph->task_count; task++) {
        uint32_t before = graph_degree(pass_before(graph, dispatcher->pass->backward), task);
        dispatcher->tasks[task] =
            (struct task_state){0, graph->duration[task], 0, problem->kinds[task], before};
    }
    assign_slots(dispatcher);
    for (uint32_t task = 0; task < graph->task_count; task++)
        if (!dispatcher->tasks[task].unfinished_before)
            admit(dispatcher, &dispatcher->tasks[task]);
}

int64_t schedule_dispatch_pass(const struct problem *problem, struct pass *pass)
{
    const struct graph *graph = problem->graph;
    struct arena *arena = arena_create();
    struct dispatcher dispatcher = {problem,
                                    pass,
                                    arena,
                                    pass_after(graph, pass->backward),
                                    .worklist = {arena},
                                    .coming = {arena},
                                    .running = {arena},
                                    .moves_left = MOVES_AT_FIRST};
    set_up(&dispatcher);
    admit_ready_tasks(&dispatcher);
    start_what_fits(&dispatcher);
    while (dispatcher.coming.count || dispatcher.running.count) {
        int64_t ready = least_key(&dispatcher.coming), end = least_key(&dispatcher.running);
        dispatcher.now = ready < end ? ready : end;
        while (least_key(&dispatcher.running) == dispatcher.now)
            finish_task(&dispatcher, heap_pop(&dispatcher.running).item);
        admit_ready_tasks(&dispatcher);
        start_what_fits(&dispatcher);
    }
    pass->length = dispatcher.now;
    arena_destroy(arena);
    return (int64_t)graph->task_count * WORK_PER_TASK + dispatcher.tries * WORK_PER_TRY +
           (int64_t)graph->successors.first[graph->task_count] * WORK_PER_EDGE;
}
