/* Selecting sums of products. Each product takes the cheapest multiplier that its factors' ranges
 * allow, and adds to the sum in the same instruction. */
#include "compile/hexagon/select/sums.h"

#include "compile/region/fold.h"

#include <string.h>

static struct operand accumulate(struct selector *s, const char *syntax, const char *type,
                                 struct operand sum, struct operand a, struct operand b)
{
    if (!sum.kind)
        return EMIT_AS(s, type, syntax, a, b);
    char adding[MOST_SYNTAX_BYTES];
    size_t left = strcspn(syntax, "=");
    stpcpy(stpcpy(mempcpy(adding, syntax, left), "+"), syntax + left);
    memset(adding + 1, 'x', strspn(adding + 1, "d"));
    return EMIT_AS(s, type, adding, sum, a, b);
}

void add_to_part(struct sum *sum, unsigned part, const char *syntax, const char *type,
                 struct operand a, struct operand b)
{
    sum->value.parts[part] = accumulate(sum->s, syntax, type, sum->value.parts[part], a, b);
}

void add_to_pair(struct sum *sum, unsigned part, const char *syntax, const char *type,
                 struct operand a, struct operand b)
{
    struct operand *even = &sum->value.parts[part], *odd = even + sum->value.count / 2;
    struct operand pair =
        accumulate(sum->s, syntax, type, even->kind ? emit_pair(sum->s, *even, *odd) : *even, a, b);
    *even = part_of(pair, 0, 1);
    *odd = part_of(pair, 1, 1);
}

static void add_value(struct sum *sum, struct value value, bool is_negated)
{
    struct selector *s = sum->s;
    if (!sum->value.parts[0].kind && is_negated)
        sum->value = vector_of(s, build_constant(s->routine, 0), sum->shape);
    sum->value =
        !sum->value.parts[0].kind
            ? value
            : each_part(s, is_negated ? "Vd.$ = vsub(Vu.$,Vv.$)" : "Vd.$ = vadd(Vu.$,Vv.$)",
                        type_name(sum->shape.width, true), sum->value, value);
}

static void add_each(struct sum *sum, const char *syntax, struct value a, struct value b)
{
    for (unsigned part = 0; part < a.count; part++)
        add_to_part(sum, part, syntax, type_name(sum->shape.width, true), a.parts[part],
                    b.parts[b.count > 1 ? part : 0]);
}

static void add_product(struct sum *sum, struct expr *x, struct expr *y)
{
    struct selector *s = sum->s;
    struct shape shape = sum->shape;
    int shift = is_constant(y) ? exact_log2(exact_wrap(y->number, shape.width, false)) : -1;
    bool is_scalar = y->lanes == 1, is_word = shape.width == WORD;
    if (is_word && !fits_width(y->range, HALF) && fits_width(x->range, HALF) && shift < 0) {
        add_product(sum, y, x);
        return;
    }
    struct value a = vector_of(s, x, shape);
    if (shift == 1 && !sum->value.parts[0].kind)
        sum->value = each_part(s, "Vd.$ = vadd(Vu.$,Vv.$)", type_name(shape.width, true), a, a);
    else if (is_scalar && fits(y, BYTE, true))
        add_each(sum, "Vd.$ = vmpyi(Vu.$,Rt.b)", a, only(packed(s, &y, 1, BYTE)));
    else if (shift >= 0)
        add_each(sum, "Vd.$ = vasl(Vu.$,Rt)", a, only(emit_number(s, shift)));
    else if (!is_word)
        add_each(sum, "Vd.h = vmpyi(Vu.h,Vv.h)", a, vector_of(s, y, shape));
    else if (is_scalar && fits(y, BYTE, false))
        add_each(sum, "Vd.w = vmpyi(Vu.w,Rt.ub)", a, only(packed(s, &y, 1, BYTE)));
    else if (is_scalar && fits(y, HALF, true))
        add_each(sum, "Vd.w = vmpyi(Vu.w,Rt.h)", a, only(packed(s, &y, 1, HALF)));
    else {
        struct value b = vector_of(s, y, shape);
        if (!fits_width(y->range, HALF))
            add_value(sum, each_part(s, "Vd.w = vmpyieo(Vu.h,Vv.h)", NULL, a, b), false);
        bool is_signed = fits(y, HALF, true) && y->range.low < 0;
        if (is_signed && !sum->value.parts[0].kind)
            sum->value = vector_of(s, build_constant(s->routine, 0), shape);
        add_each(sum, is_signed ? "Vd.w = vmpyie(Vu.w,Vv.h)" : "Vd.w = vmpyie(Vu.w,Vv.uh)", a, b);
    }
}

static void add_term(struct sum *sum, struct product *product)
{
    if (product->is_negated) {
        struct sum alone = {sum->s, sum->shape, {.count = sum->value.count}};
        add_term(&alone, &(struct product){product->x, product->y});
        add_value(sum, alone.value, true);
        return;
    }
    if (sum->terms.products.count &&
        (add_quad(sum, product) || add_two_widening(sum, product, false) ||
         add_two_widening(sum, product, true)))
        return;

    if (is_number(product->y, 1) && is_truth(product->x) && sum->value.parts[0].kind &&
        !stays_narrow(product->x, sum->shape.width / 2)) {
        sum->value = add_where(sum->s, product->x, sum->value,
                               vector_of(sum->s, product->y, sum->shape), sum->shape);
        product->is_done = true;
        return;
    }
    /* An extension takes any two units, and a product the multipliers. */
    bool is_added =
        is_plain(product) &&
        (!sum->value.parts[0].kind || !is_narrow(sum, product, product->x, sum->shape.width / 2));
    if (is_added || !add_widening(sum, product)) {
        if (is_plain(product))
            add_value(sum, vector_of(sum->s, product->x, sum->shape), is_number(product->y, -1));
        else
            add_product(sum, product->x, product->y);
    }
    product->is_done = true;
}

static void add_products(struct sum *sum)
{
    /* What is only added goes first, so that the products have a sum to add to. */
    array_each(product, &sum->terms.products) {
        if (is_open(product) && is_number(product->y, 1) && !is_truth(product->x) &&
            !is_narrow(sum, product, product->x, sum->shape.width / 2) && !sum->value.parts[0].kind)
            add_term(sum, product);
    }
    array_each(product, &sum->terms.products) {
        while (add_sliding(sum, product))
            continue;
        if (!product->is_done)
            add_term(sum, product);
    }
    if (!is_number(sum->terms.offset, 0) || !sum->value.parts[0].kind)
        add_value(sum, vector_of(sum->s, sum->terms.offset, sum->shape), false);
}

/* `mask` says which lanes count. */
static void add_group_sum(struct sum *total, struct expr *term, struct expr *mask, unsigned lanes)
{
    struct selector *s = total->s;
    struct expr *zero = build_constant(s->routine, 0), *choice = unwrapped(term, WORD);
    if (choice->kind == EXPR_SELECT &&
        (is_number(choice->operands[1], 0) || is_number(choice->operands[2], 0))) {
        bool is_second = is_number(choice->operands[1], 0);
        struct expr *truth = is_second ? build_not(choice->operands[0]) : choice->operands[0];
        add_group_sum(total, choice->operands[1 + is_second], build(EXPR_AND, mask, truth), lanes);
        return;
    }
    struct shape shape = {lanes, WORD};
    struct sum rest = {s, shape, {.count = parts_of(shape)}, dot_terms_of(s, term, lanes)};
    if (!is_constant(mask) && !is_number(rest.terms.offset, 0)) {
        array_push(s->arena, &rest.terms.products,
                   (struct product){build_constant(s->routine, 1), rest.terms.offset});
        rest.terms.offset = zero;
    }
    bool is_left = !is_number(rest.terms.offset, 0);
    array_each(product, &rest.terms.products) {
        /* A square needs only the magnitude, which may be narrower. */
        if (product->x == product->y)
            product->x = product->y = build(EXPR_ABS, product->x, NULL);
        product->x = build_select(mask, product->x, zero);
        if (is_open(product) && !add_grouped(total, lanes, product) && product->y->lanes == 1 &&
            lanes > total->shape.lanes && !is_number(product->y, 1) &&
            stays_narrow(product->x, HALF) && !fits_width(product->y->range, HALF)) {
            /* A wide factor multiplies the groups' sums, which are fewer. */
            add_product(total, build_group_sum(product->x, lanes, total->shape.lanes), product->y);
            product->is_done = true;
        }
        is_left |= !product->is_done;
    }
    if (is_left)
        add_products(&rest);
    for (unsigned part = 0; is_left && part < rest.value.count; part++)
        add_value(total, only(rest.value.parts[part]), false);
}

struct value select_sum(struct selector *s, struct expr *expr, struct shape shape)
{
    struct sum sum = {s, shape, {.count = parts_of(shape)}, terms_of(s, expr, shape)};
    /* Bytes have no product. */
    array_each(product, &sum.terms.products) {
        struct shape wide = at_width(shape, HALF);
        if (shape.width == BYTE && !is_plain(product) && !is_number(product->y, 2))
            return resize(s, vector_of(s, expr, wide), wide, BYTE, false);
    }
    array_each(product, &sum.terms.products) {
        if (shape.width == BYTE && is_number(product->y, 2)) {
            add_value(&sum, vector_of(s, product->x, shape), false);
            product->y = build_constant(s->routine, 1);
        }
    }
    if (sum.terms.products.count || !is_number(sum.terms.offset, 0) || !sum.terms.group_sums.count)
        add_products(&sum);
    array_each(term, &sum.terms.group_sums)
        add_group_sum(&sum, *term, build_constant(s->routine, 1), (*term)->lanes);
    return sum.value.parts[0].kind ? sum.value : vector_of(s, build_constant(s->routine, 0), shape);
}
