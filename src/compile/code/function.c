/* Making the values and operations of a function. */
#include "compile/code/function.h"

#include <string.h>

uint32_t new_values(struct function *function, unsigned file, unsigned width)
{
    for (unsigned offset = 0; offset < width; offset++)
        array_push(function->arena, &function->values,
                   (struct value_info){file, .width = width, .offset = offset});
    return function->values.count - width;
}

static void give_values(struct function *function, struct operation *operation,
                        const uint32_t *values)
{
    size_t count = operation->result_count + operation->input_count;
    operation->results = arena_array(function->arena, uint32_t, count);
    operation->inputs = operation->results + operation->result_count;
    if (values)
        memcpy(operation->results, values, count * sizeof *values);
}

static unsigned total_width(const struct field *fields, unsigned count)
{
    unsigned width = 0;
    while (count)
        width += fields[--count].width;
    return width;
}

struct operation *new_operation(struct function *function, const struct opcode *opcode,
                                const uint32_t *values)
{
    struct operation *operation = arena_new(function->arena, struct operation);
    operation->opcode = opcode;
    operation->result_count = opcode ? total_width(opcode->results, opcode->result_count) : 1;
    operation->input_count = opcode ? total_width(opcode->inputs, opcode->input_count) : 1;
    operation->cycle = NO_CYCLE;
    give_values(function, operation, values);
    return operation;
}

struct operation *copy_operation(struct function *function, const struct operation *operation)
{
    struct operation *copy = arena_copy(function->arena, operation, 1, sizeof *operation);
    copy->cycle = NO_CYCLE;
    give_values(function, copy, operation->results);
    return copy;
}

struct operation *loop_operation(struct function *function, struct loop *loop)
{
    return arena_copy(function->arena, &(struct operation){.loop = loop}, 1,
                      sizeof(struct operation));
}

bool is_extended(const struct operation *operation)
{
    const struct opcode *opcode = operation->opcode;
    for (const struct field *field = opcode->inputs; field < opcode->inputs + opcode->input_count;
         field++)
        if (field->is_extendable && !field_holds(field, operation->numbers[field->at]))
            return true;
    return operation->symbol || operation->is_far;
}

struct usage operation_usage(const struct operation *operation, bool is_bypassed)
{
    struct usage usage = is_bypassed ? operation->opcode->bypass_usage : operation->opcode->usage;
    usage.counts[0] += is_extended(operation);
    return usage;
}

bool is_cheap_to_repeat(const struct function *function, const struct operation *operation)
{
    if (operation->result_count != 1 || operation->input_count > 1 || operation->is_volatile ||
        operation->opcode->is_load || operation->opcode->is_store)
        return false;
    return !operation->input_count || is_reserved(function, operation->inputs[0]) ||
           value_info(function, operation->inputs[0])->file < operation->opcode->results[0].file;
}

uint32_t take_frame(struct function *function, uint32_t bytes, uint32_t alignment)
{
    uint32_t offset = (function->frame_bytes + alignment - 1) / alignment * alignment;
    function->frame_bytes = offset + bytes;
    return offset;
}
