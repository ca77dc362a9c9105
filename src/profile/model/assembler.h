/* Writing x86-64 code for this process to run, through Zydis's encoder.
 *
 * There are two streams: the usual path, and the detours that it rarely jumps to. Each is written
 * in order, so every jump goes to an address that is already known.
 */
#ifndef PROFILE_MODEL_ASSEMBLER_H
#define PROFILE_MODEL_ASSEMBLER_H

#include "base/array.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

/* For the functions that native code calls, which run only where it does. */
#ifdef __x86_64__
#define FOR_NATIVE_CODE __attribute__((target("avx2,bmi,bmi2"), noinline))
#else
#define FOR_NATIVE_CODE
#endif

typedef ZydisEncoderOperand argument;
typedef void any_function(void);

enum { STREAM_BYTES = 64 << 20 };

struct assembler {
    uint8_t *memory;            /* of both streams */
    uint8_t *next, *other_next; /* in the stream that is being written, and in the other */
};

/* Returns false where the processor lacks AVX2, or the system gives no executable memory. */
bool profile_assembler_start(struct assembler *assembler);

/* Whether each stream has room for this many more instructions. */
bool profile_assembler_has_room(const struct assembler *assembler, size_t instructions);

/* The arguments are in Intel's order, the target first. */
#define EMIT(assembler, mnemonic, ...)                                                      \
    profile_assembler_emit(assembler, ZYDIS_MNEMONIC_##mnemonic, (argument[]){__VA_ARGS__}, \
                           COUNT_OF(((argument[]){__VA_ARGS__})))
#define EMIT_BARE(assembler, mnemonic) \
    profile_assembler_emit(assembler, ZYDIS_MNEMONIC_##mnemonic, NULL, 0)
void profile_assembler_emit(struct assembler *assembler, ZydisMnemonic mnemonic,
                            const argument *arguments, size_t count);

/* May overwrite RAX. */
void profile_assembler_call(struct assembler *assembler, any_function *function);

/* Starts a function, and returns it. */
any_function *profile_assembler_function(struct assembler *assembler);

/* Goes on writing in the other stream. */
void profile_assembler_switch(struct assembler *assembler);

/* Each ends a detour, and goes on with the usual path. The first jumps back to it. The second
 * leaves room for that jump, and returns an assembler that writes there. */
void profile_assembler_rejoin(struct assembler *assembler);
struct assembler profile_assembler_leave_gap(struct assembler *assembler);

#define REGISTER(name) in_register(ZYDIS_REGISTER_##name)

static inline argument in_register(ZydisRegister name)
{
    return (argument){ZYDIS_OPERAND_TYPE_REGISTER, .reg = {name}};
}

static inline argument in_memory(argument base, size_t offset, size_t bytes)
{
    return (argument){
        ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {base.reg.value, .displacement = (int64_t)offset, .size = (uint16_t)bytes}};
}

static inline argument indexed(argument place, argument index, unsigned scale, size_t offset)
{
    place.mem.index = index.reg.value;
    place.mem.scale = (uint8_t)scale;
    place.mem.displacement += (int64_t)offset;
    return place;
}

/* As LEA takes it. */
static inline argument address_of(argument place)
{
    place.mem.size = sizeof(void *);
    return place;
}

static inline argument constant(int64_t value)
{
    return (argument){ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value};
}

static inline argument pointer_to(const void *place)
{
    return constant((intptr_t)place);
}

/* The target of a jump to what the other stream gets next. */
static inline argument other_stream(const struct assembler *assembler)
{
    return pointer_to(assembler->other_next);
}

#endif
