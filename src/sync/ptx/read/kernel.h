/* One kernel of a PTX file: a flat list of instructions, with its calls inlined and its names
 * resolved. Only what bears on shared memory is told apart. */
#ifndef SYNC_PTX_READ_KERNEL_H
#define SYNC_PTX_READ_KERNEL_H

#include "sync/trace/trace.h"

enum {
    PTX_MOST_INSTRUCTIONS = 1000000,
    PTX_MOST_REGISTERS = 4000000,
    PTX_MOST_PARAMETER_BYTES = 32764,
    PTX_MOST_LOCAL_BYTES = 512 << 10,
    PTX_MOST_SHARED_BYTES = 227 << 10,
    WARP_LANES = 32,
    WARPGROUP_THREADS = 128
};

/* Addresses are made up. A generic one is a window plus an address in that window's space. The
 * kernel's parameters lie in the local space, far above the stack. */
#define SHARED_WINDOW ((uint64_t)1 << 60)
#define LOCAL_WINDOW ((uint64_t)2 << 60)
#define GLOBAL_VARIABLES ((uint64_t)1 << 44)
enum { PARAMETER_BASE = 1 << 30 };

/* After each is the order of its inputs. One in brackets may be OPERAND_NONE. */
enum ptx_opcode {
    /* Functions of their inputs, as in the ISA. */
    PTX_MOVE,
    PTX_PACK,
    PTX_UNPACK,
    PTX_ADD,
    PTX_SUBTRACT,
    PTX_MULTIPLY, /* a, b, and the addend of a mad */
    PTX_DIVIDE,
    PTX_REMAINDER,
    PTX_ABSOLUTE,
    PTX_NEGATE,
    PTX_MINIMUM,
    PTX_MAXIMUM,
    PTX_AND,
    PTX_OR,
    PTX_XOR,
    PTX_NOT,
    PTX_LOOKUP, /* lop3 */
    PTX_SHIFT_LEFT,
    PTX_SHIFT_RIGHT,
    PTX_FUNNEL,
    PTX_EXTRACT,
    PTX_INSERT,
    PTX_COUNT_ONES,
    PTX_COUNT_ZEROS,
    PTX_FIND_BIT,
    PTX_REVERSE,
    PTX_PERMUTE,
    PTX_COMPARE,
    PTX_SELECT,
    PTX_CONVERT,
    PTX_TO_GENERIC,
    PTX_FROM_GENERIC,
    PTX_IS_IN_SPACE,
    PTX_MAP_TO_BLOCK,
    PTX_OPAQUE,  /* one that is not computed, such as floating point */
    PTX_VARYING, /* the same, where equal inputs need not give equal results */

    /* Among the lanes of a warp. The mask is the last input. */
    PTX_SHUFFLE,
    PTX_VOTE,
    PTX_MATCH,
    PTX_REDUCE,
    PTX_ELECT,

    PTX_NOTHING,
    PTX_BRANCH, /* with inputs, it is taken where the two are equal */
    PTX_EXIT,
    PTX_TRAP,

    PTX_LOAD,         /* address */
    PTX_STORE,        /* address, values */
    PTX_ATOMIC,       /* address */
    PTX_MATRIX_LOAD,  /* address */
    PTX_MATRIX_STORE, /* address, values */
    PTX_TILE_LOAD,    /* wmma: address, stride */
    PTX_TILE_STORE,

    /* Those from here on synchronise, or start asynchronous work. */
    PTX_BARRIER,        /* number, [threads], [predicate] */
    PTX_BARRIER_ARRIVE, /* number, threads, [] */
    PTX_WARP_BARRIER,   /* mask */
    PTX_CLUSTER_ARRIVE,
    PTX_CLUSTER_WAIT,
    PTX_MBARRIER_INIT,       /* address, count */
    PTX_MBARRIER_INVALIDATE, /* address */
    PTX_MBARRIER_EXPECT,     /* address, bytes */
    PTX_MBARRIER_ARRIVE,     /* address, count, bytes */
    PTX_MBARRIER_WAIT,       /* address, parity or token */
    PTX_COPY,                /* destination, bytes, source */
    PTX_COPY_ARRIVE,         /* address */
    PTX_BULK_COPY,           /* [destination], [source], bytes or map, [mbarrier], [mask] */
    PTX_STORE_ASYNC,         /* st.async and red.async: address, mbarrier */
    PTX_MULTIPLY_ASYNC,      /* wgmma: [descriptor of A], descriptor of B, registers of A */
    PTX_REGISTER_FENCE,      /* wgmma.fence */
    PTX_COMMIT,
    PTX_GROUP_WAIT, /* groups left pending */
    PTX_PROXY_FENCE,
    PTX_MEMORY_FENCE,
    PTX_UNSUPPORTED
};

enum ptx_space { SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_PARAMETER };

/* What does a thread's work on shared memory. */
enum ptx_unit {
    UNIT_THREAD,
    UNIT_COPY,
    UNIT_ASYNC_STORE,
    UNIT_BULK_LOAD, /* this and the rest use the async proxy */
    UNIT_BULK_STORE,
    UNIT_WGMMA,
    UNIT_COUNT
};

/* Whether each of a unit's operations reports by itself to an mbarrier. */
static inline bool ptx_completes_on_mbarrier(enum ptx_unit unit)
{
    return unit == UNIT_ASYNC_STORE || unit == UNIT_BULK_LOAD;
}

/* Of the memory model. Those wider than a cluster are the same to shared memory. */
enum ptx_scope_kind { SCOPE_NONE, SCOPE_BLOCK, SCOPE_CLUSTER };

/* The variants of several opcodes. */
enum ptx_mode {
    MODE_PLAIN,
    MODE_HIGH,
    MODE_WIDE,
    MODE_EQUAL,
    MODE_UNEQUAL,
    MODE_LESS,
    MODE_AT_MOST,
    MODE_GREATER,
    MODE_AT_LEAST,
    MODE_UP,
    MODE_DOWN,
    MODE_BUTTERFLY,
    MODE_INDEX,
    MODE_ALL,
    MODE_ANY,
    MODE_UNIFORM,
    MODE_BALLOT,
    MODE_COUNT,
    MODE_LEFT,
    MODE_SHIFT_AMOUNT,
    MODE_VOLATILE,
    MODE_ATOMIC,
    MODE_RELAXED,
    MODE_DROP,
    MODE_NO_INCREMENT,
    MODE_TENSOR,
    MODE_COMMIT_FIRST
};

/* Special registers, numbered as names.c lists them. Each of the first eight has an x, y and z. */
enum ptx_special {
    SPECIAL_BLOCK = 6, /* %ctaid.x, which follows %tid and %ntid */
    SPECIAL_RANK = 24, /* the first with no axes */
    SPECIAL_DYNAMIC_BYTES = 32,
    SPECIAL_UNKNOWN /* such as a clock */
};

enum operand_kind {
    OPERAND_NONE,
    OPERAND_REGISTER,
    OPERAND_CONSTANT,
    OPERAND_SPECIAL,
    OPERAND_DYNAMIC /* in dynamic shared memory; a constant once that has its place */
};

struct ptx_operand {
    uint64_t bits;   /* a constant, or what is added to a register */
    uint32_t number; /* of a register, or a special one */
    uint8_t kind;
    uint8_t space; /* of the variable that it names */
    uint8_t group; /* its position among the commas, which the items of a vector share */
    bool is_negated;
};

struct ptx_instruction {
    uint8_t opcode, mode, space, unit;
    uint8_t width, result_width; /* in bits */
    uint8_t combine;             /* the opcode by which setp or redux combines, or 0 */
    uint8_t releases, acquires;  /* at which scope */
    bool is_signed, is_result_signed, clamps, is_sparse;
    bool is_aligned; /* a barrier that all lanes of a warp must reach by this very instruction */
    bool is_transposed[2];
    uint16_t output_count, input_count;
    uint16_t rows, columns; /* of a matrix; `columns` is also the length of a vector */
    uint32_t operands;      /* the first of its outputs, which its inputs follow */
    struct ptx_operand guard;
    uint32_t target, statement;
    int line;
    const char *mnemonic;
    /* From the slice: */
    bool is_kept, needs_value, gives_pointer, touches_fragment;
    uint32_t join;      /* its immediate post-dominator, or NONE */
    uint32_t next_kept; /* itself, or the first that is kept on every path from it */
};

/* One operation of the source, however many copies of it unrolling has made. */
struct ptx_statement {
    struct place place;  /* in the kernel's own file */
    struct place origin; /* where it was inlined from, if that is elsewhere */
    bool has_twins;      /* several threads were seen to store to one address by it */
};

struct ptx_variable {
    const char *name;
    uint32_t address, bytes, alignment; /* the last as it is declared */
    bool is_dynamic;
};

struct ptx_parameter {
    const char *name;
    uint32_t offset, bytes;
    bool is_float, is_pointer, is_aggregate;
};

struct ptx_kernel {
    const char *name, *path;
    ARRAY(struct ptx_instruction) code; /* the last is the one PTX_EXIT */
    ARRAY(struct ptx_operand) operands;
    ARRAY(struct ptx_statement) statements;
    ARRAY(struct ptx_variable) shared; /* by address */
    ARRAY(struct ptx_parameter) parameters;
    uint32_t register_count, local_bytes;
    uint32_t required_block[3], greatest_block[3], cluster[3]; /* 0 where it does not say */
    bool has_source_lines, needs_cluster, is_from_triton;
    /* From the slice: where each register is in a thread's state, or NONE. */
    uint32_t *slots;
    uint32_t slot_count;
    /* The same for fragments: registers that a wgmma names, or that are moved to or from those. */
    uint32_t *fragments;
    uint32_t fragment_count;
    bool keeps_local_values;
};

static inline const struct ptx_operand *ptx_outputs(const struct ptx_kernel *kernel,
                                                    const struct ptx_instruction *instruction)
{
    return kernel->operands.items + instruction->operands;
}

static inline const struct ptx_operand *ptx_inputs(const struct ptx_kernel *kernel,
                                                   const struct ptx_instruction *instruction)
{
    return ptx_outputs(kernel, instruction) + instruction->output_count;
}

static inline const struct ptx_statement *ptx_statement_of(const struct ptx_kernel *kernel,
                                                           uint32_t instruction)
{
    return &kernel->statements.items[kernel->code.items[instruction].statement];
}

static inline int ptx_line_of(const struct ptx_kernel *kernel, uint32_t instruction)
{
    return ptx_statement_of(kernel, instruction)->place.line;
}

static inline bool ptx_is_conditional(const struct ptx_instruction *branch)
{
    return branch->guard.kind != OPERAND_NONE || branch->input_count;
}

#endif
