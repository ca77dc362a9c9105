/* The proof for a read: the shortest chain from its last writer's finish to its own start. */
#include "base/random.h"
#include "sync/report/describe.h"
#include "sync/report/views.h"

enum { MOST_TRIPS = 64, MOST_WRITERS = 8, MOST_PROOFS = 24, MOST_SIGNALS = 64 };

enum link {
    LINK_QUEUE,
    LINK_OWN,
    LINK_HOST,
    LINK_SERIAL,
    LINK_IN_ORDER,
    LINK_COVER,
    LINK_SIGNAL,
    LINK_COLLECTIVE
};

/* A step that the read must follow, because of `link` to the node `next`. */
struct node {
    uint32_t step, next;
    enum link link;
};

struct prover {
    struct report *report;
    struct views *views;
    const struct decision *decision;
    const struct trace *trace;
    struct arena *arena;
    uint32_t *time; /* of each step in the run */
    uint32_t *mark, generation;
    struct stamps *stamps;
    uint32_t writer;
    ARRAY(struct node) nodes;
};

static void reach(struct prover *prover, uint32_t step, uint32_t next, enum link link)
{
    if (prover->mark[step] == prover->generation ||
        prover->time[step] < prover->time[end_of(prover->writer)])
        return;
    prover->mark[step] = prover->generation;
    array_push(prover->arena, &prover->nodes, (struct node){step, next, link});
}

/* Of some commands that must have finished, only the writer and the newest can lead anywhere. */
static void reach_commands(struct prover *prover, uint32_t engine, uint32_t low, uint32_t high,
                           uint32_t next, enum link link)
{
    const struct operation *writer = operation_at(prover->trace, prover->writer);
    if (writer->engine == engine && writer->ordinal >= low && writer->ordinal < high)
        reach(prover, end_of(prover->writer), next, link);
    else if (low < high)
        reach(prover, end_of(command_at(prover->trace, engine, high - 1)), next, link);
}

static void reach_signals(struct prover *prover, uint32_t wait, uint32_t next)
{
    const struct pairing *pairing = prover->decision->order.pairing;
    uint32_t source = pairing->source[wait], object = operation_at(prover->trace, wait)->object;
    if (source == NONE)
        return;
    reach(prover, end_of(source), next, LINK_SIGNAL);
    if (!accumulates(pairing, object))
        return;
    uint32_t rise = pairing->rise[source];
    for (int back = 0; back < MOST_SIGNALS && rise-- > pairing->counters[object].first; back++)
        reach(prover, end_of(pairing->rises[rise].signal), next, LINK_SIGNAL);
}

static void expand_end(struct prover *prover, uint32_t index, uint32_t at)
{
    const struct operation *op = operation_at(prover->trace, index);
    reach(prover, begin_of(index), at, LINK_OWN);
    if (op->kind == OP_SIGNAL) {
        reach_commands(prover, op->engine, op->low, op->high, at, LINK_COVER);
        return;
    }
    if (finishes_in_order(engine_of(prover->trace, op)))
        reach_commands(prover, op->engine, 0, op->ordinal, at, LINK_IN_ORDER);
    if (op->object != NONE)
        array_each(member, &prover->trace->collective_instances.items[op->object].members)
            reach(prover, begin_of(*member), at, LINK_COLLECTIVE);
}

static void expand_begin(struct prover *prover, uint32_t index, uint32_t at)
{
    const struct operation *op = operation_at(prover->trace, index);
    const struct engine *engine = engine_of(prover->trace, op);
    if (op->kind == OP_COMMAND && runs_one_at_a_time(engine))
        reach_commands(prover, op->engine, 0, op->ordinal, at, LINK_SERIAL);
    else if (op->kind == OP_WAIT || op->kind == OP_WAIT_EVENT)
        reach_signals(prover, index, at);
    else if (!has_end(op))
        reach_commands(prover, covered_engine(op), 0, op->high, at, LINK_COVER);
    if (op->position)
        reach(prover, begin_of(engine->queue.items[op->position - 1]), at, LINK_QUEUE);
    if (op->gate != NONE)
        reach(prover, last_step_of(prover->trace, op->gate), at, LINK_HOST);
}

/* The node of the writer's finish, or NONE. */
static uint32_t find_chain(struct prover *prover, uint32_t writer, uint32_t reader)
{
    prover->writer = writer;
    prover->generation++;
    prover->nodes.count = 0;
    reach(prover, begin_of(reader), NONE, LINK_OWN);
    for (uint32_t at = 0; at < prover->nodes.count; at++) {
        uint32_t step = prover->nodes.items[at].step;
        if (step == end_of(writer))
            return at;
        (is_end(step) ? expand_end : expand_begin)(prover, op_of(step), at);
    }
    return NONE;
}

/* Steps that a queue merely passes on its way are left out. */
static bool is_worth_telling(const struct node *from, const struct node *to)
{
    return to->next == NONE || from->link != LINK_QUEUE ||
           (to->link != LINK_QUEUE && to->link != LINK_OWN);
}

static void tell_link(const struct prover *prover, enum link link, uint32_t step)
{
    static const char *const reasons[] = {[LINK_QUEUE] = "it is later in that queue",
                                          [LINK_OWN] = "it is later in that queue",
                                          [LINK_HOST] =
                                              "it is issued after that, and a host runs inline",
                                          [LINK_SERIAL] = "the engine runs one command at a time",
                                          [LINK_IN_ORDER] = "the engine finishes commands in order",
                                          [LINK_COVER] = "it covers that command",
                                          [LINK_SIGNAL] = "it needs that signal",
                                          [LINK_COLLECTIVE] = "a collective needs all its members"};
    const struct operation *op = operation_at(prover->trace, op_of(step));
    const char *verb = op->kind == OP_COMMAND ? (is_end(step) ? "finishes" : "starts")
                                              : (is_end(step) ? "fires" : "passes");
    verdict_prose_line(prover->views->proofs, "  then %s %s on %s: %s",
                       sync_operation_text(prover->arena, prover->trace, op_of(step)), verb,
                       engine_of(prover->trace, op)->name, reasons[link]);
}

static void tell_chain(const struct prover *prover, uint32_t first)
{
    struct value *prose = prover->views->proofs;
    const struct node *nodes = prover->nodes.items;
    verdict_prose_line(prose, "  its last writer %s finishes on %s",
                       sync_operation_text(prover->arena, prover->trace, prover->writer),
                       engine_of(prover->trace, operation_at(prover->trace, prover->writer))->name);
    for (uint32_t at = first; at != NONE && nodes[at].next != NONE; at = nodes[at].next)
        if (is_worth_telling(&nodes[at], &nodes[nodes[at].next]))
            tell_link(prover, nodes[at].link, nodes[nodes[at].next].step);
    if (first == NONE)
        verdict_prose_line(prose,
                           is_safe(prover->decision)
                               ? "  no one chain leads to the read, but every execution has one"
                               : "  NO CHAIN leads from there to the read");
    else if (prover->decision->order.ambiguous_steps.count)
        verdict_prose_line(
            prose, "  waits can pair otherwise here, so this chain holds only in issue order%s",
            is_safe(prover->decision) ? "; every other order is safe too" : "");
}

/* Trips and settings whose chains run through the same statements share one proof. */
static void explain(struct prover *prover, uint32_t reader, const struct access *read,
                    uint32_t writer)
{
    struct report *report = prover->report;
    struct views *views = prover->views;
    const struct trace *trace = prover->trace;
    uint32_t first = writer == NONE ? NONE : find_chain(prover, writer, reader);
    uint64_t shape = hash_combine(read - &trace->accesses.items[operation_at(trace, reader)->low],
                                  writer == NONE ? NONE : operation_at(trace, writer)->site);
    shape = hash_combine(shape,
                         2 * (first == NONE) + (prover->decision->order.ambiguous_steps.count > 0));
    for (const struct node *node = first == NONE ? NULL : &prover->nodes.items[first];
         node && node->next != NONE; node = &prover->nodes.items[node->next])
        if (is_worth_telling(node, &prover->nodes.items[node->next]))
            shape = hash_combine(
                shape, operation_at(trace, op_of(prover->nodes.items[node->next].step))->site);
    if (views->proof_shapes.count == MOST_PROOFS || !note_if_new(&views->proof_shapes, shape))
        return;
    if (!views->proofs)
        views->proofs = verdict_prose(
            report->verdict, "proof",
            arena_format(prover->arena, "Proofs for line %d, each where it is first needed",
                         report->options.explain_line),
            FIRST_SCREEN);
    const char *setting = array_last(&report->outcomes).name;
    verdict_prose_line(
        views->proofs, "%s reads %s%s%s", sync_operation_text(prover->arena, trace, reader),
        sync_region_text(prover->arena, trace, read), *setting ? ", with " : "", setting);
    if (writer == NONE)
        verdict_prose_line(views->proofs, "  nothing has written it yet");
    else
        tell_chain(prover, first);
}

static void explain_read(struct prover *prover, uint32_t reader, const struct access *read)
{
    int count = 0;
    strip_each(strip, prover->trace, read) {
        for (uint32_t cell = strip.first; cell < strip.first + strip.length;
             cell = sync_next_run(prover->stamps, cell)) {
            if (count++ == MOST_WRITERS)
                return;
            explain(prover, reader, read, sync_stamp_at(prover->stamps, cell).op);
        }
    }
}

void sync_explain_reads(struct report *report, struct views *views, const struct decision *decision)
{
    const struct trace *trace = decision->trace;
    struct arena *arena = arena_create();
    size_t steps = 2 * trace->operations.count;
    struct prover prover = {report,
                            views,
                            decision,
                            trace,
                            arena,
                            arena_array(arena, uint32_t, steps),
                            arena_array(arena, uint32_t, steps),
                            .stamps = sync_stamps_create(arena, trace, false)};
    uint32_t trips = 0;
    for (size_t at = 0; at < decision->steps.count && trips < MOST_TRIPS; at++) {
        uint32_t step = decision->steps.items[at], index = op_of(step);
        const struct operation *op = operation_at(trace, index);
        prover.time[step] = at + 1;
        if (op->kind != OP_COMMAND)
            continue;
        if (is_end(step)) {
            sync_stamp_writes(prover.stamps, index, true);
        } else if (place_of(trace, index).line == report->options.explain_line) {
            access_each(read, trace, op)
                if (read->mode != ACCESS_WRITE)
                    explain_read(&prover, index, read);
            trips++;
        }
    }
    arena_destroy(arena);
}
