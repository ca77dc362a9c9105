/* Summing rows together. */
#include "compile/loop/rows.h"

#include "compile/ir/bits.h"

bool has_vectors(const struct copier *copier, const struct expr *statement)
{
    if (!statement->loop)
        return statement->lanes > 1;
    array_each(variable, &statement->loop->carried)
        if (variable->start->lanes > 1 && is_live_variable(copier, variable))
            return true;
    array_each(inner, &statement->loop->body)
        if (is_live(copier, *inner) && has_vectors(copier, *inner))
            return true;
    return false;
}

static bool has_scalar_effects(const struct copier *copier, const struct region *loop)
{
    expr_list accesses = accesses_of(loop);
    array_each(access, &accesses)
        if ((*access)->kind == EXPR_STORE)
            return true;
    array_each(variable, &loop->carried)
        if (variable->result->lanes == 1 && is_live(copier, variable->result))
            return true;
    return false;
}

/* Each row's loads will come before the stores of all rows. */
static bool can_stores_wait(const struct copier *copier, const struct region *loop)
{
    array_each(statement, &loop->body) {
        if (!is_live(copier, *statement))
            continue;
        if ((*statement)->loop ? has_scalar_effects(copier, (*statement)->loop)
                               : (*statement)->kind == EXPR_STORE && (*statement)->lanes > 1)
            return false;
        for (struct expr **later = statement + 1;
             (*statement)->kind == EXPR_STORE && later < loop->body.items + loop->body.count;
             later++)
            if ((*later)->kind != EXPR_STORE)
                return false;
    }
    return true;
}

bool find_rows(struct copier *copier, struct rows *rows, struct plan *plan)
{
    const struct region *loop = rows->loop;
    struct routine *to = copier->to;
    bool are_sums = true;
    rows->first_buffer = to->objects.count;
    array_each(expr, &copier->from->exprs) {
        if ((*expr)->kind != EXPR_REDUCE || (*expr)->region != loop || !is_live(copier, *expr))
            continue;
        are_sums &= (*expr)->number == EXPR_ADD;
        array_push(to->arena, &rows->sums, *expr);
        uint32_t row_bytes = rows->lanes * WORD_BYTES;
        array_push(to->arena, &to->objects,
                   (struct object){OBJECT_LOCAL, "row sums", rows->lanes * row_bytes, row_bytes});
    }
    return (are_sums && rows->sums.count && can_stores_wait(copier, loop)) ||
           obstruct(plan, loop->place, "its trips are not sums of rows");
}

static struct expr *row_address(struct copier *copier, const struct rows *rows, size_t sum,
                                struct expr *row)
{
    struct expr *word = build(EXPR_ADD, build_with(EXPR_MULTIPLY, row, rows->lanes),
                              build_lane(copier->to, rows->lanes));
    return build(EXPR_ADD, build_object(copier->to, rows->first_buffer + sum),
                 build_with(EXPR_MULTIPLY, word, WORD_BYTES));
}

static struct expr *sum_tree(struct copier *copier, const struct rows *rows, size_t sum,
                             uint32_t first, uint32_t count, exact end)
{
    struct routine *to = copier->to;
    if (count == 1)
        return build_load(row_address(copier, rows, sum, build_constant(to, first)),
                          build_constant(to, 1), WORD, true, (struct access){0});
    struct expr *low = sum_tree(copier, rows, sum, first, count / 2, end);
    struct expr *high = first + count / 2 < end
                            ? sum_tree(copier, rows, sum, first + count / 2, count / 2, end)
                            : low;
    return build_across(EXPR_PAIR_SUMS, rows->lanes, low, high);
}

struct expr **copy_rows(struct copier *copier, const struct rows *rows, struct expr *first,
                        struct expr *count, struct expr *const *starts)
{
    const struct region *loop = rows->loop;
    struct region *copy = open_copy(copier, loop, count);
    copy->is_remainder = !is_constant(count);
    begin_trip(copier, loop, build(EXPR_ADD, first, copy->index), starts);

    array_each(statement, &loop->body)
        if ((*statement)->kind != EXPR_STORE)
            copy_statement(copier, *statement);

    for (size_t sum = 0; sum < rows->sums.count; sum++)
        build_store(row_address(copier, rows, sum, copy->index), build_constant(copier->to, 1),
                    copy_expr(copier, rows->sums.items[sum]->operands[0]), WORD,
                    (struct access){0});
    close_loop(copy, NULL);
    struct expr **sums = arena_array(copier->to->arena, struct expr *, rows->sums.count);
    for (size_t sum = 0; sum < rows->sums.count; sum++)
        sums[sum] = sum_tree(copier, rows, sum, 0, rows->lanes, count->range.high);
    return sums;
}
