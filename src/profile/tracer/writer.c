/* The pieces that every kind of copy has. */
#include "profile/tracer/writer.h"

void writer_mark(struct writer *writer)
{
    writer->state.offset = emitter_address(&writer->code) - writer->layout->code;
    if (writer->waypoints->count && array_last(writer->waypoints).offset == writer->state.offset)
        writer->waypoints->count--;
    array_push(writer->arena, writer->waypoints, writer->state);
}

void writer_arrive(struct writer *writer, uint64_t address, unsigned done)
{
    writer->state.address = address;
    writer->state.done = (uint8_t)(writer->counted ? ALL_DONE : done);
    writer->state.prepaid =
        (uint8_t)(writer->counted && done != ALL_DONE ? writer->counted - done : 0);
    writer_mark(writer);
}

void writer_borrow(struct writer *writer, unsigned number)
{
    emit_save(&writer->code, IN_AREA(borrowed), number);
    writer->state.borrowed = (int8_t)number;
    writer_mark(writer);
}

void writer_give_back(struct writer *writer)
{
    emit_restore(&writer->code, (unsigned)writer->state.borrowed, IN_AREA(borrowed));
    writer->state.borrowed = NOT_BORROWED;
    writer_mark(writer);
}

void writer_save_pair(struct writer *writer)
{
    emit_save(&writer->code, IN_AREA(rax), X86_RAX);
    emit_save(&writer->code, IN_AREA(rcx), X86_RCX);
    writer->state.has_saved_pair = true;
    writer_mark(writer);
}

struct writer writer_start(struct arena *arena, waypoint_list *waypoints,
                           const struct copy_layout *layout, uint64_t offset, struct copy *copy)
{
    struct writer writer = {
        arena,
        waypoints,
        layout,
        copy,
        {copy->code, copy->code, layout->code + offset},
        .state = {.borrowed = NOT_BORROWED, NOT_BORROWED, .has_saved_pair = true}};
    writer_arrive(&writer, 0, ALL_DONE);
    return writer;
}

void writer_check_bytes(struct emitter *code, const struct copy_order *order, size_t length,
                        uint64_t other)
{
    size_t width = WORD;
    while (length && width > length)
        width /= 2;
    for (size_t end = 0; end < length;) {
        uint64_t bytes = 0;
        end = end + width < length ? end + width : length;
        memcpy(&bytes, order->present + end - width, width);
        emit_load_rax(code, order->address + end - width, width);
        emit_jump_unless_rax_is(code, bytes, other);
    }
}

void writer_check(struct writer *writer, const struct copy_order *order, size_t length)
{
    uint64_t other = writer->layout->code + order->next_in_chain;
    emit_restore(&writer->code, X86_RAX, IN_AREA(target));
    emit_jump_unless_rax_is(&writer->code, order->address, other);
    writer_check_bytes(&writer->code, order, length, other);
}

void writer_restore_pair(struct writer *writer, uint64_t address)
{
    emit_restore(&writer->code, X86_RAX, IN_AREA(rax));
    emit_restore(&writer->code, X86_RCX, IN_AREA(rcx));
    writer->state.has_saved_pair = false;
    writer_arrive(writer, address, ALL_DONE);
}

void writer_set_target(struct writer *writer, uint64_t target)
{
    writer_save_pair(writer);
    emit_constant(&writer->code, X86_RAX, target);
    emit_save(&writer->code, IN_AREA(target), X86_RAX);
}

void writer_exit_by_table(struct writer *writer, uint64_t target)
{
    writer->state.has_saved_pair = false;
    writer_arrive(writer, target, ALL_DONE);
    writer_set_target(writer, target);
    EMIT(&writer->code, 0xFF, 0x25); /* jmp [rip + distance] */
    emit_distance(&writer->code, writer->layout->table + target % TABLE_ENTRIES * WORD);
}

const ZydisDecodedOperand *relative_operand(const struct x86_instruction *x86)
{
    for (unsigned i = 0; i < x86->decoded.operand_count; i++)
        if (x86->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            x86->operands[i].mem.base == ZYDIS_REGISTER_RIP)
            return &x86->operands[i];
    return NULL;
}

/* A bit for a general register or a part of one, by its number; 0 for any other. */
static unsigned register_bit(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? 1U << ZydisRegisterGetId(whole)
                                                                : 0;
}

unsigned used_registers(const struct x86_instruction *x86)
{
    unsigned used = 0;
    for (const ZydisDecodedOperand *operand = x86->operands;
         operand < x86->operands + x86->decoded.operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            used |= register_bit(operand->reg.value);
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            used |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
    }
    return used;
}

/* Which register a ModRM byte names depends on the prefixes, so the result is decoded to see. */
int rebase(const struct x86_instruction *x86, const uint8_t *bytes, unsigned taken,
           uint8_t changed[MOST_INSTRUCTION_BYTES])
{
    enum { WITH_DISPLACEMENT = 0x80, REG_FIELD = 0x38 };
    uint8_t *modrm = changed + x86->decoded.raw.modrm.offset;
    memcpy(changed, bytes, x86->decoded.length);
    for (int rm = X86_RDI; rm >= X86_RAX; rm--) {
        struct x86_instruction rebased;
        if (rm == X86_RSP) /* stands for a further byte */
            continue;
        *modrm = (uint8_t)(WITH_DISPLACEMENT | (*modrm & REG_FIELD) | rm);
        copier_decode(changed, x86->decoded.length, &rebased);
        ZydisRegister base = rebased.operands[relative_operand(x86) - x86->operands].mem.base;
        if (!(taken & register_bit(base)))
            return ZydisRegisterGetId(base);
    }
    return NOT_BORROWED;
}

bool is_plain_jump(const struct x86_instruction *x86)
{
    enum { FIRST_WITHOUT_LONG_FORM = 0xE0 };
    ZydisInstructionCategory category = x86->decoded.meta.category;
    return category == ZYDIS_CATEGORY_COND_BR
               ? x86->decoded.opcode < FIRST_WITHOUT_LONG_FORM
               : category == ZYDIS_CATEGORY_UNCOND_BR && x86->decoded.raw.imm[0].is_relative;
}
