/* What conditions.c and indices.c make their terms of: the program's own loops, parameters,
 * conditions and subscripts, and small constants. Each term is made as text and then parsed, so
 * what is tested is what will be written. */
#ifndef SYNC_REPAIR_TERMS_H
#define SYNC_REPAIR_TERMS_H

#include "sync/language/phrases.h"
#include "sync/repair/plan.h"

enum { NEAR = 3, MOST_OFFSETS = 34 };
enum { COST_PLAIN = 3, COST_USUAL = 4, COST_ODD = 6 };

typedef ARRAY(const char *) text_list;

/* Something that counts from `low` up to `high`: a loop's variable, or the trips of nested loops.
 */
struct count {
    const char *text, *low, *high; /* `high` may be NULL */
    const struct variable *variable;
};

struct lister {
    struct arena *arena;
    const struct planner *planner;
    const struct variable *scope;
    ARRAY(struct count) counts; /* the innermost loop first */
    size_t loop_count;
    text_list parameters, lets, subscripts, moduli;
    text_list sweeps;   /* the subscripts of any statement that are visible, but those of rings */
    text_list paces;    /* the constants and parameters that subscripts multiply or divide by */
    text_list counters; /* what the program itself counts by: its lets, and what its rings divide */
    struct map known;
    term_list terms;
};

/* `around` is the statement whose subscripts are gathered, or NULL. */
struct lister sync_start_listing(const struct planner *planner, const struct variable *scope,
                                 const struct statement *around);
/* Adds a term, unless it is known or does not parse there. */
PRINTF_LIKE(3) void sync_offer(struct lister *lister, int cost, const char *format, ...);
/* Adds a text once; NULL adds nothing. */
void sync_add_ingredient(struct lister *lister, text_list *list, const char *text);
/* How many offsets are worth trying under a modulus, which may be a parameter. */
int64_t sync_offsets_under(const struct lister *lister, const char *modulus);

static inline const char *phrase(const struct lister *lister, const struct expression *expression)
{
    return sync_phrase((struct viewpoint){lister->arena, lister->scope}, expression);
}

static inline const char *factor(const struct lister *lister, const char *text)
{
    return sync_operand(lister->arena, text, EXPRESSION_MULTIPLY);
}

static inline const char *tight(const struct lister *lister, const char *text)
{
    return sync_operand(lister->arena, text, EXPRESSION_NOT);
}

static inline const char *sum_operand(const struct lister *lister, const char *text)
{
    return sync_operand(lister->arena, text, EXPRESSION_ADD);
}

static inline const char *plus(const struct lister *lister, const char *text, int64_t offset)
{
    return sync_plus(lister->arena, sum_operand(lister, text), offset);
}

static inline const char *remainder_of(const struct lister *lister, const char *text,
                                       int64_t offset, const char *modulus)
{
    return arena_format(lister->arena, "%s %% %s", factor(lister, plus(lister, text, offset)),
                        tight(lister, modulus));
}

static inline const char *sum_of(const struct lister *lister, const char *text, const char *other)
{
    int64_t number;
    return text_to_integer(other, &number) && number < MOST_AMOUNT
               ? plus(lister, text, number)
               : arena_format(lister->arena, "%s + %s", sum_operand(lister, text),
                              factor(lister, other));
}

#endif
