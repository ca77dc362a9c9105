/* The one table of operations. */
#include "vliw/opcode.h"

#include "base/text.h"

#define WORD_OUT VLIW_WRITES_WORD
#define VECTOR_OUT VLIW_WRITES_VECTOR
#define WORD VLIW_READS_WORD
#define VECTOR VLIW_READS_VECTOR

/* clang-format off */
#define ARITHMETIC(opcode, name, spelling)                         \
    [VLIW_##opcode] = {name, spelling, 3, {WORD_OUT, WORD, WORD}}, \
    [VLIW_VECTOR_##opcode] = {"v" name, spelling, 3, {VECTOR_OUT, VECTOR, VECTOR}, VLIW_PURE, true}
#define NAMED(name) name, name

const struct vliw_operation vliw_operations[VLIW_OPCODE_COUNT] = {
    ARITHMETIC(ADD, "add", "+"),
    ARITHMETIC(SUBTRACT, "subtract", "-"),
    ARITHMETIC(MULTIPLY, "multiply", "*"),
    ARITHMETIC(DIVIDE, "divide", "//"),
    ARITHMETIC(DIVIDE_UP, "cdiv", "cdiv"),
    ARITHMETIC(REMAINDER, "remainder", "%"),
    ARITHMETIC(XOR, "xor", "^"),
    ARITHMETIC(AND, "and", "&"),
    ARITHMETIC(OR, "or", "|"),
    ARITHMETIC(SHIFT_LEFT, "shift_left", "<<"),
    ARITHMETIC(SHIFT_RIGHT, "shift_right", ">>"),
    ARITHMETIC(LESS, "less", "<"),
    ARITHMETIC(EQUAL, "equal", "=="),
    [VLIW_BROADCAST]     = {NAMED("vbroadcast"),    2, {VECTOR_OUT, WORD}, VLIW_PURE, true},
    [VLIW_MULTIPLY_ADD]  = {NAMED("multiply_add"),  4, {VECTOR_OUT, VECTOR, VECTOR, VECTOR},
                            VLIW_PURE, true},
    [VLIW_CONST]         = {NAMED("const"),         2, {WORD_OUT, VLIW_CONSTANT}},
    [VLIW_LOAD]          = {NAMED("load"),          2, {WORD_OUT, WORD}, VLIW_READS_MEMORY},
    [VLIW_LOAD_OFFSET]   = {NAMED("load_offset"),   3, {WORD_OUT, WORD, VLIW_DISTANCE},
                            VLIW_READS_MEMORY},
    [VLIW_VECTOR_LOAD]   = {NAMED("vload"),         2, {VECTOR_OUT, WORD}, VLIW_READS_MEMORY, true},
    [VLIW_STORE]         = {NAMED("store"),         2, {WORD, WORD}, VLIW_WRITES_MEMORY},
    [VLIW_VECTOR_STORE]  = {NAMED("vstore"),        2, {WORD, VECTOR}, VLIW_WRITES_MEMORY, true},
    [VLIW_SELECT]        = {NAMED("select"),        4, {WORD_OUT, WORD, WORD, WORD}},
    [VLIW_VECTOR_SELECT] = {NAMED("vselect"),       4, {VECTOR_OUT, VECTOR, VECTOR, VECTOR},
                            VLIW_PURE, true},
    [VLIW_ADD_IMMEDIATE] = {NAMED("add_imm"),       3, {WORD_OUT, WORD, VLIW_CONSTANT}},
    [VLIW_JUMP]          = {NAMED("jump"),          1, {VLIW_DISTANCE}, VLIW_CONTROLS},
    [VLIW_JUMP_IF]       = {NAMED("cond_jump"),     2, {WORD, VLIW_DISTANCE}, VLIW_CONTROLS},
    [VLIW_JUMP_IF_BY]    = {NAMED("cond_jump_rel"), 2, {WORD, VLIW_DISTANCE}, VLIW_CONTROLS},
    [VLIW_JUMP_INDIRECT] = {NAMED("jump_indirect"), 1, {WORD}, VLIW_CONTROLS},
    [VLIW_HALT]          = {NAMED("halt"),          0, {0}, VLIW_CONTROLS},
    [VLIW_PAUSE]         = {NAMED("pause"),         0, {0}, VLIW_CONTROLS},
    [VLIW_TRACE_WRITE]   = {NAMED("trace_write"),   1, {WORD}, VLIW_CONTROLS},
    [VLIW_CORE_ID]       = {NAMED("coreid"),        1, {WORD_OUT}},
};
/* clang-format on */

enum vliw_opcode vliw_opcode_named(const char *name)
{
    enum vliw_opcode opcode = 0;
    while (opcode < VLIW_OPCODE_COUNT && !text_equal(vliw_operations[opcode].name, name))
        opcode++;
    return opcode;
}
