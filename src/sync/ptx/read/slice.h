/* Keeps the instructions that use shared memory or synchronise, and those that they depend on. */
#ifndef SYNC_PTX_READ_SLICE_H
#define SYNC_PTX_READ_SLICE_H

#include "sync/ptx/read/kernel.h"

/* Call it again once a statement `has_twins`, to keep what that one stores. */
void ptx_slice(struct arena *arena, struct ptx_kernel *kernel);

/* Whether it may touch shared memory, or synchronise. */
static inline bool ptx_has_effect(const struct ptx_instruction *instruction)
{
    return instruction->opcode > PTX_TILE_STORE ||
           (instruction->opcode >= PTX_LOAD &&
            (instruction->space == SPACE_SHARED || instruction->space == SPACE_GENERIC));
}

#endif
