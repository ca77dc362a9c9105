/* Decoding each block once, and giving it and its instructions their places in the record. */
#include "base/random.h"
#include "profile/model/engine_state.h"

#include <string.h>

/* Of the record's sites, this share may be those of libraries for their callers. */
enum { CALLERS_ONE_IN = 16 };

static uint64_t hash_caller(uint64_t hash, struct call_site caller)
{
    return hash_combine(hash_combine(hash, caller.module), caller.file_offset);
}

static uint64_t hash_code(const struct block_source *source, uint64_t address, uint32_t mode,
                          struct code code)
{
    uint64_t hash =
        hash_caller(hash_combine(hash_combine(source->module, address), mode), source->caller);
    for (size_t i = 0; i < code.length; i++)
        hash = hash_combine(hash, code.bytes[i]);
    return hash;
}

static struct site describe_site(const struct instruction *instruction)
{
    struct site site = {.traits = (uint16_t)instruction->traits,
                        .is_in_frame = instruction->traits & TRAIT_STACK,
                        .single_flops = (uint16_t)instruction->single_flops,
                        .double_flops = (uint16_t)instruction->double_flops,
                        .sole_access_bytes = (uint8_t)instruction->sole_access_bytes};
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        site.compute_vertices += instruction->operations[i].kind == OPERATION_COMPUTE;
        site.control_vertices += instruction->operations[i].kind == OPERATION_CONTROL;
        site.loads |= instruction->operations[i].kind == OPERATION_LOAD;
        site.stores |= instruction->operations[i].kind == OPERATION_STORE;
    }
    return site;
}

static void add_site(struct engine *engine, struct block *block, const struct block_source *source,
                     uint64_t key, const struct instruction *instruction)
{
    struct record *record = engine->record;
    uint32_t number = map_get(&engine->site_numbers, key);
    if (number == MAP_ABSENT) {
        number = record->site_count++;
        map_put(&engine->site_numbers, key, number);
        record->sites[number] = describe_site(instruction);
        record->sites[number].module = source->module;
        record->sites[number].caller = source->caller;
        record->sites[number].file_offset =
            source->file_offset + (block->end_address - block->address);
    }
    record->block_sites[record->block_site_count++] = number;
    struct site *site = block->sites[block->instruction_count++] = &record->sites[number];
    block->vertex_count +=
        site->compute_vertices + site->control_vertices + site->loads + site->stores;
}

/* The emulator may list a last instruction that it has left for the next block, as at the end of a
 * page, or that it gave up on. Either is cut short. */
static void decode_block(struct engine *engine, struct block *block,
                         const struct block_source *source)
{
    struct instruction instruction;
    for (size_t i = 0; i < source->instruction_count; i++) {
        size_t offset = block->end_address - block->address;
        struct code code = {source->bytes + offset, source->lengths[i]};
        uint32_t mode = block->mode_after;
        bool is_whole = engine->decode(code, &block->mode_after, &instruction);
        if (!is_whole && i + 1 == source->instruction_count) {
            code.length = source->byte_count - offset;
            block->ends_unemulated =
                engine->decode(code, &mode, &instruction) && instruction.traits & TRAIT_UNEMULATED;
            return;
        }
        if (!is_whole)
            profile_instruction_unknown(&instruction);
        bool is_modal = instruction.traits & TRAIT_MODAL;
        uint64_t key = hash_code(source, block->end_address, is_modal ? mode : 0, code);
        add_site(engine, block, source, key, &instruction);
        block->is_modal |= is_modal;
        memcpy(block->mode_inputs, instruction.mode_inputs, sizeof block->mode_inputs);
        block->end_address += code.length;
        block->flow = instruction.flow;
        block->has_computed_target =
            instruction.flow == FLOW_INDIRECT ||
            (instruction.flow == FLOW_CALL &&
             instruction.operations[instruction.operation_count - 1].sources.count);
        block->ends_unemulated = instruction.traits & TRAIT_UNEMULATED;
    }
}

static struct block *add_block(struct engine *engine, const struct block_source *source)
{
    struct record *record = engine->record;
    size_t count = source->instruction_count;
    if (record->block_count == MOST_BLOCKS ||
        record->site_count + count > record->settings.site_capacity ||
        record->block_site_count + count > MOST_BLOCK_SITES)
        return NULL;
    struct block *block = arena_new(engine->arena, struct block);
    *block = (struct block){
        .address = source->address,
        .end_address = source->address,
        .source = *source,
        .mode_after = source->mode,
        .sites = arena_array(engine->arena, struct site *, count),
        .record = &record->blocks[record->block_count],
    };
    block->source.bytes = arena_copy(engine->arena, source->bytes, source->byte_count, 1);
    block->source.lengths = arena_copy(engine->arena, source->lengths, count, 1);
    block->record->first_site = record->block_site_count;
    decode_block(engine, block, source);
    block->record->site_count = block->instruction_count;
    record->block_count++;
    return block;
}

static struct block *keep_block(struct engine *engine, uint64_t key,
                                const struct block_source *source)
{
    struct block *block = add_block(engine, source);
    if (block) {
        map_put(&engine->block_numbers, key, (uint32_t)engine->blocks.count);
        array_push(engine->arena, &engine->blocks, block);
    }
    return block;
}

struct block *profile_engine_block(struct engine *engine, const struct block_source *source)
{
    uint64_t key = hash_code(source, source->address, source->mode,
                             (struct code){source->bytes, source->byte_count});
    key = hash_combine(key, source->instruction_count);
    uint32_t number = map_get(&engine->block_numbers, key);
    return number == MAP_ABSENT ? keep_block(engine, key, source) : engine->blocks.items[number];
}

struct block *profile_engine_block_for(struct engine *engine, struct block *block,
                                       struct call_site caller)
{
    uint64_t key = hash_caller((uintptr_t)block, caller);
    uint32_t number = map_get(&engine->block_numbers, key);
    if (number != MAP_ABSENT)
        return engine->blocks.items[number];
    if (engine->sites_for_callers >= engine->record->settings.site_capacity / CALLERS_ONE_IN)
        return block;
    struct block_source source = block->source;
    source.caller = caller;
    engine->sites_for_callers += block->instruction_count;
    struct block *own = keep_block(engine, key, &source);
    return own ? own : block;
}

struct block *profile_engine_block_in_mode(struct engine *engine, struct block *block,
                                           uint32_t mode)
{
    for (; block->source.mode != mode; block = block->in_other_mode) {
        if (block->in_other_mode)
            continue;
        struct block_source source = block->source;
        source.mode = mode;
        return block->in_other_mode = add_block(engine, &source);
    }
    return block;
}
