/* Groups edges into channels: first by their two statements, then joining those that read better
 * as one, and dividing those that no one formula fits. */
#include "sync/repair/plan.h"

#include <string.h>

enum { MOST_PARTS = 8 };
/* Each try at joining long guards is slow, and the parts of a divided channel make many pairs. */
enum { MOST_LONG_MERGES = 40 };

/* ---- Merging */

static bool are_alike(const struct planner *planner, const struct channel *one,
                      const struct channel *other, bool frugal)
{
    const struct edge *its = one->edges.items[0], *theirs = other->edges.items[0];
    /* A lookup is for one pair of statements. */
    if (is_looked_up(planner, its) || is_looked_up(planner, theirs))
        return false;
    return !is_late(one->kind) && !is_late(other->kind) && one->is_drain == other->is_drain &&
           (one->kind == other->kind || one->is_drain || frugal) &&
           statement_of(planner, its, its->source)->engine.symbol ==
               statement_of(planner, theirs, theirs->source)->engine.symbol &&
           statement_of(planner, its, its->target)->engine.symbol ==
               statement_of(planner, theirs, theirs->target)->engine.symbol;
}

static bool share_a_place(const struct channel *one, const struct channel *other)
{
    array_each(port, &one->ports)
        array_each(theirs, &other->ports)
            if (port->role == theirs->role &&
                (port->command == theirs->command || port->statement == theirs->statement))
                return true;
    return false;
}

/* All edges lie in one array, in the order that a channel wants. */
static int compare_edges(const void *left, const void *right)
{
    return COMPARE(*(const struct edge *const *)left, *(const struct edge *const *)right);
}

static struct channel *solve_together(struct planner *planner, const struct channel *one,
                                      const struct channel *other)
{
    edge_list edges = {0};
    array_each(edge, &one->edges)
        array_push(planner->passing, &edges, *edge);
    array_each(edge, &other->edges)
        array_push(planner->passing, &edges, *edge);
    array_sort(&edges, compare_edges);
    return sync_solve_channel(planner, edges);
}

static bool is_better(const struct channel *merged, const struct channel *one,
                      const struct channel *other, bool frugal)
{
    if (!one->is_solved || !other->is_solved)
        return merged->is_solved || (!one->is_solved && !other->is_solved);
    int64_t apart = one->size.total + other->size.total;
    if (frugal && !merged->is_drain)
        return merged->is_solved && merged->size.total < apart;
    return merged->cost < one->cost + other->cost && merged->size.total <= apart;
}

/* Returns whether the channel at `at` took in a later or earlier one. */
static bool absorb_one(struct planner *planner, size_t at, bool frugal)
{
    struct channel **channels = planner->channels.items;
    for (size_t other = 0; other < planner->channels.count; other++) {
        if (other == at || !channels[other] ||
            !are_alike(planner, channels[at], channels[other], frugal) ||
            (other < at && channels[at]->is_solved && channels[other]->is_solved && !frugal) ||
            (!frugal && !share_a_place(channels[at], channels[other])))
            continue;
        if (planner->guards != GUARDS_SHORT && !frugal && channels[at]->is_solved &&
            channels[other]->is_solved && planner->merges++ >= MOST_LONG_MERGES)
            continue;
        struct channel *merged = solve_together(planner, channels[at], channels[other]);
        if (is_better(merged, channels[at], channels[other], frugal)) {
            channels[at] = merged;
            channels[other] = NULL;
            return true;
        }
    }
    return false;
}

static int compare_channels(const void *left, const void *right)
{
    const struct channel *one = *(const struct channel *const *)left,
                         *other = *(const struct channel *const *)right;
    int lines = COMPARE(one->ports.items[0].command->line, other->ports.items[0].command->line);
    const struct edge *its = one->edges.items[0], *theirs = other->edges.items[0];
    if (lines || !(one->is_lookup || other->is_lookup))
        return lines ? lines : COMPARE(its, theirs);
    /* A lookup's edges lie apart from the others, so their addresses tell nothing. */
    if (one->is_lookup != other->is_lookup)
        return COMPARE(one->is_lookup, other->is_lookup);
    const struct port *wait = &array_last(&one->ports), *other_wait = &array_last(&other->ports);
    lines = COMPARE(wait->command->line, other_wait->command->line);
    return lines ? lines : strcmp(wait->lookup, other_wait->lookup);
}

void sync_merge_channels(struct planner *planner, bool frugal)
{
    size_t kept = 0;
    for (size_t at = 0; at < planner->channels.count; at++)
        while (planner->channels.items[at] && absorb_one(planner, at, frugal))
            continue;
    array_each(channel, &planner->channels)
        if (*channel)
            planner->channels.items[kept++] = *channel;
    planner->channels.count = kept;
    array_sort(&planner->channels, compare_channels);
}

/* ---- Dividing */

/* What the edges of a channel may be told apart by, the most natural first. */
enum trait {
    TRAIT_STATEMENTS,
    TRAIT_NEIGHBOUR,
    TRAIT_ENGINES,
    TRAIT_REGIONS,
    TRAIT_REGION_STARTS,
    TRAIT_REGION_ENDS,
    TRAIT_DISTANCE,
    TRAIT_INNER_DISTANCE,
    TRAIT_SOURCE_TRIP,
    TRAIT_TARGET_TRIP,
    TRAIT_SCOPE_LENGTH,
    TRAIT_PHASE,
    TRAIT_COUNT
};

static int64_t trip_of(const struct trace *trace, uint32_t op, bool outermost)
{
    uint32_t frame = operation_at(trace, op)->frame;
    while (outermost && frame != NONE && trace->frames.items[frame].parent != NONE)
        frame = trace->frames.items[frame].parent;
    return frame == NONE ? 0 : trace->frames.items[frame].value;
}

/* How far one engine is from another, around the ring of the first one's array. */
static uint64_t steps_around(const struct trace *trace, uint32_t from, uint32_t to)
{
    const char *name = trace->engines.items[from].name;
    size_t stem = strcspn(name, "[") + 1, size = 1;
    array_each(engine, &trace->engines)
        size += engine->name != name && strncmp(engine->name, name, stem) == 0;
    return (to + size * MOST_ENGINES - from) % size;
}

/* Of the first two regions that conflict: which pair they are, or how far apart they start or end.
 */
static uint64_t trait_of_regions(const struct trace *trace, const struct edge *edge,
                                 enum trait trait)
{
    const struct operation *source = operation_at(trace, edge->source),
                           *target = operation_at(trace, edge->target);
    uint64_t pair = 0;
    access_each(its, trace, source) {
        access_each(theirs, trace, target) {
            if (sync_accesses_conflict(trace, source, its, target, theirs))
                return trait == TRAIT_REGIONS         ? pair
                       : trait == TRAIT_REGION_STARTS ? (uint64_t)(its->low - theirs->low)
                                                      : (uint64_t)(its->high - theirs->high);
            pair++;
        }
    }
    return pair;
}

static uint64_t trait_of(const struct planner *planner, const struct edge *edge, enum trait trait)
{
    const struct trace *trace = trace_of(planner, edge);
    const struct operation *source = operation_at(trace, edge->source);
    switch (trait) {
    case TRAIT_STATEMENTS:
        return key_of_pair(source->site, operation_at(trace, edge->target)->site);
    case TRAIT_NEIGHBOUR:
        return steps_around(trace, source->engine, operation_at(trace, edge->target)->engine);
    case TRAIT_ENGINES:
        return key_of_pair(edge->from, edge->to);
    case TRAIT_REGIONS:
    case TRAIT_REGION_STARTS:
    case TRAIT_REGION_ENDS:
        return trait_of_regions(trace, edge, trait);
    case TRAIT_DISTANCE:
    case TRAIT_INNER_DISTANCE:
        return (uint64_t)trip_of(trace, edge->target, trait == TRAIT_DISTANCE) -
               trip_of(trace, edge->source, trait == TRAIT_DISTANCE);
    case TRAIT_SOURCE_TRIP:
        return trip_of(trace, edge->source, false);
    case TRAIT_TARGET_TRIP:
        return trip_of(trace, edge->target, false);
    case TRAIT_SCOPE_LENGTH:
        return source->ordinal - operation_at(trace, edge->first)->ordinal;
    default:
        return trip_of(trace, edge->source, true) % planner->sampling->period;
    }
}

/* Adds channels that serve all of an unsolved one's edges, or returns false. */
static bool divide(struct planner *planner, const struct channel *whole, enum trait trait,
                   channel_list *solved)
{
    if (trait == TRAIT_COUNT)
        return false;
    struct map numbers = {planner->passing};
    edge_list parts[MOST_PARTS] = {{0}};
    array_each(edge, &whole->edges) {
        uint64_t key = trait_of(planner, *edge, trait);
        if (map_get(&numbers, key) == MAP_ABSENT)
            map_put(&numbers, key, numbers.count);
        if (numbers.count > MOST_PARTS)
            break;
        array_push(planner->passing, &parts[map_get(&numbers, key)], *edge);
    }
    if (numbers.count == 1 || numbers.count > MOST_PARTS)
        return divide(planner, whole, trait + 1, solved);
    for (size_t number = 0; number < numbers.count; number++) {
        struct channel *part = sync_solve_channel(planner, parts[number]);
        if (part->is_solved)
            array_push(planner->passing, solved, part);
        else if (!divide(planner, part, trait + 1, solved))
            return false;
    }
    return true;
}

static bool replace(struct planner *planner, const struct channel *whole, channel_list *channels)
{
    size_t before = channels->count;
    if (divide(planner, whole, 0, channels))
        return true;
    channels->count = before;
    return is_looked_up(planner, whole->edges.items[0]) &&
           sync_look_up(planner, &whole->edges, channels);
}

static void divide_unsolved(struct planner *planner)
{
    channel_list channels = {0};
    array_each(channel, &planner->channels)
        if ((*channel)->is_solved || is_late((*channel)->kind) ||
            !replace(planner, *channel, &channels))
            array_push(planner->passing, &channels, *channel);
    bool has_parts = channels.count > planner->channels.count;
    planner->channels = channels;
    if (has_parts)
        sync_merge_channels(planner, false);
}

void sync_find_channels(struct planner *planner)
{
    struct map plain = {planner->passing}, late = {planner->passing};
    ARRAY(edge_list) groups = {0};
    array_reserve(planner->passing, &groups, planner->program->statements.count);
    array_each(edge, &planner->edges) {
        uint32_t target = statement_of(planner, edge, edge->target)->number;
        struct map *numbers = is_late(edge->kind) ? &late : &plain;
        uint64_t key =
            is_late(edge->kind)
                ? key_of_target(target, edge->from, edge->to)
                : key_of_pair(2 * statement_of(planner, edge, edge->source)->number + edge->kind,
                              target);
        if (map_get(numbers, key) == MAP_ABSENT) {
            map_put(numbers, key, groups.count);
            array_push(planner->passing, &groups, (edge_list){0});
        }
        array_push(planner->passing, &groups.items[map_get(numbers, key)], edge);
    }
    planner->channels = (channel_list){0};
    planner->merges = 0;
    array_each(group, &groups)
        if (planner->lookups != LOOKUPS_EVERYWHERE || is_late(group->items[0]->kind) ||
            !sync_look_up(planner, group, &planner->channels))
            array_push(planner->passing, &planner->channels, sync_solve_channel(planner, *group));
    sync_merge_channels(planner, false);
    divide_unsolved(planner);
}
