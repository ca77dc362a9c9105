/* The encodings, as in volume 2 of Intel's manual. The moves of general registers are most of a
 * copy, and are written out here for speed. */
#include "profile/tracer/emitter.h"

#include <assert.h>

enum { GS = 0x65, REX_W = 0x48, STORE = 0x89, LOAD = 0x8B, ABSOLUTE = 0x25 };

static uint8_t rex(unsigned reg, unsigned base)
{
    return (uint8_t)(REX_W | reg >> 3 << 2 | base >> 3);
}

static uint8_t modrm(unsigned mod, unsigned reg, unsigned rm)
{
    return (uint8_t)(mod << 6 | (reg & 7) << 3 | (rm & 7));
}

void emit_jump(struct emitter *emitter, uint64_t target)
{
    EMIT(emitter, 0xE9);
    emit_distance(emitter, target);
}

void emit_constant(struct emitter *emitter, unsigned into, uint64_t value)
{
    EMIT(emitter, rex(0, into), 0xB8 | (into & 7));
    emit_number(emitter, value, sizeof value);
}

uint8_t *emit_add(struct emitter *emitter, unsigned into)
{
    EMIT(emitter, rex(into, into), 0x8D, modrm(1, into, into), 0); /* lea into, [into + byte] */
    return emitter->next - 1;
}

void emit_save(struct emitter *emitter, size_t offset, unsigned from)
{
    EMIT(emitter, GS, rex(from, 0), STORE, modrm(0, from, X86_RSP), ABSOLUTE);
    emit_number(emitter, offset, sizeof(int32_t));
}

void emit_restore(struct emitter *emitter, unsigned into, size_t offset)
{
    EMIT(emitter, GS, rex(into, 0), LOAD, modrm(0, into, X86_RSP), ABSOLUTE);
    emit_number(emitter, offset, sizeof(int32_t));
}

void emit_log(struct emitter *emitter, unsigned base, int32_t offset, ZydisRegister from,
              bool is_wide)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(from);
    if (class == ZYDIS_REGCLASS_GPR64) {
        unsigned number = (unsigned)ZydisRegisterGetId(from);
        EMIT(emitter, GS, rex(number, base), STORE, modrm(2, number, base));
        emit_number(emitter, (uint32_t)offset, sizeof offset);
        return;
    }
    /* kmovq needs AVX512BW, which an instruction with more than 16 elements has too. */
    bool is_mask = class == ZYDIS_REGCLASS_MASK, is_evex = class == ZYDIS_REGCLASS_ZMM;
    unsigned bits =
        is_mask && !is_wide ? 16 : ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, from);
    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .mnemonic = is_evex    ? ZYDIS_MNEMONIC_VMOVDQU64
                    : !is_mask ? ZYDIS_MNEMONIC_VMOVDQU
                    : is_wide  ? ZYDIS_MNEMONIC_KMOVQ
                               : ZYDIS_MNEMONIC_KMOVW,
        .prefixes = ZYDIS_ATTRIB_HAS_SEGMENT_GS,
        .operands = {{ZYDIS_OPERAND_TYPE_MEMORY,
                      .mem = {ZYDIS_REGISTER_RAX + base, .displacement = offset, .size = bits / 8}},
                     {ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = is_evex ? ZYDIS_REGISTER_K0 : from},
                     {ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = from}},
        .operand_count = is_evex ? 3 : 2,
    };
    ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;
    ZyanStatus status = ZydisEncoderEncodeInstruction(&request, emitter->next, &length);
    assert(ZYAN_SUCCESS(status));
    emitter->next += ZYAN_SUCCESS(status) ? length : 0;
}

void emit_load_rax(struct emitter *emitter, uint64_t address, size_t bytes)
{
    if (bytes < sizeof(uint32_t))
        EMIT(emitter, 0xB8, 0, 0, 0, 0); /* mov eax, 0 */
    if (bytes == sizeof(uint16_t) || bytes == sizeof(uint64_t))
        EMIT(emitter, bytes == sizeof(uint16_t) ? 0x66 : REX_W);
    EMIT(emitter, bytes == 1 ? 0xA0 : 0xA1);
    emit_number(emitter, address, sizeof address);
}

void emit_jump_unless_rax_is(struct emitter *emitter, uint64_t value, uint64_t target)
{
    emit_constant(emitter, X86_RCX, -value);
    EMIT(emitter, REX_W, 0x8D, 0x0C, 0x01); /* lea rcx, [rcx + rax] */
    EMIT(emitter, 0xE3, JUMP_BYTES);        /* jrcxz */
    emit_jump(emitter, target);
}
