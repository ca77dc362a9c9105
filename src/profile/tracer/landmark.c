/* Writing a landmark's stub, and swapping its instruction while other threads may run. */
#include "profile/tracer/space.h"

#include <stdlib.h>

enum { STUB_BYTES = 128, NEAR = 1 << 30, CALL = 0xE8, JUMP = 0xE9 };

static bool is_near(uint64_t left, uint64_t right)
{
    return llabs((int64_t)(left - right)) < NEAR;
}

/* As the kernel patches its own code: a breakpoint stands in while the rest is written. */
static void swap_in(const struct space *space, const uint8_t *bytes)
{
    uint64_t address = space->landmark.address;
    tracee_write(space->memory, address, &(uint8_t){BREAKPOINT_BYTE}, 1);
    tracee_write(space->memory, address + 1, bytes + 1, JUMP_BYTES - 1);
    tracee_write(space->memory, address, bytes, 1);
}

static void write_count(struct emitter *code, uint64_t counter)
{
    EMIT(code, 0x48, 0x8D, 0x64, 0x24, (uint8_t)-RED_ZONE, 0x50); /* lea rsp, [rsp-]; push rax */
    emit_load_rax(code, counter, sizeof counter);
    EMIT(code, 0x48, 0x8D, 0x40, 1, 0x48, 0xA3); /* lea rax, [rax + 1]; mov [counter], rax */
    emit_number(code, counter, sizeof counter);
    EMIT(code, 0x58, 0x48, 0x8D, 0xA4, 0x24, RED_ZONE, 0, 0, 0); /* pop rax; lea rsp, [rsp+] */
}

/* Returns false for an instruction that cannot be moved there. */
static bool write_moved(struct emitter *code, const struct x86_instruction *x86,
                        const uint8_t *bytes, uint64_t address)
{
    const ZydisDecodedInstruction *decoded = &x86->decoded;
    bool is_call = decoded->meta.category == ZYDIS_CATEGORY_CALL;
    if (decoded->length < JUMP_BYTES || (is_call && (*bytes != CALL)))
        return false;
    uint8_t *moved = code->next;
    int64_t shift = (int64_t)(address - emitter_address(code));
    emit_bytes(code, bytes, decoded->length);
    emit_jump(code, address + decoded->length);
    if (is_call) /* the stub is called in its place */
        *moved = JUMP;
    if (!(decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return true;
    bool is_jump = decoded->raw.imm[0].is_relative;
    int64_t distance = shift + (is_jump ? decoded->raw.imm[0].value.s : decoded->raw.disp.value);
    memcpy(moved + (is_jump ? decoded->raw.imm[0].offset : decoded->raw.disp.offset), &distance,
           sizeof(int32_t));
    return distance == (int32_t)distance && (!is_jump || decoded->raw.imm[0].size == 32);
}

static bool set_at(struct space *space, uint64_t pad, uint64_t address, const uint8_t *bytes,
                   size_t length)
{
    struct landmark *landmark = &space->landmark;
    /* The counters have the other half: a store beside running code would stall it. */
    uint64_t stub = pad + landmark->used, counter = stub + PAD_BYTES / 2;
    uint8_t stub_bytes[STUB_BYTES], present[JUMP_BYTES], jump[JUMP_BYTES];
    struct emitter code = {stub_bytes, stub_bytes, stub};
    struct x86_instruction x86;
    write_count(&code, counter);
    uint64_t moved_to = emitter_address(&code);
    if (!copier_decode(bytes, length, &x86) || !write_moved(&code, &x86, bytes, address) ||
        breakpoints_at(&space->breakpoints, address) ||
        tracee_read(space->memory, address, present, JUMP_BYTES) != JUMP_BYTES ||
        memcmp(present, bytes, JUMP_BYTES) != 0 ||
        !tracee_write(space->memory, stub, stub_bytes, (size_t)(code.next - stub_bytes)))
        return false;
    emit_jump(&(struct emitter){jump, jump, address}, stub);
    *jump = *bytes == CALL ? CALL : JUMP;
    landmark->used += STUB_BYTES;
    landmark->address = address;
    landmark->counter = counter;
    landmark->moved_to = moved_to;
    landmark->is_set = true;
    memcpy(landmark->original, bytes, JUMP_BYTES);
    swap_in(space, jump);
    return true;
}

/* Code that is made at run time may be read or moved by its maker, so it is left alone. */
bool landmark_set(struct space *space, const struct traced_block *traced, uint64_t end)
{
    const struct block_source *source = &traced->block->source;
    const struct mapping *mapping = profile_address_map_find(&space->map, source->address);
    if (!mapping || !*mapping->path || !mapping->is_private || mapping->is_writable ||
        traced->handling != HANDLING_COPY || space->landmark.used == PAD_BYTES / 2)
        return false;
    for (const uint64_t *pad = space->landmark.pads; pad < space->landmark.pads + PADS; pad++)
        for (size_t i = 0, at = 0; source->address + at < end; at += source->lengths[i++])
            if (*pad && is_near(*pad, source->address) &&
                set_at(space, *pad, source->address + at, source->bytes + at, source->lengths[i]))
                return true;
    return false;
}

uint64_t landmark_place_of(const struct space *space, uint64_t address)
{
    const struct landmark *landmark = &space->landmark;
    return address - (landmark->counter - PAD_BYTES / 2) < STUB_BYTES ? landmark->address : address;
}

uint64_t landmark_count(const struct space *space)
{
    uint64_t count = 0;
    tracee_read(space->memory, space->landmark.counter, &count, sizeof count);
    return count;
}

void landmark_lift(struct space *space)
{
    struct landmark *landmark = &space->landmark;
    uint8_t jump[JUMP_BYTES];
    int32_t distance;
    if (!landmark->is_set)
        return;
    landmark->is_set = false;
    if (tracee_read(space->memory, landmark->address, jump, sizeof jump) != sizeof jump)
        return;
    /* Its library may have been unloaded meanwhile. */
    memcpy(&distance, jump + 1, sizeof distance);
    if (landmark->address + JUMP_BYTES + (uint64_t)distance == landmark->counter - PAD_BYTES / 2)
        swap_in(space, landmark->original);
}
