/* What a routine needs, and what depends on what. */
#ifndef COMPILE_REGION_USES_H
#define COMPILE_REGION_USES_H

#include "compile/region/region.h"

struct uses {
    uint32_t *counts;
    size_t length, live;
};

/* Counts, for each expression, the users that the routine's effects need. A store that something
 * may read counts as a use of itself, and so does a loop that is needed. */
struct uses count_uses(struct arena *arena, const struct routine *routine);

static inline uint32_t uses_of(const struct uses *uses, const struct expr *expr)
{
    return expr->id < uses->length ? uses->counts[expr->id] : 0;
}

static inline const struct carried *variable_of(const struct expr *start_or_result)
{
    const struct expr *expr = start_or_result;
    return &(expr->kind == EXPR_RESULT ? expr->loop : expr->region)->carried.items[expr->number];
}

static inline bool is_used(const struct uses *uses, const struct carried *variable)
{
    return uses_of(uses, variable->start) || uses_of(uses, variable->result);
}

/* The expressions whose values follow from `source`, within one trip of its loop, by their ids.
 * All of a loop's variables count as following from its index. */
struct dependents {
    bool *marks;
    size_t length;
};

struct dependents find_dependents(struct arena *arena, const struct expr *source);

static inline bool is_dependent(const struct dependents *dependents, const struct expr *expr)
{
    return expr && expr->id < dependents->length && dependents->marks[expr->id];
}

/* The passes and the selectors recurse through operands, so the stack limits a chain of them. An
 * operation on vectors takes more of it, and counts as several. */
enum { MOST_CHAINED_OPERATIONS = 6000, WEIGHT_OF_A_VECTOR = 3 };

/* The first expression that is beyond that limit, or NULL. */
const struct expr *end_of_long_chain(struct arena *arena, const struct routine *routine);

/* The number of live expressions of each region, with those of its inner ones, by its id. */
uint32_t *region_sizes(struct arena *arena, const struct routine *routine, const struct uses *uses);

#endif
