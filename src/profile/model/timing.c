/* The default model's core. All that it remembers is recent, so its size is fixed. */
#include "profile/model/timing.h"

#include "profile/model/hierarchy.h"
#include "profile/model/lanes.h"

enum {
    /* Times are 32 bits wide, so they are counted from an origin that is moved now and then. */
    LATEST_TICK = 1 << 28,
    FILL_BITS = 10,
    STORED_WORD_BITS = 11,
    STORED_WORD_SKEW = 797,
    RECENT_MISSES = 2048,
    WORD_BYTES = 8,
    PREDICTOR_ENTRIES = 1 << 14,
    MISPREDICTION_CYCLES = 14,
};

/* The last store to each byte of a word, by its number. */
struct stored_word {
    uint64_t word;
    uint32_t stores[WORD_BYTES];
    uint32_t latest;
    bool has_one_writer;
};

struct timing {
    struct lanes entered, retired, bus_free;
    struct lanes memory_ticks, transfer_ticks, prefetcher_lanes[PREFETCHERS];
    const struct timing_settings *settings;
    struct hierarchy_results *counts;
    struct core_results *results;
    struct hierarchy hierarchy;
    int32_t hit_ticks, latency_ticks[LATENCY_DIVIDE + 1];
    uint32_t ring_mask, position, store_number, next_buffer, history;

    /* These share one array, so that the origin can be moved in one loop. */
    struct lanes *times, *times_end;
    struct lanes *slots;
    struct lanes *retirements, *store_data; /* rings longer than the window */
    struct lanes *buffers_free, *fills_ready, *miss_starts;

    uint64_t fill_lines[1 << FILL_BITS];
    struct stored_word stored_words[1 << STORED_WORD_BITS];
    uint8_t predictions[PREDICTOR_ENTRIES];
};

static void *allocate_aligned(struct arena *arena, size_t bytes)
{
    char *memory = arena_allocate(arena, 1, bytes + sizeof(struct lanes));
    return memory + -(uintptr_t)memory % sizeof(struct lanes);
}

static void allocate_times(struct timing *timing, struct arena *arena)
{
    size_t ring = timing->ring_mask + 1, buffers = timing->settings->misses_in_flight;
    size_t count = VALUE_SLOTS + 2 * ring + buffers + (1 << FILL_BITS) + RECENT_MISSES;
    timing->slots = timing->times = allocate_aligned(arena, count * sizeof(struct lanes));
    timing->retirements = timing->slots + VALUE_SLOTS;
    timing->store_data = timing->retirements + ring;
    timing->buffers_free = timing->store_data + ring;
    timing->fills_ready = timing->buffers_free + buffers;
    timing->miss_starts = timing->fills_ready + (1 << FILL_BITS);
    timing->times_end = timing->times + count;
}

struct timing *profile_timing_create(struct arena *arena, struct record *record,
                                     struct core_results *results, const struct timing *sibling)
{
    const struct timing_settings *settings = &record->settings.timing;
    struct timing *timing = allocate_aligned(arena, sizeof *timing);
    timing->settings = settings;
    timing->counts = &record->hierarchy;
    timing->results = results;
    profile_hierarchy_start(&timing->hierarchy, arena, record,
                            sibling ? &sibling->hierarchy : NULL);
    timing->hit_ticks = settings->memory_ticks[LANE_IDEAL];
    for (unsigned cycles = 0; cycles <= LATENCY_DIVIDE; cycles++)
        timing->latency_ticks[cycles] = (int32_t)(cycles * settings->ticks_per_cycle);
    timing->memory_ticks = lanes_from(settings->memory_ticks);
    timing->transfer_ticks = lanes_from(settings->transfer_ticks);
    for (unsigned i = 0; i < PREFETCHERS; i++) {
        int32_t mask[LANES];
        for (unsigned lane = 0; lane < LANES; lane++)
            mask[lane] = -(i ? lane == LANE_OTHER_DISTANCES + i - 1 : lane <= LANE_IDEAL);
        timing->prefetcher_lanes[i] = lanes_from(mask);
    }
    timing->ring_mask = UINT32_MAX >> __builtin_clz(settings->window);
    timing->store_number = timing->ring_mask + 1;
    allocate_times(timing, arena);
    return timing;
}

/* Brings a line from memory, and returns when it arrives. `start` becomes when it was asked for.
 * Where a prefetcher asked first, the demand needs no buffer. */
ALWAYS_INLINE struct lanes miss(struct timing *timing, uint64_t line, const struct access *access,
                                struct site *site, struct lanes *start)
{
    uint32_t triggers[PREFETCHERS];
    profile_hierarchy_prefetch(&timing->hierarchy, line, access, site, triggers);
    site->memory_misses++;
    struct lanes *buffer = &timing->buffers_free[timing->next_buffer];
    struct lanes demanded = later(*start, *buffer), asked = demanded, covered = {0};
    for (unsigned i = 0; i < PREFETCHERS; i++) {
        if (!triggers[i])
            continue;
        bool is_recent = timing->hierarchy.miss_number - triggers[i] < RECENT_MISSES;
        struct lanes trigger = is_recent ? timing->miss_starts[triggers[i] % RECENT_MISSES]
                                         : lanes_difference(*start, timing->memory_ticks);
        asked = lanes_picked(timing->prefetcher_lanes[i], trigger, asked);
        covered = lanes_sum(covered, timing->prefetcher_lanes[i]);
    }
    /* A trigger can be held up by its address for longer than the access that it was to help. */
    asked = lanes_difference(lanes_sum(asked, demanded), later(asked, demanded));
    timing->bus_free = lanes_sum(later(timing->bus_free, timing->entered), timing->transfer_ticks);
    struct lanes arrival = later(lanes_sum(asked, timing->memory_ticks), timing->bus_free);
    *buffer = lanes_picked(covered, *buffer, arrival);
    if (++timing->next_buffer == timing->settings->misses_in_flight)
        timing->next_buffer = 0;
    *start = lanes_picked(covered, *start, demanded);
    lanes_store(&timing->miss_starts[timing->hierarchy.miss_number % RECENT_MISSES], *start);
    /* A store retires before its line arrives, but not while the prefetcher is far behind. */
    *start = later(*start, lanes_difference(arrival, timing->memory_ticks));
    return arrival;
}

/* When a line is in the nearest cache, for an access that could start at `start`. */
ALWAYS_INLINE struct lanes line_ready(struct timing *timing, uint64_t line,
                                      const struct access *access, struct site *site,
                                      struct lanes *start)
{
    struct hierarchy *hierarchy = &timing->hierarchy;
    uint64_t write_backs = timing->counts->write_backs;
    unsigned level = hierarchy_access(hierarchy, line, access->is_store, timing->counts);
    size_t index = table_index(line, FILL_BITS);
    struct lanes ready = delayed(*start, timing->hit_ticks);
    if (level < hierarchy->level_count && timing->fill_lines[index] == line)
        ready = later(ready, timing->fills_ready[index]);
    if (level == 0 && hierarchy->level_count)
        return ready;
    for (; write_backs < timing->counts->write_backs; write_backs++)
        timing->bus_free = lanes_sum(timing->bus_free, timing->transfer_ticks);
    if (level < hierarchy->level_count)
        ready = later(ready, delayed(*start, timing->settings->levels[level].ticks));
    else
        ready = later(ready, miss(timing, line, access, site, start));
    timing->fill_lines[index] = line;
    lanes_store(&timing->fills_ready[index], ready);
    return ready;
}

ALWAYS_INLINE struct lanes lines_ready(struct timing *timing, const struct access *access,
                                       struct site *site, struct lanes *start)
{
    unsigned shift = timing->hierarchy.line_shift;
    uint64_t line = access->address >> shift, last = (access->address + access->size - 1) >> shift;
    struct lanes ready = *start;
    do
        ready = later(ready, line_ready(timing, line, access, site, start));
    while (RARELY(line++ < last));
    return ready;
}

/* Neighbours stay neighbours, for the host's caches; arrays a power of two apart do not meet. */
ALWAYS_INLINE size_t stored_index(uint64_t word)
{
    return (word + (word >> STORED_WORD_BITS) * STORED_WORD_SKEW) % (1 << STORED_WORD_BITS);
}

/* The bytes of `word` that an access covers. */
ALWAYS_INLINE void bytes_within(const struct access *access, uint64_t word, unsigned *first,
                                unsigned *end)
{
    uint64_t base = word * WORD_BYTES, stop = access->address + access->size;
    *first = access->address > base ? access->address - base : 0;
    *end = stop - base < WORD_BYTES ? stop - base : WORD_BYTES;
}

ALWAYS_INLINE void note_store(struct timing *timing, const struct access *access, struct lanes data)
{
    uint32_t number = ++timing->store_number;
    lanes_store(&timing->store_data[number & timing->ring_mask], data);
    uint64_t word = access->address / WORD_BYTES;
    do {
        struct stored_word *stored = &timing->stored_words[stored_index(word)];
        unsigned first, end;
        bytes_within(access, word, &first, &end);
        bool is_whole = end - first == WORD_BYTES;
        if (!is_whole) {
            bool is_new = stored->word != word;
            for (unsigned i = 0; (is_new || stored->has_one_writer) && i < WORD_BYTES; i++)
                stored->stores[i] = is_new ? number - timing->ring_mask - 1 : stored->latest;
            for (unsigned i = first; i < end; i++)
                stored->stores[i] = number;
        }
        stored->word = word;
        stored->latest = number;
        stored->has_one_writer = is_whole;
    } while (++word * WORD_BYTES < access->address + access->size);
}

/* A store that is older than the ring has retired, and holds nothing up. */
ALWAYS_INLINE bool is_recent_store(const struct timing *timing, uint32_t number)
{
    return timing->store_number - number <= timing->ring_mask;
}

/* Delays `start` until the recent stores that a load reads have their data. Returns whether they
 * give all of its bytes, so that it need not wait for its line. */
ALWAYS_INLINE bool forward(const struct timing *timing, const struct access *access,
                           struct lanes *start)
{
    bool gives_all = true;
    uint64_t word = access->address / WORD_BYTES;
    do {
        const struct stored_word *stored = &timing->stored_words[stored_index(word)];
        if (stored->word != word || !is_recent_store(timing, stored->latest)) {
            gives_all = false;
        } else if (stored->has_one_writer) {
            *start = later(*start, timing->store_data[stored->latest & timing->ring_mask]);
        } else {
            unsigned first, end;
            for (bytes_within(access, word, &first, &end); first < end; first++) {
                uint32_t number = stored->stores[first];
                if (is_recent_store(timing, number))
                    *start = later(*start, timing->store_data[number & timing->ring_mask]);
                else
                    gives_all = false;
            }
        }
    } while (++word * WORD_BYTES < access->address + access->size);
    return gives_all;
}

/* Any load or store. `time` is when it can start, and becomes when it ends. */
FOR_THIS_PROCESSOR static void add_accesses(struct timing *timing, const struct step *step,
                                            struct access **cursor, struct lanes *time)
{
    const struct lanes ready_to_start = lanes_load(time);
    struct lanes end = ready_to_start;
    const struct access *access;
    while ((access = step->kind == OPERATION_LOAD ? next_load(cursor, step->instruction)
                                                  : next_store(cursor, step->instruction))) {
        struct lanes start = ready_to_start, asked = start;
        struct lanes ready = lines_ready(timing, access, step->site, &asked);
        if (access->is_store) {
            note_store(timing, access, start);
            end = later(end, asked);
        } else {
            bool is_forwarded = forward(timing, access, &start);
            start = delayed(start, timing->hit_ticks);
            end = later(end, is_forwarded ? start : later(start, ready));
        }
    }
    lanes_store(time, end);
}

/* The same, quickly, for the usual access: in the most recent line of its set, and either the store
 * of a whole word or a load within a word that no recent store has written in part. Each returns
 * false for any other, having changed nothing. */
ALWAYS_INLINE bool add_usual_store(struct timing *timing, const struct access *access,
                                   struct lanes data)
{
    uint64_t *front = cache_front(&timing->hierarchy.levels[0], access->address);
    if (RARELY(!front || access->size != WORD_BYTES || access->address % WORD_BYTES))
        return false;
    *front = entry_dirtied(*front);
    struct stored_word *stored = &timing->stored_words[stored_index(access->address / WORD_BYTES)];
    stored->word = access->address / WORD_BYTES;
    stored->latest = ++timing->store_number;
    stored->has_one_writer = true;
    lanes_store(&timing->store_data[stored->latest & timing->ring_mask], data);
    return true;
}

ALWAYS_INLINE bool add_usual_load(const struct timing *timing, const struct access *access,
                                  struct lanes *time)
{
    const uint64_t *front = cache_front(&timing->hierarchy.levels[0], access->address);
    if (RARELY(!front || access->address % WORD_BYTES + access->size > WORD_BYTES))
        return false;
    const struct stored_word *stored =
        &timing->stored_words[stored_index(access->address / WORD_BYTES)];
    if (stored->word == access->address / WORD_BYTES && is_recent_store(timing, stored->latest)) {
        if (RARELY(!stored->has_one_writer))
            return false;
        *time = delayed(later(*time, timing->store_data[stored->latest & timing->ring_mask]),
                        timing->hit_ticks);
        return true;
    }
    size_t index = table_index(entry_line(*front), FILL_BITS);
    *time = delayed(*time, timing->hit_ticks);
    if (timing->fill_lines[index] == entry_line(*front))
        *time = later(*time, timing->fills_ready[index]);
    return true;
}

/* Two-bit counters, chosen by the branch's address and the outcomes before it. */
ALWAYS_INLINE bool mispredicts(struct timing *timing, const struct block *block, bool is_taken)
{
    uint8_t *counter =
        &timing->predictions[(block->end_address ^ timing->history) % PREDICTOR_ENTRIES];
    bool predicted = *counter >= 2;
    *counter += is_taken ? *counter < 3 : -(*counter > 0);
    timing->history = timing->history << 1 | is_taken;
    return predicted != is_taken;
}

ALWAYS_INLINE void move_origin(struct timing *timing)
{
    struct lanes origin = timing->retired, long_ago = delayed((struct lanes){0}, -LATEST_TICK);
    for (struct lanes *time = timing->times; time < timing->times_end; time++)
        *time = later(lanes_difference(*time, origin), long_ago);
    timing->entered = later(lanes_difference(timing->entered, origin), long_ago);
    timing->bus_free = later(lanes_difference(timing->bus_free, origin), long_ago);
    timing->retired = (struct lanes){0};
    for (unsigned lane = 0; lane < LANES; lane++)
        timing->results->earlier_ticks[lane] += lane_of(origin, lane);
}

/* Blames a site for how long retirement waited for it. */
ALWAYS_INLINE void blame(struct site *site, struct lanes before, struct lanes after)
{
    half_lanes waited = after.low - before.low;
    site->ticks[0] += (uint32_t)waited[LANE_BASE];
    site->ticks[1] += (uint32_t)waited[LANE_REFERENCE];
}

ALWAYS_INLINE void set_targets(struct lanes *slots, const struct step *step, struct lanes ready)
{
    lanes_store(&SLOT(slots, step->targets[0]), ready);
    if (RARELY(step->targets[1] != SLOT_SCALE * SLOT_SINK))
        lanes_store(&SLOT(slots, step->targets[1]), ready);
}

/* Returns when the last step ended. */
ALWAYS_INLINE struct lanes replay(struct timing *timing, struct steps steps, struct access *cursor)
{
    struct lanes *slots = timing->slots, *retirements = timing->retirements;
    struct lanes entered = timing->entered, retired = timing->retired, end = retired;
    uint32_t position = timing->position, mask = timing->ring_mask;
    uint32_t window = timing->settings->window;
    for (const struct step *step = steps.first; step < steps.end; step++) {
        struct lanes sources = later(SLOT(slots, step->sources[0]), SLOT(slots, step->sources[1]));
        end = step->follows_last ? later(sources, end) : sources;
        if (RARELY(step->sources[2] != SLOT_SCALE * SLOT_ZERO))
            end = later(end, SLOT(slots, step->sources[2]));
        if (step->issue_slots) {
            entered = later(delayed(entered, 1), retirements[(++position - window) & mask]);
        } else if (RARELY(step->kind == OPERATION_COPY)) {
            set_targets(slots, step, end);
            continue;
        }
        end = later(end, entered);

        if (step->kind <= OPERATION_CONTROL) {
            end = delayed(end, timing->latency_ticks[step->latency]);
        } else if (step->kind == OPERATION_LOAD
                       ? is_only_access(cursor, step, false) && add_usual_load(timing, cursor, &end)
                       : is_only_access(cursor, step, true) &&
                             add_usual_store(timing, cursor, end)) {
            cursor++;
        } else {
            /* Through copies, so that the originals can stay in registers. */
            struct access *moved = cursor;
            struct lanes time;
            lanes_store(&time, end);
            lanes_store(&timing->entered, entered);
            lanes_store(&timing->retired, retired);
            add_accesses(timing, step, &moved, &time);
            end = lanes_load(&time);
            entered = lanes_load(&timing->entered);
            retired = lanes_load(&timing->retired);
            cursor = moved;
        }
        set_targets(slots, step, end);
        struct lanes before = retired;
        retired = later(retired, end);
        lanes_store(&retirements[position & mask], retired);
        blame(step->site, before, retired);
    }
    lanes_store(&timing->entered, entered);
    lanes_store(&timing->retired, retired);
    timing->position = position;
    return end;
}

FOR_THIS_PROCESSOR static void add_block(struct timing *timing, const struct block *block,
                                         struct steps steps, struct access *accesses,
                                         uint64_t next_address)
{
    struct lanes end = replay(timing, steps, accesses);
    if (block->flow == FLOW_BRANCH &&
        RARELY(mispredicts(timing, block, next_address != block->end_address))) {
        int32_t penalty = (int32_t)(MISPREDICTION_CYCLES * timing->settings->ticks_per_cycle);
        timing->entered = later(timing->entered, delayed(end, penalty));
        timing->counts->mispredictions++;
    }
    if (RARELY((lane_of(timing->retired, LANE_SLOWEST) |
                lane_of(timing->retired, LANE_NO_PREFETCH)) >= LATEST_TICK))
        move_origin(timing);
    lanes_to(timing->results->recent_ticks, timing->retired);
}

void profile_timing_add(struct timing *timing, const struct block *block, struct steps steps,
                        struct access *accesses, uint64_t next_address)
{
    add_block(timing, block, steps, accesses, next_address);
}

void profile_timing_warm(struct timing *timing, const struct access *accesses)
{
    struct hierarchy_results uncounted = {0};
    unsigned shift = timing->hierarchy.line_shift;
    for (const struct access *access = accesses; access->instruction != NO_INSTRUCTION; access++) {
        uint64_t last = (access->address + access->size - 1) >> shift;
        for (uint64_t line = access->address >> shift; line <= last; line++)
            hierarchy_access(&timing->hierarchy, line, access->is_store, &uncounted);
    }
}
