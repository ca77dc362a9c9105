/* Finds the wait that was meant to order two commands, and says why it does not. */
#include "sync/report/diagnosis.h"

enum { MOST_LOOKBACK = 256 };

static bool signals_near(const struct trace *trace, const struct operation *near, uint32_t object)
{
    const index_list *queue = &engine_of(trace, near)->queue;
    size_t at = near->position > MOST_LOOKBACK ? near->position - MOST_LOOKBACK : 0;
    for (; at < queue->count && at < near->position + (size_t)MOST_LOOKBACK; at++) {
        const struct operation *op = operation_at(trace, queue->items[at]);
        if (op->kind == OP_SIGNAL && op->object == object)
            return true;
    }
    return false;
}

/* A host may signal on behalf of the engines that it feeds. */
static bool signals_nearby(const struct trace *trace, const struct operation *command,
                           uint32_t object)
{
    return signals_near(trace, command, object) ||
           (command->gate != NONE &&
            signals_near(trace, operation_at(trace, command->gate), object));
}

/* The last wait for the engine of `earlier` in the queue of `from`, up to `from` itself. */
static uint32_t last_wait_for(const struct trace *trace, uint32_t earlier, uint32_t from)
{
    const struct operation *command = operation_at(trace, earlier),
                           *last = operation_at(trace, from);
    for (uint32_t back = 0; back <= last->position && back < MOST_LOOKBACK; back++) {
        uint32_t index = engine_of(trace, last)->queue.items[last->position - back];
        const struct operation *op = operation_at(trace, index);
        if (waits_for_commands(op) ? covered_engine(op) == command->engine
                                   : !has_end(op) && op->kind != OP_ISSUE &&
                                         signals_nearby(trace, command, op->object))
            return index;
    }
    return NONE;
}

/* Of the signals that a wait adds up, the last from the side of `command`. */
static uint32_t nearest_signal(const struct pairing *pairing, uint32_t source, uint32_t command)
{
    const struct trace *trace = pairing->trace;
    const struct operation *op = operation_at(trace, command);
    uint32_t first = pairing->counters[operation_at(trace, source)->object].first;
    for (uint32_t at = pairing->rise[source] + 1; at-- > first;) {
        uint32_t engine = operation_at(trace, pairing->rises[at].signal)->engine;
        if (engine == op->engine ||
            (op->gate != NONE && engine == operation_at(trace, op->gate)->engine))
            return pairing->rises[at].signal;
    }
    return source;
}

/* Whether the wait could have passed on another signal than the one that it did. */
static bool has_choice(const struct diagnosis *diagnosis, uint32_t wait)
{
    const struct order *order = &diagnosis->decision->order;
    return operation_at(diagnosis->trace, wait)->kind == OP_WAIT &&
           (order->pairing->is_loose[wait] ||
            (order->ambiguous_steps.count &&
             order->pairing->source[wait] != diagnosis->replay->released_by[wait]));
}

static uint32_t releasing_signal(const struct diagnosis *diagnosis, uint32_t wait, uint32_t command)
{
    const struct pairing *pairing = diagnosis->decision->order.pairing;
    uint32_t source = pairing->source[wait];
    if (has_choice(diagnosis, wait))
        return diagnosis->replay->released_by[wait];
    bool adds_up =
        source != NONE && accumulates(pairing, operation_at(diagnosis->trace, wait)->object);
    return adds_up ? nearest_signal(pairing, source, command) : source;
}

void sync_advise_wait(struct diagnosis *diagnosis, struct command_pair pair)
{
    const char *from = engine_name(diagnosis, pair.earlier),
               *to = engine_name(diagnosis, pair.later);
    diagnosis->finding->help =
        text_equal(from, to)
            ? arena_format(diagnosis->arena, "add '%s: drain' before line %d", to,
                           line_of(diagnosis, pair.later))
            : arena_format(diagnosis->arena,
                           "make %s signal after line %d, and %s wait for that before line %d",
                           from, line_of(diagnosis, pair.earlier), to,
                           line_of(diagnosis, pair.later));
}

static void explain_signal(struct diagnosis *diagnosis, struct command_pair pair, uint32_t wait,
                           uint32_t signal)
{
    struct arena *arena = diagnosis->arena;
    const struct operation *op = operation_at(diagnosis->trace, signal);
    bool is_open = has_choice(diagnosis, wait);
    sync_add_note(diagnosis, signal, "it %s %s, which covers %s",
                  is_open ? "can pass on" : "pairs with", named(diagnosis, signal),
                  sync_coverage_text(arena, diagnosis->trace, signal));
    if (is_open)
        diagnosis->finding->help =
            arena_format(arena, "give line %d a signal of its own, since a wait on %s can take any",
                         line_of(diagnosis, pair.earlier), object_name(diagnosis, wait));
    else if (op->scoped)
        diagnosis->finding->help = arena_format(
            arena, "put line %d inside the scope that ends on line %d, or make that a plain signal",
            line_of(diagnosis, pair.earlier), line_of(diagnosis, signal));
}

/* Whether the statement of `command` has already run once since the wait. */
static bool served_earlier_trip(const struct trace *trace, uint32_t wait, uint32_t command)
{
    const struct operation *op = operation_at(trace, command);
    for (uint32_t ordinal = op->ordinal;
         ordinal-- > 0 && engine_of(trace, op)->commands.items[ordinal] > wait;)
        if (operation_at(trace, engine_of(trace, op)->commands.items[ordinal])->site == op->site)
            return true;
    return false;
}

/* The signal by which a queue gives back what `wait` took, before `command`, or NONE. */
static uint32_t early_release(const struct trace *trace, uint32_t wait, uint32_t command)
{
    const struct operation *taking = operation_at(trace, wait), *op = operation_at(trace, command);
    if (taking->kind != OP_WAIT || object_of(trace, taking)->kind != OBJECT_SEMAPHORE ||
        !object_of(trace, taking)->count)
        return NONE;
    for (uint32_t at = taking->position; at < op->position; at++) {
        uint32_t index = engine_of(trace, op)->queue.items[at];
        if (operation_at(trace, index)->kind == OP_SIGNAL &&
            operation_at(trace, index)->object == taking->object)
            return index;
    }
    return NONE;
}

/* False unless a command comes just after its engine gave back a lock that the other uses. */
static bool explain_release(struct diagnosis *diagnosis, uint32_t command, uint32_t other)
{
    uint32_t wait = last_wait_for(diagnosis->trace, other, command);
    uint32_t release = wait == NONE ? NONE : early_release(diagnosis->trace, wait, command);
    if (release == NONE)
        return false;
    sync_add_note(diagnosis, wait, "%s should protect it", named(diagnosis, wait));
    sync_add_note(diagnosis, release, "but %s lets go before %s", named(diagnosis, release),
                  named(diagnosis, command));
    diagnosis->finding->help =
        arena_format(diagnosis->arena, "hold %s across line %d", object_name(diagnosis, wait),
                     line_of(diagnosis, command));
    return true;
}

void sync_explain_protection(struct diagnosis *diagnosis, struct command_pair pair)
{
    const struct trace *trace = diagnosis->trace;
    if (explain_release(diagnosis, pair.later, pair.earlier) ||
        explain_release(diagnosis, pair.earlier, pair.later))
        return;
    uint32_t wait = last_wait_for(trace, pair.earlier, pair.later);
    uint32_t gate = operation_at(trace, pair.later)->gate;
    uint32_t on_host = gate == NONE ? NONE : last_wait_for(trace, pair.earlier, gate);
    wait = wait == NONE || (on_host != NONE && on_host > wait) ? on_host : wait;
    sync_advise_wait(diagnosis, pair);
    if (wait == NONE) {
        struct note *last = &array_last(&diagnosis->finding->notes);
        last->text = arena_format(diagnosis->arena, "%s, and nothing makes %s wait for it",
                                  last->text, engine_name(diagnosis, pair.later));
        return;
    }
    const struct operation *op = operation_at(trace, wait);
    diagnosis->finding->help = arena_format(
        diagnosis->arena, "make the wait on line %d cover line %d, or %s", line_of(diagnosis, wait),
        line_of(diagnosis, pair.earlier), diagnosis->finding->help);
    if (waits_for_commands(op)) {
        sync_add_note(diagnosis, wait, "%s should protect it, but covers %s",
                      named(diagnosis, wait), sync_coverage_text(diagnosis->arena, trace, wait));
        return;
    }
    uint32_t signal = releasing_signal(diagnosis, wait, pair.earlier);
    bool is_old = served_earlier_trip(trace, wait, pair.later);
    diagnosis->finding->object = arena_string(diagnosis->arena, object_of(trace, op)->name);
    sync_add_note(diagnosis, wait, "%s should protect it%s", named(diagnosis, wait),
                  signal == NONE ? ", but passes without any signal"
                  : is_old       ? ", but has not run since an earlier trip"
                                 : "");
    if (signal != NONE)
        explain_signal(diagnosis, pair, wait, signal);
    if (is_old)
        diagnosis->finding->help = arena_format(
            diagnosis->arena, "wait as on line %d on this trip too", line_of(diagnosis, wait));
}
