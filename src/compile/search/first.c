/* Finds a first program that fits. Each rung of the ladder gives up some speed for scratch: more
 * stagger, then the order of the source, then spills to ever smaller budgets. */
#include "compile/search/search.h"

#include <sys/param.h>

enum { ANNEALING_RUNS = 4, STEPS_TO_FIT = 3 };

struct rung {
    uint32_t span_percent;   /* of the estimated cycles; 0 for the order of the source */
    uint32_t budget_percent; /* of scratch; 0 for no spills */
};

static const struct rung ladder[] = {{25, 0}, {150, 0}, {0, 0},  {100, 85},
                                     {0, 85}, {0, 65},  {0, 45}, {0, 30}};

static struct trial *climb(const struct model *model, struct candidate candidate)
{
    uint32_t scratch = model->context->machine->scratch_words;
    double estimate = MIN(draft_estimate(model, &candidate.draft), UINT32_MAX / 16);
    for (const struct rung *rung = ladder; rung < ladder + COUNT_OF(ladder); rung++) {
        if (candidate.one_at_a_time && rung->span_percent)
            continue;
        uint32_t span = (uint32_t)(estimate * rung->span_percent / 100) + (rung->span_percent > 0);
        candidate.stagger = (struct stagger){span, 1};
        candidate.spill_budget =
            rung->budget_percent ? scratch * rung->budget_percent / 100 + 1 : 0;
        candidate.most_live = scratch;
        struct trial *trial = trial_create(model, &candidate);
        /* A pass backwards puts loads off, which often frees enough. */
        for (int step = 0; step < STEPS_TO_FIT && trial->graph &&
                           trial->best.cycles == NO_SCHEDULE && !candidate.one_at_a_time;
             step++)
            trial_improve(trial, false, &(struct random){step});
        if (trial->best.cycles != NO_SCHEDULE)
            return trial;
        trial_destroy(trial);
    }
    return NULL;
}

/* A run can end with its records a level out, from where no single move helps. */
static void anneal_several(const struct model *model, struct draft *best,
                           uint32_t overwritten_percent, struct random *random)
{
    struct arena *arena = arena_create();
    struct draft other = draft_copy(model, arena, best);
    draft_anneal(model, best, overwritten_percent, random);
    for (int run = 1; run < ANNEALING_RUNS; run++) {
        draft_anneal(model, &other, overwritten_percent, random);
        if (draft_estimate(model, &other) < draft_estimate(model, best))
            draft_assign(model, best, &other);
    }
    arena_destroy(arena);
}

/* The model knows little of scratch, so a plan that has to spill is tried against a meeker one. */
struct trial *search_first_trial(const struct model *model, bool one_at_a_time)
{
    static const uint32_t overwritten_percents[] = {140, 70, 35, 0};
    struct arena *arena = arena_create();
    struct random random = {0};
    struct candidate candidate = {draft_copy(model, arena, &model->plainest), .prefers_lanes = true,
                                  .one_at_a_time = one_at_a_time};
    candidate.draft.free_addition = true;
    struct trial *best = NULL;
    for (size_t i = model->sites.count ? 0 : COUNT_OF(overwritten_percents);
         i <= COUNT_OF(overwritten_percents) && (!best || best->candidate.spill_budget); i++) {
        if (i < COUNT_OF(overwritten_percents))
            anneal_several(model, &candidate.draft, overwritten_percents[i], &random);
        else
            draft_assign(model, &candidate.draft, &model->plainest);
        struct trial *trial = climb(model, candidate);
        bool better = trial && (!best || trial->best.cycles < best->best.cycles);
        trial_destroy(better ? best : trial);
        best = better ? trial : best;
    }
    arena_destroy(arena);
    return best;
}
