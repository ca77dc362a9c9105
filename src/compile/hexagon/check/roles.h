/* What the inputs of a routine are for. Random bits make a poor count, index or pointer, so the
 * calls that test a function draw each parameter, and each value in memory, by its role. */
#ifndef COMPILE_HEXAGON_CHECK_ROLES_H
#define COMPILE_HEXAGON_CHECK_ROLES_H

#include "compile/region/region.h"

/* Of several roles, the last counts. */
enum role {
    ROLE_DATA,
    ROLE_SHIFT,
    ROLE_OFFSET, /* a stride or an index */
    ROLE_COUNT,  /* it says when a loop ends */
    ROLE_POINTER
};

struct roles {
    enum role *of_expr, *of_parameter; /* by id, and by number */
    /* For a pointer that marks the end of an earlier one's array: the number of that one. Its own
     * role is then that of a count, of the elements between them. */
    uint32_t *starts;
    size_t loaded_counts;    /* the places that counts are loaded from */
    exact most_loaded_count; /* that the types of all those hold */
};

struct roles find_roles(struct arena *arena, const struct routine *routine);

#endif
