/* Reasoning about guards, by the truth tables of formulas in up to six conditions. */
#include "compile/region/build.h"
#include "compile/region/fold.h"

enum { MOST_CONDITIONS = 6, MOST_PARTS = 32, MOST_DEPTH = 8 };

struct formula {
    struct expr *parts[MOST_PARTS];
    uint64_t tables[MOST_PARTS];
    uint32_t count, conditions;
    bool is_too_large;
};

static uint64_t joined(enum expr_kind kind, uint64_t a, uint64_t b)
{
    return kind == EXPR_AND ? a & b : kind == EXPR_OR ? a | b : a ^ b;
}

static uint64_t table_of(struct formula *formula, struct expr *expr, int depth)
{
    static const uint64_t columns[MOST_CONDITIONS] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC,
                                                      0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00,
                                                      0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};
    if (is_constant(expr) || formula->is_too_large)
        return expr->number ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < formula->count; i++)
        if (formula->parts[i] == expr)
            return formula->tables[i];
    uint64_t table = 0;
    if (depth > 0 && is_connective(expr)) {
        table = table_of(formula, expr->operands[0], depth - 1);
        table = joined(expr->kind, table, table_of(formula, expr->operands[1], depth - 1));
    } else if (formula->conditions < MOST_CONDITIONS) {
        table = columns[formula->conditions++];
    } else {
        formula->is_too_large = true;
    }
    formula->is_too_large |= formula->count == MOST_PARTS;
    if (!formula->is_too_large) {
        formula->parts[formula->count] = expr;
        formula->tables[formula->count++] = table;
    }
    return table;
}

/* Looks as deep into the two as still fits. */
static void tabulate(struct formula *formula, struct expr *a, struct expr *b, uint64_t tables[2])
{
    for (int depth = MOST_DEPTH;; depth /= 2) {
        formula->count = formula->conditions = formula->is_too_large = 0;
        tables[0] = table_of(formula, a, depth);
        tables[1] = table_of(formula, b, depth);
        if (!formula->is_too_large)
            return;
    }
}

struct expr *fold_truth(const struct expr *shape)
{
    if (negated_truth(shape))
        return NULL;
    struct formula formula;
    uint64_t tables[2];
    tabulate(&formula, shape->operands[0], shape->operands[1], tables);
    uint64_t table = joined(shape->kind, tables[0], tables[1]);
    if (table == 0 || table == UINT64_MAX)
        return build_constant(shape->operands[0]->region->routine, table != 0);
    for (uint32_t i = 0; i < formula.count; i++)
        if (formula.tables[i] == table || formula.tables[i] == ~table)
            return formula.tables[i] == table ? formula.parts[i] : build_not(formula.parts[i]);
    return NULL;
}

bool implies(struct expr *premise, struct expr *conclusion)
{
    if (premise == conclusion || is_number(conclusion, 1))
        return true;
    struct formula formula;
    uint64_t tables[2];
    tabulate(&formula, premise, conclusion, tables);
    return (tables[0] & ~tables[1]) == 0;
}
