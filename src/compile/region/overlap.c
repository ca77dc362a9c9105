/* Dependence tests on linear addresses: by their objects, by intervals (Banerjee), and by the
 * greatest common divisor of their coefficients. */
#include "compile/region/overlap.h"

#include "base/integers.h"

#include <stdlib.h>
#include <sys/param.h>

/* A subscript whose range is wider than this says nothing, and its array's extent is used. */
#define MOST_TRUSTED_SPAN ((exact)1 << 24)

static const struct parameter *parameter_of(const struct expr *root)
{
    return root->kind == EXPR_PARAMETER ? &root->region->routine->parameters.items[root->number]
                                        : NULL;
}

static const struct object *object_of(const struct expr *root)
{
    return root->kind == EXPR_OBJECT ? &root->region->routine->objects.items[root->number] : NULL;
}

static struct range span_by_ranges(const struct location *location)
{
    struct linear offset = location->address;
    linear_add_term(&offset, location->root, -1);
    return range_add(linear_range(&offset), (struct range){0, location->bytes - 1});
}

static struct range span_of(const struct location *location)
{
    struct range span = location->root ? span_by_ranges(location) : ANY_VALUE;
    if (span.high - span.low > MOST_TRUSTED_SPAN && location->root && location->access.end_byte)
        return (struct range){location->access.first_byte, location->access.end_byte - 1};
    return span;
}

const struct location *location_of(struct linear address, uint32_t bytes, struct access access)
{
    struct location *location = arena_new(address.routine->arena, struct location);
    *location = (struct location){address, .bytes = bytes, .access = access};
    int pointers = 0;
    for (const struct term *term = address.terms; term < address.terms + address.count; term++) {
        const struct parameter *parameter = parameter_of(term->factor);
        if (object_of(term->factor) || (parameter && parameter->is_pointer))
            location->root = pointers++ == 0 && term->coefficient == 1 ? term->factor : NULL;
    }
    location->span = span_of(location);
    return location;
}

bool is_readable(const struct location *location)
{
    const struct expr *root = location->root;
    if (!root || location->access.is_volatile)
        return false;
    exact bytes = object_of(root) ? object_of(root)->bytes : parameter_of(root)->readable_bytes;
    return range_within(span_by_ranges(location), (struct range){0, bytes - 1});
}

uint32_t known_alignment(const struct location *location, uint32_t most)
{
    uint64_t multiples = most;
    for (unsigned i = 0; i < location->address.count; i++) {
        const struct term *term = &location->address.terms[i];
        const struct object *object = object_of(term->factor);
        if (term->factor != location->root)
            multiples |= (uint64_t)term->coefficient;
        else if (!object)
            multiples |= MAX(parameter_of(term->factor)->alignment, 1);
        else if (object->linkage == OBJECT_EXTERNAL)
            multiples |= MAX(object->alignment, 1);
    }
    return multiples & -multiples;
}

bool is_same_location(const struct location *a, const struct location *b)
{
    return a->bytes == b->bytes && a->address.constant == b->address.constant &&
           linear_same_terms(&a->address, &b->address) && !a->access.is_volatile &&
           !b->access.is_volatile;
}

static bool is_private(const struct expr *root)
{
    const struct object *object = object_of(root);
    return object ? object->linkage == OBJECT_LOCAL : parameter_of(root)->is_restrict;
}

static bool is_read_only(const struct location *location)
{
    return location->root && object_of(location->root) && object_of(location->root)->is_constant;
}

static bool are_in_other_objects(const struct location *a, const struct location *b)
{
    if (is_read_only(a) || is_read_only(b))
        return true;
    if (!a->root || !b->root)
        return false;
    if (a->root != b->root)
        return is_private(a->root) || is_private(b->root) ||
               (object_of(a->root) && object_of(b->root));
    struct range x = a->span, y = b->span;
    return range_fits(range_hull(x, y), ADDRESS_BITS, true) && (x.high < y.low || y.high < x.low);
}

/* The later address less the earlier: `constant`, plus `step` for each trip between them, plus a
 * multiple of `divisor` within `rest`. */
struct difference {
    exact constant, step, divisor;
    struct range rest;
};

static void add_unknown(struct difference *difference, const struct expr *factor, exact coefficient)
{
    difference->rest =
        range_add(difference->rest, range_multiply(factor->range, exactly(coefficient)));
    difference->divisor = common_divisor((int64_t)difference->divisor, llabs((int64_t)coefficient));
}

static struct difference difference_of(const struct region *loop, const struct linear *earlier,
                                       const struct linear *later, bool is_same_trip,
                                       bool is_in_place)
{
    struct difference difference = {(exact)later->constant - earlier->constant};
    for (const struct linear *form = later;; form = earlier) {
        for (const struct term *term = form->terms; term < form->terms + form->count; term++) {
            const struct expr *factor = term->factor;
            if (is_in_place && factor->kind != EXPR_LANE && factor->kind != EXPR_INDEX)
                continue;
            bool is_shared = factor->lanes == 1 &&
                             (factor == loop->index || (factor->region == loop && is_same_trip) ||
                              !varies_in(factor, loop));
            exact before = linear_coefficient(earlier, factor);
            exact after = linear_coefficient(later, factor);
            if (!is_shared)
                add_unknown(&difference, factor, form == later ? after : -before);
            else if (form == later || after == 0)
                add_unknown(&difference, factor, after - before);
        }
        if (form == earlier)
            break;
    }
    difference.step = loop->index ? linear_coefficient(later, loop->index) : 0;
    return difference;
}

static exact floor_divide(exact a, exact positive)
{
    return a / positive - (a % positive < 0);
}

/* Whether the difference, `trips` apart, can lie in the window. */
static bool can_reach(const struct difference *difference, exact trips, struct range window)
{
    exact fixed = difference->constant + difference->step * trips;
    struct range wanted = {window.low - fixed, window.high - fixed};
    /* Beyond this, addresses wrap round, which keeps only a divisor's powers of two. */
    bool wraps = !range_fits(difference->rest, ADDRESS_BITS, true);
    exact divisor = wraps ? difference->divisor & -difference->divisor : difference->divisor;
    if (!wraps)
        wanted = (struct range){MAX(wanted.low, difference->rest.low),
                                MIN(wanted.high, difference->rest.high)};
    return wanted.low <= wanted.high &&
           (divisor == 0 || floor_divide(wanted.high, divisor) * divisor >= wanted.low);
}

static uint32_t first_reach(const struct difference *difference, struct range window, exact least,
                            exact most)
{
    enum { MOST_TRIES = 16 };
    exact step = difference->step, trips = least;
    if (step && range_fits(difference->rest, ADDRESS_BITS, true)) {
        struct range moved = {window.low - difference->constant - difference->rest.high,
                              window.high - difference->constant - difference->rest.low};
        if (step < 0)
            moved = (struct range){-moved.high, -moved.low};
        exact size = step < 0 ? -step : step;
        trips = MAX(trips, -floor_divide(-moved.low, size));
        most = MIN(most, floor_divide(moved.high, size));
    }
    /* What the divisor rules out for the first two distances, it rules out for all. */
    if (step == 0 || (difference->divisor && step % difference->divisor == 0))
        most = MIN(most, trips + 1);
    for (int tries = 0; trips <= most; trips++, tries++)
        if (tries == MOST_TRIES || can_reach(difference, trips, window))
            return trips;
    return NEVER;
}

static uint32_t conflict_within(const struct region *loop, const struct location *earlier,
                                const struct location *later, uint32_t least, exact most)
{
    const struct access *a = &earlier->access, *b = &later->access;
    bool is_told_apart = a->version && a->version == b->version && a->group != b->group;
    if (a->is_volatile && b->is_volatile)
        return least;
    if ((is_told_apart && !(a->version->may_be_in_place[a->group] >> b->group & 1)) ||
        are_in_other_objects(earlier, later))
        return NEVER;
    struct range window = {1 - (exact)later->bytes, earlier->bytes - 1};
    struct linear before = earlier->address; /* a copy, which tells the two apart if they are one */
    if (least == 0) {
        struct difference now = difference_of(loop, &before, &later->address, true, is_told_apart);
        if (can_reach(&now, 0, window))
            return 0;
    }
    if (most < 1)
        return NEVER;
    struct difference apart = difference_of(loop, &before, &later->address, false, is_told_apart);
    return first_reach(&apart, window, MAX(least, 1), most);
}

uint32_t first_conflict(const struct region *loop, const struct location *earlier,
                        const struct location *later, uint32_t least)
{
    exact most = loop->trips ? loop->trips->range.high - 1 : loop->parent ? NEVER - 1 : 0;
    return conflict_within(loop, earlier, later, least, MIN(most, NEVER - 1));
}

bool may_overlap(const struct region *region, const struct location *a, const struct location *b)
{
    return conflict_within(region, a, b, 0, 0) == 0;
}

bool may_ever_overlap(const struct region *loop, const struct location *a, const struct location *b)
{
    return first_conflict(loop, a, b, 0) != NEVER || first_conflict(loop, b, a, 1) != NEVER;
}

bool may_overlap_anywhere(const struct location *a, const struct location *b)
{
    return (a->access.is_volatile && b->access.is_volatile) || !are_in_other_objects(a, b);
}

static void list_accesses(const struct region *region, expr_list *accesses)
{
    array_each(statement, &region->body) {
        if ((*statement)->kind == EXPR_LOOP)
            list_accesses((*statement)->loop, accesses);
        else
            array_push(region->routine->arena, accesses, *statement);
    }
}

expr_list accesses_of(const struct region *region)
{
    expr_list accesses = {0};
    list_accesses(region, &accesses);
    return accesses;
}

bool may_touch(const struct region *region, const struct expr *statement,
               const struct location *location, bool or_load)
{
    if (statement->kind != EXPR_LOOP)
        return (or_load || statement->kind == EXPR_STORE) &&
               may_overlap(region, statement->location, location);
    array_each(inner, &statement->loop->body)
        if (may_touch(region, *inner, location, or_load))
            return true;
    return false;
}
