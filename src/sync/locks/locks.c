/* Relaxes the semaphores whose waiters compete, and puts the argument together. */
#include "sync/locks/analysis.h"

/* Of one queue on one semaphore. */
struct totals {
    int64_t taken, given;
};

struct order sync_order_relaxed(struct lock_analysis *analysis, const struct trace *trace)
{
    struct decision *decision = analysis->decision;
    struct machine finished = *decision->machine;
    finished.trace = trace;
    return sync_order(analysis->arena, &finished, &decision->steps, decision->control,
                      &decision->budget);
}

/* The engine whose plain signals alone raise each object, counted from 1; otherwise NONE, or 0. */
static uint32_t *find_sole_signallers(struct arena *arena, const struct trace *trace)
{
    uint32_t *signallers = arena_array(arena, uint32_t, trace->objects.count);
    array_each(op, &trace->operations) {
        if (op->kind != OP_SIGNAL)
            continue;
        uint32_t *sole = &signallers[op->object];
        *sole = !op->scoped && (!*sole || *sole == op->engine + 1U) ? op->engine + 1U : NONE;
    }
    return signallers;
}

/* A wait still needs the signals that its own engine's waits add up to. That is kept where they
 * fire in one order; otherwise it waits for nothing. */
static void relax_queue(struct lock_analysis *analysis, const struct engine *engine,
                        const uint32_t *signallers, struct totals *totals)
{
    const struct trace *trace = analysis->decision->trace;
    array_each(index, &engine->queue) {
        const struct operation *op = operation_at(trace, *index);
        if (!uses_level(op) || !analysis->is_relaxed[op->object])
            continue;
        struct totals *so_far = &totals[op->object];
        *(op->kind == OP_WAIT ? &so_far->taken : &so_far->given) += op->amount;
        int64_t total =
            op->kind == OP_WAIT ? so_far->taken - object_of(trace, op)->count : so_far->given;
        analysis->relaxed.operations.items[*index].amount =
            signallers[op->object] != NONE && total > 0 ? total : 0;
    }
    array_each(index, &engine->queue) {
        const struct operation *op = operation_at(trace, *index);
        if (uses_level(op))
            totals[op->object] = (struct totals){0};
    }
}

/* Turns the semaphores whose pairing is ambiguous into timelines. False for any other ambiguity. */
static bool relax_ambiguous(struct lock_analysis *analysis)
{
    struct trace *trace = &analysis->relaxed;
    array_each(step, &analysis->order.ambiguous_steps) {
        const struct operation *op = operation_at(trace, op_of(*step));
        if (object_of(analysis->decision->trace, op)->kind != OBJECT_SEMAPHORE)
            return false;
        analysis->is_relaxed[op->object] = true;
        trace->objects.items[op->object].kind = OBJECT_TIMELINE;
    }
    const uint32_t *signallers = find_sole_signallers(analysis->arena, trace);
    struct totals *totals = arena_array(analysis->arena, struct totals, trace->objects.count);
    array_each(engine, &trace->engines)
        relax_queue(analysis, engine, signallers, totals);
    return true;
}

#define make_private(arena, array) \
    ((array)->items = arena_copy(arena, (array)->items, (array)->count, sizeof *(array)->items))

/* One lock may put another's waits in order, which then become ambiguous only once it has gone. */
static bool relax(struct lock_analysis *analysis)
{
    make_private(analysis->arena, &analysis->relaxed.objects);
    make_private(analysis->arena, &analysis->relaxed.operations);
    make_private(analysis->arena, &analysis->relaxed.accesses);
    analysis->order = analysis->decision->order;
    while (analysis->order.is_whole && analysis->order.ambiguous_steps.count &&
           relax_ambiguous(analysis))
        analysis->order = sync_order_relaxed(analysis, &analysis->relaxed);
    return analysis->order.is_whole && !analysis->order.ambiguous_steps.count;
}

static bool has_no_race(struct lock_analysis *analysis)
{
    struct decision *decision = analysis->decision;
    if (!analysis->order.candidate_races.count)
        return true;
    sync_choose_guards(analysis);
    struct order guarded = sync_order_relaxed(analysis, &analysis->relaxed);
    array_each(candidate, &guarded.candidate_races)
        if (sync_commands_conflict(decision->trace, candidate->earlier, candidate->later))
            array_push(decision->arena, &decision->order.candidate_races, *candidate);
    return guarded.is_whole && !guarded.candidate_races.count;
}

static bool prove(struct lock_analysis *analysis)
{
    if (!relax(analysis))
        return false;
    sync_choose_locks(analysis, false);
    bool holders_let_go = sync_find_sections(analysis);
    bool is_race_free = has_no_race(analysis);
    if (!is_race_free && sync_choose_locks(analysis, true)) {
        sync_find_sections(analysis);
        is_race_free = has_no_race(analysis);
    }
    if (!is_race_free || (!holders_let_go && !sync_counts_rule_out_deadlock(analysis)) ||
        !sync_versions_are_fixed(analysis))
        return false;
    analysis->decision->method = holders_let_go ? METHOD_LOCKS : METHOD_COUNTING;
    return true;
}

bool sync_is_safe_when_relaxed(struct decision *decision)
{
    const struct trace *trace = decision->trace;
    struct arena *arena = arena_create();
    struct lock_analysis analysis = {arena, decision,
                                     arena_array(arena, bool, trace->objects.count), *trace,
                                     .guards = arena_array(arena, uint32_t, trace->accesses.count)};
    bool is_safe = !trace->has_late_bindings && prove(&analysis);
    arena_destroy(arena);
    return is_safe;
}
