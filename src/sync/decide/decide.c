/* The checker, from its cheapest method to its dearest.
 *
 * 1. Run the trace once, and carry clocks along the run. Where no step is ambiguous, none can
 *    disable another, so every execution ends as that run did.
 * 2. Hold the two commands of each candidate race, and run all else to a standstill. Without
 *    ambiguity, they race exactly if both start.
 * 3. With it, try again as if waiters did not compete (locks.h). Then delay each ambiguous
 *    step, which shows most faults; then search.
 * 4. Look for a proxy fence on the chain from each plain write to the async proxy.
 */
#include "sync/decide/decide.h"

#include "sync/check/fences.h"
#include "sync/decide/search.h"
#include "sync/locks/locks.h"

enum { MOST_DELAYS = 16, TRIES_IF_AMBIGUOUS = 2, SETUP_OPERATIONS_PER_UNIT = 16 };

/* Those that the machine notes as it runs. */
#define RUNTIME_FAULTS (fault_bit(FAULT_MISSING_FENCE) - 1)

/* The pairing means nothing after a double signal, since one of the two is lost. */
static bool is_ambiguous(const struct decision *decision)
{
    return decision->order.ambiguous_steps.count ||
           decision->faults & fault_bit(FAULT_DOUBLE_SIGNAL);
}

/* Beside a race a stale read is no finding, and only adds to a list of kinds. That list needs a
 * search where the pairing is ambiguous, so for a long trace it cannot be completed anyway. */
static bool looks_for_stale(const struct decision *decision)
{
    return sync_open_faults(decision, fault_bit(FAULT_STALE)) &&
           !(decision->faults && is_ambiguous(decision) &&
             decision->steps.count > WORK_AFTER_FAULT);
}

/* Keeps the faults of a new kind, and those of the kinds in `always`. */
static void collect_faults(struct decision *decision, const struct machine *machine,
                           struct run_plan plan, unsigned always)
{
    unsigned kinds = machine->found & (always | ~decision->faults);
    for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        if (kinds & fault_bit(kind))
            sync_add_witness(decision, (struct witness){machine->faults[kind], plan});
}

/* Returns the faults that the run showed. */
static unsigned try_run(struct decision *decision, struct run_plan plan, unsigned always)
{
    struct arena *arena = arena_create();
    struct machine *machine =
        sync_machine_create(arena, decision->trace, looks_for_stale(decision) ? WATCH_VERSIONS : 0);
    sync_run(machine, &plan, (struct observer){0});
    decision->budget -=
        machine->work + decision->trace->operations.count / SETUP_OPERATIONS_PER_UNIT;
    collect_faults(decision, machine, plan, always);
    unsigned found = machine->found;
    arena_destroy(arena);
    return found;
}

static bool races(struct decision *decision, struct command_pair candidate)
{
    unsigned race = fault_bit(FAULT_RACE);
    struct run_plan plan = {PACE_NOMINAL,
                            .held = {end_of(candidate.earlier), end_of(candidate.later)},
                            .held_count = 2, .stop_at = race};
    if (!(try_run(decision, plan, race) & race))
        return false;
    /* A read that can be overtaken may also start late, on the newer version. */
    if (looks_for_stale(decision) && sync_can_go_on(decision))
        try_run(decision,
                (struct run_plan){PACE_NOMINAL, .held = {begin_of(candidate.earlier)},
                                  .held_count = 1, .stop_at = fault_bit(FAULT_STALE)},
                0);
    return true;
}

/* False where some candidate race was left untried. A pair of statements need race only once. */
static bool try_candidates(struct decision *decision)
{
    const uint32_t enough = is_ambiguous(decision) ? TRIES_IF_AMBIGUOUS : MAP_ABSENT - 1;
    struct map tries = {decision->arena};
    array_each(candidate, &decision->order.candidate_races) {
        uint64_t pair = key_of_pair(operation_at(decision->trace, candidate->earlier)->site,
                                    operation_at(decision->trace, candidate->later)->site);
        uint32_t tried = map_get_or(&tries, pair, 0);
        if (tried == enough)
            continue;
        if (!sync_can_go_on(decision))
            return false;
        decision->method = METHOD_FREEZING;
        map_put(&tries, pair, races(decision, *candidate) ? enough : tried + 1);
    }
    return true;
}

static void delay_ambiguous_steps(struct decision *decision)
{
    struct map tried = {decision->arena};
    array_each(step, &decision->order.ambiguous_steps) {
        uint32_t site = operation_at(decision->trace, op_of(*step))->site;
        if (tried.count == MOST_DELAYS || !sync_can_go_on(decision))
            return;
        if (note_if_new(&tried, site))
            try_run(decision, (struct run_plan){PACE_NOMINAL, .held = {*step}, .held_count = 1}, 0);
    }
}

static bool settle(struct decision *decision)
{
    unsigned race = fault_bit(FAULT_RACE);
    if (decision->order.ambiguous_steps.count && !decision->faults &&
        sync_is_safe_when_relaxed(decision))
        return true;
    bool tried_all = try_candidates(decision);
    if (!decision->order.is_whole)
        return false;
    if (is_ambiguous(decision)) {
        if (decision->faults)
            sync_limit_budget(decision, 0);
        delay_ambiguous_steps(decision);
        decision->method = METHOD_SEARCH;
        return sync_search(decision, RUNTIME_FAULTS);
    }
    /* Without a race, every execution reads the versions that the first run did. */
    return decision->faults & race ? sync_search(decision, fault_bit(FAULT_STALE)) : tried_all;
}

struct decision *sync_decide(struct arena *arena, const struct trace *trace, int64_t budget,
                             const makespan_control *control, unsigned stop_at)
{
    struct decision *decision = arena_new(arena, struct decision);
    *decision = (struct decision){arena, trace, control, budget, stop_at};
    struct run_plan in_issue_order = {PACE_INSTANT};
    decision->machine =
        sync_machine_create(arena, trace, trace->demands_versions ? WATCH_VERSIONS : 0);
    sync_run_recorded(decision->machine, &in_issue_order, &decision->steps);
    decision->order =
        sync_order(arena, decision->machine, &decision->steps, control, &decision->budget);
    collect_faults(decision, decision->machine, in_issue_order, 0);
    decision->is_complete = settle(decision);
    decision->is_complete &= sync_check_fences(decision);
    return decision;
}
