/* The x86-64 decoder, over Zydis.
 *
 *     add [rdi], eax  =>  LOADED = load rdi;  COMPUTED, flags = LOADED, eax;  store rdi, COMPUTED
 *
 * A plain move is its load or its store alone. Pushes, pops, calls and returns leave the stack
 * pointer's dependencies as they are, as a processor's stack engine does.
 */
#include "profile/decode/x86.h"

#include <string.h>

/* Registers and memory that an instruction uses, before it is split into operations. */
struct uses {
    struct operands sources, targets, load_address, store_address;
    bool loads, stores;
    unsigned access_bytes; /* of the memory operands together */
};

/* The flags in the order of their bytes: those that change together are neighbours. */
static const ZydisAccessedFlagsMask flag_order[] = {
    ZYDIS_CPUFLAG_CF, ZYDIS_CPUFLAG_OF, ZYDIS_CPUFLAG_SF,
    ZYDIS_CPUFLAG_ZF, ZYDIS_CPUFLAG_PF, ZYDIS_CPUFLAG_AF,
};
enum { FLAG_COUNT = sizeof flag_order / sizeof *flag_order, DIRECTION_FLAG = 1 << 4 };

static unsigned register_number(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return X86_RAX + ZydisRegisterGetId(whole);
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
        return X86_YMM0 + ZydisRegisterGetId(name);
    case ZYDIS_REGCLASS_MMX:
        return X86_MM0 + ZydisRegisterGetId(name);
    case ZYDIS_REGCLASS_X87:
        return X86_ST0 + ZydisRegisterGetId(name);
    default:
        return X86_NO_REGISTER;
    }
}

static bool is_vector(unsigned number)
{
    return number >= X86_YMM0 && number < X86_YMM0 + X86_VECTOR_REGISTERS;
}

/* A 32-bit write clears the upper half, so bytes 2 to 7 always have one writer. */
static uint32_t scalar_bytes(ZydisRegister name)
{
    if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH)
        return 1 << 1;
    ZydisRegisterClass class = ZydisRegisterGetClass(name);
    return class == ZYDIS_REGCLASS_GPR8    ? low_bytes(1)
           : class == ZYDIS_REGCLASS_GPR16 ? low_bytes(2)
                                           : ALL_BYTES;
}

static void add_register(struct operands *operands, ZydisRegister name)
{
    unsigned number = register_number(name);
    if (number != X86_NO_REGISTER)
        profile_operands_add(operands, number, scalar_bytes(name));
}

static bool moves_stack(const struct x86_instruction *x86)
{
    ZydisInstructionCategory category = x86->decoded.meta.category;
    return category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
           category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET;
}

static void use_register(const struct x86_instruction *x86, unsigned index, struct uses *uses)
{
    const ZydisDecodedOperand *operand = &x86->operands[index];
    unsigned number = register_number(operand->reg.value);
    bool is_hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (number == X86_NO_REGISTER || (number == X86_RSP && is_hidden && moves_stack(x86)))
        return;
    uint32_t bytes = scalar_bytes(operand->reg.value);
    /* What may be left as it was, as by cmov, is a source too. */
    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
        profile_operands_add(&uses->sources, number,
                             is_vector(number) ? profile_x86_bytes_read(x86, index) : bytes);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        profile_operands_add(&uses->targets, number,
                             is_vector(number) ? profile_x86_bytes_written(x86, index) : bytes);
}

static void add_address(struct operands *operands, const ZydisDecodedOperand *operand)
{
    add_register(operands, operand->mem.base);
    if (ZydisRegisterGetClass(operand->mem.index) == ZYDIS_REGCLASS_XMM)
        profile_operands_add(operands, register_number(operand->mem.index), XMM_BYTES);
    else
        add_register(operands, operand->mem.index);
}

static void use_memory(const ZydisDecodedOperand *operand, struct uses *uses,
                       struct instruction *out)
{
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || operand->mem.type == ZYDIS_MEMOP_TYPE_MIB ||
        (out->traits & TRAIT_PREFETCH)) {
        add_address(&uses->sources, operand);
        return;
    }
    uses->access_bytes += operand->size / 8;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) {
        uses->loads = true;
        add_address(&uses->load_address, operand);
    }
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        uses->stores = true;
        add_address(&uses->store_address, operand);
    }
    if (operand->mem.index == ZYDIS_REGISTER_NONE && operand->mem.base == ZYDIS_REGISTER_RSP)
        out->traits |= TRAIT_STACK;
    if (operand->mem.index == ZYDIS_REGISTER_NONE && operand->mem.base == ZYDIS_REGISTER_RBP)
        out->traits |= TRAIT_FRAME;
}

/* The last flag stands for the rest of the register, so that writing all six writes it whole. */
static uint32_t flag_bytes(ZydisAccessedFlagsMask flags)
{
    uint32_t bytes = 0;
    for (unsigned i = 0; i < FLAG_COUNT; i++)
        if (flags & flag_order[i])
            bytes |= i + 1 < FLAG_COUNT ? 1U << i : ALL_BYTES << i;
    return bytes;
}

static ZydisAccessedFlagsMask changed_flags(const ZydisAccessedFlags *flags)
{
    return flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
}

/* The direction flag is kept beside the four condition codes of the x87. */
static void use_flags(const struct x86_instruction *x86, struct uses *uses)
{
    const ZydisAccessedFlags *cpu = x86->decoded.cpu_flags, *fpu = x86->decoded.fpu_flags;
    profile_operands_add(&uses->sources, X86_FLAGS, flag_bytes(cpu->tested));
    profile_operands_add(&uses->targets, X86_FLAGS, flag_bytes(changed_flags(cpu)));
    if (cpu->tested & ZYDIS_CPUFLAG_DF)
        profile_operands_add(&uses->sources, X86_FLOAT_FLAGS, DIRECTION_FLAG);
    if (changed_flags(cpu) & ZYDIS_CPUFLAG_DF)
        profile_operands_add(&uses->targets, X86_FLOAT_FLAGS, DIRECTION_FLAG);
    if (profile_x86_is(x86, "fnstsw"))
        profile_operands_add(&uses->sources, X86_FLOAT_FLAGS, DIRECTION_FLAG - 1);
    else if (fpu->modified & ~ZYDIS_FPUFLAG_C1) /* nearly everything sets C1, and none reads it */
        profile_operands_add(&uses->targets, X86_FLOAT_FLAGS, fpu->modified);
}

/* xor eax, eax and its like give a constant. sbb eax, eax needs only the carry. */
static bool ignores_its_registers(const struct x86_instruction *x86)
{
    const ZydisDecodedOperand *first = &x86->operands[x86->is_vex], *second = first + 1;
    return x86->decoded.operand_count_visible == 2 + x86->is_vex &&
           first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           second->type == ZYDIS_OPERAND_TYPE_REGISTER && first->reg.value == second->reg.value &&
           (profile_x86_is(x86, "xor sub sbb cmp pxor xorps xorpd andnps andnpd pandn") ||
            profile_x86_starts(x86, "psub pcmpeq pcmpgt"));
}

static void add_vectors(struct operands *operands, uint32_t bytes)
{
    for (unsigned i = 0; i < X86_VECTOR_REGISTERS; i++)
        profile_operands_add(operands, X86_YMM0 + i, bytes);
}

/* What Zydis leaves out. */
static void use_unlisted(const struct x86_instruction *x86, struct uses *uses)
{
    static const unsigned system_call_arguments[] = {X86_RAX, X86_RDI, X86_RSI, X86_RDX,
                                                     X86_R10, X86_R8,  X86_R9};
    if (profile_x86_is(x86, "syscall")) {
        for (size_t i = 0; i < sizeof system_call_arguments / sizeof(unsigned); i++)
            profile_operands_add(&uses->sources, system_call_arguments[i], ALL_BYTES);
        profile_operands_add(&uses->targets, X86_RAX, ALL_BYTES);
    } else if (profile_x86_is(x86, "zeroupper")) {
        add_vectors(&uses->targets, ~(uint32_t)XMM_BYTES);
    } else if (profile_x86_starts(x86, "zeroall xrstor fxrstor")) {
        add_vectors(&uses->targets, ALL_BYTES);
    } else if (profile_x86_starts(x86, "xsave fxsave")) {
        add_vectors(&uses->sources, ALL_BYTES);
    } else if (profile_x86_is(x86, "bt bts btr btc") && uses->loads &&
               x86->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
        add_register(&uses->load_address, x86->operands[1].reg.value);
    }
}

static void find_uses(const struct x86_instruction *x86, struct uses *uses, struct instruction *out)
{
    for (unsigned i = 0; i < x86->decoded.operand_count; i++) {
        if (x86->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            use_register(x86, i, uses);
        else if (x86->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            use_memory(&x86->operands[i], uses, out);
    }
    if (ignores_its_registers(x86))
        uses->sources.count = 0;
    use_flags(x86, uses);
    use_unlisted(x86, uses);
}

static void add_load(const struct uses *uses, const struct operands *targets,
                     struct instruction *out)
{
    struct operation *load = profile_operation_add(out, OPERATION_LOAD);
    profile_operands_append(&load->sources, &uses->load_address);
    profile_operands_append(&load->targets, targets);
}

static void add_store(const struct uses *uses, const struct operands *data, struct instruction *out)
{
    struct operation *store = profile_operation_add(out, OPERATION_STORE);
    profile_operands_append(&store->sources, &uses->store_address);
    profile_operands_append(&store->sources, data);
}

static struct operands only(unsigned number)
{
    return (struct operands){1, {{number, ALL_BYTES}}};
}

static bool is_plain_move(const struct x86_instruction *x86)
{
    return profile_x86_starts(x86, "mov push pop broadcast pbroadcast pmovzx pmovsx lddqu") ||
           profile_x86_is(x86, "fld fst fstp");
}

static void add_move(const struct uses *uses, struct instruction *out)
{
    struct operands loaded = only(LOADED);
    if (uses->loads)
        add_load(uses, uses->stores ? &loaded : &uses->targets, out);
    if (uses->stores)
        add_store(uses, uses->loads ? &loaded : &uses->sources, out);
}

static void add_arithmetic(const struct x86_instruction *x86, const struct uses *uses,
                           struct instruction *out)
{
    struct operands loaded = only(LOADED), computed = only(COMPUTED);
    if (uses->loads)
        add_load(uses, &loaded, out);
    /* The result may overwrite a register of the address, as in xadd [rax], rax. */
    struct uses after = *uses;
    if (uses->stores && uses->targets.count > 1) {
        struct operation *address = profile_operation_add(out, OPERATION_COPY);
        address->sources = uses->store_address;
        address->targets = after.store_address = only(SWAPPED);
    }
    struct operation *work = profile_operation_add(out, OPERATION_COMPUTE);
    work->latency = profile_x86_cost(x86, out);
    work->sources = uses->sources;
    work->targets = uses->targets;
    if (uses->loads)
        profile_operands_append(&work->sources, &loaded);
    if (uses->stores) {
        profile_operands_append(&work->targets, &computed);
        add_store(&after, &computed, out);
    }
}

static void add_control(const struct x86_instruction *x86, const struct uses *uses,
                        struct instruction *out)
{
    struct operands loaded = only(LOADED), nothing = {0};
    if (uses->loads)
        add_load(uses, &loaded, out);
    if (uses->stores)
        add_store(uses, &nothing, out);
    struct operation *control = profile_operation_add(out, OPERATION_CONTROL);
    control->sources = uses->sources;
    control->targets = uses->targets;
    if (uses->loads)
        profile_operands_append(&control->sources, &loaded);
    ZydisInstructionCategory category = x86->decoded.meta.category;
    out->flow = category == ZYDIS_CATEGORY_CALL      ? FLOW_CALL
                : category == ZYDIS_CATEGORY_RET     ? FLOW_RETURN
                : category == ZYDIS_CATEGORY_COND_BR ? FLOW_BRANCH
                : control->sources.count             ? FLOW_INDIRECT
                                                     : FLOW_JUMP;
}

/* Each side takes the other's value, and not its own. xadd's first operand takes the sum. */
static void add_exchange(const struct x86_instruction *x86, const struct uses *uses,
                         struct instruction *out)
{
    bool adds = profile_x86_is(x86, "xadd"), memory_is_second = false;
    struct operands first = {0}, second = {0}, old = only(SWAPPED), computed = only(COMPUTED);
    if (uses->loads) {
        memory_is_second = x86->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
        add_load(uses, &old, out);
    } else {
        add_register(&first, x86->operands[0].reg.value);
        struct operation *save = profile_operation_add(out, OPERATION_COPY);
        save->sources = first;
        save->targets = old;
    }
    add_register(&second, x86->operands[!memory_is_second].reg.value);
    if (adds || !uses->loads) {
        struct operation *work = profile_operation_add(out, OPERATION_COMPUTE);
        work->sources = second;
        work->targets = uses->loads ? computed : first;
        if (adds) {
            profile_operands_append(&work->sources, &old);
            profile_operands_add(&work->targets, X86_FLAGS, ALL_BYTES);
        }
    }
    if (uses->loads)
        add_store(uses, adds ? &computed : &second, out);
    struct operation *restore = profile_operation_add(out, OPERATION_COPY);
    restore->sources = old;
    restore->targets = second;
}

/* The pointers and the count step on by themselves, whatever the data is. */
static void add_string(const struct x86_instruction *x86, const struct uses *uses,
                       struct instruction *out)
{
    struct operands data = {0}, loaded = only(LOADED);
    for (unsigned i = 0; i < x86->decoded.operand_count; i++)
        if (x86->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            register_number(x86->operands[i].reg.value) == X86_RAX)
            add_register(&data, x86->operands[i].reg.value);
    if (x86->decoded.attributes &
        (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        out->traits |= TRAIT_REPEATED;
    if (uses->loads)
        add_load(uses, profile_x86_starts(x86, "lods") ? &data : &loaded, out);
    if (uses->stores)
        add_store(uses, uses->loads ? &loaded : &data, out);
    if (!profile_x86_starts(x86, "cmps scas"))
        return;
    struct operation *compare = profile_operation_add(out, OPERATION_COMPUTE);
    compare->sources = data;
    profile_operands_append(&compare->sources, &loaded);
    compare->targets = only(X86_FLAGS);
    if (!(out->traits & TRAIT_REPEATED))
        return;
    /* Where a search stops does depend on the data. */
    profile_operands_append(&compare->sources, &uses->load_address);
    profile_operands_add(&compare->sources, X86_RCX, ALL_BYTES);
    profile_operands_append(&compare->targets, &uses->load_address);
    profile_operands_add(&compare->targets, X86_RCX, ALL_BYTES);
}

static void add_leave(struct instruction *out)
{
    profile_copy_add(out, X86_RSP, X86_RBP);
    struct operation *load = profile_operation_add(out, OPERATION_LOAD);
    load->sources = load->targets = only(X86_RBP);
}

/* How many registers an x87 instruction pushes, or minus how many it pops. */
static int stack_change(const struct x86_instruction *x86)
{
    if (x86->decoded.meta.category != ZYDIS_CATEGORY_X87_ALU ||
        profile_x86_is(x86, "fldcw fldenv fnop fincstp fdecstp"))
        return 0;
    if (profile_x86_starts(x86, "fld fild fbld fptan fsincos fxtract"))
        return 1;
    if (profile_x86_is(x86, "fcompp fucompp"))
        return -2;
    bool pops = x86->stem[strlen(x86->stem) - 1] == 'p';
    return pops || profile_x86_is(x86, "fyl2x fyl2xp1 fpatan") ? -1 : 0;
}

/* Zydis names what is pushed as st0, or as st1 where st0 has a result too. */
static void redirect_push(struct uses *uses)
{
    for (unsigned i = uses->targets.count; i-- > 0;) {
        struct operand *target = &uses->targets.items[i];
        if (target->number == X86_ST0 || target->number == X86_ST0 + 1) {
            target->number = X86_PUSHED;
            return;
        }
    }
}

static void move_stack(int change, struct instruction *out)
{
    if (change > 0) {
        for (unsigned i = X86_STACK_REGISTERS - 1; i > 0; i--)
            profile_copy_add(out, X86_ST0 + i, X86_ST0 + i - 1);
        profile_copy_add(out, X86_ST0, X86_PUSHED);
    }
    for (int i = 0; change < 0 && i - change < X86_STACK_REGISTERS; i++)
        profile_copy_add(out, X86_ST0 + i, X86_ST0 + i - change);
}

static bool is_control(ZydisInstructionCategory category)
{
    return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
           category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
}

static void split(const struct x86_instruction *x86, struct instruction *out)
{
    ZydisInstructionCategory category = x86->decoded.meta.category;
    struct uses uses = {0};
    find_uses(x86, &uses, out);
    int change = stack_change(x86);
    if (change > 0)
        redirect_push(&uses);
    if (!is_control(category) && uses.loads != uses.stores &&
        (uses.loads || (uses.sources.count && is_plain_move(x86))))
        out->traits |= TRAIT_MOVES_DATA;
    if (uses.loads != uses.stores && uses.access_bytes <= sizeof(uint64_t) &&
        category != ZYDIS_CATEGORY_STRINGOP && category != ZYDIS_CATEGORY_AVX2GATHER &&
        !profile_x86_starts(x86, "maskmov"))
        out->sole_access_bytes = uses.access_bytes;

    if (is_control(category))
        add_control(x86, &uses, out);
    else if (category == ZYDIS_CATEGORY_STRINGOP)
        add_string(x86, &uses, out);
    else if (profile_x86_is(x86, "xchg xadd fxch"))
        add_exchange(x86, &uses, out);
    else if (profile_x86_is(x86, "leave"))
        add_leave(out);
    else if (is_plain_move(x86) && !profile_x86_is(x86, "popcnt") &&
             (uses.stores || (uses.loads && !uses.sources.count)))
        add_move(&uses, out);
    else
        add_arithmetic(x86, &uses, out);
    move_stack(change, out);
}

static bool is_avx512(const ZydisDecodedInstruction *decoded)
{
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ||
           decoded->meta.category == ZYDIS_CATEGORY_KMASK;
}

bool profile_decode_x86(struct code code, uint32_t *mode, struct instruction *out)
{
    (void)mode;
    ZydisDecoder zydis;
    struct x86_instruction x86;
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZyanStatus status =
        ZydisDecoderDecodeFull(&zydis, code.bytes, code.length, &x86.decoded, x86.operands);
    if (status == ZYDIS_STATUS_NO_MORE_DATA)
        return false;
    if (!ZYAN_SUCCESS(status) || is_avx512(&x86.decoded) ||
        x86.decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX) {
        profile_instruction_unknown(out);
        if (ZYAN_SUCCESS(status))
            out->traits |= TRAIT_UNEMULATED;
        return true;
    }
    profile_instruction_clear(out);
    x86.is_vex = x86.decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    x86.stem = ZydisMnemonicGetString(x86.decoded.mnemonic);
    x86.stem += x86.is_vex && *x86.stem == 'v';
    ZydisInstructionCategory category = x86.decoded.meta.category;
    if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP) {
        profile_operation_add(out, OPERATION_COMPUTE);
        return true;
    }
    if (profile_x86_starts(&x86, "prefetch"))
        out->traits |= TRAIT_PREFETCH;
    if ((x86.decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) || profile_x86_is(&x86, "xchg"))
        out->traits |= TRAIT_ATOMIC;
    if (category == ZYDIS_CATEGORY_SYSCALL)
        out->flow = FLOW_SYSTEM_CALL;
    split(&x86, out);
    return true;
}
