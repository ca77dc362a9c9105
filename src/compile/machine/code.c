/* Making and freeing machine code. */
#include "compile/machine/code.h"

struct code *code_create(uint32_t lanes, uint32_t memory_words)
{
    struct arena *arena = arena_create();
    struct code *code = arena_new(arena, struct code);
    *code = (struct code){arena, lanes, memory_words};
    code_add_block(code, 0);
    return code;
}

void code_destroy(struct code *code)
{
    if (code)
        arena_destroy(code->arena);
}

struct operand code_add_block(struct code *code, uint32_t width)
{
    array_push(code->arena, &code->blocks, (struct block){width});
    return (struct operand){code->blocks.count - 1};
}
