/* Terms are opened from the newest down, so all the users of one have been seen when its turn
 * comes.
 *
 * A shape lists each term as its range and its node, with operands numbered within the cone. It
 * ends with the numbers of the two.
 */
#include "compile/proof/cone.h"

#include <string.h>
#include <sys/param.h>

enum { LEFT_SIDE = 1, RIGHT_SIDE = 2, BOTH_SIDES = 3 };
enum { RANGE_WORDS = 4, WORK_OF_A_VISIT = 24, MOST_ENTRY_DEPTH = 4 };

/* In a shape, an array that is named by its own number and not listed. */
enum { NAMED_ARRAY = TERM_KIND_COUNT };

struct cone_mark {
    uint32_t stamp;
    uint32_t apart, shared; /* the levels that are left */
    uint32_t local;         /* 1 + its number in the shape, once it has one */
    uint8_t sides;
    bool is_open;
    enum { UNCHECKED, PLAIN, NOT_PLAIN } array; /* this outlasts the stamp */
};

/* An input or a constant, perhaps with a constant applied, as in the copy of a table. */
static bool is_plain_entry(const struct terms *terms, term entry)
{
    const struct term_node *node = term_at(terms, entry);
    return node->count == 0 || ((node->kind == TERM_XOR || node->kind == TERM_SUM) &&
                                node->count == 1 && term_is(terms, node->operands[0], TERM_INPUT));
}

/* Whether it is a few operations on `*input` alone, which is NO_TERM until one is met. */
static bool is_function_of(const struct terms *terms, term entry, term *input, int depth)
{
    const struct term_node *node = term_at(terms, entry);
    if (node->kind == TERM_INPUT && *input == NO_TERM)
        *input = entry;
    bool holds =
        node->kind == TERM_INPUT ? *input == entry : node->count <= 2 && depth < MOST_ENTRY_DEPTH;
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = is_function_of(terms, node->operands[i], input, depth + 1);
    return holds;
}

/* A table in memory, or a copy with some operations done on each entry, is the same in every trip,
 * and too long to list in each cone. */
static bool is_plain_array(struct cone *cone, term number)
{
    const struct term_node *node = term_at(cone->terms, number);
    struct cone_mark *mark = &cone->marks.items[number];
    if (node->kind == TERM_ARRAY && mark->array == UNCHECKED) {
        mark->array = PLAIN;
        for (uint32_t i = 0; i < node->count; i++)
            mark->array = is_function_of(cone->terms, node->operands[i], &(term){NO_TERM}, 0)
                              ? mark->array
                              : NOT_PLAIN;
    }
    return mark->array == PLAIN;
}

static void reach_term(struct cone *cone, term number, struct cone_mark from)
{
    struct cone_mark *mark = &cone->marks.items[number];
    if (mark->stamp != cone->stamp) {
        *mark = (struct cone_mark){cone->stamp, .array = mark->array};
        heap_push(&cone->waiting, -(int64_t)number, number);
        cone->count++;
    }
    mark->sides |= from.sides;
    mark->apart = MAX(mark->apart, from.apart);
    mark->shared = MAX(mark->shared, from.shared);
}

static void open_term(struct cone *cone, term number, bool opens_conditions)
{
    const struct term_node *node = term_at(cone->terms, number);
    struct cone_mark below = cone->marks.items[number];
    bool is_free =
        node->kind == TERM_ARRAY || node->kind == TERM_CONSTANT ||
        (opens_conditions && (node->kind == TERM_SELECT || term_is_bit(cone->terms, number))) ||
        is_plain_entry(cone->terms, number) ||
        (number >= cone->first_own && below.sides != BOTH_SIDES);
    uint32_t *levels = below.sides == BOTH_SIDES ? &below.shared : &below.apart;
    if (!is_free && (*levels)-- == 0)
        return;
    cone->marks.items[number].is_open = true;
    for (uint32_t i = 0; i < node->count; i++)
        reach_term(cone, node->operands[i], below);
    cone->terms->work += node->count;
}

static void add_words(struct cone *cone, const void *words, size_t count)
{
    array_reserve(cone->terms->arena, &cone->shape, cone->shape.count + count);
    memcpy(cone->shape.items + cone->shape.count, words, count * sizeof(uint32_t));
    cone->shape.count += count;
}

static void list_term(struct cone *cone, term number, bool names_inputs)
{
    const struct term_node *node = term_at(cone->terms, number);
    struct cone_mark *marks = cone->marks.items;
    struct range range = term_range(cone->terms, number);
    struct term_node header = *node;
    if (marks[number].array == PLAIN)
        header = (struct term_node){NAMED_ARRAY, number};
    else if (!marks[number].is_open || (node->kind == TERM_INPUT && !names_inputs))
        header = (struct term_node){TERM_INPUT, FIRST_UNKNOWN + cone->count};
    marks[number].local = ++cone->count;
    add_words(cone, &range, RANGE_WORDS);
    add_words(cone, &header, TERM_HEADER_WORDS);
    for (uint32_t i = 0; i < header.count; i++)
        array_push(cone->terms->arena, &cone->shape, marks[node->operands[i]].local - 1);
    if (header.kind == TERM_SUM)
        add_words(cone, term_coefficients(node), node->count);
}

/* Depth first, as the order in which the program made its terms differs from trip to trip. */
static void list_from(struct cone *cone, term root, bool names_inputs)
{
    const struct cone_mark *marks = cone->marks.items;
    array_push(cone->terms->arena, &cone->stack, root);
    while (cone->stack.count) {
        term number = array_last(&cone->stack);
        const struct term_node *node = term_at(cone->terms, number);
        size_t depth = cone->stack.count;
        for (uint32_t i = marks[number].is_open && !marks[number].local ? node->count : 0; i-- > 0;)
            if (!marks[node->operands[i]].local)
                array_push(cone->terms->arena, &cone->stack, node->operands[i]);
        if (cone->stack.count > depth)
            continue;
        if (!marks[number].local)
            list_term(cone, number, names_inputs);
        cone->stack.count--;
    }
}

bool cone_find(struct cone *cone, term left, term right, struct cone_reach reach)
{
    struct terms *terms = cone->terms;
    size_t assumptions = reach.has_every_assumption ? terms->assumed.count : 0;
    while (cone->marks.count < terms_count(terms))
        array_push(terms->arena, &cone->marks, (struct cone_mark){0});
    cone->waiting.arena = terms->arena;
    cone->waiting.count = cone->shape.count = cone->count = 0;
    cone->stamp++;
    reach_term(cone, left, (struct cone_mark){0, reach.apart, reach.shared, .sides = LEFT_SIDE});
    reach_term(cone, right, (struct cone_mark){0, reach.apart, reach.shared, .sides = RIGHT_SIDE});
    for (size_t i = 0; i < assumptions; i++)
        reach_term(cone, terms->assumed.items[i],
                   (struct cone_mark){0, reach.apart, reach.shared, .sides = BOTH_SIDES});
    while (cone->waiting.count && cone->count <= reach.most_terms) {
        term number = heap_pop(&cone->waiting).item;
        if (is_plain_array(cone, number))
            reach.names_inputs = true;
        else
            open_term(cone, number, reach.opens_conditions);
    }
    terms->work += WORK_OF_A_VISIT * (int64_t)cone->count;
    if (cone->waiting.count)
        return false;
    cone->count = 0;
    list_from(cone, left, reach.names_inputs);
    list_from(cone, right, reach.names_inputs);
    for (size_t i = 0; i < assumptions; i++)
        list_from(cone, terms->assumed.items[i], reach.names_inputs);
    add_words(cone,
              (uint32_t[]){cone->marks.items[left].local - 1, cone->marks.items[right].local - 1},
              2);
    return true;
}

/* What does not follow from the operands becomes an assumption of the problem. */
static term with_range(struct terms *to, term number, struct range range)
{
    struct range derived = term_range(to, number), both = range_in_both(derived, range);
    if (memcmp(&derived, &both, sizeof both) != 0) {
        if (!to->facts.items[number].is_assumed)
            array_push(to->arena, &to->assumed, number);
        to->facts.items[number] = (struct term_facts){both, true};
    }
    return number;
}

/* Of a plain array, or of what it holds. */
static term copy_plain(const struct terms *from, term number, struct terms *to)
{
    const struct term_node *node = term_at(from, number);
    term *operands = arena_array(to->arena, term, node->count);
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = copy_plain(from, node->operands[i], to);
    return with_range(to, term_intern(to, *node, operands, term_coefficients(node)),
                      term_range(from, number));
}

void cone_build(const struct cone *cone, struct arena *arena, struct problem *problem)
{
    struct terms *to = &problem->terms;
    term *images = arena_array(arena, term, cone->count);
    const uint32_t *at = cone->shape.items;
    terms_start(to, arena);
    for (uint32_t local = 0; local < cone->count; local++) {
        const struct term_node *node = (const struct term_node *)(at + RANGE_WORDS);
        term *operands = arena_array(arena, term, node->count);
        for (uint32_t i = 0; i < node->count; i++)
            operands[i] = images[node->operands[i]];
        term image = node->kind == NAMED_ARRAY
                         ? copy_plain(cone->terms, node->value, to)
                         : term_intern(to, *node, operands, term_coefficients(node));
        images[local] = term_is(to, image, TERM_ARRAY)
                            ? image
                            : with_range(to, image, (struct range){at[0], at[1], at[2], at[3]});
        at += RANGE_WORDS + TERM_HEADER_WORDS + node->count * (node->kind == TERM_SUM ? 2 : 1);
    }
    problem->left = images[at[0]];
    problem->right = images[at[1]];
}
