/* Builds a trace, and settles at issue time what each operation covers and is bound to. */
#include "sync/trace/builder.h"

#include "sync/trace/cells.h"
#include "sync/trace/collectives.h"

#include <inttypes.h>

struct trace *sync_trace_create(struct arena *arena)
{
    struct trace *trace = arena_new(arena, struct trace);
    trace->arena = arena;
    trace->most_engines = MOST_ENGINES;
    trace->open_scopes.arena = trace->previous_uses.arena = trace->next_uses.arena = arena;
    sync_add_thread(trace, "main");
    return trace;
}

void sync_add_thread(struct trace *trace, const char *name)
{
    array_push(trace->arena, &trace->threads, (struct thread){name, NONE});
}

void sync_add_buffer(struct trace *trace, struct buffer buffer)
{
    array_push(trace->arena, &trace->buffers, buffer);
}

static bool too_many(struct trace *trace, int most, const char *things, makespan_error *error)
{
    return fail(error, "a setting may have at most %s %s", text_count(trace->arena, most), things);
}

bool sync_add_engine(struct trace *trace, const char *name, enum engine_kind kind,
                     makespan_error *error)
{
    if (trace->engines.count == trace->most_engines)
        return too_many(trace, trace->most_engines, "engines", error);
    array_push(trace->arena, &trace->engines, (struct engine){name, kind, NONE});
    return true;
}

static bool check_amount(const char *what, int64_t amount, int64_t least, makespan_error *error)
{
    if (amount >= least && amount <= MOST_AMOUNT)
        return true;
    return fail(error, "%s must be from %" PRId64 " to %" PRId64 ", but is %" PRId64, what, least,
                MOST_AMOUNT, amount);
}

bool sync_add_object(struct trace *trace, struct object object, makespan_error *error)
{
    if (trace->objects.count == MOST_OBJECTS)
        return too_many(trace, MOST_OBJECTS, "flags and other synchronisation objects", error);
    if (!check_amount("the count", object.count, object.kind != OBJECT_SEMAPHORE, error))
        return false;
    object.latest_signal = object.thread = NONE;
    trace->has_flags |= object.kind == OBJECT_FLAG;
    array_push(trace->arena, &trace->objects, object);
    return true;
}

bool sync_add_access(struct trace *trace, struct access access, makespan_error *error)
{
    if (access.low >= access.high || access.row_low >= access.row_high)
        return true;
    if (trace->accesses.count == MOST_ACCESSES)
        return too_many(trace, MOST_ACCESSES, "regions", error);
    if (demands_version(&access))
        trace->demands_versions = trace->buffers.items[access.buffer].is_demanded = true;
    array_push(trace->arena, &trace->accesses, access);
    return true;
}

/* The order of a queue is issue order, which only one thread can give it. */
static bool claim_engine(struct trace *trace, uint32_t index, uint32_t thread,
                         makespan_error *error)
{
    struct engine *engine = &trace->engines.items[index];
    if (engine->thread == NONE || engine->thread == thread) {
        engine->thread = thread;
        return true;
    }
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "'%s' is used by two threads, '%s' and '%s'",
              engine->name, trace->threads.items[engine->thread].name,
              trace->threads.items[thread].name);
    error_hint(error, "threads share no issue order, so each needs its own engines; "
                      "join them with signals and waits");
    return false;
}

static bool append(struct trace *trace, struct issuer by, struct operation op,
                   makespan_error *error)
{
    if (trace->operations.count == MOST_OPERATIONS)
        return too_many(trace, MOST_OPERATIONS, "operations", error);
    if (!claim_engine(trace, by.engine, by.thread, error))
        return false;
    struct engine *engine = &trace->engines.items[by.engine];
    uint32_t index = trace->operations.count, *gate = &trace->threads.items[by.thread].gate;
    op.engine = by.engine;
    op.site = by.site;
    op.frame = by.frame;
    op.position = engine->queue.count;
    op.gate = *gate;
    if (engine->kind == ENGINE_HOST)
        *gate = index;
    if (has_end(&op)) {
        index_list *list = op.kind == OP_COMMAND ? &engine->commands : &engine->signals;
        op.ordinal = list->count;
        array_push(trace->arena, list, index);
    }
    array_push(trace->arena, &engine->queue, index);
    array_push(trace->arena, &trace->operations, op);
    return true;
}

bool sync_issue_command(struct trace *trace, struct issuer by, int64_t takes, uint32_t collective,
                        makespan_error *error)
{
    struct operation op = {OP_COMMAND, .object = collective, .low = trace->next_access,
                           .high = trace->accesses.count, .amount = takes};
    trace->next_access = op.high;
    return check_amount("a duration", takes, 0, error) && append(trace, by, op, error);
}

static bool close_scope(struct trace *trace, uint32_t engine, struct operation *signal,
                        makespan_error *error)
{
    const struct engine *owner = &trace->engines.items[engine];
    signal->low = map_get(&trace->open_scopes, key_of_pair(signal->object, engine));
    if (signal->low == MAP_ABSENT)
        return fail(error, "'%s' has no open scope on '%s' to end", owner->name,
                    object_of(trace, signal)->name);
    map_put(&trace->open_scopes, key_of_pair(signal->object, engine), MAP_ABSENT);
    for (uint32_t ordinal = signal->low; ordinal < signal->high; ordinal++)
        trace->operations.items[owner->commands.items[ordinal]].scoped = true;
    return true;
}

static bool check_use(struct trace *trace, struct issuer by, const struct operation *op,
                      makespan_error *error)
{
    struct object *object = &trace->objects.items[op->object];
    bool counts = object->kind == OBJECT_SEMAPHORE ||
                  (object->kind == OBJECT_BARRIER && op->kind == OP_SIGNAL);
    if (object->kind == OBJECT_COLLECTIVE)
        return fail(error, "'%s' is a collective, which only a command can join", object->name);
    if (object->kind == OBJECT_EVENT && object->thread == NONE)
        object->thread = by.thread;
    object->is_shared |= object->kind == OBJECT_EVENT && object->thread != by.thread;
    trace->has_late_bindings |= object->is_shared;
    return !counts || check_amount("a count", op->amount, 0, error);
}

static bool issue_signal(struct trace *trace, struct issuer by, uint32_t object, int64_t amount,
                         bool ends_scope, makespan_error *error)
{
    struct operation op = {OP_SIGNAL, ends_scope, .object = object, .amount = amount,
                           .high = trace->engines.items[by.engine].commands.count};
    if (!check_use(trace, by, &op, error) ||
        (ends_scope && !close_scope(trace, by.engine, &op, error)))
        return false;
    struct object *signalled = &trace->objects.items[object];
    uint32_t last = signalled->latest_signal;
    signalled->can_overflow |= signalled->kind == OBJECT_BARRIER &&
                               ((amount && signalled->count % amount) ||
                                (last != NONE && operation_at(trace, last)->amount != amount));
    trace->can_overflow |= signalled->can_overflow;
    signalled->latest_signal = trace->operations.count;
    return append(trace, by, op, error);
}

static bool issue_wait(struct trace *trace, struct issuer by, uint32_t target, int64_t amount,
                       bool is_exact, makespan_error *error)
{
    struct operation op = {OP_WAIT, .object = target, .is_exact = is_exact, .amount = amount};
    struct object *object = &trace->objects.items[target];
    if (is_exact && object->kind != OBJECT_TIMELINE)
        return fail(error, "only a timeline has a value to equal, and '%s' is none", object->name);
    object->has_exact_wait |= is_exact;
    if (object->kind == OBJECT_EVENT) {
        op.kind = OP_WAIT_EVENT;
        op.ordinal = object->latest_signal;
    }
    return check_use(trace, by, &op, error) && append(trace, by, op, error);
}

static bool issue_group_wait(struct trace *trace, struct issuer by, uint32_t engine,
                             int64_t pending, makespan_error *error)
{
    if (!check_amount("the number of pending groups", pending, 0, error) ||
        !claim_engine(trace, engine, by.thread, error))
        return false;
    const index_list *groups = &trace->engines.items[engine].groups;
    struct operation op = {OP_WAIT_GROUP, .object = engine, .amount = pending};
    if ((size_t)pending < groups->count)
        op.high = groups->items[groups->count - 1 - pending];
    return append(trace, by, op, error);
}

bool sync_issue(struct trace *trace, struct issuer by, enum verb verb, uint32_t target,
                int64_t amount, makespan_error *error)
{
    struct engine *engine = &trace->engines.items[by.engine];
    switch (verb) {
    case VERB_SIGNAL:
    case VERB_END:
        return issue_signal(trace, by, target, amount, verb == VERB_END, error);
    case VERB_WAIT:
    case VERB_WAIT_EQUAL:
        return issue_wait(trace, by, target, amount, verb == VERB_WAIT_EQUAL, error);
    case VERB_WAIT_GROUP:
        return issue_group_wait(trace, by, target, amount, error);
    case VERB_BEGIN:
        map_put(&trace->open_scopes, key_of_pair(target, by.engine), engine->commands.count);
        return claim_engine(trace, by.engine, by.thread, error);
    case VERB_COMMIT:
        if (engine->groups.count == MOST_OPERATIONS)
            return too_many(trace, MOST_OPERATIONS, "commits on one engine", error);
        array_push(trace->arena, &engine->groups, engine->commands.count);
        return claim_engine(trace, by.engine, by.thread, error);
    default:
        if (verb == VERB_FENCE && engine->is_async)
            return fail(
                error,
                "'%s' is the async proxy itself; the fence belongs to whoever writes or issues",
                engine->name);
        return append(trace, by,
                      (struct operation){OP_DRAIN, .object = NONE, .high = engine->commands.count,
                                         .is_fence = verb == VERB_FENCE},
                      error);
    }
}

/* ---- Finishing */

static bool is_on_shared_event(const struct trace *trace, const struct operation *op)
{
    return (op->kind == OP_SIGNAL || op->kind == OP_WAIT_EVENT) && object_of(trace, op)->is_shared;
}

static bool append_issue_step(struct trace *trace, struct issuer by, uint32_t event,
                              uint32_t *issuers, makespan_error *error)
{
    if (!issuers[by.thread]) {
        const char *name = trace->threads.items[by.thread].name;
        if (!sync_add_engine(trace, arena_format(trace->arena, "thread %s", name), ENGINE_HOST,
                             error))
            return false;
        array_last(&trace->engines).is_issuer = true;
        issuers[by.thread] = trace->engines.count;
    }
    by.engine = issuers[by.thread] - 1;
    return append(trace, by, (struct operation){OP_ISSUE, .object = event}, error);
}

/* Which signal of a shared event is the latest depends on when each thread issues its own. That an
 * event is shared is known only at the end, so the queues are then refilled, with those steps. */
static bool add_issue_steps(struct trace *trace, makespan_error *error)
{
    const struct operation *old = trace->operations.items;
    size_t count = trace->operations.count;
    uint32_t *moved_to = arena_array(trace->arena, uint32_t, count);
    uint32_t *issuers = arena_array(trace->arena, uint32_t, trace->threads.count);
    memset(&trace->operations, 0, sizeof trace->operations);
    array_each(engine, &trace->engines)
        engine->queue.count = engine->commands.count = engine->signals.count = 0;
    array_each(thread, &trace->threads)
        thread->gate = NONE;
    for (size_t index = 0; index < count; index++) {
        struct operation op = old[index];
        struct issuer by = {engine_of(trace, &op)->thread, op.engine, op.site, op.frame};
        if (is_on_shared_event(trace, &op) &&
            !append_issue_step(trace, by, op.object, issuers, error))
            return false;
        if (op.kind == OP_WAIT_EVENT && op.ordinal != NONE)
            op.ordinal = moved_to[op.ordinal];
        moved_to[index] = trace->operations.count;
        if (!append(trace, by, op, error))
            return false;
    }
    return true;
}

bool sync_trace_finish(struct trace *trace, makespan_error *error)
{
    return (!trace->has_late_bindings || add_issue_steps(trace, error)) &&
           sync_match_collectives(trace, error) && sync_cut_cells(trace, error);
}
