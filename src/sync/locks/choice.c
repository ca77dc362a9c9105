/* Guesses which semaphores are locks. sections.c tests the guess, so a wrong one does no harm. */
#include "sync/locks/analysis.h"

/* An access names its lock in 16 bits, from 1. */
enum { MOST_LOCKS = UINT16_MAX };

/* `parents` is a forest of the objects, with at most one lock for each tree. */
static uint32_t root_of(uint32_t *parents, uint32_t object)
{
    for (; parents[object] != object; object = parents[object])
        parents[object] = parents[parents[object]];
    return object;
}

/* A lock has a relaxed semaphore, starts raised, and gets back all that is taken from it. */
static void make_locks(struct lock_analysis *analysis, uint32_t *parents)
{
    const struct trace *trace = analysis->decision->trace;
    int64_t *left = arena_array(analysis->arena, int64_t, trace->objects.count);
    analysis->lock_of = arena_array(analysis->arena, uint32_t, trace->objects.count);
    analysis->locks = arena_array(analysis->arena, struct lock, trace->objects.count);
    for (size_t object = 0; object < trace->objects.count; object++) {
        uint32_t root = root_of(parents, object);
        analysis->locks[root].count += trace->objects.items[object].count;
        analysis->locks[root].holds |= analysis->is_relaxed[object];
        left[root] += analysis->decision->machine->objects[object].level;
    }
    for (size_t object = 0; object < trace->objects.count; object++) {
        uint32_t root = root_of(parents, object);
        struct lock *lock = &analysis->locks[root];
        lock->holds &= lock->count > 0 && left[root] == lock->count && root < MOST_LOCKS;
        analysis->lock_of[object] = lock->holds ? root : NONE;
    }
}

/* A signal is taken to pass on the count of its queue's latest wait that has not been passed on.
 * Semaphores that have held as locks by themselves stay so. */
static bool join_in_queue(const struct lock_analysis *analysis, const struct engine *engine,
                          uint32_t *parents)
{
    const struct trace *trace = analysis->decision->trace;
    index_list taken = {0};
    bool has_joined = false;
    array_each(index, &engine->queue) {
        const struct operation *op = operation_at(trace, *index);
        if (!uses_level(op) || object_of(trace, op)->kind != OBJECT_SEMAPHORE ||
            analysis->locks[op->object].holds)
            continue;
        if (op->kind == OP_WAIT) {
            array_push(analysis->arena, &taken, op->object);
        } else if (taken.count) {
            uint32_t from = root_of(parents, array_pop(&taken)), to = root_of(parents, op->object);
            has_joined |= from != to;
            parents[from] = to;
        }
    }
    return has_joined;
}

bool sync_choose_locks(struct lock_analysis *analysis, bool joins)
{
    uint32_t *parents = arena_array(analysis->arena, uint32_t, analysis->relaxed.objects.count);
    bool has_joined = false;
    for (size_t object = 0; object < analysis->relaxed.objects.count; object++)
        parents[object] = object;
    array_each(engine, &analysis->relaxed.engines)
        has_joined |= joins && join_in_queue(analysis, engine, parents);
    make_locks(analysis, parents);
    return has_joined;
}
