/* Modulo scheduling by simulated annealing, for the intervals that placing one node after another
 * cannot reach: there the last nodes wait long for a free cycle, and their values fill the
 * registers.
 *
 * The edges always hold: a node that moves pushes its neighbours on. What falls is how far the
 * cycles exceed the resources and the registers.
 */
#include "compile/code/placement.h"

#include <math.h>

enum {
    MOST_PUSHED = 8,
    WORK_OF_A_MOVE = 50,
    SHORT_MOVE = 3,
    TRIES_FOR_AN_OVERFULL_CYCLE = 6,
    MOST_RELAXATIONS = 40
};

static const double FIRST_TEMPERATURE = 1, LAST_TEMPERATURE = 0.2;
/* Of one register too many in one cycle, and of one more cycle in a register; beside 1 for a unit
 * of a resource. */
static const double EXCESS_PRESSURE_COST = 0.3, HOLDING_COST = 0.005;

/* The times for which a result holds its register. */
struct holding {
    int32_t start, end;
};

struct annealer {
    struct placement placement;
    const int *room;           /* in each file */
    int32_t end;               /* of the times that a node may have */
    struct holding **holdings; /* of each node's results */
    int *pressures;            /* of each file, for each row */
    unsigned *row_excesses;
    int excess, excess_pressure, held;
    struct move {
        uint32_t node;
        int32_t time;
    } moves[MOST_PUSHED];
    unsigned move_count;
    uint32_t work;
};

static size_t row_index(const struct annealer *annealer, int32_t time)
{
    return row_at(&annealer->placement, time) - annealer->placement.rows.items;
}

/* Counts one more register from `from` to `to`; or if `to` comes first, one fewer. */
static void hold(struct annealer *annealer, unsigned file, int32_t from, int32_t to)
{
    int *pressures = annealer->pressures + file * annealer->placement.interval;
    annealer->held += to - from;
    for (; from < to; from++)
        annealer->excess_pressure += ++pressures[row_index(annealer, from)] > annealer->room[file];
    for (; to < from; to++)
        annealer->excess_pressure -= pressures[row_index(annealer, to)]-- > annealer->room[file];
}

static void count_holdings(struct annealer *annealer, uint32_t index)
{
    const struct placement *placement = &annealer->placement;
    const struct dependence_node *node = &placement->graph->nodes[index];
    const struct field *fields = node->operation->opcode->results;
    for (unsigned result = 0; result < node->operation->result_count; result++) {
        int32_t longest = 1;
        array_each(edge, &node->edges[LATER]) {
            if (edge->kind != DEPENDENCE_DATA)
                break;
            int32_t gap = gap_of(placement, index, LATER, edge);
            longest = edge->lane == result && gap > longest ? gap : longest;
        }
        struct holding *old = &annealer->holdings[index][result];
        struct holding now = {placement->times[index], placement->times[index] + longest};
        unsigned file = fields[field_at(fields, result)].file;
        hold(annealer, file, old->end, now.end);
        hold(annealer, file, now.start, old->start);
        *old = now;
    }
}

static void count_row(struct annealer *annealer, int32_t time)
{
    unsigned *known = &annealer->row_excesses[row_index(annealer, time)];
    annealer->excess -= *known;
    annealer->excess += *known = row_excess(&annealer->placement, time);
}

/* Swaps the moved nodes' times with those in `moves`, and counts their cycles' resources anew. */
static void swap_times(struct annealer *annealer)
{
    struct placement *placement = &annealer->placement;
    struct move *moves = annealer->moves, *end = moves + annealer->move_count;
    for (struct move *move = moves; move < end; move++) {
        int32_t time = placement->times[move->node];
        displace_node(placement, move->node);
        place_node(placement, move->node, move->time);
        move->time = time;
    }
    for (const struct move *move = moves; move < end; move++) {
        count_row(annealer, move->time);
        count_row(annealer, placement->times[move->node]);
    }
}

static void count_moved_holdings(struct annealer *annealer)
{
    for (unsigned i = 0; i < annealer->move_count; i++) {
        count_holdings(annealer, annealer->moves[i].node);
        array_each(edge,
                   &annealer->placement.graph->nodes[annealer->moves[i].node].edges[EARLIER]) {
            if (edge->kind != DEPENDENCE_DATA)
                break;
            count_holdings(annealer, edge->other);
        }
    }
}

/* Changes only `times`, and logs each node once. Returns false if that takes too many. */
static bool push(struct annealer *annealer, uint32_t node, int32_t step)
{
    struct placement *placement = &annealer->placement;
    unsigned index = 0;
    while (index < annealer->move_count && annealer->moves[index].node != node)
        index++;
    int32_t time = placement->times[node] + step;
    if (index == MOST_PUSHED || time < 0 || time >= annealer->end)
        return false;
    if (index == annealer->move_count)
        annealer->moves[annealer->move_count++] = (struct move){node, placement->times[node]};
    placement->times[node] = time;
    annealer->work += placement->graph->nodes[node].edges[EARLIER].count +
                      placement->graph->nodes[node].edges[LATER].count;

    /* An edge behind it can break too, if it was a bypass. */
    for (enum side side = EARLIER; side <= LATER; side++)
        array_each(edge, &placement->graph->nodes[node].edges[side])
            while (!allows(placement, edge, gap_of(placement, node, side, edge)))
                if (!push(annealer, edge->other, step > 0 ? 1 : -1))
                    return false;
    return true;
}

static double cost_of(const struct annealer *annealer)
{
    return annealer->excess + EXCESS_PRESSURE_COST * annealer->excess_pressure +
           HOLDING_COST * annealer->held;
}

/* Any node of that cycle but `unwanted`, or NO_NODE. */
static uint32_t draw_from_row(struct placement *placement, int32_t time, uint32_t unwanted)
{
    uint32_t drawn = NO_NODE, count = 0;
    for (uint32_t node = row_at(placement, time)->first; node != NO_NODE;
         node = placement->next_in_row[node])
        if (node != unwanted && !random_below(&placement->random, ++count))
            drawn = node;
    return drawn;
}

/* Moves a node, which is often one of an overfull cycle, and may move one of the cycle that it
 * joins the other way. Leaves the new times in `moves`. */
static bool draw_move(struct annealer *annealer)
{
    struct placement *placement = &annealer->placement;
    struct random *random = &placement->random;
    uint32_t node = random_below(random, placement->graph->count);
    for (int tries = random_below(random, 2) * TRIES_FOR_AN_OVERFULL_CYCLE;
         tries && !annealer->row_excesses[row_index(annealer, placement->times[node])]; tries--)
        node = random_below(random, placement->graph->count);
    int32_t reach = random_below(random, 4) ? SHORT_MOVE : placement->interval / 3 + 1;
    int32_t step = (int32_t)random_below(random, 2 * reach) - reach;
    step += step >= 0;
    uint32_t other = random_below(random, 2)
                         ? draw_from_row(placement, placement->times[node] + step, node)
                         : NO_NODE;
    annealer->move_count = 0;
    bool is_pushed =
        push(annealer, node, step) && (other == NO_NODE || push(annealer, other, -step));
    for (struct move *move = annealer->moves; move < annealer->moves + annealer->move_count;
         move++) {
        int32_t time = placement->times[move->node];
        placement->times[move->node] = move->time;
        move->time = time;
    }
    return is_pushed;
}

static void try_move(struct annealer *annealer, double temperature)
{
    if (!draw_move(annealer))
        return;
    double most =
        cost_of(annealer) - temperature * log(1 - random_fraction(&annealer->placement.random));
    swap_times(annealer);
    /* Most moves fail on the resources alone, which are quicker to count. */
    bool is_counted = cost_of(annealer) < most + EXCESS_PRESSURE_COST;
    if (is_counted)
        count_moved_holdings(annealer);
    if (cost_of(annealer) <= most)
        return;
    swap_times(annealer);
    if (is_counted)
        count_moved_holdings(annealer);
}

/* Delays nodes until the edges to other trips hold too. */
static bool relax(struct placement *placement)
{
    for (int round = 0; round < MOST_RELAXATIONS; round++) {
        bool has_moved = false;
        for (uint32_t node = 0; node < placement->graph->count; node++) {
            if (edges_allow(placement, node, EARLIER))
                continue;
            placement->times[node] = earliest_time(placement, node, placement->times[node] + 1);
            has_moved = true;
        }
        if (!has_moved)
            return true;
    }
    return false;
}

struct schedule schedule_by_annealing(struct arena *arena, const struct dependences *graph,
                                      struct schedule start, uint32_t interval, uint32_t unroll,
                                      const int *room, uint32_t work)
{
    struct annealer annealer = {new_placement(arena, graph, interval, unroll),
                                room,
                                2 * interval,
                                arena_array(arena, struct holding *, graph->count),
                                arena_array(arena, int, (size_t)interval *MOST_FILES),
                                arena_array(arena, unsigned, interval)};
    struct placement *placement = &annealer.placement;
    for (uint32_t node = 0; node < graph->count; node++)
        placement->times[node] = start.cycles[node];
    if (!relax(placement))
        return (struct schedule){0};
    for (uint32_t node = 0; node < graph->count; node++) {
        place_node(placement, node, placement->times[node]);
        while (annealer.end <= placement->times[node])
            annealer.end += interval;
        annealer.holdings[node] =
            arena_array(arena, struct holding, graph->nodes[node].operation->result_count);
        count_holdings(&annealer, node);
    }
    for (uint32_t time = 0; time < interval; time++)
        count_row(&annealer, time);

    for (; annealer.excess || annealer.excess_pressure; annealer.work += WORK_OF_A_MOVE) {
        double progress = (double)annealer.work / work;
        if (progress > 1)
            return (struct schedule){0};
        try_move(&annealer, FIRST_TEMPERATURE + (LAST_TEMPERATURE - FIRST_TEMPERATURE) * progress);
    }
    return schedule_of(placement);
}
