/* Selecting vector predicates. There are only four registers for them, so each part's is made just
 * before its use. */
#include "compile/hexagon/select/vector.h"

#include "compile/region/fold.h"

enum { FIRST_MASK_FORM = 16, FORMS_OF_A_PART = 16 };

static struct value negated(struct value mask)
{
    mask.is_negated = !mask.is_negated;
    return mask;
}

static struct value comparison(struct selector *s, struct expr *truth, struct shape shape,
                               unsigned part)
{
    struct expr *a = truth->operands[0], *b = truth->operands[1];
    struct range range = range_hull(a->range, b->range);
    if (!fits_width(range, shape.width) && shape.width < WORD) {
        struct shape wide = at_width(shape, 2 * shape.width);
        struct value even = mask_of(s, truth, wide, part),
                     odd = mask_of(s, truth, wide, part + parts_of(shape));
        even.parts[0] =
            EMIT(s, shape.width == BYTE ? "Qd.b = vshuffe(Qs.h,Qt.h)" : "Qd.h = vshuffe(Qs.w,Qt.w)",
                 odd.parts[0], even.parts[0]);
        return even;
    }
    struct operand x = vector_of(s, a, shape).parts[part], y = vector_of(s, b, shape).parts[part];
    if (truth->kind == EXPR_EQUAL)
        return only(EMIT_AS(s, type_name(shape.width, true), "Qd = vcmp.eq(Vu.$,Vv.$)", x, y));
    return only(EMIT_AS(s, type_name(shape.width, range.low < 0), "Qd = vcmp.gt(Vu.$,Vv.$)", y, x));
}

static struct value connective(struct selector *s, enum expr_kind kind, struct value a,
                               struct value b)
{
    if (kind == EXPR_XOR)
        return (struct value){
            {EMIT(s, "Qd = xor(Qs,Qt)", a.parts[0], b.parts[0])}, 1, a.is_negated != b.is_negated};
    /* De Morgan: only the second operand can be negated. */
    if (a.is_negated)
        return negated(
            connective(s, kind == EXPR_AND ? EXPR_OR : EXPR_AND, negated(a), negated(b)));
    return only(EMIT_AS(s, kind == EXPR_AND ? "and" : "or",
                        b.is_negated ? "Qd = $(Qs,!Qt)" : "Qd = $(Qs,Qt)", a.parts[0], b.parts[0]));
}

static struct value select_mask(struct selector *s, struct expr *truth, struct shape shape,
                                unsigned part)
{
    struct expr *a = truth->operands[0], *b = truth->operands[1];
    if (truth->lanes == 1)
        return only(EMIT(s, "Qd = vand(Vu,Rt)",
                         splat(s, word_of(s, truth), at_width(shape, BYTE)).parts[0],
                         emit_number(s, -1)));
    if (negated_truth(truth))
        return negated(mask_of(s, a, shape, part));
    if (truth->kind == EXPR_LESS || truth->kind == EXPR_EQUAL)
        return comparison(s, truth, shape, part);
    if (is_connective(truth)) {
        struct value first = mask_of(s, a, shape, part);
        return connective(s, truth->kind, first, mask_of(s, b, shape, part));
    }
    return only(EMIT_AS(s, type_name(shape.width, false), "Qd = vcmp.gt(Vu.$,Vv.$)",
                        vector_of(s, truth, shape).parts[part],
                        vector_of(s, build_constant(s->routine, 0), shape).parts[0]));
}

struct value mask_of(struct selector *s, struct expr *truth, struct shape shape, unsigned part)
{
    unsigned form = FIRST_MASK_FORM + part * FORMS_OF_A_PART + form_of(shape);
    const struct value *known = recall(s, truth, form);
    return known ? *known : remember(s, truth, form, select_mask(s, truth, shape, part));
}

/* The t of `then` = `otherwise` + t, where that sum is made for this choice alone. */
static struct expr *addend_of(const struct selector *s, struct expr *then, struct expr *otherwise,
                              unsigned width)
{
    struct expr *sum = unwrapped(then, width), *base = unwrapped(otherwise, width);
    for (int side = 0;
         side < 2 && sum->kind == EXPR_ADD && is_single_use(s, sum) && is_single_use(s, then);
         side++)
        if (unwrapped(sum->operands[side], width) == base)
            return sum->operands[!side];
    return NULL;
}

struct value add_where(struct selector *s, struct expr *truth, struct value sum,
                       struct value addend, struct shape shape)
{
    for (unsigned part = 0; part < sum.count; part++) {
        struct value mask = mask_of(s, truth, shape, part);
        sum.parts[part] =
            EMIT_AS(s, type_name(shape.width, true),
                    mask.is_negated ? "if (!Qv) Vx.$ += Vu.$" : "if (Qv) Vx.$ += Vu.$",
                    mask.parts[0], sum.parts[part], addend.parts[part]);
    }
    return sum;
}

struct value select_choice(struct selector *s, struct expr *truth, struct expr *then,
                           struct expr *otherwise, struct shape shape)
{
    struct expr *addend = addend_of(s, then, otherwise, shape.width);
    if (!addend && addend_of(s, otherwise, then, shape.width))
        return select_choice(s, build_not(truth), otherwise, then, shape);
    struct value value = vector_of(s, otherwise, shape),
                 other = vector_of(s, addend ? addend : then, shape);
    if (addend)
        return add_where(s, truth, value, other, shape);
    for (unsigned part = 0; part < value.count; part++) {
        struct value mask = mask_of(s, truth, shape, part);
        struct operand x = other.parts[part], y = value.parts[part];
        value.parts[part] = EMIT(s, "Vd = vmux(Qt,Vu,Vv)", mask.parts[0], mask.is_negated ? y : x,
                                 mask.is_negated ? x : y);
    }
    return value;
}
