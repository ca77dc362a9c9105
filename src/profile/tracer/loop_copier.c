/* Making the copy of a tight loop: its way in, its blocks, and a way out for each other target. */
#include "profile/tracer/writer.h"

/* For its check and its copy; and for a block's last check, its count and its two exits. */
enum { MOST_CODE_FOR_A_LOOP_BYTE = 7, MOST_CODE_FOR_A_LOOP_BLOCK = 256 };

/* It keeps its two registers all the while, since to save one at each use would slow it. */
struct loop {
    const struct copy_order *blocks;
    unsigned block_count;
    unsigned taken;    /* registers, as bits */
    int counter, base; /* the second for operands that are relative to rip, or NOT_BORROWED */
    uint64_t starts[MOST_LOOP_BLOCKS];
    unsigned jump_count;
    struct loop_jump {
        struct emitter distance;
        uint64_t target;
    } jumps[MOST_LOOP_BLOCKS * MOST_DIRECT_EXITS];
};

static bool decode_at(const struct copy_order *block, size_t at, struct x86_instruction *x86)
{
    return at < block->length && copier_decode(block->bytes + at, block->length - at, x86);
}

static bool choose_registers(struct loop *loop)
{
    enum { REGISTERS = 16 };
    const struct copy_order *end = loop->blocks + loop->block_count;
    struct x86_instruction x86;
    for (const struct copy_order *block = loop->blocks; block < end; block++) {
        for (size_t at = 0; decode_at(block, at, &x86); at += x86.decoded.length) {
            if (profile_x86_is_control(&x86) && !is_plain_jump(&x86))
                return false;
            loop->taken |= used_registers(&x86);
        }
    }
    /* As a base, either of these needs a further byte. */
    unsigned free = ~(loop->taken | 1U << X86_RSP | 1U << X86_R12) & low_mask(REGISTERS);
    if (!free)
        return false;
    loop->counter = 31 - __builtin_clz(free);
    loop->taken |= 1U << loop->counter;
    for (const struct copy_order *block = loop->blocks; block < end; block++) {
        for (size_t at = 0; decode_at(block, at, &x86); at += x86.decoded.length) {
            uint8_t changed[MOST_INSTRUCTION_BYTES];
            if (!relative_operand(&x86))
                continue;
            int base = rebase(&x86, block->bytes + at, loop->taken, changed);
            if (base == NOT_BORROWED || (loop->base != NOT_BORROWED && base != loop->base))
                return false;
            loop->base = base;
        }
    }
    return true;
}

static void write_loop_entry(struct writer *writer, const struct loop *loop)
{
    enum { LINE_BYTES = 64 };
    const struct copy_order *first = loop->blocks;
    writer_check(writer, first, 0);
    for (const struct copy_order *block = first; block < first + loop->block_count; block++)
        writer_check_bytes(&writer->code, block, block->length,
                           writer->layout->code + first->next_in_chain);
    writer_restore_pair(writer, first->address);
    if (loop->base != NOT_BORROWED)
        writer_borrow(writer, (unsigned)loop->base);
    emit_save(&writer->code, IN_AREA(counter), (unsigned)loop->counter);
    emit_restore(&writer->code, (unsigned)loop->counter, IN_AREA(looped));
    writer->state.counter = (int8_t)loop->counter;
    writer_mark(writer);
    while (emitter_address(&writer->code) % LINE_BYTES)
        EMIT(&writer->code, 0x90); /* nop, since a short loop is slower across two lines */
}

static void write_loop_block(struct writer *writer, struct loop *loop, unsigned index)
{
    const struct copy_order *block = &loop->blocks[index];
    struct emitter *code = &writer->code;
    struct x86_instruction x86;
    uint64_t next = block->address;
    loop->starts[index] = emitter_address(code);
    writer_arrive(writer, next, ALL_DONE);
    uint8_t *counted = emit_add(code, (unsigned)loop->counter);
    for (size_t at = 0; decode_at(block, at, &x86); at += x86.decoded.length) {
        uint8_t changed[MOST_INSTRUCTION_BYTES];
        writer_arrive(writer, next, ALL_DONE);
        next += x86.decoded.length;
        ++*counted;
        if (x86.decoded.meta.category == ZYDIS_CATEGORY_UNCOND_BR) {
            next += x86.decoded.raw.imm[0].value.u;
        } else if (x86.decoded.meta.category == ZYDIS_CATEGORY_COND_BR) {
            EMIT(code, 0x0F, 0x80 | (x86.decoded.opcode & 0xF));
            loop->jumps[loop->jump_count++] =
                (struct loop_jump){emit_open_distance(code), next + x86.decoded.raw.imm[0].value.u};
        } else if (relative_operand(&x86)) {
            emit_constant(code, (unsigned)rebase(&x86, block->bytes + at, loop->taken, changed),
                          next);
            emit_bytes(code, changed, x86.decoded.length);
        } else {
            emit_bytes(code, block->bytes + at, x86.decoded.length);
        }
    }
    if (index + 1 < loop->block_count && block[1].address == next)
        return;
    writer_arrive(writer, next, ALL_DONE);
    EMIT(code, 0xE9); /* jmp */
    loop->jumps[loop->jump_count++] = (struct loop_jump){emit_open_distance(code), next};
}

/* Leads a jump to its block, or else out of the loop. */
static void write_loop_jump(struct writer *writer, const struct loop *loop, struct loop_jump jump)
{
    for (unsigned i = 0; i < loop->block_count; i++) {
        if (loop->blocks[i].address == jump.target) {
            emit_distance(&jump.distance, loop->starts[i]);
            return;
        }
    }
    emit_distance(&jump.distance, emitter_address(&writer->code));
    writer->state = (struct waypoint){.borrowed = (int8_t)loop->base, (int8_t)loop->counter};
    writer_arrive(writer, jump.target, ALL_DONE);
    emit_save(&writer->code, IN_AREA(looped), (unsigned)loop->counter);
    emit_restore(&writer->code, (unsigned)loop->counter, IN_AREA(counter));
    writer->state.counter = NOT_BORROWED;
    writer_mark(writer);
    if (loop->base != NOT_BORROWED)
        writer_give_back(writer);
    writer_exit_by_table(writer, jump.target);
}

bool copier_copy_loop(struct arena *arena, waypoint_list *waypoints,
                      const struct copy_layout *layout, const struct copy_order *blocks,
                      unsigned count, struct copy *copy)
{
    _Static_assert(MOST_COPY_BYTES > MOST_LOOP_BYTES * MOST_CODE_FOR_A_LOOP_BYTE +
                                         MOST_LOOP_BLOCKS * MOST_CODE_FOR_A_LOOP_BLOCK,
                   "the longest loop fits");
    struct loop loop = {blocks, count, .base = NOT_BORROWED};
    if (!choose_registers(&loop))
        return false;
    struct writer writer = writer_start(arena, waypoints, layout, blocks->offset, copy);
    write_loop_entry(&writer, &loop);
    for (unsigned i = 0; i < count; i++)
        write_loop_block(&writer, &loop, i);
    for (unsigned i = 0; i < loop.jump_count; i++)
        write_loop_jump(&writer, &loop, loop.jumps[i]);
    copy->code_bytes = (size_t)(writer.code.next - copy->code);
    return true;
}
