/* A machine's table of opcodes, which are looked up by their syntax. */
#include "compile/code/machine.h"

#include "base/text.h"

enum { LONGEST_NAME = 96 };

static const char *without_spaces(char room[LONGEST_NAME], const char *name)
{
    size_t length = 0;
    for (; *name && length < LONGEST_NAME - 1; name++)
        if (*name != ' ')
            room[length++] = *name;
    room[length] = '\0';
    return room;
}

static void number_fields(struct field *fields, unsigned count)
{
    uint8_t registers = 0, numbers = 0;
    for (struct field *field = fields; field < fields + count; field++) {
        field->at = field->is_immediate ? numbers++ : registers;
        registers += field->width;
    }
}

void machine_add_opcode(struct machine *machine, const char *name, struct opcode opcode)
{
    struct arena *arena = machine->by_syntax.arena;
    char room[LONGEST_NAME];
    number_fields(opcode.results, opcode.result_count);
    number_fields(opcode.inputs, opcode.input_count);
    map_put_name(&machine->by_syntax, arena_string(arena, without_spaces(room, name)),
                 machine->opcodes.count);
    array_push(arena, &machine->opcodes, opcode);
}

const struct opcode *machine_opcode(const struct machine *machine, const char *syntax)
{
    char room[LONGEST_NAME];
    uint32_t index = map_get_name(&machine->by_syntax, without_spaces(room, syntax));
    return index == MAP_ABSENT ? NULL : &machine->opcodes.items[index];
}
