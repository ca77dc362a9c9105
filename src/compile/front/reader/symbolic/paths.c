/* Branches. A branch on data splits the running path, and the parts wait at their blocks. The
 * earliest block runs next, so paths meet again as soon as the source lets them. */
#include "compile/front/reader/symbolic/frame.h"

#include "compile/front/reader/symbolic/integers.h"

#include <string.h>
#include <sys/param.h>

static struct path share_path(struct builder *builder)
{
    return (struct path){builder->path.guard, trie_share(&builder->tries, builder->path.ranges),
                         trie_share(&builder->tries, builder->path.writes)};
}

static void release_path(struct builder *builder, struct path path)
{
    trie_release(&builder->tries, path.ranges);
    trie_release(&builder->tries, path.writes);
}

static size_t bytes_of_variables(const struct frame *frame)
{
    return frame->function->variable_count * sizeof(struct value);
}

/* The running path stops, and waits at a block. */
static void wait_at(struct executor *executor, uint32_t block)
{
    struct frame *frame = executor->frame;
    struct arrival *arrival = frame->spare_arrivals;
    if (arrival)
        frame->spare_arrivals = arrival->earlier;
    else
        arrival =
            arena_allocate(executor->builder.arena, 1, sizeof *arrival + bytes_of_variables(frame));
    arrival->path = executor->builder.path;
    arrival->earlier = frame->arrivals[block];
    memcpy(arrival->variables, frame->slots, bytes_of_variables(frame));
    frame->arrivals[block] = arrival;
    frame->first_waiting = frame->waiting_count++ ? MIN(frame->first_waiting, block) : block;
    executor->has_path = false;
}

static void discard(struct frame *frame, struct arrival *arrival)
{
    arrival->earlier = frame->spare_arrivals;
    frame->spare_arrivals = arrival;
    frame->waiting_count--;
}

void abandon_path(struct executor *executor)
{
    struct builder *builder = &executor->builder;
    builder->path.guard = widest_guard(builder->path.guard);
    if (!builder->path.guard->parent)
        refuse(&executor->memory, "this assertion fails for every input",
               "check it against the kernel's sizes and its other assertions");
    assume_here(builder, builder->zero);
    drop_guard(builder->path.guard);
    release_path(builder, builder->path);
    executor->has_path = false;
}

/* ---- Meeting */

/* Joins two arrivals into the first. */
static void join(struct executor *executor, struct arrival *first, struct arrival *second)
{
    struct builder *builder = &executor->builder;
    struct frame *frame = executor->frame;
    uint32_t site = frame->function->blocks.items[frame->block].site;
    struct meeting meeting = {IR_NONE, first->path, second->path, 1 + site % (UINT16_MAX - 2)};
    build_at(builder, site, 0);
    builder->path.guard = meet_guards(builder, &meeting);
    meet_ranges(builder, &meeting);
    for (uint32_t slot = 0; slot < frame->function->variable_count; slot++) {
        if (memcmp(&first->variables[slot], &second->variables[slot], sizeof(struct value)) == 0)
            continue;
        build_at(builder, site, 1 + slot);
        first->variables[slot] = meet_values(&executor->memory, &meeting, first->variables[slot],
                                             second->variables[slot]);
    }
    meet_writes(&executor->memory, &meeting);
    release_path(builder, first->path);
    release_path(builder, second->path);
    first->path = builder->path;
    discard(frame, second);
}

/* Neighbours that parted last are joined first, as a parser reduces the tightest operator first. So
 * each select has the condition of one branch of the source. */
static struct arrival *join_all(struct executor *executor, struct arrival *arrivals)
{
    struct arrival *stack = NULL;
    while (arrivals || stack->earlier) {
        uint32_t depth =
            arrivals && stack ? common_guard(stack->path.guard, arrivals->path.guard)->depth : 0;
        if (stack && stack->earlier && (!arrivals || stack->common_depth >= depth)) {
            struct arrival *top = stack, *below = stack->earlier;
            top->earlier = below->earlier;
            top->common_depth = below->common_depth;
            join(executor, top, below);
            continue;
        }
        struct arrival *next = arrivals;
        arrivals = next->earlier;
        next->earlier = stack;
        next->common_depth = depth;
        stack = next;
    }
    return stack;
}

bool resume_earliest(struct executor *executor)
{
    struct frame *frame = executor->frame;
    if (frame->waiting_count == 0)
        return false;
    while (!frame->arrivals[frame->first_waiting])
        frame->first_waiting++;
    frame->block = frame->first_waiting;
    struct arrival *arrival = join_all(executor, frame->arrivals[frame->block]);
    frame->arrivals[frame->block] = NULL;
    executor->builder.path = arrival->path;
    executor->builder.path.guard = widest_guard(arrival->path.guard);
    memcpy(frame->slots, arrival->variables, bytes_of_variables(frame));
    discard(frame, arrival);
    while (frame->waiting_count && !frame->arrivals[frame->first_waiting])
        frame->first_waiting++;
    executor->has_path = true;
    return true;
}

struct value choose(struct executor *executor, ir_ref condition, struct value if_set,
                    struct value if_clear)
{
    struct builder *builder = &executor->builder;
    struct ir_facts facts = facts_here(builder, condition);
    if (facts.low || !facts.high)
        return facts.low ? if_set : if_clear;
    struct meeting meeting = {condition, builder->path, builder->path};
    return meet_values(&executor->memory, &meeting, if_set, if_clear);
}

/* ---- Parting */

/* A branch that is known not to go to a block has counted a trip of each loop that it would leave.
 */
static void note_untaken(struct frame *frame, uint32_t block)
{
    const struct function *function = frame->function;
    for (uint32_t loop = function->blocks.items[frame->block].loop;
         loop != NO_LOOP &&
         function->loops.items[loop].latch < function->blocks.items[block].next_latch;
         loop = function->loops.items[loop].parent)
        frame->loops[loop].is_counting = true;
}

static void go_to(struct executor *executor, uint32_t block)
{
    struct frame *frame = executor->frame;
    if (frame->waiting_count && frame->first_waiting <= block)
        wait_at(executor, block);
    else
        frame->block = block;
}

static const struct instruction *invalid_at(const struct frame *frame, uint32_t block)
{
    const struct instruction *first = frame->function->blocks.items[block].instructions.items;
    return first->operation == OP_INVALID ? first : NULL;
}

/* Sends the part of the running path where `condition` holds to a block. The rest runs on. */
static void split_off(struct executor *executor, ir_ref condition, uint32_t block)
{
    struct builder *builder = &executor->builder;
    if (ir_facts_of(builder->ir, condition).high > 1)
        condition = with_constant(builder, IR_AND, condition, 1);
    ir_ref opposite = negation(builder, condition);
    const struct instruction *invalid = invalid_at(executor->frame, block);
    if (invalid) {
        build_at(builder, invalid->site, 0);
        assume_here(builder, opposite);
        return;
    }
    struct path rest = share_path(builder);
    builder->path.guard = branch_guard(builder, rest.guard, condition);
    learn_condition(builder, condition, true);
    wait_at(executor, block);
    builder->path = rest;
    builder->path.guard = branch_guard(builder, rest.guard, opposite);
    learn_condition(builder, opposite, true);
    executor->has_path = true;
}

/* Takes the run of cases that go to one block, and returns whether any of them holds. */
static ir_ref test_cases(struct executor *executor, const struct instruction *branch,
                         uint32_t *next)
{
    struct builder *builder = &executor->builder;
    struct value value = value_of(executor, branch->operands[0]);
    uint32_t block = branch->cases[*next].block;
    ir_ref any = builder->zero;
    for (; *next + 1 < branch->count && branch->cases[*next].block == block; ++*next) {
        build_at(builder, branch->site, *next);
        struct value label = value_of(executor, branch->cases[*next].value);
        ir_ref is_it =
            arithmetic(builder, OP_EQUAL, (struct integer_type){branch->bits}, value, label).low;
        any = binary(builder, IR_OR, any, is_it);
    }
    return any;
}

static void close_trip(struct executor *executor, uint32_t header)
{
    struct frame *frame = executor->frame;
    uint32_t loop = frame->function->blocks.items[header].loop;
    check_trip(executor, loop);
    /* Each path that has left would otherwise need a select for each word that is written later. */
    if (executor->builder.path.guard->depth > frame->loops[loop].entry_depth)
        flush_writes(&executor->memory);
    frame->block = header;
}

void take_branch(struct executor *executor, const struct instruction *branch)
{
    struct frame *frame = executor->frame;
    uint32_t otherwise = branch->cases[branch->count - 1].block;
    if (otherwise <= frame->block) {
        close_trip(executor, otherwise);
        return;
    }
    for (uint32_t next = 0; next + 1 < branch->count;) {
        uint32_t block = branch->cases[next].block;
        ir_ref condition = test_cases(executor, branch, &next);
        if (condition == executor->builder.one) {
            note_untaken(frame, otherwise);
            otherwise = block;
            break;
        }
        if (condition == executor->builder.zero) {
            note_untaken(frame, block);
        } else if (next + 1 == branch->count && invalid_at(frame, otherwise)) {
            split_off(executor, negation(&executor->builder, condition), otherwise);
            otherwise = block;
        } else {
            split_off(executor, condition, block);
        }
    }
    go_to(executor, otherwise);
}
