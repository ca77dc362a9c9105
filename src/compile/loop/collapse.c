/* Collapsing a nest over rows that follow each other in memory into one loop, which has one
 * remainder and not one for each row.
 *
 *     for y < h: for x < w: p[y * w + x]    =>    for i < h * w: p[i]
 */
#include "compile/loop/induction.h"
#include "compile/loop/passes.h"
#include "compile/region/copy.h"
#include "compile/region/fold.h"
#include "compile/region/overlap.h"

static const struct region *only_inner_loop(const struct copier *copier, const struct region *outer)
{
    const struct region *inner = NULL;
    array_each(statement, &outer->body) {
        if (!is_live(copier, *statement))
            continue;
        if (inner || !(*statement)->loop)
            return NULL;
        inner = (*statement)->loop;
    }
    return inner && inner->trips && !is_if(inner) && !varies_in(inner->trips, outer) ? inner : NULL;
}

/* Whether an index reaches the value other than through a load. */
static bool reads_index(const struct expr *expr, const struct region *outer, bool *is_seen)
{
    if (!expr || !varies_in(expr, outer) || expr->kind == EXPR_LOAD || is_seen[expr->id])
        return false;
    is_seen[expr->id] = true;
    return expr->kind == EXPR_INDEX || (expr->kind == EXPR_CARRIED && expr->region == outer) ||
           reads_index(expr->operands[0], outer, is_seen) ||
           reads_index(expr->operands[1], outer, is_seen) ||
           reads_index(expr->operands[2], outer, is_seen);
}

static bool continues_into_next_row(const struct expr *access, const struct region *inner,
                                    bool *is_seen)
{
    const struct region *outer = inner->parent;
    struct linear rest = access->location->address;
    struct expr *width = trips_if_any(inner), *step = linear_take_step(&rest, inner);
    struct linear gap = linear_of(
        build(EXPR_SUBTRACT, linear_take_step(&rest, outer), build(EXPR_MULTIPLY, step, width)),
        WORD);
    for (unsigned i = 0; i < rest.count; i++)
        if (reads_index(rest.terms[i].factor, outer, is_seen))
            return false;
    return is_constant(step) && gap.count == 0 && gap.constant == 0 &&
           !reads_index(access->operands[GUARD_OF], outer, is_seen) &&
           !reads_index(access->operands[STORED], outer, is_seen);
}

/* Each variable of the outer loop must only pass through one of the inner. */
static const struct carried *passed_through(const struct carried *variable,
                                            const struct region *inner)
{
    const struct expr *next = unwrapped(variable->next, variable->start->bits);
    if (next->kind != EXPR_RESULT || next->bits != variable->start->bits)
        return NULL;
    const struct carried *through = &inner->carried.items[next->number];
    return unwrapped(through->initial, next->bits) == variable->start ? through : NULL;
}

static bool can_collapse(const struct copier *copier, const struct region *inner)
{
    const struct region *outer = inner->parent;
    bool *is_seen = arena_array(copier->to->arena, bool, copier->uses.length), moves = false;
    size_t unmatched = 0;
    array_each(statement, &inner->body) {
        if (!is_live(copier, *statement))
            continue;
        if ((*statement)->loop || !continues_into_next_row(*statement, inner, is_seen))
            return false;
        /* So there cannot be 2^32 trips. */
        moves |= is_constant((*statement)->operands[GUARD_OF]) &&
                 linear_coefficient(&(*statement)->location->address, inner->index);
    }
    array_each(variable, &inner->carried) {
        unmatched += is_live_variable(copier, variable);
        if (is_live_variable(copier, variable) && reads_index(variable->next, outer, is_seen))
            return false;
    }
    array_each(variable, &outer->carried) {
        unmatched -= is_live_variable(copier, variable);
        if (is_live_variable(copier, variable) && !passed_through(variable, inner))
            return false;
    }
    return moves && unmatched == 0;
}

static bool collapse_nest(struct copier *copier, const struct region *outer)
{
    const struct region *inner =
        outer->trips && !is_if(outer) ? only_inner_loop(copier, outer) : NULL;
    if (!inner || !can_collapse(copier, inner))
        return false;
    struct expr **values = copy_initial_values(copier, outer);
    begin_trip(copier, outer, build_constant(copier->to, 0), values);
    struct expr **inner_values = copy_initial_values(copier, inner);
    struct expr *trips =
        build(EXPR_MULTIPLY, copy_expr(copier, outer->trips), copy_expr(copier, inner->trips));
    copy_trips(copier, inner, NULL, build_wrap(trips, WORD, false), inner_values);
    bind_results(copier, inner, inner_values);
    end_trip(copier, outer, values);
    bind_results(copier, outer, values);
    return copier->has_changed = true;
}

struct routine *collapse_nests(struct routine *routine, struct arena *arena)
{
    struct copier copier = {collapse_nest};
    struct routine *copy = copy_routine(&copier, routine, arena);
    return copier.has_changed ? collapse_nests(simplify_loops(copy, arena), arena) : routine;
}
