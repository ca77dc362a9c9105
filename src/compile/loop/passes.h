/* The loop passes, which know no target. Each returns a copy of the routine, in `arena`; or the
 * routine itself, where it finds nothing to do. */
#ifndef COMPILE_LOOP_PASSES_H
#define COMPILE_LOOP_PASSES_H

#include "compile/region/region.h"

/* What the passes need to know of a target. */
struct vector_unit {
    uint32_t word_lanes, most_lanes; /* of 32 bits, and of the narrowest type; powers of two */
    uint32_t most_table_bytes;       /* of a table that it would rather load whole */
    uint32_t page_bytes;
    bool can_slide; /* it has EXPR_SLIDE */

    /* Whether one instruction computes a vector from these words, though what lies between is
     * wider, as in a saturating sum. May be NULL. */
    bool (*is_one_instruction)(struct expr *expr, struct expr *inputs[3]);
};

#define ALL_COPIES UINT32_MAX
#define NO_CHOICE UINT32_MAX /* as a loop's number */

/* What to make of the loop of one number. Zeroed, it stays as it is. */
struct choice {
    uint32_t lanes;     /* run that many trips at once */
    bool sums_rows;     /* the trips' own vector sums are reduced together, one to a lane */
    bool unrolls_inner; /* first unroll the loops in it that have a constant count */
    bool overlaps_end;  /* the last trips are a whole tile, which does some of them again */
    bool tests_nest;    /* the arrays of the loops in it are told apart once, before it */
    uint32_t copies;    /* unroll it, and jam the copies of the loops in it */
};

/* Why a choice could not be made: the end of a sentence about the loop. */
struct obstacle {
    const char *text;
    struct place place;
};

struct plan {
    const struct vector_unit *unit;
    struct choice *choices;   /* by a loop's number */
    uint32_t loop_count;      /* a loop of a higher number has no choice */
    struct obstacle obstacle; /* the first that a pass met; its copy is then of no use */
    uint32_t obstructed;      /* the loop whose choice was being made */
};

static inline struct choice choice_for(const struct plan *plan, const struct region *loop)
{
    bool has_one =
        loop->number < plan->loop_count && loop->trips && !loop->is_fallback && !loop->must_branch;
    return has_one ? plan->choices[loop->number] : (struct choice){0};
}

static inline bool obstruct(struct plan *plan, struct place place, const char *text)
{
    if (!plan->obstacle.text)
        plan->obstacle = (struct obstacle){text, place};
    return false;
}

/* ---- count.c and simplify.c */

/* Counts each loop that only its inductions end. */
struct routine *count_loops(struct routine *routine, struct arena *arena);

/* Counts loops, puts inductions in closed form, hoists loads, keeps a place in memory in a variable
 * and turns an `if` into guards, until none of those is left to do. */
struct routine *simplify_loops(struct routine *routine, struct arena *arena);

/* ---- isolate.c */

/* Leaves out all other loops and stores. What the nest has from them, or gives them, is opaque. */
struct routine *isolate_nest(struct routine *routine, const struct region *nest,
                             struct arena *arena);

/* ---- speculate.c */

struct routine *speculate_on_fields(struct routine *routine, struct arena *arena);

/* ---- collapse.c */

struct routine *collapse_nests(struct routine *routine, struct arena *arena);

/* ---- edges.c */

/* Peels the trips at the borders off each loop that is to be vectorised. */
struct routine *split_edges(struct routine *routine, struct plan *plan, struct arena *arena);

/* ---- unroll.c */

/* Unrolls a loop that is to be vectorised until subscripts such as i / 2 are linear. */
struct routine *unroll_periods(struct routine *routine, struct plan *plan, struct arena *arena);

/* For `unrolls_inner`. */
struct routine *unroll_inner_loops(struct routine *routine, struct plan *plan, struct arena *arena);
/* For `copies`, in this order. */
struct routine *unroll_whole_loops(struct routine *routine, struct plan *plan, struct arena *arena);
struct routine *unroll_innermost(struct routine *routine, struct plan *plan, struct arena *arena);
struct routine *unroll_and_jam(struct routine *routine, struct plan *plan, struct arena *arena);

/* ---- version.c */

/* Puts each loop that is to be vectorised under a test that its arrays lie apart, where that is not
 * known, beside a fallback. */
struct routine *version_loops(struct routine *routine, struct plan *plan, struct arena *arena);

/* ---- vectorise.c */

struct routine *vectorise_loops(struct routine *routine, struct plan *plan, struct arena *arena);

/* After that: vectorises the loops whose choice is `sums_rows`. */
struct routine *vectorise_rows(struct routine *routine, struct plan *plan, struct arena *arena);

/* ---- divide.c */

/* Leaves no division; or, for a divider, only those of words. */
struct routine *expand_divisions(struct routine *routine, bool has_divider, struct arena *arena);

/* ---- words.c */

/* Leaves no value of `least_lanes` or more that has to be computed in more than 32 bits, but for
 * the high word of a product of two signed words, and what is one instruction of the unit. */
struct routine *split_into_words(struct routine *routine, uint32_t least_lanes,
                                 const struct vector_unit *unit, struct arena *arena);

#endif
