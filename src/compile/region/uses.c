/* Liveness and dependence, both by marking. */
#include "compile/region/uses.h"

#include "compile/region/overlap.h"

#include <sys/param.h>

struct marker {
    struct arena *arena;
    struct uses uses;
    ARRAY(const struct expr *) pending;
    const struct expr **statements; /* of each region */
    bool *is_counted;               /* by a variable's start: its initial and next values */
};

static void use(struct marker *marker, const struct expr *expr)
{
    if (expr && marker->uses.counts[expr->id]++ == 0)
        array_push(marker->arena, &marker->pending, expr);
}

static void use_parts(struct marker *marker, const struct expr *expr)
{
    for (int i = 0; i < 3; i++)
        use(marker, expr->operands[i]);
    if (is_variable(expr)) {
        const struct carried *variable = variable_of(expr);
        if (!marker->is_counted[variable->start->id]) {
            marker->is_counted[variable->start->id] = true;
            use(marker, variable->initial);
            use(marker, variable->next);
        }
    }
    if (expr->kind == EXPR_RESULT)
        use(marker, marker->statements[expr->loop->id]);
    if (expr->kind == EXPR_LOOP)
        use(marker, control_of(expr->loop));
    if (expr->kind >= EXPR_STORE || expr->access.is_volatile)
        use(marker, marker->statements[expr->region->id]);
}

/* A local array that nothing loads from needs no stores. */
static bool *objects_loaded(struct arena *arena, const struct routine *routine,
                            const expr_list *accesses)
{
    bool *is_loaded = arena_array(arena, bool, routine->objects.count), is_any = false;
    array_each(access, accesses) {
        const struct expr *root = (*access)->location->root;
        is_any |= (*access)->kind == EXPR_LOAD && !root;
        if ((*access)->kind == EXPR_LOAD && root && root->kind == EXPR_OBJECT)
            is_loaded[root->number] = true;
    }
    for (size_t i = 0; i < routine->objects.count; i++)
        is_loaded[i] |= is_any || routine->objects.items[i].linkage != OBJECT_LOCAL;
    return is_loaded;
}

struct uses count_uses(struct arena *arena, const struct routine *routine)
{
    size_t count = routine->exprs.count;
    struct marker marker = {arena,
                            {arena_array(arena, uint32_t, count), count},
                            .statements =
                                arena_array(arena, const struct expr *, routine->regions.count),
                            .is_counted = arena_array(arena, bool, count)};
    array_each(expr, &routine->exprs)
        if ((*expr)->kind == EXPR_LOOP)
            marker.statements[(*expr)->loop->id] = *expr;
    expr_list accesses = accesses_of(routine->body);
    const bool *is_loaded = objects_loaded(arena, routine, &accesses);
    array_each(access, &accesses) {
        const struct expr *root = (*access)->location->root;
        bool is_seen = !root || root->kind != EXPR_OBJECT || is_loaded[root->number];
        if ((*access)->access.is_volatile || ((*access)->kind == EXPR_STORE && is_seen))
            use(&marker, *access);
    }
    use(&marker, routine->returned);
    for (; marker.pending.count; marker.uses.live++)
        use_parts(&marker, array_pop(&marker.pending));
    return marker.uses;
}

static bool follows(const struct dependents *dependents, const struct expr *expr,
                    const struct region *loop)
{
    if (!is_variable(expr))
        return is_dependent(dependents, expr->operands[0]) ||
               is_dependent(dependents, expr->operands[1]) ||
               is_dependent(dependents, expr->operands[2]);
    if (expr->kind == EXPR_CARRIED && expr->region == loop)
        return is_dependent(dependents, loop->index);
    const struct carried *variable = variable_of(expr);
    const struct region *inner = variable->start->region;
    return is_dependent(dependents, variable->initial) ||
           is_dependent(dependents, variable->next) ||
           (expr->kind == EXPR_RESULT && is_dependent(dependents, control_of(inner)));
}

struct dependents find_dependents(struct arena *arena, const struct expr *source)
{
    const struct region *loop = source->region;
    const struct routine *routine = loop->routine;
    struct dependents dependents = {arena_array(arena, bool, routine->exprs.count),
                                    routine->exprs.count};
    dependents.marks[source->id] = true;
    /* Only the variables of inner loops lead back to lower ids. */
    for (bool is_stale = true; is_stale;) {
        is_stale = false;
        for (size_t id = source->id; id < dependents.length; id++) {
            const struct expr *expr = routine->exprs.items[id];
            if (dependents.marks[id] || !varies_in(expr, loop) || !follows(&dependents, expr, loop))
                continue;
            dependents.marks[id] = true;
            is_stale |= expr->region != loop;
        }
    }
    return dependents;
}

const struct expr *end_of_long_chain(struct arena *arena, const struct routine *routine)
{
    uint32_t *lengths = arena_array(arena, uint32_t, routine->exprs.count);
    array_each(item, &routine->exprs) {
        const struct expr *expr = *item;
        uint32_t longest = 0;
        for (int i = 0; i < 3 && expr->operands[i]; i++)
            longest = MAX(longest, lengths[expr->operands[i]->id]);
        lengths[expr->id] = longest + (expr->lanes > 1 ? WEIGHT_OF_A_VECTOR : 1);
        if (lengths[expr->id] > MOST_CHAINED_OPERATIONS)
            return expr;
    }
    return NULL;
}

uint32_t *region_sizes(struct arena *arena, const struct routine *routine, const struct uses *uses)
{
    uint32_t *sizes = arena_array(arena, uint32_t, routine->regions.count);
    array_each(expr, &routine->exprs)
        sizes[(*expr)->region->id] += uses_of(uses, *expr) && (*expr)->kind != EXPR_WRAP;
    for (size_t id = routine->regions.count; id-- > 1;)
        sizes[routine->regions.items[id]->parent->id] += sizes[id];
    return sizes;
}
