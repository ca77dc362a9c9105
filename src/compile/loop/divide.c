/* Division without a divider: by a reciprocal, or else by a loop of restoring division. */
#include "compile/loop/passes.h"
#include "compile/loop/reciprocal.h"
#include "compile/region/copy.h"

static bool is_division(const struct expr *expr)
{
    return expr->kind == EXPR_DIVIDE || expr->kind == EXPR_REMAINDER;
}

static struct expr *negated_if(struct expr *truth, struct expr *value)
{
    return build_select(
        truth, build(EXPR_SUBTRACT, build_constant(value->region->routine, 0), value), value);
}

/* How many bits the quotient may have. Lanes must agree, so for a vector the ranges decide. */
static struct expr *quotient_bits(struct expr *x, struct expr *y)
{
    struct expr *spare =
        x->lanes > 1 || y->lanes > 1
            ? build_constant(x->region->routine, (exact)range_bits(x->range) -
                                                     range_bits((struct range){0, y->range.low}))
            : build(EXPR_SUBTRACT, build(EXPR_BIT_LENGTH, x, NULL),
                    build(EXPR_BIT_LENGTH, y, NULL));
    return build_with(EXPR_ADD, build_with(EXPR_MAX, spare, 0), 1);
}

static struct expr *by_subtraction(const struct expr *old, struct expr *dividend,
                                   struct expr *divisor)
{
    struct routine *to = dividend->region->routine;
    struct expr *x = build(EXPR_ABS, dividend, NULL);
    struct expr *y = build_with(EXPR_MAX, build(EXPR_ABS, divisor, NULL), 1);
    unsigned bits = type_bits(range_hull(x->range, y->range));
    struct expr *trips = quotient_bits(x, y), *top = build_with(EXPR_ADD, trips, -1);
    struct region *loop = open_loop(to, trips);
    loop->number = NO_CHOICE;
    loop->likely_trips = bits / 2.0;
    loop->is_fallback = loop->parent->is_fallback;
    struct expr *high = build(EXPR_SHIFT_RIGHT, build_with(EXPR_SHIFT_RIGHT, x, 1), top);
    struct expr *rest = add_carried(loop, high, bits, false, old->lanes);
    struct expr *quotient = add_carried(loop, build_constant(to, 0), bits, false, old->lanes);
    struct expr *place = build_with(EXPR_AND, build(EXPR_SUBTRACT, top, loop->index), bits - 1);
    struct expr *bit = build_with(EXPR_AND, build(EXPR_SHIFT_RIGHT, x, place), 1);
    struct expr *trial =
        build_wrap(build(EXPR_ADD, build_with(EXPR_MULTIPLY, rest, 2), bit), bits, false);
    struct expr *is_short = build(EXPR_LESS, trial, y),
                *twice = build_with(EXPR_MULTIPLY, quotient, 2);
    loop->carried.items[0].next = build_select(is_short, trial, build(EXPR_SUBTRACT, trial, y));
    loop->carried.items[1].next = build_select(is_short, twice, build_with(EXPR_ADD, twice, 1));
    close_loop(loop, NULL);
    struct expr *is_negative = build_with(EXPR_LESS, dividend, 0);
    if (old->kind == EXPR_DIVIDE)
        is_negative = build(EXPR_XOR, is_negative, build_with(EXPR_LESS, divisor, 0));
    return negated_if(is_negative, loop->carried.items[old->kind == EXPR_DIVIDE].result);
}

static struct expr *expand(struct copier *copier, const struct expr *old)
{
    const bool *has_divider = copier->context;
    if (!is_division(old))
        return NULL;
    struct expr *dividend = copy_expr(copier, old->operands[0]), *value = NULL;
    struct expr *divisor = copy_expr(copier, old->operands[1]);
    if (*has_divider && fits_word(range_hull(dividend->range, divisor->range)))
        return NULL;
    copier->to->place = old->place;
    if (is_constant(divisor) && divisor->number)
        value = by_reciprocal(old->kind, dividend, divisor->number);
    value = value ? value : by_subtraction(old, dividend, divisor);
    /* Its users may count on its range. */
    value = build_wrap(value, type_bits(old->range), old->range.low < 0);
    return build_with(EXPR_MIN, build_with(EXPR_MAX, value, old->range.low), old->range.high);
}

/* A division may become a loop, so one that is outside this loop is copied before this one opens.
 */
static bool expand_before(struct copier *copier, const struct region *loop)
{
    const struct expr *statement = NULL;
    array_each(other, &loop->parent->body)
        statement = (*other)->loop == loop ? *other : statement;
    for (uint32_t id = 0; statement && id < statement->id; id++) {
        const struct expr *expr = copier->from->exprs.items[id];
        if (is_division(expr) && expr->region == loop->parent && is_live(copier, expr))
            copy_expr(copier, expr);
    }
    return false;
}

struct routine *expand_divisions(struct routine *routine, bool has_divider, struct arena *arena)
{
    bool has_any = false;
    array_each(expr, &routine->exprs)
        has_any |= is_division(*expr);
    struct copier copier = {expand_before, expand, .context = &has_divider};
    return has_any ? copy_routine(&copier, routine, arena) : routine;
}
