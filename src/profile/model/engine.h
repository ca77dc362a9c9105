/* The streaming models as one: blocks and their accesses go in, and the record fills up.
 *
 * The engine knows nothing of the emulator. A block is decoded once. While it runs, its accesses
 * are only noted; when the next block starts, it is replayed through every model.
 * One thread at a time may call the functions here, except for core_note_access.
 */
#ifndef PROFILE_MODEL_ENGINE_H
#define PROFILE_MODEL_ENGINE_H

#include "profile/model/rename.h"
#include "profile/model/shadow.h"

enum { MOST_BLOCK_INSTRUCTIONS = 512, MOST_INSTRUCTION_BYTES = 15, MOST_ACCESSES = 1 << 16 };

struct engine;

/* What the models keep for one thread. */
struct core {
    struct access *last_access, *accesses_end;
    struct access *accesses; /* the entry before the first matches no instruction */
    struct core_results *results;
    struct timing *timing;
    uint64_t stack_address;
    struct graph_registers {
        struct layout layout;
        graph_reach *slots;
    } registers[MOST_GRAPHS];
};

struct block_source {
    uint64_t address;
    uint16_t module;
    uint64_t file_offset;
    uint32_t mode;
    /* After the last instruction, `bytes` has up to MOST_INSTRUCTION_BYTES more that may follow. */
    const uint8_t *bytes, *lengths;
    size_t byte_count, instruction_count;
};

enum treatment {
    TREAT_MEASURE,
    TREAT_PASS, /* dependencies go through it and it uses the caches, but it is not counted */
    TREAT_WARM, /* it only uses the default model's caches */
    TREAT_IGNORE
};

/* The record's settings must be filled in, and the rest zero. */
struct engine *profile_engine_create(struct record *record, decoder *decode);
void profile_engine_destroy(struct engine *engine);

/* A core that can only note accesses. */
struct core *profile_core_create(struct arena *arena);

/* Each returns NULL where the record is full. The same source gives the same block. */
struct core *profile_engine_add_core(struct engine *engine);
struct block *profile_engine_block(struct engine *engine, const struct block_source *source);

/* Uses up the accesses that the core has noted. Returns false where the record is full. */
bool profile_engine_replay(struct engine *engine, struct core *core, struct block *block,
                           uint64_t next_address, enum treatment treatment);

/* For memory that the kernel has written, mapped or unmapped. */
void profile_engine_forget(struct engine *engine, uint64_t address, uint64_t size);

ALWAYS_INLINE void core_drop_accesses(struct core *core)
{
    core->last_access = core->accesses - 1;
}

/* For an instruction that makes one narrow access. There is always room for these. Only the first
 * report counts, since QEMU 7.2 loads 16 bytes for a scalar multiply-add. */
ALWAYS_INLINE void core_note_sole_access(struct core *core, const struct access *shape,
                                         uint64_t address)
{
    if (RARELY(core->last_access->instruction == shape->instruction))
        return;
    struct access *access = ++core->last_access;
    *access = *shape;
    access->address = address;
}

/* The emulator reports a wide access in pieces. */
ALWAYS_INLINE void core_note_access(struct core *core, unsigned instruction, uint64_t address,
                                    unsigned size, bool is_store)
{
    struct access *last = core->last_access;
    if (last->instruction == instruction && last->is_store == is_store &&
        last->address + last->size == address && last->size + size <= MOST_ACCESS_BYTES) {
        last->size += size;
    } else if (++last < core->accesses_end) {
        *last = (struct access){address, (uint16_t)instruction, (uint8_t)size, is_store};
        core->last_access = last;
    }
}

/* Between threads, the emulator reports an atomic as its store alone. */
ALWAYS_INLINE void core_note_atomic(struct core *core, unsigned instruction, uint64_t address,
                                    unsigned size, bool is_store)
{
    if (is_store && core->last_access->instruction != instruction)
        core_note_access(core, instruction, address, size, false);
    core_note_access(core, instruction, address, size, is_store);
}

#endif
