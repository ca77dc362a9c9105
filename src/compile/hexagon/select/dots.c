/* Dot products, in which one instruction multiplies the two or four narrow lanes that lie in a wide
 * one and adds them up. The lanes are neighbours in memory, or are shuffled together, or may be any
 * since a reduction will add them all. */
#include "compile/hexagon/select/sums.h"

#include <sys/param.h>

enum { QUAD = 4 };

static bool has_byte_factor(const struct product *product)
{
    return is_open(product) && product->y->lanes == 1 && fits_width(product->y->range, BYTE);
}

/* Of bytes, where `y` is a vector, or else none and `factors` are scalars. */
struct dot {
    struct operand x, y;
    struct range x_range, y_range;
    struct expr *factors[QUAD];
};

static void add_dot(struct sum *sum, unsigned part, struct dot dot, bool adds_apart)
{
    struct selector *s = sum->s;
    bool x_is_signed = dot.x_range.low < 0, y_is_signed = range_fits(dot.y_range, BYTE, true);
    if (!dot.y.kind && !x_is_signed) {
        add_to_part(sum, part,
                    y_is_signed ? "Vd.w = vrmpy(Vu.ub,Rt.b)" : "Vd.uw = vrmpy(Vu.ub,Rt.ub)", NULL,
                    dot.x, packed(s, dot.factors, QUAD, BYTE));
        return;
    }
    if (!dot.y.kind)
        dot.y = EMIT(s, "Vd = vsplat(Rt)", packed(s, dot.factors, QUAD, BYTE));
    const char *syntax = x_is_signed && y_is_signed   ? "Vd.w = vrmpy(Vu.b,Vv.b)"
                         : x_is_signed || y_is_signed ? "Vd.w = vrmpy(Vu.ub,Vv.b)"
                                                      : "Vd.uw = vrmpy(Vu.ub,Vv.ub)";
    bool swaps = x_is_signed && !y_is_signed;
    struct operand a = swaps ? dot.y : dot.x, b = swaps ? dot.x : dot.y,
                   *total = &sum->value.parts[part];
    /* The form that adds takes both multipliers. */
    if (adds_apart && total->kind)
        *total = EMIT(s, "Vd.w = vadd(Vu.w,Vv.w)", *total, EMIT(s, syntax, a, b));
    else
        add_to_part(sum, part, syntax, NULL, a, b);
}

/* The factors, from byte `at` of a word that is otherwise zero. */
static void place_factors(struct dot *dot, struct product *const *products, unsigned count,
                          unsigned at)
{
    for (unsigned i = 0; i < QUAD; i++)
        dot->factors[i] = i >= at && i < at + count
                              ? products[i - at]->y
                              : build_constant(products[0]->y->region->routine, 0);
}

static bool finish(struct product *const *products, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        products[i]->is_done = true;
    return true;
}

/* ---- Neighbours */

/* The product whose load is that many elements after this one's, or NULL. */
static struct product *neighbour_of(const struct sum *sum, const struct product *first,
                                    int distance)
{
    const struct product *end = sum->terms.products.items + sum->terms.products.count;
    const struct location *location = first->x->location;
    struct product *other = sum->terms.products.items;
    if (first - other > MOST_PRODUCTS_SEARCHED)
        other += first - other - MOST_PRODUCTS_SEARCHED;
    for (; other < end && other - first < MOST_PRODUCTS_SEARCHED; other++) {
        const struct expr *x = other->x;
        if (has_byte_factor(other) && x->kind == EXPR_LOAD && x->region == first->x->region &&
            x->bits == first->x->bits && x->is_signed == first->x->is_signed &&
            is_constant(x->operands[GUARD_OF]) &&
            x->location->address.constant ==
                location->address.constant + distance * (int)location->bytes &&
            linear_same_terms(&x->location->address, &location->address) &&
            is_unwritten(x->region, x->location))
            return other;
    }
    return NULL;
}

/* A load's register holds the neighbours of each of its lanes too, so a word of it can serve each
 * lane whose run starts early enough in it. */
static void add_sliding_quads(struct sum *sum, struct product *const *run, unsigned count,
                              struct range factors)
{
    unsigned served = QUAD - count + 1;
    for (unsigned part = 0; part < QUAD; part++) {
        unsigned source = MIN(part / served * served, count - 1);
        struct expr *load = run[source]->x;
        struct dot dot = {vector_of(sum->s, load, container_of(load)).parts[0],
                          .x_range = load->range, factors};
        place_factors(&dot, run, count, part - source);
        add_dot(sum, part, dot, true);
    }
}

bool add_sliding(struct sum *sum, struct product *first)
{
    struct selector *s = sum->s;
    struct expr *load = first->x, *factors[QUAD];
    if (load->kind != EXPR_LOAD || load->bits != narrowest(load->lanes) ||
        load->bits == sum->shape.width || stride_of(load) != load->bits / BYTE ||
        !has_byte_factor(first))
        return false;
    while (neighbour_of(sum, first, -1))
        first = neighbour_of(sum, first, -1);
    struct product *run[QUAD];
    struct range range = first->y->range;
    unsigned count = 0;
    for (; count < QUAD && (run[count] = neighbour_of(sum, first, (int)count)); count++) {
        struct range wider = range_hull(range, run[count]->y->range);
        if (sum->value.count == QUAD ? !fits_width(wider, BYTE) : !range_fits(wider, BYTE, true))
            break;
        range = wider;
        factors[count] = run[count]->y;
    }
    if (count < 2)
        return false;
    if (sum->value.count == QUAD) {
        add_sliding_quads(sum, run, count, range);
        return finish(run, count);
    }
    const char *type = type_name(load->bits, load->is_signed);
    struct shape own = container_of(load);
    bool is_byte = load->bits == BYTE;
    if (count == 3 && is_number(factors[2], 1) && (is_byte || load->is_signed)) {
        struct operand low = vector_of(s, run[0]->x, own).parts[0];
        add_to_pair(sum, 0, is_byte ? "Vdd.h = vtmpy(Vuu.$,Rt.b)" : "Vdd.w = vtmpy(Vuu.$,Rt.b)",
                    type, emit_pair(s, low, vector_of(s, run[2]->x, own).parts[0]),
                    packed(s, factors, 2, BYTE));
        return finish(run, 3);
    }
    if (load->is_signed == is_byte)
        return false;
    for (unsigned part = 0; part < 2; part++)
        add_to_part(sum, part, is_byte ? "Vd.h = vdmpy(Vu.$,Rt.b)" : "Vd.w = vdmpy(Vu.$,Rt.b)",
                    type, vector_of(s, run[part]->x, own).parts[0], packed(s, factors, 2, BYTE));
    return finish(run, 2);
}

/* ---- Shuffled together */

/* For each part, a register whose words hold that part's lanes of one, two or four vectors. */
static struct value transposed(struct selector *s, const struct operand vectors[QUAD],
                               unsigned count)
{
    struct value value = {{vectors[0], vectors[0], vectors[0], vectors[0]}, QUAD};
    for (unsigned part = 0; part < QUAD && count > 1; part++) {
        const char *bytes = "Vdd.b = vshuffoe(Vu.b,Vv.b)";
        value.parts[part] = part_of(EMIT(s, bytes, vectors[1], vectors[0]), part % 2, 1);
        if (count > 2)
            value.parts[part] =
                part_of(EMIT(s, "Vdd.h = vshuffoe(Vu.h,Vv.h)",
                             part_of(EMIT(s, bytes, vectors[3], vectors[2]), part % 2, 1),
                             value.parts[part]),
                        part / 2, 1);
    }
    return value;
}

static bool is_of_bytes(const struct sum *sum, const struct product *product)
{
    return is_open(product) && is_narrow(sum, product, product->x, BYTE) &&
           is_narrow(sum, product, product->y, BYTE);
}

bool add_quad(struct sum *sum, struct product *first)
{
    struct selector *s = sum->s;
    const struct product *end = sum->terms.products.items + sum->terms.products.count;
    struct product *quad[QUAD];
    struct dot dot = {.x_range = first->x->range, first->y->range};
    bool has_vectors = first->y->lanes > 1;
    unsigned count = 0;
    if (sum->value.count != QUAD || !is_of_bytes(sum, first))
        return false;
    for (struct product *next = first;
         next < end && next - first < MOST_PRODUCTS_SEARCHED && count < QUAD; next++) {
        struct range x = range_hull(dot.x_range, next->x->range),
                     y = range_hull(dot.y_range, next->y->range);
        if (is_of_bytes(sum, next) && (next->y->lanes > 1) == has_vectors && fits_width(x, BYTE) &&
            fits_width(y, BYTE)) {
            quad[count++] = next;
            dot.x_range = x;
            dot.y_range = y;
        }
    }
    if (count == 0 || (count < 3 && (has_vectors || (count == 1 && is_plain(first)))))
        return false;
    struct shape bytes = at_width(sum->shape, BYTE);
    struct operand xs[QUAD], ys[QUAD];
    for (unsigned i = 0; i < QUAD; i++) {
        xs[i] = vector_of(s, quad[MIN(i, count - 1)]->x, bytes).parts[0];
        if (has_vectors)
            ys[i] = vector_of(s, i < count ? quad[i]->y : build_constant(s->routine, 0), bytes)
                        .parts[0];
    }
    struct value x = transposed(s, xs, count),
                 y = has_vectors ? transposed(s, ys, count) : (struct value){0};
    for (unsigned part = 0; part < QUAD; part++) {
        dot.x = x.parts[part];
        dot.y = y.parts[part];
        place_factors(&dot, quad, count, count > 2 ? 0 : part & -count);
        add_dot(sum, part, dot, true);
    }
    return finish(quad, count);
}

/* ---- For a reduction */

bool add_grouped(struct sum *total, unsigned lanes, struct product *product)
{
    struct selector *s = total->s;
    struct expr *x = product->x, *y = product->y;
    if (lanes == VECTOR_BYTES && fits_width(x->range, BYTE) && fits_width(y->range, BYTE)) {
        struct shape bytes = {lanes, BYTE};
        struct dot dot = {
            vector_of(s, x, bytes).parts[0], .x_range = x->range, y->range, {y, y, y, y}};
        if (y->lanes > 1)
            dot.y = vector_of(s, y, bytes).parts[0];
        add_dot(total, 0, dot, false);
        return finish(&product, 1);
    }
    if (narrowest(lanes) > HALF || !fits(x, HALF, true) || y->lanes > 1 || !fits(y, BYTE, true))
        return false;
    struct value a = vector_of(s, x, (struct shape){lanes, HALF});
    for (unsigned part = 0; part < a.count; part++)
        add_to_part(total, 0, "Vd.w = vdmpy(Vu.h,Rt.b)", NULL, a.parts[part],
                    packed(s, &y, 1, BYTE));
    return finish(&product, 1);
}
