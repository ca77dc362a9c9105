/* Making the copy of one block: its checks, its entry in the log, its instructions, its exits. */
#include "profile/tracer/copier.h"

#include "profile/tracer/writer.h"

enum { MOST_CODE_FOR_AN_INSTRUCTION = 192, FETCHED_BYTES = 16 };

void copier_write_trap(struct arena *arena, waypoint_list *waypoints, struct copy *copy)
{
    const struct copy_layout anywhere = {0};
    struct writer writer = writer_start(arena, waypoints, &anywhere, 0, copy);
    writer_borrow(&writer, X86_R11); /* which the instruction overwrites, as it does rcx */
    EMIT(&writer.code, 0x0F, 0x05, 0x0F, 0x0B); /* syscall; ud2 */
    copy->code_bytes = (size_t)(writer.code.next - copy->code);
}

/* ---- The way in */

static void write_entry(struct writer *writer, const struct copy_order *order)
{
    static const ZydisRegister logged[] = {[ENTRY_RSP] = ZYDIS_REGISTER_RSP,
                                           [ENTRY_RAX] = ZYDIS_REGISTER_RAX,
                                           [ENTRY_RDI] = ZYDIS_REGISTER_RDI,
                                           [ENTRY_RSI] = ZYDIS_REGISTER_RSI,
                                           [ENTRY_RDX] = ZYDIS_REGISTER_RDX};
    struct emitter *code = &writer->code;
    /* The log is full when the cursor's third byte is that of its end. */
    EMIT(code, 0x65, 0x0F, 0xB6, 0x0C, 0x25, IN_AREA(cursor) + 2, 0, 0, 0); /* movzx ecx, gs:[] */
    EMIT(code, 0x8D, 0x49, (uint8_t)(0 - writer->layout->log_end / LOG_UNIT)); /* lea ecx, [rcx-] */
    EMIT(code, 0xE3, 2, 0xEB, JUMP_BYTES); /* jrcxz to the trap's jump; jmp over it */
    emit_jump(code, writer->layout->code);
    emit_restore(code, X86_RCX, IN_AREA(cursor));
    emit_restore(code, X86_RAX, IN_AREA(rax));
    EMIT(code, 0x65, 0x48, 0xC7, 0x01); /* mov qword gs:[rcx], number */
    emit_number(code, order->number, sizeof(int32_t));
    unsigned words = order->logs_arguments ? ENTRY_WORDS_WITH_ARGUMENTS : ENTRY_WORDS;
    for (unsigned word = ENTRY_RSP; word < words; word++)
        emit_log(code, X86_RCX, (int32_t)(word * WORD), logged[word], false);
    EMIT(code, 0x48, 0x8D, 0x89); /* lea rcx, [rcx + bytes] */
    emit_number(code, writer->copy->entry_words * WORD, sizeof(int32_t));
    emit_save(code, IN_AREA(cursor), X86_RCX);
    writer_arrive(writer, order->address, 0);
    emit_restore(code, X86_RCX, IN_AREA(rcx));
    writer->state.has_saved_pair = false;
}

static void write_way_to_trap(struct writer *writer)
{
    writer_set_target(writer, writer->state.address);
    emit_jump(&writer->code, writer->layout->code);
}

/* In place of an entry. The allowance is spent once its top byte, the sign, is not 0. */
static void write_payment(struct writer *writer)
{
    struct emitter *code = &writer->code;
    writer_borrow(writer, X86_RCX);
    struct waypoint with_rcx_borrowed = writer->state;
    EMIT(code, 0x65, 0x0F, 0xB6, 0x0C, 0x25); /* movzx ecx, byte gs:[] */
    emit_number(code, IN_AREA(allowance) + WORD - 1, sizeof(int32_t));
    EMIT(code, 0xE3, 0); /* jrcxz over the way to the trap */
    uint8_t *after = code->next;
    writer_give_back(writer);
    write_way_to_trap(writer);
    after[-1] = (uint8_t)(code->next - after);
    writer->state = with_rcx_borrowed;
    writer_mark(writer);
    emit_restore(code, X86_RCX, IN_AREA(allowance));
    EMIT(code, 0x48, 0x8D, 0x49, (uint8_t)(0 - writer->counted)); /* lea rcx, [rcx - count] */
    emit_save(code, IN_AREA(allowance), X86_RCX);
    writer_arrive(writer, writer->state.address, 0);
    writer_give_back(writer);
}

static void write_deduction(struct emitter *code, int instructions)
{
    EMIT(code, 0x65, 0x48, 0x83, 0x2C, 0x25); /* sub qword gs:[], instructions */
    emit_number(code, IN_AREA(allowance), sizeof(int32_t));
    EMIT(code, (uint8_t)instructions);
}

/* A payment where the flags are dead. Returns its jump to the refund, which is out of line. */
static struct emitter write_quick_payment(struct writer *writer)
{
    write_deduction(&writer->code, (int)writer->counted);
    writer_arrive(writer, writer->state.address, 0);
    EMIT(&writer->code, 0x0F, 0x88); /* js */
    return emit_open_distance(&writer->code);
}

static void write_refund(struct writer *writer, struct emitter jump, uint64_t address)
{
    emit_distance(&jump, emitter_address(&writer->code));
    writer->state.has_saved_pair = false;
    writer_arrive(writer, address, 0);
    write_deduction(&writer->code, -(int)writer->counted);
    writer_arrive(writer, address, ALL_DONE);
    write_way_to_trap(writer);
}

/* ---- Instructions */

static void write_probes(struct writer *writer, const struct probe_plan *plan)
{
    static const uint8_t spare[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSI, X86_RDI};
    _Static_assert(sizeof spare > MOST_PROBES, "one is always free");
    if (!plan->probe_count || writer->counted)
        return;
    unsigned probed = 0, free = 0;
    for (unsigned i = 0; i < plan->probe_count; i++)
        if (ZydisRegisterGetClass(plan->probes[i].name) == ZYDIS_REGCLASS_GPR64)
            probed |= 1U << ZydisRegisterGetId(plan->probes[i].name);
    while (probed >> spare[free] & 1)
        free++;
    writer_borrow(writer, spare[free]);
    emit_restore(&writer->code, spare[free], IN_AREA(cursor));
    for (const struct probe *probe = plan->probes; probe < plan->probes + plan->probe_count;
         probe++)
        emit_log(&writer->code, spare[free],
                 ((int32_t)probe->word - (int32_t)writer->copy->entry_words) * WORD, probe->name,
                 plan->operands->elements > 16);
    writer_give_back(writer);
}

/* For a string search, after it has run; and before, in case it is interrupted. */
static void write_count_left(struct writer *writer, const struct probe_plan *plan)
{
    if (plan->ends_early)
        write_probes(writer, &(struct probe_plan){
                                 1, .probes = {{ZYDIS_REGISTER_RCX, plan->probes->word + 1}}});
}

static void write_rebased(struct writer *writer, const struct x86_instruction *x86,
                          const uint8_t *bytes, unsigned done)
{
    uint8_t changed[MOST_INSTRUCTION_BYTES];
    uint64_t next = writer->state.address + x86->decoded.length;
    writer_borrow(writer, (unsigned)rebase(x86, bytes, used_registers(x86), changed));
    emit_constant(&writer->code, (unsigned)writer->state.borrowed, next);
    emit_bytes(&writer->code, changed, x86->decoded.length);
    writer_arrive(writer, next, done);
    writer_give_back(writer);
}

/* ---- The ways out */

/* The opcode and the open distance of a jump to `target`'s copy. */
static struct emitter write_link(struct writer *writer, const uint8_t *opcode, size_t length,
                                 uint64_t target)
{
    struct emitter *code = &writer->code;
    while ((emitter_address(code) + length) % FETCHED_BYTES > FETCHED_BYTES - sizeof(int32_t))
        EMIT(code, 0x90); /* nop, since a distance must be fetched in one piece to be patched */
    emit_bytes(code, opcode, length);
    writer->copy->exits[writer->copy->exit_count++] =
        (struct direct_exit){target, (uint32_t)(emitter_address(code) - writer->layout->code)};
    return emit_open_distance(code);
}

static void write_exit(struct writer *writer, uint64_t target)
{
    writer->state.has_saved_pair = false;
    writer_arrive(writer, target, ALL_DONE);
    if (writer->counted)
        write_link(writer, (uint8_t[]){0xE9}, 1, target); /* jmp, for now to what follows */
    writer_exit_by_table(writer, target);
}

static void write_exit_to_target(struct writer *writer)
{
    struct emitter *code = &writer->code;
    writer_arrive(writer, 0, ALL_DONE);
    EMIT(code, 0x0F, 0xB7, 0xC8, 0x48, 0x8D, 0x05); /* movzx ecx, ax; lea rax, [rip + distance] */
    emit_distance(code, writer->layout->table);
    EMIT(code, 0xFF, 0x24, 0xC8); /* jmp [rax + 8 * rcx] */
}

/* Loads rax with where a return, or an indirect jump or call, goes. */
static void write_target_load(struct emitter *code, const struct x86_instruction *x86,
                              const uint8_t *bytes, uint64_t next)
{
    const ZydisDecodedInstruction *decoded = &x86->decoded;
    const ZydisDecodedOperand *target = x86->operands;
    if (decoded->meta.category == ZYDIS_CATEGORY_RET) {
        EMIT(code, 0x48, 0x8B, 0x04, 0x24); /* mov rax, [rsp] */
        return;
    }
    if (target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.segment == ZYDIS_REGISTER_FS)
        EMIT(code, 0x64);
    if (relative_operand(x86)) {
        emit_load_rax(code, next + (uint64_t)target->mem.disp.value, WORD);
        return;
    }
    /* mov rax, with the instruction's own operand */
    const uint8_t *modrm = bytes + decoded->raw.modrm.offset;
    EMIT(code, 0x48 | decoded->raw.rex.X << 1 | decoded->raw.rex.B, 0x8B, *modrm & 0xC7);
    emit_bytes(code, modrm + 1, (size_t)(bytes + decoded->length - modrm - 1));
}

static void write_branch(struct writer *writer, const struct x86_instruction *x86, uint64_t next,
                         uint64_t target)
{
    struct emitter *code = &writer->code;
    uint8_t opcode = x86->decoded.opcode;
    if (is_plain_jump(x86)) {
        struct emitter taken =
            write_link(writer, (uint8_t[]){0x0F, 0x80 | (opcode & 0xF)}, 2, target);
        write_exit(writer, next);
        emit_distance(&taken, emitter_address(code));
        writer_exit_by_table(writer, target);
        return;
    }
    if (x86->decoded.address_width == 32)
        EMIT(code, 0x67); /* they then count in ecx */
    EMIT(code, opcode, 0);
    uint8_t *after = code->next;
    write_exit(writer, next);
    after[-1] = (uint8_t)(code->next - after);
    write_exit(writer, target);
}

static void write_control(struct writer *writer, const struct x86_instruction *x86,
                          const uint8_t *bytes)
{
    ZydisInstructionCategory category = x86->decoded.meta.category;
    uint64_t next = writer->state.address + x86->decoded.length;
    uint64_t immediate = x86->decoded.raw.imm[0].value.u;
    bool is_direct = x86->decoded.raw.imm[0].is_relative;
    if (category == ZYDIS_CATEGORY_COND_BR) {
        write_branch(writer, x86, next, next + immediate);
        return;
    }
    if (!is_direct) {
        writer_save_pair(writer);
        write_target_load(&writer->code, x86, bytes, next);
        emit_save(&writer->code, IN_AREA(target), X86_RAX);
    }
    struct emitter pushed = {0};
    if (category == ZYDIS_CATEGORY_CALL) {
        /* One instruction, so that a thread has either made the call or has not. */
        EMIT(&writer->code, 0xFF, 0x35); /* push [rip + distance] */
        pushed = emit_open_distance(&writer->code);
    }
    if (category == ZYDIS_CATEGORY_RET) {
        EMIT(&writer->code, 0x48, 0x8D, 0xA4, 0x24); /* lea rsp, [rsp + bytes] */
        emit_number(&writer->code, WORD + immediate, sizeof(int32_t));
    }
    if (is_direct)
        write_exit(writer, next + immediate);
    else
        write_exit_to_target(writer);
    if (pushed.next) {
        emit_distance(&pushed, emitter_address(&writer->code));
        emit_number(&writer->code, next, WORD);
    }
}

/* ---- A block */

static enum handling handling_of(const struct x86_instruction *x86)
{
    const ZydisDecodedInstruction *decoded = &x86->decoded;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        return HANDLING_SYSTEM_CALL;
    bool is_odd = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
                  profile_x86_starts(x86, "int iret sys enter xbegin xend xabort") ||
                  profile_x86_is(x86, "rdgsbase wrgsbase wrfsbase lgs lfs");
    if (profile_x86_is_control(x86)) /* a REX.W overrides the prefix, as in a call for TLS */
        is_odd |= (decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !decoded->raw.rex.W) ||
                  (decoded->address_width == 32 && !decoded->raw.imm[0].is_relative);
    for (const ZydisDecodedOperand *operand = x86->operands;
         operand < x86->operands + decoded->operand_count; operand++)
        is_odd |= operand->type == ZYDIS_OPERAND_TYPE_MEMORY
                      ? operand->mem.segment == ZYDIS_REGISTER_GS ||
                            operand->mem.base == ZYDIS_REGISTER_EIP
                      : operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_SEGMENT;
    return is_odd ? HANDLING_STEP : HANDLING_COPY;
}

struct planned {
    struct x86_instruction x86;
    struct probe_plan plan;
};

/* A block ends with a jump. What is not copied, and a repeated string instruction, stand alone. */
static void plan_block(const struct copy_order *order, struct planned *planned, struct copy *copy)
{
    copy->instruction_count = copy->byte_count = copy->operand_count = copy->exit_count =
        copy->direct_entry = 0;
    copy->entry_words = order->logs_arguments ? ENTRY_WORDS_WITH_ARGUMENTS : ENTRY_WORDS;
    for (bool goes_on = true; goes_on; planned++) {
        unsigned index = copy->instruction_count, at = copy->byte_count, words = copy->entry_words;
        bool is_known = copier_decode(order->bytes + at, order->length - at, &planned->x86);
        enum handling handling = is_known ? handling_of(&planned->x86) : HANDLING_STEP;
        planned->plan = handling == HANDLING_COPY
                            ? probes_plan(&planned->x86, order->address + at, index, &words)
                            : (struct probe_plan){0};
        bool stands_alone =
            handling != HANDLING_COPY || planned->plan.operands->shape == SHAPE_REPEATED;
        if (stands_alone && index)
            return;
        copy->handling = handling;
        copy->ends_early = planned->plan.ends_early;
        copy->entry_words = words;
        copy->lengths[copy->instruction_count++] = is_known ? planned->x86.decoded.length : 1;
        copy->byte_count += copy->lengths[index];
        for (unsigned i = 0; i < planned->plan.operand_count; i++)
            copy->operands[copy->operand_count++] = planned->plan.operands[i];
        goes_on = !stands_alone && !profile_x86_is_control(&planned->x86) &&
                  copy->instruction_count < MOST_COPIED_INSTRUCTIONS &&
                  copy->byte_count < order->wanted_end;
    }
}

/* Whether the block sets all the arithmetic flags before it reads any. */
static bool has_dead_flags(const struct planned *block, unsigned count)
{
    for (unsigned i = 0; i < count && !block[i].x86.decoded.cpu_flags->tested; i++)
        if (profile_x86_is(&block[i].x86, "cmp test add sub neg and or xor"))
            return true;
    return false;
}

static void write_instructions(struct writer *writer, const struct copy_order *order,
                               const struct planned *block)
{
    const struct copy *copy = writer->copy;
    const uint8_t *bytes = order->bytes;
    for (unsigned i = 0; i < copy->instruction_count; bytes += copy->lengths[i++]) {
        const struct x86_instruction *x86 = &block[i].x86;
        uint64_t address = order->address + (uint64_t)(bytes - order->bytes);
        writer_arrive(writer, address, i);
        write_probes(writer, &block[i].plan);
        write_count_left(writer, &block[i].plan);
        if (profile_x86_is_control(x86)) {
            write_control(writer, x86, bytes);
            break;
        }
        if (relative_operand(x86))
            write_rebased(writer, x86, bytes, i + 1);
        else
            emit_bytes(&writer->code, bytes, copy->lengths[i]);
        writer_arrive(writer, address + copy->lengths[i], i + 1);
        write_count_left(writer, &block[i].plan);
        if (i + 1 == copy->instruction_count)
            write_exit(writer, address + copy->lengths[i]);
    }
}

void copier_copy(struct arena *arena, waypoint_list *waypoints, const struct copy_layout *layout,
                 const struct copy_order *order, struct copy *copy)
{
    _Static_assert(MOST_COPY_BYTES > (MOST_COPIED_INSTRUCTIONS + 2) * MOST_CODE_FOR_AN_INSTRUCTION,
                   "the longest block fits");
    struct planned block[MOST_COPIED_INSTRUCTIONS];
    plan_block(order, block, copy);
    copy->code_bytes = 0;
    if (copy->handling != HANDLING_COPY)
        return;
    struct writer writer = writer_start(arena, waypoints, layout, order->offset, copy);
    writer_check(&writer, order, order->is_fixed ? 0 : copy->byte_count);
    struct emitter spent = {0};
    /* Only the log can tell how many rounds a repeated instruction takes. */
    if (order->only_counts && block->plan.operands->shape != SHAPE_REPEATED) {
        writer.counted = copy->instruction_count;
        writer_restore_pair(&writer, order->address);
        copy->direct_entry = order->is_fixed ? (uint32_t)writer.state.offset : 0;
        if (has_dead_flags(block, copy->instruction_count))
            spent = write_quick_payment(&writer);
        else
            write_payment(&writer);
    } else {
        write_entry(&writer, order);
    }
    write_instructions(&writer, order, block);
    if (spent.next)
        write_refund(&writer, spent, order->address);
    copy->code_bytes = (size_t)(writer.code.next - copy->code);
}
