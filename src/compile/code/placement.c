/* Placing nodes in cycles, the order in which to try them, and the bounds on a schedule. */
#include "compile/code/placement.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_RELAXATIONS = 40 };

bool edges_allow(const struct placement *placement, uint32_t node, enum side side)
{
    array_each(edge, &placement->graph->nodes[node].edges[side])
        if (!allows(placement, edge, gap_of(placement, node, side, edge)))
            return false;
    return true;
}

int32_t earliest_time(const struct placement *placement, uint32_t node, int32_t earliest)
{
    array_each(edge, &placement->graph->nodes[node].edges[placement->start]) {
        if (placement->times[edge->other] == UNPLACED || !applies(placement, edge))
            continue;
        int32_t time = placement->times[edge->other] + least_gap(placement, edge) -
                       trips_apart(placement, edge) * placement->interval;
        earliest = MAX(time, earliest);
    }
    return earliest;
}

struct bypassing {
    bool is_used, has_bypass_usage, hides_needed_value;
};

static struct bypassing bypassing_of(const struct placement *placement, uint32_t index)
{
    const struct dependence_node *node = &placement->graph->nodes[index];
    const struct opcode *opcode = node->operation->opcode;
    enum side side = opcode->is_load ? LATER : EARLIER;
    bool is_used = false, is_only_way = !node->outlives_block, hides = false;
    array_each(edge, &node->edges[side]) {
        if (edge->kind == DEPENDENCE_ORDER)
            break;
        if (edge->kind != DEPENDENCE_DATA || (opcode->is_load && edge->result))
            continue;
        bool is_bypassed =
            edge->bypass == opcode->bypass && gap_of(placement, index, side, edge) == 0;
        is_used |= is_bypassed;
        is_only_way &= is_bypassed;
    }
    if (!opcode->is_load || !is_used)
        return (struct bypassing){false, is_used};
    array_each(edge, &node->edges[EARLIER])
        hides |= (edge->kind == DEPENDENCE_OVERWRITE || edge->kind == DEPENDENCE_REUSE) &&
                 !edge->result && gap_of(placement, index, EARLIER, edge) == 0;
    return (struct bypassing){true, is_only_way, hides};
}

unsigned row_excess(const struct placement *placement, int32_t time)
{
    struct usage total = {0};
    unsigned excess = 0;
    for (uint32_t index = row_at(placement, time)->first; index != NO_NODE;
         index = placement->next_in_row[index]) {
        const struct dependence_node *node = &placement->graph->nodes[index];
        struct bypassing bypassing = {0};
        if (node->operation->opcode->bypass)
            bypassing = bypassing_of(placement, index);
        excess += bypassing.hides_needed_value;
        usage_add(&total, bypassing.has_bypass_usage ? &node->bypass_usage : &node->usage);
    }
    const uint8_t *capacities = placement->graph->machine->capacity.counts;
    uint8_t over = 0;
    for (int resource = 0; resource < MOST_RESOURCES; resource++) {
        uint8_t taken = total.counts[resource];
        over += taken > capacities[resource] ? taken - capacities[resource] : 0;
    }
    return excess + over;
}

void place_node(struct placement *placement, uint32_t node, int32_t time)
{
    struct row *row = row_at(placement, time);
    placement->times[node] = time;
    placement->next_in_row[node] = row->first;
    row->first = node;
    usage_add(&row->least_usage, &placement->graph->nodes[node].least_usage);
}

void displace_node(struct placement *placement, uint32_t node)
{
    struct row *row = row_at(placement, placement->times[node]);
    const struct usage usage = placement->graph->nodes[node].least_usage;
    for (int resource = 0; resource < MOST_RESOURCES; resource++)
        row->least_usage.counts[resource] -= usage.counts[resource];
    uint32_t *link = &row->first;
    while (*link != node)
        link = &placement->next_in_row[*link];
    *link = placement->next_in_row[node];
    placement->times[node] = UNPLACED;
}

bool try_placing(struct placement *placement, uint32_t node, int32_t time)
{
    struct usage least = row_at(placement, time)->least_usage;
    usage_add(&least, &placement->graph->nodes[node].least_usage);
    if (!usage_fits(&least, placement->graph->machine))
        return false;
    place_node(placement, node, time);
    if (!row_excess(placement, time) && edges_allow(placement, node, placement->start))
        return true;
    displace_node(placement, node);
    return false;
}

static int32_t greatest(const int32_t *numbers, size_t count)
{
    int32_t most = INT32_MIN;
    for (size_t i = 0; i < count; i++)
        most = MAX(numbers[i], most);
    return most;
}

int32_t find_depths(const struct placement *placement, enum side side, int32_t *depths)
{
    const struct dependences *graph = placement->graph;
    memset(depths, 0, graph->count * sizeof *depths);
    for (int round = 0; round < MOST_RELAXATIONS; round++) {
        bool has_grown = false;
        for (uint32_t i = 0; i < graph->count; i++) {
            uint32_t node = side == EARLIER ? i : graph->count - 1 - i;
            array_each(edge, &graph->nodes[node].edges[side]) {
                int32_t depth = depths[edge->other] + least_gap(placement, edge) -
                                trips_apart(placement, edge) * placement->interval;
                if (depth > depths[node] && applies(placement, edge)) {
                    depths[node] = depth;
                    has_grown = true;
                }
            }
        }
        if (!has_grown || !placement->interval)
            return greatest(depths, graph->count);
    }
    return -1;
}

static int compare_ranks(const void *left_item, const void *right_item)
{
    const struct rank *left = left_item, *right = right_item;
    int order = COMPARE(left->key, right->key);
    return order ? order : COMPARE(left->tie, right->tie);
}

void sort_order(struct placement *placement)
{
    sort_items(placement->order, placement->graph->count, sizeof *placement->order, compare_ranks);
}

/* Blends the nodes' own order, which needs few registers, with that of the longest paths, which
 * finds more to overlap. The later trials add noise. */
void order_for_trial(struct placement *placement, const int32_t *heights, unsigned trial)
{
    static const double path_weights[] = {0, 1, 0.5, 0.8};
    const struct dependences *graph = placement->graph;
    bool is_noisy = trial / 2 >= COUNT_OF(path_weights);
    double weight = is_noisy ? random_fraction(&placement->random) : path_weights[trial / 2];
    double tallest = greatest(heights, graph->count) + 1;
    double noise = is_noisy * 4 * (weight / tallest + (1 - weight) / graph->count);
    for (uint32_t position = 0; position < graph->count; position++) {
        uint32_t node = position_of(placement, position);
        double key = (1 - weight) * position / graph->count - weight * heights[node] / tallest +
                     noise * random_fraction(&placement->random);
        array_each(edge, &graph->nodes[node].edges[placement->start])
            if (!edge->distance && edge->kind != DEPENDENCE_REUSE &&
                placement->order[edge->other].key > key)
                key = placement->order[edge->other].key;
        placement->order[node] = (struct rank){key, position, node};
    }
    sort_order(placement);
}

void clear_placement(struct placement *placement)
{
    for (uint32_t node = 0; node < placement->graph->count; node++)
        placement->times[node] = UNPLACED;
    for (placement->rows.count = 0; (int32_t)placement->rows.count < placement->interval;)
        array_push(placement->arena, &placement->rows, (struct row){NO_NODE});
}

struct placement new_placement(struct arena *arena, const struct dependences *graph,
                               int32_t interval, int32_t unroll)
{
    struct placement placement = {arena,
                                  graph,
                                  EARLIER,
                                  interval,
                                  unroll,
                                  .order = arena_array(arena, struct rank, graph->count),
                                  .times = arena_array(arena, int32_t, graph->count),
                                  .next_in_row = arena_array(arena, uint32_t, graph->count)};
    clear_placement(&placement);
    return placement;
}

struct schedule schedule_of(const struct placement *placement)
{
    uint32_t count = placement->graph->count;
    int32_t last = greatest(placement->times, count), first = last;
    for (uint32_t node = 0; node < count; node++)
        first = MIN(placement->times[node], first);
    uint32_t *cycles = arena_array(placement->arena, uint32_t, count);
    for (uint32_t node = 0; node < count; node++)
        cycles[node] = placement->start == EARLIER ? placement->times[node] - first
                                                   : last - placement->times[node];
    return (struct schedule){cycles, last - first + 1};
}

void apply_schedule(const struct dependences *graph, struct schedule schedule)
{
    const struct placement placement = {.graph = graph, .times = (int32_t *)schedule.cycles};
    for (uint32_t node = 0; node < graph->count; node++) {
        struct operation *operation = graph->nodes[node].operation;
        operation->cycle = schedule.cycles[node];
        array_each(edge, &graph->nodes[node].edges[EARLIER])
            if (edge->bypass && gap_of(&placement, node, EARLIER, edge) == 0)
                operation->bypassed_inputs |= 1 << edge->input;
        if (operation->opcode->bypass) {
            struct bypassing bypassing = bypassing_of(&placement, node);
            operation->is_read_at_once = bypassing.is_used;
            operation->has_bypass_usage = bypassing.has_bypass_usage;
        }
    }
}

uint32_t resource_bound(const struct dependences *graph, unsigned *busiest)
{
    double most = 0;
    *busiest = 0;
    for (unsigned resource = 0; resource < graph->machine->resources.count; resource++) {
        uint32_t total = 0;
        for (uint32_t node = 0; node < graph->count; node++)
            total += graph->nodes[node].least_usage.counts[resource];
        double cycles = (double)total / graph->machine->capacity.counts[resource];
        if (cycles > most) {
            most = cycles;
            *busiest = resource;
        }
    }
    return (uint32_t)most + (most > (uint32_t)most);
}

uint32_t recurrence_bound(struct arena *arena, const struct dependences *graph)
{
    struct placement placement = {.graph = graph};
    int32_t *depths = arena_array(arena, int32_t, graph->count);
    int32_t too_short = 0;
    for (placement.interval = 1; find_depths(&placement, EARLIER, depths) < 0;
         placement.interval *= 2)
        too_short = placement.interval;
    int32_t enough = placement.interval;
    while (too_short + 1 < enough) {
        placement.interval = (too_short + enough) / 2;
        *(find_depths(&placement, EARLIER, depths) < 0 ? &too_short : &enough) = placement.interval;
    }
    return enough;
}
