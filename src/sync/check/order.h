/* Happens-before: one pass of vector clocks along a run. */
#ifndef SYNC_CHECK_ORDER_H
#define SYNC_CHECK_ORDER_H

#include "sync/check/pairing.h"

/* Two commands that conflict, which the clocks do not order. */
struct suspect {
    uint32_t earlier, later;
};

/* With no doubts, the waits pair up in every execution as in the run, and only a suspect can race.
 * With doubts, none of this proves anything. */
struct order {
    const struct pairing *pairing;
    ARRAY(struct suspect) suspects;
    index_list doubts;     /* see rivalry.h */
    bool *is_implied;      /* for each wait: it adds nothing to the waits around it */
    int64_t longest_chain; /* of conflicting commands, in nominal time */
    bool is_whole;         /* false where the budget ran out */
};

/* `steps` took `machine` to its standstill. Takes its work from `*budget`. */
struct order sync_order(struct arena *arena, const struct machine *machine, const index_list *steps,
                        int64_t *budget);

#endif
