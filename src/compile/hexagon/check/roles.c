/* A role flows back from where it is plain, such as a loop's test, to parameters and loads. */
#include "compile/hexagon/check/roles.h"

#include "compile/region/uses.h"

#include <sys/param.h>

/* Whatever made a value this narrow keeps it fit for an index. */
enum { SAFE_INDEX_BITS = 16 };

struct finder {
    struct arena *arena;
    enum role *roles;
    bool *is_data;     /* it depends on a load whose address moves */
    bool *has_pointer; /* it is a known pointer, plus some bytes */
};

static void survey(struct finder *finder, const struct expr *expr)
{
    bool *is_data = &finder->is_data[expr->id], *has_pointer = &finder->has_pointer[expr->id];
    if (expr->kind == EXPR_LOAD) {
        *is_data = expr->operands[ADDRESS]->region->depth > 0;
        return;
    }
    *has_pointer = expr->kind == EXPR_OBJECT ||
                   (expr->kind == EXPR_PARAMETER &&
                    expr->region->routine->parameters.items[(size_t)expr->number].is_pointer) ||
                   (is_variable(expr) && finder->has_pointer[variable_of(expr)->initial->id]);
    for (size_t i = 0; i < COUNT_OF(expr->operands) && expr->operands[i]; i++) {
        *is_data |= finder->is_data[expr->operands[i]->id];
        *has_pointer |= finder->has_pointer[expr->operands[i]->id] && !is_truth(expr);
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

static bool is_access(const struct expr *expr)
{
    return expr->kind == EXPR_LOAD || expr->kind == EXPR_STORE;
}

struct roles find_roles(struct arena *arena, const struct routine *routine)
{
    size_t count = routine->exprs.count;
    struct roles roles = {arena_array(arena, enum role, count),
                          arena_array(arena, enum role, routine->parameters.count)};
    struct finder finder = {arena, roles.of_expr, arena_array(arena, bool, count),
                            arena_array(arena, bool, count)};
    array_each(expr, &routine->exprs) {
        survey(&finder, *expr);
        if ((*expr)->kind == EXPR_SHIFT_LEFT || (*expr)->kind == EXPR_SHIFT_RIGHT)
            spread(&finder, (*expr)->operands[1], ROLE_SHIFT);
    }
    array_each(expr, &routine->exprs)
        if (is_access(*expr))
            spread(&finder, (*expr)->operands[ADDRESS], ROLE_OFFSET);
    array_each(loop, &routine->regions)
        if (!is_if(*loop))
            spread(&finder, control_of((*loop)), ROLE_COUNT);
    array_each(item, &routine->exprs) {
        const struct expr *expr = *item;
        if (is_access(expr) && !finder.has_pointer[expr->operands[ADDRESS]->id])
            mark_pointer(&finder, expr->operands[ADDRESS], 0);
        if (expr->kind == EXPR_PARAMETER) {
            enum role *role = &roles.of_parameter[(size_t)expr->number];
            *role = MAX(*role, roles.of_expr[expr->id]);
        }
    }
    array_each(expr, &routine->exprs)
        roles.loads_counts |=
            (*expr)->kind == EXPR_LOAD && roles.of_expr[(*expr)->id] == ROLE_COUNT;
    for (size_t i = 0; i < routine->parameters.count; i++)
        if (routine->parameters.items[i].is_pointer)
            roles.of_parameter[i] = ROLE_POINTER;
    return roles;
}
