/* LLVM's values and its arithmetic. A constant expression is lowered as its instruction is. */
#include "compile/front/reader/regions/lowering.h"

static const struct arithmetic {
    LLVMOpcode opcode;
    enum expr_kind kind;
    bool is_unsigned;
} ARITHMETIC[] = {
    {LLVMAdd, EXPR_ADD},
    {LLVMSub, EXPR_SUBTRACT},
    {LLVMMul, EXPR_MULTIPLY},
    {LLVMAnd, EXPR_AND},
    {LLVMOr, EXPR_OR},
    {LLVMXor, EXPR_XOR},
    {LLVMShl, EXPR_SHIFT_LEFT},
    {LLVMAShr, EXPR_SHIFT_RIGHT},
    {LLVMLShr, EXPR_SHIFT_RIGHT, true},
    {LLVMSDiv, EXPR_DIVIDE},
    {LLVMUDiv, EXPR_DIVIDE, true},
    {LLVMSRem, EXPR_REMAINDER},
    {LLVMURem, EXPR_REMAINDER, true},
};

struct expr *refuse_here(struct lowering *lowering, const char *message, const char *hint)
{
    if (!lowering->is_refused) {
        error_set(lowering->error, MAKESPAN_BAD_INPUT, lowering->routine->place, "%s", message);
        error_hint(lowering->error, "%s", hint);
    }
    lowering->is_refused = true;
    return build_constant(lowering->routine, 0);
}

void assume(struct lowering *lowering, struct expr *truth)
{
    if (!lowering->checks)
        return;
    struct expr *zero = build_constant(lowering->routine, 0);
    build_store(zero, build(EXPR_AND, lowering->guard, build_not(truth)), zero, 8,
                (struct access){.is_volatile = true});
}

/* ---- Values */

static bool is_too_wide(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind &&
           LLVMGetIntTypeWidth(type) > MOST_VALUE_BITS;
}

struct scalars scalars_within(struct lowering *lowering, LLVMValueRef value)
{
    struct scalars scalars = scalars_of(lowering->module, LLVMTypeOf(value));
    if (scalars.refusal)
        refuse_here(lowering, scalars.refusal->message, scalars.refusal->hint);
    if (is_too_wide(LLVMTypeOf(value)))
        refuse_here(lowering, "integers of over 64 bits cannot be compiled here",
                    "keep the halves in two variables");
    return scalars;
}

void define_values(struct lowering *lowering, LLVMValueRef value, struct expr **values)
{
    map_put(&lowering->numbers, key_of(value), lowering->values.count);
    array_push(lowering->routine->arena, &lowering->values, values);
}

void define_value(struct lowering *lowering, LLVMValueRef value, struct expr *expr)
{
    define_values(lowering, value, arena_copy(lowering->routine->arena, &expr, 1, sizeof expr));
}

static struct expr **zeros_like(struct lowering *lowering, LLVMValueRef value)
{
    size_t count = scalars_within(lowering, value).list.count + 1;
    struct expr **zeros = arena_array(lowering->routine->arena, struct expr *, count);
    for (size_t i = 0; i < count; i++)
        zeros[i] = build_constant(lowering->routine, 0);
    return zeros;
}

static struct expr *compute(struct lowering *lowering, LLVMValueRef source, LLVMOpcode opcode);

static struct expr **constant_values(struct lowering *lowering, LLVMValueRef value)
{
    struct expr **values = zeros_like(lowering, value);
    if (lowering->is_refused || LLVMIsUndef(value) || LLVMIsNull(value))
        return values;
    if (LLVMIsAConstantInt(value)) {
        *values = as_llvm_holds(build_constant(lowering->routine, LLVMConstIntGetSExtValue(value)),
                                LLVMGetIntTypeWidth(LLVMTypeOf(value)));
    } else if (LLVMIsAGlobalValue(value)) {
        *values = lower_object(lowering, value);
    } else if (LLVMIsAConstantExpr(value)) {
        *values = compute(lowering, value, LLVMGetConstOpcode(value));
    } else if (is_aggregate(LLVMTypeOf(value))) {
        for (uint32_t i = 0, filled = 0; i < element_count(LLVMTypeOf(value)); i++) {
            LLVMValueRef element = constant_element(value, i);
            size_t count = scalars_within(lowering, element).list.count;
            memcpy(values + filled, values_of(lowering, element), count * sizeof *values);
            filled += count;
        }
    } else if (LLVMIsAConstant(value)) {
        refuse_here(lowering, "the address of a label cannot be compiled", "use a switch");
    }
    return values;
}

struct expr **values_of(struct lowering *lowering, LLVMValueRef value)
{
    uint32_t number = map_get(&lowering->numbers, key_of(value));
    return number == MAP_ABSENT ? constant_values(lowering, value) : lowering->values.items[number];
}

struct expr *operand_value(struct lowering *lowering, LLVMValueRef user, unsigned which)
{
    return *values_of(lowering, LLVMGetOperand(user, which));
}

bool is_used_as_signed(LLVMValueRef value)
{
    bool is_signed = true;
    /* LLVM lists the last use first. */
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
        if (opcode == LLVMZExt || opcode == LLVMLShr || opcode == LLVMUDiv || opcode == LLVMURem)
            is_signed = false;
        if (opcode == LLVMSExt || opcode == LLVMAShr || opcode == LLVMSDiv || opcode == LLVMSRem)
            is_signed = true;
        if (opcode == LLVMICmp && comparison_of(LLVMGetICmpPredicate(user)).operation == OP_LESS)
            is_signed = comparison_of(LLVMGetICmpPredicate(user)).is_signed;
    }
    return is_signed;
}

/* ---- Operations */

static bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static unsigned bits_of(LLVMValueRef value)
{
    return is_pointer(value) ? ADDRESS_BITS : LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

static struct expr *operand_as(struct lowering *lowering, LLVMValueRef user, unsigned which,
                               bool is_signed)
{
    return build_wrap(operand_value(lowering, user, which), bits_of(LLVMGetOperand(user, which)),
                      is_signed);
}

static struct expr *compare(struct lowering *lowering, LLVMValueRef source)
{
    struct comparison how = comparison_of(LLVMGetICmpPredicate(source));
    bool is_equality = how.operation == OP_EQUAL;
    LLVMValueRef first = LLVMGetOperand(source, 0);
    bool is_signed = is_equality ? !is_pointer(first) && bits_of(first) > 1 &&
                                       (LLVMIsAConstant(first) || is_used_as_signed(first))
                                 : how.is_signed;
    struct expr *truth = build(is_equality ? EXPR_EQUAL : EXPR_LESS,
                               operand_as(lowering, source, how.is_swapped, is_signed),
                               operand_as(lowering, source, !how.is_swapped, is_signed));
    return how.is_negated ? build_not(truth) : truth;
}

static struct expr *calculate(struct lowering *lowering, LLVMValueRef source,
                              const struct arithmetic *how)
{
    unsigned bits = bits_of(source);
    bool is_signed = !how->is_unsigned && bits > 1;
    struct expr *a = operand_as(lowering, source, 0, is_signed);
    struct expr *b = operand_as(lowering, source, 1, is_signed);
    if (how->kind == EXPR_SHIFT_LEFT || how->kind == EXPR_SHIFT_RIGHT)
        b = build_with(EXPR_AND, b, exact_log2(bits) >= 0 ? bits - 1 : MOST_VALUE_BITS - 1);
    if (how->kind == EXPR_DIVIDE || how->kind == EXPR_REMAINDER)
        assume(lowering, build_not(build_with(EXPR_EQUAL, b, 0)));
    return as_llvm_holds(build(how->kind, a, b), bits);
}

static struct expr *compute(struct lowering *lowering, LLVMValueRef source, LLVMOpcode opcode)
{
    for (int i = 0; i < LLVMGetNumOperands(source); i++)
        scalars_within(lowering, LLVMGetOperand(source, i));
    if (lowering->is_refused)
        return build_constant(lowering->routine, 0);
    for (size_t i = 0; i < COUNT_OF(ARITHMETIC); i++)
        if (ARITHMETIC[i].opcode == opcode)
            return calculate(lowering, source, &ARITHMETIC[i]);
    switch (opcode) {
    case LLVMICmp:
        return compare(lowering, source);
    case LLVMGetElementPtr:
        return lower_address(lowering, source);
    case LLVMSExt:
        return operand_as(lowering, source, 0, true);
    case LLVMZExt:
    case LLVMPtrToInt:
        return as_llvm_holds(operand_as(lowering, source, 0, false), bits_of(source));
    case LLVMTrunc:
        return as_llvm_holds(operand_value(lowering, source, 0), bits_of(source));
    case LLVMIntToPtr:
        return operand_as(lowering, source, 0, false);
    case LLVMBitCast:
    case LLVMFreeze:
        return operand_value(lowering, source, 0);
    case LLVMSelect:
        return build_select(operand_value(lowering, source, 0), operand_value(lowering, source, 1),
                            operand_value(lowering, source, 2));
    default:
        return refuse_here(lowering, "this operation cannot be compiled",
                           "use plain integer arithmetic, without atomics or variable arguments");
    }
}

static struct expr **compute_aggregate(struct lowering *lowering, LLVMValueRef source)
{
    struct expr **values = zeros_like(lowering, source);
    struct expr **first = values_of(lowering, LLVMGetOperand(source, 0));
    size_t count = scalars_within(lowering, source).list.count;
    if (LLVMIsASelectInst(source)) {
        for (size_t i = 0; i < count; i++)
            values[i] = build_select(*first, values_of(lowering, LLVMGetOperand(source, 1))[i],
                                     values_of(lowering, LLVMGetOperand(source, 2))[i]);
        return values;
    }
    memcpy(values, first, count * sizeof *values);
    if (LLVMIsAInsertValueInst(source)) {
        LLVMValueRef member = LLVMGetOperand(source, 1);
        memcpy(values + scalars_before(lowering->module, source), values_of(lowering, member),
               scalars_within(lowering, member).list.count * sizeof *values);
    }
    return values;
}

void lower_instruction(struct lowering *lowering, LLVMValueRef source)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(source);
    scalars_within(lowering, source);
    if (lowering->is_refused)
        return;
    if ((opcode == LLVMLoad || opcode == LLVMStore) &&
        LLVMGetOrdering(source) != LLVMAtomicOrderingNotAtomic && !lowering->extents)
        refuse_here(lowering, "an atomic access cannot be compiled", "make it in the caller");
    else if (opcode == LLVMCall)
        lower_call(lowering, source);
    else if (opcode == LLVMLoad)
        lower_load(lowering, source);
    else if (opcode == LLVMStore)
        lower_store(lowering, source);
    else if (opcode == LLVMAlloca)
        define_value(lowering, source, lower_object(lowering, source));
    else if (opcode == LLVMExtractValue)
        define_values(lowering, source,
                      values_of(lowering, LLVMGetOperand(source, 0)) +
                          scalars_before(lowering->module, source));
    else if (opcode == LLVMInsertValue || opcode == LLVMSelect || opcode == LLVMFreeze)
        define_values(lowering, source, compute_aggregate(lowering, source));
    else
        define_value(lowering, source, compute(lowering, source, opcode));
}
