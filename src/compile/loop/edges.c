/* Index-set splitting. A loop that treats its first and last trips apart, by a clamped subscript or
 * a test for the border, becomes three, and the one in the middle has no such test.
 *
 *     x[i > 0 ? i - 1 : 0]    x[min(i + 1, n - 1)]    if (i + k >= 0 && i + k < n)
 */
#include "compile/loop/induction.h"
#include "compile/loop/passes.h"
#include "compile/region/copy.h"
#include "compile/region/fold.h"
#include "compile/region/overlap.h"

#include <sys/param.h>

enum { MOST_EDGE_TRIPS = 16 };

/* A value as the loop's index, its start or its end, plus a few. */
struct mark {
    enum { NO_MARK, MOVING, START, END } kind;
    exact offset;
};

/* An operation that is known in the middle: a comparison's truth, or which operand it equals. */
struct known {
    const struct expr *expr;
    int outcome;
};

struct splitter {
    const struct region *loop;
    exact head, foot;
    ARRAY(struct known) known;
};

static struct mark mark_of(const struct region *loop, struct expr *value)
{
    /* Where the middle has any trips, the count is not 0. */
    struct expr *count = trips_if_any(loop);
    struct linear form = linear_of(value, WORD), before_end = form;
    if (!fits_word(value->range))
        return (struct mark){NO_MARK};
    if (form.count == 1 && linear_coefficient(&form, loop->index) == 1 &&
        MAX(form.constant, -form.constant) <= MOST_EDGE_TRIPS)
        return (struct mark){MOVING, form.constant};
    if (is_constant(value) && value->number >= -MOST_EDGE_TRIPS && value->number <= MOST_EDGE_TRIPS)
        return (struct mark){START, value->number};
    if (linear_add_expr(&before_end, count, -1) && before_end.count == 0 &&
        before_end.constant <= 0 && before_end.constant >= -MOST_EDGE_TRIPS &&
        range_fits(loop->trips->range, WORD, true))
        return (struct mark){END, before_end.constant};
    return (struct mark){NO_MARK};
}

static void note_if_known(struct splitter *splitter, const struct expr *expr)
{
    struct mark a = mark_of(splitter->loop, expr->operands[0]),
                b = mark_of(splitter->loop, expr->operands[1]);
    int side = b.kind == MOVING;
    struct mark moving = side ? b : a, limit = side ? a : b;
    if (moving.kind != MOVING || limit.kind < START)
        return;
    /* Whether the first operand is the less in the middle, and whether the two must differ. */
    bool is_less = (limit.kind == END) != side;
    int gap = expr->kind == EXPR_EQUAL || (expr->kind == EXPR_LESS && is_less);
    /* No cast changes a value between 0 and the count. */
    splitter->head = MAX(splitter->head, -moving.offset);
    splitter->foot = MAX(splitter->foot, moving.offset);
    if (limit.kind == START)
        splitter->head = MAX(splitter->head, limit.offset - moving.offset + gap);
    else
        splitter->foot = MAX(splitter->foot, moving.offset - limit.offset - 1 + gap);
    int outcome = expr->kind == EXPR_EQUAL ? 0 : expr->kind == EXPR_MIN ? !is_less : is_less;
    array_push(expr->region->routine->arena, &splitter->known, (struct known){expr, outcome});
}

/* Looks through what decides where an access goes and whether it does, but not through data. */
static void search(struct splitter *splitter, const struct expr *expr, bool *is_seen)
{
    if (!expr || !varies_in(expr, splitter->loop) || expr->kind >= EXPR_LOAD || is_seen[expr->id])
        return;
    is_seen[expr->id] = true;
    if (expr->region == splitter->loop && (expr->kind == EXPR_LESS || expr->kind == EXPR_EQUAL ||
                                           expr->kind == EXPR_MIN || expr->kind == EXPR_MAX))
        note_if_known(splitter, expr);
    for (int i = 0; i < 3; i++)
        search(splitter, expr->operands[i], is_seen);
}

static void copy_middle(struct copier *copier, const struct splitter *splitter, struct expr *first,
                        struct expr *trips, struct expr **values)
{
    const struct region *loop = splitter->loop;
    struct region *copy = open_copy(copier, loop, trips);
    struct expr **starts = carry_values(copier, loop, copy, values);
    begin_trip(copier, loop, build(EXPR_ADD, first, copy->index), starts);

    array_each(known, &splitter->known)
        copy_bind(copier, known->expr,
                  known->expr->kind == EXPR_MIN || known->expr->kind == EXPR_MAX
                      ? copy_expr(copier, known->expr->operands[known->outcome])
                      : build_constant(copier->to, known->outcome));
    copy_body(copier, loop);
    close_copy(copier, loop, copy, starts, values);
}

static bool split_loop(struct copier *copier, const struct region *loop)
{
    struct choice choice = choice_for(copier->context, loop);
    if (choice.lanes < 2 || choice.sums_rows)
        return false;
    struct splitter splitter = {loop};
    expr_list accesses = accesses_of(loop);
    bool *is_seen = arena_array(copier->to->arena, bool, copier->uses.length);
    array_each(access, &accesses) {
        if (!is_live(copier, *access))
            continue;
        search(&splitter, (*access)->operands[ADDRESS], is_seen);
        search(&splitter, (*access)->operands[GUARD_OF], is_seen);
    }
    if (!splitter.known.count)
        return false;
    struct expr **values = copy_initial_values(copier, loop),
                *trips = copy_expr(copier, loop->trips);
    struct expr *middle =
        build_with(EXPR_MAX, build_with(EXPR_ADD, trips, -splitter.head - splitter.foot), 0);
    struct expr *head = build_with(EXPR_MIN, trips, splitter.head);
    struct expr *foot =
        build_with(EXPR_MIN, build_with(EXPR_MAX, build_with(EXPR_ADD, trips, -splitter.head), 0),
                   splitter.foot);
    copy_trips(copier, loop, NULL, head, values)->number = NO_CHOICE;
    copy_middle(copier, &splitter, build_constant(copier->to, splitter.head), middle, values);
    copy_trips(copier, loop, build_with(EXPR_ADD, middle, splitter.head), foot, values)->number =
        NO_CHOICE;
    bind_results(copier, loop, values);
    return copier->has_changed = true;
}

struct routine *split_edges(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return rewrite_routine(&(struct copier){split_loop, .context = plan}, routine, arena);
}
