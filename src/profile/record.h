/* The record: memory that the launcher shares with the plugin.
 *
 * The launcher writes the settings. The plugin keeps the results current as it goes, so that they
 * are whole however the program ends. The record is sparse: only what is used takes memory. Most of
 * its addresses are for the sites, so it has fewer of those where addresses are limited.
 */
#ifndef PROFILE_RECORD_H
#define PROFILE_RECORD_H

#include "base/map.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The plugin's one option, which is followed by the record's path. */
#define RECORD_OPTION "record="

enum {
    MOST_GRAPHS = 16,
    MOST_LEVELS = 4,
    MOST_CORES = 1024,
    MOST_MODULES = 1024,
    MOST_SITES = 1 << 22,
    MOST_BLOCKS = 1 << 21,
    MOST_BLOCK_SITES = 1 << 24,
    MOST_DRAWN_VERTICES = 400,
    MOST_DRAWN_EDGES = 16 * MOST_DRAWN_VERTICES,
    MOST_NAME_BYTES = 4096,
};

/* ---- Settings */

enum { SMALLEST_LINE = 8 };

/* A size of zero is no cache. */
struct cache_shape {
    uint64_t size;
    uint32_t ways, line;
};

/* Edges beyond the true dependencies. */
enum { EDGES_WAR = 1, EDGES_WAW = 2, EDGES_CONTROL = 4, EDGE_SETS = 8 };

/* The costs of the execution graph's vertices, in cycles. */
enum { MEMORY_CYCLES = 200, HIT_CYCLES = 4, OTHER_CYCLES = 1 };

struct graph_settings {
    struct cache_shape cache;
    uint32_t edges;
};

/* The default model runs several machines side by side, one in each lane of a vector. */
enum lane {
    LANE_BASE,      /* the hardware as it is */
    LANE_REFERENCE, /* with REFERENCE_NS added; the lanes up to LANE_SLOWEST add other amounts */
    LANE_SLOWEST = 9,
    LANE_IDEAL, /* memory as fast as the nearest cache */
    LANE_NO_PREFETCH,
    LANE_OTHER_DISTANCES, /* one for each prefetcher after the first */
    LANES = 16,
    PREFETCHERS = 1 + LANES - LANE_OTHER_DISTANCES,
};

static inline unsigned prefetcher_lane(unsigned prefetcher)
{
    return prefetcher ? LANE_OTHER_DISTANCES + prefetcher - 1 : LANE_BASE;
}

struct level_settings {
    struct cache_shape shape;
    int32_t ticks;
    bool is_shared;
};

/* A tick is the time that one operation takes to issue. */
struct timing_settings {
    uint32_t ticks_per_cycle; /* 0 turns the model off */
    uint32_t window, misses_in_flight;
    uint32_t streams, distances[PREFETCHERS]; /* the first is the hardware's own */
    uint32_t level_count, line;
    struct level_settings levels[MOST_LEVELS];
    int32_t memory_ticks[LANES], transfer_ticks[LANES];
};

struct settings {
    uint32_t site_capacity; /* up to MOST_SITES */
    int32_t elf_machine;
    char program[MOST_NAME_BYTES], function[MOST_NAME_BYTES];
    uint64_t calls, skip, limit, warm;
    bool draws;
    bool interprets; /* it makes no native code, so that a test can compare */
    uint32_t graph_count;
    struct graph_settings graphs[MOST_GRAPHS]; /* the sites' figures are those of the first */
    struct timing_settings timing;
};

/* ---- Results */

enum stride_kind {
    STRIDE_NONE,
    STRIDE_SEQUENTIAL,
    STRIDE_CONSTANT,
    STRIDE_IRREGULAR,
    STRIDE_KINDS
};

/* One instruction of the program, and all that it did. What each run of it updates comes first. */
struct site {
    uint64_t ticks[2]; /* that retirement waited here, in LANE_BASE and LANE_REFERENCE */
    uint64_t last_address;
    int64_t last_stride;
    uint64_t stride_changes;
    uint64_t bytes;
    uint64_t chased; /* loads whose address came through more loads than it did last time */
    uint32_t last_chain;
    uint8_t repeated_stride; /* the kind of `last_stride`, should it come again */
    bool is_in_frame, loads, stores;
    uint64_t accesses[STRIDE_KINDS][2]; /* loads, then stores */
    uint64_t graph_misses, memory_misses;
    uint64_t prefetches[PREFETCHERS], useful_prefetches[PREFETCHERS];
    uint64_t file_offset;
    uint16_t module, traits;
    uint16_t single_flops, double_flops;
    uint8_t compute_vertices, control_vertices;
    uint8_t sole_access_bytes;
};

static inline uint64_t site_accesses(const struct site *site, bool is_store)
{
    uint64_t sum = 0;
    for (enum stride_kind kind = STRIDE_NONE; kind < STRIDE_KINDS; kind++)
        sum += site->accesses[kind][is_store];
    return sum;
}

struct block_record {
    uint64_t executions;
    uint32_t first_site, site_count; /* in `block_sites` */
};

/* A path is its length in cycles, above the number of its last sample: see model/path.h. */
enum { SAMPLE_BITS = 20, MOST_SAMPLES = 1 << SAMPLE_BITS };
/* A depth is a count of memory vertices, above a count of loads that wraps. */
enum { CHAIN_BITS = 20 };

static inline uint64_t path_cycles(uint64_t path)
{
    return path >> SAMPLE_BITS;
}

static inline uint32_t path_last_sample(uint64_t path)
{
    return path % MOST_SAMPLES;
}

static inline uint64_t depth_vertices(uint64_t depth)
{
    return depth >> CHAIN_BITS;
}

struct path_sample {
    uint64_t instant;
    uint32_t site, previous; /* sample 0 is none */
};

struct graph_results {
    uint64_t memory_work, memory_bytes;
    uint64_t longest_path, greatest_depth;
};

/* The bytes of the memory vertices that start, and that end, in each slice of time. */
enum { SLICES = 256 };

struct movement {
    uint32_t slice_shift;
    uint64_t started[SLICES], ended[SLICES];
};

/* One cache for each power of two. Each sees the misses of the one before it. */
enum { SWEEP_SIZES = 15, SMALLEST_SWEEP_SIZE = 16 << 10 };

struct sweep_results {
    uint64_t arrivals[SWEEP_SIZES], misses[SWEEP_SIZES];
};

struct core_results {
    _Alignas(LANES * sizeof(int32_t)) int32_t recent_ticks[LANES];
    int64_t earlier_ticks[LANES];
    uint64_t instructions;
};

struct hierarchy_results {
    uint64_t misses[MOST_LEVELS];
    uint64_t fills, write_backs, mispredictions;
};

enum vertex_kind { VERTEX_COMPUTE, VERTEX_CONTROL, VERTEX_HIT, VERTEX_LOAD, VERTEX_STORE };

struct drawing {
    bool is_cut_short;
    uint32_t vertex_count, edge_count;
    struct drawn_vertex {
        uint32_t site;
        enum vertex_kind kind;
    } vertices[MOST_DRAWN_VERTICES];
    struct drawn_edge {
        uint16_t from, to;
    } edges[MOST_DRAWN_EDGES]; /* in the order of `to` */
};

/* Why the plugin stopped the program. */
enum stop {
    STOP_NONE,
    STOP_ASKED,
    STOP_CALLS,
    STOP_LIMIT,
    STOP_FULL,
    STOP_NO_MEMORY,
    STOP_NO_FUNCTION,
    STOP_KINDS
};

enum runtime { RUNTIME_NONE, RUNTIME_OPENMP, RUNTIME_MPI, RUNTIME_KINDS };

struct progress {
    atomic_bool stop_wanted; /* the one result that the launcher writes */
    bool is_loaded, has_function, is_in_exec, met_unemulated, started_cold;
    enum stop stop;
    uint64_t instructions, outside_instructions, runtime_instructions[RUNTIME_KINDS];
    uint64_t calls, threads, forks;
};

struct record {
    struct settings settings;
    struct progress progress;
    uint32_t core_count, module_count, site_count, block_count, block_site_count, sample_count;
    struct graph_results graphs[MOST_GRAPHS];
    struct movement movement;
    struct sweep_results sweep;
    struct hierarchy_results hierarchy;
    struct drawing drawing;
    struct core_results cores[MOST_CORES];
    char modules[MOST_MODULES][MOST_NAME_BYTES]; /* paths; module 0 is code that has no file */
    struct path_sample samples[MOST_SAMPLES];
    struct block_record blocks[MOST_BLOCKS];
    uint32_t block_sites[MOST_BLOCK_SITES];
    _Alignas(64) struct site sites[];
};

static inline size_t record_bytes(uint32_t site_capacity)
{
    return sizeof(struct record) + site_capacity * sizeof(struct site);
}

/* The number of a file, which is added if it is new. `numbers` keeps them by path. */
uint16_t profile_record_module(struct record *record, struct map *numbers, const char *path);

#endif
