/* The fewest waits that keep each sample's conflicting commands in issue order.
 *
 * A command looks at its conflicts from the newest back, and waits only for those that it does not
 * yet know to have finished, so no wait is implied by the others.
 *
 * On an unordered engine a plain signal covers commands that its waiter may not need. A first pass
 * gives every wait a scope, to see where that is so; only those keep one.
 */
#include "sync/check/shadow.h"
#include "sync/repair/plan.h"

/* Enough that the samples forget nothing, which would make their waits irregular. */
enum { MOST_SPANS = 160 };

struct finder {
    struct planner *planner;
    struct arena *arena;
    struct sample *sample;
    const struct trace *trace;
    bool is_trial;      /* the first pass */
    struct map *scoped; /* the pairs of statements that need a scope */
    struct clocks clocks;
    clock_word **queues;       /* of each engine */
    const clock_word **starts; /* of each command */
    struct shadow **shadows;   /* of each thread, or just one where they take turns */
    uint32_t *issued;          /* how many commands each engine has been given */
    uint32_t *gates;           /* each thread's last command on a host, from 1 */
    index_list sources;
    size_t next_credit;
};

static void learn(struct finder *finder, clock_word *clock, uint32_t first, uint32_t last)
{
    const struct operation *op = operation_at(finder->trace, last);
    sync_clock_join(&finder->clocks, clock, finder->starts[last]);
    sync_clock_finish(&finder->clocks, clock, op->engine,
                      first == NONE ? 0 : operation_at(finder->trace, first)->ordinal,
                      op->ordinal + 1);
}

static void learn_from_host(struct finder *finder, uint32_t engine)
{
    uint32_t gate = finder->gates[finder->trace->engines.items[engine].thread];
    if (gate)
        learn(finder, finder->queues[engine], NONE, gate - 1);
}

static bool is_known(const struct finder *finder, const clock_word *clock, uint32_t command)
{
    const struct operation *op = operation_at(finder->trace, command);
    return sync_clock_has_finished(&finder->clocks, clock, op->engine, op->ordinal,
                                   op->ordinal + 1);
}

static void add_edge(struct finder *finder, struct edge edge, uint32_t from)
{
    edge.sample = finder->sample - finder->planner->samples.items;
    edge.from = finder->sample->engine_ids[from];
    edge.to = finder->sample->engine_ids[operation_at(finder->trace, edge.target)->engine];
    array_push(finder->planner->passing, &finder->planner->edges, edge);
}

/* What a signal issued now would know. */
static clock_word *signal_now(struct finder *finder, uint32_t engine)
{
    learn_from_host(finder, engine);
    clock_word *clock = sync_clock_copy(&finder->clocks, finder->queues[engine]);
    sync_clock_finish(&finder->clocks, clock, engine, 0, finder->issued[engine]);
    return clock;
}

static void add_late_edges(struct finder *finder, uint32_t target)
{
    const struct operation *op = operation_at(finder->trace, target);
    const uint32_t *ids = finder->sample->engine_ids;
    for (uint32_t from = 0; finder->planner->coarse.count && from < finder->trace->engines.count;
         from++) {
        uint32_t kind =
            map_get(&finder->planner->coarse, key_of_target(op->site, ids[from], ids[op->engine]));
        if (kind == MAP_ABSENT ||
            finder->trace->engines.items[from].thread != engine_of(finder->trace, op)->thread)
            continue;
        const clock_word *sent = signal_now(finder, from), *answer = signal_now(finder, op->engine);
        sync_clock_join(&finder->clocks, finder->queues[op->engine], sent);
        if (kind == EDGE_RENDEZVOUS)
            sync_clock_join(&finder->clocks, finder->queues[from], answer);
        add_edge(finder, (struct edge){kind, 0, target, target, target, .clock = sent}, from);
    }
}

static int newest_first(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)right, *(const uint32_t *)left);
}

static void list_sources(struct finder *finder, uint32_t target)
{
    const struct sample *sample = finder->sample;
    uint32_t thread = finder->planner->meaning->keeps_own ? thread_at(finder->trace, target) : 0;
    int64_t work = 0;
    if (!finder->shadows[thread])
        finder->shadows[thread] = sync_shadow_create(finder->arena, finder->trace);
    const index_list *conflicts = sync_shadow_record(finder->shadows[thread], target, &work);
    finder->sources.count = 0;
    array_each(source, conflicts)
        array_push(finder->arena, &finder->sources, sample->ranks[*source]);
    for (; finder->next_credit < sample->credits.count &&
           sample->credits.items[finder->next_credit].later == sample->ranks[target];
         finder->next_credit++)
        array_push(finder->arena, &finder->sources,
                   sample->credits.items[finder->next_credit].earlier);
    array_sort(&finder->sources, newest_first);
    array_each(source, &finder->sources)
        *source = sample->order.items[*source];
}

/* One scope serves a run of commands that the target needs. */
static uint32_t start_of_scope(const struct finder *finder, size_t at, const clock_word *clock)
{
    uint32_t first = finder->sources.items[at];
    while (++at < finder->sources.count) {
        const struct operation *op = operation_at(finder->trace, first);
        const struct operation *other = operation_at(finder->trace, finder->sources.items[at]);
        if (other->engine == op->engine && other->ordinal + 1 == op->ordinal &&
            !is_known(finder, clock, finder->sources.items[at]))
            first = finder->sources.items[at];
    }
    return first;
}

static uint64_t statements_of(const struct finder *finder, uint32_t source, uint32_t target)
{
    return key_of_pair(operation_at(finder->trace, source)->site,
                       operation_at(finder->trace, target)->site);
}

/* A lookup has a scope around each run, and so proves nothing of the commands before it. */
static bool is_scoped_alone(const struct finder *finder, uint32_t source, uint32_t target)
{
    return map_get(&finder->planner->looked_up, statements_of(finder, source, target)) !=
           MAP_ABSENT;
}

static bool wants_scope(const struct finder *finder, uint32_t source, uint32_t target)
{
    uint64_t pair = statements_of(finder, source, target);
    return !finishes_in_order(engine_of(finder->trace, operation_at(finder->trace, source))) &&
           map_get(&finder->planner->unscoped, pair) == MAP_ABSENT &&
           (finder->is_trial || is_scoped_alone(finder, source, target) ||
            map_get(finder->scoped, pair) != MAP_ABSENT);
}

static void add_edges(struct finder *finder, uint32_t target, clock_word *clock)
{
    list_sources(finder, target);
    for (size_t at = 0; at < finder->sources.count; at++) {
        uint32_t source = finder->sources.items[at];
        if (is_known(finder, clock, source))
            continue;
        bool scoped = wants_scope(finder, source, target);
        uint32_t first = scoped && !is_scoped_alone(finder, source, target)
                             ? start_of_scope(finder, at, clock)
                             : source;
        learn(finder, clock, scoped ? first : NONE, source);
        add_edge(finder,
                 (struct edge){scoped ? EDGE_SCOPED : EDGE_PLAIN, 0, first, source, target,
                               .clock = finder->starts[source]},
                 operation_at(finder->trace, source)->engine);
    }
}

static void visit_command(struct finder *finder, uint32_t target)
{
    const struct operation *op = operation_at(finder->trace, target);
    const struct engine *engine = engine_of(finder->trace, op);
    clock_word *clock = finder->queues[op->engine];
    size_t first_edge = finder->planner->edges.count;
    learn_from_host(finder, op->engine);
    add_late_edges(finder, target);
    if (runs_one_at_a_time(engine))
        sync_clock_finish(&finder->clocks, clock, op->engine, 0, op->ordinal);
    add_edges(finder, target, clock);
    bool is_drained = sync_clock_has_finished(&finder->clocks, clock, op->engine, 0, op->ordinal);
    finder->sample->is_drained[target] = is_drained;
    for (size_t at = first_edge; at < finder->planner->edges.count; at++) {
        struct edge *edge = &finder->planner->edges.items[at];
        const struct operation *source = operation_at(finder->trace, edge->source);
        edge->can_drain = edge->from == edge->to && is_drained;
        if (finder->is_trial && edge->kind == EDGE_SCOPED &&
            !sync_clock_has_finished(&finder->clocks, clock, source->engine, 0,
                                     source->ordinal + 1))
            map_put(finder->scoped, statements_of(finder, edge->source, target), 0);
    }
    clock_pass(clock, op);
    finder->starts[target] = sync_clock_snapshot(&finder->clocks, clock);
    finder->issued[op->engine]++;
    if (engine->kind == ENGINE_HOST)
        finder->gates[engine->thread] = target + 1;
}

static void visit_sample(struct planner *planner, struct sample *sample, bool is_trial,
                         struct map *scoped)
{
    const struct trace *trace = sample->trace;
    struct arena *arena = arena_create();
    struct finder finder = {
        planner,
        arena,
        sample,
        trace,
        is_trial,
        scoped,
        sync_clocks_for(is_trial ? arena : planner->passing, trace, MOST_SPANS),
        .queues = arena_array(arena, clock_word *, trace->engines.count),
        .starts = arena_array(planner->passing, const clock_word *, trace->operations.count),
        .shadows = arena_array(arena, struct shadow *, trace->threads.count),
        .issued = arena_array(arena, uint32_t, trace->engines.count),
        .gates = arena_array(arena, uint32_t, trace->threads.count)};
    sample->starts = finder.starts;
    sample->is_drained = arena_array(planner->passing, bool, trace->operations.count);
    for (size_t engine = 0; engine < trace->engines.count; engine++)
        finder.queues[engine] = sync_clock_copy(&finder.clocks, NULL);
    array_each(command, &sample->order) {
        /* Any command may get a scope, so none may stand for the ones before it. */
        sample->trace->operations.items[*command].scoped = true;
        visit_command(&finder, *command);
    }
    arena_destroy(arena);
}

void sync_find_needs(struct planner *planner)
{
    struct map scoped = {planner->passing};
    planner->edges.items = NULL;
    planner->edges.count = planner->edges.capacity = 0;
    array_each(sample, &planner->samples)
        if (sync_clocks_for(planner->passing, sample->trace, MOST_SPANS).most_spans)
            visit_sample(planner, sample, true, &scoped);
    planner->edges.count = 0;
    array_each(sample, &planner->samples)
        visit_sample(planner, sample, false, &scoped);
}
