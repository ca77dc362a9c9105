/* Executes the nodes in their order. The reader makes each access after every store that it sees
 * and before any other, so versions need not be read. */
#include "compile/check/reference.h"

#include "compile/ir/ir.h"

static const enum word_operation OPERATIONS[IR_OPCODE_COUNT] = {
    [IR_ADD] = WORD_ADD,
    [IR_SUBTRACT] = WORD_SUBTRACT,
    [IR_MULTIPLY] = WORD_MULTIPLY,
    [IR_DIVIDE] = WORD_DIVIDE,
    [IR_REMAINDER] = WORD_REMAINDER,
    [IR_XOR] = WORD_XOR,
    [IR_AND] = WORD_AND,
    [IR_OR] = WORD_OR,
    [IR_SHIFT_LEFT] = WORD_SHIFT_LEFT,
    [IR_SHIFT_RIGHT] = WORD_SHIFT_RIGHT,
    [IR_LESS] = WORD_LESS,
    [IR_EQUAL] = WORD_EQUAL,
};

static struct wired_memory memory_of_space(struct circuit *circuit, const struct ir_space *space)
{
    struct wired_memory memory = wired_memory_create(circuit, space->words);
    for (uint32_t word = 0; word < space->words; word++)
        wired_set(&memory, word,
                  circuit_constant(circuit, space->constants ? space->constants[word] : 0));
    return memory;
}

/* NO_WIRE where the budget ran out. */
static wire run_node(struct wired_memory *memory, const struct ir_node *node, const wire *wires)
{
    struct circuit *circuit = memory->circuit;
    wire first = wires[node->operands[0]], second = wires[node->operands[1]];
    struct wired_access access = {first, node->region.first,
                                  node->region.first + node->region.count - 1};
    if (ir_is_access(node) && !wired_assume(circuit, &access))
        return NO_WIRE;
    switch (node->opcode) {
    case IR_CONSTANT:
        return circuit_constant(circuit, node->value);
    case IR_SELECT:
        return circuit_select(circuit, first, second, wires[node->operands[2]]);
    case IR_LOAD:
        return wired_load(memory, access);
    case IR_STORE:
        wired_store(memory, access, second);
        return second;
    case IR_ASSUME:
        return circuit_assume(circuit, first, 1, UINT32_MAX) ? first : NO_WIRE;
    default:
        if ((node->opcode == IR_DIVIDE || node->opcode == IR_REMAINDER) &&
            !circuit_assume(circuit, second, 1, UINT32_MAX))
            return NO_WIRE;
        return circuit_apply(circuit, OPERATIONS[node->opcode], first, second);
    }
}

/* A comparison and a select for each word that a computed address can reach. */
static int64_t gates_of_stores(const struct ir *ir)
{
    int64_t gates = 0;
    array_each(node, &ir->nodes)
        gates += node->opcode == IR_STORE ? 2 * ((int64_t)node->region.count - 1) : 0;
    return gates;
}

bool reference_run_graph(const void *graph, struct wired_memory *memory, const char **obstacle)
{
    (void)obstacle;
    const struct ir *ir = graph;
    if (!circuit_affords(memory->circuit, gates_of_stores(ir)))
        return false;
    struct arena *arena = arena_create();
    struct wired_memory *spaces = arena_array(arena, struct wired_memory, ir->spaces.count);
    for (size_t space = IR_MEMORY + 1; space < ir->spaces.count; space++)
        spaces[space] = memory_of_space(memory->circuit, &ir->spaces.items[space]);
    wire *wires = arena_array(arena, wire, ir->nodes.count);
    bool is_whole = true;
    for (ir_ref ref = 1; is_whole && ref < ir->nodes.count; ref++) {
        const struct ir_node *node = ir_at(ir, ref);
        wires[ref] = run_node(
            node->region.space == IR_MEMORY ? memory : &spaces[node->region.space], node, wires);
        is_whole = wires[ref] != NO_WIRE;
    }
    arena_destroy(arena);
    return is_whole;
}
