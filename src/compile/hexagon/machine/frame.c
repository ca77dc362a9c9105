/* The ABI: arguments, the result, saved registers and the frame.
 *
 *     r30 + 8 on      the arguments that r0 to r5 do not hold
 *     r30             the caller's r30 and r31
 *     r30 - 48 on     r16 to r27, where they are used
 *     r29 on          slots and spills, aligned to a vector
 *
 * A function that needs none of these has no frame. The instructions for one go into the room that
 * the first and the last block's packets have left.
 */
#include "compile/code/packets.h"
#include "compile/hexagon/machine/target.h"

enum {
    ARGUMENT_REGISTERS = 6,
    LINK_BYTES = 8,
    SAVED_BYTES = (END_SAVED - FIRST_SAVED) * WORD_BYTES,
    MOST_ALLOCATED_BYTES = 16376, /* by allocframe */
    NEED_A_FRAME =
        ((1 << END_SAVED) - (1 << FIRST_SAVED)) | 1 << STACK_POINTER | 1 << FRAME_POINTER,
};

void hexagon_bind(struct function *function, const uint32_t *parameters, const uint32_t *returned)
{
    struct arena *arena = function->arena;
    uint32_t r0 = function->physical[FILE_R];
    unsigned word = 0; /* the first few are registers, and the rest are on the stack */
    array_each(parameter, &function->code->parameters) {
        word += word % parameter->width;
        for (unsigned lane = 0; lane < parameter->width; lane++, word++, parameters++) {
            if (word < ARGUMENT_REGISTERS)
                array_push(arena, &function->arguments, (struct binding){*parameters, r0 + word});
            else
                array_push(arena, &function->body.body,
                           OPERATION(function, "Rd = memw(Rs+#s11:2)",
                                     LINK_BYTES + (word - ARGUMENT_REGISTERS) * WORD_BYTES,
                                     *parameters, r0 + FRAME_POINTER));
        }
    }
    for (unsigned lane = 0; lane < function->code->returned.width; lane++)
        array_push(arena, &function->returned, (struct binding){returned[lane], r0 + lane});
    function->leave = OPERATION(function, "jumpr r31", 0, NO_VALUE);
}

/* A bit for each scalar register that the packet reads or writes. */
static uint32_t registers_of(const struct function *function, const struct packet *packet)
{
    uint32_t registers = 0;
    array_each(step, &packet->operations)
        for (const uint32_t *value = (*step)->results;
             value < (*step)->inputs + (*step)->input_count; value++)
            if (value_info(function, *value)->file == FILE_R)
                registers |= 1U << value_info(function, *value)->offset;
    return registers;
}

static bool has_label(const struct packet *packet)
{
    array_each(operation, &packet->operations)
        if ((*operation)->label)
            return true;
    return false;
}

/* The first packet from `first` on that names one of the registers or branches; or the last. */
static size_t first_naming(const struct function *function, const struct block *block, size_t first,
                           uint32_t registers)
{
    while (first + 1 < block->packets.count && !has_label(&block->packets.items[first]) &&
           !(registers_of(function, &block->packets.items[first]) & registers))
        first++;
    return first;
}

/* Puts an operation that changes `registers` at or after packet `first`, and before all that name
 * them or end the block. Returns the packet after it. */
static size_t insert_before(struct function *function, struct operation *operation, size_t first,
                            uint32_t registers)
{
    struct block *block = function->blocks.items;
    size_t end = first_naming(function, block, first, registers);
    return 1 + insert_operation(function, block, operation, first, end, first);
}

static int saved_offset(unsigned number)
{
    return -(int)(number + 2 - FIRST_SAVED) * WORD_BYTES;
}

static void open_frame(struct function *function, uint32_t used)
{
    uint32_t r0 = function->physical[FILE_R], stack = r0 + STACK_POINTER;
    uint32_t bytes = SAVED_BYTES + (function->frame_bytes + 7) / 8 * 8;
    bool is_large = bytes > MOST_ALLOCATED_BYTES;
    size_t framed = insert_before(
        function, OPERATION(function, "allocframe(#u11:3)", is_large ? SAVED_BYTES : bytes, 0), 0,
        NEED_A_FRAME);
    size_t next = framed;
    if (is_large)
        next = insert_before(
            function,
            OPERATION(function, "Rd = add(Rs,#s16)", SAVED_BYTES - (int64_t)bytes, stack, stack),
            next, 1U << STACK_POINTER);
    if (function->frame_bytes)
        insert_before(function,
                      OPERATION(function, "Rd = and(Rs,#s10)", -VECTOR_BYTES, stack, stack), next,
                      1U << STACK_POINTER);
    function->frame_bytes = LINK_BYTES + bytes + (function->frame_bytes ? VECTOR_BYTES - 8 : 0);

    struct block *block = function->blocks.items;
    for (unsigned number = FIRST_SAVED; number < END_SAVED; number += 2) {
        if (!(used >> number & 3))
            continue;
        /* The packet that first writes the pair still reads what the caller left there. */
        size_t last = first_naming(function, block, framed, 3U << number);
        insert_operation(function, block,
                         OPERATION(function, "memd(Rs+#s11:3) = Rtt", saved_offset(number),
                                   r0 + FRAME_POINTER, r0 + number, r0 + number + 1),
                         framed, last + 1, framed);
    }
}

static void close_frame(struct function *function, uint32_t used)
{
    uint32_t r0 = function->physical[FILE_R];
    struct block *block = &array_last(&function->blocks);
    struct operations *last = &array_last(&block->packets).operations;
    size_t kept = 0;
    array_each(operation, last)
        if (*operation != function->leave)
            last->items[kept++] = *operation;
    last->count = kept;
    for (unsigned number = FIRST_SAVED; number < END_SAVED; number += 2) {
        if (!(used >> number & 3))
            continue;
        size_t end = block->packets.count, first = end;
        while (first && !(registers_of(function, &block->packets.items[first - 1]) >> number & 3))
            first--;
        insert_operation(function, block,
                         OPERATION(function, "Rdd = memd(Rs+#s11:3)", saved_offset(number),
                                   r0 + number, r0 + number + 1, r0 + FRAME_POINTER),
                         first, end, end);
    }
    size_t end = block->packets.count;
    insert_operation(function, block, OPERATION(function, "dealloc_return", 0, NO_VALUE), end - 1,
                     end, end);
}

void hexagon_add_frame(struct function *function)
{
    uint32_t used = 0;
    array_each(block, &function->blocks)
        array_each(packet, &block->packets)
            used |= registers_of(function, packet);
    if (!(used & NEED_A_FRAME)) {
        function->frame_bytes = 0;
        return;
    }
    open_frame(function, used);
    close_frame(function, used);
}
