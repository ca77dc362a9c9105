/* The RISC-V decoder: RV64GC here, and the vector extension in riscv_vector.c. The bit-manipulation
 * extensions need nothing of their own, since they use the formats of the base. */
#include "profile/decode/riscv.h"

enum { NONE = RISCV_ZERO, COMPRESSED_WORD = 2 /* as in c.lw, c.sw, c.lwsp and c.swsp */ };

static struct operation *add(struct instruction *out, enum operation_kind kind, unsigned target,
                             unsigned first, unsigned second)
{
    struct operation *operation = profile_operation_add(out, kind);
    riscv_use(&operation->targets, target);
    riscv_use(&operation->sources, first);
    riscv_use(&operation->sources, second);
    return operation;
}

static bool compute(struct instruction *out, unsigned target, unsigned first, unsigned second)
{
    add(out, OPERATION_COMPUTE, target, first, second);
    return true;
}

/* The size is put right once the format is known. */
static void note_access(struct instruction *out, unsigned base, unsigned data)
{
    out->sole_access_bytes = sizeof(uint64_t);
    out->traits |= base == RISCV_SP ? TRAIT_STACK : base == RISCV_S0 ? TRAIT_FRAME : 0;
    if (data != RISCV_ZERO && data != RISCV_RA)
        out->traits |= TRAIT_MOVES_DATA;
}

static bool load(struct instruction *out, unsigned target, unsigned base)
{
    add(out, OPERATION_LOAD, target, base, NONE);
    note_access(out, base, target);
    return true;
}

static bool store(struct instruction *out, unsigned data, unsigned base)
{
    add(out, OPERATION_STORE, NONE, base, data);
    note_access(out, base, data);
    return true;
}

static bool branch(struct instruction *out, unsigned first, unsigned second)
{
    add(out, OPERATION_CONTROL, NONE, first, second);
    out->flow = FLOW_BRANCH;
    return true;
}

static bool is_link(unsigned number)
{
    return number == RISCV_RA || number == RISCV_T0;
}

/* The link is the next address, whatever the target was computed from. */
static bool jump(struct instruction *out, unsigned link, unsigned base)
{
    add(out, OPERATION_CONTROL, base == NONE ? link : NONE, base, NONE);
    if (link != NONE && base != NONE)
        add(out, OPERATION_COPY, link, NONE, NONE);
    out->flow = is_link(link)   ? FLOW_CALL
                : is_link(base) ? FLOW_RETURN
                : base != NONE  ? FLOW_INDIRECT
                                : FLOW_JUMP;
    return true;
}

static bool decode_atomic(struct riscv_word word, struct instruction *out)
{
    enum { SWAP = 1, LOAD_RESERVED = 2, STORE_CONDITIONAL = 3 };
    unsigned function = bit_field(word.bits, 27, 5);
    if (function == LOAD_RESERVED)
        return load(out, word.rd, word.rs1);
    if (function == STORE_CONDITIONAL) {
        add(out, OPERATION_STORE, NONE, word.rs1, word.rs2);
        add(out, OPERATION_COPY, word.rd, word.rs1, NONE);
        return true;
    }
    out->traits |= TRAIT_ATOMIC;
    add(out, OPERATION_LOAD, LOADED, word.rs1, NONE);
    if (function != SWAP)
        compute(out, COMPUTED, LOADED, word.rs2);
    add(out, OPERATION_STORE, NONE, word.rs1, function == SWAP ? word.rs2 : COMPUTED);
    add(out, OPERATION_COPY, word.rd, LOADED, NONE);
    return true;
}

static bool decode_register(struct riscv_word word, struct instruction *out)
{
    enum { MULTIPLY_OR_DIVIDE = 1, FIRST_DIVIDE = 4, SUBTRACT = 0x20, XOR = 4 };
    unsigned funct7 = bit_field(word.bits, 25, 7);
    bool gives_zero = word.rs1 == word.rs2 && ((funct7 == SUBTRACT && word.funct3 == 0) ||
                                               (funct7 == 0 && word.funct3 == XOR));
    if (gives_zero)
        return compute(out, word.rd, NONE, NONE);
    struct operation *operation = add(out, OPERATION_COMPUTE, word.rd, word.rs1, word.rs2);
    if (funct7 == MULTIPLY_OR_DIVIDE)
        operation->latency = word.funct3 >= FIRST_DIVIDE ? LATENCY_DIVIDE : LATENCY_MULTIPLY;
    return true;
}

static struct operation *add_float(struct riscv_word word, unsigned second, unsigned flops,
                                   struct instruction *out)
{
    bool is_double = bit_field(word.bits, 25, 2) == 1;
    *(is_double ? &out->double_flops : &out->single_flops) = flops;
    struct operation *operation =
        add(out, OPERATION_COMPUTE, RISCV_F0 + word.rd, RISCV_F0 + word.rs1, second);
    operation->latency = LATENCY_FLOAT;
    return operation;
}

static bool decode_float(struct riscv_word word, struct instruction *out)
{
    enum {
        ADD,
        SUBTRACT,
        MULTIPLY,
        DIVIDE,
        SIGN,
        EXTREME,
        CONVERT = 0x08,
        ROOT = 0x0B,
        COMPARISON = 0x14,
        TO_INTEGER = 0x18,
        FROM_INTEGER = 0x1A,
        MOVE_TO_INTEGER = 0x1C,
        MOVE_FROM_INTEGER = 0x1E
    };
    unsigned first = RISCV_F0 + word.rs1, second = RISCV_F0 + word.rs2;
    unsigned function = bit_field(word.bits, 27, 5);
    switch (function) {
    case ADD:
    case SUBTRACT:
    case MULTIPLY:
    case EXTREME:
        add_float(word, second, 1, out);
        return true;
    case DIVIDE:
    case ROOT:
        add_float(word, function == ROOT ? NONE : second, 1, out)->latency = LATENCY_DIVIDE;
        return true;
    case CONVERT:
        add_float(word, NONE, 0, out);
        return true;
    case SIGN:
        return compute(out, RISCV_F0 + word.rd, first, second);
    case COMPARISON:
        return compute(out, word.rd, first, second);
    case TO_INTEGER:
    case MOVE_TO_INTEGER:
        return compute(out, word.rd, first, NONE);
    case FROM_INTEGER:
    case MOVE_FROM_INTEGER:
        return compute(out, RISCV_F0 + word.rd, word.rs1, NONE);
    default:
        return false;
    }
}

static bool decode_system(struct riscv_word word, struct instruction *out)
{
    enum { HAS_IMMEDIATE = 4, CSR_VL = 0xC20, CSR_VTYPE = 0xC21 };
    if (word.funct3 == 0) {
        struct operation *call = add(out, OPERATION_COMPUTE, RISCV_A0, NONE, NONE);
        for (unsigned argument = RISCV_A0; argument <= RISCV_A7; argument++)
            riscv_use(&call->sources, argument);
        out->flow = FLOW_SYSTEM_CALL;
        return true;
    }
    unsigned csr = bit_field(word.bits, 20, 12);
    return compute(out, word.rd, word.funct3 & HAS_IMMEDIATE ? NONE : word.rs1,
                   csr == CSR_VL || csr == CSR_VTYPE ? RISCV_VECTOR_LENGTH : NONE);
}

static bool decode_word(struct riscv_word word, uint32_t *mode, struct instruction *out)
{
    bool is_scalar_width = word.funct3 >= 1 && word.funct3 <= 3;
    switch (word.opcode) {
    case OPCODE_LOAD:
        return load(out, word.rd, word.rs1);
    case OPCODE_STORE:
        return store(out, word.rs2, word.rs1);
    case OPCODE_LOAD_FP:
        return is_scalar_width ? load(out, RISCV_F0 + word.rd, word.rs1)
                               : profile_riscv_vector(word, mode, out);
    case OPCODE_STORE_FP:
        return is_scalar_width ? store(out, RISCV_F0 + word.rs2, word.rs1)
                               : profile_riscv_vector(word, mode, out);
    case OPCODE_VECTOR:
        return profile_riscv_vector(word, mode, out);
    case OPCODE_FENCE:
        return compute(out, NONE, NONE, NONE);
    case OPCODE_IMMEDIATE:
    case OPCODE_IMMEDIATE_32:
        return compute(out, word.rd, word.rs1, NONE);
    case OPCODE_AUIPC:
    case OPCODE_LUI:
        return compute(out, word.rd, NONE, NONE);
    case OPCODE_REGISTER:
    case OPCODE_REGISTER_32:
        return decode_register(word, out);
    case OPCODE_ATOMIC:
        return decode_atomic(word, out);
    case OPCODE_FMADD:
    case OPCODE_FMSUB:
    case OPCODE_FNMSUB:
    case OPCODE_FNMADD:
        riscv_use(&add_float(word, RISCV_F0 + word.rs2, 2, out)->sources,
                  RISCV_F0 + bit_field(word.bits, 27, 5));
        return true;
    case OPCODE_FLOAT:
        return decode_float(word, out);
    case OPCODE_BRANCH:
        return branch(out, word.rs1, word.rs2);
    case OPCODE_JALR:
        return jump(out, word.rd, word.rs1);
    case OPCODE_JAL:
        return jump(out, word.rd, NONE);
    case OPCODE_SYSTEM:
        return decode_system(word, out);
    default:
        return false;
    }
}

/* c.srli, c.srai and c.andi have one source; c.sub to c.addw have two. */
static bool decode_compressed_arithmetic(uint32_t bits, unsigned first, unsigned second,
                                         struct instruction *out)
{
    enum { TWO_SOURCES = 3, SUBTRACT = 0, XOR = 1 };
    if (bit_field(bits, 10, 2) != TWO_SOURCES)
        return compute(out, first, first, NONE);
    unsigned function = bit_field(bits, 5, 2);
    bool is_32_bits = bit_field(bits, 12, 1);
    bool gives_zero = first == second && (function == SUBTRACT || (function == XOR && !is_32_bits));
    return gives_zero ? compute(out, first, NONE, NONE) : compute(out, first, first, second);
}

/* c.jr, c.mv, c.ebreak, c.jalr and c.add. */
static bool decode_compressed_jump(uint32_t bits, unsigned rd, unsigned rs2,
                                   struct instruction *out)
{
    bool links_or_adds = bit_field(bits, 12, 1);
    if (rs2 != NONE)
        return compute(out, rd, links_or_adds ? rd : NONE, rs2);
    return rd == NONE ? compute(out, NONE, NONE, NONE)
                      : jump(out, links_or_adds ? RISCV_RA : NONE, rd);
}

static bool decode_compressed(uint32_t bits, struct instruction *out)
{
    unsigned rd = bit_field(bits, 7, 5), rs2 = bit_field(bits, 2, 5);
    unsigned high = RISCV_S0 + bit_field(bits, 7, 3), low = RISCV_S0 + bit_field(bits, 2, 3);
    /* In octal: the quadrant, then the function. */
    switch (bit_field(bits, 0, 2) << 3 | bit_field(bits, 13, 3)) {
    case 000: /* c.addi4spn */
        return bits != 0 && compute(out, low, RISCV_SP, NONE);
    case 001: /* c.fld */
        return load(out, RISCV_F0 + low, high);
    case 002: /* c.lw */
    case 003: /* c.ld */
        return load(out, low, high);
    case 005: /* c.fsd */
        return store(out, RISCV_F0 + low, high);
    case 006: /* c.sw */
    case 007: /* c.sd */
        return store(out, low, high);
    case 010: /* c.addi */
    case 011: /* c.addiw */
    case 020: /* c.slli */
        return compute(out, rd, rd, NONE);
    case 012: /* c.li */
        return compute(out, rd, NONE, NONE);
    case 013: /* c.addi16sp or c.lui */
        return compute(out, rd, rd == RISCV_SP ? RISCV_SP : NONE, NONE);
    case 014:
        return decode_compressed_arithmetic(bits, high, low, out);
    case 015: /* c.j */
        return jump(out, NONE, NONE);
    case 016: /* c.beqz */
    case 017: /* c.bnez */
        return branch(out, high, NONE);
    case 021: /* c.fldsp */
        return load(out, RISCV_F0 + rd, RISCV_SP);
    case 022: /* c.lwsp */
    case 023: /* c.ldsp */
        return load(out, rd, RISCV_SP);
    case 024:
        return decode_compressed_jump(bits, rd, rs2, out);
    case 025: /* c.fsdsp */
        return store(out, RISCV_F0 + rs2, RISCV_SP);
    case 026: /* c.swsp */
    case 027: /* c.sdsp */
        return store(out, rs2, RISCV_SP);
    default:
        return false;
    }
}

bool profile_decode_riscv(struct code code, uint32_t *mode, struct instruction *out)
{
    size_t length = code.length && (code.bytes[0] & 3) == 3 ? 4 : 2;
    if (code.length < length)
        return false;
    uint32_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= (uint32_t)code.bytes[i] << 8 * i;
    struct riscv_word word = {bits,
                              bit_field(bits, 0, 7),
                              bit_field(bits, 7, 5),
                              bit_field(bits, 12, 3),
                              bit_field(bits, 15, 5),
                              bit_field(bits, 20, 5)};
    profile_instruction_clear(out);
    bool is_known = length == 2 ? decode_compressed(bits, out) : decode_word(word, mode, out);
    unsigned modal = out->traits & TRAIT_MODAL; /* in another mode it may be known */
    if (!is_known)
        profile_instruction_unknown(out);
    out->traits |= modal;
    if (out->sole_access_bytes && length == 4)
        out->sole_access_bytes = 1U << word.funct3 % 4;
    else if (out->sole_access_bytes && bit_field(bits, 13, 2) == COMPRESSED_WORD)
        out->sole_access_bytes = sizeof(uint32_t);
    return true;
}
