/* Runs an island on each stream of the search driver, and sizes them to the budget. Between rounds
 * a few members migrate, and the distance kept between members shrinks: the search spreads out at
 * first, and closes in as the budget runs out. */
#include "schedule/search/evolve.h"

#include "base/control.h"
#include "base/parallel.h"
#include "schedule/search/island.h"

#include <math.h>
#include <string.h>

enum {
    REPEATABLE_ISLANDS = 8,
    LEAST_PASSES_PER_ISLAND = 1000,
    LEAST_PASSES_FOR_TWO_ISLANDS = 8,
    LEAST_MEMBERS = 2,
    MOST_MEMBERS = 500,
    MIGRANTS = 2,
    MOST_ROUND_WORK = 4000000,
    LEAST_ROUNDS = 20,
};
#define MEMBERS_PER_ROOT_OF_PASSES 0.3
/* At first, two schedules are near where the mean task's start differs by less than this share of
 * the mean duration. */
#define FIRST_LEAST_DISTANCE 0.55

struct evolution {
    const struct problem *problem;
    const struct evolution_budget *budget;
    const struct schedule *seed;
    struct island **islands; /* NULL until their first step */
    size_t island_count, members_each;
    struct random random;
    double began;
};

int64_t schedule_first(const struct problem *problem, struct schedule *first)
{
    struct arena *scratch = arena_create();
    struct lister lister;
    lister_init(&lister, scratch, problem);
    lister_list_by_tail(&lister, NULL);
    lister_schedule(&lister);
    memcpy(first->start, lister.pass.start, problem->graph->task_count * sizeof *first->start);
    first->length = lister.pass.length;
    arena_destroy(scratch);
    return lister.work;
}

static struct search_step step(void *user, size_t stream, struct random *random)
{
    struct evolution *evolution = user;
    struct island **island = &evolution->islands[stream];
    int64_t work_before = *island ? (*island)->lister.work : 0;
    if (*island)
        island_breed(*island, random);
    else
        *island =
            island_create(evolution->problem, evolution->members_each, evolution->seed, random);
    return (struct search_step){(*island)->best.length, (*island)->lister.work - work_before};
}

static double share_left(const struct evolution *evolution)
{
    const struct evolution_budget *budget = evolution->budget;
    double work = 0;
    for (size_t i = 0; i < evolution->island_count; i++)
        work += (double)evolution->islands[i]->lister.work;
    double spent = budget->effort.seconds > 0
                       ? (clock_seconds() - evolution->began) / budget->effort.seconds
                       : work / (double)budget->work;
    return fmax(0, 1 - spent);
}

/* A round that another follows was not cut short, so every island exists. */
static void between_rounds(void *user, size_t best)
{
    (void)best;
    struct evolution *evolution = user;
    struct random *random = &evolution->random;
    uint32_t count = (uint32_t)evolution->island_count;
    double distance =
        FIRST_LEAST_DISTANCE * (double)evolution->problem->horizon * share_left(evolution);
    for (uint32_t i = 0; i < count; i++) {
        struct island *island = evolution->islands[i];
        island->least_distance = (int64_t)distance;
        for (int sent = 0; count > 1 && island->count == island->capacity && sent < MIGRANTS;
             sent++) {
            const struct island *other =
                evolution->islands[(i + 1 + random_below(random, count - 1)) % count];
            island_receive(island, &other->members[random_below(random, (uint32_t)other->count)],
                           random);
        }
    }
}

/* Returns the work of one round. */
static int64_t size_islands(struct evolution *evolution)
{
    const struct evolution_budget *budget = evolution->budget;
    double islands = REPEATABLE_ISLANDS, work = (double)budget->work;
    if (budget->effort.seconds > 0) {
        islands = fmin(parallel_core_count(),
                       budget->effort.threads > 0 ? budget->effort.threads : INFINITY);
        work = budget->effort.seconds * islands * SCHEDULE_WORK_PER_SECOND;
    }
    double passes = work / (double)budget->pass_work;
    double least_islands = passes < LEAST_PASSES_FOR_TWO_ISLANDS ? 1 : 2;
    islands = fmin(islands, fmax(least_islands, floor(passes / LEAST_PASSES_PER_ISLAND)));
    double members = MEMBERS_PER_ROOT_OF_PASSES * sqrt(passes / islands);
    evolution->island_count = (size_t)islands;
    evolution->members_each =
        budget->stays_near ? 1 : (size_t)fmin(fmax(members, LEAST_MEMBERS), MOST_MEMBERS);
    return (int64_t)fmin(MOST_ROUND_WORK, work / islands / LEAST_ROUNDS);
}

struct search_result schedule_evolve(const struct problem *problem,
                                     const struct evolution_budget *budget, struct schedule *best)
{
    struct arena *arena = arena_create();
    struct evolution evolution = {problem, budget, best, .random = {budget->effort.seed},
                                  .began = clock_seconds()};
    int64_t round_work = size_islands(&evolution);
    evolution.islands = arena_array(arena, struct island *, evolution.island_count);
    struct search_result result = search_run(&(struct search_plan){
        .stream_count = evolution.island_count,
        .user = &evolution,
        .step = step,
        .between_rounds = between_rounds,
        .work_budget = budget->work,
        .round_work = round_work,
        .lower_bound = budget->lower_bound,
        .effort = budget->effort,
        .control = budget->control,
        .cost_scale = problem_time(problem, 1),
    });
    best->length = result.cost;
    memcpy(best->start, evolution.islands[result.stream]->best.start,
           problem->graph->task_count * sizeof *best->start);
    for (size_t i = 0; i < evolution.island_count; i++)
        island_destroy(evolution.islands[i]);
    arena_destroy(arena);
    return result;
}
