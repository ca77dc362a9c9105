/* Learning what a call touches, by interpreting it in arrays that grow as they are used. */
#ifndef COMPILE_HEXAGON_CHECK_FOOTPRINT_H
#define COMPILE_HEXAGON_CHECK_FOOTPRINT_H

#include "compile/hexagon/check/call.h"
#include "compile/hexagon/check/roles.h"
#include "compile/region/interpreter.h"

#include <makespan/vliw.h>

enum filling {
    FILL_RANDOM,
    FILL_EDGES,    /* of the element's type */
    FILL_ONE_EDGE, /* all or nearly all, which takes a sum to its limit and a search far */
    FILL_SCALED,   /* of every magnitude */
    FILL_SMALL,
    FILL_ALIKE, /* random, and nearly the same in each array */
    FILLINGS
};

/* Where a pointer parameter points: some bytes from the start of a page, in an array of its own or
 * in that of an earlier parameter. */
struct placement {
    uint32_t array;
    int32_t offset;
};

/* All that decides a call. An array's contents follow from `seed` and move with its pointer. */
struct recipe {
    exact *integers;              /* for each parameter */
    struct placement *placements; /* likewise */
    uint64_t seed;
    enum filling filling;
    /* For what is loaded in those roles. A count is one of the two, if they are drawn. Indices
     * and shifts stay as they were filled where the limit is 0. */
    uint32_t loaded_counts[2], index_limit;
    bool draws_counts;
    /* If not 0, the call is to be counted: this is each offset that is loaded from a fixed place,
     * and the pointers that are loaded are aligned. */
    uint32_t stride;
    const makespan_memory *memory; /* all of the kernel's struct, or NULL */
    uint64_t most_steps;
};

/* The bytes that were touched, from a parameter's pointer. */
struct extent {
    int32_t first, end;
};

struct prober {
    struct arena *arena;
    const struct c_routine *source;
    const struct routine *routine; /* the one that checks assertions */
    struct roles roles;
    const uint8_t **state;  /* for each object: what the last call left in it, or NULL */
    struct extent *extents; /* of that call, for each parameter */
};

struct prober prober_create(struct arena *arena, const struct c_routine *source);

/* Adds the call to the list if it returns. */
struct routine_outcome probe(struct prober *prober, const struct recipe *recipe, call_list *calls);

#endif
