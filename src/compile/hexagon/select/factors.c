/* Packing scalars into the register that a vector multiplier takes them from. */
#include "compile/hexagon/select/vector.h"

#include "compile/region/fold.h"

/* Scalars that fill an aligned word of memory, in its order, are one load. */
static struct operand loaded_together(struct selector *s, struct expr *const *scalars,
                                      unsigned count, unsigned bits)
{
    const struct expr *first = unwrapped(scalars[0], bits);
    for (unsigned i = 0; i < count; i++) {
        const struct expr *load = unwrapped(scalars[i], bits);
        if (count * bits != WORD || load->kind != EXPR_LOAD || load->bits != bits ||
            load->region != s->scope->region || !is_constant(load->operands[GUARD_OF]) ||
            load->access.is_volatile ||
            !linear_same_terms(&load->location->address, &first->location->address) ||
            load->location->address.constant !=
                first->location->address.constant + i * bits / BYTE ||
            !is_unwritten(load->region, load->location))
            return NONE;
    }
    const struct location *word = location_of(first->location->address, WORD_BYTES, first->access);
    if (known_alignment(word, word->bytes) < word->bytes || word->address.constant % word->bytes)
        return NONE;
    const struct value *known = recall(s, first, AS_WHOLE_WORD);
    return known ? known->parts[0]
                 : remember_one(s, first, AS_WHOLE_WORD,
                                emit_access(s, load_syntax(WORD, false),
                                            address_of(s, word->address, word->bytes, true), NONE,
                                            NONE, word)
                                    ->results[0]);
}

struct operand packed(struct selector *s, struct expr *const *scalars, unsigned count,
                      unsigned bits)
{
    exact number = 0;
    bool is_known = true;
    for (unsigned at = 0; at < WORD / bits; at++) {
        is_known &= is_constant(scalars[at % count]);
        number |= exact_wrap(scalars[at % count]->number, bits, false) << at * bits;
    }
    if (is_known)
        return emit_number(s, (int64_t)number);
    struct operand word = loaded_together(s, scalars, count, bits);
    if (word.kind)
        return word;
    if (count > 2 && scalars[0] == scalars[1] && scalars[0] == scalars[2] &&
        scalars[0] == scalars[3])
        count = 1;
    word = word_of(s, unwrapped(scalars[0], bits));
    if (count == 1 && bits == BYTE)
        return EMIT(s, "Rd = vsplatb(Rs)", word);
    for (unsigned at = 1; at < count; at++)
        word = EMIT(s, "Rx = insert(Rs,#u5,#U5)", word, word_of(s, unwrapped(scalars[at], bits)),
                    number_operand(bits), number_operand(at * bits));
    return count * bits == HALF ? EMIT(s, "Rd = combine(Rt.l,Rs.l)", word, word) : word;
}
