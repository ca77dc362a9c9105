/* Building a program, and questions about its slots. */
#include "vliw/program.h"

#include <assert.h>

struct vliw_program *vliw_program_create(const struct vliw_machine *machine)
{
    struct arena *arena = arena_create();
    makespan_program *handle = arena_new(arena, makespan_program);
    handle->program = (struct vliw_program){arena, *machine};
    return &handle->program;
}

void vliw_program_destroy(struct vliw_program *program)
{
    if (program)
        arena_destroy(program->arena);
}

void makespan_program_free(makespan_program *program)
{
    if (program)
        vliw_program_destroy(&program->program);
}

void vliw_add_bundle(struct vliw_program *program)
{
    array_push(program->arena, &program->bundles,
               (struct vliw_bundle){.first_slot = (uint32_t)program->slots.count});
}

static uint32_t next_position(const struct vliw_program *program, int engine)
{
    for (size_t i = program->slots.count; i-- > array_last(&program->bundles).first_slot;)
        if (program->slots.items[i].engine == engine)
            return program->slots.items[i].position + 1;
    return 0;
}

uint32_t vliw_add_slot(struct vliw_program *program, struct vliw_slot slot)
{
    assert(program->bundles.count > 0 && slot.engine < program->machine.engine_count);
    assert(slot.opcode < VLIW_OPCODE_COUNT && vliw_slot_latency(&program->machine, &slot) > 0);
    slot.position = next_position(program, slot.engine);
    array_push(program->arena, &program->slots, slot);
    array_last(&program->bundles).slot_count++;
    return (uint32_t)program->slots.count - 1;
}

uint32_t vliw_bundle_of(const struct vliw_program *program, uint32_t slot)
{
    size_t low = 0, high = program->bundles.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (program->bundles.items[middle].first_slot <= slot)
            low = middle;
        else
            high = middle;
    }
    return (uint32_t)low;
}

struct vliw_access vliw_slot_access(const struct vliw_machine *machine,
                                    const struct vliw_slot *slot)
{
    const struct vliw_operation *operation = &vliw_operations[slot->opcode];
    int64_t offset = slot->opcode == VLIW_LOAD_OFFSET ? slot->operands[2] : 0;
    struct vliw_access access = {0};
    for (int i = 0; i < operation->operand_count; i++) {
        enum vliw_operand kind = operation->operands[i];
        struct vliw_words words = {slot->operands[i] + offset,
                                   vliw_is_vector_operand(kind) ? machine->lanes : 1};
        if (kind == VLIW_WRITES_WORD || kind == VLIW_WRITES_VECTOR)
            access.written = words;
        else if (kind == VLIW_READS_WORD || kind == VLIW_READS_VECTOR)
            access.read[access.read_count++] = words;
    }
    return access;
}
