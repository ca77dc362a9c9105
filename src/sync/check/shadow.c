/* A cell holds its latest group of accesses that commute, such as reads, and the group before. */
#include "sync/check/shadow.h"

/* Links count from 1, so that zeroed lists are empty. */
struct member {
    uint32_t command, next;
};

struct cell {
    uint32_t class, group, previous_group;
};

struct shadow {
    struct arena *arena;
    const struct trace *trace;
    struct cell *cells;
    ARRAY(struct member) members;
    uint32_t spare;
    uint32_t *listed_for; /* for each command, one more than the last that it was a conflict of */
    index_list conflicts;
    int64_t work;
};

struct shadow *sync_shadow_create(struct arena *arena, const struct trace *trace)
{
    struct shadow *shadow = arena_new(arena, struct shadow);
    shadow->arena = arena;
    shadow->trace = trace;
    shadow->cells = arena_array(arena, struct cell, trace->cell_count);
    shadow->listed_for = arena_array(arena, uint32_t, trace->operations.count);
    return shadow;
}

static struct member *member_at(const struct shadow *shadow, uint32_t link)
{
    return &shadow->members.items[link - 1];
}

static bool commutes_with_group(const struct cell *cell, uint32_t class)
{
    return class != NONE && class == cell->class;
}

static void list_conflicts(struct shadow *shadow, uint32_t command, uint32_t link)
{
    for (; link; link = member_at(shadow, link)->next, shadow->work++) {
        uint32_t other = member_at(shadow, link)->command;
        if (shadow->listed_for[other] != command + 1)
            array_push(shadow->arena, &shadow->conflicts, other);
        shadow->listed_for[other] = command + 1;
    }
}

static void drop_first(struct shadow *shadow, uint32_t *list)
{
    uint32_t link = *list;
    *list = member_at(shadow, link)->next;
    member_at(shadow, link)->next = shadow->spare;
    shadow->spare = link;
}

/* Whoever learns that `op` has finished learns it of its engine's earlier commands too, unless a
 * scope can single it out. */
static void drop_superseded(struct shadow *shadow, uint32_t *list, const struct operation *op)
{
    if (op->scoped && !finishes_in_order(engine_of(shadow->trace, op)))
        return;
    for (; *list; shadow->work++) {
        struct member *member = member_at(shadow, *list);
        if (operation_at(shadow->trace, member->command)->engine == op->engine)
            drop_first(shadow, list);
        else
            list = &member->next;
    }
}

static void add_member(struct shadow *shadow, struct cell *cell, uint32_t class, uint32_t command)
{
    if (commutes_with_group(cell, class)) {
        drop_superseded(shadow, &cell->group, operation_at(shadow->trace, command));
    } else {
        while (cell->previous_group)
            drop_first(shadow, &cell->previous_group);
        *cell = (struct cell){class, 0, cell->group};
    }
    if (!shadow->spare) {
        array_push(shadow->arena, &shadow->members, (struct member){0});
        shadow->spare = shadow->members.count;
    }
    uint32_t link = shadow->spare;
    shadow->spare = member_at(shadow, link)->next;
    *member_at(shadow, link) = (struct member){command, cell->group};
    cell->group = link;
}

index_list *sync_shadow_record(struct shadow *shadow, uint32_t command, int64_t *work)
{
    const struct trace *trace = shadow->trace;
    const struct operation *op = operation_at(trace, command);
    shadow->conflicts.count = shadow->work = 0;
    access_each(access, trace, op) {
        uint32_t class = access_class(trace, op, access);
        cell_each(walk, trace, access) {
            const struct cell *cell = &shadow->cells[walk.cell];
            list_conflicts(shadow, command,
                           commutes_with_group(cell, class) ? cell->previous_group : cell->group);
            shadow->work++;
        }
    }
    access_each(access, trace, op)
        cell_each(walk, trace, access)
            add_member(shadow, &shadow->cells[walk.cell], access_class(trace, op, access), command);
    *work += shadow->work;
    return &shadow->conflicts;
}
