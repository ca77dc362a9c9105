/* Prepares the module so that LLVM's passes keep the C's meaning, and runs them. */
#include "compile/front/reader/regions/flatten.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <sys/param.h>

enum { MOST_INLINED_INSTRUCTIONS = 1000000, MOST_ROUNDS = 8 };

/* A round may show where a pointer to a function leads, which the next can then inline. */
static const char INLINING[] = "always-inline,function(sroa,early-cse,simplifycfg),globaldce";
static const char TIDYING[] = "function(sroa,early-cse,simplifycfg)";
static const char SHAPING[] = "function(fix-irreducible,loop-simplify,lcssa)";
/* Makes each function small before it is inlined. Tail recursion becomes a loop. */
static const char SHRINKING[] = "function(sroa,simplifycfg,tailcallelim)";

static unsigned member_mark(LLVMValueRef value)
{
    static const char name[] = "makespan.member";
    return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(value)), name, sizeof name - 1);
}

bool is_member_subscript(LLVMValueRef address)
{
    return LLVMIsAGetElementPtrInst(address) && LLVMGetMetadata(address, member_mark(address));
}

/* Marked now, as the step to a struct's first member may not outlast LLVM's folding. */
static void mark_member_subscript(LLVMValueRef address)
{
    LLVMValueRef member = LLVMGetOperand(address, 0);
    LLVMTypeRef array = LLVMGetGEPSourceElementType(address), around = struct_around(member);
    if (!around || LLVMGetTypeKind(array) != LLVMArrayTypeKind || is_flexible(member, array) ||
        array != element_type(around, LLVMConstIntGetZExtValue(LLVMGetOperand(member, 2))))
        return;
    LLVMContextRef context = LLVMGetTypeContext(array);
    LLVMSetMetadata(address, member_mark(address),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
}

/* Gives a meaning to what LLVM would fold to poison, as docs/kernels.md promises. */
static void define_instruction(LLVMBuilderRef builder, LLVMValueRef source)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(source);
    LLVMTypeRef type = LLVMTypeOf(source);
    if ((opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr) &&
        LLVMGetTypeKind(type) == LLVMIntegerTypeKind && powerof2(LLVMGetIntTypeWidth(type))) {
        LLVMPositionBuilderBefore(builder, source);
        LLVMValueRef mask = LLVMConstInt(type, LLVMGetIntTypeWidth(type) - 1, false);
        LLVMSetOperand(source, 1, LLVMBuildAnd(builder, LLVMGetOperand(source, 1), mask, ""));
    } else if (opcode == LLVMCall) {
        define_at_limit(source);
        LLVMRemoveCallSiteEnumAttribute(source, LLVMAttributeFunctionIndex,
                                        attribute_kind("noinline"));
    }
}

/* Without its call, the way to a failure is unreachable, and LLVM makes an assumption of it. */
static void prepare_function(LLVMValueRef function, bool is_entry)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    each_block(block, function) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        LLVMValueRef before = LLVMGetPreviousInstruction(last);
        if (LLVMIsAUnreachableInst(last) && before && is_failure_call(before))
            LLVMInstructionEraseFromParent(before);
        each_instruction(source, block) {
            define_instruction(builder, source);
            if (LLVMIsAGetElementPtrInst(source))
                mark_member_subscript(source);
        }
    }
    LLVMDisposeBuilder(builder);
    LLVMAttributeIndex whole = LLVMAttributeFunctionIndex;
    LLVMRemoveEnumAttributeAtIndex(function, whole, attribute_kind("optnone"));
    LLVMRemoveEnumAttributeAtIndex(function, whole, attribute_kind("noinline"));
    LLVMSetLinkage(function, is_entry ? LLVMExternalLinkage : LLVMInternalLinkage);
    if (!is_entry)
        LLVMAddAttributeAtIndex(
            function, whole, LLVMCreateEnumAttribute(context, attribute_kind("alwaysinline"), 0));
}

static LLVMValueRef defined_callee(LLVMValueRef source)
{
    LLVMValueRef callee = LLVMIsACallInst(source) ? LLVMGetCalledValue(source) : NULL;
    return callee && LLVMIsAFunction(callee) && !LLVMIsDeclaration(callee) ? callee : NULL;
}

/* With every call inlined; but a recursive one counts for nothing. */
static uint32_t inlined_size(struct map *sizes, LLVMValueRef function)
{
    if (map_get(sizes, key_of(function)) != MAP_ABSENT)
        return map_get(sizes, key_of(function));
    map_put(sizes, key_of(function), 0);
    uint32_t size = 0;
    each_block(block, function) {
        each_instruction(source, block) {
            LLVMValueRef callee = defined_callee(source);
            size += callee ? inlined_size(sizes, callee) : !LLVMIsADbgInfoIntrinsic(source);
            size = MIN(size, MOST_INLINED_INSTRUCTIONS + 1);
        }
    }
    map_put(sizes, key_of(function), size);
    return size;
}

static bool calls_own_functions(LLVMValueRef function)
{
    each_block(block, function)
        each_instruction(source, block)
            if (defined_callee(source))
                return true;
    return false;
}

static bool is_only_read(LLVMValueRef address)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        bool derives =
            LLVMIsAGetElementPtrInst(user) || LLVMIsABitCastInst(user) || LLVMIsAConstantExpr(user);
        if (derives ? !is_only_read(user) : !LLVMIsALoadInst(user) || LLVMGetVolatile(user))
            return false;
    }
    return true;
}

/* Many a table lacks `const`. This comes while the functions that the entry does not reach are
 * still there, as they may write it. */
static void find_constant_tables(LLVMModuleRef source)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(source); global;
         global = LLVMGetNextGlobal(global))
        if (LLVMGetLinkage(global) == LLVMInternalLinkage && is_only_read(global))
            LLVMSetGlobalConstant(global, true);
}

static bool run_passes(LLVMModuleRef source, const char *passes, makespan_error *error)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = LLVMRunPasses(source, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (!failure)
        return true;
    char *message = LLVMGetErrorMessage(failure);
    error_set(error, MAKESPAN_INTERNAL, NOWHERE, "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static uint32_t count_instructions_using(LLVMValueRef value)
{
    uint32_t count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        count += LLVMIsAConstantExpr(user) ? count_instructions_using(user)
                                           : LLVMIsAInstruction(user) != NULL;
    }
    return count;
}

/* Notes the uses of each static variable that may change. Returns one that has lost some of those
 * that were noted before, and not all. */
static LLVMValueRef count_uses_of_statics(LLVMModuleRef source, struct map *counts)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(source); global;
         global = LLVMGetNextGlobal(global)) {
        if (LLVMGetLinkage(global) != LLVMInternalLinkage || LLVMIsGlobalConstant(global))
            continue;
        uint32_t count = count_instructions_using(global), before = map_get(counts, key_of(global));
        if (count && before != MAP_ABSENT && count < before)
            return global;
        map_put(counts, key_of(global), count);
    }
    return NULL;
}

/* Drops the functions that the entry does not reach. The compiled code has its own copy of each
 * static variable, so those functions could not share one with it. */
static bool keep_reachable(struct module_decoder *module, LLVMValueRef entry, bool is_linked,
                           makespan_error *error)
{
    LLVMModuleRef source = LLVMGetGlobalParent(entry);
    struct map counts = {module->arena};
    LLVMSetLinkage(entry, LLVMExternalLinkage);
    if (!run_passes(source, "globaldce", error))
        return false;
    find_constant_tables(source);
    count_uses_of_statics(source, &counts);
    for (LLVMValueRef function = LLVMGetFirstFunction(source); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            prepare_function(function, function == entry);
    if (!run_passes(source, "globaldce", error))
        return false;
    LLVMValueRef shared = is_linked ? count_uses_of_statics(source, &counts) : NULL;
    if (!shared)
        return true;
    error_set(error, MAKESPAN_BAD_INPUT, place_of(module, shared),
              "the static variable '%s' is also used by a function that %s does not call, and the "
              "compiled code would have a copy of its own",
              variable_name(module->arena, shared), name_of(module->arena, entry));
    error_hint(error,
               "pass a pointer to it, or define it in another file and declare it `extern` here");
    return false;
}

bool flatten_entry(struct module_decoder *module, LLVMValueRef entry, bool is_linked,
                   makespan_error *error)
{
    LLVMModuleRef source = LLVMGetGlobalParent(entry);
    bool is_sound =
        keep_reachable(module, entry, is_linked, error) && run_passes(source, SHRINKING, error);
    for (int round = 0; is_sound && round < MOST_ROUNDS; round++) {
        if (inlined_size(&(struct map){module->arena}, entry) > MOST_INLINED_INSTRUCTIONS)
            return fail_at(error, place_of(module, entry),
                           "with its calls inlined, this is over the limit of %s operations",
                           text_count(module->arena, MOST_INLINED_INSTRUCTIONS));
        is_sound = run_passes(source, INLINING, error);
        if (!calls_own_functions(entry))
            break;
    }
    /* Later releases of LLVM spell this pass with a dash. */
    return is_sound && run_passes(source, TIDYING, error) &&
           (run_passes(source, "function(lowerswitch)", &(makespan_error){0}) ||
            run_passes(source, "function(lower-switch)", error)) &&
           run_passes(source, SHAPING, error);
}
