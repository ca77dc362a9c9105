/* A loop whose count is data leaves a chain of selects, one for each trip at which it may end:
 *
 *     0 < n ? (1 < n ? (2 < n ? x3 : x2) : x1) : x0
 *
 * Each test implies those before it. So where x is a recurrence, this is that recurrence with each
 * step guarded by its own test. Tests of the form n != k, for k in a row, take that form too.
 */
#ifndef COMPILE_SCRATCHPAD_SCALAR_EXITS_H
#define COMPILE_SCRATCHPAD_SCALAR_EXITS_H

#include "compile/scratchpad/scalar/steps.h"

/* The loop takes `step` where  limit < count - base,  and the step before was taken. */
struct loop_exit {
    ir_ref count, step;
    struct step last; /* in the last exit, where the last trip has become a guarded step */
    uint32_t limit;
    bool is_equality; /* it ends where the count is `limit`; the base is the first exit's limit */
    ir_ref next;      /* the select of the next trip, or IR_NONE */
    uint32_t length;  /* the exits from this one on; 0 for a node that is none */
    bool is_inner;    /* it is another's next */
};

/* One for each node. The steps of a chain are of one recurrence, whose order is free. */
const struct loop_exit *exits_find(struct arena *arena, const struct ir *ir,
                                   const struct recurrences *recurrences);

#endif
