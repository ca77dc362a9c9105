/* A member's k-th use of a collective meets the k-th use by each other member.
 *
 * A member is an engine. Where more engines join than there are members, it is a thread: a rank
 * that joins from several streams.
 */
#include "sync/trace/collectives.h"

#include <inttypes.h>

struct joiners {
    int64_t engines, threads;
};

static struct joiners *count_joiners(struct arena *arena, const struct trace *trace)
{
    struct joiners *joiners = NULL;
    struct map engines = {arena}, threads = {arena};
    array_each(op, &trace->operations) {
        if (!joins_collective(op))
            continue;
        joiners = joiners ? joiners : arena_array(arena, struct joiners, trace->objects.count);
        joiners[op->object].engines += note_if_new(&engines, key_of_pair(op->object, op->engine));
        joiners[op->object].threads +=
            note_if_new(&threads, key_of_pair(op->object, engine_of(trace, op)->thread));
    }
    return joiners;
}

static bool refuse_joiners(const struct trace *trace, const struct operation *op,
                           makespan_error *error)
{
    const struct object *collective = object_of(trace, op);
    error_set(error, MAKESPAN_BAD_INPUT, trace->sites[op->site].place,
              "more engines join '%s' than its %" PRId64 " members", collective->name,
              collective->count);
    error_hint(error, "where a rank joins from several engines, give each rank one thread");
    return false;
}

static void link_uses(struct trace *trace, uint32_t previous, uint32_t next)
{
    if (previous == MAP_ABSENT ||
        operation_at(trace, previous)->engine == operation_at(trace, next)->engine)
        return;
    map_put(&trace->previous_uses, next, previous);
    map_put(&trace->next_uses, previous, next);
    trace->has_late_bindings = true;
}

static bool match(struct arena *arena, struct trace *trace, makespan_error *error)
{
    const struct joiners *joiners = count_joiners(arena, trace);
    struct map use_counts = {arena}, last_uses = {arena}, numbers = {arena};
    for (uint32_t index = 0; joiners && index < trace->operations.count; index++) {
        struct operation *op = &trace->operations.items[index];
        if (!joins_collective(op))
            continue;
        uint32_t collective = op->object;
        bool is_by_thread = joiners[collective].engines > object_of(trace, op)->count;
        if (is_by_thread && joiners[collective].threads != object_of(trace, op)->count)
            return refuse_joiners(trace, op, error);
        uint64_t member =
            key_of_pair(collective, is_by_thread ? engine_of(trace, op)->thread : op->engine);
        uint32_t use = map_get_or(&use_counts, member, 0);
        link_uses(trace, map_get(&last_uses, member), index);
        map_put(&use_counts, member, use + 1);
        map_put(&last_uses, member, index);
        op->object =
            map_get_or(&numbers, key_of_pair(collective, use), trace->collective_instances.count);
        map_put(&numbers, key_of_pair(collective, use), op->object);
        if (op->object == trace->collective_instances.count)
            array_push(trace->arena, &trace->collective_instances,
                       (struct collective_instance){collective});
        array_push(trace->arena, &trace->collective_instances.items[op->object].members, index);
    }
    return true;
}

bool sync_match_collectives(struct trace *trace, makespan_error *error)
{
    struct arena *arena = arena_create();
    bool matched = match(arena, trace, error);
    arena_destroy(arena);
    return matched;
}
