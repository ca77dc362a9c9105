/* Loads and stores. The machine has whole words, no offsets and no predicates, so
 *
 *     an address that steps evenly is a variable of its loop;
 *     a load under a guard reads word 0 where the guard is 0;
 *     a store that is narrow or guarded loads its word, and puts back what it must not change.
 */
#include "compile/scratchpad/rolled/lower.h"

#include <sys/param.h>

enum { WORD_ADDRESS_BITS = ADDRESS_BITS - 2 };

/* A word of memory, and the bits of it below an element. */
struct position {
    struct word *word, *shift;
};

/* ---- Addresses */

static bool is_in_scratch(const struct lowerer *lowerer, const struct expr *root)
{
    return root && root->kind == EXPR_OBJECT &&
           lowerer->object_words[root->number] == NOT_IN_MEMORY;
}

/* In bytes from the start of memory, or of an object that is not there. */
static struct linear offset_of(struct lowerer *lowerer, const struct location *location)
{
    struct linear offset = location->address;
    uint32_t start = is_in_scratch(lowerer, location->root) ? MEMORY_ADDRESS : 0;
    if (location->root) {
        linear_add_term(&offset, location->root, -1);
        start = start ? start : lower_value(lowerer, location->root)->number;
    }
    offset.constant = (int32_t)(offset.constant + start - MEMORY_ADDRESS);
    return offset;
}

static bool has_whole_words(const struct linear *form)
{
    for (unsigned i = 0; i < form->count; i++)
        if (form->terms[i].coefficient % WORD_BYTES)
            return false;
    return true;
}

/* Rounding down. A count that `may_be_negative` must be right even so. */
static struct word *in_words(struct lowerer *lowerer, struct linear bytes, bool may_be_negative)
{
    struct words *words = lowerer->words;
    struct word *two = word_constant(words, 2);
    if (!has_whole_words(&bytes)) {
        struct word *sum = lower_value(lowerer, linear_build(&bytes));
        return may_be_negative ? signed_shift_right(words, sum, two)
                               : word_operation(words, VLIW_SHIFT_RIGHT, sum, two);
    }
    for (unsigned i = 0; i < bytes.count; i++)
        bytes.terms[i].coefficient /= WORD_BYTES;
    bytes.constant >>= 2;
    struct range range = linear_range(&bytes);
    struct word *sum = lower_value(lowerer, linear_build(&bytes));
    return range_fits(range, WORD_ADDRESS_BITS, true)
               ? sum
               : lower_wrap(words, sum, range, WORD_ADDRESS_BITS, may_be_negative);
}

static bool varies(const struct linear *form, const struct region *loop)
{
    for (unsigned i = 0; i < form->count; i++)
        if (varies_in(form->terms[i].factor, loop))
            return true;
    return false;
}

static struct position position_in(struct words *words, struct word *byte)
{
    return (struct position){
        word_with(words, VLIW_SHIFT_RIGHT, byte, 2),
        word_with(words, VLIW_MULTIPLY, word_with(words, VLIW_AND, byte, WORD_BYTES - 1), 8)};
}

static struct word *shift_of(struct lowerer *lowerer, const struct linear *offset)
{
    struct words *words = lowerer->words;
    return position_in(words, has_whole_words(offset) ? word_constant(words, offset->constant)
                                                      : lower_value(lowerer, linear_build(offset)))
        .shift;
}

static struct word *stepping(struct words *words, const struct expr *access, struct word *first,
                             struct word *step)
{
    return word_induction(words, words->open, word_spread(words, first, step->lanes),
                          word_spread(words, step, first->lanes), access->kind == EXPR_STORE);
}

static struct position position_of(struct lowerer *lowerer, const struct expr *access,
                                   struct linear offset)
{
    struct words *words = lowerer->words;
    const struct region *loop = access->region;
    bool is_narrow = access->bits < WORD_BITS,
         is_guarded = !is_number(access->operands[GUARD_OF], 1);
    struct linear first = offset;
    struct expr *step = loop->index && !is_if(loop) ? linear_take_step(&first, loop) : NULL;
    struct linear stride = step ? linear_of(step, ADDRESS_BITS) : first;
    struct position position;
    if (!step || is_number(step, 0) || varies(&first, loop))
        position = (struct position){in_words(lowerer, offset, false), shift_of(lowerer, &offset)};
    else if ((is_narrow || is_guarded) &&
             (!has_whole_words(&stride) || stride.constant % WORD_BYTES))
        position =
            position_in(words, stepping(words, access, lower_value(lowerer, linear_build(&first)),
                                        lower_value(lowerer, step)));
    else
        position = (struct position){stepping(words, access, in_words(lowerer, first, is_guarded),
                                              in_words(lowerer, stride, true)),
                                     shift_of(lowerer, &first)};
    position.shift = is_narrow ? position.shift : word_constant(words, 0);
    return position;
}

/* Takes the lanes out of an offset in which they are a fixed number of bytes apart, and returns
 * that number; or else 0. */
static int64_t take_stride(struct linear *offset)
{
    const struct term *lane = NULL;
    for (const struct term *term = offset->terms; term < offset->terms + offset->count; term++) {
        if (term->factor->lanes > 1 && term->factor->kind != EXPR_LANE)
            return 0;
        lane = term->factor->lanes > 1 ? term : lane;
    }
    int64_t stride = lane ? lane->coefficient : 0;
    if (lane)
        linear_add_term(offset, lane->factor, -stride);
    return stride;
}

/* ---- Their order */

static bool is_always_valid(const struct expr *access)
{
    return is_number(access->operands[GUARD_OF], 1) || is_readable(access->location);
}

/* A narrow store writes the rest of its word too. And a test that told arrays apart did not allow
 * for what a store only puts back. */
static const struct location *reach_of(const struct expr *store, bool is_whole)
{
    const struct location *location = store->location;
    if (is_whole && is_number(store->operands[GUARD_OF], 1))
        return location;
    struct linear address = location->address;
    struct access access = location->access;
    address.constant -= WORD_BYTES - location->bytes;
    access.first_byte -= access.first_byte % WORD_BYTES;
    access.end_byte = roundup(access.end_byte, WORD_BYTES);
    access.version = NULL;
    return location_of(address, 2 * WORD_BYTES - location->bytes, access);
}

static const struct word_access *order_of(struct lowerer *lowerer, const struct expr *access,
                                          bool is_whole)
{
    struct linear address = access->location->address;
    struct word_access order = {access->location, .statement = access};
    if (access->kind == EXPR_STORE) {
        order.reach = reach_of(access, is_whole);
        order.writes = true;
        order.may_stray = !is_always_valid(access);
        order.has_distinct_lanes = is_whole && take_stride(&address) != 0;
    }
    return arena_copy(lowerer->words->arena, &order, 1, sizeof order);
}

uint32_t access_distance(const struct code_loop *loop, const void *earlier, const void *later,
                         uint32_t least)
{
    const struct word_access *a = earlier, *b = later;
    bool both_write = a->writes && b->writes;
    if (!loop || !a->location || !b->location || (both_write && (a->may_stray || b->may_stray)))
        return least;
    if (a->statement == b->statement && a->has_distinct_lanes)
        least = MAX(least, 1);
    uint32_t distance = first_conflict(loop->source, both_write ? a->reach : a->location,
                                       both_write ? b->reach : b->location, least);
    return distance == NEVER ? NO_CONFLICT : distance;
}

static struct word *add_load(struct words *words, struct word *address, uint32_t lanes,
                             const struct word_access *order)
{
    return word_add(words, (struct word){lanes > 1 ? VLIW_VECTOR_LOAD : VLIW_LOAD, lanes,
                                         .operands = {address}, .access = order});
}

static void add_store(struct words *words, struct word *address, struct word *value,
                      const struct word_access *order)
{
    word_add(words, (struct word){value->lanes > 1 ? VLIW_VECTOR_STORE : VLIW_STORE, value->lanes,
                                  .operands = {address, value}, .access = order});
}

/* ---- Whole vectors */

/* The address of a vector of adjacent words, or NULL. Under a mask, a vector that is not all in
 * memory must have no lane that matters, so its array must lie a vector away from each end. */
static struct word *vector_address(struct lowerer *lowerer, const struct expr *access)
{
    struct words *words = lowerer->words;
    struct linear offset = offset_of(lowerer, access->location);
    if (access->bits != WORD_BITS || access->lanes != words->machine->lanes ||
        is_in_scratch(lowerer, access->location->root) || take_stride(&offset) != WORD_BYTES ||
        !machine_has(words->machine, VLIW_VECTOR_LOAD) ||
        !machine_has(words->machine, VLIW_VECTOR_STORE))
        return NULL;
    exact memory = makespan_kernel_memory_words(lowerer->kernel), margin = access->lanes - 1;
    struct range inside = {margin * WORD_BYTES, (memory - margin) * WORD_BYTES - 1};
    const struct expr *guard = access->operands[GUARD_OF], *root = access->location->root;
    bool has_margins =
        root && root->kind == EXPR_PARAMETER && range_within(access->location->span, inside);
    if (!is_always_valid(access) && (guard->lanes > 1 ? !has_margins : memory <= margin))
        return NULL;
    struct word *address = position_of(lowerer, access, offset).word;
    return is_always_valid(access)
               ? address
               : word_operation(words, VLIW_MULTIPLY, address,
                                word_with(words, VLIW_LESS, address, memory - margin));
}

/* Takes the lanes out of the offset of narrow elements whose places in their words are known. */
static bool is_packed(const struct lowerer *lowerer, struct linear *offset,
                      const struct expr *access)
{
    return access->bits < WORD_BITS && !is_in_scratch(lowerer, access->location->root) &&
           is_always_valid(access) && take_stride(offset) == access->bits / 8 &&
           has_whole_words(offset);
}

static struct word *nth_word(struct lowerer *lowerer, const struct expr *access,
                             struct linear offset, uint32_t number)
{
    offset.constant += number * WORD_BYTES;
    return position_of(lowerer, access, offset).word;
}

static struct word *load_packed(struct lowerer *lowerer, const struct expr *load,
                                struct linear offset)
{
    struct words *words = lowerer->words;
    struct word *parts[VLIW_MOST_LANES], *loaded = NULL;
    for (uint32_t lane = 0; lane < load->lanes; lane++) {
        uint32_t bit = 8 * (offset.constant & (WORD_BYTES - 1)) + lane * load->bits;
        if (!loaded || bit % WORD_BITS == 0)
            loaded = add_load(words, nth_word(lowerer, load, offset, bit / WORD_BITS), 1,
                              order_of(lowerer, load, true));
        /* Not shared, as each lane needs a word of scratch of its own. */
        parts[lane] = word_add(
            words, (struct word){VLIW_SHIFT_RIGHT, 1,
                                 .operands = {loaded, word_constant(words, bit % WORD_BITS)}});
    }
    return word_join(words, parts, load->lanes);
}

static void store_packed(struct lowerer *lowerer, const struct expr *store, struct linear offset,
                         struct word *value)
{
    struct words *words = lowerer->words;
    uint32_t each = WORD_BITS / store->bits;
    struct word *parts[VLIW_MOST_LANES];
    for (uint32_t lane = 0; lane < store->lanes; lane++)
        parts[lane] = word_constant(words, lane % each * store->bits);
    value = word_operation(words, VLIW_SHIFT_LEFT, value, word_join(words, parts, store->lanes));
    for (uint32_t first = 0; first < store->lanes; first += each) {
        struct word *packed = word_lane(words, value, first);
        for (uint32_t lane = first + 1; lane < first + each; lane++)
            packed = word_operation(words, VLIW_OR, packed, word_lane(words, value, lane));
        add_store(words, nth_word(lowerer, store, offset, first / each), packed,
                  order_of(lowerer, store, true));
    }
}

/* ---- Lane by lane */

static struct position safe_position(struct lowerer *lowerer, const struct expr *access)
{
    struct position position = position_of(lowerer, access, offset_of(lowerer, access->location));
    if (!is_always_valid(access) && !is_in_scratch(lowerer, access->location->root))
        position.word = word_operation(lowerer->words, VLIW_MULTIPLY, position.word,
                                       lower_value(lowerer, access->operands[GUARD_OF]));
    return position;
}

static struct word *read_word(struct lowerer *lowerer, const struct expr *access,
                              struct word *address, const struct word_access *order)
{
    const struct expr *root = access->location->root;
    return is_in_scratch(lowerer, root)
               ? read_rows(lowerer->words, &lowerer->rows[root->number], address)
               : add_load(lowerer->words, address, 1, order);
}

static struct word *gather(struct lowerer *lowerer, const struct expr *load)
{
    struct words *words = lowerer->words;
    struct position position = safe_position(lowerer, load);
    struct word *parts[VLIW_MOST_LANES];
    words->place = load->place;
    for (uint32_t lane = 0; lane < position.word->lanes; lane++) {
        struct word *address = word_lane(words, position.word, lane);
        parts[lane] = read_word(lowerer, load, address, order_of(lowerer, load, true));
    }
    return word_operation(words, VLIW_SHIFT_RIGHT, word_join(words, parts, position.word->lanes),
                          position.shift);
}

static void scatter(struct lowerer *lowerer, const struct expr *store, struct word *value,
                    struct word *guard)
{
    struct words *words = lowerer->words;
    struct position position = safe_position(lowerer, store);
    bool is_whole = store->bits == WORD_BITS;
    const struct word_access *order = order_of(lowerer, store, is_whole);
    struct word *mask =
        word_with(words, VLIW_MULTIPLY, guard, UINT32_MAX >> (WORD_BITS - store->bits));
    mask = word_operation(words, VLIW_SHIFT_LEFT, mask, position.shift);
    value = word_operation(words, VLIW_SHIFT_LEFT, value, position.shift);
    value = word_operation(words, VLIW_AND, value, mask);
    struct word *kept = word_with(words, VLIW_XOR, mask, UINT32_MAX);
    words->place = store->place;
    for (uint32_t lane = 0; lane < store->lanes; lane++) {
        struct word *address = word_lane(words, position.word, lane);
        struct word *stored = word_lane(words, value, lane), *keeps = word_lane(words, kept, lane);
        if (!word_is(keeps, 0))
            stored = word_operation(
                words, VLIW_OR,
                word_operation(words, VLIW_AND, read_word(lowerer, store, address, order), keeps),
                stored);
        if (is_in_scratch(lowerer, store->location->root))
            write_rows(words, &lowerer->rows[store->location->root->number], address, stored);
        else
            add_store(words, address, stored, order);
    }
}

struct word *words_for_load(struct lowerer *lowerer, const struct expr *load)
{
    struct words *words = lowerer->words;
    struct linear offset = offset_of(lowerer, load->location);
    words->place = load->place;
    struct word *address = vector_address(lowerer, load), *bits;
    if (address)
        bits = add_load(words, address, load->lanes, order_of(lowerer, load, true));
    else if (is_packed(lowerer, &offset, load))
        bits = load_packed(lowerer, load, offset);
    else
        bits = gather(lowerer, load);
    return lower_wrap(words, bits, range_of_type(WORD_BITS, false), load->bits, load->is_signed);
}

void words_for_store(struct lowerer *lowerer, const struct expr *store)
{
    struct words *words = lowerer->words;
    const struct expr *stored = store->operands[STORED];
    struct word *value = word_spread(words, lower_value(lowerer, stored), store->lanes);
    struct word *guard = lower_value(lowerer, store->operands[GUARD_OF]);
    struct linear offset = offset_of(lowerer, store->location);
    words->place = store->place;
    struct word *address = vector_address(lowerer, store);
    if (address) {
        const struct word_access *order = order_of(lowerer, store, true);
        if (!word_is(guard, 1))
            value = word_select(words, guard, value, add_load(words, address, store->lanes, order));
        add_store(words, address, value, order);
    } else if (word_is(guard, 1) && is_packed(lowerer, &offset, store) &&
               offset.constant % WORD_BYTES == 0 && store->lanes * store->bits % WORD_BITS == 0) {
        store_packed(lowerer, store, offset,
                     lower_wrap(words, value, stored->range, store->bits, false));
    } else {
        scatter(lowerer, store, value, guard);
    }
}
