/* Sums and products are done value by value, and each pair of sets only once. */
#include "compile/proof/value_sets.h"

enum { MOST_VALUES = 1 << 14, MOST_VALUES_OF_A_RANGE = 256, MOST_DEPTH = 24, WORK_OF_A_VALUE = 16 };

struct value_sets value_sets_create(struct terms *terms)
{
    return (struct value_sets){terms, {terms->arena}, {terms->arena}, .of_term = {terms->arena}};
}

static value_set make_set(struct value_sets *sets, uint32_t *values, size_t count)
{
    sort_items(values, count, sizeof *values, compare_uint32);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[kept - 1])
            values[kept++] = values[i];
    sets->terms->work += WORK_OF_A_VALUE * (int64_t)count;
    return interner_add(&sets->sets, values, kept);
}

static value_set only(struct value_sets *sets, uint32_t value)
{
    return make_set(sets, &value, 1);
}

static value_set apply(struct value_sets *sets, enum word_operation operation, value_set left,
                       value_set right)
{
    if (left == ANY_VALUE || right == ANY_VALUE)
        return ANY_VALUE;
    size_t rows = interner_length(&sets->sets, left), columns = interner_length(&sets->sets, right);
    size_t count = rows * columns;
    if (count > MOST_VALUES)
        return ANY_VALUE;
    uint32_t number =
        interner_add(&sets->operations, (const uint32_t[]){operation, left, right}, 3);
    if (number < sets->results.count)
        return sets->results.items[number];
    struct arena *arena = arena_create();
    uint32_t *values = arena_array(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        values[i] = word_apply(operation, sets->sets.sequences.items[left][i / columns],
                               sets->sets.sequences.items[right][i % columns]);
    array_push(sets->terms->arena, &sets->results, make_set(sets, values, count));
    arena_destroy(arena);
    return array_last(&sets->results);
}

static value_set set_of_range(struct value_sets *sets, struct range range)
{
    if (range.high - range.low >= MOST_VALUES_OF_A_RANGE)
        return ANY_VALUE;
    uint32_t values[MOST_VALUES_OF_A_RANGE], count = range.high - range.low + 1;
    for (uint32_t i = 0; i < count; i++)
        values[i] = range.low + i;
    return make_set(sets, values, count);
}

static value_set set_of_array(struct value_sets *sets, const struct term_node *array)
{
    struct arena *arena = arena_create();
    uint32_t *values = arena_array(arena, uint32_t, array->count), count = 0;
    for (; count < array->count && term_is(sets->terms, array->operands[count], TERM_CONSTANT);
         count++)
        values[count] = term_at(sets->terms, array->operands[count])->value;
    value_set set = count == array->count ? make_set(sets, values, count) : ANY_VALUE;
    arena_destroy(arena);
    return set;
}

static value_set find_set(struct value_sets *sets, term word, int depth)
{
    if (map_get(&sets->of_term, word) != MAP_ABSENT)
        return map_get(&sets->of_term, word) - 1;
    const struct term_node *node = term_at(sets->terms, word);
    value_set set = ANY_VALUE;
    if ((node->kind == TERM_SUM || node->kind == TERM_PRODUCT) && depth < MOST_DEPTH) {
        set = only(sets, node->value);
        for (uint32_t i = 0; i < node->count && set != ANY_VALUE; i++) {
            value_set own = find_set(sets, node->operands[i], depth + 1);
            set = node->kind == TERM_PRODUCT ? apply(sets, WORD_MULTIPLY, set, own)
                                             : apply(sets, WORD_ADD, set,
                                                     apply(sets, WORD_MULTIPLY, own,
                                                           only(sets, term_coefficients(node)[i])));
        }
    } else if (node->kind == TERM_LOOKUP) {
        set = find_set(sets, node->operands[0], depth);
    } else if (node->kind == TERM_ARRAY) {
        set = set_of_array(sets, node);
    }
    if (set == ANY_VALUE && node->kind != TERM_ARRAY)
        set = set_of_range(sets, term_range(sets->terms, word));
    map_put(&sets->of_term, word, set + 1);
    return set;
}

value_set value_set_of(struct value_sets *sets, term word)
{
    return find_set(sets, word, 0);
}

bool value_set_beats_range(struct value_sets *sets, term word)
{
    const struct term_node *node = term_at(sets->terms, word);
    bool beats = node->kind == TERM_PRODUCT ||
                 (node->kind == TERM_LOOKUP && value_set_of(sets, node->operands[0]) != ANY_VALUE);
    for (uint32_t i = 0; node->kind == TERM_SUM && i < node->count && !beats; i++)
        beats = value_set_beats_range(sets, node->operands[i]);
    return beats;
}
