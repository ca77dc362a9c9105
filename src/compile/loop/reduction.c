/* Recognising reductions: the next value must be the start joined with what does not depend on it,
 * perhaps under conditions and through inner loops, and nothing else may see the start. */
#include "compile/loop/reduction.h"

#include "compile/loop/induction.h"
#include "compile/region/fold.h"

enum { MOST_LINKS = 4096 };

struct chain {
    const struct carried *variable, *companion;
    struct dependents of_start;
    enum expr_kind kind; /* EXPR_CONSTANT until the first link */
    struct range terms, links;
    bool has_terms, is_conditional;
    int steps;
    ARRAY(const struct expr *) inner_starts;
};

static bool follow(struct chain *chain, const struct expr *expr, const struct expr *start);

static bool follow_inner_loop(struct chain *chain, const struct expr *result,
                              const struct expr *start)
{
    const struct carried *inner = variable_of(result);
    chain->is_conditional = true;
    array_push(result->loop->routine->arena, &chain->inner_starts, inner->start);
    if (inner->start->bits < chain->variable->start->bits || !follow(chain, inner->initial, start))
        return false;
    return follow(chain, inner->next, inner->start) ||
           (is_if(result->loop) && follow(chain, inner->next, start));
}

static bool follow(struct chain *chain, const struct expr *expr, const struct expr *start)
{
    const struct dependents *of_start = &chain->of_start;
    const struct expr *a = expr->operands[0];
    if (expr == start || --chain->steps < 0)
        return expr == start;
    switch (expr->kind) {
    case EXPR_WRAP:
        return expr->bits >= chain->variable->start->bits && follow(chain, a, start);
    case EXPR_RESULT:
        return follow_inner_loop(chain, expr, start);
    case EXPR_SELECT:
        chain->is_conditional = true;
        return !is_dependent(of_start, a) && follow(chain, expr->operands[1], start) &&
               follow(chain, expr->operands[2], start);
    case EXPR_ADD:
    case EXPR_SUBTRACT:
    case EXPR_MIN:
    case EXPR_MAX:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_XOR:
        break;
    default:
        return false;
    }
    enum expr_kind kind = expr->kind == EXPR_SUBTRACT ? EXPR_ADD : expr->kind;
    int side = !is_dependent(of_start, a);
    const struct expr *link = expr->operands[side], *term = expr->operands[!side];
    if (is_dependent(of_start, term) || (chain->kind != EXPR_CONSTANT && chain->kind != kind) ||
        (expr->kind == EXPR_SUBTRACT && side))
        return false;
    chain->kind = kind;
    chain->terms = chain->has_terms ? range_hull(chain->terms, term->range) : term->range;
    chain->links = chain->has_terms ? range_hull(chain->links, link->range) : link->range;
    chain->has_terms = true;
    return follow(chain, link, start);
}

static bool is_link(const struct chain *chain, const struct carried *variable)
{
    array_each(start, &chain->inner_starts)
        if (*start == variable->start)
            return true;
    return variable == chain->variable || variable == chain->companion;
}

static bool is_private(const struct chain *chain, const struct region *region,
                       const struct uses *uses)
{
    const struct dependents *of_start = &chain->of_start;
    array_each(variable, &region->carried)
        if (is_used(uses, variable) &&
            (is_dependent(of_start, variable->initial) || is_dependent(of_start, variable->next)) &&
            !is_link(chain, variable))
            return false;
    array_each(statement, &region->body)
        if (uses_of(uses, *statement) &&
            ((*statement)->loop ? !is_private(chain, (*statement)->loop, uses)
                                : is_dependent(of_start, *statement)))
            return false;
    return !is_dependent(of_start, control_of(region));
}

static void choose_type(struct reduction *reduction, struct range range)
{
    reduction->bits = type_bits(range);
    reduction->is_signed = range.low < 0;
}

bool find_reduction(const struct carried *variable, const struct carried *companion,
                    const struct uses *uses, struct reduction *reduction)
{
    const struct expr *start = variable->start;
    const struct region *loop = start->region;
    struct chain chain = {variable, companion, find_dependents(loop->routine->arena, start),
                          EXPR_CONSTANT, .steps = MOST_LINKS};
    if (!follow(&chain, variable->next, start) || !chain.has_terms ||
        !is_private(&chain, loop, uses))
        return false;
    *reduction = (struct reduction){chain.kind, start->bits, start->is_signed};
    if (chain.kind == EXPR_MIN || chain.kind == EXPR_MAX) {
        /* No cast on the way may change a value. */
        struct range all = range_hull(chain.terms, chain.links);
        reduction->is_signed_variable = all.low < 0;
        if (!range_fits(all, start->bits, all.low < 0))
            return false;
        struct range values =
            chain.is_conditional ? range_of_type(start->bits, all.low < 0) : chain.terms;
        reduction->identity = chain.kind == EXPR_MIN ? values.high : values.low;
        choose_type(reduction, values);
    } else if (chain.kind == EXPR_AND) {
        reduction->identity = exact_wrap(-1, start->bits, start->is_signed);
    } else if (chain.kind != EXPR_ADD && range_bits(chain.terms) < start->bits) {
        choose_type(reduction, chain.terms);
    }
    return true;
}

/* The variable whose next value is the least or the greatest of its start and the other operand. */
static const struct carried *extreme_in(const struct expr *less, int side)
{
    struct expr *best = less->operands[side];
    const struct expr *start =
        best->kind == EXPR_WRAP && best->bits == best->operands[0]->bits ? best->operands[0] : best;
    if (start->kind != EXPR_CARRIED)
        return NULL;
    const struct expr *next = unwrapped(variable_of(start)->next, start->bits);
    bool has_both = (next->kind == EXPR_MIN || next->kind == EXPR_MAX) &&
                    next->operands[0] == less->operands[next->operands[0] != less->operands[0]] &&
                    next->operands[1] == less->operands[next->operands[0] == less->operands[0]];
    return has_both ? variable_of(start) : NULL;
}

bool find_position(const struct carried *variable, const struct uses *uses,
                   struct position *position)
{
    const struct expr *start = variable->start, *next = unwrapped(variable->next, start->bits);
    const struct region *loop = start->region;
    if (next->kind != EXPR_SELECT || next->operands[0]->kind != EXPR_LESS)
        return false;
    struct chain chain = {variable, NULL, find_dependents(loop->routine->arena, start)};
    bool takes_ties = unwrapped(next->operands[1], start->bits) == start;
    *position = (struct position){NULL, next->operands[1 + takes_ties], takes_ties};
    if (unwrapped(next->operands[2 - takes_ties], start->bits) != start ||
        !follows_from_index(position->value, loop) ||
        is_dependent(&chain.of_start, next->operands[0]) || !is_private(&chain, loop, uses))
        return false;
    for (int side = 0; side < 2; side++) {
        const struct carried *extreme = extreme_in(next->operands[0], side);
        /* best < x notes a maximum, and so does !(x < best), with its ties. */
        enum expr_kind kind = side == takes_ties ? EXPR_MAX : EXPR_MIN;
        if (extreme && extreme->start->region == loop &&
            unwrapped(extreme->next, extreme->start->bits)->kind == kind)
            position->extreme = extreme;
    }
    return position->extreme;
}

bool find_flag(const struct carried *variable, const struct uses *uses, struct flag *flag)
{
    const struct expr *start = variable->start, *next = unwrapped(variable->next, start->bits);
    if (next->kind != EXPR_SELECT)
        return false;
    struct chain chain = {variable, NULL, find_dependents(start->region->routine->arena, start)};
    bool is_negated = unwrapped(next->operands[1], start->bits) == start;
    *flag = (struct flag){next->operands[1 + is_negated], next->operands[0], is_negated};
    return unwrapped(next->operands[2 - is_negated], start->bits) == start &&
           !varies_in(flag->value, start->region) && !is_dependent(&chain.of_start, flag->truth) &&
           is_private(&chain, start->region, uses);
}
