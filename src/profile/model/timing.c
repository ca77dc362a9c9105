/* The default model's core. All that it remembers is recent, so its size is fixed. */
#include "profile/model/timing.h"

#include "profile/model/assembler.h"
#include "profile/model/timing_state.h"

enum { MISPREDICTION_CYCLES = 14 };

static void *allocate_aligned(struct arena *arena, size_t bytes)
{
    char *memory = arena_allocate(arena, 1, bytes + sizeof(struct lanes));
    return memory + -(uintptr_t)memory % sizeof(struct lanes);
}

static void allocate_times(struct timing *timing, struct arena *arena)
{
    size_t ring = timing->stores.ring_mask + 1, buffers = timing->settings->misses_in_flight;
    size_t window = timing->settings->window;
    size_t count = window + ring + buffers + (1 << FILL_BITS) + RECENT_MISSES;
    timing->retirement = timing->retirements =
        allocate_aligned(arena, count * sizeof(struct lanes));
    timing->forwarded = timing->retirements_end = timing->retirements + window;
    timing->buffers_free = timing->forwarded + ring;
    timing->fills_ready = timing->buffers_free + buffers;
    timing->miss_starts = timing->fills_ready + (1 << FILL_BITS);
    timing->times_end = timing->retirements + count;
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
    timing->hit_ticks += settings->memory_ticks[LANE_IDEAL];
    for (unsigned cycles = 0; cycles <= LATENCY_DIVIDE; cycles++)
        timing->latency_ticks[cycles] += (int32_t)(cycles * settings->ticks_per_cycle);
    timing->one_tick += 1;
    timing->misprediction_ticks += (int32_t)(MISPREDICTION_CYCLES * settings->ticks_per_cycle);
    timing->long_ago = delayed((struct lanes){0}, -LATEST_TICK);
    timing->memory_ticks = lanes_from(settings->memory_ticks);
    timing->transfer_ticks = lanes_from(settings->transfer_ticks);
    for (unsigned i = 0; i < PREFETCHERS; i++) {
        int32_t mask[LANES];
        for (unsigned lane = 0; lane < LANES; lane++)
            mask[lane] = -(i ? lane == prefetcher_lane(i) : lane <= LANE_IDEAL);
        timing->prefetcher_lanes[i] = lanes_from(mask);
    }
    timing->stores.ring_mask = UINT32_MAX >> __builtin_clz(settings->window);
    timing->stores.last_number = timing->stores.ring_mask + 1;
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
    asked = earlier(asked, demanded);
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
    struct lanes ready = delayed(*start, timing->hit_ticks[0]);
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

/* A load waits for the recent stores that it reads, and for its line unless they give all of it. */
ALWAYS_INLINE struct lanes loaded(const struct timing *timing, const struct access *access,
                                  struct lanes end, struct lanes line_is_ready)
{
    const struct stores *stores = &timing->stores;
    for (uint64_t address = access->address; address < access->address + access->size;) {
        uint32_t writer = stores_next_writer(stores, &address);
        end = is_recent_store(stores, writer)
                  ? later(end, timing->forwarded[writer & stores->ring_mask])
                  : later(end, line_is_ready);
    }
    return end;
}

/* Any load or store. `timing->end` is when it can start, and becomes when it ends. */
ALWAYS_INLINE void add_access(struct timing *timing, struct site *site, const struct access *access)
{
    struct lanes start = lanes_load(&timing->end), asked = start;
    struct lanes hit = delayed(start, timing->hit_ticks[0]);
    struct lanes ready = lines_ready(timing, access, site, &asked);
    if (access->is_store) {
        uint32_t number = stores_note(&timing->stores, access);
        lanes_store(&timing->forwarded[number & timing->stores.ring_mask], hit);
        lanes_store(&timing->end, later(start, asked));
    } else {
        lanes_store(&timing->end, loaded(timing, access, hit, ready));
    }
}

FOR_NATIVE_CODE void profile_timing_access(struct timing *timing, struct site *site,
                                           const struct access *access)
{
    add_access(timing, site, access);
}

/* The same for all the accesses of a step, which start together. */
FOR_THIS_PROCESSOR static void add_accesses(struct timing *timing, const struct step *step,
                                            struct access **cursor)
{
    struct lanes start = lanes_load(&timing->end), end = start;
    const struct access *access;
    while ((access = step->kind == OPERATION_LOAD ? next_load(cursor, step->instruction)
                                                  : next_store(cursor, step->instruction))) {
        lanes_store(&timing->end, start);
        add_access(timing, step->site, access);
        end = later(end, timing->end);
    }
    lanes_store(&timing->end, end);
}

static void move_times(struct timing *timing, struct lanes *first, const struct lanes *end)
{
    for (struct lanes *time = first; time < end; time++)
        *time = later(lanes_difference(*time, timing->retired), timing->long_ago);
}

void profile_timing_move_origin(struct timing *timing)
{
    move_times(timing, timing->retirements, timing->times_end);
    move_times(timing, timing->slots, timing->slots + VALUE_SLOTS);
    move_times(timing, &timing->entered, &timing->entered + 1);
    move_times(timing, &timing->bus_free, &timing->bus_free + 1);
    for (unsigned lane = 0; lane < LANES; lane++) {
        timing->results->earlier_ticks[lane] += lane_of(timing->retired, lane);
        timing->results->recent_ticks[lane] = 0;
    }
    timing->retired = (struct lanes){0};
}

/* Blames a site for how long retirement waited for it. */
ALWAYS_INLINE void blame(struct site *site, struct lanes before, struct lanes after)
{
    half_lanes waited = after.low - before.low;
    site->ticks[LANE_BASE] += (uint32_t)waited[LANE_BASE];
    site->ticks[LANE_REFERENCE] += (uint32_t)waited[LANE_REFERENCE];
}

ALWAYS_INLINE void set_targets(struct lanes *slots, const struct step *step, struct lanes ready)
{
    lanes_store(&SLOT(slots, step->targets[0]), ready);
    if (RARELY(step->targets[1] != SLOT_SCALE * SLOT_SINK))
        lanes_store(&SLOT(slots, step->targets[1]), ready);
}

ALWAYS_INLINE void replay(struct timing *timing, struct steps steps, struct access *cursor)
{
    struct lanes *slots = timing->slots, *retirement = timing->retirement;
    struct lanes entered = timing->entered, retired = timing->retired, end = retired;
    for (const struct step *step = steps.first; step < steps.end; step++) {
        struct lanes sources = later(SLOT(slots, step->sources[0]), SLOT(slots, step->sources[1]));
        end = step->follows_last ? later(sources, end) : sources;
        if (RARELY(step->sources[2] != SLOT_SCALE * SLOT_ZERO))
            end = later(end, SLOT(slots, step->sources[2]));
        if (step->issue_slots) {
            retirement =
                retirement + 1 == timing->retirements_end ? timing->retirements : retirement + 1;
            entered = later(delayed(entered, 1), *retirement);
        } else if (RARELY(step->kind == OPERATION_COPY)) {
            set_targets(slots, step, end);
            continue;
        }
        end = later(end, entered);

        if (step->kind <= OPERATION_CONTROL) {
            end = delayed(end, timing->latency_ticks[step->latency][0]);
        } else {
            /* Through memory, so that they need not be saved at every step. */
            lanes_store(&timing->end, end);
            lanes_store(&timing->entered, entered);
            lanes_store(&timing->retired, retired);
            add_accesses(timing, step, &cursor);
            end = lanes_load(&timing->end);
            entered = lanes_load(&timing->entered);
            retired = lanes_load(&timing->retired);
        }
        set_targets(slots, step, end);
        struct lanes before = retired;
        retired = later(retired, end);
        lanes_store(retirement, retired);
        blame(step->site, before, retired);
    }
    lanes_store(&timing->entered, entered);
    lanes_store(&timing->retired, retired);
    lanes_store(&timing->end, end);
    timing->retirement = retirement;
}

FOR_THIS_PROCESSOR static void add_block(struct timing *timing, const struct block *block,
                                         struct steps steps, struct access *accesses,
                                         uint64_t next_address)
{
    if (RARELY((lane_of(timing->retired, LANE_SLOWEST) |
                lane_of(timing->retired, LANE_NO_PREFETCH)) >= LATEST_TICK))
        profile_timing_move_origin(timing);
    replay(timing, steps, accesses);
    if (block->flow == FLOW_BRANCH &&
        profile_timing_mispredicts(timing, block->end_address, next_address))
        timing->entered =
            later(timing->entered, delayed(timing->end, timing->misprediction_ticks[0]));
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
