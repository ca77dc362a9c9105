/* The other way to write a channel: every slot starts raised, and no line has a guard.
 *
 *     for slot in 0..2 { V: signal free[slot] }
 *     ... L: wait free[j % 2]; L: load ... V: use; V: signal free[j % 2] ...
 *     for slot in 0..2 { L: wait free[slot] }
 *
 * Where loops hand a ring on to each other, this is far plainer than saying which use of a slot is
 * its first or last. It serves if each slot's waits and signals take turns, and order nothing new.
 */
#include "sync/repair/plan.h"

/* The last use of a slot in a sample. */
struct turn {
    bool is_taken;
    uint32_t command; /* from 1; 0 for the signal at the start */
};

struct replayer {
    struct planner *planner;
    const struct channel *channel;
    const struct sample *sample;
    struct turn *turns;
    struct clocks clocks;
};

static bool take_turn(struct replayer *replayer, const struct port *port, uint32_t run,
                      uint32_t command)
{
    const struct trace *trace = replayer->sample->trace;
    const clock_word *clock = replayer->sample->starts[command];
    int64_t slot;
    if (!sync_term_value(replayer->planner, port->point, port->index, run, &slot) || slot < 0 ||
        slot >= replayer->channel->size.count)
        return false;
    struct turn before = replayer->turns[slot];
    const struct operation *last = before.command ? operation_at(trace, before.command - 1) : NULL;
    replayer->turns[slot] = (struct turn){port->role == ROLE_WAIT, command + 1};
    if (port->role == ROLE_SIGNAL)
        return before.is_taken && last && clock_has_passed(clock, last);
    return !before.is_taken &&
           (!last ||
            sync_clock_has_finished(&replayer->clocks, clock, last->engine, 0, last->ordinal + 1));
}

static bool replay_sample(struct replayer *replayer, struct arena *arena, size_t number)
{
    const struct channel *channel = replayer->channel;
    const struct trace *trace = replayer->sample->trace;
    uint32_t *runs = arena_array(arena, uint32_t, channel->ports.count);
    for (uint32_t index = 0; index < trace->operations.count; index++) {
        /* A command's wait comes before its signal, and the ports are the other way round. */
        for (size_t at = channel->ports.count; at-- > 0;) {
            const struct port *port = &channel->ports.items[at];
            if (port->statement->number != operation_at(trace, index)->site)
                continue;
            uint32_t run = port->point->first_run[number] + runs[at]++;
            if (!take_turn(replayer, port, run, index))
                return false;
        }
    }
    for (int64_t slot = 0; slot < channel->size.count; slot++)
        if (replayer->turns[slot].is_taken)
            return false;
    return true;
}

/* The first signals and the last waits stand at the top level, and must name their engines there.
 */
static bool is_declared_at_head(const struct planner *planner, const struct statement *command)
{
    if (command->engine.subscripts[0])
        return false;
    const struct symbol *engine = command->engine.symbol;
    for (const struct statement *outer = command; outer; outer = outer->parent)
        if (outer->kind == STATEMENT_THREAD)
            return false;
    const struct statement *end =
        planner->declare_after ? planner->declare_after->next : planner->program->body;
    for (const struct statement *head = planner->program->body; head && head != end;
         head = head->next)
        array_each(declarator, &head->declarators)
            if (declarator->symbol == engine)
                return true;
    return false;
}

bool sync_can_prime(struct planner *planner, const struct channel *channel)
{
    bool can = !channel->size.grows;
    array_each(port, &channel->ports)
        can &= is_declared_at_head(planner, port->command);
    for (size_t number = 0; can && number < planner->samples.count; number++) {
        struct arena *arena = arena_create();
        const struct sample *sample = &planner->samples.items[number];
        struct replayer replayer = {planner, channel, sample,
                                    arena_array(arena, struct turn, channel->size.count),
                                    sync_clocks_for(arena, sample->trace, USUAL_SPANS)};
        can = replay_sample(&replayer, arena, number);
        arena_destroy(arena);
    }
    return can;
}
