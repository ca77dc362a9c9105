/* When a step may be taken, and what it does. */
#include "sync/check/machine.h"

struct machine *sync_machine_create(struct arena *arena, const struct trace *trace,
                                    unsigned options)
{
    struct machine *machine = arena_new(arena, struct machine);
    machine->arena = arena;
    machine->trace = trace;
    machine->options = options;
    machine->queues = arena_array(arena, struct queue_state, trace->engines.count);
    machine->objects = arena_array(arena, struct object_state, trace->objects.count);
    machine->progress = arena_array(arena, uint8_t, trace->operations.count);
    if (trace->has_late_bindings)
        machine->bindings = arena_array(arena, uint32_t, trace->operations.count);
    if (options & WATCH_VERSIONS)
        machine->stamps = sync_stamps_create(arena, trace, options & KEEP_HISTORY);
    for (size_t i = 0; i < trace->objects.count; i++) {
        const struct object *object = &trace->objects.items[i];
        machine->objects[i] =
            (struct object_state){object->kind == OBJECT_SEMAPHORE ? object->count : 0, NONE};
    }
    return machine;
}

/* ---- Obstacles */

static uint32_t unless_happened(const struct machine *machine, uint32_t step)
{
    return has_happened(machine, step) ? STEP_READY : step;
}

static uint32_t unless_done(const struct machine *machine, uint32_t op)
{
    return op == NONE ? STEP_READY : unless_happened(machine, last_step_of(machine->trace, op));
}

static uint32_t unfinished_among(const struct machine *machine, uint32_t engine, uint32_t low,
                                 uint32_t high)
{
    const uint32_t *commands = machine->trace->engines.items[engine].commands.items;
    uint32_t finished = machine->queues[engine].finished;
    /* From the newest, since that is most likely the last to finish. */
    for (uint32_t ordinal = high; ordinal > low && ordinal > finished; ordinal--)
        if (!has_happened(machine, end_of(commands[ordinal - 1])))
            return end_of(commands[ordinal - 1]);
    return STEP_READY;
}

static bool level_allows(const struct machine *machine, const struct operation *wait)
{
    const struct object *object = object_of(machine->trace, wait);
    int64_t level = machine->objects[wait->object].level;
    if (object->kind == OBJECT_BARRIER)
        return level / object->count % 2 != wait->amount;
    return wait->is_exact ? level == wait->amount : level >= wait->amount;
}

static uint32_t obstacle_to_begin(const struct machine *machine, const struct operation *op)
{
    uint32_t gate = unless_done(machine, op->gate);
    if (gate != STEP_READY)
        return gate;
    switch (op->kind) {
    case OP_COMMAND:
        if (!runs_one_at_a_time(engine_of(machine->trace, op)))
            return STEP_READY;
        return unfinished_among(machine, op->engine, 0, op->ordinal);
    case OP_SIGNAL:
    case OP_ISSUE:
        return STEP_READY;
    case OP_WAIT:
        return level_allows(machine, op) ? STEP_READY : STEP_NEEDS_LEVEL;
    case OP_WAIT_EVENT:
        return unless_done(machine, object_of(machine->trace, op)->is_shared
                                        ? binding_of(machine, op - machine->trace->operations.items)
                                        : op->ordinal);
    default:
        return unfinished_among(machine, covered_engine(op), 0, op->high);
    }
}

static uint32_t obstacle_to_finish(const struct machine *machine, const struct operation *op)
{
    const struct trace *trace = machine->trace;
    if (op->object != NONE) {
        const struct collective_instance *instance = &trace->collective_instances.items[op->object];
        if ((int64_t)instance->members.count < trace->objects.items[instance->object].count ||
            binding_of(machine, op - machine->trace->operations.items) != NONE)
            return STEP_NEEDS_LEVEL;
        array_each(member, &instance->members)
            if (!has_happened(machine, begin_of(*member)))
                return begin_of(*member);
    }
    if (!finishes_in_order(engine_of(trace, op)))
        return STEP_READY;
    return unfinished_among(machine, op->engine, 0, op->ordinal);
}

static uint32_t obstacle_to_fire(const struct machine *machine, const struct operation *op)
{
    const uint32_t *signals = engine_of(machine->trace, op)->signals.items;
    uint32_t fired = machine->queues[op->engine].fired;
    if (op->scoped || fired == op->ordinal)
        return unfinished_among(machine, op->engine, op->low, op->high);
    uint32_t previous = end_of(signals[op->ordinal - 1]);
    return has_happened(machine, previous) ? end_of(signals[fired]) : previous;
}

uint32_t sync_obstacle(const struct machine *machine, uint32_t step)
{
    const struct operation *op = operation_at(machine->trace, op_of(step));
    uint32_t head = machine->queues[op->engine].head;
    if (op->position > head || (op->position == head && is_end(step)))
        return begin_of(head_of(machine, op->engine));
    if (!is_end(step))
        return obstacle_to_begin(machine, op);
    return op->kind == OP_COMMAND ? obstacle_to_finish(machine, op) : obstacle_to_fire(machine, op);
}

/* ---- Faults */

void sync_note_fault(struct machine *machine, struct fault fault)
{
    if (!(machine->found & fault_bit(fault.kind)))
        machine->faults[fault.kind] = fault;
    machine->found |= fault_bit(fault.kind);
}

static void check_races(struct machine *machine, uint32_t index)
{
    const struct trace *trace = machine->trace;
    for (size_t engine = 0; engine < trace->engines.count; engine++) {
        const struct queue_state *queue = &machine->queues[engine];
        machine->work += queue->started - queue->finished;
        for (uint32_t ordinal = queue->finished; ordinal < queue->started; ordinal++) {
            uint32_t other = command_at(trace, engine, ordinal);
            if (is_running(machine, other) && sync_commands_conflict(trace, index, other))
                sync_note_fault(machine, (struct fault){FAULT_RACE, index, other});
        }
    }
}

static void check_versions(struct machine *machine, uint32_t index)
{
    const struct operation *op = operation_at(machine->trace, index);
    access_each(read, machine->trace, op) {
        uint32_t cell = demands_version(read)
                            ? sync_find_stale_cell(machine->stamps, op, read, &machine->work)
                            : NONE;
        if (cell != NONE)
            sync_note_fault(machine, (struct fault){FAULT_STALE, index,
                                                    sync_stamp_at(machine->stamps, cell).op, cell});
    }
}

uint32_t sync_oldest_step(const struct machine *machine, uint32_t engine)
{
    const struct queue_state *queue = &machine->queues[engine];
    if (queue->finished < queue->started)
        return end_of(command_at(machine->trace, engine, queue->finished));
    return head_of(machine, engine) == NONE ? NONE : begin_of(head_of(machine, engine));
}

void sync_note_standstill(struct machine *machine)
{
    const struct trace *trace = machine->trace;
    uint32_t stuck = NONE;
    for (size_t engine = 0; engine < trace->engines.count; engine++) {
        uint32_t oldest = sync_oldest_step(machine, engine);
        stuck = oldest < stuck ? oldest : stuck;
    }
    if (stuck != NONE) {
        sync_note_fault(machine, (struct fault){FAULT_DEADLOCK, op_of(stuck), NONE});
        return;
    }
    machine->work += trace->objects.count;
    for (size_t i = 0; i < trace->objects.count; i++)
        if (trace->objects.items[i].kind == OBJECT_FLAG && machine->objects[i].level)
            sync_note_fault(machine,
                            (struct fault){FAULT_LEFTOVER, machine->objects[i].raised_by, NONE});
}

/* ---- Steps */

static void fire(struct machine *machine, uint32_t index, const struct operation *op)
{
    const struct object *object = object_of(machine->trace, op);
    struct object_state *state = &machine->objects[op->object];
    if (machine->options & KEEP_HISTORY)
        array_push(machine->arena, &machine->history, *state);
    if (object->kind == OBJECT_FLAG && state->level)
        sync_note_fault(machine, (struct fault){FAULT_DOUBLE_SIGNAL, index, state->raised_by});
    if (object->can_overflow && state->level % object->count + op->amount > object->count)
        sync_note_fault(machine, (struct fault){FAULT_OVERFLOW, index, NONE});
    if (object->kind == OBJECT_FLAG)
        state->level = object->count;
    else if (object->kind == OBJECT_TIMELINE)
        state->level = op->amount > state->level ? op->amount : state->level;
    else
        state->level += op->amount;
    state->raised_by = index;
}

static int64_t consumed_by(const struct trace *trace, const struct operation *wait)
{
    return consumes(object_of(trace, wait)) ? wait->amount : 0;
}

static void issue_next(struct machine *machine, uint32_t index, const struct operation *op)
{
    struct object_state *state = &machine->objects[op->object];
    if (machine->options & KEEP_HISTORY)
        array_push(machine->arena, &machine->history, *state);
    if (op[1].kind == OP_SIGNAL)
        state->issued = index + 2;
    else
        machine->bindings[index + 1] = state->issued;
}

/* A rank runs the uses of a collective in the order in which they start. One that starts out of
 * turn meets the wrong one of the other ranks, and never finishes. */
static void note_overtaking(struct machine *machine, uint32_t index)
{
    uint32_t previous = map_get(&machine->trace->previous_uses, index);
    if (previous != MAP_ABSENT && !has_happened(machine, begin_of(previous)))
        machine->bindings[index] = previous + 1;
}

static void take_begin(struct machine *machine, uint32_t index, const struct operation *op)
{
    struct queue_state *queue = &machine->queues[op->engine];
    queue->head++;
    if (op->kind == OP_COMMAND) {
        if (machine->options & WATCH_RACES && !(machine->found & fault_bit(FAULT_RACE)))
            check_races(machine, index);
        if (machine->options & WATCH_VERSIONS)
            check_versions(machine, index);
        if (machine->bindings)
            note_overtaking(machine, index);
        queue->started++;
    } else if (op->kind == OP_ISSUE) {
        issue_next(machine, index, op);
    } else if (op->kind == OP_SIGNAL) {
        queue->passed++;
    } else if (op->kind == OP_WAIT) {
        machine->objects[op->object].level -= consumed_by(machine->trace, op);
    }
    machine->progress[index]++;
}

static void advance(const struct machine *machine, const index_list *list, uint32_t *done)
{
    while (*done < list->count && has_happened(machine, end_of(list->items[*done])))
        ++*done;
}

void sync_take(struct machine *machine, uint32_t step)
{
    uint32_t index = op_of(step);
    const struct operation *op = operation_at(machine->trace, index);
    const struct engine *engine = engine_of(machine->trace, op);
    machine->work++;
    if (!is_end(step)) {
        take_begin(machine, index, op);
        return;
    }
    machine->progress[index]++;
    if (op->kind == OP_SIGNAL) {
        advance(machine, &engine->signals, &machine->queues[op->engine].fired);
        fire(machine, index, op);
        return;
    }
    advance(machine, &engine->commands, &machine->queues[op->engine].finished);
    if (machine->options & WATCH_VERSIONS)
        machine->work += sync_stamp_writes(machine->stamps, index, false);
}

void sync_undo(struct machine *machine, uint32_t step)
{
    const struct operation *op = operation_at(machine->trace, op_of(step));
    struct queue_state *queue = &machine->queues[op->engine];
    machine->progress[op_of(step)]--;
    if (!is_end(step)) {
        queue->head--;
        queue->started -= op->kind == OP_COMMAND;
        queue->passed -= op->kind == OP_SIGNAL;
        if (op->kind == OP_WAIT)
            machine->objects[op->object].level += consumed_by(machine->trace, op);
        if (op->kind == OP_ISSUE)
            machine->objects[op->object] = array_pop(&machine->history);
        if (machine->bindings && (op->kind == OP_ISSUE || op->kind == OP_COMMAND))
            machine->bindings[op_of(step) + (op->kind == OP_ISSUE)] = 0;
        return;
    }
    uint32_t *done = op->kind == OP_SIGNAL ? &queue->fired : &queue->finished;
    *done = op->ordinal < *done ? op->ordinal : *done;
    if (op->kind == OP_SIGNAL)
        machine->objects[op->object] = array_pop(&machine->history);
    else if (machine->options & WATCH_VERSIONS)
        sync_unstamp_writes(machine->stamps);
}
