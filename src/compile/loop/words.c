/* Splitting values of 64 bits into words. Sums and products need nothing: their low word is that of
 * their operands' low words. What reads higher bits is rewritten in terms of a high word, and a
 * wide value that this makes is `high * 2^32 + low`. */
#include "compile/ir/bits.h"
#include "compile/loop/passes.h"
#include "compile/region/copy.h"
#include "compile/region/fold.h"
#include "compile/region/linear.h"

struct splitter {
    uint32_t least_lanes;
    const struct vector_unit *unit;
    struct map high_words; /* by the id of a new expression */
};

static struct expr *low_of(struct expr *value)
{
    struct expr *whole = unwrapped(value, WORD);
    for (int side = 0; side < 2 && whole->kind == EXPR_ADD; side++)
        if (with_constant(whole->operands[side], EXPR_MULTIPLY) &&
            exact_wrap(constant_of(whole->operands[side]), WORD, false) == 0)
            return low_of(whole->operands[!side]);
    return build_wrap(value, WORD, false);
}

static struct expr *joined(struct expr *high, struct expr *low, bool is_signed)
{
    return build(EXPR_ADD,
                 build_with(EXPR_MULTIPLY, build_wrap(high, WORD, is_signed), power_of_two(WORD)),
                 build_wrap(low, WORD, false));
}

/* Of the product of the two words, each taken as signed or not as its range is. */
static struct expr *high_product(struct expr *a, struct expr *b)
{
    struct expr *x = build_wrap(a, WORD, true), *y = build_wrap(b, WORD, true);
    struct expr *zero = build_constant(a->region->routine, 0);
    struct expr *high = build_with(EXPR_SHIFT_RIGHT, build(EXPR_MULTIPLY, x, y), WORD);
    if (x != a)
        high = build(EXPR_ADD, high, build_select(build_with(EXPR_LESS, x, 0), b, zero));
    if (y != b)
        high = build(EXPR_ADD, high, build_select(build_with(EXPR_LESS, y, 0), x, zero));
    return high;
}

static struct expr *high_of(struct splitter *splitter, struct expr *value);

static struct expr *high_of_product(struct splitter *splitter, struct expr *a, struct expr *b)
{
    int shift = is_constant(b) ? exact_log2(b->number) : -1;
    if (shift >= WORD)
        return build_with(EXPR_MULTIPLY, a, b->number >> WORD);
    if (shift > 0 && fits_word(a->range))
        return build_with(EXPR_SHIFT_RIGHT, a, WORD - shift);
    if (shift > 0)
        return build(EXPR_ADD, build(EXPR_MULTIPLY, high_of(splitter, a), b),
                     build_with(EXPR_SHIFT_RIGHT, low_of(a), WORD - shift));
    struct expr *x = fits_word(a->range) ? a : low_of(a), *y = fits_word(b->range) ? b : low_of(b);
    struct expr *high = high_product(x, y);
    if (x != a)
        high = build(EXPR_ADD, high, build(EXPR_MULTIPLY, high_of(splitter, a), y));
    if (y != b)
        high = build(EXPR_ADD, high, build(EXPR_MULTIPLY, high_of(splitter, b), x));
    return high;
}

/* The bits that a shift by 0 to 31 moves from one word to the other. A shift by 32 is not safe. */
static struct expr *crossing(enum expr_kind kind, struct expr *word, struct expr *count)
{
    return build(kind, build_wrap(build_with(kind, word, 1), WORD, false),
                 build_with(EXPR_XOR, count, WORD - 1));
}

static struct expr *high_of_operation(struct splitter *splitter, struct expr *value)
{
    struct expr *a = value->operands[0], *b = value->operands[1];
    switch (value->kind) {
    case EXPR_WRAP:
        return high_of(splitter, a);
    case EXPR_MULTIPLY:
        return high_of_product(splitter, a, b);
    case EXPR_SELECT:
        return build_select(a, high_of(splitter, b), high_of(splitter, value->operands[2]));
    case EXPR_SHIFT_LEFT: {
        struct expr *count = build_with(EXPR_AND, b, WORD - 1);
        struct expr *near = build(EXPR_OR, build(EXPR_SHIFT_LEFT, high_of(splitter, a), count),
                                  crossing(EXPR_SHIFT_RIGHT, low_of(a), count));
        return build_select(build_with(EXPR_LESS, b, WORD), near, build(EXPR_SHIFT_LEFT, a, count));
    }
    default:
        break;
    }
    struct expr *high = build(value->kind, high_of(splitter, a), high_of(splitter, b));
    if (value->kind == EXPR_SUBTRACT)
        return build(EXPR_SUBTRACT, high, build(EXPR_LESS, low_of(a), low_of(b)));
    if (value->kind != EXPR_ADD || is_number(low_of(b), 0) || low_of(value) == low_of(a) ||
        low_of(value) == low_of(b))
        return high;
    return build(EXPR_ADD, high, build(EXPR_LESS, low_of(value), low_of(a)));
}

/* Bits 32 to 63, in the low bits of an expression. */
static struct expr *high_of(struct splitter *splitter, struct expr *value)
{
    struct routine *routine = value->region->routine;
    uint32_t known = map_get(&splitter->high_words, value->id);
    if (known != MAP_ABSENT)
        return routine->exprs.items[known];
    struct expr *high;
    if (fits_word(value->range))
        high = value->range.low < 0 ? build_with(EXPR_SHIFT_RIGHT, value, WORD - 1)
                                    : build_constant(routine, 0);
    else if (value->lanes < splitter->least_lanes || is_constant(value) || value->kind < EXPR_ADD ||
             value->kind > EXPR_WRAP)
        high = build_with(EXPR_SHIFT_RIGHT, build_wrap(value, MOST_VALUE_BITS, true), WORD);
    else
        high = high_of_operation(splitter, value);
    map_put(&splitter->high_words, value->id, high->id);
    return high;
}

static struct expr *is_below(struct splitter *splitter, struct expr *a, struct expr *b)
{
    bool is_signed = a->range.low < 0 || b->range.low < 0;
    struct expr *x = build_wrap(high_of(splitter, a), WORD, is_signed);
    struct expr *y = build_wrap(high_of(splitter, b), WORD, is_signed);
    return build(EXPR_OR, build(EXPR_LESS, x, y),
                 build(EXPR_AND, build(EXPR_EQUAL, x, y), build(EXPR_LESS, low_of(a), low_of(b))));
}

/* (x + 2^(n-1)) >> n needs no carry between the words, if the low one is shifted first. */
static struct expr *shifted_after_rounding(struct splitter *splitter, struct expr *sum,
                                           struct expr *count)
{
    struct expr *x = with_constant(sum, EXPR_ADD);
    if (!x || !is_constant(count) || count->number < 2 || count->number > WORD ||
        constant_of(sum) != power_of_two(count->number - 1) ||
        !range_fits(x->range, MOST_VALUE_BITS, true))
        return NULL;
    struct expr *low = build_with(EXPR_SHIFT_RIGHT, low_of(x), count->number - 1);
    struct expr *high = build_wrap(high_of(splitter, x), WORD, true);
    return build(EXPR_ADD, build_with(EXPR_MULTIPLY, high, power_of_two(WORD - count->number)),
                 build_with(EXPR_SHIFT_RIGHT, build_with(EXPR_ADD, low, 1), 1));
}

static struct expr *shifted_right(struct splitter *splitter, struct expr *a, struct expr *b)
{
    bool is_signed = a->range.low < 0;
    struct expr *rounded = shifted_after_rounding(splitter, a, b);
    if (rounded)
        return rounded;
    struct expr *high = build_wrap(high_of(splitter, a), WORD, is_signed);
    struct expr *count = build_with(EXPR_AND, b, WORD - 1);
    struct expr *far = build(EXPR_SHIFT_RIGHT, high, count);
    struct expr *is_near = build_with(EXPR_LESS, b, WORD);
    struct expr *low = build(EXPR_SHIFT_RIGHT, low_of(a), count);
    low = build(EXPR_ADD, low,
                is_constant(count)
                    ? build_with(EXPR_MULTIPLY, high, power_of_two(WORD - count->number))
                    : crossing(EXPR_SHIFT_LEFT, high, count));
    return build_select(is_near, joined(far, low, is_signed), far);
}

static struct expr *wide_operation(struct splitter *splitter, enum expr_kind kind, struct expr *a,
                                   struct expr *b)
{
    struct expr *zero = build_constant(a->region->routine, 0);
    struct expr *high = build_wrap(high_of(splitter, a), WORD, false);
    switch (kind) {
    case EXPR_SHIFT_RIGHT:
        return shifted_right(splitter, a, b);
    case EXPR_MIN:
        return build_select(is_below(splitter, a, b), a, b);
    case EXPR_MAX:
        return build_select(is_below(splitter, a, b), b, a);
    case EXPR_ABS:
        return build_select(is_below(splitter, a, zero), build(EXPR_SUBTRACT, zero, a), a);
    case EXPR_LESS:
        return is_below(splitter, a, b);
    case EXPR_EQUAL:
        return build(EXPR_AND, build(EXPR_EQUAL, low_of(a), low_of(b)),
                     build(EXPR_EQUAL, high, build_wrap(high_of(splitter, b), WORD, false)));
    case EXPR_COUNT_ONES:
        return build(EXPR_ADD, build(kind, high, NULL), build(kind, low_of(a), NULL));
    default:
        return build_select(build_with(EXPR_LESS, high, 1), build(kind, low_of(a), NULL),
                            build_with(EXPR_ADD, build(kind, high, NULL), WORD));
    }
}

static struct expr *copy_unsplit(struct copier *copier, const struct expr *old,
                                 struct expr *const inputs[3])
{
    if (old == inputs[0] || old == inputs[1] || old == inputs[2] || is_constant(old))
        return copy_expr(copier, old);
    struct expr shape = *old;
    for (int i = 0; i < 3 && old->operands[i]; i++)
        shape.operands[i] = copy_unsplit(copier, old->operands[i], inputs);
    copier->to->place = old->place;
    return build_like(copier->to, &shape);
}

/* Splitting its inputs may have widened their ranges, so the copy is asked about too. */
static struct expr *copy_if_one_instruction(struct copier *copier, const struct expr *old)
{
    const struct vector_unit *unit = ((const struct splitter *)copier->context)->unit;
    struct expr *inputs[3] = {0};
    if (old->lanes == 1 || !unit->is_one_instruction ||
        !unit->is_one_instruction(copier->from->exprs.items[old->id], inputs))
        return NULL;
    struct expr *copy = copy_unsplit(copier, old, inputs);
    return unit->is_one_instruction(copy, inputs) ? copy : NULL;
}

static struct expr *split_expr(struct copier *copier, const struct expr *old)
{
    struct splitter *splitter = copier->context;
    if (old->lanes < splitter->least_lanes || old->kind < EXPR_SHIFT_RIGHT ||
        old->kind > EXPR_BIT_LENGTH)
        return NULL;
    struct expr *whole = copy_if_one_instruction(copier, old);
    if (whole)
        return whole;
    struct expr *a = copy_expr(copier, old->operands[0]);
    struct expr *b = old->operands[1] ? copy_expr(copier, old->operands[1]) : a;
    bool is_shift = old->kind == EXPR_SHIFT_RIGHT;
    if (fits_word(!is_shift ? range_hull(a->range, b->range) : a->range))
        return NULL;
    copier->to->place = old->place;
    struct expr *value = wide_operation(splitter, old->kind, a, b);
    /* The pieces have wider ranges than the whole had. */
    return build_wrap(value, type_bits(old->range), old->range.low < 0);
}

static bool is_wide(const struct splitter *splitter, const struct expr *expr)
{
    return expr->bits > WORD && expr->lanes >= splitter->least_lanes;
}

static bool split_access(struct copier *copier, const struct expr *old, struct expr *copy)
{
    struct splitter *splitter = copier->context;
    if (!is_wide(splitter, old))
        return false;
    struct expr *address = copy->operands[ADDRESS], *guard = copy->operands[GUARD_OF];
    struct expr *value = copy->operands[STORED], *words[2];
    for (int i = 0; i < 2; i++) {
        struct expr *at = build_with(EXPR_ADD, address, i * WORD_BYTES);
        if (value)
            build_store(at, guard, i ? high_of(splitter, value) : low_of(value), WORD, old->access);
        else
            words[i] = build_load(at, guard, WORD, i && old->is_signed, old->access);
    }
    if (!value)
        copy_bind(copier, old, joined(words[1], words[0], old->is_signed));
    return true;
}

static bool split_variables(struct copier *copier, const struct region *loop)
{
    struct splitter *splitter = copier->context;
    size_t count = loop->carried.count;
    struct expr **values = copy_initial_values(copier, loop);
    struct expr **starts = arena_array(copier->to->arena, struct expr *, count);
    struct expr **highs = arena_array(copier->to->arena, struct expr *, count);
    struct region *copy = open_copy(copier, loop, copy_expr(copier, loop->trips));
    for (size_t i = 0; i < count; i++) {
        const struct expr *old = loop->carried.items[i].start;
        if (!values[i])
            continue;
        if (is_wide(splitter, old))
            highs[i] =
                add_carried(copy, high_of(splitter, values[i]), WORD, old->is_signed, old->lanes);
        starts[i] = add_carried(copy, values[i], highs[i] ? WORD : old->bits,
                                old->is_signed && !highs[i], old->lanes);
        values[i] = highs[i] ? joined(highs[i], starts[i], old->is_signed) : starts[i];
    }
    copy_trip(copier, loop, copy->index, values);
    hand_on(loop, starts, values);
    for (size_t i = 0; i < count; i++)
        values[i] = highs[i] ? high_of(splitter, values[i]) : NULL;
    hand_on(loop, highs, values);
    close_loop(copy, copy_expr(copier, loop->repeats));
    take_results(loop, starts);
    take_results(loop, highs);
    for (size_t i = 0; i < count; i++)
        if (highs[i])
            starts[i] = joined(highs[i], starts[i], loop->carried.items[i].start->is_signed);
    bind_results(copier, loop, starts);
    return true;
}

struct routine *split_into_words(struct routine *routine, uint32_t least_lanes,
                                 const struct vector_unit *unit, struct arena *arena)
{
    struct splitter splitter = {least_lanes, unit, {arena}};
    struct copier copier = {split_variables, split_expr, split_access, .context = &splitter};
    return copy_routine(&copier, routine, arena);
}
