/* Gives a witness's steps times: each command takes its nominal time, or longer where the order of
 * the steps needs that. */
#include "sync/report/replay.h"

static bool find_steps(struct replay *replay, struct run_plan plan)
{
    struct machine *machine = sync_machine_create(replay->arena, replay->trace, WATCH_VERSIONS);
    plan.stop_at = fault_bit(replay->fault.kind);
    replay->steps.count = 0;
    sync_run_recorded(machine, &plan, &replay->steps);
    const struct fault *fault = &machine->faults[replay->fault.kind];
    return machine->found & plan.stop_at && fault->op == replay->fault.op &&
           fault->other == replay->fault.other;
}

/* What is still running at the fault goes on past it, and in-order engines stay in order. */
static void end_running_commands(struct replay *replay, int64_t now)
{
    bool is_about_memory = replay->fault.kind == FAULT_RACE || replay->fault.kind == FAULT_STALE;
    array_each(engine, &replay->trace->engines) {
        int64_t earliest = now + is_about_memory;
        array_each(command, &engine->commands) {
            if (!is_running(replay->machine, *command))
                continue;
            int64_t end = replay->start[*command] + operation_at(replay->trace, *command)->amount;
            replay->end[*command] = end > earliest ? end : earliest;
            earliest = finishes_in_order(engine) ? replay->end[*command] : earliest;
        }
    }
    replay->fault_time = now;
}

static void play(struct replay *replay)
{
    int64_t now = 0;
    array_each(step, &replay->steps) {
        uint32_t index = op_of(*step);
        const struct operation *op = operation_at(replay->trace, index);
        if (is_end(*step) && op->kind == OP_COMMAND && replay->start[index] + op->amount > now)
            now = replay->start[index] + op->amount;
        if (op->kind == OP_WAIT)
            replay->released_by[index] = replay->machine->objects[op->object].raised_by;
        if (!is_end(*step) || op->kind == OP_SIGNAL)
            replay->start[index] = now;
        replay->end[index] = now;
        sync_take(replay->machine, *step);
    }
    end_running_commands(replay, now);
}

struct replay *sync_replay(struct arena *arena, const struct trace *trace,
                           const struct witness *witness)
{
    size_t count = trace->operations.count;
    struct replay *replay = arena_new(arena, struct replay);
    *replay = (struct replay){arena,
                              trace,
                              witness->fault,
                              witness->plan.held_count == 1 ? witness->plan.held[0] : NONE,
                              witness->steps.items != NULL,
                              witness->steps,
                              sync_machine_create(arena, trace, 0),
                              .start = arena_array(arena, int64_t, count),
                              .end = arena_array(arena, int64_t, count),
                              .released_by = arena_array(arena, uint32_t, count)};
    /* The plainest story is one that needs nothing unusual. */
    if (!replay->has_own_order && find_steps(replay, (struct run_plan){PACE_NOMINAL})) {
        replay->held = NONE;
    } else if (!replay->has_own_order) {
        find_steps(replay, witness->plan);
        replay->has_own_order = witness->plan.pace == PACE_INSTANT;
    }
    play(replay);
    return replay;
}
