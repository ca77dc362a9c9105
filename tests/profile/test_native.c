/* Native code against the interpreters: random loops must leave the very same record. */
#include "profile/model/assembler.h"
#include "rig.h"
#include "testing.h"

enum {
    PROGRAMS = 16,
    BLOCKS = 4,
    BLOCK_LENGTH = 9,
    INSTRUCTIONS = BLOCKS * BLOCK_LENGTH,
    EXECUTED_BLOCKS = 30000,
    THREADS = 2,
    MEMORY_START = 1 << 20,
    MEMORY_BYTES = 1 << 16,
    LINE = 64,
};

/* How an instruction moves through memory, but for a rare jump. */
struct walk {
    uint64_t offset;
    int64_t stride;
    unsigned size, jumps_one_in;
};

static void draw_walk(struct random *random, struct instruction *instruction, struct walk *walk)
{
    unsigned size = 1U << (random_below(random, 2) ? 3 : random_below(random, 7));
    const int64_t strides[] = {0, size, size, -(int64_t)size, 1, 24, 4 * LINE};
    *walk = (struct walk){0, strides[random_below(random, COUNT_OF(strides))], size,
                          random_below(random, 4) ? 200 : 1};
    struct operation *operation = instruction->operations;
    operation->latency = random_below(random, 2) ? LATENCY_SIMPLE : LATENCY_FLOAT;
    if (operation->kind != OPERATION_LOAD && operation->kind != OPERATION_STORE)
        return;
    instruction->traits = random_below(random, 4) ? 0 : TRAIT_STACK;
    if (operation->kind == OPERATION_LOAD && !random_below(random, 3))
        profile_operation_add(instruction, OPERATION_STORE)->sources = operation->targets;
    else if (size <= sizeof(uint64_t))
        instruction->sole_access_bytes = size;
}

static void note_accesses(struct random *random, struct core *core, unsigned index,
                          const struct instruction *instruction, struct walk *walk)
{
    walk->offset += (uint64_t)walk->stride;
    if (!random_below(random, walk->jumps_one_in))
        walk->offset = random_below(random, 4096) * (random_below(random, 64) ? walk->size : 1);
    uint64_t address = MEMORY_START + walk->offset % MEMORY_BYTES;
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        enum operation_kind kind = instruction->operations[i].kind;
        if ((kind != OPERATION_LOAD && kind != OPERATION_STORE) || !random_below(random, 500))
            continue;
        bool is_cut = !instruction->sole_access_bytes && !random_below(random, 500);
        core_note_access(core, index, address, is_cut ? 1 : walk->size, kind == OPERATION_STORE);
    }
}

static void choose_settings(struct settings *settings, uint64_t seed)
{
    static const struct cache_shape caches[] = {{8 << 10, 2, LINE},
                                                {6 * LINE, 2, LINE},
                                                {12 * LINE, 1, LINE},
                                                {4 << 10, 4, 32},
                                                {0, 2, LINE}};
    settings->graphs[0] = (struct graph_settings){caches[seed % COUNT_OF(caches)]};
    settings->graph_count = 1 + (seed % 3 == 0);
    if (seed % 2) {
        settings->graphs[0].edges = seed % 7 ? 0 : EDGE_SETS - 1;
        return;
    }
    settings->timing = (struct timing_settings){
        .ticks_per_cycle = 4,
        .window = 24,
        .misses_in_flight = 4,
        .streams = 4,
        .distances = {4, 2, 8, 32, 64},
        .level_count = 2,
        .line = LINE,
        .levels = {{{2 << 10, 4, LINE}, 16}, {{16 << 10, 4, LINE}, 50, true}}};
    for (unsigned lane = 0; lane < LANES; lane++)
        settings->timing.memory_ticks[lane] = 16 << lane;
    settings->timing.memory_ticks[LANE_IDEAL] = 16;
    settings->timing.memory_ticks[LANE_NO_PREFETCH] = 1 << 19; /* so that the origin moves */
}

static unsigned count_native_blocks(struct rig *rig)
{
    unsigned count = 0;
    for (unsigned first = 0; first < INSTRUCTIONS; first += BLOCK_LENGTH) {
        const struct block *block = rig_block(rig, first, BLOCK_LENGTH);
        count += block->measure != rig_block(rig, first, 1)->measure;
    }
    return count;
}

static struct rig run(uint64_t seed, bool interprets)
{
    struct random random = {seed};
    struct rig rig = rig_create();
    struct walk walks[INSTRUCTIONS];
    choose_settings(&rig.record->settings, seed);
    rig.record->settings.interprets = interprets;
    rig_draw_instructions(&random, INSTRUCTIONS);
    for (unsigned i = 0; i < INSTRUCTIONS; i++) {
        draw_walk(&random, &rig_instructions[i], &walks[i]);
        rig_instructions[i].flow = i % 2 ? FLOW_BRANCH : FLOW_ONWARD;
    }
    struct core *cores[THREADS] = {rig_start(&rig)};
    cores[1] = profile_engine_add_core(rig.engine);
    for (unsigned run = 0, first = 0, thread = 0; run < EXECUTED_BLOCKS; run++) {
        for (unsigned i = 0; i < BLOCK_LENGTH; i++)
            note_accesses(&random, cores[thread], i, &rig_instructions[first + i],
                          &walks[first + i]);
        struct block *block = rig_block(&rig, first, BLOCK_LENGTH);
        first = random_below(&random, 8) ? first : random_below(&random, BLOCKS) * BLOCK_LENGTH;
        enum treatment treatment = random_below(&random, 100) ? TREAT_MEASURE : TREAT_PASS;
        assert_true(profile_engine_replay(rig.engine, cores[thread], block, first, treatment));
        thread ^= !random_below(&random, 100);
        if (!random_below(&random, 300))
            profile_engine_forget(rig.engine, MEMORY_START + random_below(&random, 64) * 256, 2048);
    }
    return rig;
}

#define assert_same(member, count) \
    assert_memory_equal(&left->member, &right->member, (count) * sizeof left->member)

static void assert_same_records(struct record *left, struct record *right)
{
    for (unsigned i = 0; i < left->settings.graph_count; i++) {
        left->graphs[i].greatest_depth >>= CHAIN_BITS; /* what is below has no meaning here */
        right->graphs[i].greatest_depth >>= CHAIN_BITS;
    }
    assert_same(graphs, 1);
    assert_same(movement, 1);
    assert_same(sweep, 1);
    assert_same(hierarchy, 1);
    assert_same(cores[0], THREADS);
    assert_same(sample_count, 1);
    assert_same(samples[0], left->sample_count + 1);
    assert_same(blocks[0], BLOCKS);
    for (unsigned i = 0; i < INSTRUCTIONS; i++)
        assert_memory_equal(&left->sites[i], &right->sites[i], offsetof(struct site, file_offset));
}

TEST(native_code_equals_the_interpreters)
{
    struct assembler assembler;
    if (!profile_assembler_start(&assembler))
        skip();
    rig_free_assembler(&assembler);
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        struct rig interpreted = run(seed, true), native = run(seed, false);
        assert_same_records(interpreted.record, native.record);
        assert_int_equal(count_native_blocks(&interpreted), 0);
        assert_in_range(count_native_blocks(&native), BLOCKS / 2, BLOCKS);
        rig_destroy(&interpreted);
        rig_destroy(&native);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(native_code_equals_the_interpreters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
