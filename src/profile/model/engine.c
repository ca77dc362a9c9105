/* Starting the models, and taking each executed block through them. */
#include "profile/model/engine_state.h"
#include "profile/model/recapture.h"
#include "profile/model/stride.h"
#include "profile/model/timing.h"

#include <stdlib.h>

enum {
    LARGEST_FRAME = 1 << 20,      /* an address this near the stack pointer is on the stack */
    REPLAYS_BETWEEN_CHECKS = 256, /* far too few to overflow a path that had room */
    FIRST_PHASE_INSTRUCTIONS = 1 << 18
};

struct engine *profile_engine_create(struct record *record, decoder *decode)
{
    struct arena *arena = arena_create();
    struct engine *engine = arena_new(arena, struct engine);
    engine->arena = engine->site_numbers.arena = engine->block_numbers.arena = arena;
    engine->record = engine->memory.record = record;
    engine->decode = decode;
    engine->sweep = profile_sweep_create(arena);
    engine->phase_instructions = engine->next_checkpoint = FIRST_PHASE_INSTRUCTIONS;
    engine->graph_count = record->settings.graph_count;
    for (unsigned i = 0; i < engine->graph_count; i++)
        profile_graph_start(&engine->graphs[i], arena, record, i);
    if (record->settings.draws)
        engine->sketch = profile_sketch_create(arena, record);
    return engine;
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
    for (unsigned i = 0; i < engine->graph_count; i++)
        core->registers[i].slots = arena_array(engine->arena, graph_reach, SLOT_COUNT);
    if (record->settings.timing.ticks_per_cycle)
        core->timing =
            profile_timing_create(engine->arena, &engine->memory, core->results,
                                  engine->cores.count ? engine->cores.items[0]->timing : NULL);
    if (core->timing && engine->cores.count == 1)
        engine->memory.lines =
            arena_array(engine->arena, struct shared_line, 1 << SHARED_LINE_BITS);
    array_push(engine->arena, &engine->cores, core);
    return core;
}

/* ---- Replay */

/* A frame pointer is an ordinary register in optimised code; where it points tells which. */
static void note_first_access(struct core *core, struct site *site, uint64_t address)
{
    if (site->traits & TRAIT_STACK)
        core->stack_address = address;
    else if (site->traits & TRAIT_FRAME)
        site->is_in_frame = llabs((int64_t)(address - core->stack_address)) < LARGEST_FRAME;
    site->last.address = site->last.run_start = address;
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

ALWAYS_INLINE void measure(struct engine *engine, struct core *core, struct block *block,
                           uint64_t next_address)
{
    struct record *record = engine->record;
    struct execution_graph *graph = engine->graphs;
    struct steps steps = version_for(engine, core, block, 0)->steps;
    struct site *const *sites = block->sites;
    struct block_record *counts = block->record;
    struct core_results *results = core->results;
    uint32_t instructions = block->instruction_count, vertices = block->vertex_count;
    struct access *access = core->accesses, *last = core->last_access;
    counts->executions++;
    results->instructions += instructions;
    record->progress.instructions += instructions;
    record->progress.vertices += vertices;
    for (; access <= last; access++) {
        struct site *site = sites[access->instruction];
        if (RARELY(!site->last.address))
            note_first_access(core, site, access->address);
        sweep_access(&engine->sweep, access, &record->sweep);
        if (access->is_store)
            observe_stride(site, access, true);
        else
            observe_stride(site, access, false);
    }
    graph->add(graph, core->registers->slots, steps, core->accesses);
    if (core->timing)
        profile_timing_add(core->timing, block, steps, core->accesses, next_address);
    else if (path_cycles(graph->results->longest_path) >= graph->sampler.outgrown_by)
        profile_sampler_follow(&graph->sampler);
    for (unsigned i = 1; i < engine->graph_count; i++)
        graph[i].add(&graph[i], core->registers[i].slots,
                     version_for(engine, core, block, i)->steps, core->accesses);
    if (RARELY(engine->sketch))
        sketch(engine, core, block);
    if (RARELY(record->progress.instructions >= engine->next_checkpoint) &&
        !record->sampling.is_open)
        profile_engine_note_phase(engine, false);
}

NEVER_INLINE void pass(struct engine *engine, struct core *core, struct block *block)
{
    for (unsigned i = 0; i < engine->graph_count; i++)
        profile_graph_pass(&engine->graphs[i], core->registers[i].slots,
                           version_for(engine, core, block, i)->steps, core->accesses);
    if (engine->sketched_core == core)
        engine->sketch = NULL;
}

NEVER_INLINE void warm(struct engine *engine, struct core *core)
{
    for (struct access *access = core->accesses; access <= core->last_access; access++)
        sweep_access(&engine->sweep, access, &engine->uncounted);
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
    core->last_access[1].instruction = NO_INSTRUCTION;
    if (treatment == TREAT_MEASURE)
        measure(engine, core, block, next_address);
    if (treatment == TREAT_PASS)
        pass(engine, core, block);
    if ((treatment == TREAT_PASS || treatment == TREAT_WARM) && core->timing)
        warm(engine, core);
    core_drop_accesses(core);
    return ++engine->replays % REPLAYS_BETWEEN_CHECKS || has_room(engine);
}

void profile_engine_forget(struct engine *engine, uint64_t address, uint64_t size)
{
    for (unsigned i = 0; i < engine->graph_count; i++)
        profile_graph_forget(&engine->graphs[i], address, size);
}

void profile_engine_empty_caches(struct engine *engine)
{
    array_each(core, &engine->cores)
        if ((*core)->timing)
            profile_timing_empty_caches((*core)->timing);
    profile_sweep_empty(&engine->sweep);
}

void profile_engine_keep_caches(struct engine *engine)
{
    const struct timing_settings *timing = &engine->record->settings.timing;
    struct recapture **recapture = &engine->memory.recapture;
    if (timing->level_count < 2)
        return;
    if (!*recapture)
        *recapture = profile_recapture_create(
            engine->arena, timing->levels[timing->level_count - 1].shape.size / timing->line);
    profile_recapture_restart(*recapture);
}

uint64_t profile_engine_warming_fills(const struct engine *engine)
{
    return engine->memory.warming_fills;
}

void profile_engine_set_guide(struct engine *engine, struct guide guide)
{
    engine->memory.guide = guide;
}

void profile_engine_objects_changed(struct engine *engine)
{
    engine->memory.objects_version++;
}

void profile_engine_pages_changed(struct engine *engine)
{
    engine->memory.pages_version++;
}

/* When the checkpoints run out, phases become twice as long. */
void profile_engine_note_phase(struct engine *engine, bool is_last)
{
    struct record *record = engine->record;
    if (record->progress.instructions < engine->next_checkpoint && !is_last)
        return;
    if (record->checkpoint_count == MOST_PHASES) {
        for (unsigned i = 0; i < MOST_PHASES / 2; i++)
            record->checkpoints[i] = record->checkpoints[2 * i + 1];
        record->checkpoint_count /= 2;
        engine->phase_instructions = record->progress.instructions / (MOST_PHASES / 2);
    }
    const struct graph_results *graph = record->graphs;
    struct checkpoint checkpoint = {record->progress.instructions, record->progress.vertices,
                                    graph->memory_work,
                                    depth_vertices(graph->greatest_depth) + graph->unseen_depth};
    for (uint32_t i = 0; i < record->core_count; i++)
        for (unsigned lane = 0; lane < LANES; lane++)
            checkpoint.ticks[lane] += core_work(&record->cores[i], lane);
    record->checkpoints[record->checkpoint_count++] = checkpoint;
    engine->next_checkpoint = record->progress.instructions + engine->phase_instructions;
}
