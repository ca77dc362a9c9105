/* Guesses which semaphores are locks. sections.c then tests the guess, so a wrong one does no harm.
 */
#include "sync/locks/locksmith.h"

/* An access names its lock in 16 bits, from 1. */
enum { MOST_LOCKS = UINT16_MAX };

/* `parents` is a forest of the objects, with at most one lock for each tree. */
static uint32_t root_of(uint32_t *parents, uint32_t object)
{
    for (; parents[object] != object; object = parents[object])
        parents[object] = parents[parents[object]];
    return object;
}

static uint32_t *separate_objects(const struct locksmith *smith)
{
    size_t count = smith->relaxed.objects.count;
    uint32_t *parents = arena_array(smith->arena, uint32_t, count);
    for (size_t object = 0; object < count; object++)
        parents[object] = object;
    return parents;
}

/* A lock has a relaxed semaphore, starts raised, and gets back all that is taken from it. */
static void make_locks(struct locksmith *smith, uint32_t *parents)
{
    const struct trace *trace = smith->decision->trace;
    int64_t *left = arena_array(smith->arena, int64_t, trace->objects.count);
    smith->lock_of = arena_array(smith->arena, uint32_t, trace->objects.count);
    smith->locks = arena_array(smith->arena, struct lock, trace->objects.count);
    for (size_t object = 0; object < trace->objects.count; object++) {
        uint32_t root = root_of(parents, object);
        smith->locks[root].count += trace->objects.items[object].count;
        smith->locks[root].holds |= smith->is_relaxed[object];
        left[root] += smith->decision->machine->objects[object].level;
    }
    for (size_t object = 0; object < trace->objects.count; object++) {
        uint32_t root = root_of(parents, object);
        struct lock *lock = &smith->locks[root];
        lock->holds &= lock->count > 0 && left[root] == lock->count && root < MOST_LOCKS;
        smith->lock_of[object] = lock->holds ? root : NONE;
    }
}

void sync_choose_single_locks(struct locksmith *smith)
{
    make_locks(smith, separate_objects(smith));
}

/* A signal is taken to pass on the count of its queue's latest wait that has not been passed on.
 * Semaphores that have held as locks by themselves stay so. */
static bool join_in_queue(const struct locksmith *smith, const struct engine *engine,
                          uint32_t *parents)
{
    const struct trace *trace = smith->decision->trace;
    index_list taken = {0};
    bool has_joined = false;
    array_each(index, &engine->queue) {
        const struct operation *op = operation_at(trace, *index);
        if (!uses_level(op) || object_of(trace, op)->kind != OBJECT_SEMAPHORE ||
            smith->locks[op->object].holds)
            continue;
        if (op->kind == OP_WAIT) {
            array_push(smith->arena, &taken, op->object);
        } else if (taken.count) {
            uint32_t from = root_of(parents, array_pop(&taken)), to = root_of(parents, op->object);
            has_joined |= from != to;
            parents[from] = to;
        }
    }
    return has_joined;
}

bool sync_choose_joint_locks(struct locksmith *smith)
{
    uint32_t *parents = separate_objects(smith);
    bool has_joined = false;
    array_each(engine, &smith->relaxed.engines)
        has_joined |= join_in_queue(smith, engine, parents);
    make_locks(smith, parents);
    return has_joined;
}
