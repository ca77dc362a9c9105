/* What must wait for what, word by word. */
#ifndef COMPILE_MACHINE_DEPENDENCIES_H
#define COMPILE_MACHINE_DEPENDENCIES_H

#include "compile/machine/code.h"
#include "compile/machine/engines.h"
#include "graph/graph.h"

/* Task i is operation i. Further tasks take no time and no slot: each stands for many loads of one
 * range, so that edges stay few. NULL where borrowed workspace makes a cycle. */
const struct graph *code_dependencies(struct arena *arena, const struct code *code,
                                      const struct engines *engines);

/* The place of each block's first word if all were laid end to end; one more entry is the total. */
uint32_t *code_number_words(struct arena *arena, const struct code *code);

#endif
