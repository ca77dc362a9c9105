/* The instructions that end a block. A phi becomes a copy on each edge that leads to it, and each
 * return a branch to the function's one exit. */
#include "compile/front/reader/llvm/decoder.h"

#include <llvm-c/DebugInfo.h>
#include <llvm/Config/llvm-config.h>
#include <string.h>

static const struct refusal COMPUTED_GOTO = {"a computed goto cannot be compiled", "use a switch"};

LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from)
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
        emit_copies(decoder, map_get(&decoder->variables, key_of(phi)),
                    operand_of(decoder, incoming_value(phi, from)), phi);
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

static LLVMValueRef case_value(LLVMValueRef branch, uint32_t successor)
{
#if LLVM_VERSION_MAJOR >= 22
    return LLVMGetSwitchCaseValue(branch, successor);
#else
    return LLVMGetOperand(branch, 2 * successor);
#endif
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
            branch.cases[i - 1] = (struct branch_case){operand_of(decoder, case_value(source, i)),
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

void decode_terminator(struct function_decoder *decoder, LLVMValueRef source)
{
    if (LLVMIsABranchInst(source) || LLVMIsASwitchInst(source)) {
        decode_branch(decoder, source);
    } else if (LLVMIsAReturnInst(source)) {
        if (LLVMGetNumOperands(source))
            emit_copies(decoder, decoder->first_result, nth_operand(decoder, source, 0),
                        LLVMGetOperand(source, 0));
        struct instruction branch = new_branch(decoder, 1);
        branch.cases[0].block = decoder->function->blocks.count - 1;
        emit(decoder, branch);
    } else if (LLVMIsAUnreachableInst(source)) {
        emit(decoder, (struct instruction){OP_INVALID});
    } else {
        decoder->refusal = &COMPUTED_GOTO;
    }
}
