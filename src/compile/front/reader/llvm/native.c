/* Each input is run three times: with the statics as the last run left them, with those reset and
 * each new local filled with zeros, and with each filled with ones. Where the results differ, one
 * variable at a time is changed to find which is to blame. */
#include "compile/front/reader/llvm/native.h"

#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST_PARAMETERS = 24, MEMORY_ALIGNMENT = 128 };

struct variable {
    LLVMValueRef value;
    const char *name;
    struct place first_read;
    /* Of a static: */
    uint8_t *address, *initial, *left_over;
    size_t bytes;
};

/* Every parameter is an integer or a pointer, and 64-bit Linux passes each in a word of its own. */
#define EIGHT(each, first)                                                                   \
    each(first), each((first) + 1), each((first) + 2), each((first) + 3), each((first) + 4), \
        each((first) + 5), each((first) + 6), each((first) + 7)
#define EVERY_PARAMETER(each) EIGHT(each, 0), EIGHT(each, 8), EIGHT(each, 16)
#define TYPE(index) uint64_t
#define VALUE(index) values[index]
typedef uint64_t entry_function(EVERY_PARAMETER(TYPE));

struct native {
    struct module_decoder *module;
    ARRAY(struct variable) locals, statics;
    uint8_t *fills;                /* for each local */
    LLVMExecutionEngineRef engine; /* which owns the module */
    entry_function *entry;
    size_t bytes;
    uint8_t *memory;
    const char *determined; /* the first image */
};

/* ---- Building */

static bool comes_before(struct place place, struct place other)
{
    return place.line &&
           (!other.line || (text_equal(place.file, other.file) && place.line < other.line));
}

/* `places` has that of the first load through an address, and that of any other use. */
static void find_uses(struct module_decoder *module, LLVMValueRef address, struct place places[2])
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAConstantExpr(user) || LLVMIsAGetElementPtrInst(user) || LLVMIsABitCastInst(user))
            find_uses(module, user, places);
        else if (LLVMIsAInstruction(user) &&
                 comes_before(place_of(module, user), places[!LLVMIsALoadInst(user)]))
            places[!LLVMIsALoadInst(user)] = place_of(module, user);
    }
}

static struct variable variable_of(struct module_decoder *module, LLVMValueRef value)
{
    struct place places[2] = {{0}};
    find_uses(module, value, places);
    return (struct variable){value, variable_name(module->arena, value), places[!places[0].line]};
}

static void drop_unreachable(LLVMModuleRef source, LLVMValueRef entry)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(source); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function, function == entry ? LLVMExternalLinkage : LLVMInternalLinkage);
    for (LLVMValueRef global = LLVMGetFirstGlobal(source); global;
         global = LLVMGetNextGlobal(global))
        if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) != LLVMAppendingLinkage)
            LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetModuleInlineAsm2(source, "", 0);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(source, "globaldce", NULL, options);
    if (failure)
        LLVMConsumeError(failure);
    LLVMDisposePassBuilderOptions(options);
}

static void survey(struct native *native, LLVMModuleRef source)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(source); function;
         function = LLVMGetNextFunction(function))
        each_block(block, function) {
            each_instruction(instruction, block) {
                define_at_limit(instruction);
                if (LLVMIsAAllocaInst(instruction))
                    array_push(native->module->arena, &native->locals,
                               variable_of(native->module, instruction));
            }
        }
    for (LLVMValueRef global = LLVMGetFirstGlobal(source); global;
         global = LLVMGetNextGlobal(global)) {
        LLVMSetThreadLocal(global, false);
        if (LLVMIsDeclaration(global) || LLVMIsGlobalConstant(global) ||
            LLVMGetLinkage(global) == LLVMAppendingLinkage)
            continue;
        LLVMSetLinkage(global, LLVMExternalLinkage);
        array_push(native->module->arena, &native->statics, variable_of(native->module, global));
        array_last(&native->statics).bytes =
            bytes_of(native->module, LLVMGlobalGetValueType(global));
    }
}

static void fill_locals(struct native *native, LLVMContextRef context)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMTypeRef byte = LLVMInt8TypeInContext(context), wide = LLVMInt64TypeInContext(context);
    uint8_t *fill = native->fills =
        arena_array(native->module->arena, uint8_t, native->locals.count + 1);
    array_each(local, &native->locals) {
        LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(local->value));
        LLVMValueRef holder = LLVMConstIntToPtr(LLVMConstInt(wide, (uintptr_t)fill++, false),
                                                LLVMPointerType(byte, 0));
        LLVMValueRef count =
            LLVMBuildIntCast2(builder, LLVMGetOperand(local->value, 0), wide, false, "");
        LLVMValueRef each =
            LLVMConstInt(wide, bytes_of(native->module, LLVMGetAllocatedType(local->value)), false);
        LLVMBuildMemSet(builder, local->value, LLVMBuildLoad2(builder, byte, holder, ""),
                        LLVMBuildMul(builder, count, each, ""), 1);
    }
    LLVMDisposeBuilder(builder);
}

/* No valid input uses what the kernel leaves undefined, but for the known library. */
static void cut_off_the_undefined(LLVMExecutionEngineRef engine, LLVMModuleRef source)
{
    union {
        void (*function)(void);
        void *address;
    } stop = {abort};
    for (LLVMValueRef function = LLVMGetFirstFunction(source); function;
         function = LLVMGetNextFunction(function))
        if (LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function) &&
            !is_library_function(function))
            LLVMAddGlobalMapping(engine, function, stop.address);
    for (LLVMValueRef global = LLVMGetFirstGlobal(source); global;
         global = LLVMGetNextGlobal(global))
        if (LLVMIsDeclaration(global))
            LLVMAddGlobalMapping(engine, global, stop.address);
}

static bool build(struct native *native, LLVMValueRef entry)
{
    struct arena *arena = native->module->arena;
    LLVMModuleRef source = LLVMGetGlobalParent(entry);
    drop_unreachable(source, entry);
    survey(native, source);
    fill_locals(native, LLVMGetModuleContext(source));
    LLVMLinkInMCJIT();
    struct LLVMMCJITCompilerOptions options;
    LLVMInitializeMCJITCompilerOptions(&options, sizeof options);
    options.EnableFastISel = true;
    char *cause;
    if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter() ||
        LLVMInitializeNativeAsmParser() ||
        LLVMCreateMCJITCompilerForModule(&native->engine, source, &options, sizeof options, &cause))
        return false;
    LLVMExecutionEngineRef engine = native->engine;
    cut_off_the_undefined(engine, source);
    /* NOLINTBEGIN(performance-no-int-to-ptr): LLVM gives addresses as integers */
    native->entry = (entry_function *)LLVMGetFunctionAddress(engine, name_of(arena, entry));
    array_each(variable, &native->statics) {
        variable->address =
            (uint8_t *)LLVMGetGlobalValueAddress(engine, name_of(arena, variable->value));
        if (!variable->address)
            return false;
        variable->initial = arena_copy(arena, variable->address, variable->bytes, 1);
        variable->left_over = arena_copy(arena, variable->address, variable->bytes, 1);
    }
    /* NOLINTEND(performance-no-int-to-ptr) */
    return native->entry != NULL;
}

/* ---- Running */

static sigjmp_buf after_a_trap;

static void on_trap(int signal)
{
    siglongjmp(after_a_trap, signal);
}

static uint64_t extended(uint64_t value, const struct binding *binding)
{
    uint64_t sign = (uint64_t)1 << (binding->bits - 1);
    value &= 2 * sign - 1;
    return binding->is_signed ? (value ^ sign) - sign : value;
}

static void call_entry(const struct native *native)
{
    const struct program *program = native->module->program;
    uint64_t values[MOST_PARAMETERS] = {0}, *value = values;
    array_each(binding, &program->parameters) {
        *value = binding->kind == BOUND_ARRAY ? (uintptr_t)(native->memory + binding->first_byte)
                                              : binding->constant;
        if (binding->kind == BOUND_SCALAR)
            memcpy(value, native->memory + binding->first_byte, binding->bytes);
        *value = binding->kind == BOUND_ARRAY ? *value : extended(*value, binding);
        value++;
    }
    uint64_t result = native->entry(EVERY_PARAMETER(VALUE));
    if (program->result.bytes)
        memcpy(native->memory + program->result.first_byte,
               &(uint64_t){extended(result, &program->result)}, program->result.bytes);
}

/* What a run starts with, other than its input: the variable that is disturbed, or all or none. */
struct disturbance {
    enum { NOTHING, LOCALS, STATICS } kind;
    const struct variable *only;
};

/* Leaves the result in `memory`. False where it traps. */
static bool run_once(const struct native *native, const char *input, struct disturbance disturbance)
{
    array_each(local, &native->locals)
        native->fills[local - native->locals.items] =
            disturbance.kind == LOCALS && (!disturbance.only || disturbance.only == local)
                ? UINT8_MAX
                : 0;
    array_each(variable, &native->statics) {
        bool is_left =
            disturbance.kind == STATICS && (!disturbance.only || disturbance.only == variable);
        memcpy(variable->address, is_left ? variable->left_over : variable->initial,
               variable->bytes);
    }
    memcpy(native->memory, input, native->bytes);
    if (sigsetjmp(after_a_trap, true))
        return false;
    call_entry(native);
    return true;
}

static bool changes_result(const struct native *native, const char *input,
                           struct disturbance disturbance, const uint8_t *result)
{
    bool changes = !run_once(native, input, disturbance);
    for (size_t byte = 0; byte < native->bytes; byte++)
        changes |= ((native->memory[byte] ^ result[byte]) & native->determined[byte]) != 0;
    return changes;
}

static bool refuse(const struct native *native, const char *input, struct disturbance disturbance,
                   const uint8_t *result, makespan_error *error)
{
    bool is_local = disturbance.kind == LOCALS;
    const struct variable *blamed = is_local ? native->locals.items : native->statics.items;
    size_t count = is_local ? native->locals.count : native->statics.count, at = 0;
    while (
        at < count &&
        !changes_result(native, input, (struct disturbance){disturbance.kind, blamed + at}, result))
        at++;
    const char *name =
        at < count ? arena_format(native->module->arena, "'%s'", blamed[at].name) : "a variable";
    error_set(error, MAKESPAN_BAD_INPUT, at < count ? blamed[at].first_read : NOWHERE,
              is_local
                  ? "on some inputs the result depends on %s before it is given a value"
                  : "the result depends on what an earlier call left in the static variable %s",
              name);
    error_hint(error, is_local
                          ? "initialise all of it"
                          : "write it before it is read, or make it part of the kernel's memory");
    return false;
}

static void keep_statics(const struct native *native)
{
    array_each(variable, &native->statics)
        memcpy(variable->left_over, variable->address, variable->bytes);
}

/* `result` has room for two images, and is zeroed. */
static bool run_input(const struct native *native, const char *input, uint8_t *result,
                      makespan_error *error)
{
    if (!run_once(native, input, (struct disturbance){NOTHING}))
        return true;
    memcpy(result, native->memory, native->bytes);
    uint8_t *known = memset(result + native->bytes, UINT8_MAX, native->bytes);
    for (struct disturbance disturbance = {LOCALS}; disturbance.kind <= STATICS;
         disturbance.kind++) {
        if (changes_result(native, input, disturbance, result))
            return refuse(native, input, disturbance, result, error);
        for (size_t byte = 0; byte < native->bytes; byte++)
            known[byte] &= native->memory[byte] == result[byte] ? UINT8_MAX : 0;
    }
    keep_statics(native);
    return true;
}

static bool run_inputs(struct native *native, const char *images, size_t length,
                       struct text *output, makespan_error *error)
{
    struct arena *arena = native->module->arena;
    size_t bytes = native->bytes;
    native->memory = arena_array(arena, uint8_t, bytes + MEMORY_ALIGNMENT);
    native->memory += -(uintptr_t)native->memory % MEMORY_ALIGNMENT;
    /* The reader drops an operation whose result is not used, so it may take such an input as
     * valid. */
    static const int traps[] = {SIGFPE, SIGSEGV, SIGBUS};
    for (size_t i = 0; i < COUNT_OF(traps); i++)
        sigaction(traps[i], &(struct sigaction){.sa_handler = on_trap}, NULL);
    if (run_once(native, images + length - bytes, (struct disturbance){NOTHING}))
        keep_statics(native);
    uint8_t *result = arena_array(arena, uint8_t, 2 * bytes);
    for (const char *input = images + bytes; input < images + length; input += bytes) {
        if (!run_input(native, input, memset(result, 0, 2 * bytes), error))
            return false;
        text_add_bytes(output, (const char *)result, 2 * bytes);
    }
    return true;
}

bool run_natively(struct module_decoder *module, LLVMValueRef entry, const char *images,
                  size_t length, struct text *output, makespan_error *error)
{
    size_t bytes = (module->program->memory_bytes + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
    struct native native = {module, .bytes = bytes, .determined = images};
    bool can_run = module->program->parameters.count <= MOST_PARAMETERS && length % bytes == 0 &&
                   build(&native, entry);
    bool is_accepted = !can_run || run_inputs(&native, images, length, output, error);
    if (native.engine)
        LLVMDisposeExecutionEngine(native.engine);
    return is_accepted;
}
