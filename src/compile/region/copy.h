/* Every pass copies a routine into a new one. The builder folds the copy, and what is dead is left
 * behind. A pass says only where the copy differs. */
#ifndef COMPILE_REGION_COPY_H
#define COMPILE_REGION_COPY_H

#include "compile/region/build.h"
#include "compile/region/uses.h"

struct copier {
    /* Each of these may be NULL, and returns false or NULL to have the plain copy made. */
    bool (*loop)(struct copier *copier, const struct region *loop);
    struct expr *(*expr)(struct copier *copier, const struct expr *old);
    /* Its `copy` has the new operands, and may instead be changed before it is built. */
    bool (*access)(struct copier *copier, const struct expr *old, struct expr *copy);
    /* The lanes of the copy of a variable, if not its own. */
    uint32_t (*lanes)(struct copier *copier, const struct expr *start);
    void *context;

    struct expr *guard; /* if not NULL, is added to that of each access */
    bool clears_fallbacks;
    bool has_changed; /* for the pass to set */

    struct routine *from, *to;
    struct uses uses;
    ARRAY(struct binding) bindings;
    uint32_t *trips; /* by region: the number of the trip that its bindings belong to */
    uint32_t last_trip;
};

/* `copier` has the pass's functions, and is otherwise zeroed. The copy is in `arena`. */
struct routine *copy_routine(struct copier *copier, struct routine *from, struct arena *arena);

/* The same; but `from` itself, unless the pass has set `has_changed`. */
struct routine *rewrite_routine(struct copier *copier, struct routine *from, struct arena *arena);

/* Another copier, in the same state, whose bindings then go their own way. */
struct copier copier_fork(const struct copier *copier);

/* The copy of NULL is NULL. */
struct expr *copy_expr(struct copier *copier, const struct expr *old);
void copy_bind(struct copier *copier, const struct expr *old, struct expr *copy);
void copy_statement(struct copier *copier, const struct expr *statement);
void copy_body(struct copier *copier, const struct region *region);

static inline bool is_live(const struct copier *copier, const struct expr *old)
{
    return uses_of(&copier->uses, old) > 0;
}

static inline bool is_live_variable(const struct copier *copier, const struct carried *variable)
{
    return is_used(&copier->uses, variable);
}

bool has_live_loop(const struct copier *copier, const struct region *region);

/* ---- Loops. `values` has an entry for each variable of the loop, which is NULL for a dead one. */

struct expr **copy_initial_values(struct copier *copier, const struct region *loop);

/* Forgets the last trip, and binds the index, which may be NULL, and the variables. */
void begin_trip(struct copier *copier, const struct region *loop, struct expr *index,
                struct expr *const *values);

/* Replaces the values by those that the trip hands on. */
void end_trip(struct copier *copier, const struct region *loop, struct expr **values);

/* Both of those, with the body between them. */
void copy_trip(struct copier *copier, const struct region *loop, struct expr *index,
               struct expr **values);

/* Opens a loop that is known as a copy of the old one. */
struct region *open_copy(struct copier *copier, const struct region *old, struct expr *trips);

/* Makes the values the initial ones of variables of `copy`, and returns their starts. */
struct expr **carry_values(struct copier *copier, const struct region *old, struct region *copy,
                           struct expr *const *values);

/* Sets the next value of each of those variables. */
void hand_on(const struct region *old, struct expr *const *starts, struct expr *const *values);

/* Once the loop is closed: replaces each start by its result. */
void take_results(const struct region *old, struct expr **starts);

/* Hands the values on, closes the copy, and replaces them by its results. */
void close_with_values(struct copier *copier, const struct region *old, struct region *copy,
                       struct expr **starts, struct expr **values);
/* The same, after end_trip. */
void close_copy(struct copier *copier, const struct region *old, struct region *copy,
                struct expr **starts, struct expr **values);

void bind_results(struct copier *copier, const struct region *loop, struct expr *const *values);

/* A loop that does `trips` of the old one's, from the `first`; both are NULL for one that is not
 * counted. Replaces the values by its results. */
struct region *copy_trips(struct copier *copier, const struct region *loop, struct expr *first,
                          struct expr *trips, struct expr **values);

#endif
