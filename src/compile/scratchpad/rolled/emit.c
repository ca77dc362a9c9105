/* Writing packets as bundles. The machine has no interlock, so each wait is an idle bundle. */
#include "compile/scratchpad/rolled/target.h"

static int32_t address_of(const struct function *function, uint32_t value)
{
    return (int32_t)(value - function->physical[0]);
}

struct vliw_slot slot_of(const struct function *function, const struct vliw_machine *machine,
                         const struct operation *operation)
{
    enum vliw_opcode number = operation->opcode - function->machine->opcodes.items;
    const struct opcode *opcode = operation->opcode;
    struct vliw_slot slot = {number, engine_for(machine, number)};
    int32_t *operand = slot.operands;
    if (opcode->result_count)
        *operand++ = address_of(function, operation->results[0]);
    for (const struct field *field = opcode->inputs; field < opcode->inputs + opcode->input_count;
         field++)
        *operand++ = field->is_immediate ? (int32_t)operation->numbers[field->at]
                                         : address_of(function, operation->inputs[field->at]);
    return slot;
}

static void add_bundles(struct vliw_program *program, uint32_t count)
{
    while (count--)
        vliw_add_bundle(program);
}

struct vliw_program *emit_function(const struct function *function,
                                   const struct vliw_machine *machine)
{
    uint32_t *starts = arena_array(function->arena, uint32_t, function->blocks.count);
    struct vliw_program *program = vliw_program_create(machine);
    array_each(block, &function->blocks) {
        starts[block - function->blocks.items] = program->bundles.count;
        array_each(packet, &block->packets) {
            add_bundles(program, packet->wait + 1);
            array_each(operation, &packet->operations) {
                struct vliw_slot slot = slot_of(function, machine, *operation);
                if (slot.opcode == VLIW_JUMP_IF)
                    slot.operands[1] = (int32_t)(*operation)->label;
                vliw_add_slot(program, slot);
            }
        }
        add_bundles(program, block->drain);
    }
    array_each(slot, &program->slots)
        if (slot->opcode == VLIW_JUMP_IF)
            slot->operands[1] = (int32_t)starts[slot->operands[1]];
    return program;
}
