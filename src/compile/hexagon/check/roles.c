/* A role flows back from where it is plain, such as a loop's test, to parameters and loads. */
#include "compile/hexagon/check/roles.h"

#include "compile/region/overlap.h"
#include "compile/region/uses.h"

#include <sys/param.h>

/* Whatever made a value this narrow keeps it fit for an index. */
enum { SAFE_INDEX_BITS = 16 };

struct finder {
    struct arena *arena;
    enum role *roles;
    bool *is_data; /* it depends on a load whose address moves */
    /* The parameter or the object that it points into, if that is known: */
    const struct expr **bases;
};

static void survey(struct finder *finder, const struct expr *expr)
{
    bool *is_data = &finder->is_data[expr->id];
    const struct expr **base = &finder->bases[expr->id];
    if (expr->kind == EXPR_LOAD) {
        *is_data = expr->operands[ADDRESS]->region->depth > 0;
        return;
    }
    if (expr->kind == EXPR_OBJECT ||
        (expr->kind == EXPR_PARAMETER &&
         expr->region->routine->parameters.items[(size_t)expr->number].is_pointer))
        *base = expr;
    if (is_variable(expr))
        *base = finder->bases[variable_of(expr)->initial->id];
    for (size_t i = 0; i < COUNT_OF(expr->operands) && expr->operands[i]; i++) {
        *is_data |= finder->is_data[expr->operands[i]->id];
        const struct expr *own = is_truth(expr) ? NULL : finder->bases[expr->operands[i]->id];
        if (own && i == 1 && expr->kind == EXPR_SUBTRACT) /* a distance is no pointer */
            *base = NULL;
        else if (!*base)
            *base = own;
    }
}

static bool passes_on(const struct finder *finder, const struct expr *expr, enum role role)
{
    if (expr->kind == EXPR_LOAD)
        return false;
    if (role == ROLE_COUNT)
        return !finder->is_data[expr->id] ||
               (is_truth(expr) && expr->kind != EXPR_LESS && expr->kind != EXPR_EQUAL);
    return role == ROLE_SHIFT ? !is_truth(expr) : range_bits(expr->range) > SAFE_INDEX_BITS;
}

/* Each role has a walk of its own, from the least up. */
static void spread(const struct finder *finder, const struct expr *start, enum role role)
{
    ARRAY(const struct expr *) pending = {0};
    array_push(finder->arena, &pending, start);
    while (pending.count) {
        const struct expr *expr = array_pop(&pending);
        if (!expr || finder->roles[expr->id] >= role ||
            (role == ROLE_COUNT && expr->kind == EXPR_LOAD && finder->is_data[expr->id]))
            continue;
        finder->roles[expr->id] = role;
        if (!passes_on(finder, expr, role))
            continue;
        if (is_variable(expr)) {
            array_push(finder->arena, &pending, variable_of(expr)->initial);
            array_push(finder->arena, &pending, variable_of(expr)->next);
        }
        for (size_t i = 0; i < COUNT_OF(expr->operands); i++)
            array_push(finder->arena, &pending, expr->operands[i]);
    }
}

/* Marks the loads that an address is a plain sum of. False where there is none. */
static bool mark_pointer(const struct finder *finder, const struct expr *expr, int depth)
{
    enum { MOST_DEPTH = 24 };
    if (finder->roles[expr->id] == ROLE_POINTER || depth == MOST_DEPTH)
        return depth < MOST_DEPTH;
    struct expr *const *operands = expr->operands;
    bool is_found = false;
    if (expr->kind == EXPR_LOAD)
        is_found = expr->bits == ADDRESS_BITS && !expr->is_signed;
    else if (is_variable(expr))
        is_found = mark_pointer(finder, variable_of(expr)->initial, depth + 1);
    else if (expr->kind == EXPR_ADD || expr->kind == EXPR_SUBTRACT || expr->kind == EXPR_WRAP)
        is_found = mark_pointer(finder, operands[0], depth + 1) ||
                   (expr->kind == EXPR_ADD && mark_pointer(finder, operands[1], depth + 1));
    for (int arm = 1; expr->kind == EXPR_SELECT && arm <= 2; arm++)
        is_found |= mark_pointer(finder, operands[arm], depth + 1);
    if (is_found)
        finder->roles[expr->id] = ROLE_POINTER;
    if (is_found && is_variable(expr))
        mark_pointer(finder, variable_of(expr)->next, depth + 1);
    return is_found;
}

/* Notes two parameters whose distance ends a loop. memmove looks at the distance of two that it
 * both goes through, but not in a loop's own test. */
static void find_ends(const struct finder *finder, const bool *is_accessed, const struct expr *expr,
                      struct roles *roles)
{
    bool is_comparison = expr->kind == EXPR_LESS || expr->kind == EXPR_EQUAL;
    if (finder->roles[expr->id] != ROLE_COUNT || (!is_comparison && expr->kind != EXPR_SUBTRACT))
        return;
    const struct expr *a = finder->bases[expr->operands[0]->id],
                      *b = finder->bases[expr->operands[1]->id];
    if (!a || !b || a == b || a->kind != EXPR_PARAMETER || b->kind != EXPR_PARAMETER ||
        (is_accessed[a->id] && is_accessed[b->id] && !(is_comparison && expr->region->parent)))
        return;
    size_t end = (size_t)MAX(a->number, b->number);
    roles->of_parameter[end] = ROLE_COUNT;
    roles->starts[end] = (uint32_t)MIN(a->number, b->number);
}

struct roles find_roles(struct arena *arena, const struct routine *routine)
{
    size_t count = routine->exprs.count, parameters = routine->parameters.count;
    struct roles roles = {arena_array(arena, enum role, count),
                          arena_array(arena, enum role, parameters),
                          arena_array(arena, uint32_t, parameters), .most_loaded_count = INT32_MAX};
    struct finder finder = {arena, roles.of_expr, arena_array(arena, bool, count),
                            arena_array(arena, const struct expr *, count)};
    array_each(expr, &routine->exprs) {
        survey(&finder, *expr);
        if ((*expr)->kind == EXPR_SHIFT_LEFT || (*expr)->kind == EXPR_SHIFT_RIGHT)
            spread(&finder, (*expr)->operands[1], ROLE_SHIFT);
    }
    expr_list accesses = accesses_of(routine->body);
    array_each(access, &accesses)
        spread(&finder, (*access)->operands[ADDRESS], ROLE_OFFSET);
    array_each(loop, &routine->regions)
        if (!is_if(*loop))
            spread(&finder, control_of(*loop), ROLE_COUNT);

    bool *is_accessed = arena_array(arena, bool, count),
         *holds_count = arena_array(arena, bool, count);
    array_each(access, &accesses) {
        const struct expr *address = (*access)->operands[ADDRESS];
        if (finder.bases[address->id])
            is_accessed[finder.bases[address->id]->id] = true;
        else
            mark_pointer(&finder, address, 0);
    }
    array_each(access, &accesses) {
        uint32_t address = (*access)->operands[ADDRESS]->id;
        if (roles.of_expr[(*access)->id] == ROLE_COUNT && !holds_count[address]) {
            holds_count[address] = true;
            roles.loaded_counts++;
            roles.most_loaded_count = MIN(roles.most_loaded_count, (*access)->range.high);
        }
    }
    for (size_t i = 0; i < parameters; i++)
        roles.of_parameter[i] = routine->parameters.items[i].is_pointer ? ROLE_POINTER : ROLE_DATA;
    array_each(item, &routine->exprs) {
        const struct expr *expr = *item;
        if (expr->kind == EXPR_PARAMETER && !finder.bases[expr->id])
            roles.of_parameter[(size_t)expr->number] = roles.of_expr[expr->id];
        find_ends(&finder, is_accessed, expr, &roles);
    }
    return roles;
}
