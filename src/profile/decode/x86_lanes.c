/* Which bytes of its vector registers an x86 instruction uses.
 *
 * Zydis gives an operand's size but not its place, so the instructions that move lanes about are
 * listed here. One that picks lanes by run-time values reads its whole operands.
 */
#include "profile/decode/x86.h"

#include <string.h>

enum { LOW_HALVES = 0x00FF00FF, LOW_QUAD = 0xFF, HIGH_QUAD = 0xFF00 };
#define HIGH_HALVES 0xFF00FF00U

static uint32_t lane(unsigned bytes, unsigned index)
{
    return low_bytes(bytes) << bytes * index;
}

static unsigned immediate(const struct x86_instruction *x86)
{
    return (unsigned)x86->decoded.raw.imm[0].value.u & 0xFF;
}

/* The element that pinsr, pextr, insertps or extractps names. */
static uint32_t named_element(const struct x86_instruction *x86)
{
    if (profile_x86_is(x86, "insertps"))
        return lane(4, immediate(x86) >> 4 & 3);
    char suffix = x86->stem[strlen(x86->stem) - 1];
    unsigned bytes = suffix == 'b' ? 1 : suffix == 'w' ? 2 : suffix == 'q' ? 8 : 4;
    return lane(bytes, immediate(x86) % (16 / bytes));
}

/* The elements whose bits are set, with eight bits used again where there are more elements. */
static uint32_t chosen_elements(unsigned bytes, unsigned bits)
{
    uint32_t chosen = 0;
    for (unsigned i = 0; i < REGISTER_BYTES / bytes; i++)
        if (bits >> i % 8 & 1)
            chosen |= lane(bytes, i);
    return chosen;
}

/* In both halves of a register, the 4-byte elements that `count` 2-bit selectors name. */
static uint32_t selected_words(unsigned selectors, unsigned count)
{
    uint32_t selected = 0;
    for (unsigned i = 0; i < count; i++)
        selected |= lane(4, selectors >> 2 * i & 3);
    return selected | selected << 16;
}

static uint32_t shuffled_bytes(const struct x86_instruction *x86, bool is_first)
{
    unsigned bits = immediate(x86);
    if (profile_x86_is(x86, "pshufd"))
        return selected_words(bits, 4);
    if (profile_x86_is(x86, "shufps"))
        return selected_words(is_first ? bits : bits >> 4, 2);
    if (profile_x86_is(x86, "shufpd"))
        return lane(8, bits >> !is_first & 1) | lane(8, 2 + (bits >> (2 + !is_first) & 1));
    unsigned bytes = profile_x86_is(x86, "blendpd") ? 8 : profile_x86_is(x86, "pblendw") ? 2 : 4;
    return chosen_elements(bytes, is_first ? ~bits : bits);
}

static uint32_t inserted_bytes(const struct x86_instruction *x86)
{
    uint32_t zeroed = profile_x86_is(x86, "insertps") ? chosen_elements(4, immediate(x86) & 15) : 0;
    return named_element(x86) | (zeroed & XMM_BYTES);
}

/* A VEX scalar instruction copies the rest of its first source: vaddsd rest, first, second. */
static uint32_t bytes_copied(const struct x86_instruction *x86)
{
    if (profile_x86_is(x86, "movsd sqrtsd roundsd cvtsi2sd cvtss2sd movlpd movlps"))
        return HIGH_QUAD;
    if (profile_x86_is(x86, "movss sqrtss roundss cvtsi2ss cvtsd2ss rcpss rsqrtss"))
        return XMM_BYTES & ~low_bytes(4);
    return 0;
}

/* Zero where the operand's size says it all. */
static uint32_t placed_bytes(const struct x86_instruction *x86, unsigned index, bool is_first)
{
    bool stores = x86->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (profile_x86_starts(x86, "unpckh punpckh") || profile_x86_is(x86, "movhlps"))
        return HIGH_HALVES;
    if (profile_x86_starts(x86, "unpckl punpckl") || profile_x86_is(x86, "movlhps movddup"))
        return LOW_HALVES;
    if (profile_x86_is(x86, "movhps movhpd"))
        return stores ? HIGH_QUAD : LOW_QUAD;
    if (profile_x86_starts(x86, "pextr extractps"))
        return named_element(x86);
    if (profile_x86_starts(x86, "pinsr insertps"))
        return is_first ? ~inserted_bytes(x86) : lane(4, immediate(x86) >> 6);
    if (profile_x86_is(x86, "extractf128 extracti128"))
        return lane(16, immediate(x86) & 1);
    if (profile_x86_is(x86, "insertf128 inserti128") && is_first)
        return ~lane(16, immediate(x86) & 1);
    if (profile_x86_is(x86, "pshufd shufps shufpd blendps blendpd pblendw pblendd"))
        return shuffled_bytes(x86, is_first);
    if (profile_x86_is(x86, "broadcastsd comisd ucomisd"))
        return low_bytes(8);
    if (profile_x86_is(x86, "broadcastss comiss ucomiss"))
        return low_bytes(4);
    return x86->is_vex && index == 1 && x86->decoded.operand_count_visible > 2 ? bytes_copied(x86)
                                                                               : 0;
}

uint32_t profile_x86_bytes_read(const struct x86_instruction *x86, unsigned index)
{
    const ZydisDecodedOperand *operand = &x86->operands[index];
    /* Zydis has these read their destination, which they only merge into. */
    if (!x86->is_vex && index == 0 && profile_x86_starts(x86, "cvtsi2s pinsr insertps"))
        return 0;
    uint32_t placed = placed_bytes(x86, index, index == (x86->is_vex ? 1 : 0));
    unsigned register_bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    return placed ? placed & low_bytes(register_bits / 8) : low_bytes(operand->size / 8);
}

uint32_t profile_x86_bytes_written(const struct x86_instruction *x86, unsigned index)
{
    if (x86->is_vex)
        return ALL_BYTES;
    if (profile_x86_is(x86, "movhps movhpd movlhps"))
        return HIGH_QUAD;
    if (profile_x86_starts(x86, "pinsr insertps"))
        return inserted_bytes(x86);
    return low_bytes(x86->operands[index].size / 8);
}
