/* Carries a clock along each queue, in the order of one run.
 *
 * An operation's clock is kept only until the last step that reads it, so memory follows what is in
 * flight. Where several engines signal one counter, the pass first assumes that the list of its
 * signals is settled everywhere, and is repeated without the places where that did not hold.
 */
#include "sync/check/order.h"

#include "base/control.h"
#include "sync/check/ambiguity.h"
#include "sync/check/redundancy.h"
#include "sync/check/scopes.h"
#include "sync/check/shadow.h"

enum { MOST_OPTIMISTIC_PASSES = 4, STEPS_BETWEEN_POLLS = 1024 };

struct pass {
    struct arena *arena, *lasting;
    const struct trace *trace;
    struct pairing *pairing;
    struct order *order;
    struct clocks clocks;
    clock_word **queues, **collective_instances;
    /* By key: an operation, or for a running total the count of operations plus its rise. */
    clock_word **kept;
    uint32_t *readers;
    int64_t *chain;        /* the longest that ends with each command */
    struct shadow *shadow; /* NULL where an observer looks on instead */
    struct clock_observer observer;
    struct ambiguity *ambiguity;
    struct redundancy *redundancy;
    struct scope_index *scope_index; /* NULL where every engine finishes in order */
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
    if (!pass->trace->collective_instances.count)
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

static void pass_wait(struct pass *pass, uint32_t index, const struct operation *op)
{
    clock_word *clock = pass->queues[op->engine];
    uint32_t key = source_key(pass, index);
    clock_word *gain = key == NONE ? NULL : sync_clock_copy(&pass->clocks, NULL);
    if (op->kind == OP_WAIT && sync_wait_can_block(pass->trace, op))
        sync_ambiguity_wait(pass->ambiguity, index, clock);
    if (op->kind == OP_ISSUE)
        sync_ambiguity_issue(pass->ambiguity, index, clock);
    if (pass->scope_index)
        sync_index_wait(pass->scope_index, index, clock, &pass->work);
    learn_from(pass, gain, key);
    if (gain && waits_for_commands(op))
        sync_clock_finish(&pass->clocks, gain, covered_engine(op), 0, op->high);
    sync_absorb_wait(pass->redundancy, index, clock, gain);
}

/* A candidate race is from then on taken as ordered, so that one fault does not raise others. That
 * is safe: either it is a race, or the order does hold. */
static void check_conflicts(struct pass *pass, uint32_t index, clock_word *clock)
{
    int64_t start = 0;
    const index_list *conflicts = sync_shadow_record(pass->shadow, index, &pass->work);
    array_each(other, conflicts) {
        const struct operation *earlier = operation_at(pass->trace, *other);
        start = pass->chain[*other] > start ? pass->chain[*other] : start;
        if (clock_has_finished(&pass->clocks, clock, earlier) ||
            (pass->scope_index &&
             sync_is_covered_by_a_wait(pass->scope_index, *other, clock, &pass->work)))
            continue;
        array_push(pass->lasting, &pass->order->candidate_races,
                   (struct command_pair){*other, index});
        uint32_t low = stands_for_earlier(pass->trace, earlier) ? 0 : earlier->ordinal;
        sync_clock_finish(&pass->clocks, clock, earlier->engine, low, earlier->ordinal + 1);
    }
    pass->chain[index] = start + operation_at(pass->trace, index)->amount;
    if (pass->chain[index] > pass->order->longest_chain)
        pass->order->longest_chain = pass->chain[index];
}

static void start_command(struct pass *pass, uint32_t index, const struct operation *op)
{
    clock_word *clock = pass->queues[op->engine];
    if (runs_one_at_a_time(engine_of(pass->trace, op)))
        sync_clock_finish(&pass->clocks, clock, op->engine, 0, op->ordinal);
    learn_from(pass, clock, predecessor_key(pass, begin_of(index)));
    if (pass->shadow)
        check_conflicts(pass, index, clock);
    if (op->object == NONE)
        return;
    sync_ambiguity_join(pass->ambiguity, index, clock);
    if (!pass->collective_instances[op->object])
        pass->collective_instances[op->object] = sync_clock_copy(&pass->clocks, NULL);
    sync_clock_join(&pass->clocks, pass->collective_instances[op->object], clock);
}

static void show(struct pass *pass, uint32_t step, const clock_word *clock)
{
    if (pass->observer.see)
        pass->work += pass->observer.see(pass->observer.user, step, &pass->clocks, clock);
}

static void take_begin(struct pass *pass, uint32_t index)
{
    const struct operation *op = operation_at(pass->trace, index);
    clock_word *clock = pass->queues[op->engine];
    learn_from(pass, clock, op->gate);
    if (!has_end(op))
        pass_wait(pass, index, op);
    clock_pass(clock, op);
    if (op->kind == OP_COMMAND)
        start_command(pass, index, op);
    bool gates_others = engine_of(pass->trace, op)->kind == ENGINE_HOST &&
                        index + 1 < pass->trace->operations.count && op[1].engine != op->engine;
    if (has_end(op) || gates_others)
        sync_rely_on_waits(pass->redundancy, op->engine);
    if (has_end(op) || pass->readers[index])
        pass->kept[index] = sync_clock_copy(&pass->clocks, clock);
    show(pass, begin_of(index), clock);
}

static void fire(struct pass *pass, uint32_t index, const struct operation *op, clock_word *clock)
{
    uint32_t low = covers_all_before(pass->trace, op) ? 0 : op->low;
    sync_clock_finish(&pass->clocks, clock, op->engine, low, op->high);
    if (!adds_to_total(pass, op)) {
        sync_ambiguity_signal(pass->ambiguity, index, clock, clock);
        return;
    }
    clock_word *total = sync_clock_copy(&pass->clocks, clock);
    learn_from(pass, total, previous_total_key(pass, index));
    sync_ambiguity_signal(pass->ambiguity, index, clock, total);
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
            sync_clock_join(&pass->clocks, clock, pass->collective_instances[op->object]);
        if (finishes_in_order(engine_of(pass->trace, op)))
            sync_clock_finish(&pass->clocks, clock, op->engine, 0, op->ordinal + 1);
    }
    show(pass, end_of(index), clock);
    keep(pass, index, clock);
}

static void check_stuck_waits(struct pass *pass, const struct machine *machine)
{
    for (size_t engine = 0; engine < pass->trace->engines.count; engine++) {
        uint32_t head = head_of(machine, engine);
        if (head == NONE || sync_obstacle(machine, begin_of(head)) != STEP_NEEDS_LEVEL)
            continue;
        learn_from(pass, pass->queues[engine], operation_at(pass->trace, head)->gate);
        sync_ambiguity_stuck(pass->ambiguity, head, pass->queues[engine]);
    }
}

/* Its arena is the caller's to destroy. */
static struct pass *start_pass(struct arena *lasting, struct order *order)
{
    struct pairing *pairing = order->pairing;
    const struct trace *trace = pairing->trace;
    struct arena *arena = arena_create();
    size_t keys = trace->operations.count + pairing->rise_count;
    struct pass *pass = arena_new(arena, struct pass);
    *pass = (struct pass){
        arena,
        lasting,
        trace,
        pairing,
        order,
        sync_clocks_for(arena, trace, USUAL_SPANS),
        .queues = arena_array(arena, clock_word *, trace->engines.count),
        .collective_instances = arena_array(arena, clock_word *, trace->collective_instances.count),
        .kept = arena_array(arena, clock_word *, keys),
        .readers = arena_array(arena, uint32_t, keys),
        .chain = arena_array(arena, int64_t, trace->operations.count),
        .ambiguity = sync_ambiguity_create(arena, pairing, lasting, &order->ambiguous_steps),
        .redundancy = sync_redundancy_create(arena, pairing, &pass->clocks, order->is_implied)};
    for (size_t engine = 0; engine < trace->engines.count; engine++)
        pass->queues[engine] = sync_clock_copy(&pass->clocks, NULL);
    if (pass->clocks.most_spans)
        pass->scope_index = sync_scope_index_create(arena, pairing, &pass->clocks);
    count_readers(pass);
    order->candidate_races.count = order->ambiguous_steps.count = 0;
    return pass;
}

/* False where the budget runs out. */
static bool take_steps(struct pass *pass, const index_list *steps, int64_t *budget)
{
    for (size_t i = 0; i < steps->count && pass->work <= *budget; i++, pass->work++) {
        (is_end(steps->items[i]) ? take_end : take_begin)(pass, op_of(steps->items[i]));
        if (i % STEPS_BETWEEN_POLLS == 0 && control_cancelled(pass->order->control))
            *budget = 0;
    }
    *budget -= pass->work;
    return *budget >= 0;
}

struct order sync_order(struct arena *arena, const struct machine *machine, const index_list *steps,
                        const makespan_control *control, int64_t *budget)
{
    struct order order = {control, sync_pair(arena, machine->trace, steps),
                          .is_implied = arena_array(arena, bool, machine->trace->operations.count)};
    for (int passes = 1;; passes++) {
        struct pass *pass = start_pass(arena, &order);
        pass->shadow = sync_shadow_create(pass->arena, machine->trace);
        order.is_whole = take_steps(pass, steps, budget);
        if (order.is_whole)
            check_stuck_waits(pass, machine);
        arena_destroy(pass->arena);
        if (!order.is_whole || !sync_unsettle(order.pairing, false))
            return order;
        if (passes == MOST_OPTIMISTIC_PASSES)
            sync_unsettle(order.pairing, true);
    }
}

bool sync_watch_clocks(struct arena *arena, const struct order *order, const index_list *steps,
                       struct clock_observer observer, int64_t *budget)
{
    size_t count = order->pairing->trace->operations.count;
    struct order again = {order->control, order->pairing,
                          .is_implied = arena_array(arena, bool, count)};
    struct pass *pass = start_pass(arena, &again);
    pass->observer = observer;
    bool is_whole = take_steps(pass, steps, budget);
    arena_destroy(pass->arena);
    return is_whole;
}
