/* Unrolling, and unroll-and-jam: copies of an outer loop's body share one run of each inner loop,
 * and so the loads that they have in common. */
#include "compile/loop/induction.h"
#include "compile/loop/lockstep.h"
#include "compile/region/copy.h"
#include "compile/region/fold.h"
#include "compile/region/overlap.h"

#include <sys/param.h>

enum { MOST_PERIOD = 8 };

/* Of a loop once it is unrolled. Addresses and subscripts, which fold away, count too. */
enum { MOST_UNROLLED_SIZE = 6000 };

struct unroller {
    struct plan *plan;
    const uint32_t *sizes;
};

static void unroll_fully(struct copier *copier, const struct region *loop, exact trips)
{
    struct expr **values = copy_initial_values(copier, loop);
    for (exact trip = 0; trip < trips; trip++)
        copy_trip(copier, loop, build_constant(copier->to, trip), values);
    bind_results(copier, loop, values);
    copier->has_changed = true;
}

/* The size that a loop will have if all in it that is small enough is unrolled. */
static exact size_with_inner_unrolled(const struct unroller *unroller, const struct region *loop)
{
    exact size = unroller->sizes[loop->id];
    array_each(statement, &loop->body) {
        const struct region *inner = (*statement)->loop;
        if (!inner)
            continue;
        exact once = size_with_inner_unrolled(unroller, inner);
        exact all = inner->trips ? once * inner->trips->range.high : once;
        size += (all <= MOST_UNROLLED_SIZE ? all : once) - unroller->sizes[inner->id];
    }
    return size;
}

static bool unroll_if_inner(struct copier *copier, const struct region *loop)
{
    const struct unroller *unroller = copier->context;
    bool is_asked = false;
    for (const struct region *outer = loop->parent; outer; outer = outer->parent)
        is_asked |= choice_for(unroller->plan, outer).unrolls_inner;
    struct expr *trips = is_asked ? copy_expr(copier, loop->trips) : NULL;
    if (!trips || !is_constant(trips) ||
        size_with_inner_unrolled(unroller, loop) * trips->number > MOST_UNROLLED_SIZE)
        return false;
    unroll_fully(copier, loop, trips->number);
    return true;
}

static void jam_body(struct copier *copies, uint32_t count, const struct region *region);

static void jam_loop(struct copier *copies, uint32_t count, const struct region *loop)
{
    struct arena *arena = copies->to->arena;
    struct expr ***starts = arena_array(arena, struct expr **, count);
    struct expr ***values = arena_array(arena, struct expr **, count);
    struct region *copy = open_copy(copies, loop, copy_expr(copies, loop->trips));
    for (uint32_t k = 0; k < count; k++) {
        starts[k] = carry_values(&copies[k], loop, copy, copy_initial_values(&copies[k], loop));
        values[k] = arena_copy(arena, starts[k], loop->carried.count, sizeof *starts[k]);
        begin_trip(&copies[k], loop, copy->index, values[k]);
    }
    jam_body(copies, count, loop);
    for (uint32_t k = 0; k < count; k++) {
        end_trip(&copies[k], loop, values[k]);
        hand_on(loop, starts[k], values[k]);
    }
    close_loop(copy, copy_expr(copies, loop->repeats));
    for (uint32_t k = 0; k < count; k++) {
        take_results(loop, starts[k]);
        bind_results(&copies[k], loop, starts[k]);
    }
}

static void jam_body(struct copier *copies, uint32_t count, const struct region *region)
{
    array_each(statement, &region->body) {
        if ((*statement)->loop && is_live(copies, *statement))
            jam_loop(copies, count, (*statement)->loop);
        for (uint32_t k = 0; k < count && !(*statement)->loop; k++)
            copy_statement(&copies[k], *statement);
    }
}

static exact size_as_chosen(const struct unroller *unroller, const struct region *loop)
{
    exact size = unroller->sizes[loop->id], copies = choice_for(unroller->plan, loop).copies;
    array_each(statement, &loop->body)
        if ((*statement)->loop)
            size += size_as_chosen(unroller, (*statement)->loop) -
                    unroller->sizes[(*statement)->loop->id];
    if (copies == ALL_COPIES)
        copies = loop->trips->range.high;
    return copies && size <= MOST_UNROLLED_SIZE ? size * copies : size;
}

static bool can_unroll(const struct copier *copier, const struct region *loop, uint32_t count)
{
    const struct unroller *unroller = copier->context;
    struct plan *plan = unroller->plan;
    if (!plan->obstacle.text)
        plan->obstructed = loop->number;
    if (size_as_chosen(unroller, loop) > MOST_UNROLLED_SIZE)
        return obstruct(plan, loop->place, "it would be too large");
    if (count == ALL_COPIES ? !is_constant(loop->trips) : loop->trips->range.high <= count)
        return obstruct(plan, loop->place, "it does not have the trips");
    /* A version's test holds for one run of its loop. */
    expr_list accesses = accesses_of(loop);
    array_each(access, &accesses)
        for (const struct region *inner = (*access)->region; inner != loop; inner = inner->parent)
            if ((*access)->access.version && inner->must_branch && inner->lanes == 1)
                return obstruct(plan, loop->place, "a loop in it tests its arrays");
    if (count == ALL_COPIES || !has_live_loop(copier, loop))
        return true;
    array_each(variable, &loop->carried)
        if (is_live_variable(copier, variable))
            return obstruct(plan, loop->place, "it has a variable");
    return can_run_in_lockstep(loop, count, &copier->uses, plan);
}

/* Returns the loop for the trips that are left over. */
static struct region *unroll_by(struct copier *copier, const struct region *loop, uint32_t count,
                                bool jams)
{
    struct arena *arena = copier->to->arena;
    struct expr *trips = copy_expr(copier, loop->trips);
    struct expr *whole = build_with(EXPR_DIVIDE, trips, count);
    struct region *copy = open_copy(copier, loop, whole);
    copy->copies *= count;
    copy->likely_trips /= count;
    struct expr **starts = carry_values(copier, loop, copy, copy_initial_values(copier, loop));
    struct expr **values = arena_copy(arena, starts, loop->carried.count, sizeof *starts);
    struct expr *first = build_with(EXPR_MULTIPLY, copy->index, count);
    if (jams) {
        struct copier *copies = arena_array(arena, struct copier, count);
        for (uint32_t k = 0; k < count; k++) {
            copies[k] = copier_fork(copier);
            begin_trip(&copies[k], loop, build_with(EXPR_ADD, first, k), values);
        }
        jam_body(copies, count, loop);
    } else {
        for (uint32_t k = 0; k < count; k++)
            copy_trip(copier, loop, build_with(EXPR_ADD, first, k), values);
    }
    close_with_values(copier, loop, copy, starts, values);
    struct region *remainder = copy_trips(copier, loop, build_with(EXPR_MULTIPLY, whole, count),
                                          build_with(EXPR_REMAINDER, trips, count), starts);
    remainder->is_remainder = copier->has_changed = true;
    bind_results(copier, loop, starts);
    return remainder;
}

static bool unroll_if_whole(struct copier *copier, const struct region *loop)
{
    const struct unroller *unroller = copier->context;
    if (choice_for(unroller->plan, loop).copies != ALL_COPIES || is_if(loop) ||
        !can_unroll(copier, loop, ALL_COPIES))
        return false;
    unroll_fully(copier, loop, loop->trips->number);
    return true;
}

static bool unroll_in_part(struct copier *copier, const struct region *loop, bool jams)
{
    const struct unroller *unroller = copier->context;
    uint32_t count = choice_for(unroller->plan, loop).copies;
    if (count < 2 || count == ALL_COPIES || is_if(loop) || jams != has_live_loop(copier, loop) ||
        !can_unroll(copier, loop, count))
        return false;
    unroll_by(copier, loop, count, jams);
    return true;
}

static bool unroll_if_innermost(struct copier *copier, const struct region *loop)
{
    return unroll_in_part(copier, loop, false);
}

static bool jam_if_outer(struct copier *copier, const struct region *loop)
{
    return unroll_in_part(copier, loop, true);
}

/* After how many trips a factor of an address repeats itself, but for a step. */
static exact period_of(const struct expr *factor, const struct region *loop)
{
    if (!factor || !varies_in(factor, loop) || factor->kind < EXPR_ADD || factor->kind >= EXPR_LOAD)
        return 1;
    exact number =
        factor->operands[1] && is_constant(factor->operands[1]) ? constant_of(factor) : 0;
    exact own = factor->kind == EXPR_SHIFT_RIGHT ? power_of_two(number)
                : factor->kind == EXPR_DIVIDE || factor->kind == EXPR_REMAINDER ? number
                : factor->kind == EXPR_AND
                    ? power_of_two(range_bits((struct range){0, number < 0 ? ~number : number}))
                    : 1;
    return MAX(own,
               MAX(period_of(factor->operands[0], loop), period_of(factor->operands[1], loop)));
}

static bool unroll_by_period(struct copier *copier, const struct region *loop)
{
    const struct unroller *unroller = copier->context;
    if (choice_for(unroller->plan, loop).lanes < 2)
        return false;
    exact period = 1;
    expr_list accesses = accesses_of(loop);
    array_each(access, &accesses) {
        const struct linear *address = &(*access)->location->address;
        for (unsigned i = 0; i < address->count; i++)
            if (follows_from_index(address->terms[i].factor, loop))
                period = MAX(period, period_of(address->terms[i].factor, loop));
    }
    if (period < 2 || period > MOST_PERIOD ||
        period * unroller->sizes[loop->id] > MOST_UNROLLED_SIZE)
        return false;
    unroll_by(copier, loop, period, false)->number = NO_CHOICE;
    return true;
}

static struct routine *unroll(struct routine *routine, struct plan *plan, struct arena *arena,
                              bool (*loop)(struct copier *, const struct region *))
{
    struct uses uses = count_uses(arena, routine);
    struct unroller unroller = {plan, region_sizes(arena, routine, &uses)};
    return rewrite_routine(&(struct copier){loop, .context = &unroller}, routine, arena);
}

struct routine *unroll_inner_loops(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return unroll(routine, plan, arena, unroll_if_inner);
}

struct routine *unroll_periods(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return unroll(routine, plan, arena, unroll_by_period);
}

struct routine *unroll_whole_loops(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return unroll(routine, plan, arena, unroll_if_whole);
}

struct routine *unroll_innermost(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return unroll(routine, plan, arena, unroll_if_innermost);
}

struct routine *unroll_and_jam(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return unroll(routine, plan, arena, jam_if_outer);
}
