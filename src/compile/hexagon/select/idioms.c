/* Matching the formulas of idioms.h. Values are exact, so a formula that matches is equal to the
 * expression, whatever casts the C had. */
#include "compile/hexagon/select/idioms.h"

#include "compile/hexagon/select/select.h"
#include "compile/hexagon/select/vector.h"
#include "compile/region/fold.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct type {
    unsigned width;
    bool is_signed;
};

struct match {
    const char *formula; /* what is left of it */
    struct type result;
    struct input {
        struct expr *expr;
        struct type type;
        bool is_scalar;
    } inputs[3];
    unsigned count;
    struct range clamp; /* what is left to clamp to, after saturation */
    bool is_bare;       /* it neither saturates nor rounds */
};

static struct type type_of(const char *name)
{
    bool is_signed = *name != 'u';
    char size = name[!is_signed];
    return (struct type){size == 'b' ? BYTE : size == 'h' ? HALF : WORD, is_signed};
}

static bool take(struct match *match, const char *word)
{
    match->formula += strspn(match->formula, " )");
    if (strncmp(match->formula, word, strlen(word)) != 0)
        return false;
    match->formula += strlen(word);
    return true;
}

static bool match_formula(struct match *match, struct expr *expr);

static bool match_operands(struct match *match, struct expr *a, struct expr *b, bool commutes)
{
    struct match before = *match;
    if (match_formula(match, a) && (!b || match_formula(match, b)))
        return true;
    *match = before;
    return commutes && match_formula(match, b) && match_formula(match, a);
}

static bool match_saturation(struct match *match, struct expr *expr)
{
    struct range type = range_of_type(match->result.width, match->result.is_signed),
                 bounds = expr->range;
    struct expr *x = expr, *inner;
    if ((inner = with_constant(x, EXPR_MIN)))
        x = inner;
    if ((inner = with_constant(x, EXPR_MAX)))
        x = inner;
    match->is_bare = x == expr;
    match->clamp = (struct range){x->range.low < bounds.low ? bounds.low : type.low,
                                  x->range.high > bounds.high ? bounds.high : type.high};
    /* From words to bytes is two steps, of which this is the second. */
    if (match->result.width == BYTE && !fits_width(x->range, HALF) && x != expr)
        x = build_with(EXPR_MIN, build_with(EXPR_MAX, x, INT16_MIN), INT16_MAX);
    return match_formula(match, x);
}

/* Undoes the builder's cancelling of a constant factor's twos against the shift. */
static bool match_scaled_product(struct match *match, struct expr *product, exact count)
{
    struct match after = *match;
    if (!take(&after, "(mul h @h") || !with_constant(product, EXPR_MULTIPLY) || count > HALF - 1)
        return false;
    struct expr *factor =
        build_with(EXPR_MULTIPLY, product->operands[1], power_of_two(HALF - 1 - count));
    take(match, "(mul");
    return match_operands(match, product->operands[0], factor, false);
}

static bool match_shift(struct match *match, struct expr *expr, bool rounds)
{
    struct expr *x = expr->operands[0], *count = expr->operands[1];
    if (expr->kind != EXPR_SHIFT_RIGHT)
        return false;
    if (rounds) {
        if (!is_constant(count) || !with_constant(x, EXPR_ADD) ||
            constant_of(x) != power_of_two(count->number - 1))
            return false;
        x = x->operands[0];
        match->is_bare = false;
    }
    struct match before = *match;
    if (is_constant(count) && match_scaled_product(match, x, count->number))
        return true;
    *match = before;
    return match_operands(match, x, count, false);
}

static bool match_leaf(struct match *match, struct expr *expr)
{
    bool is_count = take(match, "n"), is_scalar = is_count || take(match, "@");
    if (!is_scalar && *match->formula <= '9') {
        char *end;
        long number = strtol(match->formula, &end, 10);
        match->formula = end;
        return is_number(expr, number);
    }
    struct type type = is_count ? (struct type){WORD} : type_of(match->formula);
    match->formula += strcspn(match->formula, " )");
    match->inputs[match->count++] = (struct input){expr, type, is_scalar};
    if (is_count)
        return expr->lanes == 1 && expr->range.high < match->result.width;
    return range_fits(expr->range, type.width, type.is_signed) && (!is_scalar || expr->lanes == 1);
}

static bool match_formula(struct match *match, struct expr *expr)
{
    static const struct {
        const char *word;
        enum expr_kind kind;
        bool commutes;
    } operations[] = {
        {"(add", EXPR_ADD, true}, {"(sub", EXPR_SUBTRACT}, {"(mul", EXPR_MULTIPLY, true},
        {"(min", EXPR_MIN},       {"(max", EXPR_MAX},      {"(abs", EXPR_ABS}};
    if (take(match, "(sat"))
        return match_saturation(match, expr);
    if (take(match, "(round"))
        return match_shift(match, expr, true);
    if (take(match, "(shr"))
        return match_shift(match, expr, false);
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (!take(match, operations[i].word))
            continue;
        /* The builder writes x - c as x + -c. */
        if (operations[i].kind == EXPR_SUBTRACT && with_constant(expr, EXPR_ADD))
            return match_operands(match, expr->operands[0],
                                  build_constant(expr->region->routine, -constant_of(expr)), false);
        return expr->kind == operations[i].kind &&
               match_operands(match, expr->operands[0], expr->operands[1], operations[i].commutes);
    }
    return match_leaf(match, expr);
}

static struct value emit_idiom(struct selector *s, const struct idiom *idiom,
                               const struct match *match, struct shape own)
{
    struct value values[3], value = {.count = parts_of(own)};
    for (unsigned i = 0; i < match->count; i++) {
        const struct input *input = &match->inputs[i];
        values[i] = input->is_scalar ? only(packed(s, &input->expr, 1, input->type.width))
                                     : vector_of(s, input->expr, at_width(own, input->type.width));
    }
    for (unsigned part = 0; part < value.count; part++) {
        struct operand inputs[MOST_INPUTS] = {0}, *input = inputs;
        for (unsigned i = 0; i < match->count; i++) {
            if (values[i].count > value.count)
                *input++ = values[i].parts[part + value.count];
            *input++ = values[i].parts[match->inputs[i].is_scalar ? 0 : part];
        }
        if (input < inputs + machine_opcode(s->machine, idiom->syntax)->input_count)
            *input = emit_number(s, 0);
        value.parts[part] = emit_typed(s, idiom->syntax, NULL, inputs);
    }
    struct range type = range_of_type(own.width, match->result.is_signed);
    if (match->clamp.low > type.low)
        value = each_part(s, "Vd.$ = vmax(Vu.$,Vv.$)", idiom->result, value,
                          vector_of(s, build_constant(s->routine, match->clamp.low), own));
    if (match->clamp.high < type.high)
        value = each_part(s, "Vd.$ = vmin(Vu.$,Vv.$)", idiom->result, value,
                          vector_of(s, build_constant(s->routine, match->clamp.high), own));
    return value;
}

static bool clamps_again(const struct match *match)
{
    struct range type = range_of_type(match->result.width, match->result.is_signed);
    return match->clamp.low > type.low || match->clamp.high < type.high;
}

static bool matches(const struct idiom *idiom, struct expr *expr, unsigned width,
                    struct match *match)
{
    struct type result = type_of(idiom->result);
    if (result.width != width || !range_fits(expr->range, width, result.is_signed))
        return false;
    *match =
        (struct match){idiom->formula, result, .clamp = range_of_type(width, result.is_signed)};
    /* Unsigned words have no minimum or maximum to clamp again with. */
    return match_formula(match, expr) && match->inputs[0].expr != expr &&
           !(clamps_again(match) && width == WORD && !result.is_signed);
}

static bool has_wide_part(const struct expr *expr, const struct match *match)
{
    for (unsigned i = 0; i < match->count; i++)
        if (expr == match->inputs[i].expr)
            return false;
    return expr && (!fits_word(expr->range) || has_wide_part(expr->operands[0], match) ||
                    has_wide_part(expr->operands[1], match));
}

/* The row that spares an expression its lanes of 64 bits, or NULL. */
static const struct idiom *idiom_of_words(struct expr *expr, struct match *match)
{
    for (unsigned width = MAX(HALF, width_for(expr->range, expr->lanes)); width <= WORD; width *= 2)
        for (const struct idiom *idiom = IDIOMS; idiom->result; idiom++)
            if (matches(idiom, expr, width, match) && match->inputs[0].type.width == WORD &&
                has_wide_part(expr, match))
                return idiom;
    return NULL;
}

bool is_idiom_of_words(struct expr *expr, struct expr *inputs[3])
{
    struct match match;
    if (expr->lanes == 1 || !idiom_of_words(expr, &match))
        return false;
    for (unsigned i = 0; i < match.count; i++)
        inputs[i] = match.inputs[i].expr;
    return true;
}

static const struct idiom *best_idiom(struct expr *expr, struct shape shape, struct match *match)
{
    const struct idiom *idiom = idiom_of_words(expr, match);
    if (idiom)
        return idiom;
    /* What is made and wanted in wide lanes stays in them. */
    unsigned least = width_for(expr->range, shape.lanes);
    while (least < shape.width && !stays_narrow(expr, least))
        least *= 2;
    for (unsigned width = least; width <= WORD; width *= 2) {
        for (idiom = IDIOMS; idiom->result; idiom++) {
            if (!matches(idiom, expr, width, match))
                continue;
            bool narrows_in_vain = match->inputs[0].type.width > width && shape.width > width;
            if (!narrows_in_vain ||
                (!match->is_bare && !clamps_again(match) && expr->kind != EXPR_MAX))
                return idiom;
        }
    }
    return NULL;
}

struct value select_idiom(struct selector *s, struct expr *expr, struct shape shape)
{
    struct match match;
    const struct idiom *idiom = best_idiom(expr, shape, &match);
    if (!idiom)
        return (struct value){0};
    struct shape own = at_width(shape, match.result.width);
    struct value value = remember(s, expr, form_of(own), emit_idiom(s, idiom, &match, own));
    return resize(s, value, own, shape.width, match.result.is_signed);
}
