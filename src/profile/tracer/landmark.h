/* A landmark: one instruction of the program that counts how often it runs at native speed.
 *
 * A window says how many instructions run for each time that it does. So its count over a few
 * milliseconds of native CPU time gives the program's true rate, with no hardware counter. The
 * instruction is replaced by a jump to a stub, which counts, does what it did, and jumps back.
 */
#ifndef PROFILE_TRACER_LANDMARK_H
#define PROFILE_TRACER_LANDMARK_H

#include "profile/tracer/emitter.h"

/* A jump reaches 2 GiB, so there is one pad for stubs by the libraries and one by the program. */
enum { PADS = 2, PAD_BYTES = 1 << 20 };

struct landmark {
    uint64_t pads[PADS];
    uint64_t used; /* of each pad: a stub is never reused, since a thread may still be in it */
    uint64_t address, counter;
    uint64_t moved_to; /* where the stub has the instruction */
    uint8_t original[JUMP_BYTES];
    bool is_set;
};

struct space;
struct traced_block;

/* Makes one of a block's instructions before `end` the landmark. False where none of them can be
 * moved. */
bool landmark_set(struct space *space, const struct traced_block *traced, uint64_t end);
/* The landmark's own address, for one in its stub. Any other is left as it is. */
uint64_t landmark_place_of(const struct space *space, uint64_t address);
uint64_t landmark_count(const struct space *space);
void landmark_lift(struct space *space);

#endif
