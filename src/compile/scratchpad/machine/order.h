/* A first order for the operations, from which scheduling and spilling start. */
#ifndef COMPILE_SCRATCHPAD_MACHINE_ORDER_H
#define COMPILE_SCRATCHPAD_MACHINE_ORDER_H

#include "compile/scratchpad/machine/dependencies.h"

/* Independent chains are staggered, or all would want the same engine at once. The stagger also
 * saves scratch: the more of it, the fewer chains are in flight. */
struct stagger {
    uint32_t span;   /* cycles from the first result to the last; 0 for the order of the source */
    uint32_t batch;  /* results that go in step with each other */
    bool is_blocked; /* a batch is results that share inputs, and not the next in the source */
    bool is_eager;   /* without a span: each operation goes as soon as the source has its inputs */
};

/* Every task, each after all that it waits for. */
uint32_t *order_staggered(struct arena *arena, const struct code *code, const struct graph *graph,
                          struct stagger stagger);

/* The same for code that is already in the order wanted, as after spilling. */
uint32_t *order_as_written(struct arena *arena, const struct code *code, const struct graph *graph);

#endif
