/* Writing expressions as text, for a place other than the one where they were read. */
#ifndef SYNC_LANGUAGE_PHRASES_H
#define SYNC_LANGUAGE_PHRASES_H

#include "sync/language/program.h"

/* What is visible at the place, and optionally a variable to be taken some trips on. */
struct viewpoint {
    struct arena *arena;
    const struct variable *scope, *shifted;
    int64_t shift;
    /* NULL, or for each variable: NULL, or what stands for it there. With these, no variable is
     * taken for another, and the text may be longer. */
    const char *const *names;
};

/* A let that is not visible is written out, and another loop's variable becomes the innermost
 * loop's. NULL where that cannot be done, or the text would be long. */
const char *sync_phrase(struct viewpoint viewpoint, const struct expression *expression);

/* A condition that holds where this one does not. */
const struct expression *sync_deny(struct arena *arena, const struct expression *condition);

/* The expression that a text is at the place, or NULL. */
const struct expression *sync_read_phrase(struct viewpoint viewpoint, const char *text);

/* The engine that a statement is for, as it is written there: "gpu[rank]". */
const char *sync_label(struct arena *arena, const struct program *program,
                       const struct statement *statement);

/* Whether every variable in the expression is visible. */
bool sync_is_visible(const struct variable *scope, const struct expression *expression);

/* Brackets a text unless it binds at least as tightly as the operator. */
const char *sync_operand(struct arena *arena, const char *text, enum operator_kind of);
/* "t + 2", "t - 1", "t", or for a number the sum. */
const char *sync_plus(struct arena *arena, const char *text, int64_t offset);
/* 2 for "t + 2" and for "2", -1 for "t - 1", and 0 for "t". */
int64_t sync_offset_of(const char *text);

#endif
