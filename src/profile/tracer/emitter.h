/* Writing the few x86-64 instructions that the tracer adds to a program. None changes the flags.
 * Registers go by their numbers in an instruction, as in `enum x86_register`. */
#ifndef PROFILE_TRACER_EMITTER_H
#define PROFILE_TRACER_EMITTER_H

#include "profile/decode/x86.h"

#include <string.h>

struct emitter {
    uint8_t *first, *next;
    uint64_t address; /* where `first` will be */
};

enum { JUMP_BYTES = 5 };

static inline uint64_t emitter_address(const struct emitter *emitter)
{
    return emitter->address + (uint64_t)(emitter->next - emitter->first);
}

static inline void emit_bytes(struct emitter *emitter, const void *bytes, size_t length)
{
    memcpy(emitter->next, bytes, length);
    emitter->next += length;
}

#define EMIT(emitter, ...) \
    emit_bytes(emitter, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

/* The low bytes of a number. */
static inline void emit_number(struct emitter *emitter, uint64_t number, size_t bytes)
{
    emit_bytes(emitter, &number, bytes);
}

/* The last four bytes of an instruction that names `target` from its own end. */
static inline void emit_distance(struct emitter *emitter, uint64_t target)
{
    emit_number(emitter, target - emitter_address(emitter) - sizeof(int32_t), sizeof(int32_t));
}

/* A distance of 0, and an emitter with which emit_distance can fill it in later. */
static inline struct emitter emit_open_distance(struct emitter *emitter)
{
    struct emitter open = *emitter;
    emit_number(emitter, 0, sizeof(int32_t));
    return open;
}

void emit_jump(struct emitter *emitter, uint64_t target);
void emit_constant(struct emitter *emitter, unsigned into, uint64_t value);

/* Adds to a register other than rsp and r12. Returns the byte that says how much, which is 0. */
uint8_t *emit_add(struct emitter *emitter, unsigned into);

/* Moves between a general register and gs:[offset]. */
void emit_save(struct emitter *emitter, size_t offset, unsigned from);
void emit_restore(struct emitter *emitter, unsigned into, size_t offset);

/* Stores any register at gs:[base + offset]. Of a mask, `is_wide` takes more than 16 bits. */
void emit_log(struct emitter *emitter, unsigned base, int32_t offset, ZydisRegister from,
              bool is_wide);

/* Loads rax from an address, with zeros above its 1, 2, 4 or 8 bytes. */
void emit_load_rax(struct emitter *emitter, uint64_t address, size_t bytes);

/* Jumps unless rax has a value. It uses rcx. */
void emit_jump_unless_rax_is(struct emitter *emitter, uint64_t value, uint64_t target);

#endif
