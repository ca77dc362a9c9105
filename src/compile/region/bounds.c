/* The range of an operation, from those of its operands. */
#include "compile/region/bounds.h"

#include <sys/param.h>

static struct range negated(struct range a)
{
    return (struct range){-a.high, -a.low};
}

static struct range magnitude(struct range a)
{
    return (struct range){MAX(0, MAX(a.low, -a.high)), MAX(-a.low, a.high)};
}

static struct range bitwise(enum expr_kind kind, struct range a, struct range b)
{
    if (a.low == a.high && b.low == b.high)
        return exactly(kind == EXPR_AND  ? a.low & b.low
                       : kind == EXPR_OR ? a.low | b.low
                                         : a.low ^ b.low);
    if (kind == EXPR_AND && (a.low >= 0 || b.low >= 0))
        return (struct range){
            0, MIN(a.low >= 0 ? a.high : RANGE_LIMIT, b.low >= 0 ? b.high : RANGE_LIMIT)};
    struct range both = range_hull(a, b);
    struct range type = range_of_type(MAX(1, range_bits(both)), both.low < 0);
    return range_add(type, exactly(0)); /* which makes too wide a range ANY_VALUE */
}

static struct range shifted_right(struct range a, struct range count)
{
    int least = (int)MAX(0, MIN(count.low, MOST_SHIFT)),
        most = (int)MAX(0, MIN(count.high, MOST_SHIFT));
    return (struct range){MIN(a.low >> least, a.low >> most), MAX(a.high >> least, a.high >> most)};
}

static struct range quotient(struct range a, struct range b)
{
    if (b.low == b.high && b.low != 0)
        return range_hull(exactly(a.low / b.low), exactly(a.high / b.low));
    struct range toward_zero = range_hull(a, exactly(0));
    return b.low >= 0 ? toward_zero : range_hull(toward_zero, negated(a));
}

static struct range rest(struct range a, struct range b)
{
    if (a.low == a.high && b.low == b.high && b.low != 0)
        return exactly(a.low % b.low);
    exact most = MAX(magnitude(b).high - 1, 0);
    return (struct range){MAX(MIN(a.low, 0), -most), MIN(MAX(a.high, 0), most)};
}

/* An arm that the condition compares with something is bounded by that. */
static struct range arm(const struct expr *select, bool is_taken)
{
    const struct expr *truth = select->operands[0], *value = select->operands[is_taken ? 1 : 2];
    struct range range = value->range;
    if (truth->kind != EXPR_LESS || truth->operands[0] != value)
        return range;
    struct range limit = truth->operands[1]->range;
    if (is_taken)
        range.high = MAX(range.low, MIN(range.high, limit.high - 1));
    else
        range.low = MIN(range.high, MAX(range.low, limit.low));
    return range;
}

static struct range wrapped(const struct expr *wrap, struct range a)
{
    struct range type = range_of_type(wrap->bits, wrap->is_signed);
    exact low = exact_wrap(a.low, wrap->bits, wrap->is_signed);
    struct range moved = {low, low + (a.high - a.low)};
    return range_within(moved, type) ? moved : type;
}

static struct range across_lanes(const struct expr *shape, uint32_t lanes, struct range range,
                                 struct range other)
{
    struct range word = range_of_type(WORD, true);
    if (shape->kind == EXPR_SLIDE)
        return range_hull(range, other);
    if (shape->kind == EXPR_PAIR_SUMS)
        range = range_multiply(range_hull(range, other), exactly(2));
    else if (shape->kind == EXPR_GROUP_SUM || shape->number == EXPR_ADD)
        range = range_multiply(range, exactly(lanes / shape->lanes));
    else
        return shape->number == EXPR_MIN || shape->number == EXPR_MAX
                   ? range
                   : bitwise(EXPR_XOR, range, range_hull(range, exactly(0)));
    return range_within(range, word) ? range : word;
}

/* a * t + b * (c - t), with t from 0 to c, lies between a * c and b * c. */
static bool is_blend(const struct expr *first, const struct expr *second, struct range *range)
{
    for (int i = 0; i < 4 && first->kind == EXPR_MULTIPLY && second->kind == EXPR_MULTIPLY; i++) {
        const struct expr *weight = first->operands[i % 2], *rest = second->operands[i / 2];
        if (rest->kind != EXPR_SUBTRACT || rest->operands[1] != weight || weight->range.low < 0 ||
            rest->range.low < 0)
            continue;
        *range = range_multiply(
            range_hull(first->operands[!(i % 2)]->range, second->operands[!(i / 2)]->range),
            rest->operands[0]->range);
        return true;
    }
    return false;
}

static struct range sum(const struct expr *a, const struct expr *b)
{
    struct range plain = range_add(a->range, b->range), blend;
    if (!is_blend(a, b, &blend) && !is_blend(b, a, &blend))
        return plain;
    return range_within(blend, plain) ? blend : plain;
}

struct range bounds_of(const struct expr *shape)
{
    if (shape->kind == EXPR_ADD)
        return sum(shape->operands[0], shape->operands[1]);
    if (shape->kind == EXPR_SELECT)
        return range_hull(arm(shape, true), arm(shape, false));
    struct range a = shape->operands[0]->range;
    uint32_t lanes = shape->operands[0]->lanes;
    struct range b = shape->operands[1] ? shape->operands[1]->range : a;
    switch (shape->kind) {

    case EXPR_SUBTRACT:
        return range_add(a, negated(b));
    case EXPR_MULTIPLY:
        return shape->operands[0] == shape->operands[1] ? range_multiply(magnitude(a), magnitude(a))
                                                        : range_multiply(a, b);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_XOR:
        return bitwise(shape->kind, a, b);
    case EXPR_SHIFT_LEFT:
        return range_multiply(a, (struct range){power_of_two(MAX(0, MIN(b.low, MOST_SHIFT))),
                                                power_of_two(MAX(0, MIN(b.high, MOST_SHIFT)))});

    case EXPR_WRAP:
        return wrapped(shape, a);
    case EXPR_SHIFT_RIGHT:
        return shifted_right(a, b);
    case EXPR_DIVIDE:
        return quotient(a, b);
    case EXPR_REMAINDER:
        return rest(a, b);
    case EXPR_MIN:
        return (struct range){MIN(a.low, b.low), MIN(a.high, b.high)};
    case EXPR_MAX:
        return (struct range){MAX(a.low, b.low), MAX(a.high, b.high)};
    case EXPR_ABS:
        return magnitude(a);
    case EXPR_LESS:
        return (struct range){a.high < b.low, a.low < b.high};
    case EXPR_EQUAL:
        return (struct range){a.low == b.high && b.low == a.high,
                              a.low <= b.high && b.low <= a.high};
    case EXPR_COUNT_ONES:
        return a.low == a.high ? exactly(__builtin_popcountll((uint64_t)a.low))
                               : (struct range){0, range_bits(a)};
    case EXPR_BIT_LENGTH:
        return (struct range){range_bits(exactly(a.low)), range_bits(a)};
    default:
        return across_lanes(shape, lanes, a, b);
    }
}
