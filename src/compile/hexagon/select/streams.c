/* Selecting loads and stores whose lanes are evenly spaced. Those that share a stride, as the
 * channels of a pixel do, share one window of memory. */
#include "compile/hexagon/select/windows.h"

#include "compile/region/fold.h"

#include <stdlib.h>
#include <sys/param.h>

int64_t stride_of(const struct expr *access)
{
    const struct linear *address = &access->location->address;
    int64_t stride = 0;
    for (const struct term *term = address->terms; term < address->terms + address->count; term++) {
        if (term->factor->lanes > 1 && term->factor->kind != EXPR_LANE)
            return 0;
        stride = term->factor->lanes > 1 ? term->coefficient : stride;
    }
    bool is_close = llabs(stride) * access->lanes <= MOST_IN_A_ROW * VECTOR_BYTES;
    return is_close && stride % access->location->bytes == 0 ? stride : 0;
}

bool is_unwritten(const struct region *region, const struct location *location)
{
    array_each(statement, &region->body)
        if (may_touch(region, *statement, location, false))
            return false;
    return true;
}

/* The lanes under a guard lie from `first` to `last`, if `is_any`. */
struct extent {
    struct expr *first, *last, *is_any;
    bool is_exact; /* and are all of those */
};

static bool narrow_extent(struct extent *extent, struct expr *guard, unsigned lanes)
{
    struct expr *a = guard->operands[0], *b = guard->operands[1];
    if (guard->lanes == 1) {
        extent->is_any = build(EXPR_AND, extent->is_any, guard);
    } else if (guard->kind == EXPR_LESS && a->kind == EXPR_LANE && b->lanes == 1) {
        struct expr *count = build_with(EXPR_MIN, build_with(EXPR_MAX, b, 0), lanes);
        extent->is_any = build(EXPR_AND, extent->is_any, build_not(build_with(EXPR_LESS, b, 1)));
        extent->last = build(EXPR_MIN, extent->last, build_with(EXPR_ADD, count, -1));
    } else {
        return guard->kind == EXPR_AND && is_connective(guard) && narrow_extent(extent, a, lanes) &&
               narrow_extent(extent, b, lanes);
    }
    return true;
}

static bool has_plain_extent(const struct selector *s, struct expr *guard, unsigned lanes,
                             struct extent *extent)
{
    struct routine *routine = s->routine;
    *extent = (struct extent){build_constant(routine, 0), build_constant(routine, lanes - 1),
                              build_constant(routine, 1), true};
    if (!narrow_extent(extent, guard, lanes))
        return false;
    for (const struct scope *scope = s->scope; scope; scope = scope->parent)
        if (is_if(scope->region) && implies(scope->region->trips, extent->is_any))
            extent->is_any = build_constant(routine, 1);
    return true;
}

/* A guard on data costs two reductions, unless another access shows that the pages are there. That
 * says nothing of the other members of a window. */
static struct extent extent_of(struct selector *s, const struct expr *access, bool is_alone)
{
    struct expr *guard = access->operands[GUARD_OF];
    struct extent extent;
    if (has_plain_extent(s, guard, access->lanes, &extent))
        return extent;
    array_each(other, &access->region->body) {
        if (is_alone && (*other)->location &&
            is_same_location((*other)->location, access->location) &&
            implies(guard, (*other)->operands[GUARD_OF]) &&
            has_plain_extent(s, (*other)->operands[GUARD_OF], access->lanes, &extent) &&
            extent.is_any->id < access->id) {
            extent.is_exact = false;
            return extent;
        }
    }
    struct expr *lane = build_lane(s->routine, access->lanes);
    struct expr *first =
        build_reduce(EXPR_MIN, build_select(guard, lane, build_constant(s->routine, access->lanes)),
                     access->lanes);
    return (struct extent){first,
                           build_reduce(EXPR_MAX,
                                        build_select(guard, lane, build_constant(s->routine, 0)),
                                        access->lanes),
                           build_with(EXPR_LESS, first, access->lanes)};
}

/* `members` are the bytes that lane 0 touches, by the constants of their addresses. */
static struct window window_of(const struct expr *access, struct range members,
                               struct extent extent)
{
    struct routine *routine = access->region->routine;
    int64_t stride = stride_of(access), size = llabs(stride), top = access->lanes - 1;
    struct linear start = access->location->address;
    linear_add_term(&start, build_lane(routine, access->lanes), -stride);
    start.constant = (int64_t)members.low + MIN(stride, 0) * top;
    struct expr *first = extent.first, *last = extent.last;
    if (stride < 0) {
        first = build(EXPR_SUBTRACT, build_constant(routine, top), extent.last);
        last = build(EXPR_SUBTRACT, build_constant(routine, top), extent.first);
    }
    exact covered = members.high - members.low;
    return (struct window){start,
                           size * top + covered + 1,
                           access->access,
                           build_with(EXPR_MULTIPLY, first, size),
                           build_with(EXPR_ADD, build_with(EXPR_MULTIPLY, last, size), covered),
                           extent.is_any};
}

static struct range bytes_of(const struct expr *access)
{
    int64_t first = access->location->address.constant;
    return (struct range){first, first + access->location->bytes - 1};
}

static bool is_in_stream(const struct selector *s, const struct expr *other,
                         const struct expr *load)
{
    return other->kind == EXPR_LOAD && other->bits == load->bits && uses_of(&s->uses, other) &&
           other->operands[GUARD_OF] == load->operands[GUARD_OF] &&
           other->access.first_byte == load->access.first_byte &&
           linear_same_terms(&other->location->address, &load->location->address) &&
           llabs(other->location->address.constant - load->location->address.constant) <
               VECTOR_BYTES &&
           (other->location->address.constant - load->location->address.constant) %
                   load->location->bytes ==
               0;
}

struct value select_stream_load(struct selector *s, const struct expr *load)
{
    int64_t stride = stride_of(load), size = llabs(stride), own = load->location->address.constant,
            least = own;
    expr_list stream = {0};
    array_each(other, &load->region->body)
        if (is_in_stream(s, *other, load))
            array_push(s->arena, &stream, *other);
    array_each(other, &stream)
        least = MIN(least, (*other)->location->address.constant);
    struct range members = bytes_of(load);
    array_each(other, &stream)
        if (((*other)->location->address.constant - least) / size == (own - least) / size)
            members = range_hull(members, bytes_of(*other));
    struct window window = window_of(
        load, members, extent_of(s, load, members.high - members.low < load->location->bytes));
    window.has_neighbours = members.low > least;
    array_each(other, &stream)
        window.has_neighbours |= bytes_of(*other).high > members.high;
    struct shape shape = container_of(load);
    unsigned offset = own - members.low, granule = shape.width / BYTE;
    struct row row = take_strided(s, load_window(s, &window), size, offset, granule);
    row.count = parts_of(shape);
    if (stride < 0)
        row = reverse(s, row, VECTOR_BYTES, granule);
    struct value value = value_of_row(s, row, shape);
    if (load->bits == shape.width)
        return value;
    return field_of(s, value, shape, offset % MIN(granule, size & -size) * BYTE, load->bits,
                    load->is_signed);
}

/* The low bytes of each lane, in the order of memory. */
static struct row row_for(struct selector *s, struct expr *value, const struct expr *store)
{
    struct shape shape = container_of(store);
    struct row row = row_of_value(s, vector_of(s, value, shape), shape);
    if (stride_of(store) < 0)
        row = reverse(s, row, VECTOR_BYTES, shape.width / BYTE);
    return take_strided(s, row, shape.width / BYTE, 0, store->location->bytes);
}

/* Which bytes are stored, where that is not all from the first to the last. */
static struct row masks_for(struct selector *s, const struct expr *store, const struct row *members,
                            unsigned period)
{
    struct expr *guard = store->operands[GUARD_OF];
    unsigned bytes = store->location->bytes, total = period * bytes * store->lanes;
    struct row *rows = arena_array(s->arena, struct row, period),
               masks = {.count = (total - 1) / VECTOR_BYTES + 1};
    struct expr *ones =
        build_select(guard, build_constant(s->routine, -1), build_constant(s->routine, 0));
    bool has_gaps = total % VECTOR_BYTES;
    for (unsigned member = 0; member < period; member++) {
        rows[member] = row_for(s, ones, store);
        has_gaps |= !members[member].count;
    }
    struct row guards = interleave(s, rows, period, bytes);
    for (unsigned at = 0; at < masks.count; at++) {
        uint8_t is_stored[VECTOR_BYTES];
        for (unsigned byte = 0, place = at * VECTOR_BYTES; byte < VECTOR_BYTES; byte++, place++)
            is_stored[byte] = place < total && members[place / bytes % period].count;
        masks.registers[at] =
            !has_gaps ? guards.registers[at]
            : is_constant(guard)
                ? constant_vector(s, is_stored)
                : EMIT(s, "Vd = vand(Vu,Vv)", guards.registers[at], constant_vector(s, is_stored));
    }
    return masks;
}

void select_stream_stores(struct selector *s, struct expr *const *stores, size_t count)
{
    const struct expr *store = stores[0];
    unsigned bytes = store->location->bytes, period = llabs(stride_of(store)) / bytes;
    struct range members = bytes_of(store);
    for (size_t i = 1; i < count; i++)
        members = range_hull(members, bytes_of(stores[i]));
    struct row *rows = arena_array(s->arena, struct row, period);
    for (size_t i = 0; i < count; i++)
        rows[(bytes_of(stores[i]).low - members.low) / bytes] =
            row_for(s, stores[i]->operands[STORED], stores[i]);
    struct extent extent = extent_of(s, store, count == 1);
    struct window window = window_of(store, members, extent);
    s->place = store->place;
    store_window(s, &window, interleave(s, rows, period, bytes),
                 count == period && extent.is_exact ? (struct row){0}
                                                    : masks_for(s, store, rows, period));
}
