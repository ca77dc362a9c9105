/* When an access ends: its page, its line, and the stores before it. The lanes that stand for a
 * changed program differ from the others only here. */
#include "profile/model/recapture.h"
#include "profile/model/timing.h"
#include "profile/model/timing_state.h"

enum { FIRST_OUTER_LEVEL = 2 };

/* An access on its way. */
struct request {
    struct lanes start; /* moves on, for as long as it must wait to be sent */
    const struct access *access;
    struct site *site;
    bool is_prefetch;
};

ALWAYS_INLINE struct lanes with_lane(const struct timing *timing, struct lanes times,
                                     enum lane lane, int32_t ticks)
{
    return lanes_picked(timing->only[lane], lanes_all(ticks), times);
}

ALWAYS_INLINE bool crosses_rows(const struct request *request)
{
    return request->site->last.row_step && request->access->stride >= STRIDE_CONSTANT;
}

/* With the loops swapped, each line is still fetched once: from where its first use finds it. */
ALWAYS_INLINE bool starts_line(const struct request *request, const struct hierarchy *hierarchy)
{
    uint64_t address = request->access->address;
    return (address ^ (address - (uint64_t)request->site->last.row_step)) >> hierarchy->line_shift;
}

/* A chase cannot know its address ahead. */
ALWAYS_INLINE bool could_be_prefetched(const struct request *request)
{
    return request->access->stride == STRIDE_IRREGULAR && !request->site->last.is_chasing &&
           !request->is_prefetch;
}

ALWAYS_INLINE struct lanes latency_of(const struct timing *timing, unsigned level)
{
    if (level == timing->hierarchy.level_count)
        return timing->memory_ticks;
    return with_lane(timing, lanes_all(timing->settings->levels[level].ticks), LANE_IDEAL,
                     timing->hit_ticks);
}

/* A walk reads the page's entry through the caches. Its fixed cost covers one in the nearer two.
 * Where the entry is further off, so are those of the tables above it, and of a hypervisor's. */
ALWAYS_INLINE void translate(struct timing *timing, struct request *request)
{
    uint64_t entry;
    enum translation translation =
        tlb_translate(&timing->tlb, timing->memory, request->access->address, &entry);
    if (translation == TRANSLATED_AT_ONCE)
        return;
    const struct timing_settings *settings = timing->settings;
    bool walks = translation != TRANSLATED_BY_SECOND;
    int32_t if_huge = walks ? settings->split_walk_ticks : SECOND_TLB_CYCLES * timing->cycle_ticks;
    struct lanes cost = lanes_all(if_huge);
    if (translation == TRANSLATED_BY_WALK) {
        unsigned level =
            hierarchy_touch(&timing->hierarchy, entry >> timing->hierarchy.line_shift, false);
        bool is_far = level >= FIRST_OUTER_LEVEL || level == timing->hierarchy.level_count;
        cost = is_far ? delayed(latency_of(timing, level), settings->far_walk_ticks)
                      : lanes_all(settings->walk_ticks);
        request->site->counts.page_walks++;
    }
    cost = with_lane(timing, with_lane(timing, cost, LANE_IDEAL, 0), LANE_HUGE_PAGES,
                     settings->split_walk_ticks ? if_huge : 0);
    if (crosses_rows(request))
        cost = with_lane(timing, cost, LANE_INTERCHANGED, 0);
    struct lanes turn = walks ? lanes_divided(cost, settings->walks_in_flight) : cost;
    if (could_be_prefetched(request))
        cost = with_lane(timing, cost, LANE_MENDED, 0);
    request->start = lanes_sum(request->start, cost);
    if (walks)
        request->start = later(request->start, take_turn(timing, PAGE_WALKERS, turn));
}

/* Brings a line from beyond the core's own caches, and returns when it arrives. Where a prefetcher
 * asked first, the demand needs no buffer. */
ALWAYS_INLINE struct lanes bring(struct timing *timing, const uint32_t *triggers,
                                 struct request *request, struct lanes latency,
                                 struct lanes turn_over)
{
    struct lanes *buffer = &timing->buffers_free[timing->next_buffer];
    struct lanes demanded = later(request->start, *buffer), asked = demanded, covered = {0};
    for (unsigned i = 0; i < PREFETCHERS; i++) {
        if (!triggers[i])
            continue;
        bool is_recent = timing->hierarchy.miss_number - triggers[i] < RECENT_MISSES;
        struct lanes trigger = is_recent ? timing->miss_starts[triggers[i] % RECENT_MISSES]
                                         : lanes_difference(request->start, latency);
        asked = lanes_picked(timing->prefetcher_lanes[i], trigger, asked);
        covered = lanes_sum(covered, timing->prefetcher_lanes[i]);
    }
    if (could_be_prefetched(request))
        asked = lanes_picked(timing->only[LANE_MENDED],
                             later(*buffer, lanes_difference(timing->entered, latency)), asked);
    /* A trigger can be held up by its address for longer than the access that it was to help. */
    struct lanes arrival = later(lanes_sum(earlier(asked, demanded), latency), turn_over);
    *buffer = lanes_picked(covered, *buffer, arrival);
    if (++timing->next_buffer == timing->settings->misses_in_flight)
        timing->next_buffer = 0;
    request->start = lanes_picked(covered, request->start, demanded);
    lanes_store(&timing->miss_starts[timing->hierarchy.miss_number % RECENT_MISSES],
                request->start);
    return arrival;
}

/* Turns a miss of the last cache into a hit, where it comes only from too little warming. */
NEVER_INLINE void correct_for_warming(struct timing *timing, uint64_t line,
                                      const struct request *request, struct fetched *fetched)
{
    struct memory *memory = timing->memory;
    if (request->access->stride != STRIDE_IRREGULAR) {
        profile_recapture_mark(memory->recapture, line);
    } else if (profile_recapture_spares(memory->recapture, line,
                                        (uint32_t)(request->site - memory->record->sites),
                                        fetched->level == timing->hierarchy.level_count)) {
        request->site->counts.misses[--fetched->level]--;
        timing->counts->fills--;
    }
}

/* For a line that has missed the nearest cache, and evicted an entry there. */
ALWAYS_INLINE struct lanes fetch(struct timing *timing, uint64_t line, uint64_t evicted,
                                 struct request *request)
{
    struct hierarchy *hierarchy = &timing->hierarchy;
    struct site *site = request->site;
    uint64_t write_backs = timing->counts->write_backs;
    struct fetched fetched =
        profile_hierarchy_fetch(hierarchy, line, evicted, timing->counts, &site->counts);
    if (timing->memory->recapture)
        correct_for_warming(timing, line, request, &fetched);
    bool is_from_memory = fetched.level == hierarchy->level_count;
    struct lanes latency = latency_of(timing, fetched.level), turn = timing->fill_ticks;
    if (!is_from_memory)
        turn = with_lane(timing, lanes_all(timing->settings->levels[fetched.level].line_ticks),
                         LANE_IDEAL, 0);
    for (; write_backs < timing->counts->write_backs; write_backs++)
        timing->free[BUS] = lanes_sum(timing->free[BUS], timing->transfer_ticks);
    int32_t line_ticks = lane_of(turn, LANE_BASE);
    if (fetched.unconflicted_level == 0) /* the ways of its set are all being filled */
        turn = later(turn, with_lane(timing,
                                     lanes_divided(latency, timing->settings->conflicts_in_flight),
                                     LANE_IDEAL, 0));
    if (fetched.unconflicted_level < fetched.level) {
        latency = with_lane(timing, latency, LANE_MENDED,
                            timing->settings->levels[fetched.unconflicted_level].ticks);
        turn = with_lane(timing, turn, LANE_MENDED, 0);
    }
    if (crosses_rows(request)) {
        latency = with_lane(timing, latency, LANE_INTERCHANGED, timing->hit_ticks);
        turn = with_lane(timing, turn, LANE_INTERCHANGED,
                         starts_line(request, hierarchy) ? line_ticks : 0);
    }
    size_t index = table_index(line, FILL_BITS);
    struct lanes turn_over = take_turn(timing, is_from_memory ? BUS : CACHE_PORT, turn);
    struct lanes ready = later(lanes_sum(request->start, latency), turn_over);
    if (is_from_memory || fetched.level >= FIRST_OUTER_LEVEL) {
        struct object_counts *object =
            profile_memory_object(timing->memory, site, request->access->address);
        ++*(is_from_memory ? &object->memory_misses : &object->outer_hits);
        site->counts.memory_misses += is_from_memory;
        uint32_t triggers[PREFETCHERS];
        profile_hierarchy_prefetch(hierarchy, line, request->access, site, triggers);
        object->ticks += (uint64_t)(*triggers ? line_ticks : lane_of(latency, LANE_BASE));
        ready = later(delayed(request->start, timing->hit_ticks),
                      bring(timing, triggers, request, latency, turn_over));
    }
    /* A store retires before its line arrives, but not while the lines are far behind. */
    request->start = later(request->start, lanes_difference(ready, latency));
    if (!is_from_memory)
        ready = after_fill(timing, line, ready);
    timing->fill_lines[index] = line;
    lanes_store(&timing->fills_ready[index], ready);
    return ready;
}

/* When a line is in the nearest cache. */
ALWAYS_INLINE struct lanes line_ready(struct timing *timing, uint64_t line, struct request *request)
{
    uint64_t evicted = 0;
    if (RARELY(!timing->hierarchy.level_count ||
               !cache_write(timing->hierarchy.levels, line, request->access->is_store, &evicted)))
        return fetch(timing, line, evicted, request);
    return after_fill(timing, line, delayed(request->start, timing->hit_ticks));
}

/* An atomic must have its line each time. Otherwise a core that has got a line keeps it for as long
 * as the other's request takes to come. */
ALWAYS_INLINE void await_handover(struct timing *timing, struct request *request)
{
    unsigned sharing = profile_coherence_access(timing->memory, timing->core, request->access);
    bool is_atomic = request->site->traits & TRAIT_ATOMIC;
    if (sharing == NOT_SHARED || (is_atomic && !request->access->is_store) ||
        (!is_atomic &&
         lane_of(timing->retired, LANE_BASE) < lane_of(timing->free[CONTENDED_LINE], LANE_BASE)))
        return;
    request->site->counts.handovers[sharing]++;
    profile_memory_object(timing->memory, request->site, request->access->address)
        ->handovers[sharing]++;
    struct lanes cost =
        with_lane(timing, lanes_all(timing->settings->handover_ticks), LANE_IDEAL, 0);
    if (sharing == SHARING_FALSE)
        cost = with_lane(timing, cost, LANE_MENDED, 0);
    request->start = lanes_sum(request->start, cost);
    timing->free[CONTENDED_LINE] = lanes_sum(later(request->start, timing->retired), cost);
}

/* Returns when it ends. A store or a prefetch does so once it has been sent. */
ALWAYS_INLINE struct lanes add_access(struct timing *timing, struct request request)
{
    const struct access *access = request.access;
    if (RARELY(timing->memory->lines) && !request.is_prefetch)
        await_handover(timing, &request);
    struct lanes hit = delayed(request.start, timing->hit_ticks);
    if (RARELY(!tlb_is_sure_hit(&timing->tlb, access->address)))
        translate(timing, &request);
    unsigned shift = timing->hierarchy.line_shift;
    uint64_t line = access->address >> shift, last = (access->address + access->size - 1) >> shift;
    struct lanes ready = request.start;
    do
        ready = later(ready, line_ready(timing, line, &request));
    while (RARELY(line++ < last));
    if (access->is_store)
        stored(timing, access, hit);
    return access->is_store || request.is_prefetch ? request.start
                                                   : loaded(timing, access, hit, ready);
}

FOR_THIS_PROCESSOR static void add_accesses(struct timing *timing, const struct step *step,
                                            struct access **cursor)
{
    struct lanes start = lanes_load(&timing->end), end = start;
    const struct access *access;
    while ((access = step->kind == OPERATION_STORE ? next_store(cursor, step->instruction)
                                                   : next_load(cursor, step->instruction)))
        end = later(end, add_access(timing, (struct request){start, access, step->site,
                                                             step->unit == UNIT_PREFETCH}));
    lanes_store(&timing->end, end);
}

void profile_timing_add_accesses(struct timing *timing, const struct step *step,
                                 struct access **cursor)
{
    add_accesses(timing, step, cursor);
}

void profile_timing_warm(struct timing *timing, const struct access *accesses)
{
    struct hierarchy *hierarchy = &timing->hierarchy;
    unsigned shift = hierarchy->line_shift;
    for (const struct access *access = accesses; access->instruction != NO_INSTRUCTION; access++) {
        uint64_t entry, last = (access->address + access->size - 1) >> shift;
        if (RARELY(!tlb_is_sure_hit(&timing->tlb, access->address)) &&
            tlb_translate(&timing->tlb, timing->memory, access->address, &entry) ==
                TRANSLATED_BY_WALK)
            hierarchy_touch(hierarchy, entry >> shift, false);
        for (uint64_t line = access->address >> shift; line <= last; line++) {
            unsigned level = hierarchy_touch(hierarchy, line, access->is_store);
            timing->memory->warming_fills += level == hierarchy->level_count;
            if (level && timing->memory->recapture)
                profile_recapture_mark(timing->memory->recapture, line);
        }
    }
}

void profile_timing_empty_caches(struct timing *timing)
{
    for (unsigned level = 0; level < timing->hierarchy.level_count; level++)
        cache_empty(&timing->hierarchy.levels[level]);
    cache_empty(&timing->tlb.small);
    cache_empty(&timing->tlb.huge);
    cache_empty(&timing->tlb.second);
}
