/* Folding arithmetic as it is built. Each rule gives a smaller expression or moves a constant
 * outwards, so rewriting ends. */
#include "compile/region/fold.h"

#include "compile/region/build.h"

#include <sys/param.h>

enum { SMALL_BITS = 48 };

/* Rules combine constants only where the result stays well inside an exact integer. */
static bool is_small(exact number)
{
    return range_fits(exactly(number), SMALL_BITS, true);
}

/* (x + c) + y  =>  (x + y) + c, unless x + c could be computed outside y's loop */
static struct expr *offset_beside(const struct expr *sum, const struct expr *other)
{
    struct expr *x = with_constant(sum, EXPR_ADD);
    return x && x->region->depth >= other->region->depth && x->lanes >= other->lanes ? x : NULL;
}

static struct expr *fold_add(struct expr *a, struct expr *b)
{
    struct expr *x;
    if (is_number(b, 0))
        return a;
    if (is_constant(b))
        return (x = with_constant(a, EXPR_ADD))
                   ? build(EXPR_ADD, x, build(EXPR_ADD, a->operands[1], b))
                   : NULL;
    if ((x = offset_beside(a, b)))
        return build(EXPR_ADD, build(EXPR_ADD, x, b), a->operands[1]);
    if ((x = offset_beside(b, a)))
        return build(EXPR_ADD, build(EXPR_ADD, a, x), b->operands[1]);
    return NULL;
}

/* -t is all ones where t is true. */
static struct expr *truth_of_mask(const struct expr *mask)
{
    bool is_negation = mask->kind == EXPR_SUBTRACT && is_number(mask->operands[0], 0);
    return is_negation && is_truth(mask->operands[1]) ? mask->operands[1] : NULL;
}

/* Of a mask that is all ones where `x` is negative. */
static bool is_sign_of(const struct expr *mask, const struct expr *x)
{
    const struct expr *truth = truth_of_mask(mask);
    if (truth)
        return truth->kind == EXPR_LESS && truth->operands[0] == x &&
               is_number(truth->operands[1], 0);
    return mask->kind == EXPR_SHIFT_RIGHT && mask->operands[0] == x && mask->range.low == -1 &&
           mask->range.high == 0 && is_constant(mask->operands[1]);
}

/* The x of `x op sign`, where that is x's own sign, as a magnitude without a branch has it. */
static struct expr *beside_own_sign(const struct expr *expr, enum expr_kind kind,
                                    const struct expr *sign)
{
    for (int side = 0; side < 2 && expr->kind == kind; side++)
        if (expr->operands[!side] == sign && is_sign_of(sign, expr->operands[side]) &&
            fits_word(expr->operands[side]->range))
            return expr->operands[side];
    return NULL;
}

static struct expr *fold_subtract(struct expr *a, struct expr *b)
{
    struct expr *x;
    if (a == b)
        return build_constant(a->region->routine, 0);
    if (is_constant(b))
        return build_with(EXPR_ADD, a, -b->number);
    if (a->kind == EXPR_ADD && (a->operands[0] == b || a->operands[1] == b))
        return a->operands[a->operands[0] == b];
    if ((x = beside_own_sign(a, EXPR_XOR, b))) /* (x ^ m) - m  =>  |x| */
        return build(EXPR_ABS, x, NULL);
    if (is_number(a, 0) && b->kind == EXPR_SUBTRACT)
        return build(EXPR_SUBTRACT, b->operands[1], b->operands[0]);
    if ((x = offset_beside(a, b)))
        return build(EXPR_ADD, build(EXPR_SUBTRACT, x, b), a->operands[1]);
    return NULL;
}

static struct expr *fold_multiply(struct expr *a, struct expr *b)
{
    struct expr *x = with_constant(a, EXPR_MULTIPLY);
    if (is_number(b, 0) || is_number(b, 1))
        return b->number ? a : b;
    if (x && is_constant(b) && is_small(b->number) && is_small(constant_of(a)))
        return build_with(EXPR_MULTIPLY, x, constant_of(a) * b->number);
    return NULL;
}

static struct expr *fold_mask(struct expr *a, exact mask)
{
    exact used = power_of_two(range_bits(a->range)) - 1;
    int bits = exact_log2(mask + 1);
    if (mask == -1 || (a->range.low >= 0 && (mask & used) == used))
        return a;
    if (bits >= BYTE && bits <= MOST_VALUE_BITS && exact_log2(bits) >= 0)
        return build_wrap(a, bits, false);
    struct expr *low = fold_multiples(
        EXPR_REMAINDER, a, power_of_two(range_bits((struct range){0, mask < 0 ? ~mask : mask})));
    if (low)
        return mask < 0 ? build_with(EXPR_ADD, a, -(low->number & ~mask))
                        : build_with(EXPR_AND, low, mask);
    if (a->kind == EXPR_WRAP && mask >= 0 && mask < power_of_two(a->bits))
        return build_with(EXPR_AND, a->operands[0], mask);
    return NULL;
}

static struct expr *fold_bitwise(const struct expr *shape)
{
    enum expr_kind kind = shape->kind;
    struct expr *a = shape->operands[0], *b = shape->operands[1], *x;
    struct routine *routine = a->region->routine;
    if (a == b)
        return kind == EXPR_XOR ? build_constant(routine, 0) : a;
    if (is_number(b, 0))
        return kind == EXPR_AND ? b : a;
    if (is_constant(b) && (x = with_constant(a, kind)))
        return build(kind, x, build(kind, a->operands[1], b));
    if (is_connective(shape))
        return fold_truth(shape);
    /* (x + m) ^ m  =>  |x| */
    if (kind == EXPR_XOR &&
        ((x = beside_own_sign(a, EXPR_ADD, b)) || (x = beside_own_sign(b, EXPR_ADD, a))))
        return build(EXPR_ABS, x, NULL);
    for (int side = 0; side < 2 && kind != EXPR_XOR; side++) {
        struct expr *truth = truth_of_mask(shape->operands[side]), *other = shape->operands[!side];
        if (truth && kind == EXPR_AND)
            return build_select(truth, other, build_constant(routine, 0));
        if (truth)
            return build_select(truth, build_constant(routine, -1), other);
    }
    return kind == EXPR_AND && is_constant(b) ? fold_mask(a, b->number) : NULL;
}

static struct expr *fold_wrap(const struct expr *shape)
{
    struct expr *a = shape->operands[0], *x;
    if (range_fits(a->range, shape->bits, shape->is_signed))
        return a;
    if ((x = unwrapped(a, shape->bits)) != a ||
        (a->kind == EXPR_SELECT && (x = fold_choice(a, shape->bits))))
        return build_wrap(x, shape->bits, shape->is_signed);
    /* A product of constants may be too large to have a value of its own. */
    if ((x = with_constant(a, EXPR_MULTIPLY)) && is_constant(x)) {
        exact product = (exact)((exact_bits)x->number * (exact_bits)constant_of(a));
        return build_constant(a->region->routine,
                              exact_wrap(product, shape->bits, shape->is_signed));
    }
    return NULL;
}

static struct expr *fold_shift_right(struct expr *a, int count)
{
    struct expr *x = with_constant(a, EXPR_SHIFT_RIGHT);
    if (count == 0)
        return a;
    if (x && constant_of(a) + count < MOST_VALUE_BITS)
        return build_with(EXPR_SHIFT_RIGHT, x, constant_of(a) + count);

    if ((x = fold_multiples(EXPR_DIVIDE, a, power_of_two(count))))
        return x;

    /* (x * 2c + d) >> n  =>  (x * c + (d >> 1)) >> (n - 1) */
    struct expr *product = with_constant(a, EXPR_ADD);
    exact offset = product ? constant_of(a) : 0;
    product = product ? product : a;
    if (!(x = with_constant(product, EXPR_MULTIPLY)) || constant_of(product) & 1)
        return NULL;
    /* The high word of a product is one instruction, and must stay that. */
    if (!fits_word(a->range) && exact_log2(constant_of(product)) < 0)
        return NULL;
    struct expr *half = build_with(EXPR_MULTIPLY, x, constant_of(product) >> 1);
    return build_with(EXPR_SHIFT_RIGHT, build_with(EXPR_ADD, half, offset >> 1), count - 1);
}

static struct expr *fold_extreme(enum expr_kind kind, struct expr *a, struct expr *b)
{
    struct expr *x;
    if (a == b || a->range.high <= b->range.low)
        return kind == EXPR_MIN ? a : b;
    if (b->range.high <= a->range.low)
        return kind == EXPR_MIN ? b : a;
    if (!is_constant(b))
        return NULL;
    if ((x = with_constant(a, kind)))
        return build(kind, x, build(kind, a->operands[1], b));
    /* A clamp has its minimum outermost. The ranges have shown that its bounds are in order. */
    if (kind == EXPR_MAX && (x = with_constant(a, EXPR_MIN)))
        return build(EXPR_MIN, build(EXPR_MAX, x, b), a->operands[1]);
    return NULL;
}

static struct expr *fold_comparison(enum expr_kind kind, struct expr *a, struct expr *b)
{
    struct expr *x = with_constant(a, EXPR_ADD);
    if (a == b)
        return build_constant(a->region->routine, kind == EXPR_EQUAL);
    if (kind == EXPR_LESS && is_constant(a))
        return build_not(build_with(EXPR_LESS, b, a->number + 1));
    if (!is_constant(b))
        return NULL;
    if (is_truth(a))
        return kind == EXPR_EQUAL && b->number ? a : build_not(a);
    if (x && fits_word(x->range))
        return build_with(kind, x, b->number - constant_of(a));
    /* max(x, c) < d  =>  x < d, since the ranges have shown that c < d */
    if (kind == EXPR_LESS && ((x = with_constant(a, EXPR_MAX)) || (x = with_constant(a, EXPR_MIN))))
        return build(kind, x, b);
    return NULL;
}

struct expr *fold(const struct expr *shape)
{
    struct expr *a = shape->operands[0], *b = shape->operands[1];
    switch (shape->kind) {
    case EXPR_ADD:
        return fold_add(a, b);
    case EXPR_SUBTRACT:
        return fold_subtract(a, b);
    case EXPR_MULTIPLY:
        return fold_multiply(a, b);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_XOR:
        return fold_bitwise(shape);
    case EXPR_SHIFT_LEFT:
        return is_constant(b) ? build_with(EXPR_MULTIPLY, a, power_of_two(b->number & MOST_SHIFT))
                              : NULL;
    case EXPR_SELECT:
        return fold_select(shape);
    case EXPR_WRAP:
        return fold_wrap(shape);
    case EXPR_SHIFT_RIGHT:
        return is_constant(b) ? fold_shift_right(a, b->number & MOST_SHIFT) : NULL;
    case EXPR_DIVIDE:
    case EXPR_REMAINDER:
        return fold_division(shape);
    case EXPR_MIN:
    case EXPR_MAX:
        return fold_extreme(shape->kind, a, b);
    case EXPR_ABS:
        return a->range.low >= 0 ? a : NULL;
    case EXPR_LESS:
    case EXPR_EQUAL:
        return fold_comparison(shape->kind, a, b);

    default:
        return NULL;
    }
}

struct expr *rotation_of(const struct expr *expr, unsigned bits, int *count)
{
    for (int side = 0; side < 2 && expr->kind == EXPR_OR; side++) {
        struct expr *left = unwrapped(expr->operands[side], bits);
        struct expr *right = unwrapped(expr->operands[!side], bits);
        struct expr *x = with_constant(left, EXPR_MULTIPLY);
        struct expr *y = with_constant(right, EXPR_SHIFT_RIGHT);
        if (!x || !y || unwrapped(x, bits) != unwrapped(y, bits) ||
            !range_fits(y->range, bits, false))
            continue;
        *count = exact_log2(constant_of(left));
        if (*count > 0 && *count + constant_of(right) == bits)
            return x;
    }
    return NULL;
}
