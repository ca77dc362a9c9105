/* Numbers the trips of a loop from 0, whether it runs over one range or a list. */
#include "sync/repair/matches.h"

int sync_direction_of(const struct statement *loop)
{
    bool rises = true, falls = true;
    for (const struct range *range = loop->range; range->next; range = range->next) {
        const struct expression *low = range->low, *next = range->next->low;
        bool is_known = low->kind == EXPRESSION_NUMBER && next->kind == EXPRESSION_NUMBER &&
                        !range->high && !range->next->high;
        rises &= is_known && low->number < next->number;
        falls &= is_known && low->number > next->number;
    }
    return rises ? 1 : falls ? -1 : 0;
}

static const struct expression zero = {EXPRESSION_NUMBER}, one = {EXPRESSION_NUMBER, .number = 1};

static const struct expression *node(struct arena *arena, struct expression expression)
{
    return arena_copy(arena, &expression, 1, sizeof expression);
}

static const struct expression *binary(struct arena *arena, const struct expression *left,
                                       enum operator_kind kind, const struct expression *right)
{
    if ((kind == EXPRESSION_ADD || kind == EXPRESSION_SUBTRACT) && is_zero(right))
        return left;
    if (kind == EXPRESSION_ADD && is_zero(left))
        return right;
    return node(arena, (struct expression){kind, .operands = {left, right}});
}

static const struct expression *choice(struct arena *arena, const struct expression *condition,
                                       const struct expression *then,
                                       const struct expression *otherwise)
{
    return node(arena,
                (struct expression){EXPRESSION_CHOICE, .operands = {condition, then, otherwise}});
}

static const struct expression *length_of(struct arena *arena, const struct range *range)
{
    return !range->high
               ? &one
               : choice(arena, binary(arena, range->low, EXPRESSION_LESS, range->high),
                        binary(arena, range->high, EXPRESSION_SUBTRACT, range->low), &zero);
}

static const struct expression *lies_in(struct arena *arena, const struct expression *trip,
                                        const struct range *range)
{
    return !range->high ? binary(arena, trip, EXPRESSION_EQUAL, range->low)
                        : binary(arena, binary(arena, trip, EXPRESSION_AT_LEAST, range->low),
                                 EXPRESSION_AND, binary(arena, trip, EXPRESSION_LESS, range->high));
}

/* Of a trip in this range or a later one, after `before` others. */
static const struct expression *position_from(struct arena *arena, const struct expression *trip,
                                              const struct range *range,
                                              const struct expression *before)
{
    const struct expression *within =
        range->high ? binary(arena, trip, EXPRESSION_SUBTRACT, range->low) : &zero;
    const struct expression *here = binary(arena, before, EXPRESSION_ADD, within);
    if (!range->next)
        return here;
    before = binary(arena, before, EXPRESSION_ADD, length_of(arena, range));
    return choice(arena, lies_in(arena, trip, range), here,
                  position_from(arena, trip, range->next, before));
}

const struct expression *sync_position_in(struct arena *arena, const struct statement *loop)
{
    const struct expression *trip =
        node(arena, (struct expression){EXPRESSION_VARIABLE, .variable = loop->variable});
    return position_from(arena, trip, loop->range, &zero);
}
