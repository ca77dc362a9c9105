/* Groups edges into channels, and places each channel's lines.
 *
 * A signal goes after its source and a wait before its target. Either may move out of a loop or a
 * branch where its engine has nothing else to do there, and does if that makes it plainer.
 */
#include "sync/repair/phrases.h"
#include "sync/repair/plan.h"

#include <assert.h>
#include <limits.h>

enum { LINE_COST = 6, PRIMING_COST = 13, UNSOLVED_COST = INT_MAX / 1024 };

static uint32_t anchor_of(const struct edge *edge, enum role role)
{
    return role == ROLE_BEGIN ? edge->first : role == ROLE_SIGNAL ? edge->source : edge->target;
}

/* The position in `visits` of the run that issued an operation, or else of the next run. */
static size_t run_holding(const visit_list *visits, uint32_t op)
{
    size_t low = 0, high = visits->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (visits->items[middle].end <= op)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether a line at the edge of this run does just what it would next to its own command. */
static bool is_as_good(const struct trace *trace, const struct edge *edge, enum role role,
                       struct visit visit)
{
    uint32_t anchor = anchor_of(edge, role);
    const struct operation *op = operation_at(trace, anchor);
    const struct engine *engine = engine_of(trace, op);
    if (role == ROLE_SIGNAL)
        return visit.end <= edge->target &&
               (op->ordinal + 1 == engine->commands.count ||
                engine->commands.items[op->ordinal + 1] >= visit.end) &&
               operation_at(trace, visit.end - 1)->gate == op->gate &&
               engine_of(trace, operation_at(trace, visit.end - 1))->kind != ENGINE_HOST;
    if (role == ROLE_WAIT &&
        (visit.first <= edge->source || (engine->kind == ENGINE_HOST && visit.first < anchor)))
        return false;
    return op->ordinal == 0 || engine->commands.items[op->ordinal - 1] < visit.first;
}

static bool place_port(struct planner *planner, const struct channel *channel, struct port *port)
{
    const struct point *point = sync_point_at(planner, port->statement);
    index_list optional = {0};
    port->runs = (index_list){0};
    array_each(number, &port->edges) {
        const struct edge *edge = channel->edges.items[*number];
        const struct sample *sample = &planner->samples.items[edge->sample];
        const visit_list *visits = &sample->visits[port->statement->number];
        size_t run = run_holding(visits, anchor_of(edge, port->role));
        if (port->statement->kind != STATEMENT_COMMAND &&
            !is_as_good(sample->trace, edge, port->role, visits->items[run]))
            return false;
        array_push(planner->passing, &port->runs, point->first_run[edge->sample] + run);
    }
    for (size_t i = 0;
         channel->is_drain && port->statement == port->command && i < planner->samples.count; i++) {
        const visit_list *visits = &planner->samples.items[i].visits[port->statement->number];
        for (size_t run = 0; run < visits->count; run++)
            if (planner->samples.items[i].is_drained[visits->items[run].first])
                array_push(planner->passing, &optional, point->first_run[i] + run);
    }
    port->cost = LINE_COST;
    port->guard = "";
    return channel->is_primed || sync_find_guard(planner, port, &optional);
}

static bool holds(const struct statement *block, const struct statement *statement)
{
    while (statement && statement != block)
        statement = statement->parent;
    return statement != NULL;
}

/* With `sinks`, a signal may also pass down from the statement just before the block. */
static bool would_move(const struct port *port, enum role role, const struct statement *block,
                       bool sinks)
{
    return port->role == role &&
           (holds(block, port->statement) || (sinks && port->statement->next == block));
}

static const struct statement *thread_of(const struct statement *statement)
{
    while (statement && statement->kind != STATEMENT_THREAD)
        statement = statement->parent;
    return statement;
}

static bool can_name_engine(const struct statement *block, const struct statement *command,
                            const struct statement *other)
{
    const struct range *index = command->engine.subscripts[0];
    return !index || (command == other && sync_is_visible(block->scope, index->low));
}

/* Replaces the ports inside a block by one beside it, where that is cheaper. */
static void hoist(struct planner *planner, struct channel *channel, enum role role,
                  const struct statement *block, bool sinks)
{
    struct port outer = {role, block};
    int inner_cost = 0;
    array_each(port, &channel->ports) {
        if (!would_move(port, role, block, sinks))
            continue;
        outer.command = outer.command ? outer.command : port->command;
        if (thread_of(block) != thread_of(port->command) ||
            !can_name_engine(block, outer.command, port->command))
            return;
        inner_cost =
            port->cost < UNSOLVED_COST - inner_cost ? inner_cost + port->cost : UNSOLVED_COST;
        array_each(edge, &port->edges)
            array_push(planner->passing, &outer.edges, *edge);
    }
    if (inner_cost <= LINE_COST || !place_port(planner, channel, &outer) ||
        outer.cost >= inner_cost)
        return;
    size_t kept = 0;
    array_each(port, &channel->ports)
        if (!would_move(port, role, block, sinks))
            channel->ports.items[kept++] = *port;
    channel->ports.count = kept;
    array_push(planner->passing, &channel->ports, outer);
}

static void add_ports(struct planner *planner, struct channel *channel, enum role role)
{
    size_t first = channel->ports.count;
    struct map numbers = {planner->passing};
    array_reserve(planner->passing, &channel->ports, first + 1);
    for (uint32_t at = 0; at < channel->edges.count; at++) {
        const struct edge *edge = channel->edges.items[at];
        const struct statement *command = statement_of(planner, edge, anchor_of(edge, role));
        if (map_get(&numbers, command->number) == MAP_ABSENT) {
            map_put(&numbers, command->number, channel->ports.count);
            array_push(planner->passing, &channel->ports, (struct port){role, command, command});
        }
        array_push(planner->passing,
                   &channel->ports.items[map_get(&numbers, command->number)].edges, at);
    }
    for (size_t at = first; at < channel->ports.count; at++)
        if (!place_port(planner, channel, &channel->ports.items[at]))
            channel->ports.items[at].cost = UNSOLVED_COST;
    /* A block comes before all that it holds, so this goes from the inside out. */
    for (size_t number = planner->program->statements.count;
         !is_late(channel->kind) && !channel->is_primed && number-- > 0;) {
        const struct statement *block = planner->program->statements.items[number];
        if ((block->kind != STATEMENT_FOR && block->kind != STATEMENT_IF) || block->follows_else)
            continue;
        hoist(planner, channel, role, block, false);
        if (role == ROLE_SIGNAL && channel->kind == EDGE_PLAIN)
            hoist(planner, channel, role, block, true);
    }
}

static struct channel *solve_as(struct planner *planner, edge_list edges, bool is_primed)
{
    struct channel *channel = arena_new(planner->passing, struct channel);
    assert(edges.items);
    *channel = (struct channel){edges.items[0]->kind, .is_drain = !is_primed,
                                .is_primed = is_primed, .edges = edges};
    array_each(edge, &edges)
        channel->is_drain &= (*edge)->can_drain;
    bool is_one_line = channel->is_drain || is_late(channel->kind);
    for (enum role role = is_one_line                    ? ROLE_WAIT
                          : channel->kind == EDGE_SCOPED ? ROLE_BEGIN
                                                         : ROLE_SIGNAL;
         role < ROLE_COUNT; role++)
        add_ports(planner, channel, role);
    channel->is_solved = true;
    array_each(port, &channel->ports) {
        channel->is_solved &= port->cost < UNSOLVED_COST;
        channel->cost += channel->is_solved ? port->cost : 0;
    }
    if (channel->is_solved && !channel->is_drain && channel->kind != EDGE_RENDEZVOUS)
        channel->is_solved = sync_find_slots(planner, channel);
    channel->cost = channel->is_solved ? channel->cost : UNSOLVED_COST;
    return channel;
}

static struct channel *solve(struct planner *planner, edge_list edges)
{
    struct channel *exact = solve_as(planner, edges, false);
    int primed_cost = LINE_COST * (int)exact->ports.count + PRIMING_COST;
    if (exact->kind != EDGE_PLAIN || exact->is_drain || exact->cost <= primed_cost)
        return exact;
    struct channel *primed = solve_as(planner, edges, true);
    primed->cost += PRIMING_COST;
    return primed->is_solved && primed->cost < exact->cost && sync_can_prime(planner, primed)
               ? primed
               : exact;
}

/* ---- Merging */

static bool are_alike(const struct planner *planner, const struct channel *one,
                      const struct channel *other)
{
    const struct edge *its = one->edges.items[0], *theirs = other->edges.items[0];
    return !is_late(one->kind) && !is_late(other->kind) && one->is_drain == other->is_drain &&
           (one->kind == other->kind || one->is_drain) &&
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
    return solve(planner, edges);
}

static bool is_better(const struct channel *merged, const struct channel *one,
                      const struct channel *other, bool frugal)
{
    if (!one->is_solved || !other->is_solved)
        return merged->is_solved || (!one->is_solved && !other->is_solved);
    int64_t apart = one->total_size + other->total_size;
    if (frugal && !merged->is_drain)
        return merged->is_solved && merged->total_size < apart;
    return merged->cost < one->cost + other->cost && merged->total_size <= apart;
}

/* Returns whether the channel at `at` took in a later or earlier one. */
static bool absorb_one(struct planner *planner, size_t at, bool frugal)
{
    struct channel **channels = planner->channels.items;
    for (size_t other = 0; other < planner->channels.count; other++) {
        if (other == at || !channels[other] || !are_alike(planner, channels[at], channels[other]) ||
            (other < at && channels[at]->is_solved && channels[other]->is_solved && !frugal) ||
            (!frugal && !share_a_place(channels[at], channels[other])))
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
    return lines ? lines : COMPARE(one->edges.items[0], other->edges.items[0]);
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
    array_each(group, &groups)
        array_push(planner->passing, &planner->channels, solve(planner, *group));
    sync_merge_channels(planner, false);
}
