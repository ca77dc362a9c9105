/* Writes each piece of a schedule as slots. */
#include "compile/machine/emit.h"

#include "compile/machine/allocate.h"
#include "graph/check.h"
#include "graph/sort.h"

#include <sys/param.h>

struct emitter {
    struct arena *arena;
    const struct engines *engines;
    const uint32_t *addresses;
    struct vliw_program *program;
    ARRAY(uint32_t) operation_of_slot;
};

/* `lane` is that of a vector operation which is done lane by lane, or else 0. */
static struct vliw_slot slot_for(const struct emitter *emitter, const struct operation *operation,
                                 const struct piece *piece, uint32_t lane)
{
    struct vliw_slot slot = {operation->opcode, piece->engine};
    for (int i = 0; i < VLIW_MOST_OPERANDS; i++) {
        struct operand operand = operation->operands[i];
        enum vliw_operand kind = vliw_operations[operation->opcode].operands[i];
        bool by_lane = kind == VLIW_READS_VECTOR || kind == VLIW_WRITES_VECTOR;
        if (operand.block)
            slot.operands[i] = emitter->addresses[operand.block] + operand.offset + by_lane * lane;
        else if (kind == VLIW_CONSTANT)
            slot.operands[i] = (int32_t)operation->value;
    }
    if (!piece->is_stand_in)
        return slot;
    slot.opcode = emitter->engines->ways[operation->opcode].other_opcode;
    if (operation->opcode == VLIW_BROADCAST || operation->opcode == VLIW_CONST)
        slot.operands[2] = slot.operands[1];
    if (operation->opcode == VLIW_CONST)
        slot.operands[1] = allocate_zero_word(emitter->engines->machine);
    return slot;
}

static void emit_piece(struct emitter *emitter, const struct operation *operation,
                       const struct piece *piece, uint32_t *lanes_done)
{
    for (uint32_t i = 0; i < MAX(piece->lanes, 1U); i++) {
        uint32_t lane = piece->lanes ? __builtin_ctz(operation->live_lanes & ~*lanes_done) : 0;
        *lanes_done |= 1U << lane;
        vliw_add_slot(emitter->program, slot_for(emitter, operation, piece, lane));
        array_push(emitter->arena, &emitter->operation_of_slot, piece->operation);
    }
}

struct emitted emit_program(struct arena *arena, const struct code *code,
                            const struct engines *engines, const struct schedule *schedule,
                            const uint32_t *addresses)
{
    struct arena *scratch = arena_create();
    size_t count = schedule->pieces.count;
    uint32_t *order = arena_array(scratch, uint32_t, count);
    int64_t *keys = arena_array(scratch, int64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct piece *piece = &schedule->pieces.items[order[i] = i];
        keys[i] = (int64_t)piece->cycle * VLIW_MOST_ENGINES + piece->engine;
    }
    graph_sort_by_key(order, count, keys);

    struct emitter emitter = {arena, engines, addresses, vliw_program_create(engines->machine)};
    uint32_t *lanes_done = arena_array(scratch, uint32_t, code->operations.count);
    for (size_t cycle = 0, at = 0; cycle < schedule->cycles; cycle++) {
        vliw_add_bundle(emitter.program);
        for (; at < count && schedule->pieces.items[order[at]].cycle == cycle; at++) {
            const struct piece *piece = &schedule->pieces.items[order[at]];
            emit_piece(&emitter, &code->operations.items[piece->operation], piece,
                       &lanes_done[piece->operation]);
        }
    }
    arena_destroy(scratch);
    return (struct emitted){emitter.program, emitter.operation_of_slot.items};
}

/* The tasks to check are the slots, and after them the graph's own tasks, each of which starts with
 * its operation's first slot. Every slot has the edges that leave its operation. */
static const struct graph *graph_of_slots(struct arena *arena, const struct emitted *emitted,
                                          const struct code *code, const struct graph *graph)
{
    uint32_t slots = emitted->program->slots.count;
    struct graph_builder *builder = graph_begin();
    for (uint32_t task = 0; task < slots + graph->task_count; task++)
        graph_add_task(builder, task < slots);
    for (uint32_t slot = 0; slot < slots; slot++) {
        graph_add_edge(builder, slots + emitted->operation_of_slot[slot], slot, 0);
        graph_each_edge(edge, &graph->successors, emitted->operation_of_slot[slot])
            graph_add_edge(builder, slot, slots + edge->task, edge->lag);
    }
    for (uint32_t task = code->operations.count; task < graph->task_count; task++)
        graph_each_edge(edge, &graph->successors, task)
            graph_add_edge(builder, slots + task, slots + edge->task, edge->lag);
    return graph_finish(builder, arena, NULL);
}

static int64_t *starts_of_slots(struct arena *arena, const struct emitted *emitted,
                                const struct code *code, const struct graph *checked)
{
    const struct vliw_program *program = emitted->program;
    int64_t *starts = arena_array(arena, int64_t, checked->task_count);
    for (size_t cycle = program->bundles.count; cycle-- > 0;) {
        const struct vliw_bundle *bundle = &program->bundles.items[cycle];
        for (uint32_t slot = bundle->first_slot; slot < bundle->first_slot + bundle->slot_count;
             slot++)
            starts[slot] = starts[program->slots.count + emitted->operation_of_slot[slot]] =
                (int64_t)cycle;
    }
    for (size_t task = program->slots.count + code->operations.count; task < checked->task_count;
         task++)
        graph_each_edge(edge, &checked->predecessors, task)
            starts[task] = MAX(starts[task], starts[edge->task] + edge->lag);
    return starts;
}

bool emit_check(const struct emitted *emitted, const struct code *code, const struct graph *graph,
                makespan_error *error)
{
    struct arena *arena = arena_create();
    const struct vliw_program *program = emitted->program;
    const struct graph *checked = graph_of_slots(arena, emitted, code, graph);
    struct graph_resource engines[VLIW_MOST_ENGINES];
    for (int engine = 0; engine < program->machine.engine_count; engine++) {
        uint32_t *need = arena_array(arena, uint32_t, checked->task_count);
        for (size_t slot = 0; slot < program->slots.count; slot++)
            need[slot] = program->slots.items[slot].engine == engine;
        engines[engine] = (struct graph_resource){program->machine.engines[engine].name,
                                                  program->machine.engines[engine].slots, need};
    }
    bool holds = graph_check_schedule(checked, engines, program->machine.engine_count,
                                      starts_of_slots(arena, emitted, code, checked), NULL, error);
    arena_destroy(arena);
    return holds;
}
