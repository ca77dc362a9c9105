/* What the input's own synchronisation says about the order that it means. */
#ifndef SYNC_REPAIR_INTENT_H
#define SYNC_REPAIR_INTENT_H

#include "sync/language/program.h"

#include <makespan/base.h>

struct intent {
    const struct program *input;
    const makespan_control *control;
    bool has_waits;
    bool is_safe;                  /* by those, in every declared setting */
    bool departs_from_issue_order; /* in a safe one, a command waits for one that is issued later */
    bool threads_conflict, threads_compete;
    bool has_ranks; /* a thread joins one collective from several engines */
    ARRAY(const struct witnessed_order *) orders; /* of the safe settings */
};

/* Fills in all but the first two. False for bad input, or if cancelled. */
bool sync_read_intent(struct arena *arena, struct intent *intent, const setting_list *settings,
                      int64_t budget, makespan_error *error);

/* Whether a result, with the same commands in the same places, runs each conflict as the input does
 * wherever that is safe. */
bool sync_keeps_intent(const struct intent *intent, const struct program *result);

/* The thread of each command that another thread conflicts with, as a safe program runs them. */
index_list sync_find_turns(struct arena *arena, const struct program *program,
                           const int64_t *setting);
/* All the commands of a trace, in issue order within each thread, and with threads taking turns. */
index_list sync_order_commands(struct arena *arena, const struct trace *trace,
                               const index_list *turns);

#endif
