/* The pipeline of loop passes. */
#include "compile/loop/plan.h"

#include "base/text.h"
#include "compile/loop/search.h"
#include "compile/region/overlap.h"
#include "compile/region/text.h"

#include <stdlib.h>
#include <sys/param.h>

/* The counts that are assumed where the C does not say. */
enum { LIKELY_ROW = 1024, LIKELY_TERMS = 512, LIKELY_ROWS = 64, LIKELY_FEW = 16 };

enum stage { READ, SIMPLIFY, VERSION, VECTORISE, UNROLL, LEGALISE };
const char *const loop_stages[] = {"front",  "simplify", "versions", "vectors",
                                   "unroll", "legalise", NULL};

struct planner {
    struct arena *arena;
    const struct loop_target *target;
    const char *dump_after;
    struct planned planned;
};

static void dump(struct planner *planner, enum stage stage, const struct routine *routine)
{
    if (planner->dump_after && text_equal(planner->dump_after, loop_stages[stage])) {
        struct text text = {planner->arena};
        routine_print(&text, routine, true);
        planner->planned.dump = text_string(&text);
    }
}

/* What is done whatever the plan. */
static struct routine *prepare(struct planner *planner, struct routine *routine, bool is_naive)
{
    dump(planner, READ, routine);
    routine = simplify_loops(routine, planner->arena);
    if (!is_naive) {
        routine = speculate_on_fields(routine, planner->arena);
        routine = collapse_nests(routine, planner->arena);
    }
    dump(planner, SIMPLIFY, routine);
    return routine;
}

/* A loop that stores to adjacent places runs along a row. Any other counts rows, or is a sum inside
 * another loop. */
static double likely_trips(const struct region *loop)
{
    expr_list accesses = accesses_of(loop);
    bool is_nested = false, has_inner = false;
    for (const struct region *outer = loop->parent; outer && outer->parent; outer = outer->parent)
        is_nested |= !is_if(outer);
    array_each(access, &accesses) {
        int64_t step =
            loop->index ? linear_coefficient(&(*access)->location->address, loop->index) : 0;
        if ((*access)->kind == EXPR_STORE && step && llabs(step) <= LIKELY_FEW)
            return LIKELY_ROW;
        has_inner |= (*access)->region != loop;
    }
    return has_inner ? LIKELY_ROWS : is_nested ? LIKELY_TERMS : LIKELY_ROW;
}

/* Simplifies what a pass has changed. After an obstacle, no pass runs. */
static void run(struct routine **routine, struct plan *plan, struct arena *arena,
                struct routine *(*pass)(struct routine *, struct plan *, struct arena *))
{
    struct routine *changed = plan->obstacle.text ? *routine : pass(*routine, plan, arena);
    if (changed != *routine && !plan->obstacle.text)
        *routine = simplify_loops(changed, arena);
}

static struct routine *apply(void *context, struct routine *routine, struct plan *plan,
                             struct arena *arena)
{
    struct planner *planner = context;
    /* Analyses add to the routine that they read, so each plan has a copy of its own. */
    routine = simplify_loops(routine, arena);
    run(&routine, plan, arena, unroll_inner_loops);
    run(&routine, plan, arena, split_edges);
    run(&routine, plan, arena, unroll_periods);
    run(&routine, plan, arena, version_loops);
    dump(planner, VERSION, routine);
    run(&routine, plan, arena, vectorise_loops);
    run(&routine, plan, arena, vectorise_rows);
    dump(planner, VECTORISE, routine);
    run(&routine, plan, arena, unroll_whole_loops);
    run(&routine, plan, arena, unroll_innermost);
    run(&routine, plan, arena, unroll_and_jam);
    dump(planner, UNROLL, routine);
    routine = expand_divisions(routine, planner->target->has_divider, arena);
    routine = split_into_words(routine, planner->target->least_split_lanes, plan->unit, arena);
    dump(planner, LEGALISE, routine);
    return routine;
}

/* On each innermost loop that stays scalar. Returns whether the region is or holds a loop. */
static bool remark_on(struct planner *planner, const struct search *search,
                      const struct region *loop)
{
    if (search->choices[loop->number].lanes > 1 || loop->is_fallback)
        return true;
    bool has_inner = false;
    array_each(statement, &loop->body)
        has_inner |= (*statement)->loop && remark_on(planner, search, (*statement)->loop);
    if (!loop->parent || is_if(loop) || has_inner)
        return has_inner;
    struct obstacle obstacle = search->obstacles[loop->number];
    if (!loop->trips)
        obstacle = (struct obstacle){"its trips cannot be counted before it starts", loop->place};
    if (!obstacle.text)
        return true;
    const char *text = arena_format(planner->arena, "the loop is scalar: %s", obstacle.text);
    if (obstacle.place.line && obstacle.place.line != loop->place.line)
        text = arena_format(planner->arena, "%s (line %d)", text, obstacle.place.line);
    array_push(planner->arena, &planner->planned.remarks, (struct remark){loop->place, text});
    return true;
}

struct planned plan_loops(struct arena *arena, struct routine *routine,
                          const struct loop_target *target, const struct plan_options *options)
{
    struct planner planner = {arena, target, options->dump_after}, unwatched = {arena, target};
    routine = prepare(&planner, routine, options->is_naive);
    size_t count = routine->regions.count;
    array_each(region, &routine->regions) {
        (*region)->number = (*region)->id;
        (*region)->likely_trips = likely_trips(*region);
    }
    struct search search = {target,
                            options->control,
                            apply,
                            &unwatched,
                            arena_array(arena, struct choice, count),
                            arena_array(arena, struct obstacle, count)};
    if (!options->is_naive)
        search_nests(&search, routine->body);
    /* A choice that suited its nest alone is dropped if it meets an obstacle beside the others. */
    for (;;) {
        struct plan plan = {&target->unit, search.choices, count};
        planner.planned.routine = apply(&planner, routine, &plan, arena);
        if (!plan.obstacle.text)
            break;
        search.choices[plan.obstructed] = (struct choice){0};
        search.obstacles[plan.obstructed] = plan.obstacle;
    }
    if (!options->is_naive)
        remark_on(&planner, &search, routine->body);
    return planner.planned;
}

double expected_trips(const struct region *loop)
{
    const struct expr *trips = loop->trips;
    if (!trips)
        return loop->parent ? LIKELY_FEW : 1;
    if (is_constant(trips))
        return (double)trips->number;
    if (is_if(loop))
        return loop->is_fallback && !loop->parent->is_fallback ? 0 : 1;
    if (loop->is_remainder)
        return MIN((double)trips->range.high / 2, LIKELY_FEW);
    return MIN((double)trips->range.high, loop->likely_trips);
}
