/* Selecting loads and stores whose addresses are data. A small table is loaded into registers and
 * permuted. Anything else goes lane by lane through the scalar unit, since vgather needs memory of
 * a special kind. */
#include "compile/hexagon/select/windows.h"

#include "compile/region/fold.h"

#include <sys/param.h>

enum { ENTRIES_OF_A_LOOKUP = 32, MOST_PLANE_BYTES = 256 };

/* An address as base + index * scale. */
struct subscript {
    struct linear base;
    struct expr *index;
    int64_t scale;
};

static struct subscript subscript_of(const struct expr *access, int64_t most_scale)
{
    const struct linear *address = &access->location->address;
    struct subscript subscript = {*address, .scale = most_scale};
    struct linear index = {address->routine, ADDRESS_BITS};
    for (const struct term *term = address->terms; term < address->terms + address->count; term++) {
        if (term->factor->lanes == 1)
            continue;
        linear_add_term(&subscript.base, term->factor, -term->coefficient);
        linear_add_term(&index, term->factor, term->coefficient);
        subscript.scale = MIN(subscript.scale, term->coefficient & -term->coefficient);
    }
    for (unsigned i = 0; i < index.count; i++)
        index.terms[i].coefficient /= subscript.scale;
    subscript.index = linear_build(&index);
    return subscript;
}

/* ---- Tables */

/* The table is loaded outside each loop that leaves it alone. */
static struct row load_table(struct selector *s, const struct expr *load, struct linear start,
                             uint32_t bytes)
{
    struct scope *current = s->scope;
    struct expr *address = linear_build(&start);
    while (s->scope->parent && !is_if(s->scope->region) && !varies_in(address, s->scope->region) &&
           is_unwritten(s->scope->region, load->location))
        s->scope = s->scope->parent;
    struct window window = whole_window(start, bytes, load->access);
    struct row table = load_window(s, &window);
    s->scope = current;
    return table;
}

/* Each byte of the index picks a byte of the plane. */
static struct operand permute_bytes(struct selector *s, struct row plane, uint32_t bytes,
                                    struct operand index)
{
    struct operand result = NONE;
    for (unsigned block = 0; block * ENTRIES_OF_A_LOOKUP < bytes; block++) {
        struct operand table = EMIT(s, "Vd.b = vshuff(Vu.b)",
                                    plane.registers[block * ENTRIES_OF_A_LOOKUP / VECTOR_BYTES]);
        result = block ? EMIT(s, "Vx.b |= vlut32(Vu.b,Vv.b,#u3)", result, index, table,
                              number_operand(block))
                       : EMIT(s, "Vd.b = vlut32(Vu.b,Vv.b,#u3)", index, table, number_operand(0));
    }
    return result;
}

/* An entry that is wider than a lane is looked up in planes, a lane's worth in each. */
static struct value select_lookup(struct selector *s, const struct expr *load,
                                  struct subscript subscript)
{
    struct shape shape = {load->lanes, narrowest(load->lanes)};
    struct range range = subscript.index->range;
    unsigned size = load->location->bytes, chunk = MIN(size, shape.width / BYTE),
             entries = range.high - range.low + 1;
    subscript.base.constant += (int64_t)range.low * subscript.scale;
    struct row table = load_table(s, load, subscript.base, (entries - 1) * subscript.scale + size);
    struct expr *entry = build_with(EXPR_ADD, subscript.index, -range.low);
    exact ones = exact_wrap(0x01010101, chunk * BYTE, false);
    struct operand index;
    if (chunk == WORD_BYTES) {
        /* The factor of a product has only 16 bits. */
        index = vector_of(s, entry, shape).parts[0];
        index = EMIT(s, "Vd.h = vshuffe(Vu.h,Vv.h)", index, index);
        index = EMIT(s, "Vx.w += vmpyi(Vu.w,Rt.h)",
                     vector_of(s, build_constant(s->routine, 0x03020100), shape).parts[0], index,
                     emit_number(s, (int64_t)ones * chunk));
    } else {
        entry = build_with(EXPR_MULTIPLY, entry, ones * chunk);
        index = vector_of(s, build_with(EXPR_ADD, entry, chunk > 1 ? 0x0100 : 0), shape).parts[0];
    }
    struct value planes = {.count = size / chunk};
    for (unsigned plane = 0; plane < planes.count; plane++)
        planes.parts[plane] =
            permute_bytes(s, take_strided(s, table, subscript.scale, plane * chunk, chunk),
                          entries * chunk, index);
    /* Planes and parts trade places, as in a transposition. */
    for (unsigned apart = 1; apart < planes.count; apart *= 2) {
        for (unsigned low = 0; low < planes.count; low++) {
            if (low & apart)
                continue;
            struct operand pair =
                EMIT_AS(s, type_name(shape.width * apart, true), "Vdd.$ = vshuffoe(Vu.$,Vv.$)",
                        planes.parts[low + apart], planes.parts[low]);
            planes.parts[low] = part_of(pair, 0, 1);
            planes.parts[low + apart] = part_of(pair, 1, 1);
        }
    }
    return load->bits < shape.width ? field_of(s, planes, shape, 0, load->bits, load->is_signed)
                                    : planes;
}

static bool is_small_table(const struct expr *load, struct subscript subscript)
{
    const struct access *access = &load->access;
    struct range range = subscript.index->range;
    exact entries = range.high - range.low + 1;
    unsigned size = load->location->bytes, chunk = MIN(size, narrowest(load->lanes) / BYTE);
    return subscript.scale >= size && entries * chunk <= MOST_PLANE_BYTES &&
           entries * subscript.scale <= MOST_IN_A_ROW * VECTOR_BYTES &&
           (is_readable(load->location) ||
            (access->version && access->version->tables >> access->group & 1));
}

/* ---- Lane by lane */

/* Vectors in the frame, which the scalar unit reaches. */
struct staging {
    struct linear start;
    struct shape shape;
};

static struct staging new_staging(struct selector *s, struct shape shape)
{
    return (struct staging){linear_address(new_temporary(s, parts_of(shape) * VECTOR_BYTES)),
                            shape};
}

static struct operand staged(struct selector *s, struct staging staging, const char *syntax,
                             unsigned offset, unsigned bytes, struct operand stored)
{
    staging.start.constant = offset;
    return emit_access(s, syntax, address_of(s, staging.start, bytes, false), NONE, stored,
                       location_of(staging.start, bytes, (struct access){0}))
        ->results[0];
}

static struct staging stage(struct selector *s, struct expr *expr, struct shape shape)
{
    struct value value = vector_of(s, expr, shape);
    struct staging staging = new_staging(s, shape);
    for (unsigned part = 0; part < value.count; part++)
        staged(s, staging, "vmem(@) = Vs", part * VECTOR_BYTES, VECTOR_BYTES, value.parts[part]);
    return staging;
}

static unsigned place_of(struct staging staging, unsigned lane)
{
    unsigned parts = parts_of(staging.shape);
    return lane % parts * VECTOR_BYTES + lane / parts * staging.shape.width / BYTE;
}

/* The lanes' addresses, two of which come with each load. */
struct addresses {
    struct staging indices;
    struct address mode;
    struct operand pairs[VECTOR_BYTES / 2];
};

static struct addresses *addresses_of(struct selector *s, const struct expr *access)
{
    struct addresses *addresses = arena_new(s->arena, struct addresses);
    struct subscript subscript = subscript_of(access, 1 << MOST_INDEX_SHIFT);
    struct expr *guard = access->operands[GUARD_OF], *base = linear_build(&subscript.base);
    if (is_constant(guard))
        addresses->mode = (struct address){word_of(s, base), .offset = exact_log2(subscript.scale)};
    else
        subscript.index = build_select(guard, access->operands[ADDRESS], dummy_address(s));
    addresses->indices = stage(s, subscript.index, (struct shape){access->lanes, WORD});
    return addresses;
}

static struct address address_in(struct selector *s, struct addresses *addresses, unsigned lane)
{
    unsigned word = place_of(addresses->indices, lane) / WORD_BYTES;
    struct operand *pair = &addresses->pairs[word / 2];
    if (!pair->kind)
        *pair = staged(s, addresses->indices, load_syntax(DOUBLE, false), word / 2 * 2 * WORD_BYTES,
                       2 * WORD_BYTES, NONE);
    struct address address = addresses->mode;
    *(address.base.kind ? &address.index : &address.base) = part_of(*pair, word % 2, 1);
    return address;
}

struct value select_gather(struct selector *s, const struct expr *load)
{
    if (s->code->registers.count > s->most_registers) {
        give_up(s, load, "its code would be too long");
        return vector_of(s, build_constant(s->routine, 0), container_of(load));
    }
    struct subscript subscript = subscript_of(load, VECTOR_BYTES);
    if (is_small_table(load, subscript))
        return select_lookup(s, load, subscript);
    struct addresses *addresses = addresses_of(s, load);
    struct shape shape = container_of(load);
    struct staging entries = new_staging(s, shape);
    struct value value = {.count = parts_of(shape)};
    unsigned size = shape.width / BYTE;
    struct operand first[MOST_PARTS];
    for (unsigned lane = 0; lane < shape.lanes; lane++) {
        struct operand entry =
            emit_access(s, load_syntax(load->bits, load->is_signed), address_in(s, addresses, lane),
                        NONE, NONE, load->location)
                ->results[0];
        unsigned place = place_of(entries, lane);
        if (shape.width < WORD)
            staged(s, entries, store_syntax(shape.width), place, size, entry);
        else if (place / size % 2 == 0)
            first[lane % value.count] = entry;
        else
            staged(s, entries, store_syntax(DOUBLE), place - size, 2 * size,
                   emit_pair(s, first[lane % value.count], entry));
    }
    for (unsigned part = 0; part < value.count; part++)
        value.parts[part] =
            staged(s, entries, "Vd = vmem(@)", part * VECTOR_BYTES, VECTOR_BYTES, NONE);
    return value;
}

void select_scatter(struct selector *s, const struct expr *store)
{
    struct staging values = stage(s, store->operands[STORED], container_of(store));
    struct addresses *addresses = addresses_of(s, store);
    for (unsigned lane = 0; lane < store->lanes; lane++) {
        struct operand value = staged(s, values, load_syntax(store->bits, false),
                                      place_of(values, lane), store->location->bytes, NONE);
        emit_access(s, store_syntax(store->bits), address_in(s, addresses, lane), NONE, value,
                    store->location);
    }
}
