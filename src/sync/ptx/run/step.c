/* On a branch that is not known, both arms are run up to their join, and what they leave in
 * registers is merged. If they form a loop, the registers that it sets are first forgotten, so that
 * one trip stands for all. Nothing that synchronises can be followed there. */
#include "sync/ptx/run/step.h"

#include "base/control.h"
#include "sync/ptx/read/flow.h"
#include "sync/ptx/read/slice.h"
#include "sync/ptx/run/async.h"
#include "sync/ptx/run/barriers.h"
#include "sync/ptx/run/compute.h"
#include "sync/ptx/run/mbarriers.h"
#include "sync/ptx/run/memory.h"
#include "sync/ptx/run/wgmma.h"

enum { MOST_OPEN_BRANCHES = 2000, STEPS_BETWEEN_POLLS = 4096 };

/* What lies between a branch and its join. */
struct region {
    index_list slots; /* of the registers that it sets */
    bool is_loop, has_effect;
};

struct ptx_stepper {
    struct ptx_run *run;
    struct ptx_walk walk;
    struct region **regions;
    uint32_t *listed_for; /* of each slot */
    ARRAY(struct ptx_value) saved;
    bool *is_open; /* each branch whose arms are being run */
    uint32_t open_count, steps;
};

/* How an arm ends. One that traps or goes round its loop leaves nothing to merge. */
enum progress { GOES_ON, ENDS, HALTS };

static enum progress run_until(struct ptx_stepper *stepper, struct ptx_thread *thread,
                               uint32_t end);

struct ptx_stepper *ptx_stepper_create(struct ptx_run *run)
{
    struct ptx_stepper stepper = {run,
                                  {run->arena, run->kernel},
                                  arena_array(run->arena, struct region *, run->kernel->code.count),
                                  arena_array(run->arena, uint32_t, run->kernel->slot_count),
                                  .is_open =
                                      arena_array(run->arena, bool, run->kernel->code.count)};
    return arena_copy(run->arena, &stepper, 1, sizeof stepper);
}

/* ---- Instructions */

/* Writes are left to report/visibility.c, which sees whether anyone relies on the arrival. */
static void note_release(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    bool meets_cluster = instruction->opcode == PTX_CLUSTER_ARRIVE;
    bool arrives = meets_cluster || instruction->opcode == PTX_MBARRIER_ARRIVE;
    if (arrives && !instruction->releases &&
        (thread->has_unfenced_read || (meets_cluster && thread->has_unfenced_mbarrier)))
        ptx_remark(run, thread->at, OUTCOME_WARNING, "missing-fence",
                   "%s %s with no fence before this relaxed arrival", ptx_name_of(run, thread),
                   thread->has_unfenced_read ? "reads shared memory" : "sets up an mbarrier");
    thread->has_unfenced_read &= !instruction->releases;
    thread->has_unfenced_mbarrier &= !meets_cluster && instruction->opcode != PTX_MEMORY_FENCE;
}

static bool synchronise(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    enum ptx_opcode opcode = instruction->opcode;
    if (opcode == PTX_UNSUPPORTED)
        return ptx_give_up(run, thread, "'%.200s' is not modelled", instruction->mnemonic);
    if (!thread->guard.taint) {
        note_release(run, thread);
        thread->register_fences += opcode == PTX_REGISTER_FENCE;
        if (opcode == PTX_MEMORY_FENCE)
            ptx_add_event(run, thread, (struct ptx_event){EVENT_MEMORY_FENCE});
    }
    if (opcode == PTX_REGISTER_FENCE || opcode == PTX_MEMORY_FENCE)
        return true;
    if ((opcode != PTX_COPY &&
         !ptx_require(run, thread, thread->guard, "whether this is reached")) ||
        (opcode != PTX_MBARRIER_WAIT && !ptx_check_poll(run, thread)))
        return false;
    if (opcode <= PTX_CLUSTER_WAIT) {
        ptx_reach_barrier(run, thread);
        return false;
    }
    if (opcode <= PTX_MBARRIER_WAIT || opcode == PTX_COPY_ARRIVE)
        return ptx_run_mbarrier(run, thread);
    if (opcode == PTX_MULTIPLY_ASYNC || instruction->unit == UNIT_WGMMA)
        return ptx_run_wgmma(run, thread);
    if (opcode != PTX_PROXY_FENCE)
        return ptx_run_async(run, thread);
    ptx_add_event(run, thread, (struct ptx_event){EVENT_PROXY_FENCE});
    return true;
}

/* False where the thread is not simply to go on to the next. */
static bool execute(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    if (instruction->touches_fragment)
        ptx_touch_fragments(run, thread);
    if (instruction->opcode >= PTX_LOAD) {
        thread->trips[instruction->statement]++;
        return instruction->opcode <= PTX_TILE_STORE ? ptx_run_access(run, thread)
                                                     : synchronise(run, thread);
    }
    if (instruction->opcode >= PTX_SHUFFLE && instruction->opcode <= PTX_ELECT &&
        instruction->needs_value) {
        struct ptx_value taint =
            ptx_mix(thread->guard, ptx_input(run, thread, instruction->input_count - 1));
        if (taint.taint)
            ptx_write_all(run, thread, ptx_fresh(run, taint.taint, taint.origin));
        else
            ptx_reach_barrier(run, thread);
        return taint.taint;
    }
    if (instruction->opcode < PTX_NOTHING)
        ptx_run_computation(run, thread);
    return true;
}

/* ---- What is not known */

static const struct region *region_of(struct ptx_stepper *stepper, uint32_t branch)
{
    struct ptx_run *run = stepper->run;
    if (stepper->regions[branch])
        return stepper->regions[branch];
    struct region *region = stepper->regions[branch] = arena_new(run->arena, struct region);
    ptx_walk_region(&stepper->walk, branch, false);
    run->budget -= stepper->walk.region.count;
    array_each(index, &stepper->walk.region) {
        const struct ptx_instruction *instruction = &run->kernel->code.items[*index];
        region->is_loop |= *index == branch;
        if (!instruction->is_kept)
            continue;
        region->has_effect |= ptx_has_effect(instruction) || instruction->touches_fragment ||
                              (instruction->opcode == PTX_STORE && instruction->needs_value);
        for (uint32_t i = 0; i < instruction->output_count; i++) {
            const struct ptx_operand *output = ptx_outputs(run->kernel, instruction) + i;
            uint32_t slot =
                output->kind == OPERAND_REGISTER ? run->kernel->slots[output->number] : NONE;
            if (slot == NONE || stepper->listed_for[slot] == branch + 1)
                continue;
            stepper->listed_for[slot] = branch + 1;
            array_push(run->arena, &region->slots, slot);
        }
    }
    return region;
}

static void forget(struct ptx_run *run, struct ptx_thread *thread, const struct region *region,
                   struct ptx_value condition)
{
    array_each(slot, &region->slots)
        thread->registers[*slot] = ptx_fresh(run, condition.taint, condition.origin);
}

static enum progress run_both_arms(struct ptx_stepper *stepper, struct ptx_thread *thread,
                                   const struct region *region, uint32_t join,
                                   struct ptx_value condition)
{
    const struct ptx_instruction *code = stepper->run->kernel->code.items;
    uint32_t branch = thread->at;
    size_t base = stepper->saved.count;
    array_each(slot, &region->slots)
        array_push(stepper->run->arena, &stepper->saved, thread->registers[*slot]);
    thread->at = code[code[branch].target].next_kept;
    enum progress first = run_until(stepper, thread, join), second = HALTS;
    for (size_t i = 0; i < region->slots.count; i++) {
        struct ptx_value before = stepper->saved.items[base + i];
        stepper->saved.items[base + i] = thread->registers[region->slots.items[i]];
        thread->registers[region->slots.items[i]] = before;
    }
    if (first != HALTS) {
        thread->at = code[branch + 1].next_kept;
        second = run_until(stepper, thread, join);
    }
    for (size_t i = 0; first == GOES_ON && i < region->slots.count; i++) {
        struct ptx_value *value = &thread->registers[region->slots.items[i]];
        *value = second == GOES_ON ? ptx_either(condition, stepper->saved.items[base + i], *value)
                                   : stepper->saved.items[base + i];
    }
    stepper->saved.count = base;
    return first == GOES_ON && second != HALTS ? GOES_ON : second;
}

static enum progress branch_on_unknown(struct ptx_stepper *stepper, struct ptx_thread *thread,
                                       struct ptx_value condition)
{
    struct ptx_run *run = stepper->run;
    uint32_t branch = thread->at, join = ptx_current(run, thread)->join;
    const struct region *region = region_of(stepper, branch);
    if (stepper->is_open[branch] && thread->is_in_unknown_loop)
        return ENDS;
    if (join == NONE || stepper->open_count == MOST_OPEN_BRANCHES) {
        ptx_require(run, thread, condition, "this branch");
        return HALTS;
    }
    join = run->kernel->code.items[join].next_kept;
    run->budget -= region->slots.count;
    if (region->is_loop || !region->has_effect)
        forget(run, thread, region, condition);
    if (region->is_loop && condition.taint == FROM_SIGNAL)
        run->log->hidden_order = branch;
    enum progress progress = GOES_ON;
    if (region->has_effect) {
        struct ptx_value outer = thread->guard;
        bool was_in_loop = thread->is_in_unknown_loop;
        thread->guard = ptx_mix(condition, outer);
        thread->is_in_unknown_loop |= region->is_loop;
        stepper->is_open[branch] = true;
        stepper->open_count++;
        progress = run_both_arms(stepper, thread, region, join, condition);
        stepper->open_count--;
        stepper->is_open[branch] = false;
        thread->guard = outer;
        thread->is_in_unknown_loop = was_in_loop;
    }
    if (progress == GOES_ON)
        thread->at = join;
    return progress;
}

static enum progress execute_perhaps(struct ptx_stepper *stepper, struct ptx_thread *thread,
                                     struct ptx_value condition)
{
    struct ptx_run *run = stepper->run;
    uint32_t outputs = ptx_current(run, thread)->output_count;
    size_t base = stepper->saved.count;
    for (uint32_t i = 0; i < outputs; i++)
        if (ptx_output(run, thread, i))
            array_push(run->arena, &stepper->saved, *ptx_output(run, thread, i));
    struct ptx_value outer = thread->guard;
    thread->guard = ptx_mix(condition, outer);
    bool goes_on = execute(run, thread);
    thread->guard = outer;
    for (size_t i = 0, saved = base; goes_on && i < outputs; i++) {
        struct ptx_value *output = ptx_output(run, thread, i);
        if (output)
            *output = ptx_either(condition, stepper->saved.items[saved++], *output);
    }
    stepper->saved.count = base;
    if (goes_on)
        ptx_advance(run, thread);
    return goes_on ? GOES_ON : HALTS;
}

/* ---- Control */

static struct ptx_value condition_of(const struct ptx_run *run, const struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    struct ptx_value condition = instruction->guard.kind == OPERAND_NONE
                                     ? ptx_known(true)
                                     : ptx_read(run, thread, &instruction->guard);
    if (instruction->opcode != PTX_BRANCH || !instruction->input_count ||
        (!condition.taint && !(condition.bits & 1)))
        return condition;
    struct ptx_value index = ptx_input(run, thread, 0);
    if (!index.taint && (uint32_t)index.bits != ptx_input(run, thread, 1).bits)
        return ptx_known(false);
    return index.taint ? ptx_mix(index, condition) : condition;
}

static enum progress step(struct ptx_stepper *stepper, struct ptx_thread *thread)
{
    struct ptx_run *run = stepper->run;
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    struct ptx_value condition = condition_of(run, thread);
    if (condition.taint)
        return instruction->opcode == PTX_BRANCH ? branch_on_unknown(stepper, thread, condition)
                                                 : execute_perhaps(stepper, thread, condition);
    if (!(condition.bits & 1)) {
        ptx_advance(run, thread);
        return GOES_ON;
    }
    if (instruction->opcode == PTX_BRANCH) {
        thread->at = run->kernel->code.items[instruction->target].next_kept;
    } else if (instruction->opcode == PTX_TRAP) {
        if (thread->guard.taint)
            return ENDS;
        ptx_stop(run, thread, NULL, "%s aborts the kernel here, with these arguments",
                 ptx_name_of(run, thread));
    } else if (instruction->opcode == PTX_EXIT) {
        ptx_check_exit(run, thread);
        if (ptx_check_poll(run, thread))
            thread->state = STATE_EXITED;
    } else if (execute(run, thread)) {
        ptx_advance(run, thread);
    }
    return thread->state == STATE_READY ? GOES_ON : HALTS;
}

static bool is_within_limits(struct ptx_stepper *stepper, struct ptx_thread *thread)
{
    struct ptx_run *run = stepper->run;
    if (++stepper->steps % STEPS_BETWEEN_POLLS == 0 && control_cancelled(run->launch->control))
        run->budget = 0;
    if (--run->budget >= 0 && run->log->events.count < PTX_MOST_EVENTS &&
        run->log->accesses.count < PTX_MOST_ACCESSES)
        return true;
    run->is_abandoned = true;
    if (run->budget < 0)
        return ptx_give_up(
            run, thread,
            "the budget of %s steps ran out here: give smaller sizes, or raise --budget",
            text_count(run->arena, run->launch->budget));
    return ptx_give_up(run, thread,
                       "a setting may have at most %s events and %s accesses, and has them here: "
                       "give smaller sizes",
                       text_count(run->arena, PTX_MOST_EVENTS),
                       text_count(run->arena, PTX_MOST_ACCESSES));
}

static enum progress run_until(struct ptx_stepper *stepper, struct ptx_thread *thread, uint32_t end)
{
    enum progress progress = GOES_ON;
    while (progress == GOES_ON && thread->at != end)
        progress = is_within_limits(stepper, thread) ? step(stepper, thread) : HALTS;
    return progress;
}

void ptx_run_thread(struct ptx_stepper *stepper, struct ptx_thread *thread)
{
    if (run_until(stepper, thread, NONE) == ENDS)
        ptx_stop(stepper->run, thread, NULL, "no path leads on from here");
}
