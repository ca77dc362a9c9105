/* The calls that inlining leaves: of LLVM's intrinsics, and of the few library functions that a
 * kernel may use. Each is expanded to the IR's kinds. */
#include "compile/front/reader/regions/lowering.h"

static const struct builtin SATURATING[] = {
    {"llvm.uadd.sat.", OP_ADD, 2, false, OP_ADD},
    {"llvm.sadd.sat.", OP_ADD, 2, true, OP_ADD},
    {"llvm.usub.sat.", OP_SUBTRACT, 2, false, OP_SUBTRACT},
    {"llvm.ssub.sat.", OP_SUBTRACT, 2, true, OP_SUBTRACT},
};

static struct expr *as_unsigned(struct expr *value, unsigned bits)
{
    return build_wrap(value, bits, false);
}

/* Swaps adjacent groups of `group` bits, then pairs of those, and so on. */
static struct expr *reverse(struct expr *value, unsigned bits, unsigned group)
{
    value = as_unsigned(value, bits);
    for (unsigned width = group; width < bits; width *= 2) {
        exact mask = (power_of_two(bits) - 1) / (power_of_two(width) + 1);
        struct expr *up = build_with(EXPR_SHIFT_LEFT, build_with(EXPR_AND, value, mask), width);
        struct expr *down = build_with(EXPR_AND, build_with(EXPR_SHIFT_RIGHT, value, width), mask);
        value = build(EXPR_OR, up, down);
    }
    return value;
}

static struct expr *funnel(struct expr **operands, unsigned bits, bool is_left)
{
    struct expr *high = as_unsigned(operands[0], bits), *low = as_unsigned(operands[1], bits);
    struct expr *count = build_with(EXPR_AND, operands[2], bits - 1);
    struct expr *rest = build_with(EXPR_AND, build_with(EXPR_MULTIPLY, count, -1), bits - 1);
    struct expr *joined = build(EXPR_OR, build(EXPR_SHIFT_LEFT, high, is_left ? count : rest),
                                build(EXPR_SHIFT_RIGHT, low, is_left ? rest : count));
    return high == low
               ? joined
               : build_select(build_with(EXPR_EQUAL, count, 0), is_left ? high : low, joined);
}

static struct expr *differs(struct expr *a, struct expr *b)
{
    return build_not(build(EXPR_EQUAL, a, b));
}

/* Past 32 bits the exact result may fit no type, so the wrapped one has to tell. */
static struct expr *overflows(enum expr_kind kind, struct expr *a, struct expr *b, unsigned bits,
                              bool is_signed)
{
    struct expr *whole = build(kind, a, b), *wrapped = build_wrap(whole, bits, is_signed);
    if (bits <= WORD)
        return differs(whole, wrapped);
    if (kind == EXPR_MULTIPLY) {
        struct expr *quotient = build_wrap(build(EXPR_DIVIDE, wrapped, a), bits, is_signed);
        struct expr *is_lost =
            build(EXPR_AND, build_not(build_with(EXPR_EQUAL, a, 0)), differs(quotient, b));
        return is_signed ? build_select(build_with(EXPR_EQUAL, a, -1),
                                        build_with(EXPR_EQUAL, b, -power_of_two(bits - 1)), is_lost)
                         : is_lost;
    }
    struct expr *went_back =
        kind == EXPR_ADD ? build(EXPR_LESS, wrapped, a) : build(EXPR_LESS, a, wrapped);
    return build(EXPR_XOR, went_back, build_with(EXPR_LESS, b, 0));
}

static struct expr *saturate(enum expr_kind kind, struct expr *a, struct expr *b, unsigned bits,
                             bool is_signed)
{
    struct routine *routine = a->region->routine;
    struct range type = range_of_type(bits, is_signed);
    if (bits <= WORD)
        return build_with(EXPR_MIN, build_with(EXPR_MAX, build(kind, a, b), type.low), type.high);
    struct expr *goes_down = build_with(EXPR_XOR, build_with(EXPR_LESS, b, 0), kind != EXPR_ADD);
    return build_select(overflows(kind, a, b, bits, is_signed),
                        build_select(goes_down, build_constant(routine, type.low),
                                     build_constant(routine, type.high)),
                        build(kind, a, b));
}

static struct expr *expand(const struct builtin *builtin, struct expr **operands, unsigned bits)
{
    struct expr *a = build_wrap(operands[0], bits, builtin->is_signed);
    struct expr *b = operands[1] ? build_wrap(operands[1], bits, builtin->is_signed) : NULL;
    struct expr *width = build_constant(a->region->routine, bits);
    enum expr_kind kind = builtin->number == OP_ADD        ? EXPR_ADD
                          : builtin->number == OP_SUBTRACT ? EXPR_SUBTRACT
                                                           : EXPR_MULTIPLY;
    switch (builtin->operation) {
    case OP_ABSOLUTE:
        return build(EXPR_ABS, operands[0], NULL);
    case OP_LEAST:
        return build(EXPR_MIN, a, b);
    case OP_GREATEST:
        return build(EXPR_MAX, a, b);
    case OP_COUNT_ONES:
        return build(EXPR_COUNT_ONES, a, NULL);
    case OP_LEADING_ZEROS:
        return build(EXPR_SUBTRACT, width, build(EXPR_BIT_LENGTH, a, NULL));
    case OP_TRAILING_ZEROS: {
        struct expr *below =
            build(EXPR_AND, build_with(EXPR_ADD, a, -1), build_with(EXPR_XOR, a, -1));
        return build(EXPR_BIT_LENGTH, as_unsigned(below, bits), NULL);
    }
    case OP_REVERSE:
        return reverse(a, bits, builtin->number);
    case OP_FUNNEL_LEFT:
    case OP_FUNNEL_RIGHT:
        return funnel(operands, bits, builtin->operation == OP_FUNNEL_LEFT);
    case OP_OVERFLOWS:
        operands[1] = overflows(kind, a, b, bits, builtin->is_signed);
        return build(kind, a, b);
    case OP_ADD:
    case OP_SUBTRACT:
        return saturate(kind, a, b, bits, builtin->is_signed);
    default:
        return operands[0];
    }
}

static void lower_builtin(struct lowering *lowering, LLVMValueRef call,
                          const struct builtin *builtin)
{
    struct expr **operands = arena_array(lowering->routine->arena, struct expr *, 3);
    for (unsigned i = 0; i < builtin->argument_count; i++) {
        scalars_within(lowering, LLVMGetOperand(call, i));
        operands[i] = operand_value(lowering, call, i);
    }
    if (lowering->is_refused)
        return;
    unsigned bits = scalars_within(lowering, LLVMGetOperand(call, 0)).list.items[0].bits;
    if (builtin->operation == OP_ASSUME)
        assume(lowering, operands[0]);
    else if (builtin->operation == OP_MOVE)
        lower_copy(lowering, call, strstr(builtin->name, "move") != NULL);
    else if (builtin->operation == OP_FILL)
        lower_fill(lowering, call);
    else if (builtin->operation == OP_COMPARE_BYTES)
        operands[0] = lower_comparison_of_bytes(lowering, call);
    else
        operands[0] = as_llvm_holds(expand(builtin, operands, bits), bits);
    define_values(lowering, call, operands);
}

static void refuse_call(struct lowering *lowering, LLVMValueRef call)
{
    struct arena *arena = lowering->routine->arena;
    LLVMValueRef callee = LLVMGetCalledValue(call);
    const char *name = name_of(arena, callee);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        scalars_within(lowering, LLVMGetOperand(call, i));
    if (LLVMIsAInlineAsm(callee))
        refuse_here(lowering, "inline assembly cannot be compiled", "write it in C");
    else if (!LLVMIsAFunction(callee))
        refuse_here(lowering,
                    "a call through a pointer that is not a constant cannot be compiled here",
                    "call each function by its name, in a switch");
    else if (LLVMGetIntrinsicID(callee))
        refuse_here(lowering, arena_format(arena, "the builtin '%s' cannot be compiled", name),
                    "write it in plain C");
    else if (LLVMIsDeclaration(callee))
        refuse_here(lowering, arena_format(arena, "'%s' is not defined", name),
                    "name the source file that defines it too, or remove the call");
    else
        refuse_here(lowering,
                    arena_format(arena,
                                 "'%s' cannot be inlined: it is recursive, or has variable "
                                 "arguments or a computed goto",
                                 name),
                    "write it as a loop, with an array for its stack");
}

void lower_call(struct lowering *lowering, LLVMValueRef call)
{
    const struct builtin *builtin = builtin_of(call);
    for (size_t i = 0; i < COUNT_OF(SATURATING); i++)
        builtin = calls_library(call, SATURATING[i].name) ? &SATURATING[i] : builtin;
    enum assembly assembly = assembly_of(call);
    if (builtin)
        lower_builtin(lowering, call, builtin);
    else if (assembly == ASSEMBLY_PASSES_ON)
        define_values(lowering, call, values_of(lowering, LLVMGetOperand(call, 0)));
    else if (assembly != ASSEMBLY_EMPTY && !is_without_effect(call))
        refuse_call(lowering, call);
}
