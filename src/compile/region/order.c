/* A depth-first walk from each statement to the expressions that it needs. */
#include "compile/region/order.h"

struct walk {
    struct arena *arena;
    expr_order *orders;
    bool *is_placed;
    expr_order waiting; /* a chain of operands may be longer than the stack is deep */
};

static bool is_missing(const struct walk *walk, const struct expr *expr)
{
    return expr && expr->kind < EXPR_LOAD && !walk->is_placed[expr->id];
}

static void need(struct walk *walk, const struct expr *wanted)
{
    if (is_missing(walk, wanted))
        array_push(walk->arena, &walk->waiting, wanted);
    while (walk->waiting.count) {
        const struct expr *expr = array_last(&walk->waiting);
        size_t next = 0;
        while (next < COUNT_OF(expr->operands) && !is_missing(walk, expr->operands[next]))
            next++;
        if (next < COUNT_OF(expr->operands)) {
            array_push(walk->arena, &walk->waiting, expr->operands[next]);
            continue;
        }
        walk->waiting.count--;
        walk->is_placed[expr->id] = true;
        array_push(walk->arena, &walk->orders[expr->region->id], expr);
    }
}

static void walk_region(struct walk *walk, const struct region *region)
{
    need(walk, region->trips);
    array_each(variable, &region->carried) {
        need(walk, variable->initial);
        need(walk, variable->start);
    }
    array_each(item, &region->body) {
        const struct expr *statement = *item;
        if (statement->kind == EXPR_LOOP)
            walk_region(walk, statement->loop);
        for (size_t i = 0; i < COUNT_OF(statement->operands); i++)
            need(walk, statement->operands[i]);
        array_push(walk->arena, &walk->orders[region->id], statement);
    }
    array_each(variable, &region->carried)
        need(walk, variable->next);
    need(walk, region->repeats);
}

expr_order *routine_order(struct arena *arena, const struct routine *routine)
{
    struct walk walk = {arena, arena_array(arena, expr_order, routine->regions.count + 1),
                        arena_array(arena, bool, routine->exprs.count + 1)};
    walk_region(&walk, routine->body);
    need(&walk, routine->returned);
    return walk.orders;
}
