/* The conditions that a careful person might write at a statement. */
#include "sync/repair/terms.h"

#include <inttypes.h>

static void offer_comparisons(struct lister *lister, int cost, const char *left, const char *right)
{
    sync_offer(lister, cost, "%s == %s", left, right);
    if (text_equal(right, "1"))
        sync_offer(lister, cost, "%s > 0", left);
    sync_offer(lister, cost, "%s >= %s", left, right);
    sync_offer(lister, cost, "%s < %s", left, right);
    sync_offer(lister, cost + 1, "%s != %s", left, right);
}

/* "j < m", and not "j + 1 < m + 1". */
static void offer_nearness(struct lister *lister, int cost, const char *text, int64_t distance,
                           const char *limit)
{
    const struct expression *sum =
        sync_read_phrase((struct viewpoint){lister->arena, lister->scope}, limit);
    int64_t excess = sum && sum->kind == EXPRESSION_ADD ? sum->operands[1]->number : 0;
    excess = excess < distance ? excess : distance;
    offer_comparisons(lister, cost, plus(lister, text, distance - excess),
                      plus(lister, limit, -excess));
}

/* The first `width` trips, and the last. */
static void offer_margins(struct lister *lister, int cost, const struct count *count,
                          const char *width)
{
    offer_comparisons(lister, cost, count->text, sum_operand(lister, width));
    if (count->high)
        offer_comparisons(lister, cost, sum_of(lister, count->text, width), count->high);
}

static void offer_ends(struct lister *lister, const struct count *count)
{
    int cost = count->variable ? COST_PLAIN : COST_USUAL;
    for (int64_t distance = 0; distance <= lister->planner->sampling->reach; distance++) {
        offer_comparisons(lister, cost, count->text, plus(lister, count->low, distance));
        if (count->high && distance)
            offer_nearness(lister, cost, count->text, distance, count->high);
    }
    array_each(modulus, &lister->moduli)
        offer_margins(lister, cost, count, *modulus);
    array_each(pace, &lister->paces) {
        offer_margins(lister, cost, count, *pace);
        for (const char **other = lister->paces.items; other < pace; other++)
            offer_margins(lister, COST_ODD, count,
                          arena_format(lister->arena, "%s * %s", *other, *pace));
    }
}

/* Where a counter ends is not known, so every limit is tried. */
static void offer_counter_ends(struct lister *lister, const char *counter)
{
    for (int64_t distance = 0; distance <= NEAR + 1; distance++) {
        offer_comparisons(lister, COST_USUAL, sum_operand(lister, counter),
                          plus(lister, "0", distance));
        array_each(count, &lister->counts)
            if (count->high)
                offer_nearness(lister, COST_USUAL, counter, distance, count->high);
        array_each(parameter, &lister->parameters)
            offer_nearness(lister, COST_USUAL, counter, distance, *parameter);
    }
}

static void offer_branch(struct lister *lister, int cost, struct viewpoint viewpoint,
                         const struct expression *condition)
{
    const char *text = sync_phrase(viewpoint, condition);
    if (text)
        sync_offer(lister, cost, "%s", sync_operand(lister->arena, text, EXPRESSION_AND));
}

static void offer_branches(struct lister *lister, const struct variable *shifted, int64_t shift)
{
    struct viewpoint viewpoint = {lister->arena, lister->scope, shifted, shift};
    array_each(statement, &lister->planner->program->statements) {
        if ((*statement)->kind != STATEMENT_IF)
            continue;
        offer_branch(lister, shift ? COST_ODD : COST_USUAL, viewpoint, (*statement)->value);
        offer_branch(lister, shift ? COST_ODD : COST_USUAL + 1, viewpoint,
                     sync_deny(lister->arena, (*statement)->value));
    }
}

static void offer_residues(struct lister *lister, const text_list *moduli, const char *text,
                           int cost)
{
    array_each(modulus, moduli)
        for (int64_t residue = 0; residue < sync_offsets_under(lister, *modulus); residue++)
            offer_comparisons(lister, cost, remainder_of(lister, text, 0, *modulus),
                              plus(lister, "0", residue));
}

static void offer_parameters(struct lister *lister)
{
    array_each(parameter, &lister->planner->program->parameters) {
        const char *name = parameter->variable->name;
        if (!parameter->is_trip_count) {
            sync_offer(lister, COST_PLAIN, "%s", name);
            sync_offer(lister, COST_PLAIN, "!%s", name);
        }
        for (int64_t value = 0; value <= lister->planner->sampling->reach; value++)
            offer_comparisons(lister, COST_USUAL, name, plus(lister, "0", value));
        for (size_t i = 0;
             !parameter->is_trip_count && i < parameter->values.count && i < MOST_OFFSETS; i++)
            sync_offer(lister, COST_USUAL, "%s == %" PRId64, name, parameter->values.items[i]);
        offer_residues(lister, &lister->moduli, name, COST_USUAL);
    }
}

/* Against the bounds of other loops, as where one loop takes over the slots of another. */
static void offer_crossings(struct lister *lister, const char *text)
{
    text_list others = {0};
    for (size_t i = 0; i < lister->loop_count; i++)
        sync_add_ingredient(lister, &others, lister->counts.items[i].text);
    array_each(parameter, &lister->parameters)
        sync_add_ingredient(lister, &others, *parameter);
    array_each(statement, &lister->planner->program->statements)
        if ((*statement)->range)
            sync_add_ingredient(lister, &others, phrase(lister, (*statement)->range->high));
    array_each(counter, &lister->counters)
        sync_add_ingredient(lister, &others, *counter);
    array_each(subscript, &lister->sweeps)
        sync_add_ingredient(lister, &others, *subscript);
    array_each(other, &others) {
        for (int64_t offset = 0; offset <= NEAR && !text_equal(*other, text); offset++) {
            offer_comparisons(lister, COST_ODD, plus(lister, text, offset),
                              sum_operand(lister, *other));
            offer_comparisons(lister, COST_ODD, sum_operand(lister, text),
                              plus(lister, *other, offset));
        }
    }
}

/* Where two statements sweep an array at different speeds, as x[t] and x[t / 2] do, the slower one
 * never reaches the end of the other's sweep. */
static void offer_paces(struct lister *lister, const char *text)
{
    array_each(pace, &lister->paces) {
        const char *hurried = arena_format(lister->arena, "%s * %s", *pace, tight(lister, text));
        array_each(parameter, &lister->parameters) {
            const char *stretched = arena_format(lister->arena, "%s * %s", *pace, *parameter);
            for (int64_t offset = -NEAR; offset <= NEAR; offset++) {
                offer_comparisons(lister, COST_ODD, plus(lister, hurried, offset), *parameter);
                offer_comparisons(lister, COST_ODD, plus(lister, text, offset), stretched);
            }
        }
    }
}

/* Where one statement takes an array element by element, and another block by block. */
static void offer_block_ends(struct lister *lister, const char *text)
{
    array_each(pace, &lister->paces)
        for (int64_t offset = 0; offset <= NEAR; offset++)
            offer_comparisons(lister, COST_USUAL, remainder_of(lister, text, offset, *pace), "0");
}

/* Where an inner loop sweeps a ring that an outer one steps through, or that an earlier one left.
 */
static void offer_coincidences(struct lister *lister, const char *text)
{
    array_each(modulus, &lister->moduli) {
        for (int64_t offset = 0; offset < sync_offsets_under(lister, *modulus); offset++) {
            const char *slot = remainder_of(lister, text, offset, *modulus);
            for (size_t i = 0; i < lister->loop_count; i++)
                offer_comparisons(lister, COST_ODD, lister->counts.items[i].text, slot);
        }
    }
}

/* Rings of different sizes, and rings that turn every few trips, repeat after a longer period. */
static void offer_phases(struct lister *lister)
{
    int64_t period = lister->planner->sampling->period;
    text_list divisors = {0};
    for (int64_t divisor = 2; divisor <= period; divisor++)
        if (period % divisor == 0)
            sync_add_ingredient(lister, &divisors, plus(lister, "0", divisor));
    for (size_t i = 0; i < lister->loop_count; i++)
        offer_residues(lister, &divisors, lister->counts.items[i].text, COST_ODD);
    array_each(parameter, &lister->planner->program->parameters)
        if (parameter->is_trip_count)
            offer_residues(lister, &divisors, parameter->variable->name, COST_ODD);
}

/* Of two that hold on the same runs and cost the same, the earlier is written. */
static void offer_usual(struct lister *lister)
{
    for (size_t i = 0; i < lister->loop_count; i++)
        offer_ends(lister, &lister->counts.items[i]);
    offer_parameters(lister);
    array_each(counter, &lister->counters)
        offer_counter_ends(lister, *counter);
    for (size_t i = lister->loop_count; i < lister->counts.count; i++)
        offer_ends(lister, &lister->counts.items[i]);
    offer_branches(lister, NULL, 0);
    array_each(count, &lister->counts)
        offer_residues(lister, &lister->moduli, count->text, COST_USUAL);
    array_each(counter, &lister->counters)
        offer_residues(lister, &lister->moduli, *counter, COST_USUAL);
    array_each(subscript, &lister->subscripts)
        offer_block_ends(lister, *subscript);
}

static void offer_rare(struct lister *lister)
{
    int64_t reach = lister->planner->sampling->reach;
    array_each(count, &lister->counts) {
        for (int64_t shift = 1; count->variable && shift <= reach; shift++) {
            offer_branches(lister, count->variable, shift);
            offer_branches(lister, count->variable, -shift);
        }
    }
    offer_phases(lister);
    array_each(count, &lister->counts) {
        offer_coincidences(lister, count->text);
        offer_crossings(lister, count->text);
    }
    array_each(subscript, &lister->subscripts) {
        for (int64_t value = 0; value <= reach; value++)
            offer_comparisons(lister, COST_ODD, sum_operand(lister, *subscript),
                              plus(lister, "0", value));
        offer_crossings(lister, *subscript);
    }
    array_each(parameter, &lister->parameters) {
        offer_coincidences(lister, *parameter);
        offer_crossings(lister, *parameter);
    }
    array_each(subscript, &lister->subscripts)
        offer_paces(lister, *subscript);
}

term_list sync_list_conditions(const struct planner *planner, const struct statement *statement,
                               enum breadth breadth)
{
    struct lister lister = sync_start_listing(planner, statement->scope, statement);
    offer_usual(&lister);
    if (breadth == BREADTH_ALL)
        offer_rare(&lister);
    return lister.terms;
}
