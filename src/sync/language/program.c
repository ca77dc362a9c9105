/* Questions about a parsed program: where its expressions are, and what they depend on. */
#include "sync/language/program.h"

/* The expression may be NULL. */
static void each_part(const struct expression *expression, expression_visitor *visit, void *context)
{
    if (!expression)
        return;
    visit(expression, context);
    for (size_t i = 0; i < COUNT_OF(expression->operands); i++)
        each_part(expression->operands[i], visit, context);
}

static void each_in_range(const struct range *range, expression_visitor *visit, void *context)
{
    for (; range; range = range->next) {
        each_part(range->low, visit, context);
        each_part(range->high, visit, context);
    }
}

void sync_each_expression(const struct statement *statement, expression_visitor *visit,
                          void *context)
{
    each_part(statement->value, visit, context);
    each_in_range(statement->range, visit, context);
    each_in_range(statement->engine.subscripts[0], visit, context);
    each_in_range(statement->target.subscripts[0], visit, context);
    array_each(region, &statement->regions) {
        each_in_range(region->where.subscripts[0], visit, context);
        each_in_range(region->where.subscripts[1], visit, context);
        each_part(region->version, visit, context);
    }
    array_each(declarator, &statement->declarators)
        for (int dimension = 0; dimension < declarator->symbol->dimensions; dimension++)
            each_part(declarator->sizes[dimension], visit, context);
}

/* `ruled_out` keeps a chain of lets that each use the last twice from taking exponential time. */
static bool mentions(const struct expression *expression, const struct variable *variable,
                     bool *ruled_out)
{
    if (!expression)
        return false;
    const struct variable *used = expression->variable;
    if (!used)
        return mentions(expression->operands[0], variable, ruled_out) ||
               mentions(expression->operands[1], variable, ruled_out) ||
               mentions(expression->operands[2], variable, ruled_out);
    if (used == variable)
        return true;
    if (used->definition->kind != STATEMENT_LET || ruled_out[used->slot])
        return false;
    ruled_out[used->slot] = true;
    return mentions(used->definition->value, variable, ruled_out);
}

bool sync_depends_on(const struct expression *expression, const struct variable *variable)
{
    bool ruled_out[MOST_VARIABLES] = {false};
    return mentions(expression, variable, ruled_out);
}

int sync_loop_depth(const struct statement *statement)
{
    int depth = 0;
    while ((statement = statement->parent))
        depth += statement->kind == STATEMENT_FOR;
    return depth;
}

bool sync_may_conflict(const struct statement *one, const struct statement *other)
{
    array_each(its, &one->regions)
        array_each(theirs, &other->regions)
            if (regions_may_conflict(its, theirs))
                return true;
    return false;
}

size_t sync_count_synchronisation(const struct program *program)
{
    size_t count = 0;
    array_each(statement, &program->statements)
        count += is_synchronisation(*statement);
    return count;
}
