/* Follows the clocks once more, with each cell's plain writes and each fence's clock. */
#include "sync/check/fences.h"

#include "sync/check/links.h"

struct fence {
    uint32_t position;
    const clock_word *clock;
};

typedef ARRAY(struct fence) fence_list;

struct fence_pass {
    struct arena *arena;
    struct decision *decision;
    const struct trace *trace;
    bool *is_watched;   /* each buffer that the async proxy uses */
    fence_list *fences; /* of each engine */
    struct links lists;
    uint32_t *writers;     /* of each cell: a write, or the updates since the last */
    uint32_t *finished_at; /* of each command, in steps of the first run */
    uint32_t *checked_for; /* of each command: the last async one that met it, from 1 */
    uint32_t steps, last_fence_at;
    struct map reported; /* pairs of sites */
    bool clocks_are_exact;
    int64_t work;
};

/* The latest of an engine's fences that `clock` has passed knows the most. */
static bool is_fenced_by(const struct fence_pass *pass, uint32_t engine,
                         const struct clocks *clocks, const clock_word *clock,
                         const struct operation *write)
{
    const fence_list *fences = &pass->fences[engine];
    size_t low = 0, high = fences->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fences->items[middle].position < clock_passed(clock, engine))
            low = middle + 1;
        else
            high = middle;
    }
    return low && clock_has_finished(clocks, fences->items[low - 1].clock, write);
}

static void report(struct fence_pass *pass, uint32_t writer, uint32_t user)
{
    uint64_t pair =
        key_of_pair(operation_at(pass->trace, writer)->site, operation_at(pass->trace, user)->site);
    if (note_if_new(&pass->reported, pair))
        sync_add_witness(pass->decision,
                         (struct witness){{FAULT_MISSING_FENCE, user, writer},
                                          .steps = {pass->decision->steps.items, pass->steps}});
}

static void check_pair(struct fence_pass *pass, uint32_t writer, uint32_t user,
                       const struct clocks *clocks, const clock_word *clock)
{
    const struct operation *write = operation_at(pass->trace, writer);
    bool is_ordered = clock_has_finished(clocks, clock, write);
    bool may_race = !is_ordered && pass->decision->faults & fault_bit(FAULT_RACE);
    if (pass->checked_for[writer] == user + 1 || may_race)
        return;
    pass->checked_for[writer] = user + 1;
    bool is_fenced = is_fenced_by(pass, write->engine, clocks, clock, write);
    for (uint32_t engine = 0; !is_fenced && engine < pass->trace->engines.count; pass->work++)
        is_fenced = is_fenced_by(pass, engine++, clocks, clock, write);
    if (is_fenced)
        return;
    if (pass->last_fence_at < pass->finished_at[writer] || (is_ordered && pass->clocks_are_exact))
        report(pass, writer, user);
    else
        pass->decision->has_unknown_fence = true;
}

/* A plain write replaces all before it. An update stands for its own engine's earlier ones, since a
 * fence that knows of it knows of those too. */
static void note_write(struct fence_pass *pass, uint32_t *writers, uint32_t index, bool replaces)
{
    const struct operation *op = operation_at(pass->trace, index);
    for (uint32_t *link = writers; *link; pass->work++) {
        uint32_t engine = operation_at(pass->trace, linked_at(&pass->lists, *link)->value)->engine;
        if (replaces || (engine == op->engine && finishes_in_order(engine_of(pass->trace, op))))
            links_pop(&pass->lists, link);
        else
            link = &linked_at(&pass->lists, *link)->next;
    }
    if (!engine_of(pass->trace, op)->is_async)
        links_push(&pass->lists, writers, index);
}

static void see_access(struct fence_pass *pass, uint32_t step, const struct access *access,
                       const struct clocks *clocks, const clock_word *clock)
{
    cell_each(walk, pass->trace, access) {
        uint32_t *writers = &pass->writers[walk.cell];
        pass->work++;
        if (is_end(step))
            note_write(pass, writers, op_of(step), access->mode == ACCESS_WRITE);
        for (uint32_t link = *writers; !is_end(step) && link;
             link = linked_at(&pass->lists, link)->next)
            check_pair(pass, linked_at(&pass->lists, link)->value, op_of(step), clocks, clock);
    }
}

static int64_t see_step(void *user, uint32_t step, const struct clocks *clocks,
                        const clock_word *clock)
{
    struct fence_pass *pass = user;
    const struct operation *op = operation_at(pass->trace, op_of(step));
    pass->work = 0;
    pass->finished_at[op_of(step)] = ++pass->steps;
    if (op->is_fence) {
        pass->last_fence_at = pass->steps;
        array_push(pass->arena, &pass->fences[op->engine],
                   (struct fence){op->position, sync_clock_snapshot(clocks, clock)});
    }
    if (op->kind != OP_COMMAND)
        return 0;
    access_each(access, pass->trace, op)
        if (pass->is_watched[access->buffer] &&
            (is_end(step) ? access->mode != ACCESS_READ : engine_of(pass->trace, op)->is_async))
            see_access(pass, step, access, clocks, clock);
    return pass->work;
}

/* False where the async proxy uses none. */
static bool watch_buffers(struct fence_pass *pass)
{
    bool any = false;
    array_each(engine, &pass->trace->engines) {
        for (size_t at = 0; engine->is_async && at < engine->commands.count; at++)
            access_each(access, pass->trace, operation_at(pass->trace, engine->commands.items[at]))
                any = pass->is_watched[access->buffer] = true;
    }
    return any;
}

static bool has_plain_write(const struct fence_pass *pass)
{
    array_each(op, &pass->trace->operations) {
        if (op->kind != OP_COMMAND || engine_of(pass->trace, op)->is_async)
            continue;
        access_each(access, pass->trace, op)
            if (access->mode != ACCESS_READ && pass->is_watched[access->buffer])
                return true;
    }
    return false;
}

static bool follow_clocks(struct fence_pass *pass)
{
    struct decision *decision = pass->decision;
    size_t count = pass->trace->operations.count;
    pass->fences = arena_array(pass->arena, fence_list, pass->trace->engines.count);
    pass->writers = arena_array(pass->arena, uint32_t, pass->trace->cell_count);
    pass->finished_at = arena_array(pass->arena, uint32_t, count);
    pass->checked_for = arena_array(pass->arena, uint32_t, count);
    pass->clocks_are_exact = !decision->order.ambiguous_steps.count;
    for (size_t index = 0; index < count; index++)
        pass->clocks_are_exact &= !decision->order.pairing->is_loose[index];
    int64_t budget = decision->budget; /* a first fault lowers the decision's own */
    /* After these, another execution may put other writes before the async proxy. */
    bool is_one_order =
        !decision->order.ambiguous_steps.count && !(decision->faults & fault_bit(FAULT_RACE));
    decision->has_unknown_fence = !is_one_order && has_plain_write(pass);
    return decision->order.is_whole &&
           sync_watch_clocks(pass->arena, &decision->order, &decision->steps,
                             (struct clock_observer){see_step, pass}, &budget) &&
           !decision->has_unknown_fence;
}

bool sync_check_fences(struct decision *decision)
{
    struct arena *arena = arena_create();
    struct fence_pass pass = {arena,
                              decision,
                              decision->trace,
                              arena_array(arena, bool, decision->trace->buffers.count),
                              .lists = {arena},
                              .reported = {arena}};
    bool is_decided = !watch_buffers(&pass) || follow_clocks(&pass);
    arena_destroy(arena);
    return is_decided;
}
