/* Copying routines, loops and trips. */
#include "compile/region/copy.h"

#include <string.h>

struct binding {
    struct expr *copy;
    uint32_t trip;
};

void copy_bind(struct copier *copier, const struct expr *old, struct expr *copy)
{
    /* An analysis may have added expressions to the old routine. */
    while (copier->bindings.count <= old->id)
        array_push(copier->to->arena, &copier->bindings, (struct binding){0});
    copier->bindings.items[old->id] = (struct binding){copy, copier->trips[old->region->id]};
}

struct expr *copy_expr(struct copier *copier, const struct expr *old)
{
    if (!old)
        return NULL;
    if (old->id < copier->bindings.count) {
        const struct binding *binding = &copier->bindings.items[old->id];
        if (binding->copy && binding->trip == copier->trips[old->region->id])
            return binding->copy;
    }
    struct expr *copy = copier->expr ? copier->expr(copier, old) : NULL;
    if (!copy) {
        struct expr shape = *old;
        uint32_t lanes = old->operands[0] ? old->operands[0]->lanes : 1;
        for (int i = 0; i < 3 && old->operands[i]; i++)
            shape.operands[i] = copy_expr(copier, old->operands[i]);
        copier->to->place = old->place;
        /* A vector may have become a scalar, which these two must count as often. */
        if (old->kind == EXPR_REDUCE)
            copy = build_reduce((enum expr_kind)old->number, shape.operands[0], lanes);
        else if (old->kind == EXPR_GROUP_SUM)
            copy = build_group_sum(shape.operands[0], lanes, old->lanes);
        else
            copy = build_like(copier->to, &shape);
    }
    copy_bind(copier, old, copy);
    return copy;
}

static void copy_access(struct copier *copier, const struct expr *old)
{
    struct expr copy = *old, **operands = copy.operands;
    for (int i = 0; i < 3 && old->operands[i]; i++)
        operands[i] = copy_expr(copier, old->operands[i]);
    copier->to->place = old->place;
    if (copier->guard)
        operands[GUARD_OF] = build(EXPR_AND, copier->guard, operands[GUARD_OF]);
    if (copier->access && copier->access(copier, old, &copy))
        return;
    if (old->kind == EXPR_STORE)
        build_store(operands[ADDRESS], operands[GUARD_OF], operands[STORED], old->bits,
                    copy.access);
    else
        copy_bind(copier, old,
                  build_load(operands[ADDRESS], operands[GUARD_OF], old->bits, old->is_signed,
                             copy.access));
}

void copy_statement(struct copier *copier, const struct expr *statement)
{
    const struct region *loop = statement->loop;
    if (!is_live(copier, statement))
        return;
    if (!loop) {
        copy_access(copier, statement);
    } else if (!copier->loop || !copier->loop(copier, loop)) {
        struct expr **values = copy_initial_values(copier, loop);
        copy_trips(copier, loop, NULL, copy_expr(copier, loop->trips), values);
        bind_results(copier, loop, values);
    }
}

void copy_body(struct copier *copier, const struct region *region)
{
    array_each(statement, &region->body)
        copy_statement(copier, *statement);
}

bool has_live_loop(const struct copier *copier, const struct region *region)
{
    array_each(statement, &region->body)
        if ((*statement)->kind == EXPR_LOOP && is_live(copier, *statement))
            return true;
    return false;
}

static struct expr **new_values(const struct copier *copier, const struct region *loop)
{
    return arena_array(copier->to->arena, struct expr *, loop->carried.count);
}

static struct expr *typed_as(struct expr *value, const struct expr *start)
{
    return build_wrap(value, start->bits, start->is_signed);
}

struct expr **copy_initial_values(struct copier *copier, const struct region *loop)
{
    struct expr **values = new_values(copier, loop);
    array_each(variable, &loop->carried)
        if (is_live_variable(copier, variable))
            values[variable->start->number] =
                typed_as(copy_expr(copier, variable->initial), variable->start);
    return values;
}

void begin_trip(struct copier *copier, const struct region *loop, struct expr *index,
                struct expr *const *values)
{
    copier->trips[loop->id] = ++copier->last_trip;
    if (index && loop->index)
        copy_bind(copier, loop->index, index);
    for (size_t i = 0; i < loop->carried.count; i++)
        copy_bind(copier, loop->carried.items[i].start, values[i]);
}

void end_trip(struct copier *copier, const struct region *loop, struct expr **values)
{
    for (size_t i = 0; i < loop->carried.count; i++)
        if (values[i])
            values[i] = typed_as(copy_expr(copier, loop->carried.items[i].next),
                                 loop->carried.items[i].start);
}

void copy_trip(struct copier *copier, const struct region *loop, struct expr *index,
               struct expr **values)
{
    begin_trip(copier, loop, index, values);
    copy_body(copier, loop);
    end_trip(copier, loop, values);
}

struct region *open_copy(struct copier *copier, const struct region *old, struct expr *trips)
{
    copier->to->place = old->place;
    /* A count has the value that it had, but a pass may have blurred its range. */
    struct region *copy = open_loop(copier->to, trips ? build_wrap(trips, WORD, false) : NULL);
    copy->number = old->number;
    copy->lanes = old->lanes;
    copy->copies = old->copies;
    copy->likely_trips = old->likely_trips;
    copy->is_fallback =
        (old->is_fallback && !copier->clears_fallbacks) || copy->parent->is_fallback;
    copy->is_remainder = old->is_remainder;
    copy->must_branch = old->must_branch;
    return copy;
}

struct expr **carry_values(struct copier *copier, const struct region *old, struct region *copy,
                           struct expr *const *values)
{
    struct expr **starts = new_values(copier, old);
    for (size_t i = 0; i < old->carried.count; i++) {
        const struct expr *start = old->carried.items[i].start;
        if (values[i])
            starts[i] = add_carried(copy, values[i], start->bits, start->is_signed,
                                    copier->lanes ? copier->lanes(copier, start) : start->lanes);
    }
    return starts;
}

void hand_on(const struct region *old, struct expr *const *starts, struct expr *const *values)
{
    for (size_t i = 0; i < old->carried.count; i++)
        if (starts[i])
            starts[i]->region->carried.items[starts[i]->number].next = values[i];
}

void take_results(const struct region *old, struct expr **starts)
{
    for (size_t i = 0; i < old->carried.count; i++)
        if (starts[i])
            starts[i] = variable_of(starts[i])->result;
}

void bind_results(struct copier *copier, const struct region *loop, struct expr *const *values)
{
    for (size_t i = 0; i < loop->carried.count; i++)
        copy_bind(copier, loop->carried.items[i].result, values[i]);
}

void close_with_values(struct copier *copier, const struct region *old, struct region *copy,
                       struct expr **starts, struct expr **values)
{
    hand_on(old, starts, values);
    close_loop(copy, copy->trips ? NULL : copy_expr(copier, old->repeats));
    take_results(old, starts);
    memcpy(values, starts, old->carried.count * sizeof *values);
}

void close_copy(struct copier *copier, const struct region *old, struct region *copy,
                struct expr **starts, struct expr **values)
{
    end_trip(copier, old, values);
    close_with_values(copier, old, copy, starts, values);
}

struct region *copy_trips(struct copier *copier, const struct region *loop, struct expr *first,
                          struct expr *trips, struct expr **values)
{
    struct region *copy = open_copy(copier, loop, trips);
    struct expr **starts = carry_values(copier, loop, copy, values);
    begin_trip(copier, loop, first ? build(EXPR_ADD, first, copy->index) : copy->index, starts);
    copy_body(copier, loop);
    close_copy(copier, loop, copy, starts, values);
    return copy;
}

struct copier copier_fork(const struct copier *copier)
{
    struct arena *arena = copier->to->arena;
    struct copier fork = *copier;
    fork.bindings.items =
        arena_copy(arena, fork.bindings.items, fork.bindings.count, sizeof *fork.bindings.items);
    fork.bindings.capacity = fork.bindings.count;
    fork.trips = arena_copy(arena, fork.trips, fork.from->regions.count, sizeof *fork.trips);
    return fork;
}

struct routine *copy_routine(struct copier *copier, struct routine *from, struct arena *arena)
{
    struct routine *to = routine_create(arena, from->name);
    array_each(parameter, &from->parameters)
        array_push(arena, &to->parameters, *parameter);
    array_each(object, &from->objects)
        array_push(arena, &to->objects, *object);
    to->returned_bits = from->returned_bits;
    to->body->place = from->body->place;
    copier->from = from;
    copier->to = to;
    copier->uses = count_uses(arena, from);
    copier->trips = arena_array(arena, uint32_t, from->regions.count);
    array_reserve(arena, &copier->bindings, from->exprs.count);
    copy_body(copier, from->body);
    to->returned = copy_expr(copier, from->returned);
    return to;
}

struct routine *rewrite_routine(struct copier *copier, struct routine *from, struct arena *arena)
{
    struct routine *copy = copy_routine(copier, from, arena);
    return copier->has_changed ? copy : from;
}
