/* Starting the models, and taking each executed block through them. */
#include "profile/model/engine_state.h"
#include "profile/model/stride.h"
#include "profile/model/timing.h"

#include <stdlib.h>

enum {
    HOT_RUNS = 2048,        /* interpreting these costs about as much as making native code does */
    LARGEST_FRAME = 1 << 20 /* an address this near the stack pointer is on the stack */
};

static void add_to_other_graphs(struct core *core, struct block *block);

struct engine *profile_engine_create(struct record *record, decoder *decode)
{
    struct arena *arena = arena_create();
    struct engine *engine = arena_new(arena, struct engine);
    *engine = (struct engine){arena,
                              record,
                              decode,
                              .site_numbers = {arena},
                              .block_numbers = {arena},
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

void profile_engine_interpret(struct core *core, struct block *block, uint64_t next_address)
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
