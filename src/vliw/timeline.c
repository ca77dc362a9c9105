/* A slot that runs many times has one label for all its spans. */
#include "vliw/timeline.h"

#include "base/text.h"

#include <string.h>

#define NO_LABEL UINT32_MAX

static uint32_t label_slot(struct timeline *timeline, struct arena *arena,
                           const struct vliw_program *program, uint32_t index, const char *extra)
{
    const struct vliw_slot *slot = &program->slots.items[index];
    struct text detail = {arena};
    text_format(&detail, "bundle %u: %s", vliw_bundle_of(program, index),
                vliw_slot_text(arena, &program->machine, slot));
    if (vliw_slot_latency(&program->machine, slot) > 1)
        text_format(&detail, "; takes %d cycles", vliw_slot_latency(&program->machine, slot));
    if (extra)
        text_format(&detail, "; %s", extra);
    return timeline_label(timeline, vliw_operations[slot->opcode].spelling, detail.bytes);
}

static void draw_spans(struct timeline *timeline, struct arena *arena,
                       const struct vliw_program *program, const struct vliw_drawing *drawing)
{
    uint32_t tracks[VLIW_MOST_ENGINES][VLIW_MOST_SLOTS] = {0};
    for (int index = 0; index < program->machine.engine_count; index++) {
        const struct vliw_engine *engine = &program->machine.engines[index];
        for (int position = 0; position < engine->slots; position++)
            tracks[index][position] =
                timeline_track(timeline, arena_format(arena, "%s %d", engine->name, position));
    }
    uint32_t *labels = arena_array(arena, uint32_t, program->slots.count);
    memset(labels, 0xFF, program->slots.count * sizeof *labels);
    for (size_t i = 0; i < drawing->event_count; i++) {
        uint32_t index = drawing->events[i].slot;
        const struct vliw_slot *slot = &program->slots.items[index];
        if (labels[index] == NO_LABEL)
            labels[index] = label_slot(timeline, arena, program, index,
                                       drawing->labels ? drawing->labels[index] : NULL);
        timeline_span(timeline, tracks[slot->engine][slot->position], drawing->events[i].cycle, 1,
                      labels[index],
                      drawing->critical && drawing->critical[i] ? SPAN_CRITICAL : SPAN_PLAIN);
    }
}

static void draw_counter(struct timeline *timeline, const struct vliw_program *program,
                         const struct vliw_drawing *drawing, int engine)
{
    const struct vliw_engine *description = &program->machine.engines[engine];
    uint32_t counter = timeline_counter(timeline, description->name, "slots", description->slots);
    uint32_t cycle = 0;
    for (size_t at = 0; at < drawing->event_count; cycle++) {
        int used = 0;
        for (; at < drawing->event_count && drawing->events[at].cycle == cycle; at++)
            used += program->slots.items[drawing->events[at].slot].engine == engine;
        timeline_sample(timeline, counter, cycle, used);
    }
    timeline_sample(timeline, counter, cycle, 0);
}

void vliw_draw_timeline(makespan_verdict *verdict, const struct vliw_program *program,
                        const struct vliw_drawing *drawing)
{
    struct timeline *timeline = verdict_timeline(verdict, "Slots", "cycles");
    struct arena *arena = arena_create();
    draw_spans(timeline, arena, program, drawing);
    arena_destroy(arena);
    for (int engine = 0; engine < program->machine.engine_count; engine++)
        draw_counter(timeline, program, drawing, engine);
    if (!drawing->live_words)
        return;
    uint32_t counter =
        timeline_counter(timeline, "live scratch", "words", program->machine.scratch_words);
    for (int64_t cycle = 0; cycle <= drawing->cycles; cycle++)
        timeline_sample(timeline, counter, (double)cycle, drawing->live_words[cycle]);
}
