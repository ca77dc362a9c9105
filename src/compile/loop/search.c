/* A beam search, from the inner loops outwards, in which the target compiles each candidate and
 * says what it would cost. Each nest is searched alone. The beam holds the best few ways to
 * vectorise, since the best of them often shows only once the loops round it are unrolled. */
#include "compile/loop/search.h"

#include "base/control.h"
#include "base/random.h"
#include "compile/region/overlap.h"
#include "compile/region/uses.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { BEAM_WIDTH = 4, BEAM_SPREAD = 4 };

/* A nest's budget, in expressions built. */
enum { MOST_WORK = 400000 };

/* A later, and so more intricate, choice has to gain this much. */
#define LEAST_GAIN 0.005

struct candidate {
    struct choice *choices;
    double cost;
};

struct beam {
    struct candidate all[BEAM_WIDTH]; /* the best first */
    size_t count;
};

struct searcher {
    struct search *search;
    struct arena *arena;
    struct routine *nest; /* alone in a routine */
    size_t loop_count, work;
    struct beam beam;
    struct map tried; /* the hashes of the routines that have been costed */
};

/* ---- The beam */

static uint64_t hash_of(const struct routine *routine)
{
    uint64_t hash = 0;
    array_each(each, &routine->exprs) {
        const struct expr *expr = *each;
        hash = hash_combine(hash_combine(hash, (uint64_t)expr->number),
                            expr->lanes << BYTE | expr->kind);
        for (int i = 0; i < 3 && expr->operands[i]; i++)
            hash = hash_combine(hash, expr->operands[i]->id);
    }
    return hash;
}

static bool vectorises_alike(const struct choice *a, const struct choice *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i].lanes != b[i].lanes || a[i].sums_rows != b[i].sums_rows ||
            a[i].unrolls_inner != b[i].unrolls_inner || a[i].overlaps_end != b[i].overlaps_end)
            return false;
    return true;
}

/* The candidate that these choices would take the place of; or the first free place. */
static struct candidate *rival_of(struct searcher *searcher, const struct choice *choices)
{
    struct beam *beam = &searcher->beam;
    for (size_t i = 0; i < beam->count; i++)
        if (vectorises_alike(beam->all[i].choices, choices, searcher->loop_count))
            return &beam->all[i];
    return &beam->all[MIN(beam->count, BEAM_WIDTH - 1)];
}

static void admit(struct beam *beam, struct candidate *place, struct candidate candidate)
{
    beam->count += place == &beam->all[beam->count];
    for (; place > beam->all && candidate.cost < place[-1].cost * (1 - LEAST_GAIN); place--)
        *place = place[-1];
    *place = candidate;
    while (beam->all[beam->count - 1].cost > BEAM_SPREAD * beam->all->cost)
        beam->count--;
}

static void clear_inner(struct choice *choices, const struct region *loop)
{
    array_each(statement, &loop->body) {
        if ((*statement)->loop) {
            choices[(*statement)->loop->number] = (struct choice){0};
            clear_inner(choices, (*statement)->loop);
        }
    }
}

/* Tries `base` with another choice for the loop. Returns the obstacle, if there is one. */
static struct obstacle try_choice(struct searcher *searcher, const struct choice *base,
                                  const struct region *loop, struct choice choice)
{
    const struct search *search = searcher->search;
    struct beam *beam = &searcher->beam;
    if (searcher->work > MOST_WORK || control_cancelled(search->control))
        return (struct obstacle){"the search had spent its budget", loop->place};
    struct plan plan = {&search->target->unit,
                        arena_copy(searcher->arena, base, searcher->loop_count, sizeof *base),
                        searcher->loop_count};
    if (!choice.copies && !choice.sums_rows && !choice.tests_nest && loop->parent)
        clear_inner(plan.choices, loop);
    plan.choices[loop->number] = choice;
    struct arena *arena = arena_create();
    struct routine *routine = search->apply(search->context, searcher->nest, &plan, arena);
    uint64_t hash = hash_of(routine);
    searcher->work += routine->exprs.count;
    if (end_of_long_chain(arena, routine))
        obstruct(&plan, loop->place, "its chain of operations would be too long");
    if (!plan.obstacle.text && map_get(&searcher->tried, hash) == MAP_ABSENT) {
        struct candidate *rival = rival_of(searcher, plan.choices);
        double to_beat = beam->count ? BEAM_SPREAD * beam->all->cost : INFINITY;
        if (rival < beam->all + beam->count)
            to_beat = rival->cost * (1 - LEAST_GAIN);
        double cost =
            search->target->cost(search->target->context, arena, routine, to_beat, &plan.obstacle);
        if (cost >= 0)
            map_put(&searcher->tried, hash, 0);
        if (cost >= 0 && cost < to_beat)
            admit(beam, rival, (struct candidate){plan.choices, cost});
    }
    arena_destroy(arena);
    return plan.obstacle;
}

/* ---- The choices */

static bool has_inner_loop(const struct region *loop, bool of_constant_count)
{
    array_each(statement, &loop->body) {
        const struct region *inner = (*statement)->loop;
        if (inner && (!of_constant_count || (inner->trips && is_constant(inner->trips)) ||
                      has_inner_loop(inner, true)))
            return true;
    }
    return false;
}

/* Lanes narrower than all that a loop loads and stores only take more registers. */
static uint32_t most_useful_lanes(const struct vector_unit *unit, const struct region *loop)
{
    expr_list accesses = accesses_of(loop);
    uint32_t lanes = unit->word_lanes;
    array_each(access, &accesses)
        if (varies_in((*access)->operands[ADDRESS], loop))
            lanes = MAX(lanes, unit->word_lanes * WORD / (*access)->bits);
    return MIN(lanes, unit->most_lanes);
}

static void choose_lanes(struct searcher *searcher, const struct region *loop)
{
    const struct vector_unit *unit = &searcher->search->target->unit;
    const struct choice *best =
        searcher->beam.count ? searcher->beam.all->choices : searcher->search->choices;
    struct obstacle *why = &searcher->search->obstacles[loop->number];
    struct beam before = searcher->beam;
    bool can_unroll = has_inner_loop(loop, true);
    for (size_t i = 0; i < before.count && has_inner_loop(loop, false); i++)
        try_choice(searcher, before.all[i].choices, loop,
                   (struct choice){unit->word_lanes, .sums_rows = true});
    for (int unrolls = can_unroll; unrolls >= 0; unrolls--) {
        for (uint32_t lanes = most_useful_lanes(unit, loop); lanes >= unit->word_lanes;
             lanes /= 2) {
            struct obstacle obstacle =
                try_choice(searcher, best, loop, (struct choice){lanes, .unrolls_inner = unrolls});
            if (!obstacle.text && !(is_constant(loop->trips) && loop->trips->number % lanes == 0))
                try_choice(searcher, best, loop,
                           (struct choice){lanes, .unrolls_inner = unrolls, .overlaps_end = true});
            if (!obstacle.text || !why->text)
                *why = obstacle.text ? obstacle
                                     : (struct obstacle){"that would be slower", loop->place};
        }
    }
    if (can_unroll)
        try_choice(searcher, best, loop, (struct choice){.unrolls_inner = true});
}

/* Of the candidate that vectorises as `choices` do, while it stays in the beam. */
static void choose_copies(struct searcher *searcher, const struct choice *choices,
                          const struct region *loop)
{
    static const uint32_t counts[] = {1, ALL_COPIES, 2, 4, 8};
    for (size_t i = 0; i < COUNT_OF(counts) && loop->trips && !is_if(loop); i++) {
        const struct candidate *own = rival_of(searcher, choices);
        if (own == searcher->beam.all + searcher->beam.count ||
            !vectorises_alike(own->choices, choices, searcher->loop_count))
            return;
        struct choice choice = own->choices[loop->number];
        /* Eight are worth a try only where four were a gain. */
        if (counts[i] == ALL_COPIES ? !is_constant(loop->trips)
                                    : counts[i] == 8 && choice.copies != 4)
            continue;
        const struct choice *base = own->choices;
        choice.copies = counts[i];
        if ((counts[i] == 1 || try_choice(searcher, base, loop, choice).text) &&
            has_inner_loop(loop, false) && !choice.tests_nest && !choice.lanes) {
            choice.tests_nest = true;
            try_choice(searcher, base, loop, choice);
        }
    }
}

/* For the loops in one whose vectorising has taken their choices. */
static void choose_inner_copies(struct searcher *searcher, const struct choice *choices,
                                const struct region *region)
{
    array_each(statement, &region->body) {
        if ((*statement)->loop) {
            choose_inner_copies(searcher, choices, (*statement)->loop);
            choose_copies(searcher, choices, (*statement)->loop);
        }
    }
}

static void choose_within(struct searcher *searcher, const struct region *region)
{
    array_each(statement, &region->body)
        if ((*statement)->loop)
            choose_within(searcher, (*statement)->loop);
    if (!region->trips || is_if(region))
        return;
    choose_lanes(searcher, region);
    struct beam before = searcher->beam;
    for (size_t i = 0; i < before.count; i++) {
        struct choice choice = before.all[i].choices[region->number];
        if (choice.lanes > 1 && !choice.sums_rows)
            choose_inner_copies(searcher, before.all[i].choices, region);
        choose_copies(searcher, before.all[i].choices, region);
    }
}

void search_nests(struct search *search, const struct region *region)
{
    struct routine *routine = region->routine;
    array_each(statement, &region->body) {
        const struct region *nest = (*statement)->loop;
        if (nest && is_if(nest))
            search_nests(search, nest);
        if (!nest || is_if(nest) || nest->is_fallback)
            continue;
        struct arena *arena = arena_create();
        struct searcher searcher = {search, arena, isolate_nest(routine, nest, arena),
                                    routine->regions.count, .tried = {arena}};
        try_choice(&searcher, search->choices, routine->body, (struct choice){0});
        choose_within(&searcher, nest);
        if (searcher.beam.count)
            memcpy(search->choices, searcher.beam.all->choices,
                   searcher.loop_count * sizeof *search->choices);
        arena_destroy(arena);
    }
}
