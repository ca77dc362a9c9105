/* Comparisons, selects and lookups. */
#include "compile/proof/terms.h"

#include <sys/param.h>

/* A shared part that its range makes constant stays in the arms, and would come out again. */
enum { MOST_FACTORINGS = 6 };

/* Of a bit and its negation, or a difference and its opposite, this holds for one. */
static bool starts_negative(const struct terms *terms, term word)
{
    return term_is(terms, word, TERM_SUM) && term_coefficients(term_at(terms, word))[0] > 1U << 31;
}

static term equal_to(struct terms *terms, term word, uint32_t value)
{
    const struct term_node *node = term_at(terms, word);
    struct range range = term_range(terms, word);
    if (range.low == range.high || !range_holds(range, value))
        return term_constant(terms, range.low == value && range.high == value);
    if (range.high == 1)
        return value ? word : term_not(terms, word);
    if (term_offset(terms, word))
        return equal_to(terms, term_affine(terms, word, 1, -node->value), value - node->value);
    if (starts_negative(terms, word))
        return equal_to(terms, term_affine(terms, word, UINT32_MAX, 0), -value);
    if (node->kind == TERM_SUM && node->count == 1 && term_is_bit(terms, node->operands[0]))
        return value == 0 || value == term_coefficients(node)[0]
                   ? equal_to(terms, node->operands[0], value != 0)
                   : term_constant(terms, 0);
    if (node->kind == TERM_XOR && node->value)
        return equal_to(terms, term_combine(terms, TERM_XOR, 0, node->operands, node->count),
                        value ^ node->value);
    if (node->kind == TERM_XOR && node->count == 2 && value == 0)
        return term_equal(terms, node->operands[0], node->operands[1]);
    return term_make(terms, (struct term_node){TERM_EQUAL, value, 1}, &word);
}

term term_equal(struct terms *terms, term left, term right)
{
    if (term_is(terms, right, TERM_CONSTANT))
        return equal_to(terms, left, term_at(terms, right)->value);
    if (term_is(terms, left, TERM_CONSTANT))
        return equal_to(terms, right, term_at(terms, left)->value);
    return equal_to(terms, term_add(terms, left, right, UINT32_MAX), 0);
}

/* x + c < y  =>  x < y - c,  where that keeps their order */
term term_less(struct terms *terms, term left, term right)
{
    struct range lower = term_range(terms, left), upper = term_range(terms, right);
    if (left == right || lower.low >= upper.high || lower.high < upper.low)
        return term_constant(terms, lower.high < upper.low);
    if (lower.high == 1 && upper.high == 1)
        return term_apply(terms, WORD_AND, term_not(terms, left), right);
    if (lower.high == 0)
        return term_not(terms, equal_to(terms, right, 0));
    if (term_is_number(terms, right, 1))
        return equal_to(terms, left, 0);
    uint32_t offset = term_offset(terms, term_is(terms, left, TERM_CONSTANT) ? right : left);
    struct range both = range_in_either(lower, upper);
    if (offset && both.low - offset <= both.high - offset)
        return term_less(terms, term_affine(terms, left, 1, -offset),
                         term_affine(terms, right, 1, -offset));
    return term_make(terms, (struct term_node){TERM_LESS, 0, 2}, (term[]){left, right});
}

/* x < y ? x + c : y + c  =>  least(x, y) + c,  and likewise the greatest. Else NO_TERM. */
static term as_extreme(struct terms *terms, const struct term_node *less, term if_set,
                       term if_clear)
{
    for (int greatest = 0; greatest <= 1; greatest++) {
        term first = less->operands[greatest], second = less->operands[!greatest];
        uint32_t offset = term_offset(terms, if_set) - term_offset(terms, first);
        if (term_is_offset(terms, if_set, first) && term_is_offset(terms, if_clear, second) &&
            term_offset(terms, if_clear) - term_offset(terms, second) == offset) {
            enum term_kind kind = greatest ? TERM_GREATEST : TERM_LEAST;
            return term_affine(terms,
                               term_combine(terms, kind, term_identity(kind), less->operands, 2), 1,
                               offset);
        }
    }
    return NO_TERM;
}

/* x == c ? c : x  =>  x */
static bool changes_nothing(const struct terms *terms, const struct term_node *test, term if_set,
                            term if_clear)
{
    return test->kind == TERM_EQUAL && term_is_offset(terms, if_clear, test->operands[0]) &&
           term_is_number(terms, if_set,
                          test->value - term_offset(terms, test->operands[0]) +
                              term_offset(terms, if_clear));
}

/* A select among bits, one of which is a constant, is AND or OR. Else NO_TERM. */
static term as_logic(struct terms *terms, term bit, term if_set, term if_clear)
{
    if (!term_is_bit(terms, if_set) || !term_is_bit(terms, if_clear))
        return NO_TERM;
    if (term_is(terms, if_clear, TERM_CONSTANT))
        return term_is_number(terms, if_clear, 0)
                   ? term_apply(terms, WORD_AND, bit, if_set)
                   : term_apply(terms, WORD_OR, term_not(terms, bit), if_set);
    return term_is(terms, if_set, TERM_CONSTANT)
               ? as_logic(terms, term_not(terms, bit), if_clear, if_set)
               : NO_TERM;
}

/* What both arms share goes outside:  bit ? x + y : x  =>  x + (bit ? y : 0).  Else NO_TERM. */
static term factored(struct terms *terms, term bit, term if_set, term if_clear)
{
    term shared = term_take_shared_sum(terms, &if_set, &if_clear);
    if (!term_is_number(terms, shared, 0))
        return term_add(terms, shared, term_select(terms, bit, if_set, if_clear), 1);
    for (enum term_kind kind = TERM_XOR; kind <= TERM_PRODUCT; kind++) {
        if (!term_is(terms, if_set, kind) && !term_is(terms, if_clear, kind))
            continue;
        shared = term_take_shared_set(terms, kind, &if_set, &if_clear);
        if (shared != NO_TERM)
            return term_combine(terms, kind, term_identity(kind),
                                (term[]){shared, term_select(terms, bit, if_set, if_clear)}, 2);
    }
    return NO_TERM;
}

static term given(const struct terms *terms, term word, term bit, int arm)
{
    const struct term_node *node = term_at(terms, word);
    return node->kind == TERM_SELECT && node->operands[0] == bit ? node->operands[arm] : word;
}

static term select_by_bit(struct terms *terms, term bit, term if_set, term if_clear)
{
    const struct term_node *test = term_at(terms, bit);
    if (if_set == if_clear || changes_nothing(terms, test, if_set, if_clear))
        return if_clear;
    if (term_is_offset(terms, if_set, if_clear))
        return term_add(terms, if_clear, bit,
                        term_offset(terms, if_set) - term_offset(terms, if_clear));
    term simpler = test->kind == TERM_LESS ? as_extreme(terms, test, if_set, if_clear) : NO_TERM;
    if (simpler == NO_TERM)
        simpler = as_logic(terms, bit, if_set, if_clear);
    if (simpler == NO_TERM && terms->factorings < MOST_FACTORINGS) {
        terms->factorings++;
        simpler = factored(terms, bit, if_set, if_clear);
        terms->factorings--;
    }
    return simpler != NO_TERM ? simpler
                              : term_make(terms, (struct term_node){TERM_SELECT, 0, 3},
                                          (term[]){bit, if_set, if_clear});
}

term term_select(struct terms *terms, term condition, term if_set, term if_clear)
{
    struct range range = term_range(terms, condition);
    if (range.low > 0 || range.high == 0)
        return range.low ? if_set : if_clear;
    if (range.high > 1)
        return term_select(terms, equal_to(terms, condition, 0), if_clear, if_set);
    if (starts_negative(terms, condition))
        return term_select(terms, term_not(terms, condition), if_clear, if_set);
    range = range_in_either(term_range(terms, if_set), term_range(terms, if_clear));
    return term_narrow(terms,
                       select_by_bit(terms, condition, given(terms, if_set, condition, 1),
                                     given(terms, if_clear, condition, 2)),
                       range);
}

term term_lookup(struct terms *terms, term array, term index)
{
    const struct term_node *entries = term_at(terms, array);
    if (term_is(terms, index, TERM_CONSTANT))
        return entries->operands[MIN(term_at(terms, index)->value, entries->count - 1)];
    return term_make(terms, (struct term_node){TERM_LOOKUP, 0, 2}, (term[]){array, index});
}
