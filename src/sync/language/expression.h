/* C's integer expressions, and the variables in them. */
#ifndef SYNC_LANGUAGE_EXPRESSION_H
#define SYNC_LANGUAGE_EXPRESSION_H

#include "sync/language/scanner.h"

enum { MOST_NESTING = 64 };

/* A parameter, loop variable or `let`. Following `outer` gives all that are visible with it. */
struct variable {
    const char *name;
    uint32_t slot; /* in the array of values */
    const struct variable *outer;
    const struct statement *definition;
};

enum operator_kind {
    EXPRESSION_NUMBER,
    EXPRESSION_VARIABLE,
    EXPRESSION_NEGATE,
    EXPRESSION_NOT,
    EXPRESSION_CHOICE,
    EXPRESSION_MIN,
    EXPRESSION_MAX,
    EXPRESSION_OR,
    EXPRESSION_AND,
    EXPRESSION_EQUAL,
    EXPRESSION_UNEQUAL,
    EXPRESSION_LESS,
    EXPRESSION_AT_MOST,
    EXPRESSION_GREATER,
    EXPRESSION_AT_LEAST,
    EXPRESSION_ADD,
    EXPRESSION_SUBTRACT,
    EXPRESSION_MULTIPLY,
    EXPRESSION_DIVIDE,
    EXPRESSION_REMAINDER,
    EXPRESSION_KIND_COUNT
};

struct expression {
    enum operator_kind kind;
    int column; /* of its operator, or of itself */
    int64_t number;
    const struct variable *variable;
    const struct expression *operands[3];
};

struct operator_form {
    const char *text;
    int precedence; /* greater binds tighter; 0 where it is not a binary operator */
};

extern const struct operator_form sync_operators[EXPRESSION_KIND_COUNT];

const struct variable *sync_find_variable(const struct variable *scope, const char *name);
const struct expression *sync_parse_expression(struct scanner *scanner,
                                               const struct variable *scope);

/* Where an expression divides by zero or overflows, `*fault` becomes that part of it. */
int64_t sync_evaluate(const struct expression *expression, const int64_t *values,
                      const struct expression **fault);

#endif
