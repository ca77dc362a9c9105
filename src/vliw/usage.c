/* Counting the slots that a program fills, and showing them as bars, a table and a timeline. */
#include "vliw/usage.h"

#include <string.h>

#define NO_LABEL UINT32_MAX

struct vliw_usage vliw_count_usage(const struct vliw_program *program, const int64_t *bundle_visits,
                                   int64_t cycles)
{
    struct vliw_usage usage = {cycles};
    for (size_t index = 0; index < program->bundles.count; index++) {
        const struct vliw_bundle *bundle = &program->bundles.items[index];
        int64_t visits = bundle_visits ? bundle_visits[index] : 1;
        for (uint32_t i = 0; i < bundle->slot_count; i++) {
            const struct vliw_slot *slot = &program->slots.items[bundle->first_slot + i];
            usage.operations += visits;
            usage.by_engine[slot->engine] += visits;
            usage.by_opcode[slot->engine][slot->opcode] += visits;
        }
    }
    return usage;
}

int64_t vliw_engine_cycles(const struct vliw_machine *machine, const struct vliw_usage *usage,
                           int engine)
{
    int slots = machine->engines[engine].slots;
    return (usage->by_engine[engine] + slots - 1) / slots;
}

static double share_of(const struct vliw_engine *engine, int64_t used, int64_t cycles)
{
    return cycles ? (double)used / ((double)cycles * engine->slots) : 0;
}

static int busiest_among(const struct vliw_machine *machine, const struct vliw_usage *usage,
                         unsigned candidates)
{
    int busiest = -1;
    double most = -1;
    for (int engine = 0; engine < machine->engine_count; engine++) {
        double work = share_of(&machine->engines[engine], usage->by_engine[engine], 1);
        if (candidates >> engine & 1 && work > most) {
            busiest = engine;
            most = work;
        }
    }
    return busiest;
}

int vliw_busiest_engine(const struct vliw_machine *machine, const struct vliw_usage *usage)
{
    return busiest_among(machine, usage, ~0U);
}

const char *vliw_cycles_text(struct arena *arena, int64_t cycles)
{
    return arena_format(arena, "%s cycle%s", text_count(arena, cycles), cycles == 1 ? "" : "s");
}

static void report_machine(makespan_verdict *verdict, const struct vliw_machine *machine)
{
    struct value *description = verdict_set_object(verdict, "machine");
    value_add_text(description, "name", machine->name);
    value_add_integer(description, "lanes", machine->lanes);
    value_add_integer(description, "scratch", machine->scratch_words);
    struct value *engines = value_add_object(description, "engines");
    for (int index = 0; index < machine->engine_count; index++) {
        const struct vliw_engine *engine = &machine->engines[index];
        struct value *entry = value_add_object(engines, engine->name);
        value_add_integer(entry, "slots", engine->slots);
        struct value *latencies = value_add_object(entry, "latencies");
        for (int opcode = 0; opcode < VLIW_OPCODE_COUNT; opcode++)
            if (engine->latency[opcode] > 1)
                value_add_integer(latencies, vliw_operations[opcode].name, engine->latency[opcode]);
    }
}

static void list_operations(struct verdict_table *table, const struct vliw_engine *engine,
                            const int64_t *counts, int64_t cycles)
{
    for (int opcode = 0; opcode < VLIW_OPCODE_COUNT; opcode++) {
        if (counts[opcode] == 0)
            continue;
        verdict_cell_text(table, "%s %s", engine->name, vliw_operations[opcode].name);
        verdict_cell_number(table, (double)counts[opcode]);
        verdict_cell_number(table, share_of(engine, counts[opcode], cycles));
    }
}

void vliw_report_usage(makespan_verdict *verdict, const struct vliw_machine *machine,
                       const struct vliw_usage *usage, int limiting_engine)
{
    static const struct column columns[] = {{"operation", "operation"},
                                            {"count", "executed", NULL, true},
                                            {"share", "of its engine's slots", "%"},
                                            {NULL}};
    report_machine(verdict, machine);
    verdict_set_integer(verdict, "operations", usage->operations);
    struct value *slots_used = verdict_set_object(verdict, "slots_used");
    struct verdict_table *table =
        verdict_table(verdict, "operations", "Operations", DETAIL, columns);
    unsigned unlisted = ~0U;
    for (int index; (index = busiest_among(machine, usage, unlisted)) >= 0;) {
        const struct vliw_engine *engine = &machine->engines[index];
        double load = share_of(engine, usage->by_engine[index], usage->cycles);
        verdict_resource(verdict, engine->name, load, index == limiting_engine, NULL);
        value_add_integer(slots_used, engine->name, usage->by_engine[index]);
        list_operations(table, engine, usage->by_opcode[index], usage->cycles);
        unlisted &= ~(1U << index);
    }
}

static const struct vliw_event *straight_events(struct arena *arena,
                                                const struct vliw_program *program)
{
    struct vliw_event *events = arena_array(arena, struct vliw_event, program->slots.count);
    uint32_t cycle = 0;
    array_each(bundle, &program->bundles) {
        for (uint32_t slot = bundle->first_slot; slot < bundle->first_slot + bundle->slot_count;
             slot++)
            events[slot] = (struct vliw_event){slot, cycle};
        cycle += !bundle->is_free;
    }
    return events;
}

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
    const struct vliw_event *event = drawing->events, *end = event + drawing->event_count;
    uint32_t cycle = 0;
    for (; event < end; cycle++) {
        int used = 0;
        for (; event < end && event->cycle == cycle; event++)
            used += program->slots.items[event->slot].engine == engine;
        timeline_sample(timeline, counter, cycle, used);
    }
    timeline_sample(timeline, counter, cycle, 0);
}

struct timeline *vliw_draw_timeline(makespan_verdict *verdict, const struct vliw_program *program,
                                    struct vliw_drawing drawing)
{
    struct timeline *timeline = verdict_timeline(verdict, "Slots", "cycles");
    struct arena *arena = arena_create();
    if (!drawing.events) {
        drawing.events = straight_events(arena, program);
        drawing.event_count = program->slots.count;
    }
    draw_spans(timeline, arena, program, &drawing);
    for (int engine = 0; engine < program->machine.engine_count; engine++)
        draw_counter(timeline, program, &drawing, engine);
    arena_destroy(arena);
    return timeline;
}
