/* Functions: their slots and their blocks. */
#include "compile/front/reader/llvm/decoder.h"

#include "base/text.h"

#include <string.h>

static const char *file_name(struct module_decoder *module, const char *name, unsigned length)
{
    if (map_get(&module->files, key_of(name)) == MAP_ABSENT) {
        map_put(&module->files, key_of(name), module->file_names.count);
        array_push(module->arena, &module->file_names,
                   arena_substring(module->arena, name ? name : "", length));
    }
    return module->file_names.items[map_get(&module->files, key_of(name))];
}

struct place place_of(struct module_decoder *module, LLVMValueRef value)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &length);
    return (struct place){file_name(module, file, length), (int)LLVMGetDebugLocLine(value),
                          LLVMIsAInstruction(value) ? (int)LLVMGetDebugLocColumn(value) : 0};
}

uint32_t add_site(struct module_decoder *module, struct place place)
{
    struct program *program = module->program;
    bool inherits = place.line == 0 && program->sites.count;
    array_push(module->arena, &program->sites, inherits ? array_last(&program->sites) : place);
    return program->sites.count - 1;
}

void emit(struct function_decoder *decoder, struct instruction instruction)
{
    instruction.site = decoder->site;
    array_push(decoder->module->arena, &decoder->block->instructions, instruction);
}

void emit_copy(struct function_decoder *decoder, uint32_t to, operand from)
{
    emit(decoder, (struct instruction){OP_COPY, .result = to, .operands = {from}});
}

void emit_copies(struct function_decoder *decoder, uint32_t to, operand from, LLVMValueRef model)
{
    size_t count = scalars_of(decoder->module, LLVMTypeOf(model)).list.count;
    for (size_t i = 0; i < count; i++)
        emit_copy(decoder, to + i, from + i);
}

operand emit_temporary(struct function_decoder *decoder, struct instruction instruction)
{
    instruction.result = decoder->function->slot_count++;
    emit(decoder, instruction);
    return instruction.result;
}

/* ---- Slots */

static uint32_t add_slots(struct function_decoder *decoder, LLVMTypeRef type)
{
    uint32_t first = decoder->function->slot_count;
    decoder->function->slot_count += scalars_of(decoder->module, type).list.count;
    return first;
}

/* A local that is only ever loaded and stored whole. */
static bool is_plain_local(LLVMValueRef local)
{
    LLVMTypeRef type = LLVMIsAAllocaInst(local) ? LLVMGetAllocatedType(local) : NULL;
    if (!type || (LLVMGetTypeKind(type) == LLVMIntegerTypeKind
                      ? LLVMGetIntTypeWidth(type) > LIMB_BITS
                      : LLVMGetTypeKind(type) != LLVMPointerTypeKind))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(local); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMValueRef moved =
            LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : LLVMIsALoadInst(user);
        if (!moved || moved == local || LLVMTypeOf(moved) != type)
            return false;
    }
    return true;
}

bool crosses_blocks(LLVMValueRef value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(value) ||
            LLVMIsAPHINode(LLVMGetUser(use)))
            return true;
    return false;
}

static void add_variables(struct function_decoder *decoder, LLVMValueRef value)
{
    bool is_plain = is_plain_local(value);
    if (is_plain || LLVMIsAPHINode(value))
        map_put(&decoder->variables, key_of(value),
                add_slots(decoder, is_plain ? LLVMGetAllocatedType(value) : LLVMTypeOf(value)));
    if (!is_plain && crosses_blocks(value))
        map_put(&decoder->slots, key_of(value), add_slots(decoder, LLVMTypeOf(value)));
}

static void number_slots(struct function_decoder *decoder, LLVMValueRef source)
{
    struct function *function = decoder->function;
    for (LLVMValueRef value = LLVMGetFirstParam(source); value; value = LLVMGetNextParam(value))
        map_put(&decoder->slots, key_of(value), add_slots(decoder, LLVMTypeOf(value)));
    function->parameter_count = function->slot_count;
    decoder->first_result = add_slots(decoder, LLVMGetReturnType(LLVMGlobalGetValueType(source)));
    each_block(block, source)
        each_instruction(value, block)
            add_variables(decoder, value);
    function->variable_count = function->slot_count;
    each_block(block, source)
        each_instruction(value, block)
            if (map_get(&decoder->slots, key_of(value)) == MAP_ABSENT)
                map_put(&decoder->slots, key_of(value), add_slots(decoder, LLVMTypeOf(value)));
}

/* ---- Blocks and functions */

/* A struct that is passed in memory is the callee's own, so it starts with a copy. */
static void copy_struct_parameters(struct function_decoder *decoder, LLVMValueRef source)
{
    unsigned by_value = attribute_kind("byval");
    for (unsigned i = 0; i < LLVMCountParams(source); i++) {
        LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(source, i + 1, by_value);
        if (!attribute)
            continue;
        uint64_t bytes = bytes_of(decoder->module, LLVMGetTypeAttributeValue(attribute));
        uint32_t parameter = operand_of(decoder, LLVMGetParam(source, i));
        decoder->site = add_site(decoder->module, NOWHERE);
        operand copy =
            emit_temporary(decoder, (struct instruction){OP_LOCAL, .number = bytes,
                                                         .operands = {number_operand(decoder, 1)}});
        emit(decoder, (struct instruction){
                          OP_MOVE, .operands = {copy, parameter, number_operand(decoder, bytes)}});
        emit_copy(decoder, parameter, copy);
    }
}

/* What comes before a failure, such as printing why, has no effect on a valid input. */
static LLVMValueRef failure_in(LLVMBasicBlockRef block)
{
    each_instruction(instruction, block)
        if (is_failure_call(instruction))
            return instruction;
    return NULL;
}

static void decode_block(struct function_decoder *decoder, LLVMBasicBlockRef source)
{
    struct module_decoder *module = decoder->module;
    decoder->block->site = add_site(module, NOWHERE);
    if (failure_in(source)) {
        decoder->site = add_site(module, place_of(module, failure_in(source)));
        emit(decoder, (struct instruction){OP_INVALID});
        return;
    }
    each_instruction(instruction, source) {
        size_t count = decoder->block->instructions.count;
        decoder->site = add_site(module, place_of(module, instruction));
        decoder->refusal = scalars_of(module, LLVMTypeOf(instruction)).refusal;
        if (LLVMIsATerminatorInst(instruction))
            decode_terminator(decoder, instruction);
        else if (!decoder->refusal && !decode_wide(decoder, instruction))
            decode_instruction(decoder, instruction);
        if (!decoder->refusal)
            continue;
        decoder->block->instructions.count = count;
        /* A parameter's store has no line, so a float is left to be refused where it is used. */
        if (LLVMIsAStoreInst(instruction) && LLVMIsAArgument(LLVMGetOperand(instruction, 0)))
            continue;
        emit(decoder, (struct instruction){OP_REFUSE, .refusal = decoder->refusal});
        emit(decoder, (struct instruction){OP_INVALID});
        return;
    }
}

static void decode_exit(struct function_decoder *decoder, LLVMValueRef source)
{
    struct module_decoder *module = decoder->module;
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(source));
    uint32_t count = scalars_of(module, type).list.count;
    operand *results = arena_array(module->arena, operand, count);
    for (uint32_t i = 0; i < count; i++)
        results[i] = decoder->first_result + i;
    decoder->block = &array_last(&decoder->function->blocks);
    decoder->site = decoder->block->site = add_site(module, NOWHERE);
    emit(decoder, (struct instruction){OP_RETURN, .count = count, .arguments = results});
}

static struct function *decode_function(struct module_decoder *module, LLVMValueRef source)
{
    struct arena *arena = module->arena;
    struct function *function = arena_new(arena, struct function);
    struct function_decoder decoder = {module, function, {arena}, {arena}, {arena}};
    function->name = name_of(arena, source);
    add_site(module, place_of(module, source));
    number_slots(&decoder, source);
    each_block(block, source) {
        map_put(&decoder.blocks, key_of(block), function->blocks.count);
        array_push(arena, &function->blocks, (struct block){0});
    }
    array_push(arena, &function->blocks, (struct block){0});
    decoder.block = function->blocks.items;
    copy_struct_parameters(&decoder, source);
    each_block(block, source) {
        decode_block(&decoder, block);
        decoder.block++;
    }
    decode_exit(&decoder, source);
    order_blocks(arena, function);
    return function;
}

static const struct refusal *refuse_call(struct arena *arena, LLVMValueRef function)
{
    const char *name = name_of(arena, function);
    if (LLVMIsDeclaration(function))
        return new_refusal(
            arena, arena_format(arena, "'%s' is not defined", name),
            "name the source file that defines it too; a kernel can call few library functions");
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return new_refusal(arena,
                           arena_format(arena, "'%s' takes a variable number of arguments", name),
                           "pass an array and its length");
    if (LLVMCountBasicBlocks(function) > MOST_BLOCKS)
        return new_refusal(arena,
                           arena_format(arena, "'%s' is over the limit of %s basic blocks", name,
                                        text_count(arena, MOST_BLOCKS)),
                           "split it into several functions");
    return NULL;
}

void decode_program(struct module_decoder *module, LLVMValueRef entry)
{
    module->program->entry_site = add_site(module, place_of(module, entry));
    global_number(module, entry);
    for (size_t i = 0; i < module->globals.count; i++) {
        LLVMValueRef source = module->globals.items[i];
        struct global global = {name_of(module->arena, source)};
        if (LLVMIsAFunction(source))
            global.refusal = refuse_call(module->arena, source);
        else
            decode_variable(module, source, &global);
        if (LLVMIsAFunction(source) && !global.refusal)
            global.function = decode_function(module, source);
        array_push(module->arena, &module->program->globals, global);
    }
}
