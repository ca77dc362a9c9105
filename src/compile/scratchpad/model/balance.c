/* Trades one engine for another until the busiest is no busier than it has to be. The trades are
 * tried in order of their rates, and each as many times as it helps. */
#include "base/random.h"
#include "compile/scratchpad/model/model.h"

#include <math.h>
#include <sys/param.h>

/* Beyond this share of scratch held for good, too little is left for chains to overlap. */
#define MOST_SCRATCH_HELD 0.4
#define LEAST_GAIN_CYCLES 1e-3
/* Time is the 2^6-norm over the engines: near their maximum, but it still sees the runners-up. */
enum { NORM_SQUARINGS = 6 };

struct balancer {
    const struct model *model;
    struct demand demand;
    double cycles_for_work[MOST_ENGINE_SETS];
};

static double cycles_after(const struct balancer *balancer, const struct demand *change,
                           int64_t times)
{
    double cycles[MOST_ENGINE_SETS], most = 1, total = 0;
    size_t count = balancer->model->engines->set_count;
    for (size_t set = 0; set < count; set++) {
        cycles[set] = (balancer->demand.work[set] + (double)times * change->work[set]) *
                      balancer->cycles_for_work[set];
        most = MAX(most, cycles[set]);
    }
    for (size_t set = 0; set < count; set++) {
        double share = MAX(cycles[set], 0) / most;
        for (int i = 0; i < NORM_SQUARINGS; i++)
            share *= share;
        total += share;
    }
    for (int i = 0; i < NORM_SQUARINGS; i++)
        total = sqrt(total);
    return most * total;
}

/* Changes the slots of each kind by `slots`, up to `most` times. A trade must gain something that
 * can be seen, or it would only lengthen chains. */
static int64_t make_trade(struct balancer *balancer, const double slots[SLOT_KIND_COUNT],
                          int64_t most)
{
    struct demand change = {0};
    for (int kind = 0; kind < SLOT_KIND_COUNT; kind++)
        model_add(balancer->model, &change, kind, slots[kind]);
    /* Most trades do not pay even once, so that is tried first. */
    int64_t low = 0, high = MAX(most, 0);
    for (int64_t middle = 0; low < high; middle = (low + high) / 2) {
        if (cycles_after(balancer, &change, middle + 1) + LEAST_GAIN_CYCLES <
            cycles_after(balancer, &change, middle))
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t set = 0; set < MOST_ENGINE_SETS; set++)
        balancer->demand.work[set] += (double)low * change.work[set];
    return low;
}

static uint32_t convert_selects(struct balancer *balancer)
{
    static const double prices[SELECT_PRICE_COUNT][SLOT_KIND_COUNT] = {
        [SELECT_SCALAR] = {[SLOT_SELECT] = -1, [SLOT_SCALAR] = 3},
        [SELECT_ONE_OPERATION] = {[SLOT_VECTOR_SELECT] = -1, [SLOT_MULTIPLY_ADD] = 1},
        [SELECT_TWO_OPERATIONS] =
            {[SLOT_VECTOR_SELECT] = -1, [SLOT_MULTIPLY_ADD] = 1, [SLOT_VECTOR] = 1},
        [SELECT_THREE_OPERATIONS] = {
            [SLOT_VECTOR_SELECT] = -1, [SLOT_MULTIPLY_ADD] = 1, [SLOT_VECTOR] = 2}};
    int64_t converted = 0;
    for (int price = 0; price < SELECT_PRICE_COUNT; price++) {
        int64_t offered = balancer->demand.selects[price];
        int64_t taken = make_trade(balancer, prices[price], offered);
        converted += taken;
        balancer->demand.products += price == SELECT_SCALAR ? 0 : taken;
        if (taken < offered)
            break;
    }
    return converted;
}

/* One address, or index, of all the chains in a class. */
struct site {
    const struct chain_class *chains;
    uint32_t position;
    bool of_index;
};

static uint32_t lookup_of(const struct model *model, uint32_t chain, uint32_t position)
{
    uint32_t number = model->heads.items[chain];
    while (position--)
        number = model->lookups.items[number].next;
    return number;
}

/* A site that is given more selected bits is given them whole, as each form has its constants. */
static void select_more_bits(const struct model *model, struct arena *arena, uint32_t shuffle,
                             struct address_cost kind, int64_t count, struct plan *plan)
{
    struct random random = {shuffle};
    ARRAY(struct site) sites = {0};
    array_each(chains, &model->classes) {
        for (uint32_t at = 0; at <= chains->length; at++) {
            struct site site = {chains, MIN(at, chains->length - 1), at == chains->length};
            array_push(arena, &sites, site);
            struct site *other = &sites.items[random_below(&random, sites.count)];
            array_last(&sites) = *other;
            *other = site;
        }
    }
    array_each(site, &sites) {
        bool from_the_end = random_below(&random, 2);
        for (uint32_t at = 0; at < site->chains->count && count > 0; at++) {
            uint32_t chain =
                site->chains->first + (from_the_end ? site->chains->count - 1 - at : at);
            uint32_t number = lookup_of(model, chain, site->position);
            struct address_cost cost = model_address_cost(model, plan, number, site->of_index);
            uint8_t *selected = site->of_index ? &plan->choices[number].selected_index_bits
                                               : &plan->choices[number].selected_bits;
            if (cost.is_shifted == kind.is_shifted && cost.bits >= kind.bits &&
                *selected == kind.bits - 1) {
                ++*selected;
                count--;
            }
        }
    }
}

static struct balancer start_balancer(const struct model *model, const struct strategy *strategy,
                                      const struct demand *lookups)
{
    struct balancer balancer = {model, *lookups};
    for (size_t set = 0; set < model->engines->set_count; set++) {
        int bias = model->work_of[SLOT_VECTOR_SELECT][set] > 0 ? strategy->select_bias
                   : model->work_of[SLOT_LOAD][set] > 0        ? strategy->load_bias
                                                               : 0;
        balancer.cycles_for_work[set] =
            (1 + bias / 100.0) / (double)model->engines->sets[set].capacity;
        balancer.demand.work[set] +=
            model->rest.work[set] +
            (double)(strategy->idle_cycles[set] * model->engines->sets[set].capacity);
    }
    for (size_t price = 0; price < SELECT_PRICE_COUNT; price++)
        balancer.demand.selects[price] += model->rest.selects[price];
    balancer.demand.constants += model->rest.constants;
    balancer.demand.products += model->rest.products;
    return balancer;
}

/* One more selected bit in an address takes twice the selects of the last, for one multiply-add and
 * perhaps a shift. */
static void select_address_bits(struct balancer *balancer, struct arena *arena, uint32_t shuffle,
                                struct plan *plan)
{
    int64_t counts[2] = {balancer->demand.addresses[0][1], balancer->demand.addresses[1][1]};
    for (uint32_t bits = 2; bits <= MOST_SELECTED_BITS; bits++) {
        for (int is_shifted = 1; is_shifted >= 0; is_shifted--) {
            double slots[SLOT_KIND_COUNT] = {[SLOT_MULTIPLY_ADD] = -1,
                                             [SLOT_VECTOR] = -is_shifted,
                                             [SLOT_VECTOR_SELECT] = 1 << (bits - 1)};
            int64_t *count = &counts[is_shifted];
            *count = make_trade(balancer, slots,
                                MIN(*count, balancer->demand.addresses[is_shifted][bits]));
            if (plan->choices && *count)
                select_more_bits(balancer->model, arena, shuffle,
                                 (struct address_cost){.bits = bits, .is_shifted = is_shifted},
                                 *count, plan);
        }
    }
}

static void derive_constants(struct balancer *balancer, struct plan *plan)
{
    if (pass_enabled(balancer->model->context, PASS_CONSTANTS))
        plan->derived_constants +=
            make_trade(balancer, (double[SLOT_KIND_COUNT]){[SLOT_LOAD] = -1, [SLOT_SCALAR] = 1},
                       balancer->demand.constants - plan->derived_constants);
}

/* Puts its trades in the plan, whose choices may be NULL. Any trade may leave the loads the
 * busiest, so constants come up several times. */
static double balance(const struct model *model, struct arena *arena,
                      const struct strategy *strategy, bool places, struct plan *plan)
{
    int64_t scratch = model->context->machine->scratch_words;
    double lanes = model->context->machine->lanes;
    struct demand lookups;
    if (!model_lookup_demand(model, arena, strategy, places, &lookups) ||
        100 * lookups.overwritten > strategy->overwritten_percent * scratch)
        return INFINITY;
    struct balancer balancer = start_balancer(model, strategy, &lookups);
    derive_constants(&balancer, plan);
    if (pass_enabled(model->context, PASS_STAGING) && lookups.links) {
        double slots[SLOT_KIND_COUNT] = {
            [SLOT_SCALAR] = -lanes, [SLOT_STORE] = lanes, [SLOT_LOAD] = 1};
        plan->staged_links = make_trade(&balancer, slots, lookups.links);
        derive_constants(&balancer, plan);
    }
    if (pass_enabled(model->context, PASS_ENGINE_CHOICE)) {
        plan->converted_selects = convert_selects(&balancer);
        select_address_bits(&balancer, arena, strategy->shuffle, plan);
        derive_constants(&balancer, plan);
        plan->unfused_products = make_trade(
            &balancer, (double[SLOT_KIND_COUNT]){[SLOT_MULTIPLY_ADD] = -1, [SLOT_VECTOR] = 2},
            balancer.demand.products);
    }
    double excess = (double)lookups.scratch / (double)scratch - MOST_SCRATCH_HELD;
    return cycles_after(&balancer, &lookups, 0) * (1 + MAX(excess, 0));
}

double model_estimate(const struct model *model, const struct strategy *strategy, double limit)
{
    struct arena *arena = arena_create();
    double cycles = balance(model, arena, strategy, false, &(struct plan){0});
    if (cycles < limit)
        cycles = balance(model, arena, strategy, true, &(struct plan){0});
    arena_destroy(arena);
    return cycles;
}

bool model_plan(const struct model *model, struct arena *arena, const struct strategy *strategy,
                struct plan *plan)
{
    *plan = (struct plan){arena_array(arena, struct lookup_choice, model->lookups.count),
                          model->lookups.count,
                          .unstaged_moves = strategy->unstaged_moves,
                          .staged_moves = strategy->staged_moves,
                          .most_lane_uses = strategy->most_lane_uses,
                          .free_addition = strategy->free_addition};
    array_each(chains, &model->classes)
        for (uint32_t chain = chains->first; chain < chains->first + chains->count; chain++)
            model_tile(model, chains, chain, strategy->tilings[chain], plan);
    if (isinf(balance(model, arena, strategy, true, plan)))
        return false;
    const struct {
        uint32_t *count;
        enum pass pass;
    } trades[TRADE_COUNT] = {[DERIVE_CONSTANT] = {&plan->derived_constants, PASS_CONSTANTS},
                             [UNFUSE_PRODUCT] = {&plan->unfused_products, PASS_ENGINE_CHOICE},
                             [CONVERT_SELECT] = {&plan->converted_selects, PASS_ENGINE_CHOICE},
                             [STAGE_LINK] = {&plan->staged_links, PASS_STAGING}};
    for (enum trade trade = 0; trade < TRADE_COUNT; trade++)
        if (pass_enabled(model->context, trades[trade].pass))
            *trades[trade].count =
                MAX((int64_t)*trades[trade].count + strategy->corrections[trade], 0);
    return true;
}
