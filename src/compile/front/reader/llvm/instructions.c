/* The instructions within a block, other than calls. */
#include "compile/front/reader/llvm/decoder.h"

static const struct refusal UNKNOWN = {
    "this operation cannot be compiled",
    "a kernel may use integers, pointers, arrays and structs, but no atomics or assembly"};

static const struct {
    LLVMOpcode opcode;
    enum operation operation;
    bool is_signed;
} ARITHMETIC[] = {
    {LLVMAdd, OP_ADD},
    {LLVMSub, OP_SUBTRACT},
    {LLVMMul, OP_MULTIPLY},
    {LLVMUDiv, OP_DIVIDE},
    {LLVMSDiv, OP_DIVIDE, true},
    {LLVMURem, OP_REMAINDER},
    {LLVMSRem, OP_REMAINDER, true},
    {LLVMAnd, OP_AND},
    {LLVMOr, OP_OR},
    {LLVMXor, OP_XOR},
    {LLVMShl, OP_SHIFT_LEFT},
    {LLVMLShr, OP_SHIFT_RIGHT},
    {LLVMAShr, OP_SHIFT_RIGHT, true},
};

static const struct comparison COMPARISONS[] = {
    {LLVMIntEQ, OP_EQUAL},
    {LLVMIntNE, OP_EQUAL, .is_negated = true},
    {LLVMIntULT, OP_LESS},
    {LLVMIntUGT, OP_LESS, .is_swapped = true},
    {LLVMIntUGE, OP_LESS, .is_negated = true},
    {LLVMIntULE, OP_LESS, .is_swapped = true, .is_negated = true},
    {LLVMIntSLT, OP_LESS, true},
    {LLVMIntSGT, OP_LESS, true, .is_swapped = true},
    {LLVMIntSGE, OP_LESS, true, .is_negated = true},
    {LLVMIntSLE, OP_LESS, true, .is_swapped = true, .is_negated = true},
};

static struct scalars scalars_in(struct function_decoder *decoder, LLVMValueRef value)
{
    return scalars_of(decoder->module, LLVMTypeOf(value));
}

/* An instruction with the source's result and operands, of the width of the first. */
static struct instruction like(struct function_decoder *decoder, LLVMValueRef source,
                               enum operation operation)
{
    struct scalar first = scalars_in(decoder, LLVMGetOperand(source, 0)).list.items[0];
    struct instruction instruction = {operation, first.bits, .is_pointer = first.is_pointer,
                                      .result = operand_of(decoder, source)};
    for (int i = 0; i < LLVMGetNumOperands(source); i++)
        instruction.operands[i] = nth_operand(decoder, source, i);
    return instruction;
}

static LLVMValueRef pointer_behind(LLVMValueRef integer)
{
    bool is_constant = LLVMIsAConstantExpr(integer) && LLVMGetConstOpcode(integer) == LLVMPtrToInt;
    return is_constant || LLVMIsAPtrToIntInst(integer) ? LLVMGetOperand(integer, 0) : NULL;
}

/* clang subtracts pointers as integers, and divides by the size of an element. */
static bool decode_difference(struct function_decoder *decoder, LLVMValueRef source)
{
    LLVMValueRef difference = source;
    uint64_t bytes = 1;
    if (LLVMGetInstructionOpcode(source) == LLVMSDiv &&
        LLVMIsAConstantInt(LLVMGetOperand(source, 1))) {
        difference = LLVMGetOperand(source, 0);
        bytes = LLVMConstIntGetZExtValue(LLVMGetOperand(source, 1));
    }
    if (!LLVMIsAInstruction(difference) || LLVMGetInstructionOpcode(difference) != LLVMSub ||
        bytes == 0 || bytes > INT32_MAX)
        return false;
    LLVMValueRef left = pointer_behind(LLVMGetOperand(difference, 0));
    LLVMValueRef right = pointer_behind(LLVMGetOperand(difference, 1));
    if (!left || !right)
        return false;
    emit(decoder,
         (struct instruction){OP_DIFFERENCE, .result = operand_of(decoder, source), .number = bytes,
                              .operands = {operand_of(decoder, left), operand_of(decoder, right)}});
    return true;
}

static void decode_arithmetic(struct function_decoder *decoder, LLVMValueRef source)
{
    if (decode_difference(decoder, source))
        return;
    for (size_t i = 0; i < COUNT_OF(ARITHMETIC); i++) {
        if (ARITHMETIC[i].opcode == LLVMGetInstructionOpcode(source)) {
            struct instruction instruction = like(decoder, source, ARITHMETIC[i].operation);
            instruction.is_signed = ARITHMETIC[i].is_signed;
            emit(decoder, instruction);
            return;
        }
    }
    decoder->refusal = &UNKNOWN;
    if (LLVMIsACastInst(source) || LLVMIsAFCmpInst(source))
        nth_operand(decoder, source, 0); /* which says more, if it is a float */
}

struct comparison comparison_of(LLVMIntPredicate predicate)
{
    size_t which = 0;
    while (COMPARISONS[which].predicate != predicate)
        which++;
    return COMPARISONS[which];
}

static void decode_comparison(struct function_decoder *decoder, LLVMValueRef source)
{
    struct comparison comparison = comparison_of(LLVMGetICmpPredicate(source));
    struct instruction instruction = like(decoder, source, comparison.operation);
    instruction.is_signed = comparison.is_signed;
    instruction.is_negated = comparison.is_negated;
    if (comparison.is_swapped) {
        operand left = instruction.operands[0];
        instruction.operands[0] = instruction.operands[1];
        instruction.operands[1] = left;
    }
    emit(decoder, instruction);
}

static void emit_resize(struct function_decoder *decoder, LLVMValueRef source, operand value,
                        uint32_t from_bits)
{
    emit(decoder, (struct instruction){OP_RESIZE, from_bits, LLVMIsASExtInst(source) != NULL,
                                       .result = operand_of(decoder, source), .operands = {value},
                                       .number = scalars_in(decoder, source).list.items[0].bits});
}

static operand emit_index(struct function_decoder *decoder, operand pointer, operand index,
                          uint32_t bits, uint64_t stride)
{
    return emit_temporary(
        decoder,
        (struct instruction){OP_INDEX, bits, .operands = {pointer, index}, .number = stride});
}

static operand emit_offset(struct function_decoder *decoder, operand pointer, uint64_t bytes)
{
    return bytes ? emit_index(decoder, pointer, number_operand(decoder, bytes), POINTER_BITS, 1)
                 : pointer;
}

LLVMTypeRef struct_around(LLVMValueRef address)
{
    LLVMTypeRef type = LLVMIsAGetElementPtrInst(address) && LLVMGetNumOperands(address) == 3
                           ? LLVMGetGEPSourceElementType(address)
                           : NULL;
    return type && LLVMGetTypeKind(type) == LLVMStructTypeKind ? type : NULL;
}

bool is_flexible(LLVMValueRef member, LLVMTypeRef array)
{
    LLVMTypeRef around = struct_around(member);
    return LLVMGetArrayLength(array) == 0 ||
           (around && LLVMGetArrayLength(array) == 1 &&
            LLVMConstIntGetZExtValue(LLVMGetOperand(member, 2)) + 1 ==
                LLVMCountStructElementTypes(around));
}

/* An array confines a pointer where it is subscripted or decays. Its own address, as in &m->head,
 * stays free to be taken for that of the struct. */
static operand emit_bounds(struct function_decoder *decoder, LLVMValueRef source, operand pointer,
                           LLVMValueRef index, LLVMTypeRef array)
{
    LLVMValueRef base = LLVMGetOperand(source, 0);
    bool is_member = struct_around(base) && array == LLVMGetGEPSourceElementType(source);
    if (LLVMGetTypeKind(array) != LLVMArrayTypeKind || is_flexible(base, array) ||
        (!is_member && LLVMIsConstant(index)))
        return pointer;
    return emit_temporary(decoder,
                          (struct instruction){is_member ? OP_MEMBER : OP_ROW,
                                               .operands = {pointer, operand_of(decoder, index)},
                                               .number = bytes_of(decoder->module, array)});
}

static void decode_address(struct function_decoder *decoder, LLVMValueRef source)
{
    struct module_decoder *module = decoder->module;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(source);
    operand pointer = nth_operand(decoder, source, 0);
    for (int i = 1; i < LLVMGetNumOperands(source); i++) {
        LLVMValueRef index = LLVMGetOperand(source, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned member = LLVMConstIntGetZExtValue(index);
            pointer =
                emit_temporary(decoder, (struct instruction){OP_STRUCT, .operands = {pointer},
                                                             .number = bytes_of(module, type)});
            pointer =
                emit_offset(decoder, pointer, LLVMOffsetOfElement(module->target, type, member));
            type = LLVMStructGetTypeAtIndex(type, member);
            continue;
        }
        if (i > 1)
            pointer = emit_bounds(decoder, source, pointer, index, type);
        type = i > 1 ? LLVMGetElementType(type) : type;
        if (!LLVMIsNull(index))
            pointer = emit_index(decoder, pointer, operand_of(decoder, index),
                                 LLVMGetIntTypeWidth(LLVMTypeOf(index)), bytes_of(module, type));
    }
    emit_copy(decoder, operand_of(decoder, source), pointer);
}

static void decode_access(struct function_decoder *decoder, LLVMValueRef source)
{
    bool is_store = LLVMIsAStoreInst(source);
    LLVMValueRef moved = is_store ? LLVMGetOperand(source, 0) : source;
    LLVMValueRef address = LLVMGetOperand(source, is_store);
    operand value = operand_of(decoder, moved);
    uint32_t variable = map_get(&decoder->variables, key_of(address));
    if (LLVMIsAAllocaInst(address) && variable != MAP_ABSENT) {
        emit_copy(decoder, is_store ? variable : value, is_store ? value : variable);
        return;
    }
    struct scalars scalars = scalars_in(decoder, moved);
    array_each(scalar, &scalars.list) {
        operand pointer = emit_offset(decoder, operand_of(decoder, address), scalar->at_byte);
        emit(decoder,
             (struct instruction){is_store ? OP_STORE : OP_LOAD, scalar->bits,
                                  .is_pointer = scalar->is_pointer, .result = is_store ? 0 : value,
                                  .operands = {pointer, value}});
        value++;
    }
}

void decode_instruction(struct function_decoder *decoder, LLVMValueRef source)
{
    uint32_t result = operand_of(decoder, source);
    uint32_t variable = map_get(&decoder->variables, key_of(source));
    switch (LLVMGetInstructionOpcode(source)) {
    case LLVMICmp:
        decode_comparison(decoder, source);
        break;
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        emit_resize(decoder, source, nth_operand(decoder, source, 0),
                    LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(source, 0))));
        break;
    case LLVMPtrToInt:
        emit(decoder, like(decoder, source, OP_TO_INTEGER));
        emit_resize(decoder, source, result, POINTER_BITS);
        break;
    case LLVMIntToPtr:
        emit(decoder, like(decoder, source, OP_TO_POINTER));
        break;
    case LLVMBitCast:
    case LLVMFreeze:
        emit_copies(decoder, result, nth_operand(decoder, source, 0), source);
        break;
    case LLVMPHI:
        emit_copies(decoder, result, variable, source);
        break;
    case LLVMSelect:
        emit(decoder, like(decoder, source, OP_SELECT));
        break;
    case LLVMExtractValue:
        emit_copies(decoder, result,
                    nth_operand(decoder, source, 0) + scalars_before(decoder->module, source),
                    source);
        break;
    case LLVMInsertValue:
        emit_copies(decoder, result, nth_operand(decoder, source, 0), source);
        emit_copies(decoder, result + scalars_before(decoder->module, source),
                    nth_operand(decoder, source, 1), LLVMGetOperand(source, 1));
        break;
    case LLVMAlloca:
        if (variable == MAP_ABSENT) {
            struct instruction local = like(decoder, source, OP_LOCAL);
            local.number = bytes_of(decoder->module, LLVMGetAllocatedType(source));
            emit(decoder, local);
        }
        break;
    case LLVMGetElementPtr:
        decode_address(decoder, source);
        break;
    case LLVMLoad:
    case LLVMStore:
        decode_access(decoder, source);
        break;
    case LLVMCall:
        decode_call(decoder, source);
        break;
    default:
        decode_arithmetic(decoder, source);
    }
}
