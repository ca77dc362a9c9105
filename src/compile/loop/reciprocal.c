/* Granlund and Montgomery's method. The dividend's range gives the smallest factor, so that a
 * division of bytes can stay in narrow lanes; that is why it waits until the loops are unrolled. */
#include "compile/loop/reciprocal.h"

#include "compile/region/build.h"
#include "compile/region/fold.h"

static struct expr *natural_quotient(struct expr *x, exact divisor)
{
    /* x / 255 is (x + 1 + (x >> 8)) >> 8 below 255 * 257, and needs no wider lanes than x. */
    int bits = exact_log2(divisor + 1);
    if (bits > 1 && bits < WORD && x->range.high < divisor * (divisor + 2) &&
        range_bits(x->range) == 2U * bits) {
        struct expr *sum = build(EXPR_ADD, x, build_with(EXPR_SHIFT_RIGHT, x, bits));
        return build_with(EXPR_SHIFT_RIGHT, build_with(EXPR_ADD, sum, 1), bits);
    }
    unsigned shift = 0;
    exact factor = 1;
    while ((factor * divisor - power_of_two(shift)) * x->range.high >= power_of_two(shift))
        factor = (power_of_two(++shift) + divisor - 1) / divisor;
    if (factor < power_of_two(WORD))
        return build_with(EXPR_SHIFT_RIGHT, build_with(EXPR_MULTIPLY, x, factor), shift);

    /* The factor has 33 bits. Its top one adds x, and halving first keeps the sum in a word. */
    struct expr *product = build_with(EXPR_MULTIPLY, x, factor - power_of_two(WORD));
    struct expr *high = build_with(EXPR_SHIFT_RIGHT, product, WORD);
    struct expr *gap = build_wrap(build(EXPR_SUBTRACT, x, high), WORD, false);
    struct expr *mean = build(EXPR_ADD, build_with(EXPR_SHIFT_RIGHT, gap, 1), high);
    return build_with(EXPR_SHIFT_RIGHT, build_wrap(mean, WORD, false), shift - WORD - 1);
}

struct expr *by_reciprocal(enum expr_kind kind, struct expr *x, exact divisor)
{
    struct expr *zero = build_constant(x->region->routine, 0), *size = build(EXPR_ABS, x, NULL);
    exact positive = divisor < 0 ? -divisor : divisor;
    if (!range_fits(size->range, WORD, false))
        return NULL;
    struct expr *value = positive > size->range.high ? zero : natural_quotient(size, positive);
    if (kind == EXPR_REMAINDER) {
        /* The difference is small, which its range would not show. */
        value = build(EXPR_SUBTRACT, size, build_with(EXPR_MULTIPLY, value, positive));
        value = build_with(EXPR_AND, value,
                           power_of_two(range_bits((struct range){0, positive - 1})) - 1);
    }
    struct expr *is_negative = build_with(EXPR_LESS, x, 0);
    if (kind == EXPR_DIVIDE && divisor < 0)
        is_negative = build_not(is_negative);
    return build_select(is_negative, build(EXPR_SUBTRACT, zero, value), value);
}
