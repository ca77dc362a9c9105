/* Folding selects, and finding the minimum, maximum, clamp or magnitude that one spells out. */
#include "compile/region/build.h"
#include "compile/region/fold.h"
#include "compile/region/linear.h"

#include <sys/param.h>

/* Whether `value` is p * of_p + q * of_q, modulo 2^bits. */
static bool is_combination(struct expr *value, struct expr *p, int of_p, struct expr *q, int of_q,
                           unsigned bits)
{
    struct linear rest = linear_of(value, bits);
    return linear_add_expr(&rest, p, -of_p) && linear_add_expr(&rest, q, -of_q) &&
           rest.count == 0 && rest.constant == 0;
}

static bool is_clamp_of(const struct expr *clamp, enum expr_kind kind, const struct expr *value)
{
    return with_constant(clamp, kind) && clamp->operands[0] == value;
}

/* Of `p < q ? then : otherwise`, where either arm will do when p equals q. */
static struct expr *choice_between(struct expr *p, struct expr *q, struct expr *then,
                                   struct expr *otherwise, unsigned bits)
{
    bool then_is_q = is_combination(then, p, 0, q, 1, bits);
    bool otherwise_is_q = is_combination(otherwise, p, 0, q, 1, bits);
    if (otherwise_is_q && is_combination(then, p, 1, q, 0, bits))
        return build(EXPR_MIN, p, q);
    if (then_is_q && is_combination(otherwise, p, 1, q, 0, bits))
        return build(EXPR_MAX, p, q);

    /* p < 255 ? max(p, 0) : 255  =>  min(max(p, 0), 255), and its mirror image */
    struct expr *below = unwrapped(then, bits), *above = unwrapped(otherwise, bits);
    if (otherwise_is_q && is_clamp_of(below, EXPR_MAX, p) && constant_of(below) <= q->range.low)
        return build(EXPR_MIN, below, q);
    if (then_is_q && is_clamp_of(above, EXPR_MIN, p) && constant_of(above) >= q->range.high)
        return build(EXPR_MAX, above, q);

    struct range difference = {p->range.low - q->range.high, p->range.high - q->range.low};
    if (!range_fits(difference, MOST_VALUE_BITS - 1, true))
        return NULL;
    if (is_combination(otherwise, p, 1, q, -1, bits)) {
        if (is_combination(then, p, -1, q, 1, bits))
            return build(EXPR_ABS, build(EXPR_SUBTRACT, p, q), NULL);
        if (is_number(then, 0))
            return build_with(EXPR_MAX, build(EXPR_SUBTRACT, p, q), 0);
    }
    if (is_number(otherwise, 0) && is_combination(then, p, -1, q, 1, bits))
        return build_with(EXPR_MAX, build(EXPR_SUBTRACT, q, p), 0);
    return NULL;
}

/* The builder has moved the constant of `p + c < k` to the right. An arm that is k tells c. */
static struct expr *choice_with_offset(struct expr *p, exact limit, struct expr *then,
                                       struct expr *otherwise, unsigned bits)
{
    struct expr *arm = is_constant(then) ? then : otherwise, *choice = NULL;
    for (int i = 0; i < 4 && !choice && is_constant(arm) && fits_word(p->range); i++) {
        exact bound = exact_wrap(arm->number, bits, i / 2), offset = bound - (limit - i % 2);
        struct range moved = range_add(p->range, exactly(offset));
        if (offset && fits_word(range_hull(moved, exactly(bound))))
            choice =
                choice_between(build_with(EXPR_ADD, p, offset),
                               build_constant(p->region->routine, bound), then, otherwise, bits);
    }
    return choice;
}

/* (x & ~255) == 0 ? x : -x >> 31, in its low 8 bits or with them alone, clamps x to a byte. */
static struct expr *clamp_by_mask(const struct expr *select, unsigned bits)
{
    struct expr *masked = select->operands[0]->operands[0], *x = with_constant(masked, EXPR_AND);
    struct expr *outside = unwrapped(select->operands[2], bits),
                *sign = with_constant(outside, EXPR_AND);
    exact most = x ? ~constant_of(masked) : 0;
    int width = exact_log2(most + 1);
    if (!x || width < 1 || !is_number(select->operands[0]->operands[1], 0) ||
        unwrapped(select->operands[1], bits) != x)
        return NULL;
    if (outside->kind == EXPR_WRAP && outside->bits == width && !outside->is_signed)
        sign = outside->operands[0];
    else if (!sign || constant_of(outside) != most)
        sign = bits <= (unsigned)width ? outside : NULL;
    struct expr *negation = sign ? with_constant(sign, EXPR_SHIFT_RIGHT) : NULL;
    if (!negation || sign->range.low != -1 || sign->range.high != 0 ||
        negation != build(EXPR_SUBTRACT, build_constant(x->region->routine, 0), x))
        return NULL;
    return build_with(EXPR_MIN, build_with(EXPR_MAX, x, 0), most);
}

struct expr *fold_choice(const struct expr *select, unsigned bits)
{
    struct expr *truth = select->operands[0], *then = select->operands[1];
    if (truth->kind != EXPR_LESS)
        return truth->kind == EXPR_EQUAL ? clamp_by_mask(select, bits) : NULL;
    struct expr *p = truth->operands[0], *q = truth->operands[1];
    struct expr *choice = choice_between(p, q, then, select->operands[2], bits);
    /* p < 256 is p <= 255. */
    if (!choice && is_constant(q))
        choice = choice_between(p, build_with(EXPR_ADD, q, -1), then, select->operands[2], bits);
    if (!choice && is_constant(q))
        choice = choice_with_offset(p, q->number, then, select->operands[2], bits);
    return choice;
}

static struct expr *choice_of_truths(struct expr *truth, struct expr *then, struct expr *otherwise)
{
    if (is_constant(otherwise))
        return otherwise->number ? build(EXPR_OR, build_not(truth), then)
                                 : build(EXPR_AND, truth, then);
    if (is_number(then, 1))
        return build(EXPR_OR, truth, otherwise);
    return build(EXPR_OR, build(EXPR_AND, truth, then),
                 build(EXPR_AND, build_not(truth), otherwise));
}

struct expr *fold_select(const struct expr *shape)
{
    struct expr *truth = shape->operands[0], *then = shape->operands[1];
    struct expr *otherwise = shape->operands[2], *x;
    if (is_constant(truth) || then == otherwise)
        return is_number(truth, 1) ? then : otherwise;
    if ((x = negated_truth(truth)))
        return build_select(x, otherwise, then);
    if (is_truth(then) && is_truth(otherwise))
        return choice_of_truths(truth, then, otherwise);
    if (then->kind == EXPR_SELECT && implies(truth, then->operands[0]))
        return build_select(truth, then->operands[1], otherwise);
    if (otherwise->kind == EXPR_SELECT && implies(otherwise->operands[0], truth))
        return build_select(truth, then, otherwise->operands[2]);

    /* The narrowest type that holds both arms asks the least of them. */
    struct range arms = range_hull(then->range, otherwise->range);
    unsigned bits = type_bits(arms);
    x = range_bits(arms) <= bits ? fold_choice(shape, bits) : NULL;
    return x ? build_wrap(x, bits, arms.low < 0) : NULL;
}
