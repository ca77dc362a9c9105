/* From a routine, as the reader made it, to Hexagon's assembly. */
#ifndef COMPILE_HEXAGON_GENERATE_H
#define COMPILE_HEXAGON_GENERATE_H

#include "compile/code/assembly.h"
#include "compile/loop/plan.h"

/* Each of the assembly's loops has as its `source` a struct region of the planned routine. */
struct generated {
    struct assembly assembly;
    struct planned planned;
};

bool hexagon_generate(struct arena *arena, struct routine *routine,
                      const struct plan_options *options, struct generated *generated,
                      makespan_error *error);

#endif
