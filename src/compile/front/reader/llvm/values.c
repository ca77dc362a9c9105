/* Types, constants and the contents of global variables. */
#include "compile/front/reader/llvm/decoder.h"

#include "base/ascii.h"
#include "base/text.h"

#include <string.h>
#include <sys/param.h>

static const struct refusal FLOATS = {
    "floating point cannot be compiled, as the machine has only integers",
    "use fixed point: keep the value as an integer scaled by a power of two"};
static const struct refusal OTHER_TYPES = {
    "vectors and other very wide values cannot be compiled",
    "write a loop over an array: the compiler vectorises it"};
static const struct refusal ODD_CONSTANT = {
    "this constant address or wide integer cannot be compiled", "use an index into the array"};

uint64_t bytes_of(const struct module_decoder *module, LLVMTypeRef type)
{
    return LLVMABISizeOfType(module->target, type);
}

const char *name_of(struct arena *arena, LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return arena_substring(arena, name ? name : "", length);
}

/* clang names a static local FUNCTION.NAME, and the home of a parameter NAME.addr. */
const char *variable_name(struct arena *arena, LLVMValueRef variable)
{
    const char **parts = text_split(arena, name_of(arena, variable), '.');
    return parts[parts[1] && LLVMIsAGlobalVariable(variable) && !ascii_is_digit(*parts[1])];
}

const struct refusal *new_refusal(struct arena *arena, const char *message, const char *hint)
{
    return arena_copy(arena, &(struct refusal){message, hint}, 1, sizeof(struct refusal));
}

static bool is_struct(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind;
}

uint32_t element_count(LLVMTypeRef aggregate)
{
    return is_struct(aggregate) ? LLVMCountStructElementTypes(aggregate)
                                : LLVMGetArrayLength(aggregate);
}

static uint64_t element_offset(const struct module_decoder *module, LLVMTypeRef aggregate,
                               uint64_t index)
{
    return is_struct(aggregate) ? LLVMOffsetOfElement(module->target, aggregate, index)
                                : index * bytes_of(module, LLVMGetElementType(aggregate));
}

LLVMTypeRef element_type(LLVMTypeRef aggregate, uint32_t index)
{
    return is_struct(aggregate) ? LLVMStructGetTypeAtIndex(aggregate, index)
                                : LLVMGetElementType(aggregate);
}

static void add_scalars(struct module_decoder *module, LLVMTypeRef type, uint32_t at_byte,
                        struct scalars *scalars)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
        return;
    case LLVMStructTypeKind:
    case LLVMArrayTypeKind:
        for (uint32_t i = 0; i < element_count(type) && i < MOST_SCALARS_IN_A_VALUE; i++)
            add_scalars(module, element_type(type, i), at_byte + element_offset(module, type, i),
                        scalars);
        if (element_count(type) > MOST_SCALARS_IN_A_VALUE)
            scalars->refusal = &OTHER_TYPES;
        return;
    case LLVMPointerTypeKind:
        array_push(module->arena, &scalars->list, (struct scalar){at_byte, POINTER_BITS, true});
        return;
    case LLVMIntegerTypeKind:
        for (uint32_t bit = 0; bit < LLVMGetIntTypeWidth(type); bit += LIMB_BITS)
            array_push(module->arena, &scalars->list,
                       (struct scalar){at_byte + bit / 8,
                                       MIN(LIMB_BITS, LLVMGetIntTypeWidth(type) - bit)});
        if (LLVMGetIntTypeWidth(type) > MOST_SCALARS_IN_A_VALUE * LIMB_BITS)
            scalars->refusal = &OTHER_TYPES;
        return;
    case LLVMVectorTypeKind:
        add_scalars(module, LLVMGetElementType(type), at_byte, scalars);
        scalars->refusal = scalars->refusal ? scalars->refusal : &OTHER_TYPES;
        return;
    default:
        scalars->refusal = &FLOATS;
        array_push(module->arena, &scalars->list, (struct scalar){at_byte, LIMB_BITS});
    }
}

struct scalars scalars_of(struct module_decoder *module, LLVMTypeRef type)
{
    struct scalars scalars = {0};
    add_scalars(module, type, 0, &scalars);
    return scalars;
}

uint32_t scalars_before(struct module_decoder *module, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    uint32_t count = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(instruction); level++) {
        unsigned index = LLVMGetIndices(instruction)[level];
        for (unsigned i = 0; i < index; i++)
            count += scalars_of(module, element_type(type, i)).list.count;
        type = element_type(type, index);
    }
    return count;
}

uint32_t global_number(struct module_decoder *module, LLVMValueRef global)
{
    if (map_get(&module->global_numbers, key_of(global)) == MAP_ABSENT) {
        map_put(&module->global_numbers, key_of(global), module->globals.count);
        array_push(module->arena, &module->globals, global);
    }
    return map_get(&module->global_numbers, key_of(global));
}

static bool add_constant_indices(struct module_decoder *module, LLVMValueRef address,
                                 uint64_t *bytes)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        if (!LLVMIsAConstantInt(LLVMGetOperand(address, i)))
            return false;
        uint64_t index = LLVMConstIntGetSExtValue(LLVMGetOperand(address, i));
        *bytes += i == 1 ? index * bytes_of(module, type) : element_offset(module, type, index);
        type = i == 1 ? type : element_type(type, index);
    }
    return true;
}

/* Reads a constant integer or pointer. */
static bool read_constant(struct module_decoder *module, LLVMValueRef value,
                          struct constant *constant)
{
    *constant = (struct constant){.global = NO_GLOBAL, .is_undefined = LLVMIsUndef(value)};
    if (constant->is_undefined || LLVMIsNull(value))
        return true;
    if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= LIMB_BITS) {
        constant->number = LLVMConstIntGetZExtValue(value);
        return true;
    }
    if (LLVMIsAFunction(value) || LLVMIsAGlobalVariable(value)) {
        constant->global = global_number(module, value);
        return true;
    }
    if (!LLVMIsAConstantExpr(value) || !read_constant(module, LLVMGetOperand(value, 0), constant))
        return false;
    if (LLVMGetConstOpcode(value) == LLVMGetElementPtr)
        return add_constant_indices(module, value, &constant->number);
    constant->is_integer = LLVMGetConstOpcode(value) == LLVMPtrToInt;
    return constant->is_integer ? bytes_of(module, LLVMTypeOf(value)) == POINTER_BYTES
                                : LLVMGetConstOpcode(value) == LLVMBitCast;
}

bool is_aggregate(LLVMTypeRef type)
{
    return is_struct(type) || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

LLVMValueRef constant_element(LLVMValueRef aggregate, uint32_t index)
{
#if LLVM_VERSION_MAJOR >= 15
    return LLVMGetAggregateElement(aggregate, index);
#else
    return LLVMIsAConstantDataSequential(aggregate) ? LLVMGetElementAsConstant(aggregate, index)
                                                    : LLVMGetOperand(aggregate, index);
#endif
}

static void write_contents(struct module_decoder *module, LLVMValueRef value, uint32_t at_byte,
                           struct global *global)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    struct constant constant;
    if (LLVMIsUndef(value) || LLVMIsNull(value) || LLVMIsAConstantFP(value))
        return; /* A float is refused where it is read. */
    if (is_aggregate(type)) {
        for (uint32_t i = 0; i < element_count(type); i++)
            write_contents(module, constant_element(value, i),
                           at_byte + element_offset(module, type, i), global);
    } else if (!read_constant(module, value, &constant)) {
        const struct refusal *refusal = scalars_of(module, type).refusal;
        global->refusal = refusal ? refusal : &ODD_CONSTANT;
    } else if (constant.global != NO_GLOBAL) {
        array_push(module->arena, &global->pointers, (struct stored_pointer){at_byte, constant});
    } else {
        for (uint32_t byte = 0; byte < LLVMStoreSizeOfType(module->target, type); byte++)
            global->contents[at_byte + byte] = (uint8_t)(constant.number >> 8 * byte);
    }
}

void decode_variable(struct module_decoder *module, LLVMValueRef variable, struct global *global)
{
    struct arena *arena = module->arena;
    LLVMValueRef contents = LLVMGetInitializer(variable);
    global->name = variable_name(arena, variable);
    global->is_writable = !LLVMIsGlobalConstant(variable);
    if (!contents) {
        global->refusal = new_refusal(
            arena, arena_format(arena, "'%s' is not defined", global->name),
            "name the source file that defines it too, or make it part of the kernel's memory");
    } else if (global->is_writable &&
               LLVMGetNamedGlobal(LLVMGetGlobalParent(variable), "llvm.global_ctors")) {
        global->refusal = new_refusal(
            arena,
            arena_format(arena, "a constructor may set '%s' before the kernel runs", global->name),
            "have the kernel call that function itself");
    } else if (bytes_of(module, LLVMTypeOf(contents)) > MOST_OBJECT_WORDS * WORD_BYTES) {
        global->refusal =
            new_refusal(arena,
                        arena_format(arena, "the table '%s' is over the limit of %s words",
                                     global->name, text_count(arena, MOST_OBJECT_WORDS)),
                        "make it part of the kernel's memory");
    } else {
        global->bytes = bytes_of(module, LLVMTypeOf(contents));
        global->contents = arena_array(arena, uint8_t, global->bytes + WORD_BYTES);
        write_contents(module, contents, 0, global);
    }
}

static operand add_constant(struct module_decoder *module, struct constant constant)
{
    array_push(module->arena, &module->program->constants, constant);
    return FIRST_CONSTANT + module->program->constants.count - 1;
}

operand number_operand(struct function_decoder *decoder, uint64_t number)
{
    return add_constant(decoder->module, (struct constant){number, NO_GLOBAL});
}

static void add_constants(struct function_decoder *decoder, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    struct constant constant;
    if (is_aggregate(type) && !LLVMIsUndef(value) && !LLVMIsNull(value)) {
        for (uint32_t i = 0; i < element_count(type); i++)
            add_constants(decoder, constant_element(value, i));
        return;
    }
    if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(type) > LIMB_BITS && !decoder->refusal) {
        for (uint32_t limb = 0; limb * LIMB_BITS < LLVMGetIntTypeWidth(type); limb++)
            number_operand(decoder, constant_limb(value, limb));
        return;
    }
    if (!read_constant(decoder->module, value, &constant) && !decoder->refusal)
        decoder->refusal = &ODD_CONSTANT;
    for (size_t count = scalars_of(decoder->module, type).list.count; count > 0; count--)
        add_constant(decoder->module, constant);
}

operand operand_of(struct function_decoder *decoder, LLVMValueRef value)
{
    const struct refusal *refusal = scalars_of(decoder->module, LLVMTypeOf(value)).refusal;
    decoder->refusal = refusal ? refusal : decoder->refusal;
    uint32_t slot = map_get(&decoder->slots, key_of(value));
    if (slot != MAP_ABSENT)
        return slot;
    operand first = FIRST_CONSTANT + decoder->module->program->constants.count;
    add_constants(decoder, value);
    return first;
}

operand nth_operand(struct function_decoder *decoder, LLVMValueRef user, unsigned which)
{
    return operand_of(decoder, LLVMGetOperand(user, which));
}
