/* Planning the synchronisation of a program that has none.
 *
 * 1. samples.c expands it for the declared settings, and for trip counts well beyond them.
 * 2. needs.c finds in each the fewest waits that keep conflicting commands in their order.
 * 3. channels.c groups these by statement. A channel is one flag, or array of flags, and ports.c
 *    finds the places where it is signalled and waited for.
 * 4. guards.c and slots.c find, among the terms of conditions.c and indices.c, a guard and an index
 *    for each place that give exactly the needed waits in every sample.
 * 5. Where there is none, the lines may look their partners up (matches.h).
 * 6. Failing that, or with too many flags, plan.c asks for something coarser, and the
 *    steps repeat. The coarsest, a rendezvous before a statement, always works within a thread.
 */
#ifndef SYNC_REPAIR_PLAN_H
#define SYNC_REPAIR_PLAN_H

#include "sync/check/clock.h"
#include "sync/check/order.h"
#include "sync/repair/meaning.h"

/* ---- Samples */

struct sample {
    const int64_t *setting;
    struct trace *trace;
    visit_list *visits;
    index_list order;              /* the commands, as they are meant to take effect */
    uint32_t *ranks;               /* the position of each in that */
    bool is_extreme;               /* some trip count is among the largest that were tried */
    uint32_t *engine_ids;          /* which, unlike its own numbers, are the same in every sample */
    ARRAY(struct suspect) credits; /* added orderings of ranks, which let a flag be used again */

    /* For each command, in this round: */
    const clock_word **starts;
    bool *is_drained; /* its engine's earlier commands are known to have finished */
};

typedef ARRAY(int64_t) value_list;

struct sampling {
    setting_list declared, to_learn, to_test;
    bool *grows;   /* for each parameter: it is a trip count, and nothing else */
    int64_t reach; /* the greatest distance between trips that a guard may speak of */
    int64_t *tops; /* each parameter's largest value in `to_learn`; 0 where it was not extended */
    size_t required_count; /* the first of `to_learn`, which are used whatever their size */
    int64_t period;        /* the trips after which the pattern of accesses should repeat */
    value_list moduli;
    bool is_irregular;
    int64_t horizon; /* a count that is past all that the program's constants can single out */
};

/* How long a guard may be. A plan takes a longer kind only where that keeps more overlap. */
enum guard_length { GUARDS_SHORT, GUARDS_LONG, GUARDS_TANGLED };

/* Where lookups may stand. Those that stand everywhere assume the least from the samples. */
enum lookup_use { LOOKUPS_NOWHERE, LOOKUPS_WHERE_NEEDED, LOOKUPS_EVERYWHERE };

/* What to learn from, beyond the usual. */
struct curriculum {
    int64_t least_reach;
    bool is_thorough; /* the declared settings, however large */
    enum guard_length guards;
    enum lookup_use lookups;
    setting_list failures; /* of earlier plans */
};

bool sync_choose_samples(struct arena *arena, const struct program *program,
                         const struct curriculum *curriculum, struct sampling *sampling,
                         makespan_error *error);

/* degrees.c: whether some subscript is not linear in its loops, nor a ring of fixed size. */
bool sync_is_irregular(const struct program *program, const bool *grows);

/* ---- Needs */

enum edge_kind {
    EDGE_PLAIN,     /* a signal after the source */
    EDGE_SCOPED,    /* a scope around the commands from `first` to the source */
    EDGE_LATE,      /* a signal just before the target, for all that its engine has been given */
    EDGE_RENDEZVOUS /* the same, both ways */
};

/* In one sample, the command `target` must wait for `source`. */
struct edge {
    enum edge_kind kind;
    uint32_t sample, first, source, target;
    uint32_t from, to;       /* engine ids */
    bool can_drain;          /* the target needs all of its own engine's earlier commands */
    const clock_word *clock; /* what the signal knows */
};

typedef ARRAY(const struct edge *) edge_list;

/* ---- Channels */

struct term {
    const char *text;
    const struct expression *expression;
    int cost;
};

typedef ARRAY(struct term) term_list;

enum role { ROLE_BEGIN, ROLE_SIGNAL, ROLE_WAIT, ROLE_COUNT };

/* A line to add before a statement, or for a signal that is not late, after it. */
struct port {
    enum role role;
    const struct statement *statement;
    const struct statement *command; /* whose engine it is */
    bool ends_scope;
    struct point *point;
    index_list edges, runs; /* the channel's edges that it serves, and on which of its runs */
    const char *guard;      /* "" for always */
    const char *lookup;     /* or instead, the blocks around it, each after a newline */
    const struct term *index;
    int cost;
};

/* Of an array of flags. */
struct size {
    const char *text; /* NULL for a scalar */
    int64_t count;    /* the most that a sample uses */
    int64_t total;    /* over the samples */
    bool grows;       /* with the trip count */
};

struct channel {
    enum edge_kind kind;
    enum object_kind primitive;
    bool is_drain, is_solved, is_dropped;
    bool is_half_dropped[2]; /* of a rendezvous */
    bool is_lookup;          /* see matches.h */
    bool is_primed;          /* see tokens.c */
    edge_list edges;         /* by sample, then by target */
    ARRAY(struct port) ports;
    int64_t *slots; /* of each edge */
    struct size size;
    int cost;
};

typedef ARRAY(struct channel *) channel_list;

enum breadth { BREADTH_NONE, BREADTH_USUAL, BREADTH_ALL };

/* A statement's runs over all samples, with the values of the variables at each.
 *
 * Where one command has many partners, as in a broadcast, its line gets a loop of its own like the
 * one around them: a fan. The runs are then those of that loop's body. */
struct point {
    const struct statement *statement;
    const char *fan; /* "for w in 0..2", or NULL */
    uint32_t run_count;
    uint32_t *first_run; /* of each sample; in a fan, of each of the statement's own runs */
    int64_t *values;
    term_list conditions, indices;
    enum breadth breadth; /* of the conditions so far */
    uint64_t **truths;    /* of each condition, a bit for each run */
};

enum { WORD_BITS = 64 };

static inline size_t words_for(const struct point *point)
{
    return (point->run_count + WORD_BITS - 1) / WORD_BITS;
}

struct planner {
    struct arena *arena, *passing; /* `passing` lasts for one round of steps 2 to 4 */
    const struct program *program;
    const struct sampling *sampling;
    const struct meaning *meaning;
    enum object_kind primitive;
    int most_ids;
    enum guard_length guards;
    enum lookup_use lookups;
    bool prefers_meeting, has_lockstep; /* to a window of one; and there is such a window */
    ARRAY(struct sample) samples;
    ARRAY(const char *) engine_names;
    struct point **points; /* for each statement, once it is asked for */
    ARRAY(struct point *) fans;
    struct map fan_numbers;
    const struct statement *declare_after; /* NULL for the top of the file */
    term_list sizes;
    /* What has been given up, by pairs of statements, by (target, from, to), and by pairs of
     * engines. */
    struct map unscoped, coarse, windows;
    struct map looked_up; /* pairs of statements for which no guard was found */
    bool lacks_formula;   /* something was given up for that, not for the ids */
    ARRAY(struct edge) edges;
    channel_list channels;
    int merges; /* tried in this round, for looks alone */
};

static inline uint64_t key_of_target(uint32_t site, uint32_t from, uint32_t to)
{
    return key_of_pair(site, from << 16 | to);
}

static inline const struct trace *trace_of(const struct planner *planner, const struct edge *edge)
{
    return planner->samples.items[edge->sample].trace;
}

static inline const struct statement *statement_of(const struct planner *planner,
                                                   const struct edge *edge, uint32_t op)
{
    return planner->program->statements.items[operation_at(trace_of(planner, edge), op)->site];
}

static inline uint64_t key_of_statements(const struct planner *planner, const struct edge *edge)
{
    return key_of_pair(statement_of(planner, edge, edge->source)->number,
                       statement_of(planner, edge, edge->target)->number);
}

static inline bool is_looked_up(const struct planner *planner, const struct edge *edge)
{
    return map_get(&planner->looked_up, key_of_statements(planner, edge)) != MAP_ABSENT;
}

static inline uint32_t thread_at(const struct trace *trace, uint32_t op)
{
    return engine_of(trace, operation_at(trace, op))->thread;
}

static inline bool joins_threads(const struct planner *planner, const struct edge *edge)
{
    const struct trace *trace = trace_of(planner, edge);
    return thread_at(trace, edge->source) != thread_at(trace, edge->target);
}

static inline bool is_late(enum edge_kind kind)
{
    return kind == EDGE_LATE || kind == EDGE_RENDEZVOUS;
}

void sync_expand_samples(struct planner *planner);

/* points.c */
void sync_restore_values(const struct program *program, const struct sample *sample,
                         const struct variable *scope, uint32_t frame, int64_t *values);
NEVER_NULL struct point *sync_point_at(struct planner *planner, const struct statement *statement);
/* The statement in a fan like `loop`, and one trip of that on one run. NULL and NONE for none. */
struct point *sync_fanned_point(struct planner *planner, const struct statement *statement,
                                const struct statement *loop);
uint32_t sync_fanned_run(const struct planner *planner, const struct point *fanned, uint32_t run,
                         int64_t trip);
const int64_t *sync_values_at(const struct planner *planner, const struct point *point,
                              uint32_t run);
/* The value at one run; false where it divides by zero or overflows. */
bool sync_term_value(const struct planner *planner, const struct point *point,
                     const struct term *term, uint32_t run, int64_t *value);

/* conditions.c and indices.c: what could be written at a statement, the plainest first. */
term_list sync_list_conditions(const struct planner *planner, const struct statement *statement,
                               enum breadth breadth);
term_list sync_list_indices(const struct planner *planner, const struct statement *statement);
/* Whether an index is plain enough to set the pattern that a channel's other lines follow. */
bool sync_may_lead(const struct term *index);

/* sizes.c */
term_list sync_list_sizes(const struct planner *planner);
/* Whether its value can rise with a trip count. */
bool sync_can_run_away(const struct planner *planner, const struct expression *expression);
/* For `needed` slots in each sample. False where no formula is large enough. */
bool sync_choose_size(const struct planner *planner, const int64_t *needed, bool is_unbounded,
                      struct size *size);

/* Fills a point's `conditions` and `truths`. */
void sync_tabulate_conditions(struct planner *planner, struct point *point, enum breadth breadth);

/* Fills `edges`. */
void sync_find_needs(struct planner *planner);
/* ports.c: places the lines for some edges, and finds their guards and indices. */
NEVER_NULL struct channel *sync_solve_channel(struct planner *planner, edge_list edges);
/* pairings.c: adds channels that serve edges between two statements by lookups, or returns false.
 */
bool sync_look_up(struct planner *planner, const edge_list *edges, channel_list *channels);
/* Fills `channels`. */
void sync_find_channels(struct planner *planner);
/* Joins channels where that reads better; with `frugal`, wherever it saves flags. */
void sync_merge_channels(struct planner *planner, bool frugal);
/* `optional` are runs where the line may as well be there. */
bool sync_find_guard(struct planner *planner, struct port *port, const index_list *optional);
bool sync_find_slots(struct planner *planner, struct channel *channel);
/* Whether the slot of `earlier` is free again for `later`. */
bool sync_can_follow(const struct planner *planner, enum object_kind primitive,
                     const struct edge *earlier, const struct edge *later);
/* For a channel with slots, whose lines stand beside their commands. */
bool sync_can_prime(struct planner *planner, const struct channel *channel);

/* Plans within the limit on ids, or with `coarsest` by rendezvous alone. False where no guard can
 * even tell the engines of an array apart. */
bool sync_plan(struct planner *planner, bool coarsest);
/* The most flags that any engine uses to signal another. */
int64_t sync_most_ids(const struct planner *planner);
/* In a plan with no limit on ids: words that show why it needs more than `limit`, or NULL. */
const char *sync_find_crowd(struct arena *arena, const struct planner *planner, int64_t limit);
/* The program with the channels that have not been dropped. */
const char *sync_emit(struct arena *arena, const struct planner *planner);

#endif
