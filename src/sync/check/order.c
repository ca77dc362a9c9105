/* Carries a clock along each queue, in the order of one run.
 *
 * An operation's clock is kept only until the last step that reads it, so memory follows what is in
 * flight. Where several engines signal one counter, the pass first assumes that the list of its
 * signals is settled everywhere, and is repeated without the places where that did not hold.
 */
#include "sync/check/order.h"

#include "sync/check/rivalry.h"
#include "sync/check/shadow.h"

enum { MOST_HOPEFUL_PASSES = 4, MOST_RECENT_WAITS = 8 };

struct recent_wait {
    uint32_t op;
    clock_word *gain;
};

struct queue_clock {
    clock_word *clock;
    /* The waits that nothing has relied on yet, which a further wait may still imply. */
    struct recent_wait recent[MOST_RECENT_WAITS];
    int recent_count;
};

/* A kept clock's key is its operation, or the count of operations plus a rise for a running total.
 */
struct pass {
    struct arena *arena, *lasting;
    const struct trace *trace;
    struct pairing *pairing;
    struct order *order;
    struct clocks clocks;
    struct queue_clock *queues;
    clock_word **kept, **meetings;
    uint32_t *readers;
    int64_t *chain; /* the longest that ends with each command */
    struct shadow *shadow;
    struct rivalry *rivalry;
    int64_t work;
};

/* ---- Which clocks a step reads */

static uint32_t total_key(const struct pass *pass, uint32_t signal)
{
    return pass->trace->operations.count + pass->pairing->rise[signal];
}

static uint32_t command_before(const struct trace *trace, uint32_t engine, uint32_t ordinal)
{
    return ordinal ? command_at(trace, engine, ordinal - 1) : NONE;
}

/* What a wait learns from. */
static uint32_t source_key(const struct pass *pass, uint32_t index)
{
    const struct operation *op = operation_at(pass->trace, index);
    if (waits_for_commands(op))
        return command_before(pass->trace, covered_engine(op), op->high);
    uint32_t source = pass->pairing->source[index];
    return source != NONE && accumulates(pass->pairing, op->object) ? total_key(pass, source)
                                                                    : source;
}

/* A finished command knows more than its queue does only by way of a collective. */
static uint32_t predecessor_key(const struct pass *pass, uint32_t step)
{
    const struct operation *op = operation_at(pass->trace, op_of(step));
    const struct engine *engine = engine_of(pass->trace, op);
    if (!pass->trace->meetings.count)
        return NONE;
    if (op->kind == OP_SIGNAL)
        return is_end(step) && op->low < op->high
                   ? command_before(pass->trace, op->engine, op->high)
                   : NONE;
    bool follows = is_end(step) ? engine->kind == ENGINE_PIPELINED : runs_one_at_a_time(engine);
    return follows ? command_before(pass->trace, op->engine, op->ordinal) : NONE;
}

static bool adds_to_total(const struct pass *pass, const struct operation *op)
{
    return op->kind == OP_SIGNAL && accumulates(pass->pairing, op->object) &&
           sync_signal_counts(pass->trace, op);
}

static uint32_t previous_total_key(const struct pass *pass, uint32_t signal)
{
    uint32_t first = pass->pairing->counters[operation_at(pass->trace, signal)->object].first;
    return pass->pairing->rise[signal] > first ? total_key(pass, signal) - 1 : NONE;
}

static void count_reader(struct pass *pass, uint32_t key)
{
    if (key != NONE)
        pass->readers[key]++;
}

static void count_readers(struct pass *pass)
{
    for (uint32_t index = 0; index < pass->trace->operations.count; index++) {
        const struct operation *op = operation_at(pass->trace, index);
        count_reader(pass, op->gate);
        if (!has_end(op)) {
            count_reader(pass, source_key(pass, index));
            continue;
        }
        count_reader(pass, predecessor_key(pass, begin_of(index)));
        count_reader(pass, predecessor_key(pass, end_of(index)));
        if (adds_to_total(pass, op))
            count_reader(pass, previous_total_key(pass, index));
    }
}

static void keep(struct pass *pass, uint32_t key, clock_word *clock)
{
    pass->kept[key] = clock;
    if (!pass->readers[key])
        sync_clock_release(&pass->clocks, clock);
}

static void learn_from(struct pass *pass, clock_word *clock, uint32_t key)
{
    if (key == NONE)
        return;
    sync_clock_join(&pass->clocks, clock, pass->kept[key]);
    if (--pass->readers[key] == 0)
        sync_clock_release(&pass->clocks, pass->kept[key]);
}

/* ---- Steps */

static void forget_recent_waits(struct pass *pass, struct queue_clock *queue)
{
    while (queue->recent_count)
        sync_clock_release(&pass->clocks, queue->recent[--queue->recent_count].gain);
}

/* Whether the signal that a wait takes could change if it came sooner, or without the last. */
static bool needs_earlier_waits(const struct pass *pass, const struct operation *op, uint32_t index)
{
    if (op->kind != OP_WAIT)
        return false;
    const struct object *object = object_of(pass->trace, op);
    if (object->kind == OBJECT_BARRIER)
        return pass->pairing->threshold[index] > object->count;
    const struct queue_clock *queue = &pass->queues[op->engine];
    for (int i = 0; object->kind != OBJECT_TIMELINE && i < queue->recent_count; i++)
        if (operation_at(pass->trace, queue->recent[i].op)->object == op->object)
            return true;
    return object->kind != OBJECT_TIMELINE && pass->pairing->counters[op->object].waiter == NONE;
}

/* Clocks do not show that a wait on a barrier also keeps its queue in step with the phases. */
static bool keeps_phase(const struct pass *pass, const struct operation *op)
{
    if (op->kind != OP_WAIT || object_of(pass->trace, op)->kind != OBJECT_BARRIER)
        return false;
    const struct counter *counter = &pass->pairing->counters[op->object];
    return pass->pairing->rises[counter->first + counter->count - 1].reached >=
           2 * object_of(pass->trace, op)->count;
}

/* Takes over `gain`, which is what the wait learns. */
static void absorb(struct pass *pass, struct queue_clock *queue, uint32_t index, clock_word *gain)
{
    bool can_go =
        !pass->pairing->is_loose[index] && !keeps_phase(pass, operation_at(pass->trace, index));
    if (sync_clock_includes(&pass->clocks, queue->clock, gain)) {
        pass->order->is_implied[index] = can_go;
        sync_clock_release(&pass->clocks, gain);
        return;
    }
    sync_clock_join(&pass->clocks, queue->clock, gain);
    for (int i = 0; i < queue->recent_count; i++)
        if (sync_clock_includes(&pass->clocks, gain, queue->recent[i].gain))
            pass->order->is_implied[queue->recent[i].op] = true;
    if (can_go && queue->recent_count < MOST_RECENT_WAITS)
        queue->recent[queue->recent_count++] = (struct recent_wait){index, gain};
    else
        sync_clock_release(&pass->clocks, gain);
}

static void pass_wait(struct pass *pass, uint32_t index, const struct operation *op)
{
    struct queue_clock *queue = &pass->queues[op->engine];
    uint32_t key = source_key(pass, index);
    pass->order->is_implied[index] = false;
    if (op->kind == OP_WAIT && sync_wait_can_block(pass->trace, op))
        sync_rivalry_wait(pass->rivalry, index, queue->clock);
    if (needs_earlier_waits(pass, op, index))
        forget_recent_waits(pass, queue);
    if (key == NONE)
        return;
    clock_word *gain = sync_clock_copy(&pass->clocks, NULL);
    learn_from(pass, gain, key);
    if (waits_for_commands(op))
        sync_clock_finish(&pass->clocks, gain, covered_engine(op), 0, op->high);
    absorb(pass, queue, index, gain);
}

/* A suspect is from then on taken as ordered, so that one fault does not raise others. That is
 * safe: either it is a race, or the order does hold. */
static void check_conflicts(struct pass *pass, uint32_t index, clock_word *clock)
{
    int64_t start = 0;
    const index_list *conflicts = sync_shadow_record(pass->shadow, index, &pass->work);
    array_each(other, conflicts) {
        const struct operation *earlier = operation_at(pass->trace, *other);
        uint32_t high = earlier->ordinal + 1;
        start = pass->chain[*other] > start ? pass->chain[*other] : start;
        if (sync_clock_has_finished(&pass->clocks, clock, earlier->engine, earlier->ordinal, high))
            continue;
        array_push(pass->lasting, &pass->order->suspects, (struct suspect){*other, index});
        uint32_t low = stands_for_earlier(pass->trace, earlier) ? 0 : earlier->ordinal;
        sync_clock_finish(&pass->clocks, clock, earlier->engine, low, high);
    }
    pass->chain[index] = start + operation_at(pass->trace, index)->amount;
    if (pass->chain[index] > pass->order->longest_chain)
        pass->order->longest_chain = pass->chain[index];
}

static void start_command(struct pass *pass, uint32_t index, const struct operation *op)
{
    clock_word *clock = pass->queues[op->engine].clock;
    if (runs_one_at_a_time(engine_of(pass->trace, op)))
        sync_clock_finish(&pass->clocks, clock, op->engine, 0, op->ordinal);
    learn_from(pass, clock, predecessor_key(pass, begin_of(index)));
    check_conflicts(pass, index, clock);
    if (op->object == NONE)
        return;
    if (!pass->meetings[op->object])
        pass->meetings[op->object] = sync_clock_copy(&pass->clocks, NULL);
    sync_clock_join(&pass->clocks, pass->meetings[op->object], clock);
}

static void take_begin(struct pass *pass, uint32_t index)
{
    const struct operation *op = operation_at(pass->trace, index);
    struct queue_clock *queue = &pass->queues[op->engine];
    learn_from(pass, queue->clock, op->gate);
    if (!has_end(op))
        pass_wait(pass, index, op);
    clock_pass(queue->clock, op);
    if (op->kind == OP_COMMAND)
        start_command(pass, index, op);
    bool gates_others = engine_of(pass->trace, op)->kind == ENGINE_HOST &&
                        index + 1 < pass->trace->operations.count && op[1].engine != op->engine;
    if (has_end(op) || gates_others)
        forget_recent_waits(pass, queue);
    if (has_end(op) || pass->readers[index])
        pass->kept[index] = sync_clock_copy(&pass->clocks, queue->clock);
}

static void fire(struct pass *pass, uint32_t index, const struct operation *op, clock_word *clock)
{
    uint32_t low = covers_all_before(pass->trace, op) ? 0 : op->low;
    sync_clock_finish(&pass->clocks, clock, op->engine, low, op->high);
    if (!adds_to_total(pass, op)) {
        sync_rivalry_signal(pass->rivalry, index, clock, clock);
        return;
    }
    clock_word *total = sync_clock_copy(&pass->clocks, clock);
    learn_from(pass, total, previous_total_key(pass, index));
    sync_rivalry_signal(pass->rivalry, index, clock, total);
    keep(pass, total_key(pass, index), total);
}

static void take_end(struct pass *pass, uint32_t index)
{
    const struct operation *op = operation_at(pass->trace, index);
    clock_word *clock = pass->kept[index];
    learn_from(pass, clock, predecessor_key(pass, end_of(index)));
    if (op->kind == OP_SIGNAL) {
        fire(pass, index, op, clock);
    } else {
        if (op->object != NONE)
            sync_clock_join(&pass->clocks, clock, pass->meetings[op->object]);
        if (finishes_in_order(engine_of(pass->trace, op)))
            sync_clock_finish(&pass->clocks, clock, op->engine, 0, op->ordinal + 1);
    }
    keep(pass, index, clock);
}

static void check_stuck_waits(struct pass *pass, const struct machine *machine)
{
    for (size_t engine = 0; engine < pass->trace->engines.count; engine++) {
        uint32_t head = head_of(machine, engine);
        if (head == NONE || sync_obstacle(machine, begin_of(head)) != STEP_NEEDS_LEVEL)
            continue;
        learn_from(pass, pass->queues[engine].clock, operation_at(pass->trace, head)->gate);
        sync_rivalry_stuck(pass->rivalry, head, pass->queues[engine].clock);
    }
}

static struct pass start_pass(struct arena *lasting, struct pairing *pairing, struct order *order)
{
    const struct trace *trace = pairing->trace;
    struct arena *arena = arena_create();
    size_t keys = trace->operations.count + pairing->rise_count;
    struct pass pass = {arena,
                        lasting,
                        trace,
                        pairing,
                        order,
                        sync_clocks_for(arena, trace, USUAL_SPANS),
                        .queues = arena_array(arena, struct queue_clock, trace->engines.count),
                        .kept = arena_array(arena, clock_word *, keys),
                        .meetings = arena_array(arena, clock_word *, trace->meetings.count),
                        .readers = arena_array(arena, uint32_t, keys),
                        .chain = arena_array(arena, int64_t, trace->operations.count),
                        .shadow = sync_shadow_create(arena, trace),
                        .rivalry = sync_rivalry_create(arena, pairing, lasting, &order->doubts)};
    for (size_t engine = 0; engine < trace->engines.count; engine++)
        pass.queues[engine].clock = sync_clock_copy(&pass.clocks, NULL);
    count_readers(&pass);
    order->suspects.count = order->doubts.count = 0;
    return pass;
}

struct order sync_order(struct arena *arena, const struct machine *machine, const index_list *steps,
                        int64_t *budget)
{
    struct pairing *pairing = sync_pair(arena, machine->trace, steps);
    struct order order = {pairing,
                          .is_implied = arena_array(arena, bool, machine->trace->operations.count)};
    for (int passes = 1;; passes++) {
        struct pass pass = start_pass(arena, pairing, &order);
        for (size_t i = 0; i < steps->count && pass.work <= *budget; i++, pass.work++)
            (is_end(steps->items[i]) ? take_end : take_begin)(&pass, op_of(steps->items[i]));
        *budget -= pass.work;
        order.is_whole = *budget >= 0;
        if (order.is_whole)
            check_stuck_waits(&pass, machine);
        arena_destroy(pass.arena);
        if (!order.is_whole || !sync_unsettle(pairing, false))
            return order;
        if (passes == MOST_HOPEFUL_PASSES)
            sync_unsettle(pairing, true);
    }
}
