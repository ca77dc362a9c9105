/* The RISC-V vector extension, version 1.0.
 *
 * How many registers an operand covers depends on the vtype that the last vsetvli set, which the
 * decoder's mode carries. The emulator translates a block anew for each vtype, so one decoding of
 * a block stays right. The vector length is a run-time value: each operand counts as whole
 * registers, and FLOPs as those of a full vector unless vsetivli gave a length.
 */
#include "profile/decode/riscv.h"
#include "profile/isa.h"

#include <string.h>

/* The mode is the vtype, and above it one more than the length that vsetivli gave. */
enum { MODE_LENGTH_SHIFT = 8, VECTOR_REGISTERS = 32 };

enum category { OPIVV, OPFVV, OPMVV, OPIVI, OPIVX, OPFVF, OPMVX, CONFIGURE };

/* Widths and groups are base-2 logarithms, of bytes and of registers. */
struct vector {
    struct riscv_word word;
    int element, group;
    unsigned length;
    bool is_masked, keeps_old_elements;
};

/* The shapes of arithmetic, by funct6:
 *   .  all operands alike        a  and the target is read      m  the target is a mask
 *   w  the target is wide        A  and it is read              W  the target and vs2 are wide
 *   n  vs2 is wide               r  a reduction                 k  all operands are masks
 *   u  vs1 selects the operation g  vrgatherei16 or vslideup    v  vmerge or vmv.v
 *   c  vcompress                 R  vsmul or vmv<n>r            -  reserved */
static const char integer_shapes[] = ".-......-....-g."
                                     ".m.m---vmmmmmmmm"
                                     "....-.-R....nnnn"
                                     "rr--------------";
static const char multiply_shapes[] = "rrrrrrrr....--.."
                                      "u-u-u--ckkkkkkkk"
                                      "........-a-a-a-a"
                                      "wwwwWWWWw-wwAAAA";
static const char float_shapes[] = ".r.r.r.r...---.."
                                   "u-uu---vmm-mmm-m"
                                   "..--.--.aaaaaaaa"
                                   "wrwrW-W-w---AAAA";

static void use_group(struct operands *operands, unsigned first, int group)
{
    unsigned count = group > 0 ? 1U << group : 1;
    for (unsigned i = 0; i < count; i++)
        riscv_use(operands, RISCV_V0 + (first + i) % VECTOR_REGISTERS);
}

static void write_group(const struct vector *vector, struct operation *operation, unsigned first,
                        int group)
{
    use_group(&operation->targets, first, group);
    if (vector->keeps_old_elements)
        use_group(&operation->sources, first, group);
}

static struct operation *begin(const struct vector *vector, enum operation_kind kind,
                               struct instruction *out)
{
    struct operation *operation = profile_operation_add(out, kind);
    riscv_use(&operation->sources, RISCV_VECTOR_LENGTH);
    if (vector->is_masked)
        riscv_use(&operation->sources, RISCV_V0);
    return operation;
}

static bool configure(struct riscv_word word, uint32_t *mode, struct instruction *out)
{
    enum { IMMEDIATE_LENGTH = 3, REGISTER_TYPE = 2 };
    unsigned form = bit_field(word.bits, 30, 2);
    if (form == REGISTER_TYPE)
        return false; /* vsetvl: the vtype cannot be seen */
    bool keeps_length = form != IMMEDIATE_LENGTH && !word.rs1 && !word.rd;
    unsigned length = form == IMMEDIATE_LENGTH ? word.rs1 + 1
                      : keeps_length           ? *mode >> MODE_LENGTH_SHIFT
                                               : 0;
    *mode = length << MODE_LENGTH_SHIFT | bit_field(word.bits, 20, MODE_LENGTH_SHIFT);
    struct operation *operation = profile_operation_add(out, OPERATION_COMPUTE);
    if (form != IMMEDIATE_LENGTH)
        riscv_use(&operation->sources, keeps_length ? RISCV_VECTOR_LENGTH : word.rs1);
    riscv_use(&operation->targets, word.rd);
    riscv_use(&operation->targets, RISCV_VECTOR_LENGTH);
    return true;
}

static bool decode_access(const struct vector *vector, struct instruction *out)
{
    enum { UNIT_STRIDE, STRIDED = 2, WHOLE_REGISTERS = 8, MASK = 11, FAULT_ONLY_FIRST = 16 };
    struct riscv_word word = vector->word;
    unsigned addressing = bit_field(word.bits, 26, 2), fields = bit_field(word.bits, 29, 3) + 1;
    unsigned form = addressing == UNIT_STRIDE ? word.rs2 : 0;
    bool is_load = word.opcode == OPCODE_LOAD_FP, is_indexed = addressing & 1;
    int encoded_group = vector->group + (word.funct3 ? (int)word.funct3 - 4 : 0) - vector->element;
    int group = form == WHOLE_REGISTERS || form == MASK ? 0
                : is_indexed                            ? vector->group
                                                        : encoded_group;
    unsigned registers = fields << (group > 0 ? group : 0);
    if (registers > 8 || (is_indexed && encoded_group > 3))
        return false;

    struct operation *access =
        form == WHOLE_REGISTERS
            ? profile_operation_add(out, is_load ? OPERATION_LOAD : OPERATION_STORE)
            : begin(vector, is_load ? OPERATION_LOAD : OPERATION_STORE, out);
    riscv_use(&access->sources, word.rs1);
    if (is_indexed)
        use_group(&access->sources, word.rs2, encoded_group);
    else if (addressing == STRIDED)
        riscv_use(&access->sources, word.rs2);
    if (is_load && form == FAULT_ONLY_FIRST)
        riscv_use(&access->targets, RISCV_VECTOR_LENGTH);
    /* Old elements are merged in after the load, which waits only for its address. */
    if (is_load && vector->keeps_old_elements && form != WHOLE_REGISTERS && form != MASK) {
        riscv_use(&access->targets, LOADED);
        access = profile_operation_add(out, OPERATION_COPY);
        riscv_use(&access->sources, LOADED);
        for (unsigned i = 0; i < registers; i++)
            use_group(&access->sources, word.rd + i, 0);
    }
    for (unsigned i = 0; i < registers; i++)
        use_group(is_load ? &access->targets : &access->sources, word.rd + i, 0);
    return true;
}

/* The operand in the place of vs1. */
static void use_first(const struct vector *vector, struct operation *operation, int group)
{
    enum category category = vector->word.funct3;
    if (category == OPIVX || category == OPMVX)
        riscv_use(&operation->sources, vector->word.rs1);
    else if (category == OPFVF)
        riscv_use(&operation->sources, RISCV_F0 + vector->word.rs1);
    else if (category != OPIVI)
        use_group(&operation->sources, vector->word.rs1, group);
}

/* Moves between scalars and vectors, and counts of a mask. */
static void decode_scalar_move(const struct vector *vector, struct operation *operation)
{
    struct riscv_word word = vector->word;
    if (word.funct3 == OPMVX || word.funct3 == OPFVF) {
        use_first(vector, operation, 0);
        write_group(vector, operation, word.rd, 0);
        return;
    }
    use_group(&operation->sources, word.rs2, 0);
    riscv_use(&operation->targets, word.funct3 == OPFVV ? RISCV_F0 + word.rd : word.rd);
}

static void decode_unary(const struct vector *vector, struct operation *operation)
{
    enum { SCALAR_MOVE = 0x10, CONVERT = 0x12, MASK_UNARY = 0x14, IOTA = 16, INDEX = 17 };
    enum { WIDENS = 1, NARROWS = 2 };
    struct riscv_word word = vector->word;
    unsigned function = bit_field(word.bits, 26, 6);
    int source = vector->group, target = vector->group;
    if (function == SCALAR_MOVE) {
        decode_scalar_move(vector, operation);
        return;
    }
    if (function == CONVERT && word.funct3 == OPMVV) {
        source -= 4 - (int)word.rs1 / 2; /* vzext and vsext, by 8, 4 or 2 */
    } else if (function == CONVERT) {
        source += word.rs1 >> 3 == NARROWS;
        target += word.rs1 >> 3 == WIDENS;
    } else if (function == MASK_UNARY) {
        source = 0;
        target = word.rs1 >= IOTA ? target : 0;
    }
    if (function != MASK_UNARY || word.rs1 != INDEX)
        use_group(&operation->sources, word.rs2, source > 3 ? 3 : source);
    write_group(vector, operation, word.rd, target > 3 ? 3 : target);
}

static bool decode_shape(const struct vector *vector, char shape, struct operation *operation)
{
    struct riscv_word word = vector->word;
    int group = vector->group;
    int target = strchr("wAW", shape) ? group + 1 : strchr("mrk", shape) ? 0 : group;
    int second = strchr("Wn", shape) ? group + 1 : shape == 'k' ? 0 : group;
    int first = strchr("rkc", shape) ? 0 : shape == 'g' ? group + 1 - vector->element : group;
    if (shape == '-' || target > 3 || second > 3 || (first > 3 && word.funct3 == OPIVV))
        return false;
    use_first(vector, operation, first);
    if (shape != 'v' || vector->is_masked)
        use_group(&operation->sources, word.rs2, second);
    if (strchr("aA", shape) || (shape == 'g' && word.funct3 != OPIVV))
        use_group(&operation->sources, word.rd, target);
    write_group(vector, operation, word.rd, target);
    return true;
}

static void count_flops(const struct vector *vector, char shape, struct operation *operation,
                        struct instruction *out)
{
    enum { FIRST_SIGN = 0x08, ROOT = 0x13, DIVIDE = 0x20, REVERSE_DIVIDE = 0x21 };
    unsigned function = bit_field(vector->word.bits, 26, 6);
    bool is_root = function == ROOT && vector->word.rs1 == 0;
    if (function >= FIRST_SIGN && function < DIVIDE && !is_root)
        return;
    unsigned flops = vector->length * (strchr("aA", shape) ? 2 : 1);
    bool is_double = vector->element + (strchr("wAW", shape) != NULL) >= 3;
    *(is_double ? &out->double_flops : &out->single_flops) = flops;
    out->traits |= TRAIT_VECTOR_FLOAT;
    bool divides = is_root || function == DIVIDE || function == REVERSE_DIVIDE;
    operation->latency = divides ? LATENCY_DIVIDE : LATENCY_FLOAT;
}

static bool move_whole_registers(struct riscv_word word, struct instruction *out)
{
    if (word.rs1 >= 8)
        return false;
    for (unsigned i = 0; i <= word.rs1; i++) {
        struct operation *move = profile_operation_add(out, i ? OPERATION_COPY : OPERATION_COMPUTE);
        use_group(&move->sources, word.rs2 + i, 0);
        use_group(&move->targets, word.rd + i, 0);
    }
    return true;
}

static bool decode_arithmetic(struct vector *vector, struct instruction *out)
{
    enum { FIRST_MULTIPLY = 0x20 };
    enum category category = vector->word.funct3;
    bool is_float = category == OPFVV || category == OPFVF;
    bool is_multiply = category == OPMVV || category == OPMVX;
    unsigned function = bit_field(vector->word.bits, 26, 6);
    char shape = (is_float      ? float_shapes
                  : is_multiply ? multiply_shapes
                                : integer_shapes)[function];
    if (shape == 'R' && category == OPIVI)
        return move_whole_registers(vector->word, out);
    struct operation *operation = begin(vector, OPERATION_COMPUTE, out);
    if (is_float)
        count_flops(vector, shape, operation, out);
    else if (is_multiply && function >= FIRST_MULTIPLY)
        operation->latency = LATENCY_MULTIPLY;
    if (shape != 'u')
        return decode_shape(vector, shape, operation);
    decode_unary(vector, operation);
    return true;
}

/* vmerge and the carries take v0 as data, and write every element. */
static bool masks_elements(struct riscv_word word)
{
    enum { FIRST_CARRY = 0x10, LAST_CARRY = 0x13, MERGE = 0x17 };
    unsigned function = bit_field(word.bits, 26, 6);
    bool is_integer = word.funct3 == OPIVV || word.funct3 == OPIVI || word.funct3 == OPIVX;
    bool carries = is_integer && function >= FIRST_CARRY && function <= LAST_CARRY;
    return word.opcode != OPCODE_VECTOR || !(function == MERGE || carries);
}

bool profile_riscv_vector(struct riscv_word word, uint32_t *mode, struct instruction *out)
{
    if (word.opcode == OPCODE_VECTOR && word.funct3 == CONFIGURE)
        return configure(word, mode, out);
    bool tail_agnostic = bit_field(*mode, 6, 1), mask_agnostic = bit_field(*mode, 7, 1);
    struct vector vector = {
        .word = word,
        .element = (int)bit_field(*mode, 3, 2),
        .group = (int)(bit_field(*mode, 0, 3) ^ 4) - 4, /* signed, in three bits */
        .is_masked = !bit_field(word.bits, 25, 1),
    };
    vector.keeps_old_elements =
        !tail_agnostic || (vector.is_masked && !mask_agnostic && masks_elements(word));
    vector.length = (RISCV_VECTOR_BITS / 8 << (vector.group + 4)) >> (vector.element + 4);
    unsigned given = *mode >> MODE_LENGTH_SHIFT;
    if (given && given - 1 < vector.length)
        vector.length = given - 1;
    return word.opcode == OPCODE_VECTOR ? decode_arithmetic(&vector, out)
                                        : decode_access(&vector, out);
}
