/* What the files of the x86-64 decoder share. */
#ifndef PROFILE_DECODE_X86_H
#define PROFILE_DECODE_X86_H

#include "profile/decode/instruction.h"

#include <Zydis/Zydis.h>

enum x86_register {
    X86_RAX,
    X86_RCX,
    X86_RDX,
    X86_RBX,
    X86_RSP,
    X86_RBP,
    X86_RSI,
    X86_RDI,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_YMM0 = 16, /* the last byte that is followed stands for the upper half of zmm too */
    X86_FLAGS = X86_YMM0 + 32,
    X86_FLOAT_FLAGS,
    X86_K0,
    X86_MM0 = X86_K0 + 8,
    X86_ST0 = X86_MM0 + 8,
    /* What an x87 instruction pushes stays here until the stack has moved. */
    X86_PUSHED = X86_ST0 + 8,
    X86_NO_REGISTER
};

enum { X86_VEX_REGISTERS = 16, X86_STACK_REGISTERS = 8, XMM_BYTES = 0xFFFF };

struct x86_instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    bool is_vex, is_evex; /* the second implies the first */
    const char *stem;     /* the mnemonic, without the v of a VEX form */
};

/* With Zydis's status. */
ZyanStatus profile_x86_decode(struct code code, struct x86_instruction *x86);
bool profile_x86_is_control(const struct x86_instruction *x86);

/* Registers and memory that an instruction uses, before it is split into operations. */
struct x86_uses {
    struct operands sources, targets, load_address, store_address;
    bool loads, stores;
    unsigned access_bytes; /* of the memory operands together */
};

/* Also sets the traits that the addresses show. */
void profile_x86_find_uses(const struct x86_instruction *x86, struct x86_uses *uses,
                           struct instruction *out);

/* X86_NO_REGISTER for one that is not followed. */
unsigned profile_x86_register(ZydisRegister name);
void profile_x86_add_register(struct operands *operands, ZydisRegister name);

/* Whether the stem is, or starts with, one of some names that spaces divide. */
bool profile_x86_is(const struct x86_instruction *x86, const char *names);
bool profile_x86_starts(const struct x86_instruction *x86, const char *prefixes);

/* The bytes of a vector register that operand `index` reads, and that it writes. */
uint32_t profile_x86_bytes_read(const struct x86_instruction *x86, unsigned index);
uint32_t profile_x86_bytes_written(const struct x86_instruction *x86, unsigned index);

/* Sets the FLOPs of `out`, and returns the latency of the arithmetic. */
enum latency profile_x86_cost(const struct x86_instruction *x86, struct instruction *out);

#endif
