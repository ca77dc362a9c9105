/* memcpy, memmove, memset and memcmp: plain accesses where they are short, and otherwise loops. */
#include "compile/front/reader/regions/lowering.h"

enum { MOST_PLAIN_ACCESSES = 16 };

static const struct access ANYWHERE = {0};

/* A run of bytes, as the largest elements that its length and its pointers' alignments allow. */
struct run {
    struct expr *count;
    uint32_t bytes; /* of an element */
};

static uint64_t alignment_of(LLVMValueRef call, unsigned argument)
{
    LLVMAttributeRef known =
        LLVMGetCallSiteEnumAttribute(call, argument + 1, attribute_kind("align"));
    return known ? LLVMGetEnumAttributeValue(known) : 1;
}

static struct run run_of(struct lowering *lowering, LLVMValueRef call, uint64_t alignments)
{
    struct expr *length = as_address(operand_value(lowering, call, 2));
    struct expr *scaled = length->kind == EXPR_WRAP ? length->operands[0] : length;
    uint64_t multiples = is_constant(length) ? (uint64_t)length->number : 1;
    if (scaled->kind == EXPR_MULTIPLY && is_constant(scaled->operands[1]))
        multiples = (uint64_t)scaled->operands[1]->number;
    int shift = __builtin_ctzll(alignments | multiples | WORD_BYTES);
    return (struct run){build_with(EXPR_SHIFT_RIGHT, length, shift), 1U << shift};
}

static bool is_short(struct run run)
{
    return is_constant(run.count) && run.count->number <= MOST_PLAIN_ACCESSES;
}

static struct expr *element_at(struct expr *base, struct run run, struct expr *index)
{
    return build(EXPR_ADD, base, build_with(EXPR_MULTIPLY, index, run.bytes));
}

static struct region *open_run(struct routine *routine, struct run run, struct expr *guard)
{
    return open_loop(routine, build_select(guard, run.count, build_constant(routine, 0)));
}

static void copy_in_a_loop(struct lowering *lowering, LLVMValueRef call, struct run run,
                           struct expr *guard, bool goes_down)
{
    struct expr *to = operand_value(lowering, call, 0), *from = operand_value(lowering, call, 1);
    struct expr *always = build_constant(lowering->routine, 1);
    struct region *loop = open_run(lowering->routine, run, guard);
    struct expr *index =
        goes_down ? build(EXPR_SUBTRACT, build_with(EXPR_ADD, run.count, -1), loop->index)
                  : loop->index;
    struct expr *value =
        build_load(element_at(from, run, index), always, 8 * run.bytes, false, ANYWHERE);
    build_store(element_at(to, run, index), always, value, 8 * run.bytes, ANYWHERE);
    close_loop(loop, NULL);
}

void lower_copy(struct lowering *lowering, LLVMValueRef call, bool may_overlap)
{
    struct expr *to = operand_value(lowering, call, 0), *from = operand_value(lowering, call, 1);
    struct expr *guard = lowering->guard, *values[MOST_PLAIN_ACCESSES];
    struct run run = run_of(lowering, call, alignment_of(call, 0) | alignment_of(call, 1));
    if (is_short(run)) {
        uint32_t count = (uint32_t)run.count->number;
        for (uint32_t i = 0; i < count; i++)
            values[i] = build_load(build_with(EXPR_ADD, from, i * run.bytes), guard, 8 * run.bytes,
                                   false, ANYWHERE);
        for (uint32_t i = 0; i < count; i++)
            build_store(build_with(EXPR_ADD, to, i * run.bytes), guard, values[i], 8 * run.bytes,
                        ANYWHERE);
        return;
    }
    if (may_overlap) {
        struct expr *ahead = as_address(build(EXPR_SUBTRACT, to, from));
        struct expr *goes_down =
            build(EXPR_LESS, ahead, as_address(operand_value(lowering, call, 2)));
        copy_in_a_loop(lowering, call, run, build(EXPR_AND, guard, goes_down), true);
        guard = build(EXPR_AND, guard, build_not(goes_down));
    }
    copy_in_a_loop(lowering, call, run, guard, false);
}

void lower_fill(struct lowering *lowering, LLVMValueRef call)
{
    struct run run = run_of(lowering, call, alignment_of(call, 0));
    struct expr *to = operand_value(lowering, call, 0);
    struct expr *value =
        build_with(EXPR_MULTIPLY, build_wrap(operand_value(lowering, call, 1), 8, false),
                   (power_of_two(8 * run.bytes) - 1) / UINT8_MAX);
    if (is_short(run)) {
        for (uint32_t i = 0; i < run.count->number; i++)
            build_store(build_with(EXPR_ADD, to, i * run.bytes), lowering->guard, value,
                        8 * run.bytes, ANYWHERE);
        return;
    }
    struct region *loop = open_run(lowering->routine, run, lowering->guard);
    build_store(element_at(to, run, loop->index), build_constant(lowering->routine, 1), value,
                8 * run.bytes, ANYWHERE);
    close_loop(loop, NULL);
}

/* It reads every byte, as C allows, and keeps the first difference. */
struct expr *lower_comparison_of_bytes(struct lowering *lowering, LLVMValueRef call)
{
    struct routine *routine = lowering->routine;
    struct run run = run_of(lowering, call, 1);
    struct region *loop = open_run(routine, run, lowering->guard);
    struct expr *found = add_carried(loop, build_constant(routine, 0), HALF, true, 1), *bytes[2];
    for (unsigned side = 0; side < 2; side++)
        bytes[side] = build_load(element_at(operand_value(lowering, call, side), run, loop->index),
                                 build_constant(routine, 1), 8, false, ANYWHERE);
    loop->carried.items[0].next = build_select(build_with(EXPR_EQUAL, found, 0),
                                               build(EXPR_SUBTRACT, bytes[0], bytes[1]), found);
    close_loop(loop, NULL);
    return loop->carried.items[0].result;
}
