/* Adding an access through the table of recent lines, or else in full. */
#include "profile/model/recent.h"

#include "profile/model/assembler.h"
#include "profile/model/stride.h"
#include "profile/model/vertex.h"

void profile_recent_start(struct recent *recent, struct execution_graph *graph, struct sweep *sweep,
                          struct record *record)
{
    /* The lines in use are the greatest power of two that divides both. */
    uint64_t sets = graph->cache.sets | RECENT_LINES;
    *recent = (struct recent){
        .line_mask = (sets & -sets) - 1, .graph = graph, .sweep = sweep, .record = record};
    profile_recent_drop_all(recent);
}

void profile_recent_drop_all(struct recent *recent)
{
    for (size_t i = 0; i < RECENT_LINES; i++)
        recent->lines[i].for_loads = recent->lines[i].for_stores = NO_LINE;
    recent->shadow_moves = recent->graph->writers.moves;
}

ALWAYS_INLINE uint64_t line_start(uint64_t address)
{
    return address & -(uint64_t)RECENT_LINE_BYTES;
}

ALWAYS_INLINE bool is_in_one_line(const struct access *access)
{
    return access->address % RECENT_LINE_BYTES + access->size <= RECENT_LINE_BYTES;
}

ALWAYS_INLINE void remember(struct recent *recent, uint64_t address, bool is_for_loads)
{
    struct recent_line *line = recent_line_at(recent, address);
    uint64_t start = line_start(address);
    chunk shadow = shadow_chunk(&recent->graph->writers, address);
    line->for_loads = is_for_loads ? start : NO_LINE;
    line->for_stores = shadow ? start : NO_LINE;
    line->values = shadow ? chunk_value(shadow, start) : recent->unwritten;
    line->grain = shadow ? chunk_grain(shadow) : COARSEST_GRAIN;
}

/* The reach of the last writers of an access within a recent line. */
ALWAYS_INLINE graph_reach after_writers(const struct recent_line *line, const struct access *access,
                                        graph_reach start)
{
    size_t first = access->address % RECENT_LINE_BYTES, index = first >> line->grain;
    graph_reach reach = reach_join(start, line->values[index]);
    while (RARELY(index < (first + access->size - 1) >> line->grain))
        reach = reach_join(reach, line->values[++index]);
    return reach;
}

ALWAYS_INLINE graph_reach add_in_full(struct recent *recent, struct site *site,
                                      struct access *access, graph_reach start, enum duty duty)
{
    struct execution_graph *graph = recent->graph;
    bool is_for_loads = access->is_store ? recent_line_at(recent, access->address)->for_loads ==
                                               line_start(access->address)
                                         : graph->cache.line_shift == SWEEP_LINE_SHIFT;
    sweep_access(recent->sweep, access, &recent->record->sweep);
    graph_reach end = access->is_store ? add_store(graph, start, access, site, duty)
                                       : add_load(graph, start, access, site, duty);
    recent_follow_shadow(recent);
    if (is_in_one_line(access) && !graph->edges)
        remember(recent, access->address, is_for_loads);
    else
        recent_drop(recent, access);
    return end;
}

FOR_NATIVE_CODE static graph_reach add_any(struct recent *recent, struct site *site,
                                           struct access *access, graph_reach start)
{
    return recent->graph->blames ? add_in_full(recent, site, access, start, DUTY_BLAME)
                                 : add_in_full(recent, site, access, start, DUTY_DESCRIBE);
}

/* A load of a line that is not recent. This is the commonest of the rest by far. */
FOR_NATIVE_CODE static graph_reach load_afresh(struct recent *recent, struct site *site,
                                               struct access *access, graph_reach start)
{
    struct execution_graph *graph = recent->graph;
    if (RARELY(!is_in_one_line(access) || graph->edges ||
               graph->cache.line_shift != SWEEP_LINE_SHIFT))
        return add_any(recent, site, access, start);
    remember(recent, access->address, true);
    const struct recent_line *line = recent_line_at(recent, access->address);
    __builtin_prefetch((const char *)line->values + SHADOW_PREFETCH_BYTES);
    __builtin_prefetch((const char *)line->values + SHADOW_PREFETCH_BYTES + RECENT_LINE_BYTES);
    graph_reach reach = after_writers(line, access, start);
    if (access->stride != STRIDE_NONE)
        reach = follow_chain(site, start, reach);
    uint64_t number = access->address / RECENT_LINE_BYTES;
    access->missed = !cache_touch(&graph->cache, number);
    sweep_line(recent->sweep, number, &recent->record->sweep);
    site->graph_misses += access->missed;
    enum duty duty = graph->blames ? DUTY_BLAME : DUTY_DESCRIBE;
    return access->missed ? add_memory_vertex(graph, reach, access, site, duty)
                          : add_vertex(graph, reach, HIT_CYCLES, site, duty);
}

ALWAYS_INLINE graph_reach load(struct recent *recent, struct site *site, struct access *access,
                               graph_reach start, enum duty duty)
{
    observe_stride(site, access, false);
    const struct recent_line *line = recent_line_at(recent, access->address);
    if (RARELY(line->for_loads != line_start(access->address) || !is_in_one_line(access)))
        return load_afresh(recent, site, access, start);
    graph_reach reach = after_writers(line, access, start);
    if (access->stride != STRIDE_NONE)
        reach = follow_chain(site, start, reach);
    return add_vertex(recent->graph, reach, HIT_CYCLES, site, duty);
}

/* The usual store is of whole grains of a recent line. */
ALWAYS_INLINE graph_reach store(struct recent *recent, struct site *site, struct access *access,
                                graph_reach start, enum duty duty)
{
    uint64_t first = access->address % RECENT_LINE_BYTES, end = first + access->size;
    observe_stride(site, access, true);
    const struct recent_line *line = recent_line_at(recent, access->address);
    if (RARELY(line->for_stores != line_start(access->address) || !is_in_one_line(access) ||
               (first | end) & ((1U << line->grain) - 1) ||
               !is_plain_memory_vertex(recent->graph, start, duty)))
        return add_any(recent, site, access, start);
    graph_reach reach = add_plain_memory_vertex(recent->graph, start, access->size);
    graph_reach *value = &line->values[first >> line->grain];
    graph_reach *values_end = &line->values[end >> line->grain];
    do
        *value = reach;
    while (RARELY(++value < values_end));
    return reach;
}

#define DEFINE_ADDER(name, function, duty)                                            \
    FOR_NATIVE_CODE static graph_reach name(struct recent *recent, struct site *site, \
                                            struct access *access, graph_reach start) \
    {                                                                                 \
        return function(recent, site, access, start, duty);                           \
    }

DEFINE_ADDER(load_and_describe, load, DUTY_DESCRIBE)
DEFINE_ADDER(load_and_blame, load, DUTY_BLAME)
DEFINE_ADDER(store_and_describe, store, DUTY_DESCRIBE)
DEFINE_ADDER(store_and_blame, store, DUTY_BLAME)

access_adder *profile_recent_adder(const struct recent *recent, bool is_store)
{
    if (recent->graph->blames)
        return is_store ? store_and_blame : load_and_blame;
    return is_store ? store_and_describe : load_and_describe;
}
