/* The reference for what a scalar graph means. One interpreter serves many runs.
 *
 * A store must stand before the loads that see it. Beyond that, versions alone give the order.
 */
#ifndef COMPILE_IR_INTERPRETER_H
#define COMPILE_IR_INTERPRETER_H

#include "compile/ir/ir.h"

struct ir_interpreter {
    const struct ir *ir;
    /* Of the last run: */
    uint32_t *values;    /* of each node */
    ARRAY(ir_ref) traps; /* in order: addresses outside their regions, zero divisors and false
                            assumptions. The run goes on past each, as if it gave zero. */

    uint32_t **newest_stores; /* for each word of each space */
    ir_ref *older_stores;     /* for each store: the one before it to the same word */
    struct arena *arena;
};

NEVER_NULL struct ir_interpreter *ir_interpreter_create(const struct ir *ir);
void ir_interpreter_destroy(struct ir_interpreter *interpreter);

/* Runs on the words of space 0. Returns false, and leaves them alone, where anything traps. */
bool ir_interpret(struct ir_interpreter *interpreter, uint32_t *memory);

/* The store that a load saw in the last run, or IR_NONE where it saw the word's first value. */
ir_ref ir_store_seen(const struct ir_interpreter *interpreter, ir_ref load);

/* The place and the cause of the last run's first trap, as bad input. */
void ir_describe_trap(const struct ir_interpreter *interpreter, makespan_error *error);

#endif
