/* Gives a witness's steps times: each command takes its nominal time, or longer where the order of
 * the steps needs that. */
#include "sync/report/replay.h"

/* Whether a run by this plan comes to the same fault. */
static bool find_steps(struct replay *replay, struct run_plan plan)
{
    unsigned options = replay->fault.kind == FAULT_STALE ? WATCH_VERSIONS : 0;
    replay->machine = sync_machine_create(replay->arena, replay->trace, options);
    plan.stop_at = fault_bit(replay->fault.kind);
    replay->steps.count = 0;
    sync_run_recorded(replay->machine, &plan, &replay->steps);
    const struct fault *fault = &replay->machine->faults[replay->fault.kind];
    return replay->machine->found & plan.stop_at && fault->op == replay->fault.op &&
           fault->other == replay->fault.other;
}

static void choose_steps(struct replay *replay, const struct witness *witness)
{
    if (witness->steps.items) {
        replay->has_own_order = true;
        replay->steps = witness->steps;
        replay->machine = sync_machine_create(replay->arena, replay->trace, 0);
        array_each(step, &replay->steps)
            sync_take(replay->machine, *step);
        return;
    }
    /* The plainest story needs nothing unusual. A race is seen only by the plan that holds it. */
    if (replay->fault.kind != FAULT_RACE && find_steps(replay, (struct run_plan){PACE_NOMINAL}))
        return;
    find_steps(replay, witness->plan);
    replay->held = witness->plan.held_count == 1 ? witness->plan.held[0] : NONE;
    replay->has_own_order = witness->plan.pace == PACE_INSTANT;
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

static void give_times(struct replay *replay)
{
    int64_t now = 0;
    size_t objects = replay->trace->objects.count;
    uint32_t *last_signals = arena_array(replay->arena, uint32_t, objects);
    for (size_t object = 0; object < objects; object++)
        last_signals[object] = NONE;
    array_each(step, &replay->steps) {
        uint32_t index = op_of(*step);
        const struct operation *op = operation_at(replay->trace, index);
        if (is_end(*step) && op->kind == OP_COMMAND && replay->start[index] + op->amount > now)
            now = replay->start[index] + op->amount;
        if (op->kind == OP_WAIT)
            replay->released_by[index] = last_signals[op->object];
        else if (op->kind == OP_SIGNAL && is_end(*step))
            last_signals[op->object] = index;
        if (!is_end(*step) || op->kind == OP_SIGNAL)
            replay->start[index] = now;
        replay->end[index] = now;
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
                              .held = NONE,
                              .start = arena_array(arena, int64_t, count),
                              .end = arena_array(arena, int64_t, count),
                              .released_by = arena_array(arena, uint32_t, count)};
    choose_steps(replay, witness);
    give_times(replay);
    return replay;
}
