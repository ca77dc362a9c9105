/* Parses and evaluates C's integer expressions, with `min` and `max`. */
#include "sync/language/expression.h"

#include <errno.h>
#include <stdlib.h>

const struct operator_form sync_operators[EXPRESSION_KIND_COUNT] = {
    [EXPRESSION_NEGATE] = {"-", 0},   [EXPRESSION_NOT] = {"!", 0},
    [EXPRESSION_MIN] = {"min", 0},    [EXPRESSION_MAX] = {"max", 0},
    [EXPRESSION_OR] = {"||", 1},      [EXPRESSION_AND] = {"&&", 2},
    [EXPRESSION_EQUAL] = {"==", 3},   [EXPRESSION_UNEQUAL] = {"!=", 3},
    [EXPRESSION_LESS] = {"<", 4},     [EXPRESSION_AT_MOST] = {"<=", 4},
    [EXPRESSION_GREATER] = {">", 4},  [EXPRESSION_AT_LEAST] = {">=", 4},
    [EXPRESSION_ADD] = {"+", 5},      [EXPRESSION_SUBTRACT] = {"-", 5},
    [EXPRESSION_MULTIPLY] = {"*", 6}, [EXPRESSION_DIVIDE] = {"/", 6},
    [EXPRESSION_REMAINDER] = {"%", 6}};

struct reader {
    struct scanner *scanner;
    const struct variable *scope;
    int depth;
};

static const struct expression *parse_choice(struct reader *reader);

const struct variable *sync_find_variable(const struct variable *scope, const char *name)
{
    while (scope && !text_equal(scope->name, name))
        scope = scope->outer;
    return scope;
}

/* Makes a node of the current token, and moves past it. */
static struct expression *take_node(struct reader *reader, enum operator_kind kind)
{
    struct expression *node = arena_new(reader->scanner->arena, struct expression);
    *node = (struct expression){kind, sync_token_place(reader->scanner).column};
    sync_scan_next(reader->scanner);
    return node;
}

static const struct expression *parse_number(struct reader *reader)
{
    struct scanner *scanner = reader->scanner;
    const char *text = sync_token_text(scanner);
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, text_starts_with_any_case(text, "0x") ? 16 : 10);
    if (*end || errno) {
        error_set(scanner->error, MAKESPAN_BAD_INPUT, sync_token_place(scanner),
                  *end ? "'%s' is not a whole number" : "%s does not fit in 64 bits", text);
        return NULL;
    }
    struct expression *node = take_node(reader, EXPRESSION_NUMBER);
    node->number = number;
    return node;
}

static const struct expression *parse_call(struct reader *reader, struct expression *call)
{
    bool whole = (call->operands[0] = parse_choice(reader)) && sync_expect(reader->scanner, ",") &&
                 (call->operands[1] = parse_choice(reader)) && sync_expect(reader->scanner, ")");
    return whole ? call : NULL;
}

static void report_unknown(const struct reader *reader, struct place place, const char *name)
{
    ARRAY(const char *) names = {0};
    for (const struct variable *known = reader->scope; known; known = known->outer)
        array_push(reader->scanner->arena, &names, known->name);
    array_push(reader->scanner->arena, &names, NULL);
    error_set(reader->scanner->error, MAKESPAN_BAD_INPUT, place,
              "'%s' is not a parameter, loop variable or let that is visible here", name);
    error_suggest(reader->scanner->error, name, names.items);
}

static const struct expression *parse_name(struct reader *reader)
{
    struct place place = sync_token_place(reader->scanner);
    const char *name = sync_token_text(reader->scanner);
    struct expression *node = take_node(reader, EXPRESSION_VARIABLE);
    for (enum operator_kind kind = EXPRESSION_MIN; kind <= EXPRESSION_MAX; kind++) {
        if (text_equal(name, sync_operators[kind].text) && sync_accept(reader->scanner, "(")) {
            node->kind = kind;
            return parse_call(reader, node);
        }
    }
    node->variable = sync_find_variable(reader->scope, name);
    if (node->variable)
        return node;
    report_unknown(reader, place, name);
    return NULL;
}

static bool descend(struct reader *reader)
{
    return ++reader->depth <= MOST_NESTING ||
           fail_at(reader->scanner->error, sync_token_place(reader->scanner),
                   "an expression may nest at most %d deep", MOST_NESTING);
}

static const struct expression *parse_operand(struct reader *reader)
{
    struct scanner *scanner = reader->scanner;
    while (sync_accept(scanner, "+"))
        continue;
    if (scanner->kind == TOKEN_NUMBER)
        return parse_number(reader);
    if (scanner->kind == TOKEN_NAME)
        return parse_name(reader);
    if (sync_accept(scanner, "(")) {
        const struct expression *inner = parse_choice(reader);
        return inner && sync_expect(scanner, ")") ? inner : NULL;
    }
    bool negates = sync_token_is(scanner, "-");
    if (!negates && !sync_token_is(scanner, "!")) {
        sync_report_unexpected(scanner, "a number, a name or '('");
        return NULL;
    }
    struct expression *node = take_node(reader, negates ? EXPRESSION_NEGATE : EXPRESSION_NOT);
    node->operands[0] = descend(reader) ? parse_operand(reader) : NULL;
    reader->depth--;
    return node->operands[0] ? node : NULL;
}

static enum operator_kind binary_operator(const struct scanner *scanner)
{
    for (enum operator_kind kind = EXPRESSION_OR; kind < EXPRESSION_KIND_COUNT; kind++)
        if (sync_token_is(scanner, sync_operators[kind].text))
            return kind;
    return EXPRESSION_NUMBER;
}

static const struct expression *parse_binary(struct reader *reader, int least_precedence)
{
    const struct expression *left = parse_operand(reader);
    while (left) {
        enum operator_kind kind = binary_operator(reader->scanner);
        if (sync_operators[kind].precedence < least_precedence)
            break;
        struct expression *node = take_node(reader, kind);
        node->operands[0] = left;
        node->operands[1] = parse_binary(reader, sync_operators[kind].precedence + 1);
        left = node->operands[1] ? node : NULL;
    }
    return left;
}

static const struct expression *parse_choice(struct reader *reader)
{
    const struct expression *result = descend(reader) ? parse_binary(reader, 1) : NULL;
    if (result && sync_token_is(reader->scanner, "?")) {
        struct expression *node = take_node(reader, EXPRESSION_CHOICE);
        node->operands[0] = result;
        bool whole = (node->operands[1] = parse_choice(reader)) &&
                     sync_expect(reader->scanner, ":") &&
                     (node->operands[2] = parse_choice(reader));
        result = whole ? node : NULL;
    }
    reader->depth--;
    return result;
}

const struct expression *sync_parse_expression(struct scanner *scanner,
                                               const struct variable *scope)
{
    return parse_choice(&(struct reader){scanner, scope, 0});
}

/* False where the result is not defined. */
static bool apply(enum operator_kind kind, int64_t left, int64_t right, int64_t *result)
{
    switch (kind) {
    case EXPRESSION_ADD:
        return !__builtin_add_overflow(left, right, result);
    case EXPRESSION_SUBTRACT:
        return !__builtin_sub_overflow(left, right, result);
    case EXPRESSION_MULTIPLY:
        return !__builtin_mul_overflow(left, right, result);
    case EXPRESSION_DIVIDE:
    case EXPRESSION_REMAINDER:
        if (right == 0 || (left == INT64_MIN && right == -1))
            return false;
        *result = kind == EXPRESSION_DIVIDE ? left / right : left % right;
        return true;
    case EXPRESSION_MIN:
    case EXPRESSION_MAX:
        *result = (left < right) == (kind == EXPRESSION_MIN) ? left : right;
        return true;
    case EXPRESSION_EQUAL:
    case EXPRESSION_UNEQUAL:
        *result = (left == right) == (kind == EXPRESSION_EQUAL);
        return true;
    case EXPRESSION_LESS:
    case EXPRESSION_AT_LEAST:
        *result = (left < right) == (kind == EXPRESSION_LESS);
        return true;
    default:
        *result = (left > right) == (kind == EXPRESSION_GREATER);
        return true;
    }
}

int64_t sync_evaluate(const struct expression *expression, const int64_t *values,
                      const struct expression **fault)
{
    const struct expression *const *operands = expression->operands;
    if (expression->kind == EXPRESSION_NUMBER)
        return expression->number;
    if (expression->kind == EXPRESSION_VARIABLE)
        return values[expression->variable->slot];
    int64_t left = sync_evaluate(operands[0], values, fault), result = 0;
    bool defined;
    switch (expression->kind) {
    case EXPRESSION_NOT:
        return !left;
    case EXPRESSION_CHOICE:
        return sync_evaluate(operands[left ? 1 : 2], values, fault);
    case EXPRESSION_AND:
        return left && sync_evaluate(operands[1], values, fault);
    case EXPRESSION_OR:
        return left || sync_evaluate(operands[1], values, fault);
    case EXPRESSION_NEGATE:
        defined = apply(EXPRESSION_SUBTRACT, 0, left, &result);
        break;
    default:
        defined = apply(expression->kind, left, sync_evaluate(operands[1], values, fault), &result);
    }
    if (!defined && !*fault)
        *fault = expression;
    return result;
}
