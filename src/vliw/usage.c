/* Counting the slots that a program fills, and showing them as bars and a table. */
#include "vliw/usage.h"

#include "base/text.h"

struct vliw_usage vliw_count_usage(const struct vliw_program *program, const int64_t *bundle_visits,
                                   int64_t cycles)
{
    struct vliw_usage usage = {cycles};
    for (size_t index = 0; index < program->bundles.count; index++) {
        const struct vliw_bundle *bundle = &program->bundles.items[index];
        int64_t visits = bundle_visits[index];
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
    return arena_format(arena, "%s cycle%s", text_count(arena, cycles), text_plural(cycles));
}

const char *vliw_against_bound(struct arena *arena, int64_t cycles, int64_t bound)
{
    const char *taken = vliw_cycles_text(arena, cycles);
    if (cycles == bound)
        return arena_format(arena, "%s, optimal for these operations.", taken);
    if (bound == 0)
        return arena_format(arena, "%s, with no operation in them.", taken);
    double ratio = (double)cycles / (double)bound;
    const char *distance = ratio < 1.0005   ? "less than 0.1% above"
                           : ratio < 1.9995 ? arena_format(arena, "%.1f%% above", 100 * (ratio - 1))
                                            : arena_format(arena, "%.1f times", ratio);
    return arena_format(arena, "%s, %s the bound of %s for these operations.", taken, distance,
                        text_count(arena, bound));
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
                       const struct vliw_usage *usage, unsigned limiting_engines)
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
        verdict_resource(verdict, engine->name, load, limiting_engines >> index & 1, NULL);
        value_add_integer(slots_used, engine->name, usage->by_engine[index]);
        list_operations(table, engine, usage->by_opcode[index], usage->cycles);
        unlisted &= ~(1U << index);
    }
}
