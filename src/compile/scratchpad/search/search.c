/* Local search with racing. Each stream keeps an incumbent, and schedules a neighbour of it in a
 * few laps of growing length. A neighbour that falls behind what the incumbent had after as many
 * laps is dropped at once. The streams first share out the model's best strategies and a few plain
 * changes, and only then draw neighbours at random. The last part of the budget goes to the
 * incumbents' schedules alone. */
#include "compile/scratchpad/search/search.h"

#include "base/control.h"
#include "base/parallel.h"
#include "compile/scratchpad/machine/bound.h"
#include "compile/scratchpad/search/mutate.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { DEFAULT_STREAMS = 2, ROUNDS = 12 };
/* The default budget, in the units of scheduling.c. A small kernel needs less. */
enum { DEFAULT_WORK = 32000000, MOST_WORK_FOR_A_TASK = 32000 };
/* A neighbour may trail by a part of the incumbent's cycles that shrinks with each lap. */
enum { LAPS = 4, TRAILING_DIVISOR = 80, STEPS_IN_A_POLISH = 4, RELAXING_DIVISOR = 24 };
static const int steps_in_lap[LAPS] = {1, 3, 6, 8};
#define PROMISING_LOAD 0.97
/* A schedule this many times as long as its work has gaps in its middle too, which close slowly. */
#define LOOSE_SCHEDULE 1.02
#define SHARE_FOR_PLANS 0.75
#define SHARE_FOR_PLANS_IF_LOOSE 0.5

struct runner {
    struct solution *solution;
    uint32_t pace[LAPS + 1]; /* its cycles after each lap */
    uint32_t laps;
};

struct stream {
    struct runner incumbent, neighbour;
    uint32_t opening; /* the next of those that the streams share out */
    int64_t work;
};

struct searcher {
    const struct model *model;
    struct strategies strategies;
    size_t preferred; /* how many of them the model expects to beat the first program's */
    struct stream *streams;
    size_t stream_count;
    int64_t stream_budget;
    double began, seconds;
};

static double progress(const struct searcher *searcher, const struct stream *stream)
{
    return searcher->seconds > 0 ? (clock_seconds() - searcher->began) / searcher->seconds
                                 : (double)stream->work / (double)searcher->stream_budget;
}

static uint32_t cycles_of(const struct runner *runner)
{
    return runner->solution->scheduling.best.cycles;
}

static int64_t improve(struct solution *solution, int steps, bool ends_only, struct random *random)
{
    int64_t before = solution->scheduling.work;
    scheduling_improve(&solution->scheduling, steps, ends_only, random);
    return solution->scheduling.work - before;
}

static int64_t run_lap(struct runner *runner, struct random *random)
{
    int64_t work =
        improve(runner->solution, steps_in_lap[runner->laps], runner->laps == LAPS - 1, random);
    runner->pace[++runner->laps] = cycles_of(runner);
    return work;
}

/* First come the strategies that the model prefers to the first program's, then the plain changes,
 * then the other strategies that could win. Returns the work spent. */
static int64_t choose_neighbour(const struct searcher *searcher, struct stream *stream,
                                struct candidate *candidate, struct random *random)
{
    const struct strategies *strategies = &searcher->strategies;
    const struct solution *incumbent = stream->incumbent.solution;
    memcpy(candidate->strategy.idle_cycles, strategies->items[0].strategy.idle_cycles,
           sizeof candidate->strategy.idle_cycles);
    while (stream->opening < strategies->count + OPENING_COUNT) {
        uint32_t opening = stream->opening;
        stream->opening += searcher->stream_count;
        if (opening >= searcher->preferred && opening < searcher->preferred + OPENING_COUNT) {
            candidate_open(searcher->model, incumbent, opening - searcher->preferred, candidate);
            return 0;
        }
        const struct ranked_strategy *ranked =
            &strategies->items[opening - (opening < searcher->preferred ? 0 : OPENING_COUNT)];
        if (ranked->cycles <= cycles_of(&stream->incumbent)) {
            memcpy(candidate->strategy.tilings, ranked->strategy.tilings,
                   searcher->model->heads.count * sizeof(uint32_t));
            return 0;
        }
    }
    return candidate_mutate(searcher->model, incumbent, candidate, random);
}

static int64_t start_neighbour(const struct searcher *searcher, struct stream *stream,
                               struct random *random)
{
    struct arena *arena = arena_create();
    struct candidate candidate = stream->incumbent.solution->candidate;
    candidate.strategy = strategy_copy(searcher->model, arena, &candidate.strategy);
    /* The incumbent may have needed a lower limit on live words than its neighbour will. */
    uint32_t scratch = searcher->model->context->machine->scratch_words;
    candidate.settings.most_live =
        MIN(scratch, candidate.settings.most_live + scratch / RELAXING_DIVISOR);
    int64_t work = choose_neighbour(searcher, stream, &candidate, random);
    struct solution *solution =
        solution_create(searcher->model, &candidate, cycles_of(&stream->incumbent));
    stream->neighbour = (struct runner){solution, {solution->scheduling.best.cycles}};
    arena_destroy(arena);
    return work + solution->scheduling.work;
}

static bool stays_in_race(const struct runner *neighbour, const struct runner *incumbent)
{
    /* One with much less to do runs the whole race, even if it does not fit in scratch at first. */
    if (neighbour->solution->scheduling.graph &&
        neighbour->solution->load < PROMISING_LOAD * incumbent->solution->load)
        return true;
    uint32_t laps = neighbour->laps, pace = incumbent->pace[laps], cycles = cycles_of(neighbour);
    /* The first pass says little. */
    uint32_t allowance = laps ? (pace / TRAILING_DIVISOR >> (laps - 1)) + 1 : pace / 4;
    return cycles != NO_SCHEDULE && (cycles < cycles_of(incumbent) || cycles <= pace + allowance);
}

/* Of two that tie, the one with less to do has more room to improve. */
static bool beats(const struct runner *neighbour, const struct runner *incumbent)
{
    if (cycles_of(neighbour) != cycles_of(incumbent))
        return cycles_of(neighbour) < cycles_of(incumbent);
    return neighbour->solution->load <= incumbent->solution->load;
}

static void judge_neighbour(struct stream *stream)
{
    struct solution *loser = stream->neighbour.solution;
    bool has_finished = stream->neighbour.laps == LAPS;
    if (!has_finished && stays_in_race(&stream->neighbour, &stream->incumbent))
        return;
    if (has_finished && beats(&stream->neighbour, &stream->incumbent)) {
        loser = stream->incumbent.solution;
        stream->incumbent = stream->neighbour;
    }
    solution_destroy(loser);
    stream->neighbour.solution = NULL;
}

static struct search_step step(void *user, size_t number, struct random *random)
{
    struct searcher *searcher = user;
    struct stream *stream = &searcher->streams[number];
    bool is_loose =
        cycles_of(&stream->incumbent) > LOOSE_SCHEDULE * stream->incumbent.solution->load;
    int64_t work;
    if (stream->incumbent.laps < LAPS)
        work = run_lap(&stream->incumbent, random);
    else if (stream->neighbour.solution)
        work = run_lap(&stream->neighbour, random);
    else if (progress(searcher, stream) < (is_loose ? SHARE_FOR_PLANS_IF_LOOSE : SHARE_FOR_PLANS))
        work = start_neighbour(searcher, stream, random);
    else
        work = improve(stream->incumbent.solution, STEPS_IN_A_POLISH,
                       (random_below(random, 4) == 0) == is_loose, random);
    if (stream->neighbour.solution)
        judge_neighbour(stream);
    stream->work += work;
    return (struct search_step){cycles_of(&stream->incumbent), work};
}

/* A neighbour that is under way races on, against the new incumbent. */
static void follow_leader(void *user, size_t best)
{
    struct searcher *searcher = user;
    const struct runner *leader = &searcher->streams[best].incumbent;
    for (size_t i = 0; i < searcher->stream_count; i++) {
        struct runner *follower = &searcher->streams[i].incumbent;
        if (cycles_of(follower) <= cycles_of(leader))
            continue;
        solution_destroy(follower->solution);
        *follower = *leader;
        follower->solution = solution_clone(searcher->model, leader->solution);
    }
}

static int64_t incumbents_bound(void *user, size_t stream)
{
    const struct solution *incumbent =
        ((struct searcher *)user)->streams[stream].incumbent.solution;
    return code_lower_bound(incumbent->code, incumbent->scheduling.graph,
                            incumbent->scheduling.engines)
        .cycles;
}

/* Frees every other solution. A neighbour that was ahead when the search ended wins. */
static struct solution *take_winner(struct searcher *searcher, const struct stream *leader)
{
    bool is_overtaken =
        leader->neighbour.solution && cycles_of(&leader->neighbour) < cycles_of(&leader->incumbent);
    struct solution *winner =
        is_overtaken ? leader->neighbour.solution : leader->incumbent.solution;
    for (size_t i = 0; i < searcher->stream_count; i++) {
        const struct stream *stream = &searcher->streams[i];
        solution_destroy(stream->incumbent.solution == winner ? NULL : stream->incumbent.solution);
        solution_destroy(stream->neighbour.solution == winner ? NULL : stream->neighbour.solution);
    }
    return winner;
}

/* The model's best, now that a first program has shown how long each engine has to idle. */
static void find_strategies(struct searcher *searcher, struct arena *arena,
                            const struct solution *first)
{
    const struct model *model = searcher->model;
    struct strategy start = first->candidate.strategy;
    code_idle_cycles(first->code, first->scheduling.graph, model->engines, start.idle_cycles);
    searcher->strategies = strategies_enumerate(model, arena, &start);
    double own = model_estimate(model, &start, INFINITY);
    while (searcher->preferred < searcher->strategies.count &&
           searcher->strategies.items[searcher->preferred].cycles < own)
        searcher->preferred++;
}

/* A bound belongs to one graph. It ends the search only where no trade could give another: with no
 * lookups to choose for, and a chain and not an engine as the limit. */
static int64_t final_bound(const struct model *model, const struct solution *first)
{
    if (model->has_choices)
        return 0;
    struct code_bound bound =
        code_lower_bound(first->code, first->scheduling.graph, model->engines);
    return bound.set ? 0 : bound.cycles;
}

struct solution *search_best_solution(const struct model *model, struct solution *first,
                                      const struct search_settings *settings, enum search_end *end)
{
    struct arena *arena = arena_create();
    int64_t budget =
        MIN(DEFAULT_WORK, (int64_t)MOST_WORK_FOR_A_TASK * first->scheduling.graph->task_count);
    struct searcher searcher = {model, .stream_count = DEFAULT_STREAMS, .began = clock_seconds(),
                                .seconds = settings->effort.seconds};
    find_strategies(&searcher, arena, first);
    if (searcher.seconds > 0)
        searcher.stream_count =
            settings->effort.threads ? settings->effort.threads : parallel_core_count();
    searcher.stream_budget =
        (int64_t)((double)budget * settings->work_factor) / searcher.stream_count + 1;
    searcher.streams = arena_array(arena, struct stream, searcher.stream_count);
    for (size_t i = 0; i < searcher.stream_count; i++)
        searcher.streams[i] = (struct stream){
            {i ? solution_clone(model, first) : first, {first->scheduling.best.cycles}},
            .opening = i};
    struct search_plan plan = {
        .stream_count = searcher.stream_count,
        .user = &searcher,
        .step = step,
        .between_rounds = follow_leader,
        .bound_of = incumbents_bound,
        .work_budget = searcher.stream_budget * searcher.stream_count,
        .round_work =
            (int64_t)((double)budget * MIN(settings->work_factor, 1)) / DEFAULT_STREAMS / ROUNDS,
        .lower_bound = final_bound(model, first),
        .effort = settings->effort,
        .control = settings->control,
        .unit = "cycles",
    };
    struct search_result result = search_run(&plan);
    *end = result.end;
    struct solution *best = take_winner(&searcher, &searcher.streams[result.stream]);
    arena_destroy(arena);
    return best;
}
