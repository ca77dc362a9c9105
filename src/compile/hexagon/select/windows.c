/* An unaligned load reads two aligned vectors, so it is safe only if its first and last bytes are
 * wanted. Otherwise each aligned vector is loaded by itself, from an address that is clamped to the
 * wanted bytes, and valign joins them. A store under a mask is split in the same way. */
#include "compile/hexagon/select/windows.h"

#include <sys/param.h>

enum { MOST_ALIGN_IMMEDIATE = 7, MOST_LOADS_SEARCHED = 128, UNKNOWN = -1 };

struct window whole_window(struct linear start, uint32_t bytes, struct access access)
{
    return (struct window){start,
                           bytes,
                           access,
                           build_constant(start.routine, 0),
                           build_constant(start.routine, bytes - 1),
                           build_constant(start.routine, 1)};
}

static unsigned vectors_in(uint32_t bytes)
{
    return (bytes + VECTOR_BYTES - 1) / VECTOR_BYTES;
}

static const struct location *location_in(const struct window *window, int64_t offset,
                                          uint32_t bytes)
{
    struct linear start = window->start;
    start.constant += offset;
    return location_of(start, bytes, window->access);
}

/* How far the window starts past an aligned address, or UNKNOWN. */
static int misalignment(const struct window *window)
{
    return known_alignment(location_in(window, 0, 1), VECTOR_BYTES) == VECTOR_BYTES
               ? (int)(window->start.constant & (VECTOR_BYTES - 1))
               : UNKNOWN;
}

static bool spans_all(const struct window *window)
{
    return is_number(window->first, 0) && is_number(window->last, window->bytes - 1);
}

static bool is_whole(const struct window *window)
{
    return spans_all(window) && is_number(window->is_any, 1);
}

/* Whether each aligned vector that it overlaps is there, whatever the C does. */
static bool is_mapped(const struct window *window, uint32_t bytes)
{
    return is_readable(location_in(window, 0, bytes));
}

static struct operand loaded_before(const struct selector *s, const struct location *location)
{
    const struct scope *scope = s->scope;
    for (size_t at = scope->loaded.count;
         at-- > 0 && at + MOST_LOADS_SEARCHED > scope->loaded.count;) {
        const struct loaded *loaded = &scope->loaded.items[at];
        const struct access *a = &loaded->location->access, *b = &location->access;
        if (!is_same_location(loaded->location, location) || a->first_byte != b->first_byte ||
            a->end_byte != b->end_byte || a->version != b->version || a->group != b->group)
            continue;
        for (size_t store = loaded->stores; store < scope->stores.count; store++)
            if (!scope->stores.items[store] ||
                may_overlap(scope->region, scope->stores.items[store], location))
                return NONE;
        return loaded->vector;
    }
    return NONE;
}

/* Its first and last bytes are safe to read. */
static struct operand load_vector(struct selector *s, const struct window *window, int64_t offset)
{
    int past = misalignment(window) == UNKNOWN
                   ? UNKNOWN
                   : (int)((misalignment(window) + offset) & (VECTOR_BYTES - 1));
    bool is_near = past <= MOST_ALIGN_IMMEDIATE || VECTOR_BYTES - past <= MOST_ALIGN_IMMEDIATE;
    if (past > 0 && is_near && window->has_neighbours) {
        struct operand low = load_vector(s, window, offset - past);
        struct operand high = load_vector(s, window, offset - past + VECTOR_BYTES);
        return past <= MOST_ALIGN_IMMEDIATE
                   ? EMIT(s, "Vd = valign(Vu,Vv,#u3)", high, low, number_operand(past))
                   : EMIT(s, "Vd = vlalign(Vu,Vv,#u3)", high, low,
                          number_operand(VECTOR_BYTES - past));
    }
    const struct location *location = location_in(window, offset, VECTOR_BYTES);
    struct operand vector = loaded_before(s, location);
    if (vector.kind)
        return vector;
    vector =
        emit_access(s, past ? "Vd = vmemu(@)" : "Vd = vmem(@)",
                    address_of(s, location->address, VECTOR_BYTES, false), NONE, NONE, location)
            ->results[0];
    array_push(s->arena, &s->scope->loaded,
               (struct loaded){location, vector, s->scope->stores.count});
    return vector;
}

/* Of the aligned vector of that number, or of one that is safe if the C touches nothing in it. */
static struct address clamped_address(struct selector *s, const struct window *window,
                                      unsigned vector)
{
    struct expr *offset = build_constant(s->routine, MIN(vector * VECTOR_BYTES, window->bytes - 1));
    if (!is_mapped(window, window->bytes))
        offset = build(EXPR_MIN, build(EXPR_MAX, offset, window->first), window->last);
    struct expr *address = build(EXPR_ADD, linear_build(&window->start), offset);
    if (!is_number(window->is_any, 1) && !is_mapped(window, window->bytes))
        return (struct address){
            word_of(s, build_select(window->is_any, address, dummy_address(s)))};
    /* An aligned access ignores the low bits of its address. */
    struct linear form = linear_address(address);
    if (is_constant(offset) && misalignment(window) != UNKNOWN)
        form.constant &= -VECTOR_BYTES;
    return address_of(s, form, VECTOR_BYTES, false);
}

/* A register whose low bits are the misalignment. */
static struct operand rotation_for(struct selector *s, const struct window *window)
{
    if (misalignment(window) != UNKNOWN)
        return emit_number(s, misalignment(window));
    struct linear low = linear_of(linear_build(&window->start), exact_log2(VECTOR_BYTES));
    return word_of(s, linear_build(&low));
}

static unsigned aligned_vectors(const struct window *window)
{
    int past = misalignment(window);
    return vectors_in(window->bytes + (past == UNKNOWN ? VECTOR_BYTES - 1 : past));
}

static struct row load_clamped(struct selector *s, const struct window *window)
{
    struct row row = {.count = vectors_in(window->bytes)};
    const struct location *location = location_in(window, 0, window->bytes);
    struct operand low = NONE;
    for (unsigned at = 0; at <= row.count; at++) {
        struct operand high = at < aligned_vectors(window)
                                  ? emit_access(s, "Vd = vmem(@)", clamped_address(s, window, at),
                                                NONE, NONE, location)
                                        ->results[0]
                                  : low;
        if (at > 0)
            row.registers[at - 1] = misalignment(window) ? EMIT(s, "Vd = valign(Vu,Vv,Rt)", high,
                                                                low, rotation_for(s, window))
                                                         : low;
        low = high;
    }
    return row;
}

/* Where the C touches all of a window or none, it is whole at one address or another. */
static struct row load_all_or_none(struct selector *s, const struct window *window)
{
    struct row row = {.count = window->bytes / VECTOR_BYTES};
    struct expr *start =
        build_select(window->is_any, linear_build(&window->start), dummy_address(s));
    for (unsigned at = 0; at < row.count; at++)
        row.registers[at] =
            emit_access(s, misalignment(window) ? "Vd = vmemu(@)" : "Vd = vmem(@)",
                        (struct address){word_of(s, start), .offset = at * VECTOR_BYTES}, NONE,
                        NONE, location_in(window, 0, window->bytes))
                ->results[0];
    return row;
}

struct row load_window(struct selector *s, const struct window *window)
{
    struct row row = {.count = vectors_in(window->bytes)};
    uint32_t spare = row.count * VECTOR_BYTES - window->bytes;
    int past = misalignment(window);
    bool ends_safely = !spare || is_mapped(window, row.count * VECTOR_BYTES) ||
                       (past != UNKNOWN && (past == 0 || (unsigned)past > spare));
    if (!spare && spans_all(window) && !is_number(window->is_any, 1) &&
        !is_mapped(window, window->bytes))
        return load_all_or_none(s, window);
    if ((!is_whole(window) && !is_mapped(window, window->bytes)) ||
        (!ends_safely && row.count == 1))
        return load_clamped(s, window);
    for (unsigned at = 0; at < row.count; at++)
        row.registers[at] =
            at + 1 < row.count || ends_safely
                ? load_vector(s, window, at * VECTOR_BYTES)
                : EMIT(s, "Vd = vror(Vu,Rt)", load_vector(s, window, window->bytes - VECTOR_BYTES),
                       emit_number(s, spare));
    return row;
}

/* The bytes of an aligned vector from `from` up to `to`, where both may be beyond its ends. */
static struct operand bytes_between(struct selector *s, struct expr *from, struct expr *to)
{
    struct shape shape = {VECTOR_BYTES, BYTE};
    struct operand places = vector_of(s, build_lane(s->routine, VECTOR_BYTES), shape).parts[0];
    to = build_with(EXPR_MIN, build_with(EXPR_MAX, to, 0), VECTOR_BYTES);
    from = build_with(EXPR_MIN, build_with(EXPR_MAX, from, 0), VECTOR_BYTES);
    struct operand mask =
        EMIT(s, "Qd = vcmp.gt(Vu.ub,Vv.ub)", vector_of(s, to, shape).parts[0], places);
    return is_number(from, 0) ? mask
                              : EMIT(s, "Qx &= vcmp.gt(Vu.b,Vv.b)", mask, places,
                                     vector_of(s, build_with(EXPR_ADD, from, -1), shape).parts[0]);
}

static struct operand rotated(struct selector *s, const struct window *window, struct row row,
                              unsigned at, struct operand beyond)
{
    struct operand high = at < row.count ? row.registers[at] : beyond,
                   low = at ? row.registers[at - 1] : beyond;
    if (!misalignment(window))
        return high;
    return EMIT(s, "Vd = vlalign(Vu,Vv,Rt)", high.kind ? high : low, low.kind ? low : high,
                rotation_for(s, window));
}

void store_window(struct selector *s, const struct window *window, struct row row, struct row masks)
{
    int past = misalignment(window);
    unsigned count = masks.count || !is_whole(window) ? 0 : window->bytes / VECTOR_BYTES;
    row.count = MIN(row.count, vectors_in(window->bytes));
    if (count == row.count) {
        for (unsigned at = 0; at < count; at++) {
            const struct location *location = location_in(window, at * VECTOR_BYTES, VECTOR_BYTES);
            emit_access(s, past ? "vmemu(@) = Vs" : "vmem(@) = Vs",
                        address_of(s, location->address, VECTOR_BYTES, false), NONE,
                        row.registers[at], location);
        }
        return;
    }
    struct linear low = linear_of(linear_build(&window->start), exact_log2(VECTOR_BYTES));
    struct expr *shift = past == UNKNOWN
                             ? build_with(EXPR_AND, linear_build(&low), VECTOR_BYTES - 1)
                             : build_constant(s->routine, past);
    struct operand zero = EMIT(s, "Vd = #0", NONE);
    for (unsigned at = 0; at < aligned_vectors(window); at++) {
        struct expr *here = build_with(EXPR_ADD, shift, -(exact)at * VECTOR_BYTES);
        struct operand mask =
            masks.count
                ? EMIT(s, "Qd = vand(Vu,Rt)", rotated(s, window, masks, at, zero),
                       emit_number(s, -1))
                : bytes_between(
                      s, build(EXPR_ADD, here, window->first),
                      build_select(window->is_any,
                                   build_with(EXPR_ADD, build(EXPR_ADD, here, window->last), 1),
                                   build_constant(s->routine, 0)));
        emit_access(s, "if (Qv) vmem(@) = Vs", clamped_address(s, window, at), mask,
                    rotated(s, window, row, at, NONE), location_in(window, 0, window->bytes));
    }
}
