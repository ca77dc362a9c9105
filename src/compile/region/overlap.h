/* Whether two accesses may touch the same byte: in one trip, or some trips apart. */
#ifndef COMPILE_REGION_OVERLAP_H
#define COMPILE_REGION_OVERLAP_H

#include "compile/region/linear.h"

enum { MOST_GROUPS = 32 };

/* What a test before a loop has shown of its accesses, for that one run of it. Two groups lie
 * apart, unless they may be in place: their addresses then differ only as their constants do. */
struct version {
    uint32_t may_be_in_place[MOST_GROUPS]; /* a bit for each other group */
    uint32_t tables;                       /* groups whose whole range lies in a readable page */
    uint32_t rows, loop; /* groups in which no two trips of the loop of that number meet */
};

struct location {
    struct linear address;
    struct expr *root; /* the parameter or object that it starts from, or NULL */
    uint32_t bytes;
    struct access access;
    struct range span; /* the bytes that it may touch, counted from its root */
};

const struct location *location_of(struct linear address, uint32_t bytes, struct access access);

/* Whether it can be read whatever values its factors have. */
bool is_readable(const struct location *location);

/* The largest power of two, up to `most`, that the address less its constant is a multiple of. */
uint32_t known_alignment(const struct location *location, uint32_t most);

bool is_same_location(const struct location *a, const struct location *b);

#define NEVER UINT32_MAX

/* The least d, from `least` on, such that `later` in trip t + d of the loop may touch a byte that
 * `earlier` touches in trip t; or NEVER. Each may be in any lane, and any trip of inner loops. */
uint32_t first_conflict(const struct region *loop, const struct location *earlier,
                        const struct location *later, uint32_t least);

/* Within one trip of the region. */
bool may_overlap(const struct region *region, const struct location *a, const struct location *b);

/* In any two trips. */
bool may_ever_overlap(const struct region *loop, const struct location *a,
                      const struct location *b);

/* Whatever values their factors have. */
bool may_overlap_anywhere(const struct location *a, const struct location *b);

typedef ARRAY(struct expr *) expr_list;

/* The loads and stores of a region and its inner loops, in order. */
expr_list accesses_of(const struct region *region);

/* Whether a statement, which may be a loop, may store to the location within one trip of `region`;
 * or, with `or_load`, load from it. */
bool may_touch(const struct region *region, const struct expr *statement,
               const struct location *location, bool or_load);

#endif
