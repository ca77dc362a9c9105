/* The unknowns that steer are the digits of a counter. For each of its values, every term is given
 * its image: its normal form with those digits as constants. */
#include "compile/proof/cases.h"

#include <sys/param.h>

enum { MOST_CASES = 1 << 16, MOST_WORK = 100000000, LEAST_COMPARISONS_OF_A_COUNT = 16 };
enum { WORK_OF_AN_IMAGE = 8, WORK_TO_CHOOSE_AN_ARM = 2 };

/* An unknown that takes each value of its range, or of which some bits take each value. */
struct digit {
    term unknown;
    uint32_t mask; /* all bits, for the first kind */
    uint64_t count;
    uint32_t value, first, last; /* the last two for the first kind */
};

struct image {
    term number;
    uint32_t stamp;
    const struct digit *digit;
    bool varies; /* from case to case */
};

struct cases {
    const struct terms *from;
    struct terms to;
    struct image *images;
    ARRAY(struct digit) digits;
    ARRAY(term) operands; /* a stack */
    uint32_t stamp;
    bool is_excluded; /* no valid input is in the present case */
};

/* For each term, the bits of it that a condition or an index depends on. */
static uint32_t *find_steering_bits(struct arena *arena, const struct terms *terms)
{
    uint32_t *steers = arena_array(arena, uint32_t, terms_count(terms));
    for (term number = (term)terms_count(terms); number-- > 0;) {
        const struct term_node *node = term_at(terms, number);
        if (node->kind == TERM_SELECT || node->kind == TERM_LOOKUP)
            steers[node->operands[node->kind == TERM_LOOKUP]] = UINT32_MAX;
        for (uint32_t i = 0; steers[number] && i < node->count; i++)
            steers[node->operands[i]] |= node->kind == TERM_FIELD ? node->value : UINT32_MAX;
    }
    return steers;
}

struct distinct_values {
    uint32_t low, high;
    uint32_t comparisons; /* with constants */
};

/* Values that lie beyond all the constants that an unknown is compared with are one case, if it has
 * no other use. This gives each term the values that stand for all. */
static struct distinct_values *find_distinct_values(struct arena *arena,
                                                    const struct problem *problem)
{
    const struct terms *terms = &problem->terms;
    struct distinct_values *distinct =
        arena_array(arena, struct distinct_values, terms_count(terms));
    for (term number = 0; number < terms_count(terms); number++) {
        const struct term_node *node = term_at(terms, number);
        distinct[number] = number == problem->left || number == problem->right
                               ? (struct distinct_values){0, UINT32_MAX}
                               : (struct distinct_values){UINT32_MAX, 0};
        for (uint32_t i = 0; i < node->count; i++) {
            const struct term_node *other =
                node->kind == TERM_LESS ? term_at(terms, node->operands[!i]) : node;
            bool compares = node->kind == TERM_EQUAL || other->kind == TERM_CONSTANT;
            struct distinct_values *own = &distinct[node->operands[i]];
            own->comparisons += compares;
            own->low = compares ? MIN(own->low, other->value - (other->value > 0)) : 0;
            own->high =
                compares ? MAX(own->high, other->value + (other->value < UINT32_MAX)) : UINT32_MAX;
        }
    }
    return distinct;
}

static int by_count(const void *left, const void *right)
{
    const struct digit *first = left, *second = right;
    return first->count != second->count ? COMPARE(first->count, second->count)
                                         : COMPARE(first->unknown, second->unknown);
}

/* The smallest first, for as long as the cases stay few. A loop's count goes alone. Other
 * unknowns stay as they are. */
static void choose_digits(struct cases *cases, const struct problem *problem)
{
    struct arena *arena = cases->to.arena;
    const uint32_t *steers = find_steering_bits(arena, cases->from);
    const struct distinct_values *distinct = find_distinct_values(arena, problem);
    for (term number = 0; number < terms_count(cases->from); number++) {
        struct range range = term_range(cases->from, number);
        uint32_t mask = steers[number] & range.possible;
        /* A value in the range may still be one that known bits rule out. */
        bool is_dense = range.sure == 0 && range.possible == word_fill_down(range.possible);
        uint32_t first =
            is_dense ? MIN(MAX(range.low, distinct[number].low), range.high) : range.low;
        uint32_t last = is_dense ? MAX(MIN(range.high, distinct[number].high), first) : range.high;
        if (mask && term_is(cases->from, number, TERM_INPUT))
            array_push(arena, &cases->digits,
                       mask == range.possible
                           ? (struct digit){number, UINT32_MAX, (uint64_t)last - first + 1, first,
                                            first, last}
                           : (struct digit){number, mask, (uint64_t)1 << __builtin_popcount(mask)});
    }
    array_sort(&cases->digits, by_count);
    array_each(digit, &cases->digits) {
        if (distinct[digit->unknown].comparisons >= LEAST_COMPARISONS_OF_A_COUNT) {
            cases->digits.items[0] = *digit;
            cases->digits.count = 1;
        }
    }
    size_t kept = 0;
    for (uint64_t total = 1;
         kept < cases->digits.count && (total *= cases->digits.items[kept].count) <= MOST_CASES;)
        kept++;
    cases->digits.count = kept;
    array_each(digit, &cases->digits)
        cases->images[digit->unknown].digit = digit;
    for (term number = 0; number < terms_count(cases->from); number++) {
        const struct term_node *node = term_at(cases->from, number);
        struct image *image = &cases->images[number];
        image->varies = image->digit != NULL;
        for (uint32_t i = 0; i < node->count; i++)
            image->varies |= cases->images[node->operands[i]].varies;
    }
}

static bool next_case(struct cases *cases)
{
    array_each(digit, &cases->digits) {
        if (digit->mask == UINT32_MAX)
            digit->value = digit->value == digit->last ? digit->first : digit->value + 1;
        else
            digit->value = (digit->value - digit->mask) & digit->mask;
        if (digit->value != digit->first)
            return true;
    }
    return false;
}

static term image_of(struct cases *cases, term number);

static term image_of_operation(struct cases *cases, const struct term_node *node)
{
    size_t first = cases->operands.count;
    array_reserve(cases->to.arena, &cases->operands, first + 1);
    for (uint32_t i = 0; i < node->count; i++)
        array_push(cases->to.arena, &cases->operands, image_of(cases, node->operands[i]));
    cases->operands.count = first;
    return term_rebuild(&cases->to, node, cases->operands.items + first);
}

/* Goes down through the selects that the case decides. */
static term chosen_arm(struct cases *cases, term number)
{
    for (const struct term_node *node = term_at(cases->from, number); node->kind == TERM_SELECT;
         node = term_at(cases->from, number)) {
        const struct term_node *chooser = term_at(&cases->to, image_of(cases, node->operands[0]));
        if (chooser->kind != TERM_CONSTANT)
            break;
        number = node->operands[chooser->value ? 1 : 2];
    }
    cases->to.work += WORK_TO_CHOOSE_AN_ARM;
    return number;
}

/* These two make no term for a sum within a sum, or a set within a set. A loop whose count is data
 * nests as many as it has trips. */
static void add_addends(struct cases *cases, struct term_sum *sum, const struct term_node *node,
                        uint32_t scale)
{
    sum->constant += scale * node->value;
    for (uint32_t i = 0; i < node->count; i++) {
        term addend = chosen_arm(cases, node->operands[i]);
        uint32_t coefficient = scale * term_coefficients(node)[i];
        if (addend != node->operands[i] && term_is(cases->from, addend, TERM_SUM))
            add_addends(cases, sum, term_at(cases->from, addend), coefficient);
        else
            sum_add(&cases->to, sum, image_of(cases, addend), coefficient);
    }
}

static void add_members(struct cases *cases, const struct term_node *set)
{
    array_push(cases->to.arena, &cases->operands, term_constant(&cases->to, set->value));
    for (uint32_t i = 0; i < set->count; i++) {
        term member = chosen_arm(cases, set->operands[i]);
        if (member != set->operands[i] && term_is(cases->from, member, set->kind))
            add_members(cases, term_at(cases->from, member));
        else
            array_push(cases->to.arena, &cases->operands, image_of(cases, member));
    }
}

static term image_of_set(struct cases *cases, const struct term_node *set)
{
    size_t first = cases->operands.count;
    add_members(cases, set);
    size_t count = cases->operands.count - first, kept = 0;
    term *members = cases->operands.items + first;
    uint32_t value = term_identity(set->kind);
    for (size_t i = 0; i < count; i++) {
        const struct term_node *member = term_at(&cases->to, members[i]);
        if (member->kind == TERM_CONSTANT)
            value = word_apply(term_operations[set->kind], value, member->value);
        else
            members[kept++] = members[i];
    }
    cases->operands.count = first;
    return term_rebuild(&cases->to, &(struct term_node){set->kind, value, kept}, members);
}

/* Only the arm or the entry that is chosen is visited. */
static term compute_image(struct cases *cases, term number)
{
    struct terms *to = &cases->to;
    const struct term_node *node = term_at(cases->from, number);
    const struct digit *digit =
        cases->images[node->kind == TERM_FIELD ? node->operands[0] : number].digit;
    if (node->kind == TERM_INPUT)
        return digit && digit->mask == UINT32_MAX
                   ? term_constant(to, digit->value)
                   : term_narrow(to, term_input(to, node->value), term_range(cases->from, number));
    if (digit && !(node->value & term_range(cases->from, digit->unknown).possible & ~digit->mask))
        return term_field(to, term_constant(to, digit->value), node->value);
    if (node->kind == TERM_SUM) {
        struct term_sum sum = sum_start(to);
        add_addends(cases, &sum, node, 1);
        return sum_finish(to, sum);
    }
    if (term_kind_is_set(node->kind))
        return image_of_set(cases, node);
    if (node->kind != TERM_SELECT && node->kind != TERM_LOOKUP)
        return image_of_operation(cases, node);
    const struct term_node *chooser =
        term_at(to, image_of(cases, node->operands[node->kind == TERM_LOOKUP]));
    if (chooser->kind != TERM_CONSTANT)
        return image_of_operation(cases, node);
    if (node->kind == TERM_SELECT)
        return image_of(cases, node->operands[chooser->value ? 1 : 2]);
    const struct term_node *array = term_at(cases->from, node->operands[0]);
    cases->is_excluded |= chooser->value >= array->count;
    return image_of(cases, array->operands[chooser->value % array->count]);
}

static term image_of(struct cases *cases, term number)
{
    struct image *image = &cases->images[number];
    if (image->stamp != cases->stamp && (image->varies || !image->stamp)) {
        image->stamp = cases->stamp;
        image->number = compute_image(cases, number);
        const struct term_node *node = term_at(&cases->to, image->number);
        cases->is_excluded |= node->kind == TERM_CONSTANT &&
                              !range_holds(term_range(cases->from, number), node->value);
        cases->to.work += WORK_OF_AN_IMAGE;
    }
    return image->number;
}

static bool case_holds(struct cases *cases, const struct problem *problem)
{
    cases->stamp++;
    cases->is_excluded = false;
    term left = image_of(cases, problem->left);
    if (left == image_of(cases, problem->right))
        return true;
    for (size_t i = 0; i < problem->terms.assumed.count && !cases->is_excluded; i++)
        image_of(cases, problem->terms.assumed.items[i]);
    return cases->is_excluded;
}

static bool all_cases_hold(struct problem *problem, bool splits_fields)
{
    struct arena *arena = problem->terms.arena;
    struct cases cases = {&problem->terms,
                          .images = arena_array(arena, struct image, terms_count(&problem->terms))};
    terms_start(&cases.to, arena);
    cases.to.splits_fields = splits_fields;
    choose_digits(&cases, problem);
    bool holds;
    do
        holds = cases.to.work < MOST_WORK && case_holds(&cases, problem);
    while (holds && next_case(&cases));
    problem->terms.work += cases.to.work;
    return holds;
}

static bool has_field_of_xor(const struct terms *terms)
{
    for (term number = 0; number < terms_count(terms); number++)
        if (term_is(terms, number, TERM_FIELD) &&
            term_is(terms, term_at(terms, number)->operands[0], TERM_XOR))
            return true;
    return false;
}

/* Shifts are linear over XOR. Forms that show it are too large to keep, but do for one cone. */
enum answer cases_decide(struct problem *problem)
{
    bool holds = all_cases_hold(problem, false) ||
                 (has_field_of_xor(&problem->terms) && all_cases_hold(problem, true));
    return holds ? ANSWER_EQUAL : ANSWER_UNKNOWN;
}
