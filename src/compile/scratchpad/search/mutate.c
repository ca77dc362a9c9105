/* Each move changes one parameter of the plan or of the first order. */
#include "compile/scratchpad/search/mutate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_PROPOSALS = 40,
    LEAST_BIAS_STEP = 6,
    MOST_BIAS = 40,
    CORRECTION_DIVISOR = 24,
    MOST_BATCH_BITS = 8,
    MOST_LANE_USE_BITS = 9
};

enum move {
    MOVE_TILINGS,
    MOVE_LANE_USES,
    MOVE_SELECT_BIAS,
    MOVE_LOAD_BIAS,
    MOVE_CORRECTION,
    MOVE_SHUFFLE,
    MOVE_FREE_ADDITION,
    MOVE_STAGING,
    MOVE_SPAN,
    MOVE_BATCH,
    MOVE_TIES,
    MOVE_MOST_LIVE,
    MOVE_SPILL_BUDGET,
    MOVE_COUNT
};

static const uint8_t odds[MOVE_COUNT] = {
    [MOVE_TILINGS] = 6,     [MOVE_CORRECTION] = 6, [MOVE_LANE_USES] = 1,     [MOVE_SELECT_BIAS] = 3,
    [MOVE_LOAD_BIAS] = 3,   [MOVE_SHUFFLE] = 3,    [MOVE_FREE_ADDITION] = 1, [MOVE_STAGING] = 2,
    [MOVE_SPAN] = 5,        [MOVE_BATCH] = 2,      [MOVE_TIES] = 1,          [MOVE_MOST_LIVE] = 1,
    [MOVE_SPILL_BUDGET] = 3};

static uint32_t odds_of(const struct model *model, const struct candidate *candidate,
                        enum move move)
{
    bool needs_sites = move == MOVE_TILINGS || move == MOVE_SHUFFLE || move == MOVE_FREE_ADDITION;
    if ((needs_sites && !model->has_choices) ||
        (move == MOVE_SPILL_BUDGET && !candidate->spill_budget) ||
        (move == MOVE_MOST_LIVE && !candidate->settings.limits_live))
        return 0;
    return move == MOVE_STAGING && !pass_enabled(model->context, PASS_STAGING) ? 0 : odds[move];
}

static enum move draw_move(const struct model *model, const struct candidate *candidate,
                           struct random *random)
{
    uint32_t total = 0;
    enum move chosen = MOVE_SPAN;
    for (enum move move = 0; move < MOVE_COUNT; move++) {
        total += odds_of(model, candidate, move);
        if (random_below(random, total) < odds_of(model, candidate, move))
            chosen = move;
    }
    return chosen;
}

static bool makes_another_change(struct random *random)
{
    return random_below(random, 3) == 0;
}

/* Up to `reach` either way, and mostly much less. */
static int nudge(struct random *random, int reach)
{
    int size = 1 + (int)random_below(random, 1 + random_below(random, MAX(reach, 1)));
    return random_below(random, 2) ? size : -size;
}

static int nudge_within(struct random *random, int value, int reach, int least, int most)
{
    int nudged = value + nudge(random, reach);
    return MAX(least, MIN(most, nudged));
}

/* A bias that won early, for a schedule that was yet rough, should be easy to take back. */
static int change_bias(int bias, struct random *random)
{
    if (bias && random_below(random, 3) == 0)
        return bias / 3;
    return nudge_within(random, bias, LEAST_BIAS_STEP + abs(bias), -MOST_BIAS, 2 * MOST_BIAS);
}

/* Gives some chains of a class a tiling near one that it has. Returns the estimates that it took.
 */
static int mix_tilings(const struct model *model, struct strategy *strategy, uint32_t cycles,
                       struct random *random)
{
    struct arena *arena = arena_create();
    struct strategy proposal = strategy_copy(model, arena, strategy);
    int estimates = 1;
    double limit = MAX(model_estimate(model, strategy, 0), cycles);
    for (int tries = 0; tries < MOST_PROPOSALS; tries++) {
        const struct chain_class *chains =
            &model->classes.items[random_below(random, model->classes.count)];
        uint32_t own = strategy->tilings[chains->first + random_below(random, chains->count)];
        uint32_t tiling = own, seen = random_below(random, 2) ? 0 : UINT32_MAX;
        for (uint32_t other = 0; other < chains->tilings.count && seen != UINT32_MAX; other++)
            if (tilings_are_neighbours(chains, own, other) && random_below(random, ++seen) == 0)
                tiling = other;
        uint32_t count = random_below(random, 4)
                             ? 1 + random_below(random, 1 + random_below(random, chains->count))
                             : chains->count;
        strategy_assign(model, &proposal, strategy);
        strategy_mix(&proposal, chains, tiling, count, random_below(random, ARRANGEMENT_COUNT));
        if (memcmp(proposal.tilings, strategy->tilings,
                   model->heads.count * sizeof *proposal.tilings) == 0)
            continue;
        estimates++;
        if (model_estimate(model, &proposal, limit) < limit) {
            strategy_assign(model, strategy, &proposal);
            break;
        }
    }
    arena_destroy(arena);
    return estimates;
}

/* By a small part of the operations that the trade is about. */
static void correct(struct strategy *strategy, const struct code *code, struct random *random)
{
    static const uint8_t opcodes[TRADE_COUNT] = {[DERIVE_CONSTANT] = VLIW_CONST,
                                                 [UNFUSE_PRODUCT] = VLIW_MULTIPLY_ADD,
                                                 [CONVERT_SELECT] = VLIW_VECTOR_SELECT,
                                                 [STAGE_LINK] = VLIW_STORE};
    enum trade trade = random_below(random, TRADE_COUNT);
    int count = 0;
    array_each(operation, &code->operations)
        count += operation->opcode == opcodes[trade];
    strategy->corrections[trade] +=
        nudge(random, trade == DERIVE_CONSTANT ? count : count / CORRECTION_DIVISOR);
}

/* Mostly a step from where it is; else anywhere up to twice the cycles. */
static uint32_t change_span(int span, int cycles, struct random *random)
{
    if (random_below(random, 4))
        return nudge_within(random, span, span / 2 + cycles / 8, 0, 8 * cycles);
    return random_below(random, 1 + random_below(random, 2 * cycles));
}

/* The first moves are wanted at once, and have the start's idle slots, so the last are staged. */
static void stage_last(struct strategy *strategy, uint32_t moves, uint32_t count)
{
    strategy->staged_moves = count;
    strategy->unstaged_moves = moves - count;
}

/* Returns the work spent. */
static int64_t make_move(const struct model *model, const struct solution *incumbent,
                         struct candidate *candidate, enum move move, struct random *random)
{
    struct strategy *strategy = &candidate->strategy;
    struct stagger *stagger = &candidate->stagger;
    int scratch = model->context->machine->scratch_words, moves = (int)incumbent->code->moves;
    int cycles = (int)MIN(incumbent->scheduling.best.cycles, MOST_STAGGERED_CYCLES);
    switch (move) {
    case MOVE_TILINGS:
        return mix_tilings(model, strategy, cycles, random) * strategy_estimate_work(model);
    case MOVE_LANE_USES:
        strategy->most_lane_uses =
            random_below(random, 1U << random_below(random, MOST_LANE_USE_BITS));
        break;
    case MOVE_SELECT_BIAS:
        strategy->select_bias = change_bias(strategy->select_bias, random);
        break;
    case MOVE_LOAD_BIAS:
        strategy->load_bias = change_bias(strategy->load_bias, random);
        break;
    case MOVE_CORRECTION:
        correct(strategy, incumbent->code, random);
        break;
    case MOVE_SHUFFLE:
        strategy->shuffle = (uint32_t)random_next(random);
        break;
    case MOVE_FREE_ADDITION:
        strategy->free_addition = !strategy->free_addition;
        break;
    case MOVE_STAGING:
        stage_last(strategy, moves,
                   nudge_within(random, (int)strategy->staged_moves, moves, 0, moves));
        break;
    case MOVE_SPAN:
        stagger->span = change_span(stagger->span, cycles, random);
        break;
    case MOVE_BATCH:
        stagger->batch = 1 + random_below(random, 1U << random_below(random, MOST_BATCH_BITS));
        break;
    case MOVE_TIES:
        candidate->settings.prefers_lanes = !candidate->settings.prefers_lanes;
        break;
    case MOVE_MOST_LIVE:
        candidate->settings.most_live = nudge_within(random, candidate->settings.most_live,
                                                     scratch / 4, scratch / 4, 2 * scratch);
        break;
    default:
        candidate->spill_budget =
            nudge_within(random, candidate->spill_budget, scratch / 4, 1 + scratch / 4, scratch);
    }
    return 0;
}

void candidate_open(const struct model *model, const struct solution *incumbent, uint32_t number,
                    struct candidate *candidate)
{
    static const struct opening {
        enum move move;
        int change; /* in percent of the span, the moves or the constants, or in points of bias */
    } openings[OPENING_COUNT] = {
        {MOVE_SPAN, 60},        {MOVE_STAGING, 50}, {MOVE_LOAD_BIAS, 4},
        {MOVE_SELECT_BIAS, 4},  {MOVE_SPAN, 80},    {MOVE_TIES},
        {MOVE_SELECT_BIAS, -4}, {MOVE_SPAN, 200},   {MOVE_CORRECTION, -100},
        {MOVE_CORRECTION, 100}, {MOVE_SPAN, 125},
    };
    struct opening opening = openings[number];
    struct strategy *strategy = &candidate->strategy;
    if (opening.move == MOVE_TIES)
        candidate->settings.prefers_lanes = !candidate->settings.prefers_lanes;
    else if (opening.move == MOVE_SPAN)
        candidate->stagger.span =
            MIN((uint64_t)candidate->stagger.span * opening.change / 100, MOST_STAGGERED_CYCLES);
    else if (opening.move == MOVE_CORRECTION)
        strategy->corrections[DERIVE_CONSTANT] +=
            (int)(model->rest.constants * opening.change / 100);
    else if (opening.move != MOVE_STAGING)
        *(opening.move == MOVE_LOAD_BIAS ? &strategy->load_bias : &strategy->select_bias) +=
            opening.change;
    else if (pass_enabled(model->context, PASS_STAGING))
        stage_last(strategy, incumbent->code->moves, incumbent->code->moves * opening.change / 100);
}

int64_t candidate_mutate(const struct model *model, const struct solution *incumbent,
                         struct candidate *candidate, struct random *random)
{
    int64_t work = 0;
    do
        work += make_move(model, incumbent, candidate, draw_move(model, candidate, random), random);
    while (makes_another_change(random));
    return work;
}
