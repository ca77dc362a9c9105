/* Runs the input in each declared setting, to see in which order its conflicts really come. */
#include "sync/repair/intent.h"

#include "sync/check/shadow.h"
#include "sync/decide/decide.h"

/* ---- Threads */

struct cell_users {
    uint32_t thread; /* from 1; NONE for several */
    uint32_t class;  /* of all its accesses, or NONE */
};

static bool is_contested(const struct cell_users *users)
{
    return users->thread == NONE && users->class == NONE;
}

static struct cell_users *find_users(struct arena *arena, const struct trace *trace)
{
    struct cell_users *cells = arena_array(arena, struct cell_users, trace->cell_count);
    array_each(op, &trace->operations) {
        uint32_t thread = engine_of(trace, op)->thread + 1;
        if (op->kind != OP_COMMAND)
            continue;
        access_each(access, trace, op) {
            uint32_t class = access_class(trace, op, access);
            cell_each(walk, trace, access) {
                struct cell_users *users = &cells[walk.cell];
                users->class = !users->thread || users->class == class ? class : NONE;
                users->thread = !users->thread || users->thread == thread ? thread : NONE;
            }
        }
    }
    return cells;
}

/* For each operation: it is a command, and another thread conflicts with it. NULL for none. */
static const bool *find_shared(struct arena *arena, const struct trace *trace)
{
    if (trace->threads.count == 1)
        return NULL;
    const struct cell_users *cells = find_users(arena, trace);
    bool *is_shared = arena_array(arena, bool, trace->operations.count), any = false;
    for (uint32_t index = 0; index < trace->operations.count; index++) {
        if (operation_at(trace, index)->kind != OP_COMMAND)
            continue;
        access_each(access, trace, operation_at(trace, index))
            cell_each(walk, trace, access)
                is_shared[index] |= is_contested(&cells[walk.cell]);
        any |= is_shared[index];
    }
    return any ? is_shared : NULL;
}

/* Whether two threads wait on one semaphore that starts above zero, as on a lock. */
static bool shares_a_lock(struct arena *arena, const struct trace *trace)
{
    uint32_t *users = arena_array(arena, uint32_t, trace->objects.count);
    array_each(op, &trace->operations) {
        uint32_t thread = engine_of(trace, op)->thread + 1;
        if (op->kind != OP_WAIT || object_of(trace, op)->kind != OBJECT_SEMAPHORE ||
            !object_of(trace, op)->count)
            continue;
        if (users[op->object] && users[op->object] != thread)
            return true;
        users[op->object] = thread;
    }
    return false;
}

static bool starts_command(const struct trace *trace, uint32_t step)
{
    return !is_end(step) && operation_at(trace, op_of(step))->kind == OP_COMMAND;
}

static index_list first_run(struct arena *arena, const struct trace *trace)
{
    index_list steps = {0};
    sync_run_recorded(sync_machine_create(arena, trace, 0), &(struct run_plan){PACE_INSTANT},
                      &steps);
    return steps;
}

index_list sync_find_turns(struct arena *arena, const struct program *program,
                           const int64_t *setting)
{
    struct arena *passing = arena_create();
    makespan_error ignored;
    const struct trace *trace =
        sync_expand(passing, program, setting, (struct expansion_options){0}, &ignored);
    const bool *is_shared = trace ? find_shared(passing, trace) : NULL;
    index_list turns = {0}, steps = is_shared ? first_run(passing, trace) : turns;
    array_each(step, &steps)
        if (starts_command(trace, *step) && is_shared[op_of(*step)])
            array_push(arena, &turns, engine_of(trace, operation_at(trace, op_of(*step)))->thread);
    arena_destroy(passing);
    return turns;
}

index_list sync_order_commands(struct arena *arena, const struct trace *trace,
                               const index_list *turns)
{
    const bool *is_shared = turns->count ? find_shared(arena, trace) : NULL;
    uint32_t *next = arena_array(arena, uint32_t, trace->threads.count);
    index_list order = {0};
    for (size_t turn = 0; turn < turns->count + trace->threads.count; turn++) {
        uint32_t thread = turn < turns->count ? turns->items[turn] : turn - turns->count;
        for (bool is_done = false; !is_done && next[thread] < trace->operations.count;
             next[thread]++) {
            const struct operation *op = operation_at(trace, next[thread]);
            if (op->kind != OP_COMMAND || engine_of(trace, op)->thread != thread)
                continue;
            array_push(arena, &order, next[thread]);
            is_done = is_shared && turn < turns->count && is_shared[next[thread]];
        }
    }
    return order;
}

/* ---- The order of conflicts */

/* Of a safe setting. Commands go by their engine and ordinal, which synchronisation does not
 * change. */
struct conflict {
    uint32_t engines[2], ordinals[2];
};

struct witnessed_order {
    const int64_t *setting;
    ARRAY(struct conflict) conflicts;
};

static void note_conflicts(struct arena *arena, struct intent *intent,
                           const struct decision *decision, const int64_t *setting)
{
    const struct trace *trace = decision->trace;
    struct shadow *shadow = sync_shadow_create(decision->arena, trace);
    struct witnessed_order *order = arena_new(arena, struct witnessed_order);
    int64_t work = 0;
    order->setting = setting;
    array_each(step, &decision->steps) {
        if (!starts_command(trace, *step))
            continue;
        const struct operation *later = operation_at(trace, op_of(*step));
        const index_list *conflicts = sync_shadow_record(shadow, op_of(*step), &work);
        array_each(index, conflicts) {
            const struct operation *earlier = operation_at(trace, *index);
            bool is_one_thread =
                engine_of(trace, earlier)->thread == engine_of(trace, later)->thread;
            intent->departs_from_issue_order |= is_one_thread && earlier > later;
            array_push(arena, &order->conflicts,
                       (struct conflict){{earlier->engine, later->engine},
                                         {earlier->ordinal, later->ordinal}});
        }
    }
    array_push(arena, &intent->orders, order);
}

bool sync_read_intent(struct arena *arena, struct intent *intent, const setting_list *settings,
                      int64_t budget, makespan_error *error)
{
    intent->is_safe = true;
    intent->has_waits = sync_count_synchronisation(intent->input);
    array_each(setting, settings) {
        struct arena *passing = arena_create();
        const struct trace *trace =
            sync_expand(passing, intent->input, *setting, (struct expansion_options){0}, error);
        const struct decision *decision =
            trace && intent->has_waits ? sync_decide(passing, trace, budget, intent->control, ~0U)
                                       : NULL;
        intent->is_safe &= decision && is_safe(decision);
        intent->threads_conflict |= trace && find_shared(passing, trace);
        intent->has_ranks |= trace && trace->previous_uses.count;
        intent->threads_compete |= trace && shares_a_lock(passing, trace);
        if (decision && is_safe(decision) &&
            (trace->threads.count == 1 || has_fixed_pairing(decision->method)))
            note_conflicts(arena, intent, decision, *setting);
        arena_destroy(passing);
        if (!trace || !sync_may_continue(intent->control, error))
            return false;
    }
    return true;
}

static bool keeps_order(struct arena *arena, const struct witnessed_order *order,
                        const struct program *result)
{
    makespan_error ignored;
    const struct trace *trace =
        sync_expand(arena, result, order->setting, (struct expansion_options){0}, &ignored);
    if (!trace)
        return false;
    index_list steps = first_run(arena, trace);
    uint32_t *times = arena_array(arena, uint32_t, trace->operations.count);
    for (uint32_t at = 0; at < steps.count; at++)
        times[op_of(steps.items[at])] = at;
    array_each(pair, &order->conflicts)
        if (times[command_at(trace, pair->engines[0], pair->ordinals[0])] >
            times[command_at(trace, pair->engines[1], pair->ordinals[1])])
            return false;
    return true;
}

bool sync_keeps_intent(const struct intent *intent, const struct program *result)
{
    bool keeps = true;
    for (size_t i = 0; keeps && i < intent->orders.count; i++) {
        struct arena *arena = arena_create();
        keeps = !control_cancelled(intent->control) &&
                keeps_order(arena, intent->orders.items[i], result);
        arena_destroy(arena);
    }
    return keeps;
}
