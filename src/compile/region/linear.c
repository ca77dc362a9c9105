/* Linear forms. */
#include "compile/region/linear.h"

#include "compile/region/build.h"

#include <string.h>

/* A graph may spell out a small form in exponentially many steps. */
enum { MOST_STEPS = 96, MOST_TERMS_MULTIPLIED = 3 };

static int64_t reduced(const struct linear *form, exact value)
{
    return (int64_t)exact_wrap(value, form->bits, true);
}

bool linear_add_term(struct linear *sum, struct expr *factor, int64_t coefficient)
{
    unsigned at = 0;
    while (at < sum->count && sum->terms[at].factor->id < factor->id)
        at++;
    struct term *term = &sum->terms[at];
    if (at == sum->count || term->factor != factor) {
        if (sum->count == MOST_TERMS)
            return false;
        memmove(term + 1, term, (sum->count++ - at) * sizeof *term);
        *term = (struct term){factor};
    }
    term->coefficient = reduced(sum, (exact)term->coefficient + coefficient);
    if (term->coefficient == 0)
        memmove(term, term + 1, (--sum->count - at) * sizeof *term);
    return true;
}

bool linear_add(struct linear *sum, const struct linear *other, int64_t scale)
{
    sum->constant = reduced(sum, sum->constant + (exact)other->constant * scale);
    for (const struct term *term = other->terms; term < other->terms + other->count; term++)
        if (!linear_add_term(sum, term->factor, reduced(sum, (exact)term->coefficient * scale)))
            return false;
    return true;
}

static bool collect(struct linear *sum, struct expr *expr, int64_t scale, int *steps);

static bool collect_product(struct linear *sum, struct expr *product, int64_t scale, int *steps)
{
    struct linear a = {sum->routine, sum->bits, .keeps_data = sum->keeps_data}, b = a;
    if (!collect(&a, product->operands[0], scale, steps) ||
        !collect(&b, product->operands[1], 1, steps) || a.count > MOST_TERMS_MULTIPLIED ||
        b.count > MOST_TERMS_MULTIPLIED)
        return linear_add_term(sum, product, scale);
    int64_t of_b = a.constant;
    a.constant = 0;
    bool fits = linear_add(sum, &b, of_b) && linear_add(sum, &a, b.constant);
    for (const struct term *x = a.terms; x < a.terms + a.count; x++)
        for (const struct term *y = b.terms; fits && y < b.terms + b.count; y++)
            fits = linear_add_term(sum, build(EXPR_MULTIPLY, x->factor, y->factor),
                                   reduced(sum, (exact)x->coefficient * y->coefficient));
    return fits;
}

static bool collect(struct linear *sum, struct expr *expr, int64_t scale, int *steps)
{
    struct expr *a = expr->operands[0], *b = expr->operands[1];
    if (is_constant(expr)) {
        sum->constant = reduced(sum, sum->constant + (exact)reduced(sum, expr->number) * scale);
        return true;
    }
    bool is_kept =
        sum->keeps_data && expr->is_data && b && !is_constant(b) && expr->kind != EXPR_MULTIPLY;
    if (--*steps < 0 || is_kept)
        return linear_add_term(sum, expr, scale);
    if (expr->kind == EXPR_WRAP && expr->bits >= sum->bits)
        return collect(sum, a, scale, steps);
    if (expr->kind == EXPR_ADD || expr->kind == EXPR_SUBTRACT)
        return collect(sum, a, scale, steps) &&
               collect(sum, b, expr->kind == EXPR_ADD ? scale : reduced(sum, -(exact)scale), steps);
    if (expr->kind == EXPR_MULTIPLY && is_constant(b))
        return collect(sum, a, reduced(sum, (exact)reduced(sum, b->number) * scale), steps);
    if (expr->kind == EXPR_MULTIPLY)
        return collect_product(sum, expr, scale, steps);
    return linear_add_term(sum, expr, scale);
}

static struct linear form_of(struct expr *expr, unsigned bits, bool keeps_data)
{
    struct linear form = {expr->region->routine, bits, .keeps_data = keeps_data};
    int steps = MOST_STEPS;
    if (!collect(&form, expr, 1, &steps))
        form = (struct linear){form.routine, bits, .count = 1, .terms = {{expr, 1}}};
    return form;
}

struct linear linear_of(struct expr *expr, unsigned bits)
{
    return form_of(expr, bits, false);
}

struct linear linear_address(struct expr *address)
{
    return form_of(address, ADDRESS_BITS, true);
}

bool linear_add_expr(struct linear *sum, struct expr *expr, int64_t scale)
{
    if (scale == 0)
        return true;
    struct linear other = linear_of(expr, sum->bits);
    return linear_add(sum, &other, scale);
}

static int by_variation(const void *left, const void *right)
{
    const struct term *a = left, *b = right;
    int order = COMPARE(a->factor->lanes, b->factor->lanes);
    order = order ? order : COMPARE(a->factor->region->depth, b->factor->region->depth);
    order = order ? order : COMPARE(a->coefficient != 1, b->coefficient != 1);
    return order ? order : COMPARE(a->factor->id, b->factor->id);
}

struct expr *linear_build(const struct linear *form)
{
    struct linear sorted = *form;
    sort_items(sorted.terms, sorted.count, sizeof *sorted.terms, by_variation);
    struct expr *sum = build_constant(form->routine, 0);
    for (const struct term *term = sorted.terms; term < sorted.terms + sorted.count; term++)
        sum =
            term->coefficient == -1
                ? build(EXPR_SUBTRACT, sum, term->factor)
                : build(EXPR_ADD, sum, build_with(EXPR_MULTIPLY, term->factor, term->coefficient));
    return build_with(EXPR_ADD, sum, form->constant);
}

int64_t linear_coefficient(const struct linear *form, const struct expr *factor)
{
    for (unsigned i = 0; i < form->count; i++)
        if (form->terms[i].factor == factor)
            return form->terms[i].coefficient;
    return 0;
}

bool linear_same_terms(const struct linear *a, const struct linear *b)
{
    return a->count == b->count && !memcmp(a->terms, b->terms, a->count * sizeof *a->terms);
}

struct range linear_range(const struct linear *form)
{
    struct range range = {form->constant, form->constant};
    for (const struct term *term = form->terms; term < form->terms + form->count; term++)
        range = range_add(range, range_multiply(term->factor->range, exactly(term->coefficient)));
    return range;
}

struct expr *cofactor_of(struct expr *factor, const struct expr *variable,
                         const struct region *loop)
{
    if (factor == variable)
        return build_constant(loop->routine, 1);
    for (int side = 0; side < 2 && factor->kind == EXPR_MULTIPLY; side++) {
        struct expr *fixed = factor->operands[side];
        struct expr *rest =
            varies_in(fixed, loop) ? NULL : cofactor_of(factor->operands[!side], variable, loop);
        if (rest)
            return build(EXPR_MULTIPLY, rest, fixed);
    }
    return NULL;
}

struct expr *linear_take_step(struct linear *form, const struct region *loop)
{
    struct linear step = {form->routine, form->bits}, whole = *form;
    for (const struct term *term = whole.terms; term < whole.terms + whole.count; term++) {
        struct expr *rest = loop->index ? cofactor_of(term->factor, loop->index, loop) : NULL;
        if (!rest)
            continue;
        if (is_constant(rest))
            linear_add_expr(&step, rest, term->coefficient);
        else
            linear_add_term(&step, rest, term->coefficient);
        linear_add_term(form, term->factor, reduced(form, -(exact)term->coefficient));
    }
    return linear_build(&step);
}
