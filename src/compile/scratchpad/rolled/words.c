/* Building words. Constants are folded and identities dropped as each is made, which can leave
 * earlier words with no use. */
#include "compile/scratchpad/rolled/words.h"

#include "base/random.h"

#include <string.h>
#include <sys/param.h>

struct words *words_create(struct arena *arena, const struct vliw_machine *machine,
                           const struct region *body)
{
    struct words *words = arena_new(arena, struct words);
    *words = (struct words){arena, machine, .shared = {arena}};
    word_open_loop(words, body);
    words->body = words->open;
    return words;
}

struct word *word_add(struct words *words, struct word shape)
{
    struct word *word = arena_copy(words->arena, &shape, 1, sizeof shape);
    word->id = words->all.count;
    word->place = words->place;
    word->loop = word->loop ? word->loop : words->open;
    array_push(words->arena, &words->all, word);
    array_push(words->arena, &word->loop->words, word);
    return word;
}

static struct word_loop *deeper(struct word_loop *loop, const struct word *word)
{
    return word->loop->region->depth > loop->region->depth ? word->loop : loop;
}

static bool is_same(const struct word *a, const struct word *b)
{
    return a->kind == b->kind && a->lanes == b->lanes && a->number == b->number &&
           a->loop == b->loop && !memcmp(a->operands, b->operands, sizeof a->operands) &&
           (!a->parts || !b->parts || !memcmp(a->parts, b->parts, a->lanes * sizeof *a->parts));
}

/* Returns the word, if there is one yet; and otherwise the key under which to put it. */
static struct word *find(const struct words *words, struct word *shape, uint64_t *key)
{
    *key = hash_combine(hash_combine(shape->kind, shape->lanes), shape->number);
    shape->loop = shape->loop ? shape->loop : words->body;
    struct word *const *inputs = shape->parts ? shape->parts : shape->operands;
    for (size_t i = 0; i < (shape->parts ? shape->lanes : COUNT_OF(shape->operands)); i++) {
        if (!inputs[i])
            break;
        *key = hash_combine(*key, inputs[i]->id);
        shape->loop = deeper(shape->loop, inputs[i]);
    }
    for (uint32_t id; (id = map_get(&words->shared, *key)) != MAP_ABSENT; ++*key)
        if (is_same(words->all.items[id], shape))
            return words->all.items[id];
    return NULL;
}

static struct word *shared(struct words *words, struct word shape)
{
    uint64_t key;
    struct word *known = find(words, &shape, &key);
    if (!known)
        map_put(&words->shared, key, words->all.count);
    return known ? known : word_add(words, shape);
}

struct word *word_constant(struct words *words, uint32_t number)
{
    return shared(words, (struct word){VLIW_CONST, 1, number});
}

struct word *word_spread(struct words *words, struct word *word, uint32_t lanes)
{
    return word->lanes >= lanes
               ? word
               : shared(words, (struct word){VLIW_BROADCAST, lanes, .operands = {word}});
}

struct word *word_lane(struct words *words, struct word *vector, uint32_t lane)
{
    if (vector->lanes == 1 || vector->kind == VLIW_BROADCAST)
        return vector->lanes == 1 ? vector : vector->operands[0];
    return vector->parts ? vector->parts[lane]
                         : shared(words, (struct word){WORD_LANE, 1, lane, .operands = {vector}});
}

struct word *word_join(struct words *words, struct word *const *parts, uint32_t lanes)
{
    uint32_t same = 1;
    while (same < lanes && parts[same] == parts[0])
        same++;
    if (same == lanes)
        return word_spread(words, parts[0], lanes);
    return shared(words,
                  (struct word){WORD_JOIN, lanes,
                                .parts = arena_copy(words->arena, parts, lanes, sizeof *parts)});
}

struct word *word_lane_numbers(struct words *words, uint32_t lanes)
{
    struct word *parts[VLIW_MOST_LANES] = {0};
    for (uint32_t lane = 0; lane < lanes; lane++)
        parts[lane] = word_constant(words, lane);
    return word_join(words, parts, lanes);
}

static bool is_known(const struct word *word)
{
    for (uint32_t lane = 0; word->parts && lane < word->lanes; lane++)
        if (word->parts[lane]->kind != VLIW_CONST)
            return false;
    return word->parts || word->kind == VLIW_CONST;
}

static struct word *scalar_if_spread(struct word *word)
{
    return word->kind == VLIW_BROADCAST ? word->operands[0] : word;
}

static bool associates(unsigned kind)
{
    return kind == VLIW_ADD || kind == VLIW_MULTIPLY || (kind >= VLIW_XOR && kind <= VLIW_OR);
}

static struct word *simplify(struct words *words, unsigned kind, struct word *a, struct word *b)
{
    if (is_known(a) && is_known(b)) {
        struct word *parts[VLIW_MOST_LANES];
        uint32_t lanes = MAX(a->lanes, b->lanes);
        for (uint32_t lane = 0; lane < lanes; lane++) {
            uint32_t right = word_lane(words, b, lane)->number;
            parts[lane] =
                word_constant(words, vliw_evaluate(kind, word_lane(words, a, lane)->number,
                                                   vliw_divides(kind) ? MAX(right, 1) : right));
        }
        return word_join(words, parts, lanes);
    }
    if (word_is(b, 0) && (kind == VLIW_MULTIPLY || kind == VLIW_AND))
        return b;
    if ((word_is(b, 0) && kind != VLIW_LESS && kind != VLIW_EQUAL) ||
        (word_is(b, 1) && (kind == VLIW_MULTIPLY || kind == VLIW_DIVIDE)) ||
        (word_is(b, UINT32_MAX) && kind == VLIW_AND))
        return a;
    /* (x + c) + d  =>  x + (c + d), and likewise for the others that associate */
    if (associates(kind) && a->kind == kind && is_known(b) &&
        is_known(scalar_if_spread(a->operands[1])))
        return word_operation(words, kind, a->operands[0],
                              word_operation(words, kind, a->operands[1], b));
    return NULL;
}

struct word *word_operation(struct words *words, unsigned kind, struct word *a, struct word *b)
{
    uint32_t lanes = MAX(a->lanes, b->lanes);
    a = scalar_if_spread(a);
    b = scalar_if_spread(b);
    bool commutes = associates(kind) || kind == VLIW_EQUAL;
    if (commutes && is_known(a) && !is_known(b))
        return word_spread(words, word_operation(words, kind, b, a), lanes);
    if (kind == VLIW_SUBTRACT && b->kind == VLIW_CONST)
        return word_spread(words, word_with(words, VLIW_ADD, a, -b->number), lanes);
    struct word *word = simplify(words, kind, a, b);
    uint32_t own = MAX(a->lanes, b->lanes);
    if (!word)
        word = shared(words, (struct word){kind, own,
                                           .operands = {word_spread(words, a, own),
                                                        word_spread(words, b, own)}});
    return word_spread(words, word, lanes);
}

struct word *word_with(struct words *words, unsigned kind, struct word *a, uint32_t number)
{
    return word_operation(words, kind, a, word_constant(words, number));
}

struct word *word_select(struct words *words, struct word *truth, struct word *yes, struct word *no)
{
    uint32_t lanes = MAX(truth->lanes, MAX(yes->lanes, no->lanes));
    truth = scalar_if_spread(truth);
    if (truth->kind == VLIW_CONST || yes == no)
        return word_spread(words, truth->number ? yes : no, lanes);
    /* no + truth * (yes - no), where the difference costs nothing in the truth's loop */
    if (word_is(scalar_if_spread(no), 0) ||
        deeper(yes->loop, no)->region->depth < truth->loop->region->depth ||
        (is_known(scalar_if_spread(yes)) && is_known(scalar_if_spread(no)))) {
        struct word *difference = word_operation(words, VLIW_SUBTRACT, yes, no);
        return word_operation(words, VLIW_ADD,
                              word_operation(words, VLIW_MULTIPLY, truth, difference), no);
    }
    return shared(words, (struct word){VLIW_SELECT, lanes,
                                       .operands = {word_spread(words, truth, lanes),
                                                    word_spread(words, yes, lanes),
                                                    word_spread(words, no, lanes)}});
}

void word_open_loop(struct words *words, const struct region *region)
{
    struct word_loop loop = {region, words->open};
    words->open = arena_copy(words->arena, &loop, 1, sizeof loop);
}

size_t word_variable(struct words *words, struct word_loop *loop, struct word *initial)
{
    struct word start = {WORD_VARIABLE, initial->lanes, loop->variables.count, .loop = loop};
    array_push(words->arena, &loop->variables,
               (struct word_variable){word_add(words, start), initial});
    return start.number;
}

struct word *word_induction(struct words *words, struct word_loop *loop, struct word *initial,
                            struct word *step, bool is_late)
{
    array_each(variable, &loop->variables) {
        const struct word *next = variable->next;
        if (variable->initial == initial && variable->is_late == is_late && next &&
            next->kind == VLIW_ADD && next->operands[0] == variable->start &&
            next->operands[1] == step)
            return variable->start;
    }
    size_t number = word_variable(words, loop, initial);
    struct word *start = loop->variables.items[number].start;
    loop->variables.items[number].next = word_operation(words, VLIW_ADD, start, step);
    loop->variables.items[number].is_late = is_late;
    return start;
}

void word_close_loop(struct words *words, struct word *control)
{
    struct word_loop *loop = words->open;
    loop->control = control;
    words->open = loop->parent;
    word_add(words, (struct word){WORD_LOOP, .inner = loop});
    array_each(variable, &loop->variables)
        variable->result = word_add(words, (struct word){WORD_RESULT, variable->start->lanes,
                                                         variable->start->number, .inner = loop});
}
