/* Numbers the blocks, and finds each loop by walking back from its latch, the innermost first. */
#include "compile/front/reader/regions/flow.h"

typedef ARRAY(LLVMBasicBlockRef) block_list;

/* Successors are visited last first, so that the reverse is the source's order. */
static void visit(struct map *seen, LLVMBasicBlockRef block, block_list *postorder)
{
    if (map_get(seen, key_of(block)) != MAP_ABSENT)
        return;
    map_put(seen, key_of(block), 0);
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = LLVMGetNumSuccessors(last); i-- > 0;)
        visit(seen, LLVMGetSuccessor(last, i), postorder);
    array_push(seen->arena, postorder, block);
}

static void link_successors(struct arena *arena, const struct flow *flow, struct flow_block *block)
{
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block->source);
    /* A call that does not return, such as of `exit`, is no assertion. */
    LLVMValueRef before = LLVMGetPreviousInstruction(last);
    bool leaves =
        LLVMIsAUnreachableInst(last) && LLVMIsACallInst(before) && !LLVMIsAIntrinsicInst(before);
    block->is_dead = !LLVMIsAReturnInst(last) && !leaves;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
        struct flow_block *successor = flow_block_of(flow, LLVMGetSuccessor(last, i));
        array_push(arena, &successor->predecessors, block);
        if (successor <= block)
            successor->latch = block->source;
        block->is_dead &= successor > block && successor->is_dead;
    }
}

/* Walks back from the latch. The inner loops are known already, and each is passed in one step. */
static void find_loop(struct arena *arena, struct flow_block *header)
{
    ARRAY(struct flow_block *) waiting = {0};
    array_each(from, &header->predecessors)
        if (*from >= header)
            array_push(arena, &waiting, *from);
    while (waiting.count) {
        struct flow_block *block = array_pop(&waiting);
        while (block->loop)
            block = block->loop;
        if (block <= header)
            continue;
        block->loop = header;
        array_each(from, &block->predecessors)
            array_push(arena, &waiting, *from);
    }
}

struct flow find_flow(struct arena *arena, LLVMValueRef function)
{
    block_list postorder = {0};
    struct flow flow = {.numbers = {arena}};
    visit(&flow.numbers, LLVMGetEntryBasicBlock(function), &postorder);
    size_t count = postorder.count;
    flow.blocks = arena_array(arena, struct flow_block, count);
    for (size_t i = 0; i < count; i++) {
        flow.blocks[i].source = postorder.items[count - 1 - i];
        map_put(&flow.numbers, key_of(flow.blocks[i].source), i);
    }
    for (size_t i = count; i-- > 0;)
        link_successors(arena, &flow, &flow.blocks[i]);
    for (size_t i = count; i-- > 0;)
        find_loop(arena, &flow.blocks[i]);
    array_push(arena, &flow.blocks->members, flow.blocks);
    for (struct flow_block *block = flow.blocks + 1; block < flow.blocks + count; block++) {
        if (block->latch)
            array_push(arena, &block->members, block);
        block->loop = block->loop ? block->loop : flow.blocks;
        block->position = block->loop->members.count;
        array_push(arena, &block->loop->members, block);
    }
    return flow;
}
