/* The store of terms, their ranges, and what the reference assumes of them. */
#include "compile/proof/terms.h"

#include <string.h>
#include <sys/param.h>

enum {
    WORDS_BESIDE_A_NODE = 16,
    MOST_MOVES_FOR_EACH = 8, /* of an insertion sort, before it gives way to qsort */
};

const enum word_operation term_operations[TERM_KIND_COUNT] = {
    [TERM_XOR] = WORD_XOR,
    [TERM_AND] = WORD_AND,
    [TERM_OR] = WORD_OR,
    [TERM_PRODUCT] = WORD_MULTIPLY,
    [TERM_LEAST] = WORD_LEAST,
    [TERM_GREATEST] = WORD_GREATEST,
    [TERM_SHIFT_LEFT] = WORD_SHIFT_LEFT,
    [TERM_SHIFT_RIGHT] = WORD_SHIFT_RIGHT,
    [TERM_DIVIDE] = WORD_DIVIDE,
    [TERM_REMAINDER] = WORD_REMAINDER,
    [TERM_LESS] = WORD_LESS,
};

void terms_start(struct terms *terms, struct arena *arena)
{
    *terms = (struct terms){arena, {arena}, .interval_numbers = {arena}};
}

/* A coefficient counts as signed, so that a difference has a range. */
static struct range range_of_sum(const struct terms *terms, const struct term_node *sum)
{
    struct range by_steps = range_of_constant(sum->value);
    uint32_t low = sum->value;
    uint64_t span = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        struct range own = term_range(terms, sum->operands[i]);
        uint32_t coefficient = term_coefficients(sum)[i];
        bool falls = coefficient >> 31;
        low += coefficient * (falls ? own.high : own.low);
        span = MIN(span + (uint64_t)(falls ? -coefficient : coefficient) * (own.high - own.low),
                   UINT32_MAX);
        by_steps = range_apply(WORD_ADD, by_steps,
                               range_apply(WORD_MULTIPLY, own, range_of_constant(coefficient)));
        if (span == UINT32_MAX && (by_steps.possible & ~by_steps.sure) == UINT32_MAX)
            return ANY_WORD;
    }
    return range_in_both(range_from(low, span), by_steps);
}

static struct range range_of_node(const struct terms *terms, const struct term_node *node)
{
    struct range value = range_of_constant(node->value);
    if (node->count == 0)
        return node->kind == TERM_CONSTANT ? value : ANY_WORD;
    struct range first = term_range(terms, node->operands[0]);
    switch (node->kind) {
    case TERM_SUM:
        return range_of_sum(terms, node);
    case TERM_EQUAL:
        return range_apply(WORD_EQUAL, first, value);
    case TERM_FIELD:
        return range_apply(WORD_SHIFT_RIGHT, range_apply(WORD_AND, first, value),
                           range_of_constant(word_trailing_zeros(node->value)));
    case TERM_SELECT:
        return range_in_either(term_range(terms, node->operands[1]),
                               term_range(terms, node->operands[2]));
    case TERM_ARRAY:
        for (uint32_t i = 1; i < node->count; i++)
            first = range_in_either(first, term_range(terms, node->operands[i]));
        return first;
    case TERM_LOOKUP:
        return first;
    default:
        for (uint32_t i = 1; i < node->count; i++)
            first = range_apply(term_operations[node->kind], first,
                                term_range(terms, node->operands[i]));
        return term_kind_is_set(node->kind) ? range_apply(term_operations[node->kind], first, value)
                                            : first;
    }
}

/* What an assumption about a sum with another constant says of the one in `words`. */
static struct range assumed_range(struct terms *terms)
{
    struct term_node *sum = (struct term_node *)terms->words.items;
    uint32_t offset = sum->value;
    sum->value = 0;
    term base = sum->count == 1 && term_coefficients(sum)[0] == 1
                    ? sum->operands[0]
                    : interner_find(&terms->nodes, terms->words.items, terms->words.count);
    uint32_t number = base == NO_TERM ? MAP_ABSENT : map_get(&terms->interval_numbers, base);
    if (number == MAP_ABSENT)
        return ANY_WORD;
    return range_from(terms->intervals.items[number].low + offset,
                      terms->intervals.items[number].span);
}

static uint32_t *start_node(struct terms *terms, struct term_node node)
{
    terms->words.count = TERM_HEADER_WORDS + node.count * (node.kind == TERM_SUM ? 2 : 1);
    array_reserve(terms->arena, &terms->words, terms->words.count);
    memcpy(terms->words.items, &node, sizeof node);
    return terms->words.items + TERM_HEADER_WORDS;
}

static term finish_node(struct terms *terms)
{
    term number = interner_add(&terms->nodes, terms->words.items, terms->words.count);
    terms->work += (int64_t)terms->words.count;
    if (number == terms->facts.count) {
        terms->work += WORK_TO_KEEP_A_WORD * (int64_t)(terms->words.count + WORDS_BESIDE_A_NODE);
        array_push(terms->arena, &terms->facts,
                   (struct term_facts){range_of_node(terms, term_at(terms, number))});
    }
    struct term_facts *facts = &terms->facts.items[number];
    if (terms->intervals.count && term_is(terms, number, TERM_SUM))
        facts->range = range_in_both(facts->range, assumed_range(terms));
    return number;
}

term term_intern(struct terms *terms, struct term_node node, const term *operands,
                 const uint32_t *coefficients)
{
    uint32_t *words = start_node(terms, node);
    if (operands)
        memcpy(words, operands, node.count * sizeof *words);
    if (node.kind == TERM_SUM && coefficients)
        memcpy(words + node.count, coefficients, node.count * sizeof *words);
    return finish_node(terms);
}

term term_constant(struct terms *terms, uint32_t value)
{
    return term_intern(terms, (struct term_node){TERM_CONSTANT, value}, NULL, NULL);
}

term term_input(struct terms *terms, uint32_t address)
{
    return term_intern(terms, (struct term_node){TERM_INPUT, address}, NULL, NULL);
}

static term or_its_value(struct terms *terms, term number)
{
    struct range range = term_range(terms, number);
    return range.low == range.high && !term_is(terms, number, TERM_CONSTANT)
               ? term_constant(terms, range.low)
               : number;
}

term term_make(struct terms *terms, struct term_node node, const term *operands)
{
    return or_its_value(terms, term_intern(terms, node, operands, NULL));
}

term term_make_pending(struct terms *terms, enum term_kind kind, uint32_t value, size_t first)
{
    uint32_t count = (uint32_t)(terms->pending.count - first);
    uint32_t *words = start_node(terms, (struct term_node){kind, value, count});
    for (uint32_t i = 0; i < count; i++) {
        words[i] = term_pending(terms, first + i);
        if (kind == TERM_SUM)
            words[count + i] = (uint32_t)terms->pending.items[first + i];
    }
    terms->pending.count = first;
    return or_its_value(terms, finish_node(terms));
}

static int compare_entries(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Most are a sorted run and a few more. */
void term_sort_pending(struct terms *terms, size_t first)
{
    size_t count = terms->pending.count - first, moves = 0;
    uint64_t *entries = count ? terms->pending.items + first : NULL;
    for (size_t i = 1; i < count; i++) {
        uint64_t entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1] > entry; at--, moves++)
            entries[at] = entries[at - 1];
        entries[at] = entry;
        if (moves > MOST_MOVES_FOR_EACH * count) {
            sort_items(entries, count, sizeof *entries, compare_entries);
            break;
        }
    }
    terms->work += (int64_t)(count + moves);
}

term term_narrow(struct terms *terms, term known, struct range range)
{
    terms->facts.items[known].range = range_in_both(term_range(terms, known), range);
    return or_its_value(terms, known);
}

/* ---- Assumptions */

/* An index is the same sum as its address but for the constant, wherever its array is put. */
static void assume_of_base(struct terms *terms, term known, struct range range)
{
    term base = term_affine(terms, known, 1, -term_offset(terms, known));
    struct term_interval interval = {range.low - term_offset(terms, known), range.high - range.low};
    uint32_t number = map_get(&terms->interval_numbers, base);
    if (number == MAP_ABSENT || interval.span < terms->intervals.items[number].span) {
        map_put(&terms->interval_numbers, base, (uint32_t)terms->intervals.count);
        array_push(terms->arena, &terms->intervals, interval);
    }
    if (base != known && interval.span <= UINT32_MAX - interval.low)
        term_assume(terms, base, interval.low, interval.low + interval.span);
}

static void assume_of_operands(struct terms *terms, const struct term_node *node, bool holds)
{
    const term *operands = node->operands;
    if (node->kind == TERM_SUM && node->count == 1 && node->value == 1 &&
        term_coefficients(node)[0] == UINT32_MAX) {
        term_assume(terms, operands[0], !holds, !holds);
    } else if (node->kind == TERM_AND && holds) {
        for (uint32_t i = 0; i < node->count; i++)
            term_assume(terms, operands[i], 1, UINT32_MAX);
    } else if (node->kind == TERM_EQUAL && (holds || node->value == 0)) {
        term_assume(terms, operands[0], holds ? node->value : 1, holds ? node->value : UINT32_MAX);
    } else if (node->kind == TERM_LESS) {
        term lower = operands[!holds], upper = operands[holds];
        term_assume(terms, lower, 0, term_range(terms, upper).high - holds);
        term_assume(terms, upper, term_range(terms, lower).low + holds, UINT32_MAX);
    }
}

void term_assume(struct terms *terms, term known, uint32_t low, uint32_t high)
{
    struct term_facts *facts = &terms->facts.items[known];
    struct range range = range_in_both(facts->range, range_from(low, high - low));
    if (range.low == facts->range.low && range.high == facts->range.high)
        return;
    if (!facts->is_assumed)
        array_push(terms->arena, &terms->assumed, known);
    *facts = (struct term_facts){range, true};
    if (range.low == range.high && range.low <= 1)
        assume_of_operands(terms, term_at(terms, known), range.low);
    assume_of_base(terms, known, range);
}
