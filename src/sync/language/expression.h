/* The tokens of one line, and C's integer expressions over them. */
#ifndef SYNC_LANGUAGE_EXPRESSION_H
#define SYNC_LANGUAGE_EXPRESSION_H

#include "base/error.h"
#include "base/text.h"

enum { MOST_NESTING = 64 };

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_SYMBOL };

/* Reads one line. The current token is `start` to `start + length`; a comment is the end. */
struct scanner {
    struct arena *arena;
    makespan_error *error;
    const char *file, *line;
    int line_number;
    enum token_kind kind;
    const char *start;
    size_t length;
    const char *previous_end;
};

void sync_scan_line(struct scanner *scanner, const char *line, int line_number);
void sync_scan_next(struct scanner *scanner);
struct place sync_token_place(const struct scanner *scanner);
const char *sync_token_text(const struct scanner *scanner);
bool sync_token_is(const struct scanner *scanner, const char *text);
/* These move on where the token is the one wanted. */
bool sync_accept(struct scanner *scanner, const char *text);
bool sync_expect(struct scanner *scanner, const char *text);
const char *sync_expect_name(struct scanner *scanner, const char *what);
/* Sets the error "expected WHAT, but found ...". */
void sync_report_unexpected(const struct scanner *scanner, const char *what);
#define sync_unexpected(scanner, what) (sync_report_unexpected(scanner, what), failed())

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
