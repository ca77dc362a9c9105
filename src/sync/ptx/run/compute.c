/* An unknown result carries a hash of its operation and inputs, so that two threads can be seen to
 * hold the same value without knowing it. */
#include "sync/ptx/run/compute.h"

#include "sync/ptx/run/arithmetic.h"

enum { WINDOW_SHIFT = 40 };

enum ptx_space ptx_space_of(uint64_t generic_address)
{
    /* An address just below a window belongs to it, and is out of bounds. */
    uint64_t window = (generic_address + ((uint64_t)1 << (WINDOW_SHIFT - 1))) >> WINDOW_SHIFT;
    return window == SHARED_WINDOW >> WINDOW_SHIFT  ? SPACE_SHARED
           : window == LOCAL_WINDOW >> WINDOW_SHIFT ? SPACE_LOCAL
                                                    : SPACE_GLOBAL;
}

static uint64_t window_of(enum ptx_space space)
{
    return space == SPACE_SHARED ? SHARED_WINDOW : space == SPACE_LOCAL ? LOCAL_WINDOW : 0;
}

static bool commutes(const struct ptx_instruction *instruction)
{
    return instruction->input_count == 2 && (text_starts_with(instruction->mnemonic, "add.") ||
                                             text_starts_with(instruction->mnemonic, "mul.") ||
                                             text_starts_with(instruction->mnemonic, "min.") ||
                                             text_starts_with(instruction->mnemonic, "max."));
}

static void leave_unknown(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    struct ptx_value value = {0};
    bool is_symmetric = commutes(instruction);
    for (uint32_t i = 0; i < instruction->input_count; i++) {
        struct ptx_value input = ptx_input(run, thread, i);
        uint64_t sum = value.bits + hash_mix(input.bits);
        value = ptx_mix(value, input);
        value.bits = is_symmetric ? sum : value.bits;
    }
    if (!value.taint)
        value = (struct ptx_value){value.bits, thread->at, FROM_OPAQUE};
    for (const char *letter = instruction->mnemonic; *letter; letter++)
        value.bits = value.bits * 31 + *letter;
    if (instruction->opcode > PTX_OPAQUE)
        value = ptx_fresh(run, value.taint, value.origin);
    ptx_write_all(run, thread, value);
}

static void pack(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t width = instruction->width / instruction->input_count;
    struct ptx_value whole = {0};
    for (uint32_t i = 0; i < instruction->input_count; i++) {
        struct ptx_value part = ptx_input(run, thread, i);
        if (part.taint || whole.taint)
            whole = ptx_mix(whole, part);
        else
            whole.bits |= ptx_truncate(part.bits, width) << i * width;
    }
    ptx_write(run, thread, 0, whole);
}

static void unpack(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    struct ptx_value whole = ptx_input(run, thread, 0);
    uint32_t width = instruction->width / instruction->output_count;
    for (uint32_t i = 0; i < instruction->output_count; i++)
        ptx_write(run, thread, i,
                  whole.taint ? ptx_mix(whole, ptx_known(i)) : ptx_known(whole.bits >> i * width));
}

/* Whether one known operand decides the result, as false does in an `and`. */
static bool absorbs(enum ptx_opcode opcode, uint32_t width, struct ptx_value value)
{
    return !value.taint && (opcode == PTX_AND || opcode == PTX_OR) &&
           !ptx_truncate(opcode == PTX_AND ? value.bits : ~value.bits, width);
}

static struct ptx_value combine_truths(enum ptx_opcode opcode, struct ptx_value one,
                                       struct ptx_value other)
{
    if (absorbs(opcode, 1, one) || absorbs(opcode, 1, other))
        return ptx_known(opcode == PTX_OR);
    if (one.taint || other.taint)
        return ptx_mix(ptx_mix(one, other), ptx_known(opcode));
    return ptx_known(opcode == PTX_XOR ? (one.bits ^ other.bits) & 1 : opcode == PTX_AND);
}

static void compare(struct ptx_run *run, struct ptx_thread *thread,
                    const struct ptx_value inputs[4])
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    struct ptx_value truth = ptx_mix(ptx_mix(inputs[0], inputs[1]), ptx_known(instruction->mode));
    if (!truth.taint)
        ptx_compute(instruction, PTX_COMPARE, (uint64_t[4]){inputs[0].bits, inputs[1].bits},
                    &truth.bits);
    for (uint32_t i = 0; i < instruction->output_count; i++, truth.bits ^= 1)
        ptx_write(run, thread, i,
                  instruction->combine ? combine_truths(instruction->combine, truth, inputs[2])
                                       : truth);
}

/* False where the result is not known. */
static bool compute_known(const struct ptx_instruction *instruction, const uint64_t bits[4],
                          uint64_t *result)
{
    uint64_t window = window_of(instruction->space);
    switch (instruction->opcode) {
    case PTX_TO_GENERIC:
        *result = window ? window + (int32_t)bits[0] : bits[0];
        return true;
    case PTX_FROM_GENERIC:
        *result = bits[0] - window;
        return true;
    case PTX_IS_IN_SPACE:
        *result = ptx_space_of(bits[0]) == instruction->space;
        return true;
    case PTX_MAP_TO_BLOCK: /* with no rank, an address is in the thread's own block */
        *result = (window ? 0 : SHARED_WINDOW) + ptx_offset_in_block(bits[0]) +
                  (((uint64_t)(uint32_t)bits[1] + 1) << RANK_SHIFT);
        return (uint32_t)bits[1] < PTX_MOST_CLUSTER_BLOCKS;
    default:
        return ptx_compute(instruction, instruction->opcode, bits, result);
    }
}

static void compute(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    enum ptx_opcode opcode = instruction->opcode;
    struct ptx_value inputs[4] = {0};
    uint64_t bits[4] = {0}, result;
    bool is_known = true;
    for (uint32_t i = 0; i < instruction->input_count; i++) {
        inputs[i] = ptx_input(run, thread, i);
        bits[i] = inputs[i].bits;
        is_known &= !inputs[i].taint;
    }
    if (opcode == PTX_COMPARE)
        compare(run, thread, inputs);
    else if (opcode == PTX_SELECT)
        ptx_write(run, thread, 0,
                  inputs[2].taint ? ptx_either(inputs[2], inputs[0], inputs[1])
                                  : inputs[!(bits[2] & 1)]);
    else if (is_known && compute_known(instruction, bits, &result))
        ptx_write(run, thread, 0, ptx_known(result));
    else if (absorbs(opcode, instruction->width, inputs[0]))
        ptx_write(run, thread, 0, inputs[0]);
    else if (absorbs(opcode, instruction->width, inputs[1]))
        ptx_write(run, thread, 0, inputs[1]);
    else
        leave_unknown(run, thread);
}

void ptx_run_computation(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    if (!instruction->needs_value)
        return;
    if (instruction->opcode == PTX_MOVE)
        ptx_write(run, thread, 0, ptx_input(run, thread, 0));
    else if (instruction->opcode == PTX_PACK)
        pack(run, thread);
    else if (instruction->opcode == PTX_UNPACK)
        unpack(run, thread);
    else if (instruction->opcode < PTX_OPAQUE)
        compute(run, thread);
    else
        leave_unknown(run, thread);
}
