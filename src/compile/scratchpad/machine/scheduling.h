/* The search for a short schedule of one piece of code, which fits in scratch. It serves the
 * compiler, the what-if estimates and `run --reschedule`. */
#ifndef COMPILE_SCRATCHPAD_MACHINE_SCHEDULING_H
#define COMPILE_SCRATCHPAD_MACHINE_SCHEDULING_H

#include "base/random.h"
#include "compile/scratchpad/machine/ramp.h"

#define NO_SCHEDULE UINT32_MAX

struct scheduling {
    struct arena *arena;
    const struct engines *engines;
    const struct code *code;
    const struct graph *graph;
    struct pass_settings *settings; /* they limit live words, and then lower the limit, where a
                                       schedule cannot be allocated */
    struct scheduler *scheduler;
    uint32_t *order, *keys;
    struct schedule current;
    struct schedule shortest; /* so far, which may not fit in scratch */
    struct schedule best;     /* that fits; its cycles are NO_SCHEDULE until one does */
    struct ramp ramps[2];     /* by whether a pass runs backwards */
    uint32_t *addresses;      /* of the blocks, for the best */
    int64_t work;             /* in operations scheduled, or their like */
};

struct scheduling scheduling_create(struct arena *arena, const struct code *code,
                                    const struct graph *graph, const struct engines *engines,
                                    struct pass_settings *settings);

/* Each of these gives it a first schedule. */
void scheduling_start(struct scheduling *scheduling, const uint32_t *order);
/* In the order of an earlier schedule or, where that does not fit, with its chains far apart. */
void scheduling_follow(struct scheduling *scheduling, const struct schedule *earlier);
/* The best of another, which is of the same code. */
void scheduling_adopt(struct scheduling *scheduling, const struct scheduling *other);

/* Whether the last order was so far from fitting that no lower limit on live words would help. */
static inline bool scheduling_is_hopeless(const struct scheduling *scheduling)
{
    return 2 * scheduling->current.excess_words >
           (uint32_t)scheduling->engines->machine->scratch_words;
}

/* Each step is a pass backwards and a pass forwards, with noise everywhere or only in the first and
 * last cycles, which is where slots still idle once the middle is full. */
void scheduling_improve(struct scheduling *scheduling, int steps, bool ends_only,
                        struct random *random);

#endif
