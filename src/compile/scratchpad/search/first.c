/* Finds a first program that fits. Each tier of fallbacks gives up some speed for scratch: more
 * stagger or the order of the source, then spills to ever smaller budgets. */
#include "compile/scratchpad/search/search.h"

#include <math.h>
#include <sys/param.h>

enum { STEPS_TO_FIT = 3 };

/* A program that is short of scratch may be this many times as long as its work. */
#define MOST_SETTLED_EXCESS 1.25

struct fallback {
    int tier;                /* all of a tier are tried, as none is best for every kernel */
    uint32_t span_percent;   /* of the estimated cycles; 0 for the order of the source */
    uint32_t budget_percent; /* of scratch; 0 for no spills */
    uint32_t block_percent;  /* of that budget: the most for a block's results; 0 for no blocks */
    bool is_eager;
};

/* clang-format off */
static const struct fallback fallbacks[] = {
    {0, 22}, {0, 50},
    {1, 150}, {1}, {1, .is_eager = true},
    {2, 100, 85, 65}, {2, 100, 85, 32}, {2, 100, 85}, {2, 0, 85}, {2, 0, 85, .is_eager = true},
    {3, 100, 65, 65}, {3, 0, 65},
    {4, 0, 45},
    {5, 0, 30},
};
/* clang-format on */

static struct candidate with_fallback(const struct model *model, struct candidate candidate,
                                      struct fallback fallback, double estimate)
{
    uint32_t scratch = model->context->machine->scratch_words;
    uint32_t span =
        fallback.span_percent ? (uint32_t)(estimate * fallback.span_percent / 100) + 1 : 0;
    candidate.spill_budget =
        fallback.budget_percent ? scratch * fallback.budget_percent / 100 + 1 : 0;
    uint32_t results =
        candidate.spill_budget * fallback.block_percent / 100 / model->context->machine->lanes;
    candidate.stagger = (struct stagger){span, results ? power_of_two_below(results + 1) : 1,
                                         results > 1, fallback.is_eager};
    candidate.settings.limits_live = false;
    candidate.settings.most_live = scratch;
    return candidate;
}

/* It has no schedule where the candidate does not fit, or has too much work for the limit. */
static struct solution *try_candidate(const struct model *model, const struct candidate *candidate,
                                      uint32_t limit)
{
    struct solution *solution = solution_create(model, candidate, limit);
    struct scheduling *scheduling = &solution->scheduling;
    /* A pass backwards puts loads off, which often frees enough. */
    for (int step = 0;
         scheduling->graph && !candidate->settings.one_at_a_time && step < STEPS_TO_FIT; step++) {
        scheduling_improve(scheduling, 1, false, &(struct random){step});
        if (scheduling->best.cycles != NO_SCHEDULE || scheduling_is_hopeless(scheduling))
            break;
    }
    return solution;
}

/* Frees the longer of `best` and what it finds. */
static struct solution *fit_in_scratch(const struct model *model, struct candidate candidate,
                                       struct solution *best, uint32_t limit)
{
    double estimate = fmin(model_estimate(model, &candidate.strategy, 0), MOST_STAGGERED_CYCLES);
    int last_tier = INT32_MAX;
    for (const struct fallback *fallback = fallbacks;
         fallback < fallbacks + COUNT_OF(fallbacks) && fallback->tier <= last_tier; fallback++) {
        limit = best ? MIN(limit, best->scheduling.best.cycles) : limit;
        if ((candidate.settings.one_at_a_time && (fallback->span_percent || fallback->is_eager)) ||
            estimate > MOST_SETTLED_EXCESS * limit)
            continue;
        struct candidate own = with_fallback(model, candidate, *fallback, estimate);
        struct solution *solution = try_candidate(model, &own, limit);
        bool fits = solution->scheduling.best.cycles != NO_SCHEDULE;
        /* Spills only add to the work. */
        if (!own.spill_budget && solution->load > limit)
            last_tier = -1;
        else if (fits)
            last_tier = fallback->tier;
        if (fits)
            best = solution_keep_shorter(best, solution);
        else
            solution_destroy(solution);
    }
    return best;
}

/* The model takes lookups to share a table that, with other constants deferred, they may not. */
static bool can_lower(const struct model *model, const struct strategy *strategy)
{
    struct code *code =
        candidate_lower(model, model->context, &(struct candidate){*strategy}, &(int64_t){0});
    code_destroy(code);
    return code != NULL;
}

static bool is_settled(const struct solution *best)
{
    if (!best || best->candidate.spill_budget)
        return false;
    return !best->candidate.settings.limits_live || solution_waits_on_chain(best) ||
           best->scheduling.best.cycles < MOST_SETTLED_EXCESS * best->load;
}

/* The model knows nothing of chains, and each select that it does as arithmetic, or constant that
 * it derives from another, may lengthen one. So it is told to make less of those engines' work. */
static struct solution *try_fewer_trades(const struct model *model, struct solution *best,
                                         uint32_t limit)
{
    static const struct {
        int select, load;
    } biases[] = {{-100, -100}, {-50, -50}, {0, -50}};
    struct arena *arena = arena_create();
    struct candidate candidate = best->candidate;
    candidate.strategy = strategy_copy(model, arena, &candidate.strategy);
    for (size_t i = 0; i < COUNT_OF(biases); i++) {
        candidate.strategy.select_bias = biases[i].select;
        candidate.strategy.load_bias = biases[i].load;
        best = fit_in_scratch(model, candidate, best, limit);
    }
    arena_destroy(arena);
    return best;
}

/* The model knows little of scratch, so a plan that is short of it is tried against those whose
 * tables overwrite fewer inputs, and last against the plainest. */
struct solution *search_first_solution(const struct model *model, bool one_at_a_time,
                                       uint32_t limit)
{
    static const uint32_t overwritten_percents[] = {140, 70, 35, 0};
    struct arena *arena = arena_create();
    struct candidate candidate = {strategy_copy(model, arena, &model->plainest),
                                  .settings = {.one_at_a_time = one_at_a_time}};
    candidate.strategy.free_addition = true;
    struct solution *best = NULL;
    size_t plan_count = model->has_choices ? COUNT_OF(overwritten_percents) : 0;
    for (size_t i = 0; i < plan_count && !is_settled(best); i++) {
        candidate.strategy.overwritten_percent = overwritten_percents[i];
        struct strategies all = strategies_enumerate(model, arena, &candidate.strategy);
        size_t chosen = 0;
        while (chosen + 1 < all.count && !can_lower(model, &all.items[chosen].strategy))
            chosen++;
        candidate.strategy = all.items[chosen].strategy;
        best = fit_in_scratch(model, candidate, best, limit);
    }
    if (!is_settled(best)) {
        strategy_assign(model, &candidate.strategy, &model->plainest);
        best = fit_in_scratch(model, candidate, best, limit);
    }
    arena_destroy(arena);
    if (best && !one_at_a_time && solution_waits_on_chain(best))
        best = try_fewer_trades(model, best, limit);
    return best;
}
