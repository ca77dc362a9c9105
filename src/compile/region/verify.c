/* Walks a routine in the order in which it runs, and stops at the first rule that is broken. */
#include "compile/region/verify.h"

#include "compile/region/order.h"
#include "compile/region/text.h"

struct verifier {
    expr_order *orders;
    bool *is_ready; /* for each expression */
    const struct expr *culprit;
};

unsigned operand_count(enum expr_kind kind)
{
    switch (kind) {
    case EXPR_SELECT:
    case EXPR_STORE:
        return 3;
    case EXPR_WRAP:
    case EXPR_ABS:
    case EXPR_COUNT_ONES:
    case EXPR_BIT_LENGTH:
    case EXPR_GROUP_SUM:
    case EXPR_REDUCE:
        return 1;
    default:
        return kind < EXPR_ADD || kind == EXPR_LOOP ? 0 : 2;
    }
}

static bool fits_a_type(struct range range)
{
    return range_fits(range, MOST_VALUE_BITS, true) || range_fits(range, MOST_VALUE_BITS, false);
}

static const char *lanes_fault(const struct expr *expr)
{
    const struct expr *a = expr->operands[0], *b = expr->operands[1];
    switch (expr->kind) {
    case EXPR_GROUP_SUM:
        return a->lanes % expr->lanes ? "its groups are not whole" : NULL;
    case EXPR_PAIR_SUMS:
        return expr->lanes % 2 || (a->lanes > 1 && a->lanes != expr->lanes) ||
                       (b->lanes > 1 && b->lanes != expr->lanes)
                   ? "its pairs are not whole"
                   : NULL;
    case EXPR_REDUCE:
        if (expr->number == EXPR_MIN || expr->number == EXPR_MAX)
            return fits_a_type(a->range) ? NULL : "its operand fits no type";
        return expr->number == EXPR_ADD || (expr->number >= EXPR_AND && expr->number <= EXPR_XOR)
                   ? NULL
                   : "that kind cannot join lanes";
    default:
        for (size_t i = 0; i < COUNT_OF(expr->operands) && expr->operands[i]; i++)
            if (expr->operands[i]->lanes != 1 && expr->operands[i]->lanes != expr->lanes)
                return "its lanes are not those of its operands";
        return NULL;
    }
}

const char *operands_fault(const struct expr *expr)
{
    enum expr_kind kind = expr->kind;
    const struct expr *a = expr->operands[0], *b = expr->operands[1];
    bool is_shift = kind == EXPR_SHIFT_LEFT || kind == EXPR_SHIFT_RIGHT;
    if (is_shift && !range_within(b->range, (struct range){0, MOST_SHIFT}))
        return "its count may be outside 0 to 63";
    if (kind >= EXPR_SHIFT_RIGHT && kind <= EXPR_BIT_LENGTH &&
        !fits_a_type(b ? range_hull(a->range, b->range) : a->range))
        return "its operands fit no one type";
    if ((kind == EXPR_COUNT_ONES || kind == EXPR_BIT_LENGTH) && a->range.low < 0)
        return "its operand may be negative";
    if (kind == EXPR_SELECT && !is_truth(a))
        return "its condition is not a truth";
    if (kind == EXPR_LOAD || kind == EXPR_STORE) {
        if (!is_truth(b))
            return "its guard is not a truth";
        if (expr->bits < 8 || exact_log2(expr->bits) < 0)
            return "no access has that size";
    }
    return lanes_fault(expr);
}

const char *loop_fault(const struct expr *trips, const struct expr *repeats)
{
    if (trips && (trips->lanes != 1 || !range_fits(trips->range, WORD, false)))
        return "its count of trips is not a scalar from 0 to 2^32 - 1";
    if (repeats && (repeats->lanes != 1 || !is_truth(repeats)))
        return "what repeats it is not a scalar truth";
    return NULL;
}

static bool is_at_hand(const struct verifier *verifier, const struct expr *expr,
                       const struct region *region)
{
    return expr && verifier->is_ready[expr->id] && expr->kind < EXPR_STORE &&
           region_holds(expr->region, region);
}

static const char *region_fault(struct verifier *verifier, const struct region *region);

static const char *inner_loop_fault(struct verifier *verifier, const struct expr *statement)
{
    const struct region *loop = statement->loop;
    if (loop->parent != statement->region || !loop->trips == !loop->repeats)
        return "it has another parent, or not one of a count and a condition";
    if (loop->trips && !is_at_hand(verifier, loop->trips, loop->parent))
        return "its count is not known before it";
    array_each(variable, &loop->carried)
        if (!is_at_hand(verifier, variable->initial, loop->parent))
            return "a variable's first value is not known before it";
    const char *fault = region_fault(verifier, loop);
    if (fault)
        return fault;
    verifier->culprit = statement;
    array_each(variable, &loop->carried) {
        if (!is_at_hand(verifier, variable->next, loop))
            return "a variable's next value is not at hand";
        uint32_t lanes = variable->start->lanes;
        if ((variable->next->lanes != 1 && variable->next->lanes != lanes) ||
            (variable->initial->lanes != 1 && variable->initial->lanes != lanes))
            return "a variable's lanes are not those of its values";
    }
    if (loop->repeats && !is_at_hand(verifier, loop->repeats, loop))
        return "what repeats it is not at hand";
    return loop_fault(loop->trips, loop->repeats);
}

static const char *expr_fault(struct verifier *verifier, const struct expr *expr,
                              const struct region *region)
{
    if (verifier->is_ready[expr->id] || expr->region != region)
        return "it is listed twice, or in another region than its own";
    if (expr->kind == EXPR_LOOP)
        return inner_loop_fault(verifier, expr);
    if (expr->kind == EXPR_RESULT &&
        (expr->loop->parent != region || (size_t)expr->number >= expr->loop->carried.count ||
         !verifier->is_ready[expr->loop->carried.items[expr->number].start->id]))
        return "its loop has not run";
    for (unsigned i = 0; i < operand_count(expr->kind); i++)
        if (!is_at_hand(verifier, expr->operands[i], region))
            return "an operand comes later, or from within a loop";
    return operands_fault(expr);
}

static const char *region_fault(struct verifier *verifier, const struct region *region)
{
    array_each(item, &verifier->orders[region->id]) {
        verifier->culprit = *item;
        const char *fault = expr_fault(verifier, *item, region);
        if (fault)
            return fault;
        verifier->is_ready[(*item)->id] = true;
    }
    return NULL;
}

bool routine_verify(const struct routine *routine, const char *after, makespan_error *error)
{
    struct arena *arena = arena_create();
    struct verifier verifier = {routine_order(arena, routine),
                                arena_array(arena, bool, routine->exprs.count + 1)};
    const char *fault = region_fault(&verifier, routine->body);
    if (!fault && routine->returned && !is_at_hand(&verifier, routine->returned, routine->body)) {
        verifier.culprit = routine->returned;
        fault = "it is returned from within a loop";
    }
    arena_destroy(arena);
    return !fault || fail_with(error, MAKESPAN_INTERNAL, verifier.culprit->place,
                               "after %s, the %s %%%u is wrong: %s", after,
                               EXPR_NAMES[verifier.culprit->kind], verifier.culprit->id, fault);
}
