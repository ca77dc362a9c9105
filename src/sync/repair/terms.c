/* Gathers what is visible at a statement. */
#include "sync/repair/terms.h"

enum { MOST_TERMS = 9000, MOST_QUANTITIES = 16 };

void sync_offer(struct lister *lister, int cost, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(lister->arena, format, arguments);
    va_end(arguments);
    if (lister->terms.count == MOST_TERMS || map_get_name(&lister->known, text) != MAP_ABSENT)
        return;
    map_put_name(&lister->known, text, 0);
    const struct expression *expression =
        sync_read_phrase((struct viewpoint){lister->arena, lister->scope}, text);
    if (expression)
        array_push(lister->arena, &lister->terms, (struct term){text, expression, cost});
}

void sync_add_ingredient(struct lister *lister, text_list *list, const char *text)
{
    array_each(known, list)
        if (text && text_equal(*known, text))
            return;
    if (text && list->count < MOST_QUANTITIES)
        array_push(lister->arena, list, text);
}

/* ---- The ingredients */

/* The rows of a triangular nest are as long as its outer loop. */
static const char *stride_of(const struct lister *lister, const struct count *inner,
                             const struct count *outer)
{
    const struct range *range = inner->variable ? inner->variable->definition->range : NULL;
    if (range && range->high && sync_depends_on(range->high, outer->variable))
        return outer->high;
    return inner->high ? tight(lister, inner->high) : NULL;
}

static void gather_counts(struct lister *lister)
{
    for (const struct variable *variable = lister->scope; variable; variable = variable->outer) {
        const struct range *range = variable->definition->range;
        if (sync_find_variable(lister->scope, variable->name) != variable)
            continue;
        if (variable->definition->kind != STATEMENT_FOR) {
            sync_add_ingredient(lister,
                                variable->definition->kind == STATEMENT_LET ? &lister->lets
                                                                            : &lister->parameters,
                                variable->name);
            continue;
        }
        const char *low = phrase(lister, range->low), *high = phrase(lister, range->high);
        array_push(lister->arena, &lister->counts,
                   (struct count){variable->name, low ? sum_operand(lister, low) : "0",
                                  high ? sum_operand(lister, high) : NULL, variable});
    }
    lister->loop_count = lister->counts.count;
    for (size_t depth = 1; depth < lister->loop_count && depth <= NEAR; depth++) {
        struct count inner = depth == 1 ? lister->counts.items[0] : array_last(&lister->counts);
        struct count outer = lister->counts.items[depth];
        const char *stride = stride_of(lister, &inner, &outer);
        if (!stride || !outer.high)
            break;
        stride = tight(lister, stride);
        array_push(lister->arena, &lister->counts,
                   (struct count){
                       arena_format(lister->arena, "%s * %s + %s", outer.text, stride, inner.text),
                       "0",
                       arena_format(lister->arena, "%s * %s", factor(lister, outer.high), stride)});
    }
}

/* An offset is left off, and a loop's own variable is a count already. */
static void add_counter(struct lister *lister, const struct expression *expression)
{
    while ((expression->kind == EXPRESSION_ADD || expression->kind == EXPRESSION_SUBTRACT) &&
           expression->operands[1]->kind == EXPRESSION_NUMBER)
        expression = expression->operands[0];
    bool moves = false;
    for (size_t i = 0; i < lister->loop_count; i++) {
        if (expression->variable == lister->counts.items[i].variable)
            return;
        moves |= sync_depends_on(expression, lister->counts.items[i].variable);
    }
    if (moves && sync_is_visible(lister->scope, expression))
        sync_add_ingredient(lister, &lister->counters, phrase(lister, expression));
}

static void gather_named_counters(struct lister *lister)
{
    array_each(name, &lister->lets) {
        const struct variable *let = sync_find_variable(lister->scope, *name);
        if (let->definition->value->kind != EXPRESSION_REMAINDER)
            add_counter(lister, &(struct expression){EXPRESSION_VARIABLE, .variable = let});
    }
}

static void gather_rings(const struct expression *expression, void *context)
{
    struct lister *lister = context;
    if (expression->kind == EXPRESSION_REMAINDER || expression->kind == EXPRESSION_DIVIDE)
        sync_add_ingredient(lister, &lister->moduli, phrase(lister, expression->operands[1]));
    if (expression->kind == EXPRESSION_REMAINDER)
        add_counter(lister, expression->operands[0]);
    for (size_t i = 0; i < COUNT_OF(expression->operands) && expression->operands[i]; i++)
        gather_rings(expression->operands[i], context);
}

static bool is_pace(const struct expression *expression)
{
    const struct variable *variable = expression->variable;
    return variable ? variable->definition->kind == STATEMENT_PARAM : expression->number > 1;
}

/* A ring's subscript sweeps nothing, so what it divides is not looked into. */
static void gather_paces(const struct expression *expression, void *context)
{
    struct lister *lister = context;
    bool scales = expression->kind == EXPRESSION_MULTIPLY || expression->kind == EXPRESSION_DIVIDE;
    if (expression->kind == EXPRESSION_REMAINDER)
        return;
    for (size_t i = 0; i < COUNT_OF(expression->operands) && expression->operands[i]; i++) {
        if (scales && is_pace(expression->operands[i]))
            sync_add_ingredient(lister, &lister->paces, phrase(lister, expression->operands[i]));
        gather_paces(expression->operands[i], context);
    }
}

static void gather_sweeps(struct lister *lister, const struct reference *reference)
{
    for (int dimension = 0; dimension < 2 && reference->subscripts[dimension]; dimension++) {
        const struct expression *low = reference->subscripts[dimension]->low;
        gather_paces(low, lister);
        if (low->kind != EXPRESSION_NUMBER && low->kind != EXPRESSION_REMAINDER &&
            sync_is_visible(lister->scope, low))
            sync_add_ingredient(lister, &lister->sweeps, phrase(lister, low));
    }
}

static void gather_subscripts(struct lister *lister, const struct reference *reference)
{
    for (int dimension = 0; dimension < 2; dimension++) {
        const struct range *range = reference->subscripts[dimension];
        if (range && range->low->kind != EXPRESSION_NUMBER &&
            sync_is_visible(lister->scope, range->low))
            sync_add_ingredient(lister, &lister->subscripts, phrase(lister, range->low));
    }
}

struct lister sync_start_listing(const struct planner *planner, const struct variable *scope,
                                 const struct statement *around)
{
    struct lister lister = {planner->arena, planner, scope, .known = {planner->arena}};
    gather_counts(&lister);
    gather_named_counters(&lister);
    array_each(item, &planner->program->statements) {
        const struct statement *statement = *item;
        sync_each_expression(statement, gather_rings, &lister);
        if (statement->kind == STATEMENT_LET)
            gather_paces(statement->value, &lister);
        array_each(region, &statement->regions)
            gather_sweeps(&lister, &region->where);
        if (!around || statement->line < around->line || statement->line > around->last_line)
            continue;
        gather_subscripts(&lister, &statement->engine);
        array_each(region, &statement->regions)
            gather_subscripts(&lister, &region->where);
    }
    return lister;
}

int64_t sync_offsets_under(const struct lister *lister, const char *modulus)
{
    int64_t count;
    if (!text_to_integer(modulus, &count))
        count = lister->planner->sampling->reach;
    return count < MOST_OFFSETS ? count : MOST_OFFSETS;
}
