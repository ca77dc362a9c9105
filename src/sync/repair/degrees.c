/* Tells subscripts that follow their loops in steps and rings from those that do not, as `t * t`
 * and `n / t` do. A long guard can fit the latter on many counts by mere chance. */
#include "sync/repair/plan.h"

enum { MOST_NODES = 1000, IRREGULAR = 2 };

struct grader {
    const struct program *program;
    const bool *grows;
    int nodes, highest;
};

static bool has_trip_count(const struct grader *grader, const struct expression *expression)
{
    for (size_t i = 0; i < grader->program->parameters.count; i++)
        if (grader->grows[i] &&
            sync_depends_on(expression, grader->program->parameters.items[i].variable))
            return true;
    return false;
}

/* As a polynomial in the loops' variables. A ring of fixed size repeats, whatever it is given. */
static int degree_of(struct grader *grader, const struct expression *expression)
{
    if (!expression || ++grader->nodes > MOST_NODES)
        return 0;
    const struct statement *source = expression->variable ? expression->variable->definition : NULL;
    if (source)
        return source->kind == STATEMENT_FOR ? 1 : degree_of(grader, source->value);
    int left = degree_of(grader, expression->operands[0]),
        right = degree_of(grader, expression->operands[1]),
        last = degree_of(grader, expression->operands[2]);
    if (expression->kind == EXPRESSION_MULTIPLY)
        return left + right;
    if (right &&
        (expression->kind == EXPRESSION_DIVIDE || expression->kind == EXPRESSION_REMAINDER))
        return IRREGULAR;
    if (left && expression->kind == EXPRESSION_REMAINDER)
        return has_trip_count(grader, expression->operands[1]) ? IRREGULAR : 1;
    left = left > right ? left : right;
    return left > last ? left : last;
}

static void grade_ranges(struct grader *grader, const struct range *range)
{
    for (; range; range = range->next) {
        const struct expression *ends[] = {range->low, range->high};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            grader->nodes = 0;
            int degree = degree_of(grader, ends[i]);
            grader->highest = degree > grader->highest ? degree : grader->highest;
        }
    }
}

bool sync_is_irregular(const struct program *program, const bool *grows)
{
    struct grader grader = {program, grows};
    array_each(statement, &program->statements) {
        array_each(region, &(*statement)->regions) {
            grade_ranges(&grader, region->where.subscripts[0]);
            grade_ranges(&grader, region->where.subscripts[1]);
        }
    }
    return grader.highest >= IRREGULAR;
}
