/* Machine code with loops, before it is scheduled: instructions on virtual registers, in SSA form,
 * in a tree of loops like that of region/region.h. A target's selector builds it, and nothing here
 * knows which target that is. */
#ifndef COMPILE_CODE_CODE_H
#define COMPILE_CODE_CODE_H

#include "base/array.h"
#include "base/error.h"

/* A row of the target's table of instructions: see machine.h. */
struct opcode;

/* A virtual register is `width` adjacent registers of one file, such as a pair. An operand may name
 * only some of them. A zeroed operand is none. */
struct operand {
    enum { OPERAND_NONE, OPERAND_REGISTER, OPERAND_NUMBER, OPERAND_SYMBOL, OPERAND_FRAME } kind;
    uint32_t id; /* of the virtual register, the symbol, or the slot of the frame */
    uint8_t first, width;
    int64_t number; /* an immediate; or the bytes that are added to a symbol or a slot */
};

struct virtual_register {
    uint8_t file, width;
};

enum { MOST_RESULTS = 2, MOST_INPUTS = 8 };

/* Results and inputs are each in the order of the opcode's syntax. A register that the machine both
 * reads and writes, such as an accumulator or a pointer that steps on, is an input and a result.
 * The input stays valid: the back end copies it if it has to. An instruction that stores nothing
 * and whose results are not used is dropped, unless it is volatile. */
struct instruction {
    const struct opcode *opcode; /* NULL joins its inputs into one wide register, lowest first */
    struct operand results[MOST_RESULTS], inputs[MOST_INPUTS];
    const void *access; /* for a load or a store: what `distance` takes; NULL conflicts with none */
    bool is_volatile;
    struct place place;
};

/* `start` and `result` are whole registers of their own. `initial` and `next` are any registers. */
struct variable {
    struct operand start, initial, next, result;
};

struct step {
    struct instruction *instruction; /* or else: */
    struct code_loop *loop;
};

struct code_loop {
    enum {
        LOOP_ONCE,    /* the routine's body */
        LOOP_IF,      /* `control` is a truth value, made before it */
        LOOP_COUNTED, /* `control` is the count of trips: a number, or a register made before it */
        LOOP_WHILE,   /* `control` is a truth value that each trip makes: 1 for another trip */
    } kind;
    struct operand control;
    uint32_t least_trips, most_trips;
    double expected_trips; /* for estimates; of an `if`, the chance that it runs */
    ARRAY(struct variable) variables;
    ARRAY(struct step) steps;
    const void *source; /* the selector's own, for `distance` and for reports */
    struct place place;
};

struct frame_slot {
    uint32_t bytes, alignment;
};

#define NO_CONFLICT UINT32_MAX

struct loop_code {
    struct arena *arena;
    ARRAY(struct virtual_register) registers;
    ARRAY(struct frame_slot) slots;
    ARRAY(const char *) symbols;
    ARRAY(struct operand) parameters; /* registers that the caller sets, as the ABI says */
    struct operand returned;
    struct code_loop body;

    /* The least d, from `least` on, such that access `later` in trip t + d of `loop` may touch a
     * byte that `earlier` touched in trip t; or NO_CONFLICT. Both are steps of `loop` itself, and
     * one of them is a store. With no `loop` they are any two, and 0 says that they may ever touch
     * the same byte. */
    uint32_t (*distance)(const struct code_loop *loop, const void *earlier, const void *later,
                         uint32_t least);
};

static inline struct operand number_operand(int64_t number)
{
    return (struct operand){OPERAND_NUMBER, .number = number};
}

static inline struct operand part_of(struct operand whole, unsigned first, unsigned width)
{
    return (struct operand){OPERAND_REGISTER, whole.id, whole.first + first, width};
}

static inline struct operand new_register(struct loop_code *code, unsigned file, unsigned width)
{
    array_push(code->arena, &code->registers, (struct virtual_register){file, width});
    return (struct operand){OPERAND_REGISTER, code->registers.count - 1, 0, width};
}

#endif
