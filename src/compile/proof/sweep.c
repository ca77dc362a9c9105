/* Guesses come from the samples. Of many that agree, as rare conditions do, the likeliest are those
 * that the reference made just after the term's own operands. */
#include "compile/proof/sweep.h"

#include <sys/param.h>

enum { MOST_GUESSES = 3, MOST_DEPTH = 32 };
/* A guess from before the anchor counts as this many times as far from it as one after. */
enum { BACKWARD_PENALTY = 4 };

struct swept {
    term replacement; /* NO_TERM until it is settled */
    term anchor;      /* the newest term of the reference that it is built on */
};

void sweep_end_reference(struct sweep *sweep)
{
    sweep->prover->cone.first_own = (term)terms_count(&sweep->prover->terms);
}

static uint64_t hash_samples(struct prover *prover, term number, enum relation relation)
{
    const uint32_t *row = samples_of(&prover->samples, number);
    uint32_t first = row[0];
    uint64_t hash = 0;
    for (uint32_t i = 1, count = prover->samples.count; i < count; i++)
        hash = (hash << 7 | hash >> 57) +
               (uint64_t)(relation == UP_TO_SUM ? row[i] - first : row[i] ^ first) * 0x9E3779B1U;
    return hash;
}

/* This waits until a program needs it: one that normal forms alone prove is never sampled. */
static void index_reference(struct sweep *sweep)
{
    struct prover *prover = sweep->prover;
    struct arena *arena = prover->terms.arena;
    for (int relation = 0; relation < RELATION_COUNT; relation++) {
        sweep->older[relation] = arena_array(arena, term, prover->cone.first_own);
        sweep->newest[relation] = (struct map){arena};
        map_reserve(&sweep->newest[relation], prover->cone.first_own);
    }
    for (term number = 0; number < prover->cone.first_own && !prover_is_spent(prover); number++) {
        if (term_is(&prover->terms, number, TERM_ARRAY) ||
            term_is(&prover->terms, number, TERM_CONSTANT))
            continue;
        for (int relation = 0; relation < RELATION_COUNT; relation++) {
            uint64_t hash = hash_samples(prover, number, relation);
            sweep->older[relation][number] = map_get(&sweep->newest[relation], hash);
            map_put(&sweep->newest[relation], hash, number);
        }
    }
}

static struct swept *own_entry(struct sweep *sweep, term number)
{
    size_t index = number - sweep->prover->cone.first_own;
    while (sweep->own.count <= index)
        array_push(sweep->prover->terms.arena, &sweep->own, (struct swept){NO_TERM});
    return &sweep->own.items[index];
}

struct guess {
    term reference;
    enum relation relation;
    uint32_t constant, distance;
};

struct guesses {
    struct guess items[MOST_GUESSES + 1];
    size_t count;
};

static void offer(struct guesses *guesses, struct guess guess)
{
    size_t at = guesses->count;
    for (; at > 0 && guesses->items[at - 1].distance > guess.distance; at--)
        guesses->items[at] = guesses->items[at - 1];
    guesses->items[at] = guess;
    guesses->count = MIN(guesses->count + 1, MOST_GUESSES);
}

/* A sum is not replaced by an XOR, whose range and multiples would be lost to later addresses. */
static void find_guesses(struct sweep *sweep, term made, term anchor, enum relation relation,
                         struct guesses *guesses)
{
    struct prover *prover = sweep->prover;
    struct terms *terms = &prover->terms;
    const uint32_t *row = samples_of(&prover->samples, made);
    bool is_bit = term_is_bit(terms, made),
         says_little = samples_are_uniform(&prover->samples, made);
    if (relation == UP_TO_XOR && term_is(terms, made, TERM_SUM) && !is_bit)
        return;
    for (term other = map_get(&sweep->newest[relation], hash_samples(prover, made, relation));
         other != MAP_ABSENT; other = sweep->older[relation][other], terms->work += 4) {
        uint32_t first = samples_of(&prover->samples, other)[0];
        uint32_t constant = relation == UP_TO_SUM ? row[0] - first : row[0] ^ first;
        bool is_negation =
            relation == UP_TO_XOR && constant == 1 && is_bit && term_is_bit(terms, other);
        if ((constant == 0 ? relation == UP_TO_SUM : !says_little || is_negation) &&
            !term_is_offset(terms, made, other))
            offer(guesses,
                  (struct guess){other, relation, constant,
                                 other > anchor ? other - anchor
                                                : BACKWARD_PENALTY * (anchor - other + 1)});
    }
}

static term find_equal(struct sweep *sweep, term made, term anchor)
{
    struct prover *prover = sweep->prover;
    struct terms *terms = &prover->terms;
    if (!sweep->older[0])
        index_reference(sweep);
    if (prover_is_spent(prover))
        return made;
    struct guesses guesses = {0};
    for (int relation = 0; relation < RELATION_COUNT; relation++)
        find_guesses(sweep, made, anchor, relation, &guesses);
    for (const struct guess *guess = guesses.items; guess < guesses.items + guesses.count;
         guess++) {
        term other = term_apply(terms, guess->relation == UP_TO_SUM ? WORD_ADD : WORD_XOR,
                                guess->reference, term_constant(terms, guess->constant));
        if (samples_agree(&prover->samples, made, other) &&
            prover_shows_equal(prover, made, other, EFFORT_GUESS))
            return term_narrow(terms, other, term_range(terms, made));
    }
    return made;
}

/* A constant added to one of the reference's terms, or XORed with it, needs no guess. */
static bool is_variant(const struct sweep *sweep, const struct term_node *node)
{
    const struct terms *terms = &sweep->prover->terms;
    return node->count == 1 && node->operands[0] < sweep->prover->cone.first_own &&
           (node->kind == TERM_XOR ||
            (node->kind == TERM_SUM &&
             (term_coefficients(node)[0] == 1 || term_is_bit(terms, node->operands[0]))));
}

/* The rules make terms on their way, such as the select within a sum. Those are settled first. */
static term settle(struct sweep *sweep, term made, int depth)
{
    struct terms *terms = &sweep->prover->terms;
    const struct term_node *node = term_at(terms, made);
    if (made < sweep->prover->cone.first_own || node->count == 0 || depth == MOST_DEPTH)
        return made;
    if (own_entry(sweep, made)->replacement != NO_TERM)
        return own_entry(sweep, made)->replacement;
    own_entry(sweep, made)->replacement = made;
    term anchor = 0, result;
    bool has_changed = false;
    for (uint32_t i = 0; i < node->count; i++) {
        term operand = node->operands[i];
        has_changed |= settle(sweep, operand, depth + 1) != operand;
        term own_anchor =
            operand < sweep->prover->cone.first_own ? operand : own_entry(sweep, operand)->anchor;
        anchor = MAX(anchor, term_is(terms, operand, TERM_CONSTANT) ? 0 : own_anchor);
    }
    own_entry(sweep, made)->anchor = anchor;
    if (has_changed) {
        term *operands = arena_array(terms->arena, term, node->count);
        for (uint32_t i = 0; i < node->count; i++)
            operands[i] = settle(sweep, node->operands[i], depth + 1);
        result = settle(sweep, term_rebuild(terms, node, operands), depth + 1);
        result =
            node->kind == TERM_ARRAY ? result : term_narrow(terms, result, term_range(terms, made));
    } else {
        result = node->kind == TERM_ARRAY || is_variant(sweep, node)
                     ? made
                     : find_equal(sweep, made, anchor);
    }
    if (result >= sweep->prover->cone.first_own && own_entry(sweep, result)->replacement == NO_TERM)
        *own_entry(sweep, result) = (struct swept){result, anchor};
    return own_entry(sweep, made)->replacement = result;
}

term sweep_settle(struct sweep *sweep, term made)
{
    return settle(sweep, made, 0);
}
