/* Prints expressions with the fewest brackets. */
#include "sync/language/phrases.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_PHRASE_BYTES = 120, MOST_RENAMED_BYTES = 1000, MOST_NODES = 200, TIGHTEST = 7 };

/* The loosest operator outside all brackets; a choice counts as 0. */
static int looseness(const char *text)
{
    struct scanner scanner = {0};
    int loosest = TIGHTEST, depth = 0;
    for (sync_scan_line(&scanner, text, 0); scanner.kind != TOKEN_END; sync_scan_next(&scanner)) {
        depth += sync_token_is(&scanner, "(") - sync_token_is(&scanner, ")");
        if (depth == 0 && sync_token_is(&scanner, "?"))
            return 0;
        for (enum operator_kind kind = EXPRESSION_OR; depth == 0 && kind < EXPRESSION_KIND_COUNT;
             kind++)
            if (sync_token_is(&scanner, sync_operators[kind].text) &&
                sync_operators[kind].precedence < loosest)
                loosest = sync_operators[kind].precedence;
    }
    return loosest;
}

static const char *bracketed(struct arena *arena, const char *text, int precedence)
{
    return looseness(text) < precedence ? arena_format(arena, "(%s)", text) : text;
}

const char *sync_operand(struct arena *arena, const char *text, enum operator_kind of)
{
    return bracketed(arena, text,
                     sync_operators[of].precedence ? sync_operators[of].precedence : TIGHTEST);
}

/* Where a text ends in a constant term, the length of what stands before that; otherwise 0. */
static size_t find_last_term(const char *text, int64_t *term)
{
    const char *last = strrchr(text, ' ');
    bool ends_in_term = last && last - text > 2 && strchr("+-", last[-1]) && last[-2] == ' ' &&
                        looseness(text) == sync_operators[EXPRESSION_ADD].precedence;
    if (!ends_in_term || !text_to_integer(last + 1, term) || *term >= MOST_AMOUNT)
        return 0;
    *term = last[-1] == '+' ? *term : -*term;
    return last - 2 - text;
}

int64_t sync_offset_of(const char *text)
{
    int64_t number;
    bool is_number =
        text_to_integer(text, &number) && number > -MOST_AMOUNT && number < MOST_AMOUNT;
    return is_number || find_last_term(text, &number) ? number : 0;
}

const char *sync_plus(struct arena *arena, const char *text, int64_t offset)
{
    int64_t number;
    if (text_to_integer(text, &number) && !__builtin_add_overflow(number, offset, &number))
        return arena_format(arena, "%" PRId64, number);
    size_t length = find_last_term(text, &number);
    if (length)
        return sync_plus(arena, arena_substring(arena, text, length), offset + number);
    if (!offset)
        return text;
    return arena_format(arena, "%s %c %" PRId64, sync_operand(arena, text, EXPRESSION_ADD),
                        offset > 0 ? '+' : '-', offset > 0 ? offset : -offset);
}

bool sync_is_visible(const struct variable *scope, const struct expression *expression)
{
    if (expression->variable)
        return sync_find_variable(scope, expression->variable->name) == expression->variable;
    for (size_t i = 0; i < COUNT_OF(expression->operands) && expression->operands[i]; i++)
        if (!sync_is_visible(scope, expression->operands[i]))
            return false;
    return true;
}

static const char *phrase(struct viewpoint viewpoint, const struct expression *expression,
                          int *nodes);

static bool has_other_value(struct viewpoint viewpoint, const struct variable *let)
{
    for (const struct variable *outer = let->outer; viewpoint.names && outer; outer = outer->outer)
        if (viewpoint.names[outer->slot] && sync_depends_on(let->definition->value, outer))
            return true;
    return viewpoint.shifted && sync_depends_on(let->definition->value, viewpoint.shifted);
}

static const char *phrase_variable(struct viewpoint viewpoint, const struct variable *variable,
                                   int *nodes)
{
    const struct variable *found = sync_find_variable(viewpoint.scope, variable->name);
    const struct statement *definition = variable->definition;
    if (definition->kind == STATEMENT_LET &&
        (found != variable || has_other_value(viewpoint, variable)))
        return phrase(viewpoint, definition->value, nodes);
    if (viewpoint.names && (viewpoint.names[variable->slot] || found != variable))
        return viewpoint.names[variable->slot];
    if (!found && definition->kind == STATEMENT_FOR)
        for (found = viewpoint.scope; found && found->definition->kind != STATEMENT_FOR;)
            found = found->outer;
    if (!found)
        return NULL;
    return sync_plus(viewpoint.arena, found->name,
                     found == viewpoint.shifted ? viewpoint.shift : 0);
}

static const char *phrase(struct viewpoint viewpoint, const struct expression *expression,
                          int *nodes)
{
    struct arena *arena = viewpoint.arena;
    const struct operator_form *form = &sync_operators[expression->kind];
    const char *parts[COUNT_OF(expression->operands)] = {"", "", ""};
    if (++*nodes > MOST_NODES)
        return NULL;
    if (expression->kind == EXPRESSION_NUMBER)
        return arena_format(arena, "%" PRId64, expression->number);
    if (expression->variable)
        return phrase_variable(viewpoint, expression->variable, nodes);
    for (size_t i = 0; i < COUNT_OF(parts) && expression->operands[i]; i++)
        if (!(parts[i] = phrase(viewpoint, expression->operands[i], nodes)))
            return NULL;
    bool is_sum = expression->kind == EXPRESSION_ADD || expression->kind == EXPRESSION_SUBTRACT;
    int64_t term = is_sum ? expression->operands[1]->number : 0;
    if (term > 0 && term < MOST_AMOUNT)
        return sync_plus(arena, parts[0], expression->kind == EXPRESSION_ADD ? term : -term);
    if (form->precedence)
        return arena_format(arena, "%s %s %s", bracketed(arena, parts[0], form->precedence),
                            form->text, bracketed(arena, parts[1], form->precedence + 1));
    if (expression->kind == EXPRESSION_CHOICE)
        return arena_format(arena, "%s ? %s : %s", bracketed(arena, parts[0], 1), parts[1],
                            parts[2]);
    if (expression->operands[1])
        return arena_format(arena, "%s(%s, %s)", form->text, parts[0], parts[1]);
    return arena_format(arena, "%s%s", form->text, bracketed(arena, parts[0], TIGHTEST));
}

const char *sync_phrase(struct viewpoint viewpoint, const struct expression *expression)
{
    int nodes = 0;
    const char *text = expression ? phrase(viewpoint, expression, &nodes) : NULL;
    return text && strlen(text) <= (viewpoint.names ? MOST_RENAMED_BYTES : MOST_PHRASE_BYTES)
               ? text
               : NULL;
}

const struct expression *sync_deny(struct arena *arena, const struct expression *condition)
{
    static const enum operator_kind opposites[EXPRESSION_KIND_COUNT] = {
        [EXPRESSION_EQUAL] = EXPRESSION_UNEQUAL,   [EXPRESSION_UNEQUAL] = EXPRESSION_EQUAL,
        [EXPRESSION_LESS] = EXPRESSION_AT_LEAST,   [EXPRESSION_AT_LEAST] = EXPRESSION_LESS,
        [EXPRESSION_AT_MOST] = EXPRESSION_GREATER, [EXPRESSION_GREATER] = EXPRESSION_AT_MOST};
    if (condition->kind == EXPRESSION_NOT)
        return condition->operands[0];
    struct expression *denial = arena_copy(arena, condition, 1, sizeof *condition);
    if (opposites[condition->kind])
        denial->kind = opposites[condition->kind];
    else
        *denial = (struct expression){EXPRESSION_NOT, .operands = {condition}};
    return denial;
}

const struct expression *sync_read_phrase(struct viewpoint viewpoint, const char *text)
{
    makespan_error ignored;
    struct scanner scanner = {viewpoint.arena, &ignored};
    sync_scan_line(&scanner, text, 0);
    const struct expression *expression = sync_parse_expression(&scanner, viewpoint.scope);
    return scanner.kind == TOKEN_END ? expression : NULL;
}

const char *sync_label(struct arena *arena, const struct program *program,
                       const struct statement *statement)
{
    const char *text = program->lines[statement->line - 1] + statement->column - 1;
    return statement->engine.subscripts[0]
               ? arena_substring(arena, text, strchr(text, ']') + 1 - text)
               : statement->engine.symbol->name;
}
