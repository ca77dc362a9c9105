/* Finds an index for each of a channel's lines, so that every wait takes its own signal.
 *
 * The line that runs most leads: each of its plain indices gives some edges their slots, and the
 * other lines need indices that agree. Of the patterns that are safe, the smallest array wins.
 */
#include "sync/repair/plan.h"

#define NO_SLOT ((int64_t)-1)

enum { SPARE_SLOTS = 2 };

struct pattern {
    const struct term *lead;
    int64_t room; /* for the slots of all lines, where the leader may use fewer */
};

struct slotter {
    struct planner *planner;
    struct arena *arena;
    struct channel *channel;
    int64_t *needed;           /* the size of the array in each sample */
    ARRAY(uint32_t) last_user; /* of each slot: one more than the edge */
};

static const term_list *indices_at(struct planner *planner, const struct port *port)
{
    struct point *point = port->point;
    if (!point->indices.count)
        point->indices = sync_list_indices(planner, point->statement);
    return &point->indices;
}

bool sync_can_follow(const struct planner *planner, enum object_kind primitive,
                     const struct edge *earlier, const struct edge *later)
{
    const struct trace *trace = trace_of(planner, earlier);
    if (primitive == OBJECT_EVENT)
        return thread_at(trace, earlier->target) == thread_at(trace, later->target) &&
               (later->first >= earlier->target ||
                (later->first == earlier->first && later->source == earlier->source));
    if (earlier->from != later->from || earlier->to != later->to)
        return false;
    if (primitive == OBJECT_SEMAPHORE && later->kind != EDGE_SCOPED && earlier->kind != EDGE_SCOPED)
        return true;
    return clock_has_passed(later->clock, operation_at(trace, earlier->target));
}

/* Looks at the edges that have slots so far, and measures the array. */
static bool is_safe_so_far(struct slotter *slotter)
{
    const struct channel *channel = slotter->channel;
    for (size_t sample = 0; sample < slotter->planner->samples.count; sample++)
        slotter->needed[sample] = 0;
    slotter->last_user.count = 0;
    for (uint32_t at = 0; at < channel->edges.count; at++) {
        const struct edge *edge = channel->edges.items[at];
        int64_t slot = channel->slots[at];
        if (slot == NO_SLOT)
            continue;
        while ((int64_t)slotter->last_user.count <= slot)
            array_push(slotter->arena, &slotter->last_user, 0);
        uint32_t last = slotter->last_user.items[slot];
        const struct edge *earlier = last ? channel->edges.items[last - 1] : NULL;
        if (earlier && earlier->sample == edge->sample &&
            !sync_can_follow(slotter->planner, channel->primitive, earlier, edge))
            return false;
        slotter->last_user.items[slot] = at + 1;
        if (slot >= slotter->needed[edge->sample])
            slotter->needed[edge->sample] = slot + 1;
    }
    return true;
}

/* Whether an index agrees with the slots so far. With `assigns`, it fills in the others. */
static bool apply_index(struct slotter *slotter, const struct port *port, const struct term *index,
                        int64_t room, bool assigns)
{
    for (size_t at = port->edges.count; at-- > 0;) {
        int64_t value, *slot = &slotter->channel->slots[port->edges.items[at]];
        if (!sync_term_value(slotter->planner, port->point, index, port->runs.items[at], &value) ||
            value < 0 || value >= room || (*slot != NO_SLOT && *slot != value))
            return false;
        if (assigns)
            *slot = value;
    }
    return true;
}

static bool start_pattern(struct slotter *slotter, struct port *leader, const struct term *index)
{
    for (size_t at = 0; at < slotter->channel->edges.count; at++)
        slotter->channel->slots[at] = NO_SLOT;
    array_each(port, &slotter->channel->ports)
        port->index = NULL;
    leader->index = index;
    return apply_index(slotter, leader, index, MOST_OBJECTS, true) && is_safe_so_far(slotter);
}

/* The line without an index that has the most slots to go by. */
static struct port *next_port(const struct channel *channel)
{
    struct port *best = NULL;
    size_t most = 0;
    array_each(port, &channel->ports) {
        size_t known = 0;
        array_each(edge, &port->edges)
            known += channel->slots[*edge] != NO_SLOT;
        if (!port->index && (!best || known > most)) {
            best = port;
            most = known;
        }
    }
    return best;
}

/* No slot may reach `room`. */
static bool follow_pattern(struct slotter *slotter, int64_t room)
{
    size_t count = slotter->channel->edges.count;
    int64_t *before = arena_array(slotter->arena, int64_t, count);
    for (struct port *port; (port = next_port(slotter->channel));) {
        const term_list *indices = indices_at(slotter->planner, port);
        for (size_t at = 0; at < count; at++)
            before[at] = slotter->channel->slots[at];
        for (size_t i = 0; i < indices->count && !port->index; i++) {
            if (!apply_index(slotter, port, &indices->items[i], room, false))
                continue;
            apply_index(slotter, port, &indices->items[i], room, true);
            if (is_safe_so_far(slotter))
                port->index = &indices->items[i];
            for (size_t at = 0; !port->index && at < count; at++)
                slotter->channel->slots[at] = before[at];
        }
        if (!port->index)
            return false;
    }
    return true;
}

static bool choose_size(struct slotter *slotter)
{
    bool is_unbounded = false;
    array_each(port, &slotter->channel->ports)
        is_unbounded |= sync_can_run_away(slotter->planner, port->index->expression);
    return sync_choose_size(slotter->planner, slotter->needed, is_unbounded,
                            &slotter->channel->size);
}

static int compare_patterns(const void *left, const void *right)
{
    const struct pattern *one = left, *other = right;
    return one->room != other->room ? COMPARE(one->room, other->room)
                                    : COMPARE(one->lead, other->lead);
}

static bool search_patterns(struct slotter *slotter, struct port *leader)
{
    ARRAY(struct pattern) patterns = {0};
    const term_list *indices = indices_at(slotter->planner, leader);
    array_each(index, indices) {
        if (!sync_may_lead(index) || !start_pattern(slotter, leader, index))
            continue;
        struct pattern pattern = {index, slotter->last_user.count};
        /* The first index is 0, and nothing is smaller than a scalar. */
        if (index == indices->items && follow_pattern(slotter, 1) && choose_size(slotter))
            return true;
        array_push(slotter->arena, &patterns, pattern);
        if (leader->edges.count == slotter->channel->edges.count)
            continue;
        array_push(slotter->arena, &patterns, (struct pattern){index, pattern.room + SPARE_SLOTS});
        if (pattern.room > slotter->planner->sampling->reach)
            array_last(&patterns).room = MOST_OBJECTS;
    }
    array_sort(&patterns, compare_patterns);
    array_each(pattern, &patterns)
        if (start_pattern(slotter, leader, pattern->lead) &&
            follow_pattern(slotter, pattern->room) && choose_size(slotter))
            return true;
    return false;
}

bool sync_find_slots(struct planner *planner, struct channel *channel)
{
    struct arena *arena = arena_create();
    struct slotter slotter = {planner, arena, channel,
                              arena_array(arena, int64_t, planner->samples.count)};
    channel->slots = arena_array(planner->passing, int64_t, channel->edges.count);
    struct port *leaders[ROLE_COUNT] = {NULL};
    array_each(port, &channel->ports)
        if (!leaders[port->role] || port->edges.count > leaders[port->role]->edges.count)
            leaders[port->role] = port;
    bool found = false;
    for (enum role role = ROLE_SIGNAL; role <= ROLE_WAIT && !found; role++)
        found = leaders[role] && search_patterns(&slotter, leaders[role]);
    arena_destroy(arena);
    return found;
}
