/* Scheduling in a straight line. Each node in turn takes the first cycle that its placed neighbours
 * and the resources allow, and that leaves room in the registers from then on. The cycle after all
 * others always does, if the order itself does. Each schedule, reversed, is the order for one in
 * the other direction (double justification). */
#include "compile/code/placement.h"

#include <string.h>
#include <sys/param.h>

enum { JUSTIFICATIONS = 2, MOST_HELD_BACK = 64, MOST_MARGIN = 4 };

/* The times of the touches of a lifetime that are placed. */
struct span {
    int32_t first, last;
    uint32_t touches_left;
};

struct line {
    struct placement placement;
    const uint16_t *limits;
    /* After each cycle; and in the last place, after all that are yet to come. */
    ARRAY(int16_t) pressures[PRESSURE_SETS];
    struct span *spans; /* of each lifetime */
};

static void reach_time(struct line *line, int32_t time)
{
    while ((int32_t)line->placement.rows.count <= time) {
        array_push(line->placement.arena, &line->placement.rows, (struct row){NO_NODE});
        for (int set = 0; set < PRESSURE_SETS; set++)
            array_push(line->placement.arena, &line->pressures[set],
                       array_last(&line->pressures[set]));
    }
}

/* A lifetime counts from its first touch so far, and for ever until its last touch is placed. */
static void start_pressures(struct line *line)
{
    const struct dependences *graph = line->placement.graph;
    for (int set = 0; set < PRESSURE_SETS; set++) {
        line->pressures[set].count = 0;
        array_push(line->placement.arena, &line->pressures[set], 0);
    }
    for (size_t i = 0; i < graph->lifetimes.count; i++) {
        struct lifetime lifetime = graph->lifetimes.items[i];
        bool is_open = lifetime.crosses[line->placement.start];
        line->spans[i] = (struct span){is_open ? 0 : INT32_MAX, 0,
                                       lifetime.touches + lifetime.crosses[!line->placement.start]};
        for (int set = 0; is_open && set < PRESSURE_SETS; set++)
            line->pressures[set].items[0] += lifetime.sets >> set & 1;
    }
}

/* What placing the node by `time` adds to the pressure then, and from then `until`. */
static int added_pressure(const struct line *line, uint32_t node, int set, int32_t time,
                          int32_t *until)
{
    int added = 0;
    *until = line->placement.rows.count + 1;
    array_each(index, &line->placement.graph->nodes[node].lifetimes) {
        if (!(line->placement.graph->lifetimes.items[*index].sets >> set & 1))
            continue;
        struct span span = line->spans[*index];
        int32_t end = span.touches_left == 1 ? span.last : INT32_MAX;
        added += (time < span.first) - (time >= end);
        *until = time < span.first && span.first < *until ? span.first : *until;
        *until = time < end && end < *until ? end : *until;
    }
    return added;
}

static int32_t earliest_with_room(const struct line *line, uint32_t node, int set, int32_t earliest)
{
    const int16_t *pressures = line->pressures[set].items;
    int32_t end = line->placement.rows.count, until;
    for (int32_t time = earliest; time < end; time = until) {
        int added = added_pressure(line, node, set, time, &until);
        if (added <= 0)
            break;
        int32_t after = MIN(until, end);
        while (after > time && pressures[after - 1] + added <= line->limits[set])
            after--;
        earliest = after > time ? after : earliest;
    }
    return earliest;
}

static void add_pressure(struct line *line, uint32_t node, int set)
{
    int32_t until;
    for (int32_t time = line->placement.times[node]; time <= (int32_t)line->placement.rows.count;
         time = until) {
        int added = added_pressure(line, node, set, time, &until);
        for (int16_t *pressures = line->pressures[set].items; added && time < until; time++)
            pressures[time] += added;
    }
}

static unsigned sets_of(const struct dependences *graph, uint32_t node)
{
    unsigned sets = 0;
    array_each(index, &graph->nodes[node].lifetimes)
        sets |= graph->lifetimes.items[*index].sets;
    return sets;
}

static void count_placed(struct line *line, uint32_t node)
{
    for (unsigned sets = sets_of(line->placement.graph, node); sets; sets &= sets - 1)
        add_pressure(line, node, __builtin_ctz(sets));
    int32_t time = line->placement.times[node];
    array_each(index, &line->placement.graph->nodes[node].lifetimes) {
        struct span *span = &line->spans[*index];
        *span =
            (struct span){MIN(time, span->first), MAX(time, span->last), span->touches_left - 1};
    }
}

static void place_straight(struct line *line, uint32_t node, int32_t earliest)
{
    int32_t time = earliest_time(&line->placement, node, earliest);
    for (unsigned sets = sets_of(line->placement.graph, node); sets; sets &= sets - 1)
        time = earliest_with_room(line, node, __builtin_ctz(sets), time);
    for (reach_time(line, time); !try_placing(&line->placement, node, time);)
        reach_time(line, ++time);
    count_placed(line, node);
}

/* Whether the node, if it went next, would raise no pressure into the last `margin` 32nds of its
 * limit. */
static bool keeps_margin(const struct line *line, uint32_t node, unsigned margin)
{
    int32_t until;
    for (unsigned sets = sets_of(line->placement.graph, node); sets; sets &= sets - 1) {
        int set = __builtin_ctz(sets);
        int added = added_pressure(line, node, set, 0, &until), limit = line->limits[set];
        if (added > 0 && line->pressures[set].items[0] + added > limit - limit * (int)margin / 32)
            return false;
    }
    return true;
}

/* Holds back each node of the order until the registers have room for it. Where they have room for
 * none, the nodes' own order goes on, as that is the likeliest to free some (Goodman and Hsu). */
static void relieve_order(struct line *line, unsigned margin)
{
    const struct dependences *graph = line->placement.graph;
    struct arena *arena = line->placement.arena;
    const struct rank *wanted =
        arena_copy(arena, line->placement.order, graph->count, sizeof *wanted);
    uint32_t *waits = arena_array(arena, uint32_t, graph->count);
    uint32_t *ranks = arena_array(arena, uint32_t, graph->count);
    bool *is_ready = arena_array(arena, bool, graph->count);
    for (uint32_t rank = 0; rank < graph->count; rank++) {
        uint32_t node = wanted[rank].node;
        array_each(edge, &graph->nodes[node].edges[line->placement.start])
            waits[node] += applies(&line->placement, edge);
        ranks[node] = rank;
        is_ready[rank] = !waits[node];
    }
    clear_placement(&line->placement);
    start_pressures(line);
    for (uint32_t done = 0, oldest = 0; done < graph->count; done++) {
        while (line->placement.times[position_of(&line->placement, oldest)] != UNPLACED)
            oldest++;
        uint32_t node = position_of(&line->placement, oldest), tried = 0;
        for (const bool *ready = is_ready;
             tried++ < MOST_HELD_BACK &&
             (ready = memchr(ready, true, is_ready + graph->count - ready));
             ready++) {
            if (keeps_margin(line, wanted[ready - is_ready].node, margin)) {
                node = wanted[ready - is_ready].node;
                break;
            }
        }
        line->placement.order[done].node = node;
        line->placement.times[node] = 0;
        count_placed(line, node);
        is_ready[ranks[node]] = false;
        array_each(edge, &graph->nodes[node].edges[!line->placement.start])
            if (applies(&line->placement, edge) && !--waits[edge->other])
                is_ready[ranks[edge->other]] = true;
    }
}

/* Less is better, and each member counts for more than the next. */
struct merit {
    uint32_t excess, length, pressure;
};

static struct merit run_straight(struct line *line, bool takes_suggestions)
{
    const struct dependences *graph = line->placement.graph;
    clear_placement(&line->placement);
    start_pressures(line);
    for (const struct rank *rank = line->placement.order;
         rank < line->placement.order + graph->count; rank++) {
        int32_t suggested = graph->nodes[rank->node].operation->cycle;
        place_straight(line, rank->node, takes_suggestions && suggested > 0 ? suggested : 0);
    }
    struct merit merit = {.length = line->placement.rows.count};
    for (int set = 0; set < PRESSURE_SETS; set++) {
        int peak = 0;
        array_each(pressure, &line->pressures[set])
            peak = MAX(*pressure, peak);
        merit.excess += peak > line->limits[set] ? peak - line->limits[set] : 0;
        merit.pressure += peak;
    }
    return merit;
}

static bool is_better(struct merit left, struct merit right)
{
    if (left.excess != right.excess)
        return left.excess < right.excess;
    return left.length != right.length ? left.length < right.length
                                       : left.pressure < right.pressure;
}

static void turn_round(struct line *line)
{
    line->placement.start = !line->placement.start;
    for (uint32_t node = 0; node < line->placement.graph->count; node++)
        line->placement.order[node] =
            (struct rank){-line->placement.times[node], position_of(&line->placement, node), node};
    sort_order(&line->placement);
}

struct schedule schedule_straight(struct arena *arena, const struct dependences *graph,
                                  const uint16_t *limits, unsigned trials)
{
    struct line line = {new_placement(arena, graph, 0, 0), limits,
                        .spans = arena_array(arena, struct span, graph->lifetimes.count)};
    struct placement *placement = &line.placement;
    unsigned busiest;
    uint32_t bound = resource_bound(graph, &busiest), suggestions = 0;
    int32_t *heights[2];
    for (enum side start = EARLIER; start <= LATER; start++) {
        heights[start] = arena_array(arena, int32_t, graph->count);
        uint32_t path = find_depths(placement, !start, heights[start]) + 1;
        bound = MAX(path, bound);
    }
    for (uint32_t node = 0; node < graph->count; node++) {
        suggestions += graph->nodes[node].operation->cycle != NO_CYCLE;
        placement->order[node].node = node;
    }

    /* A kernel's own cycles also allow for the next pass, which the trials here do not see. */
    struct merit best = run_straight(&line, true);
    struct schedule schedule = schedule_of(placement);
    best.pressure = suggestions ? 0 : best.pressure;
    if (suggestions == graph->count && !best.excess)
        return (struct schedule){schedule.cycles, schedule.length, schedule.length};
    for (unsigned trial = 0; trial < trials; trial++) {
        placement->start = start_of_trial(trial);
        order_for_trial(placement, heights[placement->start], trial);
        if (trial >= 2 && graph->lifetimes.count)
            relieve_order(&line, 1 + (trial / 2 + 1) % MOST_MARGIN);
        for (int pass = 0; pass <= JUSTIFICATIONS; pass++, turn_round(&line)) {
            struct merit merit = run_straight(&line, false);
            if (is_better(merit, best)) {
                best = merit;
                schedule = schedule_of(placement);
            }
        }
        if (!best.excess && best.length <= bound)
            break;
    }
    schedule.bound = bound;
    return schedule;
}
