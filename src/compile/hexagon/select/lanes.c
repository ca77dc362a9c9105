/* Selecting vector arithmetic: each operation in the narrowest lanes that its operands' ranges
 * allow, or that hold the bits which its user reads. */
#include "compile/hexagon/select/vector.h"

#include "compile/region/fold.h"
#include "compile/region/text.h"

#include <sys/param.h>

struct value each_part(struct selector *s, const char *syntax, const char *type, struct value a,
                       struct value b)
{
    for (unsigned part = 0; part < a.count; part++)
        a.parts[part] = EMIT_AS(s, type, syntax, a.parts[part], b.parts[b.count > 1 ? part : 0]);
    return a;
}

static struct value in_each_part(struct operand vector, struct shape shape)
{
    return (struct value){{vector, vector, vector, vector}, parts_of(shape)};
}

struct value splat(struct selector *s, struct operand word, struct shape shape)
{
    return in_each_part(EMIT_AS(s,
                                shape.width == WORD   ? ""
                                : shape.width == HALF ? ".h"
                                                      : ".b",
                                "Vd$ = vsplat(Rt)", word),
                        shape);
}

struct value ramp(struct selector *s, exact first, exact step, struct shape shape)
{
    struct value value = {.count = parts_of(shape)};
    unsigned size = shape.width / BYTE;
    for (unsigned part = 0; part < value.count; part++) {
        uint8_t bytes[VECTOR_BYTES];
        for (unsigned at = 0; at < VECTOR_BYTES; at++)
            bytes[at] =
                (uint8_t)((first + step * (part + at / size * value.count)) >> at % size * BYTE);
        value.parts[part] = constant_vector(s, bytes);
    }
    return value;
}

struct value resize(struct selector *s, struct value value, struct shape from, unsigned width,
                    bool is_signed)
{
    static const char *const extensions[][2] = {{"Vdd.uh = vzxt(Vu.ub)", "Vdd.h = vsxt(Vu.b)"},
                                                {"Vdd.uw = vzxt(Vu.uh)", "Vdd.w = vsxt(Vu.h)"}};
    for (; from.width < width; from.width *= 2, value.count *= 2) {
        for (unsigned part = 0; part < value.count; part++) {
            struct operand pair =
                EMIT(s, extensions[from.width == HALF][is_signed], value.parts[part]);
            value.parts[part] = part_of(pair, 0, 1);
            value.parts[part + value.count] = part_of(pair, 1, 1);
        }
    }
    for (; from.width > width; from.width /= 2) {
        value.count /= 2;
        for (unsigned part = 0; part < value.count; part++)
            value.parts[part] =
                EMIT_AS(s, type_name(from.width / 2, true), "Vd.$ = vshuffe(Vu.$,Vv.$)",
                        value.parts[part + value.count], value.parts[part]);
    }
    return value;
}

struct value by_way_of(struct selector *s, struct expr *expr, unsigned width, struct shape shape)
{
    struct shape own = at_width(shape, width);
    return resize(s, vector_of(s, expr, own), own, shape.width, expr->range.low < 0);
}

static struct value select_wrap(struct selector *s, struct expr *wrap, struct shape shape)
{
    if (wrap->bits >= shape.width)
        return vector_of(s, wrap->operands[0], shape);
    struct shape own = container_of(wrap);
    struct value low = vector_of(s, wrap->operands[0], own);
    if (wrap->bits < own.width)
        low = field_of(s, low, own, 0, wrap->bits, wrap->is_signed);
    return resize(s, low, own, shape.width, wrap->is_signed);
}

static struct value select_bitwise(struct selector *s, struct expr *expr, struct shape shape)
{
    int count;
    struct expr *rotated = shape.width == WORD ? rotation_of(expr, WORD, &count) : NULL;
    if (rotated && count % BYTE == 0) {
        /* A rotation by bytes spares the shifter: each byte takes the one that its control names.
         */
        static const uint32_t controls[] = {0, 0x03010301, 0x02020202, 0x01030103};
        return each_part(s, "Vd = vdelta(Vu,Vv)", NULL, vector_of(s, rotated, shape),
                         ramp(s, controls[count / BYTE], 0, shape));
    }
    if (rotated)
        return each_part(s, "Vd.uw = vrotr(Vu.uw,Vv.uw)", NULL, vector_of(s, rotated, shape),
                         ramp(s, WORD - count, 0, shape));
    struct value a = vector_of(s, expr->operands[0], shape);
    return each_part(s, "Vd = v$(Vu,Vv)", EXPR_NAMES[expr->kind], a,
                     vector_of(s, expr->operands[1], shape));
}

static struct value select_count(struct selector *s, struct expr *expr, struct shape shape)
{
    struct expr *x = expr->operands[0];
    struct shape own = at_width(shape, MAX(HALF, width_for(x->range, shape.lanes)));
    struct value value = vector_of(s, x, own), none = {0};
    if (expr->kind == EXPR_BIT_LENGTH) {
        value = each_part(s, "Vd.$ = vcl0(Vu.$)", type_name(own.width, false), value, none);
        value = each_part(s, "Vd.$ = vsub(Vu.$,Vv.$)", type_name(own.width, true),
                          ramp(s, own.width, 0, own), value);
    } else {
        value = each_part(s, "Vd.h = vpopcount(Vu.h)", NULL, value, none);
        if (own.width == WORD)
            value = each_part(s, "Vd.w = vdmpy(Vu.h,Rt.b)", NULL, value,
                              only(emit_number(s, 0x01010101)));
    }
    return resize(s, value, own, shape.width, false);
}

/* What is left when no instruction of the table fits. */
static struct value select_extreme(struct selector *s, struct expr *expr, struct shape shape)
{
    struct expr *a = expr->operands[0], *b = expr->operands[1];
    if (!b || !fits_width(range_hull(a->range, b->range), WORD)) {
        give_up(s, expr, "it needs lanes of more than 32 bits");
        return ramp(s, 0, 0, shape);
    }
    struct expr *is_less = build(EXPR_LESS, a, b);
    return expr->kind == EXPR_MIN ? select_choice(s, is_less, a, b, shape)
                                  : select_choice(s, is_less, b, a, shape);
}

static struct value select_leaf(struct selector *s, struct expr *leaf, struct shape shape)
{
    struct shape own = container_of(leaf);
    if (own.width != shape.width)
        return resize(s, vector_of(s, leaf, own), own, shape.width, leaf->is_signed);
    s->place = leaf->place;
    return stride_of(leaf) ? select_stream_load(s, leaf) : select_gather(s, leaf);
}

static struct value select_vector(struct selector *s, struct expr *expr, struct shape shape)
{
    struct routine *routine = s->routine;
    unsigned natural = width_for(expr->range, shape.lanes);
    if (expr->lanes == 1)
        return is_constant(expr) ? ramp(s, expr->number, 0, shape)
                                 : splat(s, word_of(s, unwrapped(expr, shape.width)), shape);
    switch (expr->kind) {
    case EXPR_LANE:
        return ramp(s, 0, 1, shape);
    case EXPR_CARRIED:
    case EXPR_RESULT:
    case EXPR_LOAD:
        return select_leaf(s, expr, shape);
    case EXPR_WRAP:
        return select_wrap(s, expr, shape);
    default:
        break;
    }
    for (unsigned width = narrowest(shape.lanes); width <= WORD; width *= 2)
        if (recall(s, expr, form_of(at_width(shape, width))) &&
            (width > shape.width || width >= natural))
            return by_way_of(s, expr, width, shape);
    if (expr->kind < EXPR_WRAP && natural < shape.width && stays_narrow(expr, natural))
        return by_way_of(s, expr, natural, shape);
    struct value idiom = expr->kind > EXPR_WRAP && expr->kind <= EXPR_ABS
                             ? select_idiom(s, expr, shape)
                             : (struct value){0};
    if (idiom.count)
        return idiom;
    switch (expr->kind) {
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_XOR:
        if (!is_connective(expr))
            return select_bitwise(s, expr, shape);
        /* fall through */
    case EXPR_LESS:
    case EXPR_EQUAL:
        return select_choice(s, expr, build_constant(routine, 1), build_constant(routine, 0),
                             shape);
    case EXPR_SELECT:
        return select_choice(s, expr->operands[0], expr->operands[1], expr->operands[2], shape);
    case EXPR_SHIFT_LEFT:
    case EXPR_SHIFT_RIGHT:
        return select_shift(s, expr, shape);
    case EXPR_MIN:
    case EXPR_MAX:
    case EXPR_ABS:
        return select_extreme(s, expr, shape);
    case EXPR_COUNT_ONES:
    case EXPR_BIT_LENGTH:
        return select_count(s, expr, shape);
    case EXPR_PAIR_SUMS:
        return select_pair_sums(s, expr, shape);
    case EXPR_SLIDE:
        return select_slide(s, expr, shape);
    case EXPR_MULTIPLY:
        /* The high word comes with the low one. */
        if (shape.width == WORD && !fits_word(expr->range) &&
            range_fits(range_hull(expr->operands[0]->range, expr->operands[1]->range), WORD,
                       true) &&
            uses_of(&s->uses, build_with(EXPR_SHIFT_RIGHT, expr, WORD)) &&
            !is_constant(expr->operands[1]))
            return product_word(s, expr, 0, shape);
        return select_sum(s, expr, shape);
    default:
        return select_sum(s, expr, shape);
    }
}

struct value vector_of(struct selector *s, struct expr *expr, struct shape shape)
{
    const struct value *known = recall(s, expr, form_of(shape));
    if (known)
        return *known;
    struct place outer = s->place;
    s->place = expr->place;
    struct value value = select_vector(s, expr, shape);
    s->place = outer;
    return remember(s, expr, form_of(shape), value);
}
