/* Executable memory, and instructions in it. */
#include "profile/model/assembler.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

enum { FUNCTION_ALIGNMENT = 32 };

bool profile_assembler_start(struct assembler *assembler)
{
    *assembler = (struct assembler){0};
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return false;
    uint8_t *memory = mmap(NULL, 2 * STREAM_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    /* A sanitizer looks at the bytes before a function. */
    if (memory != MAP_FAILED)
        *assembler = (struct assembler){memory, memory + FUNCTION_ALIGNMENT, memory + STREAM_BYTES};
#endif
    return assembler->memory;
}

bool profile_assembler_has_room(const struct assembler *assembler, size_t instructions)
{
    size_t most_used = STREAM_BYTES - instructions * ZYDIS_MAX_INSTRUCTION_LENGTH;
    return assembler->memory && (size_t)(assembler->next - assembler->memory) < most_used &&
           (size_t)(assembler->other_next - assembler->memory) - STREAM_BYTES < most_used;
}

void profile_assembler_emit(struct assembler *assembler, ZydisMnemonic mnemonic,
                            const argument *arguments, size_t count)
{
    ZydisEncoderRequest request = {ZYDIS_MACHINE_MODE_LONG_64,
                                   ZYDIS_ENCODABLE_ENCODING_LEGACY | ZYDIS_ENCODABLE_ENCODING_VEX,
                                   mnemonic, .operand_count = (uint8_t)count};
    for (size_t i = 0; i < count; i++)
        request.operands[i] = arguments[i];
    ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;
    ZyanStatus status = ZydisEncoderEncodeInstructionAbsolute(&request, assembler->next, &length,
                                                              (uintptr_t)assembler->next);
    assert(ZYAN_SUCCESS(status));
    assembler->next += length;
}

void profile_assembler_call(struct assembler *assembler, any_function *function)
{
    argument target = constant((intptr_t)function);
    int64_t distance = target.imm.s - (intptr_t)assembler->next;
    if (distance < INT32_MIN + ZYDIS_MAX_INSTRUCTION_LENGTH || distance > INT32_MAX) {
        EMIT(assembler, MOV, REGISTER(RAX), target);
        target = REGISTER(RAX);
    }
    EMIT(assembler, CALL, target);
}

any_function *profile_assembler_function(struct assembler *assembler)
{
    assembler->next += -(uintptr_t)assembler->next % FUNCTION_ALIGNMENT;
    any_function *function;
    memcpy(&function, &assembler->next, sizeof function);
    return function;
}

void profile_assembler_switch(struct assembler *assembler)
{
    uint8_t *next = assembler->next;
    assembler->next = assembler->other_next;
    assembler->other_next = next;
}

void profile_assembler_rejoin(struct assembler *assembler)
{
    EMIT(assembler, JMP, other_stream(assembler));
    profile_assembler_switch(assembler);
}

struct assembler profile_assembler_leave_gap(struct assembler *assembler)
{
    struct assembler gap = *assembler;
    profile_assembler_rejoin(assembler); /* no jump between the streams is longer than another */
    return gap;
}
