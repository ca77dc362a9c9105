/* Finding how often a loop repeats.
 *
 *     do { head; if (c) rest; } while (c)   =>   for (n times) { head; rest; }  head;
 *
 * n has a formula where c compares inductions with limits. Where c follows from constants alone, as
 * in `step /= 2`, n is found by running it.
 */
#include "compile/loop/induction.h"
#include "compile/loop/passes.h"
#include "compile/region/copy.h"
#include "compile/region/fold.h"
#include "compile/region/overlap.h"

#include <sys/param.h>

enum { MOST_TRIPS_RUN = 256, MOST_STEP = 1 << 16, MOST_FORMULA_SIZE = 64 };

/* A side of a comparison, which changes by `step` in each trip until it leaves its type. */
struct side {
    struct expr *first; /* in the copy */
    exact step;
    unsigned bits;
    struct range type;
};

static bool read_side(struct copier *copier, const struct region *loop, struct expr *value,
                      struct side *side)
{
    *side = (struct side){.bits = MOST_VALUE_BITS, .type = ANY_VALUE};
    if (varies_in(value, loop)) {
        struct expr *typed = with_constant(value, EXPR_ADD);
        exact offset = typed ? constant_of(value) : 0;
        typed = typed ? typed : value;
        if (typed->kind != EXPR_WRAP && typed->kind != EXPR_CARRIED)
            return false;
        side->bits = typed->bits;
        side->type = range_add(range_of_type(typed->bits, typed->is_signed), exactly(offset));
        struct linear form = linear_of(typed, typed->bits);
        for (const struct term *term = form.terms; term < form.terms + form.count; term++) {
            const struct expr *factor = term->factor, *step = NULL;
            if (!varies_in(factor, loop))
                continue;
            if (factor->kind == EXPR_CARRIED && factor->bits >= typed->bits)
                step = induction_step(variable_of(factor));
            if (!step || !is_constant(step))
                return false;
            side->step =
                exact_wrap(side->step + step->number * term->coefficient, typed->bits, true);
        }
    }
    side->first = copy_expr(copier, value);
    return true;
}

static struct expr *wrapped_gap(const struct side *low, const struct side *high, unsigned bits)
{
    struct linear gap = linear_of(build(EXPR_SUBTRACT, high->first, low->first), bits);
    return build_wrap(linear_build(&gap), bits, false);
}

/* The trips in which low < high + slack. A counter of a word or more is taken not to wrap round
 * past its limit, as the loop would then hardly end. But an unsigned one that counts down to a
 * constant may well do so, where another test ends the loop too. */
static struct expr *trips_below(const struct side *low, const struct side *high, int slack,
                                bool is_only_test)
{
    exact rate = low->step - high->step;
    unsigned bits = MIN(low->bits, high->bits);
    if (rate <= 0 || rate > MOST_STEP || low->step < 0 || high->step > 0)
        return NULL;
    bool counts_down = is_constant(low->first) && !low->step && high->type.low >= 0;
    if ((bits < WORD || (counts_down && !is_only_test)) &&
        (low->step ? high->step || high->first->range.high + slack + rate - 1 > low->type.high
                   : low->first->range.low - slack - rate + 1 < high->type.low))
        return NULL;
    struct expr *gap = build_with(EXPR_ADD, build(EXPR_SUBTRACT, high->first, low->first), slack);
    struct expr *known = bits >= WORD ? wrapped_gap(low, high, bits) : gap;
    if (range_fits(gap->range, WORD, true) && (is_constant(gap) || !is_constant(known)))
        return build_with(EXPR_DIVIDE, build_with(EXPR_ADD, build_with(EXPR_MAX, gap, 0), rate - 1),
                          rate);
    if (gap->range.high > power_of_two(WORD) && !is_constant(known))
        return NULL;
    struct expr *runs = slack ? build_not(build(EXPR_LESS, high->first, low->first))
                              : build(EXPR_LESS, low->first, high->first);
    struct expr *last = build_with(EXPR_ADD, known, slack - 1);
    last = is_constant(last) ? build_with(EXPR_MAX, last, 0) : build_wrap(last, WORD, false);
    if (!range_fits(last->range, WORD, false))
        return NULL;
    struct expr *trips = build_with(EXPR_ADD, build_with(EXPR_DIVIDE, last, rate), 1);
    return build_select(runs, build_wrap(trips, WORD, false),
                        build_constant(gap->region->routine, 0));
}

/* The trips until the two meet. They may step over each other, where another test ends the loop. */
static struct expr *trips_unequal(const struct side *a, const struct side *b, bool is_only_test)
{
    exact rate = a->step - b->step;
    if (rate < 0)
        return trips_unequal(b, a, is_only_test);
    const struct side *moving = a->step ? a : b, *other = a->step ? b : a;
    if (rate == 0 || rate > MOST_STEP || (moving->bits < WORD && rate != 1) ||
        (other->step ? other->bits != moving->bits || other->type.low != moving->type.low
                     : !range_within(other->first->range, moving->type)))
        return NULL;
    struct expr *gap = wrapped_gap(a, b, moving->bits), *trips = build_with(EXPR_DIVIDE, gap, rate);
    if (!is_only_test)
        trips = build_select(build_with(EXPR_EQUAL, build_with(EXPR_REMAINDER, gap, rate), 0),
                             trips, build_constant(gap->region->routine, UINT32_MAX));
    return range_fits(trips->range, WORD, false) ? trips : NULL;
}

static bool is_conjunction(const struct expr *truth)
{
    return truth->kind == EXPR_AND && is_connective(truth);
}

/* The trips before `truth` is first false. The copier is in the loop's first trip. */
static struct expr *trips_by_formula(struct copier *copier, const struct region *loop,
                                     struct expr *truth)
{
    if (is_conjunction(truth)) {
        struct expr *trips[2] = {0};
        for (int i = 0; i < 2; i++)
            if (varies_in(truth->operands[i], loop) &&
                !(trips[i] = trips_by_formula(copier, loop, truth->operands[i])))
                return NULL;
        if (trips[0] && trips[1])
            return build(EXPR_MIN, trips[0], trips[1]);
        return trips[0] || trips[1]
                   ? build_select(copy_expr(copier, truth->operands[trips[0] != NULL]),
                                  trips[!trips[0]], build_constant(copier->to, 0))
                   : NULL;
    }
    struct expr *negated = negated_truth(truth), *comparison = negated ? negated : truth;
    struct side a, b;
    if ((comparison->kind != EXPR_LESS && comparison->kind != EXPR_EQUAL) ||
        !read_side(copier, loop, comparison->operands[0], &a) ||
        !read_side(copier, loop, comparison->operands[1], &b))
        return NULL;
    bool is_only_test = truth == loop->repeats;
    if (comparison->kind == EXPR_EQUAL)
        return negated ? trips_unequal(&a, &b, is_only_test) : NULL;
    return negated ? trips_below(&b, &a, 1, is_only_test) : trips_below(&a, &b, 0, is_only_test);
}

/* Copies into `needed` the values that the expression follows from, if it needs nothing else. */
static bool gather_inputs(const struct region *loop, const struct expr *expr,
                          struct expr *const *values, struct expr **needed, int *steps)
{
    if (!expr || !varies_in(expr, loop))
        return true;
    if (--*steps < 0 || expr->kind == EXPR_LOAD || expr->kind == EXPR_RESULT)
        return false;
    if (expr->kind == EXPR_CARRIED && !needed[expr->number]) {
        needed[expr->number] = values[expr->number];
        return is_constant(values[expr->number]) &&
               gather_inputs(loop, variable_of(expr)->next, values, needed, steps);
    }
    for (int i = 0; i < 3; i++)
        if (!gather_inputs(loop, expr->operands[i], values, needed, steps))
            return false;
    return true;
}

static struct expr *trips_by_running(struct copier *copier, const struct region *loop,
                                     struct expr *const *values)
{
    struct expr **needed = arena_array(copier->to->arena, struct expr *, loop->carried.count);
    int steps = MOST_FORMULA_SIZE;
    if (!gather_inputs(loop, loop->repeats, values, needed, &steps))
        return NULL;
    for (int trips = 0; trips <= MOST_TRIPS_RUN; trips++) {
        begin_trip(copier, loop, NULL, needed);
        struct expr *repeats = copy_expr(copier, loop->repeats);
        if (!is_number(repeats, 1))
            return is_constant(repeats) ? build_constant(copier->to, trips) : NULL;
        end_trip(copier, loop, needed);
    }
    return NULL;
}

static void assume(struct copier *copier, const struct region *loop, const struct expr *truth,
                   bool value)
{
    if (!varies_in(truth, loop))
        return;
    copy_bind(copier, truth, build_constant(copier->to, value));
    if (negated_truth(truth))
        assume(copier, loop, truth->operands[0], !value);
    for (int i = 0; i < 2 && value && is_conjunction(truth); i++)
        assume(copier, loop, truth->operands[i], true);
}

/* Whether nothing but the loop's end reads the condition, or a part of it that `assume` binds. */
static bool only_ends_loop(const struct copier *copier, const struct region *loop,
                           const struct expr *truth)
{
    if (!varies_in(truth, loop))
        return true;
    if (uses_of(&copier->uses, truth) > 1)
        return false;
    return !(negated_truth(truth) || is_conjunction(truth)) ||
           (only_ends_loop(copier, loop, truth->operands[0]) &&
            only_ends_loop(copier, loop, truth->operands[1]));
}

/* Whether the last trip does all that the others do, as in `do ... while`. A loop that stores to a
 * new place in each trip cannot have 2^32 of them. */
static bool is_tested_last(const struct copier *copier, const struct region *loop)
{
    bool has_store = false;
    array_each(statement, &loop->body)
        has_store |= (*statement)->kind == EXPR_STORE &&
                     is_constant((*statement)->operands[GUARD_OF]) &&
                     varies_in((*statement)->operands[ADDRESS], loop);
    return has_store && only_ends_loop(copier, loop, loop->repeats);
}

/* Replaces the values by the results. */
static void copy_repeats(struct copier *copier, const struct region *loop, struct expr *trips,
                         struct expr **values)
{

    struct region *copy = open_copy(copier, loop, trips);
    struct expr **starts = carry_values(copier, loop, copy, values);
    begin_trip(copier, loop, NULL, starts);
    assume(copier, loop, loop->repeats, true);
    copy_body(copier, loop);
    close_copy(copier, loop, copy, starts, values);
}

/* `for (x = from; x < from + 8; x++)` has 8 trips unless the sum wraps, so it becomes a loop of a
 * constant count inside an `if`. */
static void copy_guarded_repeats(struct copier *copier, const struct region *loop,
                                 struct expr *trips, struct expr **values)
{
    if (trips->kind != EXPR_SELECT || !is_constant(trips->operands[1]) ||
        !is_number(trips->operands[2], 0)) {
        copy_repeats(copier, loop, trips, values);
        return;
    }
    struct region *guard = open_copy(copier, loop, trips->operands[0]);
    struct expr **starts = carry_values(copier, loop, guard, values);
    copy_repeats(copier, loop, trips->operands[1], values);
    close_with_values(copier, loop, guard, starts, values);
}

static bool count_loop(struct copier *copier, const struct region *loop)
{
    if (loop->trips)
        return false;
    struct expr **values = copy_initial_values(copier, loop);
    begin_trip(copier, loop, NULL, values);
    struct expr *trips = trips_by_formula(copier, loop, loop->repeats);
    if (!trips && !(trips = trips_by_running(copier, loop, values)))
        return false;
    copier->has_changed = true;
    if (is_tested_last(copier, loop)) {
        copy_repeats(copier, loop, build_wrap(build_with(EXPR_ADD, trips, 1), WORD, false), values);
    } else {
        copy_guarded_repeats(copier, loop, trips, values);
        begin_trip(copier, loop, NULL, values);
        assume(copier, loop, loop->repeats, false);
        /* The loops that it guards have no trips now, and are not counted a second time. */
        array_each(statement, &loop->body) {
            const struct region *inner = (*statement)->loop;
            if (inner && is_live(copier, *statement) && inner->trips &&
                is_number(copy_expr(copier, inner->trips), 0))
                bind_results(copier, inner, copy_initial_values(copier, inner));
            else
                copy_statement(copier, *statement);
        }
        end_trip(copier, loop, values);
    }
    bind_results(copier, loop, values);
    return true;
}

struct routine *count_loops(struct routine *routine, struct arena *arena)
{
    bool has_uncounted = false;
    array_each(region, &routine->regions)
        has_uncounted |= (*region)->parent && !(*region)->trips;
    if (!has_uncounted)
        return routine;
    return rewrite_routine(&(struct copier){count_loop}, routine, arena);
}
