/* The size of an array of flags: a constant, or else the least formula that does for every sample.
 */
#include "sync/repair/terms.h"

#include <inttypes.h>

enum { MOST_NODES = 1000 };

static const struct variable *scope_of_declarations(const struct planner *planner)
{
    const struct statement *last = planner->declare_after;
    return !last ? NULL : last->variable ? last->variable : last->scope;
}

term_list sync_list_sizes(const struct planner *planner)
{
    struct lister lister = sync_start_listing(planner, scope_of_declarations(planner), NULL);
    text_list bounds = {0};
    array_each(statement, &planner->program->statements)
        if ((*statement)->range)
            sync_add_ingredient(&lister, &bounds, phrase(&lister, (*statement)->range->high));
    array_each(parameter, &lister.parameters)
        sync_add_ingredient(&lister, &bounds, *parameter);
    array_each(modulus, &lister.moduli)
        sync_add_ingredient(&lister, &bounds, *modulus);
    array_each(bound, &bounds)
        for (int64_t offset = 0; offset <= planner->sampling->reach; offset++)
            sync_offer(&lister, COST_PLAIN, "%s", plus(&lister, *bound, offset));
    array_each(bound, &bounds)
        array_each(modulus, &planner->sampling->moduli)
            sync_offer(&lister, COST_USUAL, "%" PRId64 " * %s", *modulus, tight(&lister, *bound));
    array_each(bound, &bounds) {
        array_each(other, &bounds) {
            sync_offer(&lister, COST_USUAL, "%s + %s", sum_operand(&lister, *bound),
                       factor(&lister, *other));
            sync_offer(&lister, COST_USUAL, "%s * %s", factor(&lister, *bound),
                       tight(&lister, *other));
            sync_offer(&lister, COST_ODD, "(%s) * (%s)", plus(&lister, *bound, 1),
                       plus(&lister, *other, 1));
            array_each(third, &bounds)
                sync_offer(&lister, COST_ODD, "%s * %s * %s", factor(&lister, *bound),
                           tight(&lister, *other), tight(&lister, *third));
        }
    }
    return lister.terms;
}

/* Whether it can rise with a trip count; or is too long to tell. */
static bool can_run_away(const struct planner *planner, const struct expression *expression,
                         int *nodes)
{
    if (!expression || ++*nodes > MOST_NODES)
        return expression != NULL;
    const struct statement *source = expression->variable ? expression->variable->definition : NULL;
    if (source && source->kind != STATEMENT_PARAM)
        return can_run_away(planner, source->range ? source->range->high : source->value, nodes) ||
               (source->range && can_run_away(planner, source->range->low, nodes));
    for (size_t i = 0; source && i < planner->program->parameters.count; i++)
        if (planner->program->parameters.items[i].variable == expression->variable)
            return planner->sampling->grows[i];
    for (size_t i = expression->kind == EXPRESSION_REMAINDER; i < COUNT_OF(expression->operands);
         i++)
        if (can_run_away(planner, expression->operands[i], nodes))
            return true;
    return false;
}

bool sync_can_run_away(const struct planner *planner, const struct expression *expression)
{
    return can_run_away(planner, expression, &(int){0});
}

/* The sum of a size over the samples, or INT64_MAX where it is too small for one. */
static int64_t total_of(const struct planner *planner, const int64_t *needed,
                        const struct term *size, int64_t *values)
{
    int64_t total = 0;
    for (size_t sample = 0; sample < planner->samples.count; sample++) {
        const struct expression *fault = NULL;
        sync_restore_values(planner->program, &planner->samples.items[sample],
                            scope_of_declarations(planner), NONE, values);
        int64_t value = sync_evaluate(size->expression, values, &fault);
        if (fault || value < needed[sample] || value > MOST_OBJECTS)
            return INT64_MAX;
        total += value;
    }
    return total;
}

/* A constant will do where the largest trip counts need no more than the others. */
bool sync_choose_size(const struct planner *planner, const int64_t *needed, bool is_unbounded,
                      struct size *size)
{
    int64_t most[2] = {0, 0};
    for (size_t sample = 0; sample < planner->samples.count; sample++) {
        int64_t *so_far = &most[planner->samples.items[sample].is_extreme];
        *so_far = needed[sample] > *so_far ? needed[sample] : *so_far;
    }
    if (!is_unbounded && most[true] > most[false])
        most[false] = most[true];
    *size = (struct size){.count = most[false], .grows = most[true] > most[false]};
    size->total = size->grows ? INT64_MAX : size->count * (int64_t)planner->samples.count;
    if (!size->grows && size->count == 1)
        return true;
    if (!size->grows)
        size->text = arena_format(planner->passing, "%" PRId64, size->count);
    struct arena *arena = arena_create();
    int64_t *values = arena_array(arena, int64_t, planner->program->variable_count);
    array_each(formula, &planner->sizes) {
        /* A small ring is not worth a formula, unless that is just a parameter. */
        int64_t total = size->grows || formula->expression->variable
                            ? total_of(planner, needed, formula, values)
                            : INT64_MAX;
        if (total < size->total) {
            size->total = total;
            size->text = formula->text;
        }
    }
    arena_destroy(arena);
    return size->text != NULL;
}
