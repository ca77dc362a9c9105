/* Selecting scalar loads and stores. A guard is a predicate on the instruction. */
#include "compile/hexagon/select/scalar.h"

#include "compile/region/fold.h"

enum { MOST_MEMORY_ADDEND = 31 };

const char *load_syntax(unsigned bits, bool is_signed)
{
    static const char *const loads[][2] = {{"Rd = memub(@)", "Rd = memb(@)"},
                                           {"Rd = memuh(@)", "Rd = memh(@)"},
                                           {"Rd = memw(@)", "Rd = memw(@)"},
                                           {"Rdd = memd(@)", "Rdd = memd(@)"}};
    return loads[exact_log2(bits / BYTE)][is_signed];
}

const char *store_syntax(unsigned bits)
{
    static const char *const stores[] = {"memb(@) = Rt", "memh(@) = Rt", "memw(@) = Rt",
                                         "memd(@) = Rtt"};
    return stores[exact_log2(bits / BYTE)];
}

static struct instruction *emit_guarded(struct selector *s, const struct expr *access,
                                        const char *syntax, struct operand value)
{
    struct expr *guard = access->operands[GUARD_OF];
    struct operand predicate = is_constant(guard) ? NONE : predicate_of(s, guard);
    struct address address =
        address_of(s, access->location->address, access->location->bytes, true);
    if (predicate.kind)
        syntax = arena_format(s->arena, "if (P%c) %s", value.kind || address.index.kind ? 'v' : 't',
                              syntax);
    s->place = access->place;
    return emit_access(s, syntax, address, predicate, value, access->location);
}

struct operand select_scalar_load(struct selector *s, struct expr *load)
{
    struct operand value =
        emit_guarded(s, load, load_syntax(load->bits, load->is_signed), NONE)->results[0];
    /* A load that does not happen must still be within its type, which may bound a subscript. */
    if (is_constant(load->operands[GUARD_OF]) || load->bits >= WORD)
        return value;
    return EMIT_AS(s, load->is_signed ? "s" : "z",
                   load->bits == BYTE ? "Rd = $xtb(Rs)" : "Rd = $xth(Rs)", value);
}

/* Whether this is the load of the store's own place, and nothing else needs it. */
static bool is_old_value(const struct selector *s, struct expr *value, const struct expr *store)
{
    for (; value->kind == EXPR_WRAP && value->bits >= store->bits; value = value->operands[0])
        if (!is_single_use(s, value))
            return false;
    return value->kind == EXPR_LOAD && value->region == store->region && is_single_use(s, value) &&
           is_same_location(value->location, store->location) && !recall(s, value, AS_WORD);
}

static const char *const SIGNS[EXPR_KINDS] = {
    [EXPR_ADD] = "+", [EXPR_SUBTRACT] = "-", [EXPR_AND] = "&", [EXPR_OR] = "|"};

struct expr *load_updated_by(const struct selector *s, const struct expr *store)
{
    struct expr *stored = store->operands[STORED], *update = unwrapped(stored, store->bits);
    if (!SIGNS[update->kind] || store->bits > WORD || !is_constant(store->operands[GUARD_OF]) ||
        !is_single_use(s, stored) || !is_single_use(s, update))
        return NULL;
    for (int side = 0; side <= (update->kind != EXPR_SUBTRACT); side++)
        if (is_old_value(s, update->operands[side], store))
            return unwrapped(update->operands[side], store->bits);
    return NULL;
}

void select_memory_operation(struct selector *s, const struct expr *store, const struct expr *load)
{
    struct expr *update = unwrapped(store->operands[STORED], store->bits);
    struct expr *change = update->operands[unwrapped(update->operands[0], store->bits) == load];
    bool is_immediate = update->kind == EXPR_ADD && is_constant(change) && change->number > 0 &&
                        change->number <= MOST_MEMORY_ADDEND;
    struct operand operand =
        is_immediate ? number_operand((int64_t)change->number) : word_of(s, change);
    const char *syntax =
        arena_format(s->arena, "mem%c(@) %s= %s", "bhw"[exact_log2(store->bits / BYTE)],
                     SIGNS[update->kind], is_immediate ? "#U5" : "Rt");
    emit_access(s, syntax, address_of(s, store->location->address, store->location->bytes, false),
                NONE, operand, store->location);
}

void select_scalar_store(struct selector *s, const struct expr *store)
{
    struct expr *value = unwrapped(store->operands[STORED], store->bits);
    emit_guarded(s, store, store_syntax(store->bits),
                 store->bits > WORD ? double_of(s, value) : word_of(s, value));
}
