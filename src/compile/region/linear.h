/* A value as a constant plus multiples of factors, modulo a power of two. */
#ifndef COMPILE_REGION_LINEAR_H
#define COMPILE_REGION_LINEAR_H

#include "compile/region/region.h"

enum { MOST_TERMS = 12 };

struct term {
    struct expr *factor;
    int64_t coefficient;
};

/* The terms are in the order of their factors' ids, so equal forms are equal term by term. */
struct linear {
    struct routine *routine;
    unsigned bits, count;
    int64_t constant;
    struct term terms[MOST_TERMS];
    bool keeps_data; /* see linear_address */
};

/* Products of sums are multiplied out. What has too many terms is one factor. */
struct linear linear_of(struct expr *expr, unsigned bits);

/* The same, but a sum of loaded values stays one factor, since its terms tell no accesses apart. */
struct linear linear_address(struct expr *address);

/* These return false, and spoil the sum, where it would have too many terms. */
bool linear_add_term(struct linear *sum, struct expr *factor, int64_t coefficient);
bool linear_add_expr(struct linear *sum, struct expr *expr, int64_t scale);
bool linear_add(struct linear *sum, const struct linear *other, int64_t scale);

/* An expression with the same low bits. It adds what varies least first. */
struct expr *linear_build(const struct linear *form);

int64_t linear_coefficient(const struct linear *form, const struct expr *factor);
bool linear_same_terms(const struct linear *a, const struct linear *b);
struct range linear_range(const struct linear *form);

/* Where `factor` is a product of `variable` and of what does not vary in `loop`: the rest of that
 * product. Otherwise NULL. */
struct expr *cofactor_of(struct expr *factor, const struct expr *variable,
                         const struct region *loop);

/* Takes out the terms that are multiples of a loop's index, and returns the step that they make. */
struct expr *linear_take_step(struct linear *form, const struct region *loop);

#endif
