/* Happens-before: one pass of vector clocks along a run. */
#ifndef SYNC_CHECK_ORDER_H
#define SYNC_CHECK_ORDER_H

#include "sync/check/clock.h"
#include "sync/check/pairing.h"

/* Two commands that conflict, which the clocks do not order. */
struct command_pair {
    uint32_t earlier, later;
};

typedef ARRAY(struct command_pair) pair_list;

/* With no ambiguous step, the waits pair up in every execution as in the run, and only a candidate
 * race can race. With one, none of this proves anything. */
struct order {
    const makespan_control *control; /* if that is cancelled, the budget runs out at once */
    struct pairing *pairing;
    pair_list candidate_races;
    index_list ambiguous_steps; /* see ambiguity.h */
    bool *is_implied;           /* for each wait: it adds nothing to the waits around it */
    int64_t longest_chain;      /* of conflicting commands, in nominal time */
    bool is_whole;              /* false where the budget ran out */
};

/* `steps` took `machine` to its standstill. Takes its work from `*budget`. */
struct order sync_order(struct arena *arena, const struct machine *machine, const index_list *steps,
                        const makespan_control *control, int64_t *budget);

/* Is shown each step, with all that must have happened by then. Returns the work that it did. */
struct clock_observer {
    int64_t (*see)(void *user, uint32_t step, const struct clocks *clocks, const clock_word *clock);
    void *user;
};

/* Carries the clocks of a whole order along its steps once more. False where the budget ran out. */
bool sync_watch_clocks(struct arena *arena, const struct order *order, const index_list *steps,
                       struct clock_observer observer, int64_t *budget);

#endif
