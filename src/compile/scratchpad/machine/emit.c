/* Writes each piece of a schedule as slots. */
#include "compile/scratchpad/machine/emit.h"

#include "compile/scratchpad/machine/allocate.h"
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
        if (operand.block)
            slot.operands[i] = emitter->addresses[operand.block] + operand.offset +
                               vliw_is_vector_operand(kind) * lane;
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
        const struct piece *piece = &schedule->pieces.items[i];
        order[i] = i;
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
