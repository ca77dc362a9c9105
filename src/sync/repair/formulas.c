/* isl simplifies a set against what is known at its place, and builds an expression of C from it.
 *
 * A parameter that the model took value by value, as in t % stages, gets an expression for each.
 * Two of those that differ only in their numbers give the general one, as `t >= 2` and `t >= 3`
 * give `t >= stages`. It is translated back, and a value for which it is not exact keeps its own.
 */
#include "sync/repair/formulas.h"

#include "sync/language/phrases.h"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/val.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLAIN_SLOT = 7 };
/* A longer guard is tried again with each mode taken apart. */
enum { PLAIN_GUARD_BYTES = 50 };

/* A set or a function, which matters only within `care`. */
struct subject {
    isl_set *care, *set;
    isl_map *value;
};

/* ---- From isl's trees */

bool sync_has_loop_variable(formula expression)
{
    if (!expression || expression->variable)
        return expression && expression->variable->definition->kind == STATEMENT_FOR;
    return sync_has_loop_variable(expression->operands[0]) ||
           sync_has_loop_variable(expression->operands[1]) ||
           sync_has_loop_variable(expression->operands[2]);
}

static bool is_switch(const struct spot *spot, formula expression)
{
    array_each(parameter, &spot->model->program->parameters)
        if (parameter->variable == expression->variable)
            return !parameter->is_trip_count && parameter->values.count == 2 &&
                   sync_has_value(parameter, 0) && sync_has_value(parameter, 1);
    return false;
}

/* The loop's variable goes on the left, and a bound is left out as a range's is: t + 2 < n. */
static formula comparison(const struct spot *spot, enum operator_kind kind, formula left,
                          formula right)
{
    static const enum operator_kind mirrored[] = {[EXPRESSION_EQUAL] = EXPRESSION_EQUAL,
                                                  [EXPRESSION_LESS] = EXPRESSION_GREATER,
                                                  [EXPRESSION_AT_MOST] = EXPRESSION_AT_LEAST,
                                                  [EXPRESSION_GREATER] = EXPRESSION_LESS,
                                                  [EXPRESSION_AT_LEAST] = EXPRESSION_AT_MOST};
    struct arena *arena = spot->arena;
    if (!sync_has_loop_variable(left) && sync_has_loop_variable(right))
        return comparison(spot, mirrored[kind], right, left);
    if (is_switch(spot, left) && right->kind == EXPRESSION_NUMBER) {
        if (right->number == 1 && (kind == EXPRESSION_EQUAL || kind == EXPRESSION_AT_LEAST))
            return left;
        if (right->number == 0 && (kind == EXPRESSION_EQUAL || kind == EXPRESSION_AT_MOST))
            return sync_operation(arena, EXPRESSION_NOT, left, NULL);
    }
    if (kind == EXPRESSION_AT_MOST && left->kind == EXPRESSION_ADD &&
        left->operands[1]->kind == EXPRESSION_NUMBER)
        return sync_operation(
            arena, EXPRESSION_LESS,
            sync_operation(arena, EXPRESSION_SUBTRACT, left, sync_number(arena, 1)), right);
    return sync_operation(arena, kind, left, right);
}

/* C's quotient truncates, so a negative dividend is first moved down. */
static formula floor_quotient(struct arena *arena, formula dividend, formula divisor)
{
    formula lowered = sync_operation(arena, EXPRESSION_SUBTRACT, dividend,
                                     sync_number(arena, divisor->number - 1));
    formula is_negative = sync_operation(arena, EXPRESSION_LESS, dividend, sync_number(arena, 0));
    return sync_operation(arena, EXPRESSION_DIVIDE,
                          sync_choice(arena, is_negative, lowered, dividend), divisor);
}

static formula named(const struct spot *spot, isl_id *id)
{
    const char *name = isl_id_get_name(id);
    size_t number = strtoul(name + 1, NULL, 10);
    formula result =
        *name == 'q'
            ? spot->model->translator.opaque.items[number]
            : sync_use_of(spot->arena, *name == 'p'
                                           ? spot->model->program->parameters.items[number].variable
                                           : spot->variables.items[number]);
    isl_id_free(id);
    return result;
}

static formula convert(const struct spot *spot, isl_ast_expr *tree);

static formula convert_operation(const struct spot *spot, isl_ast_expr *tree)
{
    static const enum operator_kind kinds[] = {[isl_ast_expr_op_and] = EXPRESSION_AND,
                                               [isl_ast_expr_op_and_then] = EXPRESSION_AND,
                                               [isl_ast_expr_op_or] = EXPRESSION_OR,
                                               [isl_ast_expr_op_or_else] = EXPRESSION_OR,
                                               [isl_ast_expr_op_max] = EXPRESSION_MAX,
                                               [isl_ast_expr_op_min] = EXPRESSION_MIN,
                                               [isl_ast_expr_op_add] = EXPRESSION_ADD,
                                               [isl_ast_expr_op_sub] = EXPRESSION_SUBTRACT,
                                               [isl_ast_expr_op_mul] = EXPRESSION_MULTIPLY,
                                               [isl_ast_expr_op_div] = EXPRESSION_DIVIDE,
                                               [isl_ast_expr_op_pdiv_q] = EXPRESSION_DIVIDE,
                                               [isl_ast_expr_op_pdiv_r] = EXPRESSION_REMAINDER,
                                               [isl_ast_expr_op_zdiv_r] = EXPRESSION_REMAINDER,
                                               [isl_ast_expr_op_eq] = EXPRESSION_EQUAL,
                                               [isl_ast_expr_op_le] = EXPRESSION_AT_MOST,
                                               [isl_ast_expr_op_lt] = EXPRESSION_LESS,
                                               [isl_ast_expr_op_ge] = EXPRESSION_AT_LEAST,
                                               [isl_ast_expr_op_gt] = EXPRESSION_GREATER};
    enum isl_ast_expr_op_type type = isl_ast_expr_op_get_type(tree);
    formula result = convert(spot, isl_ast_expr_op_get_arg(tree, 0));
    if (type == isl_ast_expr_op_minus)
        return sync_operation(spot->arena, EXPRESSION_NEGATE, result, NULL);
    for (int at = 1; at < isl_ast_expr_op_get_n_arg(tree); at++) {
        formula next = convert(spot, isl_ast_expr_op_get_arg(tree, at));
        if (type == isl_ast_expr_op_cond || type == isl_ast_expr_op_select)
            return sync_choice(spot->arena, result, next,
                               convert(spot, isl_ast_expr_op_get_arg(tree, 2)));
        if (type == isl_ast_expr_op_fdiv_q)
            return floor_quotient(spot->arena, result, next);
        result = type >= isl_ast_expr_op_eq
                     ? comparison(spot, kinds[type], result, next)
                     : sync_operation(spot->arena, kinds[type], result, next);
    }
    return result;
}

/* Takes the tree, which is NULL where the solver has failed. */
static formula convert(const struct spot *spot, isl_ast_expr *tree)
{
    int64_t number = 0;
    formula result;
    if (tree && isl_ast_expr_get_type(tree) == isl_ast_expr_op) {
        result = convert_operation(spot, tree);
    } else if (tree && isl_ast_expr_get_type(tree) == isl_ast_expr_id) {
        result = named(spot, isl_ast_expr_id_get_id(tree));
    } else {
        sync_take_integer(tree ? isl_ast_expr_int_get_val(tree) : NULL, &number);
        result = sync_number(spot->arena, number);
    }
    isl_ast_expr_free(tree);
    return result;
}

/* To isl, what an expression may name is a parameter. This takes the set. */
static isl_set *over_parameters(const struct spot *spot, isl_set *set)
{
    int dimensions = isl_set_dim(set, isl_dim_set);
    for (int at = 0; at < dimensions; at++)
        set = isl_set_set_dim_id(set, isl_dim_set, at,
                                 sync_parameter_id(spot->model->solver, 'i', at));
    return set ? isl_set_params(
                     isl_set_move_dims(set, isl_dim_param, 0, isl_dim_set, 0, dimensions))
               : NULL;
}

static formula build(const struct spot *spot, struct subject subject)
{
    isl_set *care = isl_set_coalesce(over_parameters(spot, isl_set_copy(subject.care)));
    isl_ast_build *builder = isl_ast_build_from_context(isl_set_copy(care));
    isl_ast_expr *tree;
    if (subject.set) {
        isl_set *set =
            isl_set_intersect(over_parameters(spot, isl_set_copy(subject.set)), isl_set_copy(care));
        set = isl_set_gist(isl_set_coalesce(isl_set_compute_divs(set)), care);
        tree = isl_ast_build_expr_from_set(builder, isl_set_coalesce(set));
    } else {
        isl_pw_aff *value = isl_map_dim_min(
            isl_map_intersect_domain(isl_map_copy(subject.value), isl_set_copy(subject.care)), 0);
        int dimensions = (int)spot->variables.count;
        for (int at = 0; at < dimensions; at++)
            value = isl_pw_aff_set_dim_id(value, isl_dim_in, at,
                                          sync_parameter_id(spot->model->solver, 'i', at));
        value = isl_pw_aff_project_domain_on_params(
            isl_pw_aff_move_dims(value, isl_dim_param, 0, isl_dim_in, 0, dimensions));
        tree = isl_ast_build_expr_from_pw_aff(builder,
                                              isl_pw_aff_coalesce(isl_pw_aff_gist(value, care)));
    }
    isl_ast_build_free(builder);
    return convert(spot, tree);
}

/* ---- One expression for several values of a parameter */

static bool is_exact(const struct spot *spot, formula expression, struct subject subject)
{
    struct translator translator = spot->model->translator;
    struct solver *solver = translator.solver;
    /* A translation has a copy of each piece of its domain, so it is made on their hull. */
    isl_set *hull = sync_own_set(solver, isl_set_from_basic_set(isl_set_simple_hull(
                                             isl_set_remove_divs(isl_set_copy(subject.care)))));
    translator.is_closed = true;
    if (subject.set) {
        isl_set *set = sync_translate_condition(&translator, hull, expression);
        return set && isl_set_is_equal(
                          sync_own_set(solver, isl_set_intersect(set, isl_set_copy(subject.care))),
                          sync_own_set(solver, isl_set_intersect(isl_set_copy(subject.set),
                                                                 isl_set_copy(subject.care)))) ==
                          isl_bool_true;
    }
    isl_pw_aff *value = sync_translate(&translator, hull, expression);
    return value &&
           is_within(sync_own_map(solver, isl_map_intersect_domain(isl_map_copy(subject.value),
                                                                   isl_set_copy(subject.care))),
                     sync_own_map(solver, isl_map_from_pw_aff(value)));
}

struct instance {
    int64_t value;
    struct subject subject;
    formula expression;
};

/* NULL unless the two have one shape, and their numbers differ by multiples of the parameter. */
static formula interpolate(struct arena *arena, formula parameter, struct instance one,
                           struct instance other)
{
    formula its = one.expression, theirs = other.expression;
    if (its->kind != theirs->kind || its->variable != theirs->variable)
        return NULL;
    if (its->number != theirs->number) {
        int64_t slope = (its->number - theirs->number) / (one.value - other.value), offset;
        if (!slope || __builtin_mul_overflow(slope, one.value, &offset) ||
            llabs(offset) > MOST_AMOUNT)
            return NULL;
        return sync_operation(
            arena, EXPRESSION_ADD,
            sync_operation(arena, EXPRESSION_MULTIPLY, sync_number(arena, slope), parameter),
            sync_number(arena, its->number - offset));
    }
    struct expression general = *its;
    for (size_t i = 0; i < COUNT_OF(general.operands) && its->operands[i]; i++) {
        one.expression = its->operands[i];
        other.expression = theirs->operands[i];
        if (!(general.operands[i] = interpolate(arena, parameter, one, other)))
            return NULL;
    }
    if (general.kind == EXPRESSION_ADD)
        return sync_operation(arena, general.kind, general.operands[0], general.operands[1]);
    return arena_copy(arena, &general, 1, sizeof general);
}

static int greatest_first(const void *left, const void *right)
{
    return COMPARE(((const struct instance *)right)->value, ((const struct instance *)left)->value);
}

static formula express(const struct spot *spot, struct subject subject, size_t first);

static formula express_by_values(const struct spot *spot, struct subject subject, size_t number)
{
    struct arena *arena = spot->arena;
    const struct parameter *parameter = &spot->model->program->parameters.items[number];
    formula name = sync_use_of(arena, parameter->variable);
    ARRAY(struct instance) instances = {0};
    array_each(value, &parameter->values) {
        struct subject part = subject;
        isl_pw_aff *own = isl_pw_aff_param_on_domain_id(
            isl_set_copy(subject.care), sync_parameter_id(spot->model->solver, 'p', number));
        part.care = sync_own_set(spot->model->solver,
                                 isl_pw_aff_eq_set(own, sync_constant_on(subject.care, *value)));
        if (isl_set_is_empty(part.care) == isl_bool_false)
            array_push(arena, &instances, (struct instance){*value, part});
    }
    if (instances.count < 2)
        return express(spot, subject, number + 1);
    array_sort(&instances, greatest_first);
    for (int i = 0; i < 2; i++)
        instances.items[i].expression = express(spot, instances.items[i].subject, number + 1);
    formula general = interpolate(arena, name, instances.items[0], instances.items[1]);
    general = general ? general : instances.items[0].expression;
    formula result = general;
    array_each(instance, &instances)
        if (!is_exact(spot, general, instance->subject))
            result = sync_choice(
                arena,
                comparison(spot, EXPRESSION_EQUAL, name, sync_number(arena, instance->value)),
                instance->expression ? instance->expression
                                     : express(spot, instance->subject, number + 1),
                result);
    return result;
}

static formula express(const struct spot *spot, struct subject subject, size_t first)
{
    const struct translator *translator = &spot->model->translator;
    for (size_t number = first; number < translator->program->parameters.count; number++)
        if ((translator->is_split[number] ||
             (spot->splits_modes &&
              is_switch(spot,
                        sync_use_of(spot->arena,
                                    translator->program->parameters.items[number].variable)))) &&
            !translator->grows[number])
            return express_by_values(spot, subject, number);
    return build(spot, subject);
}

formula sync_express_set(const struct spot *spot, isl_set *care, isl_set *set)
{
    struct subject subject = {care, set};
    struct spot by_modes = *spot;
    formula whole = express(spot, subject, 0);
    size_t length = strlen(sync_phrase(spot->arena, whole));
    array_each(parameter, &spot->model->program->parameters)
        by_modes.splits_modes |= length > PLAIN_GUARD_BYTES &&
                                 is_switch(spot, sync_use_of(spot->arena, parameter->variable)) &&
                                 sync_depends_on(whole, parameter->variable);
    formula split = by_modes.splits_modes ? express(&by_modes, subject, 0) : whole;
    return strlen(sync_phrase(spot->arena, split)) < length ? split : whole;
}

/* ---- Indices */

/* isl writes (t + 1) % 2 as 1 - t % 2, and the next rank of a ring by cases. */
static formula plainer_index(const struct spot *spot, struct subject subject, formula index)
{
    struct arena *arena = spot->arena;
    size_t length = strlen(sync_phrase(arena, index));
    int64_t most;
    if (index->kind == EXPRESSION_REMAINDER || length < strlen("-(t % 2)") ||
        !sync_take_integer(isl_set_dim_max_val(isl_map_range(isl_map_copy(subject.value)), 0),
                           &most) ||
        most > MOST_PLAIN_SLOT)
        return index;
    array_each(variable, &spot->variables) {
        for (int64_t shift = 0; most > 0 && shift <= most; shift++) {
            formula shifted = sync_operation(arena, EXPRESSION_ADD, sync_use_of(arena, *variable),
                                             sync_number(arena, shift));
            formula ring =
                sync_operation(arena, EXPRESSION_REMAINDER, shifted, sync_number(arena, most + 1));
            if (is_exact(spot, ring, subject))
                return ring;
        }
    }
    return index;
}

/* The command's own subscript, where that is the same, says it best. */
formula sync_express_value(const struct spot *spot, isl_set *care, isl_map *value)
{
    struct subject subject = {care, .value = value};
    formula result = NULL;
    for (size_t at = 0; spot->statement && !result && at < 2 * spot->statement->regions.count;
         at++) {
        const struct range *subscript =
            spot->statement->regions.items[at / 2].where.subscripts[at % 2];
        if (subscript && is_exact(spot, subscript->low, subject))
            result = subscript->low;
    }
    result = result ? result : plainer_index(spot, subject, express(spot, subject, 0));
    isl_map_free(value);
    return result;
}
