/* Words for what orders two accesses. They come from the log, whose events are in an order in which
 * they can happen. */
#include "sync/ptx/report/protection.h"

static const char *const unit_names[] = {"access",    "cp.async",   "st.async",
                                         "bulk load", "bulk store", "wgmma"};

const char *ptx_actor_name(struct arena *arena, const struct ptx_log *log,
                           const struct ptx_event *event)
{
    const char *thread = ptx_thread_name(arena, log, event->thread);
    bool is_own = event->unit == UNIT_THREAD || event->kind > EVENT_SIGNAL;
    return is_own ? thread : arena_format(arena, "a %s of %s", unit_names[event->unit], thread);
}

static const char *phase_name(struct arena *arena, const struct ptx_log *log,
                              const struct ptx_event *event)
{
    const char *object = ptx_object_name(arena, log, event->object);
    if (!ptx_has_phases(&log->objects.items[event->object]))
        return object;
    return event->phase < 0 ? arena_format(arena, "the phase before the first of %s", object)
                            : arena_format(arena, "phase %d of %s", event->phase, object);
}

const char *ptx_action_name(struct arena *arena, const struct ptx_log *log,
                            const struct ptx_event *event)
{
    switch (event->kind) {
    case EVENT_SIGNAL:
        return arena_format(arena, "%s %s",
                            log->objects.items[event->object].kind == PTX_WGMMA_GROUP
                                ? "is committed as part of"
                            : event->unit == UNIT_THREAD ? "arrives at"
                                                         : "completes on",
                            phase_name(arena, log, event));
    case EVENT_WAIT:
        return arena_format(arena, "waits for %s", phase_name(arena, log, event));
    case EVENT_GROUP_WAIT:
        return arena_format(arena, "waits for the first %d of its own %u %s group%s", event->phase,
                            event->phase + event->amount, unit_names[event->unit],
                            text_plural(event->phase + event->amount));
    default:
        return event->kind == EVENT_COMMIT ? "commits a group" : "runs a fence";
    }
}

/* Whether whoever learns of `event` learns that `access`, an earlier event, is done. */
static bool covers(const struct ptx_event *event, const struct ptx_event *access)
{
    if (event->thread != access->thread || event->unit != access->unit)
        return false;
    return event->kind == EVENT_SIGNAL ||
           (event->kind == EVENT_GROUP_WAIT && event->phase > access->phase);
}

static const char *part_in_wait(const struct ptx_log *log, const struct ptx_event *wait,
                                const struct ptx_event *access)
{
    if (wait->kind == EVENT_GROUP_WAIT)
        return wait->thread == access->thread ? "which leaves the other access pending"
                                              : "which covers no other thread's";
    const struct ptx_event *arrival = NULL;
    array_each(event, &log->events)
        if (event->kind == EVENT_SIGNAL && event->thread == access->thread &&
            event->object == wait->object && event->phase == wait->phase)
            arrival = event;
    if (!arrival)
        return "in which the other access has no part";
    return arrival < access ? "which the other thread reaches before its access"
                            : "which does not wait for the other thread's asynchronous work";
}

void ptx_note_protection(struct ptx_report *report, struct value *finding,
                         const struct ptx_log *log, const struct ptx_event *earlier,
                         const struct ptx_event *later)
{
    struct arena *arena = report->arena;
    const struct ptx_event *wait = NULL, *release = earlier + 1;
    const struct ptx_event *end = log->events.items + log->events.count;
    for (const struct ptx_event *event = log->events.items; event < later; event++)
        if (event->thread == later->thread &&
            (event->kind == EVENT_WAIT || event->kind == EVENT_GROUP_WAIT))
            wait = event;
    const char *waiter = ptx_thread_name(arena, log, later->thread);
    if (wait)
        ptx_add_note(report, finding, wait->instruction, "before its access, %s last %s, %s",
                     waiter, ptx_action_name(arena, log, wait), part_in_wait(log, wait, earlier));
    else
        ptx_add_note(report, finding, NONE, "%s waits for nothing before its access", waiter);
    while (release < end && !covers(release, earlier))
        release++;
    if (release < end)
        ptx_add_note(report, finding, release->instruction,
                     "the other access is first covered here, where %s %s",
                     ptx_actor_name(arena, log, release), ptx_action_name(arena, log, release));
    else
        ptx_add_note(report, finding, NONE, "no later barrier, arrival or wait of %s covers its %s",
                     ptx_thread_name(arena, log, earlier->thread), unit_names[earlier->unit]);
}

/* ---- Chains */

/* Spreads the news of a write forward. Returns the event by which the reader has it, or NONE. */
static uint32_t follow_write(struct arena *arena, const struct ptx_log *log,
                             const struct ptx_flow *flow, struct map *causes)
{
    const struct ptx_event *events = log->events.items, *write = events + flow->write_event;
    struct map threads = {arena}, phases = {arena};
    if (write->unit == UNIT_THREAD)
        map_put(&threads, write->thread, flow->write_event);
    for (uint32_t i = flow->write_event + 1; i < flow->read_event; i++) {
        const struct ptx_event *event = events + i;
        uint64_t phase = key_of_pair(event->object, event->phase);
        bool is_direct =
            covers(event, write) && (!ptx_completes_on_mbarrier(write->unit) || event == write + 1);
        uint32_t cause = is_direct                     ? flow->write_event
                         : event->kind == EVENT_SIGNAL ? map_get(&threads, event->thread)
                         : event->kind == EVENT_WAIT   ? map_get(&phases, phase)
                                                       : MAP_ABSENT;
        struct map *informed = event->kind == EVENT_SIGNAL ? &phases : &threads;
        uint64_t key = event->kind == EVENT_SIGNAL ? phase : event->thread;
        if (cause != MAP_ABSENT && map_get(informed, key) == MAP_ABSENT) {
            map_put(informed, key, i);
            map_put(causes, i, cause);
        }
    }
    return map_get(&threads, events[flow->read_event].thread);
}

static void explain_flow(struct ptx_report *report, struct arena *arena, const struct ptx_log *log,
                         const struct ptx_flow *flow)
{
    const struct ptx_event *events = log->events.items;
    struct map causes = {arena};
    index_list chain = {0};
    uint32_t last = follow_write(arena, log, flow, &causes);
    for (uint32_t at = last; at != NONE && at != flow->write_event; at = map_get(&causes, at))
        array_push(arena, &chain, at);
    verdict_prose_line(report->proofs, "line %d: %s writes %s",
                       ptx_line_of(log->kernel, flow->write_instruction),
                       ptx_actor_name(arena, log, events + flow->write_event),
                       ptx_bytes_name(arena, log, flow->address, flow->address + flow->bytes));
    while (chain.count) {
        const struct ptx_event *event = events + array_pop(&chain);
        verdict_prose_line(report->proofs, "  line %d: %s %s",
                           ptx_line_of(log->kernel, event->instruction),
                           ptx_actor_name(arena, log, event), ptx_action_name(arena, log, event));
    }
    verdict_prose_line(report->proofs, "  line %d: %s reads them%s", log->launch->explain_line,
                       ptx_actor_name(arena, log, events + flow->read_event),
                       last == NONE ? ", and no chain of waits leads to it" : "");
}

void ptx_explain_flows(struct ptx_report *report, const struct ptx_log *log)
{
    array_each(flow, &log->flows) {
        bool is_own = log->events.items[flow->read_event].thread ==
                      log->events.items[flow->write_event].thread;
        uint64_t key = key_of_pair(ptx_line_of(log->kernel, flow->write_instruction), is_own);
        if (!note_if_new(&report->explained, key))
            continue;
        if (!report->proofs)
            report->proofs =
                verdict_prose(report->verdict, "proofs",
                              arena_format(report->arena, "What the reads on line %d wait for",
                                           log->launch->explain_line),
                              FIRST_SCREEN);
        struct arena *arena = arena_create();
        explain_flow(report, arena, log, flow);
        arena_destroy(arena);
    }
}
