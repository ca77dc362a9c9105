/* Calls: of the program's own functions, of LLVM's intrinsics, and of the few library functions
 * that a kernel may use. */
#include "compile/front/reader/llvm/decoder.h"

#include "base/text.h"

#include <string.h>

enum { MOST_BUILTIN_ARGUMENTS = 3 };

static const struct builtin BUILTINS[] = {
    {"llvm.memcpy.", OP_MOVE, 3},
    {"llvm.memmove.", OP_MOVE, 3},
    {"llvm.memset.", OP_FILL, 3},
    {"memcpy", OP_MOVE, 3},
    {"memmove", OP_MOVE, 3},
    {"memset", OP_FILL, 3},
    {"memcmp", OP_COMPARE_BYTES, 3},
    {"llvm.assume", OP_ASSUME, 1},
    {"llvm.expect.", OP_COPY, 1},
    {"llvm.abs.", OP_ABSOLUTE, 1},
    {"abs", OP_ABSOLUTE, 1},
    {"labs", OP_ABSOLUTE, 1},
    {"llabs", OP_ABSOLUTE, 1},
    {"imaxabs", OP_ABSOLUTE, 1},
    {"llvm.umin.", OP_LEAST, 2},
    {"llvm.smin.", OP_LEAST, 2, true},
    {"llvm.umax.", OP_GREATEST, 2},
    {"llvm.smax.", OP_GREATEST, 2, true},
    {"llvm.ctpop.", OP_COUNT_ONES, 1},
    {"llvm.ctlz.", OP_LEADING_ZEROS, 1},
    {"llvm.cttz.", OP_TRAILING_ZEROS, 1},
    {"llvm.bswap.", OP_REVERSE, 1, .number = 8},
    {"htonl", OP_REVERSE, 1, .number = 8},
    {"ntohl", OP_REVERSE, 1, .number = 8},
    {"htons", OP_REVERSE, 1, .number = 8},
    {"ntohs", OP_REVERSE, 1, .number = 8},
    {"llvm.bitreverse.", OP_REVERSE, 1, .number = 1},
    {"llvm.fshl.", OP_FUNNEL_LEFT, 3},
    {"llvm.fshr.", OP_FUNNEL_RIGHT, 3},
    {"llvm.uadd.with.overflow.", OP_OVERFLOWS, 2, false, OP_ADD},
    {"llvm.sadd.with.overflow.", OP_OVERFLOWS, 2, true, OP_ADD},
    {"llvm.usub.with.overflow.", OP_OVERFLOWS, 2, false, OP_SUBTRACT},
    {"llvm.ssub.with.overflow.", OP_OVERFLOWS, 2, true, OP_SUBTRACT},
    {"llvm.umul.with.overflow.", OP_OVERFLOWS, 2, false, OP_MULTIPLY},
    {"llvm.smul.with.overflow.", OP_OVERFLOWS, 2, true, OP_MULTIPLY},
};

static const char *const WITHOUT_EFFECT[] = {"llvm.dbg.",
                                             "llvm.lifetime.",
                                             "llvm.prefetch.",
                                             "llvm.stacksave",
                                             "llvm.stacksave.",
                                             "llvm.stackrestore",
                                             "llvm.stackrestore.",
                                             "llvm.experimental.noalias.",
                                             NULL};

static const char *const FAILURES[] = {"__assert_fail", "abort", "llvm.trap", NULL};

static const struct refusal ASSEMBLY = {"inline assembly cannot be compiled", "write it in C"};

/* Whether it is a function of this name that the kernel does not define. */
static bool is_declared_as(LLVMValueRef function, const char *pattern)
{
    if (!LLVMIsAFunction(function) || !LLVMIsDeclaration(function))
        return false;
    size_t length;
    const char *name = LLVMGetValueName2(function, &length);
    bool fits = text_ends_with(pattern, ".") ? length > strlen(pattern) : length == strlen(pattern);
    return fits && memcmp(name, pattern, strlen(pattern)) == 0;
}

bool calls_library(LLVMValueRef call, const char *pattern)
{
    return is_declared_as(LLVMGetCalledValue(call), pattern);
}

bool is_library_function(LLVMValueRef function)
{
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        if (is_declared_as(function, BUILTINS[i].name))
            return true;
    return false;
}

static bool is_address_taken(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (!LLVMIsACallInst(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != function)
            return true;
    return false;
}

void wrap_library_functions(LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        LLVMValueRef arguments[MOST_BUILTIN_ARGUMENTS];
        if (!is_library_function(function) || !is_address_taken(function) ||
            LLVMCountParams(function) > COUNT_OF(arguments))
            continue;
        LLVMTypeRef type = LLVMGlobalGetValueType(function);
        LLVMValueRef wrapper = LLVMAddFunction(module, "", type);
        LLVMReplaceAllUsesWith(function, wrapper);
        LLVMGetParams(wrapper, arguments);
        LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
        LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, wrapper, ""));
        LLVMValueRef result =
            LLVMBuildCall2(builder, type, function, arguments, LLVMCountParams(wrapper), "");
        LLVMBuildRet(builder,
                     LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMVoidTypeKind ? NULL : result);
        LLVMDisposeBuilder(builder);
    }
}

static bool calls_any(LLVMValueRef call, const char *const *patterns)
{
    while (*patterns && !calls_library(call, *patterns))
        patterns++;
    return *patterns != NULL;
}

bool is_failure_call(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && calls_any(instruction, FAILURES);
}

void define_at_limit(LLVMValueRef instruction)
{
    static const char *const names[] = {"llvm.ctlz.", "llvm.cttz.", "llvm.abs.", NULL};
    if (LLVMIsACallInst(instruction) && calls_any(instruction, names))
        LLVMSetOperand(instruction, 1, LLVMConstNull(LLVMTypeOf(LLVMGetOperand(instruction, 1))));
}

bool is_without_effect(LLVMValueRef call)
{
    return calls_any(call, WITHOUT_EFFECT);
}

const struct builtin *builtin_of(LLVMValueRef call)
{
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        if (calls_library(call, BUILTINS[i].name) &&
            LLVMGetNumArgOperands(call) >= BUILTINS[i].argument_count)
            return &BUILTINS[i];
    return NULL;
}

static void decode_builtin(struct function_decoder *decoder, LLVMValueRef call,
                           const struct builtin *builtin)
{
    struct instruction instruction = {
        builtin->operation,
        scalars_of(decoder->module, LLVMTypeOf(LLVMGetOperand(call, 0))).list.items[0].bits,
        builtin->is_signed, .result = operand_of(decoder, call), .number = builtin->number};
    refuse_if_wide(decoder, LLVMGetOperand(call, 0));
    for (unsigned i = 0; i < builtin->argument_count; i++)
        instruction.operands[i] = nth_operand(decoder, call, i);
    if (builtin->operation == OP_OVERFLOWS) {
        struct instruction arithmetic = instruction;
        arithmetic.operation = builtin->number;
        emit(decoder, arithmetic);
        instruction.result++;
    }
    emit(decoder, instruction);
    bool returns = LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind;
    if (returns && (builtin->operation == OP_MOVE || builtin->operation == OP_FILL))
        emit_copy(decoder, instruction.result, instruction.operands[0]);
}

static void decode_plain_call(struct function_decoder *decoder, LLVMValueRef call)
{
    struct module_decoder *module = decoder->module;
    ARRAY(operand) arguments = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        operand first = nth_operand(decoder, call, i);
        size_t count = scalars_of(module, LLVMTypeOf(LLVMGetOperand(call, i))).list.count;
        for (size_t part = 0; part < count; part++)
            array_push(module->arena, &arguments, first + part);
    }
    emit(decoder, (struct instruction){OP_CALL, .result = operand_of(decoder, call),
                                       .operands = {operand_of(decoder, LLVMGetCalledValue(call))},
                                       .count = arguments.count, .arguments = arguments.items,
                                       .number = scalars_of(module, LLVMTypeOf(call)).list.count});
}

/* Assembly with no text only keeps a compiler from optimising. An operand that it reads and writes,
 * as in asm("" : "+r"(x)), comes out as it went in. The C API gives the text only in print. */
enum assembly assembly_of(LLVMValueRef call)
{
    if (!LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return ASSEMBLY_NONE;
    char *printed = LLVMPrintValueToString(LLVMGetCalledValue(call));
    const char *text = strstr(printed, " asm ");
    text = text ? strchr(text, '"') : NULL;
    bool is_empty = text && text_starts_with(text, "\"\", \"");
    bool passes_on = is_empty && LLVMGetNumArgOperands(call) == 1 && strstr(text, ",0") &&
                     LLVMTypeOf(call) == LLVMTypeOf(LLVMGetOperand(call, 0));
    LLVMDisposeMessage(printed);
    bool returns = LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind;
    return passes_on ? ASSEMBLY_PASSES_ON : is_empty && !returns ? ASSEMBLY_EMPTY : ASSEMBLY_OTHER;
}

void decode_call(struct function_decoder *decoder, LLVMValueRef call)
{
    enum assembly assembly = assembly_of(call);
    if (is_without_effect(call) || assembly == ASSEMBLY_EMPTY)
        return;
    const struct builtin *builtin = builtin_of(call);
    if (assembly == ASSEMBLY_PASSES_ON)
        emit_copies(decoder, operand_of(decoder, call), nth_operand(decoder, call, 0), call);
    else if (assembly == ASSEMBLY_OTHER)
        decoder->refusal = &ASSEMBLY;
    else if (builtin)
        decode_builtin(decoder, call, builtin);
    else
        decode_plain_call(decoder, call);
}
