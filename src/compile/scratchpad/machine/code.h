/* Machine code before scheduling: the machine's operations over blocks of scratch that have no
 * addresses yet.
 *
 * A block has any width, and an operand is a place in one. Words carry dependencies and liveness,
 * so many operations may write one block, and a window is a block that is written repeatedly.
 * The operations are in an order that is right for scratch; versions order memory.
 */
#ifndef COMPILE_SCRATCHPAD_MACHINE_CODE_H
#define COMPILE_SCRATCHPAD_MACHINE_CODE_H

#include "compile/scratchpad/plan/plan.h"

struct operand {
    uint32_t block; /* 0 where there is none */
    uint32_t offset;
};

struct block {
    uint32_t width;
    bool is_rewritten;   /* some word may be written after it has been read */
    bool starts_as_zero; /* some word is read before any write, so its scratch must be unused */
};

struct operation {
    uint8_t opcode; /* an enum vliw_opcode; the operands are in its order */
    bool has_known_address;
    uint32_t live_lanes; /* a bit for each lane that matters; 1 in a scalar operation */
    struct operand operands[VLIW_MOST_OPERANDS];
    uint32_t value;        /* a constant, or a known address */
    uint32_t first, count; /* the words of memory that it may touch and that matter */
    uint32_t version;      /* as in the IR */
    uint32_t origin;
};

struct code {
    struct arena *arena; /* its own */
    uint32_t lanes, memory_words;
    ARRAY(struct operation) operations;
    ARRAY(struct block) blocks;
    uint32_t moves;      /* broadcasts, and vectors copied together from scattered words */
    uint32_t zero_block; /* one word that is never written; or 0 */
};

struct code *code_create(uint32_t lanes, uint32_t memory_words);
struct code *code_copy(const struct code *code);
void code_destroy(struct code *code);
struct operand code_add_block(struct code *code, uint32_t width);

static inline struct operand operand_plus(struct operand operand, uint32_t words)
{
    return (struct operand){operand.block, operand.offset + words};
}

static inline bool operation_writes(const struct operation *operation, int position)
{
    enum vliw_operand kind = vliw_operations[operation->opcode].operands[position];
    return kind == VLIW_WRITES_WORD || kind == VLIW_WRITES_VECTOR;
}

/* The words that an operation touches through one operand, as bits from the operand's offset. A
 * vector is written whole, and read only in its live lanes. */
static inline uint32_t operation_words(const struct code *code, const struct operation *operation,
                                       int position)
{
    switch (vliw_operations[operation->opcode].operands[position]) {
    case VLIW_WRITES_VECTOR:
        return low_mask(code->lanes);
    case VLIW_READS_VECTOR:
        return operation->live_lanes;
    default:
        return operation->operands[position].block != 0;
    }
}

/* Selects instructions for a graph whose lookups are lowered. */
struct code *code_select(const struct pass_context *context, const struct ir *ir,
                         const struct plan *plan);

/* Makes up to `count` constants by one operation on earlier ones: with `spares_scratch`, only on
 * the latest few. */
void code_derive_constants(const struct pass_context *context, struct code *code, uint32_t count,
                           bool spares_scratch);

/* The operations in the given order, with at most `budget` words live at any point of it: values
 * are made again, or wait in workspace. NULL where that cannot be done. */
struct code *code_spill(const struct pass_context *context, const struct code *code,
                        const uint32_t *order, uint32_t budget);

#endif
