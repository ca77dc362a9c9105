/* Vectors for a loop's variables. */
#include "compile/loop/accumulators.h"

#include <sys/param.h>

/* The last statement that a value needs. The delays that it needs must be known already. */
static bool find_last_need(const struct accumulators *accumulators, const struct expr *expr,
                           bool *is_seen, uint32_t *last)
{
    if (!expr || !varies_in(expr, accumulators->loop) || is_seen[expr->id])
        return true;
    is_seen[expr->id] = true;
    if (expr->kind == EXPR_CARRIED)
        return accumulators->all[expr->number].kind == DELAY &&
               find_last_need(accumulators, variable_of(expr)->next, is_seen, last);
    if (expr->kind == EXPR_LOAD || expr->kind == EXPR_RESULT) {
        *last = MAX(*last, expr->id);
        return true;
    }
    for (int i = 0; i < 3; i++)
        if (!find_last_need(accumulators, expr->operands[i], is_seen, last))
            return false;
    return true;
}

/* Its next value must be known, for all lanes, before anything needs its start. */
static bool is_delay(const struct accumulators *accumulators, const struct carried *variable)
{
    struct copier *copier = accumulators->copier;
    bool *is_seen = arena_array(copier->to->arena, bool, copier->from->exprs.count);
    uint32_t last = 0;
    if (variable->start->bits > WORD ||
        !find_last_need(accumulators, variable->next, is_seen, &last))
        return false;
    struct dependents of_start = find_dependents(copier->to->arena, variable->start);
    for (uint32_t id = variable->start->id + 1; id <= last; id++) {
        const struct expr *expr = copier->from->exprs.items[id];
        bool is_copied_in_place = expr->kind >= EXPR_LOAD || expr->region != accumulators->loop;
        if (is_copied_in_place && is_live(copier, expr) && is_dependent(&of_start, expr))
            return false;
    }
    /* An inner loop's count or condition is copied before its results. */
    for (size_t id = 0; id < copier->from->regions.count; id++) {
        const struct region *inner = copier->from->regions.items[id];
        if (is_dependent(&of_start, inner->trips) || is_dependent(&of_start, inner->repeats))
            return false;
    }
    return true;
}

static void classify(struct accumulators *accumulators, const struct carried *variable)
{
    struct accumulator *all = accumulators->all, *own = &all[variable->start->number];
    const struct uses *uses = &accumulators->copier->uses;
    if (variable->start->lanes > 1)
        return;
    if (is_delay(accumulators, variable)) {
        own->kind = DELAY;
    } else if (find_reduction(variable, NULL, uses, &own->reduction)) {
        own->kind =
            own->reduction.bits <= WORD || own->reduction.kind == EXPR_ADD ? REDUCTION : NOT_LIVE;
    } else if (find_flag(variable, uses, &own->flag)) {
        own->kind = FLAG;
    } else if (find_position(variable, uses, &own->position)) {
        struct accumulator *extreme = &all[own->position.extreme->start->number];
        if (find_reduction(own->position.extreme, variable, uses, &extreme->reduction) &&
            extreme->reduction.bits <= WORD) {
            own->kind = POSITION;
            extreme->kind = REDUCTION;
        }
    }
}

bool find_accumulators(struct accumulators *accumulators, struct plan *plan)
{
    struct copier *copier = accumulators->copier;
    const struct region *loop = accumulators->loop;
    struct accumulator *all = accumulators->all =
        arena_array(copier->to->arena, struct accumulator, loop->carried.count);
    for (bool has_found = true; has_found;) {
        has_found = false;
        array_each(variable, &loop->carried) {
            if (!is_live_variable(copier, variable) || all[variable->start->number].kind)
                continue;
            classify(accumulators, variable);
            has_found |= all[variable->start->number].kind != NOT_LIVE;
        }
    }
    struct expr **initial = copy_initial_values(copier, loop);
    for (size_t i = 0; i < loop->carried.count; i++) {
        if (initial[i] && !all[i].kind)
            return obstruct(plan, loop->carried.items[i].next->place,
                            "each trip needs a value from the last");
        all[i].initial = initial[i];
        all[i].lanes =
            all[i].kind == DELAY
                ? initial[i]
                : build_constant(copier->to,
                                 all[i].kind == REDUCTION ? all[i].reduction.identity : 0);
    }
    return true;
}

struct expr **tile_starts(const struct accumulators *accumulators)
{
    const struct region *loop = accumulators->loop;
    struct routine *to = accumulators->copier->to;
    struct expr **starts = arena_array(to->arena, struct expr *, loop->carried.count);
    for (size_t i = 0; i < loop->carried.count; i++) {
        const struct expr *start = loop->carried.items[i].start;
        if (accumulators->all[i].kind == REDUCTION)
            starts[i] = build_wrap(build_constant(to, accumulators->all[i].reduction.identity),
                                   start->bits, start->is_signed);
    }
    return starts;
}

/* A sum of up to 32 bits needs only a lane for each word of a vector. */
static bool is_grouped(const struct accumulator *accumulator)
{
    return accumulator->kind == REDUCTION && accumulator->reduction.kind == EXPR_ADD &&
           accumulator->reduction.bits <= WORD;
}

void carry_accumulators(struct accumulators *accumulators, struct region *tiles,
                        struct expr *most_tiles)
{
    for (size_t i = 0; i < accumulators->loop->carried.count; i++) {
        struct accumulator *own = &accumulators->all[i];
        const struct expr *start = accumulators->loop->carried.items[i].start;
        if (is_grouped(own))
            own->lanes = add_carried(tiles, own->lanes, WORD, true, accumulators->word_lanes);
        else if (own->kind == REDUCTION)
            own->lanes = add_carried(tiles, own->lanes, own->reduction.bits,
                                     own->reduction.is_signed, accumulators->lanes);
        else if (own->kind == POSITION)
            own->lanes = add_carried(tiles, own->lanes, type_bits(most_tiles->range), false,
                                     accumulators->lanes);
        else if (own->kind == FLAG)
            own->lanes = add_carried(tiles, own->lanes, 1, false, accumulators->lanes);
        else if (own->kind == DELAY)
            own->lanes =
                add_carried(tiles, own->lanes, start->bits, start->is_signed, accumulators->lanes);
    }
}

static struct expr *next_of(const struct accumulators *accumulators, const struct expr *start)
{
    return build_wrap(copy_expr(accumulators->copier, variable_of(start)->next), start->bits,
                      start->is_signed);
}

struct expr *delayed(const struct accumulators *accumulators, const struct expr *start)
{
    return build_across(EXPR_SLIDE, accumulators->lanes, accumulators->all[start->number].lanes,
                        next_of(accumulators, start));
}

static struct expr *group_sum(const struct accumulators *accumulators, struct expr *term)
{
    return build_group_sum(term, accumulators->lanes, accumulators->word_lanes);
}

static struct expr *term_of(const struct accumulators *accumulators, const struct expr *start,
                            struct expr *mask)
{
    const struct reduction *reduction = &accumulators->all[start->number].reduction;
    return build_select(
        mask, build_wrap(next_of(accumulators, start), reduction->bits, reduction->is_signed),
        build_constant(accumulators->copier->to, reduction->identity));
}

/* Whether `value` takes the place of `best`. */
static struct expr *beats(const struct accumulators *accumulators, const struct position *position,
                          struct expr *value, struct expr *best)
{
    bool is_maximum =
        accumulators->all[position->extreme->start->number].reduction.kind == EXPR_MAX;
    if (position->takes_ties)
        return build_not(is_maximum ? build(EXPR_LESS, value, best)
                                    : build(EXPR_LESS, best, value));
    return is_maximum ? build(EXPR_LESS, best, value) : build(EXPR_LESS, value, best);
}

void close_tiles(struct accumulators *accumulators, struct region *tiles, struct expr *number,
                 struct expr *mask)
{
    const struct region *loop = accumulators->loop;
    for (size_t i = 0; i < loop->carried.count; i++) {
        const struct accumulator *own = &accumulators->all[i];
        const struct expr *start = loop->carried.items[i].start;
        struct expr *next = NULL;
        if (own->kind == DELAY) {
            next = next_of(accumulators, start);
        } else if (own->kind == REDUCTION) {
            next = term_of(accumulators, start, mask);
            next = build(own->reduction.kind, own->lanes,
                         is_grouped(own) ? group_sum(accumulators, next) : next);
        } else if (own->kind == FLAG) {
            next = build_with(EXPR_XOR, copy_expr(accumulators->copier, own->flag.truth),
                              own->flag.is_negated);
            next = build_select(build(EXPR_AND, mask, next), build_constant(tiles->routine, 1),
                                own->lanes);
        } else if (own->kind == POSITION) {
            const struct expr *extreme = own->position.extreme->start;
            struct expr *is_better =
                beats(accumulators, &own->position, term_of(accumulators, extreme, mask),
                      accumulators->all[extreme->number].lanes);
            next = build_select(own->position.takes_ties ? build(EXPR_AND, mask, is_better)
                                                         : is_better,
                                number, own->lanes);
        }
        if (next)
            tiles->carried.items[own->lanes->number].next = next;
    }
    close_loop(tiles, NULL);
    for (size_t i = 0; i < loop->carried.count; i++)
        if (accumulators->all[i].kind)
            accumulators->all[i].lanes = variable_of(accumulators->all[i].lanes)->result;
}

/* Sums across lanes keep 32 bits, so the carries out of a low word are summed by its halves. */
static struct expr *wide_sum(const struct accumulators *accumulators, struct expr *lanes)
{
    struct expr *total = build_constant(lanes->region->routine, 0);
    for (int at = 0; at <= WORD; at += HALF) {
        struct expr *piece = build_with(EXPR_SHIFT_RIGHT, lanes, at);
        piece = group_sum(accumulators, at < WORD ? build_wrap(piece, HALF, false) : piece);
        total =
            build(EXPR_ADD, total,
                  build_with(EXPR_MULTIPLY, build_reduce(EXPR_ADD, piece, accumulators->word_lanes),
                             power_of_two(at)));
    }
    return total;
}

/* An extreme's value before the loop, as it is compared. */
static struct expr *compared(const struct accumulator *extreme, const struct expr *start)
{
    return build_wrap(extreme->initial, start->bits, extreme->reduction.is_signed_variable);
}

static struct expr *total_of(const struct accumulators *accumulators, const struct expr *start,
                             struct expr *runs)
{
    const struct accumulator *own = &accumulators->all[start->number];
    enum expr_kind kind = own->reduction.kind;
    if (kind == EXPR_ADD && !is_grouped(own))
        return build(kind, own->initial, wide_sum(accumulators, own->lanes));
    struct expr *total = build_reduce(
        kind, own->lanes, is_grouped(own) ? accumulators->word_lanes : accumulators->lanes);
    if (kind != EXPR_MIN && kind != EXPR_MAX)
        return build(kind, own->initial, total);
    /* The identity is only the extreme of the terms, so it must not stand for no terms. */
    return build_select(runs, build(kind, compared(own, start), total), compared(own, start));
}

/* Of the lanes that hold the extreme, the first trip; or the last, where ties are taken. */
static struct expr *position_of(const struct accumulators *accumulators,
                                const struct accumulator *own, struct expr *trips,
                                struct expr *runs)
{
    struct copier *copier = accumulators->copier;
    const struct expr *start = own->position.extreme->start;
    const struct accumulator *extreme = &accumulators->all[start->number];
    uint32_t lanes = accumulators->lanes;
    struct expr *best = build_reduce(extreme->reduction.kind, extreme->lanes, lanes);
    struct expr *trip = build_wrap(build(EXPR_ADD, build_with(EXPR_MULTIPLY, own->lanes, lanes),
                                         build_lane(copier->to, lanes)),
                                   WORD, false);
    struct expr *counts =
        build(EXPR_AND, build(EXPR_EQUAL, extreme->lanes, best), build(EXPR_LESS, trip, trips));
    bool is_last = own->position.takes_ties;
    trip = build_select(counts, trip, build_constant(copier->to, is_last ? 0 : trip->range.high));
    trip = build(EXPR_MIN, build_reduce(is_last ? EXPR_MAX : EXPR_MIN, trip, lanes),
                 build_constant(copier->to, accumulators->loop->index->range.high));
    begin_trip(copier, accumulators->loop, trip, tile_starts(accumulators));
    return build_select(
        build(EXPR_AND, runs, beats(accumulators, &own->position, best, compared(extreme, start))),
        copy_expr(copier, own->position.value), own->initial);
}

static struct expr *result_of(const struct accumulators *accumulators, const struct expr *start,
                              struct expr *trips)
{
    const struct accumulator *own = &accumulators->all[start->number];
    struct routine *to = accumulators->copier->to;
    struct expr *runs = build_not(build_with(EXPR_LESS, trips, 1));
    uint32_t lanes = accumulators->lanes;
    if (own->kind == REDUCTION)
        return total_of(accumulators, start, runs);
    if (own->kind == POSITION)
        return position_of(accumulators, own, trips, runs);
    if (own->kind == FLAG)
        return build_select(build_reduce(EXPR_MAX, own->lanes, lanes),
                            copy_expr(accumulators->copier, own->flag.value), own->initial);
    struct expr *is_last = build(EXPR_EQUAL, build_lane(to, lanes),
                                 build_with(EXPR_AND, build_with(EXPR_ADD, trips, -1), lanes - 1));
    return build_reduce(EXPR_OR, build_select(is_last, own->lanes, build_constant(to, 0)), lanes);
}

void finish_accumulators(const struct accumulators *accumulators, struct expr *trips)
{
    array_each(variable, &accumulators->loop->carried) {
        const struct expr *start = variable->start;
        if (accumulators->all[start->number].kind)
            copy_bind(
                accumulators->copier, variable->result,
                build_wrap(result_of(accumulators, start, trips), start->bits, start->is_signed));
    }
}
