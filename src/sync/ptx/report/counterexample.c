/* Replays a witness, and draws the last steps of the threads that are at fault. Time counts those
 * steps, since only their order is known. */
#include "sync/ptx/report/counterexample.h"

#include "sync/ptx/report/protection.h"

enum { MOST_STEPS_DRAWN = 80 };

static index_list steps_to_draw(struct arena *arena, const struct ptx_lowered *lowered,
                                const struct witness *witness)
{
    const struct fault *fault = &witness->fault;
    uint32_t one = ptx_event_of(lowered, fault->op)->thread;
    uint32_t other = fault->other == NONE ? one : ptx_event_of(lowered, fault->other)->thread;
    index_list steps = witness->steps, drawn = {0};
    if (!steps.count)
        sync_run_recorded(sync_machine_create(arena, lowered->trace, 0), &witness->plan, &steps);
    array_each(step, &steps) {
        uint32_t thread = ptx_event_of(lowered, op_of(*step))->thread;
        if (thread == one || thread == other)
            array_push(arena, &drawn, *step);
    }
    if (fault->kind == FAULT_DEADLOCK)
        array_push(arena, &drawn, begin_of(fault->op));
    return drawn;
}

static uint32_t label_of(struct arena *arena, struct timeline *timeline, const struct ptx_log *log,
                         const struct ptx_event *event)
{
    const char *name =
        arena_format(arena, "line %d: %s", ptx_line_of(log->kernel, event->instruction),
                     log->kernel->code.items[event->instruction].mnemonic);
    return timeline_label(timeline, name,
                          event->kind == EVENT_ACCESS ? NULL : ptx_action_name(arena, log, event));
}

void ptx_draw_counterexample(struct ptx_report *report, const struct ptx_lowered *lowered,
                             const struct witness *witness)
{
    if (report->has_timeline)
        return;
    report->has_timeline = true;
    struct arena *arena = arena_create();
    struct timeline *timeline = verdict_timeline(report->verdict, "Counterexample", "steps");
    index_list steps = steps_to_draw(arena, lowered, witness);
    struct map tracks = {arena};
    size_t first = steps.count > MOST_STEPS_DRAWN ? steps.count - MOST_STEPS_DRAWN : 0;
    for (size_t i = 0; i < steps.count; i++) {
        uint32_t index = op_of(steps.items[i]);
        const struct operation *op = operation_at(lowered->trace, index);
        const struct ptx_event *event = ptx_event_of(lowered, index);
        bool is_at_fault = index == witness->fault.op || index == witness->fault.other;
        if (is_end(steps.items[i]) || (i < first && !is_at_fault))
            continue;
        size_t start = i < first ? first : i, end = i + 1;
        while (op->kind == OP_COMMAND && end < steps.count && steps.items[end] != end_of(index))
            end++;
        if (map_get(&tracks, op->engine) == MAP_ABSENT)
            map_put(&tracks, op->engine,
                    timeline_track(timeline, ptx_actor_name(arena, lowered->log, event)));
        timeline_span(timeline, map_get(&tracks, op->engine), start - first,
                      end > start ? end - start : 1, label_of(arena, timeline, lowered->log, event),
                      is_at_fault   ? SPAN_FAULT
                      : has_end(op) ? SPAN_PLAIN
                                    : SPAN_WAITING);
    }
    arena_destroy(arena);
}
