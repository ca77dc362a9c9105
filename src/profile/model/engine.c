/* Keeping blocks and sites, and taking each executed block through the models. */
#include "profile/model/engine.h"

#include "base/array.h"
#include "base/map.h"
#include "base/random.h"
#include "profile/model/native.h"
#include "profile/model/sketch.h"
#include "profile/model/stride.h"
#include "profile/model/timing.h"

#include <stdlib.h>
#include <string.h>

enum {
    HOT_RUNS = 2048,        /* interpreting these costs about as much as making native code does */
    LARGEST_FRAME = 1 << 20 /* an address this near the stack pointer is on the stack */
};

struct engine {
    struct arena *arena;
    struct record *record;
    decoder *decode;
    struct map site_numbers, block_numbers; /* by a hash of where and what they are */
    ARRAY(struct block *) blocks;
    struct core *first_core;
    struct sweep sweep;
    struct native native;
    struct sketch *sketch; /* NULL once the drawing is done */
    struct core *sketched_core;
    unsigned graph_count;
    struct execution_graph graphs[MOST_GRAPHS];
};

static block_measurer interpret;
static void add_to_other_graphs(struct core *core, struct block *block);

struct engine *profile_engine_create(struct record *record, decoder *decode)
{
    struct arena *arena = arena_create();
    struct engine *engine = arena_new(arena, struct engine);
    *engine = (struct engine){arena,
                              record,
                              decode,
                              {arena},
                              {arena},
                              .sweep = profile_sweep_create(arena),
                              .graph_count = record->settings.graph_count};
    for (unsigned i = 0; i < engine->graph_count; i++)
        profile_graph_start(&engine->graphs[i], arena, record, i);
    profile_native_start(&engine->native, engine->graphs, &engine->sweep, record);
    if (engine->graph_count > 1)
        engine->native.add_to_other_graphs = add_to_other_graphs;
    if (record->settings.draws)
        engine->sketch = profile_sketch_create(arena, record);
    return engine;
}

void profile_engine_destroy(struct engine *engine)
{
    for (unsigned i = 0; i < engine->graph_count; i++)
        profile_graph_end(&engine->graphs[i]);
    profile_assembler_end(&engine->native.assembler);
    arena_destroy(engine->arena);
}

struct core *profile_core_create(struct arena *arena)
{
    struct core *core = arena_new(arena, struct core);
    core->last_access = core->noted;
    core->last_access->instruction = NO_INSTRUCTION;
    core->accesses = core->last_access + 1;
    core->accesses_end = core->accesses + MOST_ACCESSES;
    return core;
}

struct core *profile_engine_add_core(struct engine *engine)
{
    struct record *record = engine->record;
    if (record->core_count == MOST_CORES)
        return NULL;
    struct core *core = profile_core_create(engine->arena);
    core->results = &record->cores[record->core_count++];
    core->engine = engine;
    core->registers[0].slots = core->first_graph_slots;
    for (unsigned i = 1; i < engine->graph_count; i++)
        core->registers[i].slots = arena_array(engine->arena, graph_reach, SLOT_COUNT);
    if (record->settings.timing.ticks_per_cycle)
        core->timing =
            profile_timing_create(engine->arena, record, core->results,
                                  engine->first_core ? engine->first_core->timing : NULL);
    if (!engine->first_core)
        engine->first_core = core;
    return core;
}

/* ---- Blocks and sites */

static uint64_t hash_code(uint16_t module, uint64_t address, uint32_t mode, struct code code)
{
    uint64_t hash = hash_combine(hash_combine(module, address), mode);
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
        record->sites[number].file_offset =
            source->file_offset + (block->end_address - block->address);
    }
    record->block_sites[record->block_site_count++] = number;
    block->sites[block->instruction_count++] = &record->sites[number];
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
        uint64_t key = hash_code(source->module, block->end_address, is_modal ? mode : 0, code);
        add_site(engine, block, source, key, &instruction);
        block->is_modal |= is_modal;
        memcpy(block->mode_inputs, instruction.mode_inputs, sizeof block->mode_inputs);
        block->end_address += code.length;
        block->flow = instruction.flow;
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
        .measure = interpret,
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

struct block *profile_engine_block(struct engine *engine, const struct block_source *source)
{
    uint64_t key = hash_code(source->module, source->address, source->mode,
                             (struct code){source->bytes, source->byte_count});
    key = hash_combine(key, source->instruction_count);
    uint32_t number = map_get(&engine->block_numbers, key);
    if (number != MAP_ABSENT)
        return engine->blocks.items[number];
    struct block *block = add_block(engine, source);
    if (block) {
        map_put(&engine->block_numbers, key, (uint32_t)engine->blocks.count);
        array_push(engine->arena, &engine->blocks, block);
    }
    return block;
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

/* ---- Replay */

/* A frame pointer is an ordinary register in optimised code; where it points tells which. */
static void note_first_access(struct core *core, struct site *site, uint64_t address)
{
    if (site->traits & TRAIT_STACK)
        core->stack_address = address;
    else if (site->traits & TRAIT_FRAME)
        site->is_in_frame = llabs((int64_t)(address - core->stack_address)) < LARGEST_FRAME;
    site->last_address = address;
}

NEVER_INLINE void sketch(struct engine *engine, struct core *core, const struct block *block)
{
    if (!engine->sketched_core)
        engine->sketched_core = core;
    if (engine->sketched_core == core &&
        !profile_sketch_add(engine->sketch, block_reader(block, engine->decode), core->accesses))
        engine->sketch = NULL;
}

ALWAYS_INLINE struct version *version_for(struct engine *engine, struct core *core,
                                          struct block *block, unsigned graph)
{
    return rename_block(engine->arena, block, engine->decode, engine->graphs[graph].edges,
                        &core->registers[graph].layout);
}

static void add_to_other_graphs(struct core *core, struct block *block)
{
    struct engine *engine = core->engine;
    core->last_access[1].instruction = NO_INSTRUCTION;
    for (unsigned i = 1; i < engine->graph_count; i++)
        engine->graphs[i].add(&engine->graphs[i], core->registers[i].slots,
                              version_for(engine, core, block, i)->steps, core->accesses);
}

static void observe_accesses(struct engine *engine, struct core *core, const struct block *block)
{
    for (struct access *access = core->accesses; access <= core->last_access; access++) {
        struct site *site = block->sites[access->instruction];
        if (RARELY(!site->bytes))
            note_first_access(core, site, access->address);
        observe_stride(site, access, access->is_store);
        sweep_access(&engine->sweep, access, &engine->record->sweep);
        recent_drop(&engine->native.recent, access);
    }
}

static void interpret(struct core *core, struct block *block, uint64_t next_address)
{
    struct engine *engine = core->engine;
    struct execution_graph *graph = engine->graphs;
    struct version *version = version_for(engine, core, block, 0);
    block->record->executions++;
    core->results->instructions += block->instruction_count;
    core->last_access[1].instruction = NO_INSTRUCTION;
    observe_accesses(engine, core, block);
    graph->add(graph, core->first_graph_slots, version->steps, core->accesses);
    recent_follow_shadow(&engine->native.recent);
    if (core->timing)
        profile_timing_add(core->timing, block, version->steps, core->accesses, next_address);
    else if (path_cycles(graph->results->longest_path) >= graph->sampler.outgrown_by)
        profile_sampler_follow(&graph->sampler);
    add_to_other_graphs(core, block);
    if (RARELY(engine->sketch))
        sketch(engine, core, block);
    else if (++version->interpretations % HOT_RUNS == 0 && !version->is_native)
        version->is_native = profile_native_compile(&engine->native, block, version, core);
    core_drop_accesses(core);
}

NEVER_INLINE void pass(struct engine *engine, struct core *core, struct block *block)
{
    for (unsigned i = 0; i < engine->graph_count; i++)
        profile_graph_pass(&engine->graphs[i], core->registers[i].slots,
                           version_for(engine, core, block, i)->steps, core->accesses);
    recent_follow_shadow(&engine->native.recent);
    if (engine->sketched_core == core)
        engine->sketch = NULL;
}

NEVER_INLINE void warm(struct engine *engine, struct core *core)
{
    struct sweep_results uncounted = {0};
    for (struct access *access = core->accesses; access <= core->last_access; access++) {
        sweep_access(&engine->sweep, access, &uncounted);
        recent_drop(&engine->native.recent, access);
    }
    profile_timing_warm(core->timing, core->accesses);
}

static bool has_room(const struct engine *engine)
{
    for (unsigned i = 0; i < engine->graph_count; i++)
        if (graph_is_full(&engine->graphs[i]))
            return false;
    return true;
}

bool profile_engine_replay(struct engine *engine, struct core *core, struct block *block,
                           uint64_t next_address, enum treatment treatment)
{
    if (treatment == TREAT_MEASURE) {
        block->measure(core, block, next_address);
        return has_room(engine);
    }
    core->last_access[1].instruction = NO_INSTRUCTION;
    if (treatment == TREAT_PASS)
        pass(engine, core, block);
    if ((treatment == TREAT_PASS || treatment == TREAT_WARM) && core->timing)
        warm(engine, core);
    core_drop_accesses(core);
    return true;
}

void profile_engine_forget(struct engine *engine, uint64_t address, uint64_t size)
{
    for (unsigned i = 0; i < engine->graph_count; i++)
        profile_graph_forget(&engine->graphs[i], address, size);
    recent_follow_shadow(&engine->native.recent);
}
