/* The last resort that keeps all overlap, for where no guard tells which runs of two commands
 * conflict: each run looks for its partners, in loops like those around the other command.
 *
 *     for t in 0..n {                          for t in 0..n {
 *         A: put writes x[t]                       if t * t < n {
 *         for other_t in 0..n {                        B: wait x_ready[t]
 *             if t == other_t * other_t {          }
 *                 A: signal x_ready[other_t]       B: get reads x[t * t]
 *     ...                                      ...
 *
 * Both lines spell out one relation, a match, so there is a signal for every wait. Each pair has a
 * flag of its own, and is a conflict, so no overlap is lost; but other waits may imply some pairs.
 * matches.c finds the relation, pairings.c numbers the flags, and lookups.c writes the lines.
 */
#ifndef SYNC_REPAIR_MATCHES_H
#define SYNC_REPAIR_MATCHES_H

#include "sync/repair/plan.h"

#define ANY_DISTANCE INT64_MIN

enum side { SIDE_SOURCE, SIDE_TARGET, SIDE_COUNT };

struct operand {
    enum side side;
    const struct expression *expression;
};

struct comparison {
    struct operand left;
    enum operator_kind kind; /* ==, !=, < or <= */
    struct operand right;
};

typedef ARRAY(struct comparison) comparison_list;

/* A run of each command, in one sample. */
struct run_pair {
    uint32_t sample, operations[SIDE_COUNT];
    const int64_t *values[SIDE_COUNT];
};

typedef ARRAY(struct run_pair) run_pair_list;

/* A command, and what is around it, the outermost first. */
struct nest {
    const struct statement *command;
    ARRAY(const struct statement *) blocks, loops;
};

struct match {
    struct nest nests[SIDE_COUNT];
    bool joins_threads;  /* otherwise the source must be issued first */
    size_t common_loops; /* that are around both commands */
    int64_t *distances;  /* of each, the target's trip less the source's */
    comparison_list comparisons;
    run_pair_list pairs; /* all that it holds for */
    bool is_partial;     /* of some large sample, just the needed pairs are listed */
};

typedef ARRAY(struct match) match_list;

/* A loop's part in the index of a flag. */
struct digit {
    struct operand position;
    struct size size;
};

typedef ARRAY(struct digit) digit_list;

static inline int64_t value_of(const struct run_pair *pair, struct operand operand)
{
    const struct expression *fault = NULL;
    return sync_evaluate(operand.expression, pair->values[operand.side], &fault);
}

static inline bool is_zero(const struct expression *expression)
{
    return expression->kind == EXPRESSION_NUMBER && !expression->number;
}

static inline bool is_one_range(const struct statement *loop)
{
    return loop->range->high && !loop->range->next;
}

/* positions.c: 1 where a loop's variable rises from trip to trip, -1 where it falls, or else 0. */
int sync_direction_of(const struct statement *loop);
/* How many trips of the loop came before this one. */
const struct expression *sync_position_in(struct arena *arena, const struct statement *loop);

/* Adds matches that hold for all the edges, which join the same two statements, and for nothing but
 * conflicts. False where there are none. */
bool sync_find_matches(struct planner *planner, const edge_list *edges, match_list *matches);
/* Fills a port's `index`, and if it `seeks` its partners, its `lookup`. False where something of
 * theirs cannot be named there. */
bool sync_write_lookup(const struct planner *planner, const struct match *match,
                       const digit_list *digits, bool seeks, struct port *port);

#endif
