/* Terms: functions of the input, in normal forms, hash-consed so that equal forms have one number.
 * An operand's number is less than its user's.
 *
 * Every rule is an identity on valid inputs. The forms are not canonical: where two equal functions
 * get different terms, sweep.h finds that out.
 */
#ifndef COMPILE_PROOF_TERMS_H
#define COMPILE_PROOF_TERMS_H

#include "base/map.h"
#include "compile/proof/interner.h"
#include "compile/proof/words.h"

typedef uint32_t term;
#define NO_TERM NOT_INTERNED

enum term_kind {
    TERM_CONSTANT, /* value */
    TERM_INPUT,    /* the word of memory whose address is value */
    TERM_SUM,      /* value, plus each operand times its coefficient */

    /* Sets, whose operands are sorted. Each is its operation over value and all the operands. */
    TERM_XOR,
    TERM_AND,
    TERM_OR,
    TERM_PRODUCT,
    TERM_LEAST,
    TERM_GREATEST,

    /* (left, right) */
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    TERM_DIVIDE,
    TERM_REMAINDER,
    TERM_LESS,

    TERM_EQUAL,  /* (word): whether it is value */
    TERM_FIELD,  /* (word): the adjacent bits that are set in value, moved down to bit 0 */
    TERM_SELECT, /* (bit, if it is 1, if it is 0) */
    TERM_ARRAY,  /* its entries; only a lookup uses it */
    TERM_LOOKUP, /* (array, index), the last entry for an index beyond the array, which no valid
                    input gives */
    TERM_KIND_COUNT
};

/* Of the sets, and of the kinds with a left and a right. */
extern const enum word_operation term_operations[TERM_KIND_COUNT];

struct term_node {
    uint32_t kind, value, count;
    term operands[]; /* a sum's coefficients follow them */
};

enum {
    TERM_HEADER_WORDS = sizeof(struct term_node) / sizeof(uint32_t),
    WORK_TO_KEEP_A_WORD = 6, /* so that the budget also bounds memory */
};

struct term_facts {
    struct range range;
    bool is_assumed; /* the range is a condition on the input, not derived from the operands */
};

/* From `low` up by `span`, modulo 2^32. */
struct term_interval {
    uint32_t low, span;
};

/* Start one with terms_start. */
struct terms {
    struct arena *arena;
    struct interner nodes;
    ARRAY(struct term_facts) facts;
    ARRAY(term) assumed;
    struct map interval_numbers; /* by the part of an assumed sum that is not constant */
    ARRAY(struct term_interval) intervals;
    /* A stack of the sums and sets being built. An entry's high word is a term, and its low word a
     * coefficient. */
    ARRAY(uint64_t) pending;
    ARRAY(uint32_t) words; /* of the node being interned */
    uint32_t factorings;   /* of selects, that are under way */
    bool splits_fields;    /* a field of an XOR becomes the XOR of its members' fields */
    int64_t work;
};

/* ---- terms.c */

void terms_start(struct terms *terms, struct arena *arena);

term term_constant(struct terms *terms, uint32_t value);
term term_input(struct terms *terms, uint32_t address);

/* Exactly this node, by no rule. Only a sum has `coefficients`. */
term term_intern(struct terms *terms, struct term_node node, const term *operands,
                 const uint32_t *coefficients);
/* The same, or a constant where its range leaves it one value. */
term term_make(struct terms *terms, struct term_node node, const term *operands);
/* From the pending entries since `first`, which it pops. They must be sorted. */
term term_make_pending(struct terms *terms, enum term_kind kind, uint32_t value, size_t first);
void term_sort_pending(struct terms *terms, size_t first);

/* Records what holds of a term on every valid input. Returns it, or its one value. */
term term_narrow(struct terms *terms, term known, struct range range);
/* Inputs that take it outside the interval are not valid. */
void term_assume(struct terms *terms, term known, uint32_t low, uint32_t high);

/* ---- forms.c: by every rule */

term term_apply(struct terms *terms, enum word_operation operation, term left, term right);
/* A node of any store, with operands that are of this one. Not for an input. */
term term_rebuild(struct terms *terms, const struct term_node *node, const term *operands);

/* ---- sums.c */

/* Another sum may be started and finished while one is being built. */
struct term_sum {
    size_t first;
    uint32_t constant;
};

struct term_sum sum_start(const struct terms *terms);
void sum_add(struct terms *terms, struct term_sum *sum, term addend, uint32_t coefficient);
term sum_finish(struct terms *terms, struct term_sum sum);

/* scale * word + offset */
term term_affine(struct terms *terms, term word, uint32_t scale, uint32_t offset);
/* left + scale * right */
term term_add(struct terms *terms, term left, term right, uint32_t scale);
uint32_t term_offset(const struct terms *terms, term word);
/* Whether `word` is `base` plus a constant. */
bool term_is_offset(const struct terms *terms, term word, term base);
/* Takes out of both what they share, and returns that part of `second`. */
term term_take_shared_sum(struct terms *terms, term *first, term *second);

/* ---- sets.c */

term term_combine(struct terms *terms, enum term_kind kind, uint32_t value, const term *members,
                  size_t count);
/* Takes out of both the members that they share, and returns the set of those, or NO_TERM. */
term term_take_shared_set(struct terms *terms, enum term_kind kind, term *first, term *second);
uint32_t term_identity(enum term_kind set);

/* ---- fields.c */

/* (word & mask) >> the mask's trailing zeros, for a mask of adjacent bits. */
term term_field(struct terms *terms, term word, uint32_t mask);
/* word & mask */
term term_mask(struct terms *terms, term word, uint32_t mask);

/* ---- choices.c */

term term_equal(struct terms *terms, term left, term right);
term term_less(struct terms *terms, term left, term right);
term term_select(struct terms *terms, term condition, term if_set, term if_clear);
term term_lookup(struct terms *terms, term array, term index);

static inline size_t terms_count(const struct terms *terms)
{
    return terms->nodes.sequences.count;
}

static inline const struct term_node *term_at(const struct terms *terms, term number)
{
    return (const struct term_node *)terms->nodes.sequences.items[number];
}

static inline const uint32_t *term_coefficients(const struct term_node *sum)
{
    return sum->operands + sum->count;
}

static inline struct range term_range(const struct terms *terms, term number)
{
    return terms->facts.items[number].range;
}

static inline bool term_is(const struct terms *terms, term number, enum term_kind kind)
{
    return term_at(terms, number)->kind == kind;
}

static inline bool term_is_number(const struct terms *terms, term number, uint32_t value)
{
    return term_is(terms, number, TERM_CONSTANT) && term_at(terms, number)->value == value;
}

static inline bool term_is_bit(const struct terms *terms, term number)
{
    return term_range(terms, number).high <= 1;
}

static inline bool term_kind_is_set(enum term_kind kind)
{
    return kind >= TERM_XOR && kind <= TERM_GREATEST;
}

static inline term term_not(struct terms *terms, term bit)
{
    return term_narrow(terms, term_affine(terms, bit, UINT32_MAX, 1), range_from(0, 1));
}

static inline void term_push(struct terms *terms, term member, uint32_t coefficient)
{
    array_push(terms->arena, &terms->pending, (uint64_t)member << 32 | coefficient);
}

static inline term term_pending(const struct terms *terms, size_t at)
{
    return (term)(terms->pending.items[at] >> 32);
}

#endif
