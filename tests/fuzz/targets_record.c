/* The record that the plugin shares with the launcher, after a program has written over it.
 *
 * An input is a list of writes to a small, sound record. The bytes that are left over choose the
 * options. What passes the launcher's checks is drawn and reported on.
 */
#include "fuzz/promises.h"
#include "profile/report/report.h"

#include <elf.h>

#define PROGRAM "tests/fuzz/corpus/elf/small"
enum { SITES = 4, CORES = 2, SPARE_MODULE = 2, RUNS = 100000 };

/* Fills `extra_words` + 1 words of 32 bits. */
struct stray_write {
    uint8_t part, extra_words;
    uint16_t first_word;
    uint32_t value;
};

struct part {
    size_t offset, bytes;
};

#define START(member) offsetof(struct record, member)
#define PART(member, count) START(member), (count) * sizeof((struct record *)0)->member

static const struct part parts[] = {
    {PART(settings, 1)},
    {PART(progress, 1)},
    {START(core_count), START(graphs) - START(core_count)},
    {PART(graphs[0], 2)},
    {PART(movement, 1)},
    {PART(sweep, 1)},
    {PART(hierarchy, 1)},
    {PART(drawing, 1)},
    {PART(cores[0], CORES)},
    {PART(modules[SPARE_MODULE], 1)},
    {PART(samples[0], SITES + 1)},
    {PART(blocks[0], SITES)},
    {PART(block_sites[0], SITES)},
    {PART(objects[0], SITES)},
    {PART(checkpoints[0], SITES)},
    {PART(sampling, 1)},
    {PART(sites[0], SITES)},
};

static void fill_site(struct record *record, uint32_t number)
{
    record->sites[number] = (struct site){
        .counts = {{RUNS, 2 * RUNS},
                   .graph_misses = RUNS,
                   .memory_misses = RUNS,
                   .misses = {RUNS, RUNS},
                   .conflicts = {RUNS},
                   .page_walks = RUNS,
                   .handovers = {RUNS, RUNS},
                   .prefetches = {RUNS, RUNS}},
        .object = number,
        .file_offset = number,
        .module = number % (SPARE_MODULE + 1),
        .compute_vertices = 1,
    };
    record->sites[number].counts.accesses[number % STRIDE_KINDS][false] = RUNS;
    record->objects[number] =
        (struct object){{RUNS, RUNS, RUNS, {RUNS, RUNS}}, .kind = number, "name"};
    record->checkpoints[number] =
        (struct checkpoint){number * RUNS, RUNS, number, .ticks = {number}};
    record->blocks[number] = (struct block_record){RUNS, number, 1};
    record->block_sites[number] = number;
    record->samples[number + 1] = (struct path_sample){(number + 1) * RUNS, number, number};
    record->drawing.vertices[number] = (struct drawn_vertex){number, number};
    record->drawing.edges[number] = (struct drawn_edge){number, number + 1};
}

static void fill(struct record *record)
{
    record->progress =
        (struct progress){.is_loaded = true, .has_function = true, .instructions = SITES * RUNS};
    record->core_count = CORES;
    record->module_count = SPARE_MODULE + 1;
    strcpy(record->modules[1], PROGRAM);
    record->site_count = record->block_count = record->block_site_count = SITES;
    record->object_count = record->checkpoint_count = SITES;
    record->sampling = (struct sampling){.windows = SITES, .estimated_instructions = RUNS};
    record->sample_count = SITES + 1;
    record->drawing.vertex_count = SITES;
    record->drawing.edge_count = SITES - 1;
    for (uint32_t i = 0; i < SITES; i++)
        fill_site(record, i);
    record->graphs[0] = (struct graph_results){RUNS, RUNS, (uint64_t)RUNS << SAMPLE_BITS | SITES};
    for (unsigned lane = 0; lane < LANES; lane++)
        record->cores[0].earlier_ticks[lane] = (lane + 1) * RUNS;
}

static void write_over(struct record *record, struct input input)
{
    struct stray_write write;
    for (size_t at = 0; at + sizeof write <= input.length; at += sizeof write) {
        memcpy(&write, input.bytes + at, sizeof write);
        struct part part = parts[write.part % COUNT_OF(parts)];
        for (size_t i = 0; i <= write.extra_words; i++)
            memcpy((char *)record + part.offset +
                       (write.first_word + i) * sizeof write.value % part.bytes,
                   &write.value, sizeof write.value);
    }
    /* A module's file is opened, so it must stay in the current folder. */
    for (char *at = record->modules[SPARE_MODULE]; at < record->modules[SPARE_MODULE + 1]; at++)
        *at = *at == '/' ? '_' : *at;
}

static makespan_profile_options choose_options(struct input input)
{
    bool is_edan = input.length & 1, has_function = input.length & 2, has_caches = input.length & 4;
    return (makespan_profile_options){is_edan ? MAKESPAN_PROFILE_EDAN : MAKESPAN_PROFILE_DEFAULT,
                                      .cache = has_caches ? "none" : NULL,
                                      .cache_sizes = has_caches ? "64K" : NULL,
                                      .edges = is_edan ? "war" : NULL,
                                      .function = has_function ? "main" : NULL,
                                      .graph_path = input.path};
}

void fuzz_record(struct input input)
{
    makespan_error error = {0};
    struct run run = {arena_create(),
                      (const char *[]){PROGRAM, NULL},
                      choose_options(input),
                      .program = {PROGRAM, profile_isa(EM_X86_64)},
                      .is_native = input.length & 8,
                      .record_descriptor = -1,
                      .environment = (const char *[]){NULL}};
    if (!profile_options_check(&run.options, &error) || !profile_settings_make(&run, &error) ||
        !profile_run_share_record(&run, &error))
        broken("the options are good", &error);
    fill(run.record);
    if (!profile_outcome_check(&run, &error))
        broken("the record starts sound", &error);
    write_over(run.record, input);
    if (accepted(profile_outcome_check(&run, &error) && profile_draw(&run, &error), &error))
        finish(profile_report(&run), &error);
    profile_run_end(&run);
}
