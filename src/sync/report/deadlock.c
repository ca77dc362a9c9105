/* Says where each queue of a deadlock has stopped, and what it is waiting for. */
#include "sync/report/diagnosis.h"

#include <inttypes.h>

enum { MOST_STUCK_NOTES = 8, LAST_RANK = 2 };

static const char *level_text(const struct diagnosis *diagnosis, const struct operation *wait)
{
    const struct object *object = object_of(diagnosis->trace, wait);
    int64_t level = diagnosis->replay->machine->objects[wait->object].level;
    if (object->kind == OBJECT_FLAG)
        return "the flag is down";
    if (object->kind != OBJECT_BARRIER)
        return arena_format(diagnosis->arena, "it stands at %" PRId64, level);
    return arena_format(diagnosis->arena, "phase %" PRId64 " has counted %" PRId64 " of %" PRId64,
                        level / object->count, level % object->count, object->count);
}

/* Of an engine's signals on an object: the first that has not fired, or NONE. Sets `holds` where
 * that would give back what the engine has taken. */
static uint32_t unfired_signal(const struct machine *machine, const struct engine *engine,
                               uint32_t object, bool *holds)
{
    int64_t taken = 0;
    array_each(index, &engine->queue) {
        const struct operation *op = operation_at(machine->trace, *index);
        if (!uses_level(op) || op->object != object)
            continue;
        if (has_happened(machine, last_step_of(machine->trace, *index))) {
            taken += op->kind == OP_WAIT ? op->amount : -op->amount;
        } else if (op->kind == OP_SIGNAL) {
            *holds = taken > 0 && object_of(machine->trace, op)->kind == OBJECT_SEMAPHORE;
            return *index;
        }
    }
    return NONE;
}

/* The signal that a wait misses: that of a lock's holder, or else the first that was issued. */
static uint32_t missed_signal(const struct machine *machine, uint32_t object, bool *is_held)
{
    uint32_t first = NONE;
    *is_held = false;
    array_each(engine, &machine->trace->engines) {
        uint32_t signal = unfired_signal(machine, engine, object, is_held);
        if (*is_held)
            return signal;
        first = signal < first ? signal : first;
    }
    return first;
}

static bool is_overshot(const struct diagnosis *diagnosis, const struct operation *wait)
{
    return wait->is_exact && diagnosis->replay->machine->objects[wait->object].level > wait->amount;
}

static const char *advice_for(const struct diagnosis *diagnosis, uint32_t step)
{
    const struct operation *op = operation_at(diagnosis->trace, op_of(step));
    bool is_held = false;
    if (binding_of(diagnosis->replay->machine, op_of(step)) != NONE)
        return is_end(step) ? "make the rank's new engine wait for its last use on the old one"
                            : "give each trip an event of its own, or signal it again only once "
                              "the wait has been issued";
    if (is_end(step))
        return "issue the same collectives, in the same order, on every member";
    if (is_overshot(diagnosis, op))
        return "wait for at least that value, or hold the next signal back until this wait has "
               "passed";
    missed_signal(diagnosis->replay->machine, op->object, &is_held);
    return is_held
               ? "take nested locks in one order, and under a lock wait for nothing that needs it"
               : "give each wait a signal that does not itself depend on that wait";
}

/* NULL where the step is only held up by another that is stuck. */
static const char *why_stuck(const struct diagnosis *diagnosis, uint32_t step)
{
    struct arena *arena = diagnosis->arena;
    const struct operation *op = operation_at(diagnosis->trace, op_of(step));
    uint32_t obstacle = sync_obstacle(diagnosis->replay->machine, step);
    uint32_t bound = binding_of(diagnosis->replay->machine, op_of(step));
    if (bound != NONE && (is_end(step) || obstacle == end_of(bound)))
        return arena_format(
            arena,
            is_end(step) ? "it starts before its rank's %s on %s, and so meets the wrong collective"
                         : "it is issued after %s on %s, and binds to that, which never fires",
            named(diagnosis, bound), engine_name(diagnosis, bound));
    if (joins_collective(op) && is_end(step)) {
        if (obstacle == STEP_NEEDS_LEVEL)
            return "too few engines join its collective";
        return arena_format(arena, "it needs %s on %s, which is never reached",
                            named(diagnosis, op_of(obstacle)),
                            engine_name(diagnosis, op_of(obstacle)));
    }
    if (obstacle != STEP_NEEDS_LEVEL)
        return NULL;
    if (is_overshot(diagnosis, op))
        return arena_format(arena, "%s, and a timeline never falls", level_text(diagnosis, op));
    bool is_held;
    uint32_t signal = missed_signal(diagnosis->replay->machine, op->object, &is_held);
    if (signal == NONE)
        return arena_format(arena, "%s, and no signal is left", level_text(diagnosis, op));
    if (is_held)
        return arena_format(arena, "%s holds it, and its %s never fires",
                            engine_name(diagnosis, signal), named(diagnosis, signal));
    return arena_format(arena, "%s, and %s on %s never fires", level_text(diagnosis, op),
                        named(diagnosis, signal), engine_name(diagnosis, signal));
}

/* The lowest goes first, since the queues that are stuck behind it only follow from that. */
static int rank_of(const struct diagnosis *diagnosis, uint32_t step)
{
    const struct operation *op = operation_at(diagnosis->trace, op_of(step));
    if (binding_of(diagnosis->replay->machine, op_of(step)) != NONE || is_overshot(diagnosis, op))
        return 0;
    return is_end(step) ? 1 : LAST_RANK;
}

static void tell_stuck_queue(struct diagnosis *diagnosis, uint32_t step)
{
    struct finding *finding = diagnosis->finding;
    uint32_t op = op_of(step);
    const char *why = why_stuck(diagnosis, step);
    if (!why || finding->notes.count == MOST_STUCK_NOTES)
        return;
    const char *text = arena_format(diagnosis->arena, "%s stops for ever at %s: %s",
                                    engine_name(diagnosis, op), named(diagnosis, op), why);
    if (finding->message) {
        sync_add_note(diagnosis, op, "%s", text);
        return;
    }
    finding->message = arena_format(diagnosis->arena, "deadlock: %s", text);
    finding->place = place_of(diagnosis->trace, op);
    array_push(diagnosis->arena, &diagnosis->central, op);
    finding->help = advice_for(diagnosis, step);
}

void sync_diagnose_deadlock(struct diagnosis *diagnosis)
{
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        for (size_t engine = 0; engine < diagnosis->trace->engines.count; engine++) {
            uint32_t step = sync_oldest_step(diagnosis->replay->machine, engine);
            if (step != NONE && rank_of(diagnosis, step) == rank)
                tell_stuck_queue(diagnosis, step);
        }
    }
}
