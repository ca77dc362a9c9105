/* Sums and constant multiples are affine as they stand. A product or a quotient of two variables is
 * made so by cases: on an operand that has few values, on a quotient that has, or, under a constant
 * modulus, on an operand's residue:
 *
 *     (i * m + j) % 2   is   j % 2  where m is even,   (i + j) % 2  where it is odd
 */
#include "sync/affine/translate.h"

#include "base/integers.h"
#include "sync/language/phrases.h"

#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/val.h>

enum {
    MOST_CASES = 16,
    MOST_QUOTIENT = 4,
    MOST_MODULUS = 12,
    MOST_DEPTH = 200,
    MOST_HASH_DEPTH = 6
};

isl_id *sync_parameter_id(struct solver *solver, char letter, size_t number)
{
    return isl_id_alloc(solver->isl, arena_format(solver->arena, "%c%zu", letter, number), NULL);
}

isl_pw_aff *sync_constant_on(isl_set *domain, int64_t value)
{
    return domain ? isl_pw_aff_val_on_domain(isl_set_copy(domain),
                                             isl_val_int_from_si(isl_set_get_ctx(domain), value))
                  : NULL;
}

static isl_pw_aff *dimension_on(isl_set *domain, int position)
{
    isl_local_space *space = isl_local_space_from_space(isl_set_get_space(domain));
    return isl_pw_aff_intersect_domain(isl_pw_aff_var_on_domain(space, isl_dim_set, position),
                                       isl_set_copy(domain));
}

static isl_val *integer(const struct translator *translator, int64_t value)
{
    return isl_val_int_from_si(translator->solver->isl, value);
}

/* Takes the set. */
static bool holds_throughout(isl_set *domain, isl_set *set)
{
    bool holds = isl_set_is_subset(domain, set) == isl_bool_true;
    isl_set_free(set);
    return holds;
}

/* ---- Parameters */

static const struct expression *behind_lets(const struct expression *expression)
{
    while (expression->variable && expression->variable->definition->kind == STATEMENT_LET)
        expression = expression->variable->definition->value;
    return expression;
}

static bool depends_on_a_loop(const struct translator *translator,
                              const struct expression *expression)
{
    array_each(statement, &translator->program->statements)
        if ((*statement)->kind == STATEMENT_FOR &&
            sync_depends_on(expression, (*statement)->variable))
            return true;
    return false;
}

static void mark_parameters(const struct translator *translator,
                            const struct expression *expression, bool *marks)
{
    for (size_t i = 0; i < translator->program->parameters.count; i++)
        marks[i] |= sync_depends_on(expression, translator->program->parameters.items[i].variable);
}

static isl_pw_aff *translate_variable(struct translator *translator, isl_set *domain,
                                      const struct variable *variable)
{
    if (variable->definition->kind == STATEMENT_FOR)
        return dimension_on(domain, sync_loop_depth(variable->definition));
    size_t number = 0;
    while (translator->program->parameters.items[number].variable != variable)
        number++;
    if (translator->constants && !translator->grows[number])
        return sync_constant_on(domain, translator->constants[number]);
    return isl_pw_aff_param_on_domain_id(isl_set_copy(domain),
                                         sync_parameter_id(translator->solver, 'p', number));
}

/* Decided from the signs of its parts, where the whole is not affine. */
static bool is_never_negative(struct translator *translator, isl_set *domain,
                              const struct expression *expression)
{
    expression = behind_lets(expression);
    uint32_t wanted = translator->wanted;
    isl_pw_aff *value = sync_translate(translator, domain, expression);
    translator->wanted = wanted;
    if (value)
        return holds_throughout(domain, isl_pw_aff_nonneg_set(value));
    return expression->kind >= EXPRESSION_ADD && expression->kind != EXPRESSION_SUBTRACT &&
           !sync_solver_failed(translator->solver) &&
           is_never_negative(translator, domain, expression->operands[0]) &&
           is_never_negative(translator, domain, expression->operands[1]);
}

static isl_pw_aff *make_opaque(struct translator *translator, isl_set *domain,
                               const struct expression *expression)
{
    struct solver *solver = translator->solver;
    const struct expression *whole = sync_without_lets(solver->arena, expression);
    if (!whole)
        return NULL;
    size_t number = 0;
    while (number < translator->opaque.count &&
           !text_equal(sync_phrase(solver->arena, translator->opaque.items[number]),
                       sync_phrase(solver->arena, whole)))
        number++;
    if (number == translator->opaque.count) {
        if (translator->is_closed)
            return NULL;
        array_push(solver->arena, &translator->opaque, whole);
        isl_set *facts = translator->facts;
        if (is_never_negative(translator, facts, whole->operands[0]) &&
            is_never_negative(translator, facts, whole->operands[1]))
            translator->facts = sync_own_set(
                solver, isl_pw_aff_nonneg_set(isl_pw_aff_param_on_domain_id(
                            isl_set_copy(facts), sync_parameter_id(solver, 'q', number))));
    }
    return isl_pw_aff_param_on_domain_id(isl_set_copy(domain),
                                         sync_parameter_id(solver, 'q', number));
}

static void want_few_values(struct translator *translator, const struct expression *operand)
{
    for (size_t i = 0; i < translator->program->parameters.count && translator->wanted == NONE;
         i++) {
        const struct parameter *parameter = &translator->program->parameters.items[i];
        if (translator->grows[i] && !parameter->is_open &&
            sync_depends_on(operand, parameter->variable))
            translator->wanted = i;
    }
}

/* ---- Products and quotients. These only read their operands. */

static isl_pw_aff *apply_constant(struct translator *translator, enum operator_kind kind,
                                  isl_pw_aff *left, isl_set *part, int64_t constant)
{
    if (kind != EXPRESSION_MULTIPLY && !constant)
        return NULL;
    left = isl_pw_aff_intersect_domain(isl_pw_aff_copy(left), isl_set_copy(part));
    if (kind == EXPRESSION_MULTIPLY)
        return isl_pw_aff_scale_val(left, integer(translator, constant));
    if (constant < 0 || !holds_throughout(part, isl_pw_aff_nonneg_set(isl_pw_aff_copy(left))))
        return (kind == EXPRESSION_DIVIDE ? isl_pw_aff_tdiv_q : isl_pw_aff_tdiv_r)(
            left, sync_constant_on(part, constant));
    if (kind == EXPRESSION_REMAINDER)
        return isl_pw_aff_mod_val(left, integer(translator, constant));
    return isl_pw_aff_floor(isl_pw_aff_scale_down_val(left, integer(translator, constant)));
}

static isl_pw_aff *split_on_values(struct translator *translator, enum operator_kind kind,
                                   isl_pw_aff *left, isl_pw_aff *right)
{
    int64_t value;
    isl_pw_aff *result = isl_pw_aff_empty(isl_pw_aff_get_space(left)),
               *rest = isl_pw_aff_copy(right);
    bool is_bounded = sync_take_integer(isl_pw_aff_max_val(isl_pw_aff_copy(right)), &value);
    for (int cases = 0; result && is_bounded && cases < MOST_CASES &&
                        sync_take_integer(isl_pw_aff_min_val(isl_pw_aff_copy(rest)), &value);
         cases++) {
        isl_set *part = isl_pw_aff_zero_set(
            isl_pw_aff_add_constant_val(isl_pw_aff_copy(rest), integer(translator, -value)));
        result = isl_pw_aff_union_add(result, apply_constant(translator, kind, left, part, value));
        rest = isl_pw_aff_subtract_domain(rest, part);
    }
    isl_set *remaining = isl_pw_aff_domain(rest);
    bool is_whole = isl_set_is_empty(remaining) == isl_bool_true;
    isl_set_free(remaining);
    return is_whole ? result : isl_pw_aff_free(result);
}

/* As in (t + 1) % n, where t is below n. */
static isl_pw_aff *split_on_quotient(enum operator_kind kind, isl_set *domain, isl_pw_aff *left,
                                     isl_pw_aff *right)
{
    isl_pw_aff *result = isl_pw_aff_empty(isl_pw_aff_get_space(left)),
               *rest = isl_pw_aff_copy(left);
    for (int quotient = 0; quotient <= MOST_QUOTIENT; quotient++) {
        isl_set *part =
            isl_set_intersect(isl_pw_aff_nonneg_set(isl_pw_aff_copy(rest)),
                              isl_pw_aff_lt_set(isl_pw_aff_copy(rest), isl_pw_aff_copy(right)));
        isl_pw_aff *value =
            kind == EXPRESSION_DIVIDE ? sync_constant_on(part, quotient) : isl_pw_aff_copy(rest);
        result = isl_pw_aff_union_add(result, isl_pw_aff_intersect_domain(value, part));
        rest = isl_pw_aff_sub(rest, isl_pw_aff_copy(right));
    }
    isl_pw_aff_free(rest);
    return holds_throughout(domain, isl_pw_aff_domain(isl_pw_aff_copy(result)))
               ? result
               : isl_pw_aff_free(result);
}

static isl_pw_aff *split(struct translator *translator, isl_set *domain,
                         const struct expression *expression, isl_pw_aff *const *values)
{
    const struct expression *const *operands = expression->operands;
    bool is_product = expression->kind == EXPRESSION_MULTIPLY;
    /* Cases are best made of a number, and then of parameters. */
    int side = is_product && (isl_pw_aff_is_cst(values[0]) == isl_bool_true ||
                              (isl_pw_aff_is_cst(values[1]) != isl_bool_true &&
                               depends_on_a_loop(translator, operands[1])))
                   ? 0
                   : 1;
    for (int tries = 0; tries <= is_product; tries++) {
        isl_pw_aff *result = split_on_values(translator, expression->kind, values[!(side ^ tries)],
                                             values[side ^ tries]);
        if (result) {
            mark_parameters(translator, operands[side ^ tries], translator->is_split);
            return result;
        }
    }
    if (!depends_on_a_loop(translator, expression))
        return make_opaque(translator, domain, expression);
    isl_pw_aff *result =
        is_product ? NULL : split_on_quotient(expression->kind, domain, values[0], values[1]);
    if (!result && !depends_on_a_loop(translator, operands[side]))
        want_few_values(translator, operands[side]);
    return result;
}

/* Takes both. */
static isl_pw_aff *times_residue(struct translator *translator, isl_pw_aff *left, isl_pw_aff *right,
                                 int64_t modulus)
{
    right = isl_pw_aff_mod_val(right, integer(translator, modulus));
    isl_pw_aff *product = split_on_values(translator, EXPRESSION_MULTIPLY, left, right);
    isl_pw_aff_free(left);
    isl_pw_aff_free(right);
    return product;
}

/* Some function that is congruent to an expression. */
static isl_pw_aff *translate_residue(struct translator *translator, isl_set *domain,
                                     const struct expression *expression, int64_t modulus)
{
    expression = behind_lets(expression);
    enum operator_kind kind = expression->kind;
    const struct expression *const *operands = expression->operands;
    isl_pw_aff *exact = sync_translate(translator, domain, expression);
    if (exact || kind < EXPRESSION_ADD || kind == EXPRESSION_REMAINDER || modulus > MOST_MODULUS ||
        sync_solver_failed(translator->solver))
        return exact;
    if (kind == EXPRESSION_DIVIDE) {
        int64_t divisor = behind_lets(operands[1])->number;
        if (divisor < 1 || divisor > MOST_MODULUS ||
            !is_never_negative(translator, domain, operands[0]))
            return NULL;
        isl_pw_aff *dividend =
            translate_residue(translator, domain, operands[0], modulus * divisor);
        return isl_pw_aff_floor(isl_pw_aff_scale_down_val(dividend, integer(translator, divisor)));
    }
    int side = kind == EXPRESSION_MULTIPLY && !depends_on_a_loop(translator, operands[0]);
    isl_pw_aff *left = translate_residue(translator, domain, operands[side], modulus);
    isl_pw_aff *right =
        left ? translate_residue(translator, domain, operands[!side], modulus) : NULL;
    if (!right)
        return isl_pw_aff_free(left);
    if (kind != EXPRESSION_MULTIPLY)
        return (kind == EXPRESSION_ADD ? isl_pw_aff_add : isl_pw_aff_sub)(left, right);
    /* Where both vary, as in t * (t + 1), cases of both leave mere numbers. */
    if (!depends_on_a_loop(translator, operands[!side]))
        return times_residue(translator, left, right, modulus);
    left = times_residue(translator, sync_constant_on(domain, 1), left, modulus);
    return isl_pw_aff_mod_val(times_residue(translator, left, right, modulus),
                              integer(translator, modulus));
}

static isl_pw_aff *translate_remainder(struct translator *translator, isl_set *domain,
                                       const struct expression *expression, isl_pw_aff *divisor)
{
    int64_t least, most;
    if (!sync_take_integer(isl_pw_aff_min_val(isl_pw_aff_copy(divisor)), &least) ||
        !sync_take_integer(isl_pw_aff_max_val(isl_pw_aff_copy(divisor)), &most) || least < 1 ||
        most > MOST_MODULUS || !is_never_negative(translator, domain, expression->operands[0]))
        return NULL;
    isl_pw_aff *result = isl_pw_aff_empty(isl_pw_aff_get_space(divisor));
    for (int64_t modulus = least; result && modulus <= most; modulus++) {
        isl_set *part =
            isl_pw_aff_eq_set(isl_pw_aff_copy(divisor), sync_constant_on(domain, modulus));
        isl_pw_aff *residue = translate_residue(translator, part, expression->operands[0], modulus);
        result =
            isl_pw_aff_union_add(result, isl_pw_aff_mod_val(residue, integer(translator, modulus)));
        isl_set_free(part);
    }
    mark_parameters(translator, expression->operands[1], translator->is_split);
    return result;
}

/* As in 31 * t % 97. That is affine, but isl needs a cut for each step of Euclid's algorithm on the
 * two numbers wherever they meet, and may take hours over a hash. */
static bool is_scrambled(const struct expression *dividend, int64_t divisor, int depth)
{
    dividend = behind_lets(dividend);
    bool is_product = dividend->kind == EXPRESSION_MULTIPLY;
    if (!depth ||
        (!is_product && dividend->kind != EXPRESSION_ADD && dividend->kind != EXPRESSION_SUBTRACT))
        return false;
    for (int side = 0; side < 2; side++) {
        int64_t factor = is_product ? behind_lets(dividend->operands[side])->number : 0;
        if ((factor > 1 && divisor / common_divisor(factor, divisor) > MOST_MODULUS &&
             divisor % factor) ||
            is_scrambled(dividend->operands[side], divisor, depth - 1))
            return true;
    }
    return false;
}

static isl_pw_aff *translate_product(struct translator *translator, isl_set *domain,
                                     const struct expression *expression)
{
    int64_t divisor =
        expression->kind == EXPRESSION_REMAINDER ? behind_lets(expression->operands[1])->number : 0;
    if (divisor > MOST_MODULUS && is_scrambled(expression->operands[0], divisor, MOST_HASH_DEPTH) &&
        depends_on_a_loop(translator, expression))
        return NULL;
    uint32_t wanted = translator->wanted;
    isl_pw_aff *values[] = {sync_translate(translator, domain, expression->operands[0]),
                            sync_translate(translator, domain, expression->operands[1])};
    isl_pw_aff *result = NULL;
    if (expression->kind != EXPRESSION_MULTIPLY)
        mark_parameters(translator, expression->operands[1], translator->is_divisor);
    if (values[0] && values[1])
        result = split(translator, domain, expression, values);
    else if (values[1] && expression->kind == EXPRESSION_REMAINDER)
        result = translate_remainder(translator, domain, expression, values[1]);
    translator->wanted = result ? wanted : translator->wanted;
    isl_pw_aff_free(values[0]);
    isl_pw_aff_free(values[1]);
    return result;
}

/* ---- Whole expressions. Like the evaluator, they look at a branch only where it is taken. */

static isl_pw_aff *translate_choice(struct translator *translator, isl_set *domain,
                                    const struct expression *condition,
                                    const struct expression *yes, const struct expression *no)
{
    isl_set *taken = sync_translate_condition(translator, domain, condition);
    if (!taken)
        return NULL;
    isl_set *other = isl_set_subtract(isl_set_copy(domain), isl_set_copy(taken));
    isl_pw_aff *result = isl_pw_aff_union_add(sync_translate(translator, taken, yes),
                                              sync_translate(translator, other, no));
    isl_set_free(taken);
    isl_set_free(other);
    return result;
}

static isl_pw_aff *translate(struct translator *translator, isl_set *domain,
                             const struct expression *expression)
{
    static isl_pw_aff *(*const binary[EXPRESSION_KIND_COUNT])(isl_pw_aff *, isl_pw_aff *) = {
        [EXPRESSION_ADD] = isl_pw_aff_add,
        [EXPRESSION_SUBTRACT] = isl_pw_aff_sub,
        [EXPRESSION_MIN] = isl_pw_aff_min,
        [EXPRESSION_MAX] = isl_pw_aff_max};
    static const struct expression one = {.number = 1}, zero = {.number = 0};
    const struct expression *const *operands = expression->operands;
    if (expression->kind == EXPRESSION_NUMBER)
        return sync_constant_on(domain, expression->number);
    if (expression->variable)
        return translate_variable(translator, domain, expression->variable);
    if (expression->kind == EXPRESSION_NEGATE)
        return isl_pw_aff_neg(sync_translate(translator, domain, operands[0]));
    if (expression->kind == EXPRESSION_CHOICE)
        return translate_choice(translator, domain, operands[0], operands[1], operands[2]);
    if (expression->kind >= EXPRESSION_MULTIPLY)
        return translate_product(translator, domain, expression);
    if (!binary[expression->kind])
        return translate_choice(translator, domain, expression, &one, &zero);
    isl_pw_aff *left = sync_translate(translator, domain, operands[0]);
    isl_pw_aff *right = left ? sync_translate(translator, domain, operands[1]) : NULL;
    return right ? binary[expression->kind](left, right) : isl_pw_aff_free(left);
}

isl_pw_aff *sync_translate(struct translator *translator, isl_set *domain,
                           const struct expression *expression)
{
    if (!domain || translator->depth == MOST_DEPTH || sync_solver_failed(translator->solver))
        return NULL;
    translator->depth++;
    isl_pw_aff *value = translate(translator, domain, behind_lets(expression));
    translator->depth--;
    return isl_pw_aff_coalesce(value);
}

static isl_set *translate_logic(struct translator *translator, isl_set *domain,
                                const struct expression *condition)
{
    isl_set *first = sync_translate_condition(translator, domain, condition->operands[0]);
    if (!first)
        return NULL;
    isl_set *rest = condition->kind == EXPRESSION_AND
                        ? isl_set_copy(first)
                        : isl_set_subtract(isl_set_copy(domain), isl_set_copy(first));
    isl_set *result = condition->kind == EXPRESSION_NOT
                          ? isl_set_copy(rest)
                          : sync_translate_condition(translator, rest, condition->operands[1]);
    isl_set_free(rest);
    if (result && condition->kind == EXPRESSION_OR)
        return isl_set_union(first, result);
    isl_set_free(first);
    return result;
}

isl_set *sync_translate_condition(struct translator *translator, isl_set *domain,
                                  const struct expression *condition)
{
    static isl_set *(*const comparisons[EXPRESSION_KIND_COUNT])(isl_pw_aff *, isl_pw_aff *) = {
        [EXPRESSION_EQUAL] = isl_pw_aff_eq_set,   [EXPRESSION_UNEQUAL] = isl_pw_aff_ne_set,
        [EXPRESSION_LESS] = isl_pw_aff_lt_set,    [EXPRESSION_AT_MOST] = isl_pw_aff_le_set,
        [EXPRESSION_GREATER] = isl_pw_aff_gt_set, [EXPRESSION_AT_LEAST] = isl_pw_aff_ge_set};
    enum operator_kind kind = condition->kind;
    if (kind == EXPRESSION_NOT || kind == EXPRESSION_AND || kind == EXPRESSION_OR)
        return isl_set_coalesce(translate_logic(translator, domain, condition));
    isl_pw_aff *left =
        sync_translate(translator, domain, comparisons[kind] ? condition->operands[0] : condition);
    if (!left || !comparisons[kind])
        return left ? isl_set_coalesce(isl_pw_aff_non_zero_set(left)) : NULL;
    isl_pw_aff *right = sync_translate(translator, domain, condition->operands[1]);
    if (right)
        return isl_set_coalesce(comparisons[kind](left, right));
    isl_pw_aff_free(left);
    return NULL;
}

isl_map *sync_at_least(isl_map *low)
{
    return isl_map_apply_range(low, isl_map_lex_le(isl_space_range(isl_map_get_space(low))));
}

isl_map *sync_below(isl_map *high)
{
    return isl_map_apply_range(high, isl_map_lex_gt(isl_space_range(isl_map_get_space(high))));
}

isl_map *sync_constant_map(isl_set *domain, int64_t value)
{
    return isl_map_from_pw_aff(sync_constant_on(domain, value));
}

isl_map *sync_value_map(struct translator *translator, isl_set *domain,
                        const struct expression *expression, int64_t otherwise)
{
    isl_pw_aff *value = expression ? sync_translate(translator, domain, expression)
                                   : sync_constant_on(domain, otherwise);
    return value ? isl_map_from_pw_aff(value) : NULL;
}

isl_map *sync_part_map(struct translator *translator, isl_set *domain, const struct range *range)
{
    isl_map *low = sync_value_map(translator, domain, range->low, 0);
    isl_map *high = low && range->high ? sync_value_map(translator, domain, range->high, 0) : NULL;
    if (!range->high || !high)
        return range->high ? isl_map_free(low) : low;
    return isl_map_intersect(sync_at_least(low), sync_below(high));
}
