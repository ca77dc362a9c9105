/* Grows a stubborn set from each ready step, and takes the one with the fewest ready steps. */
#include "sync/decide/stubborn.h"

enum use { USE_TAKING, USE_GIVING }; /* a wait or a read; a signal or a write */

/* One engine's last uses of an object or a cell. Links and operations count from 1. */
struct user {
    uint32_t engine, last[2], next;
    bool gives_in_scope;
};

struct reducer {
    struct arena *arena;
    struct machine *machine;
    const struct trace *trace;
    ARRAY(struct user) users;
    uint32_t *object_users, *cell_users;
    uint32_t *mark, generation; /* a step is in the set when its mark is the generation */
    index_list ready, set, best;
    bool watches_memory, delays_reads;
};

static void note_use(struct reducer *reducer, uint32_t *list, uint32_t index, enum use use)
{
    const struct operation *op = operation_at(reducer->trace, index);
    uint32_t link = *list;
    while (link && reducer->users.items[link - 1].engine != op->engine)
        link = reducer->users.items[link - 1].next;
    if (!link) {
        array_push(reducer->arena, &reducer->users, (struct user){op->engine, .next = *list});
        link = *list = reducer->users.count;
    }
    struct user *user = &reducer->users.items[link - 1];
    user->last[use] = index + 1;
    user->gives_in_scope |= op->kind == OP_SIGNAL && op->scoped;
    reducer->machine->work++;
}

/* A wide buffer is taken as one cell, which can only make a set larger. */
static struct access coarsened(const struct trace *trace, const struct access *access)
{
    struct access first_cell = {0, 1, .row_high = 1, .buffer = access->buffer};
    return trace->buffers.items[access->buffer].is_wide ? first_cell : *access;
}

struct reducer *sync_reducer_create(struct arena *arena, struct machine *machine)
{
    const struct trace *trace = machine->trace;
    struct reducer *reducer = arena_new(arena, struct reducer);
    *reducer = (struct reducer){arena,
                                machine,
                                trace,
                                .object_users = arena_array(arena, uint32_t, trace->objects.count),
                                .cell_users = arena_array(arena, uint32_t, trace->cell_count),
                                .mark = arena_array(arena, uint32_t, 2 * trace->operations.count)};
    array_reserve(arena, &reducer->users, trace->objects.count);
    for (uint32_t index = 0; index < trace->operations.count; index++) {
        const struct operation *op = operation_at(trace, index);
        if (uses_level(op))
            note_use(reducer, &reducer->object_users[op->object], index,
                     op->kind == OP_SIGNAL ? USE_GIVING : USE_TAKING);
        if (op->kind == OP_ISSUE)
            note_use(reducer, &reducer->object_users[op->object], index, USE_TAKING);
        if (op->kind != OP_COMMAND)
            continue;
        access_each(access, trace, op) {
            struct access region = coarsened(trace, access);
            cell_each(walk, trace, &region)
                note_use(reducer, &reducer->cell_users[walk.cell], index,
                         access->mode == ACCESS_READ ? USE_TAKING : USE_GIVING);
        }
    }
    return reducer;
}

static void include(struct reducer *reducer, uint32_t step)
{
    reducer->machine->work++;
    if (reducer->mark[step] != reducer->generation)
        array_push(reducer->arena, &reducer->set, step);
    reducer->mark[step] = reducer->generation;
}

/* Whatever an engine has still to do needs the head of its queue to move first. */
static void include_future(struct reducer *reducer, const struct user *user, enum use use)
{
    if (user->last[use] && !has_happened(reducer->machine, begin_of(user->last[use] - 1)))
        include(reducer, begin_of(head_of(reducer->machine, user->engine)));
}

static void include_signals_of(struct reducer *reducer, const struct user *user, uint32_t object)
{
    const struct queue_state *queue = &reducer->machine->queues[user->engine];
    const uint32_t *signals = reducer->trace->engines.items[user->engine].signals.items;
    for (uint32_t ordinal = queue->fired; user->last[USE_GIVING] && ordinal < queue->passed;
         ordinal++, reducer->machine->work++) {
        if (operation_at(reducer->trace, signals[ordinal])->object != object ||
            !is_running(reducer->machine, signals[ordinal]))
            continue;
        include(reducer, end_of(signals[ordinal]));
        if (!user->gives_in_scope)
            return; /* its later signals need this one */
    }
    include_future(reducer, user, USE_GIVING);
}

static void include_users(struct reducer *reducer, uint32_t object, bool waits, bool signals)
{
    for (uint32_t link = reducer->object_users[object]; link;) {
        const struct user *user = &reducer->users.items[link - 1];
        if (waits)
            include_future(reducer, user, USE_TAKING);
        if (signals)
            include_signals_of(reducer, user, object);
        link = user->next;
    }
}

static void include_running_conflicts(struct reducer *reducer, uint32_t index)
{
    for (size_t engine = 0; engine < reducer->trace->engines.count; engine++) {
        const struct queue_state *queue = &reducer->machine->queues[engine];
        reducer->machine->work += queue->started - queue->finished;
        for (uint32_t ordinal = queue->finished; ordinal < queue->started; ordinal++) {
            uint32_t other = command_at(reducer->trace, engine, ordinal);
            if (is_running(reducer->machine, other) &&
                sync_commands_conflict(reducer->trace, index, other))
                include(reducer, end_of(other));
        }
    }
}

static void include_cell_users(struct reducer *reducer, const struct operation *op, uint32_t cell,
                               bool changes)
{
    bool excludes_own = runs_one_at_a_time(engine_of(reducer->trace, op));
    for (uint32_t link = reducer->cell_users[cell]; link; reducer->machine->work++) {
        const struct user *user = &reducer->users.items[link - 1];
        link = user->next;
        if (excludes_own && user->engine == op->engine)
            continue;
        include_future(reducer, user, USE_GIVING);
        if (changes)
            include_future(reducer, user, USE_TAKING);
    }
}

static void include_conflicts(struct reducer *reducer, uint32_t step)
{
    const struct operation *op = operation_at(reducer->trace, op_of(step));
    bool matters = false;
    access_each(access, reducer->trace, op) {
        if (!is_end(step) && !demands_version(access))
            continue;
        struct access region = coarsened(reducer->trace, access);
        matters = true;
        cell_each(walk, reducer->trace, &region)
            include_cell_users(reducer, op, walk.cell, access->mode != ACCESS_READ);
    }
    /* Without a race, nothing that conflicts is running. */
    if (matters && reducer->delays_reads)
        include_running_conflicts(reducer, op_of(step));
}

/* Whether a use of a collective starts out of turn depends on its rank's uses beside it. */
static void include_neighbouring_uses(struct reducer *reducer, uint32_t command)
{
    const struct map *sides[] = {&reducer->trace->previous_uses, &reducer->trace->next_uses};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        uint32_t other = map_get(sides[i], command);
        if (other != MAP_ABSENT && !has_happened(reducer->machine, begin_of(other)))
            include(reducer, begin_of(other));
    }
}

/* For a ready step: the steps that do not commute with it. */
static void include_dependent_steps(struct reducer *reducer, uint32_t step)
{
    const struct operation *op = operation_at(reducer->trace, op_of(step));
    if (op->kind == OP_COMMAND) {
        if (is_end(step) ? reducer->watches_memory : reducer->delays_reads)
            include_conflicts(reducer, step);
        if (joins_collective(op) && !is_end(step))
            include_neighbouring_uses(reducer, op_of(step));
        return;
    }
    if (op->kind != OP_WAIT && op->kind != OP_ISSUE && !is_end(step))
        return;
    const struct object *object = object_of(reducer->trace, op);
    bool is_signal = op->kind == OP_SIGNAL;
    if (object->kind == OBJECT_FLAG)
        include_users(reducer, op->object, true, true);
    else if (op->kind == OP_ISSUE || (object->kind == OBJECT_SEMAPHORE && !is_signal))
        include_users(reducer, op->object, true, false);
    else if (object->kind == OBJECT_BARRIER || object->has_exact_wait)
        include_users(reducer, op->object, is_signal, !is_signal || object->can_overflow);
}

/* Keeps the set that grows from `seed` where it has fewer ready steps than the best. */
static void try_seed(struct reducer *reducer, uint32_t seed)
{
    size_t ready = 0;
    reducer->generation++;
    reducer->set.count = 0;
    include(reducer, seed);
    for (size_t at = 0; at < reducer->set.count; at++) {
        uint32_t step = reducer->set.items[at], obstacle = sync_obstacle(reducer->machine, step);
        const struct operation *op = operation_at(reducer->trace, op_of(step));
        if (obstacle == STEP_READY) {
            if (ready + 1 == reducer->best.count)
                return;
            reducer->set.items[ready++] = step;
            include_dependent_steps(reducer, step);
        } else if (obstacle != STEP_NEEDS_LEVEL) {
            include(reducer, obstacle);
        } else if (op->kind == OP_WAIT) {
            include_users(reducer, op->object, false, true);
        }
    }
    index_list spare = reducer->best;
    reducer->best = reducer->set;
    reducer->best.count = ready;
    reducer->set = spare;
}

static void consider(struct reducer *reducer, uint32_t step)
{
    reducer->machine->work++;
    if (!has_happened(reducer->machine, step) &&
        sync_obstacle(reducer->machine, step) == STEP_READY)
        array_push(reducer->arena, &reducer->ready, step);
}

static void list_ready_steps(struct reducer *reducer)
{
    reducer->ready.count = 0;
    for (size_t index = 0; index < reducer->trace->engines.count; index++) {
        const struct engine *engine = &reducer->trace->engines.items[index];
        const struct queue_state *queue = &reducer->machine->queues[index];
        if (head_of(reducer->machine, index) != NONE)
            consider(reducer, begin_of(head_of(reducer->machine, index)));
        for (uint32_t ordinal = queue->finished; ordinal < queue->started; ordinal++)
            consider(reducer, end_of(engine->commands.items[ordinal]));
        for (uint32_t ordinal = queue->fired; ordinal < queue->passed; ordinal++)
            consider(reducer, end_of(engine->signals.items[ordinal]));
    }
    /* The oldest first, so that no queue runs far ahead for nothing. */
    array_sort(&reducer->ready, compare_uint32);
}

void sync_choose_steps(struct reducer *reducer, bool watches_memory, bool delays_reads,
                       index_list *choices)
{
    reducer->watches_memory = watches_memory;
    reducer->delays_reads = delays_reads;
    reducer->best.count = 0;
    list_ready_steps(reducer);
    for (size_t at = 0; at < reducer->ready.count && reducer->best.count != 1; at++)
        try_seed(reducer, reducer->ready.items[at]);
    array_each(step, &reducer->best)
        array_push(reducer->arena, choices, *step);
}
