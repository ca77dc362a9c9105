/* What becomes of a loop's variables when its trips are lanes. Each is of one of four kinds:
 *
 *     a reduction    sum += x[i]                        each lane gathers its own total
 *     a position     if (x[i] > best) at = i            each lane notes the tile of its best
 *     a flag         if (x[i] < 0) ok = 0               each lane notes whether it was set
 *     a delay        y[i] = x[i] - last; last = x[i]    the lanes slide up by one
 *
 * A tile is one trip of the vector loop: as many of the source's trips as there are lanes.
 */
#ifndef COMPILE_LOOP_ACCUMULATORS_H
#define COMPILE_LOOP_ACCUMULATORS_H

#include "compile/loop/passes.h"
#include "compile/loop/reduction.h"
#include "compile/region/copy.h"

struct accumulator {
    enum { NOT_LIVE, REDUCTION, POSITION, FLAG, DELAY } kind;
    struct reduction reduction;
    struct position position;
    struct flag flag;
    struct expr *initial, *lanes; /* in the copy */
};

struct accumulators {
    struct copier *copier;
    const struct region *loop;
    uint32_t lanes, word_lanes;
    struct accumulator *all; /* by a variable's number */
};

/* Fills `all`, or tells the plan which variable is of no such kind. */
bool find_accumulators(struct accumulators *accumulators, struct plan *plan);

/* What each variable starts a tile as. A delay's is NULL: see delayed(). */
struct expr **tile_starts(const struct accumulators *accumulators);

/* Makes the accumulators variables of a loop of tiles, which is open. */
void carry_accumulators(struct accumulators *accumulators, struct region *tiles,
                        struct expr *most_tiles);

/* The start of a delay, once all that its next value needs has been copied. */
struct expr *delayed(const struct accumulators *accumulators, const struct expr *start);

/* Ends the tile of that number, whose lanes under `mask` count, and closes the loop. */
void close_tiles(struct accumulators *accumulators, struct region *tiles, struct expr *number,
                 struct expr *mask);

/* Binds the old loop's results. */
void finish_accumulators(const struct accumulators *accumulators, struct expr *trips);

#endif
