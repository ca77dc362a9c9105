/* The record: memory that the launcher shares with the tracer, or with QEMU's plugin.
 *
 * The launcher writes the settings. The other keeps the results current as it goes, so that they
 * are whole however the program ends. The record is sparse: only what is used takes memory. Most of
 * its addresses are for the sites, so it has fewer of those where addresses are limited.
 */
#ifndef PROFILE_RECORD_RECORD_H
#define PROFILE_RECORD_RECORD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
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
    MOST_OBJECTS = 1 << 14,
    MOST_PHASES = 128,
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
    LANE_REFERENCE, /* with REFERENCE_NS added */
    LANE_IDEAL,     /* every access hits the nearest cache */
    /* The program, were it changed as the advice would say. */
    LANE_HUGE_PAGES,
    LANE_INTERCHANGED, /* a loop that walks across rows walks along them */
    LANE_MENDED, /* no conflicts, no false sharing, and a prefetch for each irregular address */
    LANE_OTHER_LATENCIES,
    LANE_SLOWEST = LANE_OTHER_LATENCIES + 4,
    LANE_NO_PREFETCH,
    LANE_OTHER_DISTANCES, /* one for each prefetcher after the first */
    LANES = 16,
    BLAMED_LANES = LANES / 2, /* the first ones, whose time each site has its share of */
    PREFETCHERS = 1 + LANES - LANE_OTHER_DISTANCES,
};

static inline unsigned prefetcher_lane(unsigned prefetcher)
{
    return prefetcher ? LANE_OTHER_DISTANCES + prefetcher - 1 : LANE_BASE;
}

struct level_settings {
    struct cache_shape shape;
    int32_t ticks, line_ticks; /* its latency, and how often it can give one core a line */
    bool is_shared;
};

/* A tick is the time that one operation takes to issue. */
struct timing_settings {
    uint32_t ticks_per_cycle; /* 0 turns the model off */
    uint32_t window, misses_in_flight;
    uint32_t queue; /* operations that can wait for their sources at once; 0 for any number */
    uint32_t streams, distances[PREFETCHERS]; /* the first is the hardware's own */
    uint32_t level_count, line;
    struct level_settings levels[MOST_LEVELS];
    int32_t memory_ticks[LANES], transfer_ticks[LANES]; /* the second is a line's turn on the bus */
    int32_t fill_ticks;   /* the same for one core alone, where that is longer */
    uint32_t tlb_entries; /* 0 for no TLB */
    uint32_t vector_bytes;
    uint32_t walks_in_flight, conflicts_in_flight;
    int32_t split_walk_ticks; /* of a huge page that the TLB holds as small ones; else 0 */
    int32_t walk_ticks, far_walk_ticks, atomic_ticks, handover_ticks;
    double tick_seconds;
};

struct settings {
    uint32_t site_capacity; /* up to MOST_SITES */
    int32_t elf_machine;
    char program[MOST_NAME_BYTES], function[MOST_NAME_BYTES];
    uint64_t calls, skip, limit, warm;
    bool draws;
    bool only_samples;  /* --hot */
    bool takes_windows; /* of a long run, in place of all of it */
    uint32_t graph_count;
    struct graph_settings graphs[MOST_GRAPHS]; /* the sites' figures are those of the first */
    struct timing_settings timing;
};

/* ---- Results */

enum { LONGEST_SEQUENTIAL_STRIDE = 64 };

enum stride_kind {
    STRIDE_NONE,
    STRIDE_SEQUENTIAL,
    STRIDE_CONSTANT,
    STRIDE_IRREGULAR,
    STRIDE_KINDS
};

/* A line that passes between cores: for bytes that both use, or only for bytes side by side. */
enum sharing { SHARING_TRUE, SHARING_FALSE, SHARING_KINDS };

/* What an instruction did. Like every struct whose name ends in _counts, it has only uint64_t. */
struct site_counts {
    uint64_t ticks[BLAMED_LANES]; /* that retirement waited here: see site_ticks */
    uint64_t bytes;
    uint64_t chased; /* loads whose address came through more loads than it did last time */
    uint64_t accesses[STRIDE_KINDS][2]; /* loads, then stores */
    uint64_t graph_misses, memory_misses;
    uint64_t misses[MOST_LEVELS], conflicts[MOST_LEVELS], page_walks, handovers[SHARING_KINDS];
    uint64_t prefetches[PREFETCHERS], useful_prefetches[PREFETCHERS];
};

/* What the models remember of its last accesses. */
struct site_history {
    uint64_t address, run_start; /* a run is a row of equal strides */
    int64_t stride;
    uint32_t chain, run_length;
    uint8_t repeated_stride; /* the kind of `stride`, should it come again */
    bool is_chasing;
    /* Where each run of long strides starts beside the last, how far beside it; else 0. */
    int8_t row_step;
};

/* A byte of a call in the user's code. Module 0 stands for none. */
struct call_site {
    uint64_t file_offset;
    uint16_t module;
};

static inline bool call_sites_equal(struct call_site left, struct call_site right)
{
    return left.file_offset == right.file_offset && left.module == right.module;
}

/* One instruction of the program; of a library, as it works for one `caller`. */
struct site {
    struct site_history last;
    bool is_in_frame, loads, stores;
    uint8_t compute_vertices, control_vertices, sole_access_bytes;
    uint16_t module, traits;
    uint16_t single_flops, double_flops;
    uint32_t object; /* that it last missed in or shared */
    uint64_t file_offset;
    struct site_counts counts;
    struct call_site caller;
};

static inline uint64_t site_accesses(const struct site *site, bool is_store)
{
    uint64_t sum = 0;
    for (enum stride_kind kind = STRIDE_NONE; kind < STRIDE_KINDS; kind++)
        sum += site->counts.accesses[kind][is_store];
    return sum;
}

/* The even lanes come first, since a processor widens a vector fastest in that order. */
static inline uint64_t site_ticks(const struct site *site, unsigned lane)
{
    return site->counts.ticks[lane / 2 + lane % 2 * (BLAMED_LANES / 2)];
}

/* Object 0 is whatever is not known. */
enum object_kind {
    OBJECT_UNKNOWN,
    OBJECT_VARIABLE,
    OBJECT_HEAP,
    OBJECT_STACK,
    OBJECT_FILE,
    OBJECT_KINDS
};

enum { MOST_OBJECT_NAME_BYTES = 256 };

struct object_counts {
    uint64_t ticks; /* that its lines took to come; for one that was prefetched, only its turn */
    uint64_t outer_hits; /* in a cache beyond the second */
    uint64_t memory_misses, handovers[SHARING_KINDS];
    uint64_t presumed; /* of those, in blocks whose allocation was not seen */
};

/* Some of the program's data. A heap object is all the blocks of one call of an allocator. */
struct object {
    struct object_counts counts;
    uint64_t file_offset; /* of that call */
    uint64_t bytes;
    uint16_t module, kind;
    char symbol[MOST_OBJECT_NAME_BYTES];
};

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
    uint64_t unseen_cycles, unseen_depth; /* estimated for the stretches between windows */
};

/* The bytes of the memory vertices that start, and that end, in each slice of time. */
enum { SLICES = 256 };

struct movement {
    uint32_t slice_shift;
    uint64_t started[SLICES], ended[SLICES];
};

/* One cache for each power of two. Each sees the misses of the one before it. */
enum { SWEEP_SIZES = 15, SMALLEST_SWEEP_SIZE = 16 << 10 };

struct sweep_counts {
    uint64_t arrivals[SWEEP_SIZES], misses[SWEEP_SIZES];
};

/* A core has worked for the sum of the first two, and waited for others for the third. */
struct core_results {
    _Alignas(LANES * sizeof(int32_t)) int32_t recent_ticks[LANES];
    int64_t earlier_ticks[LANES], waited_ticks[LANES];
    uint64_t instructions;
};

struct model_time {
    int64_t ticks[LANES];
};

static inline int64_t core_work(const struct core_results *core, unsigned lane)
{
    return (int64_t)((uint64_t)core->earlier_ticks[lane] + (uint64_t)core->recent_ticks[lane]);
}

struct model_time core_time(const struct core_results *core);
void core_wait_until(struct core_results *core, const struct model_time *time);
void model_time_raise(struct model_time *time, const struct model_time *other);

struct hierarchy_counts {
    uint64_t fills, write_backs, mispredictions;
};

/* The totals up to some moment. The run's phases lie between these. */
struct checkpoint {
    uint64_t instructions, vertices, memory_work, memory_depth;
    int64_t ticks[LANES]; /* of all cores' work */
};

/* How much of a run that was measured by windows is estimated, and how well. */
struct sampling {
    uint8_t is_open; /* a window is, so the counts are yet to be extended */
    uint64_t windows, timed_windows;
    double estimated_instructions;
    double free_instructions[2]; /* those of them found by the model's time, and by the clock */
    double native_seconds, native_kernel_seconds;
    double instruction_variance, delay_variance; /* the second of seconds at REFERENCE_NS */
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

/* Why the program was stopped, or never started. */
enum stop {
    STOP_NONE,
    STOP_ASKED,
    STOP_CALLS,
    STOP_LIMIT,
    STOP_FULL,
    STOP_NO_MEMORY,
    STOP_NO_FUNCTION,
    STOP_CANNOT_RUN,
    STOP_NO_PTRACE,
    STOP_KINDS
};

/* Why a thread ran on without being traced. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_NO_ACCESS,
    OBSTACLE_32_BIT,
    OBSTACLE_RSEQ,
    OBSTACLE_FULL,
    OBSTACLE_THREADS,
    OBSTACLE_KINDS
};

enum runtime { RUNTIME_NONE, RUNTIME_OPENMP, RUNTIME_MPI, RUNTIME_KINDS };

struct progress {
    atomic_bool stop_wanted; /* the one result that the launcher writes */
    bool is_loaded, has_function, is_in_exec, met_unemulated, started_cold;
    bool has_called_exec, has_left_processes;
    enum stop stop;
    enum obstacle obstacle;
    int cause, wait_status; /* an errno that goes with `stop`; the program's, from the tracer */
    uint64_t instructions, outside_instructions, runtime_instructions[RUNTIME_KINDS];
    uint64_t vertices, calls, threads, forks;
    uint64_t least_warming; /* instructions, before a call that started cold */
    uint64_t system_calls, lock_ticks;
    double kernel_seconds;
};

static inline uint64_t traced_instructions(const struct progress *progress)
{
    return progress->instructions + progress->runtime_instructions[RUNTIME_OPENMP] +
           progress->runtime_instructions[RUNTIME_MPI];
}

struct record {
    struct settings settings;
    struct progress progress;
    uint32_t core_count, module_count, site_count, block_count, block_site_count, sample_count;
    uint32_t object_count, checkpoint_count;
    struct graph_results graphs[MOST_GRAPHS];
    struct movement movement;
    struct sweep_counts sweep;
    struct hierarchy_counts hierarchy;
    struct sampling sampling;
    struct checkpoint checkpoints[MOST_PHASES];
    struct drawing drawing;
    struct core_results cores[MOST_CORES];
    char modules[MOST_MODULES][MOST_NAME_BYTES]; /* paths; module 0 is code that has no file */
    struct object objects[MOST_OBJECTS];
    struct path_sample samples[MOST_SAMPLES];
    struct block_record blocks[MOST_BLOCKS];
    uint32_t block_sites[MOST_BLOCK_SITES];
    _Alignas(64) struct site sites[];
};

static inline size_t record_bytes(uint32_t site_capacity)
{
    return sizeof(struct record) + site_capacity * sizeof(struct site);
}

/* Maps the launcher's record. NULL where it cannot be, or is from another build. */
struct record *profile_record_map(const char *path);

#endif
