/* Proving that a loop ends where ranges cannot, as for `while (low < high)` in a binary search. */
#ifndef COMPILE_FRONT_READER_SYMBOLIC_ENUMERATION_H
#define COMPILE_FRONT_READER_SYMBOLIC_ENUMERATION_H

#include "compile/front/reader/symbolic/builder.h"

struct enumerator {
    struct builder *builder;
    struct map answers; /* by the hash of a formula, which is the same in each call of a function */
    uint64_t work;
};

/* Whether no input that comes here makes `condition` true. The conditions of the path's guards
 * below `least_depth` are taken into account. False may also mean that it is not known. */
bool is_impossible_here(struct enumerator *enumerator, ir_ref condition, uint32_t least_depth);

#endif
