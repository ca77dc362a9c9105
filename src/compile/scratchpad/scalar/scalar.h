/* The passes over scalar graphs. Each returns a new graph. */
#ifndef COMPILE_SCRATCHPAD_SCALAR_SCALAR_H
#define COMPILE_SCRATCHPAD_SCALAR_SCALAR_H

#include "compile/scratchpad/pass/passes.h"

/* Drops the stores that no output needs, and all that only they needed. */
struct ir *scalar_prune(const struct pass_context *context, const struct ir *ir);

/* Folds what ranges decide, applies the rules, and forwards memory again. */
struct ir *scalar_simplify(const struct pass_context *context, const struct ir *ir);

bool scalar_has_locals(const struct ir *ir);
/* Counts those for the arrays that are longer than all of memory, and so cannot be placed in it. */
int64_t scalar_selects_for_locals(const struct ir *ir);

/* Leaves no local array: each becomes selects, or moves to the machine's memory. Fails where the
 * selects are too many. */
struct ir *scalar_place_locals(const struct pass_context *context, const struct ir *ir,
                               makespan_error *error);

/* Gives each long sum one accumulator a lane. Returns NULL where there is no such sum. */
struct ir *scalar_split_reductions(const struct pass_context *context, const struct ir *ir);

/* Trades operations for a shorter chain in each long sum, scan, search or extreme. Returns NULL
 * where there is none. */
struct ir *scalar_shorten_recurrences(const struct pass_context *context, const struct ir *ir);

#endif
