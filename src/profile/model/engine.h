/* The streaming models as one: blocks and their accesses go in, and the record fills up.
 *
 * The engine knows nothing of how the program is run. A block is decoded once. The accesses of one
 * run of it are noted in a core, and then it is replayed through every model.
 * One thread at a time may call the functions here, though any may note accesses.
 */
#ifndef PROFILE_MODEL_ENGINE_H
#define PROFILE_MODEL_ENGINE_H

#include "profile/model/core.h"
#include "profile/model/guide.h"

enum treatment {
    TREAT_MEASURE,
    TREAT_PASS, /* dependencies go through it and it uses the caches, but it is not counted */
    TREAT_WARM, /* it only uses the default model's caches */
    TREAT_IGNORE
};

/* The record's settings must be filled in, and the rest zero. An engine is never freed: the
 * process that it runs in ends without warning. */
struct engine *profile_engine_create(struct record *record, decoder *decode);

/* A core that can only note accesses. */
struct core *profile_core_create(struct arena *arena);

/* Each returns NULL where the record is full. The same source gives the same block. */
struct core *profile_engine_add_core(struct engine *engine);
struct block *profile_engine_block(struct engine *engine, const struct block_source *source);
struct block *profile_engine_block_in_mode(struct engine *engine, struct block *block,
                                           uint32_t mode);

/* The same block with sites of its own, for a call that it works for. Once such sites have taken
 * their share of the record, it is the block itself. */
struct block *profile_engine_block_for(struct engine *engine, struct block *block,
                                       struct call_site caller);

/* Uses up the accesses that the core has noted. Returns false where the record is full. */
bool profile_engine_replay(struct engine *engine, struct core *core, struct block *block,
                           uint64_t next_address, enum treatment treatment);

/* For memory that the kernel has written, mapped or unmapped. */
void profile_engine_forget(struct engine *engine, uint64_t address, uint64_t size);

/* For a stretch of the run that it has not seen. After the first its figures are those of a cold
 * start; after the second, estimates of a warm one: see recapture.h. */
void profile_engine_empty_caches(struct engine *engine);
void profile_engine_keep_caches(struct engine *engine);
/* The lines that have come from memory for blocks that were not measured. */
uint64_t profile_engine_warming_fills(const struct engine *engine);

/* The last two say that the guide may no longer give the answers that it gave. */
void profile_engine_set_guide(struct engine *engine, struct guide guide);
void profile_engine_objects_changed(struct engine *engine);
void profile_engine_pages_changed(struct engine *engine);

/* Ends a phase, if it is long enough or the last. A run that is measured whole needs only that. */
void profile_engine_note_phase(struct engine *engine, bool is_last);

#endif
