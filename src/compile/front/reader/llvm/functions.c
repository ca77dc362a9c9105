/* Functions: their slots, their blocks, and the branches between those. */
#include "compile/front/reader/llvm/decoder.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define each_block(block, function)                                         \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; \
         (block) = LLVMGetNextBasicBlock(block))
#define each_instruction(instruction, block)                                     \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction; \
         (instruction) = LLVMGetNextInstruction(instruction))

static const struct refusal COMPUTED_GOTO = {"a computed goto cannot be compiled", "use a switch"};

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

/* An instruction with no line of its own takes that of the one before it. */
static uint32_t add_site(struct module_decoder *module, struct place place)
{
    struct program *program = module->program;
    bool inherits = place.line == 0 && program->sites.count;
    array_push(module->arena, &program->sites, inherits ? array_last(&program->sites) : place);
    return program->sites.count - 1;
}

uint32_t new_temporary(struct function_decoder *decoder)
{
    return decoder->function->slot_count++;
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

static bool crosses_blocks(LLVMValueRef value)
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
    each_block(block, source) each_instruction(value, block) add_variables(decoder, value);
    function->variable_count = function->slot_count;
    each_block(block, source)
        each_instruction(value, block) if (map_get(&decoder->slots, key_of(value)) == MAP_ABSENT)
            map_put(&decoder->slots, key_of(value), add_slots(decoder, LLVMTypeOf(value)));
}

/* ---- Branches */

static void emit_copies(struct function_decoder *decoder, uint32_t to, LLVMValueRef value)
{
    operand from = operand_of(decoder, value);
    for (size_t i = 0; i < scalars_of(decoder->module, LLVMTypeOf(value)).list.count; i++)
        emit_copy(decoder, to + i, from + i);
}

static LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from)
{
    unsigned which = 0;
    while (LLVMGetIncomingBlock(phi, which) != from)
        which++;
    return LLVMGetIncomingValue(phi, which);
}

/* In `while (a && b)`, a false `a` goes to a block that only tests a phi. Going straight on shows
 * that `a` ends the loop. */
static LLVMBasicBlockRef skip_settled_test(LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    LLVMValueRef phi = LLVMIsAPHINode(LLVMGetFirstInstruction(to));
    LLVMValueRef test = phi ? LLVMIsABranchInst(LLVMGetNextInstruction(phi)) : NULL;
    if (!test || !LLVMIsConditional(test) || LLVMGetCondition(test) != phi || crosses_blocks(phi) ||
        !LLVMIsAConstantInt(incoming_value(phi, from)))
        return to;
    LLVMBasicBlockRef next = LLVMGetSuccessor(test, LLVMIsNull(incoming_value(phi, from)));
    return LLVMIsAPHINode(LLVMGetFirstInstruction(next)) ? to : next;
}

/* Gives the phis of a successor their values, and returns its number. */
static uint32_t decode_edge(struct function_decoder *decoder, LLVMValueRef branch, unsigned which)
{
    LLVMBasicBlockRef from = LLVMGetInstructionParent(branch);
    LLVMBasicBlockRef to = skip_settled_test(from, LLVMGetSuccessor(branch, which));
    for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        emit_copies(decoder, map_get(&decoder->variables, key_of(phi)), incoming_value(phi, from));
    return map_get(&decoder->blocks, key_of(to));
}

/* The site of the `for`, `while` or `do` that a branch closes, or 0. */
static uint32_t loop_site(struct function_decoder *decoder, LLVMValueRef branch)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(branch));
    const char *kind = "llvm.loop";
    LLVMValueRef loop =
        LLVMGetMetadata(branch, LLVMGetMDKindIDInContext(context, kind, strlen(kind)));
    if (!loop || LLVMGetMDNodeNumOperands(loop) < 2)
        return 0;
    LLVMMetadataRef start = LLVMValueAsMetadata(LLVMGetOperand(loop, 1));
    if (LLVMGetMetadataKind(start) != LLVMDILocationMetadataKind)
        return 0;
    struct place place = decoder->module->program->sites.items[decoder->site];
    place.line = (int)LLVMDILocationGetLine(start);
    place.column = (int)LLVMDILocationGetColumn(start);
    return add_site(decoder->module, place);
}

static struct instruction new_branch(struct function_decoder *decoder, uint32_t case_count)
{
    struct branch_case *cases = arena_array(decoder->module->arena, struct branch_case, case_count);
    return (struct instruction){OP_BRANCH, .bits = 1, .count = case_count, .cases = cases};
}

static void decode_branch(struct function_decoder *decoder, LLVMValueRef source)
{
    uint32_t count = LLVMGetNumSuccessors(source);
    struct instruction branch = new_branch(decoder, count);
    branch.number = loop_site(decoder, source);
    if (LLVMIsASwitchInst(source)) {
        branch.operands[0] = nth_operand(decoder, source, 0);
        refuse_if_wide(decoder, LLVMGetOperand(source, 0));
        branch.bits = LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(source, 0)));
        for (uint32_t i = 1; i < count; i++)
            branch.cases[i - 1] = (struct branch_case){nth_operand(decoder, source, 2 * i),
                                                       decode_edge(decoder, source, i)};
    } else if (count == 2) {
        branch.operands[0] = operand_of(decoder, LLVMGetCondition(source));
        branch.cases[0] =
            (struct branch_case){number_operand(decoder, 1), decode_edge(decoder, source, 0)};
    }
    branch.cases[count - 1].block =
        decode_edge(decoder, source, LLVMIsASwitchInst(source) ? 0 : count - 1);
    emit(decoder, branch);
}

static void decode_terminator(struct function_decoder *decoder, LLVMValueRef source)
{
    if (LLVMIsABranchInst(source) || LLVMIsASwitchInst(source)) {
        decode_branch(decoder, source);
    } else if (LLVMIsAReturnInst(source)) {
        if (LLVMGetNumOperands(source))
            emit_copies(decoder, decoder->first_result, LLVMGetOperand(source, 0));
        struct instruction branch = new_branch(decoder, 1);
        branch.cases[0].block = decoder->function->blocks.count - 1;
        emit(decoder, branch);
    } else if (LLVMIsAUnreachableInst(source)) {
        emit(decoder, (struct instruction){OP_INVALID});
    } else {
        decoder->refusal = &COMPUTED_GOTO;
    }
}

/* ---- Blocks and functions */

/* A struct that is passed in memory is the callee's own, so it starts with a copy. */
static void copy_struct_parameters(struct function_decoder *decoder, LLVMValueRef source)
{
    unsigned by_value = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    for (unsigned i = 0; i < LLVMCountParams(source); i++) {
        LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(source, i + 1, by_value);
        if (!attribute)
            continue;
        uint64_t bytes = bytes_of(decoder->module, LLVMGetTypeAttributeValue(attribute));
        uint32_t parameter = operand_of(decoder, LLVMGetParam(source, i));
        uint32_t copy = new_temporary(decoder);
        decoder->site = add_site(decoder->module, NOWHERE);
        emit(decoder, (struct instruction){OP_LOCAL, .result = copy, .number = bytes,
                                           .operands = {number_operand(decoder, 1)}});
        emit(decoder, (struct instruction){
                          OP_MOVE, .operands = {copy, parameter, number_operand(decoder, bytes)}});
        emit_copy(decoder, parameter, copy);
    }
}

/* What comes before a failure, such as printing why, has no effect on a valid input. */
static LLVMValueRef failure_in(LLVMBasicBlockRef block)
{
    each_instruction(instruction, block) if (is_failure_call(instruction)) return instruction;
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
    each_instruction(instruction, source)
    {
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
    each_block(block, source)
    {
        map_put(&decoder.blocks, key_of(block), function->blocks.count);
        array_push(arena, &function->blocks, (struct block){0});
    }
    array_push(arena, &function->blocks, (struct block){0});
    decoder.block = function->blocks.items;
    copy_struct_parameters(&decoder, source);
    each_block(block, source)
    {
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
        return new_refusal(arena, arena_format(arena, "'%s' is not defined in this file", name),
                           "a kernel can call no library: define the function here, or remove "
                           "the call");
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return new_refusal(arena,
                           arena_format(arena, "'%s' takes a variable number of arguments", name),
                           "pass an array and its length");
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
