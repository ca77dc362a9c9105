/* Vectorising any loop of a nest. Its index becomes `lanes * index + lane`, and all that follows
 * from it becomes a vector; the loops inside it stay loops. The last trips run once more, under a
 * mask; or as the end of a whole tile that overlaps the one before. */
#include "compile/loop/accumulators.h"
#include "compile/loop/lockstep.h"
#include "compile/loop/rows.h"

struct vectoriser {
    struct plan *plan;
    bool is_for_rows;

    /* While a loop is being vectorised: */
    struct accumulators accumulators;
    struct rows rows;
    struct dependents of_index;
    struct expr *mask; /* of the tile that is being copied, if any */
};

static bool mask_access(struct copier *copier, const struct expr *old, struct expr *copy)
{
    const struct vectoriser *vectoriser = copier->context;
    struct expr **guard = &copy->operands[GUARD_OF];
    bool is_vector = copy->operands[ADDRESS]->lanes > 1;
    (void)old;
    if (vectoriser->mask && (is_vector || (*guard)->lanes > 1))
        *guard = build(EXPR_AND, vectoriser->mask, *guard);
    if (vectoriser->mask && !is_vector)
        *guard = build_reduce(EXPR_MAX, *guard, vectoriser->accumulators.lanes);
    return false;
}

static uint32_t lanes_of_variable(struct copier *copier, const struct expr *start)
{
    const struct vectoriser *vectoriser = copier->context;
    return vectoriser->mask && is_dependent(&vectoriser->of_index, start)
               ? vectoriser->accumulators.lanes
               : start->lanes;
}

/* Only a delay's start is left unbound. */
static struct expr *copy_delay(struct copier *copier, const struct expr *old)
{
    const struct vectoriser *vectoriser = copier->context;
    return old->kind == EXPR_CARRIED ? delayed(&vectoriser->accumulators, old) : NULL;
}

/* A loop of `tiles` tiles, of `count` trips each. None starts after `latest`, if that is given. */
static struct region *copy_tiles(struct copier *copier, struct expr *tiles, struct expr *count,
                                 struct expr *whole_tiles, struct expr *latest)
{
    struct vectoriser *vectoriser = copier->context;
    struct accumulators *accumulators = &vectoriser->accumulators;
    const struct region *loop = accumulators->loop;
    if (is_number(tiles, 0))
        return NULL;
    struct region *copy = open_copy(copier, loop, tiles);
    copy->lanes = accumulators->lanes;
    copy->likely_trips /= accumulators->lanes;
    copy->is_remainder = copy->must_branch = !is_number(count, accumulators->lanes);
    if (vectoriser->is_for_rows)
        copy->number = NO_CHOICE;
    carry_accumulators(accumulators, copy, whole_tiles);
    struct expr *number = copy->is_remainder ? whole_tiles : copy->index,
                **starts = tile_starts(accumulators);
    struct expr *first = build_with(EXPR_MULTIPLY, number, copy->lanes),
                *lane = build_lane(copier->to, copy->lanes);
    first = latest ? build(EXPR_MIN, first, latest) : first;
    struct expr **sums =
        vectoriser->is_for_rows ? copy_rows(copier, &vectoriser->rows, first, count, starts) : NULL;
    vectoriser->mask = build(EXPR_LESS, lane, count);
    begin_trip(copier, loop, build(EXPR_ADD, first, lane), starts);
    for (size_t sum = 0; sums && sum < vectoriser->rows.sums.count; sum++)
        copy_bind(copier, vectoriser->rows.sums.items[sum], sums[sum]);
    array_each(statement, &loop->body)
        if (!sums || !has_vectors(copier, *statement))
            copy_statement(copier, *statement);
    close_tiles(accumulators, copy, number, vectoriser->mask);
    vectoriser->mask = NULL;
    return copy;
}

/* Whether a trip that is done twice does no harm. */
static bool is_idempotent(const struct copier *copier, const struct region *loop)
{
    array_each(variable, &loop->carried)
        if (is_live_variable(copier, variable))
            return false;
    expr_list accesses = accesses_of(loop);
    array_each(store, &accesses)
        array_each(other, &accesses)
            if ((*store)->kind == EXPR_STORE &&
                ((*other)->kind == EXPR_LOAD
                     ? may_ever_overlap(loop, (*store)->location, (*other)->location)
                     : first_conflict(loop, (*store)->location, (*other)->location, 1) != NEVER))
                return false;
    return true;
}

static void copy_with_overlap(struct copier *copier, struct expr *trips, uint32_t lanes)
{
    struct expr *zero = build_constant(copier->to, 0),
                *is_short = build_with(EXPR_LESS, trips, lanes);
    struct expr *latest = build_with(EXPR_MAX, build_with(EXPR_ADD, trips, -(exact)lanes), 0);
    struct expr *tiles = build_with(
        EXPR_ADD, build_with(EXPR_DIVIDE, build_with(EXPR_ADD, latest, lanes - 1), lanes), 1);
    struct expr *rest = build_select(is_short, trips, zero);
    copy_tiles(copier, build_select(is_short, zero, tiles), build_constant(copier->to, lanes), zero,
               latest);
    struct region *few =
        copy_tiles(copier, build_not(build_with(EXPR_LESS, rest, 1)), rest, zero, NULL);
    if (few)
        few->is_fallback = true;
}

static bool can_vectorise(struct copier *copier, struct vectoriser *vectoriser)
{
    struct accumulators *accumulators = &vectoriser->accumulators;
    const struct region *loop = accumulators->loop;
    struct plan *plan = vectoriser->plan;
    if (!find_accumulators(accumulators, plan))
        return false;
    for (size_t i = 0; i < loop->carried.count; i++)
        if (accumulators->all[i].kind == DELAY &&
            (vectoriser->is_for_rows || !plan->unit->can_slide))
            return obstruct(plan, loop->carried.items[i].next->place,
                            "each trip needs a value from the last");
    return can_run_in_lockstep(loop, accumulators->lanes, &copier->uses, plan) &&
           (!vectoriser->is_for_rows || find_rows(copier, &vectoriser->rows, plan));
}

static bool vectorise_loop(struct copier *copier, const struct region *loop)
{
    struct vectoriser *outer = copier->context;
    struct choice choice = choice_for(outer->plan, loop);
    if (outer->accumulators.loop || choice.lanes < 2 || choice.sums_rows != outer->is_for_rows ||
        is_if(loop))
        return false;
    struct vectoriser vectoriser = {outer->plan,
                                    outer->is_for_rows,
                                    {copier, loop, choice.lanes, outer->plan->unit->word_lanes},
                                    {loop, choice.lanes},
                                    find_dependents(copier->to->arena, loop->index)};
    if (!outer->plan->obstacle.text)
        outer->plan->obstructed = loop->number;
    if (!can_vectorise(copier, &vectoriser))
        return false;
    struct expr *trips = copy_expr(copier, loop->trips);
    struct expr *tiles = build_with(EXPR_DIVIDE, trips, choice.lanes);
    struct expr *rest = build_with(EXPR_REMAINDER, trips, choice.lanes);
    copier->context = &vectoriser;
    if (choice.overlaps_end && is_idempotent(copier, loop)) {
        copy_with_overlap(copier, trips, choice.lanes);
    } else {
        copy_tiles(copier, tiles, build_constant(copier->to, choice.lanes), tiles, NULL);
        copy_tiles(copier, build_not(build_with(EXPR_LESS, rest, 1)), rest, tiles, NULL);
    }
    finish_accumulators(&vectoriser.accumulators, trips);
    copier->context = outer;
    return copier->has_changed = true;
}

static struct routine *vectorise(struct routine *routine, struct vectoriser vectoriser,
                                 struct arena *arena)
{
    struct copier copier = {vectorise_loop, copy_delay, mask_access, lanes_of_variable,
                            &vectoriser};
    return rewrite_routine(&copier, routine, arena);
}

struct routine *vectorise_loops(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return vectorise(routine, (struct vectoriser){plan}, arena);
}

struct routine *vectorise_rows(struct routine *routine, struct plan *plan, struct arena *arena)
{
    return vectorise(routine, (struct vectoriser){plan, true}, arena);
}
