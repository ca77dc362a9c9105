/* Branches. A branch on data splits the running path, and the parts wait at their blocks. The
 * earliest block runs next, so paths meet again as soon as the source lets them. */
#include "compile/front/reader/symbolic/frame.h"

#include "compile/front/reader/symbolic/integers.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_ENUMERATED_GUARDS = 100, WIDEST_CLOSING_GAP = 1 << 16 };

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
        frame->spare_arrivals = arrival->next;
    else
        arrival =
            arena_allocate(executor->builder.arena, 1, sizeof *arrival + bytes_of_variables(frame));
    arrival->path = executor->builder.path;
    arrival->next = frame->arrivals[block];
    memcpy(arrival->variables, frame->slots, bytes_of_variables(frame));
    frame->arrivals[block] = arrival;
    frame->first_waiting = frame->waiting_count++ ? MIN(frame->first_waiting, block) : block;
    executor->has_path = false;
}

static void discard(struct frame *frame, struct arrival *arrival)
{
    arrival->next = frame->spare_arrivals;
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

static void join_values(struct executor *executor, const struct meeting *meeting, uint32_t site,
                        struct value *if_set, const struct value *if_clear, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (memcmp(&if_set[i], &if_clear[i], sizeof *if_set) == 0)
            continue;
        build_at(&executor->builder, site, 1 + i);
        if_set[i] = meet_values(&executor->memory, meeting, if_set[i], if_clear[i]);
    }
}

/* Makes the running path of two others, each with `count` values, and leaves its own in
 * `first_values`. */
static void join_paths(struct executor *executor, uint32_t site, struct path first,
                       struct path second, struct value *first_values,
                       const struct value *second_values, uint32_t count)
{
    struct builder *builder = &executor->builder;
    struct meeting meeting = {IR_NONE, first, second, 1 + site % (FIRST_RESERVED_PART - 1)};
    build_at(builder, site, 0);
    builder->path.guard = meet_guards(builder, &meeting);
    meet_ranges(builder, &meeting);
    join_values(executor, &meeting, site, first_values, second_values, count);
    meet_writes(&executor->memory, &meeting);
    release_path(builder, first);
    release_path(builder, second);
}

/* Joins two arrivals into the first. */
static void join(struct executor *executor, struct arrival *first, struct arrival *second)
{
    struct frame *frame = executor->frame;
    join_paths(executor, frame->function->blocks.items[frame->block].site, first->path,
               second->path, first->variables, second->variables, frame->function->variable_count);
    first->path = executor->builder.path;
    discard(frame, second);
}

/* Neighbours that parted last are joined first, as a parser reduces the tightest operator first. So
 * each select has the condition of one branch of the source. */
static struct arrival *join_all(struct executor *executor, struct arrival *newest)
{
    struct arrival *rest = newest->next, *top = newest;
    top->next = NULL;
    while (rest || top->next) {
        struct arrival *below = top->next;
        uint32_t depth = rest ? common_guard(top->path.guard, rest->path.guard)->depth : 0;
        if (below && (!rest || top->common_depth >= depth)) {
            top->next = below->next;
            top->common_depth = below->common_depth;
            join(executor, top, below);
        } else {
            below = top;
            top = rest;
            rest = rest->next;
            top->next = below;
            top->common_depth = depth;
        }
    }
    return top;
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

static bool leaves(const struct function *function, uint32_t loop, uint32_t block)
{
    return function->loops.items[loop].latch < function->blocks.items[block].next_latch;
}

/* A branch that is known not to go to a block has counted a trip of each loop that it would leave.
 */
static void note_untaken(struct frame *frame, uint32_t block)
{
    const struct function *function = frame->function;
    for (uint32_t loop = function->blocks.items[frame->block].loop;
         loop != NO_LOOP && leaves(function, loop, block);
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

/* The running path goes on where `condition` holds. Returns the rest. */
static struct path split(struct builder *builder, ir_ref condition)
{
    struct path taken = share_path(builder);
    ir_ref opposite = negation(builder, condition);
    builder->path.guard = branch_guard(builder, taken.guard, opposite);
    learn_condition(builder, opposite, true);
    struct path rest = builder->path;
    builder->path = taken;
    builder->path.guard = branch_guard(builder, taken.guard, condition);
    learn_condition(builder, condition, true);
    return rest;
}

static void call_targets(struct executor *executor, const struct instruction *call, ir_ref chosen,
                         const uint32_t *targets, size_t count, struct value *results)
{
    struct builder *builder = &executor->builder;
    if (count <= 1 || call->number > MOST_CALL_VALUES) {
        call_target(executor, call, count ? *targets : 0, results);
        return;
    }
    struct value others[MOST_CALL_VALUES];
    build_at(builder, call->site, 0);
    struct path rest = split(builder, with_constant(builder, IR_EQUAL, chosen, *targets));
    call_target(executor, call, *targets, results);
    if (executor->memory.error->status)
        return;
    struct path first = builder->path;
    bool has_returned = executor->has_path;
    builder->path = rest;
    executor->has_path = true;
    call_targets(executor, call, chosen, targets + 1, count - 1, has_returned ? others : results);
    if (!has_returned || executor->memory.error->status)
        return;
    if (executor->has_path)
        join_paths(executor, call->site, first, builder->path, results, others, call->number);
    else
        builder->path = first;
    executor->has_path = true;
}

void call_each(struct executor *executor, const struct instruction *call, struct value callee,
               struct value *results)
{
    struct memory *memory = &executor->memory;
    if (is_constant(&executor->builder, callee.target)) {
        call_target(executor, call, constant_value(&executor->builder, callee.target), results);
        return;
    }
    struct arena *arena = arena_create();
    target_list targets = targets_of(memory, arena, callee), fitting = {0};
    array_each(target, &targets) {
        const struct global *global = object_of(memory, *target)->global;
        if (global && (global->function ? global->function->parameter_count == call->count
                                        : global->refusal != NULL))
            array_push(arena, &fitting, *target);
    }
    call_targets(executor, call, callee.target, fitting.items, fitting.count, results);
    arena_destroy(arena);
}

/* Sends the part of the running path where `condition` holds to a block. The rest runs on. */
static void split_off(struct executor *executor, ir_ref condition, uint32_t block)
{
    struct builder *builder = &executor->builder;
    if (ir_facts_of(builder->ir, condition).high > 1)
        condition = with_constant(builder, IR_AND, condition, 1);
    const struct instruction *invalid = invalid_at(executor->frame, block);
    if (invalid) {
        build_at(builder, invalid->site, 0);
        assume_here(builder, negation(builder, condition));
        return;
    }
    struct path rest = split(builder, condition);
    wait_at(executor, block);
    builder->path = rest;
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

/* `i < n` counts a trip too, where the greatest that `n - i` can be is small and has shrunk. */
static void note_gap(const struct builder *builder, struct loop_state *state, ir_ref stays)
{
    const struct ir_node *test = ir_at(builder->ir, stays);
    bool is_negated = test->opcode == IR_EQUAL && test->operands[1] == builder->zero;
    test = is_negated ? ir_at(builder->ir, test->operands[0]) : test;
    if (test->opcode != IR_LESS)
        return;
    uint32_t gap = facts_here(builder, test->operands[!is_negated]).high -
                   facts_here(builder, test->operands[is_negated]).low;
    state->is_counting |= gap < state->gap && gap <= WIDEST_CLOSING_GAP;
    state->gap = gap;
}

/* In a loop that no constant seems to end, tries harder to show that a test for its end is sure. */
static ir_ref settle_exit(struct executor *executor, const struct instruction *branch,
                          ir_ref condition)
{
    struct builder *builder = &executor->builder;
    const struct frame *frame = executor->frame;
    uint32_t loop = frame->function->blocks.items[frame->block].loop;
    uint32_t trips = loop == NO_LOOP ? 0 : frame->loops[loop].open_trips;
    if (branch->count != 2 || trips == 0 || is_constant(builder, condition))
        return condition;
    bool leaves_if_set = leaves(frame->function, loop, branch->cases[0].block);
    if (leaves_if_set == leaves(frame->function, loop, branch->cases[1].block))
        return condition;
    ir_ref stays = leaves_if_set ? negation(builder, condition) : condition;
    struct loop_state *state = &frame->loops[loop];
    note_gap(builder, state, stays);
    bool ends = builder->path.guard->depth <= state->entry_depth + MOST_ENUMERATED_GUARDS &&
                is_impossible_here(&executor->enumerator, stays, state->entry_depth);
    return ends ? constant(builder, leaves_if_set) : condition;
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
        ir_ref condition = settle_exit(executor, branch, test_cases(executor, branch, &next));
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
