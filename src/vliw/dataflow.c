/* Replays a trace, keeping for each word the event whose value it holds. A write takes effect when
 * it lands, not when it issues, so a read that comes too early depends on the older writer. */
#include "vliw/dataflow.h"

#include "graph/heap.h"

struct word {
    uint32_t writer;                /* 1 + an event, or 0 for the value at the start */
    uint32_t live_from, live_until; /* cycles; empty until it is read */
};

struct replay {
    const struct vliw_program *program;
    const struct vliw_event *events;
    struct graph_builder *builder;
    struct word *scratch;
    uint32_t *memory_writers;
    struct heap in_flight; /* events, by the first cycle that sees their write */
    int32_t *live_changes;
};

static const struct vliw_slot *slot_of(const struct replay *replay, uint32_t event)
{
    return &replay->program->slots.items[replay->events[event].slot];
}

static int latency_of(const struct replay *replay, uint32_t event)
{
    return vliw_slot_latency(&replay->program->machine, slot_of(replay, event));
}

/* NULL for an address out of range, which only the arm that a select passes over can have. */
static struct word *scratch_word(const struct replay *replay, int64_t address)
{
    int words = replay->program->machine.scratch_words;
    address += address < 0 ? words : 0;
    return address >= 0 && address < words ? &replay->scratch[address] : NULL;
}

static int memory_width(const struct replay *replay, uint32_t event, enum vliw_effect effect)
{
    const struct vliw_operation *operation = &vliw_operations[slot_of(replay, event)->opcode];
    if (operation->effect != effect)
        return 0;
    return operation->is_vector ? replay->program->machine.lanes : 1;
}

static void end_life(struct replay *replay, const struct word *word)
{
    if (word->live_until > word->live_from) {
        replay->live_changes[word->live_from]++;
        replay->live_changes[word->live_until]--;
    }
}

static void land(struct replay *replay, uint32_t event, uint32_t seen_from)
{
    struct vliw_words written =
        vliw_slot_access(&replay->program->machine, slot_of(replay, event)).written;
    for (int i = 0; i < written.count; i++) {
        struct word *word = scratch_word(replay, written.first + i);
        end_life(replay, word);
        *word = (struct word){event + 1, seen_from};
    }
    for (int i = 0; i < memory_width(replay, event, VLIW_WRITES_MEMORY); i++)
        replay->memory_writers[replay->events[event].address + i] = event + 1;
}

/* Neighbouring words mostly share a writer, and one edge does for them all. */
static void depend(struct replay *replay, uint32_t event, uint32_t writer, uint32_t *last_writer)
{
    if (writer != 0 && writer != *last_writer)
        graph_add_edge(replay->builder, writer - 1, event, latency_of(replay, writer - 1));
    *last_writer = writer;
}

static void read_inputs(struct replay *replay, uint32_t event)
{
    struct vliw_access access = vliw_slot_access(&replay->program->machine, slot_of(replay, event));
    uint32_t last_writer = 0;
    for (int operand = 0; operand < access.read_count; operand++) {
        for (int i = 0; i < access.read[operand].count; i++) {
            struct word *word = scratch_word(replay, access.read[operand].first + i);
            if (!word)
                continue;
            word->live_until = replay->events[event].cycle + 1;
            depend(replay, event, word->writer, &last_writer);
        }
    }
    for (int i = 0; i < memory_width(replay, event, VLIW_READS_MEMORY); i++)
        depend(replay, event, replay->memory_writers[replay->events[event].address + i],
               &last_writer);
}

static void replay_event(struct replay *replay, uint32_t event, uint32_t end_task)
{
    uint32_t cycle = replay->events[event].cycle;
    while (replay->in_flight.count > 0 && replay->in_flight.items[0].key <= cycle) {
        struct heap_entry landed = heap_pop(&replay->in_flight);
        land(replay, landed.item, (uint32_t)landed.key);
    }
    graph_add_task(replay->builder, 1);
    read_inputs(replay, event);
    int latency = latency_of(replay, event);
    heap_push(&replay->in_flight, (int64_t)cycle + latency, event);
    if (latency > 1)
        graph_add_edge(replay->builder, event, end_task, latency);
}

struct vliw_dataflow vliw_find_dataflow(struct arena *arena, const struct vliw_program *program,
                                        const struct vliw_trace *trace, size_t memory_words)
{
    struct arena *scratch = arena_create();
    struct replay replay = {
        .program = program,
        .events = trace->events.items,
        .builder = graph_begin(),
        .scratch = arena_array(scratch, struct word, program->machine.scratch_words),
        .memory_writers = arena_array(scratch, uint32_t, memory_words),
        .in_flight = {scratch},
        .live_changes = arena_array(arena, int32_t, trace->cycles + 1),
    };
    uint32_t count = (uint32_t)trace->events.count;
    uint8_t *engine = arena_array(arena, uint8_t, count);
    for (uint32_t event = 0; event < count; event++) {
        replay_event(&replay, event, count);
        engine[event] = slot_of(&replay, event)->engine;
    }
    graph_add_task(replay.builder, 0);
    for (int word = 0; word < program->machine.scratch_words; word++)
        end_life(&replay, &replay.scratch[word]);
    for (int64_t cycle = 1; cycle <= trace->cycles; cycle++)
        replay.live_changes[cycle] += replay.live_changes[cycle - 1];
    arena_destroy(scratch);
    return (struct vliw_dataflow){graph_finish(replay.builder, arena, NULL), count, engine,
                                  replay.live_changes};
}
