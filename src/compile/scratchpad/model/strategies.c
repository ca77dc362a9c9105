/* A beam search over the classes. Each class in turn tries all its tilings, with the others as a
 * member of the beam has them. The beam starts from the plainest strategy and from a greedy one.
 * Then each member tries a second tiling on some chains of a class, since the engines seldom
 * balance with one. Nothing here is random. */
#include "compile/scratchpad/model/strategies.h"

#include "base/random.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_TILINGS_IN_A_STEP = 1500, MOST_DIFFERING_LOOKUPS = 3, MOST_WORK = 6000000 };
/* Products and links save a few selects, which cannot make up for more than this. */
#define MOST_GAIN_OF_VARIANTS 1.04
/* A second tiling has constants of its own, which the model does not count. */
#define LEAST_GAIN_OF_A_MIX 1.002

struct strategy strategy_copy(const struct model *model, struct arena *arena,
                              const struct strategy *strategy)
{
    struct strategy copy = *strategy;
    copy.tilings = arena_copy(arena, strategy->tilings, model->heads.count, sizeof *copy.tilings);
    return copy;
}

void strategy_assign(const struct model *model, struct strategy *to, const struct strategy *from)
{
    uint32_t *tilings = memcpy(to->tilings, from->tilings, model->heads.count * sizeof *tilings);
    *to = *from;
    to->tilings = tilings;
}

int64_t strategy_estimate_work(const struct model *model)
{
    const int64_t for_balancing = 100, for_a_class = 8, lookups_in_a_unit = 8, words_in_a_unit = 64;
    return for_balancing + for_a_class * (int64_t)model->classes.count +
           model->lookups.count / lookups_in_a_unit + model->workspace->words / words_in_a_unit;
}

void strategy_mix(struct strategy *strategy, const struct chain_class *chains, uint32_t tiling,
                  uint32_t count, enum arrangement arrangement)
{
    for (uint64_t i = 0; i < count; i++) {
        uint64_t chain = arrangement == FIRST_CHAINS  ? i
                         : arrangement == LAST_CHAINS ? chains->count - 1 - i
                                                      : i * chains->count / count;
        strategy->tilings[chains->first + chain] = tiling;
    }
}

bool tilings_are_neighbours(const struct chain_class *chains, uint32_t left, uint32_t right)
{
    const struct lookup_choice *one = chains->tilings.items[left].choices,
                               *other = chains->tilings.items[right].choices;
    uint32_t first = 0, end = chains->length;
    while (first < end && memcmp(&one[first], &other[first], sizeof *one) == 0)
        first++;
    while (first < end && memcmp(&one[end - 1], &other[end - 1], sizeof *one) == 0)
        end--;
    return first < end && end - first <= MOST_DIFFERING_LOOKUPS;
}

struct enumerator {
    const struct model *model;
    struct arena *arena;
    struct strategies beam;
    struct strategy tried;
    int64_t estimates_left;
};

static double estimate(struct enumerator *enumerator, double limit)
{
    return enumerator->estimates_left-- > 0
               ? model_estimate(enumerator->model, &enumerator->tried, limit)
               : INFINITY;
}

/* While each class has one tiling. */
static uint64_t key_of(const struct model *model, const struct strategy *strategy)
{
    uint64_t key = 0;
    bool has_variant = false;
    array_each(chains, &model->classes) {
        uint32_t tiling = strategy->tilings[chains->first],
                 plain = chains->tilings.items[tiling].plain;
        key = hash_combine(key, plain);
        has_variant |= tiling != plain;
    }
    return key + has_variant;
}

static void move_up(struct strategies *beam, struct ranked_strategy *member)
{
    for (; member > beam->items && member->cycles < member[-1].cycles; member--) {
        struct ranked_strategy worse = member[-1];
        member[-1] = *member;
        *member = worse;
    }
}

/* Returns whether the strategy being tried came within `slack` times of a place in the beam. */
static bool offer(struct enumerator *enumerator, double slack)
{
    struct strategies *beam = &enumerator->beam;
    uint64_t key = key_of(enumerator->model, &enumerator->tried);
    size_t rival = 0;
    while (rival < MIN(beam->count, MOST_STRATEGIES - 1) && beam->items[rival].key != key)
        rival++;
    struct ranked_strategy *member = &beam->items[rival];
    double limit = rival < beam->count ? member->cycles : INFINITY;
    double cycles = estimate(enumerator, slack * limit);
    if (cycles < limit) {
        beam->count = MAX(beam->count, rival + 1);
        strategy_assign(enumerator->model, &member->strategy, &enumerator->tried);
        member->cycles = cycles;
        member->key = key;
        move_up(beam, member);
    }
    return cycles < slack * limit;
}

static void try_tilings(struct enumerator *enumerator, const struct chain_class *chains)
{
    const struct model *model = enumerator->model;
    struct arena *arena = arena_create();
    struct strategy starts[MOST_STRATEGIES];
    size_t plain_count = 0;
    for (uint32_t tiling = 0; tiling < chains->tilings.count; tiling++)
        plain_count += chains->tilings.items[tiling].plain == tiling;
    size_t count = 0;
    for (size_t i = 0; i < enumerator->beam.count && count * plain_count <= MOST_TILINGS_IN_A_STEP;
         i++) {
        starts[count] = strategy_copy(model, arena, &enumerator->beam.items[i].strategy);
        strategy_mix(&starts[count], chains, 0, chains->count, FIRST_CHAINS);
        size_t same = 0;
        while (memcmp(starts[same].tilings, starts[count].tilings,
                      model->heads.count * sizeof(uint32_t)) != 0)
            same++;
        count += same == count;
    }
    for (size_t i = 0; i < count; i++) {
        strategy_assign(model, &enumerator->tried, &starts[i]);
        bool is_near = false;
        for (uint32_t tiling = 0; tiling < chains->tilings.count; tiling++) {
            bool is_plain = chains->tilings.items[tiling].plain == tiling;
            if (!is_plain && !is_near)
                continue;
            strategy_mix(&enumerator->tried, chains, tiling, chains->count, FIRST_CHAINS);
            if (is_plain)
                is_near = offer(enumerator, MOST_GAIN_OF_VARIANTS);
            else
                offer(enumerator, 1);
        }
    }
    arena_destroy(arena);
}

/* Classes that gather from one table each keep the other from borrowing its words. So this takes
 * the classes one by one, and leaves out those yet to come. */
static void offer_greedy(struct enumerator *enumerator)
{
    const struct model *model = enumerator->model;
    struct strategy *tried = &enumerator->tried;
    array_each(chains, &model->classes)
        strategy_mix(tried, chains, chains->tilings.count > 1 ? NO_TILING : 0, chains->count,
                     FIRST_CHAINS);
    array_each(chains, &model->classes) {
        uint32_t best = 0;
        double least = INFINITY;
        for (uint32_t tiling = 0; tiling < chains->tilings.count && chains->tilings.count > 1;
             tiling++) {
            if (chains->tilings.items[tiling].plain != tiling)
                continue;
            strategy_mix(tried, chains, tiling, chains->count, FIRST_CHAINS);
            double cycles = estimate(enumerator, least);
            best = cycles < least ? tiling : best;
            least = MIN(least, cycles);
        }
        strategy_mix(tried, chains, best, chains->count, FIRST_CHAINS);
    }
    enumerator->estimates_left = MAX(enumerator->estimates_left, 1);
    offer(enumerator, 1);
}

static double estimate_mix(struct enumerator *enumerator, const struct chain_class *chains,
                           uint32_t base, uint32_t other, uint32_t count, double limit)
{
    strategy_mix(&enumerator->tried, chains, base, chains->count, FIRST_CHAINS);
    strategy_mix(&enumerator->tried, chains, other, count, FIRST_CHAINS);
    return estimate(enumerator, limit);
}

/* Once its tables are paid for, the cycles are convex in the count, so bisection finds the best. */
static void try_mixes(struct enumerator *enumerator, struct ranked_strategy *member,
                      const struct chain_class *chains)
{
    uint32_t base = member->strategy.tilings[chains->first];
    strategy_assign(enumerator->model, &enumerator->tried, &member->strategy);
    for (uint32_t other = 0; other < chains->tilings.count && chains->count > 1; other++) {
        if (!tilings_are_neighbours(chains, base, other))
            continue;
        uint32_t low = 1, high = chains->count - 1;
        for (uint32_t middle = low; low < high; middle = (low + high) / 2) {
            if (estimate_mix(enumerator, chains, base, other, middle + 1, 0) <
                estimate_mix(enumerator, chains, base, other, middle, 0))
                low = middle + 1;
            else
                high = middle;
        }
        double cycles = estimate_mix(enumerator, chains, base, other, low, member->cycles);
        if (cycles * LEAST_GAIN_OF_A_MIX < member->cycles) {
            strategy_assign(enumerator->model, &member->strategy, &enumerator->tried);
            member->cycles = cycles;
        }
    }
}

struct strategies strategies_enumerate(const struct model *model, struct arena *arena,
                                       const struct strategy *start)
{
    struct enumerator enumerator = {model, arena, .beam.count = 1,
                                    strategy_copy(model, arena, start),
                                    MOST_WORK / strategy_estimate_work(model)};
    struct strategies *beam = &enumerator.beam;
    memset(enumerator.tried.tilings, 0, model->heads.count * sizeof *start->tilings);
    for (size_t i = 0; i < MOST_STRATEGIES; i++)
        beam->items[i].strategy = strategy_copy(model, arena, &enumerator.tried);
    beam->items[0].cycles = model_estimate(model, &enumerator.tried, INFINITY);
    beam->items[0].key = key_of(model, &enumerator.tried);
    offer_greedy(&enumerator);
    /* A class's choice depends on the others', so all go round again. */
    for (int sweep = 0; sweep < (model->classes.count > 1 ? 2 : 1); sweep++)
        array_each(chains, &model->classes)
            if (chains->tilings.count > 1 && enumerator.estimates_left > 0)
                try_tilings(&enumerator, chains);
    for (size_t i = 0; i < beam->count; i++) {
        array_each(chains, &model->classes)
            if (chains->tilings.count > 1 && enumerator.estimates_left > 0)
                try_mixes(&enumerator, &beam->items[i], chains);
        move_up(beam, &beam->items[i]);
    }
    return *beam;
}
