/* Products of narrow lanes that widen as they multiply, two at a time where they can. */
#include "compile/hexagon/select/sums.h"

static struct value narrow_of(const struct sum *sum, struct expr *expr)
{
    return vector_of(sum->s, expr, at_width(sum->shape, sum->shape.width / 2));
}

static bool can_pair(const struct sum *sum, const struct product *product, bool is_signed)
{
    unsigned half = sum->shape.width / 2;
    return is_open(product) && product->y->lanes == 1 &&
           is_narrow(sum, product, product->x, half) && fits(product->x, half, is_signed) &&
           (half == HALF || !is_signed) &&
           (fits(product->y, BYTE, true) || (half == BYTE && fits(product->y, BYTE, false)));
}

bool add_two_widening(struct sum *sum, struct product *first, bool is_signed)
{
    struct selector *s = sum->s;
    const struct product *end = sum->terms.products.items + sum->terms.products.count;
    struct product *second = first + 1;
    if (!can_pair(sum, first, is_signed))
        return false;
    while (second < end && second - first < MOST_PRODUCTS_SEARCHED &&
           !(can_pair(sum, second, is_signed) &&
             fits_width(range_hull(first->y->range, second->y->range), BYTE) &&
             (sum->shape.width == HALF || fits(second->y, BYTE, true))))
        second++;
    if (second == end || second - first == MOST_PRODUCTS_SEARCHED)
        return false;
    bool is_half = sum->shape.width == HALF, is_empty = !sum->value.parts[0].kind;
    const char *type = type_name(sum->shape.width / 2, is_signed);
    struct expr *factors[] = {first->y, second->y};
    struct value a = narrow_of(sum, first->x), b = narrow_of(sum, second->x);
    for (unsigned part = 0; part < a.count; part++) {
        if (is_number(first->y, 1) && is_number(second->y, 1))
            add_to_pair(sum, part, is_half ? "Vdd.h = vadd(Vu.$,Vv.$)" : "Vdd.w = vadd(Vu.$,Vv.$)",
                        type, a.parts[part], b.parts[part]);
        else if (is_number(first->y, 1) && is_number(second->y, -1) && is_empty)
            add_to_pair(sum, part, is_half ? "Vdd.h = vsub(Vu.$,Vv.$)" : "Vdd.w = vsub(Vu.$,Vv.$)",
                        type, a.parts[part], b.parts[part]);
        else
            add_to_pair(sum, part,
                        !is_half ? "Vdd.w = vmpa(Vuu.$,Rt.b)"
                        : fits(first->y, BYTE, true) && fits(second->y, BYTE, true)
                            ? "Vdd.h = vmpa(Vuu.ub,Rt.b)"
                            : "Vdd.h = vmpa(Vuu.ub,Rt.ub)",
                        type, emit_pair(s, a.parts[part], b.parts[part]),
                        packed(s, factors, 2, BYTE));
    }
    return first->is_done = second->is_done = true;
}

bool add_widening(struct sum *sum, const struct product *product)
{
    static const struct {
        unsigned half;
        bool x_is_signed, y_is_signed, takes_scalar;
        const char *syntax;
    } rows[] = {{BYTE, false, true, true, "Vdd.h = vmpy(Vu.ub,Rt.b)"},
                {BYTE, false, false, true, "Vdd.uh = vmpy(Vu.ub,Rt.ub)"},
                {HALF, true, true, true, "Vdd.w = vmpy(Vu.h,Rt.h)"},
                {HALF, false, false, true, "Vdd.uw = vmpy(Vu.uh,Rt.uh)"},
                {BYTE, true, true, false, "Vdd.h = vmpy(Vu.b,Vv.b)"},
                {BYTE, false, false, false, "Vdd.uh = vmpy(Vu.ub,Vv.ub)"},
                {BYTE, false, true, false, "Vdd.h = vmpy(Vu.ub,Vv.b)"},
                {HALF, true, true, false, "Vdd.w = vmpy(Vu.h,Vv.h)"},
                {HALF, false, false, false, "Vdd.uw = vmpy(Vu.uh,Vv.uh)"},
                {HALF, true, false, false, "Vdd.w = vmpy(Vu.h,Vv.uh)"}};
    unsigned half = sum->shape.width / 2;
    if (!is_narrow(sum, product, product->x, half) || !is_narrow(sum, product, product->y, half))
        return false;
    for (size_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        struct expr *x = i % 2 ? product->y : product->x, *y = i % 2 ? product->x : product->y;
        if (rows[i / 2].half != half || !fits(x, half, rows[i / 2].x_is_signed) ||
            !fits(y, half, rows[i / 2].y_is_signed) || (rows[i / 2].takes_scalar && y->lanes > 1))
            continue;
        struct value a = narrow_of(sum, x);
        struct value b =
            rows[i / 2].takes_scalar ? only(packed(sum->s, &y, 1, half)) : narrow_of(sum, y);
        for (unsigned part = 0; part < a.count; part++)
            add_to_pair(sum, part, rows[i / 2].syntax, NULL, a.parts[part],
                        b.parts[b.count > 1 ? part : 0]);
        return true;
    }
    return false;
}
