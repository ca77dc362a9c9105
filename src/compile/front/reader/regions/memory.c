/* Objects, addresses, loads and stores. */
#include "compile/front/reader/regions/lowering.h"

#include <sys/param.h>

/* ---- Objects */

static uint32_t number_of_object(struct lowering *lowering, LLVMValueRef source);

static void describe_local(struct lowering *lowering, LLVMValueRef local, struct object *object)
{
    struct arena *arena = lowering->routine->arena;
    struct expr *count = operand_value(lowering, local, 0);
    exact bytes = count->number * bytes_of(lowering->module, LLVMGetAllocatedType(local));
    if (!is_constant(count))
        refuse_here(lowering, "an array of variable length cannot be compiled here",
                    "give it the greatest length that it needs");
    else if (bytes < 0 || bytes > MOST_OBJECT_WORDS * WORD_BYTES)
        refuse_here(lowering,
                    arena_format(arena, "the array '%s' is over the limit of %s words",
                                 variable_name(arena, local), text_count(arena, MOST_OBJECT_WORDS)),
                    "pass it to the kernel");
    object->bytes = (uint32_t)bytes;
}

static void describe_global(struct lowering *lowering, LLVMValueRef variable, struct object *object)
{
    struct module_decoder *module = lowering->module;
    LLVMLinkage linkage = LLVMGetLinkage(variable);
    object->is_constant = LLVMIsGlobalConstant(variable);
    if (LLVMIsThreadLocal(variable) && !object->is_constant && !lowering->extents)
        refuse_here(lowering,
                    arena_format(module->arena, "'%s' is thread-local, which cannot be compiled",
                                 variable_name(module->arena, variable)),
                    "pass a pointer to it");
    if (LLVMIsDeclaration(variable) && !lowering->extents) {
        object->linkage = OBJECT_EXTERNAL;
        object->bytes = LLVMTypeIsSized(LLVMGlobalGetValueType(variable))
                            ? bytes_of(module, LLVMGlobalGetValueType(variable))
                            : 0;
        return;
    }
    struct global global = {0};
    decode_variable(module, variable, &global);
    if (global.refusal) {
        refuse_here(lowering, global.refusal->message, global.refusal->hint);
        return;
    }
    bool is_own = linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
    object->linkage = is_own ? OBJECT_STATIC : OBJECT_EXPORTED;
    object->bytes = global.bytes;
    object->contents = global.contents;
    array_each(stored, &global.pointers) {
        uint32_t offset = (uint32_t)stored->pointer.number;
        uint32_t target = number_of_object(lowering, module->globals.items[stored->pointer.global]);
        memcpy(global.contents + stored->at_byte, &offset, sizeof offset);
        array_push(module->arena, &object->relocations,
                   (struct relocation){stored->at_byte, target});
    }
}

static uint32_t number_of_object(struct lowering *lowering, LLVMValueRef source)
{
    struct routine *routine = lowering->routine;
    uint32_t number = map_get(&lowering->objects, key_of(source));
    if (number != MAP_ABSENT)
        return number;
    number = routine->objects.count;
    map_put(&lowering->objects, key_of(source), number);
    struct object object = {OBJECT_LOCAL, name_of(routine->arena, source), .alignment = 1};
    array_push(routine->arena, &routine->objects, object);
    if (!LLVMIsAAllocaInst(source) && !LLVMIsAGlobalVariable(source)) {
        refuse_here(lowering,
                    "a pointer to a function that is not a constant cannot be compiled here",
                    "call each function by its name, in a switch");
        return number;
    }
    object.alignment = MAX(LLVMGetAlignment(source), 1);
    (LLVMIsAAllocaInst(source) ? describe_local : describe_global)(lowering, source, &object);
    routine->objects.items[number] = object;
    return number;
}

struct expr *lower_object(struct lowering *lowering, LLVMValueRef local_or_global)
{
    return build_object(lowering->routine, number_of_object(lowering, local_or_global));
}

/* ---- Addresses */

static LLVMTypeRef step_into(LLVMTypeRef type, LLVMValueRef index)
{
    return element_type(type, LLVMIsAConstantInt(index) ? LLVMConstIntGetZExtValue(index) : 0);
}

struct expr *lower_address(struct lowering *lowering, LLVMValueRef source)
{
    struct module_decoder *module = lowering->module;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(source);
    struct expr *address = operand_value(lowering, source, 0);
    for (int i = 1; i < LLVMGetNumOperands(source); i++) {
        struct expr *index = build_wrap(operand_value(lowering, source, i), ADDRESS_BITS, true);
        LLVMTypeRef outer = type;
        type = i == 1 ? type : step_into(type, LLVMGetOperand(source, i));
        if (i > 1 && LLVMGetTypeKind(outer) == LLVMStructTypeKind)
            address = build_with(EXPR_ADD, address,
                                 LLVMOffsetOfElement(module->target, outer, index->number));
        else
            address =
                build(EXPR_ADD, address, build_with(EXPR_MULTIPLY, index, bytes_of(module, type)));
    }
    return address;
}

/* The subscript of the member array that an access of that type is part of, or NULL. */
static LLVMValueRef member_around(LLVMValueRef address, LLVMTypeRef accessed)
{
    LLVMValueRef outermost = NULL;
    for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0)) {
        LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
        for (int i = 2; i < LLVMGetNumOperands(address); i++)
            type = step_into(type, LLVMGetOperand(address, i));
        if (type != accessed || !LLVMIsNull(LLVMGetOperand(address, 1)))
            break;
        outermost = is_member_subscript(address) ? address : outermost;
        accessed = LLVMGetGEPSourceElementType(address);
    }
    return outermost;
}

/* The one parameter that a pointer comes from, if any. */
static bool find_parameter(struct map *seen, LLVMValueRef pointer, LLVMValueRef *parameter)
{
    while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsABitCastInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    if (LLVMIsAArgument(pointer) && (!*parameter || *parameter == pointer)) {
        *parameter = pointer;
        return true;
    }
    if (!LLVMIsAPHINode(pointer))
        return false;
    if (map_get(seen, key_of(pointer)) != MAP_ABSENT)
        return true;
    map_put(seen, key_of(pointer), 0);
    for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++)
        if (!find_parameter(seen, LLVMGetIncomingValue(pointer, i), parameter))
            return false;
    return true;
}

static struct access extent_of_parameter(struct lowering *lowering, LLVMValueRef address)
{
    LLVMValueRef parameter = NULL;
    if (!lowering->extents ||
        !find_parameter(&(struct map){lowering->routine->arena}, address, &parameter) || !parameter)
        return (struct access){0};
    unsigned number = 0;
    while ((parameter = LLVMGetPreviousParam(parameter)))
        number++;
    return lowering->extents[number];
}

static struct access extent_of(struct lowering *lowering, LLVMValueRef address, LLVMTypeRef type)
{
    LLVMValueRef subscript = member_around(address, type);
    if (!subscript)
        return extent_of_parameter(lowering, address);
    struct expr *member = operand_value(lowering, subscript, 0), *root = member;
    exact first = 0, bytes = bytes_of(lowering->module, LLVMGetGEPSourceElementType(subscript));
    if (member->kind == EXPR_ADD && is_constant(member->operands[1])) {
        root = member->operands[0];
        first = member->operands[1]->number;
    }
    if ((root->kind != EXPR_PARAMETER && root->kind != EXPR_OBJECT) || first < 0 ||
        first + bytes > UINT32_MAX)
        return extent_of_parameter(lowering, address);
    struct expr *offset = build(EXPR_SUBTRACT, *values_of(lowering, address), member);
    assume(lowering, build_with(EXPR_LESS, as_address(offset), bytes));
    return (struct access){(uint32_t)first, (uint32_t)(first + bytes)};
}

/* ---- Loads and stores, each in as many pieces as its alignment needs */

static uint32_t stored_bytes(const struct lowering *lowering, const struct scalar *scalar)
{
    return scalar->is_pointer ? LLVMPointerSize(lowering->module->target) : (scalar->bits + 7U) / 8;
}

static uint32_t piece_bytes(LLVMValueRef source, uint32_t at_byte, uint32_t bytes_left)
{
    uint32_t bytes = MOST_VALUE_BITS / 8;
    while (bytes > bytes_left || (LLVMGetAlignment(source) | at_byte) % bytes)
        bytes /= 2;
    return bytes;
}

void lower_load(struct lowering *lowering, LLVMValueRef source)
{
    struct scalars scalars = scalars_within(lowering, source);
    struct expr *address = operand_value(lowering, source, 0);
    struct access access = extent_of(lowering, LLVMGetOperand(source, 0), LLVMTypeOf(source));
    access.is_volatile = LLVMGetVolatile(source);
    struct expr **values =
        arena_array(lowering->routine->arena, struct expr *, scalars.list.count + 1);
    define_values(lowering, source, values);
    array_each(scalar, &scalars.list) {
        uint32_t bytes = scalar->is_pointer ? ADDRESS_BITS / 8 : stored_bytes(lowering, scalar);
        bool is_signed = !scalar->is_pointer && is_used_as_signed(source);
        struct expr *value = build_constant(lowering->routine, 0);
        for (uint32_t done = 0, size; done < bytes; done += size) {
            size = piece_bytes(source, scalar->at_byte + done, bytes - done);
            struct expr *piece =
                build_load(build_with(EXPR_ADD, address, scalar->at_byte + done), lowering->guard,
                           8 * size, is_signed && done + size == bytes, access);
            value = build(EXPR_OR, value, build_with(EXPR_SHIFT_LEFT, piece, 8 * done));
        }
        *values++ = scalar->is_pointer ? value : as_llvm_holds(value, scalar->bits);
    }
}

void lower_store(struct lowering *lowering, LLVMValueRef source)
{
    LLVMValueRef stored = LLVMGetOperand(source, 0);
    struct scalars scalars = scalars_within(lowering, stored);
    struct expr *address = operand_value(lowering, source, 1);
    struct expr **values = values_of(lowering, stored);
    struct access access = extent_of(lowering, LLVMGetOperand(source, 1), LLVMTypeOf(stored));
    access.is_volatile = LLVMGetVolatile(source);
    array_each(scalar, &scalars.list) {
        struct expr *value = scalar->is_pointer ? as_address(*values) : *values;
        values++;
        for (uint32_t done = 0, size, bytes = stored_bytes(lowering, scalar); done < bytes;
             done += size) {
            size = piece_bytes(source, scalar->at_byte + done, bytes - done);
            build_store(build_with(EXPR_ADD, address, scalar->at_byte + done), lowering->guard,
                        build_with(EXPR_SHIFT_RIGHT, value, 8 * done), 8 * size, access);
        }
    }
}
