/* Depth-first search of the executions, for traces whose waiters compete.
 *
 * Only states with a choice are remembered, each by a 95-bit hash.
 */
#include "sync/decide/search.h"

#include "base/control.h"
#include "base/random.h"
#include "sync/decide/stubborn.h"

enum { STATE_WORK = 40 /* so that the budget bounds memory too */, STATES_BETWEEN_POLLS = 4096 };

/* A state whose choices from `first` on are still to be tried. */
struct branch {
    uint32_t depth, first;
};

struct explorer {
    struct decision *decision;
    struct arena *arena;
    struct machine *machine;
    struct reducer *reducer;
    unsigned kinds;
    bool delays_reads;
    index_list path, choices;
    ARRAY(struct branch) branches;
    struct map seen;
    uint64_t hash, check;
};

/* What a step can change, and the set of steps taken does not fix: a flag's level, which a double
 * signal can reset, and late bindings. */
static uint64_t hash_choices(const struct explorer *explorer, uint32_t step)
{
    const struct machine *machine = explorer->machine;
    const struct operation *op = operation_at(machine->trace, op_of(step));
    uint64_t object_key = hash_mix(~(uint64_t)op->object - MOST_CELLS), hash = 0;
    if (uses_level(op) && object_of(machine->trace, op)->kind == OBJECT_FLAG)
        return hash_combine(object_key, machine->objects[op->object].level);
    if (op->kind == OP_ISSUE)
        hash = hash_combine(object_key, machine->objects[op->object].issued);
    uint32_t bound = op_of(step) + (op->kind == OP_ISSUE);
    if (machine->bindings && machine->bindings[bound])
        hash ^= hash_combine(3, key_of_pair(bound, machine->bindings[bound]));
    return hash;
}

static void move(struct explorer *explorer, uint32_t step,
                 void (*change)(struct machine *, uint32_t))
{
    explorer->hash ^= hash_choices(explorer, step) ^ hash_combine(1, step);
    change(explorer->machine, step);
    explorer->hash ^= hash_choices(explorer, step);
    explorer->check ^= hash_combine(2, step);
}

static bool is_new_state(struct explorer *explorer)
{
    const struct stamps *stamps = explorer->machine->stamps;
    uint64_t key = explorer->hash ^ (stamps ? sync_hash_versions(stamps) : 0);
    uint32_t check = (uint32_t)explorer->check / 2;
    if (map_get(&explorer->seen, key) == check)
        return false;
    map_put(&explorer->seen, key, check);
    explorer->machine->work += STATE_WORK;
    if (explorer->seen.count % STATES_BETWEEN_POLLS == 0 &&
        control_cancelled(explorer->decision->control))
        explorer->decision->budget = 0;
    return true;
}

static void collect_faults(struct explorer *explorer)
{
    struct decision *decision = explorer->decision;
    for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++) {
        if (!(explorer->machine->found & ~decision->faults & fault_bit(kind)))
            continue;
        size_t count = explorer->path.count;
        uint32_t *steps = arena_copy(decision->arena, explorer->path.items, count, sizeof *steps);
        sync_add_witness(decision, (struct witness){explorer->machine->faults[kind],
                                                    .steps = {steps, count, count}});
    }
}

/* Goes back to the latest untried choice; NONE where there is none. */
static uint32_t backtrack(struct explorer *explorer)
{
    while (explorer->branches.count &&
           array_last(&explorer->branches).first == explorer->choices.count)
        explorer->branches.count--;
    if (!explorer->branches.count)
        return NONE;
    while (explorer->path.count > array_last(&explorer->branches).depth)
        move(explorer, array_pop(&explorer->path), sync_undo);
    return array_pop(&explorer->choices);
}

static uint32_t next_step(struct explorer *explorer, unsigned wanted)
{
    unsigned memory_faults = fault_bit(FAULT_RACE) | fault_bit(FAULT_STALE);
    size_t first = explorer->choices.count;
    sync_choose_steps(explorer->reducer, wanted & memory_faults,
                      explorer->delays_reads && wanted & fault_bit(FAULT_STALE),
                      &explorer->choices);
    size_t count = explorer->choices.count - first;
    if (count == 1)
        return array_pop(&explorer->choices);
    if (count == 0) {
        sync_note_standstill(explorer->machine);
        collect_faults(explorer);
    } else if (is_new_state(explorer)) {
        array_push(explorer->arena, &explorer->branches,
                   (struct branch){explorer->path.count, first});
    } else {
        explorer->choices.count = first;
    }
    return backtrack(explorer);
}

enum outcome { OUTCOME_DONE, OUTCOME_CUT_SHORT, OUTCOME_AGAIN };

static enum outcome explore(struct explorer *explorer)
{
    struct decision *decision = explorer->decision;
    for (unsigned wanted; (wanted = sync_open_faults(decision, explorer->kinds));) {
        /* A race means that the reads which were started early could have seen other versions. */
        if (!explorer->delays_reads && decision->faults & fault_bit(FAULT_RACE) &&
            wanted & fault_bit(FAULT_STALE))
            return OUTCOME_AGAIN;
        decision->budget -= explorer->machine->work;
        explorer->machine->work = 0;
        if (decision->budget <= 0 || decision->faults & decision->stop_at)
            return OUTCOME_CUT_SHORT;
        uint32_t step = next_step(explorer, wanted);
        if (step == NONE)
            break;
        move(explorer, step, sync_take);
        array_push(explorer->arena, &explorer->path, step);
        collect_faults(explorer);
    }
    return OUTCOME_DONE;
}

bool sync_search(struct decision *decision, unsigned kinds)
{
    enum outcome outcome = OUTCOME_AGAIN;
    while (outcome == OUTCOME_AGAIN) {
        unsigned wanted = sync_open_faults(decision, kinds);
        if (!wanted || !sync_can_go_on(decision) || decision->trace->forgoes_search)
            return !wanted;
        unsigned options = KEEP_HISTORY | (wanted & fault_bit(FAULT_RACE) ? WATCH_RACES : 0) |
                           (wanted & fault_bit(FAULT_STALE) ? WATCH_VERSIONS : 0);
        struct arena *arena = arena_create();
        struct machine *machine = sync_machine_create(arena, decision->trace, options);
        struct explorer explorer = {decision,       arena,
                                    machine,        sync_reducer_create(arena, machine),
                                    kinds,          decision->faults & fault_bit(FAULT_RACE),
                                    .seen = {arena}};
        outcome = explore(&explorer);
        arena_destroy(arena);
    }
    return outcome == OUTCOME_DONE;
}
