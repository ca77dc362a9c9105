/* Evaluates terms in order, all samples at a time. */
#include "compile/proof/samples.h"

#include <string.h>
#include <sys/param.h>

enum { TERMS_OF_ALL_ROUNDS = 16000 };
enum style {
    UNIFORM,
    ANY_SIZE,
    TINY,
    EDGE,
    NEAR_A_CONSTANT,
    MOSTLY_AT_ONE_END,
    FEW_ARE_SET,
    MIXED
};

/* Each sample has a style, and some mix the styles word by word. */
static uint32_t draw(struct samples *samples, struct range range, uint32_t sample)
{
    static const uint32_t edges[] = {0, 1, 0x7FFFFFFF, 0x80000000, UINT32_MAX};
    uint64_t bits = random_next(&samples->random);
    uint32_t word = (uint32_t)bits, more = (uint32_t)(bits >> 40), variety = sample / (MIXED + 1);
    enum style style = sample % (MIXED + 1) == MIXED ? (bits >> 32) % MIXED : sample % (MIXED + 1);
    if (style == ANY_SIZE)
        word >>= more % 32;
    else if (style == TINY)
        word %= 4;
    else if (style == EDGE)
        word = edges[word % COUNT_OF(edges)];
    else if (style == NEAR_A_CONSTANT && samples->constants.count)
        word = samples->constants.items[word % samples->constants.count] + more % 3 - 1;
    else if (style == MOSTLY_AT_ONE_END) /* as a long AND or OR needs */
        word = variety % 2 == (more % (4U << variety) > 0) ? range.high : range.low;
    else if (style == FEW_ARE_SET && more % (2U << variety)) /* as a long search or extreme needs */
        word = range.low;
    if (word < range.low || word > range.high)
        word = range.low + (uint32_t)(word % ((uint64_t)range.high - range.low + 1));
    return (word & range.possible) | range.sure;
}

/* A case for each, so that the loop holds no choice. */
#define FOLD(operation)                                       \
    case operation:                                           \
        for (uint32_t i = 0; i < count; i++)                  \
            row[i] = word_apply(operation, row[i], other[i]); \
        break

static void fold(enum word_operation operation, uint32_t *restrict row,
                 const uint32_t *restrict other, uint32_t count)
{
    switch (operation) {
        FOLD(WORD_XOR);
        FOLD(WORD_AND);
        FOLD(WORD_MULTIPLY);
        FOLD(WORD_LESS);
    default:
        for (uint32_t i = 0; i < count; i++)
            row[i] = word_apply(operation, row[i], other[i]);
    }
}

static void evaluate_operation(struct samples *samples, const struct term_node *node,
                               uint32_t *restrict row)
{
    const uint32_t *const *rows = samples->rows.items;
    const uint32_t *first = rows[node->operands[0]];
    uint32_t count = samples->count, value = node->value;
    if (node->kind == TERM_SUM) {
        for (uint32_t at = 0; at < node->count; at++) {
            const uint32_t *addend = rows[node->operands[at]],
                           coefficient = term_coefficients(node)[at];
            for (uint32_t i = 0; i < count; i++)
                row[i] += coefficient * addend[i];
        }
    } else if (node->kind == TERM_EQUAL) {
        for (uint32_t i = 0; i < count; i++)
            row[i] = first[i] == value;
    } else if (node->kind == TERM_FIELD) {
        for (uint32_t i = 0, shift = word_trailing_zeros(value) % 32; i < count; i++)
            row[i] = (first[i] & value) >> shift;
    } else if (node->kind == TERM_SELECT) {
        for (uint32_t i = 0; i < count; i++)
            row[i] = rows[node->operands[1 + !first[i]]][i];
    } else if (node->kind == TERM_LOOKUP) {
        const struct term_node *array = term_at(samples->terms, node->operands[0]);
        for (uint32_t i = 0; i < count; i++)
            row[i] = rows[array->operands[MIN(rows[node->operands[1]][i], array->count - 1)]][i];
    } else {
        bool is_set = term_kind_is_set(node->kind);
        if (!is_set)
            memcpy(row, first, count * sizeof *row);
        for (uint32_t at = !is_set; at < node->count; at++)
            fold(term_operations[node->kind], row, rows[node->operands[at]], count);
    }
}

static const uint32_t *evaluate(struct samples *samples, term number)
{
    struct terms *terms = samples->terms;
    const struct term_node *node = term_at(terms, number);
    uint32_t *row = arena_array(terms->arena, uint32_t, samples->count);
    for (uint32_t i = 0, count = samples->count, value = node->value; i < count; i++)
        row[i] = value;
    for (uint32_t i = 0; node->kind == TERM_INPUT && i < samples->count; i++)
        row[i] = samples->inputs ? samples->inputs[i][node->value]
                                 : draw(samples, term_range(terms, number), i);
    if (node->count && node->kind != TERM_ARRAY)
        evaluate_operation(samples, node, row);
    terms->work += (int64_t)samples->count * (4 + node->count / 8);
    return row;
}

const uint32_t *samples_of(struct samples *samples, term wanted)
{
    while (samples->rows.count <= wanted)
        array_push(samples->terms->arena, &samples->rows,
                   evaluate(samples, (term)samples->rows.count));
    return samples->rows.items[wanted];
}

bool samples_agree(struct samples *samples, term left, term right)
{
    const uint32_t *first = samples_of(samples, left);
    return !memcmp(first, samples_of(samples, right), samples->count * sizeof *first);
}

bool samples_are_uniform(struct samples *samples, term number)
{
    const uint32_t *row = samples_of(samples, number);
    return !memcmp(row, row + 1, (samples->count - 1) * sizeof *row);
}

static bool meets_assumptions(struct samples *samples, uint32_t sample)
{
    array_each(assumed, &samples->terms->assumed)
        if (!range_holds(term_range(samples->terms, *assumed),
                         samples_of(samples, *assumed)[sample]))
            return false;
    return true;
}

int samples_find_difference(struct samples *samples, term left, term right)
{
    const uint32_t *first = samples_of(samples, left), *second = samples_of(samples, right);
    for (uint32_t sample = 0; sample < samples->count; sample++)
        if (first[sample] != second[sample] && meets_assumptions(samples, sample))
            return (int)sample;
    return -1;
}

bool samples_refute(struct terms *terms, term left, term right, uint32_t most_rounds)
{
    struct samples samples = {terms, NULL, MOST_SAMPLES, {most_rounds}};
    for (term number = 0; number < terms_count(terms); number++)
        if (term_is(terms, number, TERM_CONSTANT) || term_is(terms, number, TERM_EQUAL))
            array_push(terms->arena, &samples.constants, term_at(terms, number)->value);
    for (size_t round = 0; round < most_rounds && round * terms_count(terms) < TERMS_OF_ALL_ROUNDS;
         round++) {
        samples.rows.count = 0;
        if (samples_find_difference(&samples, left, right) >= 0)
            return true;
    }
    return false;
}
