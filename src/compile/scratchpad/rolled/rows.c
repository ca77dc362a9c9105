/* An object that finds no room in memory stays in scratch, as rows of a vector each. A load selects
 * a row and then a lane. A store selects each row's next value, and so a loop that has one carries
 * all the rows as variables. */
#include "compile/scratchpad/rolled/lower.h"

#include <sys/param.h>

void keep_in_rows(struct lowerer *lowerer, uint32_t number)
{
    struct words *words = lowerer->words;
    const struct object *object = &lowerer->routine->objects.items[number];
    uint32_t count = words_of(object), lanes = words->machine->lanes;
    if (count > (uint32_t)words->machine->scratch_words) {
        no_room_for(lowerer, number, lowerer->routine->body->place);
        count = 1;
    }
    lanes = lanes > 1 && powerof2(lanes) && count > lanes ? lanes : 1;
    uint32_t *contents = arena_array(words->arena, uint32_t, count + lanes);
    if (object->contents)
        memcpy(contents, object->contents, MIN(object->bytes, count * WORD_BYTES));
    struct rows *rows = &lowerer->rows[number];
    for (uint32_t first = 0; first < MAX(count, 1); first += lanes) {
        struct word *parts[VLIW_MOST_LANES];
        for (uint32_t lane = 0; lane < lanes; lane++)
            parts[lane] = word_constant(words, contents[first + lane]);
        array_push(words->arena, &rows->values, word_join(words, parts, lanes));
    }
    rows->lanes = lanes;
}

/* Halves the choices by each bit of the index in turn. */
static struct word *choose(struct words *words, struct word *const *given, size_t count,
                           struct word *index)
{
    struct word **choices = arena_copy(words->arena, given, count, sizeof *given);
    for (uint32_t bit = 0; count > 1; bit++, count = (count + 1) / 2) {
        struct word *is_odd =
            word_with(words, VLIW_AND, word_with(words, VLIW_SHIFT_RIGHT, index, bit), 1);
        for (size_t i = 0; i < count; i += 2)
            choices[i / 2] = word_select(words, is_odd, choices[MIN(i + 1, count - 1)], choices[i]);
    }
    return choices[0];
}

static struct word *row_number(struct words *words, const struct rows *rows, struct word *index)
{
    return word_with(words, VLIW_SHIFT_RIGHT, index, exact_log2(rows->lanes));
}

struct word *read_rows(struct words *words, const struct rows *rows, struct word *index)
{
    struct word *row =
        choose(words, rows->values.items, rows->values.count, row_number(words, rows, index));
    struct word *parts[VLIW_MOST_LANES];
    for (uint32_t lane = 0; lane < rows->lanes; lane++)
        parts[lane] = word_lane(words, row, lane);
    return choose(words, parts, rows->lanes, index);
}

void write_rows(struct words *words, struct rows *rows, struct word *index, struct word *value)
{
    struct word *number = row_number(words, rows, index);
    struct word *is_here = word_operation(words, VLIW_EQUAL, word_lane_numbers(words, rows->lanes),
                                          word_with(words, VLIW_AND, index, rows->lanes - 1));
    struct word *changed = word_select(
        words, is_here, value, choose(words, rows->values.items, rows->values.count, number));
    array_each(row, &rows->values)
        *row = word_select(words, word_with(words, VLIW_EQUAL, number, row - rows->values.items),
                           changed, *row);
}

row_list carry_rows(struct lowerer *lowerer, const struct region *loop)
{
    struct words *words = lowerer->words;
    bool *is_carried = arena_array(words->arena, bool, lowerer->routine->objects.count + 1);
    expr_list accesses = accesses_of(loop);
    row_list carried = {0};
    array_each(access, &accesses) {
        const struct expr *root = (*access)->location->root;
        if ((*access)->kind != EXPR_STORE || !root || root->kind != EXPR_OBJECT ||
            is_carried[root->number])
            continue;
        is_carried[root->number] = true;
        array_each(row, &lowerer->rows[root->number].values) {
            word_variable(words, words->open, *row);
            *row = array_last(&words->open->variables).start;
            array_push(words->arena, &carried, row);
        }
    }
    return carried;
}
