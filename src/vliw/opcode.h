/* The instruction set: each operation's names, its operands, and the words that it touches. */
#ifndef VLIW_OPCODE_H
#define VLIW_OPCODE_H

#include <stdbool.h>
#include <stdint.h>

enum vliw_opcode {
    /* Unsigned arithmetic: d a b. */
    VLIW_ADD,
    VLIW_SUBTRACT,
    VLIW_MULTIPLY,
    VLIW_DIVIDE,
    VLIW_DIVIDE_UP,
    VLIW_REMAINDER,
    VLIW_XOR,
    VLIW_AND,
    VLIW_OR,
    VLIW_SHIFT_LEFT,
    VLIW_SHIFT_RIGHT,
    VLIW_LESS,
    VLIW_EQUAL,
    /* The same by lane, in the same order. */
    VLIW_VECTOR_ADD,
    VLIW_VECTOR_SUBTRACT,
    VLIW_VECTOR_MULTIPLY,
    VLIW_VECTOR_DIVIDE,
    VLIW_VECTOR_DIVIDE_UP,
    VLIW_VECTOR_REMAINDER,
    VLIW_VECTOR_XOR,
    VLIW_VECTOR_AND,
    VLIW_VECTOR_OR,
    VLIW_VECTOR_SHIFT_LEFT,
    VLIW_VECTOR_SHIFT_RIGHT,
    VLIW_VECTOR_LESS,
    VLIW_VECTOR_EQUAL,

    VLIW_BROADCAST,     /* d source */
    VLIW_MULTIPLY_ADD,  /* d a b c: a * b + c by lane */
    VLIW_CONST,         /* d k */
    VLIW_LOAD,          /* d address */
    VLIW_LOAD_OFFSET,   /* d address k: a load with k added to both operands */
    VLIW_VECTOR_LOAD,   /* d address */
    VLIW_STORE,         /* address source */
    VLIW_VECTOR_STORE,  /* address source */
    VLIW_SELECT,        /* d condition if_nonzero if_zero */
    VLIW_VECTOR_SELECT, /* the same by lane */
    VLIW_ADD_IMMEDIATE, /* d a k */
    VLIW_JUMP,          /* k */
    VLIW_JUMP_IF,       /* condition k */
    VLIW_JUMP_IF_BY,    /* condition k: counted from the next bundle */
    VLIW_JUMP_INDIRECT, /* a */
    VLIW_HALT,
    VLIW_PAUSE,
    VLIW_TRACE_WRITE, /* a */
    VLIW_CORE_ID,     /* d */
    VLIW_OPCODE_COUNT
};

enum { VLIW_ARITHMETIC_COUNT = VLIW_VECTOR_ADD, VLIW_MOST_OPERANDS = 4, VLIW_WORD_BITS = 32 };

enum vliw_operand {
    VLIW_NO_OPERAND,
    VLIW_WRITES_WORD,
    VLIW_WRITES_VECTOR,
    VLIW_READS_WORD,
    VLIW_READS_VECTOR,
    VLIW_CONSTANT, /* a word's bits */
    VLIW_DISTANCE, /* a signed count of scratch words or of bundles */
};

/* What an operation does besides reading and writing scratch. */
enum vliw_effect { VLIW_PURE, VLIW_READS_MEMORY, VLIW_WRITES_MEMORY, VLIW_CONTROLS };

struct vliw_operation {
    const char *name;     /* unique; machine files use it */
    const char *spelling; /* in a program, where the engine tells a vector "+" from a scalar one */
    int operand_count;
    enum vliw_operand operands[VLIW_MOST_OPERANDS];
    enum vliw_effect effect;
    bool is_vector;
};

extern const struct vliw_operation vliw_operations[VLIW_OPCODE_COUNT];

/* The opcode with this unique name, or VLIW_OPCODE_COUNT. */
enum vliw_opcode vliw_opcode_named(const char *name);

static inline bool vliw_is_vector_operand(enum vliw_operand kind)
{
    return kind == VLIW_WRITES_VECTOR || kind == VLIW_READS_VECTOR;
}

static inline bool vliw_is_vector_arithmetic(enum vliw_opcode opcode)
{
    return opcode >= VLIW_VECTOR_ADD && opcode <= VLIW_VECTOR_EQUAL;
}

/* These two are for arithmetic only. */
static inline enum vliw_opcode vliw_vector_form(enum vliw_opcode scalar)
{
    return scalar + VLIW_ARITHMETIC_COUNT;
}

static inline enum vliw_opcode vliw_scalar_form(enum vliw_opcode vector)
{
    return vector - VLIW_ARITHMETIC_COUNT;
}

static inline bool vliw_divides(enum vliw_opcode scalar)
{
    return scalar == VLIW_DIVIDE || scalar == VLIW_DIVIDE_UP || scalar == VLIW_REMAINDER;
}

/* Scalar arithmetic. A divisor must not be zero. */
static inline uint32_t vliw_evaluate(enum vliw_opcode scalar, uint32_t left, uint32_t right)
{
    switch (scalar) {
    case VLIW_ADD:
        return left + right;
    case VLIW_SUBTRACT:
        return left - right;
    case VLIW_MULTIPLY:
        return left * right;
    case VLIW_DIVIDE:
        return left / right;
    case VLIW_DIVIDE_UP:
        return left / right + (left % right != 0);
    case VLIW_REMAINDER:
        return left % right;
    case VLIW_XOR:
        return left ^ right;
    case VLIW_AND:
        return left & right;
    case VLIW_OR:
        return left | right;
    case VLIW_SHIFT_LEFT:
        return right < VLIW_WORD_BITS ? left << right : 0;
    case VLIW_SHIFT_RIGHT:
        return right < VLIW_WORD_BITS ? left >> right : 0;
    case VLIW_LESS:
        return left < right;
    default:
        return left == right;
    }
}

#endif
