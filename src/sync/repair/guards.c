/* Finds a condition that holds on just those runs of a statement where a line is needed.
 *
 * It has the form  a && b && (c || d && e) : first what all the needed runs have in common, then
 * alternatives that cover them. Each choice is the cheapest that gains the most.
 */
#include "sync/repair/plan.h"

#include <math.h>

/* The cost of about two conditions. */
enum { SHORT_COST = 9 };
enum { MOST_COMMON = 4 };

struct allowance {
    int cost;
    size_t alternatives, conjuncts;
    int64_t pair_work; /* for one alternative, in units of four words */
};

static const struct allowance allowances[] = {[GUARDS_SHORT] = {26, 4, 2, 10000000},
                                              [GUARDS_LONG] = {52, 4, 3, 1000000},
                                              [GUARDS_TANGLED] = {200, 12, 6, 1000000}};

struct pair {
    uint32_t first, second; /* conditions; `second` may be the same */
};

struct learner {
    struct arena *arena;
    const struct point *point;
    struct allowance allowance;
    size_t words;
    uint64_t *wanted, *unwanted;
    index_list common;
    ARRAY(index_list) alternatives;
};

/* ---- Sets of runs */

static void set_bit(uint64_t *bits, uint32_t run)
{
    bits[run / WORD_BITS] |= (uint64_t)1 << run % WORD_BITS;
}

static size_t count_in(const struct learner *learner, const uint64_t *runs, struct pair where)
{
    const uint64_t *first = learner->point->truths[where.first],
                   *second = learner->point->truths[where.second];
    size_t count = 0;
    for (size_t word = 0; word < learner->words; word++) {
        uint64_t bits = runs[word] & first[word] & second[word];
        count += bits ? __builtin_popcountll(bits) : 0; /* which may be a call; most are empty */
    }
    return count;
}

static bool meets(const struct learner *learner, const uint64_t *runs, struct pair where)
{
    const uint64_t *first = learner->point->truths[where.first],
                   *second = learner->point->truths[where.second];
    for (size_t word = 0; word < learner->words; word++)
        if (runs[word] & first[word] & second[word])
            return true;
    return false;
}

static size_t size_of(const struct learner *learner, const uint64_t *runs)
{
    size_t count = 0;
    for (size_t word = 0; word < learner->words; word++)
        count += __builtin_popcountll(runs[word]);
    return count;
}

/* Those of `runs` where all the conditions hold, but for the one at `skipped`. */
static uint64_t *narrowed(const struct learner *learner, const uint64_t *runs,
                          const index_list *conditions, size_t skipped)
{
    uint64_t *rest = arena_copy(learner->arena, runs, learner->words, sizeof *runs);
    for (size_t at = 0; at < conditions->count; at++)
        for (size_t word = 0; at != skipped && word < learner->words; word++)
            rest[word] &= learner->point->truths[conditions->items[at]][word];
    return rest;
}

static uint64_t *within(const struct learner *learner, const uint64_t *runs,
                        const index_list *conditions)
{
    return narrowed(learner, runs, conditions, SIZE_MAX);
}

/* ---- Choosing conditions */

static int cost_of(const struct learner *learner, struct pair where)
{
    const struct term *terms = learner->point->conditions.items;
    return terms[where.first].cost + (where.second == where.first ? 0 : terms[where.second].cost);
}

static struct pair alone(uint32_t condition)
{
    return (struct pair){condition, condition};
}

/* Returns the unwanted runs that the common conditions do not rule out. */
static const uint64_t *choose_common(struct learner *learner)
{
    size_t wanted = size_of(learner, learner->wanted);
    const uint64_t *left = learner->unwanted;
    while (learner->common.count < MOST_COMMON) {
        size_t fewest = size_of(learner, left);
        uint32_t best = NONE;
        for (uint32_t at = 0; at < learner->point->conditions.count; at++) {
            size_t count = count_in(learner, left, alone(at));
            bool is_cheaper = best != NONE && count == fewest &&
                              cost_of(learner, alone(at)) < cost_of(learner, alone(best));
            if ((count < fewest || is_cheaper) &&
                count_in(learner, learner->wanted, alone(at)) == wanted) {
                fewest = count;
                best = at;
            }
        }
        if (best == NONE)
            break;
        array_push(learner->arena, &learner->common, best);
        left = within(learner, learner->unwanted, &learner->common);
    }
    return left;
}

/* The one or two conditions that cover most of `uncovered` and none of `left`; empty for none. */
static index_list best_pair(struct learner *learner, const uint64_t *uncovered,
                            const uint64_t *left)
{
    size_t count = learner->point->conditions.count, most = 0;
    size_t *reach = arena_array(learner->arena, size_t, count);
    int64_t work = 0;
    struct pair best = {0};
    for (uint32_t at = 0; at < count; at++)
        reach[at] = count_in(learner, uncovered, alone(at));
    for (uint32_t gap = 0; gap < count && work < learner->allowance.pair_work; gap++) {
        for (uint32_t first = 0; first + gap < count; first++) {
            struct pair pair = {first, first + gap};
            size_t needed = most ? most + (cost_of(learner, pair) >= cost_of(learner, best)) : 1;
            if (reach[pair.first] < needed || reach[pair.second] < needed)
                continue;
            work += (int64_t)learner->words / 4 + 1;
            size_t covered = meets(learner, left, pair) ? 0 : count_in(learner, uncovered, pair);
            if (covered >= needed) {
                most = covered;
                best = pair;
            }
        }
    }
    index_list conditions = {0};
    if (most)
        array_push(learner->arena, &conditions, best.first);
    if (best.second != best.first)
        array_push(learner->arena, &conditions, best.second);
    return conditions;
}

/* By FOIL's measure: the good runs that stay, times the information gained on each. Or NONE. */
static uint32_t most_telling(const struct learner *learner, const uint64_t *good,
                             const uint64_t *bad)
{
    double all_good = (double)size_of(learner, good), most = 0;
    double share = all_good / (all_good + (double)size_of(learner, bad));
    uint32_t best = NONE;
    for (uint32_t at = 0; at < learner->point->conditions.count; at++) {
        double kept = (double)count_in(learner, good, alone(at));
        if (kept == 0)
            continue;
        double gain = kept * log(kept / (kept + (double)count_in(learner, bad, alone(at))) / share);
        if (gain > most || (gain == most && best != NONE &&
                            cost_of(learner, alone(at)) < cost_of(learner, alone(best)))) {
            most = gain;
            best = at;
        }
    }
    return best;
}

/* Drops each condition without which the others still rule out all of `runs`. */
static void drop_idle(const struct learner *learner, index_list *conditions, const uint64_t *runs)
{
    for (size_t at = conditions->count; at-- > 0;)
        if (!size_of(learner, narrowed(learner, runs, conditions, at)))
            conditions->items[at] = conditions->items[--conditions->count];
}

/* As `best_pair`, with more conditions, which are too many to try in every combination. */
static index_list grow_conjunction(struct learner *learner, const uint64_t *uncovered,
                                   const uint64_t *left)
{
    index_list conditions = {0};
    for (const uint64_t *bad = left; size_of(learner, bad);
         bad = within(learner, left, &conditions)) {
        uint32_t next = most_telling(learner, within(learner, uncovered, &conditions), bad);
        if (next == NONE || conditions.count == learner->allowance.conjuncts)
            return (index_list){0};
        array_push(learner->arena, &conditions, next);
    }
    drop_idle(learner, &conditions, left);
    return conditions;
}

static size_t coverage_of(const struct learner *learner, const uint64_t *runs,
                          const index_list *conditions)
{
    return conditions->count ? size_of(learner, within(learner, runs, conditions)) : 0;
}

static index_list choose_alternative(struct learner *learner, const uint64_t *uncovered,
                                     const uint64_t *left)
{
    index_list pair = best_pair(learner, uncovered, left);
    if (learner->allowance.conjuncts <= 2)
        return pair;
    index_list grown = grow_conjunction(learner, uncovered, left);
    return coverage_of(learner, uncovered, &grown) > coverage_of(learner, uncovered, &pair) ? grown
                                                                                            : pair;
}

/* Also drops the common conditions that the alternatives make idle. */
static bool choose_alternatives(struct learner *learner, const uint64_t *left)
{
    uint64_t *uncovered = within(learner, learner->wanted, &learner->common);
    uint64_t *admitted = arena_array(learner->arena, uint64_t, learner->words);
    while (size_of(learner, uncovered)) {
        if (learner->alternatives.count == learner->allowance.alternatives)
            return false;
        index_list best = choose_alternative(learner, uncovered, left);
        if (!best.count)
            return false;
        array_push(learner->arena, &learner->alternatives, best);
        const uint64_t *covered = within(learner, uncovered, &best),
                       *stray = within(learner, learner->unwanted, &best);
        for (size_t word = 0; word < learner->words; word++) {
            uncovered[word] &= ~covered[word];
            admitted[word] |= stray[word];
        }
    }
    drop_idle(learner, &learner->common, admitted);
    return true;
}

/* ---- The guard */

/* Returns their cost. */
static int write_conjunction(const struct learner *learner, struct text *text,
                             const index_list *conditions)
{
    int cost = 0;
    array_each(condition, conditions) {
        const struct term *term = &learner->point->conditions.items[*condition];
        text_format(text, "%s%s", cost ? " && " : "", term->text);
        cost += term->cost;
    }
    return cost;
}

static void write_guard(const struct learner *learner, struct arena *arena, struct port *port)
{
    struct text text = {arena};
    bool has_choice = learner->alternatives.count > 1, has_common = learner->common.count > 0;
    port->cost += write_conjunction(learner, &text, &learner->common);
    if (has_common && learner->alternatives.count)
        text_add(&text, has_choice ? " && (" : " && ");
    array_each(alternative, &learner->alternatives) {
        bool has_brackets = has_choice && alternative->count > 1;
        text_format(&text, "%s%s", alternative == learner->alternatives.items ? "" : " || ",
                    has_brackets ? "(" : "");
        port->cost += write_conjunction(learner, &text, alternative);
        text_add(&text, has_brackets ? ")" : "");
    }
    text_add(&text, has_common && has_choice ? ")" : "");
    port->guard = text_string(&text);
}

static bool learn(struct planner *planner, struct learner *learner, struct port *port)
{
    learner->common.count = learner->alternatives.count = 0;
    const uint64_t *left = choose_common(learner);
    if (!size_of(learner, left))
        drop_idle(learner, &learner->common, learner->unwanted);
    else if (!choose_alternatives(learner, left))
        return false;
    write_guard(learner, planner->passing, port);
    return true;
}

/* The rarer conditions are many, and are tabulated only once the usual ones give nothing short. */
static bool learn_widening(struct planner *planner, struct learner *learner, struct port *port)
{
    struct point *point = port->point;
    int bare_cost = port->cost;
    if (point->breadth == BREADTH_NONE)
        sync_tabulate_conditions(planner, point, BREADTH_USUAL);
    bool found = learn(planner, learner, port);
    if (point->breadth == BREADTH_USUAL && port->statement == port->command &&
        !(found && port->cost - bare_cost <= SHORT_COST)) {
        port->cost = bare_cost;
        sync_tabulate_conditions(planner, point, BREADTH_ALL);
        found = learn(planner, learner, port);
    }
    return found && port->cost - bare_cost <= learner->allowance.cost;
}

bool sync_find_guard(struct planner *planner, struct port *port, const index_list *optional)
{
    struct point *point = port->point;
    struct arena *arena = arena_create();
    size_t words = words_for(point);
    struct learner learner = {arena,
                              point,
                              allowances[planner->guards],
                              words,
                              arena_array(arena, uint64_t, words),
                              arena_array(arena, uint64_t, words)};
    uint64_t *allowed = arena_array(arena, uint64_t, words);
    array_each(run, &port->runs)
        set_bit(learner.wanted, *run);
    array_each(run, optional)
        set_bit(allowed, *run);
    for (uint32_t run = 0; run < point->run_count; run++)
        if (!((learner.wanted[run / WORD_BITS] | allowed[run / WORD_BITS]) >> run % WORD_BITS & 1))
            set_bit(learner.unwanted, run);
    bool found = !size_of(&learner, learner.unwanted) || learn_widening(planner, &learner, port);
    arena_destroy(arena);
    return found;
}
