/* Compilers assign nearly every register once, so facts are kept for registers, not for places in
 * the code. Each analysis sweeps until nothing changes, and past a limit assumes the worst. */
#include "sync/ptx/read/slice.h"

#include "sync/ptx/read/flow.h"

#define MOST_WORK ((int64_t)100000000)

enum fact {
    MAY_POINT_INTO_WINDOW = 1, /* it may be a generic address of shared or local memory */
    IS_ACCUMULATOR = 2,
    IS_OFFSET = 4,
    IS_POINTER = 8,
    IS_NEEDED = 16,
    FEEDS_WGMMA = 32
};

struct slicer {
    struct ptx_kernel *kernel;
    uint8_t *facts; /* of each register */
    struct ptx_walk walk;
    bool has_changed, stores_window_address;
    bool needs_memory[SPACE_PARAMETER + 1];
};

static bool any_has(const struct slicer *slicer, const struct ptx_operand *operands, size_t count,
                    enum fact fact)
{
    for (size_t i = 0; i < count; i++)
        if (operands[i].kind == OPERAND_REGISTER && slicer->facts[operands[i].number] & fact)
            return true;
    return false;
}

static void give(struct slicer *slicer, const struct ptx_operand *operands, size_t count,
                 enum fact fact)
{
    for (size_t i = 0; i < count; i++) {
        if (operands[i].kind == OPERAND_REGISTER && !(slicer->facts[operands[i].number] & fact)) {
            slicer->facts[operands[i].number] |= fact;
            slicer->has_changed = true;
        }
    }
}

static void raise_flag(struct slicer *slicer, bool *flag)
{
    slicer->has_changed |= !*flag;
    *flag = true;
}

/* False where it ran out of work. */
static bool sweep(struct slicer *slicer, void (*visit)(struct slicer *, struct ptx_instruction *),
                  bool is_forward)
{
    size_t count = slicer->kernel->code.count;
    slicer->walk.work = 0;
    do {
        slicer->has_changed = false;
        for (size_t i = 0; i < count; i++) {
            struct ptx_instruction *instruction =
                &slicer->kernel->code.items[is_forward ? i : count - 1 - i];
            visit(slicer, instruction);
            slicer->walk.work += 1 + instruction->input_count + instruction->output_count;
            if (slicer->walk.work > MOST_WORK)
                return false;
        }
    } while (slicer->has_changed);
    return true;
}

/* ---- What registers hold */

static void spread_facts(struct slicer *slicer, struct ptx_instruction *instruction)
{
    const struct ptx_operand *inputs = ptx_inputs(slicer->kernel, instruction);
    enum ptx_opcode opcode = instruction->opcode;
    bool reads_address = any_has(slicer, inputs, instruction->input_count, MAY_POINT_INTO_WINDOW);
    bool gives_address = false;
    if (opcode == PTX_TO_GENERIC)
        gives_address = instruction->space != SPACE_GLOBAL;
    else if (opcode == PTX_LOAD || opcode == PTX_ATOMIC)
        gives_address = slicer->stores_window_address && instruction->width >= 64 &&
                        instruction->space != SPACE_PARAMETER;
    else if (opcode < PTX_NOTHING)
        gives_address = reads_address && opcode != PTX_FROM_GENERIC && opcode != PTX_COMPARE;
    if (opcode == PTX_STORE &&
        any_has(slicer, inputs + 1, instruction->input_count - 1, MAY_POINT_INTO_WINDOW))
        raise_flag(slicer, &slicer->stores_window_address);
    bool moves_accumulator =
        opcode <= PTX_UNPACK && any_has(slicer, inputs, instruction->input_count, IS_ACCUMULATOR);
    bool scales = opcode == PTX_MULTIPLY || opcode == PTX_SHIFT_LEFT || opcode == PTX_CONVERT;
    const struct ptx_operand *outputs = ptx_outputs(slicer->kernel, instruction);
    if (gives_address)
        give(slicer, outputs, instruction->output_count, MAY_POINT_INTO_WINDOW);
    if (opcode == PTX_MULTIPLY_ASYNC || moves_accumulator)
        give(slicer, outputs, instruction->output_count, IS_ACCUMULATOR);
    if (scales && instruction->input_count < 3)
        give(slicer, outputs, instruction->output_count, IS_OFFSET);
}

static void find_fragments(struct slicer *slicer, struct ptx_instruction *instruction)
{
    const struct ptx_operand *inputs = ptx_inputs(slicer->kernel, instruction);
    const struct ptx_operand *outputs = ptx_outputs(slicer->kernel, instruction);
    if (instruction->opcode == PTX_MULTIPLY_ASYNC) {
        give(slicer, outputs, instruction->output_count, FEEDS_WGMMA);
        give(slicer, inputs + 2, instruction->input_count - 2, FEEDS_WGMMA);
        return;
    }
    bool feeds = any_has(slicer, outputs, instruction->output_count, FEEDS_WGMMA);
    if (feeds && instruction->opcode <= PTX_UNPACK)
        give(slicer, inputs, instruction->input_count, FEEDS_WGMMA);
    instruction->touches_fragment =
        feeds || any_has(slicer, outputs, instruction->output_count + instruction->input_count,
                         IS_ACCUMULATOR);
}

/* PTX seldom says which arguments are pointers, but their uses do. */
static void find_pointers(struct slicer *slicer, struct ptx_instruction *instruction)
{
    const struct ptx_operand *inputs = ptx_inputs(slicer->kernel, instruction);
    enum ptx_opcode opcode = instruction->opcode;
    bool is_pointer = any_has(slicer, ptx_outputs(slicer->kernel, instruction),
                              instruction->output_count, IS_POINTER);
    instruction->gives_pointer = is_pointer && instruction->output_count == 1;
    if (opcode == PTX_FROM_GENERIC || opcode == PTX_IS_IN_SPACE ||
        (opcode >= PTX_LOAD && opcode <= PTX_TILE_STORE && instruction->space <= SPACE_GLOBAL) ||
        (is_pointer && (opcode == PTX_MOVE || opcode == PTX_TO_GENERIC)))
        give(slicer, inputs, 1, IS_POINTER);
    if (opcode == PTX_COPY || (opcode == PTX_BULK_COPY && instruction->mode == MODE_TENSOR))
        give(slicer, inputs + 2, 1, IS_POINTER);
    for (int i = 0; is_pointer && opcode == PTX_ADD && i < 2; i++)
        if (inputs[i].kind == OPERAND_CONSTANT ? !inputs[i].space
                                               : any_has(slicer, inputs + i, 1, IS_OFFSET))
            give(slicer, inputs + 1 - i, 1, IS_POINTER);
}

static void find_global_accesses(struct slicer *slicer)
{
    array_each(instruction, &slicer->kernel->code) {
        const struct ptx_operand *address = ptx_inputs(slicer->kernel, instruction);
        if (instruction->opcode >= PTX_LOAD && instruction->opcode <= PTX_TILE_STORE &&
            instruction->space == SPACE_GENERIC &&
            !any_has(slicer, address, 1, MAY_POINT_INTO_WINDOW))
            instruction->space = SPACE_GLOBAL;
    }
}

/* ---- The slice */

static bool is_store_needed(const struct slicer *slicer, const struct ptx_instruction *store)
{
    if (store->space == SPACE_GLOBAL)
        return false;
    return slicer->needs_memory[SPACE_GENERIC] || slicer->needs_memory[store->space] ||
           (store->space == SPACE_GENERIC &&
            (slicer->needs_memory[SPACE_SHARED] || slicer->needs_memory[SPACE_LOCAL]));
}

static bool steers_slice(struct slicer *slicer, const struct ptx_instruction *branch)
{
    return branch->join == NONE ||
           (ptx_is_conditional(branch) &&
            ptx_walk_region(&slicer->walk, branch - slicer->kernel->code.items, true));
}

static void keep(struct slicer *slicer, struct ptx_instruction *instruction)
{
    const struct ptx_kernel *kernel = slicer->kernel;
    const struct ptx_operand *inputs = ptx_inputs(kernel, instruction);
    enum ptx_opcode opcode = instruction->opcode;
    bool is_needed =
        any_has(slicer, ptx_outputs(kernel, instruction), instruction->output_count, IS_NEEDED);
    bool has_twins = kernel->statements.items[instruction->statement].has_twins;
    if ((has_twins && !kernel->is_from_triton) ||
        (opcode == PTX_STORE && is_store_needed(slicer, instruction)))
        instruction->needs_value = true;
    if (opcode < PTX_NOTHING || instruction->space == SPACE_GLOBAL)
        instruction->needs_value = is_needed;
    if (!instruction->is_kept &&
        (is_needed || instruction->needs_value || instruction->touches_fragment ||
         ptx_has_effect(instruction) || opcode == PTX_EXIT || opcode == PTX_TRAP ||
         (opcode == PTX_BRANCH && steers_slice(slicer, instruction))))
        raise_flag(slicer, &instruction->is_kept);
    if (!instruction->is_kept)
        return;
    if (is_needed && opcode == PTX_LOAD)
        raise_flag(slicer, &slicer->needs_memory[instruction->space]);
    uint32_t needed = instruction->input_count;
    if (!instruction->needs_value && (opcode < PTX_NOTHING || instruction->space == SPACE_GLOBAL))
        needed = 0;
    else if (!instruction->needs_value && (opcode == PTX_STORE || opcode == PTX_MATRIX_STORE))
        needed = 1;
    else if (opcode == PTX_MULTIPLY_ASYNC || (!instruction->needs_value && opcode == PTX_COPY))
        needed = 2;
    give(slicer, &instruction->guard, 1, IS_NEEDED);
    give(slicer, inputs, needed, IS_NEEDED);
}

/* What is not kept leads on to its join, or where it cannot reach the exit, to the next. */
static void link_kept(struct arena *arena, struct ptx_kernel *kernel)
{
    struct ptx_instruction *code = kernel->code.items;
    index_list path = {0};
    for (uint32_t i = 0; i < kernel->code.count; i++)
        code[i].next_kept = code[i].is_kept ? i : NONE;
    for (uint32_t i = 0; i < kernel->code.count; i++) {
        uint32_t at = i;
        for (; code[at].next_kept == NONE; at = code[at].join == NONE ? at + 1 : code[at].join)
            array_push(arena, &path, at);
        while (path.count)
            code[array_pop(&path)].next_kept = code[at].next_kept;
    }
}

void ptx_slice(struct arena *arena, struct ptx_kernel *kernel)
{
    struct slicer slicer = {
        kernel, arena_array(arena, uint8_t, kernel->register_count), {arena, kernel}};
    ptx_find_joins(arena, kernel);
    bool is_settled = sweep(&slicer, spread_facts, true);
    if (is_settled)
        find_global_accesses(&slicer);
    sweep(&slicer, find_pointers, false);
    is_settled = is_settled && sweep(&slicer, find_fragments, false) && sweep(&slicer, keep, false);
    array_each(instruction, &kernel->code)
        if (!is_settled)
            instruction->is_kept = instruction->needs_value = instruction->touches_fragment = true;
    link_kept(arena, kernel);
    kernel->keeps_local_values =
        !is_settled || slicer.needs_memory[SPACE_GENERIC] || slicer.needs_memory[SPACE_LOCAL];
    kernel->slots = arena_array(arena, uint32_t, kernel->register_count);
    kernel->fragments = arena_array(arena, uint32_t, kernel->register_count);
    kernel->slot_count = kernel->fragment_count = 0;
    for (uint32_t i = 0; i < kernel->register_count; i++) {
        unsigned facts = is_settled ? slicer.facts[i] : ~0U;
        kernel->slots[i] = facts & IS_NEEDED ? kernel->slot_count++ : NONE;
        kernel->fragments[i] =
            facts & (IS_ACCUMULATOR | FEEDS_WGMMA) ? kernel->fragment_count++ : NONE;
    }
}
