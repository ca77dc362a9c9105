/* Accesses whose addresses differ only by constants, and the bytes that they cover in a whole loop.
 * These are what a test at run time compares, to choose between two versions of the loop. */
#ifndef COMPILE_LOOP_GROUPS_H
#define COMPILE_LOOP_GROUPS_H

#include "compile/region/copy.h"
#include "compile/region/overlap.h"

struct group {
    expr_list accesses;
    struct linear fixed, varying; /* without constants, which are in `offsets` */
    struct range offsets;
    bool has_store;
};

/* It has no list of accesses yet. */
struct group group_of_one(const struct expr *access, const struct region *loop);

/* How far a term moves from its first value to its last; NULL unless it is linear in an index. */
struct expr *travel_of(const struct term *term, const struct region *loop);

/* The addresses of its first and last bytes; false if it has no useful bounds. */
bool interval_of(const struct group *group, const struct region *loop, struct expr *ends[2]);

/* The truth that two such intervals share no byte. */
struct expr *lie_apart(struct expr *const a[2], struct expr *const b[2]);
/* The value modulo 2^32, with its like terms gathered. */
struct expr *as_word(struct expr *value);

/* Copies the loop inside an `if`, and replaces the values by that one's results. */
void copy_as_version(struct copier *copier, const struct region *loop, struct expr *test,
                     bool is_fallback, struct expr **values);

#endif
