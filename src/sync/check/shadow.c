/* A cell holds its latest group of accesses that commute, such as reads, and the group before.
 * Buffers where that would be slow go to backlog.c instead. */
#include "sync/check/shadow.h"

#include "sync/check/backlog.h"
#include "sync/check/links.h"

/* A group keeps every command that a scope singles out, so more than these make a crowd. */
enum { MOST_SINGLED_OUT = 256 };
/* A group is pruned once it has grown by one part in this many. */
enum { PRUNING_SHARE = 8 };

struct cell {
    uint32_t class;
    uint32_t group, previous_group; /* lists of commands */
    uint32_t additions_left;        /* until the group is pruned */
};

struct shadow {
    struct arena *arena;
    const struct trace *trace;
    struct cell *cells;
    struct links members;
    bool *has_backlog;         /* for each buffer */
    struct backlogs *backlogs; /* NULL where none has */
    uint32_t *listed_for; /* for each command, one more than the last that it was a conflict of */
    uint64_t *covered_in, prunings; /* the last pruning that met each engine */
    index_list conflicts;
    int64_t work;
};

static void count_singled_out(const struct trace *trace, const struct engine *engine,
                              uint32_t *counts)
{
    array_each(command, &engine->commands) {
        const struct operation *op = operation_at(trace, *command);
        access_each(access, trace, op)
            counts[access->buffer] += op->scoped && access_class(trace, op, access) != NONE;
    }
}

struct shadow *sync_shadow_create(struct arena *arena, const struct trace *trace)
{
    struct shadow *shadow = arena_new(arena, struct shadow);
    *shadow = (struct shadow){arena,
                              trace,
                              .cells = arena_array(arena, struct cell, trace->cell_count),
                              .members = {arena},
                              .has_backlog = arena_array(arena, bool, trace->buffers.count),
                              .listed_for = arena_array(arena, uint32_t, trace->operations.count),
                              .covered_in = arena_array(arena, uint64_t, trace->engines.count)};
    uint32_t *singled_out = arena_array(arena, uint32_t, trace->buffers.count);
    bool any = false;
    array_each(engine, &trace->engines)
        if (!finishes_in_order(engine))
            count_singled_out(trace, engine, singled_out);
    for (size_t i = 0; i < trace->buffers.count; i++) {
        shadow->has_backlog[i] =
            trace->buffers.items[i].is_wide || singled_out[i] > MOST_SINGLED_OUT;
        any |= shadow->has_backlog[i];
    }
    if (any)
        shadow->backlogs = sync_backlogs_create(arena, trace, shadow->has_backlog);
    return shadow;
}

static void list_conflicts(struct shadow *shadow, const struct cell *cell, uint32_t class)
{
    uint32_t link = commute(class, cell->class) ? cell->previous_group : cell->group;
    for (shadow->work++; link; link = linked_at(&shadow->members, link)->next, shadow->work++)
        array_push(shadow->arena, &shadow->conflicts, linked_at(&shadow->members, link)->value);
}

/* Drops the members that a later one of the same engine stands for. */
static void prune(struct shadow *shadow, struct cell *cell)
{
    uint32_t kept = 0;
    shadow->prunings++;
    for (uint32_t *list = &cell->group; *list; shadow->work++) {
        struct linked *member = linked_at(&shadow->members, *list);
        const struct operation *op = operation_at(shadow->trace, member->value);
        if (shadow->covered_in[op->engine] == shadow->prunings) {
            links_pop(&shadow->members, list);
            continue;
        }
        if (stands_for_earlier(shadow->trace, op))
            shadow->covered_in[op->engine] = shadow->prunings;
        list = &member->next;
        kept++;
    }
    cell->additions_left = kept / PRUNING_SHARE;
}

static void add_member(struct shadow *shadow, struct cell *cell, uint32_t class, uint32_t command)
{
    if (!commute(class, cell->class)) {
        while (cell->previous_group)
            links_pop(&shadow->members, &cell->previous_group);
        *cell = (struct cell){class, 0, cell->group};
    }
    bool has_others = cell->group;
    links_push(&shadow->members, &cell->group, command);
    if (has_others && !cell->additions_left--)
        prune(shadow, cell);
}

static void drop_repeated_conflicts(struct shadow *shadow, uint32_t command)
{
    size_t kept = 0;
    array_each(other, &shadow->conflicts) {
        if (shadow->listed_for[*other] != command + 1)
            shadow->conflicts.items[kept++] = *other;
        shadow->listed_for[*other] = command + 1;
    }
    shadow->conflicts.count = kept;
}

index_list *sync_shadow_record(struct shadow *shadow, uint32_t command, int64_t *work)
{
    const struct trace *trace = shadow->trace;
    const struct operation *op = operation_at(trace, command);
    shadow->conflicts.count = shadow->work = 0;
    access_each(access, trace, op) {
        if (shadow->has_backlog[access->buffer])
            *work += sync_take_backlog(shadow->backlogs, access, &shadow->conflicts);
        else
            cell_each(walk, trace, access)
                list_conflicts(shadow, &shadow->cells[walk.cell], access_class(trace, op, access));
    }
    access_each(access, trace, op) {
        if (shadow->has_backlog[access->buffer])
            *work += sync_add_to_backlogs(shadow->backlogs, command, access);
        else
            cell_each(walk, trace, access)
                add_member(shadow, &shadow->cells[walk.cell], access_class(trace, op, access),
                           command);
    }
    drop_repeated_conflicts(shadow, command);
    *work += shadow->work;
    return &shadow->conflicts;
}
