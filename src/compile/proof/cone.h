/* The cone of two terms: the operations just above a cut, as a problem that stands alone.
 *
 * A term on the cut becomes an unknown within its range. That can only add cases, so two terms that
 * are equal in a cone are equal. Unknowns are numbered as they are met, so the same step of every
 * trip of a loop has one shape, and is proved once.
 */
#ifndef COMPILE_PROOF_CONE_H
#define COMPILE_PROOF_CONE_H

#include "compile/proof/terms.h"
#include "graph/heap.h"

enum answer { ANSWER_UNKNOWN, ANSWER_EQUAL, ANSWER_DIFFERENT };

/* Are the two equal wherever the assumed terms lie in their ranges? An unknown is an input whose
 * address is FIRST_UNKNOWN or more. */
struct problem {
    struct terms terms;
    term left, right;
};

#define FIRST_UNKNOWN 0x80000000U

/* How deep the cut lies. Terms that only the program made are always above it. */
struct cone_reach {
    uint32_t apart;  /* levels of terms that only one of the two uses */
    uint32_t shared; /* levels of terms that both use */
    uint32_t most_terms;
    bool names_inputs;         /* so that a solution is an input, and not just unknowns */
    bool has_every_assumption; /* and not only those that the two terms use */
    bool opens_conditions; /* bits and selects take no level, so their operands are on the cut */
};

/* Set the first two members. */
struct cone {
    struct terms *terms;
    term first_own; /* the program made this term and all later ones */

    ARRAY(uint32_t) shape; /* of the last cone: two that have the same are the same problem */
    ARRAY(struct cone_mark) marks;
    ARRAY(term) stack;
    struct heap waiting;
    uint32_t stamp, count;
};

/* False where the cone has too many terms. */
bool cone_find(struct cone *cone, term left, term right, struct cone_reach reach);

/* Builds the last cone. */
void cone_build(const struct cone *cone, struct arena *arena, struct problem *problem);

#endif
