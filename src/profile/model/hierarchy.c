/* The levels beyond the nearest cache, and the stride prefetchers. */
#include "profile/model/hierarchy.h"

#include <stdlib.h>

/* Prefetchers work on physical addresses, so they cannot follow a stride that leaves each page. */
enum { LONGEST_STRIDE = 2048 };
enum {
    PREFETCH_BUFFER_BITS = 11,
    PREFETCH_BUFFER_LINES = 1 << PREFETCH_BUFFER_BITS,
    NEIGHBOURING_LINES = 128
};

void profile_hierarchy_start(struct hierarchy *hierarchy, struct arena *arena,
                             struct record *record, const struct hierarchy *sibling)
{
    const struct timing_settings *settings = &record->settings.timing;
    *hierarchy = (struct hierarchy){settings, record->sites, .level_count = settings->level_count,
                                    .line_shift = (unsigned)__builtin_ctz(settings->line)};
    for (unsigned i = 0; i < MOST_LEVELS; i++)
        hierarchy->levels[i] = sibling && settings->levels[i].is_shared
                                   ? sibling->levels[i]
                                   : cache_create(arena, settings->levels[i].shape);
    hierarchy->streams =
        cache_create(arena, (struct cache_shape){settings->streams, settings->streams, 1});
    for (unsigned i = 0; i < PREFETCHERS; i++)
        hierarchy->buffers[i] = arena_array(arena, struct prefetched_line, PREFETCH_BUFFER_LINES);
}

/* Hands a dirty entry of `level` outward, until some level takes it without evicting another. */
static void write_back(struct hierarchy *hierarchy, unsigned level, uint64_t entry,
                       struct hierarchy_results *results)
{
    for (; entry_is_dirty(entry); level++) {
        if (level + 1 == hierarchy->level_count) {
            results->write_backs++;
            return;
        }
        const struct cache *next = &hierarchy->levels[level + 1];
        uint64_t line = entry_address(&hierarchy->levels[level], entry) >> next->line_shift;
        if (cache_write(next, line, true, &entry))
            return;
    }
}

unsigned profile_hierarchy_fetch(struct hierarchy *hierarchy, uint64_t address, uint64_t evicted,
                                 struct hierarchy_results *results)
{
    for (unsigned level = 0; level < hierarchy->level_count; level++) {
        const struct cache *cache = &hierarchy->levels[level];
        if (level && cache_write(cache, address >> cache->line_shift, false, &evicted))
            return level;
        results->misses[level]++;
        write_back(hierarchy, level, evicted, results);
    }
    results->fills++;
    return hierarchy->level_count;
}

/* Neighbours stay neighbours, for the host's caches; arrays a power of two apart do not meet. */
static struct prefetched_line *buffer_place(const struct hierarchy *hierarchy, unsigned prefetcher,
                                            uint64_t line)
{
    uint64_t scatter = table_index(line / NEIGHBOURING_LINES, PREFETCH_BUFFER_BITS);
    return &hierarchy->buffers[prefetcher][(line + scatter) % PREFETCH_BUFFER_LINES];
}

/* A line that the farthest prefetcher still holds has not been asked for; that test is quick. */
static bool is_cached(const struct hierarchy *hierarchy, uint64_t address)
{
    uint64_t line = address >> hierarchy->line_shift;
    if (!hierarchy->level_count || buffer_place(hierarchy, PREFETCHERS - 1, line)->line == line + 1)
        return false;
    const struct cache *last = &hierarchy->levels[hierarchy->level_count - 1];
    return cache_holds(last, address >> last->line_shift);
}

/* In bytes, and at least a line; 0 where the access is not part of a stream being followed. */
static int64_t stream_stride(struct hierarchy *hierarchy, const struct access *access,
                             const struct site *site)
{
    int64_t line = (int64_t)1 << hierarchy->line_shift, stride = site->last_stride;
    bool is_regular = access->stride == STRIDE_SEQUENTIAL || access->stride == STRIDE_CONSTANT;
    if (!is_regular || llabs(stride) > LONGEST_STRIDE ||
        !cache_touch(&hierarchy->streams, (uint64_t)(site - hierarchy->sites)))
        return 0;
    return llabs(stride) >= line ? stride : stride < 0 ? -line : line;
}

void profile_hierarchy_prefetch(struct hierarchy *hierarchy, uint64_t line,
                                const struct access *access, struct site *site, uint32_t *triggers)
{
    int64_t stride = stream_stride(hierarchy, access, site);
    uint64_t address = line << hierarchy->line_shift;
    address = access->address > address ? access->address : address;
    hierarchy->miss_number += hierarchy->miss_number == UINT32_MAX ? 2 : 1; /* 0 is no miss */
    for (unsigned i = 0; i < PREFETCHERS; i++) {
        struct prefetched_line *found = buffer_place(hierarchy, i, line);
        triggers[i] = found->line == line + 1 ? found->trigger : 0;
        if (triggers[i]) {
            hierarchy->sites[found->site].useful_prefetches[i]++;
            found->line = 0;
        }
        int64_t ahead = stride * hierarchy->settings->distances[i];
        uint64_t wanted = (address + ahead) >> hierarchy->line_shift;
        struct prefetched_line *place = buffer_place(hierarchy, i, wanted);
        if (!ahead || place->line == wanted + 1 || is_cached(hierarchy, address + ahead))
            continue;
        *place = (struct prefetched_line){wanted + 1, (uint32_t)(site - hierarchy->sites),
                                          hierarchy->miss_number};
        site->prefetches[i]++;
    }
}
