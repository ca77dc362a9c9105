/* The arrays of engines, objects and data that a program declares, and their elements. */
#ifndef SYNC_AFFINE_ARRAYS_H
#define SYNC_AFFINE_ARRAYS_H

#include "sync/affine/model.h"

NEVER_NULL struct arrays *sync_arrays_create(struct arena *arena, const struct program *program,
                                             bool ignores_sizes);
/* Call before each walk of the program, and after it. */
void sync_arrays_start_walk(struct arrays *arrays, struct model *model);
bool sync_arrays_need_walk(const struct arrays *arrays);

/* Returns the indices of its first dimension, which belong to the solver. */
isl_set *sync_declare_array(struct arrays *arrays, const struct statement *statement,
                            const struct declarator *declarator, isl_set *domain);
/* From the domain to elements. Clears `is_affine` where they stand for all of a dimension. */
isl_map *sync_reference_map(struct arrays *arrays, isl_set *domain, const struct reference *use,
                            bool *is_affine);

#endif
