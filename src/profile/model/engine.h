/* The streaming models as one: blocks and their accesses go in, and the record fills up.
 *
 * The engine knows nothing of the emulator. A block is decoded once. While it runs, its accesses
 * are only noted; when the next block starts, it is replayed through every model: by interpreters
 * at first, and by native code once it is hot.
 * One thread at a time may call the functions here, though any may note accesses.
 */
#ifndef PROFILE_MODEL_ENGINE_H
#define PROFILE_MODEL_ENGINE_H

#include "profile/model/core.h"

enum treatment {
    TREAT_MEASURE,
    TREAT_PASS, /* dependencies go through it and it uses the caches, but it is not counted */
    TREAT_WARM, /* it only uses the default model's caches */
    TREAT_IGNORE
};

/* The record's settings must be filled in, and the rest zero. An engine is never freed: the
 * emulator that it runs in ends without warning. */
struct engine *profile_engine_create(struct record *record, decoder *decode);

/* A core that can only note accesses. */
struct core *profile_core_create(struct arena *arena);

/* Each returns NULL where the record is full. The same source gives the same block. */
struct core *profile_engine_add_core(struct engine *engine);
struct block *profile_engine_block(struct engine *engine, const struct block_source *source);
struct block *profile_engine_block_in_mode(struct engine *engine, struct block *block,
                                           uint32_t mode);

/* Uses up the accesses that the core has noted. Returns false where the record is full. A block's
 * `measure` may be called in its place, as long as this is called once in a while. */
bool profile_engine_replay(struct engine *engine, struct core *core, struct block *block,
                           uint64_t next_address, enum treatment treatment);

/* For memory that the kernel has written, mapped or unmapped. */
void profile_engine_forget(struct engine *engine, uint64_t address, uint64_t size);

#endif
