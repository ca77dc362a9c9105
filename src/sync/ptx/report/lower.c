/* Each thread is a host engine, with one more engine for each kind of asynchronous work that it
 * starts. Its accesses between two synchronising instructions are one command.
 *
 * By the letter of the ISA, a lane that waits on an mbarrier, and that nothing waits for in turn,
 * can sleep through two phases and hang. On a device it polls together with its warp. So only the
 * first lane, and those that arrive on some mbarrier, wait for a parity. The others *follow*: they
 * wait on a copy of that one phase, which orders memory just the same and cannot be missed.
 */
#include "sync/ptx/report/lower.h"

#include "base/random.h"
#include "sync/trace/builder.h"

struct lowering {
    struct arena *arena;
    const struct ptx_log *log;
    struct trace *trace;
    makespan_error *error;
    uint32_t *engines; /* of each thread and unit, from 1 */
    bool *follows;     /* each event */
    struct map copies; /* of phases */
    struct map twin_classes;
    bool has_async_proxy;
};

static bool leads(const struct ptx_log *log, uint32_t thread)
{
    return thread % log->block_threads % WARP_LANES == 0 || log->arrives[thread];
}

static const struct ptx_object *object_in(const struct ptx_log *log, const struct ptx_event *event)
{
    return &log->objects.items[event->object];
}

/* ---- Declarations */

static bool add_engine(struct lowering *lowering, uint32_t thread, enum ptx_unit unit)
{
    static const enum engine_kind kinds[] = {ENGINE_HOST,      ENGINE_UNORDERED, ENGINE_UNORDERED,
                                             ENGINE_UNORDERED, ENGINE_PIPELINED, ENGINE_PIPELINED};
    uint32_t *engine = &lowering->engines[thread * UNIT_COUNT + unit];
    if (*engine)
        return true;
    if (!sync_add_engine(lowering->trace, "", kinds[unit], lowering->error))
        return false;
    array_last(&lowering->trace->engines).is_async = unit >= UNIT_BULK_LOAD;
    lowering->has_async_proxy |= unit >= UNIT_BULK_LOAD;
    *engine = lowering->trace->engines.count;
    return true;
}

static bool add_barrier(struct lowering *lowering, int64_t size)
{
    return sync_add_object(lowering->trace,
                           (struct object){"", NONE, OBJECT_BARRIER, size ? size : 1},
                           lowering->error);
}

static bool declare(struct lowering *lowering)
{
    const struct ptx_log *log = lowering->log;
    int64_t *totals = arena_array(lowering->arena, int64_t, log->objects.count);
    for (uint32_t thread = 1; thread < log->thread_count; thread++)
        sync_add_thread(lowering->trace, "");
    for (uint32_t rank = 0; rank < ptx_volume(log->launch->cluster); rank++)
        array_each(variable, &log->kernel->shared)
            sync_add_buffer(lowering->trace,
                            (struct buffer){variable->name, .columns = 1 << RANK_SHIFT});
    array_each(event, &log->events) {
        if (!add_engine(lowering, event->thread, UNIT_THREAD) ||
            (event->kind == EVENT_ACCESS && !add_engine(lowering, event->thread, event->unit)))
            return false;
        if (event->kind == EVENT_SIGNAL)
            totals[event->object] += event->amount;
    }
    array_each(object, &log->objects)
        if (!add_barrier(lowering, ptx_has_phases(object) ? object->size
                                                          : totals[object - log->objects.items]))
            return false;
    return true;
}

static uint64_t key_of_phase(const struct ptx_event *event)
{
    return key_of_pair(event->object, event->phase);
}

/* Where no leading lane waits for a phase, the first that does stands in. */
static bool find_followers(struct lowering *lowering)
{
    const struct ptx_log *log = lowering->log;
    struct map led = {lowering->arena};
    for (int leading = 1; leading >= 0; leading--) {
        array_each(event, &log->events) {
            if (event->kind != EVENT_WAIT || object_in(log, event)->kind != PTX_MBARRIER ||
                leads(log, event->thread) != leading)
                continue;
            uint32_t first_lane = event->thread - event->thread % log->block_threads % WARP_LANES;
            uint64_t key = hash_combine(key_of_phase(event), first_lane);
            bool follows = !note_if_new(&led, key) && !leading;
            lowering->follows[event - log->events.items] = follows;
            if (!follows || event->phase < 0 ||
                map_get(&lowering->copies, key_of_phase(event)) != MAP_ABSENT)
                continue;
            map_put(&lowering->copies, key_of_phase(event), lowering->trace->objects.count);
            if (!add_barrier(lowering, object_in(log, event)->size))
                return false;
        }
    }
    return true;
}

/* ---- Operations */

static uint16_t class_of(struct lowering *lowering, const struct ptx_access *access)
{
    if (!ptx_is_twin(lowering->log, access))
        return 0;
    struct map *classes = &lowering->twin_classes;
    uint64_t key =
        key_of_pair(lowering->log->kernel->code.items[access->instruction].statement, access->trip);
    if (map_get(classes, key) == MAP_ABSENT)
        map_put(classes, key, classes->count + 1);
    return map_get(classes, key);
}

static bool issue_accesses(struct lowering *lowering, const struct ptx_event *event,
                           struct issuer by)
{
    const struct ptx_log *log = lowering->log;
    const struct ptx_kernel *kernel = log->kernel;
    struct access open = {0};
    for (uint32_t i = event->low; i < event->high; i++) {
        const struct ptx_access *access = &log->accesses.items[i];
        uint32_t variable = ptx_variable_at(kernel, access->low) - kernel->shared.items;
        struct access next = {
            access->low,
            access->high,
            .row_high = 1,
            .buffer = (access->low >> RANK_SHIFT) * kernel->shared.count + variable,
            .mode = access->mode,
            .lock = class_of(lowering, access)};
        if (next.mode == open.mode && next.lock == open.lock && next.low <= open.high) {
            open.high = next.high > open.high ? next.high : open.high;
            continue;
        }
        if (!sync_add_access(lowering->trace, open, lowering->error))
            return false;
        open = next;
    }
    if (lowering->twin_classes.count > UINT16_MAX)
        return fail(lowering->error, "a setting may have at most %d trips with twin stores",
                    UINT16_MAX);
    return sync_add_access(lowering->trace, open, lowering->error) &&
           sync_issue_command(lowering->trace, by, 1, NONE, lowering->error);
}

/* A copy to an mbarrier is followed at once by the signal that covers it alone. */
static bool open_scopes(struct lowering *lowering, const struct ptx_event *load, struct issuer by)
{
    if (load == &array_last(&lowering->log->events) || load[1].kind != EVENT_SIGNAL ||
        load[1].unit != load->unit)
        return true;
    uint32_t copy = map_get(&lowering->copies, key_of_phase(load + 1));
    return sync_issue(lowering->trace, by, VERB_BEGIN, load[1].object, 0, lowering->error) &&
           (copy == MAP_ABSENT ||
            sync_issue(lowering->trace, by, VERB_BEGIN, copy, 0, lowering->error));
}

/* The engine shows one race for each pair of sites. Odd and even warps have their own, so that a
 * race within a warp does not hide the same one between warps. */
static uint32_t site_of(const struct ptx_log *log, const struct ptx_event *event)
{
    return 2 * log->kernel->code.items[event->instruction].statement +
           event->thread / WARP_LANES % 2;
}

static bool issue(struct lowering *lowering, const struct ptx_event *event)
{
    const struct ptx_log *log = lowering->log;
    struct trace *trace = lowering->trace;
    makespan_error *error = lowering->error;
    const uint32_t *engines = &lowering->engines[event->thread * UNIT_COUNT];
    struct issuer host = {event->thread, engines[UNIT_THREAD] - 1, site_of(log, event), NONE};
    struct issuer by = host;
    if (engines[event->unit])
        by.engine = engines[event->unit] - 1;
    bool is_scoped = ptx_completes_on_mbarrier(event->unit);
    enum verb signal = is_scoped ? VERB_END : VERB_SIGNAL;
    uint32_t copy = map_get(&lowering->copies, key_of_phase(event));
    switch (event->kind) {
    case EVENT_ACCESS:
        return (!is_scoped || open_scopes(lowering, event, by)) &&
               issue_accesses(lowering, event, by);
    case EVENT_SIGNAL:
        return sync_issue(trace, by, signal, event->object, event->amount, error) &&
               (copy == MAP_ABSENT || sync_issue(trace, by, signal, copy, event->amount, error));
    case EVENT_WAIT:
        if (!lowering->follows[event - log->events.items])
            return sync_issue(trace, by, VERB_WAIT, event->object, event->phase & 1, error);
        return copy == MAP_ABSENT || sync_issue(trace, by, VERB_WAIT, copy, 0, error);
    case EVENT_COMMIT:
        return !engines[event->unit] || sync_issue(trace, by, VERB_COMMIT, NONE, 0, error);
    case EVENT_GROUP_WAIT:
        return !engines[event->unit] ||
               sync_issue(trace, host, VERB_WAIT_GROUP, by.engine, event->amount, error);
    case EVENT_PROXY_FENCE:
        return !lowering->has_async_proxy || sync_issue(trace, by, VERB_FENCE, NONE, 0, error);
    default:
        return true;
    }
}

bool ptx_lower(struct arena *arena, const struct ptx_log *log, struct ptx_lowered *lowered,
               makespan_error *error)
{
    struct trace *trace = sync_trace_create(arena);
    struct lowering lowering = {arena,
                                log,
                                trace,
                                error,
                                arena_array(arena, uint32_t, (log->thread_count * UNIT_COUNT)),
                                arena_array(arena, bool, log->events.count),
                                {arena},
                                {arena}};
    struct site *sites = arena_array(arena, struct site, 2 * log->kernel->statements.count);
    for (size_t i = 0; i < 2 * log->kernel->statements.count; i++)
        sites[i] = (struct site){log->kernel->statements.items[i / 2].place, ""};
    trace->sites = sites;
    trace->most_engines = ENGINE_NUMBERS;
    trace->forgoes_search = true;
    *lowered = (struct ptx_lowered){log, trace};
    if (!declare(&lowering) || !find_followers(&lowering))
        return false;
    for (uint32_t i = 0; i < log->events.count; i++) {
        if (!issue(&lowering, &log->events.items[i]))
            return false;
        while (lowered->events.count < trace->operations.count)
            array_push(arena, &lowered->events, i);
    }
    return sync_trace_finish(trace, error);
}
