/* Intervals of addresses, as expressions. */
#include "compile/loop/groups.h"

/* The widest range of a subscript from data that is worth a test. */
enum { MOST_SPAN_OF_DATA = 1 << 20 };

struct group group_of_one(const struct expr *access, const struct region *loop)
{
    const struct linear *address = &access->location->address;
    struct linear none = {address->routine, ADDRESS_BITS};
    struct group group = {.fixed = none,
                          none,
                          {address->constant, address->constant + access->location->bytes - 1},
                          access->kind == EXPR_STORE};
    for (const struct term *term = address->terms; term < address->terms + address->count; term++)
        linear_add_term(varies_in(term->factor, loop) ? &group.varying : &group.fixed, term->factor,
                        term->coefficient);
    return group;
}

struct expr *travel_of(const struct term *term, const struct region *loop)
{
    const struct region *own = term->factor->region;
    struct expr *rest = own->trips ? cofactor_of(term->factor, own->index, loop) : NULL;
    if (!rest || varies_in(own->trips, loop))
        return NULL;
    struct expr *step = build_with(EXPR_MULTIPLY, rest, term->coefficient);
    return build(EXPR_MULTIPLY, step, build_with(EXPR_ADD, own->trips, -1));
}

bool interval_of(const struct group *group, const struct region *loop, struct expr *ends[2])
{
    struct expr *base = linear_build(&group->fixed);
    ends[0] = build_with(EXPR_ADD, base, group->offsets.low);
    ends[1] = build_with(EXPR_ADD, base, group->offsets.high);
    for (unsigned i = 0; i < group->varying.count; i++) {
        const struct term *term = &group->varying.terms[i];
        struct expr *travel = travel_of(term, loop);
        struct range range = range_multiply(term->factor->range, exactly(term->coefficient));
        if (travel && term->factor->kind == EXPR_INDEX) {
            ends[term->coefficient > 0] = build(EXPR_ADD, ends[term->coefficient > 0], travel);
        } else if (travel) {
            travel = build_wrap(travel, ADDRESS_BITS, true);
            ends[0] = build(EXPR_ADD, ends[0], build_with(EXPR_MIN, travel, 0));
            ends[1] = build(EXPR_ADD, ends[1], build_with(EXPR_MAX, travel, 0));
        } else if (range.high - range.low <= MOST_SPAN_OF_DATA) {
            ends[0] = build_with(EXPR_ADD, ends[0], range.low);
            ends[1] = build_with(EXPR_ADD, ends[1], range.high);
        } else {
            return false;
        }
    }
    return true;
}

struct expr *as_word(struct expr *value)
{
    struct linear form = linear_of(value, ADDRESS_BITS);
    return build_wrap(linear_build(&form), ADDRESS_BITS, false);
}

/* One unsigned comparison, which holds also where an interval wraps round. */
struct expr *lie_apart(struct expr *const a[2], struct expr *const b[2])
{
    struct expr *lengths =
        build(EXPR_ADD, build(EXPR_SUBTRACT, a[1], a[0]), build(EXPR_SUBTRACT, b[1], b[0]));
    return build(EXPR_LESS, as_word(lengths), as_word(build(EXPR_SUBTRACT, b[1], a[0])));
}

void copy_as_version(struct copier *copier, const struct region *loop, struct expr *test,
                     bool is_fallback, struct expr **values)
{
    struct expr *trips = copy_expr(copier, loop->trips);
    struct region *branch = open_copy(copier, loop, test);
    branch->must_branch = true;
    branch->is_fallback = is_fallback;
    struct expr **starts = carry_values(copier, loop, branch, values);
    copy_trips(copier, loop, NULL, trips, values);
    close_with_values(copier, loop, branch, starts, values);
}
