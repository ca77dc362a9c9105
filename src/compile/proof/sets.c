/* The other operations that associate and commute, each as a sorted set of members and a constant.
 * A reduction or a scan then has one form, however it was regrouped. */
#include "compile/proof/terms.h"

/* A product keeps its repeated factors, which could double at each step. */
enum { MOST_FACTORS = 4096 };

uint32_t term_identity(enum term_kind set)
{
    return set == TERM_AND || set == TERM_LEAST ? UINT32_MAX : set == TERM_PRODUCT;
}

static bool is_extreme(enum term_kind kind)
{
    return kind == TERM_LEAST || kind == TERM_GREATEST;
}

/* Whether adding `offset` keeps the order of all that an extreme chooses among. */
static bool keeps_order(const struct terms *terms, const struct term_node *set, uint32_t offset)
{
    struct range all = term_range(terms, set->operands[0]);
    for (uint32_t i = 1; i < set->count; i++)
        all = range_in_either(all, term_range(terms, set->operands[i]));
    if (set->value != term_identity(set->kind))
        all = range_in_either(all, range_of_constant(set->value));
    return all.low + offset <= all.high + offset;
}

/* Pushes the members of a set, with `offset` added to each, and returns its constant likewise. */
static uint32_t push_members(struct terms *terms, const struct term_node *set, uint32_t offset)
{
    for (uint32_t i = 0; i < set->count; i++)
        term_push(terms, term_affine(terms, set->operands[i], 1, offset), 0);
    return set->value == term_identity(set->kind) ? set->value : set->value + offset;
}

/* Pushes what a term brings to a set, and returns the constant that it brings.
 *
 *     x ^ (1 - bit)  =>  x ^ bit ^ 1        x * (c * y)  =>  c * (x * y)
 *     least(x, least(y, z) + c)  =>  least(x, y + c, z + c),  where that keeps their order
 */
static uint32_t push_member(struct terms *terms, enum term_kind kind, term member)
{
    const struct term_node *node = term_at(terms, member);
    if (node->kind == TERM_CONSTANT)
        return node->value;
    if (node->kind == kind && (kind != TERM_PRODUCT || node->count < MOST_FACTORS))
        return push_members(terms, node, 0);
    if (node->kind == TERM_SUM && node->count == 1) {
        term inner = node->operands[0];
        uint32_t coefficient = term_coefficients(node)[0];
        if (kind == TERM_XOR && node->value == 1 && coefficient == UINT32_MAX &&
            term_is_bit(terms, inner))
            return push_member(terms, kind, inner) ^ 1;
        if (kind == TERM_PRODUCT && node->value == 0)
            return push_member(terms, kind, inner) * coefficient;
        if (is_extreme(kind) && coefficient == 1 && term_is(terms, inner, kind) &&
            keeps_order(terms, term_at(terms, inner), node->value))
            return push_members(terms, term_at(terms, inner), node->value);
    }
    term_push(terms, member, 0);
    return term_identity(kind);
}

static void drop_repeats(struct terms *terms, enum term_kind kind, size_t first)
{
    size_t end = terms->pending.count;
    terms->pending.count = first;
    for (size_t at = first; at < end; at++) {
        uint64_t entry = terms->pending.items[at];
        if (terms->pending.count == first || array_last(&terms->pending) != entry)
            terms->pending.items[terms->pending.count++] = entry;
        else if (kind == TERM_XOR)
            terms->pending.count--;
    }
}

static term make_set(struct terms *terms, enum term_kind kind, uint32_t value, size_t first)
{
    if (terms->pending.count == first + 1 && value == term_identity(kind))
        return (term)(array_pop(&terms->pending) >> 32);
    return term_make_pending(terms, kind, value, first);
}

/* least(x + c, y + c)  =>  least(x, y) + c,  where that keeps their order */
static term without_shared_offset(struct terms *terms, term extreme, enum term_kind kind)
{
    const struct term_node *set = term_at(terms, extreme);
    uint32_t offset = set->kind == kind ? term_offset(terms, set->operands[0]) : 0;
    for (uint32_t i = 1; offset && i < set->count; i++)
        offset = term_offset(terms, set->operands[i]) == offset ? offset : 0;
    if (!offset || !keeps_order(terms, set, -offset))
        return extreme;
    size_t first = terms->pending.count;
    uint32_t value = push_members(terms, set, -offset);
    term_sort_pending(terms, first);
    return term_affine(terms, make_set(terms, kind, value, first), 1, offset);
}

/* word ^ value, for a word that is no XOR with a constant. */
static term with_xor_constant(struct terms *terms, term word, uint32_t value)
{
    struct range range = term_range(terms, word);
    if (!(range.possible & value))
        return term_affine(terms, word, 1, value);
    if (range.high == 1 && value == 1)
        return term_not(terms, word);
    size_t first = terms->pending.count;
    value ^= push_member(terms, TERM_XOR, word);
    return terms->pending.count == first ? term_constant(terms, value)
                                         : make_set(terms, TERM_XOR, value, first);
}

term term_combine(struct terms *terms, enum term_kind kind, uint32_t value, const term *members,
                  size_t count)
{
    size_t first = terms->pending.count;
    for (size_t i = 0; i < count; i++)
        value = word_apply(term_operations[kind], value, push_member(terms, kind, members[i]));
    term_sort_pending(terms, first);
    if (kind != TERM_PRODUCT)
        drop_repeats(terms, kind, first);
    if (terms->pending.count == first)
        return term_constant(terms, value);
    if (is_extreme(kind))
        return without_shared_offset(terms, make_set(terms, kind, value, first), kind);
    term set = make_set(terms, kind, term_identity(kind), first);
    switch (kind) {
    case TERM_XOR:
        return with_xor_constant(terms, set, value);
    case TERM_AND:
        return term_mask(terms, set, value);
    case TERM_OR:
        return term_affine(terms, term_mask(terms, set, ~value), 1, value);
    default:
        return term_affine(terms, set, value, 0);
    }
}

/* Any term, seen as a set. It points to the term's number, which must outlast it. */
struct members {
    uint32_t count, value;
    const term *terms;
};

static struct members members_of(const struct terms *terms, enum term_kind kind, const term *word)
{
    const struct term_node *node = term_at(terms, *word);
    if (node->kind == kind || node->kind == TERM_CONSTANT)
        return (struct members){node->count, node->value, node->operands};
    return (struct members){1, term_identity(kind), word};
}

/* The set of those members of `own` that `other` has too, or else lacks. */
static term subset(struct terms *terms, enum term_kind kind, struct members own,
                   struct members other, bool is_shared)
{
    struct arena *arena = arena_create();
    ARRAY(term) kept = {0};
    for (uint32_t i = 0, j = 0; i < own.count; i++) {
        while (j < other.count && other.terms[j] < own.terms[i])
            j++;
        bool has_it = j < other.count && other.terms[j] == own.terms[i];
        j += has_it;
        if (has_it == is_shared)
            array_push(arena, &kept, own.terms[i]);
    }
    term set = term_combine(terms, kind, own.value, kept.items, kept.count);
    arena_destroy(arena);
    return set;
}

term term_take_shared_set(struct terms *terms, enum term_kind kind, term *first, term *second)
{
    term words[] = {*first, *second};
    struct members left = members_of(terms, kind, &words[0]),
                   right = members_of(terms, kind, &words[1]);
    struct members shared = {right.count, term_identity(kind), right.terms};
    if (kind == TERM_XOR && left.value) {
        shared.value = right.value;
        left.value ^= right.value;
        right.value = 0;
    }
    bool shares = shared.value != term_identity(kind);
    for (uint32_t i = 0, j = 0; !shares && i < left.count && j < right.count;) {
        shares = left.terms[i] == right.terms[j];
        *(left.terms[i] < right.terms[j] ? &i : &j) += 1;
    }
    if (!shares)
        return NO_TERM;
    *first = subset(terms, kind, left, right, false);
    *second = subset(terms, kind, right, left, false);
    return subset(terms, kind, shared, left, true);
}
